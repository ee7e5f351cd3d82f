"""NameSearch: the concepts whose names are most like a text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ontokit.poset.dag import Dag
from ontokit.poset.name_tables import NameTables
from ontokit.search.words import stems
from ontokit.util.arrays import spans


class Hit(NamedTuple):
    """A concept that a search found, with its name that matched best and a score from 0 to 1."""

    node: int
    name: str
    score: float
    kind: str
    language: str


def _grams(text: str) -> list[str]:
    return [f" {word} "[at : at + 3] for word in stems(text) for at in range(len(word))]


class NameSearch:
    """Searches a poset's names. It is ``poset.names.search``."""

    def __init__(self, names: NameTables, dag: Dag | None) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        self._entries = [(n, names.label(n), "label") for n in range(len(names.ids))]
        for kind in ("synonym", "short_title", "related_synonym"):
            self._entries += [(n, text, kind) for n, text in names.further(kind)]
        self._vectorizer = TfidfVectorizer(analyzer=_grams, dtype=np.float32)
        self._vectors = self._vectorizer.fit_transform([e[1] for e in self._entries]).T.tocsr()

    def top(self, texts: Sequence[str], k: int) -> list[list[Hit]]:
        """For each text, up to ``k`` concepts, best first."""
        found = []
        for span in spans(len(texts), 64):
            for row in (self._vectorizer.transform(texts[span]) @ self._vectors).toarray():
                hits: dict[int, Hit] = {}
                best = np.argpartition(-row, min(10 * k, len(row) - 1))[: 10 * k]
                for at in sorted(best[row[best] > 0], key=lambda at: (-row[at], at)):
                    node, name, kind = self._entries[at]
                    hits.setdefault(node, Hit(node, name, min(float(row[at]), 1), kind, ""))
                found.append(list(hits.values())[:k])
        return found
