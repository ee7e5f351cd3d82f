"""An extract as OWL or as SKOS."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ontokit.loading.writers.extract import Extract, Fact, FullConcept
from ontokit.loading.writers.skos_integrity import exact_as_alt_labels, valid_facts
from ontokit.loading.writers.triples import (
    NAMESPACES,
    Property,
    RdfResource,
    Text,
    rdf_file,
    split_for_xml,
)
from ontokit.poset.draft import IS_A, MADE_UP_SCHEME, relation_iri
from ontokit.poset.facts import MAPPING_KINDS

PREDICATES: dict[str, str] = {
    "preferred": "skos:prefLabel",
    "synonym": "skos:altLabel",
    "hidden": "skos:hiddenLabel",
    "short_title": "ok:shortTitle",
    "exact": "oio:hasExactSynonym",
    "related": "oio:hasRelatedSynonym",
    "broad": "oio:hasBroadSynonym",
    "narrow": "oio:hasNarrowSynonym",
    "definition": "skos:definition",
    "xref": "oio:hasDbXref",
    "consider": "oio:consider",
    "alias": "oio:hasAlternativeId",
    "replaced": "ok:formerId",
    "replaced_by": "dcterms:isReplacedBy",
    **{kind: f"skos:{kind}" for kind in MAPPING_KINDS},
}
_IN_OWL = PREDICATES | {
    "preferred": "rdfs:label",
    "definition": "obo:IAO_0000115",
    "replaced_by": "obo:IAO_0100001",
}
_TRUE = Text("true", datatype="boolean")

# Sources are read leniently, but these would be written as broken RDF.
_NOT_IN_IRI = re.compile(r'[\x00-\x20<>"{}|^`\\]')
_LANGUAGE_TAG = re.compile(r"([a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*)?")
_IRI = re.compile(r'[A-Za-z][A-Za-z0-9+.-]*:[^\x00-\x20<>"{}|^`\\]+')


def owl_file(extract: Extract, extension: str) -> bytes:
    """Each concept is a class, and each relation but is-a an existential restriction."""
    extract.lose_schemes()
    return rdf_file(_Describer(extract).as_owl(), extension)


def skos_file(extract: Extract, extension: str) -> bytes:
    """Each edge is skos:broader, and has its own relation besides."""
    return rdf_file(_Describer(extract).as_skos(extension in ("owl", "rdf")), extension)


@dataclass
class _Describer:
    extract: Extract

    def __post_init__(self) -> None:
        self.senses: dict[str, list[Property]] = defaultdict(list)
        names = self.extract.poset.names
        pos, *columns = names.senses or ("", [], [], [])
        for word, number, node in zip(*columns, strict=True):
            about: list[Property] = [("ok:word", Text(word)), ("ok:partOfSpeech", Text(pos))]
            about.append(("ok:senseNumber", Text(str(number), datatype="integer")))
            self.senses[names.ids[node]].append(("ok:sense", RdfResource("", "ok:Sense", about)))
        self.scheme = self._iri(self.extract.scheme.iri)
        if any(concept.iri == self.extract.scheme.iri for concept in self.extract.concepts):
            self.extract.lose("the scheme has the IRI of a concept, and was given another")
            self.scheme = MADE_UP_SCHEME + self.extract.poset.fingerprint
        self.relations = {name: self._iri(iri) for name, iri in self.extract.relations.items()}

    def as_owl(self) -> Iterator[RdfResource]:
        title = Text(self.extract.scheme.title)
        yield RdfResource(
            self.scheme, "owl:Ontology", [("dcterms:title", title)] if title.value else []
        )
        yield from self._relations()
        used = {"dcterms:title", "ok:followAs"} if self.relations else {"dcterms:title"}
        for concept in self.extract.concepts:
            facts, label = self._well_formed(concept), concept.label_fact
            in_skos = [label] if label and self._has_rival(concept, label) else []
            taken = {fact[1:] for fact in facts if fact.kind == "hidden" or fact in in_skos}
            about = self._about(concept, facts + exact_as_alt_labels(facts, taken), _IN_OWL)
            about += [("skos:prefLabel", Text(f.text, f.language)) for f in in_skos]
            used.update(predicate for predicate, _ in about)
            for relation, parent in concept.parents:
                above: str | RdfResource = self._iri(parent.iri)
                if relation != IS_A:
                    on = ("owl:onProperty", self.relations[relation])
                    above = RdfResource("", "owl:Restriction", [on, ("owl:someValuesFrom", above)])
                about.append(("rdfs:subClassOf", above))
            yield RdfResource(self._iri(concept.iri), "owl:Class", about)
        for prefix, _, name in sorted(predicate.partition(":") for predicate in used):
            if prefix not in ("owl", "rdfs"):  # OWL has those built in.
                yield RdfResource(NAMESPACES[prefix] + name, "owl:AnnotationProperty", [])

    @staticmethod
    def _has_rival(concept: FullConcept, label: Fact) -> bool:
        """Whether another rdfs:label in the same language could be taken for the label."""
        return sum((f.kind, f.language) == (label.kind, label.language) for f in concept.facts) > 1

    def as_skos(self, is_xml: bool) -> Iterator[RdfResource]:
        concepts = self.extract.concepts
        for name, iri in self.relations.items():
            if is_xml and not split_for_xml(iri):
                self.extract.lose(f"RDF/XML cannot name the relation <{iri}>, so it got another")
                self.relations[name] = relation_iri(name) + "_"
        places: dict[FullConcept, list[Property]] = defaultdict(list)
        for (iri, title), members in self._schemes().items():
            about: list[Property] = [("skos:prefLabel", Text(title))] if title else []
            inside = set(members)
            for concept in members:
                places[concept].append(("skos:inScheme", iri))
                if not concept.is_obsolete and inside.isdisjoint(p for _, p in concept.parents):
                    places[concept].append(("skos:topConceptOf", iri))
                    about.append(("skos:hasTopConcept", self._iri(concept.iri)))
            yield RdfResource(iri, "skos:ConceptScheme", about)
        yield from self._relations()
        for concept in concepts:
            facts = valid_facts(self.extract, concept, self._well_formed(concept))
            about = self._about(concept, facts, PREDICATES) + places[concept]
            for relation, parent in concept.parents:
                about.append(("skos:broader", self._iri(parent.iri)))
                if relation != IS_A:
                    about.append((f"<{self.relations[relation]}>", self._iri(parent.iri)))
            yield RdfResource(self._iri(concept.iri), "skos:Concept", about)

    def _schemes(self) -> dict[tuple[str, str], list[FullConcept]]:
        """Each scheme's IRI and title, with its concepts. Of several, a concept may be in none."""
        concepts, several = self.extract.concepts, self.extract.poset.names.schemes
        return {
            (self._iri(iri), title): [concepts[node] for node in nodes]
            for (iri, title), nodes in several.items()
        } or {(self.scheme, self.extract.scheme.title): concepts}

    def _relations(self) -> Iterator[RdfResource]:
        for name, iri in self.relations.items():
            about: list[Property] = [("rdfs:label", Text(name))]
            about.append(("ok:followAs", Text(name, datatype="string")))
            yield RdfResource(iri, "owl:ObjectProperty", about)

    def _well_formed(self, concept: FullConcept) -> list[Fact]:
        """A concept's facts, with only what RDF takes as a language tag or as a mapping."""
        facts = []
        for fact in concept.facts:
            if not _LANGUAGE_TAG.fullmatch(fact.language):
                self.extract.lose("left out language tags that are not well formed", concept.id)
                fact = fact._replace(language="")
            if fact.kind in MAPPING_KINDS and not _IRI.fullmatch(fact.text):
                self.extract.lose("a mapping to what is no IRI is written as an xref", concept.id)
                fact = fact._replace(kind="xref")
            facts.append(fact)
        return facts

    def _about(
        self, concept: FullConcept, facts: list[Fact], predicates: dict[str, str]
    ) -> list[Property]:
        """The annotations of a concept."""
        about: list[Property] = [("skos:notation", Text(concept.id))]
        for kind, text, language in dict.fromkeys(facts):
            datatype = "string" if kind == "consider" else ""  # pronto warns if it has none.
            value = text if kind in MAPPING_KINDS else Text(text, language, datatype)
            about.append((predicates[kind], value))
        if concept.level:
            about.append(("ok:level", Text(concept.level)))
        if concept.is_obsolete:
            about.append(("owl:deprecated", _TRUE))
        about += [(predicates["replaced_by"], self._iri(new.iri)) for new in concept.replaced_by]
        return about + self.senses.get(concept.id, [])

    def _iri(self, text: str) -> str:
        encoded = _NOT_IN_IRI.sub(lambda found: f"%{ord(found[0]):02X}", text)
        if encoded != text:
            self.extract.lose("percent-encoded the characters that no IRI may hold", text)
        return encoded
