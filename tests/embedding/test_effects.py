"""code_effects on real rows, held against taking each concept away by hand."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from ontokit import HierarchyEncoder, OntokitWarning
from ontokit.embedding import effects
from ontokit.embedding.encoder_files import read_encoder
from tests.helpers import FIXTURES, poset

POSET = poset("aa<pp bb<pp bb<qq cc<qq dd<qq pp<rr qq<rr ee<ss ff<ss")
CELLS = [["aa", "bb"], ["aa"], ["bb", "cc", "ee"], [], ["pp", "aa", "dd"], ["cc", "ee"]]
TRAIN = pd.DataFrame({"a": CELLS[:4], "b": CELLS[2:]})
ROWS = pd.DataFrame({"a": CELLS, "b": CELLS[::-1]})
LISTS = "Pass X="


def naive_effect(encoder, coef, rows, variable, gone):
    have = rows[[bool(gone & set(cell)) for cell in rows[variable]]]
    if have.empty:
        return [0, np.nan, np.nan]
    cells = [
        {x: w for x, w in cell.items() if x not in gone}
        if isinstance(cell, dict)
        else [x for x in cell if x not in gone]
        for cell in have[variable]
    ]
    falls = encoder.transform(have) - encoder.transform(have.assign(**{variable: cells}))
    return [len(have), *(falls @ coef.T).mean(axis=0)]


def check_against_naive(encoder, rows):
    coef = np.random.default_rng(0).normal(size=(2, len(encoder.features_)))
    for codes in (None, ["pp", "qq", "ff", "aa", "pp"]):
        found = encoder.code_effects(coef, codes, rows)
        expected = [
            naive_effect(
                encoder, coef, rows, variable, {z, *(POSET.descendants(z) if codes else ())}
            )
            for variable, z in zip(found.variable, found.concept, strict=True)
        ]
        assert codes is None or found.concept.tolist() == codes * 2
        np.testing.assert_allclose(found[["support", "effect_0", "effect_1"]], expected, atol=1e-5)


@pytest.mark.parametrize("aggregate", ["max", "sum", "mean"])
@pytest.mark.parametrize(
    "options",
    [
        {"measure": "wup", "label_words": True},
        {"method": "ancestors", "one_hot": True, "min_frequency": 2},
        {"method": "indicators", "sparse_output": False},
        {"dim": 4},
        {"dim": 2, "compression": "svd"},
    ],
)
def test_effects_are_the_fall_when_a_concept_is_taken_away(monkeypatch, options, aggregate):
    monkeypatch.setattr(effects, "MAX_ENTRIES", 10)
    check_against_naive(HierarchyEncoder(POSET, aggregate=aggregate, **options).fit(TRAIN), ROWS)


@pytest.mark.parametrize("options", [{}, {"method": "ancestors", "aggregate": "mean"}])
def test_effects_of_codes_with_weights(options):
    rows = ROWS.map(lambda cell: {code: 0.5 + n for n, code in enumerate(cell)})
    check_against_naive(HierarchyEncoder(POSET, **options).fit(TRAIN), rows)


def test_an_autoencoder_is_not_additive_even_with_sums(monkeypatch):
    random = np.random.default_rng(0)

    def untrained(rows, dim, seed):
        shapes = (4, rows.shape[1]), 4, (dim, 4), dim
        return [random.normal(size=shape).astype(np.float32) for shape in shapes]

    monkeypatch.setattr("ontokit.embedding.compressors.train_autoencoder", untrained)
    encoder = HierarchyEncoder(POSET, aggregate="sum", dim=2, compression="autoencoder").fit(TRAIN)
    check_against_naive(encoder, ROWS)
    with pytest.warns(OntokitWarning, match=LISTS):
        encoder.code_effects(np.ones(4))


def test_effects_by_version_and_on_dask():
    dd = pytest.importorskip("dask.dataframe")
    rows = pd.DataFrame({"dx": ["aa;bb", "aa", "aa;cc", None], "v": ["old", "old", "new", "new"]})
    encoder = HierarchyEncoder(
        {"old": POSET, "new": POSET}, method="indicators", version_column="v", label_words=True
    )
    lazy = dd.from_pandas(rows, npartitions=4)
    features = encoder.fit(rows).features_
    pd.testing.assert_frame_equal(encoder.fit(lazy).features_, features)
    for table in (rows, lazy):
        found = encoder.code_effects(features.concept.notna(), X=table)
        assert found[["variable", "concept", "support", "effect"]].to_numpy().tolist() == [
            ["dx_old", "aa", 2, (1 + 3) / 2],
            ["dx_old", "bb", 1, 2],
            ["dx_new", "aa", 1, 2],
            ["dx_new", "cc", 1, 2],
        ]


@pytest.mark.parametrize("rows", [ROWS.iloc[:0], ROWS.iloc[[3]].assign(b=None)])
def test_rows_with_no_code_give_no_effect(rows):
    encoder = HierarchyEncoder(POSET).fit(TRAIN)
    found = encoder.code_effects(np.ones(len(encoder.features_)), X=rows)
    assert (found.effect.isna().all(), found.support.any()) == (True, False)


@pytest.mark.parametrize("options", [{}, {"method": "indicators", "min_frequency": 3}, {"dim": 4}])
def test_without_rows_a_branch_counts_the_training_rows_below_it(options):
    encoder = HierarchyEncoder(POSET, aggregate="sum", **options).fit(ROWS[["a"]])
    encoder = pickle.loads(pickle.dumps(encoder))
    found = encoder.code_effects(np.ones(len(encoder.features_)), ["pp", "ss", "aa", "ff"])
    assert found.support.tolist() == [4, 2, 3, 0]


def as_if_old(encoder):
    state = encoder.__getstate__()
    for variable in state["fitted"]["variables"]:
        del variable["branches"], variable["has_lists"]
    old = HierarchyEncoder(None)
    old.__setstate__(state)
    return old


@pytest.mark.parametrize(
    ("options", "rows", "warns", "warns_if_old"),
    [
        ({}, ["aa;bb"], True, False),
        ({"aggregate": "sum"}, ["aa;bb"], False, False),
        ({"method": "ancestors", "aggregate": "mean"}, ["aa;bb"], True, True),
        ({"method": "ancestors"}, ["aa", "bb"], False, False),
        ({"pool": True, "dim": 2}, pd.DataFrame({"a": ["aa"], "b": ["bb"]}), True, True),
    ],
)
def test_without_rows_lists_get_a_warning(options, rows, warns, warns_if_old):
    new = pickle.loads(pickle.dumps(HierarchyEncoder(POSET, **options).fit(rows)))
    for encoder, expected in ((new, warns), (as_if_old(new), warns_if_old)):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            found = encoder.code_effects(np.ones(len(encoder.features_)), ["pp"])
        assert any(LISTS in str(warning.message) for warning in caught) == expected
        assert found.support.item() > 0


def test_on_nhds_lists_effects_alone_have_wrong_signs_and_those_on_rows_do_not(data, icd):
    table = pd.read_csv(data / "clinical/nhds2010.csv.gz", dtype=str, nrows=3_000)
    codes = table.filter(regex=r"^dx\d\d$")
    encoder = HierarchyEncoder(icd, method="ancestors", pool=True)
    model = Ridge().fit(encoder.fit_transform(codes), np.log1p(table.care_days.astype(float)))
    common = codes.stack().value_counts().index[:20]
    naive = []
    for code in common:
        have = codes[(codes == code).any(axis=1)]
        falls = encoder.transform(have) - encoder.transform(have.mask(have == code))
        naive.append((falls @ model.coef_).mean())
    found = encoder.code_effects(model.coef_, common, codes)
    np.testing.assert_allclose(found.effect, naive, atol=1e-5)
    with pytest.warns(OntokitWarning, match=LISTS):
        assert (encoder.code_effects(model.coef_, common).effect * naive < 0).any()


def test_effects_with_a_scorer_of_words():
    encoder = read_encoder(FIXTURES / "format-2" / "encoder-words.pkl")  # It saw a and c.
    found = encoder.code_effects([1, 0], ["drone", "a", "c"], ["a;drone", "drone"])
    expected = [[2, (0 + 0.25) / 2], [1, 1 - 0.25], [0, np.nan]]
    np.testing.assert_allclose(found[["support", "effect"]], expected)
