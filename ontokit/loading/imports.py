"""Finding imported ontologies on disk. Nothing is fetched."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from ontokit.errors import OntokitError
from ontokit.loading.source_file import SourceFile
from ontokit.loading.sources import has_ontology_extension
from ontokit.sparql.templates import PREFIXES
from ontokit.util.messages import prefix_errors

CATALOG = "catalog-v001.xml"  # Protégé writes it, to map imports to local files.

# Where each syntax gives the IRI of the ontology in a file.
_OWN_IRI = re.compile(
    rb"""(?:xml:base|ontologyIRI|versionIRI|<owl:Ontology\s+rdf:about|versionIRI\s+rdf:resource)\s*=\s*["']([^"']+)"""
    rb"|<([^<>\s]+)>\s+(?:a|rdf:type|<[^>]*#type>)\s+(?:owl:Ontology|<[^>]*owl#Ontology>)"
    rb"|(?:Ontology[(:]|@base|owl:versionIRI)\s*<([^>]+)>"
)
_STANDARD = r"www\.w3\.org/(2004/02/skos|2008/05/skos-xl|2002/07/owl|2000/01/rdf)|purl\.org/dc/"


def is_standard(iri: str) -> bool:
    """Whether an import is a vocabulary of properties, such as SKOS, that holds no hierarchy."""
    return bool(re.match(f"https?://({_STANDARD})", iri))


class ImportResolver:
    """Finds an import's file in the directories of the files that are loaded so far.

    It tries the catalog, then the file name at the end of the IRI, then the IRIs that files
    declare.
    """

    def __init__(self, files: Iterable[SourceFile]) -> None:
        self.loaded = [file.content for file in files if isinstance(file.content, Path)]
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
            unprefixed = re.sub(rb"(</?)[\w.-]+:", rb"\1", checked_xml(data))
        for entry in ElementTree.fromstring(unprefixed).iter():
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
        """For ``.../imports/go.owl``, try ``imports/go.owl`` and ``go.owl``, also compressed."""
        path = unquote(re.split("[?#]", iri)[0]).replace("\0", "")
        parts = [part for part in path.split("/") if part.strip(".")]
        if parts and has_ontology_extension(parts[-1]):
            for depth in (2, 1):
                for suffix in ("", ".gz", ".bz2", ".xz", ".zip"):
                    yield folder / ("/".join(parts[-depth:]) + suffix)

    def _by_content(self, folder: Path, iri: str) -> Iterator[Path]:
        siblings = sorted(path for path in folder.iterdir() if has_ontology_extension(path.name))
        for path in (*self.loaded, *siblings):
            if path not in self._own_iris:
                self._own_iris[path] = _own_iris(path) if path.is_file() else set()
            if _bare(iri) in self._own_iris[path]:
                yield path


def _bare(iri: str) -> str:
    return iri.rstrip("#/")


def _own_iris(path: Path) -> set[str]:
    """The IRIs that the start of a file gives for its own ontology."""
    with suppress(OntokitError):
        for _, stream in SourceFile(str(path), path).streams():
            head = stream.read(1 << 16).replace(b"\0", b"")  # Without zeros, UTF-16 matches too.
            if obo := re.search(rb"(?m)^ontology: *(\S+?)(\.obo|\.owl)?\s", head):
                stem = PREFIXES["obo"] + obo[1].decode(errors="replace")
                return {f"{stem}.obo", f"{stem}.owl"}
            found = _OWN_IRI.findall(re.sub(rb"<owl:imports>\s*<owl:Ontology[^>]*>", b"", head))
            return {_bare(b"".join(groups).decode(errors="replace")) for groups in found}
    return set()
