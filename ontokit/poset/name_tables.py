"""NameTables: each kind of name that a poset stores, with an index from name to node."""

from __future__ import annotations

import json
import operator
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, Literal, NamedTuple, Self, TypeAlias, get_args

import numpy as np

from ontokit.poset.facts import (
    FACT_KINDS,
    LOOSE_KINDS,
    NAME_KINDS,
    REFERENCE_KINDS,
    EveryName,
    FactKind,
    NameKind,
    Obsolete,
    ReferenceKind,
    Scheme,
)
from ontokit.util.arrays import Ints
from ontokit.util.languages import language_rank
from ontokit.util.lazy import lazy
from ontokit.util.texts import json_list, sorted_order, take

Section: TypeAlias = bytes | memoryview  # One stored part of a poset: JSON, or an array.
NameIndex: TypeAlias = dict[str, tuple[int, ...]]  # From a name to the nodes that have it.

# The kinds of name that a concept may have several of. An alias is another id or IRI of the
# concept. "replaced" is the id or IRI of an obsolete concept that it replaces. A translation is
# a name, perhaps the label, that the concept has only in another language than the hierarchy's.
Kind: TypeAlias = Literal[
    "alias", "replaced", "short_title", "synonym", "related_synonym", "translation"
]
KINDS: tuple[Kind, ...] = get_args(Kind)
SECTIONS = ("ids", "codes", "iris", "labels", "absent", *KINDS[:-1])
# These describe concepts, and no look-up needs them.
FACT_SECTIONS = (
    "obsolete",
    "replaced_elsewhere",
    "scheme",
    "schemes",
    "relation_iris",
    *(f"facts.{kind}" for kind in FACT_KINDS),
)
OPTIONAL_SECTIONS = ("senses", "level_names", "translation", "language", *FACT_SECTIONS)
# The kind of a name in each table, if the source says no more; and the table of each kind.
PLAIN_KINDS: dict[Kind, NameKind] = {
    "synonym": "synonym",
    "short_title": "short_title",
    "related_synonym": "related",
}
TABLE_OF: dict[NameKind, Kind] = dict.fromkeys(NAME_KINDS, "synonym")
TABLE_OF |= {"short_title": "short_title", **dict.fromkeys(LOOSE_KINDS, "related_synonym")}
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


def _json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def _sorted_and_distinct(nodes: Ints, texts: Sequence[str]) -> tuple[list[int], list[str]]:
    order = sorted_order(texts)
    order = order[np.argsort(nodes[order], kind="stable")]
    nodes, texts = nodes[order], take(texts, order)
    is_new = np.diff(nodes, prepend=-1) != 0
    is_new[1:] |= np.fromiter(map(operator.ne, texts[1:], texts), bool)
    return nodes[is_new].tolist(), take(texts, np.flatnonzero(is_new))


class WordSenses(NamedTuple):
    """A WordNet's part of speech, and its senses as three parallel lists, sorted by word.

    ``words`` are in lower case, and ``positions`` are the nodes that they name. ``numbers`` has
    each sense's rank among the senses of its word, from 1, or 0 if that is not known.
    """

    pos: str
    words: list[str]
    numbers: list[int]
    positions: list[int]


class NameTables:
    """The ids, IRIs, labels and other names of a poset's concepts.

    ``ids``, ``codes``, ``iris`` and ``labels`` are indexed by node, and have no entry for the
    virtual root. The ``by_*`` dicts look up one kind of name: ids, IRIs, aliases and replaced ids
    as they are written, and the other kinds after ``fold``.

    Each kind is kept as JSON in ``sections`` until its first use, so that a cached load is fast.
    """

    def __init__(self, sections: Mapping[str, Section]) -> None:
        self.sections = {name: sections[name] for name in SECTIONS}
        self.sections |= {name: sections[name] for name in OPTIONAL_SECTIONS if name in sections}

    @classmethod
    def from_lists(
        cls,
        ids: Sequence[str],
        codes: Sequence[str],
        iris: Sequence[str],
        labels: Sequence[str],
        further: Mapping[Kind, tuple[Ints, Sequence[str]]],
        absent: Mapping[str, str],
        senses: tuple[str, Iterable[tuple[int, str, int]]],
        level_names: Sequence[str] = (),
    ) -> Self:
        """Build from plain lists.

        ``further`` has nodes beside texts. ``senses`` is a part of speech with (node, word, rank)
        rows. If the codes are the ids, pass one object as both.
        """
        lists = {"ids": ids, "iris": iris, "labels": labels, "codes": [] if codes is ids else codes}
        sections = {name: json_list(texts) for name, texts in lists.items()}
        for kind in KINDS:
            nodes, texts = _sorted_and_distinct(*further[kind])
            if nodes or kind in SECTIONS:
                sections[kind] = b"[%b,%b]" % (_json(nodes), json_list(texts))
        gone = list(absent)
        gone = take(gone, sorted_order(gone))
        sections["absent"] = _json(dict(zip(gone, map(absent.__getitem__, gone), strict=True)))
        if ordered := sorted({(word.lower(), number, n) for n, word, number in senses[1]}):
            sections["senses"] = _json([senses[0], *zip(*ordered, strict=True)])
        if any(level_names):
            numbers = {name: number for number, name in enumerate(dict.fromkeys(level_names))}
            by_node = list(map(numbers.__getitem__, level_names))
            sections["level_names"] = _json([list(numbers), by_node])
        return cls(sections)

    def _decode(self, section: str, default: object = None) -> Any:
        return json.loads(bytes(self.sections[section])) if section in self.sections else default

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
    def level_names(self) -> tuple[str, ...]:
        """Each node's named level or rank, such as "chapter" or "genus", or "" if it has none."""
        if "level_names" not in self.sections:
            return ("",) * len(self.ids)
        distinct, numbers = self._decode("level_names")
        return tuple(map(distinct.__getitem__, numbers))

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
        return zip(*self._decode(kind, ((), ())), strict=True)

    def facts(self, kind: FactKind) -> Iterator[tuple[int, str, str]]:
        """All facts of one kind, such as "definition", as (node, text, language), by node."""
        nodes, texts, tags, numbers = self._decode(f"facts.{kind}", ((), (), (), ()))
        if kind == "preferred" and nodes:
            labels = self.labels
            texts = [text or labels[node] for node, text in zip(nodes, texts, strict=True)]
        return zip(nodes, texts, map(tags.__getitem__, numbers), strict=True)

    def cross_references(self) -> list[tuple[int, str, ReferenceKind]]:
        """Each (node, target, kind), sorted. A target is an IRI or a CURIE, as in the source."""
        return sorted(
            (n, text, kind) for kind in REFERENCE_KINDS for n, text, _ in self.facts(kind)
        )

    @lazy
    def definitions(self) -> tuple[str, ...]:
        """Each node's definition in the best language, or "". ``facts`` has them all."""
        rows = list(self.facts("definition"))
        ranks = {tag: language_rank(tag, self.language) for tag in {row[2] for row in rows}}
        best = [""] * len(self.ids)
        for node, text, _ in sorted(rows, key=lambda row: ranks[row[2]]):
            best[node] = best[node] or text
        return tuple(best)

    def plain_names(self, table: Kind) -> list[tuple[int, str]]:
        """The names in one table of which ``facts`` says nothing."""
        entries = list(self.further(table))
        kinds = [kind for kind in NAME_KINDS if TABLE_OF[kind] == table]
        stated = {row[:2] for kind in kinds for row in self.facts(kind)}
        if table == "synonym" and not any(f"facts.{kind}" in self.sections for kind in NAME_KINDS):
            # An encoder's poset has no facts, and so no other record of its translations.
            entries += [
                (n, text) for n, text in self.further("translation") if text != self.labels[n]
            ]
        return [entry for entry in entries if entry not in stated]

    @lazy
    def every_name(self) -> EveryName:
        """All names of all concepts, with their languages and kinds."""
        rows = [(n, text, tag, kind) for kind in NAME_KINDS for n, text, tag in self.facts(kind)]
        labels = self.labels
        preferred = {row[:2] for row in rows if row[3] == "preferred"}
        rows += [(*e, "", "preferred") for e in enumerate(labels) if e[1] and e not in preferred]
        for table, kind in PLAIN_KINDS.items():
            rows += [(node, text, "", kind) for node, text in self.plain_names(table)]
        ranks = {tag: language_rank(tag, self.language) for tag in {row[2] for row in rows}}
        rows.sort(key=lambda row: (row[0], row[1] != labels[row[0]], ranks[row[2]]))
        nodes, texts, tags, kinds = (list(map(operator.itemgetter(i), rows)) for i in range(4))
        foreign = set(self.further("translation"))
        is_foreign = np.fromiter(map(foreign.__contains__, zip(nodes, texts, strict=True)), bool)
        return EveryName(np.array(nodes, np.int64), texts, tags, kinds, is_foreign)

    @lazy
    def language(self) -> str:
        """The language of the labels: the one asked for, if the source has it. "" if unknown."""
        return str(self._decode("language", ""))

    @lazy
    def obsolete(self) -> dict[str, Obsolete]:
        """The obsolete concepts, which are not in the poset, by id."""
        return {row[0]: Obsolete(*row) for row in self._decode("obsolete", ())}

    @lazy
    def replaced_elsewhere(self) -> dict[str, list[str]]:
        """By obsolete id, its replacements that are not in the poset: ids, CURIEs or IRIs."""
        return dict(self._decode("replaced_elsewhere", {}))

    @lazy
    def scheme(self) -> Scheme | None:
        """The scheme or ontology that holds the concepts, if the source names just one."""
        return Scheme(*self._decode("scheme")) if "scheme" in self.sections else None

    @lazy
    def schemes(self) -> dict[Scheme, list[int]]:
        """Each scheme with its nodes, if the source has several."""
        return {Scheme(*scheme): nodes for scheme, nodes in self._decode("schemes", ())}

    @lazy
    def relation_iris(self) -> dict[str, str]:
        """The IRI of each relation but is-a, by name, where the source gives one."""
        return dict(self._decode("relation_iris", {}))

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
    def by_translation(self) -> NameIndex:
        return index((node, fold(text)) for node, text in self.further("translation"))

    @lazy
    def by_short_title(self) -> NameIndex:
        return index((node, fold(text)) for node, text in self.further("short_title"))

    @lazy
    def leading_zero(self) -> str | None:
        """An example of a code that would lose a leading zero if read as a number, or None."""
        lossy = list(filter(re.compile(r"0\d+(\.\d+)?").fullmatch, chain(self.codes, self.absent)))
        return lossy[len(lossy) // 2] if lossy else None
