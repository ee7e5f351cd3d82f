import pickle

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE, RandomOverSampler
from scipy.sparse import csr_matrix
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from ontokit import BimodalClassifier, HierarchyEncoder, OptionError, UnseenCodeSplit
from ontokit.models.oversampling import smote
from tests.datasets.samples import stays


def test_one_code_of_each_family_is_unseen(icd):
    table = stays(icd)
    table.loc[:9, "dx1"] = ["486"] * 5 + [None] * 5  # No sibling, and no code.
    families = table.dx1.dropna().drop_duplicates().map(lambda code: icd.poset.parents(code)[0])
    tests = set()
    for train, test in UnseenCodeSplit(icd, column="dx1").split(table):
        assert sorted([*train, *test]) == list(range(len(table)))
        unseen = set(table.dx1[test])
        assert unseen.isdisjoint(table.dx1[train])
        assert sorted(icd.poset.parents(code)[0] for code in unseen) == sorted(
            set(families[families.duplicated()])
        )
        assert min(test) >= 10
        tests.add(tuple(test))
    assert len(tests) == 5


def test_the_splitter_in_scikit_learn(icd):
    table, split = stays(icd), UnseenCodeSplit(icd, 2)
    columns = make_column_transformer((HierarchyEncoder(icd, method="ancestors"), ["dx1"]))
    model = make_pipeline(columns, LogisticRegression())
    assert (
        cross_val_score(
            model, table, table.died, groups=table.dx1, cv=split, scoring="roc_auc"
        ).min()
        > 0.85
    )


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (["4280", "4281;486"], "row 1.*several codes"),
        (["4280", "486"], "No two of the codes are siblings"),
        (pd.DataFrame({"a": ["4280"], "b": ["4281"]}), "column="),
    ],
)
def test_what_cannot_be_split(icd, X, message):
    with pytest.raises(OptionError, match=message):
        list(UnseenCodeSplit(icd).split(X))


def test_a_synthetic_row_lies_between_its_origin_and_a_neighbour():
    y = np.array([0] * 40 + [1] * 3)
    numeric = np.vstack([np.full((40, 3), 9), np.eye(3)]).astype(np.float32)
    grown, origins = smote(numeric, y, 0)
    assert np.bincount(y[origins]).tolist() == [40, 40]
    np.testing.assert_array_equal(grown[:43], numeric)
    np.testing.assert_allclose(grown[43:].sum(axis=1), 1, atol=1e-6)
    assert (grown[np.arange(43, 80), origins[43:] - 40] > 0).all()
    assert ((grown[43:] > 0).sum(axis=1) == 2).all()


def test_smote_makes_the_rows_that_imbalanced_learn_makes():
    random = np.random.default_rng(0)
    numeric, y = random.random((200, 3), np.float32), (random.random(200) < 0.1).astype(int)
    expected = SMOTE(random_state=7).fit_resample(numeric, y)[0]
    np.testing.assert_array_equal(smote(numeric, y, 7)[0], expected)
    repeated = RandomOverSampler(random_state=7).fit_resample(np.arange(200)[:, None], y)[0]
    np.testing.assert_array_equal(smote(numeric[:, :0], y, 7)[1], repeated[:, 0])


@pytest.fixture(scope="module")
def exclusive_or():
    """Neither the number nor the code tells the class alone."""
    random = np.random.default_rng(0)
    number, code = random.choice([-1, 1], 600), random.integers(2, size=600)
    return np.column_stack([number, np.eye(2)[code]]), (number > 0) ^ (code > 0)


@pytest.mark.parametrize("balance", ["smote", "weights", "none"])
def test_the_network_joins_both_modes(exclusive_or, balance):
    X, y = exclusive_or
    assert (
        BimodalClassifier(1, balance=balance, learning_rate=0.01, max_epochs=20)
        .fit(X, y)
        .score(X, y)
        == 1
    )


def test_it_repeats_takes_sparse_rows_and_pickles_without_torch(exclusive_or):
    X, y = exclusive_or
    dense, sparse, other = (
        BimodalClassifier(1, max_epochs=3, random_state=seed).fit(rows, y)
        for rows, seed in ((X, 0), (csr_matrix(X), 0), (X, 1))
    )
    np.testing.assert_allclose(
        dense.predict_proba(X), sparse.predict_proba(csr_matrix(X)), atol=1e-6
    )
    assert np.abs(dense.predict_proba(X) - other.predict_proba(X)).max() > 1e-3
    saved = pickle.dumps(dense)
    assert b"torch" not in saved
    np.testing.assert_array_equal(pickle.loads(saved).predict_proba(X), dense.predict_proba(X))


def test_it_stops_early_and_keeps_the_best_epoch():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(300, 200)), random.integers(2, size=300)
    model = BimodalClassifier(learning_rate=0.01, patience=3).fit(X, y)
    best = int(model.history_.validation_loss.argmin()) + 1
    assert len(model.history_) == best + 3 < 100
    shorter = BimodalClassifier(learning_rate=0.01, max_epochs=best).fit(X, y)
    np.testing.assert_array_equal(model.decision_function(X), shorter.decision_function(X))


@parametrize_with_checks([BimodalClassifier(learning_rate=0.05, max_epochs=8)])
def test_the_estimator_contract(estimator, check):
    check(estimator)
