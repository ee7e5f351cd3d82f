"""Decoding text files: UTF-8, UTF-16 and Windows-1252.

A file that is not UTF-16 is read as UTF-8, and each byte that is invalid in UTF-8 as Windows-1252,
which is what spreadsheets save. So a file that mixes the two is read correctly, and a stream needs
no second pass when its only accent comes at the end.
"""

import codecs
import io
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from ontokit.errors import FileError
from ontokit.io.files import Stream, StrPath, open_file
from ontokit.util.messages import prefix_errors

_UTF_8 = "utf-8-sig"
_BLOCK_CHARACTERS = 1 << 14


def _codec(head: bytes) -> str:
    """The codec for a file that starts with these bytes: a kind of UTF-16, or else UTF-8."""
    if b"\0" not in head[:4] and not head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return _UTF_8
    from charset_normalizer import from_bytes

    # The library would rule out UTF-16 for a sample that ends in half a unit or half a pair.
    sample = re.sub(rb"[\xd8-\xdf]", b"?", head[:4] if len(head) >= 4 else head[:2])
    candidates = ["latin_1", "utf_16", "utf_16_le", "utf_16_be"]
    matches = from_bytes(sample, cp_isolation=candidates, threshold=math.inf)
    # Its own ranking often takes a short text in the wrong byte order, which gives Chinese. So take
    # the reading with the most Latin characters, and of those the shortest, which has no nulls.
    best = max(matches, key=lambda m: (sum("\0" < c <= "\xff" for c in str(m)), -len(str(m))))
    return _UTF_8 if best.encoding == "latin_1" else best.encoding


def _repair(text: str) -> str:
    """Read as Windows-1252 the bytes that ``surrogateescape`` left in a text."""
    return re.sub(
        "[\udc80-\udcff]+",
        lambda run: run[0].encode(errors="surrogateescape").decode("cp1252", "replace"),
        text,
    )


def decode(name: str, data: bytes) -> str:
    """The text of a whole file, without any byte-order mark. ``name`` is for error messages."""
    codec = _codec(data)
    try:
        return data.decode(codec)
    except UnicodeDecodeError as error:
        if codec == _UTF_8:
            return _repair(data.decode(codec, "surrogateescape"))
        problem = f"byte {error.start:,}: not valid UTF-16 ({error.reason})"
        raise FileError(f"{name}: {problem}.") from None


def preview(head: bytes) -> str:
    """The first bytes of a file as text, for detecting its format. Invalid bytes are dropped."""
    return head.decode(_codec(head), "ignore")


def read_text(path: StrPath) -> str:
    """The text of an uncompressed file."""
    with open_file(path) as stream:
        return decode(str(path), stream.read())


def decode_lines(stream: Stream, newline: str | None = None) -> Iterator[str]:
    """The lines of a stream, with their line ends. ``newline`` is as for ``open``."""
    return chain.from_iterable(_blocks_of_lines(stream, newline))


def _blocks_of_lines(stream: Stream, newline: str | None) -> Iterator[list[str]]:
    codec, count = _codec(stream.peek(4)), 0
    errors = "surrogateescape" if codec == _UTF_8 else "strict"
    text = io.TextIOWrapper(stream, codec, errors, newline)
    try:
        while lines := text.readlines(_BLOCK_CHARACTERS):
            try:
                "".join(lines).encode()  # The fastest test for escaped bytes.
            except UnicodeEncodeError:
                lines = [line if line.isascii() else _repair(line) for line in lines]
            count += len(lines)
            yield lines
    except UnicodeError as error:
        problem = f"not valid UTF-16 ({error}). The file is cut short or damaged"
        raise FileError(f"after line {count:,}: {problem}.") from None
    finally:
        with suppress(ValueError):  # Leave the stream open, unless its owner has closed it.
            text.detach()


def lines_of(name: str, stream: Stream, newline: str | None = None) -> Iterator[tuple[int, str]]:
    """The numbered lines of a plain text file. A binary file, PDF or RTF is an error."""
    with prefix_errors(name):
        for number, line in enumerate(decode_lines(stream, newline), 1):
            if "\0" in line or (number == 1 and line.startswith(("%PDF-", "{\\rtf"))):
                raise FileError(f"line {number:,}: this is not plain text.")
            yield number, line.removeprefix("\ufeff")
