"""Index: find the sets of concepts that are most like a query."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pandas as pd

from ontokit.errors import OptionError
from ontokit.similarity.engine import Engine
from ontokit.similarity.keyed_sets import KeyedSets, SetsLike
from ontokit.similarity.score_matrix import ScoreMatrix
from ontokit.similarity.sets import COMBINATIONS, OVERLAPS, best_matches, set_scores
from ontokit.util.arrays import Ints, Ragged
from ontokit.util.checks import check_choice
from ontokit.util.messages import listing, quote, suggestion

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


class HasEngine(Protocol):
    """What an Index needs of its Similarity, whose module imports this one."""

    engine: Engine


class Index:
    """Sets of concepts, prepared for exact search. ``Similarity.index`` makes one.

    Ties are in the order in which the sets were given. Empty sets are left out, and are listed
    in ``empty``.
    """

    __module__ = "ontokit"  # The name in pickles.

    def __init__(self, sim: HasEngine, sets: SetsLike, combine: str, n_jobs: int | None) -> None:
        check_choice("combine", combine, COMBINATIONS)
        self._sim, self._combine, self._n_jobs = sim, combine, n_jobs
        self._engine = sim.engine
        self._indexed = KeyedSets(sim.engine, sets, "sets", "left out")
        if not len(self._indexed.keys):
            raise OptionError("There is no set to index, or all are empty.")

    def __len__(self) -> int:
        return len(self._indexed.keys)

    def __repr__(self) -> str:
        return f"<Index of {len(self):,} sets, by {self._combine}>"

    @property
    def keys(self) -> list[Any]:
        """The keys of the indexed sets, in order."""
        return list(self._indexed.keys)

    @property
    def empty(self) -> list[Any]:
        """The keys of the sets that were left out for being empty."""
        return list(self._indexed.empty)

    def search(
        self, terms: Iterable[str], k: int = 10, *, combine: str | None = None
    ) -> pd.DataFrame:
        """The ``k`` indexed sets most like these terms, as columns ``key``, ``score``, ``rank``."""
        columns, scores = self._scores(self._query(terms), combine).top(k)
        keys = self._indexed.keys[columns[0]].tolist()
        return pd.DataFrame({"key": keys, "score": scores[0], "rank": np.arange(1, len(keys) + 1)})

    def nearest(
        self,
        queries: SetsLike | None = None,
        k: int = 10,
        *,
        combine: str | None = None,
        matches: bool = False,
    ) -> pd.DataFrame:
        """Run ``search`` for many queries. By default, find the nearest others of each indexed set.

        The columns are ``query``, ``key``, ``score`` and ``rank``. ``matches`` adds, for each of
        the query's terms, its best match and their score, as a list of triples.
        """
        if queries is None:
            asked, own = self._indexed, np.arange(len(self))
        else:
            asked, own = KeyedSets(self._engine, queries, "queries", "left out"), None
        columns, scores = self._scores(asked, combine).top(k, own)
        rows, ranks = (grid.ravel() for grid in np.indices(columns.shape))
        query, key = asked.keys[rows].tolist(), self._indexed.keys[columns.ravel()].tolist()
        frame = pd.DataFrame(
            {"query": query, "key": key, "score": scores.ravel(), "rank": ranks + 1}
        )
        if matches:
            terms = asked.sets.lists.take(rows)
            triples = list(zip(*self._matches(terms, columns.ravel()), strict=True))
            lists = (triples[start:end] for start, end in pairwise(terms.starts))
            frame["matches"] = np.fromiter(lists, object, len(frame))
        return frame

    def matches(self, terms: Iterable[str], key: object) -> pd.DataFrame:
        """For each term, its best match in the indexed set ``key``, with labels and the score."""
        if key not in self.keys:
            hint = suggestion(key, map(str, self.keys))
            raise OptionError(f"No set has the key {quote(key)}.{hint}")
        column, label = np.array([self.keys.index(key)]), self._engine.poset.label
        asked, found, scores = self._matches(self._query(terms).sets.lists, column)
        table = {"term": asked, "label": map(label, asked), "match": found}
        return pd.DataFrame(table | {"match_label": map(label, found), "score": scores})

    def neighbour_graph(
        self, queries: SetsLike | None = None, k: int = 10, *, combine: str | None = None
    ) -> csr_matrix:
        """Like ``Similarity.neighbour_graph``, with a column for each indexed set in ``keys``."""
        asked = self._indexed if queries is None else KeyedSets(self._engine, queries, "queries")
        if asked.empty:
            empty = listing(asked.empty)
            raise OptionError(
                f"An empty set has no neighbours, so rows would shift. Remove {empty}."
            )
        greatest = 1.0 if (combine or self._combine) in OVERLAPS else self._engine.bounds[1]
        return self._scores(asked, combine).neighbour_graph(k, queries is None, greatest)

    def _query(self, terms: Iterable[str]) -> KeyedSets:
        query = KeyedSets(self._engine, {"the query": terms}, "terms")
        if query.empty:
            raise OptionError("The query has no term in the hierarchy.")
        return query

    def _scores(self, asked: KeyedSets, combine: str | None) -> ScoreMatrix:
        check_choice("combine", combine or self._combine, COMBINATIONS)
        engine = self._engine.with_jobs(self._n_jobs)
        return set_scores(engine, asked.sets, self._indexed.sets, combine or self._combine)

    def _matches(self, terms: Ragged, columns: Ints) -> tuple[list[str], list[str], list[float]]:
        engine, ids = self._engine.with_jobs(self._n_jobs), self._engine.poset.names.ids
        nodes, scores = best_matches(engine, terms, self._indexed.sets.lists.take(columns))
        asked, found = [ids[n] for n in terms.items.tolist()], [ids[n] for n in nodes.tolist()]
        return asked, found, scores.astype(float).round(6).tolist()

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the sets as ids, so that the pickle does not depend on the layout of arrays."""
        ids, lists = self._engine.poset.names.ids, self._indexed.sets.lists
        sets = {key: [ids[n] for n in lists.row(i).tolist()] for i, key in enumerate(self.keys)}
        return Index, (self._sim, sets, self._combine, self._n_jobs)


def match_texts(matches: Iterable[Iterable[tuple[str, str, float]]]) -> list[list[str]]:
    """Format the ``matches`` column of ``Index.nearest`` as text, for the command line."""
    return [[f"{a} ~ {b} ({score:.2f})" for a, b, score in row] for row in matches]
