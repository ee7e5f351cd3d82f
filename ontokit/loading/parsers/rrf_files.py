"""Finding MRCONSO.RRF and MRREL.RRF among files, and joining the parts that they are shipped in."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from ontokit.errors import FileError
from ontokit.io.encoding import preview
from ontokit.io.files import Stream
from ontokit.loading.source_file import SourceFile

NAMES_FIELDS, RELATIONS_FIELDS = 18, 16
FILE_NAME = r"MR(CONSO|REL)\.RRF(?:\.(a[a-z]))?"

_NAME = re.compile(rf"(?:^|[/\\]){FILE_NAME}(?:\.(?:gz|bz2|xz|zst))*$", re.IGNORECASE)
_ROW = re.compile(r"\s*(?:CUI1?|CL?[0-9]{6,7})\|[^\r\n]*")


class _Piece(NamedTuple):
    name: str
    stream: Stream
    width: int
    part: str  # Such as "ab", or empty for a whole file.


class _Joined(io.RawIOBase):
    """Streams end to end. A part may stop in the middle of a row, or of a character."""

    def __init__(self, streams: Iterator[Stream]) -> None:
        self._streams, self._current = streams, next(streams, None)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while self._current:
            if count := self._current.readinto(buffer):
                return count
            self._current = next(self._streams, None)
        return 0


def _part(name: str) -> str:
    named = _NAME.search(name)
    return (named[2] or "").lower() if named else ""


def _pieces(files: Iterable[SourceFile]) -> Iterator[_Piece]:
    for file in files:
        for name, stream in file.streams():
            row = _ROW.match(preview(head)) if b"|" in (head := stream.peek(1 << 13)) else None
            width = row[0].count("|") if row else 0
            is_known = width in (NAMES_FIELDS, RELATIONS_FIELDS)
            if (named := _NAME.search(name)) and (named[2] or not is_known):
                width = NAMES_FIELDS if named[1].upper() == "CONSO" else RELATIONS_FIELDS
            if named and not head:
                raise FileError(f"{name}: the file is empty.")
            if named or is_known:
                yield _Piece(name, stream, width, _part(name))


def is_rrf(file: SourceFile) -> bool:
    """Whether a file is MRCONSO or MRREL, a part of one, or an archive that holds any."""
    return any(_pieces([file]))


def rrf_tables(files: list[SourceFile]) -> Iterator[tuple[str, Stream, int]]:
    """The name, stream and number of fields of each table. Read one before asking for the next."""
    ordered = sorted(files, key=lambda f: (bool(_part(f.name)), Path(f.name).name.lower()))
    for (width, is_split), group in groupby(_pieces(ordered), lambda p: (p.width, bool(p.part))):
        if is_split:
            name = "MRCONSO.RRF" if width == NAMES_FIELDS else "MRREL.RRF"
            yield f"{name} (its parts, joined)", io.BufferedReader(_Joined(_in_turn(group))), width
        else:
            yield from ((piece.name, piece.stream, width) for piece in group)


def _in_turn(parts: Iterable[_Piece]) -> Iterator[Stream]:
    """The streams of the parts aa, ab and so on. A part that is there twice is read once."""
    due, name = "aa", ""
    for name, stream, _, part in parts:
        if part > due:
            raise FileError(f"the part .{due} is missing before {name}.")
        if part == due:
            yield stream
            due = "a" + chr(ord(part[1]) + 1)
    last = Path(name)
    if left_out := sorted(last.parent.glob(f"{last.name.partition('.')[0]}.???.{due}*")):
        problem = f"the part after {name}, {left_out[0].name}, was not given"
        raise FileError(f"{problem}. Load their folder.")
