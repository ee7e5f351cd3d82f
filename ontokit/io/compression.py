"""Reading gzip, bzip2, xz and zip, with a limit on how far they may expand."""

import bz2
import gzip
import io
import lzma
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, Any

from ontokit.errors import FileError, LimitError
from ontokit.io.files import (
    Stream,
    StrPath,
    in_memory,
    open_file,
    reason_of,
)
from ontokit.util.messages import listing

# Past FREE_BYTES, unpacked data may be MAX_RATIO times its packed size. Real RDF stays under 100.
FREE_BYTES = 256 << 20
MAX_RATIO = 500
MAX_WRAPPERS = 3

_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


class _Unpacking(io.RawIOBase):
    """Reads from a decompressor, turns its faults into ours, and stops a compression bomb."""

    def __init__(self, name: str, inner: IO[bytes], packed: Callable[[], int]) -> None:
        self._name, self._inner, self._packed, self._size = name, inner, packed, 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._size

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._inner.read(len(buffer))
        except _DAMAGE as error:
            raise FileError(
                f"{self._name}: the compressed data is cut short or damaged after "
                f"{self._size:,} unpacked bytes ({reason_of(error)}). Fetch the file again."
            ) from None
        self._size += len(data)
        if self._size > FREE_BYTES and self._size > MAX_RATIO * self._packed():
            raise LimitError(
                f"{self._name}: unpacks to over {MAX_RATIO} times its size, which real data "
                "does not. If you trust the file, unpack it first."
            )
        buffer[: len(data)] = data
        return len(data)


def unpack(name: str, stream: Stream) -> Iterator[tuple[str, Stream]]:
    """The files in a stream, with gzip, bzip2, xz and zip undone, told by their first bytes.

    An xlsx workbook is one file. Read each stream before asking for the next.
    """
    if not stream.seekable():
        stream = in_memory(stream.read())
    return _unpack(name, stream, stream.tell, MAX_WRAPPERS)


def _unpack(
    name: str, stream: Stream, packed: Callable[[], int], wrappers: int
) -> Iterator[tuple[str, Stream]]:
    def deeper(name: str, inner: IO[bytes]) -> Iterator[tuple[str, Stream]]:
        if not wrappers:
            raise LimitError(f"{name}: packed over {MAX_WRAPPERS} times. Unpack it first.")
        reader = io.BufferedReader(_Unpacking(name, inner, packed), 1 << 20)
        return _unpack(name, reader, packed, wrappers - 1)

    head = stream.peek(16)
    for magic, decompress in _DECOMPRESSORS.items():
        if head.startswith(magic):
            yield from deeper(name, decompress(stream))
            return
    if not head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        yield name, stream
        return
    if not stream.seekable():
        stream = in_memory(stream.read())
    try:
        archive = zipfile.ZipFile(stream)
        if "[Content_Types].xml" in archive.namelist():
            size = stream.seek(0, os.SEEK_END)
            if sum(m.file_size for m in archive.infolist()) > max(FREE_BYTES, MAX_RATIO * size):
                raise LimitError(f"{name}: unpacks to over {MAX_RATIO} times its size.")
            stream.seek(0)
            yield name, stream
            return
        for member in sorted(archive.namelist()):
            parts = PurePosixPath(member).parts
            if not member.endswith("/") and not any(p.startswith((".", "__MACOSX")) for p in parts):
                yield from deeper(f"{name}/{member}", archive.open(member))
    except (*_DAMAGE, RuntimeError, UnicodeDecodeError) as error:  # RuntimeError: a password.
        raise FileError(
            f"{name}: the zip archive is cut short, damaged or locked ({reason_of(error)})."
        ) from None


@contextmanager
def open_single_file(path: StrPath) -> Iterator[Stream]:
    """The one file at a path, unpacked."""
    with open_file(path) as stream:
        members = unpack(str(path), stream)
        if (first := next(members, None)) is None:
            raise FileError(f"{path}: the archive is empty.")
        if stream.seekable() and first[0] != str(path) and len(names := _listed(path)) > 1:
            raise FileError(f"{path}: the archive holds {listing(names)}. Unpack the one you want.")
        yield first[1]


def _listed(path: StrPath) -> list[str]:
    with open_file(path) as stream:
        return [name.removeprefix(f"{path}/") for name, _ in unpack(str(path), stream)]
