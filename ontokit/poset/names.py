"""Names: from any name of a concept to its node, and from a node to its names."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from numbers import Integral
from operator import itemgetter
from typing import Any, Literal, NamedTuple, TypeAlias, cast

import numpy as np

from ontokit.errors import AmbiguousConceptError, OptionError, UnknownConceptError
from ontokit.util.arrays import Ints, spans
from ontokit.util.lazy import lazy
from ontokit.util.messages import listing, quote
from ontokit.util.threads import map_in_threads

Section: TypeAlias = bytes | memoryview  # One stored part of a poset: JSON, or an array.
NameIndex: TypeAlias = dict[str, tuple[int, ...]]  # From a name to the nodes that have it.

# The kinds of name that a concept may have several of. An alias is another id or IRI of the
# concept. "replaced" is the id or IRI of an obsolete concept that it replaces.
Kind: TypeAlias = Literal["alias", "replaced", "short_title", "synonym", "related_synonym"]
KINDS: tuple[Kind, ...] = ("alias", "replaced", "short_title", "synonym", "related_synonym")
SECTIONS = ("ids", "codes", "iris", "labels", "absent", *KINDS)
MANY = 1 << 17  # From this many names on, the compiled look-up is used.
PARTS_OF_SPEECH = {"noun": "n", "verb": "v"}  # Adjectives and adverbs have no hierarchy.

_TYPOGRAPHY = str.maketrans(
    "\u2018\u2019\u201c\u201d\u2010\u2013\u2014\u2212", "''\"\"----", "\u200b\ufeff"
)


def fold(text: str) -> str:
    """Normalise text for comparison: its case, its spacing, and the form of quotes and dashes."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    return " ".join(text.casefold().split())


def index(entries: Iterable[tuple[int, str]]) -> NameIndex:
    """Invert (node, text) pairs: map each text to the nodes that have it."""
    found: NameIndex = {}
    for node, text in entries:
        others = found.get(text, ())
        if node not in others:
            found[text] = (*others, node)
    return found


def _nul_terminated(names: Sequence[str]) -> Ints:
    return np.frombuffer("\0".join(names).encode() + b"\0", np.uint8)


class WordSenses(NamedTuple):
    """A WordNet's part of speech, and its senses as three parallel lists, sorted by word.

    ``words`` are in lower case, and ``positions`` are the nodes that they name. ``numbers`` has
    each sense's rank among the senses of its word, from 1, or 0 if that is not known.
    """

    pos: str
    words: list[str]
    numbers: list[int]
    positions: list[int]


class Names:
    """The ids, IRIs, labels and other names of a poset's concepts.

    ``ids``, ``codes``, ``iris`` and ``labels`` are indexed by node, and have no entry for the
    virtual root. ``position`` and ``positions`` find nodes by any name that a user may give. The
    ``by_*`` dicts look up one kind of name: ids, IRIs, aliases and replaced ids as they are
    written, and the other kinds after ``fold``.

    Each kind is kept as JSON in ``sections`` until its first use, so that a cached load is fast.
    """

    def __init__(self, sections: Mapping[str, Section]) -> None:
        self.sections = {name: sections[name] for name in SECTIONS}
        if "senses" in sections:  # Only a WordNet has them.
            self.sections["senses"] = sections["senses"]

    @classmethod
    def from_lists(
        cls,
        ids: Sequence[str],
        codes: Sequence[str],
        iris: Sequence[str],
        labels: Sequence[str],
        further: Mapping[Kind, Iterable[tuple[int, str]]],
        absent: Mapping[str, str],
        senses: tuple[str, Iterable[tuple[int, str, int]]],
    ) -> Names:
        """Build from plain lists. ``senses`` is a part of speech with (node, word, rank) rows."""
        parts: dict[str, object] = {"ids": ids, "iris": iris, "labels": labels}
        parts["codes"] = [] if codes == ids else codes
        parts["absent"] = dict(sorted(absent.items()))
        for kind in KINDS:
            entries = sorted(set(further.get(kind, ())), key=itemgetter(1))
            entries.sort(key=itemgetter(0))  # Twice as fast as comparing the pairs.
            parts[kind] = [[node for node, _ in entries], [text for _, text in entries]]
        if ordered := sorted({(word.lower(), number, n) for n, word, number in senses[1]}):
            parts["senses"] = [senses[0], *zip(*ordered, strict=True)]
        return cls({k: json.dumps(v, separators=(",", ":")).encode() for k, v in parts.items()})

    def _decode(self, section: str) -> Any:
        return json.loads(bytes(self.sections[section]))

    @lazy
    def ids(self) -> tuple[str, ...]:
        """Each node's id, by which results name it. They are sorted."""
        return tuple(self._decode("ids"))

    @lazy
    def codes(self) -> tuple[str, ...]:
        """Each node's short id, such as "428.0". It is the id, unless the ids are IRIs."""
        return tuple(self._decode("codes")) or self.ids

    @lazy
    def iris(self) -> tuple[str, ...]:
        """Each node's IRI."""
        return tuple(self._decode("iris"))

    @lazy
    def labels(self) -> tuple[str, ...]:
        """Each node's preferred label, or "" if it has none."""
        return tuple(self._decode("labels"))

    @lazy
    def absent(self) -> dict[str, str]:
        """The names of the concepts that loading left out, each with the reason."""
        return dict(self._decode("absent"))

    def ids_of(self, nodes: Iterable[int]) -> list[str]:
        """The ids of these nodes, sorted. The virtual root has none, and is left out."""
        return [self.ids[node] for node in sorted(nodes) if node < len(self.ids)]

    def label(self, node: int) -> str:
        """A node's label, or its id if it has none."""
        return self.labels[node] or self.ids[node]

    def further(self, kind: Kind) -> Iterator[tuple[int, str]]:
        """All names of one kind, such as synonyms, as (node, text) pairs sorted by node."""
        return zip(*self._decode(kind), strict=True)

    @lazy
    def senses(self) -> WordSenses | None:
        """The words of a WordNet; None for any other hierarchy."""
        return WordSenses(*self._decode("senses")) if "senses" in self.sections else None

    @lazy
    def by_id(self) -> dict[str, int]:
        return dict(zip(self.ids, range(len(self.ids)), strict=True))

    @lazy
    def by_iri(self) -> dict[str, int]:
        return dict(zip(self.iris, range(len(self.iris)), strict=True))

    @lazy
    def by_alias(self) -> NameIndex:
        return index(self.further("alias"))

    @lazy
    def by_replaced(self) -> NameIndex:
        return index(self.further("replaced"))

    @lazy
    def by_label(self) -> NameIndex:
        return index((node, fold(text)) for node, text in enumerate(self.labels) if text)

    @lazy
    def by_synonym(self) -> NameIndex:
        return index((node, fold(text)) for node, text in self.further("synonym"))

    @lazy
    def by_related_synonym(self) -> NameIndex:
        return index((node, fold(text)) for node, text in self.further("related_synonym"))

    @lazy
    def by_short_title(self) -> NameIndex:
        return index((node, fold(text)) for node, text in self.further("short_title"))

    @lazy
    def leading_zero(self) -> str | None:
        """An example of a code that would lose a leading zero if read as a number, or None."""
        lossy = list(filter(re.compile(r"0\d+(\.\d+)?").fullmatch, chain(self.codes, self.absent)))
        return lossy[len(lossy) // 2] if lossy else None

    def is_outside(self, name: object) -> bool:
        """Whether this is a concept of the source that ``root=`` or ``scheme=`` left out."""
        return isinstance(name, str) and self.absent.get(name, "").startswith("outside the chosen")

    def candidates(self, name: object) -> tuple[int, ...]:
        """The nodes with this id, or else this IRI, alternative id, replaced id or label."""
        if isinstance(name, Integral) and not isinstance(name, bool) and not self.leading_zero:
            name = str(name)
        if not isinstance(name, str):
            return ()
        name = str(name)  # An rdflib URIRef hashes differently from its text.
        if name in self.by_id:
            return (self.by_id[name],)
        if name in self.by_iri:
            return (self.by_iri[name],)
        found = self.by_alias.get(name) or self.by_replaced.get(name)
        if found or name in self.absent:
            return found or ()
        found = self.by_label.get(fold(name), ())
        return tuple(n for n in found if self.labels[n] == name) or found

    def position(self, name: object) -> int:
        """The one node that has this name. An unknown or ambiguous name is an error."""
        found = self.candidates(name)
        if len(found) == 1:
            return found[0]
        if found:
            raise AmbiguousConceptError(
                f"{quote(name)} names {len(found)} concepts: "
                f"{listing((self.ids[n] for n in found), 20)}. Use one of these ids"
                + (", or WordSimilarity (--words)." if "senses" in self.sections else ".")
            )
        if not isinstance(name, str):
            raise UnknownConceptError(
                f"Unknown concept {quote(name)}: name a concept by a string, "
                f"not {type(name).__name__}, because a number loses the zeros of a code."
            )
        raise UnknownConceptError(f"Unknown concept {quote(name)}.{self.advice(name)}")

    def positions(self, names: Iterable[object]) -> Ints:
        """The node of each name, as an array. An unknown or ambiguous name is an error."""
        if isinstance(names, str | bytes) or not isinstance(names, Iterable):
            raise OptionError(f"Expected a list of concepts, not {quote(names)}. Wrap it in [].")
        if getattr(names, "ndim", 1) != 1:
            raise OptionError("Expected a list of concepts, not a table. Pass one column.")
        listed = names.tolist() if hasattr(names, "tolist") else names
        values = cast(list[str], listed if isinstance(listed, list) else list(listed))
        if len(values) >= MANY and (found := self._many_positions(values)) is not None:
            return found
        with suppress(KeyError, TypeError):
            return np.fromiter(map(self.by_id.__getitem__, values), np.int32, len(values))
        return np.fromiter(map(self.position, values), np.int32, len(values))

    @lazy
    def _id_table(self) -> Ints | None:
        from ontokit.poset.kernels import look_up

        table = np.zeros((2 << len(self.ids).bit_length(), 3), np.uint64)
        inserted = look_up(_nul_terminated(self.ids), table, len(self.ids), True)
        return table if len(inserted) else None

    def _many_positions(self, names: list[str]) -> Ints | None:
        """The compiled look-up, several times as fast as a dict. None unless all are short ids."""
        from ontokit.poset.kernels import look_up

        if (table := self._id_table) is None:
            return None

        def work(span: slice) -> Ints:
            return look_up(_nul_terminated(names[span]), table, span.stop - span.start, False)

        with suppress(TypeError, UnicodeError):
            found = np.concatenate(map_in_threads(work, spans(len(names), MANY // 8)))
            return found if len(found) == len(names) else None
        return None

    def advice(self, name: str) -> str:
        """Why a name is unknown, or its near matches. It starts with a space, or is empty."""
        if name in self.absent:
            return f" It is {self.absent[name]}."
        from rapidfuzz import fuzz, process

        texts = [text.casefold() for text in chain(self.codes, self.labels)]
        near = process.extract(fold(name)[:200], texts, scorer=fuzz.ratio, limit=3, score_cutoff=70)
        found = [*self.by_short_title.get(fold(name), ()), *self.by_synonym.get(fold(name), ())]
        found += [n for n, id_ in enumerate(self.codes) if id_.replace(".", "") == name]
        found = found or [i % len(self.ids) for _, _, i in near]
        offers = [
            quote(self.ids[n]) + (f" ({quote(self.labels[n])[1:-1]})" if self.labels[n] else "")
            for n in list(dict.fromkeys(found))[:3]
        ]
        return f" Did you mean {' or '.join(offers)}?" if offers else ""
