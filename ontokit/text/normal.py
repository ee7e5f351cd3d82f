"""The one form in which text and terms are matched."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from typing import Any

MAX_REMEMBERED = 1 << 19

# Splitting by this gives gap, word, gap, ..., word, gap. A word keeps its accents and its 's.
WORD = re.compile(r"((?:[^\W_]|[\u0300-\u036f\xad])+(?:['\u2019][sS]\b)?)")
_JOINING = re.compile(r"[\s_'\u2019\u2010-\u2013\u2212\u200b-]+")
_PLURALS = [
    (re.compile(pattern), singular)
    for pattern, singular in (
        (r"(?<=..)ies$", "y"),
        (r"(?<=...)ie$", "y"),  # So that "calorie" meets "calories".
        (r"(?<=..)(ss|sh|ch|x|z|us)es$", r"\1"),
        (r"(?<=..)(ch|us)e$", r"\1"),  # And "headache" meets "headaches".
        (r"(?<=..)(os|ys|ias|tas|es)[ei]s?$", r"\1is"),
        (r"(?<=...)ae$", "a"),
        (r"(?<=[^aeiou])men$", "man"),
        (r"(?<=..[^isu])s$", ""),
    )
]
_IRREGULAR = dict(
    pair.split(">")
    for pair in [
        "mice>mouse",
        "lice>louse",
        "feet>foot",
        "teeth>tooth",
        "children>child",
        "men>man",
        "women>woman",
        "geese>goose",
        "leaves>leaf",
        "calves>calf",
        "nuclei>nucleus",
        "fungi>fungus",
        "emboli>embolus",
        "thrombi>thrombus",
        "bronchi>bronchus",
        "calculi>calculus",
        "bacteria>bacterium",
        "ganglia>ganglion",
    ]
)


class Remembered(dict[str, Any]):
    """A function of a string, with its results kept. A corpus repeats its words."""

    def __init__(self, function: Callable[[str], Any]) -> None:
        self._function = function

    def __missing__(self, key: str) -> Any:
        if len(self) >= MAX_REMEMBERED:
            self.clear()
        value = self[key] = self._function(key)
        return value


def plain(word: str) -> str:
    """Without case, accents and a possessive ending."""
    if not word.isascii():
        word = re.sub("[\u0300-\u036f\xad ]", "", unicodedata.normalize("NFKD", word))
    return re.sub("['\u2019]s$", "", word.casefold())


def stem(word: str) -> str:
    """What a word and its plural have in common.

    >>> [stem(w) for w in ("Arteries", "artery", "stenoses", "stenosis", "Sj\u00f6gren's")]
    ['artery', 'artery', 'stenosis', 'stenosis', 'sjogren']
    """
    word = plain(word)
    word = _IRREGULAR.get(word, word)
    if word.endswith(("s", "e", "men")):
        for pattern, singular in _PLURALS:
            if pattern.search(word):
                return pattern.sub(singular, word)
    return word or "?"


def _gap(gap: str) -> str:
    """Spaces and hyphens join words. Other marks, and an empty line, stand between them."""
    marks = "".join(_JOINING.split(gap)) or ("\n" if re.search(r"\n\s*\n", gap) else "")
    return f" {marks} " if marks else " "


class Normaliser:
    def __init__(self) -> None:
        self._stems, self._gaps = Remembered(stem), Remembered(_gap)

    def parts(self, text: str) -> tuple[list[str], list[str]]:
        """The text's gaps and words in turn, and the normal form of each."""
        parts = WORD.split(text)
        normal = parts.copy()
        normal[::2] = map(self._gaps.__getitem__, parts[::2])
        normal[1::2] = map(self._stems.__getitem__, parts[1::2])
        return parts, normal
