"""Matcher: the look-ups of one code or title that only linking uses."""

from __future__ import annotations

import re
from decimal import Decimal
from numbers import Real
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from ontokit.poset import Poset
from ontokit.poset.dag import Dag
from ontokit.poset.names import NameIndex, Names, fold, index
from ontokit.poset.spellings import UNMATCHED, Match, code_key, one_of
from ontokit.util.lazy import lazy

if TYPE_CHECKING:
    from ontokit.linking.fuzzy import NearTitles

MISSING = Match("missing")
OUTSIDE = Match("outside")

_DECIMAL = re.compile(r"\d+(\.\d+)?", re.ASCII)
_PLAIN_CODE = re.compile(r"[\w.:]+")


def is_number(value: object) -> bool:
    """Whether a value is a real number or a Decimal, and not a bool."""
    return isinstance(value, Real | Decimal) and not isinstance(value, bool)


class Matcher:
    """Looks up one string among a poset's ids, codes and titles. Get one from ``matcher_for``.

    ``by_code`` and ``by_title`` are those of the poset's Spellings. The other look-ups repair or
    guess, and are used only on request. A Matcher has no options and never warns. Linker adds the
    handling of numbers, nulls and suspect columns, and TableLinker that of whole tables.
    """

    def __init__(self, names: Names, dag: Dag) -> None:
        self.names, self._spellings, self._dag = names, names.spellings, dag
        self.by_code, self.by_title = self._spellings.by_code, self._spellings.by_title

    @lazy
    def _by_value(self) -> NameIndex:
        keys = enumerate(self._spellings.keys)
        return index((p, _value_key(key)) for p, key in keys if _DECIMAL.fullmatch(key))

    @lazy
    def _max_length(self) -> int:
        plain = filter(_PLAIN_CODE.fullmatch, self._spellings.keys)
        return max((len(key.replace(".", "")) for key in plain), default=0)

    def without_point(self, text: str) -> tuple[int, ...]:
        """The nodes whose code, with its point removed, equals this text."""
        return self._spellings.by_undotted.get(code_key(text), ())

    def by_value(self, text: str) -> Match:
        """Match by numeric value, for a code that lost zeros: ``8.45`` matches ``008.45``."""
        if not _DECIMAL.fullmatch(text):
            return UNMATCHED
        found = self._by_value.get(_value_key(text), ())
        decimals = text.partition(".")[2]
        # A number never prints with such a trailing zero, so these decimals are the original ones.
        if len(decimals) > 1 and decimals.endswith("0"):
            found = tuple(p for p in found if self._spellings.keys[p].endswith(f".{decimals}"))
        return one_of("restored", found)

    def with_title(self, code: Match, title: str) -> Match:
        """Combine a code's match with its title.

        The title replaces a code that was not found, and chooses among the candidates of an
        ambiguous one. If it names only other concepts, the match is "conflicting".
        """
        if not code.found:
            return self.by_title(title)
        titled = [p for match in self._spellings.title_matches(title) for p in match.found]
        if not titled:
            return code
        # The title may be the code's own in another language, and another concept's in this one.
        if set(titled).isdisjoint(code.found):
            titled += [p for p in self.names.by_translation.get(fold(title), ()) if p in code.found]
        agreed = tuple(p for p in code.found if p in titled)
        if agreed:
            return one_of("code" if code.method == "ambiguous" else code.method, agreed)
        return Match("conflicting", tuple(dict.fromkeys([*code.found, *titled])))

    def by_prefix(self, text: str) -> Match:
        """The nearest ancestor of an unknown code: its longest prefix that is a code."""
        key = code_key(text)
        key = (self._spellings.unmarked(key) or [key])[0]
        is_code = _PLAIN_CODE.fullmatch(key) and len(key.replace(".", "")) <= self._max_length + 1
        if not is_code or not self._spellings.codes_nest:
            return UNMATCHED
        # The part before a point is the category, which is never shortened.
        shortest = max(key.find("."), 1)
        for length in range(len(key) - 1, shortest - 1, -1):
            prefix = key[:length]
            found = self._spellings.by_key.get(prefix, ())
            if "." not in key:
                found = found or self._spellings.by_undotted.get(prefix, ())
            if found:
                return one_of("ancestor", found)
        return UNMATCHED

    @lazy
    def near(self) -> NearTitles:
        """The look-ups for titles that have no exact match."""
        from ontokit.linking.fuzzy import NearTitles

        return NearTitles(self.names, self._dag)


def _value_key(decimal: str) -> str:
    whole, _, decimals = decimal.partition(".")
    return f"{whole.lstrip('0')}.{decimals.rstrip('0')}"


_MATCHERS: WeakKeyDictionary[Poset, Matcher] = WeakKeyDictionary()


def matcher_for(poset: Poset) -> Matcher:
    """The poset's Matcher, cached while the poset lives so that its indexes are built once."""
    return _MATCHERS.setdefault(poset, Matcher(poset.names, poset.dag))
