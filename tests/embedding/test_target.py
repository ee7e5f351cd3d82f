import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from ontokit import HierarchyTargetEncoder, OntokitWarning, OptionError, Poset
from ontokit.embedding.target import fitting
from tests.embedding.simulation import hierarchy, sample


def simulated(seed=0, rows=600, most=1, second_parents=0.0):
    random = np.random.default_rng(seed)
    poset, leaves, effects = hierarchy(random, second_parents=second_parents)
    X, signal = sample(random, leaves, effects, rows, most)
    return poset, X, 5 + signal + random.normal(size=rows), effects, signal


def encoder(source, **options):
    return HierarchyTargetEncoder(source, **options).set_output(transform="pandas")


@pytest.mark.parametrize(("most", "second_parents"), [(1, 0), (1, 0.3), (4, 0), (4, 0.3)])
def test_effects_and_intervals_are_those_of_a_dense_gaussian_model(
    monkeypatch, most, second_parents
):
    poset, X, y, _, _ = simulated(most=most, second_parents=second_parents)
    learnt, learn = [], fitting.learn_variances
    monkeypatch.setattr(
        fitting, "learn_variances", lambda *a: learnt.append(learn(*a)) or learnt[0]
    )
    found = HierarchyTargetEncoder(poset).fit(X, y).effects_.set_index("concept")

    ids, (variances,) = list(found.index), learnt
    parents = np.array([[p in poset.parents(c) for p in ids] for c in ids], float)
    paths = np.linalg.inv(np.eye(len(ids)) - parents / parents.sum(1, keepdims=True).clip(1))
    prior = paths @ np.diag(variances.steps[2 + found.depth]) @ paths.T
    codes = np.array([[c in np.atleast_1d(cell) for c in ids] for cell in X.dx], float)
    centred = codes - codes.mean(axis=0)
    posterior = np.linalg.inv(np.linalg.inv(prior) + centred.T @ centred / variances.noise)
    reported = np.eye(len(ids)) - (codes.mean(axis=0) if most == 1 else 0)
    expected = reported @ posterior @ centred.T @ y / variances.noise
    np.testing.assert_allclose(found.effect, expected, atol=0.02)
    errors = y.std() * np.sqrt(np.diag(reported @ posterior @ reported.T))
    ratios = (found.high - found.effect) / (2 * errors)
    assert ratios.mean() == pytest.approx(1, abs=0.05)
    assert ratios.between(0.65, 1.35).all()
    below = [set(poset.descendants(c)) for c in ids]
    assert found.support.tolist() == [
        sum(not own.isdisjoint(np.atleast_1d(cell)) for cell in X.dx) for own in below
    ]


@pytest.mark.parametrize("kind", ["single", "lists", "parents", "binary"])
def test_intervals_cover_the_true_effects(kind):
    covered = []
    for seed in range(12):
        options = {"most": 4 if kind == "lists" else 1, "second_parents": 0.3 * (kind == "parents")}
        poset, X, y, effects, signal = simulated(seed, 1000, **options)
        if kind == "binary":
            effects, signal = effects / 8, signal / 8
            y = np.random.default_rng(seed).random(len(y)) < 0.4 + signal
        found = HierarchyTargetEncoder(poset).fit(X, y).effects_
        true = effects[found.concept].to_numpy() - (0 if kind == "lists" else signal.mean())
        covered += list((found.low <= true) & (true <= found.high))
    assert 0.91 < np.mean(covered) < 0.98


def test_the_noise_and_the_steps_are_learnt(monkeypatch):
    random = np.random.default_rng(0)
    poset, leaves, effects = hierarchy(random, (8, 8, 10))
    X, signal = sample(random, leaves, effects, 9000)
    y, learnt, learn = signal + 0.5 * random.normal(size=9000), [], fitting.learn_variances
    monkeypatch.setattr(
        fitting, "learn_variances", lambda *a: learnt.append(learn(*a)) or learnt[0]
    )
    HierarchyTargetEncoder(poset).fit(X, y)
    assert y.std() * np.sqrt(learnt[0].noise) == pytest.approx(0.5, rel=0.03)
    assert y.std() * np.sqrt(learnt[0].steps[4:6]) == pytest.approx([0.4, 0.3], rel=0.2)


def test_an_unseen_code_takes_the_mean_of_its_parents():
    edges = [("a", "p"), ("b", "q"), ("p", "r"), ("q", "r"), ("new", "p"), ("both", "p")]
    poset = Poset.from_edges([*edges, ("both", "q"), ("deeper", "new")])
    fitted = encoder(poset).fit(["a", "b", "b"] * 20, [9.0, 1, 2] * 20)
    effect = fitted.effects_.set_index("concept").effect
    assert fitted.transform(["new", "deeper", "both", "a"]).x0_effect.tolist() == pytest.approx(
        [effect.p, effect.p, (effect.p + effect.q) / 2, 9 - 4], abs=0.01
    )


def test_words_of_labels_reach_unseen_codes_in_other_branches():
    kinds = {f"c{n}": "acute" if n % 2 else "chronic" for n in range(80)}
    labels = {code: f"{kind} illness {code}" for code, kind in kinds.items()}
    poset = Poset.from_edges([(c, f"g{int(c[1:]) // 4}") for c in kinds], labels=labels)
    codes = [f"c{n}" for n in range(72)] * 3
    y = [(kinds[c] == "acute") + 0.1 * np.sin(n) for n, c in enumerate(codes)]
    gaps = [
        encoder(poset, label_words=words)
        .fit(codes, y)
        .transform(["c78", "c79"])
        .x0_effect.diff()[1]
        for words in (True, False)
    ]
    assert gaps == pytest.approx([1, 0], abs=0.1)


@pytest.mark.parametrize("most", [1, 3])
def test_no_row_sees_its_own_outcome_nor_that_of_its_group(most):
    poset, X, y, _, _ = simulated(rows=300, most=most)
    groups = np.arange(300) // 5
    before = encoder(poset).fit_transform(X, y, groups=groups)
    after = encoder(poset).fit_transform(X, np.where(groups == 0, y + 3, y), groups=groups)
    pd.testing.assert_frame_equal(before[:5], after[:5], atol=1e-6)
    assert (before.dx_effect != after.dx_effect).mean() > 0.7


@pytest.mark.parametrize("most_rows", [0, 10_000])
def test_a_fold_gets_what_a_fit_on_the_others_gives(monkeypatch, most_rows):
    monkeypatch.setattr(fitting, "MAX_ROWS_TO_RELEARN", most_rows)
    poset, X, y, _, _ = simulated(rows=2000)
    half = np.arange(2000) < 200
    crossed = encoder(poset).fit_transform(X, y, groups=np.where(half, "a", "b"))
    alone = encoder(poset).fit(X[~half], y[~half]).transform(X[half])
    pd.testing.assert_frame_equal(crossed[half], alone, atol=0.06)


@pytest.mark.parametrize("most", [1, 4])
def test_trees_learn_nothing_of_a_random_outcome(most):
    scores = []
    for seed in range(3):
        poset, X, *_ = simulated(seed, 2000, most)
        y = np.random.default_rng(seed + 9).integers(2, size=2000)
        features, trees = (
            encoder(poset).fit_transform(X, y),
            HistGradientBoostingClassifier(max_iter=30),
        )
        scores += list(cross_val_score(trees, features, y, cv=3, scoring="roc_auc"))
    assert np.mean(scores) == pytest.approx(0.5, abs=0.025)


def test_the_order_of_the_rows_does_not_matter():
    poset, X, y, _, _ = simulated(most=3)
    table = X.assign(y=y)
    shuffled = encoder(poset).fit_transform(table.sample(frac=1, random_state=0), "y")
    pd.testing.assert_frame_equal(
        shuffled.sort_index(), encoder(poset).fit_transform(table, "y"), atol=1e-4
    )


@pytest.mark.parametrize(
    ("y", "kind", "names"),
    [
        (["no", "yes"] * 3, "binary", ["effect"]),
        ([True, False] * 3, "binary", ["effect"]),
        ([1, 2, 3] * 2, "multiclass", ["effect_1", "effect_2", "effect_3"]),
        (pd.Categorical(list("xyz") * 2), "multiclass", ["effect_x", "effect_y", "effect_z"]),
        ([1.0, 2, 3] * 2, "continuous", ["effect"]),
        (list(range(12)), "continuous", ["effect"]),
    ],
)
def test_kinds_of_outcome(icd, y, kind, names):
    fitted = encoder(icd).fit(["4280", "486", "4019"] * (len(y) // 3), y)
    assert fitted.target_type_ == kind
    assert fitted.features_.name.tolist() == [f"x0_{name}" for name in (*names, "position")]


def test_each_class_has_its_own_effects(icd):
    codes, y = ["4280", "486", "4019"] * 30, ["heart", "lung", "other"] * 30
    fitted = encoder(icd).fit(codes, y)
    assert fitted.transform(["4281"]).iloc[0, :3].idxmax() == "x0_effect_heart"
    effects = fitted.effects_.set_index(["concept", "class"]).effect["486"]
    assert effects.to_dict() == pytest.approx(
        {"heart": -1 / 3, "lung": 2 / 3, "other": -1 / 3}, abs=0.01
    )


def test_a_weight_counts_as_that_many_rows():
    poset, X, y, _, _ = simulated(rows=200)
    weights = np.random.default_rng(0).integers(4, size=200)
    repeated = encoder(poset).fit(X.loc[X.index.repeat(weights)], y.repeat(weights))
    weighted = encoder(poset).fit(X.assign(w=weights), y, sample_weight="w")
    pd.testing.assert_frame_equal(weighted.transform(X), repeated.transform(X), atol=1e-5)
    shares = encoder(poset).fit(X, y, sample_weight=np.full(200, 1 / 200))
    pd.testing.assert_frame_equal(
        shares.transform(X), encoder(poset).fit(X, y).transform(X), atol=1e-5
    )
    with pytest.warns(OntokitWarning, match="Divide survey weights"):
        encoder(poset).fit(X, y, sample_weight=np.full(200, 300))


def test_explain_adds_up_to_the_features():
    poset, X, y, _, _ = simulated(most=4)
    fitted, rows = encoder(poset).fit(X, y), X[:20].set_axis(list("abcdefghijklmnopqrst"))
    parts, features = fitted.explain(rows), fitted.transform(rows)
    by_row = parts.groupby("row")
    assert by_row.concept.agg(list).tolist() == rows.dx.tolist()
    mean = fitted.explain(X).effect.sum() / len(X)
    np.testing.assert_allclose(by_row.effect.sum() - mean, features.dx_effect, atol=1e-5)
    np.testing.assert_allclose(by_row.effect.max(), features.dx_max_effect, atol=1e-5)
    np.testing.assert_allclose(by_row.size(), features.dx_count)
    assert len(parts.merge(fitted.effects_, on=["concept", "support", "effect"])) == len(parts)


def test_a_codes_weight_scales_its_effect():
    random = np.random.default_rng(0)
    doses = random.integers(1, 5, (300, 2))
    X = pd.DataFrame({"rx": [{"a": a, "b": b} for a, b in doses.tolist()]})
    fitted = encoder(Poset.from_edges([("a", "r"), ("b", "r")])).fit(X, doses @ [2.0, -1])
    assert fitted.effects_.set_index("concept").effect[["a", "b"]].tolist() == pytest.approx(
        [2, -1], abs=0.01
    )


def test_versions_share_their_features_and_missing_cells_have_no_position(icd):
    ten = Poset.from_edges([("I50.9", "I50"), ("I10", "I"), ("I50", "I")])
    rows = [("4280", 9, 8.0), ("486", 9, 2.0), ("I509", 10, 7.0), ("I10", 10, 3.0), (None, 9, 0.0)]
    table = pd.DataFrame(rows * 30, columns=["dx", "v", "y"])
    fitted = encoder({"9": icd, "10": ten}, version_column="v").fit(table, "y")
    found = fitted.transform(table[:5])
    assert found.dx_effect.tolist() == pytest.approx([4, -2, 3, -1, -4], abs=0.05)
    assert (found.dx_position.nunique(), found.dx_position[4]) == (5, -1)
    assert fitted.effects_.set_index(["version", "concept"]).support["10", "I"] == 60


def test_position_makes_a_branch_an_interval(icd):
    fitted, ids = encoder(icd).fit(["4280", "486"], [1.5, 0.5]), icd.poset.concepts
    order = fitted.transform(ids).set_axis(ids).x0_position.rank()[icd.poset.descendants("250")]
    assert order.max() - order.min() + 1 == len(order)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (None, {}, "requires y"),
        ([1.0, np.nan, 2, 3], {}, "y is missing in 1 of 4 rows: row 1"),
        ([1.0, np.inf, 2, 3], {}, "not finite"),
        ([2, 2, 2, 2], {}, "constant"),
        ([1, 0, 1], {}, "y: .*4 rows of X, not 3"),
        ([1, "a", 2, 3], {}, "numbers or classes"),
        ("died", {}, "no such column"),
        ([1, 0, 0, 0], {}, "only one class"),
        ([1, 0, 1, 0], {"groups": [7] * 4}, "one fold"),
        ([1, 0, 1, 0], {"groups": [7, None, 8, 9]}, "groups is missing"),
        ([1, 0, 1, 0], {"sample_weight": [1, -1, 1, 1]}, "sample_weight is not 0 or more"),
    ],
)
def test_bad_input(icd, y, options, message):
    with pytest.raises(OptionError, match=message):
        HierarchyTargetEncoder(icd).fit_transform(["4280", "486"] * 2, y, **options)


def test_it_pickles_and_copies():
    poset, X, y, _, _ = simulated(most=3)
    fitted = encoder(poset).fit(X.assign(y=y), "y")
    for other in (pickle.loads(pickle.dumps(fitted)), copy.deepcopy(fitted)):
        pd.testing.assert_frame_equal(other.transform(X.assign(y=0)), fitted.transform(X))
        pd.testing.assert_frame_equal(other.effects_, fitted.effects_)


def test_a_pipeline_and_a_subclass_are_cross_fitted():
    class Doubled(HierarchyTargetEncoder):
        def transform(self, X):
            return 2 * super().transform(X)

    poset, X, y, _, _ = simulated()
    crossed = HierarchyTargetEncoder(poset).fit_transform(X, y)
    np.testing.assert_array_equal(Doubled(poset).fit_transform(X, y), 2 * crossed)
    columns = make_column_transformer((HierarchyTargetEncoder(poset), "dx"))
    model = clone(make_pipeline(columns, Ridge())).fit(X, y)
    np.testing.assert_allclose(model[-1].coef_, Ridge().fit(crossed, y).coef_, rtol=1e-4)


NUMBERS = Poset.from_edges([(str(n), f"group {n % 3}") for n in range(-20, 200)])
CROSS_FITTED = "wants fit_transform to equal fit and transform, but it is cross-fitted"
CANNOT_APPLY = {
    "check_transformer_general": CROSS_FITTED,
    "check_transformer_data_not_an_array": CROSS_FITTED,
    "check_sample_weight_equivalence_on_dense_data": "feeds measurements, which name no concept",
    "check_positive_only_tag_during_fit": "feeds measurements such as 1.65, which name no concept",
    "check_complex_data": "wants its own wording; complex numbers are refused as no codes",
    "check_fit2d_predict1d": "wants 'Reshape your data', but a flat array is a column of codes",
}


@estimator_checks.parametrize_with_checks(
    [HierarchyTargetEncoder(NUMBERS)], expected_failed_checks=lambda _: CANNOT_APPLY
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_numbers_left_as_text_draw_a_warning():
    with pytest.warns(OntokitWarning, match="12 classes, though they look like numbers"):
        HierarchyTargetEncoder(NUMBERS).fit(["1", "2"] * 30, [str(n % 12) for n in range(60)])
