"""Statements: what a source's triples say that its poset and report no longer show."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import pyoxigraph as ox

from ontokit.audit.findings import Finding
from ontokit.loading.options import Options
from ontokit.loading.vocabulary import LocalStore, Vocabulary, choose_vocabulary
from ontokit.ontology import Ontology
from ontokit.sparql import templates
from ontokit.util.lazy import lazy
from ontokit.util.messages import listing, quote, warn

ENDPOINT = "SPARQL endpoint"
# The triples of these sources are made by ontokit, and have no SKOS and no top concepts.
_NOT_RDF = {ENDPOINT, "OBO", "OBO Graphs", "RRF", "WordNet", "WN-LMF"}


class Statements:
    """Runs ``queries/check`` on a source. It reads the source again only if there is a need."""

    def __init__(self, ontology: Ontology) -> None:
        self._ontology, self._report = ontology, ontology.report
        self._names = ontology.poset.names
        self._is_rdf = bool(self._report.vocabulary and set(self._report.syntax) - _NOT_RDF)

    @lazy
    def _store(self) -> LocalStore:
        return LocalStore(self._ontology.sparql.query_engine().store)

    @lazy
    def _vocabulary(self) -> Vocabulary:
        name = "owl" if self._report.vocabulary == "owl" else "skos"
        return choose_vocabulary(self._store, Options(vocabulary=name), [])

    def _name(self, term: Any) -> str:
        """A resource's id if it has one, or else its IRI; the text of a literal."""
        if isinstance(term, ox.BlankNode):
            return "[blank node]"
        if not isinstance(term, ox.NamedNode):
            return "" if term is None else str(term.value)
        node = self._names.by_iri.get(term.value)
        return term.value if node is None else self._names.ids[node]

    def _nodes(self, term: Any) -> tuple[int, ...]:
        """The node of a resource, or of the concept that it was merged into."""
        node = self._names.by_iri.get(term.value)
        return self._names.by_alias.get(term.value, ()) if node is None else (node,)

    def _select(self, name: str) -> Iterable[Any]:
        part = templates.fill(templates.find_query("skos-concept", "check") or "", {})
        parameters = {**self._vocabulary.subproperties.paths(), "is_concept": part}
        text = templates.find_query(name, "check") or ""
        return self._store.rows(templates.fill(text, parameters))

    def _named(self, rows: Iterable[Any]) -> Iterator[list[str]]:
        """The rows as names, but for those of concepts outside the part that was loaded."""
        for row in rows:
            if not self._names.absent.get(row[0].value, "").startswith("outside"):
                yield list(map(self._name, row))

    def tops(self) -> tuple[set[int], set[int]]:
        """The nodes that are put at the top on purpose, and those that had to be, if roots.

        The latter are in a scheme that names its top concepts.
        """
        if not self._is_rdf:
            return set(), set()
        rows = list(self._select("tops"))
        schemes = {scheme for _, scheme in rows if scheme is not None}
        memberships = self._store.rows(self._vocabulary.query("schemes") or "") if schemes else ()
        tops = {node for concept, _ in rows for node in self._nodes(concept)}
        return tops, {n for c, scheme in memberships if scheme in schemes for n in self._nodes(c)}

    def stated(self, edges: set[tuple[int, int]]) -> set[tuple[int, int]]:
        """Those of these edges that do not only follow from an OWL definition or by reasoning."""
        if not edges or self._report.vocabulary != "owl" or ENDPOINT in self._report.syntax:
            return edges
        rows = self._store.rows(self._vocabulary.query("edges") or "")
        return edges & {(c, p) for a, b in rows for c in self._nodes(a) for p in self._nodes(b)}

    def findings(self) -> Iterator[Finding]:
        """The links that lead to no concept, and the breaches of SKOS's integrity conditions."""
        if ENDPOINT in self._report.syntax and self._report.vocabulary == "skos":
            warn(
                f"{self._report.source}: SKOS's integrity conditions were not checked, as only "
                "the hierarchy is fetched from an endpoint. Check a file of all its triples."
            )
        if self._report.vocabulary == "owl" and ENDPOINT not in self._report.syntax:
            for concept, language, labels in self._several("several-labels"):
                problem = f"has several labels {_in(language)}: {listing(labels, 20)}"
                yield Finding("several_labels", concept, f"{quote(concept)} {problem}.")
        if not self._is_rdf:
            return
        if self._report.vocabulary in ("owl", "skos"):
            lost = self._store.rows(self._vocabulary.query("lost-edges") or "")
            for (concept,) in self._named(lost):
                problem = "has a parent or child that is not an IRI, so the link gives no edge"
                yield Finding("invalid_link", concept, f"{quote(concept)} {problem}.")
        for condition, concept, problem in self._breaches():
            yield Finding(f"skos_{condition}", concept, f"{quote(concept)} {problem}.")

    def _several(self, query: str) -> list[tuple[str, str, list[str]]]:
        """A query's rows of concept, language and text, with the texts gathered."""
        found = defaultdict(list)
        for concept, language, text in self._named(self._select(query)):
            found[concept, language].append(text)
        return [(*key, sorted(texts)) for key, texts in found.items()]

    def _breaches(self) -> Iterator[tuple[str, str, str]]:
        def rows(condition: str) -> Iterator[list[str]]:
            return self._named(self._select(condition))

        for (concept,) in rows("s9"):
            yield "s9", concept, "is both a concept scheme and a concept, by its types or links"
        for concept, text, language, kinds in rows("s13"):
            both = " and ".join(sorted(kinds.split(), reverse=True))
            yield "s13", concept, f"has {quote(text)} {_in(language)} as {both}"
        for concept, language, texts in self._several("s14"):
            labels = listing(texts, 20)
            yield "s14", concept, f"has {len(texts)} preferred labels {_in(language)}: {labels}"
        for concept, other in rows("s27"):
            yield "s27", concept, f"is related to {quote(other)}, which is also broader than it"
        for concept, kind in rows("s37"):
            yield "s37", concept, f"is both a collection and a {kind}, by its types or links"
        seen = set()
        for concept, other, kind in sorted(rows("s46")):
            if (
                kind == "broadMatch"
                and concept not in self._names.by_id
                and other in self._names.by_id
            ):
                concept, other, kind = other, concept, "narrowMatch"  # Name the source's own.
            if kind != "relatedMatch" or (other, concept, kind) not in seen:  # It is symmetric.
                yield "s46", concept, f"has {quote(other)} as both exactMatch and {kind}"
            seen.add((concept, other, kind))


def _in(language: str) -> str:
    return f"in {quote(language)}" if language else "without a language tag"
