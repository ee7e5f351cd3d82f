"""Linking a table with no encoder."""

import pandas as pd
import pytest

import ontokit
from ontokit import LinkError, OntokitWarning, OptionError
from ontokit.linking.table_linker import KEY, TableLinker

TABLE = pd.DataFrame({"dx1": ["4280", "486;4280", None], "dx2": ["486", "428.0", None]})
MIXED = pd.DataFrame({"dx": ["4280", "E119", "486"], "v": [9, "ICD-10", "09"]})


@pytest.fixture(scope="module")
def one(icd):
    return {None: icd.poset}


@pytest.fixture(scope="module")
def both(icd):
    return {"9": icd.poset, "10": ontokit.load("icd10cm").poset}


def ids(linked, sources):
    """The sorted ids of each row, by variable and version."""
    return {
        (c.variable, c.version): [
            sorted(sources[c.version].names.ids_of(c.bags.row(n))) for n in range(c.bags.length)
        ]
        for c in linked.columns
    }


def test_each_column_is_a_variable(one):
    linked = TableLinker(one).link(TABLE.set_axis(["a", "b", "c"]))
    assert ids(linked, one) == {
        ("dx1", None): [["428.0"], ["428.0", "486"], []],
        ("dx2", None): [["486"], ["428.0"], []],
    }
    assert linked.ids.tolist() == ["a", "b", "c"]
    assert linked.codes_per_row.tolist() == [1 + 1, 2 + 1, 0]


@pytest.mark.parametrize(("names", "variable"), [(["dx1", "dx2"], "dx"), (["a", "b"], "code")])
def test_a_pool_has_each_concept_once(one, names, variable):
    linked = TableLinker(one, pool=True).link(TABLE.set_axis(names, axis=1))
    assert ids(linked, one) == {(variable, None): [["428.0", "486"], ["428.0", "486"], []]}


def test_rows_with_one_key_become_one_row(one):
    table = pd.DataFrame({"dx": ["486", "4019", "4280", None], KEY: ["q", "p", "q", "r"]})
    linked = TableLinker(one).link(table)
    assert linked.ids.tolist() == ["q", "p", "r"]
    assert ids(linked, one) == {("dx", None): [["428.0", "486"], ["401.9"], []]}
    assert list(linked.header.columns) == ["dx"]


def test_each_row_links_to_its_version(both):
    linker = TableLinker(both, version_column="v")
    assert ids(linker.link(MIXED), both) == {
        ("dx", "9"): [["428.0"], [], ["486"]],
        ("dx", "10"): [[], ["E11.9"], []],
    }
    grouped = linker.link(MIXED.assign(**{KEY: ["p", "p", "q"]}))
    assert ids(grouped, both) == {("dx", "9"): [["428.0"], ["486"]], ("dx", "10"): [["E11.9"], []]}


def test_map_to_leaves_one_version(both):
    linked = TableLinker(both, version_column="v", map_to="9").link(MIXED)
    assert ids(linked, both) == {("dx", "9"): [["428.0"], ["250.00"], ["486"]]}


def test_versions_must_be_named_and_known(both):
    with pytest.raises(OptionError, match="need version_column"):
        TableLinker(both).link(MIXED[["dx"]])
    with pytest.raises(LinkError, match="row 1, column 'v': the version 11 has no source"):
        TableLinker(both, version_column="v").link(MIXED.assign(v=[9, 11, 9]))


def test_an_unmatched_code_is_an_error_that_gives_its_cell(one):
    with pytest.raises(LinkError, match="row 1, column 'dx2': 'junk' matches no concept"):
        TableLinker(one).link(TABLE.assign(dx2=["486", "junk", None]))


def test_the_summaries_of_two_halves_add_up_to_that_of_the_whole(one):
    codes = list(one[None].names.ids[5000:5030])  # Enough that one failure raises no doubt.
    table = pd.DataFrame({"dx": [*codes[:15], "junk", None, *codes[15:], "junk", "486;junk"]})
    link = TableLinker(one, on_unmatched="ignore").link
    whole, first, second = (link(part).summary for part in (table, table[:17], table[17:]))
    assert first + second == whole
    assert (whole.codes, whole.linked) == (30 + 4, 30 + 1)
    assert whole.unmatched == {("junk", "unmatched", None): 3}
    with pytest.warns(OntokitWarning, match="Ignored 3 of 34 codes"):
        whole.warn()
