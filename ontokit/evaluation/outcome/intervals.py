"""Paired intervals, from a bootstrap of the test rows or their groups that all fits share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import t as student

from ontokit.evaluation.outcome.metrics import MAIN, METRICS
from ontokit.evaluation.outcome.target import Target
from ontokit.util.arrays import Floats, Ints, spans

DRAWS = 200
CELLS_AT_ONCE = 1 << 21


@dataclass(frozen=True)
class Estimate:
    """A metric for each seed (row): as measured (column 0), and in each draw of the bootstrap.

    ``groups`` is the number of independent groups that were tested. A difference is paired.
    """

    values: Floats
    groups: int

    def __sub__(self, other: Estimate) -> Estimate:
        return Estimate(self.values - other.values, self.groups)

    @property
    def mean(self) -> float:
        return float(self.values[:, 0].mean())

    def interval(self, comparisons: int = 1) -> tuple[float, float]:
        """The 95% interval, widened by Bonferroni's rule if this is the best of ``comparisons``.

        The bootstrap holds the fitted models fixed, so the variance between the seeds is added for
        the luck of the fit. That counts some of the test rows' variance twice, on the safe side.
        """
        seeds = len(self.values)
        variance = self.values[:, 1:].mean(axis=0).var(ddof=1)
        variance += self.values[:, 0].var(ddof=1) / seeds if seeds > 1 else 0
        margin = float(student.ppf(1 - 0.025 / comparisons, self.groups - 1) * np.sqrt(variance))
        return self.mean - margin, self.mean + margin


class Bootstrap:
    """Rubin's Bayesian bootstrap: each draw gives each group a random weight, which is never 0.

    A group has the same weight in every test set, so rows that several seeds test count only once.
    """

    def __init__(self, target: Target, groups: Ints) -> None:
        self.target, self.groups = target, groups
        self.metrics, self.main = METRICS[target.type], MAIN[target.type]
        random = np.random.default_rng(0)
        self.weights = np.ones((DRAWS + 1, groups.max() + 1), np.float16)  # Small, for memory.
        for draw in self.weights[1:]:
            draw[:] = random.standard_exponential(len(draw)) + 1e-4

    def estimate(self, metric: str, tests: Sequence[tuple[Ints, Floats]]) -> Estimate:
        """A metric, from each seed's test rows and their predictions."""
        values = np.empty((len(tests), DRAWS + 1))
        with np.errstate(invalid="ignore", divide="ignore"):
            for own, (rows, predicted) in zip(values, tests, strict=True):
                for span in spans(DRAWS + 1, CELLS_AT_ONCE // len(rows)):
                    weights = self.weights[span, self.groups[rows]].astype(float)
                    own[span] = self.metrics[metric](self.target.y[rows], predicted, weights)
        tested = np.concatenate([rows for rows, _ in tests])
        return Estimate(values, len(np.unique(self.groups[tested])))
