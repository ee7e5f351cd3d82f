"""Choosing the pairs: those with the same name first, then similar names and relatives."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby, product
from typing import NamedTuple

from ontokit.alignment.likeness import Likeness, NameScorer
from ontokit.alignment.names import joined
from ontokit.alignment.structure import Matches, Pair, Support
from ontokit.poset import Poset

HITS = 10  # The candidates that a search gives for each name.
MAX_GROUP = 400  # The most pairs to try among namesakes, or among the relatives of one match.
SURE = 0.9  # Pairs from this confidence on are chosen first, and then support the others.
# The share of a pair's doubt that full support removes.
FROM_ABOVE, FROM_BELOW = 0.2, 0.5
APART, APART_ONE_WORD = 0.1, 0.3  # What a pair in unrelated branches loses. Homonyms are short.
RIVAL, MARGIN = 0.5, 0.15  # A rival within the margin adds up to this share to a pair's doubt.


class ScoredPair(NamedTuple):
    confidence: float
    names: Likeness
    support: Support


class Aligner:
    """Matches the concepts of two posets, each at most once."""

    def __init__(self, source: Poset, target: Poset) -> None:
        self._posets, self.scorer = (source, target), NameScorer(source, target)
        self._matches = Matches(source.dag, target.dag)
        self._candidates: dict[Pair, Likeness] = {}
        self._tried: set[Pair] = set()
        self._found: dict[Pair, ScoredPair] = {}
        self._uses = [
            Counter(name.stems for own in side for name in own) for side in self.scorer.names
        ]

    def run(self, min_confidence: float, model: str | None) -> dict[Pair, ScoredPair]:
        sure = max(SURE, min_confidence)
        self._try(self._namesakes(*(range(len(poset)) for poset in self._posets)))
        self._choose(self._judged(self._unrivalled()), max(0.99, sure))
        if model is not None:
            self._try(list(self.scorer.add_model(model, self._free(), HITS)))
        self._try(self._search())
        self._extend(self._found)
        for least in (sure, min_confidence):
            while chosen := self._choose(self._judged(self._matches), least):
                self._extend(chosen)
        return self._found

    def _free(self) -> list[list[int]]:
        sides = zip(self.scorer.names, self._matches.of, strict=True)
        return [[n for n, own in enumerate(names) if own and n not in of] for names, of in sides]

    def _try(self, pairs: Iterable[Pair]) -> None:
        for pair in set(filter(self._matches.is_free, pairs)) - self._tried:
            self._tried.add(pair)
            if likeness := self.scorer.likeness(*pair):
                self._candidates[pair] = likeness

    def _namesakes(self, *nodes: Iterable[int]) -> Iterator[Pair]:
        """The pairs that share a name, unless it is as common as "Other"."""
        groups: dict[object, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, names in enumerate(self.scorer.names):
            for node in nodes[side]:
                for name in names[node]:
                    groups[name.stems][side].append(node)
                    groups[joined(name.text)][side].append(node)
        for subjects, objects in groups.values():
            if len(subjects) * len(objects) <= MAX_GROUP:
                yield from product(subjects, objects)

    def _unrivalled(self) -> Matches:
        """The pairs with one label that no other pair has. They judge the first choice."""
        pairs = [pair for pair, names in self._candidates.items() if names.score == 1]
        uses = Counter(end for pair in pairs for end in enumerate(pair))
        matches = Matches(*(poset.dag for poset in self._posets))
        for pair in pairs:
            if uses[0, pair[0]] == uses[1, pair[1]] == 1:
                matches.add(pair)
        return matches

    def _search(self) -> Iterator[Pair]:
        """Look up the free names of the side that has fewer in the other side's index."""
        sides = zip(self._free(), self.scorer.names, strict=True)
        queries = [[(n, name.text) for n in free for name in names[n]] for free, names in sides]
        side = int(len(queries[1]) < len(queries[0]))
        if texts := [text for _, text in queries[side]]:
            found = self._posets[1 - side].names.search.top(texts, HITS)
            for (node, _), hits in zip(queries[side], found, strict=True):
                yield from ((hit.node, node) if side else (node, hit.node) for hit in hits)

    def _extend(self, pairs: Iterable[Pair]) -> None:
        for subjects, objects in self._matches.relatives(pairs):
            is_small = len(subjects) * len(objects) <= MAX_GROUP
            self._try(
                product(subjects, objects) if is_small else self._namesakes(subjects, objects)
            )

    def _judged(self, evidence: Matches) -> dict[Pair, ScoredPair]:
        """Each free candidate's confidence, from its names, its support and its rivals."""
        self._candidates = {p: c for p, c in self._candidates.items() if self._matches.is_free(p)}
        judged = {}
        by_end: dict[Pair, list[float]] = defaultdict(lambda: [0.0])  # By (side, node).
        for pair, names in self._candidates.items():
            support = evidence.support(pair)
            share = FROM_ABOVE * support.above + FROM_BELOW * support.below
            score = names.score + (1 - names.score) * share
            # A name that each side gives to several concepts takes its meaning from its place.
            is_shared = (
                min(self._uses[0][names.subject.stems], self._uses[1][names.object.stems]) > 1
            )
            if support.is_apart or (is_shared and support.above < 1 and not support.below):
                score -= APART_ONE_WORD if len(names.subject.stems) == 1 else APART
            judged[pair] = ScoredPair(score, names, support)
            for end in enumerate(pair):
                by_end[end].append(score)
        best = {end: sorted(scores)[-2:] for end, scores in by_end.items()}
        for pair, (score, names, support) in judged.items():
            rival = max(best[end][best[end][1] != score] for end in enumerate(pair))
            closeness = max(0, 1 - (score - rival) / MARGIN)
            judged[pair] = ScoredPair(score - RIVAL * (1 - score) * closeness, names, support)
        return judged

    def _choose(self, judged: dict[Pair, ScoredPair], least: float) -> list[Pair]:
        """Take the best pairs first. Equally good pairs that share a concept all wait."""
        ids = [poset.names.ids for poset in self._posets]

        def rank(pair: Pair) -> tuple[float, ...]:
            confidence, names, support = judged[pair]
            is_same_text = names.subject.text.casefold() == names.object.text.casefold()
            is_same_id = ids[0][pair[0]] == ids[1][pair[1]]
            return round(confidence, 9), is_same_text, support.above + support.below, is_same_id

        chosen, waiting = [], set[Pair]()
        ranked = [(rank(pair), pair) for pair in judged if judged[pair].confidence >= least]
        for _, group in groupby(sorted(ranked, reverse=True), lambda entry: entry[0]):
            pairs = [pair for _, pair in group if self._matches.is_free(pair)]
            pairs = [pair for pair in pairs if waiting.isdisjoint(enumerate(pair))]
            uses = Counter(end for pair in pairs for end in enumerate(pair))
            for pair in pairs:
                if uses[0, pair[0]] > 1 or uses[1, pair[1]] > 1:
                    waiting.update(enumerate(pair))
                elif not self._matches.is_inverted(pair):
                    self._matches.add(pair)
                    self._found[pair] = judged[pair]
                    chosen.append(pair)
        return chosen
