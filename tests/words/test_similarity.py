import math
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import ontokit
from ontokit import (
    FileError,
    HierarchyEncoder,
    LinkError,
    OntokitWarning,
    OptionError,
    Similarity,
    UnknownConceptError,
    WordSimilarity,
    count_concepts,
)
from ontokit.embedding.encoder_files import read_encoder, write_encoder


@pytest.fixture
def words(small_wordnet):
    return WordSimilarity(small_wordnet, "path")


def test_the_best_of_the_first_senses(small_wordnet, words):
    assert words("bass", "cello") == pytest.approx(1 / 3)
    assert WordSimilarity(small_wordnet, "path", senses=1)("bass", "cello") == pytest.approx(1 / 7)
    assert "bass.n.02" in str(words.explain("bass", "cello"))


@pytest.mark.parametrize(
    ("word", "senses"),
    [
        ("Mice", ["mouse.n.01", "mouse.n.02"]),
        ("basses", ["bass.n.01", "bass.n.02"]),
        (" Hot_Dogs ", ["hot_dog.n.01"]),
        ("hot-dog", ["hot_dog.n.01"]),
        ("x ray", ["bull's_eye.n.01"]),
        ("bull\u2019s eye", ["bull's_eye.n.01"]),
        ("flûte", ["flute.n.01"]),
        ("bass.n.02", ["bass.n.02"]),
        ("n00000012", ["dog.n.01"]),
        ("unicorn", []),
        ("violoncello.n.1", ["cello.n.01"]),
        ("dog.n.03", []),
        ("computer mice", ["mouse.n.02"]),
        ("", []),
    ],
)
def test_spellings(words, word, senses):
    assert words.senses_of(word) == senses


def test_a_word_that_is_not_covered_is_a_reported_nan(words):
    with pytest.warns(OntokitWarning, match=r"2 of 4 words \('unicorn', None\)"):
        scores = words.pairs(["dog", "unicorn", None], ["dog", "cod", "cod"])
    np.testing.assert_array_equal(scores, [1, np.nan, np.nan])
    assert words.covers(["dog", "unicorn", np.nan]).tolist() == [True, False, False]
    with pytest.raises(UnknownConceptError, match="'unicorn' is not covered"):
        words.nearest("unicorn")


@pytest.mark.filterwarnings("ignore:Not covered")
@pytest.mark.parametrize("measure", ["path", "faith", "wup", "wang", "resnik"])
@pytest.mark.parametrize("senses", [1, "all"])
def test_every_call_equals_the_definition(small_wordnet, measure, senses):
    words, sim = WordSimilarity(small_wordnet, measure, senses), Similarity(small_wordnet, measure)
    xs, ys = ["unicorn", *words.concepts, "Dog"], ["mice", "bass", "?", "bass", "entity"]

    def naive(a, b):
        return max(
            (sim(x, y) for x in words.senses_of(a) for y in words.senses_of(b)), default=np.nan
        )

    expected = np.array([[naive(a, b) for b in ys] for a in xs])
    np.testing.assert_allclose(words.matrix(xs, ys), expected, atol=1e-6)
    np.testing.assert_allclose([words(a, "bass") for a in xs], expected[:, 1], atol=1e-6)
    found = words.pairs(np.repeat(xs, len(ys)), ys * len(xs))
    np.testing.assert_allclose(found, expected.ravel(), atol=1e-6)


def test_bad_arguments(small_wordnet, words):
    with pytest.raises(OptionError, match="senses"):
        WordSimilarity(small_wordnet, senses=0)
    with pytest.raises(OptionError, match="must be a string"):
        words.pairs([3], ["dog"])
    with pytest.raises(OptionError, match="Wrap it"):
        words.matrix("dog")
    with pytest.raises(OptionError, match="one length"):
        words.pairs(["dog"], [])


def test_any_ontology_by_its_labels(turtle):
    ontology = turtle("""
        :ill a skos:Concept ; skos:prefLabel "Disease" .
        :hiv skos:broader :ill ; skos:prefLabel "AIDS" .
        :aid a skos:Concept ; skos:prefLabel "Aid" .
        :cold skos:broader :ill ; skos:prefLabel "Cold" .
        :copd skos:broader :ill ; skos:prefLabel "Lung disease" ; skos:altLabel "COLD" .
    """)
    assert WordSimilarity(ontology).senses_of("AIDS") == ["hiv"]
    assert WordSimilarity(ontology).senses_of("colds") == ["cold", "copd"]
    assert WordSimilarity(ontology, senses=1).senses_of("cold") == ["cold"]
    assert WordSimilarity(ontology, "path")("lung-diseases", "hiv") == pytest.approx(1 / 3)


def test_without_nltks_data_the_warning_says_what_is_lacking(icd, monkeypatch):
    monkeypatch.setattr("ontokit.io.nltk_data._folders", list)
    with pytest.warns(OntokitWarning, match="nltk.downloader wordnet"):
        assert math.isnan(WordSimilarity(icd)("mice", "4280"))


def test_senses_are_chosen_by_the_company(words):
    assert words.choose_senses(["cello", "bass", "flute"]).senses_of("bass") == ["bass.n.02"]
    assert words.choose_senses(["trout", "Bass", "cod"]).senses_of("bass") == ["bass.n.01"]
    assert words.choose_senses(["bass"]).senses_of("bass") == ["bass.n.01"]
    assert words.senses_of("bass") == ["bass.n.01", "bass.n.02"]
    twice = ontokit.Blend([words]).choose_senses(["cello", "bass"]).choose_senses(["cod", "bass"])
    assert twice.pairs(["bass", "bass"], ["cod", "cello"]) == pytest.approx([1 / 3, 1 / 7])


def test_words_in_sparql(small_wordnet, words):
    call = (
        'ok:similarity("mice", <http://purl.org/vocabularies/princeton/wn30/synset-dog-noun-1>, '
        '"w")'
    )
    found = small_wordnet.query(f"SELECT ({call} AS ?s) {{}}", scorers={"w": words})
    assert found.s.item() == pytest.approx(1 / 3)


def test_terms_with_punctuation_are_counted():
    poset = ontokit.Poset.from_edges([("1,2-Diol", "Protein"), ("Poly(A) Protein", "Protein")])
    assert count_concepts(poset, ["A 1,2-diol; poly(A) proteins."]) == {
        "1,2-Diol": 1,
        "Poly(A) Protein": 1,
    }


def test_a_pickle_needs_no_data(words, monkeypatch):
    saved = pickle.dumps(words.choose_senses(["cello", "bass", "flute"]))
    monkeypatch.setattr("ontokit.io.nltk_data._folders", list)
    assert pickle.loads(saved).pairs(["mice", "bass"], ["dog", "cod"]) == pytest.approx(
        [1 / 3, 1 / 7]
    )


def test_an_ic_file(small_wordnet):
    sim = Similarity(small_wordnet, "resnik", ic="brown")
    assert sim("trout.n.01", "bass.n.01") == pytest.approx(math.log(64 / 8))
    assert sim.ic("cod.n.01") == pytest.approx(math.log(64))  # No count: the greatest finite IC.


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace("\n7n 0", ""), "no line for 1 synsets"),
        (lambda text: text + "99n 3\n", "another version of WordNet"),
        (lambda text: text.replace("6n 4", "6n four"), "line 7: expected an offset"),
    ],
)
def test_a_bad_ic_file(small_wordnet, tmp_path, write, change, message):
    text = (tmp_path / "nltk_data/corpora/wordnet_ic/ic-brown.dat").read_text()
    with pytest.raises(FileError, match=message):
        Similarity(small_wordnet, "lin", ic=write("mine.dat", change(text)))


def test_ic_files_are_for_wordnet(small_wordnet, icd):
    with pytest.raises(OptionError, match="is for WordNet"):
        Similarity(icd, ic="brown")


def test_counts_from_text(small_wordnet, write):
    text = "Two hot dogs, a dog's mice.\nA hot day; the CELLO.\n"
    expected = {"cello.n.01": 1, "dog.n.01": 0.5, "hot_dog.n.01": 1.5}
    expected |= {"mouse.n.01": 0.5, "mouse.n.02": 0.5}
    assert count_concepts(small_wordnet, write("a.txt", text)) == expected
    assert count_concepts(small_wordnet, text.splitlines()) == expected
    with pytest.raises(FileError, match="mentions no concept"):
        count_concepts(small_wordnet, ["Guten Tag"])


def test_a_column_of_words_becomes_features(small_wordnet, words, tmp_path):
    train = pd.DataFrame({"word": ["Cello", "cod", "cello"]})
    test = pd.DataFrame({"word": ["bass", ["flute", "cod"], "flute; cod", None]})
    expected = [[1 / 3, 1 / 3], [1 / 3, 1], [1 / 3, 1], [0, 0]]
    for encoder in (HierarchyEncoder(words), clone(HierarchyEncoder(small_wordnet, words))):
        assert encoder.fit(train).get_feature_names_out().tolist() == ["word_cello", "word_cod"]
        write_encoder(encoder, tmp_path / "e.pkl")
        np.testing.assert_allclose(read_encoder(tmp_path / "e.pkl").transform(test), expected)
    assert encoder.code_effects([3, 0], ["flute"]).effect.item() == pytest.approx(1)
    with pytest.raises(LinkError, match="row 1, column 'word': 'unicorn' is not covered"):
        encoder.transform(pd.DataFrame({"word": ["dog", "unicorn"]}))
    with pytest.warns(OntokitWarning, match="Ignored 1 of 2"):
        assert not encoder.set_params(on_unmatched="ignore").transform(["dog", "unicorn"])[1].any()
    with pytest.raises(OptionError, match="is for codes"):
        HierarchyEncoder(words, method="ancestors").fit(train)


def test_the_autoencoder_keeps_distances_and_needs_no_torch_later(words, monkeypatch):
    from scipy.spatial.distance import pdist

    listed = words.concepts
    encoder = HierarchyEncoder(words, dim=12, compression="autoencoder")
    small, full = encoder.fit_transform(listed), HierarchyEncoder(words).fit_transform(listed)
    assert (small.shape, small.dtype) == ((len(listed), 12), np.float32)
    assert np.corrcoef(pdist(small), pdist(full))[0, 1] > 0.9
    monkeypatch.setattr("ontokit.util.checks.find_spec", lambda name: None)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(encoder)).transform(listed), small)
    assert not encoder.transform([None]).any()
    with pytest.raises(ontokit.MissingExtraError, match=r"pip install .*\[nn\]"):
        clone(encoder).fit(listed)


def test_every_word_gets_a_vector(words):
    vectors = ontokit.embed(words, dim=512)
    exact = words.matrix(words.concepts)
    assert vectors.index.tolist() == words.concepts
    lengths = np.linalg.norm(exact, axis=1)
    errors = (vectors.to_numpy() @ vectors.to_numpy().T - exact @ exact.T) / np.outer(
        lengths, lengths
    )
    assert np.abs(errors).max() < 4 * math.sqrt(2 / 512)  # A projection's standard error, at most.


def test_commands(small_wordnet, cli, write):
    assert cli("sim", "wordnet", "cello", "violoncello", "--words").out == "1\n"
    assert (
        cli("sim", "wordnet", "bass", "cello", "--words", "-m", "path", "--senses", 1).out
        == "0.142857\n"
    )
    missing = cli("sim", "wordnet", "bass", "unicorn", "--words")
    assert (missing.out, "'unicorn'" in missing.err) == ("nan\n", True)
    assert "--words" in cli("sim", "wordnet", "bass", "cello").err
    assert (
        cli("nearest", "wordnet", "cello", "--words", "-k", 1).out.splitlines()[1]
        == "violoncello,cello,1.0,1"
    )
    write("p.csv", "word1,word2,x\ncod,trout,a\ncod,unicorn,b\n")
    scored = cli("sim", "wordnet", "--pairs", "p.csv", "--words", "-m", "ps").out
    assert scored.splitlines()[1:] == ["cod,trout,a,0.7", "cod,unicorn,b,"]
    write("c.txt", "cod trout trout dog\n")
    arguments = "cod", "trout", "--words", "-m", "resnik", "--corpus", "c.txt", "--smoothing", 0
    assert float(cli("sim", "wordnet", *arguments).out) == pytest.approx(math.log(4 / 3), abs=1e-5)
    assert cli("embed", "wordnet", "p.csv", "-c", "word1", "--words", "-o", "e.csv").status == 0
    assert ontokit.read_embedding("e.csv").to_dict("list") == {"word1_cod": [1, 1]}
