"""Wordnets in WN-LMF."""

from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given

import ontokit
from ontokit import FileError
from tests.fuzzing import damaged, examples
from tests.helpers import pairs
from tests.loading.published import (
    assert_is_tree,
    found,
    links_of,
    loader,
    notes_of,
    survives,
    trees,
)


def entry(word, *synsets, pos="n", attributes=""):
    senses = "".join(
        f'<Sense id="s-{id_}-{len(word)}" synset="{id_}" {attributes}/>' for id_ in synsets
    )
    lemma = f'<Lemma writtenForm={quoteattr(word)} partOfSpeech="{pos}"/>'
    return f"<LexicalEntry id={quoteattr(f'e-{word}-{pos}')}>{lemma}{senses}</LexicalEntry>\n"


def synset(id_, attributes="", tag="Synset", **links):
    inside = "".join(f'<SynsetRelation relType="{k}" target="{v}"/>' for k, v in links.items())
    return f'<{tag} id="{id_}" {attributes}>{inside}</{tag}>\n'


def lexicon(*parts, language="en", tag="Lexicon"):
    return f'<{tag} id="x" language="{language}" dc:publisher="p">\n{"".join(parts)}</{tag}>'


def resource(*lexicons):
    doctype = '<!DOCTYPE LexicalResource SYSTEM "WN-LMF-1.1.dtd">'
    return (
        f'<?xml version="1.0"?>\n{doctype}\n<LexicalResource>{"".join(lexicons)}</LexicalResource>'
    )


DOG = "x-02084071-n"
ENGLISH = lexicon(
    entry("animal", "animal"),
    entry("hound", DOG),
    entry("dog", DOG, "cad"),
    entry("Laika", "laika"),
    entry("dog", "chase", pos="v"),
    entry("move", "move", pos="v"),
    synset("animal", 'ili="i1" partOfSpeech="n"', hyponym="cad"),
    synset(
        DOG, f'ili="i2" members="s-{DOG}-3 s-{DOG}-5"', hypernym="animal", instance_hyponym="rex"
    ),
    synset("cad", 'ili="in"', holo_member="pack"),
    synset("pack", 'ili="in"', hypernym="absent"),
    synset("rex"),
    synset("laika", instance_hypernym=DOG),
    synset("chase", hypernym="move"),
    synset("move", 'partOfSpeech="v"'),
)
FRENCH = lexicon(entry("chien", "fr-1"), synset("fr-1", 'ili="i2"'), language="fr")
SAMPLE = resource(ENGLISH)
EDGES = set(pairs(f"{DOG}<animal cad<animal rex<{DOG} laika<{DOG}"))


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    return loader(tmp_path_factory, "given.xml")


def test_nouns(load):
    nouns = load(SAMPLE)
    assert (links_of(nouns), len(nouns.poset)) == (EDGES, 6)
    assert nouns.poset.label(DOG) == "dog"
    assert {found(nouns, name) for name in ("dog.n.01", "hound", "i2", "n02084071")} == {DOG}
    assert found(nouns, "dog.n.02") == "cad"
    assert list(ontokit.WordSimilarity(nouns).senses_of("dog")) == [DOG, "cad"]
    for note in ("2 synsets of other parts", "absent synsets: 'absent'", "'holo_member'"):
        assert note in notes_of(nouns)


def test_verbs_and_relations(load):
    verbs = load(SAMPLE, pos="verb")
    assert (links_of(verbs), found(verbs, "dog.v.01")) == ({("chase", "move")}, "chase")
    assert links_of(load(SAMPLE, relations="holo_member")) == EDGES | {("cad", "pack")}
    with pytest.raises(ontokit.OptionError, match="'holo_member'"):
        load(SAMPLE, relations="part_of")


def test_the_sense_numbers_of_version_1_4(load):
    entries = entry("Bill", "a", attributes='n="2"') + entry("bill", "b", attributes='n="1"')
    nouns = load(resource(lexicon(entries, synset("a"), synset("b", hypernym="a"))))
    assert found(nouns, "bill.n.01") == "b"


def test_lexicons_are_joined_by_the_interlingual_index(load):
    english, french = (load(resource(FRENCH, ENGLISH), language=tag) for tag in ("en", "fr"))
    assert links_of(english) == links_of(french) == EDGES
    assert (english.poset.label("chien"), french.poset.label("fr-1")) == ("dog", "chien")
    assert french.poset.names.senses.words == ["chien"]


def test_an_extension_in_another_file(write):
    sense = (
        '<ExternalLexicalEntry id="e-hound-n"><Sense id="s" synset="fan"/></ExternalLexicalEntry>'
    )
    parts = sense, synset("fan"), synset("animal", tag="ExternalSynset", hyponym="fan")
    write("wordnet/a.xml", resource(lexicon(*parts, tag="LexiconExtension")))
    nouns = ontokit.load(write("wordnet/b.xml", SAMPLE).parent)
    assert (links_of(nouns), nouns.poset.label("fan")) == (EDGES | {("fan", "animal")}, "hound")
    assert found(nouns, "hound.n.01") == DOG


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SAMPLE[:-40], "given.xml: line 17.*cut short"),
        (SAMPLE.replace('target="move"', ""), "line 16: <SynsetRelation> has no 'target'"),
        (resource(ENGLISH, ENGLISH), "'animal' is empty, or is used twice"),
        (resource(lexicon(synset("a", 'partOfSpeech="v"'))), "no noun synset.*'v'"),
    ],
)
def test_bad_input(load, text, message):
    with pytest.raises(FileError, match=message):
        load(text)


@examples(20)
@given(damaged(resource(FRENCH, ENGLISH)))
def test_fuzz_damage(load, content):
    survives(load, SAMPLE, content)


@examples(8)
@given(trees())
def test_fuzz_round_trip(load, tree):
    ids, words = [f"s{n}" for n in range(len(tree[0]))], [w.replace("_", "") for w in tree[1]]
    words = [" ".join(word.split()) for word in words]
    synsets = [synset(ids[n], hypernym=ids[up]) for n, up in enumerate(tree[0]) if n]
    text = resource(lexicon(*map(entry, words, ids), synset(ids[0]), *synsets))
    assert_is_tree(load(text), (tree[0], words), ids)
