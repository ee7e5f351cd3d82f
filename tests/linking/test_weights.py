"""Cells that give their codes weights, or versions."""

import json
from collections import Counter, OrderedDict, defaultdict
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import ontokit
from ontokit import LinkError, OntokitWarning, OptionError
from ontokit.linking.cells import link_cells
from ontokit.linking.table_linker import KEY, TableLinker

CELLS = [{"4280": 2.0, "486": 0.5}, {}, {"4019": 3.0}, None]
EXPECTED = [{"428.0": 2, "486": 0.5}, {}, {"401.9": 3}, {}]
MAP = pa.map_(pa.string(), pa.float64())


@pytest.fixture(scope="module")
def one(icd):
    return {None: icd.poset}


@pytest.fixture(scope="module")
def both(icd):
    return {"9": icd.poset, "10": ontokit.load("icd10cm").poset}


def weighed(sources, table, **options):
    """For each linked column, each row's ``{id: weight}``."""
    frame = table if isinstance(table, pd.DataFrame) else pd.DataFrame({"dx": table})
    found = []
    for column in TableLinker(sources, **options).link(frame).columns:
        ids, bags = column.terms or sources[column.version].names.ids, column.bags
        weights = np.ones(len(bags.items)) if column.weights is None else column.weights
        found.append([{} for _ in range(bags.length)])
        for row, concept, weight in zip(bags.owners, bags.items, weights, strict=True):
            found[-1][row][ids[concept]] = weight
    return found


def each(convert):
    return lambda cells: pd.Series([None if c is None else convert(c) for c in cells])


FORMS = {
    "dict": pd.Series,
    "Counter": each(Counter),
    "OrderedDict": each(OrderedDict),
    "defaultdict": each(lambda cell: defaultdict(float, cell)),
    "NumPy": each(lambda cell: {np.str_(k): np.float32(w) for k, w in cell.items()}),
    "JSON": each(json.dumps),
    "JSON pairs": each(lambda cell: json.dumps(list(cell.items()), indent=1)),
    "struct": lambda cells: pa.array(cells).to_pandas(),
    "map": lambda cells: pa.array(cells, MAP).to_pandas(),
    "Arrow struct": lambda cells: pa.array(cells).to_pandas(types_mapper=pd.ArrowDtype),
    "Arrow map": lambda cells: pa.array(cells, MAP).to_pandas(types_mapper=pd.ArrowDtype),
    "entries": each(lambda cell: np.array([{"key": k, "value": w} for k, w in cell.items()])),
}


@pytest.mark.parametrize("form", FORMS)
def test_weights_survive_storage_and_printing(one, form):
    column = FORMS[form](CELLS)
    assert weighed(one, column) == [EXPECTED]
    printed = [cell and str(cell) for cell in [*map(str, column.tolist()[:-1]), None]]
    assert weighed(one, printed) == [EXPECTED]


def test_weights_are_none_if_all_are_1(one):
    linked = TableLinker(one).link(pd.DataFrame({"dx": [{"4280": 1, "486": 0}, "486"]}))
    assert linked.columns[0].weights is None
    assert linked.codes_per_row.tolist() == [1, 1]


def test_any_number_is_a_weight_and_0_is_absent(one):
    cell = {"4280": Decimal("1.5"), "486": True, "junk": 0}
    assert weighed(one, [cell]) == [[{"428.0": 1.5, "486": 1}]]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("pool", [False, True])
@pytest.mark.filterwarnings("ignore::ontokit.OntokitWarning")
def test_repeats_against_a_loop(one, seed, pool):
    random = np.random.default_rng(seed)
    ids = {"4280": "428.0", "428.0": "428.0", "486": "486", "4019": "401.9", "junk1": None}
    keys = np.sort(np.r_[:12, random.integers(12, size=18)])
    table, plain, given = {"a": [], "b": []}, set(), Counter()
    for number, cells in enumerate(table.values()):
        for key in keys.tolist():
            codes = random.choice(list(ids), random.integers(4), replace=False).tolist()
            at = (0 if pool else number, key)
            if (kind := random.integers(4)) < 2:
                cells.append(";".join(codes) if kind else codes)
                plain |= {(*at, ids[code]) for code in codes}
                continue
            cell = {code: int(random.integers(4)) for code in codes}
            cells.append(cell if kind == 2 else str(cell))
            for code, weight in cell.items():
                given[(*at, ids[code])] += weight
    expected = [[{} for _ in range(12)] for _ in range(1 if pool else 2)]
    for (column, row, concept), weight in (given + Counter(plain)).items():
        if concept:
            expected[column][row][concept] = weight
    frame = pd.DataFrame({**table, KEY: keys})
    assert weighed(one, frame, pool=pool, on_unmatched="ignore") == expected


@pytest.mark.parametrize(
    "cell",
    [
        *({"486": weight} for weight in (-1, np.nan, np.inf, pd.NA, "2", [1])),
        [("486", None)],
        "{'486': -1}",
        "{'486': nan}",
        '{"486": "2"}',
        "{'486': 2.0, '42",
    ],
)
def test_a_bad_weight_is_an_error_with_its_place(one, cell):
    with pytest.raises(LinkError, match=r"row 1, column 'dx': .*486.* weight"):
        weighed(one, [{"4280": 1, "4019": 0}, cell], on_unmatched="ignore")


@pytest.mark.parametrize("cell", [{389: 2}, "{389: 2}"])
def test_a_numeric_key_is_refused(one, cell):
    with pytest.raises(LinkError, match="row 0, column 'dx': 389 is a number"):
        weighed(one, [cell])


def test_a_printed_set_of_ids_with_colons_is_no_dict():
    edges = pd.DataFrame({"code": ["X:1", "X:2"], "parent": "X:0"})
    sources = {None: ontokit.load(edges).poset}
    assert weighed(sources, ["{X:1,X:2}", "{'X:1', 'X:2'}"]) == [[{"X:1": 1, "X:2": 1}] * 2]


def test_words_have_weights():
    class Words:
        def covers(self, words):
            return [word != "junk" for word in words]

    cells = [{"cat's": 2, "junk": 5}, json.dumps({"café": 3}), str({"cat's": 4}), "café"]
    found = weighed({None: Words()}, cells, on_unmatched="ignore")
    assert found == [[{"cat's": 2}, {"café": 3}, {"cat's": 4}, {"café": 1}]]


def test_sets_warn_that_they_have_no_weights(icd):
    with pytest.warns(OntokitWarning, match="each code counts once"):
        link_cells(icd.poset, [pd.Series(CELLS)], pool=True, groups=None, on_unmatched="error")


def test_each_equivalent_takes_the_weight(both):
    cells = [{"I10": 2}, {"4019": 0.5}, "I10", "4019"]
    table = pd.DataFrame({"dx": cells, "v": [10, 9, 10, 9], KEY: [0, 0, 1, 1]})
    assert weighed(both, table, version_column="v", map_to="9") == [
        [{"401.0": 2, "401.1": 2, "401.9": 2 + 0.5}, {"401.0": 1, "401.1": 1, "401.9": 1}]
    ]


@pytest.mark.parametrize(
    "cell",
    [
        ["9=E030", "10=E030"],
        {"9=E030": 1, "ICD-10=E03.0": 1},
        "['9=E030', '10=E030']",
        "['9=E030' '10=E030']",
        "{9=E030,10=E030}",
        "9=E030|10=E030",
        "9=E030, 10=E030",
        "9=E030 10=Congenital hypothyroidism with diffuse goiter",
    ],
)
@pytest.mark.parametrize("version_column", [None, "v"])
def test_each_code_may_have_its_own_version(both, cell, version_column):
    found = weighed(both, [cell, "[]", "{}", None, " "], version_column=version_column)
    assert found == [[{"E030": 1}, {}, {}, {}, {}], [{"E03.0": 1}, {}, {}, {}, {}]]


def test_the_column_gives_the_version_of_codes_with_no_prefix(both):
    table = pd.DataFrame({"dx": ["4280/10=E119", {"9=486": 2}], "v": [9, None]})
    assert weighed(both, table, version_column="v", delimiter="/") == [
        [{"428.0": 1}, {"486": 2}],
        [{"E11.9": 1}, {}],
    ]
    with pytest.raises(LinkError, match="row 1, column 'v': the row has a code, but no version"):
        weighed(both, table.assign(dx=["4280", "9=486;4280"]), version_column="v")


@pytest.mark.parametrize("code", ["486", "11=486"])
def test_a_code_with_no_known_prefix_needs_the_column(both, code):
    cells = ["9=4280", ["10=I10", code]]
    with pytest.raises(OptionError, match=f"need version_column=.*'{code}' in row 1, column 'dx'"):
        weighed(both, cells, on_unmatched="ignore")
    with pytest.raises(OptionError, match="X has no column 'v' of versions"):
        weighed(both, cells, version_column="v")


def test_a_prefix_needs_sources_by_version(one):
    with pytest.raises(LinkError, match="'9=4280' starts with a version"):
        weighed(one, ["9=4280"])
