"""Normalise words and the gaps between them, so that text and names can be compared."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from typing import Any

MAX_CACHED = 1 << 19

# Splitting by this gives gap, word, gap, ..., word, gap. A word keeps its accents and its 's.
WORD = re.compile(r"((?:[^\W_]+|[\u0300-\u036f\xad])++(?:['\u2019][sS]\b)?)")
_ASCII_WORD = re.compile(r"([a-zA-Z0-9]+(?:'[sS]\b)?)")
_JOINING = re.compile(r"[\s_'\u2019\u2010-\u2013\u2212\u200b-]+")
_PLURALS = [
    (re.compile(pattern), singular)
    for pattern, singular in (
        (r"(?<=..)ies$", "y"),
        (r"(?<=...)ie$", "y"),  # So that "calorie" matches "calories".
        (r"(?<=..)(ss|sh|ch|x|z|us)es$", r"\1"),
        (r"(?<=..)(ch|us)e$", r"\1"),  # And "headache" matches "headaches".
        (r"(?<=..)(os|ys|ias|tas|es)[ei]s?$", r"\1is"),
        (r"(?<=...)ae$", "a"),
        (r"(?<=[^aeiou])men$", "man"),
        (r"(?<=..[^isu])s$", ""),
    )
]
_ODD_PLURALS = """
mice>mouse lice>louse feet>foot teeth>tooth children>child men>man women>woman geese>goose
leaves>leaf calves>calf nuclei>nucleus fungi>fungus emboli>embolus thrombi>thrombus
bronchi>bronchus calculi>calculus bacteria>bacterium ganglia>ganglion
"""
_IRREGULAR = dict(pair.split(">") for pair in _ODD_PLURALS.split())
_FUNCTION_WORDS = """
about after all also am an and any are as at be been before being but by can could did do does
done due each for from had has have he her here him his how if in into is it its may me might
more most much must my no nor not of off on or other our out over per same she should so some
such than that the their them then there these they this those to too two under up us very was
we well were what when which while who why will with within without would you
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())


class StringCache(dict[str, Any]):
    """``cache[text]`` is ``function(text)``, computed once. It is emptied when it grows large."""

    def __init__(self, function: Callable[[str], Any]) -> None:
        self._function = function

    def __missing__(self, key: str) -> Any:
        if len(self) >= MAX_CACHED:
            self.clear()
        value = self[key] = self._function(key)
        return value


def plain(word: str) -> str:
    """A word without case, accents or a possessive ending."""
    if not word.isascii():
        word = re.sub("[\u0300-\u036f\xad ]", "", unicodedata.normalize("NFKD", word))
    return re.sub("['\u2019]s$", "", word.casefold())


def stem(word: str) -> str:
    """The form that a word shares with its plural. It need not be a real word.

    >>> [stem(w) for w in ("Arteries", "artery", "stenoses", "stenosis", "Sj\u00f6gren's")]
    ['artery', 'artery', 'stenosis', 'stenosis', 'sjogren']
    """
    word = plain(word)
    if word in FUNCTION_WORDS or word == "news":  # "these" must not match "theses".
        return f"{word}."
    word = _IRREGULAR.get(word, word)
    if word.endswith(("s", "e", "men")):
        for pattern, singular in _PLURALS:
            if pattern.search(word):
                return pattern.sub(singular, word)
    return word or "?"


def marks_in(gap: str) -> str:
    """The punctuation in a gap between words, without spaces and hyphens. A blank line counts."""
    return "".join(_JOINING.split(gap)) or ("\n" if re.search(r"\n\s*\n", gap) else "")


def parts_of(text: str) -> list[str]:
    """Split a text into gap, word, gap, ..., word, gap."""
    return (_ASCII_WORD if text.isascii() else WORD).split(text)
