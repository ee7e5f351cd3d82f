"""The order on numbered nodes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ontokit.errors import LimitError, OptionError
from ontokit.util.arrays import Ints, Mask, Ragged, frozen
from ontokit.util.lazy import lazy
from ontokit.util.memory import check_memory

MAX_CLOSURE = 1_000_000_000

WIDE_LEVEL = 32  # From this many nodes on, a level is worth the cost of calls to NumPy.


class Closure(NamedTuple):
    """Each node's ancestors in ascending order, and beside them the fewest edges up to each."""

    ancestors: Ragged
    up: Ints


class Whole(NamedTuple):
    """What the user has said of the hierarchy that a partial one is a part of."""

    root_count: int | None
    max_depth: int | None


class Dag:
    """A directed acyclic graph with one root.

    Nodes ``0 .. size - 1`` are the concepts. If they have several roots, node ``size`` is the
    virtual root above those. ``relations`` runs beside ``parents.items``; 0 is is-a.
    ``whole`` is set if these are only the ancestors of some concepts.
    """

    def __init__(
        self, size: int, parents: Ragged, relations: Ints, levels: Ints, whole: Whole | None
    ) -> None:
        self.whole = whole
        self.size = size
        self.parents = parents
        self.relations = frozen(relations, np.uint16)
        self.levels = frozen(levels, np.int32)

    @classmethod
    def from_edges(
        cls, size: int, children: Ints, parents: Ints, relations: Ints, whole: Whole | None
    ) -> Dag:
        """Edges must be distinct and free of cycles."""
        roots = np.flatnonzero(np.bincount(children, minlength=size) == 0)
        nodes = size + (max(len(roots), (whole and whole.root_count) or 1) > 1)
        if nodes > size:
            children = np.concatenate([children, roots])
            parents = np.concatenate([parents, np.full_like(roots, size)])
            relations = np.concatenate([relations, np.zeros_like(roots)])
        order = np.argsort(children.astype(np.int64) << 32 | parents, kind="stable")
        children, parents = children[order], parents[order]
        lists = Ragged.from_sizes(np.bincount(children, minlength=nodes), parents)
        return cls(size, lists, relations[order], longest_paths(nodes, children, parents), whole)

    @property
    def nodes(self) -> int:
        return len(self.levels)

    @property
    def has_virtual_root(self) -> bool:
        return self.nodes > self.size

    @lazy
    def max_level(self) -> int:
        return int(self.levels.max())

    def need_whole(self, what: str, remedy: str) -> None:
        if self.whole:
            raise OptionError(
                f"{what} needs the whole hierarchy, and this one is partial (concepts=). {remedy}"
            )

    def need_depths(self) -> None:
        """Depths are one more if the whole has several roots, which a part may not show."""
        if self.whole and not (self.whole.root_count or self.has_virtual_root):
            self.need_whole("Depth", "Pass its number of roots to load as root_count=.")

    def whole_depth(self) -> int:
        if not (self.whole and self.whole.max_depth):
            self.need_whole("The greatest depth", "Pass it to load as max_depth=.")
            return self.max_level
        return self.whole.max_depth

    @lazy
    def top_down(self) -> Ints:
        """The nodes, each after all its ancestors."""
        return frozen(np.argsort(self.levels, kind="stable"), np.int32)

    @lazy
    def children(self) -> Ragged:
        return Ragged.from_pairs(self.parents.items, self.parents.owners, self.nodes)

    @property
    def roots(self) -> Ints:
        return self.children.row(self.size) if self.has_virtual_root else self.top_down[:1]

    @property
    def is_tree(self) -> bool:
        return len(self.parents.items) == self.nodes - 1

    def edges(self) -> tuple[Ints, Ints, Ints]:
        """Children, parents and relations of the edges between concepts."""
        real = self.parents.items < self.size
        return self.parents.owners[real], self.parents.items[real], self.relations[real]

    def climb(self, node: int) -> dict[int, int]:
        """One node's ancestors with the fewest edges up to each. Needs no compiled code."""
        return _distances(self.parents, node)

    def descend(self, node: int) -> dict[int, int]:
        return _distances(self.children, node)

    def path_up(self, node: int, ancestor: int) -> list[int]:
        """A shortest path from a node to one of its ancestors, with both ends."""
        up = self.climb(node)
        path = [ancestor]
        while (last := path[-1]) != node:
            below = self.children.row(last).tolist()
            path.append(next(child for child in below if up.get(child) == up[last] - 1))
        return path[::-1]

    @lazy
    def closure(self) -> Closure:
        from ontokit.poset.kernels import fill_closure

        # A node has more ancestors than its level, and on a tree exactly one more.
        room = int(self.levels.sum(dtype=np.int64)) + self.nodes
        while room <= MAX_CLOSURE:
            check_memory(room * 32, "The list of all ancestors", "Keep a part with root=.")
            done, first, sizes, ancestors, up = fill_closure(self.top_down, *self.parents, room)
            if done:
                # The kernel wrote the lists top down. Put them in the nodes' order.
                starts = np.cumsum(sizes) - sizes
                places = np.repeat(first - starts, sizes)
                places += np.arange(len(places))
                return Closure(
                    Ragged.from_sizes(sizes, ancestors[places]), frozen(up[places], np.int32)
                )
            room = min(2 * room, MAX_CLOSURE) if room < MAX_CLOSURE else room + 1
        raise LimitError(
            f"The hierarchy has over {MAX_CLOSURE:,} pairs of concept and ancestor "
            f"(it is {self.max_level:,} levels deep). Keep a part with root=."
        )

    def redundant_edges(self) -> Mask:
        """Beside ``parents.items``: is this parent also an ancestor of another parent?"""
        ancestors = self.closure.ancestors
        children, parents = self.parents.owners.astype(np.int64), self.parents.items
        several = self.parents.sizes[children] > 1
        sizes, places = ancestors.places(parents[several])
        above = ancestors.items[places]
        strict = above != np.repeat(parents[several], sizes)
        implied = (np.repeat(children[several], sizes) << 32 | above)[strict]
        return np.isin(children << 32 | parents, implied)


def _distances(neighbours: Ragged, start: int) -> dict[int, int]:
    found, queue = {start: 0}, [start]
    for node in queue:
        for other in neighbours.row(node).tolist():
            if other not in found:
                found[other] = found[node] + 1
                queue.append(other)
    return found


def longest_paths(nodes: int, children: Ints, parents: Ints) -> Ints:
    """The most edges from a root down to each node; -1 for nodes in or below a cycle."""
    below = Ragged.from_sizes(
        np.bincount(parents, minlength=nodes), children[np.argsort(parents, kind="stable")]
    )
    waiting, levels = np.bincount(children, minlength=nodes), np.full(nodes, -1, np.int32)
    ready, level = np.flatnonzero(waiting == 0).tolist(), 0
    while ready:  # A node is ready once its deepest parent has had its turn.
        levels[ready] = level
        if len(ready) >= WIDE_LEVEL:
            reached, counts = np.unique(below.take(np.array(ready)).items, return_counts=True)
            waiting[reached] -= counts
            ready = reached[waiting[reached] == 0].tolist()
        else:
            above, ready = ready, []
            for node in above:
                for child in below.row(node).tolist():
                    waiting[child] -= 1
                    if not waiting[child]:
                        ready.append(child)
        level += 1
    return levels
