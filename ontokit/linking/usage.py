"""Usage: what a hierarchy's own names show about words."""

from __future__ import annotations

from collections import defaultdict

from ontokit.poset.dag import Dag
from ontokit.poset.names import Names
from ontokit.search.words import words
from ontokit.util.lazy import lazy

MAX_WORDS = 6  # Longer names add time, and few pairs of words.


class Usage:
    """Which words a hierarchy uses, and which it sets against each other."""

    def __init__(self, names: Names, dag: Dag) -> None:
        self._names, self._dag = names, dag

    @lazy
    def words(self) -> frozenset[str]:
        """The words of all names."""
        spaced = set(" ".join(self._names.every_name.texts).split())
        return frozenset(word for each in spaced for word in words(each))

    def knows(self, word: str) -> bool:
        """Whether a name has this word, or its plural or singular."""
        return not self.words.isdisjoint((word, f"{word}s", word.removesuffix("s")))

    @lazy
    def _gaps(self) -> dict[str, set[int]]:
        """For each word, the gaps that it fills. A gap is a parent, and a label less one word."""
        gaps = defaultdict(set)
        for node, label in enumerate(self._names.labels):
            if label.count(" ") < MAX_WORDS and len(found := tuple(words(label))) > 1:
                for parent in self._dag.parents.row(node).tolist():
                    for at, word in enumerate(found):
                        gaps[word].add(hash((parent, found[:at], found[at + 1 :])))
        return dict(gaps)

    def are_contrasted(self, x: str, y: str) -> bool:
        """Whether the labels of two siblings differ by these words alone."""
        return not self._gaps.get(x, set()).isdisjoint(self._gaps.get(y, ()))
