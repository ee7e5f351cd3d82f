"""Information content: how specific each node is. It never falls going down."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from ontokit.errors import OptionError
from ontokit.poset import Poset
from ontokit.poset.dag import Dag
from ontokit.poset.sets import resolve_sets, with_ancestors
from ontokit.util.arrays import Floats, Ints
from ontokit.util.messages import plural, prefix_errors, quote, warn


def seco(dag: Dag) -> Floats:
    logs = np.log(np.bincount(dag.closure.ancestors.items))
    return _shares(logs.max() - logs, logs.max())


def sanchez(dag: Dag) -> Floats:
    below = _leaves_below(dag)
    return np.asarray(np.log((below.max() + 1) / (below / dag.closure.ancestors.sizes + 1)))


def zhou(dag: Dag) -> Floats:
    return (seco(dag) + depth(dag)) / 2


def leaves(dag: Dag) -> Floats:
    logs = np.log1p(_leaves_below(dag))
    return _shares(logs.max() - logs, logs.max())


def depth(dag: Dag) -> Floats:
    logs = np.log1p(dag.levels)
    return _shares(logs, logs.max())


_SANCHEZ = "Sánchez, Batet & Isern 2011"

# Each source with its formula and citation.
STRUCTURAL = {
    "seco": (seco, "1 - ln(descendants) / ln(nodes)", "Seco, Veale & Hayes 2004"),
    "sanchez": (sanchez, "-ln((leaves / ancestors + 1) / (all leaves + 1))", f"{_SANCHEZ}, eq. 10"),
    "zhou": (zhou, "(seco + depth) / 2", "Zhou, Wang & Gu 2008"),
    "leaves": (leaves, "1 - ln(leaves + 1) / ln(all leaves + 1)", f"{_SANCHEZ}, eq. 9, scaled"),
    "depth": (depth, "ln(depth + 1) / ln(D + 1)", "the Semantic Measures Library"),
}


def from_structure(dag: Dag, name: str) -> Floats:
    dag.need_whole("Structural information content", "Give its values as ic=.")
    return STRUCTURAL[name][0](dag)


def _leaves_below(dag: Dag) -> Floats:
    """A leaf counts itself."""
    ancestors = dag.closure.ancestors
    return np.bincount(ancestors.items, (dag.children.sizes == 0)[ancestors.owners]).astype(float)


def _shares(values: Floats, whole: float) -> Floats:
    return values / (whole or 1)


def from_counts(poset: Poset, counts: Mapping[str, float], smoothing: float) -> Floats:
    """``-ln p``. Each concept's own count, plus ``smoothing``, is added once to each ancestor."""
    if not isinstance(smoothing, Real) or not 0 <= smoothing < math.inf:
        raise OptionError(f"smoothing must be 0 or more, not {quote(smoothing)}.")
    dag = poset.dag
    if smoothing:
        dag.need_whole("Smoothing", "Pass smoothing=0.")
    nodes, values = _numbers(poset, "counts", counts, allow_infinite=False)
    if not values.any():
        raise OptionError("counts are all zero, so they say nothing about any concept.")
    own = np.bincount(nodes, values, dag.nodes)
    own[: dag.size] += smoothing
    ancestors = dag.closure.ancestors
    return _surprise(np.bincount(ancestors.items, own[ancestors.owners]))


def from_annotations(poset: Poset, annotations: Mapping[Any, Iterable[str]]) -> Floats:
    """``-ln p``, with p the share of annotated entities that have a term at or below a node."""
    _, sets = resolve_sets(poset, dict(_items("annotations", annotations)), "annotations")
    if not len(sets.items):
        raise OptionError("annotations are all empty, so they say nothing about any concept.")
    reached = with_ancestors(poset.dag, sets)
    return _surprise(np.bincount(reached.items, minlength=poset.dag.nodes).astype(float))


def from_values(poset: Poset, given: Mapping[str, float]) -> Floats:
    """The values as they are.

    A concept with none, or an infinite one, takes the greatest finite value, or that of its
    least informative descendant if that is less. The virtual root takes 0.
    """
    dag, ids = poset.dag, poset.names.ids
    nodes, values = _numbers(poset, "ic", given, allow_infinite=True)
    if not np.isfinite(values).any():
        raise OptionError("ic holds no finite value.")
    ic = np.full(dag.nodes, np.inf)
    np.minimum.at(ic, nodes, values)
    ancestors = dag.closure.ancestors
    below, above = ancestors.owners, ancestors.items
    falls = np.flatnonzero(np.isfinite(ic[above]) & (ic[below] < ic[above] * (1 - 1e-6)))
    if len(falls):
        low, high = below[falls[0]], above[falls[0]]
        raise OptionError(
            f"ic falls going down: {quote(ids[low])} has {ic[low]:g}, and its ancestor "
            f"{quote(ids[high])} has {ic[high]:g}. If these are frequencies, pass counts=."
        )
    np.minimum.at(ic, above, ic[below])
    ic[dag.size :] = 0
    return np.asarray(np.minimum(ic, values[np.isfinite(values)].max()))


def _surprise(totals: Floats) -> Floats:
    least = totals[totals > 0].min()  # What was never counted is as rare as the rarest.
    return np.asarray(np.log(totals.max() / np.maximum(totals, least)))


def _items(option: str, mapping: Mapping[Any, Any]) -> list[tuple[Any, Any]]:
    if not hasattr(mapping, "items") or getattr(mapping, "ndim", 1) != 1:
        raise OptionError(f"{option} must be a dict or a Series, not {type(mapping).__name__}.")
    return list(mapping.items())


def _numbers(
    poset: Poset, option: str, mapping: Mapping[str, float], allow_infinite: bool
) -> tuple[Ints, Floats]:
    items = _items(option, mapping)
    if outside := [name for name, _ in items if poset.names.is_outside(name)]:
        warn(f"{option}: left out {plural(len(outside), 'concept')} outside the chosen root.")
        items = [item for item in items if not poset.names.is_outside(item[0])]
    for name, value in items:
        if (
            not isinstance(value, Real)
            or not float(value) >= 0
            or (value == math.inf) > allow_infinite
        ):
            raise OptionError(
                f"{option}: {quote(name)} has {quote(value)}, not a number from 0 up."
            )
    with prefix_errors(option):
        nodes = poset.positions([name for name, _ in items])
    return nodes, np.array([value for _, value in items], np.float64)
