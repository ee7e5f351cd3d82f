"""What concepts add to a linear model's prediction: each on its own, or measured on real rows.

``coef`` has a row for each class and a column for each feature. ``keys`` are the concepts asked
for, each of which stands for its whole branch; with None, each code seen stands for itself alone.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from ontokit.backends.table import Table
from ontokit.embedding.featurizers import Indicators, compacted, describe_concept
from ontokit.embedding.model import FeatureModel, Variable
from ontokit.linking.table_linker import LinkedColumn, LinkedTable
from ontokit.similarity import Similarity
from ontokit.util.arrays import Floats, Ints, Ragged, spans

MAX_ENTRIES = 1 << 21  # The codes in one batch of rows that have had a concept taken away.

Keys: TypeAlias = NDArray[Any] | None


def effects_alone(model: FeatureModel, coef: Floats, keys: Keys) -> pd.DataFrame:
    """The prediction for a row that has just that concept, and the concept's support in the fit."""
    effects, support = [], []
    for variable, own in zip(model.variables, _split(model, coef), strict=True):
        column = variable.each(variable.codes if keys is None else keys)
        effects.append(_predict(model, variable, own, column))
        support.append(variable.code_support if keys is None else _support(variable, keys))
    return _frame(model, keys, np.concatenate(support), np.vstack(effects))


def effects_on_rows(model: FeatureModel, coef: Floats, keys: Keys, linked: Table) -> pd.DataFrame:
    """The mean fall in the prediction when a concept is taken from the rows that have it."""
    totals = linked.map(partial(_totals, model, coef, keys)).sum()
    support = totals[:, :1]
    effects = totals[:, 1:] / np.where(support > 0, support, np.nan)
    return _frame(model, keys, support.ravel().astype(np.int64), effects)


def can_mislead(model: FeatureModel, is_pooled: bool) -> bool:
    """Whether the fit saw lists, and a list's features are not the sum of its codes'."""
    is_linear = all(v.compressor is None or v.compressor.is_linear for v in model.variables)
    if is_linear and model.settings.aggregate == "sum":
        return False
    return any(_has_lists(variable, is_pooled) for variable in model.variables)


def _has_lists(variable: Variable, is_pooled: bool) -> bool:
    """An old pickle does not say, but lists show as more codes than there are rows at the root."""
    if variable.has_lists is not None:
        return variable.has_lists
    if len(known := _branch_support(variable)):
        return bool(variable.code_support.sum() > known.max())
    return is_pooled


def _branch_support(variable: Variable) -> pd.Series:
    """The training rows at or below each node. An old pickle has them only for ancestor columns."""
    if variable.branches is not None:
        return pd.Series(variable.branches[1], variable.branches[0])
    featurizer, nodes, support = variable.blocks[0]
    return pd.Series(support, nodes) if featurizer.is_sparse else pd.Series([], dtype=np.int64)


def _support(variable: Variable, keys: NDArray[Any]) -> Ints:
    """The training rows at or below each key. Where an old pickle lacks that, it counts codes."""
    codes = variable.code_support @ _members(variable, variable.codes, keys)
    rows = _branch_support(variable).reindex(keys).to_numpy(np.float64)
    return np.where(np.isnan(rows), codes, rows).astype(np.int64)


def _members(variable: Variable, codes: NDArray[Any], keys: Keys) -> csr_matrix:
    """A row for each code and a column for each concept asked for: 1 where the code is of it."""
    if keys is not None and isinstance(variable.scorer, Similarity):
        return Indicators(variable.scorer, "max").vectors(codes)[:, keys].astype(np.int64)
    places = pd.Index(codes).get_indexer(pd.Index(variable.codes if keys is None else keys))
    found = np.flatnonzero(places >= 0)
    return csr_matrix((np.ones_like(found), (places[found], found)), (len(codes), len(places)))


def _totals(model: FeatureModel, coef: Floats, keys: Keys, linked: LinkedTable) -> Floats:
    """For each variable and concept, the rows that have it, and then each class's total fall.

    The totals of partitions add up. Each shortened row is encoded anew, so they are exact for
    any featurizer, aggregate and compressor.
    """
    linked.summary.warn()
    parts = []
    for (variable, column), own in zip(model.columns_of(linked), _split(model, coef), strict=True):
        codes, lists = compacted(column)
        members = _members(variable, codes, keys)
        whole = _predict(model, variable, own, column)
        totals = np.zeros((members.shape[1], 1 + len(coef)))
        for rows, concepts, shortened in _taken_away(column, lists.bags, members):
            falls = whole[rows] - _predict(model, variable, own, shortened)
            np.add.at(totals, concepts, np.column_stack([np.ones(len(rows)), falls]))
        parts.append(totals)
    return np.vstack(parts)


def _taken_away(
    column: LinkedColumn, lists: Ragged, members: csr_matrix
) -> Iterator[tuple[Ints, Ints, LinkedColumn]]:
    """In batches, each pair of a row and a concept that it has, and the row without the concept.

    ``lists`` has the column's bags as rows of ``members``.
    """
    arrays = np.ones(len(lists.items), np.int64), lists.items.copy(), lists.starts.copy()
    pairs = (csr_matrix(arrays, (lists.length, members.shape[0])) @ members).tocoo()
    for span in spans(pairs.nnz, MAX_ENTRIES // int(lists.sizes.max(initial=1))):
        rows, concepts = pairs.row[span], pairs.col[span]
        part, codes = column.take(rows), lists.take(rows)
        kept = np.asarray(members[codes.items, concepts[codes.owners]]).ravel() == 0
        sizes = np.bincount(codes.owners[kept], minlength=len(rows))
        bags = Ragged.from_sizes(sizes, part.bags.items[kept])
        weights = None if part.weights is None else part.weights[kept]
        yield rows, concepts, replace(part, bags=bags, weights=weights)


def _split(model: FeatureModel, coef: Floats) -> list[Floats]:
    """Each variable's coefficients, with a column for each class."""
    return np.split(
        coef.T, np.cumsum([variable.width for variable in model.variables[:-1]], dtype=int)
    )


def _predict(model: FeatureModel, variable: Variable, coef: Floats, column: LinkedColumn) -> Floats:
    """One variable's share of each row's prediction."""
    alone = FeatureModel(replace(model.settings, sparse_output=True), model.scorers, [variable])
    out = np.empty((column.bags.length, coef.shape[1]))
    for span, rows in alone.chunks(LinkedTable.of([column])):
        out[span] = rows @ coef
    return out


def _frame(model: FeatureModel, keys: Keys, support: Ints, effects: Floats) -> pd.DataFrame:
    concepts = [
        (variable.title, *describe_concept(variable.scorer, key)[1:3])
        for variable in model.variables
        for key in (variable.codes if keys is None else keys).tolist()
    ]
    classes = effects.shape[1]
    titles = ["effect"] if classes == 1 else [f"effect_{n}" for n in range(classes)]
    frame = pd.DataFrame(concepts, columns=["variable", "concept", "label"])
    return frame.assign(support=support, **dict(zip(titles, effects.T, strict=True)))
