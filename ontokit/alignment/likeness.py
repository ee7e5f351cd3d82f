"""How alike the names of two concepts are: word by word, and perhaps by a sentence model."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein, Prefix

from ontokit.alignment.names import (
    FILLERS,
    StemmedName,
    joined,
    languages_of,
    names_of,
    spelled_out,
)
from ontokit.linking.vetoes import veto
from ontokit.poset import Poset
from ontokit.search.words import words
from ontokit.util.arrays import Floats, spans

# The credit for a word that the other name lacks, from 0 to 1, if the other has...
SWAPPED, SWAPPED_ONCE = 0.9, 0.6  # a word that takes its place in synonyms;
SAME_START = 0.8  # a word with the same start, as "thymic" for "thymus";
DERIVED = 0.7  # a word with the same stem that is more than an inflection;
IMPLIED = 0.6  # the word in another of its names, or in a parent's;
OPTIONAL = 0.3  # nothing, but several concepts have names both with and without the word.
MIN_SPELLING = 0.87  # A word that one concept alone has may be a typo of one this alike.
CONTRARY = 0.9  # The factor for names of which each has a word without any credit.
MODEL_SHARE = 0.4
MIN_SCORE = 0.4  # No support from the hierarchies makes up for less.


class Likeness(NamedTuple):
    """Two concepts' best names, with a score from 0 to 1. ``is_same``: they have the same words."""

    score: float
    is_same: bool
    subject: StemmedName
    object: StemmedName


class NameScorer:
    """Scores a node of the source (side 0) against one of the target (side 1).

    Which words are rare, optional or interchangeable is learned from the two hierarchies alone.
    """

    def __init__(self, source: Poset, target: Poset) -> None:
        self._dags, self.languages = (source.dag, target.dag), languages_of(source, target)
        self.names = names_of(source, self.languages[0]), names_of(target, self.languages[1])
        concepts = [*self.names[0], *self.names[1]]
        self._counts = Counter(word for names in concepts for word in _stems_in(names))
        self._weights = {w: math.log(1 + len(concepts) / n) for w, n in self._counts.items()}
        self._changes = Counter(change for names in concepts for change in _changes(names))
        self._vectors: dict[str, Floats] = {}
        self._alike, self._context = cache(self._word_likeness), cache(self._context_of)

    def likeness(self, subject: int, object_: int) -> Likeness | None:
        """The best pair of names that no veto keeps apart, unless it has under ``MIN_SCORE``."""
        contexts = self._context(0, subject), self._context(1, object_)
        pairs = product(self.names[0][subject], self.names[1][object_])
        scored = (self._compare(a, b, contexts) for a, b in pairs if self._may_match(a, b))
        for found in sorted(scored, key=lambda each: -each.score):
            if found.score < MIN_SCORE:
                break
            a, b = found.subject.text, found.object.text
            if joined(a) == joined(b) or not veto(a, b):
                return found
        return None

    def add_model(self, model: str, nodes: list[list[int]], k: int) -> Iterator[tuple[int, int]]:
        """Let a model score these nodes of each side. Yields the pairs that it finds nearest."""
        from ontokit.search.sentence_model import sentence_vectors

        owners = [[n for n in nodes[side] for _ in self.names[side][n]] for side in (0, 1)]
        texts = [
            [name.text for n in nodes[side] for name in self.names[side][n]] for side in (0, 1)
        ]
        vectors = [sentence_vectors(model, own) for own in texts]
        for own, rows in zip(texts, vectors, strict=True):
            self._vectors.update(zip(own, rows, strict=True))
        for span in spans(len(owners[0]) if owners[1] else 0, 256):
            cosines = vectors[0][span] @ vectors[1].T
            nearest = np.argpartition(-cosines, min(k, len(owners[1])) - 1)[:, :k]
            for subject, columns in zip(owners[0][span], nearest.tolist(), strict=True):
                yield from ((subject, owners[1][column]) for column in columns)

    def _may_match(self, a: StemmedName, b: StemmedName) -> bool:
        """Without a model, long names that share under half their words are not compared."""
        is_near = len(a.stems ^ b.stems) <= 3 + 2 * len(a.stems & b.stems)
        return is_near or bool(self._vectors) or joined(a.text) == joined(b.text)

    def _compare(
        self, a: StemmedName, b: StemmedName, contexts: tuple[set[str], set[str]]
    ) -> Likeness:
        vectors = self._vectors.get(a.text), self._vectors.get(b.text)
        a, b = spelled_out(a, b, self.languages[0]), spelled_out(b, a, self.languages[1])
        if joined(a.text) == joined(b.text):
            score = 1.0
        elif a.stems == b.stems:
            score = 1 - (1 - DERIVED) * _share_derived(a.text, b.text)
        else:
            score = self._overlap(a.stems, b.stems, contexts)
        is_same = score == 1
        if not is_same and vectors[0] is not None and vectors[1] is not None:
            share = MODEL_SHARE if self.languages[0] == self.languages[1] else 1
            score += share * (min(float(vectors[0] @ vectors[1]), 1) - score)
        return Likeness(score * a.weight * b.weight, is_same, a, b)

    def _overlap(
        self, a: frozenset[str], b: frozenset[str], contexts: tuple[set[str], set[str]]
    ) -> float:
        """The share of both names' words that have a counterpart. Rare words count for more."""
        weights, only_a, only_b = self._weights, sorted(a - b), sorted(b - a)
        matched = total = 2 * math.fsum(weights[word] for word in a & b)
        has_extra = set()
        for side, own, others in ((0, only_a, only_b), (1, only_b, only_a)):
            for word in own:
                credit = IMPLIED if word in contexts[1 - side] else self._alike(word, "")
                for other in others:
                    credit = max(credit, self._alike(word, other))
                matched += weights[word] * credit
                total += weights[word]
                if not credit:
                    has_extra.add(side)
        return matched / total * (CONTRARY if len(has_extra) == 2 else 1)

    def _word_likeness(self, x: str, y: str) -> float:
        """The credit for the stem ``x`` from the stem ``y``, or from nothing if that is ""."""
        if not y:
            return OPTIONAL if self._changes[frozenset([x])] >= 3 else 0
        swaps = self._changes[frozenset([x, y])]
        credit = (0, SWAPPED_ONCE, SWAPPED)[min(swaps, 2)]
        if 10 * swaps < min(self._counts[x], self._counts[y]):  # Common words swap by chance.
            credit /= 2
        if Prefix.similarity(x, y) >= max(4, 0.55 * max(len(x), len(y))):
            credit = max(credit, SAME_START)
        if min(self._counts[x], self._counts[y]) > 1:  # "Auricular" is no typo of "articular".
            return credit
        return max(credit, Indel.normalized_similarity(x, y, score_cutoff=MIN_SPELLING))

    def _context_of(self, side: int, node: int) -> set[str]:
        names, parents = self.names[side], self._dags[side].parents.row(node).tolist()
        return _stems_in(name for n in (node, *parents) if n < len(names) for name in names[n])


def _stems_in(names: Iterable[StemmedName]) -> set[str]:
    return {word for name in names for word in name.stems}


def _changes(names: list[StemmedName]) -> set[frozenset[str]]:
    """Each word that one name of a concept adds to another, and each two words that they swap."""
    pairs = combinations([name.stems for name in names], 2)
    return {a ^ b for a, b in pairs if len(a - b) <= 1 and len(b - a) <= 1}


def _share_derived(a: str, b: str) -> float:
    """The share of words that differ by more than a plural and a letter, as "animal, animation"."""
    own, others = (
        {re.sub("(ies|y|e?s|e)$", "", word) for word in words(text) if word not in FILLERS}
        for text in (a, b)
    )
    derived = sum(all(Levenshtein.distance(x, y) > 1 for y in others) for x in own - others)
    return derived / len(own)
