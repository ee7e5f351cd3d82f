"""Against plain NLTK, and on the public rating and category sets."""

import numpy as np
import pandas as pd
import pytest

from ontokit import (
    Similarity,
    WordSimilarity,
    count_concepts,
    evaluate_categories,
    evaluate_pairs,
    load,
)
from ontokit.words.morphology import _RULES

pytestmark = pytest.mark.filterwarnings("ignore:Left out", "ignore:Not covered")


@pytest.fixture(scope="module")
def expected(data):
    path = data / "words" / "expected" / "nltk-pair-scores.tsv.gz"
    return pd.read_csv(path, sep="\t", keep_default_na=False, na_values=[""]).dropna(subset="path")


def test_the_rules_of_morphology_are_nltks():
    from nltk.corpus.reader.wordnet import WordNetCorpusReader

    theirs = WordNetCorpusReader.MORPHOLOGICAL_SUBSTITUTIONS
    assert {pos[0]: list(map(tuple, rules)) for pos, rules in _RULES.items()} == {
        p: theirs[p] for p in "nv"
    }


def test_senses_are_nltks(wordnet, expected):
    words = WordSimilarity(wordnet, senses=3)
    for word, senses in zip(expected.word1, expected.synsets1, strict=True):
        assert words.senses_of(word) == list(dict.fromkeys(senses.split(",")))


@pytest.mark.parametrize("measure", ["path", "lch", "ps"])
def test_structural_scores_are_nltks(wordnet, expected, measure):
    scores = WordSimilarity(wordnet, measure, senses=3).pairs(expected.word1, expected.word2)
    np.testing.assert_allclose(scores, expected[measure], atol=1e-5, rtol=0)


@pytest.mark.parametrize("corpus", ["brown", "semcor"])
def test_ic_scores_are_nltks_where_no_count_is_zero(data, wordnet, expected, corpus):
    import zipfile

    with zipfile.ZipFile(data / "words/nltk_data/corpora/wordnet_ic.zip") as archive:
        lines = [
            line.split()
            for line in archive.read(f"wordnet_ic/ic-{corpus}.dat").decode().splitlines()
        ]
    zeros = [f"{row[0][:-1]:0>8}-n" for row in lines[1:] if row[0][-1] == "n" and not float(row[1])]
    zeros = set(np.array(wordnet.poset.concepts)[wordnet.poset.positions(zeros)])
    kept = expected[
        [zeros.isdisjoint(s.split(",")) for s in expected.synsets1 + "," + expected.synsets2]
    ]
    assert len(kept) > 400
    for measure in ("resnik", "lin"):
        scores = WordSimilarity(wordnet, measure, 3, ic=corpus).pairs(kept.word1, kept.word2)
        np.testing.assert_allclose(scores, kept[f"{measure[:3]}_{corpus}"], atol=1e-5, rtol=0)


def test_verbs_with_an_ic_file(wordnet):
    verbs = load("wordnet", pos="verb")
    assert len(verbs.poset) == 13_767
    assert Similarity(verbs, "lin", ic="brown")("run.v.01", "walk.v.01") == pytest.approx(
        0.505, abs=1e-3
    )


def test_counts_from_genesis(wordnet):
    counts = count_concepts(wordnet, "nltk:genesis")
    assert counts["camel.n.01"] > 20
    assert "llama.n.01" not in counts
    sim = Similarity(wordnet, counts=counts)
    assert sim.ic("camel.n.01") < sim.ic("llama.n.01")


@pytest.mark.parametrize(
    ("name", "least"),
    [("mc30", 0.82), ("rg65", 0.86), ("wordsim353-sim", 0.68), ("card660", 0.68), ("rw", 0.34)],
)
def test_the_default_agrees_with_people(data, wordnet, name, least):
    result = evaluate_pairs(WordSimilarity(wordnet), data / f"words/pairs/{name}.tsv", resamples=0)
    assert result.pearson.item() >= least


@pytest.mark.parametrize("name", ["ap", "bless", "battig"])
@pytest.mark.parametrize("measure", ["ps", "path"])
def test_the_papers_method_gives_nltks_purity(data, wordnet, name, measure):
    reference = pd.read_csv(data / "words/expected/nltk-reference.tsv", sep="\t")
    theirs = reference.set_index(["dataset", "measure", "variant"]).value.to_dict()
    words, path = WordSimilarity(wordnet, measure, 3), data / f"words/categories/{name}.tsv"
    ours = evaluate_categories(words, path, seeds=1 if name == "battig" else 5).purity.item()
    assert ours == pytest.approx(theirs[name, measure, "as_written"], abs=5)


def test_choosing_senses_raises_purity(data, wordnet):
    words, path = WordSimilarity(wordnet, "ps"), data / "words/categories/ap.tsv"
    plain, chosen = (evaluate_categories(words, path, choose_senses=c) for c in (False, True))
    assert chosen.purity.item() > plain.purity.item() + 3


def test_names_are_read_as_nltk_reads_them(wordnet):
    """The values are NLTK's, from ``synset`` and ``synset_from_sense_key``."""
    expected = {
        "automobile.n.01": "car.n.01",
        "dog.n.02": "frump.n.01",
        "dog%1:05:00::": "dog.n.01",
    }
    ids = wordnet.poset.concepts
    assert [ids[n] for n in wordnet.poset.positions(expected)] == list(expected.values())
