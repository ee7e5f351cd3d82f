import csv
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

import ontokit
from ontokit.io.files import atomic_write
from ontokit.io.tables import read_table, write_table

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
