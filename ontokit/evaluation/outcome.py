"""Does the hierarchy help to predict an outcome? (Mumtaz & Giese, section 6.)"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import t as student
from sklearn.metrics import average_precision_score, roc_auc_score

from ontokit.errors import OptionError
from ontokit.evaluation.outcome_data import OutcomeColumns, OutcomeData, read_data
from ontokit.evaluation.outcome_models import (
    MODELS,
    ONE_HOT,
    Encoding,
    fit_model,
    fit_numeric,
    stack_features,
)
from ontokit.models.network import BALANCES, hold_out
from ontokit.models.splitting import unseen_rows
from ontokit.util.arrays import Floats, Ints, spans
from ontokit.util.checks import check_choice, check_integer, require_extra
from ontokit.util.messages import warn
from ontokit.util.progress import with_progress

ENCODINGS = (ONE_HOT, "wup", "lch", "ps", "ancestors")
SETTINGS = ("single", "multi")
METRICS = ("recall", "auc", "average_precision", "auc_gain")
KEYS = ["setting", "train_size", "model", "encoding"]
TEST_SHARE = 0.2
FEW_EVENTS = 30
TEST_ROWS_AT_ONCE = 8192


def evaluate_outcome(
    source: object,
    table: Any,
    column: str | Sequence[str] = (),
    target: str | None = None,
    *,
    numeric: str | Sequence[str] = (),
    positive: object = None,
    primary_column: str | None = None,
    version_column: str | None = None,
    map_to: str | None = None,
    on_unmatched: str | None = None,
    exclude: str | Sequence[str] = (),
    settings: str | Sequence[str] = SETTINGS,
    encodings: str | Sequence[str] = ENCODINGS,
    models: str | Sequence[str] = MODELS,
    balance: str = "smote",
    train_sizes: int | Sequence[int] = (),
    seeds: int = 5,
) -> pd.DataFrame:
    """Compare encodings of a table's codes by how well they predict a binary outcome.

    There is a row for each ``setting``, ``train_size``, ``model`` and ``encoding``. It has the
    means over the seeds of ``recall``, ``auc``, ``average_precision`` and ``auc_gain``, the gain
    over one-hot with the same model and split. Each has the bounds of its 95% interval (``auc_low``
    and so on). ``attrs`` has each seed's figures as ``runs``, and the network's ``curves``.

    This is for research, and not for clinical decisions.

    Parameters
    ----------
    source, version_column, map_to, on_unmatched
        As for HierarchyEncoder. In a cohort, a retired code takes its ancestor by default.
    table
        A DataFrame or a file with a row for each person, or a folder for ``mimic_cohort``.
        A cohort's columns need not be named.
    column, numeric, target
        The columns of codes, of numeric features and of the outcome. ``dx01..dx15`` is a range.
    positive
        The target's value for the event, if it is not 1, true or yes.
    primary_column
        The column of each row's main code. By default that is the first code of ``column``.
    exclude
        Codes to remove from all rows, with their descendants, such as any that reveal the outcome.
    settings
        ``"single"`` uses the main code, and tests on unseen ones, as UnseenCodeSplit does.
        ``"multi"`` uses all codes, and tests on a random fifth of the rows.
    encodings
        ``"one-hot"``, ``"ancestors"``, or a measure's name for the paper's embedding. Options
        follow colons, as in ``"ancestors:sum:0.9"``, and ``+`` joins two.
    models
        ``"network"`` (BimodalClassifier, with ``balance``) and ``"logistic"``.
    train_sizes
        Train on a sample of this many rows, or on each of these sizes. By default on all.
    seeds
        How many times to split and fit.
    """
    settings, encodings, models = _listed(settings), _listed(encodings), _listed(models)
    for option, given, choices in (("setting", settings, SETTINGS), ("model", models, MODELS)):
        for value in given or [None]:
            check_choice(option, value, choices)
    check_choice("balance", balance, BALANCES)
    check_integer("seeds", seeds)
    sizes = [check_integer("train_sizes", size, 4) for size in _listed(train_sizes)] or [0]
    parsed = {name: Encoding.parse(name) for name in encodings or [ONE_HOT]}
    if "network" in models:
        require_extra("nn", "torch")
    codes, numeric = _listed(column), _listed(numeric)
    named = OutcomeColumns(codes, primary_column, numeric, target, version_column)
    linking = {"map_to": map_to, "on_unmatched": on_unmatched}
    data = read_data(source, table, named, positive, _listed(exclude), **linking)

    splits = {key: _split(data, *key) for key in product(settings, sizes, range(seeds))}
    _warn_of_few_events(data.y, splits)
    jobs, runs = list(product(splits, parsed)), []
    for (setting, size, seed), name in with_progress(jobs, len(jobs), "Fitting models"):
        train, test = splits[setting, size, seed]
        counts = {"train_rows": len(train), "test_rows": len(test)}
        common = {"setting": setting, "train_size": size, "encoding": name, "seed": seed, **counts}
        common["test_events"] = int(data.y[test].sum())
        fits = _runs(data, setting, parsed[name], models, train, test, balance, seed)
        runs += [common | run for run in fits]
    return _summary(runs, models)


def _listed(value: Any) -> list[Any]:
    return list(dict.fromkeys([value] if isinstance(value, str | int) else value))


def _split(data: OutcomeData, setting: str, size: int, seed: int) -> tuple[Ints, Ints]:
    """The training rows and test rows. The test rows depend on the seed, but not on ``size``."""
    random = np.random.default_rng([0, seed])
    train: Ints
    test: Ints
    if setting == "single":
        is_test = unseen_rows(data.sources, data.codes[setting], random)
        train, test = np.flatnonzero(~is_test), np.flatnonzero(is_test)
    else:
        train, test = hold_out(data.y, TEST_SHARE, random)
    if np.bincount(data.y[train], minlength=2).min() < 2:
        raise OptionError("There are too few rows with or without the event to train and test on.")
    if size > len(train):
        raise OptionError(f"A training size of {size:,} is more than the {len(train):,} rows left.")
    if 0 < size < len(train):
        train = train[hold_out(data.y[train], size / len(train), random)[1]]
    return train, test


def _warn_of_few_events(y: Ints, splits: dict[tuple[str, int, int], tuple[Ints, Ints]]) -> None:
    fewest: dict[str, int] = {}
    for (setting, _, _), (_, test) in splits.items():
        count = int(np.bincount(y[test], minlength=2).min())
        fewest[setting] = min(count, fewest.get(setting, count))
    for setting, count in fewest.items():
        if count < FEW_EVENTS:
            warn(
                f"{setting}: too few events for these figures to mean anything. A test set has "
                f"only {count} rows of the rarer outcome, and needs at least {FEW_EVENTS}."
            )


def _runs(
    data: OutcomeData,
    setting: str,
    encodings: list[Encoding],
    models: list[str],
    train: Ints,
    test: Ints,
    balance: str,
    seed: int,
) -> Iterator[dict[str, Any]]:
    """Fit each model on one split with one encoding, and yield its metrics."""
    parts = [fit_numeric(data.numeric, train)]
    parts += [encoding.fit(data.sources, data.codes[setting], train) for encoding in encodings]
    X, count = stack_features(parts, train), data.numeric.shape[1]
    fitted = {name: fit_model(name, X, data.y[train], count, balance, seed) for name in models}
    scores = {name: np.empty(len(test)) for name in models}
    for span in spans(len(test), TEST_ROWS_AT_ONCE):
        X = stack_features(parts, test[span])
        for name, model in fitted.items():
            scores[name][span] = model.decision_function(X)
    for name, model in fitted.items():
        history = model.history_.to_dict("records") if name == "network" else []
        yield {"model": name, "history": history, **_metrics(data.y[test], scores[name])}


def _metrics(y: Ints, scores: Floats) -> dict[str, float]:
    if y.min() == y.max():
        return dict.fromkeys(METRICS[:3], np.nan)
    return {
        "recall": float(np.mean(scores[y == 1] > 0)),
        "auc": float(roc_auc_score(y, scores)),
        "average_precision": float(average_precision_score(y, scores)),
    }


def _summary(records: list[dict[str, Any]], models: list[str]) -> pd.DataFrame:
    """Average the runs over their seeds, with 95% intervals from Student's t."""
    histories = [record.pop("history") for record in records]
    runs = pd.DataFrame(records)
    # A size of 0 means all rows. Their number differs between seeds, so report its mean.
    all_rows = runs.groupby(KEYS[:2])["train_rows"].transform("mean").round().astype(int)
    runs["train_size"] = runs["train_size"].where(runs["train_size"] > 0, all_rows)
    baseline = runs["auc"].where(runs["encoding"] == ONE_HOT)
    same_split = [runs[key] for key in (*KEYS[:3], "seed")]
    runs["auc_gain"] = runs["auc"] - baseline.groupby(same_split).transform("max")

    groups = runs.groupby(KEYS, sort=False)
    table = groups[["test_rows", "test_events"]].mean().round().astype(int)
    for metric in METRICS:
        values, least = groups[metric], -1 if metric == "auc_gain" else 0
        margin = values.sem() * student.ppf(0.975, values.count() - 1)
        table[metric] = values.mean()
        table[f"{metric}_low"] = (values.mean() - margin).clip(least, 1)
        table[f"{metric}_high"] = (values.mean() + margin).clip(least, 1)
    table = table.reset_index()
    order = [table["model"].map(models.index), table.groupby(KEYS[:2], sort=False).ngroup()]
    table = table.iloc[np.lexsort(order)].reset_index(drop=True)
    table.attrs["runs"] = runs.to_dict("records")
    table.attrs["curves"] = [
        {key: run[key] for key in (*KEYS, "seed")} | epoch
        for run, history in zip(table.attrs["runs"], histories, strict=True)
        for epoch in history
    ]
    return table
