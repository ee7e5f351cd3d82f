"""What a user's argument stands for."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ontokit.errors import FileError, OptionError
from ontokit.io.compression import unpack
from ontokit.io.files import Stream, files_below, in_memory, open_file, split_sheet
from ontokit.io.nltk_data import find_package, need_package, read_member
from ontokit.loading.options import Access
from ontokit.terminologies.catalogue import FAMILIES, TERMINOLOGIES
from ontokit.util.messages import listing, suggestion, warn

CATALOG = "catalog-v001.xml"

_PACKED = r"(\.(gz|bz2|xz|zip))*$"
RDF_NAME = re.compile(
    r"\.(ttl|turtle|n3|ntriples|nt|nq|trig|rdfs?|owl|owx|ofn|omn|obo|skos|xml|json|jsonld)"
    + _PACKED,
    re.I,
)
TABLE_NAME = re.compile(r"\.(csv|tsv|txt|xlsx|parquet)" + _PACKED, re.IGNORECASE)


@dataclass(frozen=True)
class SourceFile:
    """A file on disk, or the bytes of one that cannot be read twice."""

    name: str
    content: Path | bytes
    sheet: str | None = None

    def open(self) -> Stream:
        content = self.content
        return in_memory(content) if isinstance(content, bytes) else open_file(content)

    def digest(self) -> str:
        with self.open() as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest() + (self.sheet or "")

    def members(self) -> Iterator[tuple[str, bytes]]:
        """The name and the unpacked bytes of each file in it that may hold a hierarchy."""
        with self.open() as stream:
            files = {name: member.read() for name, member in unpack(self.name, stream)}
        for name in list(files) if len(files) == 1 else _hierarchy_files(self.name, list(files)):
            yield name, files.pop(name)


class WordNetDatabase(SourceFile):
    """NLTK's ``wordnet`` package: a zip file or a folder."""

    def digest(self) -> str:
        from ontokit.loading.parsers.wordnet import FILES

        assert isinstance(self.content, Path)
        if not self.content.is_dir():
            return super().digest()
        files = b"".join(read_member(self.content, name) for name in FILES)
        return hashlib.sha256(files).hexdigest()

    def members(self) -> Iterator[tuple[str, bytes]]:
        from ontokit.loading.parsers.wordnet import wordnet_turtle

        assert isinstance(self.content, Path)
        yield self.name, wordnet_turtle(self.content)


def document_again(name: str, held: bytes | str, sheet: str | None) -> SourceFile:
    """A pickled document. A built-in one may lie elsewhere on this machine."""
    if isinstance(held, bytes):
        return SourceFile(name, held, sheet)
    if not (built_in := TERMINOLOGIES.get(name)):
        return SourceFile(name, Path(held), sheet)
    if built_in.nltk_package:
        return WordNetDatabase(name, find_package(built_in.nltk_package) or Path(held))
    return SourceFile(name, built_in.path)


def is_url(source: object) -> bool:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def documents_of(source: object, access: Access) -> list[SourceFile]:
    if isinstance(source, list | tuple | set | Iterator):
        parts = sorted(source, key=str) if isinstance(source, set) else list(source)
        if not parts or any(isinstance(part, tuple) for part in parts):
            raise OptionError("Give a list of sources. For a list of edges, use Poset.from_edges.")
        return [document for part in parts for document in documents_of(part, access)]
    if isinstance(source, str) and (built_in := TERMINOLOGIES.get(source)):
        if built_in.nltk_package:
            return [WordNetDatabase(source, need_package(built_in.nltk_package))]
        return [SourceFile(source, built_in.path)]
    if is_url(source):
        from ontokit.loading.http import download

        return [SourceFile(*download(str(source), access))]
    if isinstance(source, str | os.PathLike):
        return _on_disk(os.fspath(source))
    from ontokit.loading.objects import serialised

    return [SourceFile(*serialised(source))]


def _on_disk(given: str) -> list[SourceFile]:
    if given.startswith("file://"):
        from urllib.request import url2pathname

        given = url2pathname(given.removeprefix("file://"))
    name, sheet = split_sheet(given)
    path = Path(os.path.expanduser(name))  # noqa: PTH111
    if not name or (not os.path.exists(path) and not path.suffix and len(path.parts) < 2):  # noqa: PTH110
        if name in FAMILIES:
            members = " or ".join(FAMILIES[name].values())
            raise OptionError(f"{name} stands for several hierarchies. Here, name {members}.")
        known = list(TERMINOLOGIES)
        raise FileError(
            f"{name or 'An empty name'}: no such file or built-in ontology."
            f"{suggestion(name, known)} The built-in ones are: {', '.join(known)}."
        )
    if os.path.isdir(path):  # noqa: PTH112
        files = list(map(str, files_below([path], (".", "~$"))))
        return [SourceFile(file, Path(file).resolve()) for file in _hierarchy_files(name, files)]
    with open_file(name) as stream:
        return [SourceFile(given, path.resolve() if path.is_file() else stream.read(), sheet)]


def _hierarchy_files(container: str, names: list[str]) -> list[str]:
    """Of the files in a folder or archive, the ontologies, or failing those the tables."""
    names = [
        n
        for n in names
        if not re.fullmatch(r"(catalog-v\d+|readme|licen[cs]e)\.\w+", Path(n).name, re.I)
    ]
    if umls := [
        n for n in names if re.fullmatch(r"MR(CONSO|REL)\.RRF" + _PACKED, Path(n).name, re.I)
    ]:
        return umls
    ontologies = [n for n in names if RDF_NAME.search(n) or n.lower().endswith(".zip")]
    tables = [n for n in names if TABLE_NAME.search(n) and n not in ontologies]
    if not ontologies and not tables:
        raise FileError(f"{container}: holds no file with the extension of an ontology or a table.")
    if ontologies and tables:
        warn(f"{container}: read its ontologies, but not {listing(Path(n).name for n in tables)}.")
    return ontologies or tables
