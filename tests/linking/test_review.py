"""The review loop: the sheet that ``link`` writes, and the choices that come back."""

import copy
import csv
import pickle
import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.base import clone

import ontokit
from ontokit import GroupEncoder, HierarchyEncoder, HierarchyTargetEncoder, OntokitError
from ontokit.embedding.encoder_files import read_encoder
from ontokit.util.messages import collect_warnings
from tests.helpers import FIXTURES

pytestmark = pytest.mark.filterwarnings("ignore:.*(failed to link|seems to hold several)")

CONCEPTS = """id,parent,label
all,,Diseases
001,all,Cholera
038.9,all,Septicemia
389,all,Hearing loss
428,all,Heart failure
428.0,428,Congestive heart failure
428.1,428,Left heart failure
486,all,Pneumonia
c1,all,Cold
c2,all,Cold
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    (path := tmp_path_factory.mktemp("review") / "concepts.csv").write_text(CONCEPTS)
    return str(path)


@pytest.fixture(scope="module")
def tree(source):
    return ontokit.load(source)


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rows_of(path="s.csv"):
    with Path(path).open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def save(rows, path="s.csv", encoding="utf-8", **dialect):
    with Path(path).open("w", newline="", encoding=encoding, errors="replace") as stream:
        writer = csv.DictWriter(stream, list({n: 0 for row in rows for n in row}), **dialect)
        writer.writeheader()
        writer.writerows(rows)


def choose(choices, **more):
    save([row | {"choice": choices.get(row["value"], row["choice"])} | more for row in rows_of()])


def concepts(links):
    return [None if pd.isna(concept) else concept for concept in links["concept"]]


def test_the_sheet_has_each_doubtful_value_once_and_the_most_frequent_first(tree):
    values = ["486", None, "cold", "Pneumonnia", *["428.9"] * 2, *["zzz"] * 3, " zzz "]
    tree.link(values, fuzzy=0.85, review="s.csv")
    rows = rows_of()
    assert [(row["value"], row["rows"], row["choice"]) for row in rows] == [
        ("zzz", "4", ""),
        ("428.9", "2", ""),
        ("Pneumonnia", "1", ""),
        ("cold", "1", ""),
    ]
    assert [row["method"] for row in rows[2:]] == ["fuzzy", "ambiguous"]
    assert rows[2]["candidate_1"] == "Pneumonia [486]"
    assert (rows[3]["candidate_1"], rows[3]["candidate_2"]) == ("Cold [c1]", "Cold [c2]")


def test_a_link_in_another_language_is_doubtful(turtle):
    names = ':tea skos:prefLabel "tea"@en, "Tee"@de . :drink skos:prefLabel "drink"@en .'
    drinks = ontokit.load(turtle(f":tea skos:broader :drink . {names}"))
    with collect_warnings():
        drinks.link(["tea", "Tee"], review="s.csv")
    found = [(row["value"], row["method"], row["candidate_1"]) for row in rows_of()]
    assert found == [("Tee", "translation", "tea [tea]")]


@pytest.mark.parametrize(
    ("choice", "concept"),
    [
        *[(text, "c2") for text in ("2", "#2", "2.0", "c2", "[c2]", "Cold [c2]")],
        *[(text, "428.0") for text in ("428.0", "4280", "congestive heart failure", "[4280]")],
        ("[428]", "428"),
        ("001", "001"),
        ("486", "486"),
        (" None ", None),
    ],
)
def test_the_forms_of_a_choice(tree, choice, concept):
    tree.link(["cold"], review="s.csv")
    choose({"cold": choice})
    links = tree.link(["cold", "486"], overrides="s.csv")
    assert concepts(links) == [concept, "486"]
    assert links["method"].tolist() == ["override" if concept else "no_concept", "id"]


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ("flu", "'flu' matches no concept"),
        ("Cold", "is ambiguous"),
        ("9", "no candidate 9"),
        ("428", r"could be .*\[428\].*\[428\.0\]"),
        ("389", r"could be .*\[389\].*\[038\.9\]"),
        ("Pneumonia [428]", "has the label of '486'"),
    ],
)
def test_a_choice_that_is_unknown_or_unclear_names_its_row(tree, choice, message):
    tree.link(["zzz", "zzz", "cold"], review="s.csv")
    choose({"cold": choice})
    with pytest.raises(OntokitError, match=rf"s\.csv: line 3: .*{message}"):
        tree.link(["cold"], overrides="s.csv")


def test_a_number_with_one_reading_or_a_likely_one_is_taken_with_a_warning(tree):
    tree.link(["cold"], review="s.csv")
    for choice, concept, message in [
        ("38.9", "038.9", "38.9 as 038.9"),
        ("428,1", "428.1", "428,1 as 428.1"),
        ("1", "c1", "such as '001'"),
    ]:
        choose({"cold": choice})
        with collect_warnings() as warnings:
            assert concepts(tree.link(["cold"], overrides="s.csv")) == [concept]
        assert [message in warning for warning in warnings] == [True]


def test_a_candidates_number_that_is_also_an_id(write):
    tree = ontokit.load(write("t.csv", "id,parent,label\n1,,All\n2,1,Cold\n3,1,Cold\n"))
    tree.link(["cold"], review="s.csv")
    for choice, concept in [("#1", "2"), ("[1]", "1")]:
        choose({"cold": choice})
        assert concepts(tree.link(["cold"], overrides="s.csv")) == [concept]
    choose({"cold": "1"})
    with pytest.raises(OntokitError, match="both a candidate's number and an id"):
        tree.link(["cold"], overrides="s.csv")


def test_two_choices_for_one_value(tree):
    tree.link(["cold"], review="s.csv")
    save([rows_of()[0] | {"choice": choice} for choice in ("c2", "2", "c1")])
    with pytest.raises(OntokitError, match="line 4: 'cold' has another choice at line 2"):
        tree.link(["cold"], overrides="s.csv")


# What Excel makes of each value in a CSV file.
CHANGED = {"0077": "77", "77": "77", "77.0": "77", "77.10": "77,1", "1-2": "02-Jan", "=1+1": "2"}
CHANGED |= {"SEPT2": "02-Sep", "12345678901234567": "1.23457E+16", "true": "TRUE", "NA": ""}
CHANGED |= {"рак": "???", 'é;"x"\ny': 'Ã©;"x"\ny', "-x": "#NAME?", "'q": "q", "a+b%20": "a+b%20"}
IDS = ["c1", "c2", "428.0", "486", "428.1"] * 3


def test_values_come_back_whatever_a_spreadsheet_made_of_them(tree):
    tree.link(list(CHANGED), review="s.csv")
    rows, chosen = rows_of(), dict(zip(CHANGED, IDS, strict=True))
    assert {"'=1+1", "'-x"} <= {row["value"] for row in rows}
    for row in rows:
        value = re.sub("^'(?=[=-])", "", row["value"])
        row.update(value=CHANGED[value], choice=chosen[value], note="seen")
    rows.insert(0, dict.fromkeys(rows[0], "") | {"value": "Total", "rows": "15", "format": "15"})
    save([dict(reversed(row.items())) for row in reversed(rows)], encoding="cp1252", delimiter=";")
    assert concepts(tree.link(list(CHANGED), overrides="s.csv")) == IDS


def test_a_workbook_keeps_values_and_typed_choices_as_text(tree):
    tree.link(list(CHANGED), review="s.xlsx")
    book = openpyxl.load_workbook("s.xlsx")
    cells = {row[0].value: row for row in book.active.iter_rows(min_row=2)}
    assert cells.keys() == CHANGED.keys()
    assert {(row[0].data_type, row[3].number_format) for row in cells.values()} == {("s", "@")}
    cells["=1+1"][3].value = "428"
    book.save("s.xlsx")
    assert concepts(tree.link(["=1+1"], overrides="s.xlsx")) == ["428"]
    cells["=1+1"][3].value = 428
    book.save("s.xlsx")
    with pytest.raises(OntokitError, match=r"row \d+: a spreadsheet drops the zeros"):
        tree.link(["=1+1"], overrides="s.xlsx")


@pytest.mark.parametrize(
    "values", [["cold", "zzz"], ["0077", "78"], ["рак", "жар"], ["1-2", "3-4"]]
)
def test_columns_that_were_sorted_apart_are_refused(tree, values):
    tree.link(values, review="s.csv")
    first, second = rows_of()
    save([first | {"key": second["key"], "choice": "486"}, second | {"key": first["key"]}])
    with pytest.raises(OntokitError, match=r"line 2: the value is .* but the key is that of"):
        tree.link(values, overrides="s.csv")


def test_without_its_key_a_number_is_not_trusted(tree):
    tree.link(["0077", "zzz"], review="s.csv")
    choose({"zzz": "486"}, key="")
    assert concepts(tree.link(["zzz"], overrides="s.csv")) == ["486"]
    save([rows_of()[0] | {"value": "77", "choice": "486"}])
    with pytest.raises(OntokitError, match="line 2: the row has no key"):
        tree.link(["0077"], overrides="s.csv")


def test_a_dict_and_a_dataframe(tree):
    chosen = {"chf": "428", "389": "038.9", "x": None, "y": np.nan}
    links = tree.link(list(chosen), overrides=chosen)
    assert concepts(links) == ["428", "038.9", None, None]
    assert links["method"].tolist()[2:] == ["no_concept", "unmatched"]
    with pytest.raises(OntokitError, match="overrides: value 'chf': the choice 'flu'"):
        tree.link(["chf"], overrides={"chf": "flu"})
    with pytest.raises(OntokitError, match="must be a sheet's path"):
        tree.link(["chf"], overrides=["428"])
    tree.link(["0077", "cold", "NA"], review="s.csv")
    choose({"0077": "486", "cold": "2", "NA": "428.1"})
    links = tree.link(["0077", "cold", "NA"], overrides=pd.read_csv("s.csv"))
    assert concepts(links) == ["486", "c2", "428.1"]


def test_a_second_round_keeps_choices_and_notes(tree):
    tree.link(["cold", "zzz", "yyy"], review="s.csv")
    choose({"cold": "2", "zzz": "none"}, note="ask")
    for _ in range(2):
        tree.link(["cold", "cold", "new"], overrides="s.csv", review="s.csv")
        assert [(r["value"], r["rows"], r["choice"], r["note"]) for r in rows_of()] == [
            ("new", "1", "", ""),
            ("cold", "2", "Cold [c2]", "ask"),
            ("yyy", "0", "", "ask"),
            ("zzz", "0", "none", "ask"),
        ]
    tree.link([], overrides="s.csv", review="t.xlsx")
    assert concepts(tree.link(["cold"], overrides="t.xlsx")) == ["c2"]


def test_nothing_that_a_person_wrote_is_overwritten(tree):
    def refused(path, message, **options):
        before = Path(path).read_bytes()
        with pytest.raises(OntokitError, match=message):
            tree.link(["cold"], review=path, **options)
        assert Path(path).read_bytes() == before

    for _ in range(2):
        tree.link(["cold"], review="s.csv")
    choose({"cold": "c2"})
    refused("s.csv", "1 choice that would be lost")
    refused("s.csv", "1 choice that would be lost", overrides={"cold": "c1"})
    choose({"cold": "a typo"})
    refused("s.csv", "is not replaced")
    save([{"patient": "7"}])
    refused("s.csv", "is not replaced")
    tree.link(["cold"], review="s.xlsx")
    book = openpyxl.load_workbook("s.xlsx")
    book.create_sheet().append(["my notes"])
    book.save("s.xlsx")
    refused("s.xlsx", "other worksheets")


def test_a_choice_for_one_title_leaves_the_other_rows_alone(tree):
    codes, titles = ["428", "428", "x", None], ["Heart failure", "Pneumonia", "lung thing", "odd"]
    tree.link(codes, titles, review="s.csv")
    choose({"428": "486", "x": "486", "": "c1"})
    assert concepts(tree.link(codes, titles, overrides="s.csv")) == ["428", "486", "486", "c1"]
    assert concepts(tree.link(["x", None], overrides="s.csv")) == ["486", None]
    with pytest.raises(OntokitError, match="'428' depends on its title"):
        HierarchyEncoder(tree, overrides="s.csv").fit(["428"])


def test_each_version_has_its_own_choices(tree, write):
    sources = {"9": tree, "10": ontokit.load(write("t.csv", "id,parent\nI50,I\nJ18,I\n"))}
    table = pd.DataFrame({"dx": ["chf", "chf"], "v": [9, 10]})
    ontokit.link_versions(sources, table.dx, table.v, review="s.csv")
    save([row | {"choice": {"9": "428.0", "10": "I50"}[row["version"]]} for row in rows_of()])
    links = ontokit.link_versions(sources, table.dx, table.v, overrides="s.csv")
    assert concepts(links) == ["428.0", "I50"]
    encoder = HierarchyEncoder(sources, version_column="v", overrides="s.csv").fit(table)
    assert pickle.loads(pickle.dumps(encoder)).transform(table).tolist() == [[1, 0], [0, 1]]
    column = ontokit.CodeColumn(sources, table.dx, table.v, overrides="s.csv")
    assert column.under({"9": ["428"], "10": ["J18"]}).tolist() == [True, False]
    links = ontokit.link_versions(sources, table.dx, table.v, overrides={"chf": "I50"})
    assert concepts(links) == [None, "I50"]
    with pytest.raises(OntokitError, match="is for version"):
        tree.link(["chf"], overrides="s.csv")


DIRTY = pd.DataFrame({"dx": ["chf", "cold;486", "zzz", "a;b", "zzz, chf"] * 4})
CLEAN = pd.DataFrame({"dx": ["428.0", "c2;486", None, "486", "428.0"] * 4})
CHOICES = {"chf": "428.0", "cold": "c2", "zzz": "none", "a;b": "486"}


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (HierarchyEncoder, {}),
        (HierarchyTargetEncoder, {"cv": 2, "label_words": False}),
        (GroupEncoder, {"groups": {"heart": ["428"], "lung": ["486"]}}),
    ],
)
def test_an_encoder_keeps_the_choices_and_needs_no_file(tree, kind, options):
    tree.link(list(CHOICES), review="s.csv")
    choose(CHOICES)
    y = np.arange(20.0) % 5 + 0.5
    expected = kind(tree, **options).fit(CLEAN, y).transform(CLEAN)
    for overrides in (CHOICES, pd.read_csv("s.csv", dtype=str), Path("s.csv")):
        encoder = clone(kind(tree, overrides=overrides, **options)).fit(DIRTY, y)
        Path("e.pkl").write_bytes(pickle.dumps(encoder))
        np.testing.assert_array_equal(read_encoder("e.pkl").transform(DIRTY), expected)
    Path("s.csv").unlink()
    for other in (encoder, copy.deepcopy(encoder), clone(read_encoder("e.pkl")).fit(DIRTY, y)):
        np.testing.assert_array_equal(other.transform(DIRTY), expected)
    assert encoder.unmatched_[["value", "method"]].to_numpy().tolist() == [["zzz", "no_concept"]]
    encoder.set_params(overrides={"chf": "486"})
    np.testing.assert_array_equal(encoder.transform(["chf"]), encoder.transform(["486"]))


def test_on_dask(tree):
    dask = pytest.importorskip("dask.dataframe")
    frame = dask.from_pandas(DIRTY, npartitions=2)
    rows = HierarchyEncoder(tree, overrides=CHOICES).fit_transform(frame).compute()
    np.testing.assert_array_equal(rows, HierarchyEncoder(tree).fit_transform(CLEAN))


def test_in_the_shell(cli, source):
    pd.DataFrame({"dx": ["chf", "486"]}).to_csv("dx.csv", index=False)
    table = (source, "dx.csv", "-c", "dx")
    assert "Wrote s.csv" in cli("link", *table, "--review", "s.csv").err
    choose({"chf": "428.0"})
    assert "pass this file as --overrides" in cli("link", *table, "--review", "s.csv").err
    chosen = (*table, "--overrides", "s.csv")
    assert "chf,428.0,Congestive heart failure,override" in cli("link", *chosen).out
    assert "chf,428," in cli("roll-up", *chosen, "--branch", "428").out
    for command in ("link", "embed"):
        assert "would be overwritten" in cli(command, *chosen, "-o", "s.csv").err
    assert cli("embed", *chosen, "-o", "a.csv", "--save-encoder", "e.pkl").status == 0
    Path("s.csv").unlink()
    assert cli("embed", *table, "-o", "b.csv", "--encoder", "e.pkl").status == 0
    assert rows_of("a.csv") == rows_of("b.csv")
    assert float(rows_of("a.csv")[0]["dx_428.0"]) == 1


def test_the_stored_formats(tree):
    values = ["0077", "=1+1", "cold", "zzz"]
    for name in ("review.csv", "review.xlsx"):
        links = tree.link(values, overrides=FIXTURES / "format-1" / name)
        assert concepts(links) == ["038.9", None, "c2", None]
        assert links["method"].tolist()[1::2] == ["no_concept", "unmatched"]
    encoder = read_encoder(FIXTURES / "format-3" / "encoder-overrides.pkl")
    np.testing.assert_array_equal(encoder.transform(["0077"]), encoder.transform(["038.9"]))
    save([row | {"format": "2"} for row in rows_of(FIXTURES / "format-1" / "review.csv")])
    with pytest.raises(OntokitError, match="format 2"):
        tree.link(values, overrides="s.csv")
