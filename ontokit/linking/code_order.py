"""CodeOrder: a hierarchy's codes in order, from which ranges and wildcards select."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from ontokit.errors import OptionError
from ontokit.poset import Poset
from ontokit.util.lazy import lazy
from ontokit.util.messages import listing, quote, warn

# Categories that ICD-10-CM's tabular list prints out of alphabetical order, and what each follows.
FOLLOWS = {
    "c4a": "c43",
    "c7a": "c75",
    "c7b": "c75",
    "d3a": "d36",
    "j4a": "j44",
    "m1a": "m08",
    "z3a": "z36",
}

_DIGIT = re.compile(r"\d")
_TOKEN = re.compile(r"\d+|[^\d.]")
_WILDCARDS = re.compile(r"((?<=[\d.X])x+|[*%]+)")


class _Sorted:
    """Nodes, sorted by the place of their codes. A place is a string or a tuple."""

    def __init__(self, keys: dict[int, str], place: Callable[[str], Any]) -> None:
        self.place = place
        places = {node: place(key) for node, key in keys.items()}
        self.nodes = sorted(places, key=places.__getitem__)
        self.places = [places[node] for node in self.nodes]

    def span(self, low: str, high: str) -> list[int]:
        """The nodes from ``low`` to the last one that starts with ``high``."""
        last = self.place(high)
        stop = bisect_right(self.places, last, key=lambda place: place[: len(last)])
        return self.nodes[bisect_left(self.places, self.place(low)) : stop]


class CodeOrder:
    """Finds the codes in a range, or those that a wildcard matches. Get one from ``order_of``.

    Codes are given and kept as ``code_key`` writes them. A *block* is a concept whose own code is
    a range, such as I60-I69. It has no place in the order.
    """

    def __init__(self, poset: Poset) -> None:
        self._dag, self._names = poset.dag, poset.names
        self._keys = dict(enumerate(poset.names.spellings.keys))
        dashed = {node: key for node, key in self._keys.items() if "-" in key}
        self._blocks = {
            node: key.split("-")
            for node, key in dashed.items()
            if _is_range(key) and len(self._dag.children.row(node))
        }
        self._dashed_shapes = {_shape(k) for node, k in dashed.items() if node not in self._blocks}
        for node in self._blocks:
            del self._keys[node]
        self._has_points = any("." in key for key in self._keys.values())
        by_key = poset.names.spellings.by_key
        self._moved = {
            code: f"{at}~{code}" for code, at in FOLLOWS.items() if f"{code}.0" in by_key
        }

    def _text_place(self, key: str) -> str:
        return self._moved[key[:3]] + key[3:] if key[:3] in self._moved else key

    @lazy
    def _as_text(self) -> _Sorted:
        return _Sorted(self._keys, str)

    @lazy
    def _as_undotted(self) -> _Sorted:
        return _Sorted(self._keys, lambda key: key.replace(".", ""))

    @lazy
    def _as_numbers(self) -> _Sorted:
        return _Sorted(self._keys, _number_place)

    @lazy
    def _digits_refine(self) -> bool:
        """Whether one more digit gives a child (425.1, 425.11) or a sibling (1.1, 1.11)."""
        by_key, votes = self._names.spellings.by_key, 0
        parents = self._dag.parents
        for node, key in self._keys.items():
            if key[-2:].isdecimal() and (shorter := by_key.get(key[:-1])):
                votes += 1 if shorter[0] in parents.row(node).tolist() else -1
                if abs(votes) > 500:
                    break
        return votes > 0

    @lazy
    def _widths(self) -> dict[str, set[int]]:
        """The lengths that codes have before any point, by their first letter; "0" for a digit."""
        widths = defaultdict(set)
        for key in self._keys.values():
            widths[_shape(key[:1])].add(_width(key))
        return dict(widths)

    def has_letter(self, start: str) -> bool:
        """Whether the last letter of ``start`` tells codes apart, as X does in ICD-10-PCS's 0X.

        The X that pads ICD-10-CM's W19.XXXA does not: no code has another character there.
        """
        codes = self._as_text if "." in start or not self._has_points else self._as_undotted
        if not (own := codes.span(start, start)):
            return False
        places = (codes.place(self._keys[node]) for node in codes.span(start[:-1], start[:-1]))
        return sum(len(place) >= len(start) for place in places) > len(own)

    def matching(self, stem: str, is_open: bool) -> list[int]:
        """The codes like ``stem``, in which x and * are wildcards, and X is the letter.

        If open, they may go on.
        """
        is_dotted = self._has_points and "." in stem
        codes = self._as_text if is_dotted or not self._has_points else self._as_undotted
        stem = stem if is_dotted else stem.replace(".", "")
        first, *parts = _WILDCARDS.split(stem.removesuffix("."))
        first = first.lower()
        pattern = re.escape(first)
        for wildcard, text in zip(parts[::2], parts[1::2], strict=True):
            is_one_each = "x" in wildcard and not text.startswith(".")
            pattern += f"[^.]{{{len(wildcard)}}}" if is_one_each else ".+"
            pattern += re.escape(text.lower())
        if is_open:
            pattern += r"(\..*)?" if stem.endswith(".") else ".*"
        fits = re.compile(pattern).fullmatch
        return [node for node in codes.span(first, first) if fits(codes.place(self._keys[node]))]

    def ends(self, key: str) -> tuple[str, str] | None:
        """The two ends, if this is a range. They may hold dashes too, as SOC's codes do."""
        pieces = key.split("-")
        half = len(pieces) // 2
        if len(pieces) % 2 or not all(pieces):
            return None
        if _shape(key) in self._dashed_shapes and not _is_range(key):
            return None
        low, high = "-".join(pieces[:half]), "-".join(pieces[half:])
        if half == 1 and self._dashed_shapes and self._as_text.span(f"{low}-", f"{low}-"):
            return None  # SOC's 15-12*.
        if high.startswith("."):  # 425.4-.9
            high = low.partition(".")[0] + high
        elif low[0].isalpha() and low[1:2].isdecimal() and high[0].isdecimal():  # I60-64
            high = low[0] + high
        spellings = self._names.spellings
        for end in (low, high):
            if not (_DIGIT.search(end) or (end in spellings.by_key and spellings.codes_nest)):
                return None
        return low, high

    def between(self, selector: str, low: str, high: str, by_prefix: bool) -> list[int]:
        """The codes of a range, whose ends need not exist. ``by_prefix`` is for 41*-43*."""
        low, high = (self._end(selector, end, by_prefix) for end in (low, high))
        if low[0].isdecimal() != high[0].isdecimal():
            raise OptionError(f"The range {quote(selector)} joins two kinds of code. Split it.")
        as_text = by_prefix or self._digits_refine
        codes = self._in_print if as_text else self._as_numbers
        place, first, last = codes.place, codes.place(low), codes.place(high)
        if first[: len(last)] > last:
            raise OptionError(f"The range {quote(selector)} is backwards: {low.upper()} is later.")
        found = set(codes.span(low, high))
        if as_text and self._has_points and not by_prefix:  # 42.0 is not in 410-430.
            widths = (_width(low), _width(high))
            found = {node for node in found if _width(self._keys[node]) in widths}
        elif not as_text:
            self._warn_of_longer(selector, low, high, found)

        # 414 starts inside 410-414.1 and ends outside. Such a code, and a block, is in the range
        # if all its children are. So are 042 in 042.0-044.9 and 414.9 in 410.00-414.99.
        by_key = self._names.spellings.by_key
        edge = {n for size in range(len(high)) for n in by_key.get(high[:size], ())} & found
        found -= edge
        for size in range(len(low)):
            if not low[size:].strip(".0") and (as_text or low[size] == "."):
                edge.update(by_key.get(low[:size], ()))
        for node, (start, end) in self._blocks.items():
            if place(start)[: len(last)] <= last and place(end) >= first[: len(place(end))]:
                edge.add(node)
        for node in sorted(edge, key=lambda node: -self._dag.levels[node]):
            if found.issuperset(self._dag.children.row(node).tolist()):
                found.add(node)
        return sorted(found)

    @lazy
    def _in_print(self) -> _Sorted:
        return _Sorted(self._keys, self._text_place) if self._moved else self._as_text

    def _end(self, selector: str, end: str, is_prefix: bool) -> str:
        """An end as this hierarchy writes its codes, with or without a point."""
        widths = self._widths.get(_shape(end[:1]), set())
        if not self._has_points:
            end = end.replace(".", "")
        elif "." not in end and widths and 1 < min(widths) <= max(widths) < len(end):
            if len(widths) == 1:
                end = f"{end[: max(widths)]}.{end[max(widths) :]}"
            elif len(known := self._names.spellings.by_undotted.get(end, ())) == 1:
                end = self._keys[known[0]]
        is_short = _width(end) < min(widths, default=1) and not is_prefix
        is_long = self._has_points and self._digits_refine and _width(end) > max(widths, default=99)
        if not end or is_short or is_long:
            raise OptionError(
                f"In the range {quote(selector)}, {quote(end.upper())} does not have the form of "
                "a code here. Write both ends in full, with any leading zeros."
            )
        return end

    def _warn_of_longer(self, selector: str, low: str, high: str, found: set[int]) -> None:
        """In a flat list, nothing tells whether 42821 is a kind of 4282 or a far greater number."""
        if self._names.spellings.codes_nest or len(low) != len(high):
            return
        if longer := [node for node in self._as_text.span(low, high) if node not in found]:
            warn(
                f"The range {quote(selector)} was read as numbers, which leaves out "
                f"{listing(self._names.ids_of(longer), 3)}. To take every code that starts like "
                f"one in the range, write '{low.upper()}*-{high.upper()}*'."
            )


def _is_range(key: str) -> bool:
    low, _, high = key.partition("-")
    return _width(low) == _width(high) and low <= high and "-" not in high


def _width(key: str) -> int:
    return len(key.partition(".")[0])


def _shape(key: str) -> str:
    return _DIGIT.sub("0", key)


def _number_place(key: str) -> tuple[tuple[int, str], ...]:
    """A place by which runs of digits compare as numbers, and come before letters."""
    runs = ((run.isdecimal(), run.lstrip("0")) for run in _TOKEN.findall(key))
    return tuple((len(run) if is_number else 1 << 30, run) for is_number, run in runs)


_ORDERS: WeakKeyDictionary[Poset, CodeOrder] = WeakKeyDictionary()


def order_of(poset: Poset) -> CodeOrder:
    """The poset's CodeOrder, cached while the poset lives."""
    if poset not in _ORDERS:
        _ORDERS[poset] = CodeOrder(poset)
    return _ORDERS[poset]
