import bz2
import gzip
import io
import lzma
import zipfile

import networkx as nx
import owlready2
import pandas as pd
import pytest
import rdflib

import ontokit
from tests.helpers import PREFIXES, edges_of, pairs, subclasses
from tests.loading.samples import EDGES, GRAPH, SAMPLES


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


SAVED = {
    "plain": str.encode,
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "blank lines round it": lambda text: f"\n\n{text}\n\n".encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "gz": lambda text: gzip.compress(text.encode()),
    "bz2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "zip": lambda text: zipped({"inner": text}),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("syntax", SAMPLES)
def test_the_content_decides_whatever_the_name(write, syntax, saved):
    ontology = ontokit.load(write("misleading.owl", SAVED[saved](SAMPLES[syntax])))
    assert (ontology.report.syntax, edges_of(ontology)) == ([syntax], EDGES)
    assert ontology.poset.label("X:a") == "Café"


def test_rdf_xml_in_its_stated_encoding_with_entities(write):
    text = """<?xml version='1.0' encoding='KOI8-R'?>
        <!DOCTYPE r [ <!ENTITY full '&e;o#'> <!ENTITY e 'http://example.org/'> ]>
        <r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:s="http://www.w3.org/2000/01/rdf-schema#">
        <s:Class r:about="&full;a b"><s:subClassOf r:resource='&full;r'/>
        <s:label xml:lang="ru_RU">кот &amp; <![CDATA[&e;]]></s:label></s:Class></r:RDF>"""
    ontology = ontokit.load(write("o.rdf", text.encode("koi8-r")))
    assert (edges_of(ontology), ontology.poset.label("a b")) == ({("a b", "r")}, "кот & &e;")
    assert ontology.query("ancestors", bind={"concept": "a b"}).id.tolist() == ["a b", "r"]


def test_turtle_that_starts_like_n_triples(write):
    ontology = ontokit.load(
        write("o", SAMPLES["N-Triples"] * 5 + PREFIXES + "obo:X_c rdfs:subClassOf obo:X_r .")
    )
    assert edges_of(ontology) == EDGES | {("X:c", "X:r")}


def test_several_files_a_folder_or_an_archive_are_one_ontology(write, tmp_path):
    files = {
        "one.obo": SAMPLES["OBO"],
        "sub/two.ttl": PREFIXES + "obo:X_c rdfs:subClassOf obo:X_a .",
    }
    paths = [write(f"folder/{name}", text) for name, text in files.items()]
    write("folder/README.txt", "Words.")
    write("folder/.git/x.json", "{}")
    for source in (
        paths,
        tmp_path / "folder",
        write("all.zip", zipped(files | {"LICENSE": "Words."})),
    ):
        assert edges_of(ontokit.load(source)) == EDGES | {("X:c", "X:a")}


def test_blank_nodes_of_two_files_stay_apart(write):
    text = PREFIXES + ":{} owl:equivalentClass _:d . _:d owl:intersectionOf ( :{} ) ."
    assert edges_of(
        ontokit.load([write("1", text.format(*"ap")), write("2", text.format(*"bq"))])
    ) == set(pairs("a<p b<q"))


def test_graphs(write):
    path = write("o.trig", f"{PREFIXES}:g {{ {subclasses('a<r')} }} :h {{ {subclasses('b<r')} }}")
    both = ontokit.load(path)
    assert edges_of(both) == set(pairs("a<r b<r"))
    assert "graph= keeps one" in both.report.notes[0]
    assert edges_of(ontokit.load(path, graph="h")) == {("b", "r")}
    assert len(ontokit.load(path, graph="http://example.org/h").graph) == 3
    with pytest.raises(ontokit.OptionError, match="example.org/g"):
        ontokit.load(path, graph="i")


def test_python_objects(write):
    dataset = rdflib.Dataset()
    dataset.graph(rdflib.URIRef("urn:g")).parse(data=SAMPLES["Turtle"])
    digraph = nx.DiGraph(EDGES)
    digraph.nodes["X:a"]["label"] = "Café"
    owl = (
        owlready2.World()
        .get_ontology("urn:o")
        .load(fileobj=io.BytesIO(SAMPLES["RDF/XML"].encode()))
    )
    frame = pd.read_csv(io.StringIO(SAMPLES["table"]))
    loaded = ontokit.load(GRAPH)
    for source in (
        GRAPH,
        dataset,
        digraph,
        owl,
        owl.world,
        frame,
        frame.set_index("id"),
        loaded,
        loaded.graph,
        loaded.poset.to_networkx(),
    ):
        ontology = ontokit.load(source)
        assert (edges_of(ontology), ontology.poset.label("X:a")) == (EDGES, "Café")


def test_a_multigraphs_keys_are_relations():
    graph = nx.MultiDiGraph([("a", "r", "is_a", {}), ("b", "a", "part_of", {})])
    with pytest.warns(ontokit.OntokitWarning, match="left out the edges of 'part_of'"):
        assert edges_of(ontokit.load(graph)) == {("a", "r")}
    assert ontokit.load(graph, relations="part_of").poset.to_networkx().edges["b", "a"] == {
        "relation": "part_of"
    }


@pytest.mark.parametrize("source", [nx.Graph([(1, 2)]), 5, None, [], [("a", "b")], "", {"a": "b"}])
def test_what_is_no_source(source):
    with pytest.raises(ontokit.OntokitError):
        ontokit.load(source)
