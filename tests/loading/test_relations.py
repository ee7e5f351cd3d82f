import json

import pytest

import ontokit
from tests.helpers import edges_of, subclasses

# The qualifiers of a link, and whether its filler must exist.
QUALIFIED = {
    "plain": ({}, True),
    "two": ({"cardinality": "2"}, True),
    "some": ({"minCardinality": "1", "maxCardinality": "3"}, True),
    "both": ({"all_only": "true", "all_some": "true"}, True),
    "not_only": ({"all_only": "false"}, True),
    "none": ({"cardinality": "0"}, False),
    "optional": ({"minCardinality": "0"}, False),
    "never": ({"maxCardinality": "0"}, False),
    "at_most": ({"maxCardinality": "1"}, False),
    "only": ({"all_only": "true"}, False),
    "sometimes": ({"gci_relation": "in", "gci_filler": "X:sea"}, False),
}
EXISTING = {(f"X:{name}", "X:0") for name, (_, exists) in QUALIFIED.items() if exists}


@pytest.mark.parametrize("tag", ["relationship", "intersection_of"])
def test_an_obo_link_is_an_edge_only_if_its_filler_must_exist(write, tag):
    text = "[Term]\nid: X:0\n"
    for name, (qualifiers, _) in QUALIFIED.items():
        block = ", ".join(f'{key}="{value}"' for key, value in qualifiers.items())
        text += f"[Term]\nid: X:{name}\n{tag}: has_part X:0 {{{block}}}\n"
    assert edges_of(ontokit.load(write("x.obo", text), relations="has_part")) == EXISTING


def test_the_same_in_obo_graphs(write):
    start, edges = "http://www.geneontology.org/formats/oboInOwl#", []
    for name, (qualifiers, _) in QUALIFIED.items():
        values = [{"pred": start + key, "val": value} for key, value in qualifiers.items()]
        meta = {"basicPropertyValues": values}
        edges.append({"sub": f"X:{name}", "pred": "BFO:0000051", "obj": "X:0", "meta": meta})
    nodes = [{"id": "X:0", "type": "CLASS"}]
    file = write("x.json", json.dumps({"graphs": [{"nodes": nodes, "edges": edges}]}))
    ontology = ontokit.load(file, relations="has_part")
    assert edges_of(ontology) == EXISTING
    assert "X_at_most" in " ".join(ontology.report.notes)


@pytest.mark.parametrize(
    "restriction",
    [
        "owl:allValuesFrom :r",
        "owl:onClass :r ; owl:qualifiedCardinality 0",
        "owl:onClass :r ; owl:minQualifiedCardinality 0",
        "owl:onClass :r ; owl:maxQualifiedCardinality 2",
    ],
)
def test_the_same_in_owl(turtle, restriction):
    link = f":b a owl:Class ; rdfs:subClassOf [ owl:onProperty :has ; {restriction} ] ."
    ontology = turtle(subclasses("a<r") + link, relations="has")
    assert edges_of(ontology) == {("a", "r")}
    assert "gives no edge: see 'http://example.org/b'" in " ".join(ontology.report.notes)


@pytest.mark.parametrize("option", ["relations", "predicate"])
@pytest.mark.parametrize(
    ("triples", "name"),
    [
        (":a skos:related :b .", "skos:related"),
        (":a skos:exactMatch :b .", "exactMatch"),
        (":a :near :b . :near a owl:SymmetricProperty .", "near"),
        (":a :near :b . :near owl:inverseOf :near .", "near"),
        (":a :near :b, :r . :b :near :a, :r . :r :near :a, :b .", "near"),
    ],
)
def test_a_symmetric_relation_is_refused(turtle, option, triples, name):
    with pytest.raises(ontokit.OptionError, match=f"{option}: '{name}' is symmetric"):
        turtle(":a skos:broader :r . :b skos:broader :r ." + triples, **{option: name})


def test_a_symmetric_typedef_is_refused(write):
    text = "[Term]\nid: X:1\nrelationship: near X:2\n[Typedef]\nid: near\nis_symmetric: true\n"
    with pytest.raises(ontokit.OptionError, match="symmetric"):
        ontokit.load(write("x.obo", text), relations="near")


def test_the_inverse_of_the_hierarchy_is_refused(turtle):
    with pytest.raises(ontokit.OptionError, match="is the inverse of 'is_a'"):
        turtle(":r skos:narrower :a, :b, :c, :d, :e, :f .", relations="skos:narrower")
