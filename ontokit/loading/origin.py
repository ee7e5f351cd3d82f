"""The record of which files an ontology was loaded from, and with which options."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ontokit.errors import FileError
from ontokit.loading.options import Access, Options
from ontokit.loading.source_file import SourceFile
from ontokit.loading.sources import is_url, source_files
from ontokit.util.messages import collect_warnings

if TYPE_CHECKING:
    import pyoxigraph as ox

MAX_COPIED_BYTES = 1 << 28


@dataclass
class LoadedSource:
    """A source's files and their digests, kept so that its triples can be read again later."""

    name: str
    files: list[SourceFile]
    options: Options
    digests: list[str]
    vocabulary: str | None = None  # An endpoint's, which its fetched triples no longer show.
    notes: list[str] = field(default_factory=list)
    copies: list[SourceFile] = field(default_factory=list)  # ``files``, held in memory.

    @classmethod
    def of(cls, source: object, options: Options, access: Access) -> LoadedSource:
        """Find the files of a source. A URL is fetched here."""
        if isinstance(source, list | tuple) and len(source) == 1 and is_url(source[0]):
            source = source[0]
        if is_url(source):
            from ontokit.loading.endpoints.fetching import fetch_if_endpoint

            if fetched := fetch_if_endpoint(str(source), options, access):
                file, options, vocabulary, notes = fetched
                return cls(file.name, [file], options, [file.digest()], vocabulary, notes)
        files = source_files(source, access)
        names = [file.name for file in files]
        name = ", ".join(names) if len(names) < 4 else f"{names[0]} and {len(names) - 1} more"
        return cls(name, files, options, [file.digest() for file in files])

    def add(self, file: SourceFile) -> bool:
        """Add an imported file. Returns False if its content is here already."""
        if is_new := (digest := file.digest()) not in self.digests:
            self.files.append(file)
            self.digests.append(digest)
        return is_new

    def keep_copies(self) -> None:
        """Hold the files in memory unless they are large, so that they may be deleted or edited."""
        paths = [file.content for file in self.files if isinstance(file.content, Path)]
        is_plain = all(path.is_file() for path in paths)
        if is_plain and sum(path.stat().st_size for path in paths) <= MAX_COPIED_BYTES:
            self.copies = [
                replace(f, content=f.content.read_bytes()) if isinstance(f.content, Path) else f
                for f in self.files
            ]

    def read_again(self) -> ox.Store:
        """All the triples, from files that must not have changed since the load."""
        from ontokit.loading.triple_reader import TripleReader

        files = self.copies or self.files
        for file, digest in zip(files, self.digests, strict=True):
            if file.digest() != digest:
                raise FileError(f"{file.name}: changed since it was loaded. Load it again.")
        with collect_warnings():  # The load has warned already.
            return TripleReader(self.options).read(files)
