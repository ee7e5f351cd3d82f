"""The many ways in which RDF states an edge, obsolescence or a replacement."""

import pytest

from tests.helpers import edges_of, pairs, subclasses
from tests.loading.samples_of_links import LINKS

DCT = "@prefix dct: <http://purl.org/dc/terms/> .\n"


@pytest.mark.parametrize("name", LINKS)
def test_each_spelling_gives_the_same_hierarchy(turtle, name):
    ontology = turtle(LINKS[name])
    assert ontology.poset.concepts == ["mid", "new", "top"]
    assert edges_of(ontology) == set(pairs("new<mid mid<top"))
    assert ontology.poset.parents("old") == ["mid"]
    assert ontology.report.obsolete == ({} if name == "undeclared" else {"old": ["new"]})


def test_what_lies_only_below_the_obsolete_class_is_obsolete(turtle):
    text = subclasses("a<r lower<old both<old both<a") + ":old rdfs:subClassOf oio:ObsoleteClass ."
    ontology = turtle(text)
    assert ontology.report.obsolete == {"lower": [], "old": []}
    assert edges_of(ontology) == set(pairs("a<r both<a"))


def test_a_replaced_concept_with_edges_stays_unless_it_is_marked(turtle):
    ontology = turtle(DCT + subclasses("a<r b<r") + ":b dct:replaces :a .")
    assert ontology.poset.concepts == ["a", "b", "r"]
    assert ontology.report.notes == [
        "Kept 'a': each has a replacement, but is not marked obsolete."
    ]


def test_replacements_lead_through_undeclared_iris_and_end_in_a_circle(turtle):
    ontology = turtle(DCT + subclasses("a<r") + """
        :first a owl:DeprecatedClass ; dct:isReplacedBy :second . :a dct:replaces :second, "X1" .
        :second dct:isReplacedBy :first .
        :property owl:deprecated true ; dct:isReplacedBy :other .
    """)  # fmt: skip
    assert ontology.report.obsolete == {"first": ["a"]}
    assert ontology.link(["first", "second", "X1"]).concept.tolist() == ["a"] * 3


def test_a_prefix_is_not_dropped_from_a_number(turtle):
    ontology = turtle(subclasses("1<r") + ':old a owl:DeprecatedClass ; oio:replacedBy "GO:1" .')
    assert ontology.report.obsolete == {"old": []}
    assert "A replacement of 'old' is not among" in ontology.report.notes[0]


def test_an_obsolete_concept_with_no_scheme_leads_into_the_chosen_one(turtle):
    ontology = turtle(LINKS["untyped"] + ":top skos:topConceptOf :scheme .", scheme="scheme")
    assert ontology.report.obsolete == {"old": ["new"]}


def test_a_subproperty_is_not_added_to_a_named_predicate(turtle):
    text = ":a :under :r . :b :kind :r . :kind rdfs:subPropertyOf :under ."
    assert edges_of(turtle(text, predicate="under")) == {("a", "r")}


@pytest.mark.parametrize(
    ("text", "options", "note"),
    [
        (":a skos:broader :r . :b a skos:Concept ; skos:broaderTransitive :r .", {}, "to 'b'"),
        (subclasses("a<b a<c a<d b<c b<d c<d"), {}, "imply 50% of the edges"),
        (subclasses("a<r") + ":r owl:disjointUnionOf ( :a :b ) .", {}, "children of 'r'"),
        (
            subclasses("a<r") + ":in a owl:ObjectProperty . :deep rdfs:subPropertyOf :in .",
            {"relations": "in"},
            "subproperties 'deep'",
        ),
    ],
)
def test_the_report_notes_links_that_are_unread_or_redundant(turtle, text, options, note):
    assert note in " ".join(turtle(text, **options).report.notes)


@pytest.mark.parametrize(
    ("asks", "is_edge"),
    [
        ("owl:someValuesFrom :w", True),
        ("owl:onClass :w ; owl:qualifiedCardinality 2", True),
        ("owl:onClass :w ; owl:minQualifiedCardinality 1", True),
        ("owl:onClass :w ; owl:minQualifiedCardinality 0", False),
        ("owl:onClass :w ; owl:maxQualifiedCardinality 1", False),
        ("owl:allValuesFrom :w", False),
    ],
)
def test_a_restriction_is_an_edge_at_any_depth_if_it_asks_for_one_or_more(turtle, asks, is_edge):
    restriction = f"[ owl:onProperty obo:BFO_0000050 ; {asks} ]"
    text = f""":a rdfs:subClassOf :r, {restriction} .
        :b rdfs:subClassOf [ owl:intersectionOf ( :r
            [ owl:intersectionOf ( {restriction} ) ] ) ] ."""
    expected = "a<r b<r a<w b<w" if is_edge else "a<r b<r"
    assert edges_of(turtle(text, relations="part_of")) == set(pairs(expected))


def test_definitions_alone_are_a_hierarchy(turtle):
    assert edges_of(turtle(":a owl:intersectionOf ( :p :q ) .")) == set(pairs("a<p a<q"))
