import openpyxl
import pandas as pd
import pytest

import ontokit
from ontokit import CodeSet, FileError, LinkError, OntokitWarning, OptionError, Poset
from tests.helpers import pairs


@pytest.fixture(scope="module")
def icd10():
    return ontokit.load("icd10cm")


@pytest.fixture(scope="module")
def pcs():
    return ontokit.load("icd10pcs")


def marks(codes, column="match"):
    return codes.to_frame().query("rule == 'only'").set_index("concept")[column].to_dict()


def test_atrial_fibrillation_in_mimic(data, icd, icd10):
    rows = pd.read_csv(data / "clinical/mimic4_demo/hosp/diagnoses_icd.csv.gz", dtype=str)
    codes = rows.icd_code[rows.icd_version == "10"]
    with pytest.warns(OntokitWarning, match="ancestor"):  # Seven other rows have retired codes.
        found = CodeSet(icd, "427.31").translate(icd10).flags(codes, on_unmatched="ancestor")
    assert codes[found].value_counts().to_dict() == {"I4891": 23, "I480": 15, "I481": 2, "I482": 2}
    assert found.sum() == 42


def test_marks_and_routes(icd, icd10):
    codes = CodeSet(icd, ["001.0", "427.31", "995.92", "250.x", "416.8"]).translate(icd10)
    match, route = marks(codes), marks(codes, "route")
    expected = {
        "A00.0": ("exact", "forward|backward"),
        "I48.0": ("approximate", "backward"),
        "R65.21": ("combination", "backward"),  # Septic shock is 785.52 with 995.92.
        "I27.2": ("approximate", "forward|backward"),  # Retired in 2017.
        "I48.20": ("approximate", "conversion"),  # New in 2019.
        "E11.A": ("approximate", "hierarchy"),  # New in 2025.
    }
    assert {code: (match[code], route[code]) for code in expected} == expected
    assert not {"I48", "I48.9", "I48.3", "I48.92", "A00.1"} & set(codes)


def test_newer_codes_translate_back_or_are_reported(icd, icd10):
    # G35.A is newer than the conversion table, and R29.706 (a stroke scale's score) has no match.
    with pytest.warns(OntokitWarning, match="2018: no counterpart for 1 of 3 concepts: 'R29.706'"):
        codes = CodeSet(icd10, ["I48.20", "G35.A", "R29.706"]).translate(icd)
    assert marks(codes, "source") == {"340": "G35.A", "427.31": "I48.20"}
    assert (marks(codes)["340"], codes.unmapped) == ("approximate", ["R29.706"])


def test_map_to_keeps_the_earlier_mappings():
    assert ontokit.link_versions("icd", ["I481"], 10, map_to=9).equivalents[0] == ["427.32"]


def test_procedures(icd, pcs):
    assert pcs.poset.ancestors("0DTJ4ZZ") == ["0", "0D", "0DT", "0DTJ", "0DTJ4ZZ"]
    assert pcs.poset.label("0DT") == "Medical and Surgical, Gastrointestinal System, Resection"
    assert pcs.poset.label("02H6") == "Insertion into Right Atrium (02H6)"
    assert sum(len(code) == 7 for code in pcs.poset) == 78_603
    assert pcs.roll_up("0DTJ4ZZ", "body_system") == "0D"
    dialysis = CodeSet("icd9cm-procedures", "39.95").translate(pcs)
    assert list(dialysis) == ["5A1D", "5A1D70Z", "5A1D80Z", "5A1D90Z"]
    codes, versions = ["4701", "0DTJ4ZZ", "47.0"], [9, "ICD-10-PCS", 9]
    found = ontokit.link_versions("icd-procedures", codes, versions, map_to=10)
    assert found.equivalents.tolist() == [["0DTJ4ZZ"], ["0DTJ4ZZ"], ["0DTJ"]]
    with pytest.raises(OptionError, match="No built-in crosswalk"):
        CodeSet(icd, "428").translate(pcs)


def test_mimic_procedures_link(data, pcs):
    rows = pd.read_csv(data / "clinical/mimic4_demo/hosp/procedures_icd.csv.gz", dtype=str)
    found = ontokit.link_versions("icd-procedures", rows.icd_code, rows.icd_version, ancestors=True)
    assert found.concept.notna().all()
    assert found.method[found.version == "10"].value_counts().to_dict() == {
        "id": 315,
        "ancestor": 6,
    }


OLD = Poset.from_edges(pairs("1101<11 1102<11 1103<11 1104<11 1105<11"))
NEW = Poset.from_edges(pairs("1101<11 1112<11 1113<11 1123<11 11121<1112"))
CHANGES = [(1101, 1101), (1102, 1112), (1103, 1113), (1103, 1123), (1104, 1123)]


def test_a_concordance_with_title_rows_is_read_either_way(tmp_path):
    sheet = (book := openpyxl.Workbook()).active
    sheet.append(["2017 NAICS U.S. Matched to 2022 NAICS U.S. (Full Concordance)"])
    sheet.append(["(Note: codes in bold have pieces from more than one industry.)"])
    sheet.append(["2017 NAICS Code", "2017 NAICS Title\n(and piece)", "2022 NAICS Code", "Title"])
    for old, new in CHANGES:
        sheet.append([old, "Farming", new, "Farming"])
    book.save(path := tmp_path / "changes.xlsx")
    with pytest.warns(OntokitWarning, match="changes.xlsx: no counterpart for 1 of 5 .*'1105'"):
        codes = CodeSet(OLD, "11", exclude="1101").translate(NEW, path)
    inexact = dict.fromkeys(["11121", "1113", "1123"], "approximate")
    assert marks(codes) == {"1112": "exact", **inexact}
    assert list(CodeSet(NEW, "1123").translate(OLD, path)) == ["1103", "1104"]


def test_columns_are_asked_for_if_the_codes_fit_either_way():
    table, codes = pd.DataFrame([(1101, 1102), (1102, 9)], columns=["a", "b"]), CodeSet(OLD, "1102")
    with pytest.raises(FileError, match=r"which column is which.*columns="):
        codes.translate(OLD, table)
    with pytest.warns(OntokitWarning, match="ignored 1 code in column 'b' .*: 9"):
        assert list(codes.translate(OLD, table, columns=("b", "a"))) == ["1101"]


def test_whole_numbers_with_a_point(write):
    rows = (
        "old,new,approximate,combination\n1102.0,1113.0,0.0,0.0\n1103.0,1123.0,1.0,1.0\n1104.0,,,"
    )
    found = CodeSet(OLD, ["1102", "1103"]).translate(NEW, write("changes.csv", rows))
    assert marks(found) == {"1113": "exact", "1123": "combination"}


def test_sssom(write):
    mouse = Poset.from_edges(pairs("M:1<M:0 M:2<M:0 M:3<M:0 M:4<M:0"))
    human = Poset.from_edges(pairs("H:1<H:0 H:2<H:0 H:3<H:0"))
    lines = [
        "#curie_map:\n#  M: http://example.org/m_\n#license: https://example.org/cc0",
        "subject_id\tpredicate_id\tpredicate_modifier\tobject_id\tmapping_justification",
        "M:1\tskos:exactMatch\t\tH:1\tsemapv:LexicalMatching",
        "M:2\tskos:broadMatch\t\tH:2\tsemapv:LexicalMatching",
        "M:3\tskos:exactMatch\tNot\tH:3\tsemapv:LexicalMatching",
        "M:4\tskos:exactMatch\t\tsssom:NoTermFound\tsemapv:LexicalMatching",
    ]
    path = write("m.sssom.tsv", "\n".join(lines) + "\n")
    with pytest.warns(OntokitWarning, match="no counterpart"):
        codes = CodeSet(mouse, "M:0").translate(human, path)
    assert (marks(codes), codes.unmapped) == (
        {"H:1": "exact", "H:2": "approximate"},
        ["M:3", "M:4"],
    )
    assert list(codes.translate(mouse, path)) == ["M:1", "M:2"]


def test_a_table_with_the_flags_of_the_gems(icd, icd10):
    rows = [("0010", "A000", 0, 0), ("0011", "A001", 1, 0), ("0019", "A009", 1, 1)]
    table = pd.DataFrame(rows, columns=["icd9cm", "icd10cm", "approximate", "combination"])
    found = marks(CodeSet(icd, "001").translate(icd10, table))
    assert found == {"A00.0": "exact", "A00.1": "approximate", "A00.9": "combination"}
    with pytest.raises(LinkError, match="'icd9cm': 10 is a number"):
        CodeSet(icd, "001").translate(
            icd10, table.astype({"icd9cm": int}), columns=table.columns[:2]
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "No built-in crosswalk"),
        ({"columns": ("a", "b")}, "none is given"),
        ({"crosswalk": 3}, "file or a DataFrame"),
        ({"crosswalk": pd.DataFrame(CHANGES), "columns": "ab"}, "two columns"),
        ({"crosswalk": pd.DataFrame(CHANGES), "columns": (0, "c")}, "no column 'c'"),
        ({"crosswalk": pd.DataFrame({"a": ["x"], "b": ["y"]})}, "no two columns"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ontokit.OntokitError, match=f"(?i){message}"):
        CodeSet(OLD, "11").translate(NEW, **options)
