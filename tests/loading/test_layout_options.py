"""What a table's options and headers decide, and what the report says was left out."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import ontokit
from ontokit import OntokitWarning
from tests.helpers import edges_of


@pytest.fixture
def table(write):
    def load(text, **options):
        return ontokit.load(write("h.csv", text.replace("~", "\n") + "\n"), cache=False, **options)

    return load


def edges(ontology):
    return " ".join(sorted(f"{child}<{parent}" for child, parent in edges_of(ontology)))


def notes(ontology):
    return " ".join(ontology.report.notes)


@pytest.mark.parametrize("line", ["{:<24} : {}", "{} - {}", "{}\t{}", "{}   {}", "{1},{0}"])
@pytest.mark.parametrize("stem", ["gid://store/Kind/", "https://a.example/k?id=", "urn:kind:"])
def test_path_lines_with_uris_as_ids(table, line, stem):
    paths = {"p": "Pets", "pd": "Pets > Dogs", "pdl": "Pets > Dogs > Leads"}
    found = table("# Kinds~" + "~".join(line.format(stem + k, v) for k, v in paths.items()))
    assert edges(found).replace(stem, "") == "pd<p pdl<pd"
    assert found.poset.label(stem + "p") == "Pets"
    assert "Skipped 1 line" in notes(found)


def test_path_lines_with_ids_of_letters_or_at_two_places(table):
    found = table(
        "p : Pets~d : Pets > Dogs~t : Pets > Toys~x : Pets > Dogs > Ball~x : Pets > Toys > Ball"
    )
    assert edges(found) == "d<p t<p x<d x<t"


@pytest.mark.parametrize(
    ("codes", "expected"),
    [
        ("I A1 A11 II I1 I11 XX X6 X61", "A11<A1 A1<I I11<I1 I1<II X61<X6 X6<XX"),
        ("I I.1 I.1.1 II II.1 III III.1", "I.1.1<I.1 I.1<I II.1<II III.1<III"),
        ("I IA IA1 II IIA III", "IA1<IA IA<I IIA<II"),
        ("A 01 011 B 05 051", "011<01 01<A 051<05 05<B"),
        ("1 001-139 002 2 140-239 141", "001-139<1 002<001-139 140-239<2 141<140-239"),
        ("H HA I II IX", "HA<H II<I IX<I"),
        ("C C1 C11 I I1", "C11<C1 C1<C I1<I"),
    ],
)
def test_chapters_are_no_prefixes(table, codes, expected):
    assert edges(table("code~" + codes.replace(" ", "~"))) == expected


def test_chapters_out_of_order_stand_apart(table):
    with pytest.warns(OntokitWarning, match="'I', 'II', 'IX' look like chapters"):
        assert edges(table("code~I~II~IX~I1~I11~I12", layout="prefixes")) == "I11<I1 I12<I1"


def test_a_code_far_from_its_prefix_draws_a_warning(table):
    with pytest.warns(OntokitWarning, match="'19' is put below its prefix '1', but"):
        table("code~1~2~" + "".join(f"2{c}~" for c in "abcdefghijk") + "19")


def test_only_the_named_columns_are_parents(table):
    text = "code,area1,area2~a,p,q"
    found = table(text, id_column="code", parent_column="area2")
    assert (edges(found), "Left out 1 column: 'area1'" in notes(found)) == ("a<q", True)
    assert edges(table(text, parent_column="area1,area2")) == "a<p a<q"
    assert edges(table(text, id_column="area1", parent_column="area2")) == "p<q"


def test_a_named_column_gets_no_other_role(table):
    assert edges(table("parent,broader~a,p", id_column="parent")) == "a<p"
    assert edges(table("id,parent,relation~a,p,x", label_column="Relation")) == "a<p"
    assert edges(table("id,parent1,parent2~a,p,q", label_column="parent2")) == "a<p"


def test_named_levels_are_all_the_levels_and_keep_their_direction(table):
    found = table("kind,group,product~p,r,a~p,r,b", level_columns="group..kind")
    assert (edges(found), "Left out 1 column: 'product'" in notes(found)) == ("p<r", True)


OPTIONS = {"parent_column": "up", "level_columns": "a,b", "path_column": "c", "same_label": "merge"}
USED = {
    "parents": ["parent_column", "level_columns"],
    "levels": ["level_columns", "same_label"],
    "paths": ["path_column", "same_label"],
    "prefixes": [],
}


@pytest.mark.parametrize("layout", USED)
def test_an_option_is_used_or_draws_a_warning(table, layout):
    text = "k,up,a,b,c,t~1,,r,,r,r~11,1,r,p,r > p,p"
    with pytest.warns(OntokitWarning) as caught:
        found = table(text, layout=layout, id_column="k", label_column="t", **OPTIONS)
    unused = {str(warning.message).split(": ")[1].partition("=")[0] for warning in caught}
    assert unused == set(OPTIONS) - set(USED[layout])
    assert (edges(found), found.poset.label("11")) == ("11<1", "p")


def test_labels_with_ids_cannot_be_merged(table):
    with pytest.warns(OntokitWarning, match="does not join 'x'"):
        table("1 - p~2 - q~3 - p > x~4 - q > x", same_label="merge")


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("tool,saw~tool,awl", {"id_column": "saw", "parent_column": "tool"}, "awl<tool saw<tool"),
        ("X:1,X:2~X:3,X:4", {"id_column": "X:1", "parent_column": "X:2"}, "X:1<X:2 X:3<X:4"),
        ("a,r~b,r~c,b", {"id_column": "b", "parent_column": "r"}, "a<r b<r c<b"),
        ("r,p~r,q", {"level_columns": "r..p"}, "p<r q<r"),
        ("r > p,x~r > q,y", {"path_column": "r > p"}, "p<r q<r"),
        ("A,x~A1,y", {"layout": "prefixes", "id_column": "A", "label_column": "x"}, "A1<A"),
    ],
)
def test_a_first_row_of_data_is_kept(table, text, options, expected):
    with pytest.warns(OntokitWarning, match="has no header"):
        assert edges(table(text, **options)) == expected


def test_columns_by_number_and_a_header_that_is_also_a_concept(table):
    assert edges(table("a,p~b,q", id_column="column 1", parent_column="column 2")) == "a<p b<q"
    found = table("child,parent~mother,parent", id_column="child", parent_column="parent")
    assert edges(found) == "mother<parent"


@pytest.mark.parametrize(
    "text", ["a,b,t~K,,Top~,64,Banks~,65,Funds", "a,b,t~K,64,Banks~K,65,Funds"]
)
def test_titles_name_levels_of_codes(table, text):
    found = table(text, level_columns="a..b", label_column="t")
    assert (edges(found), found.poset.label("65")) == ("64<K 65<K", "Funds")


def test_codes_of_levels_may_start_again(table):
    found = table("l1,l2,title~A,,Farms~,1,Rice~B,,Mines~,1,Coal")
    assert found.poset.parents("Coal") == ["B"]


@pytest.mark.parametrize(
    "header",
    [
        "Title_FR,Title_EN",
        "name (fr),name (en)",
        "French label,English label",
        "fr,en",
        "label@fr-CA,label",
    ],
)
def test_the_language_picks_the_labels(table, header):
    text = f"code,{header}~1,Pain,Bread~11,,Roll"
    assert table(text).poset.label("1") == "Bread"
    french = table(text, language="fr").poset
    assert (french.label("1"), french.label("11")) == ("Pain", "Roll")
    # A foreign label is a translation too. A column that names no language is not foreign.
    foreign, plain = ([], ["Bread"]) if header.endswith(",label") else (["Bread", "Roll"], [])
    assert [text for _, text in french.names.further("translation")] == foreign
    assert [text for _, text in french.names.further("synonym")] == plain


def test_a_language_with_levels_with_parents_by_label_and_with_no_column(table):
    assert edges(table("l1_en,l2_en,l1_de,l2_de~Food,Egg,Essen,Ei", language="de")) == "Ei<Essen"
    text = "id,name_en,name_de,parent~1,Food,Essen,~2,Egg,Ei,Food"
    assert edges(table(text, language="de")) == "2<1"
    with pytest.warns(OntokitWarning, match="language='it' has no effect"):
        assert table(text, language="it").poset.label("2") == "Egg"


def test_a_row_with_no_concept_is_named(table):
    with pytest.warns(OntokitWarning, match="left out 1 row with no concept: line 3"):
        table("id,parent,remark~a,,~,,see below~b,a,")


@pytest.mark.parametrize("make", [pl.DataFrame, pl.LazyFrame, pa.table])
def test_tables_of_other_libraries(make):
    long = 2**60 + 1
    found = ontokit.load(make({"id": [long, 2], "parent": [None, long], "name": ["r", "a"]}))
    assert edges(found) == f"2<{long}"


def test_a_frame_whose_header_was_data():
    frame = pd.DataFrame({"tool": ["tool"], "saw": ["awl"]})
    with pytest.warns(OntokitWarning, match="has no header"):
        assert len(ontokit.load(frame, id_column="saw", parent_column="tool").poset) == 3


def test_a_path_may_end_in_inches(table):
    assert table('1 - Pipes~2 - Pipes > 12"').poset.label("2") == '12"'


def test_an_abbreviation_is_no_language(table):
    assert table("id,parent,st,is_term~a,p,TX,1").poset.label("a") == "a"


@pytest.mark.parametrize("line", ["[{}] {}", "{1} ({0})", "{1} [{0}]", "{1} : {0}", "{1} - {0}"])
@pytest.mark.parametrize("stem", ["", "gid://store/"])
def test_path_lines_with_ids_in_brackets_or_at_the_end(table, line, stem):
    paths = enumerate(["Pets", "Pets > Dogs", "Pets > Cats"], 1)
    found = table("~".join(line.format(f"{stem}{n}", path) for n, path in paths))
    assert edges(found).replace(stem, "") == "2<1 3<1"
    assert found.poset.label(f"{stem}2") == "Dogs"


@pytest.mark.parametrize("top", ["=", ",", "Bar code", "Parents"])
def test_a_top_concept_may_look_like_a_mark_or_a_header(table, top):
    assert edges(table(f"1\t{top}~2\t{top} > a~3\t{top} > b")) == "2<1 3<1"


def test_a_number_at_the_end_of_a_label_is_no_id(table):
    assert edges(table("Size > EU - 38~Size > EU - 39")) == "EU - 38<Size EU - 39<Size"


def test_a_column_with_a_blank_header_is_named_by_number(table):
    text = "major,minor,~10,,Cooks~,11,Bakers~,12,Chefs"
    found = table(text, level_columns="major..minor", label_column="column 3")
    assert (edges(found), found.poset.label("12")) == ("11<10 12<10", "Chefs")
    with pytest.raises(ontokit.OntokitError, match="no column 'column 9'"):
        table(text, level_columns="major..minor", label_column="column 9")


def test_a_first_row_with_a_word_of_headers_is_not_lost_in_silence(table):
    options = {"id_column": "child", "parent_column": "person"}
    with pytest.warns(OntokitWarning, match="has no header"):
        assert edges(table("child,person~adult,person", **options)) == "adult<person child<person"
    with pytest.warns(OntokitWarning, match="is read as the header, but names a concept too"):
        assert edges(table("child,person~a,b~c,person", **options)) == "a<b c<person"


def test_a_header_above_columns_named_by_number_draws_a_warning(table):
    with pytest.warns(OntokitWarning, match="'id', 'parent' is read as a row of data"):
        table("id,parent~a,p", id_column="column 1", parent_column="column 2")


def test_a_frame_with_no_columns():
    with pytest.raises(ontokit.OntokitError, match="has no columns"):
        ontokit.load(pl.DataFrame())
