import pandas as pd
import pytest
import rdflib

import ontokit
from tests.helpers import subclasses
from tests.loading.converted import content, differences

FORMS = [
    *((extension, to) for extension in ("ttl", "nt.gz", "jsonld", "rdf") for to in ("owl", "skos")),
    *((extension, None) for extension in ("owl", "obo", "csv", "tsv.gz", "xlsx", "parquet")),
]
TABLES = ("csv", "tsv", "xlsx", "parquet")
AWKWARD = subclasses("a<p b<p b<q p<r old<r same<r") + r"""
    :lone a owl:Class . <urn:x:same> a owl:Class .
    :a skos:notation "007" ; rdfs:label "=1+1" ; skos:altLabel "x|y", "two\nlines" ; ok:shortTitle "A" .
    :b skos:notation "NA" ; rdfs:label "say \"é\", <b>" ; oio:hasAlternativeId "B:1" ; oio:hasBroadSynonym "z" .
    :p skos:notation "1E5" . :q skos:notation "0" ; rdfs:label "007" . :p rdfs:label "1 > 0" . :r rdfs:label "r > s" . :r skos:notation "a|b" .
    :old owl:deprecated true ; obo:IAO_0100001 :a .
"""  # fmt: skip  # noqa: E501


def essence(ontology, extension):
    lost = ("absent", "obsolete") if extension.startswith(TABLES) else ("absent",)
    return {k: v for k, v in ontology.poset.__getstate__().items() if k not in lost}


@pytest.mark.parametrize(("extension", "to"), FORMS)
def test_what_is_written_loads_back_the_same(turtle, tmp_path, extension, to):
    source = turtle(AWKWARD)
    source.convert(tmp_path / f"out.{extension}", to)
    again = ontokit.load(tmp_path / f"out.{extension}")
    assert essence(again, extension) == essence(source, extension)
    assert again.report.vocabulary == (to or ("owl" if extension in ("owl", "obo") else ""))


@pytest.mark.filterwarnings("ignore::ontokit.OntokitWarning")
@pytest.mark.parametrize("extension", ["ttl", "csv"])
@pytest.mark.parametrize(
    "name",
    [
        "so.obo.gz",
        "uat-levels.csv",
        "ga-data-themes.ttl",
        "schemaorg-30.0.ttl.gz",
        "isc2020.ttl.gz",
    ],
)
def test_real_hierarchies_load_back_the_same(data, tmp_path, name, extension):
    source = ontokit.load(data / "hierarchies" / name)
    source.convert(tmp_path / f"out.{extension}")
    again = ontokit.load(tmp_path / f"out.{extension}")
    if (name, extension) != ("isc2020.ttl.gz", "ttl"):
        assert essence(again, extension) == essence(source, extension)
        return
    # This source repeats prefLabels as altLabels, which valid SKOS cannot.
    names, changed = content(source)["names"], differences(source, again)
    repeated = {n for n in names if n[3] == "synonym" and (*n[:3], "preferred") in names}
    assert changed.pop("names") == (repeated, set())
    lost, gained = changed.pop("synonym", (set(), set()))
    assert lost <= {row[:2] for row in repeated}
    assert not gained
    assert not changed


def test_the_command(cli, write):
    write("h.txt", "r > a\n")
    write("more.txt", "r > b\n")
    assert cli("convert", "h.txt", "--also", "more.txt", "--to", "skos", "-o", "h.ttl").status == 0
    assert "skos" in cli("info", "h.ttl").out
    assert cli("sim", "h.ttl", "a", "b").out == "0.7\n"
    assert "use one of .csv" in cli("convert", "h.txt", "--to", "table", "-o", "x.ttl").err


def test_an_iri_that_would_break_the_file_is_encoded(turtle, tmp_path):
    source = turtle(r'<urn:x:a\u003Eb> skos:notation "a" ; skos:broader :r .')
    with pytest.warns(ontokit.OntokitWarning, match="percent-encoded"):
        source.convert(tmp_path / "out.ttl")
    assert ontokit.load(tmp_path / "out.ttl").poset.parents("urn:x:a%3Eb") == ["r"]


NAMED = """
    :r a owl:Class . :old a owl:Class ; owl:deprecated true ; obo:IAO_0100001 :a ; rdfs:label "Old" .
    :a a owl:Class ; rdfs:subClassOf :r ; rdfs:label "Tea"@en, "Thé"@fr ; ok:shortTitle "T" ;
        oio:hasExactSynonym "cha", "twin" ; skos:altLabel "brew"@en, "infusion"@fr, "plain", "twin" ;
        skos:hiddenLabel "tee" ; oio:hasBroadSynonym "drink" ; oio:hasRelatedSynonym "leaf" ;
        oio:hasAlternativeId "A:1" ; oio:hasDbXref "B:1" .
"""  # noqa: E501


def test_a_table_starts_with_the_released_columns_and_has_only_live_rows(turtle, tmp_path):
    source = turtle(NAMED)
    with pytest.warns(ontokit.OntokitWarning, match="no rows for obsolete.*'old'"):
        source.convert(tmp_path / "out.csv")
    table = pd.read_csv(tmp_path / "out.csv")
    assert table["id"].tolist() == ["a", "r"]
    assert list(table.iloc[0].items())[4:9] == [
        ("synonyms", "brew|cha|plain|tee|twin"),
        ("related_synonyms", "drink|leaf"),
        ("short_titles", "T"),
        ("alternative_ids", "A:1"),
        ("former_ids", f"{source.poset.names.obsolete['old'].iri}|old"),
    ]
    assert differences(source, ontokit.load(tmp_path / "out.csv")).keys() == {"obsolete"}


def test_a_table_keeps_a_name_that_is_both_plain_and_exact(write, tmp_path):
    text = (
        "id,parent,synonyms,synonyms@none,exact_synonyms,synonyms_fr\na,r,x|y|z,x,x|y,z\nr,,,,,\n"
    )
    source = ontokit.load(write("in.csv", text))
    kinds = {(text, kind) for _, text, _, kind in content(source)["names"]}
    assert kinds == {("x", "synonym"), ("x", "exact"), ("y", "exact"), ("z", "synonym")}
    assert "z" in source.poset.names.by_synonym  # The French column does not make it foreign.
    source.convert(tmp_path / "out.csv")
    assert differences(source, ontokit.load(tmp_path / "out.csv")) == {}


@pytest.mark.parametrize("to", ["owl", "skos"])
def test_rdf_keeps_the_released_alt_labels_and_former_ids(turtle, tmp_path, to):
    turtle(NAMED).convert(tmp_path / "out.ttl", to)
    graph = rdflib.Graph().parse(tmp_path / "out.ttl")
    assert rdflib.Literal("cha") in graph.objects(None, rdflib.SKOS.altLabel)
    assert rdflib.Literal("old") in graph.objects(None, rdflib.URIRef("urn:ontokit:formerId"))


@pytest.mark.filterwarnings("ignore:.*no rows for obsolete")
def test_a_table_loads_in_another_language(turtle, tmp_path):
    turtle(NAMED).convert(tmp_path / "out.csv")
    french = ontokit.load(tmp_path / "out.csv", language="fr")
    assert french.poset.names.labels == ("Thé", "")
    assert differences(turtle(NAMED, language="fr"), french).keys() == {"obsolete"}
