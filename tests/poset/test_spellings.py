"""Whatever names one concept is accepted by every entry point."""

import numpy as np
import pandas as pd
import pytest
from rdflib import Literal

import ontokit
from ontokit import AmbiguousConceptError, HierarchyEncoder, Poset, Similarity, UnknownConceptError
from ontokit.server.service import ApiService
from tests.helpers import PREFIXES, poset

SOURCE = f"""{PREFIXES}
@prefix c: <http://example.org/DEMO/> .
c:top a owl:Class ; rdfs:label "All" .
c:I50 a owl:Class ; rdfs:label "Heart" ; rdfs:subClassOf c:top .
c:I50.1 a owl:Class ; rdfs:label "Other" ; rdfs:subClassOf c:I50 ; oio:hasExactSynonym "Left side" .
c:I50.10 a owl:Class ; rdfs:subClassOf c:I50.1 .
c:J18 a owl:Class ; rdfs:label "Lung" ; rdfs:subClassOf c:top .
c:J18.1 a owl:Class ; rdfs:label "Other" ; rdfs:subClassOf c:J18 .
c:J18.12 a owl:Class ; rdfs:subClassOf c:J18.1 .
c:J181.2 a owl:Class ; rdfs:subClassOf c:J18 .
obo:HP_0000007 a owl:Class ; rdfs:subClassOf c:J18 .
c:EFO_0000009 a owl:Class ; rdfs:subClassOf c:J18 .
c:11 a owl:Class ; rdfs:subClassOf c:top .
c:31-33 a owl:Class ; rdfs:subClassOf c:top .
c:311 a owl:Class ; rdfs:subClassOf c:31-33 .
"""
SPELLINGS = {
    "I50.1": [
        *("I501", " i50.1 ", "I50.1†", "I501*", "DEMO:I50.1", "left SIDE"),
        *("Heart > Other", "/All/Heart/Other", "<https://example.org/DEMO/I50.1>"),
    ],
    "I50": ["I50X", "I50.-"],
    "HP:0000007": ["HP_0000007", "hp:0000007", "obo:HP_0000007"],
    "EFO_0000009": ["EFO:0000009"],
    "31-33": ["31"],
}
CASES = [(name, id_) for id_, names in SPELLINGS.items() for name in names]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("spellings") / "demo.ttl"
    path.write_text(SOURCE, "utf-8")
    return path


@pytest.fixture(scope="module")
def entry_points(path):
    """Functions of a name, each of whose results tells the concepts apart."""
    ontology = ontokit.load(path)
    order, sim, ids = ontology.poset, Similarity(ontology), ontology.poset.concepts
    index, api = sim.index({id_: [id_] for id_ in ids}), ApiService(ontology, {"ps": sim})
    encoder = HierarchyEncoder(ontology).fit(ids)
    query = "SELECT ?s WHERE {{ ?c ok:id ?i BIND (ok:similarity({}, ?c) AS ?s) }} ORDER BY ?i"
    return {
        **{m: getattr(order, m) for m in ("label", "iri", "depth", "parents", "ancestors")},
        **{m: getattr(order, m) for m in ("children", "descendants")},
        "is_a": lambda n: [(order.is_a(n, c), order.is_a(c, n)) for c in ids],
        "common_ancestors": lambda n: order.common_ancestors(n, n),
        "lowest_common_ancestors": lambda n: order.lowest_common_ancestors(n, n),
        "positions": lambda n: order.positions([n]),
        "call": lambda n: [sim(n, c) for c in ids],
        "ic": sim.ic,
        "pairs": lambda n: sim.pairs([n] * len(ids), ids),
        "matrix": lambda n: sim.matrix([n], ids),
        "set_matrix": lambda n: sim.set_matrix([[n]], [[c] for c in ids]),
        "nearest": sim.nearest,
        "among": lambda n: sim.nearest("top", among=[n]),
        "neighbours": lambda n: sim.neighbours([n]),
        "explain": lambda n: str(sim.explain(n, "top")),
        "counts": lambda n: list(map(Similarity(order, "lin", counts={n: 9}).ic, ids)),
        "annotations": lambda n: list(
            map(Similarity(order, annotations={1: [n], 2: ["11"]}).ic, ids)
        ),
        "index": lambda n: sim.index({"a": [n]}).matches(["top"], "a"),
        "search": lambda n: index.search([n]),
        "encoder": lambda n: encoder.transform([n]),
        "ok:similarity": lambda n: ontology.query(query.format(Literal(n).n3())),
        "bind": lambda n: ontology.query("ancestors", bind={"concept": n}),
        "/concept": api.concept,
        "/nearest": lambda n: api.nearest(n, 3, None),
        "/similarity": lambda n: api.similarity(n, "top", None),
        "root": lambda n: ontokit.load(path, root=n).poset.concepts,
        "concepts": lambda n: ontokit.load(path, concepts=[n]).poset.concepts,
    }


def plain(result):
    result = result.toarray() if hasattr(result, "toarray") else result
    return np.asarray(result).tolist() if hasattr(result, "shape") else result


@pytest.mark.parametrize("id_", SPELLINGS)
def test_each_spelling_works_at_each_entry_point(entry_points, id_):
    for entry, call in entry_points.items():
        expected = plain(call(id_))
        for name in SPELLINGS[id_]:
            assert plain(call(name)) == expected, (entry, name)


def test_each_spelling_links_and_is_covered(path):
    ontology, (names, ids) = ontokit.load(path), zip(*CASES, strict=True)
    assert ontology.link(names).concept.tolist() == list(ids)
    assert Similarity(ontology).covers(names).all()


@pytest.mark.parametrize(("name", "both"), [("J1812", "J18.12.*J181.2"), ("other", "I50.1.*J18.1")])
def test_a_spelling_of_two_concepts_names_both(entry_points, name, both):
    for entry, call in entry_points.items():
        if entry == "ok:similarity":  # One name in the data does not end a query.
            with pytest.warns(ontokit.OntokitWarning, match=f"ambiguous name: '{name}'"):
                assert call(name).s.isna().all()
        else:
            with pytest.raises(ontokit.OntokitError, match=both):
                call(name)


def test_the_shell_takes_undotted_codes(cli):
    assert cli("sim", "icd9cm", "4280", "4139").out == "0.343\n"


@pytest.mark.parametrize(
    "name", ["I5.01", "I50.2", "Lung > Heart", "Heart/Other", "ICD10:I50.1", "32", "34", "> Other"]
)
def test_a_near_miss_stays_unknown(path, name):
    assert name not in ontokit.load(path).poset


def test_marks_mean_nothing_outside_a_classification():
    assert "P53+" not in poset("P53<protein actin<protein")


def test_a_label_is_not_taken_for_a_marked_code():
    order = Poset.from_edges([("B12", "B1"), ("B13", "B1")], labels={"B13": "B12+"})
    assert order.ancestors("b12 +") == order.ancestors("B12+") == ["B1", "B13"]


def test_a_block_does_not_stand_for_a_code_that_it_lacks():
    assert "141" not in poset("140-149<top 150-159<top 1410<140-149")


def test_a_path_from_a_root_comes_first():
    labels = {"1": "Art", "2": "Film", "3": "Art", "4": "Film", "5": "Art"}
    order = Poset.from_edges([("2", "1"), ("3", "2"), ("4", "3"), ("5", "2")], labels=labels)
    assert order.ancestors("Art > Film") == ["1", "2"]
    with pytest.raises(AmbiguousConceptError, match="'3', '5'"):
        order.label("Film > Art")


def test_any_spelling_of_a_concept_outside_the_root_says_so(path):
    heart = ontokit.load(path, root="I50")
    with pytest.raises(UnknownConceptError, match="outside the chosen root"):
        heart.poset.label("HP_0000007")
    with pytest.warns(ontokit.OntokitWarning, match="left out 1 term outside"):
        assert Similarity(heart).set_matrix([["I501", "J181"]], [["I50.1"]]) == 1


@pytest.mark.parametrize("column", [pd.Series(["a"]), ["a"], np.array(["a"])])
def test_a_column_is_not_one_concept(column):
    with pytest.raises(UnknownConceptError, match="Expected one concept"):
        poset("a<b").is_a(column, "b")


def test_relations_can_be_followed_alone():
    order = Poset.from_edges([("exon", "transcript", "part_of"), ("transcript", "region")])
    assert order.is_a("exon", "region")
    assert order.is_a("exon", "region", relations=["is_a", "part_of"])
    assert not order.is_a("exon", "transcript", relations="is_a")
    assert order.descendants("region", relations="is_a") == ["region", "transcript"]
    assert order.ancestors("exon", relations="part_of") == ["exon", "transcript"]
    assert order.lowest_common_ancestors("exon", "region", relations="is_a") == []
    with pytest.raises(ontokit.OptionError, match="is_a, part_of"):
        order.parents("exon", relations="has_part")
