"""What encoders share: the linking options, the backends, and scikit-learn's contract."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Self

import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, csr_matrix
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ontokit.backends.eager import EagerTable, as_table
from ontokit.backends.table import Table
from ontokit.embedding.sources import scorers_of
from ontokit.errors import LinkError, OptionError
from ontokit.io.exports import Rows
from ontokit.linking.table_linker import LinkedTable, TableLinker, Version
from ontokit.util.state import Stored


class _SetOutput(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """scikit-learn wraps a ``transform`` that is defined here, to apply ``set_output`` to it."""

    def transform(self, X: Any, rows: Rows | None = None) -> Any:
        return rows


class _Steps(Stored):
    """The methods of TableEncoder.

    They stand in a class of their own, which scikit-learn does not wrap, as its wrapper would
    compute a lazy result.
    """

    model_: Any
    features_: pd.DataFrame
    n_features_in_: int
    pool: bool

    def _fit(self, linked: Table, scorers: Mapping[Version, Any], y: object) -> Any:
        """Set ``model_`` from partitions of LinkedTables. Returns their counts, summed."""
        raise NotImplementedError

    def fit(self, X: Any, y: object = None) -> Self:
        """Link the codes in ``X`` and choose the features."""
        self._link_and_fit(X, y)
        return self

    def fit_transform(self, X: Any, y: object = None, **options: Any) -> Rows:
        """``fit`` and ``transform`` in one step, which links the codes only once."""
        if (type(self).fit, type(self).transform) != (_Steps.fit, _Steps.transform):
            return self.fit(X, y, **options).transform(X)  # A subclass has its own.
        return self._features(X, self._link_and_fit(X, y, **options), warns=False)

    def transform(self, X: Any) -> Rows:
        """The features of each row, as a float32 array, or a CSR matrix if they are sparse."""
        return self._features(X, self._link(X), warns=True)

    def get_feature_names_out(self, input_features: Iterable[str] | None = None) -> NDArray[Any]:
        """The names of the output columns, such as ``diagnosis_428.0``."""
        check_is_fitted(self)
        if input_features is None:
            return self.features_["name"].to_numpy(object, copy=True)
        given = list(input_features)
        if len(given) != self.n_features_in_:
            raise OptionError(f"input_features should have length equal to {self.n_features_in_}.")
        if given != list(getattr(self, "feature_names_in_", given)):
            raise OptionError("input_features is not equal to feature_names_in_.")
        features: pd.DataFrame = self.model_.features(
            linker_for(self).variables([*map(str, given)])
        )
        return features["name"].to_numpy(object)

    def _link_and_fit(self, X: Any, y: object) -> Table:
        linker = linker_for(self, is_fitted=False)
        table = _table(X, bool(self.pool))
        if not table.header.shape[1]:
            raise _nothing_to_fit(*table.header.shape)
        linker.variables(list(table.header.columns))
        linked = table if isinstance(X, LinkedTable) else table.map(linker.link)
        counts = self._fit(linked, linker.sources, y)
        validate_data(self, table.header, skip_check_array=True)
        self.features_, self.unmatched_ = self.model_.features(), counts.summary.to_frame()
        return linked

    def _link(self, X: Any) -> Table:
        check_is_fitted(self)
        table, linker = _table(X, self.n_features_in_ == 1), linker_for(self)
        names = list(table.header.columns)
        if len({isinstance(name, str) for name in names}) > 1:
            linker.variables(names)  # It refuses such names more clearly than scikit-learn.
        # A single column needs no name, so a plain list of codes is welcome.
        if not len(names) == self.n_features_in_ == 1 or isinstance(names[0], str):
            try:
                validate_data(self, table.header, reset=False, skip_check_array=True)
            except ValueError as error:
                raise OptionError(str(error)) from None
        linker.variables(names)  # So that a lazy table's wrong columns show now.
        return table if isinstance(X, LinkedTable) else table.map(linker.link)

    def _features(self, X: Any, linked: Table, warns: bool) -> Any:
        chosen = getattr(self, "_sklearn_output_config", {})  # Where set_output keeps its choice.
        container = chosen.get("transform", get_config()["transform_output"])
        is_sparse = self.model_.settings.is_sparse and container == "default"
        features = linked.map(partial(_transform, self.model_, not is_sparse, warns))
        rows = features.to_features(self.features_["name"].tolist(), is_sparse)
        if linked.is_lazy:
            return rows
        if isinstance(rows, csr_matrix) and get_config().get("sparse_interface") == "sparray":
            rows = csr_array(rows)
        return _SetOutput.transform(self, X, rows)  # type: ignore[arg-type]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")


class TableEncoder(_Steps, _SetOutput):  # type: ignore[misc]
    """Base of the encoders. A subclass has the linking options as parameters, and writes ``_fit``.

    Besides a user's table, ``X`` may be a backend's Table, or a LinkedTable.
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.categorical = inputs.string = inputs.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def linker_for(encoder: Any, is_fitted: bool = True) -> TableLinker:
    """The linker with an encoder's options: for its fit, or for new rows once it is fitted."""
    options = ("on_unmatched", "delimiter", "restore_zeros", "version_column", "map_to")
    if not is_fitted:
        scorers = scorers_of(encoder.source, encoder.measure, encoder.decay)
        return TableLinker(scorers, bool(encoder.pool), *(getattr(encoder, o) for o in options))
    model = encoder.model_
    linker = TableLinker(model.scorers, False, *(getattr(encoder, o) for o in options))
    return replace(linker, pool=len(model.names) == 1, fitted=model.versions)


def check_counts(counts: Any, header: pd.DataFrame, has_codes: bool) -> None:
    """Warn of the training values that did not link, and refuse a fit with nothing in it."""
    counts.summary.warn()
    if not counts.rows:
        raise _nothing_to_fit(0, header.shape[1])
    if not has_codes:
        raise LinkError("Nothing to fit: no cell holds a code that links.")


def _nothing_to_fit(rows: int, columns: int) -> OptionError:
    return OptionError(
        f"Nothing to fit: {rows} row(s) and {columns} feature(s) (shape={(rows, columns)}) "
        "while a minimum of 1 is required."
    )


def _table(X: Any, is_one_column: bool) -> Table:
    return EagerTable(X.header, X) if isinstance(X, LinkedTable) else as_table(X, is_one_column)


def _transform(model: Any, dense: bool, warns: bool, linked: LinkedTable) -> Any:
    if warns:
        linked.summary.warn()
    return model.transform(linked.columns, dense)
