"""Storing the facts of a poset's nodes, and sorting its names into the look-up tables."""

import json
from collections.abc import Mapping, Sequence
from itertools import compress
from operator import itemgetter

import numpy as np

from ontokit.poset.facts import NAME_KINDS, FactKind
from ontokit.poset.name_tables import PLAIN_KINDS, TABLE_OF, Kind
from ontokit.util.arrays import Ints
from ontokit.util.languages import is_foreign

Fact = tuple[int, str, str]  # A node, a text and its language.
Table = tuple[Ints, Sequence[str]]  # Nodes beside texts.

_pair = itemgetter(0, 1)


def add_names(
    tables: dict[Kind, Table],
    facts: dict[FactKind, list[Fact]],
    labels: Sequence[str],
    language: str,
) -> None:
    """Add each name in ``facts`` to its table, or to the translations if it is only foreign.

    A name with no language, of the kind that its table implies, leaves ``facts``. So a source
    that says no more of its names stores each of them once.
    """
    for table, kind in PLAIN_KINDS.items():
        if plain := [row for row in facts.get(kind, ()) if not row[2]]:
            facts[kind] = [row for row in facts[kind] if row[2]]
            _extend(tables, table, plain)
    if not any(map(facts.get, NAME_KINDS)):
        return
    labels = list(labels)
    plain_names = {
        table: set(zip(tables[table][0].tolist(), tables[table][1], strict=True))
        for table in PLAIN_KINDS
    }
    own, foreign = list[Fact](), list[Fact]()
    for kind in NAME_KINDS:
        rows, table = facts.get(kind, []), TABLE_OF[kind]
        others = {tag for tag in set(map(itemgetter(2), rows)) if is_foreign(tag, language)}
        if others:
            foreign += [row for row in rows if row[2] in others]
            rows = [row for row in rows if row[2] not in others]
        own += rows
        if plain_names[table] and kind != PLAIN_KINDS[table]:  # The table cannot show both kinds.
            twins = [row for row in rows if not row[2] and row[:2] in plain_names[table]]
            facts.setdefault(PLAIN_KINDS[table], []).extend(twins)
        if kind == "preferred":
            rows = [row for row in rows if row[1] != labels[row[0]]]
        _extend(tables, table, rows)
    if foreign:
        known = set(map(_pair, own)).union(*plain_names.values())
        known |= set(enumerate(labels)).difference(map(_pair, facts.get("preferred", ())))
        _extend(tables, "translation", [row for row in foreign if row[:2] not in known])


def _extend(tables: dict[Kind, Table], table: Kind, rows: list[Fact]) -> None:
    if rows:
        nodes, texts = tables[table]
        added = np.fromiter(map(itemgetter(0), rows), np.int64, len(rows))
        tables[table] = np.concatenate([nodes, added]), [*texts, *map(itemgetter(1), rows)]


def on_nodes(nodes: Ints, rows: Sequence[tuple[str, str, str]]) -> list[Fact]:
    """A draft's facts with these nodes for their IRIs, without those whose node is -1."""
    found = zip(nodes.tolist(), map(itemgetter(1), rows), map(itemgetter(2), rows), strict=True)
    return list(compress(found, (nodes >= 0).tolist()))


def fact_sections(
    facts: Mapping[FactKind, list[Fact]], labels: Sequence[str], **others: object
) -> dict[str, bytes]:
    """A section for each kind of fact that there is, and for each of ``others`` that is set.

    A section has nodes, texts, the distinct languages, and the number of each row's language.
    A preferred name that is the label is stored as "".
    """
    values = {name: value for name, value in others.items() if value}
    for kind, given in facts.items():
        if given:
            rows = sorted(given, key=itemgetter(0))  # By node first, which is the quicker sort.
            if len(set(map(itemgetter(0), rows))) < len(rows):
                rows = sorted(dict.fromkeys(rows))
            nodes, texts, tags = (list(map(itemgetter(i), rows)) for i in range(3))
            if kind == "preferred":
                own = map(list(labels).__getitem__, nodes)
                texts = ["" if a == b else a for a, b in zip(texts, own, strict=True)]
            numbers = {tag: number for number, tag in enumerate(dict.fromkeys(tags))}
            values[f"facts.{kind}"] = nodes, texts, list(numbers), list(map(numbers.get, tags))
    return {name: json.dumps(v, separators=(",", ":")).encode() for name, v in values.items()}
