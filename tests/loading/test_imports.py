import pytest

import ontokit
from tests.helpers import PREFIXES, edges_of, pairs, subclasses


def ontology(name, imports, edges):
    header = f"<http://example.org/{name}> a owl:Ontology"
    header += "".join(f" ; owl:imports <http://example.org/{other}>" for other in imports)
    return f"{PREFIXES}{header} .\n{subclasses(edges)}"


def test_siblings_by_name_by_content_and_by_catalog_with_a_circle(write):
    main = write("main.ttl", ontology("main", ["x/one.ttl", "two", "three"], "a<b"))
    write("one.ttl", ontology("elsewhere", ["main"], "b<c"))
    write("renamed.owl", ontology("two", [], "c<d"))
    write("deep er/3", ontology("three", [], "d<e"))
    write("two.ttl", ontology("unrelated", [], "y<z"))
    write(
        "catalog-v001.xml",
        '<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog"><group>'
        '<uri name="http://example.org/three" uri="deep%20er/3"/></group></catalog>',
    )
    for loaded in (ontokit.load(main), ontokit.load(main)):
        assert edges_of(loaded) == set(pairs("a<b b<c c<d d<e"))
        assert (len(loaded.report.imports), loaded.report.missing_imports) == (3, [])
        assert len(loaded.query("SELECT * { ?a rdfs:subClassOf ?b }")) == 4
    assert edges_of(ontokit.load(main, imports=False)) == {("a", "b")}


def test_the_cache_follows_the_imported_files(write):
    main = write("main.ttl", ontology("main", ["other"], "a<b"))
    with pytest.warns(ontokit.OntokitWarning, match="no file for the imports"):
        assert ontokit.load(main).report.missing_imports == ["http://example.org/other"]
    for edges in ("b<c", "b<d"):
        write("other.ttl", ontology("other", [], edges))
        assert edges_of(ontokit.load(main)) == set(pairs(f"a<b {edges}"))


DEFINED = """
    :has a owl:ObjectProperty . :Tail a owl:Class . :Dog a owl:Class . :Tailed a owl:Class .
    :Dog rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :has ; owl:someValuesFrom :Tail ] .
    :Tailed owl:equivalentClass [ a owl:Restriction ; owl:onProperty :has ; owl:someValuesFrom :Tail ] .
"""  # noqa: E501


@pytest.mark.usefixtures("java")
def test_reasoning_runs_no_module_that_the_ontology_names(turtle, write, tmp_path, monkeypatch):
    write("named_module.py", "raise SystemExit('it ran')")
    monkeypatch.syspath_prepend(tmp_path)
    owlready = "http://www.lesfleursdunormal.fr/static/_downloads/owlready_ontology.owl"
    loaded = turtle(
        f'{DEFINED} :o a owl:Ontology ; <{owlready}#python_module> "named_module" .', reason=True
    )
    assert (edges_of(loaded), loaded.report.edge_changes) == ({("Dog", "Tailed")}, {"inferred": 1})


@pytest.mark.usefixtures("java")
def test_an_inconsistent_ontology(turtle):
    with pytest.raises(ontokit.FileError, match="inconsistent"):
        turtle(DEFINED + ":Dog owl:disjointWith :Tailed . :rex a :Dog .", reason=True)


def test_reasoning_without_java(turtle, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ontokit.OptionError, match="needs Java"):
        turtle(DEFINED, reason=True)
