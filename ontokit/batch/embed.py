"""``ontokit embed`` in one process: writes the features of a table's rows or of all concepts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ontokit.embedding.base import linker_for
from ontokit.embedding.concepts import concept_rows
from ontokit.embedding.encoder import HierarchyEncoder
from ontokit.embedding.export import export_rows
from ontokit.errors import FileError, OptionError
from ontokit.io.columns import positions_of
from ontokit.io.files import StrPath
from ontokit.io.tables import find_column, find_columns, keys_of, place_of, read_table
from ontokit.linking.summary import LinkSummary
from ontokit.linking.table_linker import KEY, LinkedTable
from ontokit.linking.versions import warn_of_versions
from ontokit.terminologies.catalogue import VERSION_COLUMN
from ontokit.util.messages import listing, plural, prefix_errors, quote


@dataclass(frozen=True)
class Written:
    """Counts of the rows that were written, which add up across partitions."""

    rows: int
    empty_rows: int
    codes: LinkSummary

    @classmethod
    def of(cls, linked: LinkedTable) -> Written:
        """Count the rows, the empty rows and the codes of a linked table."""
        return cls(len(linked.ids), int((linked.codes_per_row == 0).sum()), linked.summary)

    def __add__(self, other: Written) -> Written:
        empty_rows = self.empty_rows + other.empty_rows
        return Written(self.rows + other.rows, empty_rows, self.codes + other.codes)


def embed_concepts(encoder: HierarchyEncoder, output: StrPath) -> int:
    """Write a row for each concept, fitting the encoder if it is not fitted. Returns the count."""
    linked = concept_rows(encoder)
    export_rows(encoder.model_, linked, pd.Series(linked.ids), output)
    return len(linked.ids)


def embed_table(
    encoder: HierarchyEncoder,
    path: StrPath,
    columns: Sequence[str],
    output: StrPath,
    *,
    key: str | None,
    grouped: bool,
    missing: Sequence[str],
) -> tuple[list[str], int, Written]:
    """Write a row for each row of a table, or for each key if ``grouped``.

    Returns the columns that were read, the number of rows that were read, and what was written.
    """
    is_fitted, columns = hasattr(encoder, "model_"), code_columns(encoder, columns)
    wanted = [*columns, key] if key else columns
    table = read_table(
        path, wanted, only=True, also=[VERSION_COLUMN], empty_rows="warn" if key else "keep"
    )
    if not encoder.version_column:
        warn_of_versions(table, columns)
    with prefix_errors(path):
        if table.empty:
            raise FileError("the table has a header, but no rows.")
        columns, key = find_columns(table.columns, columns), key and find_column(table.columns, key)
        codes = encoder_input(table[columns], input_names(encoder, columns), missing)
        ids = _row_ids(table[key], grouped) if key else pd.Series(range(len(table)), name="row")
        codes = codes.assign(**{KEY: ids}) if grouped else codes
        linked = linker_for(encoder, is_fitted).link(codes)
        if is_fitted:
            linked.summary.warn()
        else:
            encoder.fit(linked)
    ids = pd.Series(linked.ids, name=key) if grouped else ids
    export_rows(encoder.model_, linked, ids, output)
    return columns, len(table), Written.of(linked)


def code_columns(encoder: HierarchyEncoder, given: Sequence[str]) -> list[str]:
    """The columns to read: those given, or else those of the fit, with any column of versions."""
    if not (columns := list(given or getattr(encoder, "feature_names_in_", ()))):
        raise OptionError("Name the column of codes with --column.")
    return list(dict.fromkeys([*columns, *filter(None, [encoder.version_column])]))


def input_names(encoder: HierarchyEncoder, header: list[str]) -> dict[str, str]:
    """Map each input of the encoder, in its order, to the file's column.

    A fitted encoder's columns are found by name, and any that were renamed are taken in order.
    """
    names = {column: column for column in header}
    if version := encoder.version_column:
        found = find_column(header, version)
        names = {version if column == found else column: column for column in header}
    if not hasattr(encoder, "model_"):
        return names
    fitted = list(getattr(encoder, "feature_names_in_", names))
    if len(header) != encoder.n_features_in_:
        raise OptionError(
            f"The encoder was fitted on {plural(encoder.n_features_in_, 'column')}, "
            f"and is given {len(header)}: {listing(header)}."
        )
    known = {name: find_column(header, name) for name in fitted if positions_of(header, name)}
    renamed = iter(column for column in header if column not in known.values())
    return {name: known.get(name) or next(renamed) for name in fitted}


def encoder_input(
    table: pd.DataFrame, names: dict[str, str], missing: Sequence[str]
) -> pd.DataFrame:
    """Select and rename columns by ``input_names``, and blank the cells listed in ``missing``."""
    codes = table[list(names.values())].set_axis(list(names), axis=1)
    return codes.mask(codes.isin(missing)) if missing else codes


def _row_ids(column: pd.Series, may_repeat: bool) -> pd.Series:
    keys = keys_of(column)
    if not may_repeat and len(repeats := np.flatnonzero(keys.duplicated())):
        raise repeated_id(place_of(keys, int(repeats[0])), keys.iloc[repeats[0]])
    return keys


def repeated_id(location: str, id_: str) -> FileError:
    """The error for an id that occurs in more than one row."""
    return FileError(
        f"{location}: the id {quote(id_)} is used again. "
        "To merge the rows that share an id, use --group-by."
    )
