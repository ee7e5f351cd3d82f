"""Reading exports, and saving and opening encoders."""

from __future__ import annotations

import json
import pickle
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix, load_npz

from ontokit.embedding.encoder import HierarchyEncoder
from ontokit.embedding.export import FORMAT, FORMATS, LISTS, MARKER
from ontokit.errors import FileError, OntokitError, placed
from ontokit.files import StrPath, open_file, read_text, sidecar_of, unpack, whole_file
from ontokit.poset.poset import check_format
from ontokit.runtime import check_memory
from ontokit.tables.writing import live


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
        with placed(path):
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


class _EncoderUnpickler(pickle.Unpickler):
    """An encoder's pickle names one class. Refusing all others means no file can run code."""

    def find_class(self, module: str, name: str) -> type:
        if (module, name) != (HierarchyEncoder.__module__, HierarchyEncoder.__name__):
            raise pickle.UnpicklingError(f"it holds a {module}.{name}")
        return HierarchyEncoder


def read_encoder(path: StrPath) -> HierarchyEncoder:
    with open_file(path) as stream, placed(path):
        try:
            encoder = _EncoderUnpickler(stream).load()
        except OntokitError:
            raise
        except Exception as error:  # pickle has no one error for a damaged file.
            raise FileError(f"not a saved encoder, or a damaged one ({error}).") from None
        if not isinstance(encoder, HierarchyEncoder) or not encoder.__sklearn_is_fitted__():
            raise FileError("holds no fitted encoder. Make one with --save-encoder.")
    return encoder


def write_encoder(encoder: HierarchyEncoder, path: StrPath) -> None:
    with whole_file(path) as stream:
        pickle.dump(encoder, stream, protocol=4)
