import json
import pickle

import numpy as np
import pytest
from gensim.models import KeyedVectors, Word2Vec

import ontokit
from ontokit import (
    Blend,
    ConceptVectors,
    FileError,
    HierarchyEncoder,
    OntokitWarning,
    Poset,
    Similarity,
)
from tests.text.samples import documents


@pytest.fixture
def vectors(thesaurus):
    return ConceptVectors.train(thesaurus, documents(), dim=16, epochs=20)


def test_concepts_of_one_topic_are_near(vectors):
    assert vectors("hf", "mi") > 0.8 > 0.5 > vectors("hf", "asthma")
    assert set(vectors.nearest("Asthma", 3).concept) == {"cold", "rhinitis", "lung"}
    assert vectors.metadata["documents"] == 300


def test_it_is_gensims_skip_gram_with_the_papers_settings(thesaurus):
    lists = [[m.concept for m in ontokit.Annotator(thesaurus)(text)] for text in documents(40)]
    theirs = Word2Vec(
        lists, vector_size=8, window=2, sg=1, hs=1, negative=0, min_count=1, workers=1, seed=3
    )
    ours = ConceptVectors.train(thesaurus, lists, dim=8, window=2, random_state=3).to_frame()
    np.testing.assert_array_equal(ours, theirs.wv[list(ours.index)])
    assert not ours.equals(ConceptVectors.train(thesaurus, lists, dim=8, window=2).to_frame())


def test_the_end_of_a_long_document_is_learnt(thesaurus, monkeypatch):
    seen = []
    monkeypatch.setattr(Word2Vec, "train", lambda self, lines, **_: seen.extend(map(len, lines)))
    ConceptVectors.train(thesaurus, [["hf", "mi"] * 6000])
    assert seen == [10_000, 2000]


def test_nothing_to_learn(thesaurus):
    with pytest.raises(FileError, match="nothing to learn"):
        ConceptVectors.train(thesaurus, ["Has asthma.", "Has rhinitis."])


def test_terms(thesaurus, vectors):
    assert vectors.resolve("Cardiac failures") == vectors.resolve("http://example.org/hf") == ["hf"]
    assert vectors.resolve("severe asthma with heart failure") == ["asthma", "hf"]
    assert vectors.resolve("Angina Pectoris") == vectors.resolve("infarction") == []
    a, b, c = (
        v / np.linalg.norm(v) for v in vectors.to_frame().loc[["asthma", "hf", "mi"]].to_numpy()
    )
    expected = (a + b) @ c / np.linalg.norm(a + b)
    assert vectors("asthma and heart failure", "mi") == pytest.approx(expected, abs=1e-6)
    among = ConceptVectors.train(thesaurus, [*documents(20), "A wheeze in asthma"], keep_words=True)
    assert among.resolve("Wheeze of asthma") == ["wheeze", "asthma"]


@pytest.mark.parametrize("name", ["model", "model.bin", "model.vec.gz"])
def test_saved_vectors_open_here_and_in_gensim(thesaurus, vectors, tmp_path, name):
    vectors.save(path := tmp_path / name)
    again = ConceptVectors.load(path, thesaurus)
    assert (again.to_frame().equals(vectors.to_frame()), again.metadata) == (True, vectors.metadata)
    theirs = KeyedVectors.load_word2vec_format(path, binary=name.endswith("bin"))
    assert theirs.similarity("hf", "mi") == pytest.approx(vectors("hf", "mi"), abs=1e-6)


def test_ids_with_spaces_and_metadata_that_does_not_fit(icd, tmp_path, write):
    poset = Poset.from_edges([("a b", "a_b")])
    ConceptVectors(["a b", "a_b"], np.eye(2), poset).save(path := tmp_path / "m")
    assert ConceptVectors.load(path).concepts == ["a b", "a_b"]
    with pytest.warns(OntokitWarning, match="another hierarchy"):
        ConceptVectors.load(path, icd)
    write("m", "1 2\nx 1 1\n")
    with pytest.warns(OntokitWarning, match="is not used"):
        assert ConceptVectors.load(path).metadata == {}
    write("m.json", '{"kind": "vectors", "format": 99}')
    with pytest.raises(FileError, match="Upgrade"):
        ConceptVectors.load(path)


def test_a_vector_from_relatives(vectors):
    fuller = pickle.loads(pickle.dumps(vectors.with_relatives()))
    assert fuller("angina", "mi") > 0.8 > 0.6 > fuller("angina", "asthma")
    assert fuller("hf", "asthma") == vectors("hf", "asthma")
    assert fuller.resolve("infarction") == ["mi"]
    assert fuller.covers(["xray"]).tolist() == [False]  # It has no relative.


def test_retrofitting_draws_relatives_together():
    poset = Poset.from_edges([("a", "p"), ("b", "p"), ("c", "q")])
    vectors = ConceptVectors(["a", "b", "c", "word"], np.eye(4), poset)
    fitted = vectors.retrofit(1)
    # Their parent lies midway, so each ends midway between itself and that: at 45 degrees.
    assert fitted.pairs(["a", "a", "a"], ["b", "c", "word"]) == pytest.approx(
        [0.5**0.5, 0, 0], abs=1e-6
    )
    assert (fitted.concepts, vectors.retrofit(0)("a", "b")) == (vectors.concepts, 0)


def test_they_serve_wherever_a_scorer_does(thesaurus, vectors):
    near = vectors("hf", "mi")
    encoder = pickle.loads(pickle.dumps(HierarchyEncoder(vectors).fit(["Cardiac failure"])))
    assert encoder.transform(["mi"]).item() == pytest.approx(near)
    assert ontokit.embed(vectors, dim=4, compression="svd").shape == (8, 4)
    query = 'SELECT (ok:similarity(<http://example.org/hf>, "mi", "v") AS ?s) {}'
    assert thesaurus.query(query, scorers={"v": vectors}).s.item() == near
    assert Blend([vectors, ontokit.WordSimilarity(thesaurus)]).concepts == thesaurus.poset.concepts
    blend = Blend([vectors, Similarity(thesaurus)])
    assert blend.pairs(["hf", "hf"], ["mi", "angina"]) == pytest.approx([(near + 0.7) / 2, 0.7])


@pytest.mark.parametrize("method", ["skip-gram", "ppmi", "lsa"])
def test_two_commands_from_text_to_a_correlation(thesaurus, cli, write, method):
    write("corpus.txt", "\n".join(documents()))
    rows = "Heart failure,mi,,,9\nasthma,a cough,,cold,8\nasthma,Arteries,,,1\nangina,mi,,,8\n"
    write("rated.csv", "term1,term2,id1,id2,score\n" + rows)
    assert cli("train", "given.ttl", "corpus.txt", "-o", "m", "--method", method).status == 0
    found = json.loads(
        cli("evaluate", "pairs", "given.ttl", "rated.csv", "--vectors", "m", "--json").out
    )
    assert (found["covered"], found["total"], found["pearson"] > 0.9) == (3, 4, True)
    option = "--relatives" if method == "skip-gram" else "--blend"
    assert (
        ",own,4,4,"
        in cli(
            "evaluate", "pairs", "given.ttl", "rated.csv", "--vectors", "m", option
        ).out.splitlines()[1]
    )
    assert (
        len(cli("nearest", "given.ttl", "asthma", "--vectors", "m", "-k", 2).out.splitlines()) == 3
    )
    assert cli("embed", "given.ttl", "--vectors", "m", "--dim", 4, "-o", "e.csv").status == 0
    query = 'SELECT (ok:similarity("hf", "mi") AS ?s) {}'
    assert float(cli("query", "given.ttl", query, "--vectors", "m").out.split()[1]) > 0.7
