"""Bytes in and out: compression, text encodings, and files that appear whole or not at all."""

import gzip
import io
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias, cast

from ontokit.errors import FileError
from ontokit.util.messages import listing, quote, suggestion, warn

StrPath: TypeAlias = str | os.PathLike[str]
Stream: TypeAlias = "io.BufferedReader[Any]"


def open_file(path: StrPath) -> Stream:
    file = Path(os.path.expanduser(path))  # noqa: PTH111  Path.expanduser raises for '~$a.xlsx'.
    try:
        return file.open("rb")
    except FileNotFoundError:
        siblings = [str(other) for other in file.parent.glob("*")][:2000]
        raise FileError(f"{path}: no such file.{suggestion(file, siblings)}") from None
    except (OSError, ValueError) as error:
        raise FileError(f"{path}: cannot be read: {reason_of(error)}.") from None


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


def reason_of(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error).rstrip(".")


def in_memory(data: bytes) -> Stream:
    return io.BufferedReader(io.BytesIO(data))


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
def atomic_write(path: StrPath) -> Iterator[BinaryIO]:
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
        raise FileError(f"{path}: cannot be written: {reason_of(error)}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def output(path: StrPath) -> Iterator[BinaryIO]:
    """A file that appears whole, gzipped if its name says so."""
    with atomic_write(path) as stream:
        if not str(path).lower().endswith(".gz"):
            yield stream
            return
        with gzip.GzipFile("", "wb", 6, stream, mtime=0) as packed:
            yield cast(BinaryIO, packed)


def sidecar_of(path: StrPath) -> Path:
    """Where the metadata goes for a format that has no room for it."""
    return Path(f"{path}.json")
