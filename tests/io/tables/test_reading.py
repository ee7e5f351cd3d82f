import bz2
import gzip
import io
import lzma
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ontokit
from ontokit.io.files import check_writable
from ontokit.io.parquet_folders import data_set
from ontokit.io.tables import find_columns, read_table
from ontokit.io.tables.reading import parse_table

CLEAN = "stay,icd9_code,note\n1,007,café\n2,NA,\n3,1E5,x y\n"
ROWS = [["1", "007", "café"], ["2", "NA", None], ["3", "1E5", "x y"]]
COLUMNS = ["stay", "icd9_code", "note"]


def cells(frame):
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


VARIANTS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "sep line": "sep=:\n" + CLEAN.replace(",", ":"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 without bom": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "title rows": "Diagnoses, by stay\nMade: today\n\n" + CLEAN,
    "padded title": "Diagnoses,,\n,,\n" + CLEAN,
    "comments": "# one, two, three\n" + CLEAN.replace("2,NA", "# note\n2,NA"),
    "blank rows": CLEAN.replace("\n2", "\n\n  \n2") + "\n,,\n\n",
    "header case": CLEAN.replace("stay,icd9_code", " STAY ,ICD9 Code"),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": CLEAN.replace("café", '"café" ').replace("007", '"007"'),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "header again": CLEAN.replace("3,1E5", "stay,icd9_code,note\n3,1E5"),
    "text formula": CLEAN.replace("007", '="007"'),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(**{"a.csv": CLEAN, "__MACOSX/._a.csv": "junk"}),
    "xlsx": workbook(data=[["Diagnoses"], [], COLUMNS, *ROWS]),
    "parquet": pd.DataFrame(ROWS, columns=COLUMNS).to_parquet(),
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("named", [COLUMNS[1:2], []])
def test_a_file_as_people_save_it_equals_a_clean_one(write, variant, named):
    frame = read_table(write("table.csv", VARIANTS[variant]), named)
    assert cells(frame[find_columns(frame.columns, COLUMNS)]) == ROWS


def test_a_last_column_may_lack_a_name(write):
    frame = read_table(write("t.csv", "a,b,\n1,2,\n3,4,x\n"))
    assert (list(frame.columns), cells(frame)[1]) == (["a", "b", "column 3"], ["3", "4", "x"])
    with pytest.raises(ontokit.FileError, match="line 2: 3 cells"):
        read_table(write("t.csv", "a,b,\n1,428,0,\n"), ["b"])


def test_rows_know_their_lines(write):
    frame = read_table(write("t.csv", 'Title\n\na,b\n1,"x\ny"\n\n2,z\n'), ["b"])
    assert (frame.index.name, frame.index.tolist()) == ("line", [4, 7])


def test_one_column(write):
    assert cells(read_table(write("t.csv", 'code\n1;2\n""\n3|4\n\n'), ["code"])) == [
        ["1;2"],
        [None],
        ["3|4"],
    ]


def test_a_missing_value_under_a_header_with_a_trailing_delimiter(write):
    assert cells(read_table(write("t.csv", 'code,\n1,\n""\n2,\n'))) == [["1"], [None], ["2"]]


def test_a_tsv_cell_may_begin_with_a_quotation_mark(write):
    assert cells(read_table(write("t.tsv", 'a\tb\n"Big" data\t1\n"x\t2\n'))) == [
        ['"Big" data', "1"],
        ['"x', "2"],
    ]


def test_a_short_row_is_padded_with_a_warning(write):
    with pytest.warns(ontokit.OntokitWarning, match="line 2 has fewer cells"):
        assert cells(read_table(write("t.csv", "a,b\n1\n2,3\n"))) == [["1", None], ["2", "3"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("stay,icd9_cod\n1,2\n", "no column 'icd9_code'. Did you mean 'icd9_cod'"),
        ("icd9_code,icd9_code\n1,2\n", "columns 1 and 2"),
        (CLEAN + "4,428,0,x\n", "line 5: 4 cells"),
        (CLEAN + '4,"4280,x\n5,4019,y\n', "line 5: a quoted cell"),
        (CLEAN + "4,42", "line 5: the file stops in mid-row"),
        (gzip.compress(CLEAN.encode())[:-12], "cut short"),
        (VARIANTS["parquet"][:-30], "cut short"),
        (VARIANTS["xlsx"][:-30], "cut short"),
        (VARIANTS["utf-16"][:-1], "UTF-16"),
        (zipped(a=CLEAN, b=CLEAN), "holds 'a', 'b'"),
        (b"\xd0\xcf\x11\xe0" + bytes(60), "Save it as CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_bad_files_name_the_place(write, content, message):
    with pytest.raises(ontokit.FileError, match=f"t.csv: .*{message}"):
        read_table(write("t.csv", content), ["icd9_code"])


def test_a_workbook_keeps_numbers_unless_it_shows_their_zeros(tmp_path):
    book = openpyxl.Workbook()
    for row in (["code"], [389], [389], [8.4]):
        book.active.append(row)
    book.active["A3"].number_format, book.active["A4"].number_format = "0000", "000.00"
    book.save(tmp_path / "t.xlsx")
    assert cells(read_table(tmp_path / "t.xlsx")) == [[389], ["0389"], ["008.40"]]


def test_sheets(write):
    path = write(
        "t.xlsx", workbook(notes=[["Read me"]], may=[["code"], ["a"]], june=[["code"], ["b"]])
    )
    with pytest.warns(ontokit.OntokitWarning, match="read the sheet 'may', not 'june'"):
        assert cells(read_table(path, ["code"])) == [["a"]]
    assert cells(read_table(f"{path}#june", ["code"])) == [["b"]]


@pytest.mark.parametrize(
    "patterns", [["dx1", "dx2"], ["dx1,DX2"], ["dx1..dx2"], ["dx?"], ["dx[12]", "dx1"]]
)
def test_several_columns(patterns):
    assert find_columns(["id", "dx1", "dx2", "dx_adm", "dx12"], patterns) == ["dx1", "dx2"]


@pytest.mark.filterwarnings("ignore::ontokit.OntokitWarning")
@given(
    st.binary(max_size=40) | st.text('ab,;\t"\n\r #-\0é', max_size=40).map(str.encode),
    st.sampled_from([[], ["a"]]),
)
def test_any_bytes_give_a_table_or_our_error(content, columns):
    try:
        frame = parse_table("t", content, columns)
    except ontokit.OntokitError as error:
        assert str(error).startswith("t: ")  # noqa: PT017
    else:
        assert frame.index.is_monotonic_increasing


@pytest.mark.parametrize(
    "content",
    ["a,b\n1,2\n,\n3,4\n", "a\n1\n\n3\n", "a\n1\n---\n3\n", workbook(s=[["a"], ["1"], [], ["3"]])],
    ids=range(4),
)
def test_an_empty_row_among_the_data_is_not_dropped_in_silence(write, content):
    with pytest.warns(
        ontokit.OntokitWarning, match="skipped 1 empty row, the first at (line|row) 3"
    ):
        assert read_table(write("t", content))["a"].tolist() == ["1", "3"]


@pytest.mark.parametrize("units", [",years,mg/dL", "(text),[kg],", "-,-,-", ",,%", ",-,"])
@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_row_of_units_is_not_data(write, units, kind):
    text = f"code,age,level\n{units}\nA1,50,1.5\nB2,61,2\n"
    content = workbook(s=[row.split(",") for row in text.split()]) if kind == "xlsx" else text
    with pytest.warns(ontokit.OntokitWarning, match="(line|row) 2, as a row of units"):
        assert read_table(write("t", content), ["code"])["code"].tolist() == ["A1", "B2"]


@pytest.mark.parametrize(
    "text",
    ["a,b\nkg,\ng,1\n", "a,b\nkg,-\ng,1\n", "a,b\nx,kg\ny,1\n", "a\nmg\n1\n", "a,b\nG,\n1,2\n"],
)
def test_data_that_looks_like_units_is_kept(write, text):
    assert len(read_table(write("t.csv", text))) == 2


@pytest.mark.parametrize("read", [read_table, data_set, ontokit.read_embedding, check_writable])
@pytest.mark.parametrize("kind", [str, Path])
def test_a_url_is_refused_without_its_password(read, kind):
    with pytest.raises(ontokit.FileError, match=r"^https://data.invalid/t.csv: .*not a URL"):
        read(kind("https://ann:secret@data.invalid/t.csv"))
