"""The compiled kernels that combine the vectors of a row's codes."""

import numpy as np
from scipy.sparse import csr_matrix, vstack

from ontokit.util.arrays import Floats, Ints, Ragged, spans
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
    vector_starts: Ints,
    columns: Ints,
    values: Floats,
    width: int,
    add: bool,
) -> tuple[Floats, Ints, Ints]:
    """For each list, the sum or the maximum of its codes' positive CSR vectors, unsorted."""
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
                column = columns[place]
                old = cells[column]
                out_columns[end] = column
                end += old == 0
                cells[column] = old + values[place] if add else max(old, values[place])
        for place in range(out_starts[row], end):
            out_values[place] = cells[out_columns[place]]
            cells[out_columns[place]] = 0
        out_starts[row + 1] = end
    return out_values[:end], out_columns[:end], out_starts


def combine_rows(lists: Ragged, vectors: csr_matrix, aggregate: str) -> csr_matrix:
    """For each list of row numbers, the max, sum or mean of those rows of ``vectors``."""
    width = vectors.shape[1]
    arrays = vectors.indptr.astype(np.int64), vectors.indices.astype(np.int32), vectors.data

    def work(span: slice) -> csr_matrix:
        part = lists.part(span)
        rows = csr_matrix(_combine(*part, *arrays, width, aggregate != "max"), (part.length, width))
        if aggregate == "mean":
            rows.data /= np.repeat(part.sizes.astype(np.float32), np.diff(rows.indptr))
        rows.sort_indices()
        return rows

    parts = map_in_threads(work, spans(lists.length, ROWS_PER_TASK) or [slice(0, 0)])
    return vstack(parts, format="csr")
