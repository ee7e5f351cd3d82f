"""An Aho-Corasick automaton that finds all of a poset's names in a text, in one pass."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import filterfalse
from typing import Any, NamedTuple

from ontokit.poset import Poset
from ontokit.text.normalisation import FUNCTION_WORDS, StringCache, marks_in, parts_of, stem

LONGEST_ACRONYM = 6


class ConceptName(NamedTuple):
    """One name of one node. Of the names that match a span, the one that sorts first wins."""

    rank: int  # A WordNet's sense number; else 1 for a label, 2 for a synonym, +2 if reordered.
    depth: int
    node: int
    words: tuple[str, ...]  # As written.
    exact: tuple[int, ...]  # The indices of the words whose capitals the text must have too.


class NameAutomaton:
    """Matches names in text in which each word's stem has been replaced by a four-letter code.

    Each gap between words becomes one letter, so a match's word index is its offset divided by 5.
    """

    def __init__(self, poset: Poset) -> None:
        import ahocorasick

        names, depths = poset.names, poset.dag.levels.tolist()
        is_upper_case = 2 * sum(map(str.isupper, names.labels)) > len(names.labels)
        stems: dict[str, str] = {}
        marks: dict[str, str] = {}
        words_of = StringCache(lambda word: stems.setdefault(stem(word), _code(len(stems))))
        gaps_of = StringCache(lambda gap: marks.setdefault(marks_in(gap), chr(0x100 + len(marks))))
        patterns: dict[str, list[ConceptName]] = {}
        for rank, node, text in _names(poset):
            parts = parts_of(text)
            words = tuple(parts[1::2])
            exact = () if is_upper_case else _exact(words, parts[:-1:2])
            # A lone letter, number or "the" is not a mention, and "C++" is not "C".
            is_word = len(words) == 1 and _stands_alone(words[0], exact)
            if len(words) > 1 or (is_word and not parts[-1].strip(" .")):
                name = ConceptName(rank, depths[node], node, words, exact)
                patterns.setdefault(_encoded(parts, words_of, gaps_of)[1:-1], []).append(name)
        self._automaton = ahocorasick.Automaton()
        for pattern, terms in patterns.items():
            is_certain = len({t.node for t in terms}) == 1 and not all(t.exact for t in terms)
            value = (terms[0].node,) if is_certain else sorted(terms)
            self._automaton.add_word(pattern, ((len(pattern) + 1) // 5, value))
        self._automaton.make_automaton()
        self._words = StringCache(lambda word: stems.get(stem(word), "????"))
        self._gaps = StringCache(lambda gap: marks.get(marks_in(gap), "?"))

    def matches(self, parts: list[str]) -> Iterator[tuple[int, int, Any]]:
        """Yield each match's start and stop in ``parts``, and what it names.

        That is ``(node,)`` if there is no doubt, and otherwise a sorted list of ConceptName.
        """
        if len(self._automaton):
            encoded = _encoded(parts, self._words, self._gaps)
            for last, (count, value) in self._automaton.iter(encoded):
                stop = 2 * (last + 1) // 5
                yield stop - 2 * count + 1, stop, value


def _code(number: int) -> str:
    """A stem's number as four letters, each from an alphabet of its own.

    The lowest digit comes first, so that the automaton tells words apart as early as possible.
    """
    digits = [number % 12, number // 12 % 16, number // 192 % 24, number // 4608]
    return "".join(chr(0x1000 * i + 0x1000 + digit) for i, digit in enumerate(digits))


def _encoded(parts: list[str], words: StringCache, gaps: StringCache) -> str:
    codes = parts.copy()
    codes[::2], codes[1::2] = map(gaps.__getitem__, parts[::2]), map(words.__getitem__, parts[1::2])
    return "".join(codes)


def _names(poset: Poset) -> Iterator[tuple[int, int, str]]:
    """Yield (rank, node, text) for each name. "Failure, Heart" also gives "Heart Failure"."""
    names = poset.names
    if senses := names.senses:
        # A WordNet's words are in lower case, and only its labels and synonyms show the capitals.
        cased = (*enumerate(names.labels), *names.further("synonym"))
        written = {(node, text.lower()): text for node, text in cased}
        for word, number, node in zip(senses.words, senses.numbers, senses.positions, strict=True):
            yield number, node, written.get((node, word), word)
        return
    labels = ((node, label or names.codes[node]) for node, label in enumerate(names.labels))
    own = filterfalse(set(names.further("translation")).__contains__, labels)
    ranks = dict.fromkeys(names.further("synonym"), 2) | dict.fromkeys(own, 1)
    for (node, text), rank in list(ranks.items()):
        if 1 < len(pieces := text.split(", ")) < 5:
            for reordered in (pieces[::-1], [*pieces[1:], pieces[0]]):
                ranks.setdefault((node, " ".join(reordered)), rank + 2)
    yield from ((rank, node, text) for (node, text), rank in ranks.items())


def _exact(words: tuple[str, ...], gaps: list[str]) -> tuple[int, ...]:
    """The indices of the words that must match with their capitals.

    These are an acronym, the A of "Vitamin A", and the Heart of "Failure, Heart", which in lower
    case would be ordinary prose.
    """
    if len(words) == 1:
        return (0,) if len(words[0]) <= LONGEST_ACRONYM and re.search("[A-Z]", words[0][1:]) else ()
    if all(word.isdecimal() or word.lower() in FUNCTION_WORDS for word in words):  # "AT 10"
        return tuple(i for i, word in enumerate(words) if word[0].isupper())
    later = range(1, len(words))
    return tuple(i for i in later if words[i] == "A" or (gaps[i] == ", " and words[i][0].isupper()))


def _stands_alone(word: str, exact: tuple[int, ...]) -> bool:
    """Whether a name of this one word is specific enough to count as a mention."""
    is_function_word = not exact and word.lower() in FUNCTION_WORDS
    return len(word) > 1 and not word.isdecimal() and not is_function_word
