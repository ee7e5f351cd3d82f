"""Named levels, such as ICD's chapters or a taxonomy's genera."""

from __future__ import annotations

import re
from collections import defaultdict
from string import Template
from weakref import WeakKeyDictionary

from ontokit.poset import Poset
from ontokit.terminologies.catalogue import TERMINOLOGIES

_LEVELS: WeakKeyDictionary[Poset, dict[str, list[int]]] = WeakKeyDictionary()


def named_levels(poset: Poset) -> dict[str, list[int]]:
    """The nodes of each named level: as the source names them, or else as the catalogue does.

    A concept that stands in several of a table's level columns has their names, joined by "|".
    """
    if poset not in _LEVELS:
        found = defaultdict(list)
        for node, names in enumerate(poset.names.level_names):
            for name in names.split("|") if names else ():
                found[name].append(node)
        _LEVELS[poset] = dict(found) or _from_catalogue(poset)
    return _LEVELS[poset]


def level_of_each(poset: Poset) -> list[str | None]:
    """Each concept's named level, or None. A concept that stands at two has the first."""
    found: list[str | None] = [None] * len(poset)
    for name, nodes in reversed(named_levels(poset).items()):
        for node in nodes:
            found[node] = name
    return found


def _from_catalogue(poset: Poset) -> dict[str, list[int]]:
    """Terminologies are known by their IRIs, so a part or a converted copy has levels too."""
    names = poset.names
    found: dict[str, set[int]] = defaultdict(set)
    for each in TERMINOLOGIES.values():
        if each.levels:
            own = [n for n, iri in enumerate(names.iris) if iri.startswith(each.namespace)]
            for name, pattern in each.levels.items():
                fits = re.compile(Template(pattern).substitute(each.levels)).fullmatch
                found[name].update(node for node in own if fits(names.codes[node]))
    return {name: sorted(nodes) for name, nodes in found.items() if nodes}
