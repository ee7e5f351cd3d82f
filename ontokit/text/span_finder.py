"""Find the spans of a text that name concepts. Annotator and the corpus readers build on it."""

import re
from itertools import accumulate

from ontokit.poset import Poset
from ontokit.text.abbreviations import definitions
from ontokit.text.name_automaton import ConceptName, NameAutomaton
from ontokit.text.normalisation import FUNCTION_WORDS, WORD, parts_of, plain
from ontokit.util.lazy import lazy
from ontokit.util.memory import gc_paused

Span = tuple[int, int, tuple[int, ...]]  # Start, end, and the nodes that it may name, best first.


class SpanFinder:
    """Matches a poset's names in text, by the rules that ``Annotator`` documents."""

    def __init__(self, poset: Poset) -> None:
        self._poset = poset

    @lazy
    def _automaton(self) -> NameAutomaton:
        with gc_paused():
            return NameAutomaton(self._poset)

    def find(self, text: str) -> list[Span]:
        """The spans in order. They do not overlap: of overlapping matches, the longest is kept."""
        parts, matches = parts_of(text), []
        for first, stop, value in self._automaton.matches(parts):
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
        return spans


def _choose(terms: list[ConceptName], parts: list[str], first: int, stop: int) -> tuple[int, ...]:
    """The nodes of the matching names whose capitals the text has, exact spellings preferred."""
    words = parts[first:stop:2]
    if len(words) == 1 and words[0].lower() in FUNCTION_WORDS:
        # Next to other upper-case words, as in a heading, ALL and WAS are not acronyms.
        sides = [(first - 1, first - 2), (stop, stop + 1)]
        beside = [parts[w] for gap, w in sides if 0 < w < len(parts) and parts[gap].isspace()]
        if any(word.isupper() and len(word) > 1 for word in beside):
            return ()
    allowed = [term for term in terms if _has_capitals(term, words)]
    if len(allowed) > 1:
        written = list(map(plain, words))
        allowed = [t for t in allowed if list(map(plain, t.words)) == written] or allowed
    return tuple(dict.fromkeys(term.node for term in allowed))


def _has_capitals(term: ConceptName, words: list[str]) -> bool:
    if len(words) == 1:
        singular = re.sub("['\u2019]?s$", "", words[0])
        return not term.exact or singular == term.words[0].removesuffix("s")
    return all(words[i][0].isupper() for i in term.exact)


def _with_abbreviations(text: str, spans: list[Span]) -> list[Span]:
    """Add a span for each use of an abbreviation that the text defines.

    It means the concept whose span ends the long form and covers at least half of its words. If
    there is none, the abbreviation means no concept.
    """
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
            end = start + len(short)
            if text.startswith("s", end):  # A plural.
                end += 1
            if not (text[max(start - 1, 0) : start].isalnum() or text[end : end + 1].isalnum()):
                latest = [meaning for at, meaning in given if at <= start] or [given[0][1]]
                uses.append((start, end, latest[-1]))
    spans = _overlaid(spans, uses) if uses else spans
    return [span for span in spans if span[2]]


def _overlaid(spans: list[Span], uses: list[Span]) -> list[Span]:
    """Merge two lists of spans. Of two that overlap, keep the longer, or else the abbreviation."""
    kept: list[Span] = []
    for span, is_use in sorted([*((s, False) for s in spans), *((u, True) for u in uses)]):
        if not kept or span[0] >= kept[-1][1]:
            kept.append(span)
        elif (span[1] - span[0], is_use) > (kept[-1][1] - kept[-1][0], False):
            kept[-1] = span
    return kept
