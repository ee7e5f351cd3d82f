"""Newick trees."""

import re

import pytest
from hypothesis import given

import ontokit
from ontokit import FileError
from tests.fuzzing import damaged, examples
from tests.helpers import pairs
from tests.loading.published import (
    assert_is_tree,
    found,
    links_of,
    loader,
    notes_of,
    survives,
    trees,
)

SAMPLE = "[&R] ((Homo_sapiens:6,'Pan''s (x)_y':6e-1[&&NHX:S=a:B=9])Hominini:2,\n"
SAMPLE += " [a [b], c;] Gorilla : 8 )top:0.0;\n"


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    return loader(tmp_path_factory, "given.txt")


def test_a_tree_of_vertebrates(data):
    path = data / "terminologies/vertTree.tre"
    text, clades = re.sub(r":[\d.eE-]+", "", path.read_text()), set()
    while inner := re.search(r"\(([^()]*)\)", text):  # The tips of each innermost bracket.
        clades.add(frozenset(inner[1].split(",")))
        text = text[: inner.start()] + inner[1] + text[inner.end() :]
    tree = ontokit.load(path, cache=False).poset
    tips = set(max(clades, key=len))
    assert (len(tips), len(clades), len(tree)) == (857, 856, 857 + 856)
    assert {frozenset(tips.intersection(tree.descendants(n))) for n in set(tree) - tips} == clades


def test_quotes_underscores_comments_and_lengths(load):
    tree = load(SAMPLE)
    below = {("Homo_sapiens", "Hominini"), ("Pan's (x)_y", "Hominini")}
    assert links_of(tree) == {*below, *pairs("Hominini<top Gorilla<top")}
    assert tree.poset.label("Homo_sapiens") == "Homo sapiens"
    assert tree.poset.label("Pan's (x)_y") == "Pan's (x)_y"
    assert "branch lengths" in notes_of(tree)
    assert "comments" in notes_of(tree)
    assert "comments" not in notes_of(load("(a,'[b]')r;"))


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("(,(,));", "node2<node1 node3<node1 node4<node3 node5<node3"),
        ("(node1,b);", "node1<node2 b<node2"),
        ("((a,b)95:1,(c)0.9/87)r;", "a<node1 b<node1 c<node2 node1<r node2<r"),
        ("((a,b)'100.0:g__X':1)r;", "a<g__X b<g__X g__X<r"),
        ("((1,2)100,3);", "1<node2 2<node2 node2<node1 3<node1"),
        ("((9606,9598)207598)1;", "9606<207598 9598<207598 207598<1"),
        ("((a,b)a,O'Neil)r;", "a#2<a#1 b<a#1 a#1<r O'Neil<r"),
        ("(a,b)r;\n(c,d)s;", "a<r b<r c<s d<s"),
        ("# A title\n(a)r;", "a<r"),
    ],
)
def test_ids(load, text, edges):
    assert links_of(load(text)) == set(pairs(edges))


def test_a_repeated_name_is_ambiguous(load):
    tree = load("(a_b,'a b',a_b)r;")
    for name in ("a_b", "a b"):
        with pytest.raises(ontokit.AmbiguousConceptError):
            found(tree, name)


def test_rival_trees_are_left_out(load):
    with pytest.warns(ontokit.OntokitWarning, match="left out 1 of its 2 trees"):
        tree = load("((a,b)x,c)r;\n((a,c),b);")
    assert links_of(tree) == set(pairs("a<x b<x x<r c<r"))


def test_a_tree_deeper_than_pythons_stack(load):
    assert load("(" * 1500 + "a,b" + ")" * 1500 + ";").report.max_depth == 1500


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("((a,b),\n(c,d", "line 2, column 5: .*cut short"),
        ("(a,b)r", 'expected ";", not the end'),
        ("(a,b);\n(c,d));", "line 2, column 6"),
        ("(a:1,b:x);", "column 8.*'x"),
        ("(a,'b);", "column 4"),
        ("(a,b[c);", "column 5"),
        ("((a,b)(c,d));", "column 7"),
        ("((a,b);", "column 7"),
        ("#NEXUS\nbegin trees;\ntree t = (a,b);\nend;", "given.txt: NEXUS is not read"),
    ],
)
def test_bad_input(load, text, message):
    with pytest.raises(FileError, match=message):
        load(text)


@pytest.mark.parametrize(
    "text",
    [
        "(id),(parent)\na,\nb,a\n",
        "(a, b);id;parent\nx;a;\ny;b;a\n",
        "(note,id,parent\nx,a,\ny,b,a\n",
        "(Other, misc) > a\n(Other, misc) > b\n",
    ],
)
def test_other_files_that_start_with_a_bracket(load, text):
    assert load(text).report.syntax == ["table"]


@examples(30)
@given(damaged(SAMPLE))
def test_fuzz_damage(load, content):
    survives(load, SAMPLE, content)


@examples(10)
@given(trees())
def test_fuzz_round_trip(load, tree):
    def written(node):
        below = ",".join(written(child) for child, up in enumerate(tree[0]) if up == node)
        return (below and f"({below})") + "'" + tree[1][node].replace("'", "''") + "':1[c]"

    assert_is_tree(load(written(0) + ";"), tree, tree[1])


@pytest.mark.parametrize(
    "text",
    [
        "((A,(B)X#H1)c,(X#H1,D)e)f;",
        "((A,#H1:1::0.3)c,((B)X#H1:2:90:0.7,D)e)f;",
        "((A,(B)#H1)c,(X#H1,D)e)f;",
    ],
)
def test_a_hybrid_is_one_concept_with_several_parents(load, text):
    poset = load(text).poset
    assert len(poset) == 7
    assert (poset.parents("B"), poset.parents("X")) == (["X"], ["c", "e"])


def test_different_names_with_one_tag_stay_apart(load):
    assert load("(mouse#R1,rat#R1)top;").poset.children("top") == ["mouse#R1", "rat#R1"]
