import pytest

import ontokit
from tests.helpers import edges_of

BROADER = "<urn:a> <http://www.w3.org/2004/02/skos/core#broader> <urn:r> .\n"


@pytest.mark.parametrize(
    "start",
    ['<urn:d> <urn:p> "x" .', "<urn:d> <urn:p>\n  <urn:e> .", "<d> <p> 1 .", "<d> # c\n<p> 1 ."],
)
def test_turtle_that_starts_with_short_iris_is_not_xml(write, start):
    assert edges_of(ontokit.load(write("given", f"{start}\n{BROADER}"))) == {("a", "r")}


def test_obo_with_a_comment_after_its_first_stanza_header(write):
    text = "ontology: x\n[Term] ! first\nid: X:a\nis_a: X:r\n"
    assert edges_of(ontokit.load(write("given", text))) == {("X:a", "X:r")}


def test_that_in_manchester_syntax(write):
    text = """Prefix: : <http://example.org/>
Ontology: <urn:o>
ObjectProperty: has
Class: Tree
Class: Oak
  Annotations: rdfs:label "tree that has acorns"
  EquivalentTo: Tree that has some (Nut that has some Cup)
"""
    ontology = ontokit.load(write("x.omn", text))
    assert edges_of(ontology) == {("Oak", "Tree")}
    assert ontology.poset.label("Oak") == "tree that has acorns"
