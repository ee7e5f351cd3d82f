"""What the readers of CSV and xlsx share: finding the header, and rows that hold no data."""

import math
import re
from collections.abc import Sequence

from ontokit.io.table_formats import HeaderTest, TableRequest
from ontokit.util.messages import listing, plural, warn

SAMPLE_ROWS = 100  # The header must be among this many first rows.

_UNIT = (
    r"[kdcmuµμnpf]?(?:g|l|m|s|mol|eq|i?u|hz|pa|w|wh|j|cal)[23²³]?|%|°[cf]?|deg ?[cf]|mm ?hg|bpm"
    r"|(?:year|yr|month|week|day|hour|hr|minute|min|second|sec|lb|unit|point|beat|cell)s?|[hdy]"
    r"|in|ft|oz|count|percent|usd|eur|gbp|[$€£]|[ymd]{2,4}[-/.][ymd]{2}[-/.][ymd]{2,4}[ hms:]*"
)
_UNITS = re.compile(rf"(?i)[(\[]?(?:in )?(?:1?/)?(?:{_UNIT})(?:/(?:{_UNIT}))*[)\]]?")
_NO_UNIT = re.compile(r"[(\[]?[-\u2013\u2014][)\]]?")
_IN_BRACKETS = re.compile(r"\(.{1,20}\)|\[[^\d'\"].{0,20}\]")
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?")


def trimmed(row: Sequence[object]) -> list[str]:
    """A row's cells as text, with whitespace collapsed and without trailing empty cells."""
    cells = ["" if cell is None else " ".join(str(cell).split()) for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_header(sample: Sequence[Sequence[object]], test: HeaderTest | None) -> tuple[int, bool]:
    """The index of the header among a table's first rows, and whether it passed ``test``.

    Titles and notes may come above the header. Of the rows that pass the test, or of all rows if
    none does, the header is the first that is mostly filled and as wide as most rows below it.
    """
    rows = [trimmed(row) for row in sample]

    def is_wide(index: int) -> bool:
        row, widths = rows[index], sorted(len(below) for below in rows[index + 1 :] if below)
        median = widths[(len(widths) - 1) // 2] if widths else math.inf
        return 2 * sum(map(bool, row)) >= len(row) >= median

    filled = [index for index, row in enumerate(rows) if row]
    passing = [index for index in filled if test and test(rows[index])]
    candidates = passing or [i for i in filled if not rows[i][0].startswith("#")] or filled
    widest = max(candidates, key=lambda index: len(rows[index]), default=0)
    return next(filter(is_wide, candidates), widest), bool(passing)


def column_names(row: Sequence[object], width: int) -> list[str]:
    """Column names from a header row, padded to ``width``. A blank third one is ``column 3``."""
    cells = trimmed(row)
    cells += [""] * (width - len(cells))
    return [cell or f"column {number}" for number, cell in enumerate(cells, 1)]


def skips_units(request: TableRequest, place: str, rows: Sequence[Sequence[object]]) -> bool:
    """Whether the first of the rows below a header holds units, not data. If so, warn of it.

    It does if it has nothing but units, dashes and remarks in brackets, and one of the units
    stands above numbers. Dashes alone count too, unless rows are told apart by their position.
    """
    first = trimmed(rows[0]) if rows else []
    marks = (_UNITS, _NO_UNIT, _IN_BRACKETS)
    if not first or not all(any(m.fullmatch(cell) for m in marks) for cell in first if cell):
        return False
    below = [trimmed(row) for row in rows[1:SAMPLE_ROWS]]
    width = max(map(len, below), default=0)

    def is_unit(position: int, cell: str) -> bool:
        cells = [row[position] for row in below if position < len(row) and row[position]]
        if 10 * sum(bool(_NUMBER.fullmatch(c)) for c in cells) <= 9 * len(cells) or width < 2:
            return False
        if _NO_UNIT.fullmatch(cell):
            return request.empty_rows != "keep" and not any(map(str.isalpha, first))
        return bool(_UNITS.fullmatch(cell)) and not (len(cell) == 1 and cell.isupper())

    if found := any(is_unit(position, cell) for position, cell in enumerate(first)):
        warn(f"{request.name}: skipped {place}, as a row of units: {listing(filter(None, first))}.")
    return found


def warn_of_empty_rows(request: TableRequest, unit: str, empty: list[int], kept: list[int]) -> None:
    """Warn of empty rows above the last row of data, since each may be a record with no values.

    ``empty`` and ``kept`` hold the numbers of rows, which the warning calls ``unit``.
    """
    inner = [number for number in empty if kept and number < kept[-1]]
    if inner and request.empty_rows != "skip":
        count = plural(len(inner), "empty row")
        warn(f"{request.name}: skipped {count}, the first at {unit} {inner[0]}.")
