"""The rivals' scores on one task, as JSON. Runs in their own environment, on one thread.

python -m benchmarks.feature_rivals RIVAL TASK.parquet

Whatever a rival tunes, it tunes on the training rows alone.
"""

import json
import sys
from functools import partial

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold

from benchmarks.feature_protocol import (
    SEEDS,
    SIZES,
    is_binary,
    levels,
    others,
    predict,
    predictions,
    score,
    split,
)

BOOSTING = {"learning_rate": 0.05, "num_leaves": 8, "num_threads": 1, "verbose": -1, "seed": 0}


def code(table):
    return table[["code"]]


def lightgbm(columns, train, test):
    """Cross-validation picks the number of trees, and default or weak limits on rare categories."""
    import lightgbm

    kinds = {name: pd.CategoricalDtype(sorted(set(c))) for name, c in columns(train).items()}

    def features(table):
        known = {n: c.where(c.isin(kinds[n].categories)) for n, c in columns(table).items()}
        return pd.DataFrame(known).astype(kinds).join(others(table))

    def rows():
        return lightgbm.Dataset(features(train), train.y.astype(float))

    trials = []
    for limits in ({}, {"min_data_per_group": 5, "cat_smooth": 2, "min_data_in_bin": 1}):
        options = BOOSTING | limits | {"objective": "binary" if is_binary(train) else "regression"}
        stop = [lightgbm.early_stopping(20, verbose=False)]
        found = lightgbm.cv(options, rows(), 500, nfold=3, stratified=False, callbacks=stop)
        losses = next(values for name, values in found.items() if name.endswith("-mean"))
        trials.append((losses[-1], len(losses), options))
    _, trees, options = min(trials, key=lambda trial: trial[0])
    return lightgbm.train(options, rows(), trees).predict(features(test))


def catboost(columns, train, test):
    """A fifth of the rows picks the number of trees, and then all the rows are fitted."""
    import catboost

    def rows(table):
        features = columns(table).join(others(table))
        return catboost.Pool(features, table.y.astype(float), cat_features=list(columns(table)))

    kind = catboost.CatBoostClassifier if is_binary(train) else catboost.CatBoostRegressor
    model = partial(kind, learning_rate=0.1, thread_count=1, silent=True, allow_writing_files=False)
    fifth = len(train) // 5
    trial = model(iterations=300, early_stopping_rounds=20)
    trial.fit(rows(train.iloc[fifth:]), eval_set=rows(train.iloc[:fifth]))
    fitted = model(iterations=trial.tree_count_).fit(rows(train))
    return predictions(fitted, columns(test).join(others(test)))


def category_encoders(train, test):
    """Cross-fitted for the shared trees, with the smoothing of least out-of-fold error."""
    from category_encoders import TargetEncoder

    def encode(fitted, new, leaf, smoothing):
        above = levels(fitted).iloc[:, :-1].rename(columns=lambda n: f"HIER_code_{n[6:]}")
        options = {"min_samples_leaf": leaf, "smoothing": smoothing}
        encoder = TargetEncoder(cols=["code"], hierarchy=above, **options)
        return encoder.fit(code(fitted), fitted.y.astype(float)).transform(code(new)).code

    trials = []
    for setting in ((20, 10), (5, 5), (2, 2)):  # The first is the default.
        crossed = np.zeros(len(train))
        for inside, outside in KFold(5).split(train):
            crossed[outside] = encode(train.iloc[inside], train.iloc[outside], *setting)
        trials.append((np.mean((crossed - train.y) ** 2), setting, crossed))
    _, setting, crossed = min(trials, key=lambda trial: trial[0])
    return predict(train, test, crossed, encode(train, test, *setting))


def gpboost(train, test):
    """A random effect for each level, with trees on the other columns if there are any."""
    import gpboost

    # With each code in one row, its effect cannot be told from the noise.
    names = [name for name, column in levels(train).items() if not column.is_unique]
    likelihood, y = "bernoulli_logit" if is_binary(train) else "gaussian", train.y.astype(float)
    effects = gpboost.GPModel(
        group_data=train[names],
        likelihood=likelihood,
        matrix_inversion_method="cholesky",
        num_parallel_threads=1,
    )
    if others(train).columns.empty:
        effects.fit(y=y, X=np.ones((len(train), 1)))
        return effects.predict(group_data_pred=test[names], X_pred=np.ones((len(test), 1)))["mu"]
    model = gpboost.train(BOOSTING, gpboost.Dataset(others(train), y), 100, gp_model=effects)
    return model.predict(others(test), group_data_pred=test[names])["response_mean"]


RIVALS = {
    "LightGBM": partial(lightgbm, code),
    "LightGBM, levels": partial(lightgbm, levels),
    "CatBoost": partial(catboost, code),
    "CatBoost, levels": partial(catboost, levels),
    "category_encoders": category_encoders,
    "GPBoost": gpboost,
}

if __name__ == "__main__":
    rival, table = RIVALS[sys.argv[1]], pd.read_parquet(sys.argv[2])
    splits = {size: [split(table, size, seed) for seed in SEEDS] for size in SIZES}
    scores = {n: [score(pair[1], rival(*pair)) for pair in pairs] for n, pairs in splits.items()}
    print(json.dumps(scores))
