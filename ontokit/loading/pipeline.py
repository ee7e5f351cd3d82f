"""From a source to a compiled hierarchy, by way of the cache."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING

from ontokit.errors import FileError, OptionError
from ontokit.loading import cache
from ontokit.loading.imports import Resolver, is_standard
from ontokit.loading.options import TABLE_OPTIONS, Access, Options
from ontokit.loading.sources import SourceFile, documents_of, is_url
from ontokit.poset import Poset
from ontokit.poset.build import build
from ontokit.poset.dag import Whole
from ontokit.util.memory import gc_paused
from ontokit.util.messages import collect_warnings, listing, prefix_errors, warn

if TYPE_CHECKING:
    import pyoxigraph as ox

    from ontokit.loading.reading import TripleReader
    from ontokit.loading.vocabulary import Local, Vocabulary
    from ontokit.poset.draft import Draft


@dataclass
class Origin:
    """Where an ontology's triples come from, so that they can be read when they are needed."""

    name: str
    documents: list[SourceFile]
    options: Options
    digests: list[str] = field(default_factory=list)
    vocabulary: str | None = None  # An endpoint's, which its fetched triples no longer show.
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, source: object, options: Options, access: Access) -> Origin:
        if isinstance(source, list | tuple) and len(source) == 1 and is_url(source[0]):
            source = source[0]
        origin = None
        if is_url(source):
            from ontokit.loading.endpoints.fetching import fetch_if_endpoint

            if found := fetch_if_endpoint(str(source), options, access):
                name, documents = found.document.name, [found.document]
                origin = cls(name, documents, found.options, [], found.vocabulary, found.notes)
        if origin is None:
            documents = documents_of(source, access)
            names = [document.name for document in documents]
            name = ", ".join(names) if len(names) < 4 else f"{names[0]} and {len(names) - 1} more"
            origin = cls(name, documents, options)
        origin.digests = [document.digest() for document in origin.documents]
        return origin

    def add(self, document: SourceFile) -> bool:
        """Add an imported document, unless it is here already."""
        if is_new := document.digest() not in self.digests:
            self.documents.append(document)
            self.digests.append(document.digest())
        return is_new

    def read_again(self) -> ox.Store:
        from ontokit.loading.reading import TripleReader

        for document, digest in zip(self.documents, self.digests, strict=True):
            if document.digest() != digest:
                raise FileError(f"{document.name}: changed since it was loaded. Load it again.")
        with collect_warnings():  # The load has warned already.
            return TripleReader(self.options).read(self.documents)


def compiled(origin: Origin, use_cache: bool) -> tuple[cache.Entry, ox.Store | None]:
    """The hierarchy, and the store if all triples were read. Imports are added to ``origin``."""
    key = cache.key_for(origin.digests, asdict(origin.options), origin.vocabulary, origin.notes)
    if use_cache and (entry := cache.read(key)):
        resolver = Resolver(origin.documents)
        found = {iri: resolver.resolve(iri) for iri in entry.imports}
        if {
            iri: document and document.digest() for iri, document in found.items()
        } == entry.imports:
            for document in filter(None, found.values()):
                origin.add(document)
            return entry, None
    with gc_paused():
        entry, store = _compile(origin)
    if use_cache:
        cache.write(key, entry)
    return entry, store


def _compile(origin: Origin) -> tuple[cache.Entry, ox.Store | None]:
    from ontokit.loading.extraction import Extraction, edge_queries
    from ontokit.loading.reading import TripleReader
    from ontokit.loading.vocabulary import Local, choose

    options, given = origin.options, len(origin.documents)
    reader = TripleReader(
        options, lean=not (options.predicate or options.edge_query or options.relations)
    )
    with collect_warnings() as warnings:
        store = reader.read(origin.documents)
        imports, missing = _read_imports(origin, reader)
        with prefix_errors(origin.name):
            unused = [name for name in TABLE_OPTIONS if getattr(options, name)]
            if unused and "table" not in reader.syntaxes:
                raise OptionError(f"{unused[0]}= is for tables, and this is {reader.syntaxes[0]}.")
            asker, notes = Local(store), origin.notes + reader.notes
            vocabulary = choose(asker, options, rivals := list[str]())
            notes += rivals
            if rivals and given > 1:  # Then one of the sources may have given nothing.
                warn(
                    f"{origin.name}: read as {vocabulary.name}. {rivals[0]} `ontokit convert` can "
                    "unify them."
                )
            draft = Extraction(asker, vocabulary, options, notes).run(
                edge_queries(asker, vocabulary, options)
            )
            _warn_of_lost_edges(origin.name, asker, vocabulary, draft, options)
            if options.reason:
                if vocabulary.name != "owl":
                    raise OptionError(f"reason=True is for OWL, and this is {vocabulary.name}.")
                from ontokit.loading.reasoning import add_inferences

                add_inferences(store, draft)
            dag, names, relations, report = build(
                draft,
                iri_ids=options.ids == "iri",
                root=options.root,
                concepts=options.concepts,
                reduce=options.reduce,
                whole=Whole(options.root_count, options.max_depth) if options.concepts else None,
            )
    poset = Poset(dag, names, relations)
    report.syntax = ["SPARQL endpoint"] if origin.vocabulary else reader.syntaxes
    report.vocabulary = origin.vocabulary or (
        "" if reader.syntaxes == ["table"] else vocabulary.name
    )
    report.imports = [document.name for document in origin.documents[given:]]
    report.missing_imports, report.notes, report.warnings = (
        missing,
        list(dict.fromkeys(notes)),
        warnings,
    )
    report.fingerprint = poset.fingerprint
    return cache.Entry(
        poset, json.dumps(report.to_dict()).encode(), imports
    ), None if reader.has_skipped else store


def _warn_of_lost_edges(
    name: str, asker: Local, vocabulary: Vocabulary, draft: Draft, options: Options
) -> None:
    from ontokit.loading.vocabulary import common, what_is_there

    others = {row[0].value for row in asker.rows(common("named-relations"))}
    if others := others.difference(options.relations):
        warn(f"{name}: left out the edges of {listing(sorted(others))}. relations= keeps them.")
    query = vocabulary.query("lost-edges")
    if lost := sorted({row[0].value for row in asker.rows(query)} if query else ()):
        warn(f"{name}: left out links from {listing(lost, 2)}, as the other end is not an IRI.")
    elif len(draft.declared) > 1 and not (
        any(draft.edges.values()) or draft.equivalent or options.reason
    ):
        warn(f"{name}: has concepts, but no edge between them.{what_is_there(asker)}")


def _read_imports(origin: Origin, reader: TripleReader) -> tuple[dict[str, str | None], list[str]]:
    """The digest of the file that each import led to, and the imports that are not there."""
    from ontokit.loading.vocabulary import Local, common

    def pending() -> dict[str, bool]:
        rows = Local(reader.store).rows(common("imports"))
        return {iri.value: declared.value == "true" for iri, declared in rows}

    resolver, tried = Resolver(origin.documents), dict[str, str | None]()
    while origin.options.imports and (fresh := sorted(pending().keys() - tried.keys())):
        document = resolver.resolve(fresh[0])
        tried[fresh[0]] = document.digest() if document else None
        if document and origin.add(document):
            reader.read([document])
    missing = sorted(iri for iri, declared in pending().items() if not (declared or tried.get(iri)))
    if origin.options.imports and (needed := [iri for iri in missing if not is_standard(iri)]):
        warn(
            f"{origin.name}: found no file for the imports {listing(needed, 2)}, and nothing is "
            "fetched. Put them beside it, or name them as further sources."
        )
    return tried, missing
