"""Plain forms that look like other ones: arrows, and JSON whose keys say nothing."""

import json
from itertools import permutations

import pytest

import ontokit
from ontokit import FileError

TREE = {("b", "a"), ("c", "a"), ("d", "b"), ("e", "b")}


def labelled_edges(path):
    poset = ontokit.load(path).poset
    return {(poset.label(c), poset.label(up)) for c in poset for up in poset.parents(c)}


@pytest.mark.parametrize("arrow", [" -> ", "->", " --> ", " => ", " >> "])
@pytest.mark.parametrize(
    "text",
    [
        "b>a\nc>a\nd>b\ne>b\n",
        "# Parents first\na>b\na>c\nb>d\nb>e\n",
        "a\na>b>d\na>b>e\na>c\n",
        "id,path\n1,a\n2,a>b\n3,a>b>d\n4,a>b>e\n5,a>c\n",
    ],
)
def test_an_arrow_is_no_part_of_a_name(write, text, arrow):
    assert labelled_edges(write("given.txt", text.replace(">", arrow))) == TREE


def test_an_arrow_stays_in_the_labels_of_a_table_or_outline(write):
    table = write("given.csv", "id,parent,name\n1,,x -> y\n2,1,y -> z\n")
    assert labelled_edges(table) == {("y -> z", "x -> y")}
    outline = write("given.txt", "x -> y\n  p\n  q\n  r\n  s\n")
    assert labelled_edges(outline) == {(label, "x -> y") for label in "pqrs"}


def test_a_binary_tree_keeps_both_sides(write):
    left = {"name": "b", "left": {"name": "d"}, "right": {"name": "e"}}
    top = {"name": "a", "left": left, "right": {"name": "c", "left": None}}
    assert labelled_edges(write("given.json", json.dumps(top))) == TREE
    top = {"name": "a", "left": left}
    assert labelled_edges(write("one.json", json.dumps(top))) == TREE - {("c", "a")}


@pytest.mark.parametrize("last", ["b", "b ->"])
def test_a_broken_last_arrow(write, last):
    with pytest.raises(FileError, match=r"line 4: .* is not a pair"):
        ontokit.load(write("given.txt", f"a -> b\na -> c\nb -> d\n{last}"))


@pytest.mark.parametrize("text", ["digraph G {\n a -> b;\n}\n", "graph TD\n  a --> b\n"])
def test_a_drawing_is_refused(write, text):
    with pytest.raises(FileError, match="DOT and Mermaid are not read"):
        ontokit.load(write("given.txt", text))


@pytest.mark.parametrize("none", [None, 0, -1])
@pytest.mark.parametrize("keys", list(permutations("not")))
def test_the_order_of_keys_does_not_swap_ids_and_parents(write, keys, none):
    rows = zip(range(1, 6), [none, 1, 1, 2, 2], "abcde", strict=True)
    records = [{key: row["not".index(key)] for key in keys} for row in rows]
    path = write("given.json", json.dumps(records))
    if none is None:
        assert labelled_edges(path) == TREE
    else:
        with pytest.warns(ontokit.OntokitWarning):
            assert labelled_edges(path) == TREE


def test_nested_records_with_their_fields_in_an_object(write):
    def node(name, *below):
        return {"data": {"id": name.upper(), "name": name}, "children": list(below)}

    top = node("a", node("b", node("d"), node("e")), node("c"))
    assert labelled_edges(write("given.json", json.dumps(top))) == TREE


def test_linked_records_with_their_fields_in_an_object(write):
    rows = zip(range(1, 6), [None, 1, 1, 2, 2], "abcde", strict=True)
    records = [{"pk": pk, "fields": {"name": name, "parent": up}} for pk, up, name in rows]
    assert labelled_edges(write("given.json", json.dumps(records))) == TREE
