"""The compiled kernels for meets. Both give, for a pair x and y, the least

    base[z] + step * (up(x, z) + up(y, z))

over the common ancestors z. ``ScoringContext`` sets ``base`` and ``step`` for each meet.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ontokit.util.arrays import Floats, Ints
from ontokit.util.jit import kernel

LANE_BYTES = 30 << 20  # Computing whole rows at once beats keeping the lanes in the CPU cache.
UNUSED = -2
KEY_BITS = 40


@kernel
def meet_pairs(
    starts: Ints, ancestors: Ints, up: Ints, base: Ints, step: int, xs: Ints, ys: Ints
) -> Ints:
    """The key of each pair: mark x's ancestors, then read the marks at y's.

    Each pair's marks lie below all earlier ones, so the least is a common ancestor's, and no
    mark needs to be cleared or tested. A merge of the two lists takes three times as long.
    """
    keys, marks = np.empty(len(xs), np.int64), np.zeros(len(base), np.int64)
    for pair in range(len(xs)):
        floor, best = -((pair + 1) << KEY_BITS), 0
        for entry in range(np.uint64(starts[xs[pair]]), np.uint64(starts[xs[pair] + 1])):
            node = np.uint32(ancestors[entry])
            marks[node] = floor + np.int64(base[node]) + step * up[entry]
        for entry in range(np.uint64(starts[ys[pair]]), np.uint64(starts[ys[pair] + 1])):
            best = min(best, marks[np.uint32(ancestors[entry])] + step * up[entry])
        keys[pair] = best - floor
    return keys


@kernel
def _follow(lane: Ints, above: Ints, count: int, step: int) -> None:
    for c in range(count):
        lane[c] = above[c] + step


@kernel
def _follow_both(lane: Ints, above: Ints, also: Ints, count: int, step: int) -> None:
    for c in range(count):
        lane[c] = min(above[c], also[c]) + step


@kernel
def _follow_too(lane: Ints, also: Ints, count: int, step: int) -> None:
    for c in range(count):
        lane[c] = min(lane[c], lane.dtype.type(also[c] + step))


@kernel
def _look_up(cells: Floats, lane: Ints, table: Floats) -> None:
    for c in range(len(cells)):
        cells[c] = table[lane[c]]


@kernel
def sweep(
    top_down: Ints,
    parent_starts: Ints,
    parents: Ints,
    starts: Ints,
    ancestors: Ints,
    up: Ints,
    base: Ints,
    step: int,
    rows: Ints,
    columns: Ints,
    table: Floats | None,
    divisor: tuple[Floats, np.float32, Floats] | None,
    out: NDArray[Any],
    room: Ints,
) -> None:
    """Fill ``out`` with the key of each row and column, or with ``table[key]``.

    With ``divisor = (cuts, floor, ic)`` that is divided by ``floor + (ic[x] + ic[y] - cuts[key])``.

    A lane is a node's running key for one column, of the type of ``base``. It is seeded at the
    column's ancestors. Then one pass runs down the ancestors of the rows: a node takes the
    least of its parents' lanes, plus ``step``. That is one vector operation for each edge.
    The lanes are kept in the buffer ``room``, if they fit.
    """
    # Only nodes with a child in the pass need to keep their lanes. The rows share one slot.
    slot = np.full(len(top_down), -1, np.int32)
    for row in rows:
        for entry in range(starts[row], starts[row + 1]):
            if up[entry]:
                slot[ancestors[entry]] = 0
    visits = np.empty(len(top_down) + len(rows), np.int32)
    inner = 0
    for node in top_down:
        if slot[node] == 0:
            slot[node], visits[inner] = inner, node
            inner += 1
    for r in range(len(rows)):
        visits[inner + r] = rows[r]
    visits = visits[: inner + len(rows)]

    width = min(len(columns), max(64, LANE_BYTES // ((inner + 1) * base.itemsize)))
    size = (inner + 1) * width
    lanes = (room[:size] if size <= len(room) else np.empty(size, base.dtype)).reshape((-1, width))
    column_ic, cut = np.empty(width, np.float32), np.zeros(width, np.float32)
    last_seed = np.full(len(top_down), UNUSED, np.int64)
    for first in range(0, len(columns), width):
        count = min(width, len(columns) - first)

        # Keep each node's seeds in a linked list: ``last_seed`` is its head, ``before`` its links.
        total = 0
        for c in range(first, first + count):
            total += starts[columns[c] + 1] - starts[columns[c]]
        before, seed_lane = np.empty(total, np.int64), np.empty(total, np.int32)
        seed_key = np.empty(total, base.dtype)
        for node in visits:
            last_seed[node] = -1
        seeds = 0
        for c in range(count):
            column = columns[first + c]
            for entry in range(starts[column], starts[column + 1]):
                node = ancestors[entry]
                if last_seed[node] != UNUSED:
                    before[seeds], seed_lane[seeds] = last_seed[node], c
                    seed_key[seeds] = np.int64(base[node]) + step * up[entry]
                    last_seed[node] = seeds
                    seeds += 1

        if divisor is not None:
            for c in range(count):
                column_ic[c] = divisor[2][columns[first + c]]

        for visit in range(len(visits)):
            node = visits[visit]
            lane = lanes[min(visit, inner)]
            edge, end = parent_starts[node], parent_starts[node + 1]
            if edge == end:
                lane[:] = np.iinfo(base.dtype).max  # The root, where every lane has a seed.
            else:
                above = lanes[slot[parents[edge]]]
                if end - edge == 1:
                    _follow(lane, above, count, step)
                else:
                    _follow_both(lane, above, lanes[slot[parents[edge + 1]]], count, step)
                    for other in range(edge + 2, end):
                        _follow_too(lane, lanes[slot[parents[other]]], count, step)
            seed = last_seed[node]
            while seed >= 0:
                lane[seed_lane[seed]] = min(lane[seed_lane[seed]], seed_key[seed])
                seed = before[seed]
            if visit >= inner:
                cells = out[visit - inner][first : first + count]
                if table is None:
                    for c in range(count):
                        cells[c] = lane[c]
                else:
                    _look_up(cells, lane, table)
                if divisor is not None:
                    cuts, floor, row_ic = divisor[0], divisor[1], divisor[2][node]
                    if len(cuts):  # A separate loop, so that the division is vectorised.
                        _look_up(cut[:count], lane, cuts)
                    for c in range(count):
                        cells[c] /= floor + (row_ic + column_ic[c] - cut[c])
