"""JSON output: a list with one object for each row. It is written, but not read."""

from __future__ import annotations

from typing import TYPE_CHECKING, BinaryIO

from ontokit.io.table_formats import TABLES, TableFormat

if TYPE_CHECKING:
    from pandas import DataFrame


def _write(frame: DataFrame, stream: BinaryIO) -> None:
    from ontokit.io.columns import flatten

    frame = frame.reset_index(drop=True)
    floats = flatten(frame.select_dtypes("float32"))
    frame = frame.assign(**{str(name): column for name, column in floats.items()})
    text = frame.to_json(
        orient="records", force_ascii=False, date_format="iso", double_precision=15
    )
    stream.write(f"{text}\n".encode())


TABLES.register(TableFormat("json", (".json",), _write))
