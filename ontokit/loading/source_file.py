"""One file of a source, on disk or in memory."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ontokit.io.compression import unpack
from ontokit.io.files import Stream, in_memory, open_file
from ontokit.io.nltk_data import read_member


@dataclass(frozen=True)
class SourceFile:
    """A file on disk, or the bytes of one that cannot be read twice. It may be an archive."""

    name: str
    content: Path | bytes
    sheet: str | None = None

    def _open(self) -> Stream:
        content = self.content
        return in_memory(content) if isinstance(content, bytes) else open_file(content)

    def digest(self) -> str:
        """A hash of the content, for the cache's key."""
        with self._open() as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest() + (self.sheet or "")

    def streams(self) -> Iterator[tuple[str, Stream]]:
        """The name and decompressed stream of the file, or of each member if it is an archive."""
        with self._open() as stream:
            yield from unpack(self.name, stream)


class WordNetDatabase(SourceFile):
    """NLTK's ``wordnet`` package: a zip file, or a directory of which four files are used."""

    content: Path

    def digest(self) -> str:
        if not self.content.is_dir():
            return super().digest()
        names = ("data.noun", "index.noun", "data.verb", "index.verb")
        return hashlib.sha256(b"".join(read_member(self.content, n) for n in names)).hexdigest()
