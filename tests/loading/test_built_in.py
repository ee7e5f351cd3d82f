import gzip

import pandas as pd
import pytest
import rdflib

import ontokit
from tests.helpers import PREFIXES, REPOSITORY, edges_of

BASE = "http://purl.bioontology.org/ontology/ICD9CM/"


def test_the_counts(icd):
    assert (icd.report.concepts, icd.report.leaves, icd.report.multi_parent) == (17_736, 14_567, 0)
    assert icd.poset.roots == ["001-999.99", "E000-E999.9", "V01-V91.99"]
    assert icd.poset.iri("428.0") == BASE + "428.0"
    procedures = ontokit.load("icd9cm-procedures")
    assert (len(procedures.poset), procedures.poset.roots) == (4_670, ["00-99.99"])
    assert procedures.link(["3961"]).concept[0] == "39.61"


def test_the_graph_is_owl_with_titles_and_nothing_from_umls(icd):
    about = dict(icd.graph.predicate_objects(rdflib.URIRef(BASE + "428.0")))
    assert about[rdflib.RDF.type] == rdflib.OWL.Class
    assert str(about[rdflib.URIRef("urn:ontokit:shortTitle")]) == "CHF NOS"
    assert len(about) == 5
    for path in (REPOSITORY / "ontologies").glob("*.gz"):
        assert b"/STY/" not in gzip.decompress(path.read_bytes())


def test_the_tree_and_labels_are_bioportals(icd, data):
    table = pd.read_csv(data / "clinical/icd9cm/ICD9CM_bioportal.csv.gz", dtype=str)
    table = table[table["Class ID"].str.startswith(BASE)]
    expected = {
        row[0]: (row[1], row[2])
        for row in table[["Class ID", "Preferred Label", "Parents"]].to_numpy()
    }
    found = {
        order.iri(c): (
            order.label(c),
            order.iri(order.parents(c)[0]) if order.parents(c) else str(rdflib.OWL.Thing),
        )
        for order in (icd.poset, ontokit.load("icd9cm-procedures").poset)
        for c in order
    }
    assert found == expected


def bioportal_file(syntax):
    """Diagnoses, procedures and semantic types in one file, laid out as umls2rdf does."""
    text = (
        f"{PREFIXES}<{BASE}> a owl:Ontology ; owl:imports <http://www.w3.org/2004/02/skos/core> ."
    )
    types = "http://purl.bioontology.org/ontology/STY/"
    tree = {
        "001-999.99": None,
        "428": "001-999.99",
        "428.0": "428",
        "280": "001-999.99",
        "038.9": "001-999.99",
    }
    tree |= {"00-99.99": None, "42.80": "00-99.99", "28.0": "00-99.99"}
    for code, parent in tree.items():
        text += f"""<{BASE}{code}> a owl:Class ; skos:prefLabel \"\"\"Title {code}\"\"\"@en ;
            skos:notation "{code}"^^<http://www.w3.org/2001/XMLSchema#string> ;
            rdfs:subClassOf {f"<{BASE}{parent}>" if parent else "owl:Thing"} ;
            <http://bioportal.bioontology.org/ontologies/umls/hasSTY> <{types}T047> ."""
    text += (
        f"<{types}T047> a owl:Class ; rdfs:subClassOf <{types}T051> . <{types}T051> a owl:Class ."
    )
    return text if syntax == "turtle" else rdflib.Graph().parse(data=text).serialize(format=syntax)


@pytest.mark.parametrize("syntax", ["turtle", "xml", "pretty-xml"])
def test_a_users_own_bioportal_file(write, syntax):
    path = write("ICD9CM.owl", bioportal_file(syntax))
    mixed = ontokit.load(path)
    assert (mixed.poset.roots, mixed.report.excluded) == (
        ["00-99.99", "001-999.99"],
        ["T047", "T051"],
    )
    assert ("428.0", "428") in edges_of(mixed)
    assert mixed.link(["4280"]).candidates[0] == ["42.80", "428.0"]
    assert mixed.link(["4280"], ["title 428.0"]).concept[0] == "428.0"
    with pytest.warns(ontokit.OntokitWarning, match="'280': taken as exact ids"):
        mixed.link(["280", "0389"])
    assert ontokit.load(path, root="001-999.99").link(["4280"]).concept[0] == "428.0"


def test_a_misspelt_name():
    with pytest.raises(ontokit.FileError, match="Did you mean 'icd9cm'"):
        ontokit.load("icd9")
