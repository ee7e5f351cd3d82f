"""All that ``fit`` needs to know of the rows. The tallies of a table's parts add up."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ontokit.embedding import vectors
from ontokit.embedding.model import Model, Settings, Support
from ontokit.embedding.reader import Reader
from ontokit.embedding.space import Space
from ontokit.errors import LinkError
from ontokit.linking.cells import UNMATCHED_COLUMNS, Linked
from ontokit.util.arrays import Ints


@dataclass(frozen=True)
class Tally:
    """For each variable and space, the rows that have each concept or term, or lie below it."""

    seen: list[Counter[Any]]
    above: list[Counter[int]]
    rows: int
    codes: int
    codes_linked: int
    unmatched: Counter[tuple[Any, ...]]

    @classmethod
    def of(
        cls, linked: Linked, spaces: Sequence[Space], settings: Settings, needs_above: bool
    ) -> Tally:
        seen, above = [], []
        for number, bags in enumerate(linked.bags):
            space, counts = spaces[number % len(spaces)], _counted(np.bincount(bags.items))
            terms = linked.terms
            seen.append(
                counts if terms is None else Counter({terms[n]: c for n, c in counts.items()})
            )
            is_needed = settings.uses_ancestors(space) and (
                needs_above or not settings.is_projected(space)
            )
            above.append(
                _counted(vectors.ancestor_support(space.sim, *bags.compacted()))
                if is_needed
                else Counter()
            )
        unmatched = counted_rows(linked.unmatched)
        return cls(seen, above, linked.bags[0].length, linked.codes, linked.codes_linked, unmatched)

    def __add__(self, other: Tally) -> Tally:
        return Tally(
            [a + b for a, b in zip(self.seen, other.seen, strict=True)],
            [a + b for a, b in zip(self.above, other.above, strict=True)],
            self.rows + other.rows,
            self.codes + other.codes,
            self.codes_linked + other.codes_linked,
            self.unmatched + other.unmatched,
        )


def counted_rows(unmatched: pd.DataFrame) -> Counter[tuple[Any, ...]]:
    counts = Counter[tuple[Any, ...]]()
    for *key, count in unmatched.astype(object).where(unmatched.notna(), None).to_numpy().tolist():
        counts[tuple(key)] += count
    return counts


def unmatched_table(counts: Counter[tuple[Any, ...]]) -> pd.DataFrame:
    return pd.DataFrame([(*key, count) for key, count in counts.items()], columns=UNMATCHED_COLUMNS)


def _counted(counts: Ints) -> Counter[int]:
    places = np.flatnonzero(counts)
    return Counter(dict(zip(places.tolist(), counts[places].tolist(), strict=True)))


@dataclass(frozen=True)
class Plan:
    """An encoder's settings with its hierarchies loaded, which is all that a worker needs."""

    settings: Settings
    spaces: Sequence[Space]
    reader: Reader
    pool: bool
    has_threshold: bool

    def link(self, frame: pd.DataFrame, groups: Ints | None) -> Linked:
        kept = self.reader.kept(self.spaces)
        return self.reader.read(self.spaces, kept, frame, self.pool, groups, is_batch=False)

    def tally(self, linked: Linked) -> Tally:
        return Tally.of(linked, self.reader.kept(self.spaces), self.settings, self.has_threshold)

    def fit(self, tally: Tally, names: Sequence[str], least: int | None) -> tuple[Model, list[int]]:
        """The model, and the places of its variables among the bags. An unseen version has none."""
        if not tally.codes_linked:
            raise LinkError("Nothing to fit: no cell holds a code that links.")
        known, kept, seen = self.spaces, self.reader.kept(self.spaces), tally.seen
        if not known[0].is_hierarchy:
            terms = sorted(set().union(*seen))
            known = kept = [replace(known[0], terms=terms)]
            numbers = {term: number for number, term in enumerate(terms)}
            seen = [Counter({numbers[term]: n for term, n in counts.items()}) for counts in seen]
        used = {place % len(kept) for place, counts in enumerate(seen) if counts}
        places = [place for place in range(len(seen)) if place % len(kept) in used]
        variables = [
            (
                names[p // len(kept)],
                kept[p % len(kept)],
                _support(seen[p]),
                _support(tally.above[p]),
            )
            for p in places
        ]
        return Model.fit(self.settings, variables, least, known), places


def _support(counts: Counter[int]) -> Support:
    nodes = sorted(counts)
    return np.array(nodes, np.int64), np.array([counts[node] for node in nodes], np.int64)
