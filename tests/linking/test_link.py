import numpy as np
import pandas as pd
import pytest

import ontokit
from tests.helpers import subclasses

pytestmark = pytest.mark.filterwarnings("ignore:.*failed to link")


def outcome(links):
    return [
        (c if isinstance(c, str) else None, m)
        for c, m in zip(links.concept, links.method, strict=True)
    ]


@pytest.mark.parametrize(
    ("value", "concept", "method"),
    [
        ("428.0", "428.0", "id"),
        (" v30.00\u00a0", "V30.00", "id"),
        ("V 30.00", "V30.00", "id"),
        ("428.", "428", "id"),
        ("http://purl.bioontology.org/ontology/ICD9CM/428.0", "428.0", "id"),
        ("4019", "401.9", "code"),
        ("E8497", "E849.7", "code"),
        ("V1011", "V10.11", "code"),
        ("2765", "276.5", "code"),
        ("042", "042", "id"),
        ("0042", "004.2", "code"),
        ("345.1", "345.1", "id"),
        ("345.10", "345.10", "id"),
        ("chf  NOS", "428.0", "short_title"),
        ("congestive heart failure,unspecified", "428.0", "title"),
        ("ME\u0301NIE\u0300RE\u2019S disease, unspecified", "386.00", "title"),
        ("42.80", None, "unmatched"),
        ("428 0", None, "unmatched"),
        ("27659", None, "unmatched"),
        ("XYZ", None, "unmatched"),
        (" ", None, "missing"),
        (None, None, "missing"),
        (np.nan, None, "missing"),
    ],
)
def test_one_value(icd, value, concept, method):
    assert outcome(icd.link([value])) == [(concept, method)]


def test_every_row_comes_back_in_place(icd):
    codes = pd.Series(["4280", None, "4280", "4019"], index=[9, 9, 3, 1], dtype="category")
    links = icd.link(codes)
    assert list(links.columns) == ["value", "concept", "label", "method", "candidates"]
    assert links.index.tolist() == [9, 9, 3, 1]
    assert links.concept.fillna("-").tolist() == ["428.0", "-", "428.0", "401.9"]
    assert icd.link([]).shape == (0, 5)


def test_titles_confirm_stand_in_or_conflict(icd):
    links = icd.link(
        ["4280", "4280", "XYZ", None, "4280"],
        ["CHF NOS", "own words", "CHF NOS", "CHF NOS", "Hypertension NOS"],
    )
    assert outcome(links) == [
        *[("428.0", "code")] * 2,
        *[("428.0", "short_title")] * 2,
        (None, "conflicting"),
    ]
    assert links.candidates[4] == ["428.0", "401.9"]


def test_by_chooses_the_evidence(icd):
    assert outcome(icd.link(["4280"], ["Hypertension NOS"], by="title")) == [
        ("401.9", "short_title")
    ]
    assert outcome(icd.link(["4280"], ["Hypertension NOS"], by="code")) == [("428.0", "code")]
    assert (
        outcome(icd.link(["4280"], by="title"))
        == outcome(icd.link(["CHF NOS"], by="code"))
        == [(None, "unmatched")]
    )


def test_a_dictionary_of_titles(icd):
    links = icd.link(["4280", "401.9"], {"428.0": "CHF NOS", "4019": "CHF NOS"})
    assert links.method.tolist() == ["code", "conflicting"]


def test_synonyms_and_shared_titles(turtle):
    ontology = turtle(
        subclasses("a<r b<r") + ':a rdfs:label "X" ; skos:altLabel "y" . :b rdfs:label "X" .'
    )
    links = ontology.link(["Y", "x"])
    assert outcome(links) == [("a", "synonym"), (None, "ambiguous")]
    assert links.candidates.tolist() == [[], ["a", "b"]]


def test_the_nearest_ancestor_on_request(icd):
    links = icd.link(["27659", "276.59", "XYZ", "4280", "4280.0", "42.81"], ancestors=True)
    assert links.concept.fillna("-").tolist() == ["276.5", "276.5", "-", "428.0", "-", "-"]
    assert links.method[0] == "ancestor"


def test_a_prefix_says_nothing_where_codes_do_not_nest(turtle):
    with pytest.warns(ontokit.OntokitWarning, match="ancestors= has no effect"):
        links = turtle(subclasses("12<7 45<7")).link(["123"], ancestors=True)
    assert outcome(links) == [(None, "unmatched")]


def test_fuzzy_titles_on_request(icd):
    values = ["congestive hart failure, unspecified", "4280", "nothing like it"]
    assert icd.link(values).method[0] == "unmatched"
    links = icd.link(values, fuzzy=True)
    assert outcome(links) == [("428.0", "fuzzy"), ("428.0", "code"), (None, "unmatched")]
    assert links.score[0] == pytest.approx(2 * 36 / (36 + 37))
    assert icd.link(values, fuzzy=0.999).method[0] == "unmatched"


@pytest.mark.parametrize(
    "codes",
    [
        [389],
        np.array([389]),
        pd.Series([389.0, None]),
        ["V3000", 389],
        pd.Series([389], dtype="Int64"),
    ],
)
@pytest.mark.parametrize("restore_zeros", [False, True])
def test_whole_numbers_are_refused(icd, codes, restore_zeros):
    with pytest.raises(ontokit.LinkError, match=r"row \d: 389.* leading zeros .*dtype=str"):
        icd.link(codes, restore_zeros=restore_zeros)


@pytest.mark.parametrize("dtype", ["float64", "float32", object])
def test_dotted_numbers_are_mended_on_request(icd, dtype):
    codes = pd.Series([8.45, 38.9, 42.0, 401.9, 345.1], dtype=dtype)
    with pytest.raises(ontokit.LinkError, match="restore_zeros=True"):
        icd.link(codes)
    links = icd.link(codes, restore_zeros=True)
    assert links.concept.fillna("-").tolist() == ["008.45", "038.9", "042", "401.9", "-"]
    assert links.candidates[4] == ["345.1", "345.10"]


def test_text_that_has_been_a_number(icd):
    with pytest.warns(ontokit.OntokitWarning, match="'345.1': taken as written"):
        links = icd.link(["8.45", "3.20", "3.2", "345.1"], restore_zeros=True)
    assert outcome(links) == [
        ("008.45", "restored"),
        ("003.20", "restored"),
        (None, "ambiguous"),
        ("345.1", "id"),
    ]


def test_numbers_are_fine_where_no_code_has_a_leading_zero(turtle):
    assert turtle(subclasses("11<1")).link([11, 1.0]).concept.tolist() == ["11", "1"]


def test_many_failures_make_the_matches_suspect(icd):
    with pytest.warns(ontokit.OntokitWarning, match="2 of 3 distinct values .* suspect too"):
        assert icd.link(["E871", "I10", "J189"]).concept[0] == "E871"


def test_one_lost_zero_makes_the_matches_suspect(icd):
    with pytest.warns(ontokit.OntokitWarning, match="With leading zeros, '42' would link"):
        icd.link([*icd.poset.concepts[:50], "42"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["4280"], ["a", "b"]), "1 codes, but 2 titles"),
        ((pd.DataFrame({"a": ["4280"]}),), "one column"),
        (([["4280"]],), "not one code"),
        (([True],), "is a bool"),
    ],
)
def test_bad_input(icd, arguments, message):
    with pytest.raises(ontokit.OntokitError, match=message):
        icd.link(*arguments)


@pytest.mark.parametrize(
    ("source", "file", "rows"),
    [("icd9cm", "DIAGNOSES", 14_567), ("icd9cm-procedures", "PROCEDURES", 3_882)],
)
def test_mimics_dictionary(data, source, file, rows):
    ontology = ontokit.load(source)
    table = pd.read_csv(data / f"clinical/mimic3_demo/D_ICD_{file}.csv.gz", dtype=str)
    point = table.icd9_code.str.startswith("E").map(
        {True: 4, False: 3 if file == "DIAGNOSES" else 2}
    )
    right = [
        f"{code[:n]}.{code[n:]}".rstrip(".") for code, n in zip(table.icd9_code, point, strict=True)
    ]
    assert len(right) == rows
    assert ontology.link(table.icd9_code, table.short_title).concept.tolist() == right
    assert ontology.link(table.icd9_code, table.long_title).concept.tolist() == right

    shared = table.short_title.str.lower().duplicated(keep=False)
    for by in ("title", "auto"):
        links = ontology.link(table.short_title, by=by)
        assert (links.method == "ambiguous").equals(shared)
        assert (links.concept == right)[~shared].all()
        assert all(right[row] in links.candidates[row] for row in np.flatnonzero(shared))


@pytest.mark.parametrize("options", [{"ids": "iri"}, {"root": "390-459.99"}])
def test_load_options_change_no_link(options):
    ontology = ontokit.load("icd9cm", **options)
    with pytest.raises(ontokit.LinkError, match="leading zeros"):
        ontology.link([428])
    links = ontology.link([428.0, 401.9, "4019", "40199"], restore_zeros=True, ancestors=True)
    assert links.method.tolist() == ["ambiguous", "id", "code", "ancestor"]


@pytest.mark.parametrize("value", ["2010-01-05", "12345678", "4280/4019", "428.0-428.9"])
def test_only_what_looks_like_a_code_has_an_ancestor(icd, value):
    assert icd.link([value], ancestors=True).method[0] == "unmatched"


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["Genu recurvatum", "Heart failure"], "also the label of another"),
        (["401.9, I10"], "several codes"),
    ],
)
def test_doubts(icd, values, message):
    with pytest.warns(ontokit.OntokitWarning, match=message):
        icd.link(values)
