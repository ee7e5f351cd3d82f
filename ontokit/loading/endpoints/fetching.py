"""A hierarchy, or a part of one, from an endpoint, as triples that are then read like a file's."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from typing import Any

from ontokit.errors import FileError, OptionError, UnknownConceptError
from ontokit.loading.endpoints.client import Endpoint
from ontokit.loading.extraction import Extraction, edge_queries
from ontokit.loading.http import Address, remembered
from ontokit.loading.options import Access, Options
from ontokit.loading.sources import SourceFile
from ontokit.loading.triples import turtle_of
from ontokit.loading.vocabulary import Asker, Vocabulary, choose
from ontokit.poset.draft import Draft
from ontokit.sparql import templates
from ontokit.util.arrays import spans
from ontokit.util.messages import prefix_errors, quote
from ontokit.util.progress import PROGRESS_DELAY, progress

VALUES_PER_QUERY = 1_000

_IRI = re.compile(r"(https?://|urn:)\S+")


@dataclass(frozen=True)
class Fetched:
    """``options`` are those that remain to be applied to the document."""

    document: SourceFile
    options: Options
    vocabulary: str
    notes: list[str]


def fetch_if_endpoint(url: str, options: Options, access: Access) -> Fetched | None:
    address = Address(url, access)

    def fetch() -> dict[str, bytes]:
        endpoint = Endpoint(address, options.graph)
        with prefix_errors(address.name):
            return _fetch(endpoint, options) if endpoint.is_there() else {}

    parts = remembered(access, fetch, address.url, asdict(options))
    if not parts:
        return None
    style, vocabulary, notes = json.loads(parts["about"])
    rest = replace(
        options, vocabulary=style, predicate=None, edge_query=None, graph=None, scheme=None
    )
    return Fetched(SourceFile(address.name, parts["triples"]), rest, vocabulary, notes)


def _fetch(endpoint: Endpoint, options: Options) -> dict[str, bytes]:
    if options.reason:
        raise OptionError(
            "reason=True needs the ontology's file. An endpoint's axioms are not fetched."
        )
    notes: list[str] = []
    vocabulary = _vocabulary(endpoint, options, notes)
    queries = edge_queries(endpoint, vocabulary, options)
    asker: Asker = endpoint
    if options.concepts or options.root:
        asker = _Part(
            endpoint, _members(endpoint, vocabulary, options, list(chain(*queries.values())))
        )
    draft = Extraction(asker, vocabulary, options, notes).run(queries)
    if options.root and isinstance(asker, _Part) and not options.concepts:
        draft.outside_scheme |= set(chain(*chain(*draft.edges.values()))) - set(asker.members)
    _keep_concepts(draft)
    style = "skos" if vocabulary.name == "skos" else "owl"
    return {
        "triples": turtle_of(draft, style),
        "about": json.dumps([style, vocabulary.name, notes]).encode(),
    }


def _vocabulary(endpoint: Endpoint, options: Options, notes: list[str]) -> Vocabulary:
    """A served ontology gives the poset that it has, whatever options that was loaded with."""
    own = options.vocabulary, options.predicate, options.edge_query, options.graph, options.scheme
    is_plain = not any((*own, options.relations, options.pos))
    try:
        vocabulary = choose(endpoint, options, notes)
    except FileError:
        if not (endpoint.is_ontokit and is_plain):
            raise
    if endpoint.is_ontokit and is_plain:
        notes.clear()
        endpoint.graph, vocabulary = templates.POSET_GRAPH, Vocabulary.shipped("owl", options)
    return vocabulary


def _keep_concepts(draft: Draft) -> None:
    """Drop what is outside the chosen part, and the names of all that is no concept."""
    outside = draft.outside_scheme
    draft.declared -= outside
    draft.edges = {
        name: [e for e in edges if outside.isdisjoint(e)] for name, edges in draft.edges.items()
    }
    kept = draft.declared.union(*chain(*draft.edges.values()))
    draft.labels = {iri: text for iri, text in draft.labels.items() if iri in kept}
    draft.notations = {iri: text for iri, text in draft.notations.items() if iri in kept}
    draft.senses = [sense for sense in draft.senses if sense[0] in kept]
    draft.further = {
        kind: [e for e in entries if e[0] in kept] for kind, entries in draft.further.items()
    }


def _for_each(endpoint: Endpoint, query: str, variable: str, iris: Sequence[str]) -> Iterator[Any]:
    with progress("Fetching", len(iris), PROGRESS_DELAY) as advance:
        for span in spans(len(iris), VALUES_PER_QUERY):
            yield from endpoint.rows(templates.restricted(query, variable, iris[span]))
            advance(span.stop - span.start)


@dataclass(frozen=True)
class _Part:
    """Answers each query for these concepts alone, as values of its first variable."""

    endpoint: Endpoint
    members: list[str]

    def rows(self, query: str) -> Iterable[Any]:
        return list(_for_each(self.endpoint, query, templates.variables_of(query)[0], self.members))

    def first(self, query: str, most: int) -> list[Any]:
        return self.endpoint.first(query, most)


def _members(
    endpoint: Endpoint, vocabulary: Vocabulary, options: Options, edges: list[str]
) -> list[str]:
    """All that lies above the concepts, or else below the roots.

    The closure query finds nearly all at once. Definitions and other relations are then followed
    step by step.
    """
    upward = bool(options.concepts)

    def reached(query: str | None, iris: set[str], forward: bool = upward) -> set[str]:
        start, end = (0, 1) if forward else (1, 0)
        if not query:
            return set()
        rows = _for_each(endpoint, query, templates.variables_of(query)[start], sorted(iris))
        return {row[end].value for row in rows if row[end] and row[end].is_iri}

    names = options.concepts or options.root
    found = {iri for name in names for iri in _named(endpoint, vocabulary, name, options.language)}
    steps = [*edges, vocabulary.query("equivalents"), *([vocabulary.query("obsolete")] * upward)]
    fresh = found = found | reached(vocabulary.query("closure"), found)
    while fresh:
        fresh = set().union(*(reached(query, fresh) for query in steps)) - found
        found = found | fresh
    # Data may still hold the obsolete ids that these have replaced.
    return sorted(found | reached(vocabulary.query("obsolete"), found, forward=False))


def _named(endpoint: Endpoint, vocabulary: Vocabulary, name: str, language: str) -> list[str]:
    """What a name may mean. If that is several concepts, building the poset says so."""
    if _IRI.fullmatch(name):
        return [name]
    text, tag = templates.literal(name), re.sub(r"[^A-Za-z0-9]+", "-", language).strip("-") or "en"
    queries = [vocabulary.query("find", name=text, tagged_name=f"{text}@{tag}") or ""]
    if vocabulary.name != "wikidata":  # A scan of all edges, which is too much there.
        queries.append(templates.wrapped("ending", vocabulary.query("edges") or "", name=text))
    for query in queries:
        if found := [row[0].value for row in endpoint.rows(query)]:
            return found
    raise UnknownConceptError(f"Unknown concept {quote(name)}. Give its IRI, id or exact label.")
