"""The time and memory of ``fit_transform``, as a part of benchmarks.features.

Run as a module, this measures one encoder once, so that each has a process of its own.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from sklearn.preprocessing import TargetEncoder

import ontokit
from benchmarks.feature_tasks import level_columns, load_task
from benchmarks.harness import peak_memory, seconds

ROWS = 1_000_000
REPEATS = 3


def measure_here(encoder, source, population, rows):
    """The seconds on rows drawn from a file of ``code`` and ``y``, and the bytes held before."""
    random = np.random.default_rng(0)
    table = pd.read_parquet(population)
    table = table.take(random.integers(len(table), size=rows)).reset_index(drop=True)
    codes, y = table[["code"]], table.y + random.normal(scale=0.5, size=rows)
    if encoder == "ontokit":
        encoder = ontokit.HierarchyTargetEncoder(ontokit.load(source))
    else:
        encoder = TargetEncoder(target_type="continuous")
    encoder.fit_transform(codes[:200], y[:200])  # Loads the libraries and the compiled code.
    before = psutil.Process().memory_info().rss
    return seconds(lambda: encoder.fit_transform(codes, y)), before


def measure(encoder, source, population, rows=ROWS):
    """The median seconds and rise in peak memory."""
    output, found = population.with_suffix(".json"), []
    command = [sys.executable, "-m", "benchmarks.feature_speed", encoder, source, population]
    for _ in range(REPEATS):
        peak = peak_memory([*command, rows, output])
        elapsed, before = json.loads(output.read_text())
        found.append([elapsed, peak - before])
    return np.median(found, axis=0)


def write_leaves(source, path):
    """Write each leaf once, with an outcome that takes a random step at each level. Counts them."""
    ontology, random = ontokit.load(source), np.random.default_rng(0)
    codes = pd.Series([c for c in ontology.poset if not ontology.poset.children(c)])
    ancestors, distinct = pd.factorize(level_columns(ontology, codes).to_numpy().ravel())
    y = random.normal(scale=0.2, size=len(distinct))[ancestors].reshape(len(codes), -1).sum(axis=1)
    pd.DataFrame({"code": codes, "y": y}).to_parquet(path)
    return len(codes)


def write_tree(depth, path):
    """Ten children to each concept, with labels of three words from ICD-9's."""
    icd = ontokit.load("icd9cm").poset
    words = [word for concept in icd for word in icd.label(concept).split()]
    codes = [f"c{n:0{level}}" for level in range(1, depth + 1) for n in range(10**level)]
    labels = np.random.default_rng(0).choice(words, (len(codes), 3))
    parents = [code[:-1] if len(code) > 2 else "" for code in codes]
    table = pd.DataFrame({"code": codes, "parent": parents, "label": map(" ".join, labels)})
    table.to_csv(path, index=False)


def speed(results):
    def compare(work, ours, other, unit, most):
        measured = f"{ours / other:.1f}x ({ours:,.2f} {unit} against {other:,.2f})"
        results.later(work, measured, f"{most}x", ours <= most * other)

    real, leaves = results.scratch / "real.parquet", results.scratch / "leaves.parquet"
    load_task("NHDS, stay")[1][["code", "y"]].to_parquet(real)
    populations = {"NHDS' codes": real, f"{write_leaves('icd9cm', leaves):,} leaves": leaves}
    for name, population in populations.items():
        ours, flat = (measure(encoder, "icd9cm", population) for encoder in ("ontokit", "flat"))
        work = f"a million rows of {name}, against TargetEncoder"
        compare(f"{work}: time", ours[0], flat[0], "s", 3)
        compare(f"{work}: rise in memory", ours[1] / 1e9, flat[1] / 1e9, "GB", 2)
    more = measure("ontokit", "icd9cm", leaves, 10 * ROWS)
    compare("ten million rows of those leaves, against a million", more[0], ours[0], "s", 12)
    times = []
    for depth in (5, 4):
        write_tree(depth, tree := results.scratch / f"tree-{depth}.csv")
        write_leaves(tree, leaves)
        times.append(measure("ontokit", tree, leaves)[0])
    compare("a million rows of 100,000 leaves, against 10,000", *times, "s", 12)


if __name__ == "__main__":
    *given, rows, output = sys.argv[1:]
    Path(output).write_text(json.dumps(measure_here(*given, int(rows))))
