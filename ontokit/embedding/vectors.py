"""The vector of one concept, and of a list of them."""

from __future__ import annotations

import hashlib

import numpy as np
from scipy.sparse import csr_matrix, vstack

from ontokit.embedding.kernels import combine_sparse, count_lists
from ontokit.embedding.space import Space
from ontokit.poset.draft import VIRTUAL_ROOT_IRI
from ontokit.similarity import Similarity
from ontokit.similarity.kernels.rows import MAX, SUM, reduce_rows
from ontokit.similarity.scorer import unit_matrix
from ontokit.util.arrays import Floats, Ints, Ragged, frozen, spans
from ontokit.util.threads import map_in_threads

SPARSE_MEASURES = ("ps", "resnik")
ROWS_PER_TASK = 1 << 14
MAX_VECTOR_CELLS = 1 << 25


def similarity_vectors(space: Space, concepts: Ints, columns: Ints) -> Floats:
    """Each concept's similarity to each column, in [0, 1], and 1 to itself (eq. 1)."""
    vectors = unit_matrix(space.scorer, space.named(concepts), space.named(columns))
    if not space.is_hierarchy:  # A blend may cover two terms, but not by one scorer.
        vectors = np.ascontiguousarray(np.nan_to_num(vectors, copy=False))
    _, rows, places = np.intersect1d(concepts, columns, assume_unique=True, return_indices=True)
    vectors[rows, places] = 1
    return vectors


def ancestor_vectors(sim: Similarity, concepts: Ints) -> csr_matrix:
    """A column for each node. On a tree, the dot product of two rows is their similarity.

    The squares of the values telescope: over the shared ancestors of x and y, the products sum
    to the score at the lowest one.
    """
    dag, context = sim.poset.dag, sim.engine.context
    ancestors, up = dag.closure
    sizes, places = ancestors.places(concepts)
    nodes = ancestors.items[places]
    if sim.measure == "ps":
        is_root = dag.levels[nodes] == 0
        squares = context.decay ** up[places] * np.where(is_root, 1, 1 - context.decay)
        on_a_tree: Floats = np.ones(len(concepts))
    else:
        ic, inherited = context.ic.astype(np.float64), np.zeros(dag.nodes)
        np.maximum.at(inherited, dag.parents.owners, ic[dag.parents.items])
        squares, on_a_tree = (ic - inherited)[nodes], ic[concepts]
    rows = Ragged.from_sizes(sizes, nodes)
    if not dag.is_tree:
        totals = np.bincount(rows.owners, squares, len(concepts))
        squares *= np.repeat(on_a_tree / np.where(totals > 0, totals, 1), sizes)
    values = np.sqrt(squares).astype(np.float32)
    vectors = csr_matrix((values, nodes, rows.starts.copy()), (len(concepts), dag.nodes))
    vectors.eliminate_zeros()
    return vectors


def one_hot(lists: Ragged, size: int, columns: Ints) -> csr_matrix:
    """A 1 for each of these columns, out of ``size`` concepts, that a list holds."""
    ones = np.ones(len(lists.items), np.float32)
    return csr_matrix((ones, lists.items.copy(), lists.starts.copy()), (lists.length, size))[
        :, columns
    ]


def ancestor_support(sim: Similarity, concepts: Ints, lists: Ragged) -> Ints:
    """For each node, how many lists have a concept at or below it."""
    dag = sim.poset.dag
    codes = frozen(concepts[lists.items], np.int32)
    return count_lists(lists.starts, codes, *dag.closure.ancestors)


def aggregate_similarities(
    space: Space, concepts: Ints, lists: Ragged, columns: Ints, aggregate: str
) -> Floats:
    """A row for each list of places in ``concepts`` (eq. 2 for ``max``)."""
    out = np.empty((lists.length, len(columns)), np.float32)

    def fill(block: slice) -> None:
        vectors = similarity_vectors(space, concepts, columns[block])

        def work(span: slice) -> None:
            reduce_rows(
                *lists.part(span),
                vectors,
                MAX if aggregate == "max" else SUM,
                out[span],
                block.start,
            )

        map_in_threads(work, spans(lists.length, 256))

    for block in spans(len(columns), MAX_VECTOR_CELLS // max(len(concepts), 1)):
        fill(block)
    if aggregate == "mean":
        out /= np.maximum(lists.sizes, 1).astype(np.float32)[:, np.newaxis]
    return out


def aggregate_sparse(bags: Ragged, vectors: csr_matrix, aggregate: str) -> csr_matrix:
    """A row for each list, from the rows of ``vectors`` that it names."""
    width = vectors.shape[1]
    arrays = vectors.indptr.astype(np.int64), vectors.indices.astype(np.int32), vectors.data

    def work(span: slice) -> csr_matrix:
        part = bags.part(span)
        rows = csr_matrix(
            combine_sparse(*part, *arrays, width, aggregate != "max"), (part.length, width)
        )
        if aggregate == "mean":
            rows.data /= np.repeat(part.sizes.astype(np.float32), np.diff(rows.indptr))
        rows.sort_indices()
        return rows

    parts = map_in_threads(work, spans(bags.length, ROWS_PER_TASK) or [slice(0, 0)])
    return vstack(parts, format="csr")


def project(sim: Similarity, rows: csr_matrix, nodes: Ints | None, dim: int, seed: int) -> Floats:
    """A random projection of rows that have a column for each of ``nodes``, or of all nodes.

    A node's direction is ``dim`` signs, read from the SHAKE-256 hash of the seed and its IRI. So
    it is the same for every file, machine and release.
    """
    iris = sim.poset.names.iris
    used = np.flatnonzero(np.bincount(rows.indices))
    wanted = used if nodes is None else nodes[used]
    names = (iris[node] if node < len(iris) else VIRTUAL_ROOT_IRI for node in wanted.tolist())
    return np.asarray(rows[:, used] @ directions(list(names), dim, seed))


def directions(names: list[str], dim: int, seed: int) -> Floats:
    size = -(-dim // 8)
    hashes = b"".join(hashlib.shake_256(f"{seed} {name}".encode()).digest(size) for name in names)
    bits = np.unpackbits(np.frombuffer(hashes, np.uint8).reshape(len(names), size), 1, dim)
    return np.asarray((np.array([-1, 1]) / np.sqrt(dim)).astype(np.float32)[bits])
