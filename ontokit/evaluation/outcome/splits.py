"""Splitting the rows into training and test rows: at random, by group, by time, by unseen codes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ontokit.errors import OptionError
from ontokit.evaluation.outcome.data import OutcomeData
from ontokit.models.network import hold_out
from ontokit.models.splitting import unseen_rows
from ontokit.util.arrays import Floats, Ints, Mask
from ontokit.util.messages import plural, warn

TEST_SHARE = 0.2
FEW_EVENTS = 30
FEW_GROUPS = 10


class Split(NamedTuple):
    """The positions of the training rows and of the test rows."""

    train: Ints
    test: Ints


def split_rows(data: OutcomeData, setting: str, size: int, seed: int) -> Split:
    """The test rows depend on the seed, but not on ``size``, the number of training rows."""
    random, y = np.random.default_rng([0, seed]), data.target.y
    is_binary = data.target.type == "binary"
    is_train = is_test = np.ones(len(y), bool)
    if data.times is not None:
        is_train = ~_future(data.times)
        is_test = ~np.isin(data.groups, data.groups[is_train])
    elif data.columns.group or (setting == "multi" and not is_binary):
        count = int(data.groups.max()) + 1
        is_test = (random.permutation(count) < max(round(TEST_SHARE * count), 1))[data.groups]
        is_train = ~is_test
    elif setting == "multi":
        rows = np.arange(len(y))
        is_train, is_test = (np.isin(rows, part) for part in hold_out(y, TEST_SHARE, random))
    if setting == "single":
        is_unseen = unseen_rows(data.sources, data.codes[setting], random)
        is_train, is_test = is_train & ~is_unseen, is_test & is_unseen
    train: Ints = np.flatnonzero(is_train)
    if is_binary and np.bincount(y[train], minlength=2).min() < 2:
        raise OptionError(
            "There are too few rows with or without the event to train and test on"
            f"{_by(data)}: the training rows need two of each."
        )
    if size > len(train):
        raise OptionError(f"A training size of {size:,} is more than the {len(train):,} rows left.")
    if 0 < size < len(train) and is_binary:
        train = train[hold_out(y[train], size / len(train), random)[1]]
    elif size:
        train = np.sort(random.permutation(train)[:size])
    return Split(train, np.flatnonzero(is_test))


def _future(times: Floats) -> Mask:
    """The latest rows: as near to TEST_SHARE of them as a cut between two different times gives."""
    distinct, counts = np.unique(times, return_counts=True)
    later = 1 - np.cumsum(counts)[:-1] / len(times)
    return np.asarray(times > distinct[np.abs(later - TEST_SHARE).argmin()])


def _by(data: OutcomeData) -> str:
    names = [repr(name) for name in (data.columns.time, data.columns.group) if name]
    return f" in a split by {' and '.join(names)}" if names else ""


def check_split(data: OutcomeData, setting: str, split: Split) -> None:
    """Refuse a split on which nothing can be learnt or measured."""
    for side, rows in zip(("training", "test"), split, strict=True):
        if len(np.unique(data.target.y[rows])) < 2:
            problem = "only one class or value" if len(rows) else "no value"
            raise OptionError(
                f"{setting}: the {plural(len(rows), f'{side} row')}{_by(data)} have {problem} of "
                f"{data.columns.target!r}. Use more rows, or split them in another way."
            )
    if len(np.unique(data.groups[split.train])) < 2:
        raise OptionError(f"{setting}: the training rows{_by(data)} are all of one group.")


def warn_of_small_tests(data: OutcomeData, splits: Mapping[tuple[str, int, int], Split]) -> None:
    """Warn, once for each setting, of test sets with few events, rows or groups."""
    for setting in dict.fromkeys(key[0] for key in splits):
        tests = [split.test for key, split in splits.items() if key[0] == setting]
        count, things, rows = min(map(len, tests)), "rows", "rows"
        if data.target.type == "binary":
            count = min(int(np.bincount(data.target.y[t], minlength=2).min()) for t in tests)
            things, rows = "events", "rows of the rarer outcome"
        groups = min(len(np.unique(data.groups[test])) for test in tests)
        if count < FEW_EVENTS:
            warn(
                f"{setting}: too few {things} for these figures to mean anything. A test set has "
                f"only {count} {rows}, and needs at least {FEW_EVENTS}."
            )
        elif groups < FEW_GROUPS:
            warn(
                f"{setting}: too few groups for the intervals to be trusted. A test set has only "
                f"{plural(groups, 'group')}, and needs at least {FEW_GROUPS}."
            )
