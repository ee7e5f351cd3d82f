import pickle
import shutil

import pytest

import ontokit
from ontokit import FileError, OptionError, WordSimilarity
from tests.helpers import edges_of


def test_the_database_loads_with_nltks_ids(small_wordnet):
    poset = small_wordnet.poset
    assert (len(poset), poset.roots, small_wordnet.report.vocabulary) == (
        19,
        ["entity.n.01"],
        "wordnet",
    )
    assert poset.parents("lassie.n.01") == ["dog.n.01"]
    assert poset.parents("bass.n.02") == ["instrument.n.01"]
    assert poset.parents("verb.n.02") == ["noun.n.01"]
    assert poset.label("bull's_eye.n.01") == "bull's eye"
    for name in ("00000012-n", "n00000012", "synset-dog-noun-1"):
        assert poset.ancestors(name) == ["animal.n.01", "dog.n.01", "entity.n.01"]


@pytest.mark.parametrize("pos", ["verb", "v"])
def test_verbs(small_wordnet, pos):
    verbs = ontokit.load("wordnet", pos=pos)
    assert verbs.poset.concepts == ["move.v.01", "run.v.01", "walk.v.01"]
    assert WordSimilarity(verbs, "path")("ran", "walking") == pytest.approx(1 / 3)


def test_pos_is_checked(small_wordnet):
    with pytest.raises(OptionError, match="choices are: noun, verb"):
        ontokit.load("wordnet", pos="adjective")
    with pytest.raises(OptionError, match="pos= is for WordNets"):
        ontokit.load("icd9cm-procedures", pos="verb")


def test_a_zipped_package_and_a_pickle_give_the_same(small_wordnet, tmp_path):
    saved, corpora = pickle.dumps(small_wordnet), tmp_path / "nltk_data" / "corpora"
    assert len(pickle.loads(saved).graph) == len(small_wordnet.graph) > 100
    shutil.make_archive(corpora / "wordnet", "zip", corpora, "wordnet")
    shutil.rmtree(corpora / "wordnet")
    assert ontokit.load("wordnet").poset.fingerprint == small_wordnet.poset.fingerprint


def test_absent_data_names_the_command(monkeypatch):
    monkeypatch.setattr("ontokit.io.nltk_data._folders", list)
    with pytest.raises(FileError, match="python -m nltk.downloader wordnet$"):
        ontokit.load("wordnet")


def test_a_cut_database_is_refused(small_wordnet, tmp_path):
    path = tmp_path / "nltk_data" / "corpora" / "wordnet" / "data.noun"
    path.write_text("".join(path.read_text().splitlines(True)[:-1]))
    with pytest.raises(FileError, match="cut short or damaged"):
        ontokit.load("wordnet")


def test_convert_keeps_the_senses(small_wordnet, tmp_path):
    small_wordnet.convert(tmp_path / "copy.ttl")
    copy = ontokit.load(tmp_path / "copy.ttl")
    assert WordSimilarity(copy).senses_of("dogs") == ["dog.n.01", "hot_dog.n.01"]


ONTOLEX = """
@prefix ontolex: <http://www.w3.org/ns/lemon/ontolex#> .
@prefix wn: <https://globalwordnet.github.io/schemas/wn#> .
:s1 a ontolex:LexicalConcept ; wn:partOfSpeech wn:noun ; wn:hyponym :s2 .
:s2 a ontolex:LexicalConcept ; wn:partOfSpeech wn:noun .
:s3 a ontolex:LexicalConcept ; wn:partOfSpeech wn:noun ; wn:instance_hypernym :s2 .
:s4 a ontolex:LexicalConcept ; wn:partOfSpeech wn:verb ; wn:hypernym :s5 .
:s6 a ontolex:LexicalConcept ; wn:partOfSpeech wn:adverb .
:w1 ontolex:canonicalForm [ ontolex:writtenRep "gift"@en ] ;
  ontolex:sense [ ontolex:isLexicalizedSenseOf :s1 ], [ ontolex:isLexicalizedSenseOf :s2 ] .
:w2 ontolex:canonicalForm [ ontolex:writtenRep "Gift"@de ] ;
  ontolex:sense [ ontolex:isLexicalizedSenseOf :s3 ] .
"""


def test_ontolex_has_no_sense_order_and_keeps_languages_apart(turtle):
    english = turtle(ONTOLEX)
    assert edges_of(english) == {("s2", "s1"), ("s3", "s2")}
    assert english.poset.concepts == ["s1", "s2", "s3"]
    with pytest.warns(ontokit.OntokitWarning, match="lacks sense numbers"):
        assert WordSimilarity(english, senses=1).senses_of("gift") == ["s1", "s2"]
    assert WordSimilarity(turtle(ONTOLEX, language="de")).senses_of("gift") == ["s3"]
    assert edges_of(turtle(ONTOLEX, pos="verb")) == {("s4", "s5")}


def test_the_vu_files_and_nltk_give_the_same_wordnet(data, wordnet):
    vu = ontokit.load(data / "words" / "rdf" / "vu-wordnet-3.0")
    assert (vu.report.concepts, vu.report.edges, vu.report.max_depth) == (82_115, 84_427, 19)
    ours, theirs = vu.poset.__getstate__(), wordnet.poset.__getstate__()
    # Only these files name a scheme, and only NLTK's copy has the glosses.
    differing = {key for key in ours | theirs if ours.get(key) != theirs.get(key)}
    assert differing == {"scheme", "facts.definition"}
    assert WordSimilarity(vu, senses=2).senses_of("geese") == ["goose.n.01", "fathead.n.01"]


def test_the_w3c_excerpt(data):
    loaded = ontokit.load(data / "words/rdf/w3c-wordnet-2.0/wordnet-hyponym.excerpt.rdf.gz")
    assert loaded.report.edges == 6_305
    assert loaded.poset.parents("synset-thing-noun-12") == ["synset-entity-noun-1"]


def test_the_lemon_excerpt(data):
    loaded = ontokit.load(data / "words/rdf/princeton-wordnet-3.1-lemon/wn31.excerpt.nt")
    assert loaded.poset.parents("100792739-n") == ["100787849-n"]
    assert "105755001-n" in loaded.poset.children("100792739-n")
    assert "100792739-n" in WordSimilarity(loaded).senses_of("tests")


def test_the_ontolex_example_with_reified_edges(data):
    loaded = ontokit.load(data / "words/rdf/gwa-ontolex/example.ttl")
    assert loaded.poset.children("example-en-10162692-n") == [
        "example-en-1-n",
        "example-en-10161911-n",
    ]
    assert WordSimilarity(loaded, "path")("grandfather", "paternal grandfathers") == pytest.approx(
        1 / 3
    )
