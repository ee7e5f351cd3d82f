"""Fetching a hierarchy, or a part of one, from an endpoint as a Turtle file in memory."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

from ontokit.errors import FileError, OptionError, UnknownConceptError
from ontokit.io.http import Address
from ontokit.loading.downloads import cached_fetch
from ontokit.loading.endpoints.client import Endpoint
from ontokit.loading.extraction import Extraction, edge_queries
from ontokit.loading.options import Access, Options
from ontokit.loading.source_file import SourceFile
from ontokit.loading.turtle_writer import turtle_of
from ontokit.loading.vocabulary import Queryable, Vocabulary, choose_vocabulary
from ontokit.poset.draft import Draft
from ontokit.sparql import templates
from ontokit.util.arrays import spans
from ontokit.util.messages import prefix_errors, quote
from ontokit.util.progress import PROGRESS_DELAY, progress

VALUES_PER_QUERY = 1_000

_IRI = re.compile(r"(https?://|urn:)\S+")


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
    style, vocabulary, notes = json.loads(parts["about"])
    applied: dict[str, Any] = dict.fromkeys(("predicate", "edge_query", "graph", "scheme"))
    rest = replace(options, vocabulary=style, **applied)
    return FetchedHierarchy(SourceFile(address.name, parts["triples"]), rest, vocabulary, notes)


def _fetch(endpoint: Endpoint, options: Options) -> dict[str, bytes]:
    if options.reason:
        raise OptionError("reason=True needs the ontology's file. An endpoint gives no axioms.")
    notes: list[str] = []
    vocabulary = _vocabulary(endpoint, options, notes)
    queries = edge_queries(endpoint, vocabulary, options)
    source: Queryable = endpoint
    if options.concepts or options.root:
        members = _members(endpoint, vocabulary, options, list(chain(*queries.values())))
        source = _ConceptSubset(endpoint, members)
    draft = Extraction(source, vocabulary, options, notes).run(queries)
    if options.root and not options.concepts:
        draft.outside_scheme |= set(chain(*chain(*draft.edges.values()))) - set(members)
    _drop_outsiders(draft)
    style = "skos" if vocabulary.name == "skos" else "owl"
    about = json.dumps([style, vocabulary.name, notes]).encode()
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
    draft.senses = [sense for sense in draft.senses if sense[0] in kept]
    for entries in draft.further.values():
        entries[:] = [entry for entry in entries if entry[0] in kept]


def _rows_for(endpoint: Endpoint, query: str, variable: str, iris: Sequence[str]) -> Iterator[Any]:
    """The rows of a query in which ``variable`` is one of these IRIs, fetched in batches."""
    with progress("Fetching", len(iris), PROGRESS_DELAY) as advance:
        for span in spans(len(iris), VALUES_PER_QUERY):
            yield from endpoint.rows(templates.restrict(query, variable, iris[span]))
            advance(span.stop - span.start)


@dataclass(frozen=True)
class _ConceptSubset:
    """An endpoint, with the first variable of each query restricted to these concepts."""

    endpoint: Endpoint
    members: list[str]

    def rows(self, query: str) -> Iterable[Any]:
        return list(_rows_for(self.endpoint, query, templates.variables_of(query)[0], self.members))

    def first(self, query: str, limit: int) -> list[Any]:
        return self.endpoint.first(query, limit)


def _members(
    endpoint: Endpoint, vocabulary: Vocabulary, options: Options, edges: list[str]
) -> list[str]:
    """The IRIs at or above the option ``concepts``, or else at or below ``root``.

    The closure query finds nearly all at once. Definitions and other relations are then followed
    step by step.
    """
    upward = bool(options.concepts)

    def reached(query: str | None, iris: set[str], forward: bool = upward) -> set[str]:
        start, end = (0, 1) if forward else (1, 0)
        if not query:
            return set()
        rows = _rows_for(endpoint, query, templates.variables_of(query)[start], sorted(iris))
        return {row[end].value for row in rows if row[end] and row[end].is_iri}

    names, language = options.concepts or options.root, options.language
    found = {iri for name in names for iri in _iris_named(endpoint, vocabulary, name, language)}
    steps = [*edges, vocabulary.query("equivalents")]
    if upward:
        steps.append(vocabulary.query("obsolete"))
    fresh = found = found | reached(vocabulary.query("closure"), found)
    while fresh:
        fresh = set().union(*(reached(query, fresh) for query in steps)) - found
        found = found | fresh
    # Data may still hold the obsolete ids that these have replaced.
    return sorted(found | reached(vocabulary.query("obsolete"), found, forward=False))


def _iris_named(endpoint: Endpoint, vocabulary: Vocabulary, name: str, language: str) -> list[str]:
    """The IRIs that a name may mean. If there are several, building the poset reports that."""
    if _IRI.fullmatch(name):
        return [name]
    text, tag = templates.literal(name), re.sub(r"[^A-Za-z0-9]+", "-", language).strip("-") or "en"
    queries = [vocabulary.query("find", name=text, tagged_name=f"{text}@{tag}") or ""]
    if vocabulary.name != "wikidata":  # This scans all edges, and Wikidata has too many.
        queries.append(templates.wrap("ending", vocabulary.query("edges") or "", name=text))
    for query in queries:
        if found := [row[0].value for row in endpoint.rows(query)]:
            return found
    raise UnknownConceptError(f"Unknown concept {quote(name)}. Give its IRI, id or exact label.")
