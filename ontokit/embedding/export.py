"""Writing rows of features to a file, a chunk at a time."""

from __future__ import annotations

import csv
import io
import json
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_matrix

from ontokit._version import __version__
from ontokit.embedding.model import Model, Rows
from ontokit.errors import OptionError, listing, warn
from ontokit.files import StrPath, output, sidecar_of, whole_file
from ontokit.poset.arrays import Floats, Ragged, transposed
from ontokit.runtime import progress, spans
from ontokit.tables import keys_of, table_format
from ontokit.tables.writing import inert

FORMAT = 2  # It adds folders of Parquet files, and sparse rows as lists in them.
MARKER = "_ontokit.json"  # In a folder, it counts the parts and the rows.
LISTS = ["indices", "values"]
FORMATS = {
    ".parquet": "parquet",
    ".csv": "csv",
    ".csv.gz": "csv",
    ".npz": "npz",
    ".npy": "npy",
    **dict.fromkeys((".txt", ".vec", ".w2v", ".txt.gz", ".vec.gz"), "word2vec"),
}
TEXT_CELLS = 1 << 22


@dataclass
class Export:
    ids: list[str]
    id_name: str
    columns: list[str]
    metadata: dict[str, Any]
    is_sparse: bool
    chunks: Iterator[tuple[slice, Rows]]

    def dense_chunks(self, order: str = "C") -> Iterator[tuple[list[str], Floats]]:
        for span, rows in self.chunks:
            yield self.ids[span], rows.toarray(order) if isinstance(rows, csr_matrix) else rows


def export_format(path: StrPath) -> str:
    return FORMATS[table_format(path, FORMATS)]


def export_rows(
    model: Model, bags: Sequence[Ragged], ids: pd.Series, path: StrPath, as_lists: bool = False
) -> None:
    kind = "lists" if as_lists and model.settings.is_sparse else export_format(path)
    if len(ids) != bags[0].length:
        raise OptionError(f"There are {bags[0].length:,} rows, but {len(ids):,} ids.")
    if model.settings.is_sparse and kind not in ("npz", "lists") and len(ids) * model.width > 1e8:
        warn(f"{path}: this format stores every zero. An .npz file keeps the rows sparse.")
    id_name, columns = str(ids.name or "id"), model.features()["name"].tolist()
    metadata = {
        "format": FORMAT,
        "ontokit": __version__,
        **model.spaces[0].metadata(),
        **asdict(model.settings),
        "id_column": id_name,
    }
    if model.spaces[0].version is not None:
        metadata["versions"] = {s.version: s.sim.poset.fingerprint for s in model.spaces}
    with progress(f"Writing {path}", len(ids)) as advance, ExitStack() as files:

        def chunks() -> Iterator[tuple[slice, Rows]]:
            for span, rows in model.chunks(bags):
                yield span, rows
                advance(span.stop - span.start)

        export = Export(
            keys_of(ids).tolist(), id_name, columns, metadata, model.settings.is_sparse, chunks()
        )
        if kind in ("npy", "word2vec"):
            names = metadata | {"columns": columns, "ids": export.ids}
            files.enter_context(whole_file(sidecar_of(path))).write(json.dumps(names).encode())
        _WRITERS[kind](export, files.enter_context(output(path)))


def _write_parquet(export: Export, stream: IO[bytes]) -> None:
    import pyarrow.parquet as pq

    fields = [(export.id_name, pa.string()), *((name, pa.float32()) for name in export.columns)]
    schema = pa.schema(
        [pa.field(*field, nullable=False) for field in fields],
        {"ontokit": json.dumps(export.metadata)},
    )
    # Statistics would be held in memory for each column of each chunk until the end.
    with pq.ParquetWriter(stream, schema, write_statistics=[export.id_name]) as writer:
        for ids, rows in export.dense_chunks("F"):
            arrays = [
                pa.array(ids, pa.string()),
                *map(pa.array, rows.T if rows.flags.f_contiguous else transposed(rows)),
            ]
            writer.write_table(pa.Table.from_arrays(arrays, schema=schema))


def _write_lists(export: Export, stream: IO[bytes]) -> None:
    """Parquet in which a sparse row is a list of column numbers and a list of values."""
    import pyarrow.parquet as pq

    types = pa.string(), pa.list_(pa.int32()), pa.list_(pa.float32())
    about = {"ontokit": json.dumps(export.metadata | {"columns": export.columns})}
    id_name = f"{export.id_name}_input" if export.id_name in LISTS else export.id_name
    schema = pa.schema(zip([id_name, *LISTS], types, strict=True), about)
    with pq.ParquetWriter(stream, schema, write_statistics=[id_name]) as writer:
        for span, rows in export.chunks:
            assert isinstance(rows, csr_matrix)
            lists = (
                pa.ListArray.from_arrays(rows.indptr, part) for part in (rows.indices, rows.data)
            )
            writer.write_table(pa.table([export.ids[span], *lists], schema=schema))


def _write_lines(
    export: Export, stream: IO[bytes], label: Callable[[str], str], separator: str
) -> None:
    import pyarrow.compute as pc

    width = len(export.columns)
    for ids, rows in export.dense_chunks():
        for span in spans(len(ids), TEXT_CELLS // width):
            cells = pc.cast(pa.array(rows[span].ravel()), pa.string())
            lists = pa.ListArray.from_arrays(np.arange(0, len(cells) + 1, width), cells)
            lines = zip(ids[span], pc.binary_join(lists, separator).to_pylist(), strict=True)
            stream.writelines(f"{label(id_)}{separator}{line}\n".encode() for id_, line in lines)


def _csv_line(*cells: str) -> str:
    text = io.StringIO()
    csv.writer(text).writerow(map(inert, cells))
    return text.getvalue().removesuffix("\r\n")


def _write_csv(export: Export, stream: IO[bytes]) -> None:
    stream.write(f"{_csv_line(export.id_name, *export.columns)}\n".encode())
    _write_lines(export, stream, _csv_line, ",")


def _write_word2vec(export: Export, stream: IO[bytes]) -> None:
    tokens = {id_: re.sub(r"\s", "_", id_) for id_ in export.ids}
    if len(set(tokens.values())) < len(export.ids):
        words = pd.Series([tokens[id_] for id_ in export.ids])
        raise OptionError(
            f"word2vec text needs distinct ids, but {listing(words[words.duplicated()].unique())} "
            "would repeat. Choose another id or format."
        )
    if changed := [id_ for id_, token in tokens.items() if token != id_]:
        warn(
            f"word2vec text has no room for spaces in ids. They are now _ in {listing(changed, 3)}."
        )
    stream.write(f"{len(export.ids)} {len(export.columns)}\n".encode())
    _write_lines(export, stream, tokens.__getitem__, " ")


def _write_header(stream: IO[bytes], dtype: str, *shape: int) -> None:
    np.lib.format.write_array_header_1_0(
        stream, {"descr": dtype, "fortran_order": False, "shape": shape}
    )


def _write_npy(export: Export, stream: IO[bytes]) -> None:
    _write_header(stream, "<f4", len(export.ids), len(export.columns))
    for _, rows in export.dense_chunks():
        stream.write(np.ascontiguousarray(rows, "<f4").data.cast("B"))


def _write_npz(export: Export, stream: IO[bytes]) -> None:
    """Dense rows go in ``values``. Sparse ones are laid out for ``scipy.sparse.load_npz``."""
    with zipfile.ZipFile(stream, "w") as archive:

        def member(name: str) -> IO[bytes]:
            return archive.open(f"{name}.npy", "w", force_zip64=True)

        arrays = {
            "ids": np.array(export.ids, str),
            "columns": np.array(export.columns, str),
            "metadata": np.array(json.dumps(export.metadata)),
        }
        if export.is_sparse:
            arrays["format"] = np.array(b"csr")
            arrays["shape"] = np.array([len(export.ids), len(export.columns)])
            arrays["indptr"] = _write_sparse(export, member)
        else:
            with member("values") as values:
                _write_npy(export, values)
        for name, array in arrays.items():
            with member(name) as part:
                np.lib.format.write_array(part, array, allow_pickle=False)


def _write_sparse(export: Export, member: Callable[[str], IO[bytes]]) -> Any:
    """Spool the entries, as their number comes first in the file. Returns the rows' starts."""
    sizes = np.zeros(len(export.ids) + 1, np.int64)
    with tempfile.TemporaryFile() as data, tempfile.TemporaryFile() as indices:
        for span, rows in export.chunks:
            assert isinstance(rows, csr_matrix)
            sizes[1:][span] = np.diff(rows.indptr)
            data.write(rows.data.astype("<f4").tobytes())
            indices.write(rows.indices.astype("<i4").tobytes())
        for name, dtype, spool in (("data", "<f4", data), ("indices", "<i4", indices)):
            spool.seek(0)
            with member(name) as part:
                _write_header(part, dtype, int(sizes.sum()))
                shutil.copyfileobj(spool, part)
    return np.cumsum(sizes)


_WRITERS = {
    "parquet": _write_parquet,
    "lists": _write_lists,
    "csv": _write_csv,
    "npz": _write_npz,
    "npy": _write_npy,
    "word2vec": _write_word2vec,
}
