"""The names by which concepts are aligned: which count, in which language, and their words."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from ontokit.poset import Poset
from ontokit.search.words import plain, stem, words
from ontokit.util.languages import main_language

FILLERS = frozenset(["of", "the"])
SYNONYM = 0.97  # The weight of a name that is not a label.
MAX_NAMES = 12  # For one concept. The work for a pair grows with the square of this.

_CAMEL_CASE = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_BETWEEN_LETTERS = re.compile(r"(?<=[^\W\d])[ -]+(?=[^\W\d])")
_INITIAL = re.compile(r"\b[A-Za-z](?=\d+\b)")


class StemmedName(NamedTuple):
    """A name, with the stems of its words. A label has a weight of 1."""

    text: str
    stems: frozenset[str]
    weight: float


def languages_of(source: Poset, target: Poset) -> tuple[str, str]:
    """The language to read each in: the same, if either has names in the other's or no tags."""
    first, second = (main_language(poset.names.language) for poset in (source, target))
    for own, other in ((first, target), (second, source)):
        if own and own in map(main_language, set(other.names.every_name.languages)):
            return own, own
    return first or second, second or first


def names_of(poset: Poset, language: str) -> list[list[StemmedName]]:
    """By node, its names in a language, the label first. Broader and narrower terms are not names.

    In a hierarchy where most concepts have no label, an id without digits is one.
    """
    names, every = poset.names, poset.names.every_name
    is_own = main_language(names.language) in ("", language)
    columns = every.nodes.tolist(), every.texts, every.languages, every.kinds, every.is_foreign
    rows = [
        (node, text, 1.0 if kind == "preferred" else SYNONYM)
        for node, text, tag, kind, is_foreign in zip(*columns, strict=True)
        if kind not in ("broad", "narrow")
        and (not is_foreign if is_own else main_language(tag) == language)
    ]
    if 2 * names.labels.count("") > len(names.labels):
        unlabelled = (n for n, label in enumerate(names.labels) if not label)
        rows += [
            (n, names.codes[n], 1.0) for n in unlabelled if not re.search(r"\d", names.codes[n])
        ]
    found: list[dict[frozenset[str], StemmedName]] = [{} for _ in names.ids]
    for node, text, weight in sorted(rows, key=lambda row: (-row[2], len(row[1]))):
        spaced = (
            text.replace("_", " ") if " " in text or "_" in text else _CAMEL_CASE.sub(" ", text)
        )
        stems = frozenset(stem(word, language) for word in words(spaced) if word not in FILLERS)
        if stems and len(found[node]) < MAX_NAMES:
            found[node].setdefault(stems, StemmedName(spaced, stems, weight))
    return [list(own.values()) for own in found]


@lru_cache(1 << 18)
def joined(text: str) -> str:
    """A text without case, accents, or the spaces and hyphens between letters.

    >>> joined("Hind-Brain"), joined("CD4- cell")
    ('hindbrain', 'cd4- cell')
    """
    return _BETWEEN_LETTERS.sub("", plain(text))


def spelled_out(name: StemmedName, other: StemmedName, language: str) -> StemmedName:
    """A name such as "C3 vertebra", with its letter as the word that the other name has for it."""
    if not (initial := _INITIAL.search(name.text)):
        return name
    letter = initial[0].lower()
    stems = other.stems - name.stems
    lacking = (w for w in words(other.text) if len(w) > 2 and stem(w, language) in stems)
    if letter in other.stems or len(full := [w for w in lacking if w[0] == letter]) != 1:
        return name
    text = f"{name.text[: initial.start()]}{full[0]} {name.text[initial.end() :]}"
    return StemmedName(
        text, name.stems - {letter} | {stem(full[0], language)}, name.weight * SYNONYM
    )
