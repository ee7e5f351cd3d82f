"""Blend: one scorer from several."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from ontokit.errors import OptionError
from ontokit.similarity.partial_scorer import PartialScorer, as_list, key_in
from ontokit.similarity.scorer import Scorer, is_scorer, to_unit
from ontokit.util.arrays import Floats, Mask
from ontokit.util.lazy import lazy
from ontokit.util.messages import quote
from ontokit.util.state import State, from_state, tagged_state


class Blend(PartialScorer, format=1):
    """The weighted mean of those scorers that cover a pair, from 0 to 1.

    A hierarchy knows what things are, and vectors know how they are talked about. Their errors
    differ, so the mean often beats both, and it scores what only one of them covers.

    Each score is first scaled by its scorer's ``bounds``, never by the data, so the score of a
    pair does not depend on the other pairs. A negative cosine counts as 0.

    Parameters
    ----------
    scorers
        Similarity, WordSimilarity, ConceptVectors, or any object with their ``pairs``,
        ``matrix``, ``concepts``, ``bounds`` and ``covers``. They must take the same names.
    weights
        One for each scorer. A scorer of weight 0 is used only where no other covers the pair.

    Examples
    --------
    >>> import ontokit
    >>> icd = ontokit.load("icd9cm")
    >>> blend = Blend([ontokit.Similarity(icd, "ps"), ontokit.Similarity(icd, "path")])
    >>> round(blend("428.0", "428.1"), 4)  # (0.7 + 1 / 3) / 2
    0.5167
    """

    def __init__(self, scorers: Iterable[Scorer], weights: Iterable[float] | None = None) -> None:
        self.scorers = tuple(scorers) if isinstance(scorers, Iterable) else ()
        if not self.scorers or not all(map(is_scorer, self.scorers)):
            raise OptionError("Blend takes a list of scorers, such as [Similarity(...), vectors].")
        given = [1.0] * len(self.scorers) if weights is None else weights
        self._weights = tuple(given) if isinstance(given, Iterable) else ()
        if (
            len(self._weights) != len(self.scorers)
            or not all(isinstance(w, Real) and 0 <= w < math.inf for w in self._weights)
            or not any(self._weights)
        ):
            raise OptionError(
                f"weights must be {len(self.scorers)} numbers from 0 up, one for each scorer and "
                f"not all 0, not {quote(weights)}."
            )

    def __repr__(self) -> str:
        return f"<Blend of {', '.join(map(repr, self.scorers))}>"

    @property
    def concepts(self) -> list[str]:
        """What any of the scorers lists, sorted."""
        return sorted(self._listed)

    @lazy
    def _listed(self) -> set[str]:
        """Beside a scorer of concepts, one of words lists its concepts' ids too, and no words."""
        posets = {id(s): p for s in self.scorers if (p := getattr(s, "poset", None))}
        of_words = {id(s) for s in self.scorers if getattr(s, "_unit", "") == "word"}
        by_id = of_words if posets.keys() - of_words else set()
        return set().union(
            *((posets[id(s)] if id(s) in by_id else s).concepts for s in self.scorers)
        )

    @property
    def bounds(self) -> tuple[float, float]:
        return 0.0, 1.0

    def choose_senses(self, words: Iterable[str]) -> Blend:
        """A copy in which each WordSimilarity has chosen the senses of the words that it covers."""
        listed, scorers = as_list(words), list[Any](self.scorers)
        for place, scorer in enumerate(scorers):
            if hasattr(scorer, "choose_senses"):
                scorers[place] = scorer.choose_senses(_where(listed, scorer.covers(listed)))
        return Blend(scorers, self._weights)

    def _key(self, name: str) -> str | None:
        keys = [key_in(scorer, name) for scorer in self.scorers]
        # The first scorer's spelling, unless that would change what another makes of the name.
        if (first := next(filter(None, keys), None)) in (None, name):
            return first
        is_safe = keys == [key_in(scorer, str(first)) for scorer in self.scorers]
        return first if is_safe else name

    def _spellings(self, key: str) -> set[str]:
        return {key, *(key_in(scorer, key) or key for scorer in self.scorers)}

    def _label(self, key: str) -> str:
        scorer = next(s for s in self.scorers if key_in(s, key))
        if isinstance(scorer, PartialScorer):
            return scorer._label(scorer._key(key) or key)
        poset = getattr(scorer, "poset", None)
        return str(poset.label(key)) if poset else key

    def _pairs(self, xs: Sequence[str], ys: Sequence[str]) -> Floats:
        def score(scorer: Scorer) -> tuple[Any, Floats]:
            covered = scorer.covers(xs) & scorer.covers(ys)
            return covered, scorer.pairs(_where(xs, covered), _where(ys, covered))

        return self._mean((len(xs),), score)

    def _matrix(self, xs: Sequence[str], ys: Sequence[str]) -> Floats:
        def score(scorer: Scorer) -> tuple[Any, Floats]:
            rows, columns = scorer.covers(xs), scorer.covers(ys)
            cells = ... if rows.all() and columns.all() else np.ix_(rows, columns)
            return cells, scorer.matrix(_where(xs, rows), _where(ys, columns))

        return self._mean((len(xs), len(ys)), score)

    def _mean(
        self, shape: tuple[int, ...], score: Callable[[Scorer], tuple[Any, Floats]]
    ) -> Floats:
        total, weight = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
        for scorer, given in zip(self.scorers, self._weights, strict=True):
            cells, scores = score(scorer)
            # Too small to change a float32 sum, and so it counts only where it stands alone.
            share = np.float32(given / max(self._weights) or 1e-20)
            total[cells] += share * np.nan_to_num(to_unit(scorer, scores))
            weight[cells] += share * ~np.isnan(scores)
        with np.errstate(invalid="ignore"):
            return np.divide(total, weight, out=total)

    def _state(self) -> dict[str, Any]:
        scorers, weights = map(tagged_state, self.scorers), map(float, self._weights)
        return {"scorers": list(scorers), "weights": list(weights)}

    def _restore(self, state: State) -> None:
        Blend.__init__(self, [from_state(*saved) for saved in state["scorers"]], state["weights"])


def _where(names: Sequence[str], mask: Mask) -> list[str]:
    return [names[i] for i in np.flatnonzero(mask).tolist()]
