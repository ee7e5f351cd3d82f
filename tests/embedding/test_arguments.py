"""The encoders ignore no argument in silence, show no password, and take awkward batches."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_html_repr

import ontokit
from ontokit import (
    HierarchyEncoder,
    HierarchyTargetEncoder,
    OntokitWarning,
    OptionError,
    Poset,
    Similarity,
    UnseenCodeSplit,
)
from tests.helpers import poset

TREE = poset("a<p b<p c<q p<r q<r")
X = pd.DataFrame({"dx": [*"abc"] * 10})
Y = pd.Series(np.arange(30) % 3 + np.arange(30) / 100)
ENCODERS = [HierarchyEncoder, HierarchyTargetEncoder]
URL = "http://ann:s3cret@127.0.0.1/tree.ttl"


@pytest.mark.parametrize(
    ("encoder", "name"),
    [
        (HierarchyEncoder(Similarity(TREE), decay=0.2), "decay="),
        (HierarchyEncoder(TREE, Similarity(TREE), decay=0.2), "decay="),
        (HierarchyEncoder(TREE, "lin", decay=0.2), "decay="),
        (HierarchyEncoder(Similarity(TREE, decay=0.2), "level"), "options of source"),
        (HierarchyEncoder(TREE, "lin", "indicators"), "measure="),
        (HierarchyEncoder(TREE, method="indicators", decay=0.2), "decay="),
        (HierarchyEncoder(Similarity(TREE, ic="depth"), method="ancestors"), "ic="),
        (HierarchyEncoder(TREE, compression="svd"), "compression="),
        (HierarchyEncoder(ontokit.Blend([Similarity(TREE)]), restore_zeros=True), "restore_zeros="),
        (HierarchyTargetEncoder(Similarity(TREE, "lin")), "measure="),
    ],
)
def test_an_unused_argument_draws_one_warning(encoder, name):
    with pytest.warns(OntokitWarning, match=f"{name}.* no effect") as caught:
        clone(encoder).fit(X, Y)
    assert len(caught) == 1


def test_a_reordered_outcome_draws_a_warning():
    encoder = HierarchyTargetEncoder(TREE)
    with pytest.warns(OntokitWarning, match=r"y has the index of X in another order"):
        encoder.fit(X, Y[::-1])
    with pytest.warns(OntokitWarning, match=r"sample_weight has the index"):
        encoder.fit(X, Y, sample_weight=Y[::-1])
    with pytest.warns(OntokitWarning, match="groups= has no effect"):
        encoder.fit(X, Y, groups=X.index)
    encoder.fit(X[::-1], Y[::-1]).fit(X.to_numpy(), Y[::-1]).fit(X.set_axis(X.index + 5), Y)


@pytest.mark.parametrize("random", [np.random.RandomState, np.random.default_rng])
def test_a_generator_is_a_seed(random):
    for run in (
        lambda seed: ontokit.embed(TREE, 8, random_state=seed),
        lambda seed: HierarchyTargetEncoder(TREE, cv=2, random_state=seed).fit_transform(X, Y),
        lambda seed: [test for _, test in UnseenCodeSplit(TREE, 9, random_state=seed).split(X)],
    ):
        assert np.array_equal(run(random(0)), run(random(0)))
        assert not np.array_equal(run(random(0)), run(random(1)))
    encoder = HierarchyEncoder(TREE, dim=8, random_state=random(0))
    assert b"numpy" not in (stored := pickle.dumps(encoder))
    assert np.array_equal(pickle.loads(stored).fit_transform(X), encoder.fit_transform(X))


@pytest.mark.parametrize("kind", [*ENCODERS, UnseenCodeSplit])
@pytest.mark.parametrize("source", [URL, [URL, "more.ttl"], {"9": URL}])
def test_a_password_is_not_shown_or_stored(kind, source):
    assert "s3cret" not in repr(kind(source)) + str(pickle.dumps(kind(source)))
    if kind in ENCODERS:
        pipeline = clone(make_pipeline(kind(None).set_params(source=source)))
        shown = repr(pipeline) + estimator_html_repr(pipeline) + str(pipeline.get_params())
        assert "127.0.0.1" in shown
        assert "s3cret" not in shown + str(pickle.dumps(pipeline))


@pytest.mark.parametrize("kind", ENCODERS)
def test_a_clone_loads_with_the_password(kind, monkeypatch):
    monkeypatch.setattr("ontokit.ontology.load", {URL: TREE}.__getitem__)
    encoder = clone(kind(URL)).fit(X, Y)
    assert b"s3cret" not in (stored := pickle.dumps(encoder))
    assert np.array_equal(clone(pickle.loads(stored)).fit(X, Y).transform(X), encoder.transform(X))


def test_a_masked_cell_is_missing():
    codes = np.ma.array([["a"], ["b"]], mask=[[False], [True]])
    assert HierarchyEncoder(TREE).fit_transform(codes).tolist() == [[1], [0]]
    assert HierarchyEncoder(TREE).fit_transform(list(codes[:, 0])).tolist() == [[1], [0]]
    assert HierarchyEncoder(TREE).fit_transform([np.array("a"), None]).tolist() == [[1], [0]]
    records = np.ma.array([("a",), ("b",)], dtype=[("dx", "U1")], mask=[(False,), (True,)])
    assert HierarchyEncoder(TREE).fit_transform(records).tolist() == [[1], [0]]
    masked = np.ma.masked_greater(Y.to_numpy(), 2.28)
    for given in ({"y": masked}, {"y": Y, "sample_weight": masked}):
        with pytest.raises(OptionError, match="is missing in 1 of 30 rows"):
            HierarchyTargetEncoder(TREE).fit(X, **given)


@pytest.mark.parametrize(
    "encoder",
    [
        HierarchyEncoder(TREE),
        HierarchyEncoder(TREE, method="ancestors", one_hot=True),
        HierarchyEncoder(TREE, dim=2, compression="svd"),
        HierarchyTargetEncoder(TREE, cv=2),
    ],
)
def test_a_column_that_is_empty_in_the_fit_gives_no_features(encoder):
    train, test = X.assign(rare=None), X.assign(rare="a")
    names = clone(encoder).fit(X, Y).get_feature_names_out().tolist()
    both = pickle.loads(pickle.dumps(clone(encoder).fit(train, Y)))
    assert both.get_feature_names_out().tolist() == names
    assert both.transform(test).shape == (30, len(names))
    apart = make_column_transformer((encoder, ["dx"]), (encoder, ["rare"]))
    with pytest.warns(OntokitWarning, match="No cell of 'rare' holds a code"):
        assert (
            apart.fit_transform(train, Y).shape == apart.transform(test).shape == (30, len(names))
        )


@pytest.mark.parametrize(("policy", "taken"), [("error", []), ("ancestor", ["428.0"])])
def test_a_batch_has_its_own_report(icd, policy, taken):
    encoder = HierarchyEncoder(icd, on_unmatched=policy).fit(["4280"])
    report = encoder.unmatched(["42809", "NoDx", "486", "NoDx"])
    assert dict(zip(report.value, report["count"], strict=True)) == {"42809": 1, "NoDx": 2}
    assert report.concept.dropna().tolist() == taken
    assert encoder.unmatched_.empty


def test_embed_takes_any_measure_with_svd():
    vectors = ontokit.embed(TREE, 6, measure="lin", compression="svd").to_numpy()
    rows = Similarity(TREE, "lin").matrix(TREE.concepts)
    np.testing.assert_allclose(vectors @ vectors.T, rows @ rows.T, atol=1e-4)
    with pytest.raises(OptionError, match='needs compression="svd"'):
        ontokit.embed(TREE, 6, measure="lin")


def test_vectors_of_words_give_a_row_for_each_concept(cli, write):
    write("pets.csv", "id,parent,label\nc0,,pet\nc1,c0,dog\nc2,c0,cat\nc3,c0,axolotl\n")
    write("words.txt", "pet 1 1\ndog 1 0\ncat 1 0\ntable 0 1\n")
    command = "embed", "pets.csv", "--vectors", "words.txt", "--method", "similarity", "-o", "x.npz"
    assert cli(*command, "--blend").status == 0
    rows = ontokit.read_embedding("x.npz")
    assert rows.index.tolist() == ["c0", "c1", "c2", "c3"]
    assert rows.loc["c1", "concept_cat"] == (1 + 0) / 2  # The cosine, and faith of siblings.
    assert "Left out 1 concept with no vector: 'c3'" in cli(*command).err
    assert ontokit.read_embedding("x.npz").index.tolist() == ["c0", "c1", "c2"]


@pytest.mark.parametrize("name", ["dog", "c1"])
def test_the_nearest_in_a_blend_with_words_are_other_concepts(cli, write, name):
    write("pets.csv", "id,parent,label\nc0,,pet\nc1,c0,dog\nc2,c0,cat\n")
    write("words.txt", "pet 0 1\ndog 1 0\ncat 1 0\ntable 1 0\n")
    found = cli("nearest", "pets.csv", name, "--vectors", "words.txt", "--blend", "--format", "csv")
    assert found.out.splitlines()[1:] == ["c2,cat,0.5,1", "c0,pet,0.0,2"]


def test_a_blend_is_embedded_by_concept():
    pets = Poset.from_edges([("c1", "c0"), ("c2", "c0")], labels={"c1": "dog", "c2": "cat"})
    words = ontokit.ConceptVectors(["dog", "cat", "table"], np.eye(3))
    assert (
        ontokit.embed(ontokit.Blend([words, Similarity(pets)]), 4).index.tolist() == pets.concepts
    )


def test_one_long_id_does_not_swell_an_export(tmp_path):
    encoder, ids = HierarchyEncoder(TREE).fit(X), [f"row {n}" for n in range(600)]
    long = ["é" * 5000, *ids[1:]]
    for name, given in (("short.npz", ids), ("long.npz", long)):
        encoder.export(["a"] * 600, tmp_path / name, ids=given)
    assert (tmp_path / "long.npz").stat().st_size < 2 * (tmp_path / "short.npz").stat().st_size
    with np.load(tmp_path / "long.npz") as arrays:
        assert arrays["ids"].tolist() == long
