"""Metrics of predictions, each for many weightings of the test rows at once.

``weights`` has a row for each weighting. A metric is NaN where it is not defined.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ontokit.util.arrays import Floats


def _mean(values: Any, weights: Floats) -> Floats:
    return np.asarray(weights @ values / weights.sum(axis=1))


def _by_score(is_event: Any, scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The weight of the events and of the other rows at each distinct score, from the highest."""
    order = np.argsort(-scores)
    starts = np.flatnonzero(np.append(True, scores[order][1:] != scores[order][:-1]))
    ordered = weights[:, order]
    events = np.add.reduceat(ordered * is_event[order], starts, axis=1)
    return events, np.add.reduceat(ordered, starts, axis=1) - events


def auc(y: Any, scores: Floats, weights: Floats) -> Floats:
    """The chance that an event scores above another row. A tie counts as half."""
    events, others = _by_score(y, scores, weights)
    wins = (others * (events.cumsum(axis=1) - events / 2)).sum(axis=1)
    return np.asarray(wins / (events.sum(axis=1) * others.sum(axis=1)))


def average_precision(y: Any, scores: Floats, weights: Floats) -> Floats:
    """The mean over the events of the precision at their score."""
    events, others = _by_score(y, scores, weights)
    precision = events.cumsum(axis=1) / (events + others).cumsum(axis=1)
    return np.asarray((events * precision).sum(axis=1) / events.sum(axis=1))


def recall(y: Any, scores: Floats, weights: Floats) -> Floats:
    """The share of events that score over 0."""
    return _mean(scores > 0, weights * y)


def accuracy(y: Any, scores: Floats, weights: Floats) -> Floats:
    """The share of rows whose own class scores highest."""
    return _mean(scores.argmax(axis=1) == y, weights)


def class_auc(y: Any, scores: Floats, weights: Floats) -> Floats:
    """The AUC of each class against the rest, weighted by the class's share of the rows."""
    each = [_mean(y == k, weights) * auc(y == k, scores[:, k], weights) for k in np.unique(y)]
    return np.asarray(np.sum(each, axis=0))


def r2(y: Any, predicted: Floats, weights: Floats) -> Floats:
    """The share of the outcome's variance that the predictions explain."""
    centred = y - y.mean()
    variance = _mean(centred**2, weights) - _mean(centred, weights) ** 2
    return 1 - _mean((y - predicted) ** 2, weights) / variance


def mae(y: Any, predicted: Floats, weights: Floats) -> Floats:
    """The mean absolute error."""
    return _mean(np.abs(y - predicted), weights)


METRICS: dict[str, dict[str, Callable[[Any, Floats, Floats], Floats]]] = {
    "binary": {"recall": recall, "auc": auc, "average_precision": average_precision},
    "multiclass": {"accuracy": accuracy, "auc": class_auc},
    "continuous": {"r2": r2, "mae": mae},
}
# The metric in which gains are measured, for each type of target.
MAIN = {"binary": "auc", "multiclass": "auc", "continuous": "r2"}
BOUNDS = {"r2": (-np.inf, 1), "mae": (0, np.inf)}  # The others lie between 0 and 1.
