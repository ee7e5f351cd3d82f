"""What two hierarchies say of a pair of concepts, given the pairs that are already matched."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import product
from typing import NamedTuple

from ontokit.poset.dag import Dag

Pair = tuple[int, int]  # A node of the source (side 0), and one of the target (side 1).
NEAR = 2  # The most edges up to a matched ancestor that can speak against a pair.


class Support(NamedTuple):
    """``above`` is 1 if the parents match, and less for ancestors further up. ``below`` is the
    share of matched children whose counterparts lie below the other concept. ``is_apart``: both
    lie just below matched concepts, in branches that meet only at a root.
    """

    above: float
    below: float
    is_apart: bool


class Matches:
    """Pairs in which no node occurs twice. ``of[side]`` maps a node to its counterpart."""

    def __init__(self, source: Dag, target: Dag) -> None:
        self._dags = source, target
        self._up: list[Callable[[int], dict[int, int]]] = [
            cache(partial(_ancestors, dag)) for dag in self._dags
        ]
        self.of: tuple[dict[int, int], dict[int, int]] = ({}, {})

    def add(self, pair: Pair) -> None:
        self.of[0][pair[0]], self.of[1][pair[1]] = pair[1], pair[0]

    def is_free(self, pair: Pair) -> bool:
        return pair[0] not in self.of[0] and pair[1] not in self.of[1]

    def is_inverted(self, pair: Pair) -> bool:
        """Whether an ancestor of one is matched to a descendant of the other."""
        return any(
            pair[1 - side] in self._up[1 - side](self.of[side][above])
            for side in (0, 1)
            for above in self._up[side](pair[side])
            if above in self.of[side]
        )

    def support(self, pair: Pair) -> Support:
        above = below = 0.0
        placed, is_joined = set(), False
        for side, (own, other) in enumerate((pair, pair[::-1])):
            matches, up, dag = self.of[side], self._up[1 - side], self._dags[side]
            for node, edges in self._up[side](own).items():
                if (image := matches.get(node, other)) == other:
                    continue
                is_root = not self._up[side](node)
                if image in up(other):
                    above = max(above, 1 / (edges + up(other)[image] - 1))
                    is_joined |= not is_root
                elif edges <= NEAR:
                    placed.add(side)
            if images := [matches[n] for n in dag.children.row(own).tolist() if n in matches]:
                below += sum(other in up(image) for image in images) / len(images) / 2
        return Support(above, below, len(placed) == 2 and not is_joined and not below)

    def relatives(self, pairs: Iterable[Pair]) -> Iterator[tuple[list[int], list[int]]]:
        """For each pair, the parents that are free on each side, and then the children."""
        for pair, step in product(pairs, ("parents", "children")):
            subjects, objects = (
                [
                    n
                    for n in getattr(dag, step).row(node).tolist()
                    if n < dag.size and n not in taken
                ]
                for dag, node, taken in zip(self._dags, pair, self.of, strict=True)
            )
            if subjects and objects:
                yield subjects, objects


def _ancestors(dag: Dag, node: int) -> dict[int, int]:
    return {above: edges for above, edges in dag.climb(node).items() if edges and above < dag.size}
