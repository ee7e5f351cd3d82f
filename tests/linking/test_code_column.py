"""Rolling up, flagging and counting columns of codes."""

import io
import pickle
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone

import ontokit
from ontokit import CodeColumn, OntokitWarning, OptionError, Poset
from ontokit.linking.levels import named_levels
from ontokit.poset.build import build
from ontokit.poset.draft import Draft
from tests.helpers import pairs, poset


def values(series):
    return [None if value is None or value != value else value for value in series.tolist()]


@st.composite
def cases(draw):
    """A hierarchy in which some concepts are at a named level, rows of codes, and some branches."""
    names = draw(st.permutations([f"c{n}" for n in range(draw(st.integers(1, 10)))]))
    parents = {names[0]: []}
    for name in names[1:]:
        parents[name] = draw(st.lists(st.sampled_from(list(parents)), max_size=3, unique=True))
    row = st.tuples(st.sampled_from([*names, None]), st.integers(0, 3))
    targets = draw(st.lists(st.sampled_from(names), min_size=1, max_size=5, unique=True))
    return parents, draw(st.lists(row, max_size=12)), targets


@settings(max_examples=40, deadline=None)
@given(cases())
def test_random_hierarchies_match_a_naive_version(case):
    parents, rows, targets = case
    draft = Draft.from_ids([(c, p) for c in parents for p in parents[c]], parents, {})
    iris = Poset(*build(draft)[:3]).iri
    draft.level_names.update({iris(target): "rank" for target in targets})
    order = Poset(*build(draft)[:3])
    codes, keys = [code for code, _ in rows], [key for _, key in rows]
    column = CodeColumn(order, codes)

    def above(code):
        return set() if code is None else {code}.union(*map(above, parents[code]))

    def narrowest(found):
        return [a for a in found if not any(a != b and a in above(b) for b in found)]

    def check(to, every, lowest):
        assert column.roll_up(to, several="all").tolist() == every
        assert values(column.roll_up(to, several="first")) == [next(iter(x), None) for x in lowest]
        counted = column.count(to, keys).query("rows > 0")
        inside = {
            name: [key for key, found in zip(keys, every, strict=True) if name in found]
            for name in set().union(*every)
        }
        assert {row.concept: (row.rows, row.groups) for row in counted.itertuples()} == {
            name: (len(found), len(set(found))) for name, found in inside.items()
        }

    listed = [[target for target in targets if target in above(code)] for code in codes]
    check(targets, listed, list(map(narrowest, listed)))
    ranked = [sorted(narrowest(found)) for found in listed]
    check("rank", ranked, ranked)
    depth = order.depth(targets[0])
    level = [sorted(a for a in above(code) if order.depth(a) == depth) for code in codes]
    check(depth, level, level)
    assert column.under(targets).tolist() == list(map(bool, listed))
    assert dict(column.count()[["concept", "rows"]].to_numpy()) == {
        name: n for name in parents if (n := sum(name in above(code) for code in codes))
    }


@pytest.mark.parametrize(
    ("name", "chapters", "category", "blockless"),
    [
        ("icd9cm", 19, r"E849|E?V?\d+", r"28\d|7[45]\d|538"),
        ("icd9cm-procedures", 18, r"\d\d", None),
        ("icd10cm", 22, "...", "$"),
    ],
)
def test_every_built_in_code_has_its_levels(name, chapters, category, blockless):
    order = ontokit.load(name).poset
    codes = pd.Series([code for code in order if "-" not in code])
    column, heads = CodeColumn(order, codes), codes.str.extract(f"^({category})")[0]
    assert column.roll_up("category").str.partition("-")[0].tolist() == heads.tolist()
    assert column.roll_up("chapter").nunique(dropna=False) == chapters
    assert len(named_levels(order)["chapter"]) == chapters
    if blockless:
        blocks = column.roll_up("block")
        assert blocks.isna().tolist() == heads.str.match(blockless).tolist()
        for head, block in set(zip(heads[blocks.notna()], blocks.dropna(), strict=True)):
            assert head == "E849" or order.parents(head) == [block]


def test_levels(icd):
    codes = ["29281", "8208", "2859", "V3000", "E8490", "428", "390-459.99", None]
    assert values(icd.roll_up(codes, "Block")) == [
        *("290-294.99", "820-829.99", None, "V30-V39.99", "E849-E849.9", "420-429.99", None, None)
    ]
    assert icd.roll_up("4280", "category", labels=True) == "Heart failure"
    assert icd.roll_up("2859", "block") is None
    part = ontokit.load("icd9cm", root="390-459.99")
    assert part.roll_up("4280", "chapter") == "390-459.99"


def test_ranges_are_branches_and_the_narrowest_wins(icd):
    branches = ["390-459", "410-414", "4280", "428.x", "V42"]
    codes = ["41401", "4280", "4281", "4019", "486"]
    assert values(icd.roll_up(codes, branches)) == ["410-414", "428.0", "428.x", "390-459", None]
    assert dict(icd.count(codes, branches)[["concept", "rows"]].to_numpy()) == {
        "390-459": 4,
        "428.x": 2,
        "410-414": 1,
        "428.0": 1,
        "V42": 0,
    }


def test_several_parents_are_never_chosen_in_silence():
    column = CodeColumn(poset("dog<pet dog<canine wolf<canine"), ["wolf", "dog"])
    with pytest.warns(OntokitWarning, match="1 row. At row 1, 'dog' lies in 'pet', 'canine'"):
        assert column.roll_up(["pet", "canine"]).tolist() == ["canine", "pet"]


def test_a_loaded_slim_stands_for_its_concepts():
    slim = ontokit.load(pd.DataFrame(pairs("pet<animal"), columns=["id", "parent"]))
    column = CodeColumn(poset("dog<pet pet<animal animal<thing"), ["dog", "thing"])
    assert column.roll_up(slim, several="all").tolist() == [["animal", "pet"], []]
    assert column.under(slim).tolist() == [True, False]
    newer = CodeColumn(poset("dog<animal"), "dog")
    with pytest.warns(OntokitWarning, match="Left out 1 of the slim's 2 concepts.*'pet'"):
        assert (newer.roll_up(slim), newer.under([slim])) == ("animal", True)
    with pytest.raises(ontokit.UnknownConceptError, match="has none of the concepts"):
        CodeColumn(poset("oak<tree"), "oak").roll_up(slim)


def test_a_concept_may_stand_at_several_levels():
    rows = [("sky", "", "1"), ("stars", "sky", "2"), ("sun", "sky|stars", "2|3")]
    rows += [("flares", "sun", "3|4")]
    sky = ontokit.load(pd.DataFrame(rows, columns=["id", "parent", "named_level"]))
    assert sky.roll_up("flares", "2", several="all") == ["stars", "sun"]
    assert sky.roll_up(["flares", "sun"], "3").tolist() == ["flares", "sun"]


def test_the_result_is_of_the_columns_kind(icd):
    codes = pd.Series(["4280", None, "486"], index=[7, 7, 2], name="dx", dtype="category")
    expected = pd.Series([True, False, False], index=[7, 7, 2], name="dx")
    pd.testing.assert_series_equal(icd.under(codes, "428"), expected)
    assert icd.roll_up(codes, 4).index.tolist() == [7, 7, 2]
    frame = pl.DataFrame({"dx": ["4280", None, "486"]})
    assert frame.filter(icd.under(frame["dx"], "428"))["dx"].to_list() == ["4280"]
    assert icd.roll_up(frame["dx"], "category").to_list() == ["428", None, "486"]
    assert icd.roll_up(frame["dx"], ["428"], several="all").to_list() == [["428"], [], []]
    assert icd.under("4280", "428") is True
    assert icd.under([["486", "4280"], "486;4019"], "428").tolist() == [True, False]


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.from_pandas, np.asarray])
def test_a_row_of_a_wide_table_has_the_codes_of_all_its_columns(icd, kind):
    table = pd.DataFrame({"dx1": ["4280", "486", None], "dx2": ["4281", "4019", None]})
    assert list(icd.under(kind(table), "401")) == [False, True, False]
    found = icd.roll_up(kind(table), "category", several="all")
    assert list(map(list, found)) == [["428"], ["401", "486"], []]
    assert icd.count(kind(table), ["428"])["rows"].tolist() == [1]
    assert list(icd.roll_up(kind(table[["dx2"]]), "category"))[:2] == ["428", "401"]
    with pytest.raises(OptionError, match="one column at a time"):
        icd.roll_up(kind(table), "category")
    with pytest.raises(ontokit.LinkError, match=r"row 1, column ('dx2'|1)"):
        icd.under(kind(table.replace("4019", "40199")), "428")


def test_a_wide_table_of_mixed_versions():
    sources = {9: poset("a<b c<d"), 10: poset("a<d c<b")}
    table = pd.DataFrame({"dx1": ["d", "d", None], "dx2": ["a", "a", "c"]}, index=[5, 5, 1])
    found = CodeColumn(sources, table, [9, 10, 10]).under({9: "b", 10: "b"})
    assert found.equals(pd.Series([True, False, True], index=[5, 5, 1]))


def test_a_set_of_branches_has_a_fixed_order():
    tops = {f"top{n:02}" for n in range(20)}
    column = CodeColumn(poset(" ".join(f"a<{top}" for top in tops)), "a")
    assert column.roll_up(tops, several="all") == sorted(tops)


def test_an_unknown_code_never_passes_in_silence(icd):
    codes = pd.Series(["4280", "42899"], name="dx")
    for method, to in ((icd.roll_up, "block"), (icd.under, "428"), (icd.count, None)):
        with pytest.raises(ontokit.LinkError, match="row 1, column 'dx': '42899' matches no"):
            method(codes, to)
    for choice, flags in (("ignore", [True, False]), ("ancestor", [True, True])):
        with pytest.warns(OntokitWarning) as caught:
            assert icd.under(codes, "428", on_unmatched=choice).tolist() == flags
        assert "1 of 2 codes, which link to no concept: '42899'" in str(caught[-1].message)
    with pytest.raises(ontokit.LinkError, match="leading zeros"):
        icd.under([428.0], "428")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: c.roll_up("chapters"), "The levels are 'chapter', 'block', 'category'"),
        (lambda c: c.roll_up(0), "depths run from 1 to 7"),
        (lambda c: c.roll_up(428), "Give concepts as a list"),
        (lambda c: c.roll_up(2.5), "whole number"),
        (lambda c: c.roll_up(True), "whole number"),
        (lambda c: c.roll_up(None), "Give a named level"),
        (lambda c: c.roll_up([["428"]]), "A branch is one"),
        (lambda c: c.roll_up(2, several="any"), "several"),
        (lambda c: c.under([]), "is empty"),
        (lambda c: c.count(groups=[1]), "2 codes, but 1 groups"),
        (lambda c: c.count(groups=["a", None]), "row 1: the row has no group"),
    ],
)
def test_bad_arguments(icd, call, message):
    with pytest.raises(OptionError, match=message):
        call(CodeColumn(icd, ["4280", "486"]))


def test_mixed_versions():
    codes, versions = ["V420", "V420XXA", "4280", "I509", None], [9, "ICD-10", 9, 10, None]
    column = CodeColumn("icd", codes, versions)
    chapters = ["V01-V91.99", "V00-Y99", "390-459.99", "I00-I99", None]
    assert values(column.roll_up("chapter")) == chapters
    for concepts in (["9=V42.x", "I50"], {9: "V42.x", 10: ["I50"]}):
        assert column.under(concepts).tolist() == [True, False, False, True, False]
    counts = column.count("category").query("concept == 'V42'")
    assert counts[["version", "rows"]].to_numpy().tolist() == [["9", 1], ["10", 1]]
    with pytest.raises(ontokit.AmbiguousConceptError, match=re.escape("as in '9=V42.x'")):
        column.under("V42.x")
    with pytest.raises(ontokit.UnknownConceptError, match=r"version 9: .* In version 10: "):
        column.under("428.7")
    with pytest.warns(OntokitWarning, match="No concept was given for version 10"):
        column.under("428")
    with pytest.raises(OptionError, match="versions="):
        CodeColumn("icd", codes)
    with pytest.raises(OptionError, match="versions="):
        CodeColumn("icd9cm", codes, versions)


def test_mapping_to_one_version_counts_a_patient_once():
    column = CodeColumn("icd", ["4280", "I509", "I10"], [9, 10, 10], map_to=9)
    counts = column.count("chapter", ["ann", "ann", "bo"])
    assert counts[["concept", "rows", "groups"]].to_numpy().tolist() == [["390-459.99", 3, 2]]


def test_an_ontology_holds_its_concepts(icd):
    assert ("428.0" in icd, "4280" in icd, "428.7" in icd, None in icd) == (
        True,
        True,
        False,
        False,
    )
    assert icd["428"][:5] == ("428", "Heart failure", "category", 4, ["420-429.99"])
    with pytest.raises(ontokit.UnknownConceptError):
        icd["428.7"]
    table = icd.to_frame()
    assert table["id"].tolist() == list(icd) == icd.poset.concepts
    assert table.set_index("id").loc["428", "children"] == icd.poset.children("428")


def test_an_ontology_is_still_one_value():
    pets = ontokit.load(pd.DataFrame(pairs("dog<pet cat<pet"), columns=["id", "parent"]))
    assert bool(pets)
    assert list(ontokit.load([pets])) == list(pets)
    assert len(pets) == len(pickle.loads(pickle.dumps(pets))) == 3
    assert clone(ontokit.HierarchyEncoder(pets)).get_params()["source"] is pets
    assert np.array([pets, pets]).shape == (2,)
    assert np.array([pets, pets])[0] is pets
    assert pd.DataFrame({"n": [1, 2, 3]}).assign(source=pets)["source"][0] is pets
    for call in (
        lambda: ontokit.load("icd9cm", root=pets),
        lambda: pets.link(pets),
        lambda: ontokit.HierarchyEncoder(pets).fit(pets),
        lambda: ontokit.Annotator(pets).annotate(pets),
    ):
        with pytest.raises(OptionError):
            call()


def test_the_command_takes_several_columns(cli, write):
    common = "roll-up", "icd9cm", write("dx.csv", "dx1,dx2\n486,4280\n486,\n"), "-c", "dx1..dx2"
    assert cli(*common, "--under", "428").out.split() == ["dx1,dx2,under", "486,4280,1", "486,,0"]
    assert "--several all" in cli(*common, "--to", "chapter").err


def test_the_command(cli, write):
    rows = "p,icd_code,icd_version\nann,4280,9\nann,I509,10\nbo,V420,9\nbo,,\n"
    common = "roll-up", "icd", write("dx.csv", rows), "-c", "icd_code"

    def table(*more):
        run = cli(*common, *more)
        assert run.status == 0, run.err
        return pd.read_csv(io.StringIO(run.out), dtype=str, keep_default_na=False)

    found = table("--to", "category", "--under", "428.x", "--under", "I50")
    assert found["category"].tolist() == ["428", "I50", "V42", ""]
    assert found["category_label"][0] == "Heart failure"
    assert found["under"].tolist() == ["1", "1", "0", "0"]
    listed = write("branches.txt", "\ufeff428\r\n\r\n390-459\r\n".encode())
    found = table("--branch-file", listed, "--map-to", 9, "--several", "all")
    assert found["branch"].tolist() == ["428|390-459", "428|390-459", "", ""]
    found = table("--to", 2, "--map-to", 9, "--count", "--group-by", "p")
    assert found.loc[0, ["concept", "rows", "groups"]].tolist() == ["390-459.99", "2", "1"]
    assert "Give concepts with --branch." in cli(*common, "--to", 428).err
    for wrong in ([], ["--to", 2, "--branch", "428"], ["--to", 2, "--group-by", "p"]):
        assert cli(*common, *wrong).status == 1


def test_a_code_that_a_code_set_excludes_is_in_none_of_its_branches(icd):
    rhythm = ontokit.CodeSet(icd, "427.3", exclude="427.32")
    column = CodeColumn(icd, ["42731", "42732"])
    assert values(column.roll_up(rhythm)) == ["427.31", None]
    assert values(column.roll_up([rhythm, "427"])) == ["427.31", "427"]
    assert values(column.roll_up([rhythm, "4273"])) == ["427.31", "427.3"]
    assert column.roll_up(rhythm, several="all").tolist() == [["427.3", "427.31"], []]
    assert column.count(rhythm)["rows"].tolist() == [1, 1]


def test_a_code_set_of_another_hierarchy_is_no_list_of_branches(icd):
    with pytest.raises(ontokit.UnknownConceptError, match="another hierarchy"):
        CodeColumn(poset("V42.0<V42"), ["V42.0"]).roll_up(ontokit.CodeSet(icd, "V42.0"))


def test_a_second_column_in_another_order_is_refused(icd):
    rows = pd.DataFrame({"dx": ["4280", "486", "4281"], "patient": ["a", "b", "a"]})
    codes = rows.dx.sort_values()
    with pytest.raises(OptionError, match="different orders"):
        icd.count(codes, ["428"], groups=rows.patient)
    assert icd.count(codes, ["428"], groups=["a", "a", "b"])["groups"].tolist() == [1]


def test_the_procedures_beside_their_category_are_under_it():
    procedures = ontokit.load("icd9cm-procedures")
    column = CodeColumn(procedures, ["0066", "0001", "0109"])
    assert column.under("00").tolist() == [True, True, False]
    assert values(column.roll_up(["00"])) == ["00", "00", None]
    assert column.count(ontokit.CodeSet(procedures, "00", exclude="00.0"))["rows"].max() == 1
