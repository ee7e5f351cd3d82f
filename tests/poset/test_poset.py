import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ontokit
from ontokit import Poset
from ontokit.poset import dag
from tests import reference
from tests.helpers import edges_of, poset
from tests.reference import real


@given(reference.small() | reference.deep(), st.data())
def test_order_equals_the_reference(naive, data):
    order = naive.poset()
    assert (order.concepts, order.roots, len(order)) == (
        naive.concepts,
        naive.roots,
        len(naive.concepts),
    )
    assert order.max_depth == max(naive.level.values())
    assert set(order.to_networkx().edges) == set(naive.edges)
    xs = data.draw(reference.some(naive, 4))
    assert [order.concepts[p] for p in order.positions(xs)] == xs
    for x in xs:
        assert order.depth(x) == naive.level[x]
        assert order.parents(x) == real(naive.parents[x])
        assert order.children(x) == sorted(child for child, parent in naive.edges if parent == x)
        assert order.ancestors(x) == real(naive.up[x])
        assert order.ancestors(x, include_self=False) == real(naive.up[x].keys() - {x})
        assert order.descendants(x) == real(naive.below(x))
        for y in xs:
            assert order.is_a(x, y) == (y in naive.up[x])
            assert order.common_ancestors(x, y) == real(naive.common(x, y))
            assert order.lowest_common_ancestors(x, y) == real(naive.lowest(x, y))


def test_the_virtual_root_counts_in_depths_but_never_shows():
    order = poset("a<r1 b<r2")
    assert (order.depth("r1"), order.depth("a"), len(order)) == (1, 2, 4)
    assert (order.parents("r1"), order.common_ancestors("a", "b")) == ([], [])
    assert poset("a<r").depth("r") == 0


def test_a_cycle_becomes_one_concept_that_answers_to_each_name():
    with pytest.warns(ontokit.OntokitWarning, match="1 cycle.*'a', 'b', 'c'"):
        order = poset("a<b b<c c<a d<a")
    assert order.concepts == ["a", "d"]
    assert order.children("c") == ["d"]


def test_a_self_loop_is_dropped():
    with pytest.warns(ontokit.OntokitWarning, match="to itself: 's'"):
        assert edges_of(poset("s<s s<r")) == {("s", "r")}


def test_names():
    labels = {"1": "Turkey", "2": "turkey", "3": "Bank", "4": "Bank", "5": "Heart  failure"}
    order = Poset.from_edges([(n, "r") for n in labels], labels=labels)
    assert list(order.positions(["Turkey", "turkey", "HEART FAILURE", order.iri("3"), 4])) == [
        0,
        1,
        4,
        2,
        3,
    ]
    assert order.label("r") == "r"
    assert "Bank" not in order
    assert None not in order
    with pytest.raises(ontokit.AmbiguousConceptError, match="'3', '4'"):
        order.depth("bank")
    with pytest.raises(ontokit.UnknownConceptError, match=r"Did you mean '5' \(Heart"):
        order.depth("heart failur")


@pytest.mark.parametrize("container", [list, tuple, iter, np.array, pd.Series, pd.Index])
def test_positions_take_any_sequence(container):
    assert poset("a<r b<r").positions(container(["r", "a"])).tolist() == [2, 0]


def test_a_string_is_not_taken_for_a_list():
    with pytest.raises(ontokit.OptionError, match="list of concepts"):
        poset("a<r b<r").positions("ab")


@pytest.mark.parametrize("number", [428.0, 428, 38.9])
def test_a_number_names_no_code(icd, number):
    with pytest.raises(ontokit.UnknownConceptError, match="by a string"):
        icd.poset.label(number)


@pytest.mark.parametrize("edges", [[], ["ab"], [("a",)], [("a", None)], [("a", 1.5)], [("", "b")]])
def test_bad_edges(edges):
    with pytest.raises(ontokit.OntokitError):
        Poset.from_edges(edges)


@given(st.lists(st.text(st.characters(codec="utf-8"), min_size=1), min_size=2, unique=True))
def test_any_text_is_an_id(names):
    order = pickle.loads(pickle.dumps(Poset.from_edges([(name, names[0]) for name in names[1:]])))
    assert order.concepts == sorted(names)
    assert order.roots == names[:1]


def test_the_fingerprint_follows_the_edges_and_not_their_order():
    assert (
        poset("a<r b<r").fingerprint == poset("b<r a<r").fingerprint != poset("a<r b<a").fingerprint
    )


def test_callers_cannot_change_a_poset():
    order = poset("a<r")
    order.concepts.clear()
    assert order.concepts == ["a", "r"]
    assert copy.deepcopy(order) is order


def test_a_closure_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(dag, "MAX_CLOSURE", 11)
    assert ontokit.Similarity(poset("a<b b<c c<d")).pairs(["a"], ["a"]) == 1
    for edges in ("a<b b<c c<d d<e", "a<b a<c a<d b<r c<r d<r"):
        with pytest.raises(ontokit.LimitError, match="over 11 pairs"):
            ontokit.Similarity(poset(edges)).matrix(["a"])


@pytest.mark.parametrize("more", [[], ["x" * 16, "é"], ["x" * 17], ["a\0b"]])
def test_many_positions_at_once(more):
    order = Poset.from_edges(
        [(name, "r") for name in ["a", "b", "12345678a", *more]], labels={"b": "Bee"}
    )
    names = order.concepts * 40_000
    assert order.positions(names).tolist() == list(range(len(order))) * 40_000
    assert order.positions([*names, "Bee"])[-1] == order.concepts.index("b")
    for unknown in ("", "b\0a", "02345678a", "y" + "x" * 16, None):
        with pytest.raises(ontokit.UnknownConceptError):
            order.positions([*names, unknown])
