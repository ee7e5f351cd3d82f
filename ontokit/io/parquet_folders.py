"""A Parquet data set as parts of bounded size, each of which a worker reads for itself."""

from __future__ import annotations

import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ontokit.errors import FileError
from ontokit.io.files import files_below
from ontokit.io.tables import find_column
from ontokit.io.tables.columns import places_of
from ontokit.io.tables.reading import parquet_frame
from ontokit.util.messages import prefix_errors, quote

BESIDE = ("_", ".")  # What writers keep beside the data starts so: _SUCCESS, .crc files.
PART_ROWS = 250_000
ROW = "ontokit row"  # Each row's number in the whole data set.


@dataclass(frozen=True)
class Part:
    """Rows ``skip`` to ``skip + rows`` of some row groups of one file."""

    path: str
    groups: tuple[int, ...]
    skip: int
    rows: int
    row_in_file: int
    row_in_all: int
    from_folders: tuple[tuple[str, str | None], ...]  # Such as year=2010, as text.

    def read(self, columns: Sequence[str]) -> pd.DataFrame:
        """The columns by these names, and ``ROW``. The index has each row's number in its file."""
        given = dict(self.from_folders)
        try:
            with prefix_errors(self.path), pq.ParquetFile(self.path) as file:
                header = [*file.schema_arrow.names, *given.keys() - set(file.schema_arrow.names)]
                names = {name: find_column(header, name) for name in columns}
                stored = [n for n in dict.fromkeys(names.values()) if n in file.schema_arrow.names]
                table = file.read_row_groups(self.groups, stored, use_threads=False)
        except (pa.ArrowException, OSError) as error:
            raise FileError(
                f"{self.path}: a worker cannot read it ({error}). Workers need the same files."
            ) from None
        frame = parquet_frame(table.slice(self.skip, self.rows), self.row_in_file + 1)
        index = pd.RangeIndex(self.row_in_file + 1, self.row_in_file + 1 + self.rows, name="row")
        found = {name: frame[n] if n in stored else given[n] for name, n in names.items()}
        return pd.DataFrame(
            found | {ROW: range(self.row_in_all, self.row_in_all + self.rows)}, index
        )


@dataclass(frozen=True)
class DataSet:
    name: str
    header: list[str]
    parts: list[Part]
    stamps: list[tuple[str, int, int]]  # Each file's path, size and time.
    kinds: dict[str, dict[str, str | None]]  # For each file, what each of its columns holds.

    @property
    def rows(self) -> int:
        return sum(part.rows for part in self.parts)

    def has(self, path: str, column: str) -> bool:
        return bool(places_of(list(self.kinds[path]), column))

    def check_alike(self, column: str) -> None:
        """Rows from several files can meet in one only if their cells are of one kind."""
        by_kind: dict[str | None, list[tuple[str, str]]] = {}
        for path in dict.fromkeys(part.path for part in self.parts):
            with prefix_errors(path):
                name = find_column(list(self.kinds[path]), column)
            by_kind.setdefault(self.kinds[path][name], []).append((path, name))
        by_kind.pop(None, None)
        if len(by_kind) < 2:
            return
        # pandas stores a column with nothing in it as numbers.
        firsts = {
            kind: next((p for p, n in own if _is_filled(p, n)), None)
            for kind, own in by_kind.items()
        }
        files = {kind: path for kind, path in firsts.items() if path}
        if len(files) > 1:
            found = ", but ".join(f"{kind} in {path}" for kind, path in files.items())
            raise FileError(f"Column {quote(column)} holds {found}. Give it one type in all files.")


def data_set(name: str, size: int | None = None) -> DataSet:
    """A file, a folder of files at any depth, or a pattern with ``*``, in natural order."""
    top, size = Path(os.path.expanduser(name)).absolute(), size or PART_ROWS  # noqa: PTH111
    files = sorted(files_below(_matches(top), BESIDE), key=natural)
    if not files:
        raise FileError(f"{name}: no such file, or no file in it.")
    parts, header, done = [], list[str](), 0
    kinds = {}
    for path in files:
        try:
            about = pq.read_metadata(path)
        except (pa.ArrowException, OSError) as error:
            raise FileError(
                f"{path}: is not whole Parquet, which --scheduler needs ({error})."
            ) from None
        folders = _from_folders(path.relative_to(top) if top.is_dir() else path)
        # Of all the files, so that a column which only some have is an error, and not passed over.
        own = {field.name: _kind(field.type) for field in about.schema.to_arrow_schema()}
        kinds[str(path)] = own = own | {key: "text" for key, _ in folders if key not in own}
        header += [column for column in own if not places_of(header, column)]
        sizes = [about.row_group(number).num_rows for number in range(about.num_row_groups)]
        ends = list(accumulate(sizes))
        for start in range(0, about.num_rows, size):
            rows = min(size, about.num_rows - start)
            groups = range(bisect_right(ends, start), bisect_left(ends, start + rows) + 1)
            skip = start - (ends[groups[0]] - sizes[groups[0]])
            parts.append(Part(str(path), tuple(groups), skip, rows, start, done + start, folders))
        done += about.num_rows
    stamps = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return DataSet(name, header, parts, stamps, kinds)


def _is_filled(path: str, column: str) -> bool:
    with pq.ParquetFile(path) as file:
        if column not in file.schema_arrow.names:  # It is a folder's name.
            return True
        return any(b[0].null_count < len(b) for b in file.iter_batches(columns=[column]))


def _kind(stored: pa.DataType) -> str | None:
    """None for a column that is all null, which goes with any."""
    if hasattr(stored, "value_type"):
        inner = _kind(stored.value_type)
        return inner if pa.types.is_dictionary(stored) else f"lists of {inner or 'text'}"
    if pa.types.is_integer(stored) or pa.types.is_floating(stored):
        return "numbers"
    return None if pa.types.is_null(stored) else "text" if "string" in str(stored) else str(stored)


def _matches(top: Path) -> list[Path]:
    if top.exists():
        return [top]
    base = next(folder for folder in top.parents if folder.is_dir())
    found = (path.relative_to(base) for path in base.glob(str(top.relative_to(base))))
    return [base / path for path in found if not any(p.startswith(BESIDE) for p in path.parts)]


def _from_folders(path: Path) -> tuple[tuple[str, str | None], ...]:
    pairs = (map(unquote, folder.split("=", 1)) for folder in path.parts[:-1] if "=" in folder)
    return tuple(
        (key, None if text == "__HIVE_DEFAULT_PARTITION__" else text) for key, text in pairs
    )


def natural(path: Path) -> list[object]:
    """So that part.10 comes after part.9."""
    return [
        int(piece) if place % 2 else piece
        for place, piece in enumerate(re.split(r"(\d+)", str(path)))
    ]
