"""write_mappings and the command align: each format, and its use as a crosswalk."""

import gzip

import pandas as pd
import pytest
import rdflib

from ontokit import CodeSet, OntokitError, align, write_mappings
from tests.alignment.samples import PAIRS, tree, with_ids


def translations(source, target, crosswalk):
    found = {leaf: CodeSet(source, [leaf]).translate(target, crosswalk) for leaf in leaves(source)}
    return {source[a].label: [target[b].label for b in codes] for a, codes in found.items()}


def leaves(ontology):
    return [concept for concept in ontology if not ontology[concept].children]


@pytest.mark.parametrize("kinds", PAIRS)
def test_each_format_is_a_crosswalk_in_both_directions(kinds, tmp_path):
    source, target = map(with_ids, kinds)
    found = align(source, target)
    paths = [tmp_path / name for name in ("m.sssom.tsv", "m.tsv.gz", "m.ttl", "m.csv", "m.parquet")]
    for path in paths:
        write_mappings(found, path, source, target)
    text = paths[0].read_text()
    paths[1].write_bytes(gzip.compress(text.replace("\n", "\r\n").encode("utf-8-sig")))
    expected = {source[leaf].label: [source[leaf].label] for leaf in leaves(source)}
    for crosswalk in (found, *paths):
        assert translations(source, target, crosswalk) == expected
        assert translations(target, source, crosswalk) == expected


def test_plain_codes_get_a_namespace_for_each_side(tmp_path):
    source, target = tree("tool", "tool > saw"), tree("tool", "tool > axe", "tool > saw")
    found = align(source, target)
    write_mappings(found, path := tmp_path / "m.tsv", source, target)
    assert path.read_text().startswith(
        '#curie_map:\n#  "object": "urn:ontokit:object:"\n#  "subject": "urn:ontokit:subject:"\n'
    )
    table = pd.read_csv(path, sep="\t", comment="#")
    assert list(table.subject_id + " " + table.object_id)[1] == "subject:1 object:2"
    assert list(CodeSet(source, "1").translate(target, table)) == ["2"]


def test_skos_has_the_iris_and_leaves_out_denied_mappings(tmp_path):
    source, target = with_ids("obo"), with_ids("iris")
    found = align(source, target).assign(predicate_modifier=["Not", None, None, None])
    found.loc[1, "predicate_id"] = "skos:broadMatch"
    write_mappings(found[:3], path := tmp_path / "m.ttl", source, target)
    obo = rdflib.Namespace("http://purl.obolibrary.org/obo/")
    assert set(rdflib.Graph().parse(path)) == {
        (obo.NO_1, rdflib.SKOS.broadMatch, rdflib.URIRef("http://a.org/skos#café")),
        (obo.NO_2, rdflib.SKOS.exactMatch, rdflib.URIRef("http://b.org/skos/x(1)")),
    }


@pytest.mark.parametrize(
    ("change", "name", "message"),
    [
        ({"object_id": "9"}, "m.tsv", "object_id: Unknown concept '9'"),
        ({"predicate_id": "same"}, "m.ttl", "predicate_id has 'same'"),
        ({}, "m.owl", "unknown extension"),
    ],
)
def test_nothing_is_written_after_an_error(change, name, message, tmp_path):
    tools = tree("tool", "tool > saw")
    with pytest.raises(OntokitError, match=message):
        write_mappings(align(tools, tools).assign(**change), tmp_path / name, tools, tools)
    assert not (tmp_path / name).exists()


def test_the_command(cli, write):
    write("a.csv", "id,parent,label\n1,,tool\n2,1,saws\n3,2,hand saw\n")
    target = write("b.csv", "id,parent,label\nT,,tools\nS,T,saw\nH,S,handsaw\n")
    run = cli("align", "a.csv", "b.csv", "--target-root", "S")
    assert [line.split(",")[3] for line in run.out.splitlines()] == ["object_id", "S", "H"]
    assert "Matched 2 of 3 concepts (2 exact, 0 close)" in run.err
    assert cli("align", "a.csv", "b.csv", "-o", "m.sssom.tsv").status == 0
    assert target.with_name("m.sssom.tsv").read_text().startswith("#curie_map:")
    assert "would be overwritten" in cli("align", "a.csv", "b.csv", "-o", "b.csv").err
