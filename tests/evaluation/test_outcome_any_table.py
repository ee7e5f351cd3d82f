"""evaluate_outcome beyond the paper's study: other targets, models, splits and encodings."""

import io
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk
from sklearn.base import BaseEstimator
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.preprocessing import TargetEncoder

import ontokit
from ontokit import FileError, LinkError, OntokitWarning, OptionError, evaluate_outcome
from ontokit.cli.evaluate import TARGET_TYPES
from ontokit.embedding.target import outcome as encoder_outcome
from ontokit.evaluation.outcome import baselines, experiment, features, metrics
from ontokit.evaluation.outcome.data import OutcomeColumns, read_data
from ontokit.evaluation.outcome.encodings import parse_encoding
from ontokit.evaluation.outcome.intervals import Bootstrap
from ontokit.evaluation.outcome.recommendation import recommend
from ontokit.evaluation.outcome.results import Run
from ontokit.evaluation.outcome.splits import Split, split_rows
from ontokit.evaluation.outcome.target import Target
from ontokit.util.arrays import Ragged
from tests.datasets.samples import stays

pytestmark = pytest.mark.filterwarnings("ignore:.*too few (events|rows|groups)")
ALL = experiment.BASELINES + experiment.HIERARCHICAL
QUICK = {"models": "ridge", "encodings": ["none", "one-hot", "ancestors"], "seeds": 2}


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    """Four branches, each with five twigs of twenty leaves."""
    rows = [(f"b{b}", "top") for b in range(4)] + [(f"t{t}", f"b{t // 5}") for t in range(20)]
    rows += [(f"c{c}", f"t{c // 20}") for c in range(400)]
    path = tmp_path_factory.mktemp("tree") / "tree.csv"
    pd.DataFrame(rows, columns=["code", "parent"]).to_csv(path, index=False)
    return ontokit.load(path)


def sales(count=400):
    random = np.random.default_rng(0)
    leaf = random.integers(400, size=count)
    return pd.DataFrame(
        {
            "code": [f"c{c}" for c in leaf],
            "other": random.choice(["c1", "c399", None], count),
            "size": random.normal(size=count),
            "shop": random.choice(["north", "south", None], count),
            "buyer": random.integers(100, size=count),
            "day": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(30, size=count), "D"),
            "y": (leaf // 100 + random.normal(0, 0.5, count)).round(3),
        }
    )


def read(source, table, codes=("code",), group=None, time=None, target_type="auto"):
    columns = OutcomeColumns(codes, None, ["size"], "y", None, ["shop"], group, time)
    return read_data(source, table, columns, None, target_type, [], map_to=None, on_unmatched=None)


class Spy(BaseEstimator):
    seen: ClassVar[list] = []

    def fit(self, X, y):
        self.seen.append(np.column_stack([X, y]))
        return self

    def predict(self, X):
        return np.zeros(len(X))


def test_the_paper_study_gives_what_the_first_release_gave(icd):
    options = {"models": "logistic", "encodings": ["one-hot", "ancestors"], "seeds": 2}
    result = evaluate_outcome(icd, stays(icd), "dx*", "died", numeric="age", **options)
    released = """\
setting,train_size,model,encoding,test_rows,test_events,recall,recall_low,recall_high,auc,auc_low,\
auc_high,average_precision,average_precision_low,average_precision_high,auc_gain,auc_gain_low,\
auc_gain_high
single,474,logistic,one-hot,126,47,0,0,0,.5200,.1031,.9368,.3956,.1040,.6872,0,0,0
single,474,logistic,ancestors,126,47,.9362,.6658,1,.9333,.8172,1,.8957,.6136,1,.4133,-.1196,.9462
multi,480,logistic,one-hot,120,43,.9186,.1799,1,.9411,.5113,1,.9167,.4367,1,0,0,0
multi,480,logistic,ancestors,120,43,.9186,.1799,1,.9390,.4286,1,.9229,.3447,1,-.0021,-.0827,.0785
"""
    expected = pd.read_csv(io.StringIO(released))
    pd.testing.assert_frame_equal(result, expected, check_dtype=False, atol=1e-4)
    advice = result.attrs["recommendation"]
    assert advice.startswith("The hierarchy does not help here")
    assert (
        "never saw, use ontokit.HierarchyEncoder(ontology, method='ancestors', pool=True)" in advice
    )


def test_a_numeric_target_needs_no_options(tree, cli, tmp_path):
    sales().to_csv("t.csv", index=False)
    edges = [(c, p) for c in tree.poset.descendants("top") for p in tree.poset.parents(c)]
    pd.DataFrame(edges, columns=["code", "parent"]).to_csv("tree.csv", index=False)
    run = cli(
        "evaluate", "outcome", "tree.csv", "t.csv", "-c", "code", "--target", "y", "--seeds", 1
    )
    table = pd.read_csv(io.StringIO(run.out), index_col="encoding")
    assert (tuple(table.index), set(table.model), set(table.setting)) == (ALL, {"trees"}, {"multi"})
    assert table.r2["target"] > 0.7 > table.r2["shuffled-target"]
    assert table.r2_gain_low["target"] > 0
    assert run.err.splitlines()[-1].startswith("The hierarchy helps here")
    assert (tmp_path / "learning-curves.png").exists()
    assert TARGET_TYPES == encoder_outcome.TARGET_TYPES


@pytest.mark.parametrize(
    ("values", "given", "expected"),
    [
        ([1, 2, 3], "auto", "multiclass"),
        (["1", "2", "3"], "auto", "multiclass"),
        ([1, 2, 3], "continuous", "continuous"),
        ([0, 1], "continuous", "continuous"),
        ([1.0, 2.0, 3.0], "auto", "continuous"),
        (["1,5", "2", "3"], "auto", "continuous"),
        (list(map(str, range(11))), "auto", "continuous"),
        (list(range(11)), "multiclass", "multiclass"),
        (["a", "b", "c"], "auto", "multiclass"),
    ],
)
def test_the_type_of_the_target(tree, values, given, expected):
    table = sales(66).assign(y=values * (66 // len(values)))
    assert read(tree, table, target_type=given).target.type == expected


def test_the_rarer_of_two_unnamed_values_is_the_event(tree):
    with pytest.warns(OntokitWarning, match="the rarer value, 'bad'"):
        target = read(tree, sales(6).assign(y=["bad", "good", "good"] * 2)).target
    assert target.y.tolist() == [1, 0, 0] * 2


def test_classes_with_named_models_and_an_estimator(tree):
    table, own = sales(), RidgeClassifier()
    table["y"] = pd.cut(table.y, 3, labels=["low", "middle", "high"]).astype(str)
    table.loc[0, "y"] = "once"
    options = {"models": ["logistic", own], "encodings": ["flat-target", "target"], "seeds": 1}
    result = evaluate_outcome(tree, table, "code", "y", **options)
    assert result.model.tolist() == ["logistic"] * 2 + ["RidgeClassifier"] * 2
    assert (result.auc_gain > 0.03).tolist() == [False, True] * 2
    assert set(result.baseline) == {"flat-target"}
    assert not hasattr(own, "coef_")


def test_trees_on_an_event_with_mixed_versions(tree):
    table = sales(600).assign(icd_version=[1, 2] * 300, y=lambda rows: rows.y > 2)
    options = {"models": "trees", "encodings": ["level-target", "target"], "seeds": 1}
    result = evaluate_outcome({"1": tree, "2": tree}, table, "code", "y", **options)
    assert (result.auc > 0.8).all()
    assert (result.recall > 0.6).all()


def test_categories_are_used_and_can_make_the_codes_useless(tree):
    table = sales()
    table["y"] = table["size"] / 3 + 3 * (table.shop == "north")
    result = evaluate_outcome(tree, table, "code", "y", categorical="shop", **QUICK)
    assert result.r2.min() > 0.9
    assert result.attrs["recommendation"].startswith("The codes do not help here")


def test_a_useless_hierarchy_is_not_recommended(tree):
    table, random = sales(), np.random.default_rng(1)
    which = random.integers(20, size=len(table))
    table["code"] = [f"c{c}" for c in random.permutation(400)[which]]
    table["y"] = random.normal(size=20)[which] + table["size"]
    advice = evaluate_outcome(tree, table, "code", "y", **QUICK).attrs["recommendation"]
    assert advice.startswith("The hierarchy does not help here")
    assert "OneHotEncoder()" in advice


@pytest.mark.parametrize("setting", ["single", "multi"])
@pytest.mark.parametrize(("group", "time"), [("buyer", None), (None, "day"), ("buyer", "day")])
def test_splits_keep_groups_and_times_apart(tree, setting, group, time):
    table = sales(1000).sort_values("day").assign(buyer=np.arange(1000) // 2)
    train, test = split_rows(read(tree, table, group=group, time=time), setting, 100, 0)
    train, test = table.iloc[train], table.iloc[test]
    assert (len(train), len(test) > 0) == (100, True)
    assert not group or not set(train.buyer) & set(test.buyer)
    assert not time or train.day.max() < test.day.min()
    assert setting == "multi" or not set(train.code) & set(test.code)


def test_test_rows_reach_no_fit(tree):
    table = sales(200)
    other, test = table.copy(), split_rows(read(tree, table), "multi", 0, 0).test
    other.loc[test, ["code", "other", "size", "shop"]] = ["t3", "c7", 1e6, "west"]
    other.loc[test, "y"] *= -9
    Spy.seen.clear()
    for rows in (table, other):
        options = {"numeric": "size", "categorical": "shop", "models": Spy(), "seeds": 1}
        evaluate_outcome(tree, rows, ["code", "other"], "y", **options)
    assert len(Spy.seen) == 2 * len(ALL)
    for first, second in zip(Spy.seen[: len(ALL)], Spy.seen[len(ALL) :], strict=True):
        np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("name", ["flat-target", "level-target", "target"])
def test_groups_reach_the_cross_fitting(tree, name):
    """Each buyer has a code and an outcome of its own, which only its other rows could reveal."""
    buyer, noise = np.arange(1200) // 3, np.random.default_rng(0).normal(size=400)
    table = sales(1200).assign(buyer=buyer, code=[f"c{b}" for b in buyer], y=noise[buyer])
    leaks = []
    for group in (None, "buyer"):
        data = read(tree, table, group=group)
        X = parse_encoding(name)[0].fit(data, data.codes["multi"], np.arange(1200), 0).train
        leaks.append(Ridge().fit(X, table.y).score(X, table.y))
    assert leaks[0] > 0.5 > 0.1 > leaks[1]


def test_flat_target_encoding_is_scikit_learns(tree):
    data, train, test = read(tree, sales(60)), np.arange(57), np.arange(57, 60)
    codes = np.arange(57) % 5
    encoder = TargetEncoder().fit(codes[:, None], data.target.y[train])
    a, b, unseen = encoder.transform([[1], [2], [9]])[:, 0]
    singles = baselines.mean_outcomes(data, Ragged.singles(np.r_[codes, 1, 2, 9]), train, 0)
    np.testing.assert_allclose(singles.encode(test)[:, 0], [a, b, unseen])
    bags = Ragged.from_sizes([2] + [1] * 56 + [2, 0, 1], np.r_[0, 7, codes[1:], 1, 2, 9])
    both, empty, _ = baselines.mean_outcomes(data, bags, train, 0).encode(test)
    np.testing.assert_allclose(both, [2, (a + b) / 2, max(a, b), min(a, b)], atol=0.01)
    np.testing.assert_allclose(empty, [0, unseen, unseen, unseen])


def test_roll_ups_keep_shallow_codes(tree):
    data = read(tree, sales(3).assign(code=["c21;c22;c399", "b2", None]))
    bags = baselines.rolled_up(data, data.codes["multi"], 2).columns[0].bags
    found = [tree.poset.names.ids_of(bags.row(row)) for row in range(3)]
    assert found == [["t1", "t19"], ["b2"], []]


def test_excluded_codes_take_their_weights_with_them(tree):
    table = sales(3).assign(code=[{"c1": 2.0, "c399": 3.0}] * 3)
    columns = OutcomeColumns(["code"], None, [], "y", None, [], None, None)
    data = read_data(tree, table, columns, None, "auto", ["b0"], map_to=None, on_unmatched=None)
    assert data.codes["multi"].columns[0].weights.tolist() == [3, 3, 3]


def test_dense_models_get_the_best_supported_columns(tree, monkeypatch):
    monkeypatch.setattr(features, "MAX_DENSE_COLUMNS", 2)
    data = read(tree, sales(7).assign(code=["c1", "c2", "c2", "c3", "c3", "c1", "c1"]))
    one_hot = parse_encoding("one-hot")[0].fit(data, data.codes["multi"], np.arange(5), 0)
    assert one_hot.densified().train.tolist() == [[0, 0], [1, 0], [1, 0], [0, 1], [0, 1]]


def test_weighted_metrics_match_scikit_learn():
    random = np.random.default_rng(0)
    y, scores = random.integers(3, size=80), random.normal(size=80).round(1)
    weights, shares = random.exponential(size=(2, 80)), random.dirichlet([1, 1, 1], 80)
    event = (y == 1).astype(int)
    for own, truth, given, theirs, options in [
        (metrics.auc, event, scores, sk.roc_auc_score, {}),
        (metrics.average_precision, event, scores, sk.average_precision_score, {}),
        (metrics.recall, event, scores > 0, sk.recall_score, {}),
        (
            metrics.class_auc,
            y,
            shares,
            sk.roc_auc_score,
            {"multi_class": "ovr", "average": "weighted"},
        ),
        (metrics.r2, y, scores, sk.r2_score, {}),
        (metrics.mae, y, scores, sk.mean_absolute_error, {}),
    ]:
        expected = [theirs(truth, given, sample_weight=w, **options) for w in weights]
        np.testing.assert_allclose(own(truth, given, weights), expected)


def test_the_best_of_equally_good_encodings_rarely_wins():
    """Five seeds test the same rows, which come in groups of five copies."""
    encodings = {name: parse_encoding(name) for name in ("one-hot", *experiment.HIERARCHICAL)}
    groups, rows, wins = np.arange(250) // 5, np.arange(250), 0
    for trial in range(60):
        random = np.random.default_rng(trial)
        y = random.normal(size=50)[groups]
        guesses = {name: y + random.normal(size=50)[groups] for name in encodings}
        runs = [
            Run("multi", 0, seed, name, Split(rows, rows), "trees", guess, ())
            for seed in range(5)
            for name, guess in guesses.items()
        ]
        advice = recommend(runs, Bootstrap(Target(y, "continuous"), groups), encodings, "x", [])
        wins += advice.startswith("The hierarchy helps")
    assert wins <= 3


@pytest.mark.parametrize(
    ("change", "cells", "error", "message"),
    [
        ({}, {"y": 2.5}, FileError, "at least two different values"),
        (
            {},
            {"y": ["?", *map(str, range(99))]},
            FileError,
            "row 0, column 'y': '.' is not a number",
        ),
        ({"categorical": "y"}, {}, OptionError, "is the outcome"),
        ({"time_column": "y"}, {}, OptionError, "cannot split"),
        ({"time_column": "day"}, {"day": "soon"}, LinkError, "row 0, column 'day'.*not a date"),
        ({"time_column": "day"}, {"day": 2024}, FileError, "has one time"),
        ({"group_column": "shop"}, {}, FileError, "column 'shop': the key is empty"),
        ({"group_column": "shop"}, {"shop": "a"}, OptionError, "0 training rows in a split by"),
        (
            {"time_column": "day", "models": "trees"},
            {"day": range(100), "y": [1, 0] * 25 + [0] * 50},
            OptionError,
            "20 test rows in a split by 'day' have only one class",
        ),
        ({"models": "logistic"}, {}, OptionError, "'y' is continuous"),
        ({"models": Ridge()}, {"y": [0, 1] * 50}, OptionError, "Ridge is for a continuous"),
        ({"models": Ridge}, {}, OptionError, "an instance of"),
        ({"balance": "none"}, {}, OptionError, "balance is for a binary"),
        ({"positive": 1, "target_type": "continuous"}, {}, OptionError, "positive names"),
        ({"encodings": "roll-up"}, {}, OptionError, "needs one depth"),
        ({"encodings": "target:sum"}, {}, OptionError, "no option 'sum'"),
    ],
)
def test_mistakes(tree, change, cells, error, message):
    with pytest.raises(error, match=message):
        evaluate_outcome(tree, sales(100).assign(**cells), "code", "y", **QUICK | change)


def test_a_copy_of_the_outcome_draws_a_warning(tree):
    with pytest.warns(OntokitWarning, match="'size' is a copy of the outcome"):
        read(tree, sales().assign(size=lambda table: table.y))
