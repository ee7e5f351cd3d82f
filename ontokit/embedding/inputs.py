"""From whatever is passed as ``X`` to columns of cells."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from ontokit.errors import OptionError
from ontokit.util.messages import listing, quote


def is_dask(X: object) -> bool:
    return type(X).__module__.startswith("dask") and "dask" in sys.modules


def as_frame(X: Any, is_one_column: bool) -> pd.DataFrame:
    """``X`` as a table. A flat list or a Series is one column.

    A list of lists of one length is a table, as scikit-learn has it, unless ``is_one_column``.
    """
    if is_dask(X):
        X = X.compute()
    if hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if isinstance(X, pd.DataFrame):
        return X
    if isinstance(X, pd.Series):
        return X.to_frame()
    if hasattr(X, "__array__") and not issparse(X):
        array = np.asarray(X)
        if array.ndim not in (1, 2):
            raise OptionError(f"X must have 1 or 2 dimensions, not {array.ndim}.")
        return pd.DataFrame(array)
    if isinstance(X, str | bytes | Mapping) or issparse(X) or not isinstance(X, Iterable):
        kind = "sparse data" if issparse(X) else f"a {type(X).__name__}"
        raise OptionError(f"X must be a table or a list of codes, and {kind} is not supported.")
    rows = list(X)
    widths = {len(row) if isinstance(row, list | tuple | np.ndarray) else 0 for row in rows}
    has_lists = 0 not in widths and any(
        np.iterable(c) and not isinstance(c, str) for r in rows for c in r
    )
    if len(widths) == 1 and (has_lists or (0 not in widths and not is_one_column)):
        return pd.DataFrame([list(row) for row in rows], dtype=object)
    return pd.DataFrame({0: np.fromiter(rows, object, len(rows))})


def names_of(frame: pd.DataFrame) -> list[str] | None:
    """The column names, if they are all strings, as scikit-learn requires of feature names."""
    names = list(frame.columns)
    if not any(isinstance(name, str) for name in names):
        return None
    if not all(isinstance(name, str) for name in names):
        raise OptionError(f"The columns of X must all be named by strings: {listing(names)}.")
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise OptionError(f"X has two columns called {quote(twice)}.")
    return names


def variable_names(columns: Sequence[str], pool: bool) -> list[str]:
    """Pooled columns share the stem of their names: ``dx01`` and ``dx02`` give ``dx``."""
    if not pool or len(columns) == 1:
        return list(columns)
    stems = {re.sub(r"[\W\d_]+$", "", column) for column in columns}
    return [stems.pop() if len(stems) == 1 and "" not in stems else "code"]
