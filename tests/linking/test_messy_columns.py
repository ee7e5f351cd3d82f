"""Columns as they come: with marks, junk, masks, or codes of another system."""

import io

import numpy as np
import pandas as pd
import pytest

import ontokit
from ontokit import HierarchyEncoder, LinkError, OntokitWarning

MASKED = np.ma.array(["4280", "486"], mask=[False, True])
PROCEDURES = ["9671", "9604", "3893", "8856", "4513", "0066"]


@pytest.fixture
def small():
    edges = [("I50.9", "I50"), ("I50.1", "I50"), ("T36.0X", "T36.0"), ("T36.0", "T36")]
    return ontokit.load(pd.DataFrame(edges, columns=["code", "parent"]))


def test_marks_and_padding_are_not_part_of_a_code(small):
    codes = ["I50X", "I50.9†", "I509*", "+I50.1", "I50.-", "I50-", "T360XX", "I50.99†"]
    expected = ["I50", "I50.9", "I50.9", "I50.1", "I50", "I50", "T36.0X", "I50.9"]
    with pytest.raises(LinkError, match=r"I50\.99†"):
        HierarchyEncoder(small).fit(codes)
    assert small.link(codes, ancestors=True).concept.tolist() == expected


def test_one_policy_takes_ancestors_and_skips_junk(small):
    rows = ["I5099", "NoDx", "I501"]
    with pytest.raises(LinkError, match="ancestor_or_ignore"):
        HierarchyEncoder(small, on_unmatched="ancestor").fit(rows)
    encoder = HierarchyEncoder(small, on_unmatched="ancestor_or_ignore").fit(["I509", "I501"])
    with pytest.warns(OntokitWarning) as caught:
        found = encoder.transform(rows)
    assert np.array_equal(found, encoder.transform(["I509", None, "I501"]))
    messages = "\n".join(str(each.message) for each in caught)
    assert "ancestor for 1 of 3 codes, which link to no concept: 'I5099'" in messages
    assert "Ignored 1 of 3 codes, which link to no concept: 'NoDx'" in messages


def test_a_column_of_procedures_is_recognised(icd):
    with pytest.warns(OntokitWarning, match='"icd9cm-procedures" .* 6 of 6'):
        ontokit.link_versions({9: icd}, PROCEDURES, 9)
    with pytest.raises(LinkError, match="icd9cm-procedures"):
        HierarchyEncoder(icd).fit(PROCEDURES)


@pytest.mark.parametrize(
    ("codes", "system"),
    [
        (["I10", "E119", "J189"], '"icd10cm"'),
        (["I64", "F00.0", "E14.1", "I10"], "WHO's ICD-10"),
        (["0DTJ4ZZ", "5A1955Z"], '"icd10pcs"'),
        (["5A1D60Z", "5A1D00Z"], '"icd10pcs"'),  # Both are retired.
    ],
)
def test_another_system_is_named(icd, codes, system):
    with pytest.warns(OntokitWarning, match=system):
        icd.link(codes)


def test_a_column_that_links_well_is_compared_with_nothing(icd, monkeypatch):
    monkeypatch.setattr("ontokit.linking.linker.better_fit", pytest.fail)
    assert icd.link([*icd.poset.concepts[:50], "99999"]).concept.count() == 50


@pytest.mark.parametrize("odd", [["no diagnosis", "see note 2"], ["42899"]])
def test_free_text_or_one_failure_raises_no_doubt(icd, odd):
    assert icd.link(["4280", "486", "4019", *odd]).concept.count() == 3  # A warning would raise.


def test_lost_zeros_are_not_blamed_where_none_would_help(icd):
    with pytest.warns(OntokitWarning, match="suspect") as caught:
        icd.link(["4280", "42899", "48699"])
    assert not any("zero" in str(each.message) for each in caught)


@pytest.mark.parametrize("codes", [MASKED, list(MASKED), pd.Series(list(MASKED), dtype=object)])
def test_a_masked_code_is_missing(icd, codes):
    assert icd.link(codes).method.tolist() == ["code", "missing"]
    versions = np.ma.array([9, 10], mask=[False, True])
    assert ontokit.link_versions({9: icd}, codes, versions).method.tolist() == ["code", "missing"]
    assert icd.link(["4280", "4019"], codes).method.tolist() == ["code", "code"]
    events = pd.DataFrame({"id": [1, 1], "dx": codes})
    assert ontokit.collect(events, "id", "dx").dx.tolist() == [["4280"]]


@pytest.mark.parametrize(
    "cell",
    [MASKED, list(MASKED), {"4280": 1, "486": np.ma.masked}, [("4280", 1), ("486", np.ma.masked)]],
)
def test_a_masked_member_of_a_cell_is_absent(icd, cell):
    rows = pd.DataFrame({"dx": np.fromiter([cell, np.ma.masked], object)})
    assert HierarchyEncoder(icd).fit(rows).features_.concept.tolist() == ["428.0"]


def test_a_masked_term_of_a_set_is_absent(icd):
    assert ontokit.Similarity(icd).set_matrix([MASKED], [["428.0"]]) == 1


@pytest.mark.parametrize(
    ("by", "option"), [("code", "fuzzy"), ("title", "ancestors"), ("title", "restore_zeros")]
)
def test_an_option_that_by_rules_out_is_warned_of(icd, by, option):
    with pytest.warns(OntokitWarning, match=f"{option}= has no effect"):
        icd.link(["4280"], by=by, **{option: True})


def test_link_versions_takes_titles_by_code_and_any_number_as_the_version(icd):
    links = ontokit.link_versions({9: icd}, ["old"], np.int64(9), {"old": "CHF NOS"})
    assert links.concept.tolist() == ["428.0"]


def test_a_dict_is_no_column_of_codes(icd):
    with pytest.raises(ontokit.OptionError, match="values would be ignored"):
        icd.link({"4280": "CHF NOS"})


def test_a_dictionary_is_joined_on_the_named_column_of_versions(cli, write):
    write("a.csv", "id,parent,label\nx1,top,Apple\n")
    write("b.csv", "id,parent,label\nx2,top,Pear\n")
    write("t.csv", "code,v\n7A,ICD-9\n7A,10.0\n")
    write("d.csv", "code,v,title\n7A,9,Apple\n7A,10,Pear\n")
    options = "-c", "code", "--version-column", "v", "--dictionary", "d.csv"
    run = cli("link", "9=a.csv,10=b.csv", "t.csv", *options)
    assert pd.read_csv(io.StringIO(run.out)).concept.tolist() == ["x1", "x2"]
