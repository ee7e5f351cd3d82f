"""Fetching a hierarchy, or a part of one, from an endpoint as a Turtle file in memory."""

import json
from dataclasses import asdict, replace
from itertools import chain
from typing import Any, NamedTuple

from ontokit.errors import FileError, OptionError
from ontokit.io.http import Address
from ontokit.loading.downloads import cached_fetch
from ontokit.loading.endpoints.client import Endpoint
from ontokit.loading.endpoints.parts import ConceptSubset, members_of
from ontokit.loading.extraction import Extraction, edge_queries
from ontokit.loading.options import Access, Options
from ontokit.loading.relations import identify_relations, refuse_symmetric
from ontokit.loading.source_file import SourceFile
from ontokit.loading.turtle_writer import turtle_of
from ontokit.loading.vocabulary import Queryable, Vocabulary, choose_vocabulary
from ontokit.poset.draft import Draft
from ontokit.sparql import templates
from ontokit.util.messages import listing, prefix_errors, warn


class FetchedHierarchy(NamedTuple):
    """The fetched triples. ``options`` are those that remain to be applied to them."""

    file: SourceFile
    options: Options
    vocabulary: str
    notes: list[str]


def fetch_if_endpoint(url: str, options: Options, access: Access) -> FetchedHierarchy | None:
    """The hierarchy at a SPARQL endpoint, or None if the URL is not an endpoint."""
    address = Address(url, access.auth, access.timeout)

    def fetch() -> dict[str, bytes]:
        endpoint = Endpoint(address, options.graph)
        with prefix_errors(address.name):
            return _fetch(endpoint, options) if endpoint.is_endpoint() else {}

    parts = cached_fetch(access.max_age, fetch, address.url, asdict(options))
    if not parts:
        return None
    style, vocabulary, notes, warnings = json.loads(parts["about"])
    for warning in warnings:
        warn(f"{address.name}: {warning}")
    applied: dict[str, Any] = dict.fromkeys(("predicate", "edge_query", "graph", "scheme"))
    rest = replace(options, vocabulary=style, **applied)
    file = SourceFile(address.name, parts["triples"])
    return FetchedHierarchy(file, rest, vocabulary, notes + warnings)


def _fetch(endpoint: Endpoint, options: Options) -> dict[str, bytes]:
    if options.reason:
        raise OptionError("reason=True needs the ontology's file. An endpoint gives no axioms.")
    notes, warnings = list[str](), list[str]()
    vocabulary = _vocabulary(endpoint, options, notes)
    refuse_symmetric(endpoint, options)
    queries = edge_queries(endpoint, vocabulary, options, warnings)
    source: Queryable = endpoint
    if options.concepts or options.root:
        members = members_of(endpoint, vocabulary, options, list(chain(*queries.values())))
        source = ConceptSubset(endpoint, members)
    extraction = Extraction(source, vocabulary, options, notes)
    draft = extraction.run(queries)
    if options.relations:
        identify_relations(endpoint, draft, vocabulary.name == "skos")
    if lost := sorted(extraction.values("lost-edges")):
        warnings.append(f"Left out links from {listing(lost, 2)}, as the other end is not an IRI.")
    if options.root and not options.concepts:
        draft.outside_scheme |= set(chain(*chain(*draft.edges.values()))) - set(members)
    _drop_outsiders(draft)
    style = "skos" if vocabulary.name == "skos" else "owl"
    about = json.dumps([style, vocabulary.name, notes, list(dict.fromkeys(warnings))]).encode()
    return {"triples": turtle_of(draft, style), "about": about}


def _vocabulary(endpoint: Endpoint, options: Options, notes: list[str]) -> Vocabulary:
    """Choose the vocabulary. From ontokit's own server, take the poset that it compiled."""
    own = options.vocabulary, options.predicate, options.edge_query, options.graph, options.scheme
    is_plain = not any((*own, options.relations, options.pos))
    try:
        vocabulary = choose_vocabulary(endpoint, options, notes)
    except FileError:
        if not (endpoint.is_ontokit and is_plain):
            raise
    if endpoint.is_ontokit and is_plain:
        notes.clear()
        endpoint.graph, vocabulary = templates.POSET_GRAPH, Vocabulary.shipped("owl", options)
    return vocabulary


def _drop_outsiders(draft: Draft) -> None:
    """Drop what is outside the chosen part, and the names of everything that is no concept."""
    outside = draft.outside_scheme
    draft.declared -= outside
    for edges in draft.edges.values():
        edges[:] = filter(outside.isdisjoint, edges)
    kept = draft.declared.union(*chain(*draft.edges.values()))
    draft.labels = {iri: text for iri, text in draft.labels.items() if iri in kept}
    draft.notations = {iri: text for iri, text in draft.notations.items() if iri in kept}
    draft.obsolete = {iri: new for iri, new in draft.obsolete.items() if iri in kept}
    draft.senses = [sense for sense in draft.senses if sense[0] in kept]
    for entries in draft.further.values():
        entries[:] = [entry for entry in entries if entry[0] in kept]
    for rows in draft.facts.values():
        rows[:] = [row for row in rows if row[0] in kept]
