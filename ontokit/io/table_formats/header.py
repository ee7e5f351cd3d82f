"""What the readers of CSV and xlsx share: finding the header, and reporting empty rows."""

import math
from collections.abc import Sequence

from ontokit.io.table_formats import HeaderTest, TableRequest
from ontokit.util.messages import plural, warn

SAMPLE_ROWS = 100  # The header must be among this many first rows.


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


def warn_of_empty_rows(request: TableRequest, unit: str, empty: list[int], kept: list[int]) -> None:
    """Warn of empty rows above the last row of data, since each may be a record with no values.

    ``empty`` and ``kept`` hold the numbers of rows, which the warning calls ``unit``.
    """
    inner = [number for number in empty if kept and number < kept[-1]]
    if inner and request.empty_rows != "skip":
        count = plural(len(inner), "empty row")
        warn(f"{request.name}: skipped {count}, the first at {unit} {inner[0]}.")
