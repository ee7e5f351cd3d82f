"""Tables out. Users' text stays text: no cell can run as a formula."""

from __future__ import annotations

import re
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from ontokit.errors import FileError, LimitError
from ontokit.io.files import StrPath, check_writable, output
from ontokit.io.tables.columns import as_text

FORMATS = (".csv", ".csv.gz", ".tsv", ".tsv.gz", ".parquet", ".xlsx", ".json")
MAX_SHEET_ROWS = 1_048_575

_FORMULA = re.compile(r"(?!-?[\d.]+$)\s*'*[-=+@]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def inert(text: str) -> str:
    """Text that a spreadsheet will not evaluate. ``read_table`` takes the apostrophe off."""
    return f"'{text}" if _FORMULA.match(text) else text


def live(text: str) -> str:
    """Undo ``inert``."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text[1:]) else text


def table_format(path: StrPath, formats: Collection[str] = FORMATS) -> str:
    """The format that the path's extension names. Call this before the work is done."""
    check_writable(path)
    for extension in formats:
        if Path(path).name.lower().endswith(extension):
            return extension
    raise FileError(f"{path}: unknown extension. Use one of {', '.join(formats)}.")


def write_table(frame: pd.DataFrame, path: StrPath) -> None:
    """Write by extension, without the index."""
    kind = table_format(path).removesuffix(".gz")[1:]
    with output(path) as stream:
        if kind == "parquet":
            _typed(frame).to_parquet(stream, index=False)
        elif kind == "xlsx":
            _write_workbook(frame, stream)
        else:
            stream.write(serialise(frame, kind).encode())


def print_table(frame: pd.DataFrame, kind: str | None = None) -> None:
    """Print as ``table``, ``csv``, ``tsv`` or ``json``; by default a table, or CSV into a pipe."""
    kind = kind or ("table" if sys.stdout.isatty() else "csv")
    sys.stdout.write(_aligned(frame) if kind == "table" else serialise(frame, kind))


def _is_text(column: pd.Series) -> bool:
    return column.dtype.kind not in "biufmM"


def _typed(frame: pd.DataFrame) -> pd.DataFrame:
    """Parquet needs one type for each column, which a spreadsheet's columns may not have."""
    mixed = [
        name
        for name, column in frame.items()
        if column.dtype == object and len(set(map(type, column.dropna()))) > 1
    ]
    return frame.assign(**{str(name): as_text(frame[name]) for name in mixed})


def _flat(frame: pd.DataFrame, guard: bool = False) -> pd.DataFrame:
    """Lists as ``a|b``, and float32 as the decimals that it stands for."""

    def convert(column: pd.Series) -> pd.Series:
        if column.dtype == "float32":
            return column.astype(str).astype(float)
        if not _is_text(column):
            return column
        return as_text(column).map(inert, na_action="ignore") if guard else as_text(column)

    flat = pd.DataFrame({n: convert(column) for n, (_, column) in enumerate(frame.items())})
    flat.columns = pd.Index([inert(str(name)) if guard else name for name in frame.columns])
    return flat


def serialise(frame: pd.DataFrame, kind: str) -> str:
    frame = frame.reset_index(drop=True)
    if kind == "json":
        floats = _flat(frame.select_dtypes("float32"))
        frame = frame.assign(**{str(name): column for name, column in floats.items()})
        text = frame.to_json(
            orient="records", force_ascii=False, date_format="iso", double_precision=15
        )
        return text + "\n"
    separator = "," if kind == "csv" else "\t"
    return _flat(frame, guard=True).to_csv(sep=separator, index=False, lineterminator="\n")


def _aligned(frame: pd.DataFrame) -> str:
    columns = []
    for name, column in _flat(frame).items():
        cells = [str(name), *("" if pd.isna(cell) else str(cell) for cell in column)]
        cells = [_CONTROL.sub(" ", cell) for cell in cells]
        width = max(map(len, cells))
        columns.append([cell.ljust(width) for cell in cells])
    return "".join("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))


def _write_workbook(frame: pd.DataFrame, stream: BinaryIO) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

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

    for row in (tuple(frame.columns), *_flat(frame).itertuples(index=False, name=None)):
        sheet.append([cell(value) for value in row])
    book.save(stream)
