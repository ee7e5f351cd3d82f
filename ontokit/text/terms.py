"""An ontology's names as the patterns of a matcher."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ontokit.poset import Poset
from ontokit.text.normalisation import FUNCTION_WORDS, Remembered, marks_in, parts_of, stem

LONGEST_ACRONYM = 6


class Term(NamedTuple):
    """Of the terms that match a span, the least wins."""

    rank: (
        int  # A WordNet's sense number; else 1 for a label, 2 for a synonym, and 2 more if turned.
    )
    depth: int
    node: int
    words: tuple[str, ...]  # As written.
    exact: tuple[int, ...]  # The words whose capitals the text must have too.


class Terms:
    """An Aho-Corasick automaton over text in which each word has become a code of four letters.

    With a letter for each gap, a match's place among the words is its offset divided by five.
    """

    def __init__(self, poset: Poset) -> None:
        import ahocorasick

        names, depths = poset.names, poset.dag.levels.tolist()
        is_shouted = 2 * sum(map(str.isupper, names.labels)) > len(names.labels)
        stems: dict[str, str] = {}
        marks: dict[str, str] = {}
        words_of = Remembered(lambda word: stems.setdefault(stem(word), _code(len(stems))))
        gaps_of = Remembered(lambda gap: marks.setdefault(marks_in(gap), chr(0x100 + len(marks))))
        patterns: dict[str, list[Term]] = {}
        for rank, node, text in _names(poset):
            parts = parts_of(text)
            words = tuple(parts[1::2])
            exact = () if is_shouted else _exact(words, parts[:-1:2])
            # A lone letter, number or "the" is no mention, and "C++" is not "C".
            if len(words) > 1 or (
                words and _stands_alone(words[0], exact) and not parts[-1].strip(" .")
            ):
                pattern = _encoded(parts, words_of, gaps_of)[1:-1]
                patterns.setdefault(pattern, []).append(
                    Term(rank, depths[node], node, words, exact)
                )
        self._automaton = ahocorasick.Automaton()
        for pattern, terms in patterns.items():
            is_certain = len({t.node for t in terms}) == 1 and not all(t.exact for t in terms)
            value = (terms[0].node,) if is_certain else sorted(terms)
            self._automaton.add_word(pattern, ((len(pattern) + 1) // 5, value))
        self._automaton.make_automaton()
        self._words = Remembered(lambda word: stems.get(stem(word), "????"))
        self._gaps = Remembered(lambda gap: marks.get(marks_in(gap), "?"))

    def matches(self, parts: list[str]) -> Iterator[tuple[int, int, Any]]:
        """The first part and the end of each match, with a tuple of its node or a list of terms."""
        if len(self._automaton):
            for last, (count, value) in self._automaton.iter(
                _encoded(parts, self._words, self._gaps)
            ):
                stop = 2 * (last + 1) // 5
                yield stop - 2 * count + 1, stop, value


def _code(number: int) -> str:
    """Each place has its own letters. The lowest digit comes first, to part words soonest."""
    digits = [number % 12, number // 12 % 16, number // 192 % 24, number // 4608]
    return "".join(chr(0x1000 * place + 0x1000 + digit) for place, digit in enumerate(digits))


def _encoded(parts: list[str], words: Remembered, gaps: Remembered) -> str:
    codes = parts.copy()
    codes[::2], codes[1::2] = map(gaps.__getitem__, parts[::2]), map(words.__getitem__, parts[1::2])
    return "".join(codes)


def _names(poset: Poset) -> Iterator[tuple[int, int, str]]:
    names = poset.names
    if senses := names.senses:
        # A WordNet's words are in lower case, and only its labels and synonyms show the capitals.
        written = {
            (p, t.lower()): t for p, t in (*enumerate(names.labels), *names.further("synonym"))
        }
        for word, number, node in zip(senses.words, senses.numbers, senses.positions, strict=True):
            yield number, node, written.get((node, word), word)
        return
    labels = ((node, label or names.codes[node]) for node, label in enumerate(names.labels))
    ranks = dict.fromkeys(names.further("synonym"), 2) | dict.fromkeys(labels, 1)
    for (node, text), rank in list(ranks.items()):
        if 1 < len(pieces := text.split(", ")) < 5:
            for turned in (pieces[::-1], [*pieces[1:], pieces[0]]):
                ranks.setdefault((node, " ".join(turned)), rank + 2)
    yield from ((rank, node, text) for (node, text), rank in ranks.items())


def _exact(words: tuple[str, ...], gaps: list[str]) -> tuple[int, ...]:
    """An acronym; the A of "Vitamin A"; and the Heart of "Failure, Heart", unlike prose."""
    if len(words) == 1:
        return (0,) if len(words[0]) <= LONGEST_ACRONYM and re.search("[A-Z]", words[0][1:]) else ()
    if all(word.isdecimal() or word.lower() in FUNCTION_WORDS for word in words):  # As AT 10.
        return tuple(place for place, word in enumerate(words) if word[0].isupper())
    return tuple(
        place
        for place, (word, gap) in enumerate(zip(words, gaps, strict=True))
        if place and (word == "A" or (gap == ", " and word[0].isupper()))
    )


def _stands_alone(word: str, exact: tuple[int, ...]) -> bool:
    return (
        len(word) > 1
        and not word.isdecimal()
        and (bool(exact) or word.lower() not in FUNCTION_WORDS)
    )
