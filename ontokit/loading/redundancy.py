"""Telling whether a source lists inferred ancestors as if they were parents."""

from collections import defaultdict
from operator import itemgetter

from ontokit.poset.draft import IS_A, Draft

MANY_REDUNDANT = 0.2  # A share of the edges.


def redundancy_remark(draft: Draft) -> str | None:
    """A remark if many is-a edges lead to a parent's parent."""
    edges = draft.edges[IS_A]
    if len(set(map(itemgetter(0), edges))) >= (1 - MANY_REDUNDANT) * len(edges):
        return None  # Too few edges are to a second parent.
    parents = defaultdict[str, set[str]](set)
    for child, parent in edges:
        if child != parent:
            parents[child].add(parent)
    redundant = 0
    for own in parents.values():
        direct = set(own)
        if len(own) > 1:  # The lowest parents go first, as they rule out most of the others.
            for parent in sorted(own, key=lambda iri: -len(parents.get(iri, ()))):
                if parent in direct:
                    direct -= parents.get(parent, set())
        redundant += len(own) - len(direct)
    share = redundant / max(1, sum(map(len, parents.values())))
    if share < MANY_REDUNDANT:
        return None
    return (
        f"Other edges imply {share:.0%} of the edges, as when a server infers ancestors. "
        "That shortens paths and changes scores. reduce=True drops them."
    )
