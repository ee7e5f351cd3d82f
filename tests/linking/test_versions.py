import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import ontokit
from ontokit import (
    HierarchyEncoder,
    LinkError,
    OntokitWarning,
    OptionError,
    link_versions,
    read_embedding,
)

SOURCES = {"9": "icd9cm", "10": "icd10cm"}
MIXED = pd.DataFrame(
    {"dx": ["V1582", "V1582", "4280", "E11.9", None], "v": [9, 9.0, "ICD-9", "10", None]}
)


@pytest.fixture(scope="module")
def icd10():
    return ontokit.load("icd10cm").poset


def test_icd10cm(icd10):
    assert (len(icd10), len(icd10.roots)) == (98_493, 22)
    assert icd10.ancestors("I50.9") == ["I00-I99", "I30-I5A", "I50", "I50.9"]
    assert icd10.parents("B20") == ["B20-B20"]
    assert icd10.parents("T07.XXXA") == ["T07"]
    assert icd10.label("S72.001A").endswith("right femur, initial encounter for closed fracture")
    assert "S06.0X0D" in icd10
    assert "S06.1X7D" not in icd10  # There is no later encounter after a death.


def test_one_string_in_two_versions():
    links = link_versions("icd", pd.Series(["E8493", "E030", "E030"], [7, 7, 3]), ["9", "10", "9"])
    assert links.concept.tolist() == ["E849.3", "E03.0", "E030"]
    assert (links.index.tolist(), links.version.tolist()) == ([7, 7, 3], ["9", "10", "9"])


@pytest.mark.parametrize(
    ("code", "version", "expected"),
    [
        ("I509", 10, ["428.0", "428.9"]),
        ("I5084", 10, ["428"]),
        ("R402130", 10, []),
        ("25000", 9, ["E11.9"]),
        ("428", 9, ["I50"]),
    ],
)
def test_equivalents(code, version, expected):
    assert link_versions("icd", [code], version, map_to=19 - version).equivalents[0] == expected


def test_features_carry_the_version():
    encoder = clone(HierarchyEncoder(SOURCES, version_column="v")).fit(MIXED)
    assert encoder.get_feature_names_out().tolist() == ["dx_9_428.0", "dx_9_V15.82", "dx_10_E11.9"]
    assert encoder.get_feature_names_out(["dx", "v"]).tolist() == encoder.features_.name.tolist()
    assert encoder.features_.version.tolist() == ["9", "9", "10"]
    rows = pickle.loads(pickle.dumps(encoder)).transform(
        pd.DataFrame({"dx": ["E118", "4281"], "v": [10, 9]})
    )
    alone = HierarchyEncoder("icd9cm").fit(["4280", "V1582"]).transform(["4281"])[0]
    np.testing.assert_allclose(rows, [[0, 0, 0.7], [*alone, 0]])


def test_a_model_of_icd9_scores_icd10():
    train, new = MIXED[:3], pd.DataFrame({"dx": ["I5022", "4280;42822"], "v": [10, 9]})
    encoder = HierarchyEncoder("icd", method="ancestors", version_column="v")
    with pytest.warns(OntokitWarning, match="fit saw no code of version 10.*mapped to 9"):
        rows = encoder.fit(train).transform(new).toarray()
    np.testing.assert_array_equal(rows[0], rows[1])
    mapped = clone(encoder).set_params(map_to="9").fit(MIXED)
    assert "dx_9_250.00" in mapped.get_feature_names_out()
    with pytest.warns(OntokitWarning, match="1 code with no equivalent"):
        assert not mapped.transform(new.assign(dx=["R402130", None])).nnz


@pytest.mark.parametrize(
    ("options", "frame", "error", "message"),
    [
        ({}, MIXED.assign(v=11), LinkError, "row 0, column 'v': the version 11 has no source"),
        ({}, MIXED.assign(v=[9, None, 9, 10, 9]), LinkError, "row 1, .* a code, but no version"),
        ({}, MIXED.assign(v=10), LinkError, "Version 10: row 0, column 'dx'"),
        ({}, MIXED[["dx"]], OptionError, "no column 'v'"),
        ({"version_column": None}, MIXED, OptionError, "need version_column"),
        ({"source": "icd9cm"}, MIXED, OptionError, "need sources by version"),
        ({"map_to": "11"}, MIXED, OptionError, "not one of"),
    ],
)
def test_mistakes(options, frame, error, message):
    with pytest.raises(error, match=message):
        HierarchyEncoder(**{"source": SOURCES, "version_column": "v"} | options).fit(frame)


def test_commands(cli, write):
    write("d.csv", "stay,icd_code,ICD_Version\na,E030,9\na,E030,10\nb,4280,9\n")
    assert cli("link", "icd", "d.csv", "-c", "icd_code").out.count("E03.0") == 1
    arguments = "d.csv", "-c", "icd_code", "--group-by", "stay", "-o", "e.npz"
    assert cli("embed", "9=icd9cm,10=icd10cm", *arguments, "--save-encoder", "e.pkl").status == 0
    first = read_embedding("e.npz")
    assert first.loc["a", ["icd_code_9_E030", "icd_code_10_E03.0"]].tolist() == [1, 1]
    assert "warning" not in cli("embed", "icd", *arguments, "--encoder", "e.pkl").err
    pd.testing.assert_frame_equal(read_embedding("e.npz"), first)


def test_the_mimic4_demo(data):
    table = pd.read_csv(data / "clinical/mimic4_demo/hosp/diagnoses_icd.csv.gz", dtype=str)
    links = link_versions("icd", table.icd_code, table.icd_version)
    assert links.concept.notna().mean() >= 0.995
    assert set(links.method[links.concept.isna()]) == {"unmatched"}


def test_equivalents_are_of_one_version(cli, write):
    write("m.csv", "p,dx,icd_version\na,4280,9\nb,I10,10\n")
    assert cli("link", "icd", "m.csv", "-c", "dx", "--map-to", "9", "-o", "j.csv").status == 0
    run = cli("nearest-sets", "icd9cm", "j.csv", "-c", "equivalents", "--group-by", "p")
    assert (run.status, "icd_version" in run.err) == (0, False)
