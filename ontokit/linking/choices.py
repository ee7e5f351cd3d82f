"""Reading what a person has written as a choice: a concept, a candidate's number, or "none"."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ontokit.errors import LinkError
from ontokit.linking.linker import Linker
from ontokit.linking.overrides import NO_CONCEPT, OVERRIDE, text_of
from ontokit.poset import Poset
from ontokit.poset.names import Names, fold
from ontokit.poset.spellings import Match
from ontokit.util.messages import listing, quote

NONE = "none"

_CANDIDATE_NUMBER = re.compile(r"(#) ?(\d+)|([1-9])(?:[.,]0)?", re.ASCII)
DECIMAL = re.compile(r"\d+([.,]\d+)?", re.ASCII)
# A spreadsheet prints no number so, and so has left such a text alone.
_SPARE_ZERO = re.compile(r"0\d.*|.*\.\d*0")


def labelled(names: Names, node: int) -> str:
    """A concept as ``label [id]``, which no spreadsheet takes for a number or date."""
    return f"{names.labels[node]} [{names.ids[node]}]".lstrip()


class ChoiceReader:
    """Finds the concept of each choice in one hierarchy. It refuses one with two readings.

    ``repairs`` lists the numbers that were read as a code with more zeros, and ``numbers`` those
    that were read as a candidate's, though a code without its zeros looks the same.
    """

    def __init__(self, poset: Poset) -> None:
        self._linker, self._names = Linker(poset), poset.names
        self.repairs: list[str] = []
        self.numbers: list[str] = []

    def read(self, cell: object, candidates: Mapping[int, str], is_exact: bool) -> Match:
        """``is_exact`` says that a text cell is as it was typed, and has never been a number."""
        text, is_exact = text_of(cell), is_exact and isinstance(cell, str)
        if text.casefold() == NONE:
            return NO_CONCEPT
        number = _CANDIDATE_NUMBER.fullmatch(text)
        if number and (int(number[2] or number[3]) in candidates or text not in self._names.by_id):
            node = self._candidate(text, int(number[2] or number[3]), candidates, is_exact)
        elif DECIMAL.fullmatch(text) and not is_exact:
            node = self._number(text)
        else:
            node = self._named(text)
        return Match(OVERRIDE, (node,))

    def _candidate(self, text: str, number: int, listed: Mapping[int, str], is_exact: bool) -> int:
        if number not in listed:
            raise LinkError(f"the row has no candidate {number}. For a concept, write its [id].")
        if (node := self._bracketed(listed[number])) is None:
            raise LinkError(
                f"candidate {number}, {quote(listed[number])}, is no concept of this hierarchy."
            )
        if self._names.by_id.get(text, node) != node:
            raise LinkError(
                f"{quote(text)} is both a candidate's number and an id. "
                f"Write #{number} for the candidate, or [{text}] for the id."
            )
        if not is_exact and (others := [n for n in self._shown_as(text) if n != node]):
            self.numbers.append(self._names.ids[others[0]])
        return node

    def _number(self, text: str) -> int:
        """A code that may have lost zeros: 428 may have been 428.0, and 389 may have been 0389."""
        written = self._linker.code(text).position
        if written >= 0 and _SPARE_ZERO.fullmatch(text):
            return written
        if len(found := self._shown_as(text.replace(",", "."))) > 1:
            raise LinkError(
                f"a spreadsheet drops the zeros of a number, so the choice {quote(text)} could be "
                f"{listing(labelled(self._names, node) for node in found)}. "
                "Write the id that you mean with its brackets."
            )
        if found and found[0] != written:
            self.repairs.append(f"{text} as {self._names.ids[found[0]]}")
        return found[0] if found else self._named(text)

    def _shown_as(self, number: str) -> list[int]:
        matcher = self._linker.matcher
        matches = [matcher.by_code(number), matcher.by_value(number)]
        matches += [matcher.by_code(zeros + number) for zeros in ("0", "00")]
        return list(dict.fromkeys(node for match in matches for node in match.found))

    def _named(self, text: str) -> int:
        if text not in self._names.by_id and (node := self._bracketed(text)) is not None:
            label = text.removesuffix(f"[{self._names.ids[node]}]")
            if node not in (titled := self._names.by_label.get(fold(label), (node,))):
                raise LinkError(
                    f"the choice {quote(text)} has the label of "
                    f"{quote(self._names.ids[titled[0]])}, and the id of another concept."
                )
            return node
        match = self._linker.code_or_title(text)
        if not match.found and text[0] + text[-1] == "[]":
            match = self._linker.code(text[1:-1])
        if match.position < 0:
            raise LinkError(f"the choice {self._linker.problem(text, match)}")
        return match.position

    def _bracketed(self, text: str) -> int | None:
        """Undo ``labelled``. Both the label and the id may hold brackets."""
        starts = re.finditer(r"(?<!\S)\[", text) if text.endswith("]") else ()
        nodes = (self._names.by_id.get(text[start.end() : -1]) for start in starts)
        return next((node for node in nodes if node is not None), None)
