"""From the summed rows to the effects of each variable: of all rows, and of all but each fold."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ontokit.embedding.target.forest import Forest
from ontokit.embedding.target.graph import EffectGraph, LabelTerms
from ontokit.embedding.target.model import VariableEffects
from ontokit.embedding.target.outcome import Outcome
from ontokit.embedding.target.shrinkage import (
    evidence,
    fit_effects,
    learn_variances,
    standard_errors,
)
from ontokit.embedding.target.sums import VariableSums, moments_of
from ontokit.errors import OptionError
from ontokit.util.arrays import Ints

# Up to this many rows, each fold learns its own variances too. With more, a single row has next to
# no say in those few numbers, and learning them once is ten times as fast.
MAX_ROWS_TO_RELEARN = 10_000
# With less evidence of any effect, a fold's rows get 0. Effects that are mere noise would mislead:
# given a code's position, a tree can tell the held-out outcomes from how low the others' mean is.
LEAST_EVIDENCE = 2.0
QUANTILE = 2.0  # Of Student's t at 97.5%, as the standard error comes from 64 draws.


class EmptyFit:
    """In place of the fit of a variable that has no code in any row. It gives no features."""

    def __init__(self, name: str, outcome: Outcome) -> None:
        nodes, effects = np.empty(0, np.int64), np.zeros((1, 1, len(outcome.outputs)))
        terms, numbers = LabelTerms.fit([], False, None), (effects[:0], effects[0], effects[:0, 0])
        self.result = VariableEffects(name, False, nodes, nodes, terms, *numbers)

    def cross_fitted(self, fold_rows: Ints) -> VariableEffects:
        return self.result


class VariableFit:
    """The fit of one variable to all the rows."""

    def __init__(
        self, name: str, forest: Forest, sums: VariableSums, words: bool, model: str | None
    ) -> None:
        nodes = forest.with_ancestors(np.flatnonzero(sums.support))
        terms = LabelTerms.fit(forest.labels(nodes), words, model)
        self.graph = graph = EffectGraph(forest, nodes, terms)
        self.sums, self.total = sums, sum(sums.products[1:], sums.products[0])
        outputs = moments_of(self.total, graph, forest.size)
        self.variances = [learn_variances(graph, data) for data in outputs]
        self.solutions, margins = [], []
        noise = sums.noise_draws(graph, outputs[0])
        for data, variances in zip(outputs, self.variances, strict=True):
            self.solutions.append(fit_effects(graph, data, variances))
            errors = standard_errors(graph, data, variances, noise, not sums.has_lists)
            margins.append(QUANTILE * data.scale * errors[graph.first :])
        effects = np.column_stack(self.solutions) * [data.scale for data in outputs]
        fitted = (
            effects[:, np.newaxis],
            outputs[0].mean(effects)[np.newaxis],
            np.column_stack(margins),
        )
        self.result = VariableEffects(
            name, sums.has_lists, nodes, sums.support[nodes], terms, *fitted
        )

    def cross_fitted(self, fold_rows: Ints) -> VariableEffects:
        """For each fold, the effects that the other folds give."""
        graph, products, rows = self.graph, self.sums.products, int(fold_rows.sum())
        effects = np.zeros((graph.size, len(products), len(self.variances)))
        means = np.zeros(effects.shape[1:])
        if fold_rows.max() == rows:
            raise OptionError(
                "All the rows fall in one fold, so none can be encoded from the others. A fold "
                "comes from a row's group, or else its index: give more groups, or reset the index."
            )
        for fold in np.flatnonzero(fold_rows).tolist():
            outputs = moments_of(self.total - products[fold], graph, len(self.sums.support))
            if not any(data.scale for data in outputs):
                raise OptionError(
                    f"Outside fold {fold + 1} of {len(products)}, y has only one class or value, "
                    "so that fold cannot be encoded from the others. Each class needs several "
                    "rows, in several groups."
                )
            for number, data in enumerate(outputs):
                variances, start = self.variances[number], self.solutions[number]
                if rows <= MAX_ROWS_TO_RELEARN:
                    variances, start = learn_variances(graph, data), np.zeros(graph.size)
                solution = fit_effects(graph, data, variances, start)
                if evidence(data, variances, solution) > LEAST_EVIDENCE:
                    effects[:, fold, number] = solution * data.scale
            means[fold] = outputs[0].mean(effects[:, fold])
        return replace(self.result, effects=effects, means=means)
