"""The samples are made up, to the layouts that the makers of MetaMap and PubTator describe."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ontokit import Annotator, CorpusSimilarity, OntokitWarning, load
from ontokit.text.sequences import Sequences
from ontokit.util.messages import collect_warnings
from tests.fuzzing import examples, reads_or_refuses
from tests.text.samples import PACKERS, files, written
from tests.text.test_sequences import MMI, PUBTATOR


def mmi(id_, score, concept, positions, text="x"):
    return f'{id_}|MMI|{score}|Name|{concept}|[dsyn]|["N"-tx-1-"{text}"-noun-0]|TX|{positions}|\n'


def pubtator(id_, *mentions, text="x"):
    lines = [f"{id_}|t|{text}", f"{id_}|a|{text}"]
    lines += [f"{id_}\t{n}\t{n + 1}\t{text}\t{mention}" for n, mention in enumerate(mentions)]
    return "\n".join(lines) + "\n"


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    rows = ["id,parent,label", "274,all,Gout", "428.0,all,Heart failure", "486,all,", "401.9,all,"]
    return written(tmp_path_factory.mktemp("codes") / "codes.csv", "\n".join([*rows, "all,,"]))


@pytest.fixture(scope="module")
def icd(table):
    """A few codes, as indexing all the names takes too long for each example."""
    return load(table)


def read(icd, corpus, *arguments):
    """The sequences, and all the warnings as one text."""
    with collect_warnings() as messages:
        return list(Sequences(icd.poset, corpus, *arguments)), "\n".join(messages)


def test_texts_that_metamap_gave_one_id(icd, write):
    rows = [(9.5, "C1", "8/2"), (3, "C2", "0/2"), (10.2, "C3", "4/2"), (3, "C4", "6/2")]
    rows += [(3, "C3", "1/2"), (3, "C5", "0/1")]
    found, warnings = read(icd, write("out", "".join(mmi("00000000", *row) for row in rows)))
    assert found == [["C2", "C1"], ["C3", "C4"], ["C5", "C3"]]
    assert "the id of the one before: 2." in warnings


def test_metamap_lite_without_a_location(icd, write):
    text = mmi(1, "3,75", "486", "9/2") + mmi(1, "0,46", "274", "2/2")
    assert read(icd, write("out", text.replace("|TX", ""))) == ([["274", "486"]], "")


@pytest.mark.parametrize(
    ("mention", "tokens"),
    [
        ("SequenceVariant\tc|DEL|12_14|", ["c|DEL|12_14|"]),
        ("DNAMutation\tc|SUB|G|7+1|A;RS#:5", ["c|SUB|G|7+1|A;RS#:5"]),
        ("SNP\ttmVar:rs5;VariantGroup:3;RS#:5", ["tmVar:rs5;RS#:5"]),
        ("Other\tp|SUB|A|1|V", ["p|SUB|A|1|V"]),
        ("Disease\tD1|-1|D2\tone|two|three", ["D1", "D2"]),
        ("CompositeMention\t D1+D2|D1", ["D1", "D2"]),
        ("Gene\t7; 8", ["Gene:7", "Gene:8"]),
        *((f"Chemical{id_}", []) for id_ in ("", "\t", "\t-", "\t-1", "\tNone", "\tMESH:-")),
    ],
)
def test_the_tokens_of_a_pubtator_mention(icd, write, mention, tokens):
    relations = "1\tCID\tD8\tD9\n1\tBind\t7\tp|SUB|A|1|V\tNovel\n1\ttreat\tChemical|D8\tGene|7\n"
    found, warnings = read(icd, write("out", pubtator(1, mention, "Disease\t428.0") + relations))
    assert found == [[*tokens, "428.0"]]
    assert ("no id, and are left out: 1." in warnings) == (not tokens)


def test_pubtator_with_one_id_twice_or_without_its_text(icd, write):
    text = pubtator(1, "Disease\t428.0", "Disease\t401.9")
    assert read(icd, write("out", text * 2))[0] == [["428.0", "401.9"]] * 2
    assert read(icd, write("out", text.split("\n", 2)[2]))[0] == [["428.0", "401.9"]]


def test_a_given_format_holds_for_lists_and_columns(icd, write):
    text = mmi(1, 5, "486", "9/2") + mmi(1, 4, "274", "2/2")
    for corpus in ([text], text.splitlines(), pd.DataFrame({"out": [text]})):
        assert read(icd, corpus, "mmi") == ([["274", "486"]], "")
    codes = ["486", "274", "486", "401.9"]
    table = write("t.csv", f"n,dx\n1,{' '.join(codes)}\n")
    assert read(icd, table, "ids", "dx") == ([codes], "")
    table = write("t.csv", "text,history\nleft heart failure,gout\n")
    assert read(icd, [table], "auto", "history") == ([["274"]], "")


def test_arguments_that_cannot_be_used_draw_a_warning(icd, table, write, cli):
    assert "input_format= is not used" in read(icd, ["gout"], "pubtator")[1]
    assert "input_format= is not used" in read(icd, [["486"]], "text")[1]
    assert "column= is not used" in read(icd, ["gout"], "auto", "note")[1]
    with pytest.warns(OntokitWarning, match="no column of text is used"):
        list(Annotator(icd).annotate(["gout"], column="note"))
    with pytest.warns(OntokitWarning, match="no column of ids is used"):
        list(Annotator(icd).annotate(write("notes.txt", "gout\n"), id="key"))
    with pytest.warns(OntokitWarning, match="random_state= is not used"):
        CorpusSimilarity(icd, [["486"]], "ppmi", random_state=1)
    write("t.csv", "key,note\na,gout\n")
    assert "is not used" in cli("annotate", table, "t.csv", "--id", "key", "-o", "o.txt").err


def test_a_carriage_return_in_a_mention_is_quoted(table, write, cli):
    write("n.jsonl", '{"id": "a\\r=1", "text": "gout"}\n')
    assert '\n"a\r=1",0,4,gout' in cli("annotate", table, "n.jsonl").out


@pytest.fixture(scope="module")
def scratch(tmp_path_factory, icd):
    path = written(tmp_path_factory.mktemp("fuzz") / "file", PACKERS[0](b"gout\n"))
    assert read(icd, path)[0] == [["274"]]
    return path


@examples(50)
@given(files(MMI, PUBTATOR), st.sampled_from(["auto", "auto", "mmi", "pubtator"]))
def test_fuzz_any_bytes_are_read_or_refused(scratch, icd, content, kind):
    reads_or_refuses(lambda: list(Sequences(icd.poset, written(scratch, content), kind)))


TEXTS = st.text('at|é漢 ,;"/1[]\x85\u2028', min_size=1, max_size=8)
CONCEPTS = st.sampled_from(["C1", "C2", "C3", "428.0", "V10"])


@examples(20)
@given(st.lists(st.lists(CONCEPTS, min_size=1), min_size=1, max_size=4), TEXTS, st.booleans())
def test_fuzz_sequences_read_back(scratch, icd, documents, text, has_ids):
    as_mmi = as_pubtator = ""
    for number, concepts in enumerate(documents):
        id_ = f"note {number * has_ids}.txt"
        as_pubtator += pubtator(id_, *(f"Disease\t{c}" for c in concepts), text=text)
        for rank, concept in enumerate(sorted(set(concepts))):
            places = ";".join(f"{n}/1" for n, c in enumerate(concepts) if c == concept)
            as_mmi += mmi(id_, 10 + number - rank, concept, places, text)
    for content in (as_mmi, as_pubtator):
        assert read(icd, written(scratch, content))[0] == documents
