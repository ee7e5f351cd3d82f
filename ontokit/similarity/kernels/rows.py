"""The compiled kernels that reduce and rank the rows of a block of scores."""

import numpy as np

from ontokit.util.arrays import Floats, Ints
from ontokit.util.jit import kernel

SUM, MAX, MIN = range(3)


@kernel
def reduce_rows(
    starts: Ints, items: Ints, vectors: Floats, how: int, out: Floats, first: int
) -> None:
    """Write to each row of ``out`` the SUM, MAX or MIN of the vectors that its list indexes.

    Writing starts at column ``first``. An empty list gives zeros.
    """
    width = vectors.shape[1]
    for row in range(len(out)):
        cells = out[row][first : first + width]
        if starts[row] == starts[row + 1]:
            cells[:] = 0
        for entry in range(starts[row], starts[row + 1]):
            vector = vectors[items[entry]]
            if entry == starts[row]:
                for c in range(width):
                    cells[c] = vector[c]
            elif how == SUM:
                for c in range(width):
                    cells[c] += vector[c]
            elif how == MAX:
                for c in range(width):
                    cells[c] = max(cells[c], vector[c])
            else:
                for c in range(width):
                    cells[c] = min(cells[c], vector[c])


@kernel
def top_columns(block: Floats, k: int) -> Ints:
    """The columns of each row's ``k`` highest cells, best first. Ties go to the lower column."""
    top = np.empty((len(block), k), np.int64)
    scores = np.empty(k, np.float32)
    for row in range(len(block)):
        cells, best = block[row], top[row]
        for column in range(len(cells)):
            if column < k or cells[column] > scores[k - 1]:
                at = min(column, k - 1)
                while at and cells[column] > scores[at - 1]:
                    scores[at], best[at] = scores[at - 1], best[at - 1]
                    at -= 1
                scores[at], best[at] = cells[column], column
    return top


@kernel
def match_one(
    starts: Ints, items: Ints, scores: Floats, size: int, how: int
) -> tuple[Floats, Floats]:
    """One query against many lists: the sum or least of the best matches, in each direction.

    ``scores[block, item]`` holds the item's scores with eight of the query's ``size`` terms. Eight
    running maxima stay in registers, which a loop over so few columns would not do.
    """
    lists, start = len(starts) - 1, np.float32(0 if how == SUM else np.inf)
    forward, backward = np.full(lists, start, np.float32), np.empty(lists, np.float32)
    best_of_item = np.full(scores.shape[1], -np.inf, np.float32)
    for block in range(len(scores)):
        s = scores[block]
        for i in range(len(s)):
            best = max(
                max(s[i, 0], s[i, 1], s[i, 2], s[i, 3]), max(s[i, 4], s[i, 5], s[i, 6], s[i, 7])
            )
            best_of_item[i] = max(best_of_item[i], best)
        for row in range(lists):
            a = b = c = d = e = f = g = h = np.float32(-np.inf)
            for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                v = np.uint32(items[entry])
                a, b, c, d = max(a, s[v, 0]), max(b, s[v, 1]), max(c, s[v, 2]), max(d, s[v, 3])
                e, f, g, h = max(e, s[v, 4]), max(f, s[v, 5]), max(g, s[v, 6]), max(h, s[v, 7])
            total, found = forward[row], (a, b, c, d, e, f, g, h)
            for column in range(min(8, size - 8 * block)):
                total = total + found[column] if how == SUM else min(total, found[column])
            forward[row] = total
    for row in range(lists):
        total = start
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            best = best_of_item[np.uint32(items[entry])]
            total = total + best if how == SUM else min(total, best)
        backward[row] = total
    return forward, backward
