import numpy as np
import pandas as pd
import pytest

from ontokit import HierarchyTargetEncoder, read_embedding

CODES = ["4280", "4281", "486", "481"] * 30
STAYS = pd.DataFrame(
    {"dx": CODES, "days": np.tile([9, 8, 3, 4], 30) + np.sin(np.arange(120)).round(2)}
)


def test_the_training_file_is_cross_fitted_and_the_next_uses_the_saved_encoder(cli, icd, write):
    STAYS.to_csv("may.csv", index=False, sep=";", decimal=",")
    write("june.csv", "dx\n42820\n")
    run = cli(
        "embed",
        "icd9cm",
        "may.csv",
        "-c",
        "dx",
        "--target",
        "days",
        "-o",
        "a.csv",
        "--save-encoder",
        "e.pkl",
    )
    assert "Read days as a number" in run.err
    encoder = HierarchyTargetEncoder(icd)
    np.testing.assert_allclose(read_embedding("a.csv"), encoder.fit_transform(STAYS, "days"))
    assert cli("embed", "icd9cm", "june.csv", "--encoder", "e.pkl", "-o", "b.parquet").status == 0
    np.testing.assert_allclose(read_embedding("b.parquet"), encoder.transform(["42820"]))
    assert "needs a TABLE" in cli("embed", "icd9cm", "--encoder", "e.pkl", "-o", "c.csv").err


def test_groups_of_rows_have_one_outcome(cli, write):
    rows = [
        f"s{n},{code},{end}"
        for n in range(40)
        for code, end in [[("4280", "died"), ("486", "home")][n % 2]]
    ]
    rows += [f"s{n},4019,{['died', 'home'][n % 2]}" for n in range(40)]
    options = "-c", "dx", "--group-by", "stay", "--target", "end", "-o", "a.csv"
    run = cli("embed", "icd9cm", write("t.csv", "\n".join(["stay,dx,end", *rows, ""])), *options)
    assert "the classes 'died', 'home'" in run.err
    assert read_embedding("a.csv").dx_effect[["s0", "s1"]].tolist() == pytest.approx(
        [-0.5, 0.5], abs=0.1
    )
    bad = write("t.csv", "\n".join(["stay,dx,end", *rows, "s0,486,home", ""]))
    assert "line 82: the rows of 's0' differ" in cli("embed", "icd9cm", bad, *options).err


@pytest.mark.parametrize(
    ("last", "options", "message"),
    [
        ("486,NA", (), "line 122"),
        ("486,1x", (), "line 122, column 'days': '1x' is not a number"),
        ("486,1", ("--dim", 4), "does not go with --dim"),
        ("486,1", ("-c", "days"), "cannot be both"),
    ],
)
def test_mistakes(cli, write, tmp_path, last, options, message):
    write("t.csv", STAYS.to_csv(index=False) + last + "\n")
    run = cli("embed", "icd9cm", "t.csv", "-c", "dx", "--target", "days", "-o", "a.csv", *options)
    assert (run.status, message in run.err, (tmp_path / "a.csv").exists()) == (1, True, False)


def test_codes_that_start_with_their_version_need_no_column_of_versions(cli):
    STAYS.assign(dx="9=" + STAYS.dx).to_csv("prefixed.csv", index=False)
    STAYS.assign(icd_version=9).to_csv("column.csv", index=False)
    for name in ("prefixed", "column"):
        cli("embed", "icd", f"{name}.csv", *f"-c dx --target days -o {name}.parquet".split())
    assert read_embedding("prefixed.parquet").equals(read_embedding("column.parquet"))
