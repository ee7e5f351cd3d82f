"""HierarchyEncoder. Pickles name this module, so the class must stay importable from here."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array, csr_matrix
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ontokit.embedding import partitions
from ontokit.embedding import state as stored
from ontokit.embedding.export import export_rows
from ontokit.embedding.inputs import as_frame, is_dask, names_of, variable_names
from ontokit.embedding.model import Model, Rows, Settings, check_method
from ontokit.embedding.reader import Reader
from ontokit.embedding.space import Space, spaces_of
from ontokit.embedding.tally import Plan, Tally, unmatched_table
from ontokit.errors import OptionError
from ontokit.io.files import StrPath
from ontokit.linking.cells import Linked
from ontokit.similarity.scorer import Scorer
from ontokit.util.arrays import Ints
from ontokit.util.checks import check_choice, check_integer
from ontokit.util.state import State, Stored


class HierarchyEncoder(Stored, TransformerMixin, BaseEstimator, format=2):  # type: ignore[misc]
    """Encode columns of codes by their places in a hierarchy.

    One-hot encoding makes all codes equally unlike. Here related codes get related vectors, so a
    rare code borrows from its relatives, and one that ``fit`` never saw still gets its row. It
    helps least where every code is frequent.

    A cell holds one code, a list of codes, or several in one string. Codes are linked as by
    ``Ontology.link``, so ``"4280"`` works. Missing cells and empty lists give zeros.

    ``X`` may be a Dask DataFrame. ``transform`` is then lazy, and gives a Dask DataFrame, or for
    sparse rows a Dask array of CSR blocks.

    Parameters
    ----------
    source
        An Ontology, a Poset, or anything that ``ontokit.load`` takes. Or a scorer, in place of
        both this and ``measure``: with a WordSimilarity, the cells hold words. Or a dict of
        sources by version, such as ``{"9": "icd9cm", "10": "icd10cm"}``, or ``"icd"`` for that.
    measure
        A measure's name; a Similarity on the same hierarchy, for its other options; or any scorer.
    method
        ``"similarity"`` (Mumtaz & Giese 2021) is dense: a column for each code seen in ``fit``,
        holding the similarity to it. ``"ancestors"`` is sparse: a column for each ancestor of
        those codes, such that dot products give the similarity. It takes ``ps`` or ``resnik``.
    decay
        As in Similarity, where ``measure`` is a name.
    pool
        Take all columns as one list of codes, as for ``dx01`` to ``dx15``. Otherwise each column
        gets features of its own.
    aggregate
        How a list's vectors combine: ``"max"``, ``"sum"`` or ``"mean"``. A repeat counts once.
    one_hot
        With ``method="ancestors"``, add a 0/1 column for each code seen in ``fit``. It helps a
        linear model that has few rows.
    on_unmatched
        For a value that links to no concept: ``"error"``, ``"ancestor"`` (take its nearest one;
        an error if there is none) or ``"ignore"``. The last two warn, with counts.
    min_frequency
        Keep only features that at least this many training rows support; a float is a share.
    dim
        Compress each variable to this many dense columns.
    compression
        ``"random"`` projects the sparse rows, whatever ``method`` is, in a way that is the same
        for every file. ``"svd"`` and ``"autoencoder"`` (extra ``nn``) are fitted to the rows of
        the codes seen.
    delimiter
        What parts the codes in a string. With None, a string that does not link as a whole is
        split at semicolons, bars, commas or spaces.
    restore_zeros
        Mend dotted codes that were read as numbers.
    version_column
        With sources by version, the column of ``X`` that gives each row's. Each version gets
        features of its own, such as ``dx_9_428.0``.
    map_to
        Map ICD codes to this version first, by CMS's equivalence mappings, and make features for
        it alone. A version that ``fit`` never saw is mapped even without this, with a warning.
    random_state
        The seed of the compression.

    Attributes
    ----------
    features_ : DataFrame
        Each output column's ``name``, ``concept``, ``label``, ``depth`` and ``support``.
    unmatched_ : DataFrame
        The training values that linked to no concept: ``value``, ``method``, ``concept`` (the
        ancestor taken, if any) and ``count``.

    Examples
    --------
    >>> encoder = HierarchyEncoder("icd9cm").fit(pd.DataFrame({"dx": ["4280", "4139"]}))
    >>> encoder.get_feature_names_out().tolist()
    ['dx_413.9', 'dx_428.0']
    >>> encoder.transform(pd.DataFrame({"dx": ["4281", ["4280", "4139"]]}))
    array([[0.343, 0.7  ],
           [1.   , 1.   ]], dtype=float32)
    """

    def __init__(
        self,
        source: object,
        measure: str | Scorer = "ps",
        method: str = "similarity",
        *,
        decay: float = 0.7,
        pool: bool = False,
        aggregate: str = "max",
        one_hot: bool = False,
        on_unmatched: str = "error",
        min_frequency: float | None = None,
        dim: int | None = None,
        compression: str = "random",
        delimiter: str | None = None,
        restore_zeros: bool = False,
        version_column: str | None = None,
        map_to: str | None = None,
        random_state: int = 0,
    ) -> None:
        self.source = source
        self.measure = measure
        self.method = method
        self.decay = decay
        self.pool = pool
        self.aggregate = aggregate
        self.one_hot = one_hot
        self.on_unmatched = on_unmatched
        self.min_frequency = min_frequency
        self.dim = dim
        self.compression = compression
        self.delimiter = delimiter
        self.restore_zeros = restore_zeros
        self.version_column = version_column
        self.map_to = map_to
        self.random_state = random_state

    def fit(self, X: Any, y: object = None) -> Self:
        """Link the codes in ``X`` and choose the columns. ``y`` is not used."""
        (partitions.fit if is_dask(X) else HierarchyEncoder._fit)(self, X)
        return self

    def fit_transform(self, X: Any, y: object = None) -> Rows:
        """``fit`` and ``transform``, linking once."""
        return self._output(self._fit(X))

    def transform(self, X: Any) -> Rows:
        """A float32 array; for ``method="ancestors"`` without ``dim``, a CSR matrix."""
        return self._output(self._link_fitted(X))

    def export(self, X: Any, path: StrPath, *, ids: Iterable[object] | None = None) -> None:
        """Write ``transform(X)`` to a file in chunks, so that it need not fit in memory.

        The extension chooses Parquet, CSV, NPZ, NPY or word2vec text. ``ids`` name the rows, and
        default to the index of ``X``. ``ontokit.read_embedding`` reads the file. ``X`` itself
        is read into memory, even from Dask.
        """
        check_is_fitted(self)
        frame = as_frame(X, self.n_features_in_ == 1)
        index = frame.index.to_flat_index()
        keys = pd.Series(index if ids is None else ids if isinstance(ids, pd.Series) else list(ids))
        linked = self._link_fitted(frame)
        export_rows(self._model.knowing(linked.terms), linked.bags, keys, path)

    def get_feature_names_out(self, input_features: Iterable[str] | None = None) -> NDArray[Any]:
        """The output columns, such as ``diagnosis_428.0``."""
        check_is_fitted(self)
        if input_features is None:
            return self.features_["name"].to_numpy(object, copy=True)
        given = list(input_features)
        if len(given) != self.n_features_in_:
            raise OptionError(f"input_features should have length equal to {self.n_features_in_}.")
        if given != list(getattr(self, "feature_names_in_", given)):
            raise OptionError("input_features is not equal to feature_names_in_.")
        given = [name for name in given if name != self.version_column]
        renamed = self._model.renamed(variable_names(given, self._is_pooled))
        return renamed.features()["name"].to_numpy(object)

    def code_effects(self, coef: ArrayLike, codes: Iterable[str] | None = None) -> pd.DataFrame:
        """Turn a linear model's weights into what each code, on its own, adds to the prediction.

        ``coef`` has a weight for each of this encoder's features, or a row of them for each class.
        ``codes`` default to those seen in ``fit``. The result has ``variable``, ``concept``,
        ``label``, ``support`` and ``effect`` (``effect_0`` and so on for several classes).
        """
        check_is_fitted(self)
        if isinstance(coef, pd.Series) and self.features_["name"].isin(coef.index).all():
            coef = coef[self.features_["name"]]
        try:
            weights = np.atleast_2d(np.asarray(coef, np.float64))
        except (TypeError, ValueError):
            raise OptionError("coef must hold numbers, as a linear model's coef_ does.") from None
        if weights.ndim != 2 or weights.shape[1] != self._model.width:
            raise OptionError(
                f"coef has shape {np.shape(coef)}, but the encoder has {self._model.width:,} "
                "features. In a ColumnTransformer, slice coef by its output_indices_."
            )
        if codes is None:
            return self._model.effects(weights, None)
        if len(self._model.spaces) > 1:
            raise OptionError("With features for several versions, leave codes out.")
        column = as_frame(codes, is_one_column=True).iloc[:, 0]
        linked = self._reader().link(self._model.spaces[0], [column], pool=True)
        return self._model.knowing(linked.terms).effects(weights, linked.bags[0].items)

    def _plan(self) -> Plan:
        settings, spaces, reader = self._settings(), self._spaces(), self._reader()
        for space in spaces:
            check_method(settings, space)
        return Plan(settings, spaces, reader, bool(self.pool), self._least_support(1) is not None)

    def _fit(self, X: Any, groups: Ints | None = None) -> Linked:
        plan = self._plan()
        frame = as_frame(X, is_one_column=bool(self.pool))
        if 0 in frame.shape:
            raise OptionError(
                f"Nothing to fit: {len(frame)} row(s) and {frame.shape[1]} feature(s) "
                f"(shape={frame.shape}) while a minimum of 1 is required."
            )
        linked = plan.link(frame, groups)
        places = self._fit_to(plan, plan.tally(linked), frame)
        return replace(linked, bags=[linked.bags[place] for place in places])

    def _fit_to(self, plan: Plan, tally: Tally, frame: pd.DataFrame) -> list[int]:
        """``frame`` gives only the columns."""
        model, places = plan.fit(
            tally, self._variable_names(frame), self._least_support(tally.rows)
        )
        if not any(v.columns is None or len(v.columns) for v in model.variables):
            raise OptionError(f"min_frequency={self.min_frequency} leaves no feature. Lower it.")
        validate_data(self, frame, skip_check_array=True)
        self._set_model(model)
        self.unmatched_ = unmatched_table(tally.unmatched)
        return places

    def _portable(self) -> HierarchyEncoder:
        """A copy for workers, which has each hierarchy just once."""
        other = object.__new__(HierarchyEncoder)
        other.__dict__.update(vars(self), source=None, measure="ps")
        return other

    def _variable_names(self, frame: pd.DataFrame) -> list[str]:
        columns = names_of(frame) or [f"x{n}" for n in range(frame.shape[1])]
        return variable_names([name for name in columns if name != self.version_column], self.pool)

    def _set_model(self, model: Model) -> None:
        self._model = model
        self.features_ = model.features()

    @property
    def _is_pooled(self) -> bool:
        return len(self._model.names) == 1

    def _link_fitted(self, X: Any, groups: Ints | None = None) -> Linked:
        check_is_fitted(self)
        frame = as_frame(X, self.n_features_in_ == 1)
        # One column needs no name to be told from others, so a plain list of codes is welcome.
        if names_of(frame) or not frame.shape[1] == self.n_features_in_ == 1:
            try:
                validate_data(self, frame, reset=False, skip_check_array=True)
            except ValueError as error:
                raise OptionError(str(error)) from None
        model = self._model
        return self._reader().read(model.known, model.spaces, frame, self._is_pooled, groups)

    def _reader(self) -> Reader:
        versions = self.version_column, self.map_to
        return Reader(self.on_unmatched, self.delimiter, self.restore_zeros, *versions)

    def _output(self, linked: Linked) -> Rows:
        rows = self._model.knowing(linked.terms).transform(linked.bags)
        if not isinstance(rows, csr_matrix):
            return rows
        if not self._gives_sparse():
            self._model.check_fits(rows.shape[0])
            return rows.toarray()
        return csr_array(rows) if get_config().get("sparse_interface") == "sparray" else rows

    def _gives_sparse(self) -> bool:
        """A DataFrame is dense."""
        chosen = getattr(self, "_sklearn_output_config", {})
        container = chosen.get("transform", get_config()["transform_output"])
        return self._model.settings.is_sparse and container == "default"

    def _settings(self) -> Settings:
        check_choice("method", self.method, ("similarity", "ancestors"))
        check_choice("aggregate", self.aggregate, ("max", "sum", "mean"))
        check_choice("compression", self.compression, ("random", "svd", "autoencoder"))
        dim = None if self.dim is None else check_integer("dim", self.dim)
        seed = check_integer("random_state", self.random_state or 0, least=0)
        method, aggregate, compression = map(str, (self.method, self.aggregate, self.compression))
        return Settings(method, aggregate, dim, compression, seed, bool(self.one_hot))

    def _spaces(self) -> list[Space]:
        spaces = spaces_of(self.source, self.measure, self.decay)
        if spaces[0].version is not None and self.version_column is None:
            raise OptionError("Sources by version need version_column= (--version-column).")
        if spaces[0].version is None and (self.version_column or self.map_to):
            raise OptionError('version_column and map_to need sources by version, such as "icd".')
        return spaces

    def _least_support(self, rows: int) -> int | None:
        least = self.min_frequency
        if isinstance(least, Real) and not isinstance(least, Integral) and 0 < float(least) < 1:
            return max(math.ceil(least * rows - 1e-9), 1)
        return None if least is None else check_integer("min_frequency, unless a share,", least)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.categorical = inputs.string = inputs.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _state(self) -> dict[str, Any]:
        return stored.encoder_state(self)

    def _restore(self, state: State) -> None:
        # Through the constructor, so that parameters added since then take their defaults.
        parameters, model, attributes = stored.restore(state)
        HierarchyEncoder.__init__(self, **parameters)
        self.__dict__.update(attributes)
        if model:
            self._set_model(model)


for _name in ("transform", "fit_transform"):
    _method = partitions.dask_aware(getattr(HierarchyEncoder, _name), fits=_name != "transform")
    setattr(HierarchyEncoder, _name, _method)
