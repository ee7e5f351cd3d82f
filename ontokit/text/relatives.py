"""What the hierarchy can add to vectors. Rows are nodes, and a node with no vector has zeros."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_matrix

from ontokit.poset.dag import Dag
from ontokit.util.arrays import Floats

DECAY = 0.5
ROUNDS = 10


def unit(rows: Floats) -> Floats:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(rows / np.where(lengths > 0, lengths, 1), np.float32)


def from_relatives(dag: Dag, rows: Floats) -> Floats:
    """A branch's vector is the sum of those in it, and a node's the sum of the branches it is in.

    Each step up or down halves the weight. The virtual root is no branch.
    """
    ancestors, up = dag.closure
    weights = (DECAY**up * (ancestors.items < dag.size)).astype(np.float32)
    above = csr_matrix((weights, ancestors.items, ancestors.starts), (dag.nodes, dag.nodes))
    return unit(above @ unit(above.T @ unit(rows)))


def retrofitted(dag: Dag, rows: Floats, strength: float) -> Floats:
    """Faruqui et al. (2015): each vector is drawn to the mean of its parents' and children's.

    A node with no vector takes part too, so that it passes its relatives' on to each other.
    """
    children, parents, _ = dag.edges()
    edges = csr_matrix((np.ones(len(children), np.float32), (children, parents)), (dag.nodes,) * 2)
    edges = edges + edges.T
    own = current = unit(rows)
    for _ in range(ROUNDS):
        current = unit(own + strength * unit(edges @ current))
    return np.where(own.any(axis=1, keepdims=True), current, 0)
