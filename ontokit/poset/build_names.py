"""Carry the names and facts of a Draft over to the repaired hierarchy."""

from __future__ import annotations

from collections import defaultdict
from itertools import chain, compress
from operator import itemgetter

import numpy as np

from ontokit.poset.draft import curie
from ontokit.poset.fact_sections import Fact, Table, add_names, fact_sections, on_nodes
from ontokit.poset.facts import FactKind
from ontokit.poset.names import KINDS, Kind, Names
from ontokit.poset.repair import Builder
from ontokit.util.arrays import Ints
from ontokit.util.messages import quote
from ontokit.util.texts import Reordered, take, values_at

MAX_OFFERS = 10


def build_names(builder: Builder) -> Names:
    """The ids, names and facts of the concepts that the builder kept."""
    draft = builder.draft
    added: dict[Kind, list[tuple[int, str]]] = {kind: [] for kind in KINDS}
    added["alias"] += builder.aliases
    merged = np.flatnonzero(builder.merged_into != np.arange(len(builder.ids))).tolist()
    stated = {row[:2] for row in draft.facts.get("preferred", ())} if merged else set()
    for node in merged:
        added["alias"] += [(node, builder.ids[node]), (node, builder.iris[node])]
        if builder.labels[node] and (builder.iris[node], builder.labels[node]) not in stated:
            added["synonym"].append((node, builder.labels[node]))
    gone = builder.successors.keys() | builder.absent.keys()
    old = [(node, text) for node in gone for text in (builder.ids[node], builder.iris[node])]
    old += [(node, text) for node, text in builder.aliases if node in gone]
    for node, text in old:
        added["replaced"] += [(new, text) for new in builder.successors.get(node, ())]
    considered = _considered(builder)
    reasons = builder.absent | {
        node: f"{builder.absent[node]}. Consider {_offer(terms)}"
        for node, terms in considered.items()
        if node in builder.absent and node in builder.successors
    }
    absent = {text: reasons[node] for node, text in old if node in reasons}

    renumbered = np.where(builder.live, np.cumsum(builder.live) - 1, -1)[builder.merged_into]
    new_node = np.append(renumbered, -1)
    further: dict[Kind, Table] = {}
    for kind, entries in added.items():
        given = [] if kind == "alias" else draft.further.get(kind, [])
        own = np.fromiter(map(itemgetter(0), entries), np.int64)
        nodes = new_node[np.concatenate([builder.nodes_of(map(itemgetter(0), given)), own])]
        texts = map(itemgetter(1), chain(given, entries))
        further[kind] = nodes[nodes >= 0], list(compress(texts, (nodes >= 0).tolist()))
    nodes = new_node[builder.nodes_of(map(itemgetter(0), draft.senses))]
    numbered = zip(nodes.tolist(), draft.senses, strict=True)
    senses = [(node, word, number) for node, (_, word, number) in numbered if node >= 0]
    kept = builder.order[builder.live]
    ids, codes, iris, labels = (
        Reordered(each.texts, kept)
        for each in (builder.ids, builder.codes, builder.iris, builder.labels)
    )
    if builder.codes is builder.ids or list(codes) == list(ids):
        codes = ids
    levels: list[str] = []
    if draft.level_names:
        levels = take(values_at(draft.level_names, list(builder.place)), kept)
    words = draft.pos, senses
    facts = _facts(builder, new_node, merged)
    facts["consider"] = [
        (int(new_node[node]), id_, "")
        for node, terms in considered.items()
        for id_ in (terms if new_node[node] >= 0 else ())
    ]
    add_names(further, facts, labels, draft.language)
    obsolete = _obsolete(builder, considered)
    is_tagged = any(map(itemgetter(2), chain(*facts.values())))
    language = draft.language if is_tagged else ""
    more = fact_sections(facts, labels, language=language, scheme=draft.scheme, obsolete=obsolete)
    members = (
        (scheme, sorted(set(new_node[builder.nodes_of(own)].tolist()) - {-1}))
        for scheme, own in sorted(draft.schemes.items())
    )
    schemes = [(scheme, own) for scheme, own in members if own]
    more |= fact_sections({}, labels, schemes=schemes, relation_iris=draft.relation_iris)
    more |= fact_sections({}, labels, replaced_elsewhere=_replaced_elsewhere(builder))
    names = Names.from_lists(ids, codes, iris, labels, further, absent, words, levels)
    return Names(names.sections | more)


def _facts(builder: Builder, new_node: Ints, merged: list[int]) -> dict[FactKind, list[Fact]]:
    """The facts of the kept nodes. A merged concept's preferred names become synonyms."""
    given = dict(builder.draft.facts)
    if members := {builder.iris[node] for node in merged}:
        rows = given.get("preferred", [])
        given["preferred"] = [row for row in rows if row[0] not in members]
        given["synonym"] = given.get("synonym", []) + [r for r in rows if r[0] in members]
    return {
        kind: on_nodes(new_node[builder.nodes_of(map(itemgetter(0), rows))], rows)
        for kind, rows in given.items()
    }


def _considered(builder: Builder) -> dict[int, dict[str, str]]:
    """The terms to consider in place of each node, as ids with their labels."""
    entries = builder.by_node([row[:2] for row in builder.draft.facts.get("consider", ())])
    known = builder.nodes_called(set(map(itemgetter(1), entries)))
    found: dict[int, dict[str, str]] = defaultdict(dict)
    for node, text in entries:
        if text not in known:
            found[node].setdefault(curie(text) or text, "")
        else:  # An obsolete term is of less use than what replaces it.
            for other in builder.successors.get(known[text]) or [known[text]]:
                found[node][builder.ids[other]] = builder.labels[other]
    return found


def _obsolete(builder: Builder, considered: dict[int, dict[str, str]]) -> list[tuple[object, ...]]:
    """The fields of each ``Obsolete``. Its replacements are those that were kept."""
    rows: list[tuple[object, ...]] = []
    ids, iris, labels = builder.ids.texts, builder.iris.texts, builder.labels.texts
    nodes = sorted(builder.successors)
    for node, place in zip(nodes, builder.order[nodes].tolist(), strict=True):
        kept = {builder.merged_into[other] for other in builder.successors[node]}
        new = sorted(builder.ids[other] for other in kept if builder.live[other])
        others = sorted(considered.get(node, ()))
        rows.append((ids[place], iris[place], labels[place], new, others))
    return rows


def _replaced_elsewhere(builder: Builder) -> dict[str, list[str]]:
    """The replacements that are outside the chosen part, or that the source does not have."""
    known = builder.nodes_called(set(chain.from_iterable(builder.draft.obsolete.values())))
    found = {}
    for node, new in builder.successors.items():
        ids = {builder.ids[other] for other in new if not builder.live[builder.merged_into[other]]}
        stated = builder.draft.obsolete[builder.iris[node]]
        if ids := ids | {curie(name) or name for name in stated if name not in known}:
            found[builder.ids[node]] = sorted(ids)
    return found


def _offer(terms: dict[str, str]) -> str:
    """Ids with their labels, for a message."""
    offers = [
        quote(id_) + (f" ({quote(label)[1:-1]})" if label else "")
        for id_, label in sorted(terms.items())
    ]
    rest = [f"{len(offers) - MAX_OFFERS} more"] if len(offers) > MAX_OFFERS else []
    return " or ".join(offers[:MAX_OFFERS] + rest)
