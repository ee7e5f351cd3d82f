"""Compiled passes over a graph in CSR form, in which every parent comes before its children."""

import numpy as np

from ontokit.util.arrays import Floats, Ints
from ontokit.util.jit import kernel


@kernel
def pass_up(starts: Ints, parents: Ints, shares: Floats, prior: Floats, data: Floats) -> Floats:
    """Each node's precision, given its parents: its ``prior``, its ``data`` and its children's."""
    below = data.copy()
    for node in range(len(prior) - 1, -1, -1):
        passed = below[node] * prior[node] / (below[node] + prior[node])
        for edge in range(starts[node], starts[node + 1]):
            below[parents[edge]] += passed * shares[edge]
    return below + prior


@kernel
def add_up(starts: Ints, parents: Ints, weights: Floats, scales: Floats, values: Floats) -> None:
    """From the leaves up, add each node's row of ``values``, scaled, to its parents' rows."""
    for node in range(len(scales) - 1, -1, -1):
        row = values[node]
        for edge in range(starts[node], starts[node + 1]):
            weight, above = scales[node] * weights[edge], values[parents[edge]]
            for column in range(len(row)):
                above[column] += weight * row[column]


@kernel
def add_down(starts: Ints, parents: Ints, weights: Floats, scales: Floats, values: Floats) -> None:
    """From the roots down, add to each node's row of ``values`` its parents' rows, scaled."""
    for node in range(len(scales)):
        row = values[node]
        for edge in range(starts[node], starts[node + 1]):
            weight, above = scales[node] * weights[edge], values[parents[edge]]
            for column in range(len(row)):
                row[column] += weight * above[column]


@kernel
def depth_first_ranks(starts: Ints, children: Ints, root: int) -> Ints:
    """Each node's rank in a depth-first walk. A node with several parents counts at the first."""
    ranks, stack = np.full(len(starts) - 1, -1), np.empty(len(children) + 1, np.int64)
    stack[0], size, count = root, 1, 0
    while size:
        size -= 1
        node = stack[size]
        if ranks[node] < 0:
            ranks[node], count = count, count + 1
            for edge in range(starts[node + 1] - 1, starts[node] - 1, -1):
                stack[size], size = children[edge], size + 1
    return ranks
