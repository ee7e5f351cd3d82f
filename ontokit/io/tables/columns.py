"""Finding columns by name, and reading their cells as text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ontokit.errors import FileError
from ontokit.util.messages import listing, quote, suggestion


def header_key(name: object) -> str:
    """A header without its case, spaces and punctuation: ``ICD9 Code`` is ``icd9_code``."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", str(name)).casefold())


def places_of(header: Sequence[str], name: str) -> list[int]:
    exact = [place for place, cell in enumerate(header) if cell == name]
    key = header_key(name)
    return exact or [place for place, cell in enumerate(header) if key and header_key(cell) == key]


def find_column(header: Iterable[str], name: str) -> str:
    cells = list(header)
    return cells[_place(cells, name)]


def find_columns(header: Iterable[str], patterns: Iterable[str]) -> list[str]:
    """Columns by name, or by a list (``a,b``), a range (``dx01..dx15``) or a pattern (``dx*``)."""
    cells = list(header)
    places = [place for pattern in patterns for place in _expand(cells, pattern)]
    return [find_column(cells, cells[place]) for place in dict.fromkeys(places)]


def _expand(header: list[str], pattern: str) -> list[int]:
    wild = re.search(r"[*?]|\[.+\]", pattern)
    if pattern not in header and (wild or not places_of(header, pattern)):
        if "," in pattern:
            return [place for part in pattern.split(",") for place in _expand(header, part.strip())]
        if ".." in pattern:
            first, last = sorted(_place(header, end) for end in pattern.split("..", 1))
            return list(range(first, last + 1))
        folded = pattern.casefold()
        if found := [p for p, cell in enumerate(header) if fnmatchcase(cell.casefold(), folded)]:
            return found
        raise _no_column(header, pattern)
    return [_place(header, pattern)]


def _place(header: list[str], name: str) -> int:
    places = places_of(header, name)
    if not places:
        raise _no_column(header, name)
    if len(places) > 1:
        numbers = " and ".join(str(place + 1) for place in places)
        raise FileError(f"columns {numbers} are all called {quote(name)}. Rename all but one.")
    return places[0]


def _no_column(header: list[str], name: str) -> FileError:
    return FileError(
        f"no column {quote(name)}.{suggestion(name, header)} The columns are {listing(header, 30)}."
    )


def place_of(column: pd.Series, position: int) -> str:
    """Where a cell is, for a message. ``read_table`` puts line numbers in the index."""
    row = f"{column.index.name or 'row'} {quote(column.index[position])}"
    return row if column.name is None else f"{row}, column {quote(column.name)}"


def cell_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, list | tuple | np.ndarray):
        return "|".join(map(cell_text, cell))
    return str(cell)


def as_text(column: pd.Series) -> pd.Series:
    """Every cell that is not missing as a string. A whole number has no ``.0``."""
    if isinstance(column.dtype, pd.StringDtype):
        return column
    return column.astype(object).map(cell_text, na_action="ignore").astype("string")


def numbers_in(column: pd.Series, may_be_missing: bool = True) -> NDArray[np.float64]:
    """A column as finite numbers, with NaN for an empty cell or NA. A comma may be the point."""
    cells = as_text(column.astype(float) if column.dtype == bool else column).str.strip()
    is_missing = cells.isna() | cells.str.casefold().isin(["", "na", "n/a", "nan", "null", "."])
    if (commas := cells[cells.str.contains(",", na=False)]).size:
        # 1,234 alone could be either.
        is_point = not commas.str.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}").all()
        if is_point and not cells[~is_missing].str.contains(".", regex=False).any():
            cells = cells.str.replace(",", ".")
    values = pd.to_numeric(cells.mask(is_missing), errors="coerce").to_numpy(float, na_value=np.nan)
    if len(
        bad := np.flatnonzero(~np.isfinite(values) & ~(is_missing.to_numpy(bool) & may_be_missing))
    ):
        cell = column.iloc[bad[0]]
        problem = "the cell is empty" if pd.isna(cell) else f"{quote(cell)} is not a number"
        raise FileError(f"{place_of(column, int(bad[0]))}: {problem}.")
    return values


def joined(table: pd.DataFrame, results: Any) -> pd.DataFrame:
    """A user's table with columns of results. The user's get ``_input`` where names clash."""
    added = pd.DataFrame(results).set_axis(table.index)
    taken, names = set(added.columns), []
    for name in table.columns:
        while name in taken:
            name += "_input"
        taken.add(name)
        names.append(name)
    return pd.concat([table.set_axis(names, axis=1), added], axis=1)


def keys_of(column: pd.Series) -> pd.Series:
    """A column of keys as text. Every row must have one."""
    if len(missing := np.flatnonzero(column.isna())):
        raise FileError(
            f"{place_of(column, int(missing[0]))}: the key is empty "
            f"({len(missing):,} of {len(column):,} rows). Fill in or remove these rows."
        )
    keys = as_text(column)
    if not "".join(keys).isascii():  # Full-width digits, say, must not split a group.
        keys = keys.map(lambda key: unicodedata.normalize("NFKC", key))
    return keys
