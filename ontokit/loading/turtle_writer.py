"""Writing Turtle: for parsers of formats that are not RDF, and for ``convert``."""

from collections.abc import Iterator, Sequence

from ontokit.poset import Poset
from ontokit.poset.draft import IS_A, Draft, relation_iri
from ontokit.poset.facts import FACT_KINDS, LOOSE_KINDS, REFERENCE_KINDS, FactKind
from ontokit.poset.names import Kind
from ontokit.sparql.templates import PREFIXES, iri, literal

_HEADER = "".join(f"@prefix {prefix}: <{namespace}> .\n" for prefix, namespace in PREFIXES.items())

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
_FACT_PREDICATES: dict[FactKind, str] = {
    "preferred": "ok:preferredName",
    "synonym": "skos:altLabel",
    "short_title": "ok:shortTitle",
    "hidden": "skos:hiddenLabel",
    **{kind: f"oio:has{kind.title()}Synonym" for kind in ("exact", *LOOSE_KINDS)},
    **{kind: f"skos:{kind}" for kind in REFERENCE_KINDS},
    "xref": "oio:hasDbXref",
    "definition": "skos:definition",
    "consider": "oio:consider",
}


def with_prefixes(statements: str) -> bytes:
    """Turtle statements as a UTF-8 file that declares the usual prefixes."""
    # JSON and Python allow halves of surrogate pairs, which UTF-8 does not.
    return (_HEADER + statements).encode("utf-8", "replace")


def restriction(relation: str, filler: str) -> str:
    """The OWL class of things that have this relation to some ``filler``."""
    return f"[ a owl:Restriction ; owl:onProperty {relation} ; owl:someValuesFrom {filler} ]"


def definition(operator: str, members: list[str]) -> str:
    """A predicate and object that define a class as an ``intersectionOf`` or a ``unionOf``."""
    return f"owl:equivalentClass [ a owl:Class ; owl:{operator} ( {' '.join(members)} ) ]"


def turtle_of(draft: Draft, style: str = "owl") -> bytes:
    """A draft as Turtle in the vocabulary ``style``. Extraction gives the same draft back."""
    return with_prefixes("".join(_statements(draft, *_STYLES[style])))


def _statements(draft: Draft, kind: str, is_a: str, has_label: str) -> Iterator[str]:
    for concept in sorted(draft.declared):
        yield f"{iri(concept)} a {kind} .\n"
    for name, edges in draft.edges.items():
        predicate = is_a if name == IS_A else iri(relation_iri(name))
        if name != IS_A:
            yield f"{predicate} a owl:ObjectProperty ; rdfs:label {literal(name)} .\n"
        if own := draft.relation_iris.get(name):
            yield f"{predicate} ok:followAs {literal(name)} ; ok:iri {literal(own)} .\n"
        yield from (f"{iri(child)} {predicate} {iri(parent)} .\n" for child, parent in edges)
    texts = [("skos:notation", draft.notations.items()), (has_label, draft.labels.items())]
    texts.append(("ok:level", draft.level_names.items()))
    for predicate, entries in (*texts, *((_PREDICATES[k], v) for k, v in draft.further.items())):
        yield from (f"{iri(concept)} {predicate} {literal(text)} .\n" for concept, text in entries)
    for fact, rows in draft.facts.items():
        predicate = _FACT_PREDICATES[fact]
        for concept, text, tag in rows:
            value = iri(text) if fact.endswith("Match") and "://" in text else literal(text)
            yield f"{iri(concept)} {predicate} {value}{tag and '@'}{tag} .\n"
    if draft.language:
        yield f"ok:poset ok:language {literal(draft.language)} .\n"
    if draft.scheme:
        subject, title = iri(draft.scheme.iri), draft.scheme.title
        yield f"{subject} a {'owl:Ontology' if kind == 'owl:Class' else 'skos:ConceptScheme'} .\n"
        if title:
            yield f"{subject} <http://purl.org/dc/terms/title> {literal(title)} .\n"
    for concept, word, number in draft.senses:
        sense = f"ok:word {literal(word)} ; ok:senseNumber {number}"
        yield f"{iri(concept)} ok:sense [ {sense} ; ok:partOfSpeech {literal(draft.pos)} ] .\n"
    for concept, replacements in draft.obsolete.items():
        yield f"{iri(concept)} owl:deprecated true .\n"
        yield from (f"{iri(concept)} obo:IAO_0100001 {literal(new)} .\n" for new in replacements)
    yield from (f"{iri(a)} owl:equivalentClass {iri(b)} .\n" for a, b in draft.equivalent)
    for concept in sorted(draft.unsatisfiable):
        yield f"{iri(concept)} owl:equivalentClass owl:Nothing .\n"


def draft_of(poset: Poset, iris: Sequence[str] = ()) -> Draft:
    """A draft that builds this poset again, with every edge as is-a, and any other ``iris``."""
    names, iris = poset.names, iris or poset.names.iris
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
        level_names={c: name for c, name in zip(iris, names.level_names, strict=True) if name},
        further={
            kind: [(iris[p], text) for p, text in names.plain_names(kind)] for kind in _PREDICATES
        },
        facts={k: [(iris[p], text, tag) for p, text, tag in names.facts(k)] for k in FACT_KINDS},
        language=names.language,
        scheme=names.scheme,
    )
