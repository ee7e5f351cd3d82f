"""One SPARQL request to its serialised answer. This runs in a process that can be ended."""

from __future__ import annotations

import io
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import pyoxigraph as ox

from ontokit.errors import OntokitError, QueryError
from ontokit.loading.triples import draft_of, turtle_of
from ontokit.ontology import Ontology
from ontokit.server.limits import RefusalError
from ontokit.similarity.other_measures import with_other_measures
from ontokit.similarity.scorer import Scorer
from ontokit.sparql.guard import dataset_clauses
from ontokit.sparql.templates import POSET_GRAPH, PREFIXES
from ontokit.util.messages import collect_warnings, listing, quote

Results, Rdf = ox.QueryResultsFormat, ox.RdfFormat
TABLE_TYPES = {
    "application/sparql-results+json": Results.JSON,
    "application/sparql-results+xml": Results.XML,
    "text/csv": Results.CSV,
    "text/tab-separated-values": Results.TSV,
    "application/json": Results.JSON,
    "application/xml": Results.XML,
    "text/xml": Results.XML,
}
GRAPH_TYPES = {
    "text/turtle": Rdf.TURTLE,
    "application/n-triples": Rdf.N_TRIPLES,
    "application/rdf+xml": Rdf.RDF_XML,
    "application/ld+json": Rdf.JSON_LD,
    "application/xml": Rdf.RDF_XML,
    "application/json": Rdf.JSON_LD,
    "text/n3": Rdf.TURTLE,
    "text/plain": Rdf.N_TRIPLES,
}
RDFLIB_DEFAULT = "urn:x-rdflib:default"


class Question(NamedTuple):
    query: str
    accept: str = ""
    default_graphs: tuple[str, ...] = ()
    named_graphs: tuple[str, ...] = ()


class Answer(NamedTuple):
    status: int
    media_type: str
    body: bytes
    warnings: tuple[str, ...] = ()


def negotiated(accept: str, offered: Mapping[str, object]) -> str:
    """The offer of highest quality. A named type outranks a wildcard, and ties go to the client."""
    wishes = {}
    for place, wish in enumerate((accept.strip() or "*/*").lower().split(",")):
        name, *parameters = (part.strip() for part in wish.split(";"))
        quality = 1.0
        with suppress(ValueError, StopIteration):
            quality = next(float(p[2:]) for p in parameters if p.startswith("q="))
        wishes[name] = quality, -name.count("*"), -place

    def merit(offer: str) -> tuple[float, int, int]:
        names = offer, offer.partition("/")[0] + "/*", "*/*"
        return next((wishes[name] for name in names if name in wishes), (0.0, 0, 0))

    if not merit(best := max(offered, key=merit))[0] > 0:
        raise RefusalError(406, f"This result comes as {', '.join(offered)}.")
    return best


class _Bounded(io.BytesIO):
    def __init__(self, most: int) -> None:
        super().__init__()
        self.most, self.is_over = most, False

    def write(self, data: Any) -> int:
        if self.tell() + len(data) > self.most:
            self.is_over = True
            raise OSError("full")
        return super().write(data)


class Answerer:
    def __init__(self, ontology: Ontology, scorers: Mapping[str, Scorer], most_bytes: int) -> None:
        self._ontology, self._most = ontology, most_bytes
        self._scorers = with_other_measures(scorers)
        self._querier = ontology._open()
        store, graph = self._querier.store, ox.NamedNode(POSET_GRAPH)
        self._known = {name.value for name in store.named_graphs()} | {POSET_GRAPH, RDFLIB_DEFAULT}
        store.load(turtle_of(draft_of(ontology.poset)), Rdf.TURTLE, to_graph=graph, lenient=True)
        # What a query would otherwise build for itself, and lose when its process ends.
        warming = "SELECT (SUM(ok:similarity(?c, ?c) + ok:ic(?c) + ok:similarity(?a, ?c)) AS ?n) {"
        some = (
            "{ SELECT ?c { ?c a ok:Concept } LIMIT 20 } { SELECT ?a { ?a a ok:Concept } LIMIT 1 }"
        )
        with suppress(RefusalError):  # A partial hierarchy has no information content.
            self(Question(f'{warming} {some} BIND (ok:depth("?") AS ?unknown) }}'))

    def __call__(self, question: Question) -> Answer:
        try:
            with collect_warnings() as warnings:
                media_type, body = self._querier.answer(
                    question.query,
                    self._ontology._functions(self._scorers),
                    lambda result: self._serialised(result, question.accept),
                    dataset=self._dataset(question),
                )
        except OntokitError as error:
            raise RefusalError(400, str(error)) from None
        return Answer(200, media_type, body, tuple(warnings))

    def _dataset(self, question: Question) -> dict[str, Any] | None:
        """As the protocol has it, the request's graphs take the place of the query's."""
        own = dataset_clauses(question.query, PREFIXES)
        asked = question.default_graphs, question.named_graphs
        if unknown := [iri for iris in (*own, *asked) for iri in iris if iri not in self._known]:
            local = sorted(self._known - {RDFLIB_DEFAULT})
            raise QueryError(
                f"The graph {quote(unknown[0])} is not here, and remote FROM is not allowed. "
                f"The named graphs are {listing(local)}."
            )
        default, named = asked if any(asked) else own
        if not named and set(default) <= {RDFLIB_DEFAULT}:
            return None
        graphs = ([ox.NamedNode(iri) for iri in dict.fromkeys(iris)] for iris in (default, named))
        return dict(zip(("default_graph", "named_graphs"), graphs, strict=True))

    def _serialised(self, result: Any, accept: str) -> tuple[str, bytes]:
        offered: Any = GRAPH_TYPES if isinstance(result, ox.QueryTriples) else TABLE_TYPES
        media_type, output = negotiated(accept, offered), _Bounded(self._most)
        try:
            result.serialize(output, offered[media_type])
        except (OSError, RuntimeError):
            if not output.is_over:
                raise
        if output.is_over:
            raise RefusalError(
                422,
                f"The result is over the limit of {self._most:,} bytes. Ask for less, or use "
                "LIMIT.",
            )
        return media_type, output.getvalue()
