"""The built-in groupers, such as Charlson's, and the rules by which their lists cover a code."""

from __future__ import annotations

import gzip
import re
import tomllib
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from ontokit.poset import Poset
from ontokit.terminologies.catalogue import TERMINOLOGIES
from ontokit.util.lazy import lazy
from ontokit.util.resources import package_data

# A hierarchy that has this share of a list's categories is taken for an edition of its terminology.
SHARED_CATEGORIES = 0.8


class Grouper(NamedTuple):
    """An entry under ``groupers`` in ``ontologies/catalogue.toml``.

    ``file`` is gzipped TSV with a line for each ``group`` and its ``label``. For each of the
    ``terminologies``, a column has its codes without their points, separated by spaces. For each of
    the ``scores``, a column has its weight, which does not count beside the group in ``severe``.
    A grouper that ``is_exhaustive`` means to place every code. A ``caveat`` is given as a warning.
    """

    title: str
    version: str
    licence: str
    publisher: str
    file: str
    terminologies: list[str]
    scores: Sequence[str] = ()
    is_exhaustive: bool = False
    caveat: str = ""


_CATALOGUE = tomllib.loads((package_data("ontologies") / "catalogue.toml").read_text("utf-8"))
GROUPERS = {name: Grouper(**about) for name, about in _CATALOGUE["groupers"].items()}
CODE_PATTERNS: dict[str, str] = _CATALOGUE["code_patterns"]


@dataclass(frozen=True)
class Groups:
    """The groups' names and labels, and each score's weights.

    ``severe`` has, for the number of a mild form, that of its severe form.
    """

    names: Sequence[str]
    labels: Sequence[str]
    scores: Mapping[str, Sequence[int]] = field(default_factory=dict)
    severe: Mapping[int, int] = field(default_factory=dict)


@dataclass(frozen=True)
class CodeList:
    """The numbers of the groups of each entry, for the codes of one hierarchy.

    Without ``pattern``, the entries are ids. With it, they are prefixes without points, and cover
    the codes that match it. A code is then in the groups of all its prefixes. If the list
    ``is_exhaustive``, only the longest counts, and a code that has none, such as a category, is in
    the groups that all entries below it share.

    >>> heart = CodeList({"428": (0,), "4282": (1,)}, r"[\\d.]+")
    >>> heart.groups_of("428.22"), heart.groups_of("429")
    ([0, 1], [])
    """

    entries: Mapping[str, tuple[int, ...]]
    pattern: str = ""
    is_exhaustive: bool = False

    @lazy
    def keys(self) -> list[str]:
        """The entries, sorted."""
        return sorted(self.entries)

    def groups_of(self, code: str) -> list[int]:
        """The groups of a code as its hierarchy spells it."""
        if not self.pattern:
            return list(self.entries.get(code, ()))
        key = self._key(code)
        if key and self.is_exhaustive and not self._prefixes(key):
            below = self.keys[bisect_left(self.keys, key) : bisect_left(self.keys, key + "~")]
            groups = [set(self.entries[entry]) for entry in below]
            return sorted(set.intersection(*groups)) if groups else []
        return self.groups_of_entry(key)

    def groups_of_entry(self, key: str) -> list[int]:
        """The groups that follow from the entries which start this code without its point."""
        prefixes = self._prefixes(key)[: 1 if self.is_exhaustive else None]
        return sorted({group for prefix in prefixes for group in self.entries[prefix]})

    def covering(self, code: str) -> int:
        """The index in ``keys`` of the longest entry that covers a code; -1 if none does."""
        prefixes = self._prefixes(self._key(code))
        return bisect_left(self.keys, prefixes[0]) if prefixes else -1

    def _key(self, code: str) -> str:
        """The code without its point. Empty for anything else, such as a block's range."""
        code = code.upper()
        return code.replace(".", "") if re.fullmatch(self.pattern, code, re.ASCII) else ""

    def _prefixes(self, key: str) -> list[str]:
        return [key[:end] for end in range(len(key), 0, -1) if key[:end] in self.entries]


@cache
def read_grouper(name: str) -> tuple[Groups, dict[str, CodeList]]:
    """A built-in grouper's groups, and its list for each terminology."""
    grouper = GROUPERS[name]
    text = gzip.decompress((package_data("ontologies") / grouper.file).read_bytes()).decode()
    header, *rows = (line.split("\t") for line in text.splitlines())
    table = {column: [row[at] for row in rows] for at, column in enumerate(header)}
    names = table["group"]
    scores = {score: list(map(int, table[score])) for score in grouper.scores}
    severe = {n: names.index(other) for n, other in enumerate(table.get("severe", ())) if other}
    lists = {}
    for terminology in grouper.terminologies:
        entries: dict[str, tuple[int, ...]] = {}
        for number, codes in enumerate(table[terminology]):
            group = (number,)  # Shared by the group's entries, in memory and in pickles.
            for code in codes.split():
                entries[code] = entries.get(code, ()) + group
        lists[terminology] = CodeList(entries, CODE_PATTERNS[terminology], grouper.is_exhaustive)
    return Groups(names, table["label"], scores, severe), lists


def list_for(poset: Poset, lists: Mapping[str, CodeList]) -> CodeList | None:
    """The list for this hierarchy: a terminology, a part of one, or an edition such as WHO's."""
    names = poset.names
    for terminology, codes in lists.items():
        # ICD-9's procedures have the namespace of its diagnoses, but codes of another form.
        if names.iris[0].startswith(TERMINOLOGIES[terminology].namespace):
            return codes if any(map(re.compile(codes.pattern).fullmatch, names.codes)) else None
    for codes in lists.values():
        own = {
            code[:3] for code in map(str.upper, names.codes) if re.fullmatch(codes.pattern, code)
        }
        listed = {entry[:3] for entry in codes.entries if len(entry) >= 3}
        if len(listed & own) >= SHARED_CATEGORIES * len(listed):
            return codes
    return None
