"""What a release has stored opens in every later one. Never rewrite a fixture: add one."""

import hashlib
import io
import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest

import ontokit
from ontokit import ConceptVectors, CorpusSimilarity, read_embedding
from ontokit.embedding.encoder_files import read_encoder
from tests.helpers import FIXTURES, edges_of, pairs, python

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


RELEASE = FIXTURES / "release-6847930"
ENCODERS = json.loads((RELEASE / "encoders.json").read_text())  # What each gave in that release.


def released(name):
    return pickle.loads((RELEASE / f"{name}.pkl").read_bytes())


@pytest.mark.filterwarnings("ignore:These are the effects of codes on their own")
@pytest.mark.parametrize("again", [False, True])
@pytest.mark.parametrize("name", ENCODERS)
def test_encoders_of_the_release_give_what_they_gave(name, again):
    encoder, expected = read_encoder(RELEASE / f"encoder-{name}.pkl"), ENCODERS[name]
    encoder = pickle.loads(pickle.dumps(encoder)) if again else encoder
    table = pd.DataFrame({"dx": ["b", "a;c"], "px": ["a", None], "v": ["a", "c"]})
    rows = encoder.transform(table[encoder.feature_names_in_])
    pd.testing.assert_frame_equal(rows.astype(float), pd.DataFrame(expected["rows"]), atol=1e-5)
    assert [None if pd.isna(n) else n for n in encoder.features_.support] == expected["support"]
    effects = encoder.code_effects(np.arange(rows.shape[1]))[["concept", "support", "effect"]]
    assert effects.to_numpy().tolist() == [
        [concept, support, pytest.approx(effect, abs=1e-4)]
        for concept, support, effect in expected["effects"]
    ]
    assert encoder.unmatched_[["value", "count"]].to_numpy().tolist() == [["junk", 1]]


def test_the_other_pickles_of_the_release():
    assert edges_of(released("poset")) == edges_of(released("ontology"))
    assert len(released("ontology").query("closure")) == 12
    assert released("similarity")("a", "c") == pytest.approx(A_TO_C)
    assert released("word-similarity")("drones", "a") == 0.25
    assert released("vectors")("a", "Bee") == pytest.approx(0.6)
    assert released("counts")("a", "drone") == pytest.approx(math.log2(1.5))
    assert released("blend")("a", "b") == pytest.approx((0.25 + 3 * 0.6) / 4)
    assert released("annotator")("Two bees") == [released("mention")]
    assert released("index").search(["b"]).key.tolist() == ["one", "two"]
    assert (released("report").concepts, released("explanation").ancestor) == (6, "p")
    assert released("encoder-unfitted").fit_transform(["4280"]).shape == (1, 8)
    assert released("classifier").predict(np.eye(2)).tolist() == ["no", "yes"]
    assert [len(test) for _, test in released("splitter").split(["a", "b", "c"])] == [1, 1]
    assert released("functions")[0] is ontokit.link_versions


def test_the_files_of_the_release():
    poset = released("poset")
    for name in ("vectors.vec", "vectors.bin"):
        assert ConceptVectors.load(RELEASE / name, poset)("a", "Bee") == pytest.approx(0.6)
    counts = CorpusSimilarity.load(RELEASE / "counts.npz", poset)
    assert counts("a", "b") == pytest.approx(math.log2(1.5))
    for extension in ("parquet", "csv", "npz", "npy", "txt"):
        assert read_embedding(RELEASE / f"export.{extension}").loc["007"].tolist() == [1, A_TO_C]
    frame = read_embedding(RELEASE / "export-sparse.npz")
    assert frame.loc["007"] @ frame.loc["NA"] == pytest.approx(A_TO_C)


def test_moved_classes_open_in_a_process_that_has_imported_nothing():
    script = "import pickle, sys; print(type(pickle.load(open(sys.argv[1], 'rb'))).__name__)"
    assert python(script, RELEASE / "splitter.pkl") == "UnseenCodeSplit"


@pytest.mark.parametrize("path", sorted(RELEASE.glob("*.pkl")), ids=lambda path: path.stem)
def test_a_new_pickle_names_only_the_top_of_the_package(path):
    modules = set()

    class Unpickler(pickle.Unpickler):
        def find_class(self, module, name):
            modules.add(module)
            return super().find_class(module, name)

    value = released(path.stem)
    Unpickler(io.BytesIO(pickle.dumps(ontokit.Poset if path.stem == "functions" else value))).load()
    assert modules == {"ontokit"}


@pytest.mark.parametrize("name", ["one-hot", "autoencoder", "blend-random", "versions"])
def test_encoders_of_format_3(name):
    encoder = read_encoder(FIXTURES / "format-3" / f"encoder-{name}.pkl")
    table = pd.DataFrame({"dx": ["b", "a;c"], "px": ["a", None], "v": ["a", "c"]})
    rows = encoder.transform(table[encoder.feature_names_in_]).astype(float)
    pd.testing.assert_frame_equal(rows, pd.DataFrame(ENCODERS[name]["rows"]), atol=1e-5)


def test_an_encoder_of_format_3_with_labels():
    """It saw "a;b" and "c"."""
    encoder = read_encoder(FIXTURES / "format-3" / "encoder-labels.pkl")
    names = ["x0_a", "x0_b Bee", "x0_c", "x0_p", "x0_q", "x0_r", "x0_word_bee"]
    assert encoder.get_feature_names_out().tolist() == names
    assert encoder.transform(["drone"]).tolist() == [[0, 1, 0, 1, 0, 1, 1]]
    with pytest.warns(ontokit.OntokitWarning, match="fitted on lists"):
        assert encoder.code_effects(np.ones(7), ["p"]).support.item() == 1


def test_a_target_encoder_of_format_1():
    """It saw a and b with outcomes near 3, and c as often with outcomes near -3."""
    encoder = read_encoder(FORMAT_1 / "target-encoder.pkl")
    features = encoder.transform(["drone", "c", "q"])
    assert features[:, 0] == pytest.approx([3.017, -3.004, -1.38], abs=1e-3)
    assert encoder.effects_.set_index("concept").support["p"] == 40
