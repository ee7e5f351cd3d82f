"""Translating a set of nodes by the pairs of a crosswalk, and the pairs of the built-in ones."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ontokit.errors import OptionError
from ontokit.linking.selection import at_or_below
from ontokit.poset import Poset
from ontokit.poset.dag import Dag
from ontokit.terminologies.crosswalks import MAPPED, crosswalk_column, crosswalks_between
from ontokit.util.arrays import Mask

MATCHES = EXACT, APPROXIMATE, COMBINATION = "exact", "approximate", "combination"  # Best first.


class Pair(NamedTuple):
    """One entry of a crosswalk. ``route`` is "forward", "backward", "conversion" or "table"."""

    source: int
    target: int
    match: str
    route: str


class Mappings(NamedTuple):
    """A crosswalk between two posets' nodes.

    ``sources`` and ``targets`` are the nodes that it lists, with or without a counterpart. With
    ``is_complete``, it listed all billable codes of its day, so any other is newer or an ancestor.
    """

    name: str
    pairs: list[Pair]
    sources: set[int]
    targets: set[int]
    is_complete: bool = False


class Origin(NamedTuple):
    """How a translation found a concept. Routes and source ids are separated by "|"."""

    match: str = ""
    route: str = ""
    source: str = ""


def built_in_mappings(source: Poset, target: Poset) -> Mappings:
    """The latest General Equivalence Mappings, forwards and backwards."""
    for crosswalk, names in reversed(list(crosswalks_between(source, target))):
        nodes = [{c: n for n, c in enumerate(poset.names.codes)} for poset in (source, target)]
        pairs, listed = [], []
        for side, route in enumerate(("forward", "backward")):
            own, other = nodes[side], nodes[1 - side]
            entries = crosswalk_column(crosswalk.file, names[side], "equivalents")
            flags = crosswalk_column(crosswalk.file, names[side], "flags")
            codes = entries.keys() & own.keys()
            listed.append({own[code] for code in codes})
            for code in codes:
                for each, flag in zip(entries[code].split(), flags[code].split(), strict=True):
                    if each in other:
                        ends = (other[each], own[code]) if side else (own[code], other[each])
                        how = "conversion" if flag[0] == "L" else route
                        pairs.append(Pair(*ends, _match(flag), how))
        # ICD-9-CM's diagnoses and procedures share a namespace, so the codes must tell them apart.
        if all(listed):
            name = f"{crosswalk.title} {crosswalk.version}"
            return Mappings(name, pairs, listed[0], listed[1], is_complete=True)
    raise OptionError(
        f"No built-in crosswalk joins these hierarchies. There is one for {MAPPED}. "
        "Give your own as crosswalk=."
    )


def _match(flags: str) -> str:
    if flags[2] == "1":
        return COMBINATION
    return EXACT if flags[0] == "0" else APPROXIMATE


def translate(
    source: Poset, members: Mask, target: Poset, mappings: Mappings
) -> tuple[dict[int, Origin], list[str]]:
    """The target's nodes that correspond to the members, and the members that have none."""
    pairs = [pair for pair in mappings.pairs if members[pair.source]]
    if mappings.is_complete:
        pairs += _of_newer_sources(source.dag, members, mappings)
    by_target: dict[int, list[Pair]] = {}
    for pair in pairs:
        by_target.setdefault(pair.target, []).append(pair)
    found = {node: _origin(source, own) for node, own in by_target.items()}
    _add_unlisted_below(target.dag, found, mappings.targets)
    if mappings.is_complete:
        for node in _whole_branches(target.dag, found, mappings.targets):
            found.setdefault(node, Origin(APPROXIMATE, "hierarchy"))

    mapped = {pair.source for pair in pairs}
    covered = at_or_above(source.dag, mapped)
    covered[list(mappings.sources - mapped)] = False
    return found, source.names.ids_of(np.flatnonzero(members & ~covered))


def _origin(source: Poset, pairs: list[Pair]) -> Origin:
    return Origin(
        min((pair.match for pair in pairs), key=MATCHES.index),
        "|".join(sorted({pair.route for pair in pairs}, reverse=True)),
        "|".join(source.names.ids_of(sorted({pair.source for pair in pairs}))),
    )


def _inexact(match: str) -> str:
    return APPROXIMATE if match == EXACT else match


def _of_newer_sources(dag: Dag, members: Mask, mappings: Mappings) -> list[Pair]:
    """A member that the crosswalk lacks takes the pairs of its nearest ancestor that it has."""
    heirs: dict[int | None, list[int]] = {}
    for node in set(np.flatnonzero(members).tolist()) - mappings.sources:
        nearest = next((above for above in dag.climb(node) if above in mappings.sources), None)
        heirs.setdefault(nearest, []).append(node)
    return [
        Pair(heir, pair.target, _inexact(pair.match), "hierarchy")
        for pair in mappings.pairs
        for heir in heirs.get(pair.source, ())
    ]


def _add_unlisted_below(dag: Dag, found: dict[int, Origin], listed: set[int]) -> None:
    """A concept that the crosswalk lacks follows its parent."""
    waiting = sorted(found)
    for node in waiting:  # The list grows.
        for child in dag.children.row(node).tolist():
            if child not in listed and child not in found:
                found[child] = Origin(_inexact(found[node].match), "hierarchy", found[node].source)
                waiting.append(child)


def _whole_branches(dag: Dag, found: dict[int, Origin], listed: set[int]) -> list[int]:
    """The nodes of each branch in which all the codes that the crosswalk lists were found."""
    tops = at_or_above(dag, found) & ~at_or_above(dag, listed - found.keys())
    return np.flatnonzero(at_or_below(dag, np.flatnonzero(tops[: dag.size]))).tolist()


def at_or_above(dag: Dag, starts: Iterable[int]) -> Mask:
    """By node, whether it is one of ``starts`` or an ancestor of one."""
    found = np.zeros(dag.nodes, bool)
    nodes = np.fromiter(starts, np.int32)
    while len(nodes):
        found[nodes] = True
        above = dag.parents.take(nodes).items
        nodes = np.unique(above[~found[above]])
    return found
