"""A table in parts, for one that is larger than memory."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from ontokit.errors import FileError
from ontokit.io.files import Stream
from ontokit.io.tables.delimited import delimited_parts
from ontokit.io.tables.header import holding
from ontokit.io.tables.reading import chooser, parquet_frame, parse_table
from ontokit.util.messages import prefix_errors

WHOLE_BYTES = 1 << 22  # A smaller table is read at once.
PARQUET_ROWS = 4096


def table_parts(
    name: str, stream: Stream, columns: Sequence[str], sheet: str | None = None, only: bool = True
) -> Iterator[pd.DataFrame]:
    """As ``read_table``. A workbook comes in one part."""
    only = only and bool(columns)
    head, choose = stream.read(WHOLE_BYTES), chooser(columns, only, ())
    is_parquet = head.startswith(b"PAR1\x15")
    if len(head) < WHOLE_BYTES or head.startswith(b"PK") or (is_parquet and not stream.seekable()):
        data = head + stream.read()
        yield parse_table(name, data, columns, only=only, empty_rows="skip", sheet=sheet)
        return
    with prefix_errors(name):
        if not is_parquet:
            whole = io.BufferedReader(_Rejoined(head, stream))
            yield from delimited_parts(name, head, whole, holding(columns), choose)
            return
        import pyarrow.parquet as pq

        try:
            file, start = pq.ParquetFile(stream), 1
            header = file.schema_arrow.names
            wanted = [header[place] for place in choose(header)]
            for batch in file.iter_batches(PARQUET_ROWS, columns=wanted):
                yield parquet_frame(batch, start)
                start += len(batch)
        except (pa.ArrowException, OSError) as error:
            raise FileError(f"the Parquet file is cut short or damaged ({error}).") from None


class _Rejoined(io.RawIOBase):
    """A stream with the bytes that were read from its start put back."""

    def __init__(self, head: bytes, rest: Stream) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or self._rest.readinto(buffer)
