import gzip
import json
import pickle

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ontokit
from ontokit import Annotator, Poset


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("HEART FAILURES and heart-failure", "hf hf"),
        ("Failure, Heart", "hf"),
        ("After the failure, heart rate rose", "rate"),
        ("chronic obstructive lung diseases, a lung\n disease", "copd lung"),
        ("the heart. Failure; heart\n\nfailure", "organ organ"),
        ("an artery's stenoses", "artery stenosis"),
        ("Sjogren syndrome, SJÖGREN\u2019S SYNDROME, Sjo\u0308gren's syndrome", "sjogren " * 3),
        ("x rays, X\u2011ray, an xylophone, 1,2-diols", "xray xray diol"),
        ("hearing aids, Aids, first aid and AIDS", "aids"),
        ("a cold ache with COLD and AChE", "copd ache"),
        ("She has ALL. ALL RIGHTS RESERVED by all", "all"),
        ("hepatitis A, or is hepatitis a risk", "hepa"),
        ("hearts and hearths, asthmatic", "organ"),
        ("MI? A myocardial infarction (MI). Two MIs, a MIX and mi", "mi mi mi mi"),
        ("An acute myocardial infarction (AMI, n = 3); AMI", "mi mi mi"),
        ("The automated intake data system (AIDS) is AIDS", ""),
        ("Asthma (AIDS was rare); asthma (COLD)", "asthma aids asthma copd"),
        ("these theses will do at 10; AT 10", "thesis at10"),
        ("A union against asthma (UAA). UAA", "asthma"),
        ("heart rate (HR), HR; high rhinitis (HR), HR", "rate " * 3 + "rhinitis " * 3),
        ("", ""),
    ],
)
def test_matching(thesaurus, text, found):
    assert [mention.concept for mention in Annotator(thesaurus)(text)] == found.split()


def test_an_abbreviation_holds_for_its_document_alone(thesaurus):
    documents = Annotator(thesaurus).annotate(["heart failure (HF)", "HF"])
    assert [(id_, len(mentions)) for id_, mentions in documents] == [("1", 2), ("2", 0)]


def test_spans_are_in_the_text_as_it_was_given(thesaurus):
    text = "İß 😀  Sjo\u0308gren's\tsyndrome!"
    (mention,) = Annotator(thesaurus)(text)
    assert (mention.start, mention.text) == (6, text[6:-1])


def test_a_term_of_several_concepts(thesaurus):
    (mention,) = Annotator(thesaurus)("coryza")
    assert (mention.concept, mention.others) == ("rhinitis", ("cold",))  # The more general.
    assert pickle.loads(pickle.dumps(Annotator(thesaurus, on_ambiguous="skip")))("coryza") == []
    plural = Annotator(Poset.from_edges([("glasses", "thing"), ("glass", "thing")]))
    assert [m.concept for m in plural("glass, glasses")] == ["glass", "glasses"]


def test_wordnet_takes_the_commonest_sense(small_wordnet):
    found = Annotator(small_wordnet)("Mice ate the hot dogs of a dog.")
    assert [m.concept for m in found] == ["mouse.n.01", "hot_dog.n.01", "dog.n.01"]


WORDS = st.lists(st.sampled_from(["ab", "cd", "ef"]), min_size=1, max_size=3).map(tuple)


@given(st.sets(WORDS, min_size=1), st.lists(st.sampled_from(["ab", "cd", "ef", "zz"])))
def test_the_longest_match_wins_and_then_the_leftmost(terms, words):
    spans = [(a, b) for b in range(len(words) + 1) for a in range(b) if tuple(words[a:b]) in terms]
    kept = []
    for a, b in sorted(spans, key=lambda span: (span[0] - span[1], span[0])):
        if all(b <= c or d <= a for c, d in kept):
            kept.append((a, b))
    annotator = Annotator(Poset.from_edges([], concepts=map(" ".join, terms)))
    found = [(m.start // 3, (m.end + 1) // 3) for m in annotator(" ".join(words))]
    assert found == sorted(kept)


def test_the_command(thesaurus, cli, write):
    write(
        "notes.jsonl.gz",
        gzip.compress(b'{"id": "=a", "text": "Coryza, asthma"}\n{"id": "b", "text": "no"}\n'),
    )
    run = cli("annotate", "given.ttl", "notes.jsonl.gz")
    assert run.out.splitlines()[1] == "'=a,0,6,Coryza,rhinitis,Rhinitis,cold"
    assert "Found 2 mentions in 2 documents" in run.err
    for name in ("o.txt", "o.jsonl", "o.tsv.gz"):
        assert cli("annotate", "given.ttl", "notes.jsonl.gz", "-o", name).status == 0
    assert write("x", "").with_name("o.txt").read_text() == "rhinitis asthma\n\n"
    first = json.loads(write("x", "").with_name("o.jsonl").read_text().splitlines()[0])
    assert first["mentions"][1]["start"] == 8
    assert pd.read_csv("o.tsv.gz", sep="\t").concept.tolist() == ["rhinitis", "asthma"]


def test_a_fault_late_in_the_corpus_leaves_no_file(thesaurus, cli, write, tmp_path):
    write("notes.jsonl", '{"text": "asthma"}\n{"text": "cut')
    assert "line 2" in cli("annotate", "given.ttl", "notes.jsonl", "-o", "o.csv").err
    assert not list(tmp_path.glob("*o.csv*"))


def test_a_mention_pickles_by_its_public_name():
    mention = ontokit.Mention("a", 0, 1, "A", ())
    assert b"contokit\nMention\n" in pickle.dumps(mention, 2)
    assert pickle.loads(pickle.dumps(mention)) == mention
