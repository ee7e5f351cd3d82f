"""The splits, the model and the score that ontokit and its rivals share. Needs no ontokit.

A task is a table with ``y``, the ``code``, its ancestor at each depth (``level_1`` and so on) and
the other columns (``other_age`` and so on), which are numbers. ``y`` is boolean for a yes or no.
"""

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import r2_score, roc_auc_score

SEEDS = range(3)
SIZES = (1000, 5000)
TEST_ROWS = 15_000
TREES = {"learning_rate": 0.05, "max_iter": 100, "max_leaf_nodes": 8, "early_stopping": False}


def split(table, size, seed):
    order = np.random.default_rng(seed).permutation(len(table))
    return table.iloc[order[:size]], table.iloc[order[size : size + TEST_ROWS]]


def is_binary(table):
    return table.y.dtype == bool


def levels(table):
    """The columns from the top of the hierarchy down. The last one is the code."""
    return table.filter(regex="^level_")


def others(table):
    return table.filter(regex="^other_")


def predictions(model, features):
    if hasattr(model, "predict_proba"):
        return model.predict_proba(features)[:, 1]
    return model.predict(features)


def predict(train, test, train_features, test_features, model=None):
    """The test rows' predictions, from the features and the other columns. By default, of trees."""
    kind = HistGradientBoostingClassifier if is_binary(train) else HistGradientBoostingRegressor
    model = kind(**TREES, random_state=0) if model is None else model
    model.fit(np.column_stack([train_features, others(train)]), train.y)
    return predictions(model, np.column_stack([test_features, others(test)]))


def score(test, predicted):
    return float((roc_auc_score if is_binary(test) else r2_score)(test.y, predicted))
