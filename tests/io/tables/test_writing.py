import csv
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

import ontokit
from ontokit.io.columns import csv_line, inert
from ontokit.io.files import atomic_write
from ontokit.io.tables import print_table, read_table, write_table
from ontokit.io.tables.writing import serialise

TEXTS = ["=1+1", "+x", "-x", "@x", "'=x", "007", "NA", 'a,"b"\nc', "-5"]


@pytest.mark.parametrize("extension", ["csv", "tsv.gz", "xlsx", "parquet"])
def test_text_comes_back_as_it_was(tmp_path, extension):
    write_table(pd.DataFrame({"text": TEXTS, "n": 1}), tmp_path / f"t.{extension}")
    assert read_table(tmp_path / f"t.{extension}")["text"].tolist() == TEXTS


def test_no_cell_is_a_formula(tmp_path):
    frame = pd.DataFrame({"=name": TEXTS[:5]})
    write_table(frame, tmp_path / "t.csv")
    write_table(frame, tmp_path / "t.xlsx")
    assert {row[0][0] for row in csv.reader((tmp_path / "t.csv").read_text().splitlines())} == {"'"}
    assert {cell.data_type for cell in openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]} == {
        "s"
    }


def test_lists_and_scores(tmp_path):
    frame = pd.DataFrame({"list": [["a", "b"]], "score": np.float32(0.343)})
    write_table(frame, tmp_path / "t.csv")
    write_table(frame, tmp_path / "t.json")
    assert (tmp_path / "t.csv").read_text() == "list,score\na|b,0.343\n"
    assert json.loads((tmp_path / "t.json").read_text()) == [{"list": ["a", "b"], "score": 0.343}]


@pytest.mark.parametrize(
    ("name", "message"),
    [("t.doc", "unknown extension"), ("no/t.csv", "does not exist"), ("", "is a folder")],
)
def test_bad_paths(tmp_path, name, message):
    with pytest.raises(ontokit.FileError, match=message):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / name)


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(write, tmp_path):
    path = write("t.csv", "old")

    def interrupted():
        with atomic_write(path) as stream:
            stream.write(b"new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("mark", ["\r", "\n", "\t", "\x0b", "\x1b", "\x1e", "\x85", "\u2028"])
@pytest.mark.parametrize(("kind", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_a_control_character_stays_inside_a_quoted_cell(capsys, mark, kind, delimiter):
    text = f"one{mark}=2+2"
    for frame in (pd.DataFrame({text: [1]}), pd.DataFrame({"a": [[text]], "b": pd.NA})):
        assert f'"{text}"' in serialise(frame, kind)
        print_table(frame, "table")
        assert "one =2+2" in capsys.readouterr().out
    assert csv_line([text, "=x", 'a"'], delimiter) == delimiter.join([f'"{text}"', "'=x", '"a"""'])


def test_a_formula_after_a_control_character_is_inert():
    assert [inert(t)[0] for t in ("\r=1", "\x01=1", "' =1", "-1\n")] == ["'"] * 4


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame({"a": ["x", "x" * 32_768]}), "Row 3, column 'a' has 32,768 characters"),
        (pd.DataFrame({"a": [["\U0001f600" * 9_000] * 2]}), "36,001 characters"),
        (pd.DataFrame({"x" * 40_000: [1]}), "Row 1"),
        (pd.DataFrame(np.zeros((1, 16_385))), "16,384 columns"),
    ],
)
def test_what_a_sheet_cannot_hold_is_refused(tmp_path, frame, message):
    with pytest.raises(ontokit.LimitError, match=message):
        write_table(frame, tmp_path / "t.xlsx")
    assert not list(tmp_path.iterdir())


def test_values_that_a_sheet_would_change_are_written_as_text(tmp_path):
    row = {"id": 10**17 + 1, "far": np.inf, "born": pd.Timestamp("1850-02-03"), "n": 7}
    with pytest.warns(ontokit.OntokitWarning, match="spaces in 1 cell, such as row 2, column 't'"):
        write_table(pd.DataFrame([row | {"t": "a\x01b\uffffc"}]), tmp_path / "t.xlsx")
    found = read_table(tmp_path / "t.xlsx").iloc[0].tolist()
    assert found == ["100000000000000001", "inf", "1850-02-03T00:00:00", 7, "a b c"]
