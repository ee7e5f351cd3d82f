"""The outcome, the weights and the folds of the training rows: checked, and as numbers."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from ontokit.errors import OptionError
from ontokit.linking.table_linker import EXTRA, LinkedTable
from ontokit.util.arrays import Floats, Ints
from ontokit.util.messages import listing, quote, warn

# The extra columns of a linked table, by the argument of ``fit`` that gives them.
ROLES = {name: EXTRA + name for name in ("y", "groups", "sample_weight")}
TARGET_TYPES = ("auto", "continuous", "binary", "multiclass")
MAX_CLASSES = 100
MAX_INTEGER_CLASSES = 10
LARGE_WEIGHT = 20


@dataclass(frozen=True)
class OutcomeSummary:
    """A first look at the outcome, which adds up across partitions.

    ``values`` has the distinct values, or more than MAX_CLASSES of them. ``sums`` has the number
    of ``rows`` with a weight, their ``weight``, and the weighted sum of a numeric outcome, ``y``.
    ``kinds`` has the type of each partition's values, as pandas infers it.
    """

    values: frozenset[Any]
    kinds: frozenset[str]
    sums: Counter[str]

    @classmethod
    def of(cls, linked: LinkedTable) -> OutcomeSummary:
        for role, name in ROLES.items():
            if name in linked.extras:
                _check(role, linked.extras[name], linked.extras[name].isna(), "is missing")
        weights = weights_of(linked)
        y, weights = linked.extras[ROLES["y"]][weights > 0], weights[weights > 0]
        kind = pd.api.types.infer_dtype(y)
        sums: Any = Counter({"rows": len(y), "weight": weights.sum()})
        if kind in _NUMBERS:
            _check("y", y, ~np.isfinite(y.to_numpy(float)), "is not finite")
            sums["y"] = weights @ y.to_numpy(float)
        elif kind not in ("string", "boolean", "categorical", "empty"):
            raise OptionError(f"Unknown label type: y must hold numbers or classes, not {kind}.")
        values = pd.Series(y.unique()[: MAX_CLASSES + 1]).tolist()
        return cls(frozenset(values), frozenset([kind] if len(y) else []), sums)

    def __add__(self, other: OutcomeSummary) -> OutcomeSummary:
        values = frozenset(list(self.values | other.values)[: MAX_CLASSES + 1])
        (sums := self.sums.copy()).update(other.sums)
        return OutcomeSummary(values, self.kinds | other.kinds, sums)


_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal"}


@dataclass(frozen=True)
class Outcome:
    """How the outcome becomes outputs: itself, the second of two classes, or each of several.

    ``centre`` is subtracted from a number, so that sums of squares stay accurate.
    """

    classes: list[Any] | None
    centre: float = 0.0
    weight_scale: float = 1.0

    @classmethod
    def of(cls, summary: OutcomeSummary, target_type: str) -> Outcome:
        values, sums, is_numeric = summary.values, summary.sums, summary.kinds <= _NUMBERS
        if not sums["rows"]:
            raise OptionError("Nothing to fit: there are no rows, or every sample_weight is zero.")
        if summary.kinds & _NUMBERS and not is_numeric:
            raise OptionError(f"y holds both numbers and other values: {listing(values)}.")
        if len(values) < 2:
            raise OptionError(
                f"y is constant: all {sums['rows']:,} sample(s) have {listing(values)}. With one "
                "class or value, there is no effect to learn."
            )
        if (mean_weight := sums["weight"] / sums["rows"]) > LARGE_WEIGHT:
            warn(
                f"The mean sample_weight is {mean_weight:,.0f}, and a weight counts as that many "
                "identical rows. Divide survey weights by their mean, or effects shrink too little."
            )
        scale = float(max(1 / mean_weight, 1))
        is_few = len(values) <= (MAX_INTEGER_CLASSES if summary.kinds == {"integer"} else 2)
        if target_type == "continuous" or (target_type == "auto" and is_numeric and not is_few):
            if not is_numeric:
                raise OptionError(f"A continuous y must hold numbers, not {listing(values, 3)}.")
            return cls(None, float(sums["y"] / sums["weight"]), scale)
        if len(values) > (most := 2 if target_type == "binary" else MAX_CLASSES):
            raise OptionError(
                f"y has more than {most} classes, such as {listing(sorted(values)[:3])}. "
                "If it is a number, convert it to one; if not, merge its rare classes."
            )
        looks_numeric = pd.to_numeric(pd.Series(list(values)), errors="coerce").notna().all()
        if target_type == "auto" and len(values) > MAX_INTEGER_CLASSES and looks_numeric:
            warn(
                f"y is read as {len(values)} classes, though they look like numbers. Convert it to "
                'numbers, or pass target_type="multiclass".'
            )
        return cls(sorted(values), 0.0, scale)

    @property
    def type(self) -> str:
        if self.classes is None:
            return "continuous"
        return "binary" if len(self.classes) == 2 else "multiclass"

    @property
    def outputs(self) -> list[Any]:
        """The class of each output, or a single None if there is just one output."""
        return self.classes if self.classes and len(self.classes) > 2 else [None]

    def matrix(self, y: pd.Series) -> csr_matrix:
        """A row for each value of ``y``, and a column for each output."""
        if self.classes is None:
            return csr_matrix(y.to_numpy(float)[:, np.newaxis] - self.centre)
        which, distinct = pd.factorize(y)
        columns = np.array([self.classes.index(value) for value in distinct], int)[which]
        arrays = np.ones(len(y)), columns, np.arange(len(y) + 1)
        return csr_matrix(arrays, (len(y), len(self.classes)))[:, -len(self.outputs) :]


def weights_of(linked: LinkedTable) -> Floats:
    """Each row's sample weight; 1 if none was given."""
    if (given := linked.extras.get(ROLES["sample_weight"])) is None:
        return np.ones(len(linked.ids))
    weights = pd.to_numeric(given, errors="coerce").to_numpy(float)
    _check("sample_weight", given, ~((weights >= 0) & (weights < np.inf)), "is not 0 or more")
    return weights


def hashes_of(keys: pd.Series | pd.Index, seed: int) -> NDArray[np.uint64]:
    """A hash of each key, which is the same in any process and partition."""
    hashes = pd.util.hash_pandas_object(keys, index=False).to_numpy()
    return pd.util.hash_array(hashes ^ np.uint64(seed))


def folds_of(linked: LinkedTable, count: int, seed: int) -> Ints:
    """Each row's fold, from a hash of its group, or else of its label in the index."""
    keys = linked.extras.get(ROLES["groups"], linked.ids)
    return (hashes_of(keys, seed) % np.uint64(count)).astype(np.int32)


def _check(name: str, column: pd.Series, is_bad: Any, problem: str) -> None:
    if len(rows := np.flatnonzero(is_bad)):
        place = f"{column.index.name or 'row'} {quote(column.index[rows[0]])}"
        raise OptionError(
            f"{name} {problem} in {len(rows):,} of {len(column):,} rows: {place} has "
            f"{quote(column.iloc[rows[0]])}. Remove those rows, or fill them in."
        )
