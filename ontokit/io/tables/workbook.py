"""xlsx workbooks. A cell stored as a number stays one, since its zeros may be gone."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Callable
from typing import Any

import pandas as pd

from ontokit.errors import FileError
from ontokit.io.tables.header import (
    SAMPLE_ROWS,
    EmptyRows,
    HeaderTest,
    column_names,
    find_header,
    trimmed,
    warn_of_empty_rows,
)
from ontokit.util.messages import listing, quote, warn


def read_workbook(
    name: str,
    data: bytes,
    sheet: str | None,
    test: HeaderTest | None,
    choose: Callable[[list[str]], list[int]],
    empty_rows: EmptyRows,
) -> pd.DataFrame:
    sheets = {title: rows for title, rows in _sheets(data).items() if any(map(trimmed, rows))}
    if not sheets:
        raise FileError("the workbook is empty.")
    if sheet is not None and sheet not in sheets:
        raise FileError(f"no sheet {quote(sheet)}. The sheets are {listing(sheets, 30)}.")
    headers = {title: find_header(rows[:SAMPLE_ROWS], test) for title, rows in sheets.items()}
    fitting = [sheet] if sheet else [title for title in sheets if headers[title][1]] or list(sheets)
    if len(fitting) > 1:
        warn(
            f"{name}: read the sheet {quote(fitting[0])}, not {listing(fitting[1:])}. "
            f"To choose, write {name}#{fitting[1]}"
        )
    rows, (start, _) = sheets[fitting[0]], headers[fitting[0]]
    numbered = {n: row for n, row in enumerate(rows, 1) if n > start + 1 and trimmed(row)}
    empty = [n for n in range(start + 2, len(rows) + 1) if n not in numbered]
    warn_of_empty_rows(name, "row", empty, list(numbered), empty_rows)
    width = max((len(trimmed(row)) for row in numbered.values()), default=0)
    names = column_names(rows[start], width)
    places = choose(names)
    return pd.DataFrame(
        [[row[p] if p < len(row) else None for p in places] for row in numbered.values()],
        index=pd.Index(list(numbered), name="row"),
        columns=[names[place] for place in places],
        dtype=object,
    )


def _sheets(data: bytes) -> dict[str, list[list[object]]]:
    import openpyxl

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # On styles and extensions, which hold no data.
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # Some writers state a wrong size.
            return {
                sheet.title: [[_value(cell) for cell in row] for row in sheet.iter_rows()]
                for sheet in book.worksheets
            }
    except Exception as error:  # openpyxl has no error of its own for a damaged file.
        raise FileError(f"not a readable xlsx workbook ({error}).") from None


def _value(cell: Any) -> object:
    value = cell.value
    if isinstance(value, str):
        return value.strip() or None
    # A format such as 00000 shows the zeros of a code, so the shown text is what was meant.
    if type(value) in (int, float) and re.fullmatch(r"00+(\.0+)?", cell.number_format or ""):
        decimals = len(cell.number_format.partition(".")[2])
        shown = f"{value:0{len(cell.number_format)}.{decimals}f}"
        return shown if float(shown) == value else value
    return value
