"""A table's cells in flat arrays: Entries before they are linked, and Links after."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pandas as pd

from ontokit.io.columns import place_of
from ontokit.linking.link import distinct
from ontokit.linking.weights import PAIRS, is_printed, weighted_codes
from ontokit.util.arrays import Floats, Ints, Mask, Ragged
from ontokit.util.threads import map_in_threads

_LISTS = (list, tuple, set, frozenset, np.ndarray, pd.Series, pd.api.extensions.ExtensionArray)
MANY_ENTRIES = 100_000  # Fewer are not worth starting threads for.


@dataclass(frozen=True)
class Links:
    """Row ``rows[i]`` has the concept ``concepts[i]``. ``weights`` is as in Entries."""

    rows: Ints
    concepts: Ints
    weights: Floats | None = None

    @classmethod
    def joined(cls, parts: Sequence[Links]) -> Links:
        """The links of all the parts, of which there may be none."""
        rows = np.concatenate([np.empty(0, np.int32), *(part.rows for part in parts)])
        concepts = np.concatenate([np.empty(0, np.int32), *(part.concepts for part in parts)])
        if all(part.weights is None for part in parts):
            return cls(rows, concepts)
        weights = [np.full(len(p.rows), np.nan) if p.weights is None else p.weights for p in parts]
        return cls(rows, concepts, np.concatenate(weights))

    def bags(self, count: int, groups: Ints | None = None) -> tuple[Ragged, Floats | None]:
        """The concepts of ``count`` rows or groups, and their weights, or None if all are 1.

        Where a concept repeats, its given weights add up, and its plain codes together add 1.
        """
        rows = self.rows if groups is None else groups[self.rows]
        bags = Ragged.from_pairs(rows, self.concepts, count)
        if self.weights is None:
            return bags, None
        at, is_plain = bags.find(rows, self.concepts), np.isnan(self.weights)
        weights = np.zeros(len(bags.items))
        weights[at[is_plain]] = 1
        weights += np.bincount(at[~is_plain], self.weights[~is_plain], len(weights))
        return bags, None if (weights == 1).all() else weights


@dataclass(frozen=True)
class Entries:
    """An entry for each non-null cell of ``columns``, or each member of a list or dict there.

    Entry ``i`` is in row ``rows[i]``, and holds ``values[which[i]]``. Each column's entries stop at
    its offset in ``ends``. ``weights`` is NaN for a plain code, and None if all codes are plain.
    """

    columns: Sequence[pd.Series]
    rows: Ints
    which: Ints
    values: list[Any]
    ends: Ints
    weights: Floats | None = None

    def place(self, is_wanted: Mask) -> str:
        """The location of the first of these entries, for a message."""
        entries = np.flatnonzero(is_wanted)
        entry = entries[np.argmin(self.rows[entries])]
        column = self.columns[np.searchsorted(self.ends, entry, "right")]
        return place_of(column, int(self.rows[entry]))

    def where(self, is_kept: Mask) -> Entries:
        """Only these entries, and only their values."""
        which, used = pd.factorize(self.which[is_kept])
        return self._repeated(is_kept, which, [self.values[i] for i in used.tolist()])

    def split(self, parts: Sequence[Sequence[Any]]) -> Entries:
        """Replace ``values[i]`` by the values in ``parts[i]``. Each takes the entry's weight."""
        values = list(dict.fromkeys(chain.from_iterable(parts)))
        if len(values) == len(parts) and all(len(own) == 1 for own in parts):
            return replace(self, values=values)
        number = {value: i for i, value in enumerate(values)}
        lists = Ragged.from_sizes(list(map(len, parts)), [number[v] for p in parts for v in p])
        if (lists.sizes == 1).all():
            return replace(self, which=lists.items[self.which], values=values)
        sizes, positions = lists.entries(self.which)
        return self._repeated(sizes, lists.items[positions], values)

    def links(self, concepts: Ints, pool: bool) -> list[Links]:
        """The links of each column, or of the pool. ``concepts`` has each value's, or else -1."""
        rows, which, weights, ends = self.rows, self.which, self.weights, self.ends
        if not (is_linked := concepts >= 0).all():
            kept = np.flatnonzero(is_linked.take(which))
            rows, which, ends = rows[kept], which[kept], np.searchsorted(kept, ends)
            weights = None if weights is None else weights[kept]
        found = concepts.take(which)
        return [
            Links(rows[a:b], found[a:b], None if weights is None else weights[a:b])
            for a, b in pairwise([0, len(found)] if pool else [0, *ends.tolist()])
        ]

    def _repeated(self, repeats: Ints | Mask, which: Ints, values: list[Any]) -> Entries:
        """Repeat entry ``i`` ``repeats[i]`` times, and give the result these values."""
        ends = np.concatenate([[0], np.cumsum(repeats)])[self.ends]
        weights = None if self.weights is None else np.repeat(self.weights, repeats)
        return Entries(self.columns, np.repeat(self.rows, repeats), which, values, ends, weights)


def flatten(columns: Sequence[pd.Series]) -> Entries:
    """The entries of these columns."""
    if (entries := _of_arrow_texts(columns)) and not any(map(is_printed, entries.values)):
        return entries
    rows, members = zip(*map(_members, columns), strict=True)
    if not any(_holds_pairs(m) for m, c in zip(members, columns, strict=True) if m is not c):
        entries = _numbered(columns, rows, members)
        if not any(map(is_printed, entries.values)):
            return entries
    owners, codes, weights = zip(*map(weighted_codes, members), strict=True)
    return _numbered(columns, list(map(np.take, rows, owners)), codes, weights)


def _of_arrow_texts(columns: Sequence[pd.Series]) -> Entries | None:
    """``_numbered`` with no work for the nulls. None unless Arrow holds all as text."""
    if not columns or not all(
        getattr(c.dtype, "storage", "") == "pyarrow" and c.dtype.type is str for c in columns
    ):
        return None
    import pyarrow as pa

    arrays = [column.array.__arrow_array__() for column in columns]
    if not all(array.type in (pa.string(), pa.large_string()) for array in arrays):
        return None
    ends = np.cumsum([len(array) - array.null_count for array in arrays])
    rows, which = np.empty((2, ends[-1]), np.int32)
    filled = [
        (a, slice(*at))
        for a, at in zip(arrays, pairwise([0, *ends]), strict=True)
        if a.null_count < len(a)
    ]

    def encode(task: tuple[Any, slice]) -> Any:
        array, span = task
        rows[span] = np.flatnonzero(array.is_valid().to_numpy())
        return array.drop_null().dictionary_encode().combine_chunks()

    numbers: dict[str, int] = {}
    encodings = map_in_threads(encode, filled, None if len(rows) > MANY_ENTRIES else 1)
    for (_, span), encoded in zip(filled, encodings, strict=True):
        shared = [numbers.setdefault(v, len(numbers)) for v in encoded.dictionary.to_pylist()]
        which[span] = np.array(shared, np.int32).take(encoded.indices.to_numpy())
    return Entries(columns, rows, which, list(numbers), ends)


def _numbered(
    columns: Sequence[pd.Series],
    rows: Sequence[Ints],
    codes: Sequence[pd.Series],
    weights: Sequence[Floats] = (),
) -> Entries:
    """Number the distinct codes of all the columns, and leave out the nulls."""
    numbers: dict[Any, int] = {}
    filled, all_which = [], []
    for column in codes:
        which, values = distinct(column)
        filled.append(which < len(values) - 1)
        shared = np.array([numbers.setdefault(v, len(numbers)) for v in values[:-1]], np.int32)
        all_which.append(shared[which[filled[-1]]])

    def joined(arrays: Sequence[Any]) -> Any:
        return np.concatenate([array[mask] for array, mask in zip(arrays, filled, strict=True)])

    ends, given = np.cumsum(list(map(len, all_which))), joined(weights) if weights else None
    return Entries(columns, joined(rows), np.concatenate(all_which), list(numbers), ends, given)


def _members(column: pd.Series) -> tuple[Ints, pd.Series]:
    """The cells of a column with each list replaced by its members, and the row of each."""
    rows: Ints = np.arange(len(column), dtype=np.int32)
    if not _may_hold_lists(column):
        return rows, column
    cells = [_listed(cell) for cell in column.tolist()]
    rows = np.repeat(rows, list(map(len, cells)))
    flat = np.fromiter(chain.from_iterable(cells), object, len(rows))
    return rows, pd.Series(flat, column.index[rows], object, column.name)


def _may_hold_lists(column: pd.Series) -> bool:
    if column.dtype == object:
        return pd.api.types.infer_dtype(column) not in ("string", "empty")
    return column.dtype.type in (list, dict)


def _holds_pairs(members: pd.Series) -> bool:
    kinds = set(map(type, members.tolist())) if _may_hold_lists(members) else ()
    return any(issubclass(kind, (Mapping, *PAIRS)) for kind in kinds)


def _listed(cell: Any) -> Any:
    if cell is np.ma.masked:
        return ()
    if isinstance(cell, set | frozenset):
        return sorted(cell, key=str)
    return cell if isinstance(cell, _LISTS) else (cell,)
