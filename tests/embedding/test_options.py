"""Weights, columns from labels, names with labels, and dense output."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import issparse

from ontokit import HierarchyEncoder, OptionError, read_embedding
from ontokit.embedding import featurizers
from ontokit.embedding.labels import labelled_names, words_of
from ontokit.search import sentence_model

TRAIN = pd.DataFrame({"dx": ["42821", "42821;5849", "486", None]})
CELLS = [{"42821": 0.5, "5849": 3, "4280": 1.25}, {}, {"51881": 2}, {"486": 1, "4280": 1}]


def dense(rows):
    return rows.toarray() if issparse(rows) else rows


@pytest.mark.parametrize("aggregate", ["max", "sum", "mean"])
@pytest.mark.parametrize("method", ["similarity", "ancestors", "indicators"])
def test_weights_scale_each_codes_vector(icd, tiny_sentence_model, monkeypatch, method, aggregate):
    monkeypatch.setattr(featurizers, "MAX_VECTOR_CELLS", 20)
    options = {"aggregate": aggregate, "label_words": True, "label_model": tiny_sentence_model}
    encoder = HierarchyEncoder(icd, method=method, **options).fit(TRAIN)

    def naive(cell):
        if not cell:
            return np.zeros(len(encoder.features_))
        rows = dense(encoder.transform(list(cell))) * np.c_[list(cell.values())]
        total = sum(cell.values()) if aggregate == "mean" else 1
        return rows.max(axis=0) if aggregate == "max" else rows.sum(axis=0) / total

    weighted = encoder.transform(pd.DataFrame({"dx": CELLS}))
    assert (issparse(weighted), weighted.dtype) == (method != "similarity", np.float32)
    np.testing.assert_allclose(dense(weighted), list(map(naive, CELLS)), atol=1e-6)
    plain = dense(encoder.transform(pd.DataFrame({"dx": list(map(list, CELLS))})))
    np.testing.assert_allclose(plain, [naive(dict.fromkeys(c, 1)) for c in CELLS], atol=1e-6)
    np.testing.assert_array_equal(plain[-1], dense(weighted)[-1])


def test_a_one_hot_column_holds_the_weight_and_support_counts_rows(icd):
    encoder = HierarchyEncoder(icd, method="indicators", one_hot=True, label_words=True)
    rows = encoder.set_output(transform="pandas").fit_transform(pd.DataFrame({"dx": CELLS}))
    assert rows["dx_is_428.0"].tolist() == [1.25, 0, 0, 1]
    support = encoder.features_.set_index("name").support
    assert support[["dx_is_428.0", "dx_428", "dx_word_failure"]].tolist() == [2, 2, 3]


@pytest.mark.parametrize("method", ["similarity", "ancestors"])
def test_an_unseen_code_gets_words_and_a_vector_from_its_label(icd, tiny_sentence_model, method):
    options = {"label_words": True, "label_model": tiny_sentence_model, "min_frequency": 2}
    encoder = HierarchyEncoder(icd, method=method, **options).set_output(transform="pandas")
    rows = pickle.loads(pickle.dumps(encoder.fit(TRAIN))).transform(["51881", None])
    label = "Acute respiratory failure"
    common = "acute", "failure", "heart", "systolic", "unspecified"  # Each is in two rows.
    assert rows.filter(like="word_").iloc[0].to_dict() == {
        f"dx_word_{word}": word in words_of(label) for word in common
    }
    vector = sentence_model.sentence_vectors(str(tiny_sentence_model), [label])[0]
    assert vector.min() < 0
    np.testing.assert_array_equal(rows.filter(like="label_dim"), [vector, 0 * vector])
    assert not encoder.transform([None]).any(axis=None)


def test_a_sentence_model_of_another_width_is_refused(icd, tiny_sentence_model, monkeypatch):
    encoder = HierarchyEncoder(icd, label_model=tiny_sentence_model).fit(TRAIN)
    monkeypatch.setattr(sentence_model, "sentence_vectors", lambda _, xs: np.ones((len(xs), 99)))
    with pytest.raises(OptionError, match="vectors of 99 numbers"):
        encoder.transform(TRAIN)


def test_names_with_labels(icd):
    encoder = HierarchyEncoder(icd, method="indicators", one_hot=True, label_names=True)
    names = encoder.fit(icd.poset.concepts).get_feature_names_out(["dx"]).tolist()
    assert "dx_428.0 Congestive heart failure unspecified" in names
    assert "dx_is_428 Heart failure" in names
    assert not set('[]{}<",:\n') & set("".join(names))
    assert labelled_names(["a b", "a_b", "a,b"], ["", "", ""]) == ["a b", "a_b (2)", "a b (3)"]


def test_dense_output_has_the_same_values_and_exports_say_so(icd, tmp_path):
    sparse = HierarchyEncoder(icd, method="ancestors").fit(TRAIN)
    encoder = HierarchyEncoder(icd, method="ancestors", sparse_output=False)
    assert encoder.fit_transform(TRAIN).tolist() == sparse.transform(TRAIN).toarray().tolist()
    sparse.export(TRAIN, tmp_path / "sparse.npz")
    encoder.export(TRAIN, tmp_path / "dense.npz")
    np.testing.assert_array_equal(
        np.load(tmp_path / "dense.npz")["values"], encoder.transform(TRAIN)
    )
    usual, other = (read_embedding(tmp_path / f"{name}.npz").attrs for name in ("sparse", "dense"))
    assert not usual.keys() & {"sparse_output", "label_names", "label_words", "label_model"}
    assert other == usual | {"sparse_output": False}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label_words": True, "dim": 4}, "label_words does not go with dim"),
        ({"label_model": "folder", "dim": 4}, "label_model does not go with dim"),
        ({"label_names": True, "dim": 4}, "label_names does not go with dim"),
        ({"label_model": True}, "name or its directory, not True"),
        ({"label_model": ""}, "name or its directory"),
    ],
)
def test_bad_options(icd, options, message):
    with pytest.raises(OptionError, match=message):
        HierarchyEncoder(icd, **options).fit(TRAIN)
