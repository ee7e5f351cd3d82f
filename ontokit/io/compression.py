"""Reading compressed files and archives, with limits against compression bombs."""

import io
import os
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from types import SimpleNamespace
from typing import IO, Any

from ontokit.errors import FileError, LimitError, OntokitError
from ontokit.io.files import Stream, StrPath, open_file, reason_of, seekable
from ontokit.util.messages import listing

# Beyond FREE_BYTES, data may expand to MAX_RATIO times its compressed size. RDF stays under 100.
FREE_BYTES = 256 << 20
MAX_RATIO = 500
MAX_NESTING = 3  # Layers of compression, as in a .gz file inside a .zip file.
BUFFER_BYTES = 1 << 16  # Each test of a file's format unpacks this much, so it is kept small.

WORKBOOK_MEMBER = "[Content_Types].xml"  # A zip archive that has it is an xlsx workbook.


class _GuardedReader(io.RawIOBase):
    """Reads from a decompressor, turns its errors into ours, and stops a compression bomb.

    ``consumed`` gives the number of bytes read so far from the outermost, compressed stream.
    """

    def __init__(self, name: str, inner: IO[bytes], consumed: Callable[[], int]) -> None:
        self._name, self._inner, self._consumed, self._size = name, inner, consumed, 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._size

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._inner.read(len(buffer))
        except (OntokitError, MemoryError):
            raise
        except Exception as error:  # Each of xopen's decompressors has its own error class.
            raise FileError(
                f"{self._name}: the compressed data is cut short or damaged after "
                f"{self._size:,} unpacked bytes ({reason_of(error)}). Fetch the file again."
            ) from None
        self._size += len(data)
        _check_expansion(self._name, self._size, self._consumed())
        buffer[: len(data)] = data
        return len(data)


def _check_expansion(name: str, size: int, compressed_size: int) -> None:
    if size > max(FREE_BYTES, MAX_RATIO * compressed_size):
        problem = f"unpacks to over {MAX_RATIO} times its size, which real data does not"
        raise LimitError(f"{name}: {problem}. If you trust the file, unpack it first.")


def unpack(name: str, stream: Stream) -> Iterator[tuple[str, Stream]]:
    """The name and decompressed stream of each file in a stream, which may hold just one.

    gzip, bzip2, xz, Zstandard, zip and tar are detected from the content. An xlsx workbook counts
    as one file. Read each stream before asking for the next.
    """
    stream = seekable(stream)
    return _unpack(name, stream, stream.tell, 0)


def _unpack(
    name: str, stream: Stream, consumed: Callable[[], int], depth: int
) -> Iterator[tuple[str, Stream]]:
    def nested(name: str, inner: IO[bytes]) -> Iterator[tuple[str, Stream]]:
        if depth == MAX_NESTING:
            raise LimitError(f"{name}: compressed over {MAX_NESTING} times. Unpack it first.")
        reader = io.BufferedReader(_GuardedReader(name, inner, consumed), BUFFER_BYTES)
        return _unpack(name, reader, consumed, depth + 1)

    head = stream.peek(tarfile.BLOCKSIZE)
    if head[257:265] in (tarfile.POSIX_MAGIC, tarfile.GNU_MAGIC):
        for member, content in _tar_members(name, stream):
            yield from nested(f"{name}/{member}", content)
        return
    # Plain text is kept from xopen, which is slow to import and takes any "BZh" for bzip2.
    if not head[:2].isascii() or head[4:10] == b"1AY&SY":
        from xopen import xopen

        # Given a file's name, xopen would trust its extension over its content.
        methods = ("read", "readinto", "readable", "peek")
        unnamed: Any = SimpleNamespace(**{method: getattr(stream, method) for method in methods})
        if (inner := xopen(unnamed, "rb", threads=0)) is not unnamed:
            yield from nested(name, inner)
            return
    if not head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        yield name, stream
        return
    stream = seekable(stream)
    try:
        archive = zipfile.ZipFile(stream)
        if WORKBOOK_MEMBER in archive.namelist():
            size = sum(member.file_size for member in archive.infolist())
            _check_expansion(name, size, stream.seek(0, os.SEEK_END))
            stream.seek(0)
            yield name, stream
            return
        for member in sorted(archive.namelist()):
            if not member.endswith("/") and not _is_skipped(member):
                yield from nested(f"{name}/{member}", archive.open(member))
    # zipfile raises RuntimeError for a member that needs a password.
    except (OSError, EOFError, zipfile.BadZipFile, RuntimeError, UnicodeDecodeError) as error:
        problem = f"the zip archive is cut short, damaged or locked ({reason_of(error)})"
        raise FileError(f"{name}: {problem}.") from None


def _is_skipped(member: str) -> bool:
    """Whether a member is hidden, or is a Java program, such as the one in OMOP's download."""
    is_hidden = any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(member).parts)
    return is_hidden or member.endswith(".jar")


def _tar_members(name: str, stream: Stream) -> Iterator[tuple[str, IO[bytes]]]:
    try:
        with tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16) as archive:
            for member in archive:
                is_wanted = member.isfile() and not _is_skipped(member.name)
                if is_wanted and (content := archive.extractfile(member)):
                    yield member.name.removeprefix("./"), content
            # tarfile ends in silence at a header that is cut or damaged. A whole archive has a
            # second block of zeros after the one that it stopped at.
            if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise tarfile.ReadError("its end is missing")
    except tarfile.TarError as error:
        problem = f"the tar archive is cut short or damaged ({reason_of(error)})"
        raise FileError(f"{name}: {problem}.") from None


@contextmanager
def open_single_file(path: StrPath) -> Iterator[Stream]:
    """Open a file and decompress it. An archive must hold exactly one file."""
    with open_file(path) as stream:
        members = unpack(str(path), stream)
        if (first := next(members, None)) is None:
            raise FileError(f"{path}: the archive is empty.")
        if stream.seekable() and first[0] != str(path) and len(names := _member_names(path)) > 1:
            raise FileError(f"{path}: the archive holds {listing(names)}. Unpack the one you want.")
        yield first[1]


def _member_names(path: StrPath) -> list[str]:
    with open_file(path) as stream:
        return [name.removeprefix(f"{path}/") for name, _ in unpack(str(path), stream)]
