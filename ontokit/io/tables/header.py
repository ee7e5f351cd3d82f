"""Telling the header from the titles and notes above it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias

from ontokit.errors import FileError
from ontokit.io.tables.columns import find_columns, places_of
from ontokit.util.messages import plural, warn

SAMPLE_ROWS = 100

# Says whether a row holds the columns that the caller needs.
HeaderTest: TypeAlias = Callable[[list[str]], bool]

# What becomes of a row of empty cells: skipped; skipped with a warning; or, in a text file of
# which every column is wanted, kept.
EmptyRows: TypeAlias = Literal["skip", "warn", "keep"]


def holding(patterns: Sequence[str]) -> HeaderTest:
    def test(cells: list[str]) -> bool:
        try:
            find_columns(cells, [p for p in patterns if not places_of(cells, p)])
        except FileError:
            return False
        return True

    return test


def trimmed(row: Sequence[object]) -> list[str]:
    """The cells as text, without blanks at their ends or empty cells at the row's end."""
    cells = ["" if cell is None else " ".join(str(cell).split()) for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_header(sample: Sequence[Sequence[object]], test: HeaderTest | None) -> tuple[int, bool]:
    """The header's place among the first rows, and whether it passed the test.

    Failing the test, it is the first row that is mostly filled and as wide as most rows below it.
    """
    rows = [trimmed(row) for row in sample]

    def is_wide(place: int) -> bool:
        row, below = rows[place], sorted(len(other) for other in rows[place + 1 :] if other)
        return (
            2 * sum(map(bool, row))
            >= len(row)
            >= (below[(len(below) - 1) // 2] if below else math.inf)
        )

    filled = [place for place, row in enumerate(rows) if row]
    passing = [place for place in filled if test and test(rows[place])]
    places = passing or [place for place in filled if not rows[place][0].startswith("#")] or filled
    widest = max(places, key=lambda place: len(rows[place]), default=0)
    return next(filter(is_wide, places), widest), bool(passing)


def column_names(row: Sequence[object], width: int) -> list[str]:
    cells = trimmed(row)
    cells += [""] * (width - len(cells))
    return [cell or f"column {place}" for place, cell in enumerate(cells, 1)]


def warn_of_empty_rows(
    name: str, unit: str, skipped: Sequence[int], kept: Sequence[int], empty_rows: EmptyRows
) -> None:
    """An empty row among the data may be a record with nothing in it, so it is not lost unsaid."""
    inner = [number for number in skipped if kept and number < kept[-1]]
    if inner and empty_rows != "skip":
        warn(f"{name}: skipped {plural(len(inner), 'empty row')}, the first at {unit} {inner[0]}.")
