"""Matcher: looks up one code or title in the indexes of a poset's names."""

from __future__ import annotations

import re
from decimal import Decimal
from numbers import Real
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ontokit.poset import Poset
from ontokit.poset.dag import Dag
from ontokit.poset.names import Kind, NameIndex, Names, fold, index
from ontokit.util.lazy import lazy

FAILURES = ("ambiguous", "conflicting", "unmatched")

_DECIMAL = re.compile(r"\d+(\.\d+)?", re.ASCII)
_PLAIN_CODE = re.compile(r"[\w.:]+")
_NEEDLESS_SPACE = re.compile(r"(?<!\d) | (?!\d)")


class Match(NamedTuple):
    """The result of one lookup.

    ``method`` says how the value matched, or why it did not. ``found`` has the matching node or,
    after a failure, the candidates. Only a fuzzy match has a ``score``.
    """

    method: str
    found: tuple[int, ...] = ()
    score: float = np.nan

    @property
    def position(self) -> int:
        """The node that matched, or -1."""
        return self.found[0] if self.found and self.method not in FAILURES else -1


MISSING = Match("missing")
UNMATCHED = Match("unmatched")
OUTSIDE = Match("outside")


def one_of(method: str, found: tuple[int, ...], score: float = np.nan) -> Match:
    """A match by ``method`` if one node was found; otherwise ambiguous or unmatched."""
    return Match(method if len(found) == 1 else "ambiguous", found, score) if found else UNMATCHED


def code_key(text: str) -> str:
    """A code without case or spacing. A space between digits stays: it may separate two codes."""
    key = fold(text)
    return _NEEDLESS_SPACE.sub("", key) if " " in key else key


def is_number(value: object) -> bool:
    """Whether a value is a real number or a Decimal, and not a bool."""
    return isinstance(value, Real | Decimal) and not isinstance(value, bool)


class Matcher:
    """Looks up one string among a poset's ids, codes and titles. Get one from ``matcher_for``.

    Each ``by_`` method is one kind of lookup, whose index is built on first use. A Matcher has no
    options and never warns. Linker adds the handling of numbers, nulls and suspect columns, and
    TableLinker that of whole tables.
    """

    def __init__(self, names: Names, dag: Dag) -> None:
        self.names, self.dag = names, dag

    @lazy
    def _keys(self) -> list[str]:
        return list(map(code_key, self.names.codes))

    @lazy
    def _by_key(self) -> NameIndex:
        return index(enumerate(self._keys))

    @lazy
    def _by_undotted(self) -> NameIndex:
        return index((p, key.replace(".", "")) for p, key in enumerate(self._keys) if "." in key)

    @lazy
    def _by_former_id(self) -> list[tuple[str, NameIndex]]:
        kinds: tuple[Kind, ...] = ("alias", "replaced")
        return [
            (kind, index((p, key) for p, text in self.names.further(kind) for key in _forms(text)))
            for kind in kinds
        ]

    @lazy
    def _by_value(self) -> NameIndex:
        return index((p, _value_key(k)) for p, k in enumerate(self._keys) if _DECIMAL.fullmatch(k))

    @lazy
    def _by_spaceless(self) -> list[tuple[str, NameIndex]]:
        return [
            (method, index((p, key.replace(" ", "")) for key, ps in titles.items() for p in ps))
            for method, titles in self._titles
        ]

    @property
    def _titles(self) -> list[tuple[str, NameIndex]]:
        names = self.names
        return [
            ("short_title", names.by_short_title),
            ("title", names.by_label),
            ("synonym", names.by_synonym),
            ("related_synonym", names.by_related_synonym),
        ]

    @lazy
    def codes_nest(self) -> bool:
        """Whether most codes extend their parent's, as in ICD, so that a prefix is an ancestor."""
        children, parents, _ = self.dag.edges()
        keys = self._keys
        edges = zip(children.tolist(), parents.tolist(), strict=True)
        return 2 * sum(keys[c].startswith(keys[p]) for c, p in edges) >= max(len(children), 1)

    @lazy
    def _max_length(self) -> int:
        plain = filter(_PLAIN_CODE.fullmatch, self._keys)
        return max((len(key.replace(".", "")) for key in plain), default=0)

    def by_code(self, text: str) -> Match:
        """Match by id or IRI, then by the code without its point, then by a former id."""
        names = self.names
        if text in names.by_id:
            return Match("id", (names.by_id[text],))
        if ":" in text and text.strip() in names.by_iri:
            return Match("id", (names.by_iri[text.strip()],))
        key = code_key(text)
        for form in (key, key.removesuffix(".")):
            if form in self._by_key:
                return one_of("id", self._by_key[form])
        if key in self._by_undotted:
            return one_of("code", self._by_undotted[key])
        for method, former in self._by_former_id:
            if key in former:
                return one_of(method, former[key])
        return UNMATCHED

    @lazy
    def _outside(self) -> set[str]:
        outside = filter(self.names.is_outside, self.names.absent)
        return {form for name in outside for form in _forms(name)}

    def is_outside(self, value: object) -> bool:
        """Whether this is the code of a concept that ``root=`` or ``scheme=`` left out."""
        return isinstance(value, str) and code_key(value) in self._outside

    def without_point(self, text: str) -> tuple[int, ...]:
        """The nodes whose code, with its point removed, equals this text."""
        return self._by_undotted.get(code_key(text), ())

    def by_value(self, text: str) -> Match:
        """Match by numeric value, for a code that lost zeros: ``8.45`` matches ``008.45``."""
        if not _DECIMAL.fullmatch(text):
            return UNMATCHED
        found = self._by_value.get(_value_key(text), ())
        decimals = text.partition(".")[2]
        # A number never prints with such a trailing zero, so these decimals are the original ones.
        if len(decimals) > 1 and decimals.endswith("0"):
            found = tuple(p for p in found if self._keys[p].endswith(f".{decimals}"))
        return one_of("restored", found)

    def by_title(self, text: str) -> Match:
        """Match by short title, then by label, then by synonym."""
        return next(iter(self._title_matches(text)), UNMATCHED)

    def _title_matches(self, text: str) -> list[Match]:
        key = fold(text)
        found = [one_of(method, titles[key]) for method, titles in self._titles if key in titles]
        if found:
            exact = tuple(p for p in found[0].found if self.names.labels[p] == text)
            if len(exact) == 1 and key not in self.names.by_short_title:
                found.insert(0, Match("title", exact))  # Case tells "Turkey" from "turkey".
            return found
        key = key.replace(" ", "")
        return [one_of(kind, titles[key]) for kind, titles in self._by_spaceless if key in titles]

    def with_title(self, code: Match, title: str) -> Match:
        """Combine a code's match with its title.

        The title replaces a code that was not found, and chooses among the candidates of an
        ambiguous one. If it names only other concepts, the match is "conflicting".
        """
        if not code.found:
            return self.by_title(title)
        titled = [p for match in self._title_matches(title) for p in match.found]
        if not titled:
            return code
        agreed = tuple(p for p in code.found if p in titled)
        if agreed:
            return one_of("code" if code.method == "ambiguous" else code.method, agreed)
        return Match("conflicting", tuple(dict.fromkeys([*code.found, *titled])))

    def by_prefix(self, text: str) -> Match:
        """The nearest ancestor of an unknown code: its longest prefix that is a code."""
        key = code_key(text)
        is_code = _PLAIN_CODE.fullmatch(key) and len(key.replace(".", "")) <= self._max_length + 1
        if not is_code or not self.codes_nest:
            return UNMATCHED
        # The part before a point is the category, which is never shortened.
        shortest = max(key.find("."), 1)
        for length in range(len(key) - 1, shortest - 1, -1):
            prefix = key[:length]
            found = self._by_key.get(prefix, ())
            if "." not in key:
                found = found or self._by_undotted.get(prefix, ())
            if found:
                return one_of("ancestor", found)
        return UNMATCHED

    def by_fuzzy_title(self, texts: list[str], min_score: float) -> list[Match]:
        """For each text, the most similar title, by the share of characters in common."""
        from rapidfuzz import fuzz, process

        titles = (entry for _, by_title in self._titles for entry in by_title.items())
        nodes = index((p, key) for key, ps in titles for p in ps)
        choices = list(nodes)
        matches = []
        for text in texts:
            near = process.extract(
                fold(text), choices, scorer=fuzz.ratio, score_cutoff=100 * min_score, limit=None
            )
            found = {p for key, score, _ in near if score == near[0][1] for p in nodes[key]}
            matches.append(one_of("fuzzy", tuple(sorted(found)), near[0][1] / 100 if near else 0))
        return matches


def _forms(code: str) -> tuple[str, str]:
    """A code's keys with and without its point."""
    return code_key(code), code_key(code).replace(".", "")


def _value_key(decimal: str) -> str:
    whole, _, decimals = decimal.partition(".")
    return f"{whole.lstrip('0')}.{decimals.rstrip('0')}"


_MATCHERS: WeakKeyDictionary[Poset, Matcher] = WeakKeyDictionary()


def matcher_for(poset: Poset) -> Matcher:
    """The poset's Matcher, cached while the poset lives so that its indexes are built once."""
    return _MATCHERS.setdefault(poset, Matcher(poset.names, poset.dag))
