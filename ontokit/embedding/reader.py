"""How an encoder turns a table's cells into bags."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from ontokit.embedding.space import Space
from ontokit.errors import LinkError, OptionError
from ontokit.linking.cells import ON_UNMATCHED, Linked, link_cells
from ontokit.linking.terms import link_terms
from ontokit.linking.versions import link_by_version, row_versions, version_named
from ontokit.similarity.partial_scorer import key_in
from ontokit.terminologies.crosswalks import crosswalk_between
from ontokit.util.arrays import Ints
from ontokit.util.checks import check_choice
from ontokit.util.messages import listing, quote, warn


@dataclass(frozen=True)
class Reader:
    on_unmatched: str
    delimiter: str | None
    restore_zeros: bool
    version_column: str | None = None
    map_to: str | None = None

    def __post_init__(self) -> None:
        check_choice("on_unmatched", self.on_unmatched, ON_UNMATCHED)
        if self.delimiter is not None and not (isinstance(self.delimiter, str) and self.delimiter):
            raise OptionError(f"delimiter must be a string or None, not {quote(self.delimiter)}.")

    def code_columns(self, frame: pd.DataFrame) -> list[pd.Series]:
        if self.version_column is not None and self.version_column not in frame.columns:
            raise OptionError(
                f"X has no column {quote(self.version_column)} of versions, only "
                f"{listing(frame.columns)}. In a ColumnTransformer, pass it with the codes."
            )
        columns = [column for name, column in frame.items() if name != self.version_column]
        if not columns:
            raise OptionError("X has no column of codes.")
        return columns

    def link(
        self,
        space: Space,
        columns: Sequence[pd.Series],
        pool: bool,
        groups: Ints | None = None,
        is_batch: bool = True,
    ) -> Linked:
        options: dict[str, Any] = {"pool": pool, "groups": groups, "delimiter": self.delimiter}
        options["on_unmatched"] = self.on_unmatched
        if space.terms is not None:
            return link_terms(partial(key_in, space.scorer), space.terms, columns, **options)
        return link_cells(
            space.sim.poset, columns, restore_zeros=self.restore_zeros, is_batch=is_batch, **options
        )

    def kept(self, spaces: Sequence[Space]) -> list[Space]:
        """The versions that may get features."""
        if self.map_to is None:
            return list(spaces)
        versions = [str(space.version) for space in spaces]
        if (name := version_named(self.map_to, versions)) is None:
            raise OptionError(f"map_to is {quote(self.map_to)}, not one of {listing(versions)}.")
        return [spaces[versions.index(name)]]

    def read(
        self,
        spaces: Sequence[Space],
        kept: Sequence[Space],
        frame: pd.DataFrame,
        pool: bool,
        groups: Ints | None = None,
        is_batch: bool = True,
    ) -> Linked:
        """Bags for each variable, and within it for each of the ``kept`` versions."""
        columns = self.code_columns(frame)
        if spaces[0].version is None:
            return self.link(spaces[0], columns, pool, groups, is_batch)
        by_version = {str(space.version): space for space in spaces}
        which = row_versions(frame[str(self.version_column)], list(by_version), columns)
        homes = {
            version: self._home(space, kept, int((which == place).sum()))
            for place, (version, space) in enumerate(by_version.items())
        }
        return link_by_version(
            {version: space.sim.poset for version, space in by_version.items()},
            homes,
            which,
            columns,
            groups,
            lambda version, part: self.link(by_version[version], part, pool, None, is_batch),
        )

    def _home(self, space: Space, kept: Sequence[Space], rows: int) -> str:
        if any(space is other for other in kept):
            return str(space.version)
        homes = [other for other in kept if crosswalk_between(space.sim.poset, other.sim.poset)]
        if rows and self.map_to is None:
            unseen = f"fit saw no code of version {space.version}, which {rows:,} rows have"
            if not homes:
                raise LinkError(f"{unseen}. Fit on rows of every version.")
            warn(f"{unseen}. They are mapped to {homes[0].version}; map_to= makes that the rule.")
        return str([*homes, *kept][0].version)
