import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ontokit import FileError, OntokitWarning, OptionError, evaluate_outcome
from tests.datasets.samples import stays

pytestmark = pytest.mark.filterwarnings("ignore:.*too few events")
QUICK = {"models": "logistic", "encodings": ["one-hot", "ancestors"], "seeds": 2}


def test_the_hierarchy_helps_with_unseen_codes(icd):
    options = {
        "encodings": ["one-hot", "ps", "one-hot+ancestors:sum"],
        "settings": "single",
        "seeds": 2,
    }
    result = evaluate_outcome(icd, stays(icd), "dx*", "died", numeric="age", **options)
    assert result.model.tolist() == ["network"] * 3 + ["logistic"] * 3
    assert (result.auc > 0.8).tolist() == [False, True, True] * 2
    runs = (
        pd.DataFrame(result.attrs["runs"])
        .query("model == 'logistic'")
        .pivot(index="seed", columns="encoding", values="auc")
    )
    row = result.iloc[4]
    assert row.auc_gain == pytest.approx((runs.ps - runs["one-hot"]).mean())
    assert row.auc_low == pytest.approx(stats.ttest_1samp(runs.ps, 0).confidence_interval().low)


def test_lists_in_one_column_and_other_spellings_give_the_same(icd, write):
    table = stays(icd)
    expected = evaluate_outcome(icd, table, ["dx1", "dx2"], "died", numeric="age", **QUICK)
    other = pd.DataFrame({"Codes": table.dx1 + "|" + table.dx2.fillna(""), "Age": table.age / 2})
    other["Status"] = table.died.map({0: "alive", 1: "Dead"})
    path = write("t.csv", other.to_csv(sep=";", decimal=",", na_rep="NA", index=False))
    found = evaluate_outcome(icd, path, "codes", "status", numeric="age", positive="dead", **QUICK)
    pd.testing.assert_frame_equal(found, expected, atol=1e-4)


def test_excluded_codes_take_their_signal_with_them(icd):
    options = QUICK | {"settings": "multi", "train_sizes": [100, 400]}
    result = evaluate_outcome(icd, stays(icd), "dx*", "died", exclude=["428", "250"], **options)
    assert result.train_size.tolist() == [100, 100, 400, 400]
    assert result.auc.max() < 0.65


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"numeric": "died"}, OptionError, "is the outcome"),
        (
            {"numeric": "dx2", "column": "dx1", "table": {"dx2": "V10"}},
            FileError,
            "row 0.*not a number",
        ),
        ({"table": {"died": "x"}}, FileError, "holds 'x'"),
        ({"target": None}, OptionError, "target="),
        ({"encodings": "wupp"}, OptionError, "Did you mean 'wup'"),
        ({"exclude": "nonsense"}, OptionError, "is no code"),
        ({"train_sizes": 9000}, OptionError, "more than"),
    ],
)
def test_mistakes(icd, change, error, message):
    arguments = QUICK | {"column": "dx*", "target": "died"} | change
    with pytest.raises(error, match=message):
        evaluate_outcome(icd, **arguments | {"table": stays(icd).assign(**change.get("table", {}))})


def test_an_empty_outcome_column(icd):
    with pytest.warns(OntokitWarning), pytest.raises(FileError, match="holds nothing"):
        evaluate_outcome(icd, stays(icd).assign(died=None), "dx*", "died")


def test_repeated_patients_draw_a_warning(icd):
    with pytest.warns(OntokitWarning, match="'Patient ID' repeats in 400 rows"):
        evaluate_outcome(
            icd, stays(icd).assign(**{"Patient ID": [*range(200)] * 3}), "dx*", "died", **QUICK
        )


def test_rows_without_an_outcome_are_counted(icd):
    table = stays(icd).astype({"died": float})
    table.loc[:2, "died"] = np.nan
    with pytest.warns(OntokitWarning, match="Left out 3 rows with no died"):
        evaluate_outcome(icd, table, "dx*", "died", **QUICK)


@pytest.mark.parametrize("folder", ["mimic3_demo", "mimic4_demo"])
def test_from_folder_to_table(data, cli, tmp_path, folder):
    run = cli("evaluate", "outcome", "icd", data / "clinical" / folder, "--seeds", 1, "--json")
    rows = json.loads(run.out)["methods"]
    assert len({(row["setting"], row["model"], row["encoding"]) for row in rows}) == 2 * 2 * 5
    assert all(0 <= row["auc"] <= 1 for row in rows if row["setting"] == "multi")
    assert "too few events" in run.err
    assert (tmp_path / "learning-curves.png").read_bytes().startswith(b"\x89PNG")


def test_the_table_on_a_terminal(icd, cli):
    stays(icd).to_csv("t.csv", index=False)
    options = "--model", "logistic", "--encoding", "one-hot,ps", "--seeds", 2, "--curves", "c.svg"
    run = cli(
        "evaluate",
        "outcome",
        "icd9cm",
        "t.csv",
        "-c",
        "dx1..dx2",
        "--target",
        "died",
        *options,
        "--format",
        "table",
    )
    assert (len(run.out.splitlines()), run.out.count(" to ")) == (5, 16)
    assert "c.svg" in run.err
