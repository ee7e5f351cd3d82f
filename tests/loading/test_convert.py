import pytest

import ontokit
from tests.helpers import subclasses
from tests.loading.converted import content, differences

FORMS = [
    *((extension, to) for extension in ("ttl", "nt.gz", "jsonld", "rdf") for to in ("owl", "skos")),
    *((extension, None) for extension in ("owl", "obo", "csv", "tsv.gz", "xlsx", "parquet")),
]
AWKWARD = subclasses("a<p b<p b<q p<r old<r same<r") + r"""
    :lone a owl:Class . <urn:x:same> a owl:Class .
    :a skos:notation "007" ; rdfs:label "=1+1" ; skos:altLabel "x|y", "two\nlines" ; ok:shortTitle "A" .
    :b skos:notation "NA" ; rdfs:label "say \"é\", <b>" ; oio:hasAlternativeId "B:1" ; oio:hasBroadSynonym "z" .
    :p skos:notation "1E5" . :q skos:notation "0" ; rdfs:label "007" . :p rdfs:label "1 > 0" . :r rdfs:label "r > s" . :r skos:notation "a|b" .
    :old owl:deprecated true ; obo:IAO_0100001 :a .
"""  # fmt: skip  # noqa: E501


def essence(ontology):
    return {k: v for k, v in ontology.poset.__getstate__().items() if k != "absent"}


@pytest.mark.parametrize(("extension", "to"), FORMS)
def test_what_is_written_loads_back_the_same(turtle, tmp_path, extension, to):
    source = turtle(AWKWARD)
    source.convert(tmp_path / f"out.{extension}", to)
    again = ontokit.load(tmp_path / f"out.{extension}")
    assert essence(again) == essence(source)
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
        assert essence(again) == essence(source)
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
