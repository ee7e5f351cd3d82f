"""Features that are fitted to the training rows: of the covariates, and several joined into one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from ontokit.evaluation.outcome.data import OutcomeData
from ontokit.util.arrays import Ints

MAX_CATEGORIES = 64
MAX_DENSE_COLUMNS = 256


class Features(NamedTuple):
    """The training rows' features, and a function from the positions of other rows to theirs."""

    train: Any
    encode: Callable[[Ints], Any]

    def then(self, step: Callable[[Any], Any]) -> Features:
        """The features after one more step."""
        encode = self.encode  # Not self, so that the old training features can be freed.
        return Features(step(self.train), lambda rows: step(encode(rows)))

    def fitted(self, transformer: Any) -> Features:
        """The features after a scikit-learn transformer, which is fitted to the training rows."""
        transformer.fit(self.train)
        return self.then(lambda X: transformer.transform(X).astype(np.float32))

    def densified(self) -> Features:
        """Of sparse features, those that the most training rows have, as a dense array."""
        if not sparse.issparse(self.train):
            return self
        support = np.asarray((self.train != 0).sum(axis=0)).ravel()
        kept = np.sort(np.argsort(-support, kind="stable")[:MAX_DENSE_COLUMNS])
        return self.then(lambda X: X[:, kept].toarray())


def of_rows(encode: Callable[[Ints], Any], train: Ints) -> Features:
    """Features that encode the training rows just as they do any others."""
    return Features(encode(train), encode)


def covariates(data: OutcomeData, train: Ints) -> Features:
    """Numbers with medians imputed and then scaled, followed by one-hot categories. Dense."""
    parts = [of_rows(lambda rows: np.empty((len(rows), 0), np.float32), train)]
    if data.numeric.shape[1]:
        steps = SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
        parts.append(of_rows(data.numeric.__getitem__, train).fitted(make_pipeline(*steps)))
    if data.categorical.shape[1]:
        one_hot = OneHotEncoder(
            handle_unknown="infrequent_if_exist", max_categories=MAX_CATEGORIES, sparse_output=False
        )
        parts.append(of_rows(data.categorical.__getitem__, train).fitted(one_hot))
    return joined(parts, np.hstack)


def stack(blocks: list[Any]) -> Any:
    """Join blocks of features. The result is sparse if all but the first (the covariates) are."""
    if all(map(sparse.issparse, blocks[1:])):
        return sparse.hstack([sparse.csr_matrix(block) for block in blocks], format="csr")
    return np.hstack([block.toarray() if sparse.issparse(block) else block for block in blocks])


def joined(parts: Sequence[Features], join: Callable[[list[Any]], Any]) -> Features:
    """The features of all parts, side by side."""
    encoders = [part.encode for part in parts]
    return Features(
        join([part.train for part in parts]), lambda rows: join([f(rows) for f in encoders])
    )
