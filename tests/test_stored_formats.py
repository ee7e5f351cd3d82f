"""What a release has stored opens in every later one. Never rewrite a fixture: add one."""

import hashlib
import math
import pickle

import numpy as np
import pandas as pd
import pytest

from ontokit import ConceptVectors, CorpusSimilarity, read_embedding
from ontokit.embedding.encoder_files import read_encoder
from tests.helpers import FIXTURES, edges_of, pairs

# Made from a<p b<p p<r c<q, where b is "Bee" or "drone". Encoders saw a and c, with decay 0.25.
FORMAT_1 = FIXTURES / "format-1"
FORMAT_2 = FIXTURES / "format-2"
A_TO_C = 0.25 ** (5 / 2)


def unpickle(name):
    return pickle.loads((FORMAT_1 / f"{name}.pkl").read_bytes())


def test_poset_ontology_and_similarity():
    ontology = unpickle("ontology")
    assert edges_of(unpickle("poset")) == edges_of(ontology) == set(pairs("a<p b<p p<r c<q"))
    assert (ontology.report.concepts, len(ontology.graph), ontology.poset.label("b")) == (
        6,
        12,
        "Bee",
    )
    assert unpickle("similarity")("a", "b") == pytest.approx(math.log(4))


def test_encoders():
    def row(name):
        encoder = read_encoder(FORMAT_1 / f"encoder-{name}.pkl").set_output(transform="pandas")
        return encoder.transform(["drone"]).to_numpy()[0]

    def direction(name):
        iri = "urn:ontokit:root" if name is None else f"http://example.org/{name}"
        byte = hashlib.shake_256(f"0 {iri}".encode()).digest(1)[0]
        return np.array([1 if bit == "1" else -1 for bit in f"{byte:08b}"]) / math.sqrt(8)

    squares = {"b": 0.75, "p": 0.25 * 0.75, "r": 0.25**2 * 0.75, None: 0.25**3}
    assert row("similarity") == pytest.approx([0.25, A_TO_C])
    assert row("ancestors") ** 2 == pytest.approx([squares.get(z, 0) for z in (*"acpqr", None)])
    assert row("random") == pytest.approx(
        sum(direction(z) * s**0.5 for z, s in squares.items()), abs=1e-6
    )
    assert np.linalg.norm(row("svd")) == pytest.approx(math.hypot(0.25, A_TO_C))


@pytest.mark.parametrize("extension", ["parquet", "csv", "npz", "npy", "txt"])
def test_exports(extension):
    frame = read_embedding(FORMAT_1 / f"export.{extension}")
    assert (frame.index.name, frame.index.tolist()) == ("stay", ["007", "NA"])
    assert frame.to_dict("list") == {"dx_a": [1, A_TO_C], "dx_c": [A_TO_C, 1]}
    assert frame.attrs.get("fingerprint") == (
        None if extension == "csv" else unpickle("poset").fingerprint
    )


def test_a_sparse_export():
    frame = read_embedding(FORMAT_1 / "export-sparse.npz")
    assert frame.loc["007"] @ frame.loc["NA"] == pytest.approx(A_TO_C)


def test_an_index():
    found = unpickle("index").search(["b"])
    assert (found.key.tolist(), found.score[0]) == (["one", "two"], pytest.approx(math.log(4)))


def test_scorers_of_words_and_corpora():
    """The vectors are a = (1, 0) and b = (0.6, 0.8). The corpus is "a b", "a b", "c"."""
    poset = unpickle("poset")
    assert unpickle("word-similarity")("drones", "a") == 0.25
    assert unpickle("blend")("a", "b") == pytest.approx((0.25 + 3 * 0.6) / 4)
    assert [mention.concept for mention in unpickle("annotator")("Two bees")] == ["b"]
    for vectors in (unpickle("vectors"), ConceptVectors.load(FORMAT_1 / "vectors.vec", poset)):
        assert (vectors("a", "Bee"), vectors.metadata) == (pytest.approx(0.6), {"retrofit": 0})
    for counts in (unpickle("counts"), CorpusSimilarity.load(FORMAT_1 / "counts.npz", poset)):
        assert counts("a", "drone") == pytest.approx(math.log2(3 * 2 / (2 * 2)))


def test_a_classifier():
    assert unpickle("classifier").predict([[0, 1, 0], [0, 0, 1]]).tolist() == ["no", "yes"]


def test_encoders_of_format_2():
    def rows(name, X):
        encoder = read_encoder(FORMAT_2 / f"encoder-{name}.pkl").set_output(transform="pandas")
        return encoder.transform(X)

    assert rows("words", ["drones"]).iloc[0].to_dict() == {"x0_a": 0.25, "x0_c": A_TO_C}
    assert rows("one-hot", ["a"])[["x0_is_a", "x0_is_c"]].iloc[0].tolist() == [1, 0]
    mixed = rows("versions", pd.DataFrame({"dx": ["b", "b"], "v": ["old", "new"]}))
    assert mixed.to_dict("list") == {"dx_old_a": [0.25, 0], "dx_new_c": [0, A_TO_C]}
    a, c = rows("autoencoder", ["a", "c"]).to_numpy()
    assert np.linalg.norm(a - c) == pytest.approx(1.35741, abs=1e-5)  # As when it was stored.


def test_exports_of_format_2():
    for name in ("export.parquet", "export-parts"):
        assert read_embedding(FORMAT_2 / name).loc["007"].tolist() == [1, A_TO_C]
    frame = read_embedding(FORMAT_2 / "export-sparse-parts")
    assert frame.loc["007"] @ frame.loc["NA"] == pytest.approx(A_TO_C)
