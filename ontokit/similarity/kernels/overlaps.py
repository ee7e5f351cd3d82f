"""The compiled kernels for weighted overlaps of sorted lists of nodes.

The overlap of two lists is the sum, over the nodes in both, of the node's weight in the one plus
its weight in the other. Both kernels add in the nodes' order, so they agree to the last bit.
"""

import numpy as np

from ontokit.util.arrays import Floats, Ints
from ontokit.util.jit import kernel


@kernel
def overlap_pairs(starts: Ints, nodes: Ints, weights: Floats, xs: Ints, ys: Ints) -> Floats:
    """The overlap of the lists ``xs[i]`` and ``ys[i]`` for each i."""
    out = np.empty(len(xs), np.float32)
    for pair in range(len(xs)):
        i, i_end = starts[xs[pair]], starts[xs[pair] + 1]
        j, j_end = starts[ys[pair]], starts[ys[pair] + 1]
        total = 0.0
        while i < i_end and j < j_end:
            a, b = nodes[i], nodes[j]
            if a == b:
                total += weights[i] + weights[j]
            i += a <= b
            j += b <= a
        out[pair] = total
    return out


@kernel
def overlap_matrix(
    row_lists: tuple[Ints, Ints, Floats],
    rows: Ints,
    column_lists: tuple[Ints, Ints, Floats],
    columns: Ints,
    node_count: int,
) -> Floats:
    """The overlap of each row's list with each column's list.

    An inverted index gives the columns that hold each node, so a row visits only those.
    """
    starts, nodes, weights = column_lists
    ends = np.zeros(node_count + 2, np.int64)
    for column in columns:
        for entry in range(starts[column], starts[column + 1]):
            ends[nodes[entry] + 2] += 1
    for node in range(node_count):
        ends[node + 2] += ends[node + 1]
    holders, held = np.empty(ends[-1], np.uint32), np.empty(ends[-1], np.float64)
    for c in range(len(columns)):
        for entry in range(starts[columns[c]], starts[columns[c] + 1]):
            at = ends[nodes[entry] + 1]
            holders[at], held[at] = c, weights[entry]
            ends[nodes[entry] + 1] += 1

    starts, nodes, weights = row_lists
    out, totals = np.empty((len(rows), len(columns)), np.float32), np.empty(len(columns))
    for r in range(len(rows)):
        totals[:] = 0
        for entry in range(starts[rows[r]], starts[rows[r] + 1]):
            span, weight = slice(ends[nodes[entry]], ends[nodes[entry] + 1]), weights[entry]
            these, theirs = holders[span], held[span]
            if len(these) == len(totals):  # All columns have it, as they do the root.
                for c in range(len(totals)):
                    totals[c] += weight + theirs[c]
            else:
                for at in range(len(these)):
                    totals[these[at]] += weight + theirs[at]
        for c in range(len(totals)):
            out[r, c] = totals[c]
    return out


@kernel
def contributions(
    top_down: Ints,
    parent_starts: Ints,
    parents: Ints,
    factors: Floats,
    starts: Ints,
    ancestors: Ints,
) -> Floats:
    """Wang's S-values: for each ancestor, the greatest product of edge factors on a path to it."""
    values = np.zeros(len(ancestors))
    for node in top_down:
        for edge in range(parent_starts[node], parent_starts[node + 1]):
            own = starts[node]
            for entry in range(starts[parents[edge]], starts[parents[edge] + 1]):
                while ancestors[own] != ancestors[entry]:
                    own += 1
                values[own] = max(values[own], factors[edge] * values[entry])
        for own in range(starts[node], starts[node + 1]):
            if ancestors[own] == node:
                values[own] = 1
    return values
