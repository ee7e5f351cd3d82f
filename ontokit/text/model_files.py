"""Store trained vectors as a word2vec file, with versioned metadata in a JSON file next to it."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ontokit._version import __version__
from ontokit.errors import FileError
from ontokit.io.encoding import read_text
from ontokit.io.files import StrPath, atomic_write, output, sidecar_of
from ontokit.io.word2vec import read_vectors, write_vectors
from ontokit.poset import Poset
from ontokit.util.arrays import Floats
from ontokit.util.messages import prefix_errors, warn
from ontokit.util.state import check_format
from ontokit.words.lexicon import spelling

FORMAT = 1


def _checksum(values: Floats) -> str:
    return hashlib.sha256(values.astype("<f4").tobytes()).hexdigest()[:32]


def stamp(kind: str, poset: Poset | None) -> dict[str, Any]:
    """The metadata that every saved model starts with: format, version and hierarchy."""
    fingerprint = poset and poset.fingerprint
    return {"format": FORMAT, "kind": kind, "ontokit": __version__, "fingerprint": fingerprint}


def check_stamp(path: StrPath, metadata: dict[str, Any], poset: Poset | None) -> None:
    """Check the fields that ``stamp`` wrote, and remove them from ``metadata``."""
    with prefix_errors(path):
        check_format("model", metadata.pop("format", None), FORMAT)
    if poset and metadata.get("fingerprint") not in (None, poset.fingerprint):
        warn(f"{path} was trained with another hierarchy. Only the ids that they share are linked.")
    for key in ("kind", "ontokit", "fingerprint"):
        metadata.pop(key, None)


def write_model(
    path: StrPath,
    tokens: list[str],
    values: Floats,
    poset: Poset | None,
    metadata: Mapping[str, Any],
) -> None:
    """Write the vectors and their metadata.

    word2vec allows no space in a token, so it becomes "_", and the metadata keeps the true name.
    """
    written, taken = [], set(tokens)
    for token in tokens:
        if (safe := re.sub(r"\s", "_", token)) != token:
            while safe in taken:
                safe += "_"
            taken.add(safe)
        written.append(safe)
    renamed = {safe: token for safe, token in zip(written, tokens, strict=True) if safe != token}
    about = stamp("vectors", poset) | {"checksum": _checksum(values), "names": renamed, **metadata}
    is_binary = re.search(r"\.bin(\.gz)?$", str(path), re.IGNORECASE)
    with atomic_write(sidecar_of(path)) as sidecar, output(path) as stream:
        sidecar.write(json.dumps(about).encode())
        write_vectors(stream, values.shape, [(written, values)], is_binary=bool(is_binary))


def read_model(
    path: StrPath, poset: Poset | None, only: list[str] | None
) -> tuple[list[str], Floats, Poset | None, dict[str, Any]]:
    """Read the tokens, vectors and metadata. The poset is returned only if a token is its id."""
    metadata = _read_metadata(sidecar_of(Path(path).expanduser()))
    ids = poset.names.by_id if poset else {}
    wanted = set() if only is None else set(map(spelling, only))
    is_all = only is None or bool(metadata)
    is_wanted = None if is_all else lambda token: token in ids or spelling(token) in wanted
    tokens, values = read_vectors(path, is_wanted)
    if metadata and metadata.pop("checksum", None) != _checksum(values):
        warn(f"{sidecar_of(path)} describes other vectors than those in {path}, and is not used.")
        metadata = {}
    if metadata:
        check_stamp(path, metadata, poset)
        renamed = metadata.pop("names")
        tokens = [renamed.get(token, token) for token in tokens]
    elif poset:
        # Other tools put a prefix before ids, as in MESH:D006333.
        bare = [re.sub(r"(?i)^(mesh|umls)[:_]", "", token) for token in tokens]
        tokens = bare if len(set(bare)) == len(bare) else tokens
    return tokens, values, poset if any(token in ids for token in tokens) else None, metadata


def _read_metadata(path: Path) -> dict[str, Any]:
    try:
        found = json.loads(read_text(path)) if path.is_file() else {}
    except json.JSONDecodeError as error:
        raise FileError(f"{path}: is damaged ({error}). The vectors load without it.") from None
    if not isinstance(found, dict) or found.get("kind") != "vectors":
        return {}
    with prefix_errors(path):
        check_format("model", found.get("format"), FORMAT)
    return found
