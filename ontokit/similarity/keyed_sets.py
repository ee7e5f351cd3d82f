"""Sets of concepts as a user passes them, with keys and perhaps empty, and their score matrix."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from ontokit.poset.sets import resolve_sets
from ontokit.similarity.engine import Engine
from ontokit.similarity.score_matrix import ScoreMatrix
from ontokit.similarity.sets import COMBINATIONS, NodeSets, set_scores
from ontokit.util.arrays import Floats
from ontokit.util.checks import check_choice
from ontokit.util.messages import listing, plural, warn

SetsLike: TypeAlias = Mapping[Any, Iterable[str]] | Iterable[Iterable[str]]


class KeyedSets:
    """The non-empty ones of a user's sets, as nodes, with their keys and original positions.

    ``argument`` names the sets in messages. ``if_empty`` ends the warning about empty sets, as in
    "left out"; without it there is no warning.
    """

    def __init__(self, engine: Engine, sets: SetsLike, argument: str, if_empty: str = "") -> None:
        keys, lists = resolve_sets(engine.poset, sets, argument)
        self.count, self.positions = len(keys), np.flatnonzero(lists.sizes)
        self.keys = np.fromiter(keys, object, len(keys))[self.positions]
        self.empty = empty = [keys[i] for i in np.flatnonzero(lists.sizes == 0)]
        self.sets = NodeSets(lists.take(self.positions) if empty else lists, engine.context)
        if empty and if_empty:
            warn(f"{argument}: {plural(len(empty), 'empty set')} {if_empty}: {listing(empty)}.")


def set_matrix(engine: Engine, sets: SetsLike, other: SetsLike | None, combine: str) -> ScoreMatrix:
    """The score of each of ``sets`` with each of ``other``. An empty set scores NaN."""
    check_choice("combine", combine, COMBINATIONS)
    rows = KeyedSets(engine, sets, "sets", "will score NaN")
    columns = rows if other is None else KeyedSets(engine, other, "others", "will score NaN")
    scores = set_scores(engine, rows.sets, columns.sets, combine)
    if not rows.empty and not columns.empty:
        return scores

    def fill(span: slice, out: Floats) -> None:
        first, last = np.searchsorted(rows.positions, [span.start, span.stop]).tolist()
        found = np.empty((last - first, scores.shape[1]), np.float32)
        scores.fill(slice(first, last), found)
        out[:] = np.nan
        out[np.ix_(rows.positions[first:last] - span.start, columns.positions)] = found

    return ScoreMatrix((rows.count, columns.count), fill, scores.n_jobs)
