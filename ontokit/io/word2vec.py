"""Reading and writing word2vec files, text or binary. fastText and GloVe text is read too."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import IO

import numpy as np

from ontokit.errors import FileError, LimitError
from ontokit.io.compression import open_single_file
from ontokit.io.encoding import decode_lines
from ontokit.io.files import Stream, StrPath
from ontokit.util.arrays import Floats, spans
from ontokit.util.memory import check_memory
from ontokit.util.messages import listing, plural, prefix_errors, quote, warn

TEXT_CELLS = 1 << 22  # How many numbers are formatted at a time.
MAX_DIM = 10_000_000
MAX_TOKEN_BYTES = 1 << 20

_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d+)[ \t]+(\d+)[ \t]*\r?\n")
_ADVICE = "Read only the words that you need, with only=."
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1f]")

# A row's location for messages, its token, and its vector, or None if the token is not wanted.
Row = tuple[str, str, Floats | None]


def write_vectors(
    stream: IO[bytes],
    shape: tuple[int, ...],
    chunks: Iterable[tuple[list[str], Floats]],
    is_binary: bool = False,
) -> None:
    """Write a word2vec file from chunks of tokens and their vectors. No token may hold a space."""
    stream.write(f"{shape[0]} {shape[1]}\n".encode())
    for tokens, rows in chunks:
        if is_binary:
            pairs = zip(tokens, rows.astype("<f4"), strict=True)
            stream.writelines(b"%b %b\n" % (token.encode(), row.tobytes()) for token, row in pairs)
        else:
            write_text_rows(stream, tokens, rows, " ")


def write_text_rows(stream: IO[bytes], labels: list[str], rows: Floats, delimiter: str) -> None:
    """Write a line for each row: its label, then its numbers, in the fewest digits for float32."""
    import pyarrow as pa
    import pyarrow.compute as pc

    width = rows.shape[1]
    for span in spans(len(labels), TEXT_CELLS // width):
        cells = pc.cast(pa.array(np.asarray(rows[span], np.float32).ravel()), pa.string())
        lists = pa.ListArray.from_arrays(np.arange(0, len(cells) + 1, width), cells)
        lines = zip(labels[span], pc.binary_join(lists, delimiter).to_pylist(), strict=True)
        stream.writelines(f"{label}{delimiter}{line}\n".encode() for label, line in lines)


def read_vectors(
    path: StrPath, wanted: Callable[[str], bool] | None = None
) -> tuple[list[str], Floats]:
    """Read the ``wanted`` tokens and their vectors. Format and compression are detected."""
    found: dict[str, Floats] = {}
    repeats, count = [], 0
    with open_single_file(path) as stream, prefix_errors(path), np.errstate(over="ignore"):
        promised, rows = _rows(stream, wanted or bool)
        for count, (location, token, vector) in enumerate(rows, 1):
            if vector is not None and not np.isfinite(vector).all():
                raise FileError(f"{location}: holds a value that is not a finite number.")
            if count == 1 and promised and vector is not None and not wanted:
                check_memory(promised * vector.nbytes, "what its first line promises", _ADVICE)
            if token in found:
                repeats.append(token)
            elif vector is not None:
                found[token] = vector
        if promised is not None and count != promised:
            counts = f"promises {plural(promised, 'vector')}, but it holds {count:,}"
            raise FileError(f"its first line {counts}. It may be cut short.")
        if not count:
            raise FileError("holds no vectors.")
    if repeats:
        warn(f"{path}: took the first vector of tokens that have several: {listing(repeats, 3)}.")
    if not found:
        return [], np.empty((0, 1), np.float32)
    size = 4 * len(found) * len(next(iter(found.values())))
    check_memory(size, f"{path}", _ADVICE)
    return list(found), np.array(list(found.values()), np.float32)


def _rows(stream: Stream, wanted: Callable[[str], bool]) -> tuple[int | None, Iterator[Row]]:
    """The number of rows that the header states, if there is one, and the rows."""
    head = stream.peek(1 << 16)
    if header := _HEADER.match(head):
        count, dim = _sizes(header[1].decode(), header[2].decode())
        if _is_binary(head[header.end() :], dim):
            stream.read(header.end())
            return count, _binary_rows(stream, dim, wanted)
    return read_text_rows(stream, wanted)


def _sizes(count: str, dim: str) -> tuple[int, int]:
    """The numbers of vectors and of dimensions in a header."""
    if max(len(count), len(dim)) > 18 or int(dim) > MAX_DIM:
        sizes = f"{quote(count)} vectors of {quote(dim)} numbers"
        raise LimitError(f"its first line promises {sizes}, which no real file holds.")
    if not int(dim) and int(count):
        raise FileError("its first line promises vectors of no numbers.")
    return int(count), int(dim)


def read_text_rows(
    stream: Stream, wanted: Callable[[str], bool] = bool
) -> tuple[int | None, Iterator[Row]]:
    """The number of rows that a text file's header states, if it has one, and the rows in order."""
    numbered = enumerate(decode_lines(stream), 1)
    lines = ((number, line.rstrip()) for number, line in numbered if not line.isspace())
    number, first = next(lines, (0, ""))
    if sizes := re.fullmatch(r"\s*(\d+)\s+(\d+)", first):
        count, dim = _sizes(sizes[1], sizes[2])
        return count, _text_rows(lines, dim, wanted)
    dim = len(first.split()) - 1
    return None, _text_rows(chain([(number, first)] if first else [], lines), dim, wanted)


def _is_binary(data: bytes, dim: int) -> bool:
    """Whether the bytes after the header hold raw floats rather than text."""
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
        # Split from the right, as a few of GloVe's tokens hold spaces.
        token, *fields = line.replace("\t", " ").strip(" ").rsplit(" ", dim)
        if "" in fields:
            token, *fields = line.rsplit(None, dim)
        has_extra_number = re.search(r" [-+]?\d+(\.\d+)?(e[-+]?\d+)?$", token)
        if len(fields) != dim or not dim or has_extra_number:
            raise FileError(
                f"line {number:,}: expected a token and {plural(dim or 1, 'number')}, as in "
                f"word2vec or GloVe text, not {quote(line)}."
            )
        try:
            vector = np.array(fields, np.float32) if wanted(token) else None
        except ValueError as error:
            raise FileError(f"line {number:,}: not a row of vectors ({error}).") from None
        yield f"line {number:,}", token, vector


def _binary_rows(stream: Stream, dim: int, wanted: Callable[[str], bool]) -> Iterator[Row]:
    buffer, at, number = b"", 0, 0
    while True:
        end = buffer.find(b" ", at)
        if end < 0 and len(buffer) - at > MAX_TOKEN_BYTES:
            raise FileError(f"vector {number + 1:,}: expected a token and a space.")
        if end < 0 or end + 1 + 4 * dim > len(buffer):
            if more := stream.read(1 << 20):
                buffer, at = buffer[at:] + more, 0
                continue
            if buffer[at:].strip():
                raise FileError(f"is cut short in vector {number + 1:,}.")
            return
        token, number = buffer[at:end].lstrip(b"\n").decode("utf-8", "replace"), number + 1
        vector = np.frombuffer(buffer, "<f4", dim, end + 1).copy() if wanted(token) else None
        yield f"vector {number:,}", token, vector
        at = end + 1 + 4 * dim
