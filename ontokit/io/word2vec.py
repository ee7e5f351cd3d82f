"""Vectors in the formats of word2vec (text and binary), fastText and GloVe."""

from __future__ import annotations

import codecs
import io
import re
from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np

from ontokit.errors import FileError
from ontokit.io.compression import open_single_file
from ontokit.io.encoding import encoding_of
from ontokit.io.files import Stream, StrPath
from ontokit.util.arrays import Floats
from ontokit.util.memory import check_memory
from ontokit.util.messages import listing, plural, prefix_errors, quote, warn

_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d+)[ \t]+(\d+)[ \t]*\r?\n")
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1f]")

Row = tuple[str, Floats | None]  # No vector, for a token that is not wanted.


def read_vectors(
    path: StrPath, wanted: Callable[[str], bool] | None = None
) -> tuple[list[str], Floats]:
    """The tokens and their vectors, from a file that may be packed. The format is detected."""
    found: dict[str, Floats] = {}
    repeats, count = [], 0
    with open_single_file(path) as stream, prefix_errors(path):
        promised, rows = _rows(stream, wanted or bool)
        for count, (token, vector) in enumerate(rows, 1):  # noqa: B007
            if token in found:
                repeats.append(token)
            elif vector is not None:
                found[token] = vector
        if promised is not None and count != promised:
            raise FileError(
                f"its first line promises {plural(promised, 'vector')}, but it holds {count:,}. "
                "It may be cut short."
            )
        if not count:
            raise FileError("holds no vectors.")
    if repeats:
        warn(f"{path}: took the first vector of tokens that have several: {listing(repeats, 3)}.")
    if not found:
        return [], np.empty((0, 1), np.float32)
    size = 4 * len(found) * len(next(iter(found.values())))
    check_memory(size, f"{path}", "Read only the words that you need, with only=.")
    return list(found), np.array(list(found.values()), np.float32)


def _rows(stream: Stream, wanted: Callable[[str], bool]) -> tuple[int | None, Iterator[Row]]:
    head = stream.peek(1 << 16)
    if (header := _HEADER.match(head)) and _is_binary(head[header.end() :], int(header[2])):
        stream.read(header.end())
        return int(header[1]), _binary_rows(stream, int(header[2]), wanted)
    encoding, errors = encoding_of(head[:4])
    text = io.TextIOWrapper(stream, encoding, errors)
    lines = ((n, line.rstrip()) for n, line in enumerate(text, 1) if not line.isspace())
    try:
        number, first = next(lines, (0, ""))
    except UnicodeError as error:
        raise FileError(f"not a file of vectors ({error}).") from None
    if sizes := re.fullmatch(r"\s*(\d+)\s+(\d+)", first):
        return int(sizes[1]), _text_rows(lines, int(sizes[2]), wanted)
    dim = len(first.split()) - 1
    return None, _text_rows(chain([(number, first)] if first else [], lines), dim, wanted)


def _is_binary(data: bytes, dim: int) -> bool:
    sample = data[: max(16 * dim, 256)]
    first = sample.partition(b"\n")[0].split()[1:]
    is_numeric = first and all(re.fullmatch(rb"[-+.,\w]+", field) for field in first[-dim:])
    return bool(_NOT_TEXT.search(sample)) or not (is_numeric or _is_utf8(sample))


def _is_utf8(data: bytes) -> bool:
    try:
        codecs.getincrementaldecoder("utf-8")().decode(data)
    except UnicodeError:
        return False
    return True


def _text_rows(
    lines: Iterator[tuple[int, str]], dim: int, wanted: Callable[[str], bool]
) -> Iterator[Row]:
    for number, line in lines:
        # From the right, as a few of GloVe's tokens hold spaces.
        token, *fields = line.replace("\t", " ").strip(" ").rsplit(" ", dim)
        if "" in fields:
            token, *fields = line.rsplit(None, dim)
        is_longer = re.search(r" [-+]?\d+(\.\d+)?(e[-+]?\d+)?$", token)
        if len(fields) != dim or not dim or is_longer:
            raise FileError(
                f"line {number:,}: expected a token and {plural(dim or 1, 'number')}, as in "
                f"word2vec or GloVe text, not {quote(line)}."
            )
        try:
            vector = np.array(fields, np.float32) if wanted(token) else None
        except ValueError as error:
            raise FileError(f"line {number:,}: not a row of vectors ({error}).") from None
        yield token, _finite(vector, f"line {number:,}")


def _binary_rows(stream: Stream, dim: int, wanted: Callable[[str], bool]) -> Iterator[Row]:
    buffer, at, number = b"", 0, 0
    while True:
        end = buffer.find(b" ", at)
        if end < 0 or end + 1 + 4 * dim > len(buffer):
            if more := stream.read(1 << 20):
                buffer, at = buffer[at:] + more, 0
                continue
            if buffer[at:].strip():
                raise FileError(f"is cut short in vector {number + 1:,}.")
            return
        token, number = buffer[at:end].lstrip(b"\n").decode("utf-8", "replace"), number + 1
        vector = np.frombuffer(buffer, "<f4", dim, end + 1).copy() if wanted(token) else None
        yield token, _finite(vector, f"vector {number:,}")
        at = end + 1 + 4 * dim


def _finite(vector: Floats | None, place: str) -> Floats | None:
    if vector is not None and not np.isfinite(vector).all():
        raise FileError(f"{place}: holds a value that is not a finite number.")
    return vector
