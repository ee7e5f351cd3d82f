"""What ``convert`` writes, as rdflib, owlready2 and pronto read it, against the source."""

import gzip
import io
import re
from collections import Counter

import fastobo
import owlready2
import pronto
import pytest
import rdflib
from rdflib import DCTERMS, OWL, RDF, RDFS, SKOS, Literal, URIRef

import ontokit
from tests.helpers import PREFIXES

pytestmark = [
    pytest.mark.filterwarnings("ignore::UnicodeWarning"),  # pronto guesses the encoding of XML.
    pytest.mark.filterwarnings("ignore:cannot process plain `owl.AnnotationProperty`"),
]

OBO = "http://purl.obolibrary.org/obo/"
OIO = rdflib.Namespace("http://www.geneontology.org/formats/oboInOwl#")
BODY = r"""format-version: 1.2
ontology: body
property_value: dc:title "The body" xsd:string

[Term]
id: B:1
name: body

[Term]
id: B:2
name: limb \{any\} \! "arm" \\ leg
def: "A \"limb\", on\ntwo lines." []
alt_id: B:20
synonym: "extremity" EXACT []
synonym: "appendage" BROAD []
synonym: "arm" NARROW []
synonym: "member [old]" RELATED []
xref: MESH:D005121
xref: https://example.org/limb?a=1,2
relationship: part_of B:1

[Term]
id: B:3
name: leg
is_a: B:2

[Term]
id: B:4
name: head
relationship: part_of B:1

[Term]
id: B:5
name: obsolete shank
is_obsolete: true
replaced_by: B:3

[Term]
id: B:6
name: obsolete stump
is_obsolete: true
consider: B:2
consider: B:3

[Term]
id: B:7
name: obsolete aura
is_obsolete: true

[Term]
id: B:8
name: obsolete pate
is_obsolete: true
replaced_by: B:4

[Term]
id: B:9
name: obsolete crown
is_obsolete: true
consider: B:4

[Typedef]
id: part_of
name: part_of
xref: BFO:0000050
"""
DRINKS = """
    :scheme a skos:ConceptScheme ; skos:prefLabel "Drinks" .
    :drink a skos:Concept ; skos:prefLabel "Drink"@en, "Boisson"@fr ; skos:inScheme :scheme .
    :tea a skos:Concept ; skos:prefLabel "Tea"@en, "Thé"@fr ; skos:inScheme :scheme ;
        skos:altLabel "Cuppa"@en-gb, "Thé"@en ; skos:hiddenLabel "Tee"@en ; skos:broader :drink ;
        skos:definition "Steeped leaves."@en, "Des feuilles."@fr ; skos:exactMatch <urn:x:tea> .
    :oolong a skos:Concept ; skos:prefLabel "Oolong"@en, "Oolong"@fr ; skos:inScheme :scheme ;
        skos:broader :tea ; skos:closeMatch <urn:x:wulong> .
"""


def by_pronto(data):
    """Each term as pronto reads it, with only the relation part_of. Texts are trimmed."""
    ontology = pronto.Ontology(io.BytesIO(data), threads=1, encoding="utf-8")
    return {
        term.id: {
            "name": term.name,
            "definition": term.definition and str(term.definition).strip(),
            "synonyms": {(each.description.strip(), each.scope) for each in term.synonyms},
            "xrefs": {xref.id.replace("\\:", ":") for xref in term.xrefs},  # pronto adds these.
            "other ids": set(term.alternate_ids),
            "is_a": term.superclasses(1, with_self=False).to_set().ids,
            "part_of": {
                other.id
                for relation, others in term.relationships.items()
                for other in others
                if relation.name == "part_of"
            },
        }
        if not term.obsolete
        else (term.name, term.replaced_by.ids, term.consider.ids)
        for term in ontology.terms()
    }


def skos_faults(graph):
    """The integrity conditions of the SKOS Reference that a graph breaks, and faults of scheme."""

    def pairs(*predicates):
        return [pair for predicate in predicates for pair in graph.subject_objects(predicate)]

    concepts, schemes = (
        set(graph.subjects(RDF.type, t)) for t in (SKOS.Concept, SKOS.ConceptScheme)
    )
    labels = Counter(pairs(SKOS.prefLabel, SKOS.altLabel, SKOS.hiddenLabel))
    languages = Counter((concept, text.language) for concept, text in pairs(SKOS.prefLabel))
    above = set(pairs((SKOS.broader | SKOS.broadMatch | ~SKOS.narrowMatch) * "+"))
    inexact = set(pairs(SKOS.broadMatch, SKOS.narrowMatch, SKOS.relatedMatch))
    live = concepts - set(graph.subjects(OWL.deprecated))
    tops = {(c, s) for c, s in pairs(SKOS.inScheme) if c in live}
    tops -= set(pairs(SKOS.broader / SKOS.inScheme))
    faults = {
        "S9": concepts & schemes,
        "S13": max(labels.values(), default=1) > 1,
        "S14": max(languages.values(), default=1) > 1,
        "S27": above & set(pairs(SKOS.relatedMatch, ~SKOS.relatedMatch)),
        "S46": inexact & set(pairs(SKOS.exactMatch, ~SKOS.exactMatch)),
        "no scheme": concepts - {c for c, scheme in pairs(SKOS.inScheme) if scheme in schemes},
        "tops": not tops == set(pairs(SKOS.topConceptOf)) == set(pairs(~SKOS.hasTopConcept)),
    }
    return [name for name, is_broken in faults.items() if is_broken]


@pytest.fixture
def body(write):
    return lambda **options: ontokit.load(write("body.obo", BODY), relations="part_of", **options)


@pytest.mark.parametrize("name", ["out.obo", "out.owl"])
def test_pronto_reads_what_it_reads_in_the_source(body, tmp_path, name):
    body().convert(tmp_path / name)
    assert by_pronto((tmp_path / name).read_bytes()) == by_pronto(BODY.encode())


@pytest.mark.filterwarnings("ignore:.*is partial")
@pytest.mark.parametrize("name", ["out.obo", "out.owl"])
@pytest.mark.parametrize(
    ("part", "expected"), [({"root": "B:2"}, "2356"), ({"concepts": "B:4"}, "1489")]
)
def test_an_extract_has_the_obsolete_terms_that_lead_into_it(body, tmp_path, name, part, expected):
    body(**part).convert(tmp_path / name)
    terms, source = by_pronto((tmp_path / name).read_bytes()), by_pronto(BODY.encode())
    if "root" in part:
        source["B:2"]["part_of"] = set()
    assert terms == {f"B:{n}": source[f"B:{n}"] for n in expected}


def test_the_sequence_ontology_as_obo(data, tmp_path):
    path = data / "hierarchies" / "so.obo.gz"
    so = ontokit.load(path, relations="part_of", root="SO:0000673")
    so.convert(tmp_path / "so.obo")
    terms = by_pronto((tmp_path / "so.obo").read_bytes())
    # pronto refuses the release itself, over escapes in URLs and spaces in the lists of sources.
    text = gzip.decompress(path.read_bytes()).replace(rb"\:", b":").replace(rb"\,", b",")
    # The conjuncts of a logical definition are parents too.
    text = re.sub(rb"intersection_of: (?=SO:)", b"is_a: ", text)
    text = text.replace(b"intersection_of: ", b"relationship: ")
    source = by_pronto(re.sub(rb'(?m)^((?:def|synonym): ".*"[ \w]*)\[.*\]$', rb"\1[]", text))
    assert len(so.poset) > 100
    for id_ in so.poset:
        stated = source[id_]
        assert terms[id_] == stated | {k: stated[k] & terms.keys() for k in ("is_a", "part_of")}


def test_the_header_and_typedefs_of_obo(body, tmp_path):
    body().convert(tmp_path / "out.obo")
    document = fastobo.load(str(tmp_path / "out.obo"))
    assert {"format-version: 1.4", "ontology: body"} <= set(map(str, document.header))
    assert "xref: BFO:0000050" in map(str, list(document)[-1])


def test_owlready2_reads_the_classes_and_restrictions(body, tmp_path):
    body().convert(tmp_path / "out.owl")
    world = owlready2.World()
    with (tmp_path / "out.owl").open("rb") as stream:
        ontology = world.get_ontology(f"{OBO}body.owl").load(fileobj=stream)
    whole, limb, leg, shank = (world[f"{OBO}B_{n}"] for n in (1, 2, 3, 5))
    assert len(list(ontology.classes())) == 9
    assert leg.is_a == [limb]
    assert world[f"{OBO}BFO_0000050"].some(whole) in limb.is_a
    assert whole not in limb.ancestors()
    assert limb.IAO_0000115 == ['A "limb", on\ntwo lines.']
    assert (limb.hasExactSynonym, limb.hasBroadSynonym) == (["extremity"], ["appendage"])
    assert (shank.deprecated, shank.IAO_0100001) == ([True], [leg])


@pytest.mark.parametrize("name", ["out.ttl", "out.rdf", "out.jsonld", "out.nt"])
def test_rdflib_finds_each_triple_of_a_skos_source(turtle, tmp_path, name):
    turtle(DRINKS).convert(tmp_path / name)
    graph = rdflib.Graph().parse(tmp_path / name)
    source = set(rdflib.Graph().parse(data=PREFIXES + DRINKS))
    assert source <= set(graph)
    assert {p for _, p, _ in set(graph) - source} == {
        SKOS.notation,
        SKOS.topConceptOf,
        SKOS.hasTopConcept,
    }
    assert skos_faults(graph) == []


def test_owl_keeps_the_languages(turtle, tmp_path):
    turtle(DRINKS, root="tea").convert(tmp_path / "out.owl")
    graph = rdflib.Graph().parse(tmp_path / "out.owl", format="xml")
    tea = graph.value(None, SKOS.notation, Literal("tea"))
    assert set(graph.objects(tea, RDFS.label)) == {Literal("Tea", "en"), Literal("Thé", "fr")}
    assert Literal("Des feuilles.", "fr") in graph.objects(tea, URIRef(f"{OBO}IAO_0000115"))


def test_skos_of_an_ontology(body, tmp_path):
    body().convert(tmp_path / "out.ttl", "skos")
    graph = rdflib.Graph().parse(tmp_path / "out.ttl")
    whole, limb, leg, shank = (URIRef(f"{OBO}B_{n}") for n in (1, 2, 3, 5))
    assert skos_faults(graph) == []
    assert set(graph.predicates(limb, whole)) == {SKOS.broader, URIRef(f"{OBO}BFO_0000050")}
    assert list(graph.objects(limb, SKOS.altLabel)) == [Literal("extremity")]
    assert graph.value(limb, OIO.hasBroadSynonym) == Literal("appendage")
    assert graph.value(shank, DCTERMS.isReplacedBy) == leg
    assert graph.value(graph.value(leg, SKOS.inScheme), SKOS.prefLabel) == Literal("The body")


@pytest.mark.parametrize(
    ("statements", "fault", "warning"),
    [
        (':tea skos:altLabel "Tea"@en .', "S13", "two kinds of SKOS label.*'tea'"),
        (':tea skos:hiddenLabel "Cuppa"@en-gb .', "S13", "two kinds of SKOS label"),
        (':tea skos:prefLabel "Tisane"@fr .', "S14", "second prefLabel.*'tea'"),
        (":tea skos:broadMatch <urn:x:tea> .", "S46", "contradict"),
        (":oolong skos:relatedMatch :drink .", "S27", "contradict"),
        (":scheme a skos:Concept ; skos:broader :drink .", "S9", "IRI of a concept"),
    ],
)
def test_invalid_skos_is_made_valid(turtle, tmp_path, statements, fault, warning):
    assert fault in skos_faults(rdflib.Graph().parse(data=PREFIXES + DRINKS + statements))
    source = turtle(DRINKS + statements)
    with pytest.warns(ontokit.OntokitWarning, match=warning):
        source.convert(tmp_path / "out.ttl")
    assert skos_faults(rdflib.Graph().parse(tmp_path / "out.ttl")) == []


def test_several_schemes_are_kept_in_skos_alone(turtle, tmp_path):
    more = ':hot a skos:ConceptScheme ; skos:prefLabel "Hot" . :tea skos:inScheme :hot .'
    source = turtle(DRINKS + more)
    source.convert(tmp_path / "out.ttl")
    graph = rdflib.Graph().parse(tmp_path / "out.ttl")
    assert set(rdflib.Graph().parse(data=PREFIXES + DRINKS + more)) <= set(graph)
    assert skos_faults(graph) == []
    for name in ("out.owl", "out.obo", "out.csv"):
        with pytest.warns(ontokit.OntokitWarning, match="several schemes"):
            source.convert(tmp_path / name)
