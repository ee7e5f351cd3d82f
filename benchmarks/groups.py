"""Charlson's and Elixhauser's flags for a million rows of the NHDS, against pycomorb.

    python -m benchmarks.groups

Each run is a new process. It reads the table, warms up on a thousand rows, and is then timed.
"""

import statistics
import sys

import numpy as np
import pandas as pd

from benchmarks.harness import Results, data
from benchmarks.peers import python_of, timed

ROWS = 1_000_000
REPEATS = 3

OURS = """
import ontokit, pandas as pd
table = pd.read_parquet(sys.argv[1])
def flags(t):
    return ontokit.GroupEncoder("icd9cm", sys.argv[2], scores=True, pool=True).fit_transform(t)
flags(table[:1000])
"""
# pycomorb takes a row for each code. Charlson's score needs an age, and 0 adds nothing to it.
PEER = """
import polars as pl, pycomorb
table = pl.read_parquet(sys.argv[1])
def lengthen(t):
    lists = t.select(code=pl.concat_list(pl.all()).list.drop_nulls()).with_row_index("id")
    return lists.explode("code").with_columns(age=0)
flags = lambda t: pycomorb.comorbidity(
    sys.argv[2], t, icd_version="icd9", implementation="quan", return_categories=True
)
long = lengthen(table)
flags(long[:1000])
"""


def speed(results):
    columns = [f"dx{n:02}" for n in range(1, 16)]
    table = pd.read_csv(data("clinical/nhds2010.csv.gz"), dtype=str, usecols=columns)
    path = results.scratch / "stays.parquet"
    table.take(np.arange(ROWS) % len(table)).to_parquet(path, index=False)
    peer = python_of("pycomorb")
    runs = [
        (sys.executable, OURS, "flags(table)"),
        (peer, PEER, "flags(lengthen(table))"),
        (peer, PEER, "flags(long)"),
    ]
    for name in ("charlson", "elixhauser"):
        rounds = [[timed(*run, path, name)[0] for run in runs] for _ in range(REPEATS)]
        ours, wide, long = map(statistics.median, zip(*rounds, strict=True))
        work = f"{name}, against pycomorb"
        results.add(f"{work} on the same table", ratio(ours, wide), "1x", ours <= wide)
        results.add(f"{work} without its reshaping", ratio(ours, long))


def ratio(ours, other):
    return f"{other / ours:.1f}x as fast ({ours:.2f} s against {other:.2f})"


if __name__ == "__main__":
    with Results() as results:
        results.run(speed)
