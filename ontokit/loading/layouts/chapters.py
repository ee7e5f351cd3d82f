"""Chapters in a list of codes: numerals or letters that head the codes below them in the file."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

_ROMAN = re.compile(r"(?i)([a-z]+ )?(?=[IVX])X{0,3}(IX|IV|V?I{0,3})\.?")
_OTHERS = (re.compile(r"[A-Z]"), re.compile(r"(?i)([a-z]+ )?\d\d?"))
_RANGE = re.compile(r"\w+\s*[-\u2013]\s*\w+")


def chapter_candidates(codes: Sequence[str]) -> list[tuple[list[str], bool]]:
    """The sets of codes that may be chapters, and whether each is surely not one of prefixes."""
    found = [([code for code in codes if form.fullmatch(code)], False) for form in _OTHERS]
    numerals = [code for code in codes if _ROMAN.fullmatch(code)]
    # Among other letters, as in H, I, II and J, these are letters too.
    if all(code[0] in "IVX" or code in numerals for code in codes if code.isalpha()):
        is_sure = any(len(numeral.rstrip(".").split()[-1]) > 1 for numeral in numerals)
        found.insert(0, (numerals, is_sure))
    return [
        (heads, is_sure) for heads, is_sure in found if is_sure or (heads and heads[0] == codes[0])
    ]


def by_position(
    codes: Sequence[str], chapters: Sequence[str], parents: Mapping[str, str]
) -> dict[str, str]:
    """The chapter above each code that has no parent, or nothing if the order does not show it."""
    heads = set(chapters)
    if codes[0] not in heads or any({a, b} <= heads for a, b in pairwise(codes)):
        return {}
    chapter_of, chapter = {}, codes[0]
    for code in codes:
        chapter_of[code] = chapter = code if code in heads else chapter
    if codes[-1] in heads or any(chapter_of[c] != chapter_of[up] for c, up in parents.items()):
        return {}
    return {code: chapter_of[code] for code in codes if code not in heads and code not in parents}


def are_prefixes(chapters: Sequence[str], tops: Sequence[str]) -> bool:
    """Whether most of the codes right below the chapters start with one. A range does not count."""
    starts = tuple(chapters)
    return 2 * sum(c.startswith(starts) and not _RANGE.fullmatch(c) for c in tops) >= len(tops)


def by_numeral(chapters: Sequence[str], tops: Sequence[str]) -> dict[str, str]:
    """The numeral that each code starts with, if they form an outline such as II, II.1 and IIA."""
    numerals = {chapter.rstrip("."): chapter for chapter in chapters}
    starts = {code: re.match(r"(?:[A-Za-z]+ )?(?:[IVX]+|[ivx]+)", code) for code in tops}
    found = {code: start[0] for code, start in starts.items() if start and start[0] in numerals}
    is_outline = any(len(n) > 1 or not code[1:2].isalnum() for code, n in found.items())
    return {code: numerals[numeral] for code, numeral in found.items()} if is_outline else {}
