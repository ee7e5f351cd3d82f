"""ConceptVectors. Pickles name this module, so the class must stay importable from here."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from ontokit.errors import OptionError
from ontokit.files import StrPath
from ontokit.poset.arrays import Floats
from ontokit.poset.poset import check_format
from ontokit.runtime import lazy
from ontokit.similarity.partial import PartialScorer, as_list
from ontokit.text.vector_files import read_vectors
from ontokit.words.lexicon import spelling

FORMAT = 1


class ConceptVectors(PartialScorer):
    """Vectors of concepts or words, compared by their cosine."""

    def __init__(self, names: Iterable[str], vectors: Any) -> None:
        self._tokens, self._values = as_list(names), np.asarray(vectors, np.float32)
        if self._values.ndim != 2 or len(self._values) != len(self._tokens):
            raise OptionError("vectors must have a row for each name.")
        lengths = np.linalg.norm(self._values, axis=1)
        self._rows = {token: row for row, token in enumerate(self._tokens) if lengths[row]}

    @classmethod
    def load(cls, path: StrPath, *, only: Iterable[str] | None = None) -> Self:
        """Read word2vec text or binary, or GloVe text."""
        wanted = None if only is None else set(map(spelling, as_list(only)))
        return cls(*read_vectors(path, None if wanted is None else lambda t: spelling(t) in wanted))

    @property
    def concepts(self) -> list[str]:
        return sorted(self._rows)

    @property
    def bounds(self) -> tuple[float, float]:
        return -1.0, 1.0

    @lazy
    def _by_spelling(self) -> dict[str, str]:
        return {spelling(token): token for token in reversed(self._rows)}

    def _key(self, name: str) -> str | None:
        return name if name in self._rows else self._by_spelling.get(spelling(name))

    def _unit_rows(self, keys: Sequence[str]) -> Floats:
        rows = self._values[[self._rows[key] for key in keys]]
        return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))

    def _pairs(self, xs: Sequence[str], ys: Sequence[str]) -> Floats:
        return np.asarray((self._unit_rows(xs) * self._unit_rows(ys)).sum(axis=1).clip(-1, 1))

    def _matrix(self, xs: Sequence[str], ys: Sequence[str]) -> Floats:
        return np.clip(self._unit_rows(xs) @ self._unit_rows(ys).T, -1, 1)

    def __getstate__(self) -> dict[str, Any]:
        values = self._values.astype("<f4").tobytes()
        return {"format": FORMAT, "names": self._tokens, "values": values}

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        check_format("ConceptVectors", state.get("format"), FORMAT)
        values = np.frombuffer(state["values"], "<f4").reshape(len(state["names"]), -1)
        ConceptVectors.__init__(self, state["names"], values)
