import pickle

import openpyxl
import pandas as pd
import pytest

import ontokit
from ontokit import CodeSet, FileError, LinkError, OntokitError, OntokitWarning, Poset
from tests.helpers import FIXTURES, pairs


def test_a_set_has_what_is_included_and_not_excluded(icd):
    codes = CodeSet(icd, ["427.3"], exclude=["42732"])
    assert (list(codes), len(codes)) == (["427.3", "427.31"], 2)
    assert [code in codes for code in ("42731", "427.32", "?", None)] == [True, False, False, False]
    assert list(CodeSet(icd, [codes, "430"])) == [*codes, "430"]
    assert list(CodeSet(icd, "427.3x", exclude=codes)) == ["427.32"]
    with pytest.warns(OntokitWarning, match="exclude= has no effect"):
        assert CodeSet(icd, "427.31", exclude="428") == CodeSet(icd, "42731") != codes


def test_flags_keep_the_index_and_leave_out_what_is_excluded(icd):
    codes = CodeSet(icd, "427.3", exclude="427.32")
    column = pd.Series(["42731", "42732", None, "4273"], list("abcd"))
    assert codes.flags(column).to_dict() == {"a": True, "b": False, "c": False, "d": True}
    with pytest.warns(OntokitWarning):
        assert codes.flags(["42731", "?"], on_unmatched="ignore").tolist() == [True, False]


@pytest.mark.parametrize("extension", ["csv", "tsv", "xlsx", "parquet"])
def test_a_saved_set_reads_back(icd, tmp_path, extension):
    codes = CodeSet(icd, ["008.4", "410.1", "428"], exclude=["428.2", "410.11"])
    codes.save(path := tmp_path / f"set.{extension}")
    again = CodeSet.load(path, icd)
    assert again == codes
    pd.testing.assert_frame_equal(again.to_frame(), codes.to_frame())
    assert again.to_frame().query("rule == 'exclude'").concept.tolist() == ["410.11", "428.2"]


def test_a_set_that_lacks_a_concept_but_has_its_children_reads_back(tmp_path):
    poset = Poset.from_edges(pairs("a<p b<p p<r"))
    for codes in (CodeSet(poset, "r", CodeSet(poset, "p", "a")), CodeSet(poset, [])):
        codes.save(tmp_path / "set.csv")
        assert list(CodeSet.load(tmp_path / "set.csv", poset)) == list(codes)


def test_a_workbook_holds_text_and_takes_edits(icd, tmp_path):
    CodeSet(icd, ["008.45", "427.3", "428.2"]).save(path := tmp_path / "set.xlsx")
    sheet = (book := openpyxl.load_workbook(path)).active
    assert (sheet["A2"].value, sheet["A2"].number_format) == ("008.45", "@")
    sheet.delete_rows(5)  # 427.32
    sheet["C5"] = "Exclude "  # 428.2, with the rows below it
    sheet["F1"], sheet["F2"] = "comment", "agreed"
    for row in (["4274"], ["430-431"], ["585.x"], ["585.2-585.9", None, "exclude"]):
        sheet.append(row)
    book.save(path)
    kept = "008.45 427.3 427.31 427.4 427.41 427.42 430 431 585 585.1"
    assert list(CodeSet.load(path, icd)) == kept.split()


@pytest.mark.parametrize("point", [".", ","])
def test_labels_repair_codes_that_a_spreadsheet_made_numbers(icd, tmp_path, point):
    codes = CodeSet(icd, ["001-139", "410", "428.0"], exclude="410.11")
    table = codes.to_frame()
    table["concept"] = [
        c if "-" in c else f"{float(c):g}".replace(".", point) for c in table.concept
    ]
    table.to_csv(tmp_path / "set.csv", sep=";", index=False)
    with pytest.warns(OntokitWarning, match="label decided: read '1 as 001'"):
        assert CodeSet.load(tmp_path / "set.csv", icd) == codes


@pytest.mark.parametrize(
    ("row", "error", "message"),
    [
        ("428.0,Heart failure,only,1", LinkError, "label is that of '428', and not of '428.0'"),
        ("428.7,,,", OntokitError, "Unknown concept '428.7'"),
        ("428,,no,1", FileError, "rule 'no' is not one of"),
        ("10,Primary tuberculous infection,only,1", LinkError, "could be '010', '010.0'"),
        (",Heart failure,only,1", FileError, "no concept"),
        ("428,,only,2", FileError, "format 2"),
    ],
)
def test_a_bad_row_is_named(icd, write, row, error, message):
    path = write("set.csv", f"concept,label,rule,format\n430,,only,1\n{row}\n")
    with pytest.raises(error, match=f"set.csv: line 3.*{message}"):
        CodeSet.load(path, icd)


def test_a_table_that_pandas_has_edited(icd, write):
    edited = write("set.csv", "concept,rule,format\n427.31,only,1.0\n486,,\n")
    assert list(CodeSet.load(edited, icd)) == ["427.31", "486"]


def test_a_number_with_no_label_is_refused(icd, tmp_path):
    pd.DataFrame({"concept": [410.1]}).to_excel(tmp_path / "set.xlsx", index=False)
    with pytest.raises(LinkError, match=r"row 2.*410\.1 is a number"):
        CodeSet.load(tmp_path / "set.xlsx", icd)


def test_stored_sets_of_format_1():
    """The translation of x, y and z to a<p b<p, by the rows x-a, y-b and y-p."""
    pickled = pickle.loads((FIXTURES / "format-1" / "code-set.pkl").read_bytes())
    saved = CodeSet.load(FIXTURES / "format-1" / "code-set.csv", pickled.poset)
    for codes in (pickled, saved, pickle.loads(pickle.dumps(saved))):
        assert (list(codes), codes.unmapped) == (["a", "b", "p"], ["z"])
        assert codes.to_frame().match.tolist() == ["exact", "approximate", "approximate", ""]
    assert type(pickled) is ontokit.CodeSet
