"""What a HierarchyTargetEncoder has learnt, and the features and tables that follow from it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from ontokit.embedding.target.forest import Forest
from ontokit.embedding.target.graph import EffectGraph, LabelTerms
from ontokit.embedding.target.kernels import add_down
from ontokit.embedding.target.outcome import Outcome, folds_of
from ontokit.linking.table_linker import LinkedTable, Version
from ontokit.util.arrays import Floats, Ints, spans

CHUNK_ROWS = 1 << 18


@dataclass(frozen=True)
class VariableEffects:
    """The effects of one variable, in the outcome's units.

    ``effects`` has a row for each label term and then for each of ``nodes``: the concepts seen in
    the fit and their ancestors. Its other axes are the fit (just one, or one for each fold) and the
    output. ``means`` has, for each fit and output, the mean over the rows of their summed effects.
    ``margins`` has half the width of each node's interval, and ``support`` its number of rows.
    """

    name: str
    has_lists: bool
    nodes: Ints
    support: Ints
    terms: LabelTerms
    effects: Floats
    means: Floats
    margins: Floats

    @property
    def statistics(self) -> list[str]:
        """The features of each output."""
        return ["effect", "max_effect", "min_effect"] if self.has_lists else ["effect"]

    @property
    def baseline(self) -> Floats:
        """What reported effects are measured from: the mean for single codes, and 0 in lists."""
        return np.asarray(np.zeros_like(self.means[0]) if self.has_lists else self.means[0])

    def effects_at(self, forest: Forest, nodes: Ints) -> Floats:
        """The effects of any nodes. One that the fit never saw has only what it inherits."""
        first, rows = len(self.terms.groups), np.full(forest.size, -1)
        rows[self.nodes] = first + np.arange(len(self.nodes))
        effects = self.effects[rows[nodes]]
        if (is_new := rows[nodes] < 0).any():
            graph = EffectGraph(forest, forest.with_ancestors(nodes[is_new]), self.terms)
            known = np.concatenate([np.arange(first), rows[graph.nodes]])
            values = self.effects[known].reshape(graph.size, -1) * (known >= 0)[:, np.newaxis]
            add_down(*graph.arrays, (known < 0).astype(float), values)
            rows[graph.nodes] = first + np.arange(len(graph.nodes))
            effects[is_new] = values[rows[nodes[is_new]]].reshape(-1, *effects.shape[1:])
        return np.asarray(effects)

    def added(self, forest: Forest, codes: csr_matrix, fits: Ints) -> Floats:
        """What each code of each row adds to each output, by the row's fit in ``fits``."""
        nodes = np.flatnonzero(is_used := np.bincount(codes.indices) > 0)
        which = (np.cumsum(is_used) - 1)[codes.indices], np.repeat(fits, np.diff(codes.indptr))
        return np.asarray(self.effects_at(forest, nodes)[which] * codes.data[:, np.newaxis])

    def transform(self, forest: Forest, codes: csr_matrix, fits: Ints) -> list[Floats]:
        """The columns of features, in blocks. A row with no code has 0 for its extremes."""
        added, sizes = self.added(forest, codes, fits), np.diff(codes.indptr)

        def by_row(combine: np.ufunc, values: Floats, empty: float = 0) -> Floats:
            out = np.full((len(sizes), values.shape[1]), empty, float)
            out[sizes > 0] = combine.reduceat(values, codes.indptr[:-1][sizes > 0])
            return out

        total = by_row(np.add, added) - self.means[fits]
        if self.has_lists:
            return [
                total,
                by_row(np.maximum, added),
                by_row(np.minimum, added),
                sizes[:, None] * 1.0,
            ]
        return [total, by_row(np.minimum, forest.positions[codes.indices, np.newaxis], -1)]


@dataclass(frozen=True)
class TargetModel:
    """A fitted target encoder. ``versions`` are those that the fit saw.

    The model that gives the training rows their features has ``folds``: their number and seed.
    """

    scorers: Mapping[Version, Any]
    forest: Forest
    outcome: Outcome
    variables: Sequence[VariableEffects]
    versions: list[Version]
    folds: tuple[int, int] | None = None
    is_sparse = False

    @property
    def names(self) -> list[str]:
        return [variable.name for variable in self.variables]

    @property
    def metadata(self) -> dict[str, Any]:
        """What an export records of the settings."""
        about = {"method": "target", "target_type": self.outcome.type}
        return about | {"cross_fitted": self.folds is not None}

    def features(self, names: Sequence[str] = ()) -> pd.DataFrame:
        """The table ``features_``. Any ``names`` replace those of the variables."""
        rows = []
        for name, variable in zip(names or self.names, self.variables, strict=True):
            ends = ["" if output is None else f"_{output}" for output in self.outcome.outputs]
            kinds = [statistic + end for statistic in variable.statistics for end in ends]
            kinds.append("count" if variable.has_lists else "position")
            rows += [(f"{name}_{kind}", name) for kind in kinds if len(variable.nodes)]
        return pd.DataFrame(rows, columns=["name", "variable"])

    def transform(self, linked: LinkedTable, dense: bool = True) -> Floats:
        out = np.empty((len(linked.ids), len(self.features())), np.float32)
        for span, rows in self.chunks(linked):
            out[span] = rows
        return out

    def chunks(self, linked: LinkedTable) -> Iterator[tuple[slice, Floats]]:
        for span in spans(len(linked.ids), CHUNK_ROWS // len(self.outcome.outputs)):
            part = linked.take(span)
            fits = folds_of(part, *self.folds) if self.folds else np.zeros(len(part.ids), np.int32)
            filled = [(v, X) for v, X in self._codes(part) if len(v.nodes)]
            blocks = [b for v, X in filled for b in v.transform(self.forest, X, fits)]
            yield span, np.hstack(blocks or [np.empty((len(fits), 0))], dtype=np.float32)

    def _codes(self, linked: LinkedTable) -> Iterator[tuple[VariableEffects, csr_matrix]]:
        """Each variable with its rows' codes. One that was empty in the fit has none."""
        matrices = map(self.forest.matrix, linked.by_variable().values())
        for variable, codes in zip(self.variables, matrices, strict=True):
            yield variable, codes if len(variable.nodes) else csr_matrix(codes.shape)

    def effects(self) -> pd.DataFrame:
        """The table ``effects_``."""
        frames: list[pd.DataFrame] = []
        for v in self.variables:
            effects = v.effects[len(v.terms.groups) :, 0] - v.baseline
            about = {"depth": self.forest.levels[v.nodes], "support": v.support}
            numbers = {"effect": effects, "low": effects - v.margins, "high": effects + v.margins}
            frames += self._by_output(v, self.forest.describe(v.nodes).assign(**about), numbers)
        table = pd.concat(frames)
        return table[table["concept"] != ""].reset_index(drop=True)  # Not a virtual root.

    def explain(self, linked: LinkedTable) -> pd.DataFrame:
        """Each code of each row, with what it adds."""
        frames: list[pd.DataFrame] = []
        for v, codes in self._codes(linked):
            rows = np.repeat(np.arange(codes.shape[0]), np.diff(codes.indptr))
            added = v.added(self.forest, codes, np.zeros(codes.shape[0], np.int32)) - v.baseline
            support = pd.Series(v.support, v.nodes).reindex(codes.indices, fill_value=0).to_numpy()
            about = self.forest.describe(codes.indices).assign(support=support).set_axis(rows)
            frames += self._by_output(v, about, {"effect": added})
        table = pd.concat(frames).sort_index(kind="stable")
        table.insert(0, "row", linked.ids.to_flat_index()[table.index])
        return table.reset_index(drop=True)

    def _by_output(
        self, variable: VariableEffects, about: pd.DataFrame, numbers: Mapping[str, Floats]
    ) -> Iterator[pd.DataFrame]:
        """The table with each output's column of the numbers, and with its class if it has one."""
        about.insert(0, "variable", variable.name)
        for number, output in enumerate(self.outcome.outputs):
            frame = about if output is None else about.assign(**{"class": output})
            yield frame.assign(**{name: values[:, number] for name, values in numbers.items()})
