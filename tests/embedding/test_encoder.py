"""What the encoder takes, and what it says."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import ontokit
from ontokit import HierarchyEncoder, Similarity
from tests.helpers import poset, subclasses

BOTH = [[1, 1]]


@pytest.fixture(scope="module")
def fitted(icd):
    return HierarchyEncoder(icd).fit(pd.DataFrame({"dx": ["4139", "4280"]}))


@pytest.mark.parametrize(
    "cell",
    [
        ["4280", "413.9"],
        ("4280", "4139", "4280", None, ""),
        pytest.param({"4280", "4139"}, id="set"),  # Its repr differs from worker to worker.
        np.array(["4280", "4139"]),
        "4280;4139",
        "4280 | 4139|",
        "428.0, 413.9",
        "4280,4139",
        "4280 4139",
        "['4280', '4139']",
        '["4280","4139"]',
        "['4280' '4139']",
        "{4280,4139}",
        "Congestive heart failure, unspecified; 4139",
    ],
    ids=repr,
)
def test_a_list_in_any_form(fitted, cell):
    assert fitted.transform(pd.DataFrame({"dx": pd.Series([cell])})).tolist() == BOTH


@pytest.mark.parametrize("cell", [None, np.nan, pd.NA, "", " ", [], "[]", [None]], ids=repr)
def test_missing_cells_give_zeros(fitted, cell):
    assert fitted.transform(pd.Series([cell], name="dx")).tolist() == [[0, 0]]


@pytest.mark.parametrize(
    "X",
    [
        ["4280", "4139"],
        [["4280"], ["4139"]],
        np.array(["4280", "4139"]),
        np.array([["4280"], ["4139"]], object),
        pd.Series(["4280", "4139"], name="dx", dtype="category"),
        pa.table({"dx": [["4280"], ["4139"]]}),
        pd.DataFrame(
            {"dx": pd.Series([["4280"], ["4139"]], dtype=pd.ArrowDtype(pa.list_(pa.string())))}
        ),
    ],
    ids=lambda X: type(X).__name__,
)
def test_a_column_in_any_form(fitted, X):
    np.testing.assert_allclose(fitted.transform(X), [[0.343, 1], [1, 0.343]], rtol=1e-6)


def test_lists_that_happen_to_have_one_length_stay_lists(icd):
    encoder = HierarchyEncoder(icd).fit([["4280"], ["4139", "4280"]])
    assert encoder.transform([["4280", "4139"]]).tolist() == BOTH


@pytest.mark.parametrize("method", ["similarity", "ancestors"])
def test_no_rows(icd, method):
    encoder = HierarchyEncoder(icd, method=method).fit(["4280"])
    assert encoder.transform([]).shape == (0, len(encoder.features_))


def test_what_is_not_plainly_a_list_is_not_split(turtle):
    procedures = HierarchyEncoder("icd9cm-procedures")
    with pytest.raises(ontokit.LinkError, match="'39,61' matches no concept"):
        procedures.fit(["39,61"])
    assert procedures.set_params(delimiter=",").fit(["39,61"]).features_.concept.tolist() == [
        "39",
        "61",
    ]
    for cell in ("hot dog", "dog, stuffed"):
        with pytest.raises(ontokit.LinkError, match=f"'{cell}' matches no concept"):
            HierarchyEncoder(turtle(subclasses("hot<r dog<r"))).fit([cell])


def test_columns_apart_and_pooled(icd):
    frame = pd.DataFrame({"dx01": ["4280", "4139;4280"], "dx02": ["4139", None], "dx03": None})
    apart = HierarchyEncoder(icd)
    np.testing.assert_allclose(apart.fit_transform(frame), [[0.343, 1, 1], [1, 1, 0]], rtol=1e-6)
    assert apart.get_feature_names_out().tolist() == ["dx01_413.9", "dx01_428.0", "dx02_413.9"]
    pooled = HierarchyEncoder(icd, pool=True)
    assert pooled.fit_transform(frame).tolist() == BOTH * 2
    assert pooled.get_feature_names_out().tolist() == ["dx_413.9", "dx_428.0"]
    with pytest.raises(ontokit.OptionError, match="same order"):
        apart.transform(frame[["dx02", "dx01", "dx03"]])


def test_features(icd):
    features = (
        HierarchyEncoder(icd, method="ancestors", min_frequency=2)
        .fit(["4280", "4281", "4139"])
        .features_
    )
    assert features.iloc[-2].tolist() == ["x0_428", "428", "Heart failure", 4, 2]
    assert features.name.tolist()[-1] == "x0_virtual_root"
    assert features.concept.dropna().tolist() == ["001-999.99", "390-459.99", "420-429.99", "428"]


@pytest.mark.parametrize("least", [2, 0.5])
def test_a_rare_code_loses_its_column_but_keeps_its_row(icd, least):
    rows = HierarchyEncoder(icd, min_frequency=least).fit_transform(["4280", "4280", "4281"])
    np.testing.assert_allclose(rows, [[1], [1], [0.7]])


def test_an_unmatched_value_is_an_error_with_its_place(icd):
    frame = pd.DataFrame(
        {"a": ["4280"] * 3, "b": ["4280", ["4019", "428.7"], "XYZ"]}, index=[7, 8, 9]
    )
    with pytest.raises(
        ontokit.LinkError, match=r"row 8, column 'b': '428.7' matches no.*'XYZ'.*\n.*on_unmatched"
    ):
        HierarchyEncoder(icd).fit(frame)


@pytest.mark.filterwarnings("ignore:.*failed to link")
def test_unmatched_values_ignored_or_taken_to_an_ancestor(icd):
    codes = pd.DataFrame({"a": ["27659", "27659", "4280"], "b": "4019"})
    with pytest.warns(ontokit.OntokitWarning, match="Ignored 2 of 6 codes"):
        assert HierarchyEncoder(icd, on_unmatched="ignore").fit_transform(codes).tolist() == [
            [0, 1],
            [0, 1],
            [1, 1],
        ]
    encoder = HierarchyEncoder(icd, on_unmatched="ancestor")
    with pytest.warns(ontokit.OntokitWarning, match="nearest ancestor for 2 of 6 codes"):
        encoder.fit(codes)
    assert encoder.unmatched_.to_numpy().tolist() == [["27659", "ancestor", "276.5", 2]]
    with pytest.raises(ontokit.LinkError, match="'XYZ'"):
        encoder.fit(["XYZ"])


def test_numbers(icd):
    with pytest.raises(ontokit.LinkError, match="leading zeros"):
        HierarchyEncoder(icd).fit(pd.DataFrame({"dx": [389, 4280]}))
    encoder = HierarchyEncoder(icd, restore_zeros=True).fit([8.45, 486.0])
    assert encoder.features_.concept.tolist() == ["008.45", "486"]
    assert encoder.transform([486.0])[0, 1] == 1


def test_code_effects_take_a_series_by_name(fitted):
    effects = fitted.code_effects(pd.Series({"dx_428.0": 1, "dx_413.9": 0}))
    assert effects.effect.tolist() == pytest.approx([0.343, 1])


def test_a_similarity_as_the_measure(icd):
    encoder = HierarchyEncoder(icd, Similarity(icd, across_roots="zero"))
    assert encoder.fit_transform(["4280", "V3000"]).tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize("options", [{}, {"method": "ancestors"}, {"dim": 8}])
def test_code_effects_are_what_a_code_adds_to_the_prediction(icd, options):
    frame = pd.DataFrame({"a": ["4280", "4280", "4139"], "b": ["0389", None, None]})
    encoder = HierarchyEncoder(icd, **options).fit(frame)
    coef = np.random.default_rng(0).normal(size=(1, len(encoder.features_)))
    effects = encoder.code_effects(coef)
    assert effects[["variable", "concept", "support"]].to_numpy().tolist() == [
        ["a", "413.9", 1],
        ["a", "428.0", 2],
        ["b", "038.9", 1],
    ]
    alone = pd.DataFrame({"a": ["4139", "4280", None, "4281"], "b": [None, None, "0389", None]})
    expected = encoder.transform(alone) @ coef[0]
    np.testing.assert_allclose(effects.effect, expected[:3], atol=1e-6)
    unseen = encoder.code_effects(np.vstack([coef, -coef]), ["4281"])
    assert (unseen.effect_1[0], unseen.support[0]) == (pytest.approx(-expected[3]), 0)
    with pytest.raises(ontokit.OptionError, match="output_indices_"):
        encoder.code_effects(coef[:, 1:])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "ancestor"}, "Did you mean 'ancestors'"),
        ({"method": "ancestors", "measure": "wup"}, "ps or resnik"),
        ({"dim": 8, "measure": "wup"}, "svd"),
        ({"dim": 0}, "dim must"),
        ({"dim": 9, "compression": "svd"}, "more than the 1"),
        ({"aggregate": "min"}, "max, sum, mean"),
        ({"on_unmatched": "skip"}, "error, ancestor, ignore"),
        ({"min_frequency": 5}, "leaves no feature"),
        ({"min_frequency": 5, "dim": 4}, "leaves no feature"),
        ({"min_frequency": 1.5}, "min_frequency"),
        ({"delimiter": ""}, "delimiter"),
        ({"measure": Similarity(poset("a<r"))}, "another hierarchy"),
    ],
)
def test_bad_options(icd, options, message):
    with pytest.raises(ontokit.OptionError, match=message):
        HierarchyEncoder(icd, **options).fit(["4280"])


def test_a_dense_result_too_large_for_memory_is_refused(icd):
    codes = pd.Series(icd.poset.concepts * 200, dtype="category")
    with pytest.raises(ontokit.LimitError, match=r'251\.7 GB .*method="ancestors".*dim='):
        HierarchyEncoder(icd).fit_transform(codes)


def test_one_hot_columns_beside_the_ancestors(icd):
    train = pd.DataFrame({"dx": ["4280", "4280;4019", "486"]})
    encoder = HierarchyEncoder(icd, method="ancestors", one_hot=True, min_frequency=2).fit(train)
    plain = HierarchyEncoder(icd, method="ancestors", min_frequency=2).fit(train)
    rows = pickle.loads(pickle.dumps(encoder)).transform(["4280", "4281"]).toarray()
    assert encoder.get_feature_names_out().tolist() == [*plain.features_.name, "dx_is_428.0"]
    np.testing.assert_array_equal(rows[:, :-1], plain.transform(["4280", "4281"]).toarray())
    assert rows[:, -1].tolist() == [1, 0]


@pytest.mark.parametrize("delimiter", [None, ","])
@pytest.mark.parametrize(
    "cell",
    ["{4280,NULL,486}", '{"chf nos",486}', "{4280,486}", "['4280' '486']", "[4280, nan, 486]"],
)
def test_lists_as_databases_and_arrays_print_them(icd, cell, delimiter):
    encoder = HierarchyEncoder(icd, delimiter=delimiter)
    assert encoder.fit_transform([cell, "set()"]).tolist() == [[1, 1], [0, 0]]
    assert encoder.features_.concept.tolist() == ["428.0", "486"]
