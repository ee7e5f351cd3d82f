"""The files of features that encoders export: writing them in chunks, and reading them."""

from __future__ import annotations

import csv
import io
import json
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_matrix, load_npz

from ontokit.errors import FileError, OntokitError, OptionError
from ontokit.io.compression import unpack
from ontokit.io.encoding import read_text
from ontokit.io.files import StrPath, atomic_write, open_file, output, sidecar_of
from ontokit.io.tables import table_format
from ontokit.io.tables.writing import inert, live
from ontokit.util.arrays import Floats, spans, transposed
from ontokit.util.memory import check_memory
from ontokit.util.messages import listing, prefix_errors, warn
from ontokit.util.state import check_format

Rows: TypeAlias = "Floats | csr_matrix"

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


def write_export(export: Export, path: StrPath, kind: str) -> None:
    with ExitStack() as files:
        if kind in ("npy", "word2vec"):
            names = export.metadata | {"columns": export.columns, "ids": export.ids}
            files.enter_context(atomic_write(sidecar_of(path))).write(json.dumps(names).encode())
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


def read_embedding(path: StrPath) -> pd.DataFrame:
    """Read an export, in any of its formats, as a dense float32 DataFrame indexed by string id.

    ``attrs`` holds the metadata, such as the ontology's ``fingerprint``; CSV has none. To keep a
    sparse ``.npz`` sparse, use ``scipy.sparse.load_npz``.
    """
    kinds = [kind for end, kind in FORMATS.items() if str(path).lower().endswith(end)]
    kinds = ["folder"] if Path(path).expanduser().is_dir() else kinds
    if not kinds:
        raise FileError(f"{path}: unknown extension. Exports end in {', '.join(FORMATS)}.")
    if kinds != ["folder"]:
        open_file(path).close()
    try:
        with prefix_errors(path):
            ids, columns, values, metadata = _READERS[kinds[0]](Path(path).expanduser())
        check_format("export", metadata.get("format", FORMAT), FORMAT)
        index = pd.Index(list(map(str, ids)), name=metadata["id_column"])
        frame = pd.DataFrame(values, index, list(map(str, columns)), copy=False)
    except OntokitError:
        raise
    except (ValueError, LookupError, TypeError, OSError, EOFError, zipfile.BadZipFile) as error:
        raise FileError(f"{path}: not a whole export of ontokit ({error}).") from None
    frame.attrs.update(metadata.items() if "format" in metadata else ())
    return frame


_Parts = tuple[Any, Any, Any, dict[str, Any]]


def _read_parquet(path: Path) -> _Parts:
    import pyarrow.parquet as pq

    most = 2**31 - 1  # Thousands of columns in many chunks pass the default limits.
    file = pq.ParquetFile(path, thrift_string_size_limit=most, thrift_container_size_limit=most)
    _check_fits(2 * file.metadata.num_rows, file.metadata.num_columns)
    table, metadata = file.read(), json.loads(file.schema_arrow.metadata[b"ontokit"])
    if (columns := metadata.pop("columns", None)) is None:
        frame = table.to_pandas()
        return frame.iloc[:, 0], frame.columns[1:], frame.iloc[:, 1:].to_numpy(np.float32), metadata
    _check_fits(len(table), len(columns))
    indices, data = (table[name].combine_chunks() for name in LISTS)
    arrays = data.values.to_numpy(), indices.values.to_numpy(), indices.offsets.to_numpy()
    return (
        table[0].to_pylist(),
        columns,
        csr_matrix(arrays, (len(table), len(columns))).toarray(),
        metadata,
    )


def _read_folder(path: Path) -> _Parts:
    files = sorted(path.glob("part-*.parquet"))
    about = json.loads((path / MARKER).read_text()) if (path / MARKER).exists() else {}
    if len(files) != about.get("parts") or "format" not in about:
        raise FileError("is not the whole result of a run of ontokit embed.")
    parts = [_read_parquet(files[0])]
    _check_fits(2 * about["rows"], len(parts[0][1]))
    parts += map(_read_parquet, files[1:])
    ids = [id_ for part in parts for id_ in part[0]]
    return ids, parts[0][1], np.vstack([part[2] for part in parts]), parts[0][3]


def _read_csv(path: Path) -> _Parts:
    frame = pd.read_csv(path, converters={0: live}, na_filter=False)
    id_name, *columns = map(live, frame.columns)
    values = frame.iloc[:, 1:].to_numpy(np.float32)
    return frame.iloc[:, 0], columns, values, {"id_column": id_name}


def _read_npz(path: Path) -> _Parts:
    with path.open("rb") as stream, np.load(stream) as arrays:
        ids, columns = arrays["ids"], arrays["columns"]
        _check_fits(len(ids), len(columns))
        values = arrays["values"] if "values" in arrays else load_npz(path).toarray()
        return ids, columns, values, json.loads(arrays["metadata"].item())


def _read_sidecar(path: Path) -> tuple[list[str], list[str], dict[str, Any]]:
    metadata = json.loads(read_text(sidecar_of(path)))
    ids, columns = metadata.pop("ids"), metadata.pop("columns")
    _check_fits(len(ids), len(columns))
    return ids, columns, metadata


def _read_npy(path: Path) -> _Parts:
    ids, columns, metadata = _read_sidecar(path)
    return ids, columns, np.load(path), metadata


def _read_word2vec(path: Path) -> _Parts:
    ids, columns, metadata = _read_sidecar(path)
    with open_file(path) as stream:
        _, lines = next(unpack(str(path), stream))
        lines.readline()
        rows = [np.array(line.split()[1:], np.float32) for line in lines]
    return ids, columns, np.array(rows, np.float32).reshape(len(ids), len(columns)), metadata


def _check_fits(rows: int, columns: int) -> None:
    check_memory(4 * rows * columns, "The dense table", "Read it in parts, or as sparse rows.")


_READERS = {
    "parquet": _read_parquet,
    "folder": _read_folder,
    "csv": _read_csv,
    "npz": _read_npz,
    "npy": _read_npy,
    "word2vec": _read_word2vec,
}
