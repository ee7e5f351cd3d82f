"""Store trained vectors as a word2vec file, with versioned metadata in a JSON file next to it."""

from __future__ import annotations

import hashlib
import json
import re
from collections import Counter
from collections.abc import Container, Mapping
from pathlib import Path
from typing import Any

from ontokit._version import __version__
from ontokit.errors import FileError
from ontokit.io.encoding import read_text
from ontokit.io.files import StrPath, atomic_write, output, sidecar_of
from ontokit.io.word2vec import read_vectors, write_vectors
from ontokit.poset import Poset
from ontokit.text.normalisation import WORD
from ontokit.text.sequences import word_token
from ontokit.util.arrays import Floats
from ontokit.util.messages import listing, prefix_errors, warn
from ontokit.util.state import check_format
from ontokit.words.lexicon import spelling

FORMAT = 1
_PREFIX = re.compile(r"(?i)^(mesh|umls)[:_]")  # Other tools write ids as MESH:D006333.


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

    word2vec allows no space in a token, and a control character would make text look binary. So
    they become "_", and the metadata keeps the true name.
    """
    written, taken = [], set(tokens)
    for token in tokens:
        if (safe := re.sub(r"[\s\x00-\x1f]", "_", token)) != token:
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
    wanted = set(map(spelling, only or ()))
    if poset:  # A phrase is scored by the concepts and words in it.
        words = (word for term in only or () for word in WORD.findall(term))
        wanted |= {spelling(word_token(poset, word)) for word in words}

    def is_wanted(token: str) -> bool:
        return _PREFIX.sub("", token) in ids or token in ids or spelling(token) in wanted

    are_words = Counter[bool]()  # Of the whole file, so that ``only`` changes no score.

    def keep(token: str) -> bool:
        are_words[token.isalpha()] += 1
        return is_wanted(token)

    # The checksum in the metadata is of all the vectors.
    tokens, values = read_vectors(path, None if only is None or metadata else keep)
    if metadata and metadata.pop("checksum", None) != _checksum(values):
        warn(f"{sidecar_of(path)} describes other vectors than those in {path}, and is not used.")
        metadata = {}
    if metadata:
        check_stamp(path, metadata, poset)
        renamed = metadata.pop("names")
        tokens = [renamed.get(token, token) for token in tokens]
        if len(set(tokens)) < len(tokens) or len(metadata.get("counts", tokens)) != len(tokens):
            raise _damaged(sidecar_of(path), "its names or counts do not fit the vectors")
    elif poset:
        are_words.update(map(str.isalpha, tokens if only is None else ()))
        if are_words[True] > are_words[False]:
            tokens, values = _without_numbers(path, tokens, values, ids)
        bare = [_PREFIX.sub("", token) for token in tokens]
        tokens = bare if len(set(bare)) == len(bare) else tokens
    if only is not None:
        rows = [row for row, token in enumerate(tokens) if is_wanted(token)]
        tokens, values = [tokens[row] for row in rows], values[rows]
        if "counts" in metadata:
            metadata["counts"] = [metadata["counts"][row] for row in rows]
    return tokens, values, poset if any(token in ids for token in tokens) else None, metadata


def _without_numbers(
    path: StrPath, tokens: list[str], values: Floats, ids: Container[str]
) -> tuple[list[str], Floats]:
    """Drop the numbers, in a file of words, that equal ids by chance: GloVe's "257" is no concept.

    If any other token is an id, the file does hold concepts, and nothing is dropped.
    """
    shared = [token for token in tokens if token in ids or _PREFIX.sub("", token) in ids]
    if not shared or not all(token.replace(".", "", 1).isdecimal() for token in shared):
        return tokens, values
    warn(
        f"{path} holds vectors of words, so the numbers in it that equal an id are left out: "
        f"{listing(shared, 3)}. If they do stand for concepts, put them in a file of their own."
    )
    rows = [row for row, token in enumerate(tokens) if token not in ids]
    return [tokens[row] for row in rows], values[rows]


def _read_metadata(path: Path) -> dict[str, Any]:
    try:
        found = json.loads(read_text(path)) if path.is_file() else {}
    except FileError:
        raise
    except (ValueError, RecursionError) as error:
        raise _damaged(path, error) from None
    if not isinstance(found, dict) or found.get("kind") != "vectors":
        return {}
    with prefix_errors(path):
        check_format("model", found.get("format"), FORMAT)
    names, counts = found.get("names"), found.get("counts", [])
    if not isinstance(names, dict) or not all(isinstance(n, str) and n for n in names.values()):
        raise _damaged(path, "its names are not text")
    numbers = [found.get("inferred", 0), *counts] if isinstance(counts, list) else [None]
    if not all(isinstance(number, int) for number in numbers):
        raise _damaged(path, "its counts are not whole numbers")
    return found


def _damaged(path: Path, reason: object) -> FileError:
    return FileError(f"{path}: is damaged ({reason}). The vectors load without it.")
