"""The samples of other tools' output are made up, to the layouts that their makers describe."""

import gzip

import pandas as pd
import pytest

import ontokit
from ontokit import FileError, OntokitWarning, OptionError
from ontokit.text.sequences import Sequences
from tests.helpers import edges_of


def names(cui, text, source="MSH", preferred=True, language="ENG", suppress="N"):
    status = "P|L1|PF|S1|Y" if preferred else "S|L2|VO|S2|N"
    return f"{cui}|{language}|{status}|A1||M1|D1|{source}|MH|D1|{text}|0|{suppress}|256|\n"


def relation(first, kind, second, detail="", source="MSH", suppress="N"):
    return f"{first}|A1|AUI|{kind}|{second}|A2|AUI|{detail}|R1||{source}|{source}|||{suppress}||\n"


MRCONSO = (
    names("C0000001", "Disease")
    + names("C0000002", "Cardiac failure", preferred=False)
    + names("C0000002", 'Heart "failure"')
    + names("C0000002", "Herzinsuffizienz", language="GER")
    + names("C0000002", "HF", preferred=False, suppress="O")
    + names("C0000003", "Asthma")
    + names("C0000004", "Wheeze", source="ICD9CM")
)
MRREL = (
    relation("C0000002", "PAR", "C0000001")
    + relation("C0000001", "CHD", "C0000003", "isa")
    + relation("C0000004", "PAR", "C0000003", "inverse_isa", "ICD9CM")
    + relation("C0000002", "PAR", "C0000002")
    + relation("C0000002", "RO", "C0000003")
    + relation("C0000002", "PAR", "C0000003", "has_part")
    + relation("C0000003", "PAR", "C0000002", suppress="O")
)
MMI = """\
7|AA|HF|heart failure|1|2|3|13|20:2
7|MMI|9.10|Asthma|C0000003|[dsyn]|["Asthma"-tx-1-"a|b"-noun-0]|TX|50/6;5/6|C08.127
7|MMI|3.20|Heart failure|C0000002|[dsyn]|["Heart failure"-tx-1-"heart failure"-noun-0]|TX|20/5,30/7|
8|MMI|3.20|Disease|C0000001|[dsyn]|["Disease"-tx-1-"disease"-noun-0]|TX|[1/7],[30/7]|C23
8|MMI|1.00|Asthma|C0000003|[dsyn]|["Asthma"-tx-1-"asthma"-noun-0]|TX|10:3^14:3|
"""
PUBTATOR = """\
7|t|Heart failure and asthma
7|a|Both | neither.
7\t18\t24\tasthma\tDisease\tMESH:C0000003
7\t0\t13\tHeart failure\tDisease\tC0000002
7\t25\t29\tBoth\tDisease\tC0000001|C0000004
7\t32\t39\tneither\tDisease\t-1
7\tCID\tC0000002\tC0000003

8|t|In mice
8|a|
8\t3\t7\tmice\tSpecies\t10090
"""


@pytest.fixture
def umls(write, tmp_path):
    write("META/MRCONSO.RRF", MRCONSO)
    write("META/MRREL.RRF.gz", gzip.compress(MRREL.encode()))
    write("META/MRSTY.RRF", "C0000001|T047|\n")
    return ontokit.load(tmp_path / "META")


def short(sequences):
    return [" ".join(tokens).replace("C000000", "") for tokens in sequences]


def test_the_umls(umls, tmp_path):
    assert short(sorted(edges_of(umls))) == ["2 1", "3 1", "4 3"]
    assert umls.poset.label("C0000002") == 'Heart "failure"'
    assert [m.text for m in ontokit.Annotator(umls)("cardiac failure or HF")] == ["cardiac failure"]
    assert len(ontokit.load(tmp_path / "META", scheme="MSH").poset) == 3
    assert (
        ontokit.load(tmp_path / "META", language="de").poset.label("C0000002") == "Herzinsuffizienz"
    )
    with pytest.raises(OptionError, match="one of 'ICD9CM', 'MSH'"):
        ontokit.load(tmp_path / "META", scheme="MeSH")


def test_a_part_of_the_umls_is_refused(write):
    with pytest.raises(FileError, match="needs both"):
        ontokit.load(write("MRCONSO.RRF", MRCONSO))
    with pytest.raises(FileError, match="line 7: .* cut short"):
        ontokit.load([write("MRCONSO.RRF", MRCONSO), write("MRREL.RRF", MRREL[:-9])])


@pytest.mark.parametrize(
    "save", [str, "metamap -N\n".__add__, lambda text: text.replace("\n", "\r\n").encode("utf-16")]
)
def test_metamap_in_the_order_of_the_text(umls, write, save):
    assert short(Sequences(umls.poset, write("out", save(MMI)))) == ["3 2 3", "1 3 1"]


def test_pubtator(umls, write):
    with pytest.warns(OntokitWarning, match="not in the ontology.*Species:10090"):
        assert short(Sequences(umls.poset, write("out.txt", PUBTATOR))) == [
            "2 3 1 4",
            "Species:10090",
        ]


@pytest.mark.parametrize(("text", "line"), [(MMI + "9|MMI|1.0|Cut", 6), (PUBTATOR + "8\t3", 12)])
def test_a_cut_line(umls, write, text, line):
    with pytest.raises(FileError, match=f"line {line}: expected"):
        list(Sequences(umls.poset, write("out", text)))


def test_ids_and_text(icd, write):
    expected = [["428.0", "486"], ["401.9"]]
    for corpus in (
        write("ids.txt", "4280 486\n\n401.9\n"),
        [["4280", "486"], ["4019"]],
        ["428.0,486", "4019"],
    ):
        assert list(Sequences(icd.poset, corpus)) == expected
    assert list(Sequences(icd.poset, ["Has gout, 486 days"], keep_words=True)) == [
        ["has", "274", "word:486", "days"]
    ]
    with pytest.raises(FileError, match="read as text, it holds no concept"):
        list(Sequences(icd.poset, ["Nothing here"]))


def test_tables_of_codes_or_text(icd, write):
    long = write("long.csv", "stay,dx,note\na,4280,gout\nb,4019,fine\na,486,a gout\n")
    wide = pd.DataFrame({"dx1": ["4280", "4019"], "dx2": ["486", None]})
    for corpus, options in (
        (long, {"column": "dx", "group_by": "stay"}),
        (wide, {"column": "dx1..dx2"}),
    ):
        assert list(map(sorted, Sequences(icd.poset, corpus, **options))) == [
            ["428.0", "486"],
            ["401.9"],
        ]
    assert list(Sequences(icd.poset, long, column="note")) == [["274"], ["274"]]


def test_a_row_without_codes_and_a_format_that_is_given(icd, write):
    table = write("t.csv", "stay,dx\n1,4280\n2,\n")
    assert list(Sequences(icd.poset, table, column="dx", group_by="stay")) == [["428.0"]]
    assert list(Sequences(icd.poset, write("s.csv", "4280,486\n"), "ids")) == [["428.0", "486"]]
    with pytest.raises(OptionError, match="one column of text"):
        Sequences(icd.poset, table, "text", ["stay", "dx"])


def test_a_table_without_rows(icd, write):
    with pytest.raises(FileError, match="holds no concept"):
        list(Sequences(icd.poset, write("t.csv", "stay,dx\n"), column="dx", group_by="stay"))
