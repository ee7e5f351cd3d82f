"""The table of results, from the predictions of every fit."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import t as student
from sklearn.metrics import average_precision_score, roc_auc_score

from ontokit.evaluation.outcome.encodings import ONE_HOT
from ontokit.evaluation.outcome.intervals import Bootstrap, Estimate
from ontokit.evaluation.outcome.metrics import BOUNDS
from ontokit.evaluation.outcome.splits import Split
from ontokit.util.arrays import Floats

KEYS = ["setting", "train_size", "model", "encoding"]


class Key(NamedTuple):
    """A row of the results. A ``size`` of 0 means all the training rows."""

    setting: str
    size: int
    model: str
    encoding: str


class Run(NamedTuple):
    """One fit, with its predictions for the test rows and the network's losses by epoch."""

    setting: str
    size: int
    seed: int
    encoding: str
    split: Split
    model: str
    predicted: Floats
    history: Sequence[Any]

    @property
    def key(self) -> Key:
        return Key(self.setting, self.size, self.model, self.encoding)


def estimates(runs: Iterable[Run], bootstrap: Bootstrap, metric: str) -> dict[Key, Estimate]:
    """A metric for each row of the results."""
    tests = defaultdict(list)
    for run in runs:
        tests[run.key].append((run.split.test, run.predicted))
    return {key: bootstrap.estimate(metric, own) for key, own in tests.items()}


def bootstrap_table(runs: list[Run], bootstrap: Bootstrap) -> pd.DataFrame:
    """Intervals from the bootstrap. The ``baseline`` is one-hot, or else the first encoding."""
    found = {metric: estimates(runs, bootstrap, metric) for metric in bootstrap.metrics}
    main, gain = found[bootstrap.main], f"{bootstrap.main}_gain"
    baseline = ONE_HOT if any(run.encoding == ONE_HOT for run in runs) else runs[0].encoding
    found[gain] = {key: own - main[Key(*key[:3], baseline)] for key, own in main.items()}
    records, table = _frames(runs, bootstrap)
    for metric, own in found.items():
        records[metric] = [own[run.key].values[run.seed, 0] for run in runs]
        bounds = (-np.inf, np.inf) if metric == gain else BOUNDS.get(metric, (0, 1))
        table[metric] = [estimate.mean for estimate in own.values()]
        ends = np.clip([estimate.interval() for estimate in own.values()], *bounds)
        table[f"{metric}_low"], table[f"{metric}_high"] = ends.T
    return _finished(table.assign(baseline=baseline), records, runs)


def paper_table(runs: list[Run], bootstrap: Bootstrap) -> pd.DataFrame:
    """Intervals from Student's t over the seeds, for the paper's study of an event."""
    records, table = _frames(runs, bootstrap)
    for metric, score in _PAPER_METRICS.items():
        pairs = ((bootstrap.target.y[run.split.test], run.predicted) for run in runs)
        records[metric] = [score(y, p) if y.min() < y.max() else np.nan for y, p in pairs]
    baseline = records["auc"].where(records["encoding"] == ONE_HOT)
    same_split = [records[key] for key in ("setting", "size", "model", "seed")]
    records["auc_gain"] = records["auc"] - baseline.groupby(same_split).transform("max")
    for metric in (*_PAPER_METRICS, "auc_gain"):
        values = records.groupby(list(Key._fields), sort=False)[metric]
        margin = values.sem() * student.ppf(0.975, values.count() - 1)
        least = -1 if metric == "auc_gain" else 0
        table[metric] = values.mean()
        table[f"{metric}_low"] = (values.mean() - margin).clip(least, 1)
        table[f"{metric}_high"] = (values.mean() + margin).clip(least, 1)
    return _finished(table, records, runs)


_PAPER_METRICS = {
    "recall": lambda y, scores: np.mean(scores[y == 1] > 0),
    "auc": roc_auc_score,
    "average_precision": average_precision_score,
}


def _frames(runs: list[Run], bootstrap: Bootstrap) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The counts of rows for each run, and their means for each Key, in the order of the runs."""
    records = pd.DataFrame([run[:4] for run in runs], columns=Run._fields[:4])
    records = records[["setting", "size", "encoding", "seed"]].assign(
        train_rows=[len(run.split.train) for run in runs],
        test_rows=[len(run.split.test) for run in runs],
    )
    if bootstrap.target.type == "binary":
        records["test_events"] = [int(bootstrap.target.y[run.split.test].sum()) for run in runs]
    counts = [name for name in ("test_rows", "test_events") if name in records]
    records["model"] = [run.model for run in runs]
    # A size of 0 means all rows. Their number differs between seeds, so report its mean.
    all_rows = records.groupby(["setting", "size"])["train_rows"].transform("mean").round()
    sizes = records["size"].where(records["size"] > 0, all_rows.astype(int))
    records.insert(1, "train_size", sizes)
    groups = records.groupby(list(Key._fields), sort=False)
    return records, groups[["train_size", *counts]].mean().round().astype(int)


def _finished(table: pd.DataFrame, records: pd.DataFrame, runs: list[Run]) -> pd.DataFrame:
    """Order the table by setting, size and model, and attach the runs and the curves."""
    table = table.reset_index().drop(columns="size")
    table = table[[*KEYS, *table.columns.drop(KEYS)]]
    order: Any = [pd.factorize(table["model"])[0], table.groupby(KEYS[:2], sort=False).ngroup()]
    table = table.iloc[np.lexsort(order)].reset_index(drop=True)
    table.attrs["runs"] = records.drop(columns="size").to_dict("records")
    table.attrs["curves"] = [
        {key: record[key] for key in (*KEYS, "seed")} | epoch
        for record, run in zip(table.attrs["runs"], runs, strict=True)
        for epoch in run.history
    ]
    return table
