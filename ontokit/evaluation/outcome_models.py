"""The encodings and the models that ``evaluate_outcome`` compares."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ontokit.embedding.featurizers import AGGREGATES, METHODS, SPARSE_MEASURES, OneHot
from ontokit.embedding.fitting import Fitter
from ontokit.embedding.model import FeatureSettings
from ontokit.errors import OptionError
from ontokit.linking.table_linker import LinkedTable, Version
from ontokit.models.network import BimodalClassifier, hold_out
from ontokit.similarity import Similarity
from ontokit.similarity.measures import MEASURES
from ontokit.util.arrays import Floats, Ints
from ontokit.util.checks import check_choice
from ontokit.util.messages import quote

ONE_HOT = OneHot.name
MODELS = ("network", "logistic")
STRENGTHS = (0.01, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0)  # The values to try for the regression's C.
MAX_ITERATIONS = 100

Encode = Callable[[Ints], Any]


@dataclass(frozen=True)
class Encoding:
    """One way to encode codes: one-hot if ``measure`` is None, or else as HierarchyEncoder does."""

    measure: str | None = None
    method: str = "similarity"
    aggregate: str = "max"
    decay: float = 0.7

    @classmethod
    def parse(cls, text: str) -> list[Encoding]:
        """Parse a name such as ``ps``, ``ancestors:sum:0.9`` or ``one-hot+ancestors``."""
        return [cls._parse_one(*part.strip().split(":")) for part in text.split("+")]

    @classmethod
    def _parse_one(cls, name: str, *options: str) -> Encoding:
        methods = [method for method in METHODS if method != cls.method]
        check_choice("encoding", name, [ONE_HOT, *methods, *MEASURES])
        found = cls("ps", name) if name in METHODS else cls(None if name == ONE_HOT else name)
        for option in options:
            if found.measure and option in AGGREGATES:
                found = replace(found, aggregate=option)
            elif name in METHODS and option in SPARSE_MEASURES:
                found = replace(found, measure=option)
            elif found.measure and option.replace(".", "", 1).isdecimal():
                found = replace(found, decay=float(option))
            else:
                raise OptionError(f"The encoding {name} has no option {quote(option)}.")
        return found

    def fit(self, sources: Mapping[Version, Any], linked: LinkedTable, train: Ints) -> Encode:
        """Fit to the training rows. Returns a function from row positions to their features."""
        if self.measure is None:
            return _fit_one_hot(sources, linked, train)
        scorers = {
            v: Similarity(s.poset, self.measure, decay=self.decay) for v, s in sources.items()
        }
        settings = FeatureSettings(self.method, self.aggregate, None, "random", 0)
        fitter = Fitter(settings, scorers, None)
        model = fitter.fit(fitter.count(linked.take(train)))
        return lambda rows: model.transform(linked.take(rows))


def _fit_one_hot(sources: Mapping[Version, Any], linked: LinkedTable, train: Ints) -> Encode:
    one_hots = [OneHot(sources[column.version], "max") for column in linked.columns]
    seen = [np.unique(column.bags.items) for column in linked.take(train).columns]

    def encode(rows: Ints) -> Any:
        blocks = map(OneHot.transform, one_hots, linked.take(rows).columns, seen)
        return sparse.hstack(list(blocks), format="csr")

    return encode


def fit_numeric(numeric: Floats, train: Ints) -> Encode:
    """Fit median imputation and standard scaling to the training rows' numeric features."""
    if not numeric.shape[1]:
        return lambda rows: numeric[rows].astype(np.float32)
    steps = SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
    pipeline = make_pipeline(*steps).fit(numeric[train])
    return lambda rows: pipeline.transform(numeric[rows]).astype(np.float32)


def stack_features(parts: Sequence[Encode], rows: Ints) -> Any:
    """Join the features of all parts. The result is sparse if all but the first (numeric) are."""
    blocks = [part(rows) for part in parts]
    if all(map(sparse.issparse, blocks[1:])):
        return sparse.hstack([sparse.csr_matrix(block) for block in blocks], format="csr")
    return np.hstack([block.toarray() if sparse.issparse(block) else block for block in blocks])


def fit_model(name: str, X: Any, y: Ints, n_numeric: int, balance: str, seed: int) -> Any:
    """Fit the named model. Its ``decision_function`` is over 0 where it predicts the event."""
    if name == "network":
        return BimodalClassifier(n_numeric, balance=balance, random_state=seed).fit(X, y)
    rest, held = hold_out(y, 0.2, np.random.default_rng(seed))
    # Centre dense similarities: their large mean makes the solver many times slower.
    mean = np.zeros(X.shape[1]) if sparse.issparse(X) else X.mean(axis=0)
    X = X if sparse.issparse(X) else X - mean
    model = LogisticRegression(warm_start=True, max_iter=MAX_ITERATIONS)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Each fit resumes from the last.
        rest_X, held_X, tried = X[rest], X[held], []
        for strength in STRENGTHS:
            model.set_params(C=strength).fit(rest_X, y[rest])
            loss = log_loss(y[held], model.predict_proba(held_X))
            tried.append((loss, strength, model.coef_.copy(), model.intercept_.copy()))
            if loss > min(tried)[0] + 1e-4:
                break
        _, strength, model.coef_, model.intercept_ = min(tried)
        model.set_params(C=strength).fit(X, y)
    model.intercept_ -= model.coef_ @ mean
    if balance != "none":  # To balance the classes of a linear model, move its intercept.
        model.intercept_ -= np.log(y.mean() / (1 - y.mean()))
    return model
