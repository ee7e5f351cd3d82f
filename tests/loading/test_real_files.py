"""Official releases, against counts that were made with other tools."""

import lzma

import pandas as pd
import pytest

import ontokit
from tests.helpers import edges_of

pytestmark = pytest.mark.filterwarnings("ignore::ontokit.OntokitWarning")


@pytest.fixture(scope="module")
def folder(data):
    return data / "hierarchies"


def test_the_recorded_counts_and_the_reports_account_of_the_difference(folder):
    facts = pd.read_csv(folder / "facts.tsv", sep="\t")
    facts = facts.fillna(
        {"edges_with_defs": facts.isa_edges, "live_roots_with_defs": facts.live_roots}
    )
    assert len(facts) > 20
    for fact in facts.itertuples():
        ontology = ontokit.load([folder / name for name in fact.file.split("+")], imports=False)
        report, groups = ontology.report, ontology.report.cycles + ontology.report.equivalent
        # The recorded concepts leave out undeclared classes that only a definition names.
        in_definitions = len(report.undeclared) - fact.undeclared
        assert in_definitions == (2 if fact.file == "cl-edit.owl.gz" else 0), fact.file
        assert (
            report.concepts_read - in_definitions,
            report.edges_read,
            len(report.obsolete),
            len(report.cycles),
        ) == (fact.concepts, fact.edges_with_defs, fact.obsolete, fact.cycles), fact.file
        gone = len(report.obsolete) + sum(len(group) - 1 for group in groups)
        assert len(ontology.poset) == report.concepts == report.concepts_read - gone, fact.file
        assert (
            len(edges_of(ontology))
            == report.edges
            == report.edges_read + sum(report.edge_changes.values())
        )
        if not groups:
            assert len(ontology.poset.roots) == report.roots == fact.live_roots_with_defs, fact.file
        if not groups and fact.isa_edges == fact.edges_with_defs:
            assert (report.max_depth - report.virtual_root, report.multi_parent) == (
                fact.max_depth,
                fact.multi_parent,
            ), fact.file


def test_hpo(folder):
    hpo = ontokit.load(folder / "hp.obo.xz")
    assert (len(hpo.poset), hpo.report.edges, hpo.poset.roots) == (19_034, 23_392, ["HP:0000001"])
    assert (hpo.poset.label("HP:0001250"), hpo.report.warnings) == ("Seizure", [])


@pytest.mark.parametrize("relations", [None, "part_of"])
def test_the_sequence_ontology_in_three_syntaxes(folder, relations):
    orders = [
        ontokit.load(folder / f"so.{kind}.gz", relations=relations).poset
        for kind in ("obo", "owl", "json")
    ]
    assert (
        len(
            {
                (order.fingerprint, tuple(map(order.label, order)), tuple(map(order.iri, order)))
                for order in orders
            }
        )
        == 1
    )
    assert orders[0].is_a("exon", "transcript") == bool(relations)


def test_pizza(folder, java):
    asserted, inferred = (ontokit.load(folder / "pizza.owl", reason=r) for r in (False, True))
    assert len(asserted.poset.roots) == 2
    assert not asserted.poset.is_a("Margherita", "VegetarianPizza")
    assert inferred.poset.is_a("Margherita", "VegetarianPizza")
    assert "IceCream" in inferred.report.unsatisfiable


def test_circular_and_dead_imports(folder):
    wine, food = (ontokit.load(folder / name) for name in ("wine.rdf", "food.rdf"))
    assert (wine.poset.fingerprint, wine.report.concepts_read) == (food.poset.fingerprint, 137)
    assert len(ontokit.load(folder / "cl-edit.owl.gz").report.missing_imports) == 14


def test_labels_and_warnings(folder):
    assert ontokit.load(folder / "euroscivoc.ttl.gz").report.missing_labels == []
    assert "'376', '497'" in ontokit.load(folder / "iab-content-3.1.tsv").report.warnings[0]
    assert ontokit.load(folder / "naics-2022.csv").poset.parents("321") == ["31-33"]


def test_nlms_mesh(data):
    mesh = ontokit.load(data / "medical-text/vocabulary/mesh-rdf-sample.nt.gz")
    assert (mesh.report.vocabulary, len(mesh.poset), mesh.poset.label("D005123")) == (
        "mesh",
        43,
        "Eye",
    )


@pytest.mark.parametrize("at_a_line_end", [False, True])
def test_a_cut_release_is_refused(folder, write, at_a_line_end):
    text = lzma.decompress((folder / "hp.obo.xz").read_bytes())[:400_000]
    with pytest.raises(ontokit.FileError, match=r"line \d+: .*cut short"):
        ontokit.load(write("hp.obo", text[: text.rindex(b"\n\n") + 2] if at_a_line_end else text))
