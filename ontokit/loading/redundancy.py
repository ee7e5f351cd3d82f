"""Telling whether a source lists inferred ancestors as if they were parents."""

import numpy as np

from ontokit.poset.dag import Dag
from ontokit.util.arrays import Ragged

MANY_REDUNDANT = 0.2  # A share of the edges.
MAX_PATHS = 5_000_000  # With more paths of two edges than this, a sample of the concepts is used.


def redundancy_remark(dag: Dag) -> str | None:
    """A remark if many is-a edges lead to a parent's parent."""
    children, parents, relations = dag.edges()
    children, parents = children[relations == 0], parents[relations == 0]
    up = Ragged.from_sizes(np.bincount(children, minlength=dag.size), parents)
    if np.count_nonzero(up.sizes) >= (1 - MANY_REDUNDANT) * len(children):
        return None  # Too few edges are to a second parent.
    step = 1 + int(up.sizes[parents].sum()) // MAX_PATHS
    is_sampled = np.isin(children, np.flatnonzero(up.sizes)[::step])
    children, parents = children[is_sampled].astype(np.int64), parents[is_sampled]
    above = up.take(parents)
    implied = np.repeat(children, above.sizes) << 32 | above.items
    edges = children << 32 | parents  # They are sorted.
    places = np.searchsorted(edges, implied).clip(max=len(edges) - 1)
    share = len(np.unique(places[edges[places] == implied])) / len(edges)
    if share < MANY_REDUNDANT:
        return None
    return (
        f"Other edges imply {share:.0%} of the edges, as when a server infers ancestors. "
        "That shortens paths and changes scores. reduce=True drops them."
    )
