"""Sets of concepts by their keys: a matrix of them, and an index to search."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from ontokit.errors import OptionError
from ontokit.poset.sets import resolve_sets
from ontokit.similarity.score_matrix import Scores
from ontokit.similarity.sets import COMBINATIONS, OVERLAPS, Sets, best_matches, set_scores
from ontokit.util.arrays import Floats, Ints, Ragged
from ontokit.util.checks import check_choice
from ontokit.util.messages import listing, plural, quote, suggestion, warn

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

    from ontokit.similarity.similarity import Similarity

Collection: TypeAlias = Mapping[Any, Iterable[str]] | Iterable[Iterable[str]]


class _Keyed:
    """The sets that are not empty, with their keys and their places among all."""

    def __init__(self, sim: Similarity, sets: Collection, what: str, fate: str) -> None:
        keys, lists = resolve_sets(sim.poset, sets, what)
        self.count, self.places = len(keys), np.flatnonzero(lists.sizes)
        self.keys = np.fromiter(keys, object, len(keys))[self.places]
        self.empty = [keys[place] for place in np.flatnonzero(lists.sizes == 0)]
        self.sets = Sets(lists.take(self.places) if self.empty else lists, sim.engine.context)
        if self.empty and fate:
            warn(f"{what}: {plural(len(self.empty), 'empty set')} {fate}: {listing(self.empty)}.")


def set_matrix(
    sim: Similarity, sets: Collection, others: Collection | None, combine: str, n_jobs: int | None
) -> Scores:
    check_choice("combine", combine, COMBINATIONS)
    rows = _Keyed(sim, sets, "sets", "will score NaN")
    columns = rows if others is None else _Keyed(sim, others, "others", "will score NaN")
    scores = set_scores(sim.engine.with_jobs(n_jobs), rows.sets, columns.sets, combine)
    if not rows.empty and not columns.empty:
        return scores

    def fill(span: slice, out: Floats) -> None:
        first, last = np.searchsorted(rows.places, [span.start, span.stop]).tolist()
        scores.fill(
            slice(first, last), found := np.empty((last - first, scores.shape[1]), np.float32)
        )
        out[:] = np.nan
        out[np.ix_(rows.places[first:last] - span.start, columns.places)] = found

    return Scores((rows.count, columns.count), fill, scores.n_jobs)


class Index:
    """Sets of concepts, prepared for exact search. ``Similarity.index`` makes one.

    Ties are in the order in which the sets were given. Empty sets are left out, and are listed
    in ``empty``.
    """

    __module__ = "ontokit"  # The name in pickles.

    def __init__(self, sim: Similarity, sets: Collection, combine: str, n_jobs: int | None) -> None:
        check_choice("combine", combine, COMBINATIONS)
        self._sim, self._combine, self._n_jobs = sim, combine, n_jobs
        self._own = _Keyed(sim, sets, "sets", "left out")
        if not len(self._own.keys):
            raise OptionError("There is no set to index, or all are empty.")

    def __len__(self) -> int:
        return len(self._own.keys)

    def __repr__(self) -> str:
        return f"<Index of {len(self):,} sets, by {self._combine}>"

    @property
    def keys(self) -> list[Any]:
        """The keys of the indexed sets, in order."""
        return list(self._own.keys)

    @property
    def empty(self) -> list[Any]:
        """The keys of the sets that were left out for being empty."""
        return list(self._own.empty)

    def search(
        self, terms: Iterable[str], k: int = 10, *, combine: str | None = None
    ) -> pd.DataFrame:
        """The ``k`` sets most like these terms: ``key``, ``score`` and ``rank``."""
        columns, scores = self._scores(self._one(terms), combine).top(k)
        keys = self._own.keys[columns[0]].tolist()
        return pd.DataFrame({"key": keys, "score": scores[0], "rank": np.arange(1, len(keys) + 1)})

    def nearest(
        self,
        queries: Collection | None = None,
        k: int = 10,
        *,
        combine: str | None = None,
        matches: bool = False,
    ) -> pd.DataFrame:
        """``search`` for many queries, or by default for each indexed set among the others.

        The columns are ``query``, ``key``, ``score`` and ``rank``. ``matches`` adds, for each of
        the query's terms, its best match and their score, as a list of triples.
        """
        asked = self._own if queries is None else _Keyed(self._sim, queries, "queries", "left out")
        own = np.arange(len(self)) if queries is None else None
        columns, scores = self._scores(asked, combine).top(k, own)
        rows, ranks = (grid.ravel() for grid in np.indices(columns.shape))
        frame = pd.DataFrame(
            {
                "query": asked.keys[rows].tolist(),
                "key": self._own.keys[columns.ravel()].tolist(),
                "score": scores.ravel(),
                "rank": ranks + 1,
            }
        )
        if matches:
            terms = asked.sets.lists.take(rows)
            triples = list(zip(*self._matches(terms, columns.ravel()), strict=True))
            lists = (
                triples[start:end]
                for start, end in zip(terms.starts[:-1], terms.starts[1:], strict=True)
            )
            frame["matches"] = np.fromiter(lists, object, len(frame))
        return frame

    def matches(self, terms: Iterable[str], key: object) -> pd.DataFrame:
        """Which of a set's terms each of these matches best, with labels and the score."""
        if key not in self.keys:
            raise OptionError(
                f"No set has the key {quote(key)}.{suggestion(key, map(str, self.keys))}"
            )
        asked, found, scores = self._matches(
            self._one(terms).sets.lists, np.array([self.keys.index(key)])
        )
        label = self._sim.poset.label
        return pd.DataFrame(
            {
                "term": asked,
                "label": map(label, asked),
                "match": found,
                "match_label": map(label, found),
                "score": scores,
            }
        )

    def neighbour_graph(
        self, queries: Collection | None = None, k: int = 10, *, combine: str | None = None
    ) -> csr_matrix:
        """As ``Similarity.neighbour_graph``, with a column for each of ``keys``."""
        asked = self._own if queries is None else _Keyed(self._sim, queries, "queries", "")
        if asked.empty:
            raise OptionError(
                "An empty set has no neighbours, so rows would shift. Remove "
                f"{listing(asked.empty)}."
            )
        greatest = 1.0 if (combine or self._combine) in OVERLAPS else self._sim.bounds[1]
        return self._scores(asked, combine).neighbour_graph(k, queries is None, greatest)

    def _one(self, terms: Iterable[str]) -> _Keyed:
        query = _Keyed(self._sim, {"the query": terms}, "terms", "")
        if query.empty:
            raise OptionError("The query has no term in the hierarchy.")
        return query

    def _scores(self, asked: _Keyed, combine: str | None) -> Scores:
        check_choice("combine", combine or self._combine, COMBINATIONS)
        engine = self._sim.engine.with_jobs(self._n_jobs)
        return set_scores(engine, asked.sets, self._own.sets, combine or self._combine)

    def _matches(self, terms: Ragged, columns: Ints) -> tuple[list[str], list[str], list[float]]:
        found, scores = best_matches(
            self._sim.engine.with_jobs(self._n_jobs), terms, self._own.sets.lists.take(columns)
        )
        ids = self._sim.poset.names.ids
        return (
            [ids[p] for p in terms.items.tolist()],
            [ids[p] for p in found.tolist()],
            scores.astype(float).round(6).tolist(),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """Plain names, so that it opens with any later layout of the arrays."""
        ids, lists = self._sim.poset.names.ids, self._own.sets.lists
        sets = {key: [ids[p] for p in lists.row(n).tolist()] for n, key in enumerate(self.keys)}
        return Index, (self._sim, sets, self._combine, self._n_jobs)


def match_texts(matches: Iterable[Iterable[tuple[str, str, float]]]) -> list[list[str]]:
    """The column ``matches``, as the commands write it."""
    return [[f"{a} ~ {b} ({score:.2f})" for a, b, score in row] for row in matches]
