"""The interface that all scorers share, and functions that work on any scorer."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np

from ontokit.util.arrays import Floats, Ints, Mask
from ontokit.util.checks import check_integer


class Scorer(Protocol):
    """Anything that scores pairs of names: Similarity, WordSimilarity, ConceptVectors, Blend."""

    @property
    def concepts(self) -> Sequence[str]:
        """Everything that can be scored, sorted."""

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the greatest score there can be."""

    def covers(self, names: Iterable[str]) -> Mask: ...

    def pairs(self, xs: Iterable[str], ys: Iterable[str]) -> Floats: ...

    def matrix(self, xs: Iterable[str], ys: Iterable[str] | None = None) -> Floats: ...


def best_candidates(
    scorer: Scorer, name: str, candidates: Sequence[str], k: int
) -> tuple[Ints, Floats]:
    """The indices and scores of the ``k`` best candidates. Ties keep the candidates' order."""
    k = check_integer("k", k)
    scores = scorer.matrix(candidates, [name])[:, 0]
    order = np.argsort(-scores, kind="stable")[:k]
    return order, scores[order]


def is_scorer(value: object) -> bool:
    """Whether a value has the members of ``Scorer``. No property is evaluated."""
    return set(dir(value)) >= {"concepts", "bounds", "covers", "pairs", "matrix"}


def to_unit(scorer: Scorer, scores: Floats) -> Floats:
    """Scale in place to [0, 1], by the scorer's bounds and never by the data.

    A negative cosine counts as 0: it means no more than that two things are unrelated.
    """
    low, high = scorer.bounds
    low = 0 if (low, high) == (-1, 1) else low
    if scorer.bounds != (0, 1) and high > low:
        scores -= low
        scores /= high - low
        np.clip(scores, 0, 1, out=scores)
    return scores


def unit_matrix(scorer: Scorer, xs: Sequence[str], ys: Sequence[str]) -> Floats:
    """``scorer.matrix``, scaled to [0, 1] by ``to_unit``."""
    return to_unit(scorer, np.asarray(scorer.matrix(xs, ys), np.float32))


def short_float(value: np.floating[Any]) -> float:
    """The shortest decimal that is this float32: 0.343, not 0.34299999475479126."""
    return float(str(value))
