"""Abbreviations that a document defines, found by the method of Schwartz & Hearst (2003)."""

from __future__ import annotations

import re
from collections.abc import Iterator

_DEFINITION = re.compile(r"[(\[]([^\W_][\w.-]{0,8}\w)[)\];,]")


def definitions(text: str) -> Iterator[tuple[str, int, int]]:
    """Yield each short form, as in "heart failure (HF)", with its long form's start and end.

    >>> list(definitions("In heart failure (HF) and in gout (NSAID)"))
    [('HF', 3, 16)]
    """
    for found in _DEFINITION.finditer(text):
        short, end = found[1], found.start()
        while end and text[end - 1].isspace():
            end -= 1
        if any(map(str.isupper, short[1:])) or (short[0].isupper() and len(short) < 4):
            short = short.removesuffix("s") if short[-2].isupper() and len(short) > 2 else short
            before = text[max(end - 200, 0) : end]
            words = list(re.finditer(r"\S+", before))[-min(len(short) + 5, 2 * len(short)) :]
            if words and (length := _long_form_length(short, before[words[0].start() :])):
                yield short, end - length, end


def _long_form_length(short: str, long: str) -> int:
    """The length of the shortest suffix of ``long`` that has the letters of ``short`` in order.

    The first letter must start a word. The length is 0 if there is no such suffix.
    """
    letters, long = [letter for letter in short.lower() if letter.isalnum()], long.lower()
    at = len(long)
    for letter in reversed(letters[1:]):
        if (at := long.rfind(letter, 0, at)) < 0:
            return 0
    starts = [m.start() for m in re.finditer(rf"(?<![^\W_]){re.escape(letters[0])}", long[:at])]
    return len(long) - starts[-1] if starts else 0
