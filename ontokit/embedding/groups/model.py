"""GroupModel: from linked codes to the flags and scores of their groups."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, csr_matrix, hstack

from ontokit.embedding.model import CHUNK_CELLS
from ontokit.errors import LinkError
from ontokit.io.exports import Rows
from ontokit.linking.table_linker import LinkedColumn, LinkedTable, Version
from ontokit.terminologies.groupers import CodeList, Groups
from ontokit.util.arrays import Ints, Ragged, spans
from ontokit.util.messages import listing, plural, quote, warn
from ontokit.util.threads import map_in_threads

ROWS_AT_A_TIME = 8192  # So many stay in the processor's cache.


@dataclass(frozen=True)
class GroupModel:
    """``names`` are those of the variables, and ``versions`` those that codes are linked to.

    A concept beyond a poset's nodes is an entry of its list, for a code that the poset lacks.
    """

    scorers: Mapping[Version, Any]
    groups: Groups
    lists: Mapping[Version, CodeList]
    names: Sequence[str]
    versions: Sequence[Version]
    is_sparse: bool

    @property
    def width(self) -> int:
        return len(self.names) * (len(self.groups.names) + len(self.groups.scores))

    @property
    def metadata(self) -> dict[str, Any]:
        """What an export records of the settings."""
        return {"method": "groups"}

    def features(self, names: Sequence[str] = ()) -> pd.DataFrame:
        """The table ``features_``. Any ``names`` replace those of the variables."""
        kinds: list[tuple[str, str | None, str | None]] = [
            (group, group, label or None)
            for group, label in zip(self.groups.names, self.groups.labels, strict=True)
        ]
        kinds += [(f"{score}_score", None, None) for score in self.groups.scores]
        rows = [(f"{v}_{end}", v, *about) for v in names or self.names for end, *about in kinds]
        return pd.DataFrame(rows, columns=["name", "variable", "group", "label"])

    def transform(self, linked: LinkedTable, dense: bool = False) -> Any:
        is_sparse = self.is_sparse and not dense
        return self._sparse_rows(linked) if is_sparse else self._dense_rows(linked)

    def chunks(self, linked: LinkedTable) -> Iterator[tuple[slice, Rows]]:
        rows = self._sparse_rows(linked)
        for span in spans(len(linked.ids), CHUNK_CELLS // self.width):
            yield span, rows[span] if self.is_sparse else rows[span].toarray()

    def explain(self, linked: LinkedTable) -> pd.DataFrame:
        """Each code behind each flag, by row, variable and group."""
        frames, variables = [], list(linked.by_variable())
        for column in linked.columns:
            rows, groups, concepts = self._members(column)
            distinct, which = np.unique(concepts, return_inverse=True)
            about = [self._describe(column.version, concept) for concept in distinct.tolist()]
            number = variables.index(column.variable)
            order: dict[str, Any] = {"position": rows, "number": number, "at": groups}
            frame = pd.DataFrame(about, columns=["concept", "label"]).take(which)
            names = np.array(self.groups.names, object)[groups]
            frames.append(
                frame.assign(**order, variable=column.variable, group=names, version=column.version)
            )
        table = pd.concat(frames).sort_values(list(order), kind="stable", ignore_index=True)
        table["row"] = linked.ids.to_flat_index()[table["position"].to_numpy()]
        version = [] if None in self.scorers else ["version"]
        return table[["row", "variable", "group", *version, "concept", "label"]]

    def _dense_rows(self, linked: LinkedTable) -> NDArray[np.float32]:
        result = np.zeros((len(linked.ids), self.width), np.float32)
        blocks = np.hsplit(result, len(self.names))
        for block, columns in zip(blocks, linked.by_variable().values(), strict=True):
            fill = partial(self._fill, block, list(map(self._members, columns)))
            map_in_threads(fill, spans(len(block), ROWS_AT_A_TIME))
        return result

    def _fill(self, block: Any, members: list[tuple[Ints, Ints, Ints]], span: slice) -> None:
        """Write the flags and scores of these rows. ``members`` are sorted by row."""
        count = len(self.groups.names)
        for rows, groups, _ in members:
            own = slice(*rows.searchsorted(np.array([span.start, span.stop], rows.dtype)))
            block[rows[own], groups[own]] = 1
        if self.groups.scores:
            block[span, count:] = self._scores(block[span, :count])

    def _sparse_rows(self, linked: LinkedTable) -> csr_matrix:
        blocks, count = [], len(linked.ids)
        for columns in linked.by_variable().values():
            rows, groups, _ = map(np.concatenate, zip(*map(self._members, columns), strict=True))
            starts, items = Ragged.from_pairs(rows, groups, count)
            arrays = np.ones(len(items), np.float32), items.copy(), starts.copy()
            blocks.append(flags := csr_matrix(arrays, (count, len(self.groups.names))))
            if self.groups.scores:
                blocks.append(csr_matrix(self._scores(csr_array(flags))))
        return blocks[0] if len(blocks) == 1 else hstack(blocks, format="csr")

    def _scores(self, flags: Any) -> Any:
        """A column for each score, from dense or sparse flags."""
        weights = np.array([*self.groups.scores.values()], np.float32).T
        mild, severe = map(list, zip(*self.groups.severe.items(), strict=True))
        return flags @ weights - (flags[:, mild] * flags[:, severe]) @ weights[mild]

    def _members(self, column: LinkedColumn) -> tuple[Ints, Ints, Ints]:
        """The row, the group and the concept, for each group of each code."""
        concepts = column.bags.items
        uses = np.bincount(concepts)
        seen = np.flatnonzero(uses)
        found = [self._groups_of(column.version, concept) for concept in seen.tolist()]
        sizes = np.zeros(len(uses), np.int64)
        sizes[seen] = list(map(len, found))
        if len(seen):
            self._warn_of_gaps(column.version, uses * (sizes == 0))
        at = np.flatnonzero((sizes > 0)[concepts])
        if column.weights is not None:
            at = at[column.weights[at] != 0]
        each = Ragged.from_sizes(sizes, [g for own in found for g in own]).take(concepts[at])
        at = np.repeat(at, each.sizes)
        return column.bags.owners[at], each.items, concepts[at]

    def _groups_of(self, version: Version, concept: int) -> list[int]:
        if (codes := self.lists.get(version)) is None:
            raise LinkError(
                f"The groups have no codes of version {version}, which the table holds. "
                f"Set map_to={quote(next(iter(self.lists)))} to map those first."
            )
        poset = self.scorers[version].poset
        if concept >= poset.dag.nodes:
            return codes.groups_of_entry(codes.keys[concept - poset.dag.nodes])
        return codes.groups_of((poset.names.codes if codes.pattern else poset.names.ids)[concept])

    def _describe(self, version: Version, concept: int) -> tuple[str, str | None]:
        poset = self.scorers[version].poset
        if concept >= poset.dag.nodes:
            return self.lists[version].keys[concept - poset.dag.nodes], None
        return poset.names.ids[concept], poset.names.label(concept)

    def _warn_of_gaps(self, version: Version, ungrouped: Ints) -> None:
        """Warn where a 0 may be wrong. ``ungrouped`` counts the uses of concepts in no group."""
        codes, names = self.lists[version], self.groups.names
        if codes.is_exhaustive and ungrouped.any():
            most = np.argsort(-ungrouped, kind="stable")[: np.count_nonzero(ungrouped)]
            warn(
                f"Found no group for {plural(int(ungrouped.sum()), 'code')}: "
                f"{listing(self.scorers[version].poset.names.ids_of(most))}. They are newer than "
                "the grouper, or too general for one group."
            )
        if version is not None and not codes.pattern:
            filled = set[int]().union(*codes.entries.values())
            if empty := [name for number, name in enumerate(names) if number not in filled]:
                warn(
                    f"The table holds codes of version {version}, which cannot flag "
                    f"{listing(empty)}. Give each group codes of every version, or set map_to=."
                )
