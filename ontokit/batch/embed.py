"""From a table, or from a hierarchy alone, to a file of features."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ontokit.embedding.concepts import every_concept, fit_to_concepts
from ontokit.embedding.encoder import HierarchyEncoder
from ontokit.embedding.export import export_rows
from ontokit.errors import FileError, OptionError
from ontokit.io.files import StrPath
from ontokit.io.tables import find_column, find_columns, keys_of, place_of, read_table
from ontokit.io.tables.columns import places_of
from ontokit.linking.cells import Linked
from ontokit.linking.dictionary import warn_of_versions
from ontokit.terminologies.catalogue import VERSION_COLUMN
from ontokit.util.arrays import Ints
from ontokit.util.messages import prefix_errors, quote


@dataclass(frozen=True)
class Summary:
    columns: list[str]
    rows_read: int
    codes: int
    codes_linked: int
    rows_written: int
    empty_rows: int


def embed_concepts(encoder: HierarchyEncoder, output: StrPath) -> int:
    """Write a row for each concept, fitting the encoder if it is not fitted. Returns the count."""
    if not encoder.__sklearn_is_fitted__():
        fit_to_concepts(encoder)
    model = encoder._model
    ids = pd.Series(model.spaces[0].ids, name="concept")
    export_rows(model, every_concept(model), ids, output)
    return len(ids)


def embed_table(
    encoder: HierarchyEncoder,
    path: StrPath,
    columns: Sequence[str],
    output: StrPath,
    *,
    key: str | None,
    grouped: bool,
    missing: Sequence[str],
) -> Summary:
    """Write a row for each row of a table, or for each key if ``grouped``."""
    is_fitted = encoder.__sklearn_is_fitted__()
    fitted_names = getattr(encoder, "feature_names_in_", None)
    columns = code_columns(encoder, columns)
    wanted = [*columns, key] if key else columns
    table = read_table(
        path, wanted, only=True, also=[VERSION_COLUMN], empty_rows="warn" if key else "keep"
    )
    if not encoder.version_column:
        warn_of_versions(table, columns)
    with prefix_errors(path):
        if table.empty:
            raise FileError("the table has a header, but no rows.")
        codes = named_codes(
            table[find_columns(table.columns, columns)], encoder.version_column, missing
        )
        ids, groups = _row_ids(table, key, grouped)
        if is_fitted:
            linked = encoder._link_fitted(as_fitted(codes, fitted_names), groups)
        else:
            linked = encoder._fit(codes, groups)
    bags = linked.bags
    export_rows(encoder._model.knowing(linked.terms), bags, ids, output)
    counts = len(table), linked.codes, linked.codes_linked, len(ids), empty_rows(linked)
    return Summary(list(codes.columns), *counts)


def code_columns(encoder: HierarchyEncoder, given: Sequence[str]) -> list[str]:
    """Those that were given, or else the fitted ones; with any column of versions."""
    if not (columns := list(given or getattr(encoder, "feature_names_in_", ()))):
        raise OptionError("Name the column of codes with --column.")
    return list(dict.fromkeys([*columns, *filter(None, [encoder.version_column])]))


def named_codes(
    codes: pd.DataFrame, version_column: str | None, missing: Sequence[str]
) -> pd.DataFrame:
    if version_column:
        codes = codes.rename(columns={find_column(codes.columns, version_column): version_column})
    return codes.mask(codes.isin(missing)) if missing else codes


def empty_rows(linked: Linked) -> int:
    return linked.bags[0].length - int(np.count_nonzero(sum(lists.sizes for lists in linked.bags)))


def as_fitted(codes: pd.DataFrame, names: Sequence[str] | None) -> pd.DataFrame:
    """Next month's columns as the encoder knows them: by name, and the renamed ones in order."""
    if names is None or len(names) != codes.shape[1]:
        return codes.set_axis(range(codes.shape[1]), axis=1) if names is None else codes
    header = list(codes.columns)
    known = {name: find_column(header, name) for name in names if places_of(header, name)}
    renamed = iter(column for column in header if column not in known.values())
    return codes[[known.get(name) or next(renamed) for name in names]].set_axis(list(names), axis=1)


def _row_ids(table: pd.DataFrame, key: str | None, grouped: bool) -> tuple[pd.Series, Ints | None]:
    if key is None:
        return pd.Series(np.arange(len(table)), name="row"), None
    keys = keys_of(table[find_column(table.columns, key)])
    if grouped:
        groups, distinct = pd.factorize(keys)
        return pd.Series(distinct, name=keys.name), groups
    if len(repeats := np.flatnonzero(keys.duplicated())):
        raise FileError(
            f"{place_of(keys, int(repeats[0]))}: the id {quote(keys.iloc[repeats[0]])} is used "
            "again. To make one row of all that share it, use --group-by."
        )
    return keys, None
