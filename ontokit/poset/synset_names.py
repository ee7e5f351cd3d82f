"""NLTK's names for a synset: auto.n.01, the lemma car.n.01.auto, and the key auto%1:06:00::."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from functools import lru_cache
from pathlib import Path

from ontokit.io.nltk_data import download_command, find_package, read_member
from ontokit.poset.name_tables import PARTS_OF_SPEECH, NameTables, WordSenses

_SYNSET = re.compile(r"(.{1,99}?)\.([nvasr])\.(\d{1,3})(?:\.(.+))?")
_SENSE_KEY = re.compile(r"([^%]+)%([1-5]):\d\d:\d\d:[^:]*:\d*")
_LETTERS = dict(zip("12345", "nvars", strict=True))  # By the first digit of a sense key.


def synsets_named(names: NameTables, text: str) -> tuple[int, ...]:
    """The nodes that NLTK would find by this name. Empty unless the hierarchy is a WordNet."""
    if "senses" not in names.sections or not (senses := names.senses):
        return ()
    name, letter = text.strip().lower(), PARTS_OF_SPEECH.get(senses.pos)
    if (key := _SENSE_KEY.fullmatch(name)) and _LETTERS[key[2]] == letter:
        package = find_package("wordnet")
        offset = _offsets(package).get(name) if package else None
        # The offset is WordNet 3.0's. In another version it is no synset of the same word.
        nodes = _senses_of(senses, key[1])
        return tuple(n for n in names.by_alias.get(f"{offset}-{letter}", ()) if n in nodes)
    if (parts := _SYNSET.fullmatch(name)) and parts[2] == letter and (number := int(parts[3])):
        lemma = _senses_of(senses, parts[4] or parts[1])
        return tuple(n for n in _senses_of(senses, parts[1], number) if n in lemma)
    return ()


def synset_advice(names: NameTables, text: str) -> str:
    """Why a name in one of NLTK's forms is unknown. It starts with a space, or is empty."""
    name = text.strip().lower()
    key = _SENSE_KEY.fullmatch(name)
    if not (senses := names.senses) or not (parts := key or _SYNSET.fullmatch(name)):
        return ""
    letter = _LETTERS.get(parts[2], parts[2])
    pos = next((pos for pos, own in PARTS_OF_SPEECH.items() if own == letter), None)
    if pos is None:
        return " Adjectives and adverbs have no hierarchy."
    if pos != senses.pos:
        return f' It is a {pos}, and only {senses.pos}s are loaded. Pass pos="{pos}".'
    if key and not find_package("wordnet"):
        return f" Sense keys need NLTK's data: {download_command('wordnet')}"
    if known := [names.ids[node] for node in _senses_of(senses, parts[1])]:
        return f" The senses of {parts[1]!r} here are: {', '.join(known)}."
    return f" No {pos} here is spelt {parts[1]!r}."


def _senses_of(senses: WordSenses, lemma: str, number: int | None = None) -> list[int]:
    """The nodes of a word, in order, or only its sense with this number."""
    word = lemma.replace("_", " ")
    rows = range(bisect_left(senses.words, word), bisect_right(senses.words, word))
    return list(
        dict.fromkeys(senses.positions[i] for i in rows if number in (None, senses.numbers[i]))
    )


@lru_cache(1)
def _offsets(package: Path) -> dict[str, str]:
    """Each sense key's offset in the database. A line has those, a sense number and a count."""
    fields = read_member(package, "index.sense").decode().split()
    return dict(zip(fields[::4], fields[1::4], strict=False))
