"""The sums over rows that the fit needs. They add up across partitions."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from ontokit.embedding.target.forest import Forest
from ontokit.embedding.target.graph import EffectGraph
from ontokit.embedding.target.outcome import ROLES, Outcome, folds_of, hashes_of, weights_of
from ontokit.embedding.target.shrinkage import Moments
from ontokit.linking.summary import LinkSummary
from ontokit.linking.table_linker import LinkedTable
from ontokit.util.arrays import Floats, Ints, spans

DRAWS = 64  # Of the posterior, for the intervals: one for each bit of a row's hash.
CHUNK_ROWS = 1 << 16
# Sums differ in their last bits with the order of the rows, and the solver would magnify that.
DECIMALS = 8


@dataclass(frozen=True)
class VariableSums:
    """One variable's sums. ``Z`` has a column for each node, one of ones, and one for each output.

    ``products`` has ``Z'WZ`` for each fold, where ``W`` holds the weights. A *plain* row has one
    code of weight 1. ``noise`` is over the other rows alone: ``Z'W1``, and then draws of
    ``Z'e``, where a row's ``e`` has its weight as its variance.
    """

    products: list[sparse.csr_matrix]
    noise: sparse.csr_matrix
    support: Ints
    has_lists: bool

    def __add__(self, other: VariableSums) -> VariableSums:
        return VariableSums(
            [a + b for a, b in zip(self.products, other.products, strict=True)],
            self.noise + other.noise,
            self.support + other.support,
            self.has_lists or other.has_lists,
        )

    def noise_draws(self, graph: EffectGraph, data: Moments) -> Floats:
        """Draws of ``X'e`` over all rows, with ``X`` centred. Plain rows are drawn by code."""
        others = self.noise[[*graph.nodes, len(self.support)]].toarray()
        plain = (data.totals[graph.first :] - others[:-1, 0]).clip(0)
        signs = np.random.default_rng(2).choice([-1.0, 1.0], (len(plain), DRAWS))
        drawn = np.sqrt(plain)[:, np.newaxis] * signs
        total = drawn.sum(axis=0) + others[-1, 1:]
        draws = np.pad(drawn + others[:-1, 1:], [(graph.first, 0), (0, 0)])
        return np.asarray(draws - np.outer(data.totals / data.count, total))


@dataclass(frozen=True)
class TableSums:
    """Each variable's sums, and the number of rows in each fold."""

    fold_rows: Ints
    summary: LinkSummary
    variables: dict[str, VariableSums]

    @property
    def rows(self) -> int:
        return int(self.fold_rows.sum())

    def __add__(self, other: TableSums) -> TableSums:
        variables = {name: sums + other.variables[name] for name, sums in self.variables.items()}
        return TableSums(self.fold_rows + other.fold_rows, self.summary + other.summary, variables)


def sum_rows(
    forest: Forest, outcome: Outcome, folds: int, seed: int, linked: LinkedTable
) -> TableSums:
    """The sums of one partition. Rows of weight 0 are left out."""
    summary = linked.summary
    if not (weights := weights_of(linked) * outcome.weight_scale).all():
        linked, weights = linked.take(np.flatnonzero(weights)), weights[weights > 0]
    fold, y = folds_of(linked, folds, seed), linked.extras[ROLES["y"]]
    variables = {}
    for name, columns in linked.by_variable().items():
        codes, products = forest.matrix(columns), []
        for rows in (np.flatnonzero(fold == number) for number in range(folds)):
            parts = codes[rows], np.ones((len(rows), 1)), outcome.matrix(y.iloc[rows])
            design = sparse.hstack(list(map(sparse.csr_matrix, parts)), format="csr")
            products.append(design.T.tocsr() @ (sparse.diags(weights[rows]) @ design))
        sizes = np.diff(codes.indptr)
        others = np.flatnonzero((sizes != 1) | (codes @ np.ones(forest.size) != 1))
        noise = _noise(codes[others], weights[others], hashes_of(linked.ids[others], seed + 1))
        has_lists = bool(sizes[others].any())
        variables[name] = VariableSums(products, noise, forest.support(columns), has_lists)
    return TableSums(np.bincount(fold, minlength=folds), summary, variables)


def _noise(
    codes: sparse.csr_matrix, weights: Floats, hashes: NDArray[np.uint64]
) -> sparse.csr_matrix:
    """A row's noise comes from its key and its codes, so it does not depend on the partitions."""
    design = sparse.hstack([codes, sparse.csr_matrix(np.ones((len(weights), 1)))], format="csr")
    content = design.sign() @ np.arange(design.shape[1])
    hashes = hashes_of(pd.Series(hashes + content.astype(np.uint64)), 0)
    used = np.unique(design.indices)
    design, sums = design[:, used], np.zeros((len(used), 1 + DRAWS))
    for span in spans(len(weights), CHUNK_ROWS):
        signs = 2.0 * np.unpackbits(hashes[span].view(np.uint8)).reshape(-1, DRAWS) - 1
        own = weights[span, np.newaxis]
        sums += design[span].T @ np.hstack([own, np.sqrt(own) * signs])
    spread = np.ones(len(used)), (used, np.arange(len(used)))
    return sparse.csr_matrix(spread, (codes.shape[1] + 1, len(used))) @ sparse.csr_matrix(sums)


def moments_of(products: sparse.csr_matrix, graph: EffectGraph, ones: int) -> list[Moments]:
    """Each output's moments, from ``Z'WZ``, in which ``ones`` is the column of ones."""
    rows, tail = products[graph.nodes], products[ones:, ones:].toarray()
    gram = sparse.block_diag([sparse.csr_matrix((graph.first,) * 2), rows[:, graph.nodes]], "csr")
    totals, *sums = np.pad(rows[:, ones:].toarray(), [(graph.first, 0), (0, 0)]).T.copy()
    count, found = tail[0, 0], []
    gram.data = gram.data.round(DECIMALS)
    for output, by_node in enumerate(sums, 1):
        mean, square = tail[0, output] / count, tail[output, output] / count
        scale = np.sqrt(square - mean**2) if square - mean**2 > 1e-12 * square else 0.0
        centred = (by_node - totals * mean) / scale if scale else np.zeros(graph.size)
        kurtosis = max(1 / scale**2 - 6, 0) if scale and mean == square else 0  # If y is 0 or 1.
        weight, weights, centred = (np.round(x, DECIMALS) for x in (count, totals, centred))
        found.append(Moments(float(weight), weights, gram, centred, scale, kurtosis))
    return found
