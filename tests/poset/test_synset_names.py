import pytest

import ontokit


@pytest.fixture
def order(small_wordnet, tmp_path):
    keys = "dog%1:05:00:: 00000012 1 0\ndog%1:13:01:: 00000016 2 0\ncod%1:05:00:: 00000006 1 0\n"
    (tmp_path / "nltk_data/corpora/wordnet/index.sense").write_text(keys)
    return small_wordnet.poset


def test_a_synset_is_named_by_any_word_lemma_or_key(order):
    names = ["dog.n.02", "DOG.n.2", "hot_dog.n.01.dog", "dog%1:13:01::"]
    assert {order.concepts[n] for n in order.positions(names)} == {"hot_dog.n.01"}
    # The last key's offset is that of another word, as it would be in another version.
    for name in ("dog.n.00", "dog.n.03", "dog.n.01.hot_dog", "dog%1:05:07::", "cod%1:05:00::"):
        assert name not in order


def test_a_sense_keeps_its_number_below_a_root(order):
    artifacts = ontokit.load("wordnet", root="artifact.n.01")
    assert ontokit.WordSimilarity(artifacts).senses_of("dog.n.02") == ["hot_dog.n.01"]
    assert "dog.n.01" not in artifacts.poset


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("run.v.01", 'pos="verb"'),
        ("run%2:38:00::", 'pos="verb"'),
        ("good.a.01", "no hierarchy"),
        ("dog.n.09", "dog.n.01, hot_dog.n.01"),
    ],
)
def test_an_unknown_synset_is_explained(order, name, advice):
    with pytest.raises(ontokit.UnknownConceptError, match=advice):
        order.label(name)
