"""Any bytes load or raise an OntokitError, and a random hierarchy reads back the same."""

import json
import re
from urllib.parse import quote

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import ontokit
from tests.fuzzing import damaged, examples, reads_or_refuses
from tests.helpers import PREFIXES, edges_of
from tests.loading.samples import SAMPLES, rrf_name, rrf_relation

OBO = r"""format-version: 1.4
ontology: x
idspace: Y http://example.org/y#
[Term]
id: X:0
name: a\! {b} {c="d"} ! e
alt_id: X:2
synonym: "f \"g\"" EXACT [h:i]
[Term]
id: Y:1
is_a: X:0 {source="j"} ! k
relationship: part_of X:0 {minCardinality="1"}
intersection_of: part_of X:2
property_value: l "m" xsd:string
[Term]
id: X:2
is_obsolete: true
replaced_by: Y:1
[Typedef]
id: part_of
xref: BFO:0000050
"""
VALUES = [{"pred": "cardinality", "val": "1"}]
META = {"definition": {"val": "d"}, "synonyms": [{"val": "s"}], "basicPropertyValues": VALUES}
LINK = {"propertyId": "R:1", "fillerId": "X:r"}
GRAPH = {
    "nodes": [{"id": "X:a", "type": "CLASS", "lbl": "a", "meta": META}],
    "edges": [{"sub": "X:a", "pred": p, "obj": "X:r", "meta": META} for p in ("is_a", "R:1")],
    "logicalDefinitionAxioms": [
        {"definedClassId": "X:b", "genusIds": ["X:a"], "restrictions": [LINK]}
    ],
    "equivalentNodesSets": [{"nodeIds": ["X:a", "X:c"]}],
}
MRCONSO = rrf_name("C0000001", "é") + rrf_name("C0000002", "b", "FRE", "S|VO|N")
MRREL = rrf_relation("C0000002", "PAR", "C0000001") + rrf_relation("C0000001", "CHD", "C0000003")
# py-horned-owl reads the other syntaxes, in a process that is slow to start.
OWN_SAMPLES = [text for syntax, text in SAMPLES.items() if not syntax.startswith("OWL")]


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    """Load files that are given as ``name=content``."""
    folder = tmp_path_factory.mktemp("fuzz")

    def load(**files):
        for name, content in files.items():
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return ontokit.load([folder / name for name in files], cache=False)

    load(file=OBO)
    load(file=SAMPLES["table"])
    return load


@examples(40)
@given(damaged(OBO, SAMPLES["OBO"]))
def test_fuzz_obo(load, content):
    reads_or_refuses(lambda: load(file=content))


@st.composite
def with_one_value_replaced(draw, value):
    if not isinstance(value, dict | list) or draw(st.integers(0, 7)) == 7:
        return draw(
            st.sampled_from([None, True, 0, 1.5, "", "\ud800", "a b", [], [0], {}, {"a": 1}])
        )
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy = value.copy()
    copy[key] = draw(with_one_value_replaced(value[key]))
    return copy


@examples(30)
@given(
    damaged(json.dumps({"graphs": [GRAPH]}))
    | with_one_value_replaced({"graphs": [GRAPH]}).map(json.dumps)
)
def test_fuzz_obo_graphs(load, content):
    reads_or_refuses(lambda: load(file=content))


@examples(25)
@given(
    st.tuples(damaged(MRCONSO), st.just(MRREL)) | st.tuples(st.just(MRCONSO), damaged(MRREL)),
    st.sampled_from(["", ".aa"]),
)
def test_fuzz_rrf(load, contents, part):
    files = dict(zip([f"MRCONSO.RRF{part}", f"MRREL.RRF{part}"], contents, strict=True))
    reads_or_refuses(lambda: load(**files))


@examples(30)
@given(damaged(*OWN_SAMPLES))
def test_fuzz_the_detection_of_formats(load, content):
    reads_or_refuses(lambda: load(file=content))


PIECES = [*"aZ07é中😀 !{}[]\"'\\:;,.#%&<>=/_-|", "NA", "1E5", "[Term]", '{a="b"}', "\n", "\t"]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join)
NAMES = TEXTS.map(str.strip).filter(bool)
IDS = (NAMES | NAMES.map("X:{}".format)).filter(lambda id_: not id_.endswith(":"))


@st.composite
def hierarchies(draw):
    """Each id's label, and the edges. No two ids map to one OBO IRI."""
    ids = draw(st.lists(IDS, min_size=2, max_size=6, unique_by=lambda id_: id_.replace(":", "_")))
    edges = {(ids[1], ids[0])}
    for index, child in enumerate(ids[2:], 2):
        edges |= {(child, up) for up in draw(st.sets(st.sampled_from(ids[:index]), max_size=2))}
    return {id_: draw(NAMES) for id_ in ids}, edges


def as_obo(labels, edges):
    def escaped(text):
        return re.sub(r"[\\!{}\s]", lambda m: "\\" + {"\n": "n", " ": "W"}.get(m[0], m[0]), text)

    text = "format-version: 1.4\n"
    for id_, label in labels.items():
        text += f'[Term]\nid: {escaped(id_)}\nname: {escaped(label)}{{a="!"}}\n'
        text += "".join(f"is_a: {escaped(up)}!c\n" for child, up in edges if child == id_)
    return text


def as_obo_graphs(labels, edges):
    nodes = [{"id": id_, "lbl": label, "type": "CLASS"} for id_, label in labels.items()]
    links = [{"sub": child, "pred": "is_a", "obj": parent} for child, parent in edges]
    return json.dumps({"graphs": [{"nodes": nodes, "edges": links}]})


def as_turtle(labels, edges):
    node = {id_: f"<http://example.org/{quote(id_, '')}>" for id_ in labels}
    text = PREFIXES + "".join(f"{node[a]} rdfs:subClassOf {node[b]} .\n" for a, b in edges)
    for id_, label in labels.items():
        notation, name = (json.dumps(each, ensure_ascii=False) for each in (id_, label))
        text += f"{node[id_]} a owl:Class ; skos:notation {notation} ; rdfs:label {name} .\n"
    return text


def content_of(ontology):
    return {id_: ontology.poset.label(id_) for id_ in ontology.poset}, edges_of(ontology)


@examples(10)
@given(hierarchies())
@example(({"a": "a", "a_a": "a"}, {("a_a", "a")}))
def test_fuzz_a_hierarchy_reads_back_the_same(load, hierarchy):
    for write in (as_obo, as_obo_graphs, as_turtle):
        assert content_of(load(file=write(*hierarchy))) == hierarchy, write.__name__


@examples(10)
@given(hierarchies())
def test_fuzz_rrf_reads_back_the_same(load, hierarchy):
    cuis = {id_: f"C{number:07}" for number, id_ in enumerate(hierarchy[0])}
    labels = {cuis[id_]: re.sub("[|\n]", "-", label) for id_, label in hierarchy[0].items()}
    edges = {(cuis[child], cuis[parent]) for child, parent in hierarchy[1]}
    names = "".join(map(rrf_name, labels, labels.values()))
    relations = "".join(rrf_relation(child, "PAR", parent) for child, parent in edges)
    assert content_of(load(names=names, relations=relations)) == (labels, edges)


FORMS = [(end, to) for end in ("ttl", "nt", "jsonld", "rdf") for to in ("owl", "skos")]
FORMS += [(end, None) for end in ("owl", "csv", "tsv", "xlsx", "parquet")]


@examples(20)
@given(hierarchies(), st.sampled_from([as_obo, as_obo_graphs, as_turtle]), st.sampled_from(FORMS))
def test_fuzz_what_is_converted_reads_back_the_same(load, tmp_path_factory, hierarchy, write, form):
    path = tmp_path_factory.getbasetemp() / f"converted.{form[0]}"
    load(file=write(*hierarchy)).convert(path, form[1])
    assert content_of(ontokit.load(path, cache=False)) == hierarchy
