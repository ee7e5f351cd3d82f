"""Parquet files. Columns keep their types."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, BinaryIO

from ontokit.errors import FileError
from ontokit.io.files import Stream, seekable
from ontokit.io.table_formats import TABLES, TableFormat, TableRequest

if TYPE_CHECKING:
    from pandas import DataFrame

BATCH_ROWS = 4096


def parquet_frame(table: Any, first_row: int) -> DataFrame:
    """An Arrow table or batch as a DataFrame, with its rows numbered from ``first_row``."""
    import pandas as pd

    frame: DataFrame = table.to_pandas(integer_object_nulls=True, ignore_metadata=True)
    return frame.set_axis(pd.RangeIndex(first_row, first_row + len(frame), name="row"))


def _matches(data: bytes) -> bool:
    """A text may start with PAR1 too, so a control byte must follow, or PAR1 must end the file."""
    is_binary = bool(re.match(rb"[\0-\x08\x0e-\x1f]", data[4:5]))
    return data.startswith(b"PAR1") and (is_binary or data.endswith(b"PAR1"))


@contextmanager
def _open(source: bytes | Stream, request: TableRequest) -> Iterator[tuple[Any, list[str]]]:
    """Yields the Parquet file and the names of the columns to read."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(source) if isinstance(source, bytes) else source)
        header = file.schema_arrow.names
        yield file, [header[position] for position in request.choose(header)]
    except (pa.ArrowException, OSError) as error:
        raise FileError(f"the Parquet file is cut short or damaged ({error}).") from None


def _read(data: bytes, request: TableRequest) -> DataFrame:
    with _open(data, request) as (file, columns):
        return parquet_frame(file.read(columns), 1)


def _read_parts(head: bytes, stream: Stream, request: TableRequest) -> Iterator[DataFrame]:
    first_row = 1
    with _open(seekable(stream), request) as (file, columns):
        for batch in file.iter_batches(BATCH_ROWS, columns=columns):
            yield parquet_frame(batch, first_row)
            first_row += len(batch)


def _write(frame: DataFrame, stream: BinaryIO) -> None:
    """Parquet needs one type for each column, so a column of mixed types is written as text."""
    from ontokit.io.columns import as_text

    objects = (column for _, column in frame.items() if column.dtype == object)
    mixed = {str(c.name): as_text(c) for c in objects if len(set(map(type, c.dropna()))) > 1}
    frame.assign(**mixed).to_parquet(stream, index=False)


TABLES.register(
    TableFormat("parquet", (".parquet",), _write, _read, _read_parts, _matches, is_binary=True)
)
