import pickle
import re

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.utils import estimator_checks

import ontokit
from ontokit import CodeSet, FileError, GroupEncoder, LinkError, OntokitWarning, OptionError, Poset
from ontokit.embedding.encoder_files import read_encoder, write_encoder
from ontokit.linking.entries import flatten
from ontokit.terminologies.groupers import read_grouper
from tests.helpers import FIXTURES


def frame(encoder, X):
    rows = encoder.set_output(transform="pandas").fit_transform(X)
    return rows.rename(columns=lambda name: name.partition("_")[2])


def flags(encoder, X):
    return [" ".join(row.index[row > 0]) for _, row in frame(encoder, X).iterrows()]


@pytest.fixture(scope="module")
def nhds(data):
    columns = [f"dx{n:02}" for n in range(1, 16)]
    return pd.read_csv(data / "clinical/nhds2010.csv.gz", dtype=str, usecols=columns)


@pytest.mark.parametrize("name", ["charlson", "elixhauser"])
def test_flags_equal_those_of_r_on_every_row(name, icd, data, nhds):
    expected = pd.read_csv(data / f"groupers/oracle_nhds_{name}_icd9_quan.csv.gz", index_col="id")
    found = frame(GroupEncoder(icd, name, pool=True), nhds.loc[expected.index])
    assert found.columns.tolist() == expected.columns.tolist()
    np.testing.assert_array_equal(found, expected)


def test_dense_and_sparse_scores_equal_a_plain_sum(icd, nhds):
    encoder = GroupEncoder(icd, "elixhauser", scores=True, pool=True)
    rows = frame(clone(encoder), table := nhds[:5000])
    groups, _ = read_grouper("elixhauser")
    counted = rows[groups.names].copy()
    for mild, severe in [("hypunc", "hypc"), ("diabunc", "diabc"), ("solidtum", "metacanc")]:
        counted.loc[rows[severe] == 1, mild] = 0
    expected = (counted * groups.scores["van_walraven"]).sum(axis=1)
    np.testing.assert_array_equal(rows.van_walraven_score, expected)
    sparse = encoder.set_params(sparse_output=True).fit_transform(table)
    np.testing.assert_array_equal(sparse.toarray(), rows)


def test_ccs_agrees_with_ahrqs_multi_level_file(data):
    """A label there ends with the single-level category, as in "Tuberculosis [1.]"."""
    table = pd.read_csv(data / "groupers/ccs_multi_dx_tool_2015.csv.gz", dtype=str)
    labels = table.iloc[:, 2::2].sum(axis=1)
    expected = labels.str.findall(r"\[(\d+)\.?\]").str[0].dropna()
    groups, lists = read_grouper("ccs")
    codes = table.iloc[expected.index, 0].str.strip("' ")
    found = [[groups.names[n] for n in lists["icd9cm"].groups_of(code)] for code in codes]
    assert len(expected) == (table.iloc[:, 1] != "'18'").sum()  # Chapter 18 names no category.
    assert found == [[group] for group in expected]


def test_ccsr_has_one_of_ahrqs_categories_for_every_code(data):
    table = pd.read_csv(data / "groupers/ccsr_dx_v2023_1.csv.gz", dtype=str)
    groups, lists = read_grouper("ccsr")
    found = {(code, groups.names[n]) for code, (n,) in lists["icd10cm"].entries.items()}
    assert found < set(zip(table["ICD-10-CM Code"], table["CCSR Category"], strict=True))
    assert len(found) == table["ICD-10-CM Code"].nunique()


def test_a_score_leaves_out_the_mild_form_and_the_flag_stays(icd):
    cells = ["5712;5722", "5712", "25000;25040;1629;1970", "042;410.01", None]
    rows = frame(GroupEncoder(icd, "charlson", scores=True), cells)
    assert rows.charlson_score.tolist() == [3, 1, 2 + 6, 6 + 1, 0]
    assert rows.quan_score.tolist() == [4, 2, 1 + 6, 4 + 0, 0]
    assert (rows.mld[0], rows.diab[2], rows.canc[2]) == (1, 1, 1)
    rows = frame(GroupEncoder(icd, "elixhauser", scores=True), ["1629;1970", "1629;27800", "3040"])
    assert rows.van_walraven_score.tolist() == [12, 4 - 4, -7]


def test_a_code_may_be_in_two_groups_and_a_block_is_in_none(icd):
    cells = ["40403", "410-414.99", "250", {"4280": 0, "412": 0.5}]
    assert flags(GroupEncoder(icd, "charlson"), cells) == ["chf rend", "", "", "mi"]
    assert flags(GroupEncoder(icd, "elixhauser"), ["40201"]) == ["chf hypc"]


@pytest.mark.filterwarnings("ignore:.*(the matches are suspect|look like WHO)")
@pytest.mark.parametrize("on_unmatched", ["error", "ancestor", "ignore"])
def test_a_code_that_only_the_list_knows_gets_its_flag(on_unmatched):
    cells = ["B21.0", "f00.1*", "E10.7", "E149,I982", "I50.9", "043.1"]
    table = pd.DataFrame({"dx": cells, "v": [10] * 5 + [9]})
    encoder = GroupEncoder("icd", "charlson", version_column="v", on_unmatched=on_unmatched)
    with pytest.warns(OntokitWarning, match="Grouped by their prefixes 6 of 7 codes"):
        assert flags(encoder, table) == ["aids", "dementia", "diabwc", "diab msld", "chf", "aids"]
    assert ["B21.0", "listed", "B21", 1] in encoder.unmatched_.to_numpy().tolist()
    with pytest.warns(OntokitWarning, match="prefixes"):
        assert encoder.explain(table[:1]).concept.tolist() == ["B21"]


@pytest.mark.parametrize("value", ["4280000", "428 days", "0009"])
def test_other_unknown_values_are_refused(icd, value):
    with pytest.raises(LinkError, match="matches no concept"):
        GroupEncoder(icd, "charlson").fit(["486", value])


def test_another_edition_of_icd_10_is_recognised():
    listed = read_grouper("charlson")[1]["icd10cm"].entries
    edges = [(code[:3], "top") for code in listed if len(code) > 2] + [("B21.0", "B21")]
    assert flags(GroupEncoder(Poset.from_edges(set(edges)), "charlson"), ["B210"]) == ["aids"]


@pytest.mark.parametrize("source", ["icd9cm-procedures", Poset.from_edges([("428", "42")])])
def test_other_hierarchies_are_refused(source):
    with pytest.raises(OptionError, match="groups ICD-9-CM diagnoses and ICD-10-CM"):
        GroupEncoder(source, "charlson").fit(["428"])


def test_ccs_places_new_and_general_codes_where_it_can_and_warns_of_the_rest():
    cells = ["9=4280", "10=I50.9", "10=I48.11", "9=428", "10=U07.1", "9=250"]
    with pytest.warns(OntokitWarning) as caught:
        assert flags(GroupEncoder("icd", "ccs"), cells) == ["108", "108", "106", "108", "", ""]
    assert [re.search("'(.*?)'", str(w.message))[1] for w in caught] == ["250", "U07.1"]


def test_ccsr_says_what_it_lacks():
    cells = ["9=4280", "10=A00.0"]
    with pytest.warns(OntokitWarning, match="only the first category"):
        assert flags(GroupEncoder("icd", "ccsr", map_to="10"), cells) == ["CIR019", "DIG001"]
    with pytest.warns(OntokitWarning), pytest.raises(LinkError, match="version 9.*map_to='10'"):
        GroupEncoder("icd", "ccsr").fit_transform(cells)


WIDE = """\
'ICD-10-CM CODE','ICD-10-CM CODE DESCRIPTION','Default CCSR CATEGORY IP','CCSR CATEGORY 1',\
'CCSR CATEGORY 1 DESCRIPTION','CCSR CATEGORY 2','CCSR CATEGORY 2 DESCRIPTION'
'I110',"One, with a comma",'ZZZ009','BBB002',Second,'AAA001',"First, too"
'I509',Another,'ZZZ009','AAA001',"First, too",' ',
"""
LONG = """\
ICD-10-CM Code,CCSR Category,CCSR Category Description
I110,BBB002,Second
I110,AAA001,"First, too"
I509,AAA001,"First, too"
"""


@pytest.mark.parametrize("text", [WIDE, LONG], ids=["wide", "long"])
def test_ahrqs_own_file_gives_all_the_categories(text, write):
    encoder = GroupEncoder("icd10cm", write("DXCCSR.csv", text))
    assert flags(encoder, ["I11.0", "I50.9"]) == ["AAA001 BBB002", "AAA001"]
    assert encoder.features_.label.tolist() == ["First, too", "Second"]


def test_own_groups(icd, write):
    groups = {"heart": ["410-414", "428.x"], "af": "427.31", "dm": CodeSet(icd, "250", "250.4")}
    cells = ["4139", "42731;4280", "25000", "25040", "250"]
    assert flags(GroupEncoder(icd, groups), cells) == ["heart", "heart af", "dm", "", "dm"]
    path = write("groups.csv", "Group,Code\nheart,410-414\ninfection,008.45\nheart,428.x\n")
    assert flags(GroupEncoder(icd, path), ["4280", "00845"]) == ["heart", "infection"]
    with pytest.raises(FileError, match=r"gap\.csv.*line 3"):
        GroupEncoder(icd, write("gap.csv", "group,code\na,428\nb,\n")).fit(cells)


def test_a_file_of_saved_code_sets_keeps_their_exclusions(icd, tmp_path, write):
    cells = ["25000", "25040", "4280"]
    CodeSet(icd, "250", "250.4").save(path := tmp_path / "dm.xlsx")
    assert flags(GroupEncoder(icd, path), cells) == ["dm", "", ""]
    rows = "dm,250,\nhf,428,include\ndm,250.4,exclude\n"
    both = write("both.csv", f"group,concept,rule\n{rows}")
    assert flags(GroupEncoder(icd, both), cells) == ["dm", "", "hf"]
    with pytest.raises(FileError, match="for the column 'rule' to count"):
        GroupEncoder(icd, write("codes.csv", f"group,code,rule\n{rows}")).fit(cells)
    with pytest.raises(OptionError, match="one hierarchy"):
        GroupEncoder("icd", path).fit(["9=4280"])


def test_names_that_differ_only_in_case_draw_a_warning(icd, write):
    with pytest.warns(OntokitWarning, match="'heart' and 'Heart' are two groups"):
        GroupEncoder(icd, write("g.csv", "group,code\nheart,410\nHeart,428\n")).fit(["4280"])


def test_own_groups_with_versions(icd):
    groups = {"hf": [CodeSet(icd, "428"), "I50"], "graft": ["9=V42", "10=Z94"]}
    cells = ["9=4280", "10=I509", "9=V420", "10=V42.0"]
    assert flags(GroupEncoder("icd", groups), cells) == ["hf", "hf", "graft", ""]
    with pytest.warns(OntokitWarning, match="version 10, which cannot flag 'af'"):
        GroupEncoder("icd", groups | {"af": "427.31"}).fit_transform(cells)
    named = GroupEncoder("icd", {"graft": {9: "V42", 10: ["Z94"]}})
    assert flags(pickle.loads(pickle.dumps(named)), cells) == ["", "", "graft", ""]
    with pytest.raises(ontokit.OntokitError, match=r"Group 'graft'.*each of the.*'9=V42'"):
        GroupEncoder("icd", {"graft": "V42"}).fit(cells)


@pytest.mark.parametrize(
    ("groups", "options", "message"),
    [
        ("charlston", {}, "must be one of 'charlson'"),
        ({}, {}, "must be one of"),
        (["428"], {}, "must be one of"),
        ({"a": []}, {}, "Group 'a': it has no codes"),
        ({"a": ["999999"]}, {}, "Group 'a': Unknown concept"),
        ({1: "428", "1": "486"}, {}, "same name"),
        ("ccs", {"scores": True}, "needs groups that have weights"),
        ("charlson", {"scores": "quan"}, "True or False"),
    ],
)
def test_bad_groups(icd, groups, options, message):
    with pytest.raises(ontokit.OntokitError, match=message):
        GroupEncoder(icd, groups, **options).fit(["4280"])


STAYS = pd.DataFrame(
    {"a": ["40403", "486", None], "b": ["4280", "412", None]}, index=["x", "y", "z"]
)


def test_explain_names_the_codes_behind_each_flag(icd):
    encoder = GroupEncoder(icd, "charlson", pool=True).fit(STAYS)
    found = encoder.explain(STAYS)
    assert found[["row", "group", "concept"]].to_numpy().tolist() == [
        ["x", "chf", "404.03"],
        ["x", "chf", "428.0"],
        ["x", "rend", "404.03"],
        ["y", "mi", "412"],
    ]
    assert found.label[3] == "Old myocardial infarction"
    assert encoder.explain(STAYS[2:]).shape == (0, 5)
    unnamed = GroupEncoder(icd, "charlson").fit(STAYS.to_numpy())
    with pytest.warns(UserWarning, match="feature names"):
        assert unnamed.explain(STAYS).variable.tolist() == ["a", "a", "b", "b"]


def test_all_backends_and_containers_agree(icd):
    import dask.dataframe as dd
    import polars as pl

    encoder = GroupEncoder(icd, "charlson", scores=True)
    expected = encoder.fit_transform(STAYS)
    names = encoder.get_feature_names_out()
    assert names[expected[1] > 0].tolist() == ["b_mi", "b_charlson_score"]
    for X in (pl.from_pandas(STAYS), STAYS.astype(object), STAYS.to_numpy().tolist()):
        np.testing.assert_array_equal(clone(encoder).fit_transform(X), expected)
    lazy = clone(encoder).fit_transform(dd.from_pandas(STAYS, npartitions=3))
    np.testing.assert_array_equal(lazy.compute(scheduler="sync"), expected)
    rows = clone(encoder).set_params(sparse_output=True).fit_transform(STAYS)
    assert issparse(rows)
    np.testing.assert_array_equal(rows.toarray(), expected)


@pytest.mark.parametrize("seed", range(5))
def test_text_in_arrow_flattens_as_other_text_does(seed):
    random = np.random.default_rng(seed)
    values = np.array(["4280", "", "é", "a;b", None, None], object)
    parts = [pd.Series(random.choice(values, 8), dtype="string[pyarrow]") for _ in range(4)]
    joined = [pd.concat(parts[:2])[3:], pd.concat(parts[2:])[:-3]]
    columns = [pd.Series([None] * 13, dtype="string[pyarrow]"), *joined]
    fast, slow = flatten(columns), flatten([column.astype(object) for column in columns])
    for field in ("rows", "which", "values", "ends"):
        assert list(getattr(fast, field)) == list(getattr(slow, field))


def test_a_saved_encoder_keeps_its_code_sets_and_one_copy_of_their_hierarchy(icd, tmp_path):
    groups = {"dm": CodeSet(icd, "250", "250.4"), "heart": [CodeSet(icd, "428"), "410-414"]}
    cells, expected = ["25000", "25040", "4139;4280"], [[1, 0], [0, 0], [0, 1]]
    write_encoder(GroupEncoder(icd, groups).fit(cells), path := tmp_path / "encoder.pkl")
    assert path.stat().st_size < 1.1 * len(pickle.dumps(icd.poset))
    assert (encoder := read_encoder(path)).transform(cells).tolist() == expected
    assert clone(encoder).fit_transform(cells).tolist() == expected
    assert encoder.groups["dm"].to_frame().equals(groups["dm"].to_frame())
    unfitted = pickle.loads(pickle.dumps(GroupEncoder("icd9cm", groups)))
    assert unfitted.fit_transform(cells).tolist() == expected


def test_format_1():
    own = read_encoder(FIXTURES / "format-1/group-encoder.pkl")  # Made from a<p b<p p<r c<q.
    assert own.transform(["a", "b", "c"]).tolist() == [[1, 1], [1, 0], [0, 0]]
    assert (own.groups["all"], sorted(own.groups["some"])) == (["r"], ["a", "p"])
    charlson = read_encoder(FIXTURES / "format-1/group-encoder-charlson.pkl")  # On these two codes.
    assert charlson.transform(["25000;25040"])[0, [9, 10, 17, 18]].tolist() == [1, 1, 2, 1]


def test_from_the_shell(cli, write):
    write("t.csv", "stay,dx,icd_version\na,4280,9\na,E1122,10\nb,486,9\n")
    command = "embed", "icd", "t.csv", "-c", "dx", "--group-by", "stay"
    run = cli(*command, "--groups", "charlson", "--scores", "-o", "a.csv", "--save-encoder", "e")
    assert run.status == 0, run.err
    assert ontokit.read_embedding("a.csv").dx_charlson_score.tolist() == [3, 0]
    assert cli(*command, "--encoder", "e", "-o", "b.parquet").status == 0
    assert ontokit.read_embedding("b.parquet").dx_chf.tolist() == [1, 0]
    write("g.csv", "group,code\nlungs,486\nlungs,J18\n")
    assert cli(*command, "--groups", "g.csv", "-o", "c.npz").status == 0
    assert ontokit.read_embedding("c.npz").dx_lungs.tolist() == [0, 1]
    for options, message in [
        (["--groups", "ccs", "--dim", "4"], "does not go with --dim"),
        (["--scores"], "need --groups"),
        (["--groups", "ccs", "--encoder", "e"], "another --groups"),
    ]:
        assert message in cli(*command, *options, "-o", "d.csv").err


def test_a_grouper_is_a_baseline_of_evaluate_outcome(icd):
    codes = [code for code in icd.poset if re.match(r"(410|0[01]\d)\.\d\d$", code)]
    sick = np.array([code.startswith("410") for code in codes])
    table = pd.DataFrame({"dx": codes, "y": sick + np.sin(np.arange(len(codes))) / 20})
    options = {"encodings": ["one-hot", "charlson"], "models": "ridge", "seeds": 2}
    results = ontokit.evaluate_outcome("icd9cm", table, "dx", "y", **options)
    r2 = results.set_index("encoding").r2
    assert r2["charlson"] > 0.9 > 0.1 > r2["one-hot"]
    assert "use ontokit.GroupEncoder('icd9cm', 'charlson')" in results.attrs["recommendation"]


NUMBERS = Poset.from_edges([(str(n), f"group {n % 3}") for n in range(-20, 200)])
CANNOT_APPLY = {
    "check_positive_only_tag_during_fit": "feeds measurements such as 1.65, which name no concept",
    "check_complex_data": "wants its own wording; complex numbers are refused as no codes",
    "check_fit2d_predict1d": "wants 'Reshape your data', but a flat array is a column of codes",
}


@estimator_checks.parametrize_with_checks(
    [GroupEncoder(NUMBERS, {"a": "group 0", "b": ["1", "3"]})],
    expected_failed_checks=lambda _: CANNOT_APPLY,
)
def test_estimator_checks(estimator, check):
    check(estimator)
