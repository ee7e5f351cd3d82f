"""How often ``link(fuzzy=True)`` is right, and how much clinical free text it links.

    python -m benchmarks.fuzzy [tuning] [test] [clinical]

Tune on the first part only.
"""

import json
import os
import subprocess
import sys

import pandas as pd

from benchmarks.harness import RELEASE, REPOSITORY, Results, data, unpack_commit
from benchmarks.mentions import CORPORA, corpus

RIGHT_OF_LINKS = 0.89
RIGHT_OF_PAIRS = {"GSC+": 0.43, "BC5CDR": 0.54}

LINK = """
import json, sys, warnings, ontokit
warnings.simplefilter("ignore")
icd, counts = ontokit.load("icd9cm"), []
for texts in json.load(sys.stdin):
    exact, fuzzy = icd.link(texts), icd.link(texts, fuzzy=True)
    offered = fuzzy.concept.isna() & fuzzy.candidates.map(bool)
    counts.append([int(n) for n in (exact.concept.count(), fuzzy.concept.count(), offered.sum())])
print(json.dumps(counts))
"""


def shares(name, split):
    """The share of the links that is right, and the share of all pairs that is rightly linked."""
    ontology, pairs = corpus(name, split)
    mentions, gold = map(list, zip(*pairs, strict=True))
    concepts = ontology.link(mentions, fuzzy=True).concept
    right = (concepts == gold).sum()
    return right / concepts.count(), right / len(pairs), f"{name}, {len(pairs):,} {split} pairs"


def tuning(results):
    for name in CORPORA:
        of_links, of_pairs, work = shares(name, "tuning")
        results.add(f"{work}: right, of the links; of all", f"{of_links:.3f}; {of_pairs:.3f}")


def test(results):
    for name in CORPORA:
        of_links, of_pairs, work = shares(name, "test")
        for what, share, target in (
            ("the links", of_links, RIGHT_OF_LINKS),
            ("all", of_pairs, RIGHT_OF_PAIRS[name]),
        ):
            results.add(f"{work}: right, of {what}", f"{share:.3f}", target, share >= target)


def clinical(results):
    admissions = pd.read_csv(data("clinical/mimic3_demo/ADMISSIONS.csv.gz")).diagnosis
    paths = pd.read_csv(data("clinical/eicu_demo/diagnosis.csv.gz")).diagnosisstring
    columns = {
        "MIMIC-III admission texts": admissions,
        "eICU diagnosis strings": paths,
        "last parts of eICU's strings": paths.str.split("|").str[-1],
    }
    texts = [column.dropna().unique().tolist() for column in columns.values()]
    unpack_commit(RELEASE, old := results.scratch / "old")
    for version, tree in ((RELEASE, old), ("now", REPOSITORY)):
        options = {"cwd": tree, "env": os.environ | {"PYTHONPATH": str(tree)}, "text": True}
        output = subprocess.check_output(
            [sys.executable, "-c", LINK], input=json.dumps(texts), **options
        )
        for name, distinct, counts in zip(columns, texts, json.loads(output), strict=True):
            measured = "{} exact, {} with fuzzy, {} others with candidates".format(*counts)
            results.add(f"{len(distinct):,} distinct {name}, {version}", measured)


if __name__ == "__main__":
    with Results() as results:
        results.run(tuning, test, clinical)
