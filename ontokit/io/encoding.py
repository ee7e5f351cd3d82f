"""Decoding text files: UTF-8, UTF-16 and Windows-1252.

chardet tells UTF-16 from the others. Those two are read as one encoding, in which a byte that is
invalid in UTF-8 is Windows-1252. So a stream needs no second pass when its only accent comes at
the end, and a file that was joined from both kinds is read correctly.
"""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ontokit.errors import FileError
from ontokit.io.files import Stream, StrPath, open_file
from ontokit.util.messages import prefix_errors

HEAD_BYTES = 64


def _as_windows(error: Any) -> tuple[str, int]:
    return bytes(error.object[error.start : error.end]).decode("cp1252", "replace"), error.end


codecs.register_error("ontokit.windows", _as_windows)


def _codec(head: bytes) -> tuple[str, str]:
    """The encoding and the error handler for a file that starts with these bytes."""
    import chardet

    kinds = ["utf-16", "utf-16-le", "utf-16-be"]
    # chardet needs more than a few characters, and none cut in half, not even a surrogate pair.
    sample = re.sub(rb"[\xd8-\xdf]", b"?", head[: min(len(head) // 2 * 2, HEAD_BYTES)]) * 16
    found = chardet.detect(sample, include_encodings=[*kinds, "utf-8"], no_match_encoding="utf-8")
    encoding = str(found["encoding"]).lower()
    return (encoding, "strict") if encoding in kinds else ("utf-8-sig", "ontokit.windows")


def decode(name: str, data: bytes) -> str:
    """The text of a whole file, without any byte-order mark. ``name`` is for error messages."""
    try:
        return data.decode(*_codec(data))
    except UnicodeDecodeError as error:
        problem = f"byte {error.start:,}: not valid UTF-16 ({error.reason})"
        raise FileError(f"{name}: {problem}.") from None


def preview(head: bytes) -> str:
    """The first bytes of a file as text, for detecting its format. Invalid bytes are dropped."""
    return head.decode(_codec(head)[0], "ignore")


def read_text(path: StrPath) -> str:
    """The text of an uncompressed file."""
    with open_file(path) as stream:
        return decode(str(path), stream.read())


def decode_lines(stream: Stream, newline: str | None = None) -> Iterator[str]:
    """The lines of a stream, with their line ends. ``newline`` is as for ``open``."""
    text, count = io.TextIOWrapper(stream, *_codec(stream.peek(HEAD_BYTES)), newline), 0
    try:
        while lines := text.readlines(1 << 14):
            count += len(lines)
            yield from lines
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
