"""A draft gives the same hierarchy, report and warnings with and without the route through RDF."""

import copy
import pickle
import warnings
from unittest import mock
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ontokit
from ontokit.loading import compiler, triple_sink
from ontokit.poset.draft import IS_A, OWN_IRI, Draft, iri_for, relation_iri
from ontokit.poset.facts import FACT_KINDS, NAME_KINDS, Scheme
from ontokit.poset.names import KINDS
from ontokit.sparql.templates import PREFIXES

PLAIN = [*map(iri_for, ["a", "b", "c", "d", "é 1"]), "http://x.org/a", PREFIXES["obo"] + "X_1"]
ODD = ["x:1", "no scheme", "http://x.org/../<a>\\u0041"]
RESERVED = [
    *(PREFIXES["owl"] + name for name in ("Thing", "Nothing", "DeprecatedClass")),
    PREFIXES["oio"] + "ObsoleteClass",
    "http://purl.bioontology.org/ontology/STY/T1",
    relation_iri("part_of"),
    "http://x.org/\ud800",
]
TEXTS = ["a", "b", "c", "X:1", "old", " a ", "two_words", "", " ", 'é"\\\n\0.', PLAIN[1]]
TABLE = "id,parent,label\nr,,Root\na,r,A\n"


@st.composite
def drafts(draw):
    extra = draw(st.sampled_from([[]] * 12 + [ODD] * 4 + [[iri] * 2 for iri in RESERVED]))
    iri = st.sampled_from(PLAIN + extra)
    text = st.sampled_from(TEXTS + draw(st.sampled_from([[]] * 15 + [["\udc00"]])))
    pairs, texts = st.tuples(iri, iri), st.dictionaries(iri, text, max_size=6)
    others = st.dictionaries(st.sampled_from(["part_of", "in"]), st.lists(pairs, max_size=4))
    names = st.lists(st.tuples(iri, text), max_size=4)
    kinds, tags = st.sampled_from(FACT_KINDS), st.sampled_from(["", "en", "de", "pt_BR", "?"])
    draft = Draft(
        declared=draw(st.sets(iri, min_size=1)),
        edges={IS_A: draw(st.lists(pairs, min_size=1, max_size=10)), **draw(others)},
        equivalent=draw(st.lists(pairs, max_size=1)),
        excluded=draw(st.sets(iri, max_size=1)),
        obsolete=draw(st.dictionaries(iri, st.lists(iri | text, max_size=2), max_size=2)),
        notations=draw(texts),
        labels=draw(texts),
        level_names=draw(texts),
        further=draw(st.dictionaries(st.sampled_from(KINDS[:-1]), names)),
        senses=draw(st.lists(st.tuples(iri, text, st.integers(-1, 2)), max_size=2)),
        pos=draw(st.sampled_from(["noun", "verb"])),
        notes=["A note."],
        language=draw(st.sampled_from(["", "", "de"])),
        scheme=draw(st.sampled_from([None, Scheme("http://x.org/", "X")])),
    )
    for kind, concept, name, tag in draw(st.lists(st.tuples(kinds, iri, text, tags), max_size=8)):
        draft.add_fact(kind, concept, name, tag if kind in (*NAME_KINDS, "definition") else "")
    return draft


CHOSEN = st.lists(st.sampled_from(["a", "b", "c", "X:1"]), min_size=1, max_size=2)
OPTIONS = st.lists(
    st.one_of(
        st.tuples(st.sampled_from(["root", "concepts"]), CHOSEN),
        st.tuples(st.just("relations"), st.sampled_from(["part_of", "Part of", ["in", "is-a"]])),
        st.sampled_from([("reduce", True), ("ids", "iri"), ("language", "de"), ("pos", "noun")]),
    ),
    max_size=3,
).map(dict)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    (path := tmp_path_factory.mktemp("direct") / "draft.csv").write_text(TABLE)
    return path


def outcome(source, draft, options, needs_rdf):
    def read(sink, *_):
        sink.add_draft(copy.deepcopy(draft))
        return "Drafted"

    with (
        mock.patch.object(compiler.TripleReader, "_read_one", read),
        mock.patch.object(compiler, "needs_rdf", needs_rdf),
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always")
        try:
            loaded = ontokit.load(source, cache=False, **options)
        except ontokit.OntokitError as error:
            return type(error), str(error)
    return loaded.poset.__getstate__(), loaded.report, [str(each.message) for each in caught]


@settings(max_examples=150)
@given(drafts(), OPTIONS)
def test_both_routes_give_the_same(source, draft, options):
    through_rdf = outcome(source, draft, options, lambda *_: True)
    assert outcome(source, draft, options, compiler.needs_rdf) == through_rdf


@pytest.fixture
def written(monkeypatch):
    """The concepts of the drafts that were written as Turtle."""
    concepts, real = [], triple_sink.turtle_of
    monkeypatch.setattr(triple_sink, "turtle_of", lambda d: concepts.extend(d.declared) or real(d))
    return concepts


@pytest.mark.parametrize("options", [{}, {"root": "a"}, {"relations": "part_of", "reduce": True}])
def test_triples_are_made_when_first_asked_for(write, written, options):
    path = write("t.csv", "id,parent,relation\na,r,is_a\nb,a,part_of\nb,r,is_a\n")
    with warnings.catch_warnings(action="ignore"):
        loaded = ontokit.load(path, cache=False, **options)
    assert not written
    path.unlink()  # As when the file was in a temporary directory.
    assert len(loaded.query("SELECT ?c { ?c rdfs:subClassOf ?p }")) == 2
    assert len(written) == 3


@pytest.mark.parametrize("way", ["direct", "cached", "pickled"])
def test_every_kind_of_load_gives_the_triples_of_the_route_through_rdf(write, written, way):
    path = write("t.csv", f"id,parent,label,synonyms\nr,,Root,\na,r,A,{way}\n")
    loaded = ontokit.load(path)
    if way == "cached":
        with mock.patch.object(compiler, "compile_hierarchy", side_effect=AssertionError):
            loaded = ontokit.load(path)
    if way == "pickled":
        loaded = pickle.loads(pickle.dumps(loaded))
    assert not written
    expected = ontokit.load(path, vocabulary="owl", cache=False)
    assert set(loaded.graph) == set(expected.graph)
    assert len(loaded.query("SELECT ?c { ?c rdfs:subClassOf ?p }")) == 1
    loaded.convert(converted := path.with_suffix(".ttl"))
    assert ontokit.load(converted).poset.__getstate__() == expected.poset.__getstate__()


def test_ids_are_escaped_as_in_a_url():
    for concept in ("".join(map(chr, range(128))), "é 1"):
        assert iri_for(concept) == OWN_IRI + quote(concept, "")


def test_a_large_file_is_read_again_for_its_triples(write, monkeypatch):
    monkeypatch.setattr("ontokit.loading.origin.MAX_COPIED_BYTES", 10)
    path = write("t.csv", TABLE)
    first, second = (ontokit.load(path, cache=False) for _ in range(2))
    assert len(first.graph) == 7
    path.write_text(TABLE + "b,r,B\n")
    with pytest.raises(ontokit.FileError, match="changed since it was loaded"):
        len(second.graph)


def test_a_query_of_the_users_own_sees_the_triples(source):
    loaded = ontokit.load(source, predicate="^rdfs:subClassOf")
    assert loaded.poset.roots == ["a"]


@pytest.mark.parametrize("is_direct", [True, False])
def test_options_that_a_parser_has_applied_are_not_applied_again(source, written, is_direct):
    def read(sink, *_):
        sink.applied |= {"scheme", "language"}
        sink.add_draft(Draft.from_ids([("a", "r")], [], {}))
        return "Drafted"

    options = {"scheme": "ICD", "language": "de", "vocabulary": None if is_direct else "owl"}
    with mock.patch.object(compiler.TripleReader, "_read_one", read):
        report = ontokit.load(source, cache=False, **options).report
    assert (report.concepts, report.warnings, report.vocabulary) == (2, [], "")
    assert bool(written) != is_direct
