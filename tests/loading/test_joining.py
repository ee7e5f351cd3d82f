import networkx as nx
import pytest

import ontokit
from tests.helpers import PREFIXES, edges_of, pairs

CODES = """
:top a {kind} ; skos:notation "428" ; rdfs:label "Heart failure" .
:one a {kind} ; skos:notation "428.0" ; rdfs:label "Congestive" ; {is_a} :top .
:two a {kind} ; skos:notation "428.1" ; oio:hasAlternativeId "old" ; {is_a} :top .
"""
OWL = PREFIXES + CODES.format(kind="owl:Class", is_a="rdfs:subClassOf")
SKOS = PREFIXES + CODES.format(kind="skos:Concept", is_a="skos:broader")
JOINED = set(pairs("428.0<428 428.1<428 428.0<G 428.1<G"))


@pytest.mark.parametrize("codes", [OWL, SKOS], ids=["owl", "skos"])
@pytest.mark.parametrize("ids", [("428.0", "428.1"), ("4280", "old")])
def test_a_table_adds_parents_to_the_codes_of_an_ontology(write, codes, ids):
    table = write("g.csv", "id,parent,label\nG,,Group\n{},G,CHF\n{},G,Left\n".format(*ids))
    for _ in range(2):  # The second load is cached, and its query reads the files again.
        ontology = ontokit.load([table, write("codes.ttl", codes)])
        assert edges_of(ontology) == JOINED
        assert ontology.query('ASK { <http://example.org/one> skos:altLabel "CHF" }')
    assert ontology.link(["4280", "CHF"]).concept.tolist() == ["428.0"] * 2
    assert list(map(ontology.poset.label, ["428.0", "428.1"])) == ["Congestive", "Left"]
    assert "Joined 2 ids" in " ".join(ontology.report.notes)


def test_a_graph_is_joined_too(write):
    graph = nx.DiGraph(pairs("428.0<G 4281<G"))
    assert edges_of(ontokit.load([write("codes.ttl", OWL), graph])) == JOINED


def test_a_table_adds_children(write):
    table = write("local.csv", "child,parent\nacute,428.0\n")
    assert ontokit.load([write("codes.ttl", OWL), table]).poset.is_a("acute", "428")


def test_a_group_whose_number_is_a_code_is_warned_of(write):
    table = write("g.csv", "child,parent\n4280,428\n4281,429\n")
    with pytest.warns(ontokit.OntokitWarning, match="The parents '428' are read as"):
        ontokit.load([write("codes.ttl", OWL), table])


def test_an_id_that_fits_two_concepts_joins_neither(write):
    codes = write("codes.ttl", OWL + ':three a owl:Class ; skos:notation "42.80" .')
    with pytest.warns(ontokit.OntokitWarning, match="'4280' each fit several"):
        ontology = ontokit.load([codes, write("g.csv", "child,parent\n4280,G\n")])
    assert ontology.poset.children("G") == ["4280"]
