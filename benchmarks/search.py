"""How often the search ranks the right concept first, and how fast it is.

python -m benchmarks.search [test] [tuning] [speed] [model]

Settings are chosen on the tuning splits alone. ``model`` downloads one, and runs only if named.
"""

import os
import random
import subprocess
import sys

import numpy as np

import ontokit
from benchmarks.harness import RELEASE, REPOSITORY, Results, unpack_commit
from benchmarks.mentions import CORPORA, corpus

TARGETS = {"GSC+": (0.61, 0.74), "BC5CDR": (0.63, 0.76)}  # Right first, and within five.
MODEL = "Xenova/all-MiniLM-L6-v2"
TITLES, SPEEDUP = 5000, 5
# The CPU seconds of a whole process: its imports, the cached load, and the work.
TIMER = """
import sys, time, ontokit
titles, icd = open(sys.argv[1]).read().splitlines(), ontokit.load("icd10cm")
{0}
print(time.process_time())
"""


def accuracy(results, split, model=None):
    for name in CORPORA:
        ontology, pairs = corpus(name, split)
        mentions, gold = map(np.array, zip(*pairs, strict=True))
        found = ontology.search(mentions.tolist(), 5, model=model)
        ranks = found["rank"][found["concept"].to_numpy() == gold[found.index]]
        first, five = (ranks == 1).sum() / len(pairs), len(ranks) / len(pairs)
        least = TARGETS[name] if split == "test" and not model else (0, 0)
        results.add(
            f"{name}, {len(pairs):,} {split} pairs, {model or 'no model'}: first, within five",
            f"{first:.3f}, {five:.3f}",
            "at least {}, {}".format(*least) if any(least) else "",
            first >= least[0] and five >= least[1],
        )


def test(results):
    accuracy(results, "test")


def tuning(results):
    accuracy(results, "tuning")


def model(results):
    if "model" in sys.argv:
        accuracy(results, "test", MODEL)


def speed(results):
    old, path = results.scratch / "old", results.scratch / "titles.txt"
    unpack_commit(RELEASE, old)
    titles = sorted(set(ontokit.load("icd9cm").to_frame()["label"]))
    path.write_text("\n".join(random.Random(0).sample(titles, TITLES)))

    def seconds(tree, work):
        command = [sys.executable, "-W", "ignore", "-c", TIMER.format(work), path]
        environment = os.environ | {"PYTHONPATH": str(tree)}
        return float(subprocess.check_output(command, cwd=tree, env=environment))

    seconds(old, ""), seconds(REPOSITORY, "")  # Fill the cache of loads.
    first, now = (seconds(REPOSITORY, "icd.search(titles)") for _ in range(2))
    then = seconds(old, "icd.link(titles, fuzzy=True)")
    results.add(
        f"{TITLES:,} ICD-9-CM titles in ICD-10-CM, against the fuzzy link of {RELEASE}",
        f"{then / now:.1f}x ({now:.1f} s, {then:.1f} s; {first:.1f} s to index and search)",
        f"at least {SPEEDUP}x",
        then >= SPEEDUP * now,
    )


if __name__ == "__main__":
    with Results() as results:
        results.run(test, tuning, speed, model)
