"""MeSH's tree files, and tables of tree numbers."""

import gzip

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

SAMPLE = "Body;A01\nHead, Human;A01.456\nEye;A01.456.505\nSense Organs;A09\nEye;A09.371\n"


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    return loader(tmp_path_factory, "mtrees.bin")


def test_mesh_2022(data):
    path = data / "terminologies/mtrees2022.bin.gz"
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        places = {number: label for label, number in (line.strip().split(";") for line in lines)}
    with pytest.warns(ontokit.OntokitWarning, match="cycle"):
        mesh = ontokit.load(path, cache=False)
    assert (len(places), mesh.report.concepts_read) == (62_317, 30_192)
    edges = {(label, places[n[:-4]]) for n, label in places.items() if n[:-4] in places}
    ((kept, merged),) = mesh.report.cycles
    assert {(a, b) for a, b in edges if (b, a) in edges} == {(kept, merged), (merged, kept)}
    ids = {label: label for label in places.values()} | {merged: kept}
    assert links_of(mesh) == {(ids[a], ids[b]) for a, b in edges} - {(kept, kept)}
    assert all(found(mesh, number) == ids[label] for number, label in places.items())


def test_a_heading_with_several_places(load):
    mesh = load(SAMPLE)
    assert (
        mesh.poset.parents("A09.371")
        == mesh.poset.parents("A01.456.505")
        == ["Head, Human", "Sense Organs"]
    )
    assert len(mesh.poset) == 4


def test_an_extract(load):
    mesh = load("Body;A01\nEye;A01.456.505\nRetina;A09.371.729\n")
    assert links_of(mesh) == {("Eye", "Body")}
    assert "3 tree numbers: 'A01.456', 'A09', 'A09.371'" in notes_of(mesh)


@pytest.mark.parametrize("rows", ["D3,Eye,A01.456\nD3,Eye,A09.371\n", "D3,Eye,A01.456|A09.371\n"])
def test_a_table_of_tree_numbers(load, rows):
    mesh = load(f"mesh_id,name,tree_number\nD1,Body,A01\nD2,Senses,A09\n{rows}")
    assert links_of(mesh) == set(pairs("D3<D1 D3<D2"))
    assert mesh.poset.label("A09.371") == "Eye"


def test_a_table_with_the_numbers_first(load):
    text = "Tree Number\tDesc Ui\tTerm\nA01\tD1\tBody\nA01.456\tD2\tHead\n"
    mesh = load(text.encode("utf-16"))
    assert (links_of(mesh), mesh.poset.label("D2")) == ({("D2", "D1")}, "Head")


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("Retina;A09.371.7", "line 6: 'A09.371.7' is not a tree number"),
        ("Retina;A09.371", "line 6: A09.371 is already the place of 'Eye'"),
        ("Retina;A0", "line 6: 'A0' is not a tree number"),
        ("Reti", "line 6: expected a heading.*cut short"),
    ],
)
def test_a_broken_last_line(load, last, message):
    with pytest.raises(FileError, match=message):
        load(SAMPLE + last)


def test_tables_stay_tables(load):
    text = "Body;A01\nHead;A01.456\nEye;A01.456.505\n"
    assert load(f"label;code\n{text}").report.syntax == ["table"]
    assert load(text, id_column="column 2", layout="prefixes").poset.roots == ["A01"]


@examples(20)
@given(damaged(SAMPLE))
def test_fuzz_damage(load, content):
    survives(load, SAMPLE, content)


@examples(8)
@given(trees())
def test_fuzz_round_trip(load, tree):
    numbers, labels = ["A01"], [label.replace(";", "") for label in tree[1]]
    for node, up in enumerate(tree[0][1:]):
        numbers.append(f"{numbers[up]}.{node:03}")
    text = "".join(f"{label};{number}\n" for label, number in zip(labels, numbers, strict=True))
    assert_is_tree(load(text), (tree[0], labels), labels)
