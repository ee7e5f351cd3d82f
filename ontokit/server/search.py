"""Search as you type, over codes, labels and synonyms."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

import numpy as np

from ontokit.poset import Poset
from ontokit.poset.names import fold
from ontokit.util.arrays import Ints, Ragged

MOST_WORDS = 8
_WORD = re.compile(r"[^\W_]+")
_LAST = "\U0010ffff"


def _key(text: str) -> str:
    text = fold(text)
    return (
        text
        if text.isascii()
        else re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    )


class PrefixSearch:
    """First the names that equal the text, then those that start with it, and then those in which
    each word of the text starts a word. Within each, short names come first.

    Names are numbered in that last order, so the best matches are the least numbers.
    """

    def __init__(self, poset: Poset) -> None:
        names = poset.names
        senses = names.senses and zip(names.senses.positions, names.senses.words, strict=True)
        order = (
            dict(zip(senses, names.senses.numbers, strict=True)) if senses and names.senses else {}
        )
        words = [*enumerate(names.labels), *names.further("synonym"), *names.further("short_title")]
        codes = [*enumerate(names.codes), *names.further("replaced")]
        if not order:  # A WordNet's other ids are no use to type, and outnumber its words.
            codes += [(n, c.replace(".", "")) for n, c in codes if "." in c] + [
                *names.further("alias")
            ]
        entries = {(n, key): text for n, text in (*codes, *words) if (key := _key(text))}
        # Short titles are short for being abbreviated, which is no merit.
        abbreviated = {
            (n, _key(text)): len(names.labels[n]) for n, text in names.further("short_title")
        }
        ranked = sorted(
            entries, key=lambda e: (abbreviated.get(e, len(e[1])), e[1], order.get(e, 0), e[0])
        )
        self._nodes, self._texts = (
            [node for node, _ in ranked],
            [entries[entry] for entry in ranked],
        )
        keys = [key for _, key in ranked]
        self._by_key = np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int32)
        self._keys = [keys[number] for number in self._by_key.tolist()]

        holders: dict[str, list[int]] = {}
        for number, (node, key) in enumerate(ranked):
            if not order or (node, key) in order:
                for word in _WORD.findall(key):
                    holders.setdefault(word, []).append(number)
        self._words = sorted(holders)
        lists = [holders[word] for word in self._words]
        self._holders = Ragged.from_sizes(
            list(map(len, lists)), [n for part in lists for n in part]
        )

    def __call__(self, text: str, k: int) -> dict[int, str]:
        """Up to ``k`` nodes, each with the name that matched."""
        found: dict[int, str] = {}
        for number in self._matches(_key(text), 4 * k):
            found.setdefault(self._nodes[number], self._texts[number])
            if len(found) == k:
                break
        return found

    def _matches(self, key: str, few: int) -> Iterator[int]:
        if not key:
            return
        start = bisect_left(self._keys, key)
        equal = bisect_right(self._keys, key, start)
        yield from self._by_key[start:equal].tolist()
        yield from _ascending(
            self._by_key[equal : bisect_left(self._keys, key + _LAST, start)], few
        )
        lists = sorted(map(self._holding, _WORD.findall(key)[:MOST_WORDS]), key=len)
        if lists:
            numbers = lists[0]
            for others in lists[1:]:
                numbers = numbers[np.isin(numbers, others)]
            yield from _ascending(numbers, few)

    def _holding(self, prefix: str) -> Ints:
        first, stop = (bisect_left(self._words, word) for word in (prefix, prefix + _LAST))
        return self._holders.items[self._holders.starts[first] : self._holders.starts[stop]]


def _ascending(numbers: Ints, few: int) -> Iterator[int]:
    """Sorted, though past the first few only if they are asked for."""
    if len(numbers) > few:
        numbers = np.partition(numbers, few)
    for part in (numbers[:few], numbers[few:]):
        yield from np.sort(part).tolist()
