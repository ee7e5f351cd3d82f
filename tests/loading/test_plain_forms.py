"""Outlines, indent columns, lists of edges with no header, padded codes and named levels."""

import csv
import gzip

import pytest

import ontokit
from ontokit import OntokitError, OntokitWarning
from tests.helpers import edges_of


@pytest.fixture
def load(write):
    def load(text, **options):
        return ontokit.load(write("h.txt", text.replace("~", "\n") + "\n"), **options)

    return load


def edges(found):
    return " ".join(sorted(f"{child}<{parent}" for child, parent in edges_of(found)))


def labelled(found):
    label = found.poset.label
    return " ".join(sorted(f"{label(child)}<{label(parent)}" for child, parent in edges_of(found)))


def levels(found):
    names = found.poset.names
    return dict(zip(names.ids, names.level_names, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "r~  p~    a~    b~  q",
        "r\r~\tp\r~\t\ta\r~\r~\t\tb\r~\tq",
        "# A comment~  r~   p~         a~         b~   q",
        "- r~  * p~    + a~    + b~  * q",
        "r~- p~  - a~  - b~- q",
        "* r~** p~*** a~*** b~** q",
        "r~\u00a0\u00a0\u2022p~\u00a0\u00a0\u00a0\u00a0\u25e6 a~    \u25e6 b~  \u2022 q",
        "r~├── p~│   ├── a~│   └── b~└── q",
        "r~|-- p~|   |-- a~|   `-- b~`-- q",
        "r,,~,p,~,,a~,,b~,q,",
        "1. r~  1. p~    a) a~    b) b~  2. q",
        "1 r~  1.1 p~    1.1.1 a~    1.1.2 b~  1.2 q",
        "X\tr~\tY\tp~\t\tZ\ta~\t\tW\tb~\tV\tq",
        "# r~## p~- a~- b~~## q",
        "# Two lines~# of comments~- r~  - p~    - a~    - b~  - q",
        "r:~  p:~    - a~    - b~  q:",
        "indent,name~0,r~1,p~2,a~2,b~1,q",
        "Level,Thing~1,r~2,p~3,a~3,b~2,q",
        "Item No,Indentation,Description~7,0,r~,2,p~5,4,a~3,04,b~1,2,q",
    ],
)
def test_indents(load, text):
    found = load(text)
    assert (labelled(found), len(found.poset)) == ("a<p b<p p<r q<r", 5)
    assert "indent" in found.report.notes[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I. Ills~  A00-A09: Gut~    A01 - Typhoid, acute", "A00-A09<I A01<A00-A09"),
        ("Heart~  I10 Hypertension~  I50 Failure", "I10<Heart I50<Heart"),
        (
            "Age~  0-17 years~  18-64 years~  65 years",
            "0-17 years<Age 18-64 years<Age 65 years<Age",
        ),
        ("Red wine~  Pinot noir~White wine~Rose wine", "Pinot noir<Red wine"),
        ("r~  p,~  q", "p,<r q<r"),
        ("Forms~  Parent, other~  Zip code", "Parent, other<Forms Zip code<Forms"),
        ("1 r~  2 p~    4 a~  3 q~    4 a", "2<1 3<1 4<2 4<3"),
    ],
)
def test_the_ids_of_an_outline(load, text, expected):
    assert edges(load(text)) == expected


def test_a_title_beside_a_code_keeps_its_colon(load):
    assert labelled(load("01 Horses:~  011 Males")) == "Males<Horses:"


def test_a_label_in_two_branches(load):
    text = "r~ p~  x~ q~  x~ p~  y"
    assert edges(load(text)) == "p<r q<r r > p > x<p r > q > x<q y<p"
    assert edges(load(text, same_label="merge")) == "p<r q<r x<p x<q y<p"


def test_an_uneven_indent_draws_a_warning(load):
    with pytest.warns(OntokitWarning, match="uneven indent in 1 line: 3"):
        assert edges(load("r~    p~  q~    a")) == "a<q p<r q<r"


def test_rows_with_no_code_stay_apart(load):
    found = load("code,indent,name~1,0,r~,1,Other~2,2,a~,1,Other~3,3,b")
    assert edges(found) == "1 > Other (2)<1 1 > Other<1 2<1 > Other 3<1 > Other (2)"
    assert any("skipped in 1 row: line 6" in note for note in found.report.notes)


def test_codes_that_extend_their_parents_win_over_indents(load):
    text = "code,title,indent~1,a,0~11,b,1~12,c,2"
    with pytest.warns(OntokitWarning, match="'indent' disagree on the parent of '12'"):
        assert edges(load(text)) == "11<1 12<1"
    assert edges(load(text, layout="indents")) == "11<1 12<11"
    assert list(load("code~1~ 11~ 12").poset) == ["1", "11", "12"]


def test_the_codes_beside_indents_may_come_last(load):
    assert edges(load("Description,Indent,Price,HTS Number~r,0,9,71~p,1,8,52")) == "52<71"


def test_a_column_of_indents_may_be_named(load):
    assert edges(load("n,x~0,r~1,p", layout="indents", level_columns="n")) == "p<r"


def test_the_us_tariff(data):
    path = data / "terminologies" / "hts_2025_basic_edition.csv.gz"
    with gzip.open(path, "rt", encoding="utf-8-sig", newline="") as file:
        rows = [(r[0], int(r[1]), " ".join(r[2].split())) for r in list(csv.reader(file))[1:]]
    expected = []
    for index, (code, indent, title) in enumerate(rows):
        above = (rows[up] for up in range(index, -1, -1) if rows[up][1] < indent)
        if indent:
            parent = next(above)
            expected.append((code or title, parent[0] or parent[2]))
    found, codes = ontokit.load(path, cache=False), {row[0] for row in rows}
    names = found.poset.names
    titles = zip(names.ids, names.labels, strict=True)
    name = {id_: id_ if id_ in codes else " ".join((label or id_).split()) for id_, label in titles}
    assert len(found.poset) == len(rows)
    assert sorted((name[c], name[p]) for c, p in edges_of(found)) == sorted(expected)


@pytest.mark.parametrize(
    "text",
    [
        "r p~p a~p b~r q",
        "a,p~b,p~p,r~q,r",
        "# From, to, and no more~# a\tb~r\tp~p\ta~# x\ty~~p\tb~r\tq",
        "% Edges~a  p {}~b p {}~ p r {}~q r {}",
        '"a";"p"~"b";"p"~"p";"r"~"q";"r"~"r";',
        "source,target,weight~r,p,1~p,a,1~p,b,1~r,q,1",
        "parent child~r p~p a~p b~r q",
        "#parent,child~r,p~p,a~p,b~r,q",
        "a,p,~b,p,~p,r,~q,r,",
        "sep=;~a;p~b;p~p;r~q;r",
    ],
)
def test_edges_run_the_way_that_gives_far_fewer_roots(load, text):
    assert edges(load(text)) == "a<p b<p p<r q<r"


def test_dates_are_no_edges(load):
    assert edges(load("code,title,from,to~1,r,2001,2024~11,p,2002,2024")) == "11<1"
    with pytest.raises(OntokitError, match="does not show the layout"):
        load("code,title,from,to~a,r,2001,2024~b,p,2002,2024")


def test_an_unclear_direction_is_asked_for_and_an_option_wins(load):
    with pytest.raises(OntokitError, match='id_column="column 2" and parent_column="column 1"'):
        load("a b~b c")
    options = {"id_column": "column 1", "parent_column": "column 2"}
    assert edges(load("# x y~r a~r b~r c", **options)) == "r<a r<b r<c"


def test_no_edge_is_taken_for_a_header_in_silence(load):
    found = load("oak,tree~grandparent,kin~aunt,kin~elm,tree")
    assert edges(found) == "aunt<kin elm<tree grandparent<kin oak<tree"
    with pytest.warns(OntokitWarning, match="'oak', 'tree' is read as the header"):
        load("oak,tree~rose,flower", id_column="oak", parent_column="tree")
    with pytest.warns(OntokitWarning, match="names a concept too"):
        load("mother,parent~father,parent~parent,kin")


@pytest.mark.parametrize(
    "expected",
    [
        # ISCO, with its group 0; and as a spreadsheet saves it.
        "0100<0000 0110<0100 1100<1000 1110<1100 1111<1110 1120<1100",
        "100<0 110<100 200<0 210<200 1100<1000 1110<1100 1111<1110 1120<1100",
        # SOC, whose minor groups end in 000 or 00, with one of O*NET's.
        "11-1000<11-0000 11-1010<11-1000 11-1011<11-1010 11-1011.03<11-1011 13-1000<13-0000 "
        "13-1110<13-1000 13-1111<13-1110 15-1200<15-0000 15-1250<15-1200 15-1252<15-1250",
        # UNSPSC, with two digits a level; and without its commodities.
        "10100000<10000000 10101500<10100000 10101501<10101500 10101510<10101500 "
        "10101511<10101500 10110000<10000000 11100000<11000000",
        "10100000<10000000 10101500<10100000 10102000<10100000 10102100<10100000",
        # CPV, whose divisions have two digits.
        "03100000-2<03000000-1 03110000-5<03100000-2 30100000-0<30000000-9 31100000-7<31000000-6",
        "A110<A100 A111<A110 A112<A110 B110<B100",
    ],
)
@pytest.mark.parametrize("header", ["code,title~", "SCHEME08,EN~", ""])
def test_padded_codes(load, header, expected):
    codes = sorted(set(expected.replace("<", " ").split()), key=lambda code: (len(code), code))
    found = load(header + "~".join(f"{code},Title {n}" for n, code in enumerate(codes)))
    assert edges(found).split() == sorted(expected.split())
    assert found.poset.label(codes[0]) == "Title 0"


def test_padding_is_guessed_only_where_it_is_plain(load):
    for numbers in (range(1000, 1030), range(100, 300, 10)):
        with pytest.raises(OntokitError, match="does not show the layout"):
            load("~".join(map(str, ["id", *numbers])))
    assert edges(load("id~10~11~12", layout="prefixes")) == "11<10 12<10"
    assert edges(load("id~1~11~110~111")) == "110<11 111<11 11<1"


def test_codes_and_titles_with_spaces_between(load):
    assert labelled(load("100 All of it~110 Some~111 A few")) == "A few<Some Some<All of it"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("r a~r b~r", "line 3: 'r' is not a pair"),
        ("r,a~r,b~r", "line 3: 'r' is not a pair"),
        ("r~    p~\tq", "line 3: the parent of 'q' depends on the width of a tab"),
        ("- r~  - p~  -", "line 3: a bullet with no text"),
        ("indent,name~0,r~x,p", "line 3, column 'indent': 'x' is not a whole number"),
        ("indent,name~,r~1,p", "line 2, column 'indent': the cell is empty"),
        ('// A note~{~  "r": [~    "p"~  ]~}', "line 2: this looks like JSON or XML"),
        ("name: r~children:~  - name: p~  - name: q", "records in YAML"),
        ("indent,name~0,r~1,", "line 3, column 'name': the row has no id and no label"),
        ("level,name~1,r~1,s~2,p~2,q", "does not show the layout"),
        ("~".join(" " * n + "a" for n in range(1002)), "line 1001.*nested over 1,000 deep"),
    ],
)
def test_bad_input_is_named(load, text, problem):
    with pytest.raises(OntokitError, match=problem):
        load(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "family,genus,species~f,g,s~f,,t~h,h,u",
            "f:family g:genus h:family s:species t:species u:species",
        ),
        ("id,parent,name,Rank~1,,r,no rank~2,1,p,genus", "1: 2:genus"),
        ("id,parent,level_name,name~1,,top,r~2,1,low,p", "1:top 2:low"),
        ("id,parent,name,level~1,,r,1~2,1,p,2", "1: 2:"),
        ("l1_code,l1_name,l2_code,l2_name~1,r,11,p", "1:l1 11:l2"),
        (
            "Key,Segment,Segment Title,Family,Family Title,Class,Class Title~"
            "7,10,r,,,,~8,10,r,11,p,12,a",
            "10:Segment 11:Family 12:Class",
        ),
    ],
)
def test_levels_are_named_by_headers_or_by_ranks(load, text, expected):
    assert " ".join(f"{id_}:{level}" for id_, level in levels(load(text)).items()) == expected
