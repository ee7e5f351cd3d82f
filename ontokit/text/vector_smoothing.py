"""Infer and adjust concept vectors from those of their relatives in the hierarchy.

Each matrix has a row for each node, and a node without a vector has zeros.
"""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_matrix

from ontokit.poset.dag import Dag
from ontokit.util.arrays import Floats

DECAY = 0.5
ROUNDS = 10


def unit(rows: Floats) -> Floats:
    """The rows scaled to length 1. A row of zeros stays so."""
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(rows / np.where(lengths > 0, lengths, 1), np.float32)


def from_relatives(dag: Dag, rows: Floats) -> Floats:
    """A vector for each node, from the vectors of the nodes that share an ancestor with it.

    Each node first sums the vectors at or below it, and then those sums at or above it. Each edge
    up or down halves the weight. The virtual root is not used.
    """
    ancestors, up = dag.closure
    weights = (DECAY**up * (ancestors.items < dag.size)).astype(np.float32)
    above = csr_matrix((weights, ancestors.items, ancestors.starts), (dag.nodes, dag.nodes))
    return unit(above @ unit(above.T @ unit(rows)))


def retrofitted(dag: Dag, rows: Floats, strength: float) -> Floats:
    """Move each vector towards the mean of its parents' and children's (Faruqui et al. 2015).

    A node without a vector takes part too, so that it connects its relatives to each other.
    """
    children, parents, _ = dag.edges()
    edges = csr_matrix((np.ones(len(children), np.float32), (children, parents)), (dag.nodes,) * 2)
    edges = edges + edges.T
    own = current = unit(rows)
    for _ in range(ROUNDS):
        current = unit(own + strength * unit(edges @ current))
    return np.where(own.any(axis=1, keepdims=True), current, 0)
