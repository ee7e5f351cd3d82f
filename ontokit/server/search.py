"""Search as you type, over codes, labels and synonyms."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

import numpy as np

from ontokit.poset import Poset
from ontokit.poset.names import fold
from ontokit.util.arrays import Ints, Ragged

MAX_WORDS = 8
_WORD = re.compile(r"[^\W_]+")
_MAX_CHAR = "\U0010ffff"


def _key(text: str) -> str:
    """The text without case, accents or other differences that a search ignores."""
    if (text := fold(text)).isascii():
        return text
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))


class PrefixSearch:
    """An index that finds concepts by the start of a name, or of its words.

    Names that equal the text come first, then names that start with it, and then names in which
    each word of the text starts a word. Within each kind, short names come first. Names are
    numbered from short to long, so the best matches have the lowest numbers.
    """

    def __init__(self, poset: Poset) -> None:
        names, sense_ranks = poset.names, {}
        if senses := names.senses:
            pairs = zip(senses.positions, senses.words, strict=True)
            sense_ranks = dict(zip(pairs, senses.numbers, strict=True))
        short_titles = list(names.further("short_title"))
        words = [*enumerate(names.labels), *names.further("synonym"), *short_titles]
        codes = [*enumerate(names.codes), *names.further("replaced")]
        if not sense_ranks:  # Nobody types a WordNet's other ids, and they outnumber its words.
            codes += [(n, code.replace(".", "")) for n, code in codes if "." in code]
            codes += names.further("alias")
        entries = {(n, key): text for n, text in (*codes, *words) if (key := _key(text))}
        # A short title is only an abbreviation, so rank it by the length of the full label.
        lengths = {(n, _key(text)): len(names.labels[n]) for n, text in short_titles}
        ranked = sorted(
            entries, key=lambda e: (lengths.get(e, len(e[1])), e[1], sense_ranks.get(e, 0), e[0])
        )
        self._nodes = [node for node, _ in ranked]
        self._texts = [entries[entry] for entry in ranked]
        keys = [key for _, key in ranked]
        self._by_key = np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int32)
        self._keys = [keys[number] for number in self._by_key.tolist()]

        postings: dict[str, list[int]] = {}  # For each word, the names that contain it.
        for number, (node, key) in enumerate(ranked):
            if not sense_ranks or (node, key) in sense_ranks:
                for word in _WORD.findall(key):
                    postings.setdefault(word, []).append(number)
        self._words = sorted(postings)
        lists = [postings[word] for word in self._words]
        self._postings = Ragged.from_sizes(list(map(len, lists)), [n for p in lists for n in p])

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
        stop = bisect_left(self._keys, key + _MAX_CHAR, start)
        yield from _ascending(self._by_key[equal:stop], few)
        if lists := sorted(map(self._with_prefix, _WORD.findall(key)[:MAX_WORDS]), key=len):
            numbers = lists[0]
            for others in lists[1:]:
                numbers = numbers[np.isin(numbers, others)]
            yield from _ascending(numbers, few)

    def _with_prefix(self, prefix: str) -> Ints:
        """The numbers of the names that have a word with this prefix."""
        first, stop = (bisect_left(self._words, word) for word in (prefix, prefix + _MAX_CHAR))
        return self._postings.items[self._postings.starts[first] : self._postings.starts[stop]]


def _ascending(numbers: Ints, few: int) -> Iterator[int]:
    """Yield the numbers in order. Those after the first ``few`` are sorted only if needed."""
    if len(numbers) > few:
        numbers = np.partition(numbers, few)
    for part in (numbers[:few], numbers[few:]):
        yield from np.sort(part).tolist()
