"""Excel workbooks. A cell stored as a number stays one, since its zeros may have been lost."""

from __future__ import annotations

import io
import re
import warnings
from typing import TYPE_CHECKING, Any, BinaryIO

from ontokit.errors import FileError, LimitError
from ontokit.io.table_formats import TABLES, TableFormat, TableRequest, header
from ontokit.io.table_formats.header import SAMPLE_ROWS, find_header, trimmed
from ontokit.util.messages import listing, quote, warn

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_SHEET_ROWS = 1_048_575


def _matches(data: bytes) -> bool:
    """A workbook is a zip archive. Any other archive has been unpacked by now."""
    return data.startswith(b"PK\x03\x04")


def _read(data: bytes, request: TableRequest) -> DataFrame:
    """Read the sheet that is named, or else the first that has the wanted columns."""
    import pandas as pd

    sheets = {title: rows for title, rows in _sheets(data).items() if any(map(trimmed, rows))}
    name, sheet = request.name, request.sheet
    if not sheets:
        raise FileError("the workbook is empty.")
    if sheet is not None and sheet not in sheets:
        raise FileError(f"no sheet {quote(sheet)}. The sheets are {listing(sheets, 30)}.")
    headers = {t: find_header(rows[:SAMPLE_ROWS], request.is_header) for t, rows in sheets.items()}
    title, *others = [sheet] if sheet else [t for t in sheets if headers[t][1]] or list(sheets)
    if others:
        advice = f"To choose, write {name}#{others[0]}"
        warn(f"{name}: read the sheet {quote(title)}, not {listing(others)}. {advice}")
    rows, (start, _) = sheets[title], headers[title]
    numbered = {n: row for n, row in enumerate(rows, 1) if n > start + 1 and trimmed(row)}
    empty = [n for n in range(start + 2, len(rows) + 1) if n not in numbered]
    header.warn_of_empty_rows(request, "row", empty, list(numbered))
    width = max((len(trimmed(row)) for row in numbered.values()), default=0)
    names = header.column_names(rows[start], width)
    positions = request.choose(names)
    cells = [[row[p] if p < len(row) else None for p in positions] for row in numbered.values()]
    index = pd.Index(list(numbered), name="row")
    return pd.DataFrame(cells, index, [names[position] for position in positions], dtype=object)


def _sheets(data: bytes) -> dict[str, list[list[object]]]:
    """The cell values of each sheet, by its title."""
    import openpyxl

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They are about styles and extensions, not data.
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
    # A number format such as 00000 displays a code's zeros, so take the displayed text.
    if type(value) in (int, float) and re.fullmatch(r"00+(\.0+)?", cell.number_format or ""):
        decimals = len(cell.number_format.partition(".")[2])
        shown = f"{value:0{len(cell.number_format)}.{decimals}f}"
        return shown if float(shown) == value else value
    return value


def _write(frame: DataFrame, stream: BinaryIO) -> None:
    """Strings are stored as text cells, so that none runs as a formula or loses its zeros."""
    import openpyxl
    import pandas as pd
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    from ontokit.io.columns import flatten

    if len(frame) > MAX_SHEET_ROWS:
        raise LimitError(f"A sheet holds {MAX_SHEET_ROWS:,} rows. Write .csv or .parquet instead.")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: Any) -> object:
        if isinstance(value, pd.Timestamp) and value.tzinfo:
            value = value.isoformat()
        if not isinstance(value, str):
            return None if pd.isna(value) else value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))
        text.data_type, text.number_format = "s", "@"
        return text

    for row in (tuple(frame.columns), *flatten(frame).itertuples(index=False, name=None)):
        sheet.append([cell(value) for value in row])
    book.save(stream)


TABLES.register(TableFormat("xlsx", (".xlsx",), _write, _read, matches=_matches, is_binary=True))
