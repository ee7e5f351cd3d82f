"""This checkout beside an earlier commit, on the work of main_job, similarity and loading.

python -m benchmarks.release [COMMIT]

Each job runs in a new process, the two sides take turns, and each keeps its best time.
"""

import os
import subprocess
import sys

from benchmarks.harness import RELEASE, REPOSITORY, Results, data, seconds, unpack_commit
from benchmarks.loading import generate

ROUNDS = 3
NOISE = 1.1  # The same code differs by up to so much from one run to the next.

TIMER = """
import sys, timeit, numpy as np, ontokit
{0}
print(min(timeit.repeat(lambda: {1}, number=1, repeat={2})))
"""
ICD = """
icd = ontokit.load("icd9cm")
leaves, sim = [c for c in icd.poset if not icd.poset.children(c)], ontokit.Similarity(icd)
"""
NHDS = """
import pandas as pd
codes = pd.read_csv(sys.argv[1], dtype=str).filter(regex="dx[0-9]")
encoder = ontokit.HierarchyEncoder("icd9cm", method="ancestors", pool=True)
"""
HPO = """
hpo = ontokit.load(sys.argv[2])
omim = ontokit.read_annotations(sys.argv[3], hpo)
lin, sets = ontokit.Similarity(hpo, "lin", annotations=omim), list(omim.values())[:3000]
xs, ys = np.random.default_rng(0).choice(hpo.poset.concepts, (2, 1_000_000)).tolist()
"""
QUERY = """'SELECT (SUM(ok:similarity(?c, "428.0")) AS ?n) { ?c a ok:Concept }'"""
# The set-up, what is timed, and how often within one process.
CALLS = {
    "`ps` matrix of ICD-9-CM's leaves": (ICD, "sim.matrix(leaves)", 7),
    "NHDS, `ancestors`, `fit_transform`": (NHDS, "encoder.fit_transform(codes)", 5),
    "HPO, Lin matrix, 10,000 x 10,000": (HPO, "lin.matrix(xs[:10_000])", 9),
    "HPO, 1,000,000 pairs": (HPO, "lin.pairs(xs, ys)", 7),
    "HPO, best-match average, 3,000 x 3,000": (HPO, "lin.set_matrix(sets)", 5),
    "`ok:similarity` over ICD-9-CM": (ICD, f"icd.query({QUERY})", 5),
    "first load of hp.obo": ("", "ontokit.load(sys.argv[2], cache=False)", 1),
    "first load of 700,002 triples of Turtle": ("", "ontokit.load(sys.argv[4], cache=False)", 1),
}


def main(commit):
    with Results() as results:
        old, turtle = results.scratch / "old", results.scratch / "large.ttl"
        unpack_commit(commit, old)
        generate(turtle, 137_256, extras=True)
        files = "clinical/nhds2010.csv.gz", "hierarchies/hp.obo.xz", "hierarchies/hp-omim.tsv.gz"
        nhds, *others = (data(name).resolve() for name in files)

        def python(tree, *arguments):
            options = {"cwd": tree, "env": os.environ | {"PYTHONPATH": str(tree)}}
            command = [sys.executable, *map(str, arguments)]
            return subprocess.check_output(command, stderr=subprocess.DEVNULL, **options)

        def compare(work, time, rounds):
            times = [[time(tree) for tree in (old, REPOSITORY)] for _ in range(rounds)]
            then, now = map(min, zip(*times, strict=True))
            measured = f"{now / then:.2f}x {commit} ({now:.3f} s, {then:.3f} s)"
            results.add(work, measured, "no slower", now <= NOISE * then)

        for work, call in CALLS.items():
            script = "-c", TIMER.format(*call), nhds, *others, turtle
            compare(work, lambda tree, script=script: float(python(tree, *script)), ROUNDS)
        embed = "embed", "icd9cm", nhds, "-c", "dx01..dx15", "--pool", "--method", "ancestors"
        for work, words, rounds in (
            ("`ontokit embed` on NHDS", (*embed, "-o", results.scratch / "out.npz"), ROUNDS),
            ("cached `ontokit sim`", ("sim", "icd9cm", "428.0", "413.9"), 20),
        ):
            command = "-m", "ontokit", *words
            compare(work, lambda tree, c=command: seconds(lambda: python(tree, *c)), rounds)


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else RELEASE)
