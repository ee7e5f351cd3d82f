"""From bytes to text."""

import codecs
import io
from collections.abc import Iterator
from contextlib import suppress

from ontokit.errors import FileError
from ontokit.io.files import (
    Stream,
    StrPath,
    open_file,
)


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return bytes(error.object[error.start : error.end]).decode("cp1252", "replace"), error.end


codecs.register_error("ontokit.windows", _as_windows)


def encoding_of(head: bytes) -> tuple[str, str]:
    """The codec and error handler for a text that starts with these bytes.

    That is UTF-16 where it shows. Otherwise it is UTF-8, in which invalid bytes are taken as
    Windows-1252, as that is what spreadsheets save.
    """
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16", "strict"
    if len(head) >= 4 and head[1] == head[3] == 0 and head[0] and head[2]:
        return "utf-16-le", "strict"
    if len(head) >= 4 and head[0] == head[2] == 0 and head[1] and head[3]:
        return "utf-16-be", "strict"
    return "utf-8-sig", "ontokit.windows"


def decode(name: str, data: bytes) -> str:
    try:
        return data.decode(*encoding_of(data[:4]))
    except UnicodeDecodeError as error:
        raise FileError(
            f"{name}: byte {error.start:,}: not valid UTF-16 ({error.reason})."
        ) from None


def read_text(path: StrPath) -> str:
    with open_file(path) as stream:
        return decode(str(path), stream.read())


def lines_of(name: str, stream: Stream, newline: str | None = None) -> Iterator[tuple[int, str]]:
    """Numbered lines, with their ends, in any encoding that people save."""
    number, text = 0, io.TextIOWrapper(stream, *encoding_of(stream.peek(4)[:4]), newline)
    try:
        for number, line in enumerate(text, 1):
            if "\0" in line or (number == 1 and line.startswith(("%PDF-", "{\\rtf"))):
                raise FileError(f"{name}: line {number:,}: this is not plain text.")
            yield number, line.removeprefix("\ufeff")
    except UnicodeError as error:
        raise FileError(f"{name}: after line {number:,}: not valid UTF-16 ({error}).") from None
    finally:
        with suppress(ValueError):
            text.detach()
