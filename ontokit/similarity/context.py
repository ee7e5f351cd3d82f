"""What all the pairs of one Similarity have in common, each part built when first needed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ontokit.poset.dag import Dag
from ontokit.util.arrays import Floats, Ints, Ragged, frozen
from ontokit.util.lazy import lazy

MeetName: TypeAlias = Literal["shortest", "deepest", "informative", "real"]


@dataclass(frozen=True)
class Meet:
    """A way to rank the common ancestors z of x and y. The least key wins:

        key = base[z] + step * (up(x, z) + up(y, z))

    Keys run below ``size``, and ``base`` has the narrowest type that holds them.
    """

    base: Ints
    step: int
    size: int

    @classmethod
    def of(cls, base: Ints, step: int, size: int) -> Meet:
        return cls(frozen(base, np.min_scalar_type(size)), step, size)


class Weighted(NamedTuple):
    """Lists of nodes with a weight beside each node, and each list's overlap with itself."""

    lists: tuple[Ints, Ints, Floats]
    totals: Floats

    @classmethod
    def of(cls, lists: Ragged, weights: Floats) -> Weighted:
        totals = np.bincount(lists.owners, 2 * weights, lists.length)
        return cls((*lists, frozen(weights, np.float64)), frozen(totals, np.float32))


class Context:
    def __init__(
        self,
        dag: Dag,
        decay: float,
        information: Callable[[], Floats],
        parameters: Mapping[str, float],
        factors: Sequence[float],
    ) -> None:
        """``factors`` has Wang's weight for each relation, by its number."""
        self.dag, self.decay, self.parameters, self.factors = dag, decay, parameters, factors
        self.height = max(dag.max_level, 1)
        self.span = 2 * self.height + 1  # More than the edges on any path via an ancestor.
        self._information = information

    @property
    def max_depth(self) -> int:
        return max(self.dag.whole_depth(), 1)

    @lazy
    def ic(self) -> Floats:
        """The information content of each node."""
        return frozen(self._information(), np.float32)

    @lazy
    def ic_values(self) -> Floats:
        """The distinct values of ``ic``, greatest first. The informative key indexes these."""
        return frozen(np.unique(self.ic)[::-1], np.float32)

    @property
    def max_ic(self) -> float:
        return float(self.ic_values[0])

    @lazy
    def shortest(self) -> Meet:
        return Meet.of(np.zeros(self.dag.nodes, np.int64), 1, self.span)

    @lazy
    def deepest(self) -> Meet:
        heights = self.height - self.dag.levels.astype(np.int64)
        return Meet.of(heights * self.span, 1, (self.height + 1) * self.span)

    @lazy
    def informative(self) -> Meet:
        return Meet.of(np.searchsorted(-self.ic_values, -self.ic), 0, len(self.ic_values))

    @lazy
    def real(self) -> Meet:
        """The key is 1 if the only common ancestor is the virtual root."""
        return Meet.of(np.arange(self.dag.nodes) // self.dag.size, 0, 2)

    def meet(self, name: MeetName) -> Meet:
        meet: Meet = getattr(self, name)
        return meet

    def weighted(self, lists: Ragged, by_ic: bool) -> Weighted:
        """Lists in whose overlap a node counts 1, or its IC. The virtual root counts nothing."""
        halves = (self.ic.astype(np.float64) if by_ic else np.ones(self.dag.nodes)) / 2
        halves[self.dag.size :] = 0
        return Weighted.of(lists, halves[lists.items])

    @lazy
    def counted(self) -> Weighted:
        return self.weighted(self.dag.closure.ancestors, by_ic=False)

    @lazy
    def informed(self) -> Weighted:
        return self.weighted(self.dag.closure.ancestors, by_ic=True)

    @lazy
    def contributed(self) -> Weighted:
        """Wang's S-values."""
        from ontokit.similarity.kernels.overlaps import contributions

        dag, ancestors = self.dag, self.dag.closure.ancestors
        factors = np.array(self.factors)[dag.relations] * (dag.parents.items < dag.size)
        return Weighted.of(
            ancestors, contributions(dag.top_down, *dag.parents, factors, *ancestors)
        )
