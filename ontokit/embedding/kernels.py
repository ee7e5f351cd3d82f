"""The compiled kernels that combine the vectors of a row's codes."""

from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, vstack

from ontokit.linking.table_linker import LinkedColumn
from ontokit.similarity.kernels.rows import MAX, SUM, reduce_rows
from ontokit.util.arrays import Floats, Ints, frozen, spans
from ontokit.util.jit import kernel
from ontokit.util.threads import map_in_threads

ROWS_PER_TASK = 1 << 14


@kernel
def count_lists(starts: Ints, codes: Ints, ancestor_starts: Ints, ancestors: Ints) -> Ints:
    """For each node, the number of lists that hold it or one of its descendants."""
    counts = np.zeros(len(ancestor_starts) - 1, np.int64)
    last_row = np.full(len(counts), -1, np.int64)
    for row in range(len(starts) - 1):
        for code in codes[starts[row] : starts[row + 1]]:
            for node in ancestors[ancestor_starts[code] : ancestor_starts[code + 1]]:
                counts[node] += last_row[node] != row
                last_row[node] = row
    return counts


@kernel
def _combine(
    starts: Ints,
    codes: Ints,
    weights: Floats | None,
    vector_starts: Ints,
    columns: Ints,
    values: Floats,
    width: int,
    add: bool,
) -> tuple[Floats, Ints, Ints]:
    """For each list, the sum or the maximum of its codes' positive CSR vectors, unsorted.

    numba compiles a version of its own for weights of None, without the test for them.
    """
    room = 1
    for code in codes:
        room += vector_starts[code + 1] - vector_starts[code]
    out_values, out_columns = np.empty(room, np.float32), np.empty(room, np.int32)
    out_starts = np.zeros(len(starts), np.int64)
    cells = np.zeros(width, np.float32)
    end = 0
    for row in range(len(starts) - 1):
        for entry in range(starts[row], starts[row + 1]):
            for place in range(vector_starts[codes[entry]], vector_starts[codes[entry] + 1]):
                column, value = columns[place], values[place]
                if weights is not None:
                    value *= weights[entry]
                old = cells[column]
                out_columns[end] = column
                end += old == 0
                cells[column] = old + value if add else max(old, value)
        for place in range(out_starts[row], end):
            out_values[place] = cells[out_columns[place]]
            cells[out_columns[place]] = 0
        out_starts[row + 1] = end
    return out_values[:end], out_columns[:end], out_starts


@kernel
def _reduce_weighted(
    starts: Ints, codes: Ints, weights: Floats, vectors: Floats, how: int, out: Floats, first: int
) -> None:
    """As ``reduce_rows``, for SUM and MAX, with each vector scaled by its entry's weight."""
    width = vectors.shape[1]
    for row in range(len(out)):
        cells = out[row][first : first + width]
        cells[:] = -np.inf if how == MAX and starts[row] < starts[row + 1] else 0
        for entry in range(starts[row], starts[row + 1]):
            vector, weight = vectors[codes[entry]], weights[entry]
            for c in range(width):
                value = weight * vector[c]
                cells[c] = max(cells[c], value) if how == MAX else cells[c] + value


def combine_sparse(column: LinkedColumn, vectors: csr_matrix, aggregate: str) -> csr_matrix:
    """For each bag of row numbers, the weighted max, sum or mean of those rows of ``vectors``."""
    width, add = vectors.shape[1], aggregate != "max"
    arrays = vectors.indptr.astype(np.int64), vectors.indices.astype(np.int32), vectors.data

    def work(span: slice) -> csr_matrix:
        part = column.take(span)
        weights = None if part.weights is None else frozen(part.weights, np.float32)
        shape = part.bags.length, width
        rows = csr_matrix(_combine(*part.bags, weights, *arrays, width, add), shape)
        if weights is not None:
            rows.eliminate_zeros()  # A tiny weight can round a value down to zero.
        if aggregate == "mean":
            rows.data /= np.repeat(_divisors(part), np.diff(rows.indptr))
        rows.sort_indices()
        return rows

    parts = map_in_threads(work, spans(column.bags.length, ROWS_PER_TASK) or [slice(0, 0)])
    return vstack(parts, format="csr")


def combine_dense(
    column: LinkedColumn, vectors: Floats, aggregate: str, out: Floats, block: slice
) -> None:
    """The same for dense vectors, which may be negative. The result goes to ``out[:, block]``."""
    how = MAX if aggregate == "max" else SUM

    def work(span: slice) -> None:
        part = column.take(span)
        if part.weights is None:
            reduce_rows(*part.bags, vectors, how, out[span], block.start)
        else:
            weights = frozen(part.weights, np.float32)
            _reduce_weighted(*part.bags, weights, vectors, how, out[span], block.start)
        if aggregate == "mean":
            out[span, block] /= _divisors(part)[:, np.newaxis]

    map_in_threads(work, spans(column.bags.length, 256))


def _divisors(column: LinkedColumn) -> Floats:
    """What a mean divides each row by: its total weight, or 1 if it is empty."""
    totals: Any = column.bags.sizes
    if column.weights is not None:
        totals = np.bincount(column.bags.owners, column.weights, len(totals))
    totals = totals.astype(np.float32)
    return np.where(totals > 0, totals, np.float32(1))
