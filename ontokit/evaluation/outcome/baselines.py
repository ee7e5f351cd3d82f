"""What a sceptic would try first: rolling codes up, and scikit-learn's target encoding."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from sklearn.model_selection import GroupKFold
from sklearn.preprocessing import TargetEncoder

from ontokit.evaluation.outcome.data import OutcomeData
from ontokit.evaluation.outcome.features import Features
from ontokit.linking.table_linker import LinkedTable
from ontokit.util.arrays import Floats, Ints, Ragged

FOLDS = 5


def rolled_up(data: OutcomeData, linked: LinkedTable, depth: int) -> LinkedTable:
    """Replace each code by its ancestors at this depth. A code above that depth stays as it is."""
    columns = []
    for column in linked.columns:
        dag, bags = data.sources[column.version].poset.dag, column.bags
        above = dag.closure.ancestors.take(bags.items)
        kept = dag.levels[above.items] == np.minimum(dag.levels[bags.items], depth)[above.owners]
        rows = bags.owners[above.owners[kept]]
        bags = Ragged.from_pairs(rows, above.items[kept], bags.length)
        columns.append(replace(column, bags=bags, weights=None))
    return replace(linked, columns=columns)


def shuffled(data: OutcomeData, linked: LinkedTable, seed: int) -> LinkedTable:
    """Swap the concepts of each depth at random: codes stay distinct, and lose their relatives."""
    columns, random = [], np.random.default_rng([1, seed])
    for column in linked.columns:
        dag, bags = data.sources[column.version].poset.dag, column.bags
        levels, swapped = dag.levels[: dag.size], np.empty(dag.size, np.int64)
        swapped[np.argsort(levels, kind="stable")] = np.lexsort([random.random(dag.size), levels])
        bags = Ragged.from_pairs(bags.owners, swapped[bags.items], bags.length)
        columns.append(replace(column, bags=bags, weights=None))
    return replace(linked, columns=columns)


def mean_outcomes(data: OutcomeData, bags: Ragged, train: Ints, seed: int) -> Features:
    """Each code's smoothed mean outcome, from TargetEncoder, cross-fitted by group.

    A list gets the mean, the greatest and the least of its codes' values, and their number. A row
    with no code gets the mean outcome.
    """
    outputs, has_lists = data.target.outputs(), bags.sizes[train].max() > 1
    statistics = [np.add, np.maximum, np.minimum] if has_lists else [np.add]

    def encode(fit_rows: Ints, rows: Ints) -> Floats:
        known, lists = bags.take(fit_rows), bags.take(rows)
        filled, columns = lists.sizes > 0, [lists.sizes] if has_lists else []
        for y in outputs[fit_rows].T:
            values = np.full(len(lists.items), y.mean())
            if len(known.items) and len(lists.items):
                encoder = TargetEncoder(target_type="continuous")
                encoder.fit(known.items[:, np.newaxis], y[known.owners])
                values = np.asarray(encoder.transform(lists.items[:, np.newaxis]))[:, 0]
            for statistic in statistics:
                column = np.full(len(rows), y.mean())
                column[filled] = statistic.reduceat(values, lists.starts[:-1][filled])
                columns.append(
                    column / np.maximum(lists.sizes, 1) if statistic is np.add else column
                )
        return np.column_stack(columns)

    groups = data.groups[train]
    folds = GroupKFold(min(FOLDS, len(np.unique(groups))), shuffle=True, random_state=seed)
    pairs = list(folds.split(train, groups=groups))
    crossed = np.vstack([encode(train[rest], train[held]) for rest, held in pairs])
    order = np.argsort(np.concatenate([held for _, held in pairs]))
    return Features(crossed[order], lambda rows: encode(train, rows))
