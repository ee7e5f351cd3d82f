"""Exports in NumPy's formats, ``.npy`` and ``.npz``, written a chunk at a time."""

import json
import shutil
import tempfile
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from scipy.sparse import csr_matrix, load_npz

from ontokit.io.exports import EXPORTS, Contents, Export, ExportFormat, check_fits, read_sidecar
from ontokit.util.arrays import spans

CHUNK_CHARACTERS = 1 << 22


def _write_header(stream: IO[bytes], dtype: str, *shape: int) -> None:
    header = {"descr": dtype, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream, header)


def _write_npy(export: Export, stream: IO[bytes]) -> None:
    _write_header(stream, "<f4", len(export.ids), len(export.columns))
    for _, rows in export.dense_chunks():
        stream.write(np.ascontiguousarray(rows, "<f4").data.cast("B"))


def _read_npy(path: Path) -> Contents:
    ids, columns, metadata = read_sidecar(path)
    return ids, columns, np.load(path), metadata


def _member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    return archive.open(f"{name}.npy", "w", force_zip64=True)


def _write_npz(export: Export, stream: IO[bytes]) -> None:
    """Dense rows go in ``values``. Sparse ones are laid out for ``scipy.sparse.load_npz``."""
    arrays = {"metadata": np.array(json.dumps(export.metadata))}
    with zipfile.ZipFile(stream, "w") as archive:
        if export.is_sparse:
            arrays["format"] = np.array(b"csr")
            arrays["shape"] = np.array([len(export.ids), len(export.columns)])
            arrays["indptr"] = _write_sparse(export, archive)
        else:
            with _member(archive, "values") as member:
                _write_npy(export, member)
        _write_strings(export.ids, archive, "ids")
        _write_strings(export.columns, archive, "columns")
        for name, array in arrays.items():
            with _member(archive, name) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def _write_strings(strings: list[str], archive: zipfile.ZipFile, name: str) -> None:
    """NumPy pads each string to the longest, so the array is compressed if it is mostly padding."""
    width = max(1, max(map(len, strings), default=1))
    entry = zipfile.ZipInfo(f"{name}.npy")
    if width * len(strings) > 2 * sum(map(len, strings)):
        entry.compress_type = zipfile.ZIP_DEFLATED
    with archive.open(entry, "w", force_zip64=True) as member:
        _write_header(member, f"<U{width}", len(strings))
        for span in spans(len(strings), max(CHUNK_CHARACTERS // width, 1)):
            member.write(np.array(strings[span], f"<U{width}").tobytes())


def _write_sparse(export: Export, archive: zipfile.ZipFile) -> Any:
    """Write the CSR arrays ``data`` and ``indices``, and return ``indptr``.

    Each array's header states its length, so the entries wait in temporary files until it is known.
    """
    sizes = np.zeros(len(export.ids) + 1, np.int64)
    with tempfile.TemporaryFile() as data, tempfile.TemporaryFile() as indices:
        for span, rows in export.chunks:
            assert isinstance(rows, csr_matrix)
            sizes[1:][span] = np.diff(rows.indptr)
            data.write(rows.data.astype("<f4").tobytes())
            indices.write(rows.indices.astype("<i4").tobytes())
        for name, dtype, spool in (("data", "<f4", data), ("indices", "<i4", indices)):
            spool.seek(0)
            with _member(archive, name) as member:
                _write_header(member, dtype, int(sizes.sum()))
                shutil.copyfileobj(spool, member)
    return np.cumsum(sizes)


def _read_npz(path: Path) -> Contents:
    with path.open("rb") as stream, np.load(stream) as arrays:
        ids, columns = arrays["ids"], arrays["columns"]
        check_fits(len(ids), len(columns))
        values = arrays["values"] if "values" in arrays else load_npz(path).toarray()
        return ids, columns, values, json.loads(arrays["metadata"].item())


EXPORTS.register(ExportFormat("npy", (".npy",), _write_npy, _read_npy, has_sidecar=True))
EXPORTS.register(ExportFormat("npz", (".npz",), _write_npz, _read_npz))
