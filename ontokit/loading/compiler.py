"""Compiling a source: parse its files and imports, extract a draft, and build the poset."""

import json
from dataclasses import replace

import pyoxigraph as ox

from ontokit.errors import OptionError
from ontokit.loading.cache import Entry
from ontokit.loading.direct import DirectExtraction, needs_rdf, relations_store
from ontokit.loading.extraction import Extraction, edge_queries
from ontokit.loading.imports import ImportResolver, is_standard
from ontokit.loading.options import TABLE_OPTIONS, Options
from ontokit.loading.origin import LoadedSource
from ontokit.loading.reasoning import add_inferences
from ontokit.loading.redundancy import redundancy_remark
from ontokit.loading.relations import (
    identify_relations,
    no_edge_notes,
    refuse_reversed,
    refuse_symmetric,
    with_followed_relations,
)
from ontokit.loading.triple_reader import TripleReader
from ontokit.loading.vocabulary import (
    LocalStore,
    Vocabulary,
    choose_vocabulary,
    common_query,
    edges_hint,
)
from ontokit.poset import Poset
from ontokit.poset.build import build
from ontokit.poset.dag import FullHierarchy
from ontokit.poset.facts import NAME_KINDS
from ontokit.util.languages import main_language
from ontokit.util.messages import collect_warnings, listing, prefix_errors, quote, warn


def compile_hierarchy(origin: LoadedSource) -> tuple[Entry, ox.Store | None]:
    """Parse the source and build its poset.

    Returns the cache entry and the RDF store, or None if not all the triples were made.
    """
    options, given = origin.options, len(origin.files)
    may_use_any_triple = options.predicate or options.edge_query or options.relations
    reader = TripleReader(options, hierarchy_only=not may_use_any_triple)
    with collect_warnings() as warnings:
        reader.add(origin.files)
        reader.join()
        if "scheme" in reader.applied:
            options = replace(options, scheme=None)
        if reader.only_draft and not needs_rdf(reader.only_draft, options):
            store = relations_store(reader.only_draft, options)
            imports, missing = dict[str, str | None](), list[str]()
        else:
            store = LocalStore(reader.store)
            imports, missing = _read_imports(origin, reader)
        if len(origin.files) > given:  # A table's ids may name imported concepts.
            reader.join()
        with prefix_errors(origin.name):
            unused = [name for name in TABLE_OPTIONS if getattr(options, name)]
            if unused and "table" not in reader.syntaxes:
                raise OptionError(f"{unused[0]}= is for tables, and this is {reader.syntaxes[0]}.")
            options = with_followed_relations(store, options)
            refuse_symmetric(store, options)
            vocabulary, rivals = Vocabulary.shipped("owl", options), list[str]()
            if not reader.only_draft:
                vocabulary = choose_vocabulary(store, options, rivals)
            notes = origin.notes + reader.notes + rivals + no_edge_notes(store, options)
            if rivals and given > 1:  # Then one of the sources may have given nothing.
                remedy = "`ontokit convert` can unify them."
                warn(f"{origin.name}: read as {vocabulary.name}. {rivals[0]} {remedy}")
            extraction = Extraction(store, vocabulary, options, notes, known=reader.direct_facts)
            if reader.only_draft:
                extraction = DirectExtraction(store, vocabulary, options, notes, reader.only_draft)
            draft = extraction.run(edge_queries(store, vocabulary, options))
            identify_relations(store, draft, vocabulary.name == "skos")
            refuse_reversed(draft, options)
            _warn_of_lost_edges(origin.name, extraction)
            # These sources choose a language as they are read, and their labels have no tags.
            has_chosen = "language" in reader.applied or {"table", "RRF"} & set(reader.syntaxes)
            if not (origin.vocabulary or has_chosen):
                _check_language(origin.name, extraction)
            if options.reason:
                if vocabulary.name != "owl":
                    raise OptionError(f"reason=True is for OWL, and this is {vocabulary.name}.")
                add_inferences(reader.store, draft)
            dag, names, relations, report = build(
                draft,
                iri_ids=options.ids == "iri",
                root=options.root,
                concepts=options.concepts,
                reduce=options.reduce,
                whole=FullHierarchy(options.root_count, options.max_depth)
                if options.concepts
                else None,
            )
            if not options.reduce and (remark := redundancy_remark(dag)):
                if origin.vocabulary:  # A file's edges are as its author wrote them.
                    warn(f"{origin.name}: {remark}")
                else:
                    notes.append(remark)
    poset = Poset(dag, names, relations)
    report.syntax = ["SPARQL endpoint"] if origin.vocabulary else list(reader.syntaxes)
    report.vocabulary = origin.vocabulary or (vocabulary.name if reader.has_rdf else "")
    report.imports = [file.name for file in origin.files[given:]]
    report.notes, report.warnings = (
        list(dict.fromkeys(notes + report.notes)),
        list(dict.fromkeys(warnings)),
    )
    report.missing_imports, report.fingerprint = missing, poset.fingerprint
    if reader.only_draft:
        origin.keep_copies()
    entry = Entry(poset, json.dumps(vars(report)).encode(), imports)
    return entry, None if reader.has_skipped or reader.only_draft else reader.store


def _warn_of_lost_edges(name: str, extraction: Extraction) -> None:
    draft, options = extraction.draft, extraction.options
    if others := extraction.values("named-relations").difference(options.relations):
        warn(f"{name}: left out the edges of {listing(sorted(others))}. relations= keeps them.")
    has_edges = any(draft.edges.values()) or draft.equivalent or options.reason
    if lost := sorted(extraction.values("lost-edges")):
        warn(f"{name}: left out links from {listing(lost, 2)}, as the other end is not an IRI.")
    elif len(draft.declared) > 1 and not has_edges:
        warn(f"{name}: has concepts, but no edge between them.{edges_hint(extraction.source)}")


def _check_language(name: str, extraction: Extraction) -> None:
    language = extraction.options.language
    if main_language(language) == Options().language:
        return
    facts = extraction.draft.facts
    tags = {main_language(tag) for kind in NAME_KINDS for _, _, tag in facts.get(kind, ())}
    tags |= {main_language(row[1].language or "") for row in extraction.rows("senses")}
    if not any(tags):
        warn(f"{name}: language={quote(language)} has no effect, as no label has a language tag.")
    elif main_language(language) not in tags:
        found = listing(sorted(tags - {""}), 20)
        extraction.notes.append(f"No label is in {quote(language)}. They are in {found}.")


def _read_imports(
    origin: LoadedSource, reader: TripleReader
) -> tuple[dict[str, str | None], list[str]]:
    """Read the imports that are on disk. Returns each import's digest, and the missing imports."""

    def pending() -> dict[str, bool]:
        rows = LocalStore(reader.store).rows(common_query("imports"))
        return {iri.value: declared.value == "true" for iri, declared in rows}

    resolver, tried = ImportResolver(origin.files), dict[str, str | None]()
    while origin.options.imports and (untried := sorted(pending().keys() - tried.keys())):
        file = resolver.resolve(untried[0])
        tried[untried[0]] = file.digest() if file else None
        if file and origin.add(file):
            reader.add([file])
    missing = sorted(iri for iri, declared in pending().items() if not (declared or tried.get(iri)))
    if origin.options.imports and (needed := [iri for iri in missing if not is_standard(iri)]):
        warn(
            f"{origin.name}: found no file for the imports {listing(needed, 2)}, and nothing is "
            "fetched. Put them beside it, or name them as further sources."
        )
    return tried, missing
