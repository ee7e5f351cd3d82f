import pytest

import ontokit
from tests.helpers import edges_of, pairs, subclasses


def test_conjuncts_are_parents_and_fillers_are_not(turtle):
    ontology = turtle("""
        :r rdfs:subClassOf owl:Thing .
        :a owl:equivalentClass
            [ owl:intersectionOf ( :r [ owl:onProperty :p ; owl:someValuesFrom :f ] ) ] .
        :b rdfs:subClassOf [ owl:intersectionOf ( :r [ owl:intersectionOf ( :a ) ] ) ] .
        :c owl:intersectionOf ( :a ) ; owl:equivalentClass [ owl:unionOf ( :u :v ) ] .
        :d owl:intersectionOf ( :c ) .
    """)
    assert edges_of(ontology) == set(pairs("a<r b<r b<a c<a d<c"))
    assert ontology.poset.concepts == ["a", "b", "c", "d", "r"]


def test_equivalence_merges_declared_classes_only(turtle):
    ontology = turtle(subclasses("a<r b<r c<r d<r") + """
        :a owl:equivalentClass :b . :b rdfs:label "Bee" .
        :c owl:equivalentClass :elsewhere . :d owl:equivalentClass :elsewhere .
    """)  # fmt: skip
    assert ontology.poset.concepts == ["b", "c", "d", "r"]
    assert ontology.poset.label("http://example.org/a") == ontology.poset.label("a") == "Bee"
    assert (ontology.report.equivalent, ontology.report.edge_changes) == (
        [["b", "a"]],
        {"merged": -1},
    )


def test_a_class_that_is_merged_away_costs_no_short_id(turtle):
    text = ':a a owl:Class ; rdfs:label "A" ; owl:equivalentClass obo:a . obo:a a owl:Class .'
    assert turtle(text).poset.concepts == ["a"]


def test_unsatisfiable_classes_are_dropped(turtle):
    ontology = turtle(subclasses("a<r b<a c<r") + ":a owl:equivalentClass owl:Nothing .")
    assert (ontology.poset.concepts, ontology.report.unsatisfiable) == (["c", "r"], ["a", "b"])


def test_obsolete_concepts_resolve_and_their_children_move_up(turtle):
    ontology = turtle(subclasses("new<r old<r child<old older<r dead<r") + """
        :older owl:deprecated true ; obo:IAO_0100001 "old" .
        :old owl:deprecated true ; obo:IAO_0100001 :new .
        :dead owl:deprecated true . :new owl:deprecated false .
    """)  # fmt: skip
    assert edges_of(ontology) == set(pairs("new<r child<r"))
    assert ontology.poset.ancestors("older") == ["new", "r"]
    assert ontology.report.obsolete == {"dead": [], "old": ["new"], "older": ["new"]}
    assert ontology.link(["older"]).method.tolist() == ["replaced"]
    with pytest.raises(ontokit.UnknownConceptError, match="obsolete"):
        ontology.poset.label("dead")


def test_ids_are_notations_then_local_names_then_iris(turtle):
    text = subclasses("a<r b<r c<r") + """
        :a skos:notation "1" . :b skos:notation "2" . :c skos:notation "2" .
        obo:HP_01 rdfs:subClassOf :r . <urn:x:same> rdfs:subClassOf :r . :same rdfs:subClassOf :r .
    """  # fmt: skip
    order = turtle(text).poset
    assert order.concepts == ["1", "HP:01", "b", "c", "http://example.org/same", "r", "urn:x:same"]
    with pytest.raises(ontokit.AmbiguousConceptError, match="'b', 'c'"):
        order.label("2")
    assert turtle(text, ids="iri").poset.parents("1") == ["http://example.org/r"]


@pytest.mark.parametrize(
    ("language", "label"), [("en", "dog"), ("de", "Hund"), ("pt", "cão"), ("sv", "dog")]
)
def test_labels_follow_the_language(turtle, language, label):
    text = (
        ':a a owl:Class ; rdfs:label "Hund"@de, "hound"@en, "cão"@pt-BR ; skos:prefLabel "dog"@en .'
    )
    ontology = turtle(text, language=language)
    assert ontology.poset.label("a") == label
    with pytest.warns(ontokit.OntokitWarning, match="in another language"):
        assert ontology.link(["dog", "hound", "Hund"]).concept.tolist() == ["a"] * 3


def test_root_keeps_subtrees(turtle):
    text = subclasses("a<p a<q b<p c<q p<r q<r")
    ontology = turtle(text, root="p")
    assert (edges_of(ontology), ontology.report.outside) == (set(pairs("a<p b<p")), 3)
    assert turtle(text, root=["p", "q"]).poset.roots == ["p", "q"]
    with pytest.raises(ontokit.UnknownConceptError, match="outside the chosen root"):
        ontology.poset.label("c")
    with pytest.raises(ontokit.UnknownConceptError, match="root: Unknown concept 'z'"):
        turtle(text, root="z")


def test_reduce_drops_implied_edges(turtle):
    text = subclasses("a<b b<c a<c a<d c<r a<r")
    assert len(edges_of(turtle(text))) == 6
    assert edges_of(turtle(text, reduce=True)) == set(pairs("a<b b<c a<d c<r"))
