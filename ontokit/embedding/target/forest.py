"""The hierarchies of all versions of the codes, as one graph with one numbering."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from ontokit.embedding.kernels import count_lists
from ontokit.embedding.target.kernels import depth_first_ranks
from ontokit.linking.table_linker import LinkedColumn, Version
from ontokit.poset import HasPoset
from ontokit.util.arrays import Floats, Ints, Ragged, frozen
from ontokit.util.lazy import lazy


class Forest:
    """Each version's nodes follow those of the version before it."""

    def __init__(self, scorers: Mapping[Version, HasPoset]) -> None:
        self._scorers, posets = scorers, {v: scorer.poset for v, scorer in scorers.items()}
        self.posets = posets
        *starts, self.size = accumulate((poset.dag.nodes for poset in posets.values()), initial=0)
        self.offsets = dict(zip(posets, starts, strict=True))

    def __reduce__(self) -> tuple[Any, ...]:
        """Only the scorers travel to a worker, which has them already."""
        return Forest, (self._scorers,)

    @lazy
    def levels(self) -> Ints:
        return np.concatenate([poset.dag.levels for poset in self.posets.values()])

    @lazy
    def parents(self) -> Ragged:
        lists = [(poset.dag.parents, self.offsets[v]) for v, poset in self.posets.items()]
        sizes = np.concatenate([parents.sizes for parents, _ in lists])
        return Ragged.from_sizes(sizes, np.concatenate([p.items + start for p, start in lists]))

    @lazy
    def positions(self) -> Floats:
        """Each node's place in depth-first order, from 0 to 1, in which a branch is an interval."""
        ranks = [
            self.offsets[version] + depth_first_ranks(*p.dag.children, int(p.dag.top_down[0]))
            for version, p in self.posets.items()
        ]
        return np.asarray(np.concatenate(ranks) / self.size)

    def with_ancestors(self, nodes: Ints) -> Ints:
        """These nodes and all above them, each after its parents."""
        is_found = np.zeros(self.size, bool)
        while len(nodes):
            is_found[nodes] = True
            above = self.parents.take(nodes).items
            nodes = np.unique(above[~is_found[above]])
        found = np.flatnonzero(is_found)
        return found[np.argsort(self.levels[found], kind="stable")]

    def matrix(self, columns: Sequence[LinkedColumn]) -> csr_matrix:
        """One variable's rows, with each code's weight at its node. There is a column a version."""
        parts = []
        for column in columns:
            bags = column.bags
            weights = np.ones(len(bags.items)) if column.weights is None else column.weights
            nodes = bags.items + self.offsets[column.version]
            parts.append(csr_matrix((weights, nodes, bags.starts), (bags.length, self.size), float))
        return sum(parts[1:], parts[0])

    def support(self, columns: Sequence[LinkedColumn]) -> Ints:
        """The number of rows with a code at or below each node."""
        counts = np.zeros(self.size, np.int64)
        for column in columns:
            dag, start = self.posets[column.version].dag, self.offsets[column.version]
            bags = column.bags.starts, frozen(column.bags.items, np.int32)
            counts[start : start + dag.nodes] = count_lists(*bags, *dag.closure.ancestors)
        return counts

    def labels(self, nodes: Ints) -> list[str]:
        """The labels of these nodes. One with no label, such as a virtual root, has ``""``."""
        return self._texts("labels", nodes)

    def describe(self, nodes: Ints) -> pd.DataFrame:
        """The ``concept`` and ``label`` of these nodes, and their ``version`` if there are any."""
        ids = self._texts("ids", nodes)
        labels = [label or id_ for id_, label in zip(ids, self.labels(nodes), strict=True)]
        frame = pd.DataFrame({"concept": ids, "label": labels})
        if None not in self.posets:
            frame.insert(0, "version", self.versions_of(nodes))
        return frame

    def versions_of(self, nodes: Ints) -> list[Any]:
        which = np.searchsorted(list(self.offsets.values()), nodes, "right") - 1
        return list(np.array(list(self.posets), object)[which])

    def _texts(self, kind: str, nodes: Ints) -> list[str]:
        texts: list[str] = []
        for poset in self.posets.values():
            texts += getattr(poset.names, kind)
            texts += [""] * (poset.dag.nodes - len(poset))
        return [texts[node] for node in nodes.tolist()]
