"""Abbreviations that a document defines, found by the method of Schwartz & Hearst (2003)."""

from __future__ import annotations

import re
from collections.abc import Iterator

_DEFINITION = re.compile(r"[(\[]([^\W_][\w.-]{0,8}\w)[)\];,]")


def definitions(text: str) -> Iterator[tuple[str, int]]:
    """Each short form as in "heart failure (HF)", with the end of its long form.

    >>> list(definitions("In heart failure (HF) and in gout (NSAID)"))
    [('HF', 16)]
    """
    for found in _DEFINITION.finditer(text):
        short, end = found[1], found.start()
        while end and text[end - 1].isspace():
            end -= 1
        if any(map(str.isupper, short[1:])) or (short[0].isupper() and len(short) < 4):
            short = short.removesuffix("s") if short[-2].isupper() and len(short) > 2 else short
            words = text[max(end - 200, 0) : end].split()[-min(len(short) + 5, 2 * len(short)) :]
            if _spells(short.lower(), " ".join(words).lower()):
                yield short, end


def _spells(short: str, long: str) -> bool:
    """Whether its letters are in the long form in order, the first at the start of a word."""
    letters, at = [letter for letter in short if letter.isalnum()], len(long)
    for letter in reversed(letters[1:]):
        if (at := long.rfind(letter, 0, at)) < 0:
            return False
    return bool(re.search(rf"(?<![^\W_]){re.escape(letters[0])}", long[:at]))
