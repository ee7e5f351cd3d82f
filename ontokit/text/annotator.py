"""Annotator: the concepts that a text mentions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from ontokit.errors import OptionError
from ontokit.io.corpus import Corpus, CorpusLike
from ontokit.poset import HasPoset, Poset, poset_of
from ontokit.text.abbreviations import definitions
from ontokit.text.normalisation import FUNCTION_WORDS, WORD, parts_of, plain
from ontokit.text.terms import Term, Terms
from ontokit.util.checks import check_choice
from ontokit.util.lazy import lazy
from ontokit.util.memory import gc_paused
from ontokit.util.messages import quote

Span = tuple[int, int, tuple[int, ...]]  # start, end, and the nodes with the chosen one first


class Mention(NamedTuple):
    """``text`` is the document's ``[start:end]``. ``others`` are concepts that it also names."""

    concept: str
    start: int
    end: int
    text: str
    others: tuple[str, ...]


class Annotator:
    """Find concepts in text by their labels and synonyms. Of overlapping terms the longest wins.

    Case, plurals, hyphens and accents do not matter, and "heart failure" finds the term "Failure,
    Heart". An acronym must have its capitals, so "aids" is not AIDS. An abbreviation that the
    document defines means that throughout it. Negation is not detected.

    Parameters
    ----------
    source
        An Ontology or a Poset.
    on_ambiguous
        For a term of several concepts, ``"first"`` takes one: a name in the text's own form before
        its plural or singular, then a label before a synonym (in a WordNet, the commoner sense),
        then the more general concept, then the lesser id. ``"skip"`` takes none.

    Examples
    --------
    >>> import ontokit
    >>> annotator = Annotator(ontokit.load("icd9cm"))
    >>> [(m.concept, m.start, m.text) for m in annotator("Left heart-failure (LHF). LHF; gout.")]
    [('428.1', 0, 'Left heart-failure'), ('428.1', 20, 'LHF'), ('428.1', 26, 'LHF'),
     ('274', 31, 'gout')]
    """

    __module__ = "ontokit"  # The name in pickles.

    def __init__(self, source: Poset | HasPoset, *, on_ambiguous: str = "first") -> None:
        check_choice("on_ambiguous", on_ambiguous, ("first", "skip"))
        self._poset, self._on_ambiguous = poset_of(source), on_ambiguous

    @property
    def poset(self) -> Poset:
        """The hierarchy."""
        return self._poset

    def __call__(self, text: str) -> list[Mention]:
        """The mentions in one document, in order. They do not overlap."""
        if not isinstance(text, str):
            raise OptionError(f"Expected one text, not {quote(text)}. For many, use annotate.")
        ids = self._poset.names.ids
        return [
            Mention(ids[nodes[0]], start, end, text[start:end], tuple(ids[n] for n in nodes[1:]))
            for start, end, nodes in self._spans(text)
        ]

    def annotate(
        self, corpus: CorpusLike, *, column: str | None = None, id: str | None = None
    ) -> Iterator[tuple[str, list[Mention]]]:
        """Each document's id and mentions, one at a time.

        ``corpus`` is a list of texts, or a path: a document a line, a folder with one a file, or
        JSON Lines or a table with the text in ``column`` and its name in ``id``. It may be
        compressed.
        """
        return ((id_, self(text)) for id_, text in Corpus(corpus, column, id))

    @lazy
    def _terms(self) -> Terms:
        with gc_paused():
            return Terms(self._poset)

    def _spans(self, text: str) -> list[Span]:
        parts, matches = parts_of(text), []
        for first, stop, value in self._terms.matches(parts):
            if nodes := value if isinstance(value, tuple) else _choose(value, parts, first, stop):
                matches.append((first - stop, first, stop, nodes))
        offsets = [0, *accumulate(map(len, parts))]
        matches.sort()
        taken, spans = bytearray(len(parts)), []
        for _, first, stop, nodes in matches:
            if taken.find(1, first, stop) < 0:
                taken[first:stop] = b"\1" * (stop - first)
                spans.append((offsets[first], offsets[stop], nodes))
        spans.sort()
        if "(" in text or "[" in text:
            spans = _with_abbreviations(text, spans)
        return spans if self._on_ambiguous == "first" else [s for s in spans if len(s[2]) == 1]

    def __reduce__(self) -> tuple[Any, ...]:
        return Annotator, (self._poset,), {"_on_ambiguous": self._on_ambiguous}


def _choose(terms: list[Term], parts: list[str], first: int, stop: int) -> tuple[int, ...]:
    words = parts[first:stop:2]
    if len(words) == 1 and words[0].lower() in FUNCTION_WORDS:
        # Among other capitals, as in a heading, ALL and WAS are mere words.
        sides = [(first - 1, first - 2), (stop, stop + 1)]
        beside = [parts[w] for gap, w in sides if 0 < w < len(parts) and parts[gap].isspace()]
        if any(word.isupper() and len(word) > 1 for word in beside):
            return ()
    allowed = [term for term in terms if _has_capitals(term, words)]
    if len(allowed) > 1:
        written = list(map(plain, words))
        allowed = [t for t in allowed if list(map(plain, t.words)) == written] or allowed
    return tuple(dict.fromkeys(term.node for term in allowed))


def _has_capitals(term: Term, words: list[str]) -> bool:
    if len(words) == 1:
        return not term.exact or re.sub("['\u2019]?s$", "", words[0]) == term.words[0].removesuffix(
            "s"
        )
    return all(words[place][0].isupper() for place in term.exact)


def _with_abbreviations(text: str, spans: list[Span]) -> list[Span]:
    """A short form takes the concept that ends its long form and has half its words, or none."""
    ends = {span[1]: span for span in spans}
    meanings: dict[str, list[tuple[int, tuple[int, ...]]]] = {}
    for short, first, end in definitions(text):
        start, _, nodes = ends.get(end, (end, end, ()))
        has_half = 2 * len(WORD.findall(text, start, end)) >= len(WORD.findall(text, first, end))
        meanings.setdefault(short, []).append((end, nodes if has_half else ()))
    uses = []
    for short, given in meanings.items():
        start = -1
        while (start := text.find(short, start + 1)) >= 0:
            end = start + len(short) + text.startswith("s", start + len(short))
            if not (text[max(start - 1, 0) : start].isalnum() or text[end : end + 1].isalnum()):
                latest = [meaning for place, meaning in given if place <= start] or [given[0][1]]
                uses.append((start, end, latest[-1]))
    spans = _overlaid(spans, uses) if uses else spans
    return [span for span in spans if span[2]]


def _overlaid(spans: list[Span], uses: list[Span]) -> list[Span]:
    """Where two overlap, the longer stays, and at equal length the use of the abbreviation."""
    kept: list[Span] = []
    for span, is_use in sorted([*((s, False) for s in spans), *((u, True) for u in uses)]):
        if not kept or span[0] >= kept[-1][1]:
            kept.append(span)
        elif span[1] - span[0] + is_use > kept[-1][1] - kept[-1][0]:
            kept[-1] = span
    return kept
