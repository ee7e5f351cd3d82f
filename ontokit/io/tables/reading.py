"""A user's table, from any file that holds one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from ontokit.errors import FileError
from ontokit.io.compression import unpack
from ontokit.io.files import StrPath, open_file, split_sheet
from ontokit.io.tables.columns import find_columns, places_of
from ontokit.io.tables.delimited import read_delimited
from ontokit.io.tables.header import EmptyRows, HeaderTest, holding
from ontokit.io.tables.workbook import read_workbook
from ontokit.util.messages import listing, prefix_errors


def read_table(
    path: StrPath,
    columns: Sequence[str] = (),
    *,
    only: bool = False,
    also: Sequence[str] = (),
    empty_rows: EmptyRows = "warn",
) -> pd.DataFrame:
    """Read CSV, TSV, xlsx or Parquet, packed or not, told by content.

    The table must have ``columns`` (see ``find_columns``), which also show where the header is;
    ``only`` leaves the others out, but for any of ``also``. The index holds each row's line or row
    number, for messages. ``book.xlsx#Sheet`` names a sheet.
    """
    name, data, sheet = table_bytes(path)
    return parse_table(
        name, data, columns, only=only, also=also, empty_rows=empty_rows, sheet=sheet
    )


def table_bytes(path: StrPath) -> tuple[str, bytes, str | None]:
    """The name, the unpacked bytes, and any sheet that the path names."""
    name, sheet = split_sheet(str(path))
    if Path(name).expanduser().is_dir():
        is_parquet = any(Path(name).expanduser().rglob("*.parquet"))
        advice = " embed and nearest-sets read one as their TABLE with --scheduler local."
        raise FileError(f"{name}: is a folder, and not one file.{advice * is_parquet}")
    with open_file(name) as stream:
        members = {member: content.read() for member, content in unpack(name, stream)}
    if len(members) != 1:
        found = listing(member.removeprefix(f"{name}/") for member in members) or "no file"
        raise FileError(f"{name}: the archive holds {found}. Unpack the one table that you want.")
    return *members.popitem(), sheet


def parse_table(
    name: str,
    data: bytes,
    columns: Sequence[str] = (),
    *,
    only: bool = False,
    also: Sequence[str] = (),
    empty_rows: EmptyRows = "warn",
    sheet: str | None = None,
    test: HeaderTest | None = None,
) -> pd.DataFrame:
    """``read_table`` for unpacked bytes. ``test`` finds the header if no columns are named."""
    choose = chooser(columns, only, also)
    test = holding(columns) if columns else test
    with prefix_errors(name):
        if data.startswith(b"PAR1\x15") or (data.startswith(b"PAR1") and data.endswith(b"PAR1")):
            return _read_parquet(data, choose)
        if data.startswith(b"PK\x03\x04"):
            return read_workbook(name, data, sheet, test, choose, empty_rows)
        return read_delimited(name, data, test, choose, empty_rows)


def chooser(
    columns: Sequence[str], only: bool, also: Sequence[str]
) -> Callable[[list[str]], list[int]]:
    """From a header to the places of the columns to read."""

    def choose(header: list[str]) -> list[int]:
        places = [header.index(column) for column in find_columns(header, columns)]
        places += [place for extra in also for place in places_of(header, extra)[:1]]
        return list(dict.fromkeys(places) if only else range(len(header)))

    return choose


def _read_parquet(data: bytes, choose: Callable[[list[str]], list[int]]) -> pd.DataFrame:
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        header = file.schema_arrow.names
        table = file.read([header[place] for place in choose(header)])
    except (pa.ArrowException, OSError) as error:
        raise FileError(f"the Parquet file is cut short or damaged ({error}).") from None
    return parquet_frame(table, 1)


def parquet_frame(table: pa.Table | pa.RecordBatch, first_row: int) -> pd.DataFrame:
    frame: pd.DataFrame = table.to_pandas(integer_object_nulls=True, ignore_metadata=True)
    frame.index = pd.RangeIndex(first_row, first_row + len(frame), name="row")
    return frame
