import json

import pytest

import ontokit
from ontokit import OntokitError, OntokitWarning
from tests.loading.test_plain_forms import edges, labelled


@pytest.fixture
def load(write):
    def load(value, **options):
        text = value if isinstance(value, str) else json.dumps(value, indent=1)
        return ontokit.load(write("h.json", text), **options)

    return load


def nested(name, children, **more):
    def node(label, *below):
        return {name: label, **more} | ({children: list(below)} if below else {})

    return node("r", node("p", node("a"), node("b")), node("q"))


def records(id_, name, link, values):
    return [{id_: n, name: "rpabq"[n - 1], link: v} for n, v in enumerate(values, 1)]


def lines(values):
    return "\n".join(map(json.dumps, values))


UP, DOWN = [None, 1, 2, 2, 1], [[2, 5], [3, 4], [], [], []]


@pytest.mark.parametrize(
    "value",
    [
        nested("name", "children", size=3),
        nested("nom", "enfants"),
        nested("text", "z", tags=["x"], synonyms=[{"text": "y"}], subsets=["slim"]),
        [nested("title", "items")],
        {"version": "2", "data": {"tree": nested("n", "c")}},
        {"name": "A file", "version": 1, "categories": [nested("name", "children")]},
        {"name": "r", "children": [{"name": "p", "children": ["a", "b"]}, "q"]},
        {
            "top_name": "r",
            "groups": [{"label": "p", "items": [{"title": "a"}, {"title": "b"}]}, {"label": "q"}],
        },
        {"r": {"p": ["a", "b"], "q": []}},
        {"r": {"p": {"a": {}, "b": None}, "q": 7}},
        {"r": [{"p": ["a", "b"]}, "q"]},
        {
            "r": {
                "id": 1,
                "children": {
                    "p": {"id": 2, "children": {"a": {"id": 3}, "b": {"id": 4}}},
                    "q": {"id": 5},
                },
            }
        },
        records("id", "name", "parentId", UP),
        records("id", "name", "parent", [None, {"id": 1}, {"id": 2}, {"id": 2}, {"id": 1}]),
        records("id", "name", "parent", [None, "r", "p", "p", "r"]),
        records("id", "text", "parent", ["#", 1, 2, 2, 1]),
        records("k", "t", "u", UP),
        records("k", "t", "u", [[], [1], [2], [2], [1]]),
        records("k", "t", "d", DOWN),
        records("id", "name", "child_ids", DOWN),
        [r | {"level": 1, "see": [r["k"] % 5 + 1]} for r in records("k", "t", "u", UP)],
        {"meta": {"count": 5}, "rows": records("k", "t", "u", UP)},
        {r.pop("k"): r for r in records("k", "t", "children", DOWN)},
        lines(records("k", "t", "u", UP)),
        {"r": ["p", "q"], "p": ["a", "b"], "a": []},
        {"a": "p", "b": "p", "p": "r", "q": "r"},
        [["a", "p"], ["b", "p"], ["p", "r"], ["q", "r"]],
        [{"source": a, "target": b} for a, b in ("rp", "pa", "pb", "rq")],
        [{"parent": a, "child": b} for a, b in ("rp", "pa", "pb", "rq")],
        {"100": "r", "110": "p", "111": "a", "112": "b", "120": "q"},
        records("htsno", "description", "indent", [0, 1, 2, 2, 1]),
        [r | {"x": [{"text": "y"}]} for r in records("no", "name", "indent", [0, 1, 2, 2, 1])],
        {"wurzel": nested("wort", "unter")},
        [{"name": "r", "children": records("id", "name", "parent", [None, None, 2, 2, None])[1:]}],
    ],
)
def test_shapes(load, value):
    found = load(value)
    assert (labelled(found), len(found.poset)) == ("a<p b<p p<r q<r", 5)
    assert found.report.notes[0].startswith("Read with")


def test_numbers_stay_as_they_are_written(load):
    text = '{"code": 1, "children": [{"code": 1.1}, {"code": 1.10}]}'
    assert edges(load(text)) == "1.10<1 1.1<1"


def test_a_name_at_two_places_is_two_concepts_but_an_id_is_one(load):
    def tree(name):
        return {
            "name": "/m/01",
            "children": [{"name": n, "children": [{"name": name}]} for n in ("/m/02", "/m/03")],
        }

    assert len(load(tree("data")).poset) == 5
    assert load(tree("/m/04")).poset.parents("/m/04") == ["/m/02", "/m/03"]


def test_other_lists_of_concepts_are_reported_or_followed(load):
    value = {"name": "r", "Subcategory": [{"name": "p", "Part": [{"name": "a"}]}]}
    value["Subcategory"][0]["Subcategory"] = [{"name": "b"}]
    with pytest.warns(OntokitWarning, match="left out the concepts in 'Part'"):
        assert edges(load(value)) == "b<p p<r"
    assert edges(load(value, relations="Part")) == "a<p b<p p<r"


def test_languages_synonyms_and_ranks(load):
    leaf = {"id": 2, "name": {"en": "Pear", "fr": "Poire"}, "rank": "kind", "synonyms": ["Nashi"]}
    found = load({"id": 1, "name": {"en": "Food", "fr": "Mets"}, "children": [leaf]}, language="fr")
    assert labelled(found) == "Poire<Mets"
    assert found.poset.parents("Nashi") == ["1"]
    assert found.poset.names.level_names == ("", "kind")


CHAIN = [{"id": "a", "x": ["b"]}, {"id": "b", "x": []}]
TWO_LINKS = [{"id": "a"}, {"id": "b", "x": "a"}, {"id": "c", "x": "a", "y": "b"}]
TWO_LISTS = {"name": "r", "x": [{"name": "a"}], "y": [{"name": "b"}]}
TWO_NAMES = {"x": "r", "y": "s", "children": [{"x": "a", "y": "b"}]}
SAME_ID = {"id": 1, "name": "r", "children": [{"id": 2, "name": "a"}, {"id": 1, "name": "b"}]}


@pytest.mark.filterwarnings("ignore:.*left out the concepts")
@pytest.mark.parametrize(
    ("value", "question", "options", "expected"),
    [
        (
            CHAIN,
            'id_column="x" and parent_column="id"',
            {"id_column": "x", "parent_column": "id"},
            "b<a",
        ),
        (
            CHAIN,
            'id_column="id" and parent_column="x"',
            {"id_column": "id", "parent_column": "x"},
            "a<b",
        ),
        (TWO_LINKS, "'x', 'y' may hold the parents", {"parent_column": "y"}, "c<b"),
        (TWO_LISTS, "'x', 'y' may hold the children", {"parent_column": "y"}, "b<r"),
        (TWO_NAMES, "'x', 'y' may hold the names", {"label_column": "y"}, "b<s"),
        (SAME_ID, 'id_column="name"', {"id_column": "name"}, "a<r b<r"),
    ],
)
def test_a_doubt_is_a_question_that_options_answer(load, value, question, options, expected):
    with pytest.raises(OntokitError, match=question):
        load(value)
    assert edges(load(value, **options)) == expected


def test_absent_concepts_are_reported(load):
    with pytest.warns(OntokitWarning, match="left out 1 id in 'children' with no record: '9'"):
        assert edges(load(records("id", "name", "children", [[2, 9], []]))) == "2<1"
    with pytest.warns(OntokitWarning, match="record 3, column 'up': no row has the id '9'"):
        load(records("id", "name", "up", [None, 1, 9]))


@pytest.mark.parametrize(
    ("value", "problem"),
    [
        (lines(records("k", "t", "u", UP))[:-3], "line 5, column .*not valid JSON"),
        (lines([*records("k", "t", "u", UP), {"t": "x"}]), "line 6: the record has no 'k'"),
        ([*records("k", "t", "u", UP), 7], "record 6: not an object"),
        (records("id", "t", "parent", [None, 1, [[1]]]), "record 3: 'parent' holds more than ids"),
        ([["a", "b"], ["a"]], "record 2: not a pair"),
        ({"name": "r", "children": [{"name": "a"}, {"size": 3}]}, "at '/children/1'.* no name"),
        ({"name": "r", "children": [{"name": "a"}, None]}, "at '/children/1': neither"),
        ('{"r": {"a": {}}, "r": {"b": {}}}', "the key 'r' twice"),
        ('{"a":' * 300 + "1" + "}" * 300, "nested over 200 deep"),
        ('{"a":1}\n' + '{"a":' * 300 + "1" + "}" * 300, "line 2: nested over 200 deep"),
        ({"error": {"code": 404, "message": "No"}}, "no concept in it has a parent"),
    ],
)
def test_bad_input_is_named(load, value, problem):
    with pytest.raises(OntokitError, match=problem):
        load(value)
