"""What the scorers of words and of corpora share: they give NaN for what they do not cover."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ontokit.errors import OptionError, UnknownConceptError
from ontokit.similarity.scorer import Scorer, best, short_float
from ontokit.util.arrays import Floats, Ints, Mask
from ontokit.util.memory import check_memory
from ontokit.util.messages import listing, plural, quote, warn
from ontokit.util.state import Immutable

if TYPE_CHECKING:
    import pandas as pd


class PartialScorer(Immutable, ABC):
    """A subclass turns names into keys, and scores keys. A key is a name for itself."""

    _unit = "term"

    @property
    @abstractmethod
    def concepts(self) -> list[str]:
        """What can be scored, sorted. Other spellings may be covered too."""

    @property
    @abstractmethod
    def bounds(self) -> tuple[float, float]:
        """The least and the greatest score there can be."""

    @abstractmethod
    def _key(self, name: str) -> str | None:
        """None if the name is not covered."""

    @abstractmethod
    def _pairs(self, xs: Sequence[str], ys: Sequence[str]) -> Floats: ...

    @abstractmethod
    def _matrix(self, xs: Sequence[str], ys: Sequence[str]) -> Floats: ...

    def _label(self, key: str) -> str:
        return key

    def _spellings(self, key: str) -> set[str]:
        """The keys that stand for the same thing."""
        return {key}

    def _advice(self) -> str:
        """A sentence, led by a space, on how more might be covered."""
        return ""

    def covers(self, names: Iterable[str]) -> Mask:
        """For each name, whether it can be scored."""
        if isinstance(names, str):
            return np.asarray(self._key(names) is not None)
        return self._keyed(as_list(names))[1] >= 0

    def __call__(self, a: str, b: str) -> float:
        """The score of one pair; NaN if it is not covered."""
        return short_float(self.pairs([a], [b])[0])

    def pairs(self, xs: Iterable[str], ys: Iterable[str]) -> Floats:
        """The score of ``xs[i]`` and ``ys[i]`` for each i, as float32; NaN where not covered."""
        left, right = as_list(xs), as_list(ys)
        check_same_length(len(left), len(right))
        keys, which = self._keyed(left + right)
        self._report(left + right, which)
        x, y = which[: len(left)], which[len(left) :]
        scores, covered = np.full(len(left), np.nan, np.float32), (x >= 0) & (y >= 0)
        if covered.any():
            names = np.array(keys, object)
            scores[covered] = self._pairs(names[x[covered]].tolist(), names[y[covered]].tolist())
            if lost := int(np.isnan(scores[covered]).sum()):
                warn(
                    f"Scored NaN: {plural(lost, 'pair')} of which no one scorer covers both terms."
                )
        return scores

    def matrix(self, xs: Iterable[str], ys: Iterable[str] | None = None) -> Floats:
        """The score of every x (rows) with every y (by default ``xs`` again); NaN as in pairs."""
        left = as_list(xs)
        right = left if ys is None else as_list(ys)
        shape = len(left), len(right)
        check_memory(8 * shape[0] * shape[1], "The matrix", "Score the rows in parts.")
        row_keys, rows = self._keyed(left)
        column_keys, columns = (row_keys, rows) if ys is None else self._keyed(right)
        self._report(left + right, np.concatenate([rows, columns]))
        if not row_keys or not column_keys:
            return np.full(shape, np.nan, np.float32)
        scores = self._matrix(row_keys, column_keys)
        if scores.shape != shape:
            scores = scores.take(columns, axis=1).take(rows, axis=0)
            scores[rows < 0], scores[:, columns < 0] = np.nan, np.nan
        return scores

    def nearest(self, x: str, k: int = 10, *, among: Iterable[str] | None = None) -> pd.DataFrame:
        """The ``k`` others most like ``x``, from ``among`` or from all.

        The columns are ``concept``, ``label``, ``score`` and ``rank``. Ties are in sorted order.
        """
        import pandas as pd

        own = self._need(x)
        pool = self.concepts
        if among is not None:
            pool, which = self._keyed(names := as_list(among))
            self._report(names, which)
        pool = sorted(set(pool) - self._spellings(own))
        places, scores = best(self, own, pool, k)
        found = [pool[place] for place in places[~np.isnan(scores)]]
        columns = {"concept": found, "label": list(map(self._label, found))}
        return pd.DataFrame(
            columns | {"score": scores[: len(found)], "rank": np.arange(1, len(found) + 1)}
        )

    def _need(self, name: str) -> str:
        if (key := self._key(name) if isinstance(name, str) else None) is None:
            raise UnknownConceptError(
                f"The {self._unit} {quote(name)} is not covered.{self._advice()}"
            )
        return key

    def _keyed(self, names: list[Any]) -> tuple[list[str], Ints]:
        """The distinct keys in order of first use, and each name's place among them, or -1."""
        places: dict[str, int] = {}

        def place(name: object) -> int:
            if not isinstance(name, str) and not _is_missing(name):
                raise OptionError(f"A {self._unit} must be a string, not {quote(name)}.")
            key = self._key(str(name)) if isinstance(name, str) else None
            return -1 if key is None else places.setdefault(key, len(places))

        try:
            known = {name: place(name) for name in dict.fromkeys(names)}
        except TypeError:
            raise OptionError(f"Expected a flat list of {self._unit}s, not of lists.") from None
        return list(places), np.fromiter(map(known.__getitem__, names), np.int64, len(names))

    def _report(self, names: list[Any], which: Ints) -> None:
        if lacking := dict.fromkeys(names[i] for i in np.flatnonzero(which < 0).tolist()):
            warn(
                f"Not covered, and so scored NaN: {len(lacking):,} of "
                f"{plural(len(set(names)), self._unit)} ({listing(lacking, 3)}).{self._advice()}"
            )


def key_in(scorer: Scorer, name: str) -> str | None:
    """Any scorer's own spelling of a name, or None if it does not cover it."""
    if isinstance(scorer, PartialScorer):
        return scorer._key(name)  # noqa: SLF001
    if not scorer.covers([name])[0]:
        return None
    poset = getattr(scorer, "poset", None)
    return str(poset.names.ids[poset.names.position(name)]) if poset else name


def label_in(scorer: Scorer, name: str) -> str:
    """The label of a name that any scorer covers, or else the name itself."""
    if isinstance(scorer, PartialScorer):
        key = key_in(scorer, name)
        return scorer._label(key) if key else name  # noqa: SLF001
    poset = getattr(scorer, "poset", None)
    return str(poset.label(name)) if poset else name


def as_list(names: Iterable[Any]) -> list[Any]:
    if isinstance(names, str | bytes) or not isinstance(names, Iterable):
        raise OptionError(f"Expected a list, not {quote(names)}. Wrap it in [].")
    if getattr(names, "ndim", 1) != 1:
        raise OptionError("Expected a list, not a table. Pass one column.")
    return list(names)


def check_same_length(left: int, right: int) -> None:
    if left != right:
        raise OptionError(
            f"pairs needs two lists of one length, not {left:,} and {right:,}. "
            "For every x with every y, use matrix."
        )


def _is_missing(value: object) -> bool:
    return value is None or str(value) in ("nan", "<NA>")
