"""Finding imported ontologies on disk. Nothing is fetched."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from ontokit.errors import OntokitError
from ontokit.io.compression import unpack
from ontokit.io.files import open_file
from ontokit.loading.sources import CATALOG, RDF_NAME, SourceFile
from ontokit.sparql.templates import PREFIXES
from ontokit.util.messages import prefix_errors

HEAD_BYTES = 1 << 16

# Where each syntax gives the IRI of the ontology in a file.
_OWN_IRI = re.compile(
    rb"""(?:xml:base|ontologyIRI|versionIRI|<owl:Ontology\s+rdf:about|versionIRI\s+rdf:resource)\s*=\s*["']([^"']+)"""
    rb"|<([^<>\s]+)>\s+(?:a|rdf:type|<[^>]*#type>)\s+(?:owl:Ontology|<[^>]*owl#Ontology>)"
    rb"|(?:Ontology[(:]|@base|owl:versionIRI)\s*<([^>]+)>"
)
# Vocabularies that are imported for their properties, and hold no part of a hierarchy.
_STANDARD = re.compile(
    r"https?://(www\.w3\.org/(2004/02/skos|2008/05/skos-xl|2002/07/owl|2000/01/rdf)|purl\.org/dc/)"
)


def is_standard(iri: str) -> bool:
    return bool(_STANDARD.match(iri))


class Resolver:
    """Looks in the folders of the documents so far: in the catalog, by name, then by content."""

    def __init__(self, documents: Iterable[SourceFile]) -> None:
        self.loaded = [d.content for d in documents if isinstance(d.content, Path)]
        self._own_iris: dict[Path, set[str]] = {}

    def resolve(self, iri: str) -> SourceFile | None:
        folders = list(dict.fromkeys(path.parent for path in self.loaded))
        for find in (self._in_catalog, self._by_name, self._by_content):
            for folder in folders:
                with suppress(OSError):
                    if path := next((p for p in find(folder, iri) if p.is_file()), None):
                        self.loaded.append(path.resolve())
                        return SourceFile(str(path), path.resolve())
        return None

    def _in_catalog(self, folder: Path, iri: str) -> Iterator[Path]:
        if not (folder / CATALOG).is_file():
            return
        from xml.etree import ElementTree

        from ontokit.loading.xml_check import as_utf8, checked_xml

        name = str(folder / CATALOG)
        data = as_utf8(name, (folder / CATALOG).read_bytes())
        with prefix_errors(name):
            entries = ElementTree.fromstring(
                re.sub(rb"(</?)[\w.-]+:", rb"\1", checked_xml(data))
            ).iter()
        for entry in entries:
            start = entry.get("uriStartString")
            if _bare(entry.get("name", "")) == _bare(iri):
                target = entry.get("uri", "")
            elif start and iri.startswith(start):
                target = entry.get("rewritePrefix", "") + iri.removeprefix(start)
            else:
                continue
            if not target.startswith(("http:", "https:")):
                yield folder / unquote(re.sub("^file:(//)?", "", target))

    def _by_name(self, folder: Path, iri: str) -> Iterator[Path]:
        """``.../imports/go.owl`` is ``imports/go.owl`` or ``go.owl``, packed or not."""
        parts = [
            part
            for part in unquote(re.split("[?#]", iri)[0]).replace("\0", "").split("/")
            if part.strip(".")
        ]
        if parts and RDF_NAME.search(parts[-1]):
            for depth in (2, 1):
                for packed in ("", ".gz", ".bz2", ".xz", ".zip"):
                    yield folder / ("/".join(parts[-depth:]) + packed)

    def _by_content(self, folder: Path, iri: str) -> Iterator[Path]:
        siblings = sorted(path for path in folder.iterdir() if RDF_NAME.search(path.name))
        for path in (*self.loaded, *siblings):
            if path not in self._own_iris:
                self._own_iris[path] = _own_iris(path) if path.is_file() else set()
            if _bare(iri) in self._own_iris[path]:
                yield path


def _bare(iri: str) -> str:
    return iri.rstrip("#/")


def _own_iris(path: Path) -> set[str]:
    with suppress(OntokitError), open_file(path) as stream:
        for _, member in unpack(str(path), stream):
            head = member.read(HEAD_BYTES).replace(b"\0", b"")  # Which makes UTF-16 readable.
            if obo := re.search(rb"(?m)^ontology: *(\S+?)(\.obo|\.owl)?\s", head):
                return {
                    f"{PREFIXES['obo']}{obo[1].decode(errors='replace')}.{end}"
                    for end in ("obo", "owl")
                }
            head = re.sub(rb"<owl:imports>\s*<owl:Ontology[^>]*>", b"", head)
            return {
                _bare(b"".join(groups).decode(errors="replace"))
                for groups in _OWN_IRI.findall(head)
            }
    return set()
