"""Lexicon: from a word to its senses, which are the nodes that it may name."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import groupby

from ontokit.poset import Poset
from ontokit.poset.names import WordSenses, fold
from ontokit.util.lazy import lazy
from ontokit.words.morphology import Morphology

_JOINT = re.compile(r"(?<=[^\W\d])[ .-]+(?=[^\W\d]|$)|(?<=[^\W\d])[ -](?=\d)")


def spelling(word: str) -> str:
    """A word as the lexicon lists it: normalised by ``fold``, with spaces for underscores."""
    return fold(word.replace("_", " "))


def _loose(word: str) -> str:
    """A word without accents, hyphens, spaces and dots, so that "e-mail" matches "email"."""
    if not word.isascii():
        letters = unicodedata.normalize("NFD", word)
        word = re.sub("(?<=[a-z])[\u0300-\u036f]+", "", letters)
    return word if word.isalpha() else _JOINT.sub("", word)


class Lexicon:
    """The words of a poset, each with its senses in order.

    These are a WordNet's own words. In any other hierarchy they are the labels and synonyms, and a
    concept with the word as its label comes before one with it as a synonym.
    """

    def __init__(self, poset: Poset, morphology: Morphology | None = None) -> None:
        self._names = poset.names
        self.is_wordnet = self._names.senses is not None
        self._senses = self._names.senses or self._from_labels()
        self.morphology = morphology or Morphology.of(self._senses.pos)

    def _from_labels(self) -> WordSenses:
        names = self._names
        exact = (enumerate(names.labels), names.further("short_title"), names.further("synonym"))
        numbers: dict[tuple[str, int], int] = {}
        for number, entries in zip((1, 2, 2), exact, strict=True):
            for node, text in entries:
                # Where there are no labels, as in a table of categories, the ids are the words.
                numbers.setdefault((spelling(text or names.codes[node]), node), number)
        known = {word for word, _ in numbers}
        others = (*names.further("related_synonym"), *names.further("translation"))
        related = ((spelling(text), node) for node, text in others)
        numbers |= {entry: 3 for entry in related if entry[0] not in known}
        rows = sorted((word, number, node) for (word, node), number in numbers.items())
        words, ranks, nodes = zip(*rows, strict=True)
        return WordSenses("noun", list(words), list(ranks), list(nodes))

    @lazy
    def words(self) -> list[str]:
        """The distinct words, sorted."""
        return list(dict.fromkeys(self._senses.words))

    @lazy
    def is_ordered(self) -> bool:
        """Whether every sense has a rank, so that a word's first senses are known."""
        return all(self._senses.numbers)

    @lazy
    def _by_loose(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for word in self.words:
            found.setdefault(_loose(word), []).append(word)
        return found

    def _span(self, word: str) -> range:
        words = self._senses.words
        return range(start := bisect_left(words, word), bisect_right(words, word, start))

    def entries(self, word: str, loosely: bool = True) -> list[str]:
        """The listed words that ``word`` is a form of. ``loosely`` ignores accents and hyphens.

        In a WordNet those are all its base forms, as in NLTK. Elsewhere a listed word stands only
        for itself, so that "aids" is not read as a plural.
        """
        forms = self.morphology.forms(word)
        found = list(filter(self._span, forms))
        if not found and loosely:
            parts = word.split()[:8]  # One word of a phrase may be inflected: "gave up".
            forms += [
                " ".join([*parts[:at], base, *word.split()[at + 1 :]])
                for at, part in enumerate(parts)
                for base in self.morphology.forms(part)[1:]
            ]
            near = (entry for form in forms for entry in self._by_loose.get(_loose(form), ()))
            return list(dict.fromkeys(near))
        return found[:1] if found[:1] == [word] and not self.is_wordnet else found

    def senses(self, entries: Iterable[str], most: int | None = None) -> list[int]:
        """The nodes of these words, in order: the first ``most``, plus any tied with the last."""
        found: list[int] = []
        for entry in entries:
            for _, tied in groupby(self._span(entry), self._senses.numbers.__getitem__):
                if most is None or len(found) < most:
                    found += map(self._senses.positions.__getitem__, tied)
        return list(dict.fromkeys(found))
