"""A hierarchy as Turtle, for sources that are not RDF and for ``convert``."""

from __future__ import annotations

from collections.abc import Iterator

from ontokit.poset import Poset
from ontokit.poset.draft import IS_A, Draft, relation_iri
from ontokit.poset.names import KINDS, Kind
from ontokit.sparql.templates import PREFIXES, iri, literal

HEADER = "".join(f"@prefix {prefix}: <{namespace}> .\n" for prefix, namespace in PREFIXES.items())

_STYLES = {
    "owl": ("owl:Class", "rdfs:subClassOf", "rdfs:label"),
    "skos": ("skos:Concept", "skos:broader", "skos:prefLabel"),
}
_PREDICATES: dict[Kind, str] = {
    "alias": "oio:hasAlternativeId",
    "replaced": "ok:formerId",
    "short_title": "ok:shortTitle",
    "synonym": "skos:altLabel",
    "related_synonym": "oio:hasRelatedSynonym",
}


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "replace")  # JSON and Python allow halves of surrogate pairs.


def turtle_of(draft: Draft, style: str = "owl") -> bytes:
    """Triples from which the vocabulary ``style`` extracts the same draft."""
    return encoded(HEADER + "".join(_statements(draft, *_STYLES[style])))


def _statements(draft: Draft, kind: str, is_a: str, has_label: str) -> Iterator[str]:
    for concept in sorted(draft.declared):
        yield f"{iri(concept)} a {kind} .\n"
    for name, edges in draft.edges.items():
        predicate = is_a if name == IS_A else iri(relation_iri(name))
        if name != IS_A:
            yield f"{predicate} a owl:ObjectProperty ; rdfs:label {literal(name)} .\n"
        yield from (f"{iri(child)} {predicate} {iri(parent)} .\n" for child, parent in edges)
    texts = [("skos:notation", draft.notations.items()), (has_label, draft.labels.items())]
    for predicate, entries in (*texts, *((_PREDICATES[k], v) for k, v in draft.further.items())):
        yield from (f"{iri(concept)} {predicate} {literal(text)} .\n" for concept, text in entries)
    for concept, word, number in draft.senses:
        sense = f"ok:word {literal(word)} ; ok:senseNumber {number}"
        yield f"{iri(concept)} ok:sense [ {sense} ; ok:partOfSpeech {literal(draft.pos)} ] .\n"
    for concept, replacements in draft.obsolete.items():
        yield f"{iri(concept)} owl:deprecated true .\n"
        yield from (f"{iri(concept)} obo:IAO_0100001 {literal(new)} .\n" for new in replacements)
    yield from (f"{iri(a)} owl:equivalentClass {iri(b)} .\n" for a, b in draft.equivalent)
    for concept in sorted(draft.unsatisfiable):
        yield f"{iri(concept)} owl:equivalentClass owl:Nothing .\n"


def draft_of(poset: Poset) -> Draft:
    """What would build this poset again, with every edge as is-a."""
    names, iris = poset.names, poset.names.iris
    children, parents, _ = poset.dag.edges()
    edges = [(iris[c], iris[p]) for c, p in zip(children.tolist(), parents.tolist(), strict=True)]
    pos, words, numbers, positions = names.senses or ("", [], [], [])
    return Draft(
        senses=[(iris[p], w, n) for p, w, n in zip(positions, words, numbers, strict=True)],
        pos=pos,
        declared=set(iris),
        edges={IS_A: edges},
        notations=dict(zip(iris, names.ids, strict=True)),
        labels={concept: label for concept, label in zip(iris, names.labels, strict=True) if label},
        further={kind: [(iris[p], text) for p, text in names.further(kind)] for kind in KINDS},
    )
