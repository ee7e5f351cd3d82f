import csv
import io
import json

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import ontokit
from ontokit.io.columns import inert
from tests.fuzzing import damaged, examples, reads_or_refuses
from tests.helpers import edges_of

SAMPLES = {
    "parents": (
        'id,parent,name_en,name_fr,synonyms,obsolete\n1,,r,s,a|b,\n2,1,p,,"[""x""]",0\n3,1|2,a,b,,1\n',
        "id;parent;label;relation;iri\nhttp://a/1;;r;;\n2;r;p;part_of;urn:b\n2;0;p;is_a;\n",
    ),
    "levels": (
        "id,level1,level2,level3,name\n1,A,,,r\n2,,01,,p\n3,,,01.1,a\n4,B,01,-,q\n",
        "l1_code,l1_name,l2_code,l2_name\n1,r,11,p\n1,r,12,Other\n2,q,21,p\n",
    ),
    "paths": ("id,path,name\n1,r,r\n2,r > p,p\n3,r > p > a,a\n", "sep=;\npath;n\nr>p;1\nq>p;2\n"),
    "path lines": (
        "# a\n1 - r\n2 - r > p\n3 - r > p > a\n",
        "a://b : r\na://c : r > p\n",
        "r > p,1\n",
    ),
    "prefixes": (
        "code,title\nI,r\nA00-A09,p\nA01,a\nA01.1,b\nII,q\nI10,c\nI10.1,d\n",
        "code\n1\n1.9\n1.10\n",
    ),
    "padded": (
        "code,title\n0,z\n110,y\n1000,r\n1100,p\n1101,a\n",
        "11-0000 r\n11-1000 p q\n11-1000.01 a\n",
    ),
    "indents": (
        "code,indent,name\n1,0,r\n,1,p\n2,3,a\n",
        "# a\n- r\n  - p\n\t\t* a\n  - q\n",
        "1 r\n 1.1 p\n  1.1.1 a\n",
        'r,,\n,"p",\n,,a\n',
    ),
    "edges": ("# a\nr p\nr q\np a\n", "a,p\nb,p\np,r\nr,\n", "from\tto\na\tp\nb\tp\n"),
    "nested JSON": (
        '{"name":"r","id":1,"children":[{"name":{"en":"p"},"id":2,"z":[{"id":3}]},"q"]}',
        '{"data":{"r":{"p":["a",{"b":null}],"A1":"q","s":{"id":1,"children":{"t":2}}}}}',
    ),
    "JSON records": (
        '{"v":1,"x":[{"id":1,"name":"r","k":[2,3]},{"id":2,"name":"p"},{"id":3,"k":[]}]}',
        '{"a":{"parent":null},"b":{"parent":{"id":"a"}},"c":{"parent":["a","b"]}}',
        '{"id":"a","u":null}\n{"id":"b","u":"a"}\n',
        '{"r":["p","q"],"p":["a"],"a":null}',
        '[["a","p"],["b","p"]]',
    ),
}
OPTIONS = [
    {},
    {"language": "fr", "same_label": "merge"},
    {"id_column": "column 1", "parent_column": "column 2"},
    {"level_columns": "*"},
    {"id_column": "1", "layout": "prefixes"},
    {"label_column": "name"},
    *({"layout": layout} for layout in ("parents", "levels", "paths", "prefixes", "indents")),
]


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("fuzz") / "h.csv"

    def load(content, **options):
        path.write_bytes(content)
        return ontokit.load(path, cache=False, **options)

    load(b"id,parent\na,b\n")
    return load


@pytest.mark.parametrize("layout", SAMPLES)
@examples(20)
@given(st.data(), st.just({}) | st.sampled_from(OPTIONS))
def test_fuzz_any_bytes_load_or_are_refused(load, layout, data, options):
    content = data.draw(damaged(*SAMPLES[layout]))
    reads_or_refuses(lambda: load(content, **options))


PIECES = [*"aZé中😀07,;|\"'#=-+.:/\\%<(&", " b", "NA", "null", "1e5", "kg", "id", "x://y/"]
NAMES = st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join).map(str.strip)


@st.composite
def trees(draw, names=NAMES):
    """Each concept's id and label, and the positions of the concepts from its root down to it."""
    size = draw(st.integers(3, 7))
    ids, labels = (
        draw(st.lists(n, min_size=size, max_size=size, unique=True)) for n in (NAMES, names)
    )
    paths = [(0,), (0, 1)]
    for node in range(2, size):
        paths.append((*draw(st.sampled_from([*paths, ()] if node > 3 else paths)), node))
    return ids, labels, paths


def as_csv(rows, delimiter):
    """As a careful writer saves it, with an apostrophe before what looks like a formula."""
    writer = csv.writer(text := io.StringIO(), delimiter=delimiter)
    writer.writerows([inert(cell) for cell in row] for row in rows)
    return text.getvalue().encode()


def check(found, ids, labels, paths):
    assert edges_of(found) == {(ids[path[-1]], ids[path[-2]]) for path in paths if path[1:]}
    assert {c: found.poset.label(c) for c in found.poset.concepts} == dict(
        zip(ids, labels, strict=True)
    )


# In a column of levels these stand for an empty cell.
STEPS = NAMES.filter(lambda name: name.strip("-") and name != "null")
DELIMITERS = st.sampled_from(",;\t")
pytestmark = pytest.mark.filterwarnings("ignore:.*differ only in form")


@examples(15)
@given(trees(), DELIMITERS)
def test_fuzz_parents_read_back(load, tree, delimiter):
    ids, labels, paths = tree
    rows = [(ids[p[-1]], ids[p[-2]] if p[1:] else "", labels[p[-1]]) for p in paths]
    check(load(as_csv([("id", "parent", "name"), *rows], delimiter)), *tree)


@examples(15)
@given(trees(STEPS), DELIMITERS)
def test_fuzz_levels_read_back(load, tree, delimiter):
    ids, labels, paths = tree
    rows = [(ids[p[-1]], *(labels[n] for n in p), *[""] * (7 - len(p))) for p in paths]
    check(load(as_csv([("id", *(f"level {n}" for n in range(7))), *rows], delimiter)), *tree)


@examples(15)
@given(trees(), DELIMITERS)
def test_fuzz_paths_read_back(load, tree, delimiter):
    ids, labels, paths = tree
    rows = [(ids[p[-1]], " > ".join(labels[n] for n in p)) for p in paths]
    check(load(as_csv([("id", "path"), *rows], delimiter)), *tree)


@examples(15)
@given(
    trees(), st.sampled_from(["{}", "k-{}", "gid://s/K/{}"]), st.sampled_from([" - ", "  : ", "\t"])
)
def test_fuzz_path_lines_read_back(load, tree, form, mark):
    _, labels, paths = tree
    assume(not any(labels[p[0]][0] == labels[p[-1]][-1] == '"' for p in paths))  # A quoted cell.
    assume(mark != "\t" or not any(labels[p[0]][:2] in ("- ", ": ", "= ") for p in paths))  # Marks.
    ids = [form.format(n) for n in range(len(paths))]
    lines = [ids[p[-1]] + mark + " > ".join(labels[n] for n in p) for p in paths]
    check(load("\n".join(lines).encode()), ids, labels, paths)


@examples(15)
@given(trees(), st.sampled_from(["", "0", "A", "I"]), st.sampled_from(["", ".", "_"]), DELIMITERS)
def test_fuzz_prefixes_read_back(load, tree, start, mark, delimiter):
    _, labels, paths = tree
    ids = [start + mark.join(map(str, path)) for path in paths]
    rows = sorted(zip(ids, labels, strict=True))
    check(load(as_csv([("code", "title"), *rows], delimiter)), ids, labels, paths)


KEYS = st.sampled_from(
    ["id", "name", "children", "parent", "key", "data", "source", "target", "x", "A1", ""]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@examples(40)
@given(
    VALUES,
    st.just({})
    | st.dictionaries(st.sampled_from(["id_column", "parent_column", "label_column"]), KEYS),
)
def test_fuzz_any_json_loads_or_is_refused(load, value, options):
    reads_or_refuses(lambda: load(json.dumps(value).encode(), **options))


@examples(15)
@given(trees(), st.sampled_from(["nested", "parents", "children", "lines"]))
def test_fuzz_json_reads_back(load, tree, shape):
    ids, labels, paths = tree
    nodes = [{"id": id_, "name": label} for id_, label in zip(ids, labels, strict=True)]
    for *above, node in paths:
        if above and shape in ("parents", "lines"):
            nodes[node]["parent"] = ids[above[-1]]
        elif above:
            child = nodes[node] if shape == "nested" else ids[node]
            nodes[above[-1]].setdefault("children", []).append(child)
    top = [nodes[path[0]] for path in paths if not path[1:]] if shape == "nested" else nodes
    text = "\n".join(map(json.dumps, top)) if shape == "lines" else json.dumps(top)
    check(load(text.encode()), *tree)


@examples(15)
@given(trees(), DELIMITERS)
def test_fuzz_indent_columns_read_back(load, tree, delimiter):
    ids, labels, paths = tree
    rows = [(ids[p[-1]], str(len(p)), labels[p[-1]]) for p in sorted(paths)]
    check(load(as_csv([("code", "indent", "name"), *rows], delimiter)), *tree)


@examples(15)
@given(
    trees(NAMES.map("W{}".format)),
    st.sampled_from(["\t", " ", "    "]),
    st.sampled_from(["", "- "]),
)
def test_fuzz_outlines_read_back(load, tree, indent, bullet):
    _, labels, paths = tree
    ids = [f"K{n}" for n in range(len(paths))]
    lines = [f"{indent * len(p[1:])}{bullet}{ids[p[-1]]} {labels[p[-1]]}" for p in sorted(paths)]
    check(load("\n".join(lines).encode()), ids, labels, paths)


@examples(15)
@given(trees(), st.sampled_from(",\t "), st.sampled_from([1, -1]))
def test_fuzz_edges_read_back_or_are_asked_about(load, tree, delimiter, order):
    edges = [(f"n{p[-1]}", f"n{p[-2]}") for p in tree[2] if p[1:]]
    children, parents = map(set, zip(*edges, strict=True))
    content = "\n".join(delimiter.join(edge[::order]) for edge in edges).encode()
    if len(children - parents) >= 2 * len(parents - children):
        assert edges_of(load(content)) == set(edges)
    else:
        with pytest.raises(ontokit.OntokitError, match="parent_column="):
            load(content)


@examples(15)
@given(trees(), st.sampled_from(["{}", "0{}"]))
def test_fuzz_padded_codes_read_back(load, tree, digit):
    _, labels, paths = tree
    ids = [
        "".join(digit.format(n + 1) for n in p).ljust(7 * len(digit.format(1)), "0") for p in paths
    ]
    rows = zip(ids, labels, strict=True)
    check(load(as_csv([("code", "title"), *rows], ","), layout="prefixes"), ids, labels, paths)
