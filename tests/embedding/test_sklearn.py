"""The encoder as a scikit-learn estimator."""

import copy
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import ontokit
from ontokit import HierarchyEncoder, Poset
from tests.helpers import PREFIXES, python, subclasses

# The checks feed small whole numbers to a categorical estimator, so those are the concepts here.
NUMBERS = Poset.from_edges([(str(n), f"group {n % 3}") for n in range(-20, 200)])
ENCODERS = [
    HierarchyEncoder(NUMBERS, **options) for options in ({}, {"method": "ancestors"}, {"dim": 4})
]

CANNOT_APPLY = {
    "check_positive_only_tag_during_fit": "feeds measurements such as 1.65, which name no concept",
    "check_complex_data": "wants its own wording; complex numbers are refused as no codes",
    "check_fit2d_predict1d": "wants 'Reshape your data', but a flat array is a column of codes",
}


@estimator_checks.parametrize_with_checks(ENCODERS, expected_failed_checks=lambda _: CANNOT_APPLY)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_dataframe_column_names_consistency,
    ],
)
def test_the_checks_of_names(check):
    check("HierarchyEncoder", ENCODERS[0])


@pytest.mark.parametrize("method", ["similarity", "ancestors"])
def test_set_output(icd, method):
    frame = pd.DataFrame({"dx": ["4280", "4139"]}, index=["p", "q"])
    encoder = clone(HierarchyEncoder(icd, method=method).set_output(transform="pandas"))
    for result in (encoder.fit_transform(frame), encoder.transform(frame)):
        assert (result.index.tolist(), result.columns.tolist()) == (
            ["p", "q"],
            encoder.features_.name.tolist(),
        )
        assert result["dx_428.0"]["p"] > result["dx_428.0"]["q"]


def test_not_fitted(icd):
    with pytest.raises(NotFittedError):
        HierarchyEncoder(icd).transform(["4280"])


def test_a_clone_shares_the_ontology(icd):
    assert clone(HierarchyEncoder(icd)).source is icd


@pytest.mark.parametrize("selector", ["dx", ["dx"]])
def test_a_pipeline_learns_from_relatives_of_unseen_codes(icd, selector):
    heart, lungs = icd.poset.descendants("428"), icd.poset.descendants("482")
    frame = pd.DataFrame({"dx": heart + lungs, "age": 1.0})
    target = frame.dx.isin(heart)
    columns = ColumnTransformer(
        [("codes", HierarchyEncoder("icd9cm"), selector)], remainder="passthrough"
    )
    pipeline = make_pipeline(columns, LogisticRegression()).fit(frame[::2], target[::2])
    assert pipeline.score(frame[1::2], target[1::2]) == 1
    assert columns.get_feature_names_out()[0] == "codes__dx_428"


SEARCH = """
import sys, pandas as pd, ontokit
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

def loads(pipeline, X, y):
    "Scores 1 if this worker has neither parsed a file nor made a second poset."
    seen = sys.__dict__.setdefault("posets", [])
    seen.append(pipeline[0].transformers_[0][1].model_.scorers[None].poset)
    return float("pyoxigraph" not in sys.modules and seen[0] is seen[-1])

ontokit.load(sys.argv[1])
frame = pd.DataFrame({"dx": ["a", "b"] * 10})
columns = make_column_transformer((ontokit.HierarchyEncoder(sys.argv[1]), ["dx"]))
pipeline = make_pipeline(columns, LogisticRegression())
grid = {"columntransformer__hierarchyencoder__decay": [0.3, 0.5, 0.7]}
search = GridSearchCV(pipeline, grid, scoring=loads, n_jobs=2).fit(frame, [0, 1] * 10)
print(search.cv_results_["mean_test_score"])
"""


def test_the_workers_of_a_search_do_not_load_the_ontology_for_each_clone(write):
    assert python(SEARCH, write("o.ttl", PREFIXES + subclasses("a<r b<r"))) == "[1. 1. 1.]"


def test_a_search_sends_a_loaded_ontology_to_its_workers(write):
    path = write("o.ttl", PREFIXES + subclasses("a<r b<r"))
    pipeline = make_pipeline(
        HierarchyEncoder(ontokit.load(path, cache=False)), LogisticRegression()
    )
    path.unlink()
    search = GridSearchCV(
        pipeline,
        {"hierarchyencoder__method": ["similarity", "ancestors"]},
        n_jobs=2,
        error_score="raise",
    )
    search.fit(pd.DataFrame({"dx": ["a", "b"] * 10}), [0, 1] * 10)
    np.testing.assert_array_equal(search.cv_results_["mean_test_score"], 1)


class Boosted(HierarchyEncoder):
    def __init__(self, source, boost=1.0):
        super().__init__(source, method="ancestors")
        self.boost = boost

    def fit(self, X, y=None):
        self.mean_ = np.mean(y)
        return super().fit(X, y)

    def transform(self, X):
        return super().transform(X) * self.boost


def test_a_subclass_with_a_parameter_of_its_own():
    codes = pd.DataFrame({"dx": ["1", "2", "4", "5"]})
    plain = HierarchyEncoder(NUMBERS, method="ancestors").fit_transform(codes).toarray()
    pipeline = make_pipeline(clone(Boosted(NUMBERS, boost=3.0)), LogisticRegression())
    encoder = pipeline.fit(codes, [0, 1, 1, 1])[0]
    for each in (encoder, pickle.loads(pickle.dumps(encoder)), copy.deepcopy(encoder)):
        assert (type(each), each.boost, each.mean_) == (Boosted, 3, 0.75)
        np.testing.assert_allclose(each.transform(codes).toarray(), 3 * plain)


@pytest.mark.parametrize("frame", [pl.DataFrame, pa.table])
def test_frames_of_other_libraries(icd, frame):
    cells = {"dx": [["4280", "486"], [], None], "main": ["4019", None, "4280"]}
    encoder = HierarchyEncoder(icd).set_output(transform="pandas")
    expected = encoder.fit_transform(pd.DataFrame(cells))
    pd.testing.assert_frame_equal(encoder.fit_transform(frame(cells)), expected)
