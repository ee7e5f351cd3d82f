"""An ontology's names as the patterns of a matcher."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ontokit.poset import Poset
from ontokit.text.normal import Normaliser

LONGEST_ACRONYM = 6
FUNCTION_WORDS = frozenset(
    [
        "about",
        "after",
        "all",
        "also",
        "am",
        "an",
        "and",
        "any",
        "are",
        "as",
        "at",
        "be",
        "been",
        "before",
        "being",
        "but",
        "by",
        "can",
        "could",
        "did",
        "do",
        "does",
        "done",
        "due",
        "each",
        "for",
        "from",
        "had",
        "has",
        "have",
        "he",
        "her",
        "here",
        "him",
        "his",
        "how",
        "if",
        "in",
        "into",
        "is",
        "it",
        "its",
        "may",
        "me",
        "might",
        "more",
        "most",
        "much",
        "must",
        "my",
        "no",
        "nor",
        "not",
        "of",
        "off",
        "on",
        "or",
        "other",
        "our",
        "out",
        "over",
        "per",
        "same",
        "she",
        "should",
        "so",
        "some",
        "such",
        "than",
        "that",
        "the",
        "their",
        "them",
        "then",
        "there",
        "these",
        "they",
        "this",
        "those",
        "to",
        "too",
        "two",
        "under",
        "up",
        "us",
        "very",
        "was",
        "we",
        "well",
        "were",
        "what",
        "when",
        "which",
        "while",
        "who",
        "why",
        "will",
        "with",
        "within",
        "without",
        "would",
        "you",
    ]
)


class Term(NamedTuple):
    """Of the terms that match a span, the least wins."""

    rank: (
        int  # A WordNet's sense number; else 1 for a label, 2 for a synonym, and 2 more if turned.
    )
    depth: int
    node: int
    words: tuple[str, ...]  # As written.
    exact: tuple[int, ...]  # The words whose capitals the text must have too.


def automaton_of(poset: Poset, normaliser: Normaliser) -> Any:
    """An Aho-Corasick automaton from `` normal form `` to its length and its terms."""
    import ahocorasick

    names, depths = poset._names, poset._dag.levels.tolist()
    is_shouted = 2 * sum(map(str.isupper, names.labels)) > len(names.labels)
    patterns: dict[str, list[Term]] = {}
    for rank, node, text in _names(poset):
        parts, normal = normaliser.parts(text)
        words = tuple(parts[1::2])
        exact = () if is_shouted else _exact(words, parts[:-1:2])
        if not words or (len(words) == 1 and not _stands_alone(words[0], bool(exact))):
            continue
        if len(words) == 1 and parts[-1].strip(" ."):  # C++ is not C.
            continue
        term = Term(rank, depths[node], node, words, exact)
        patterns.setdefault(f" {''.join(normal[1:-1])} ", []).append(term)
    automaton = ahocorasick.Automaton()
    for pattern, terms in patterns.items():
        terms.sort()
        is_certain = len({t.node for t in terms}) == 1 and not all(t.exact for t in terms)
        automaton.add_word(pattern, (len(pattern), terms[0].node if is_certain else terms))
    automaton.make_automaton()
    return automaton


def _names(poset: Poset) -> Iterator[tuple[int, int, str]]:
    names = poset._names
    if senses := names.senses:
        # A WordNet's words are in lower case, and only its labels and synonyms show the capitals.
        written = {
            (p, t.lower()): t for p, t in (*enumerate(names.labels), *names.further("synonym"))
        }
        for word, number, node in zip(senses.words, senses.numbers, senses.positions, strict=True):
            yield number, node, written.get((node, word), word)
        return
    labels = ((node, label or names.codes[node]) for node, label in enumerate(names.labels))
    for rank, entries in ((1, labels), (2, names.further("synonym"))):
        for node, text in entries:
            yield rank, node, text
            if 1 < len(pieces := text.split(", ")) < 5:
                yield rank + 2, node, " ".join(reversed(pieces))
                if len(pieces) > 2:
                    yield rank + 2, node, " ".join([*pieces[1:], pieces[0]])


def _exact(words: tuple[str, ...], gaps: list[str]) -> tuple[int, ...]:
    """An acronym; the A of "Vitamin A"; and the Heart of "Failure, Heart", unlike prose."""
    if len(words) == 1:
        return (0,) if len(words[0]) <= LONGEST_ACRONYM and re.search("[A-Z]", words[0][1:]) else ()
    return tuple(
        place
        for place, (word, gap) in enumerate(zip(words, gaps, strict=True))
        if place and (word == "A" or (gap == ", " and word[0].isupper()))
    )


def _stands_alone(word: str, is_acronym: bool) -> bool:
    return (
        len(word) > 1
        and not word.isdecimal()
        and (is_acronym or word.lower() not in FUNCTION_WORDS)
    )
