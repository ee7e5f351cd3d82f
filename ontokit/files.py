"""Bytes in and out: compression, text encodings, and files that appear whole or not at all."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any, BinaryIO, TypeAlias, cast

from ontokit.errors import FileError, LimitError, listing, quote, suggestion, warn

StrPath: TypeAlias = str | os.PathLike[str]
Stream: TypeAlias = "io.BufferedReader[Any]"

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


def shipped(folder: str) -> Path:
    """``ontologies`` or ``queries``: inside the package in a wheel, beside it in a clone."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def open_file(path: StrPath) -> Stream:
    file = Path(os.path.expanduser(path))  # noqa: PTH111  Path.expanduser raises for '~$a.xlsx'.
    try:
        return file.open("rb")
    except FileNotFoundError:
        siblings = [str(other) for other in file.parent.glob("*")][:2000]
        raise FileError(f"{path}: no such file.{suggestion(file, siblings)}") from None
    except (OSError, ValueError) as error:
        raise FileError(f"{path}: cannot be read: {_reason(error)}.") from None


def files_below(tops: Iterable[Path], hidden: tuple[str, ...]) -> list[Path]:
    """The files at or below these paths, in order, without names that start as one of ``hidden``.

    Links are followed, and a file that several lead to is listed once. A broken link is listed.
    """
    paths = [path for top in tops for path in _walk(top, hidden, ())]
    kept: dict[str, Path] = {}
    for path in paths:
        real = os.path.realpath(path)
        if real not in kept or str(path.absolute()) == real:
            kept[real] = path
    if again := sorted(set(paths).difference(kept.values())):
        warn(f"Passed over links to files that are read anyway: {listing(map(str, again), 3)}.")
    return sorted(kept.values())


def _walk(path: Path, hidden: tuple[str, ...], above: tuple[Path, ...]) -> Iterator[Path]:
    try:
        if not path.is_dir():
            yield from [path] if path.is_file() or not path.exists() else []
            return
        entries = [entry for entry in path.iterdir() if not entry.name.startswith(hidden)]
    except OSError as error:
        raise FileError(f"{path}: cannot be read: {error.strerror}.") from None
    if (real := path.resolve()) in above:
        raise FileError(f"{path}: links back to a folder above it.")
    for entry in sorted(entries):
        yield from _walk(entry, hidden, (*above, real))


def split_sheet(name: str) -> tuple[str, str | None]:
    """``book.xlsx#June`` as a path and a sheet."""
    at = name.lower().rfind(".xlsx#")
    return (name, None) if at < 0 or Path(name).exists() else (name[: at + 5], name[at + 6 :])


def _reason(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error).rstrip(".")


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
                f"{self._size:,} unpacked bytes ({_reason(error)}). Fetch the file again."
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
            f"{name}: the zip archive is cut short, damaged or locked ({_reason(error)})."
        ) from None


@contextmanager
def only_member(path: StrPath) -> Iterator[Stream]:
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


def in_memory(data: bytes) -> Stream:
    return io.BufferedReader(io.BytesIO(data))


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


def check_writable(path: StrPath) -> Path:
    """Find a wrong output path before the work is done."""
    target = Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111
    if target.is_dir():
        raise FileError(f"{path}: is a folder. Give the name of a file.")
    if target.exists() and not target.is_file():
        raise FileError(f"{path}: is a device or pipe. Give the name of a file.")
    if not target.parent.is_dir():
        raise FileError(f"{path}: the folder {quote(str(Path(path).parent))} does not exist.")
    return target


@contextmanager
def whole_file(path: StrPath) -> Iterator[BinaryIO]:
    """Write to a hidden file, which takes the path's place only once it is complete."""
    target = check_writable(path)
    draft = target.with_name(f".{target.name[:50]}.{os.urandom(6).hex()}.part")
    try:
        with draft.open("xb") as stream:
            with suppress(OSError):  # A private file stays private.
                shutil.copymode(target, draft)
            yield stream
        draft.replace(target)
    except OSError as error:
        raise FileError(f"{path}: cannot be written: {_reason(error)}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def output(path: StrPath) -> Iterator[BinaryIO]:
    """A file that appears whole, gzipped if its name says so."""
    with whole_file(path) as stream:
        if not str(path).lower().endswith(".gz"):
            yield stream
            return
        with gzip.GzipFile("", "wb", 6, stream, mtime=0) as packed:
            yield cast(BinaryIO, packed)


def sidecar_of(path: StrPath) -> Path:
    """Where the metadata goes for a format that has no room for it."""
    return Path(f"{path}.json")
