"""Linking columns whose cells hold one code, a list of codes, or codes in one string."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ontokit.errors import LinkError
from ontokit.io.tables import place_of
from ontokit.linking.link import distinct
from ontokit.linking.linker import Linker
from ontokit.linking.matcher import FAILURES, OUTSIDE, UNMATCHED, Match
from ontokit.linking.summary import LinkSummary
from ontokit.poset import Poset
from ontokit.util.arrays import Ints, Ragged
from ontokit.util.messages import listing, plural, warn

ON_UNMATCHED = ("error", "ancestor", "ignore")

_LISTS = (list, tuple, set, frozenset, np.ndarray, pd.Series, pd.api.extensions.ExtensionArray)
_PRINTED_LIST = re.compile(
    r"\s*(?:frozenset\((?=\{.*\}\)\s*$))?[\[{(](.*?)(?:\}\)|[\]})])\s*", re.DOTALL
)
_MEMBER = re.compile(r"""\s*(?:(?:np\.str_\()?('[^']*'|"[^"]*")\)?(?![^\s,])|([^,]+))""")
_NULLS = {"None", "nan", "NaN", "null", "NULL", "<NA>"}


@dataclass(frozen=True)
class LinkedCells:
    """The result of linking some columns.

    ``bags`` has one Ragged for each column, or just one if the columns are pooled. It lists the
    concepts of each row or group of rows: nodes of a poset, or else positions in ``terms``.
    """

    bags: list[Ragged]
    summary: LinkSummary
    terms: list[str] | None = None


def link_cells(
    poset: Poset,
    columns: Sequence[pd.Series],
    *,
    pool: bool,
    groups: Ints | None,
    on_unmatched: str,
    delimiter: str | None = None,
    restore_zeros: bool = False,
    is_batch: bool = False,
    skip_outside: bool = False,
) -> LinkedCells:
    """Split the cells of these columns into codes, and link them. Each code is matched once.

    ``pool`` merges the columns into one. ``groups`` has the result's row for each input row.
    ``is_batch`` is as for ``Linker.check_types``. ``skip_outside`` drops, with a warning, the codes
    outside the chosen root. The caller warns of unmatched values, by ``summary.warn()``.
    """
    linker = Linker(poset, restore_zeros)
    rows, which, cells, column_ends = flatten(columns)

    def location(is_wanted: Any) -> str:
        entries = np.flatnonzero(is_wanted)
        entry = entries[np.argmin(rows[entries])]
        return place_of(columns[np.searchsorted(column_ends, entry, "right")], int(rows[entry]))

    linker.check_types(cells, lambda cell: location(which == cell), is_batch)
    splitter = _Splitter(linker, delimiter)
    parts = [splitter.split(cell) for cell in cells]
    values = list(dict.fromkeys(chain.from_iterable(parts)))
    matches = [splitter.match(value) for value in values]
    for i, value in enumerate(values):
        if matches[i] is UNMATCHED and skip_outside and linker.matcher.is_outside(value):
            matches[i] = OUTSIDE
        elif matches[i] is UNMATCHED and on_unmatched == "ancestor":
            matches[i] = linker.ancestor(value)

    number = {value: i for i, value in enumerate(values)}
    lists = Ragged.from_sizes(list(map(len, parts)), [number[v] for part in parts for v in part])
    if (lists.sizes == 1).all():
        value_rows, value_of, ends = rows, lists.items[which], column_ends
    else:
        sizes, item_positions = lists.entries(which)
        value_rows, value_of = np.repeat(rows, sizes), lists.items[item_positions]
        ends = _ends_after(sizes, column_ends)
    counts = np.bincount(value_of, minlength=len(values))

    failed = [i for i, match in enumerate(matches) if match.method in FAILURES]
    doubts = linker.doubts(values, matches)
    if failed and on_unmatched != "ignore":
        first = failed[0]
        cells_with_first = lists.owners[lists.items == first]
        others = [values[i] for i in failed[1:]]
        has_ancestors = all(
            matches[i] is UNMATCHED and linker.ancestor(values[i]).position >= 0 for i in failed
        )
        choices = '"ancestor" or "ignore"' if has_ancestors else '"ignore"'
        where = location(np.isin(which, cells_with_first))
        raise LinkError(
            f"{where}: {linker.problem(values[first], matches[first])}"
            + (f" Nor can {listing(others, 3)} be linked." if others else "")
            + f"\nCorrect the data, or set on_unmatched (--on-unmatched) to {choices}."
            + "".join(f" {doubt}" for doubt in doubts[:1])
        )
    for doubt in doubts:
        warn(doubt)

    if outside := [i for i, match in enumerate(matches) if match is OUTSIDE]:
        warn(
            f"Left out {plural(int(counts[outside].sum()), 'term')} outside the chosen root: "
            f"{listing((values[i] for i in outside), 3)}."
        )
    codes = int(counts[[i for i, match in enumerate(matches) if match.method != "missing"]].sum())
    positions = np.array([match.position for match in matches], np.int32)[value_of]
    if not (linked := positions >= 0).all():
        value_rows, positions = value_rows[linked], positions[linked]
        ends = _ends_after(linked, ends)
    count = len(columns[0])
    if groups is not None:
        value_rows, count = groups[value_rows], int(groups.max(initial=-1)) + 1
    bounds = pairwise([0, len(positions)] if pool else [0, *ends.tolist()])
    bags = [Ragged.from_pairs(value_rows[a:b], positions[a:b], count) for a, b in bounds]
    summary = LinkSummary(codes, len(positions), _unmatched(poset, values, matches, counts))
    return LinkedCells(bags, summary)


def first_codes(column: pd.Series, poset: Poset) -> pd.Series:
    """The first code of each cell as it was written, or None for an empty cell."""
    splitter = _Splitter(Linker(poset), None)
    rows, which, cells, _ = flatten([column])
    firsts = np.fromiter((next(iter(splitter.split(cell)), None) for cell in cells), object)
    found = np.full(len(column), None, object)
    filled, first_entries = np.unique(rows, return_index=True)
    found[filled] = firsts[which[first_entries]]
    return pd.Series(found, column.index, object, column.name)


def _ends_after(repeats: NDArray[Any], ends: Ints) -> Ints:
    """The end offset of each column after entry ``i`` is repeated ``repeats[i]`` times."""
    return np.concatenate([[0], np.cumsum(repeats)])[ends]


def flatten(columns: Sequence[pd.Series]) -> tuple[Ints, Ints, list[Any], Ints]:
    """Flatten the columns into entries: one for each non-null cell, or each member of a list.

    Returns each entry's row, each entry's index among the distinct values, the distinct values, and
    the offset at which each column's entries end.
    """
    numbers: dict[Any, int] = {}
    all_rows, all_which = [], []
    for column in columns:
        rows: Ints = np.arange(len(column), dtype=np.int32)
        if _may_hold_lists(column):
            cells = [_members(cell) for cell in column.tolist()]
            rows = np.repeat(rows, list(map(len, cells)))
            flat = np.fromiter(chain.from_iterable(cells), object, len(rows))
            column = pd.Series(flat, column.index[rows], object, column.name)
        which, values = distinct(column)
        filled = which < len(values) - 1
        shared = np.array([numbers.setdefault(v, len(numbers)) for v in values[:-1]], np.int32)
        all_rows.append(rows[filled])
        all_which.append(shared[which[filled]])
    ends = np.cumsum(list(map(len, all_rows)))
    return np.concatenate(all_rows), np.concatenate(all_which), list(numbers), ends


def _may_hold_lists(column: pd.Series) -> bool:
    if column.dtype == object:
        return pd.api.types.infer_dtype(column) not in ("string", "empty")
    return column.dtype.type is list


def _members(cell: Any) -> Any:
    if isinstance(cell, set | frozenset):
        return sorted(cell, key=str)
    return cell if isinstance(cell, _LISTS) else (cell,)


class _Splitter:
    """Splits a cell into codes at ``delimiter``.

    With no delimiter, it detects one, and splits only a cell that does not link as a whole.
    """

    def __init__(self, linker: Linker, delimiter: str | None) -> None:
        self.linker, self.delimiter = linker, delimiter
        self.known: dict[object, Match] = {}

    def match(self, value: object) -> Match:
        if value not in self.known:
            self.known[value] = self.linker.code_or_title(value)
        return self.known[value]

    def split(self, cell: object) -> Sequence[object]:
        """The codes in one cell."""
        if not isinstance(cell, str):
            return (cell,)
        # A list as Python, JSON or SQL prints it.
        printed = _PRINTED_LIST.fullmatch("[]" if cell == "set()" else cell)
        if (printed or not self.delimiter) and self.match(cell) is not UNMATCHED:
            return (cell,)
        members = _quoted_members(printed[1]) if printed else None
        if self.delimiter:
            whole = printed[1] if printed and not re.search(r"[][(){}]", printed[1]) else cell
            texts = [whole] if members is None else members
            return stripped([piece for text in texts for piece in text.split(self.delimiter)])
        if members is not None:
            return members
        if printed and self.match(printed[1]) is not UNMATCHED:
            return printed.groups()
        return self._split_at_detected_delimiter(printed[1] if printed else cell)

    def _split_at_detected_delimiter(self, cell: str) -> list[str]:
        if re.search(r"[;|\n]", cell):
            return stripped(re.split(r"[;|\n]", cell))
        if "," in cell:
            parts = stripped(cell.split(","))
            is_decimal_comma = re.fullmatch(r"\s*\w+,\w+\s*", cell) and (
                self.linker.code(cell.replace(",", ".")).found
            )
            # Titles contain commas too, and part of an unknown title may match another title.
            has_code = any(self.linker.code(part).found for part in parts if _has_digit(part))
            is_list = has_code or all(self.match(part).found for part in parts)
            return parts if is_list and not is_decimal_comma else [cell]
        return cell.split() if all(map(_has_digit, cell.split())) else [cell]


def _quoted_members(text: str) -> list[str] | None:
    """The members of a printed list. None if it has no quotes or nulls, as it may be one title."""
    found = [(quoted, bare.strip()) for quoted, bare in _MEMBER.findall(text)]
    if not any(quoted or bare in _NULLS for quoted, bare in found):
        return None
    return stripped([quoted[1:-1] or bare for quoted, bare in found if bare not in _NULLS])


def stripped(texts: list[str]) -> list[str]:
    """The texts without surrounding space, and without those that are blank."""
    return [text.strip() for text in texts if text.strip()]


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _unmatched(poset: Poset, values: list[Any], matches: list[Match], counts: Ints) -> Counter[Any]:
    """Count the values that name no concept, for ``LinkSummary.unmatched``."""
    found = Counter[Any]()
    for value, match, count in zip(values, matches, counts.tolist(), strict=True):
        if match.method in (*FAILURES, "ancestor"):
            ancestor = poset.names.ids[match.position] if match.position >= 0 else None
            found[str(value), match.method, ancestor] += count
    return found
