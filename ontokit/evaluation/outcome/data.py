"""Reading, checking and linking the table for ``evaluate_outcome``. Nothing is fitted here."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ontokit.datasets.mimic_items import FEATURES
from ontokit.embedding.sources import scorers_of
from ontokit.errors import FileError, LinkError, OptionError
from ontokit.evaluation.outcome.target import Target, read_target
from ontokit.io.columns import header_key, keys_of, numbers_in
from ontokit.io.tables import as_text, find_column, find_columns, read_table
from ontokit.linking.cells import first_codes
from ontokit.linking.matcher import matcher_for
from ontokit.linking.table_linker import LinkedColumn, LinkedTable, TableLinker, Version
from ontokit.linking.times import times_in
from ontokit.linking.versions import versioned, warn_of_versions
from ontokit.terminologies.catalogue import VERSION_COLUMN
from ontokit.util.arrays import Floats, Ints, Ragged
from ontokit.util.messages import collect_warnings, plural, prefix_errors, quote, warn

COHORT = ("diagnoses", "primary_diagnosis", "hospital_expire_flag")


@dataclass(frozen=True)
class OutcomeColumns:
    """The names of the table's columns, by their role."""

    codes: Sequence[str]
    primary: str | None
    numeric: Sequence[str]
    target: str | None
    version: str | None
    categorical: Sequence[str]
    group: str | None
    time: str | None


@dataclass(frozen=True)
class OutcomeData:
    """The rows to evaluate on. ``codes`` has the main codes ("single") and all codes ("multi").

    ``groups`` numbers the groups from 0. Without a column of them, each row is its own group.
    """

    columns: OutcomeColumns
    numeric: Floats
    categorical: Ints
    target: Target
    groups: Ints
    times: Floats | None
    sources: Mapping[Version, Any]
    codes: dict[str, LinkedTable]


def read_data(
    source: object,
    given: Any,
    columns: OutcomeColumns,
    positive: object,
    target_type: str,
    exclude: Sequence[str],
    **linking: Any,
) -> OutcomeData:
    """Read the table, link its codes and remove those in ``exclude``.

    ``linking`` has options for TableLinker.
    """
    table, name = _table(given, columns)
    with prefix_errors(name):
        if not linking["on_unmatched"]:
            linking["on_unmatched"] = "ancestor" if set(COHORT) <= set(table.columns) else "error"
        columns = _find_columns(list(table.columns), columns, versioned(source) is not None)
        if not columns.version:
            warn_of_versions(table, columns.codes)
        if not columns.group:
            _warn_of_repeats(table)
        kept, target = read_target(table[str(columns.target)], positive, target_type)
        table = table[kept]
        _warn_of_copies(table, columns)
        no_columns = np.empty((len(table), 0), np.int64)
        numeric = np.column_stack([no_columns, *(numbers_in(table[c]) for c in columns.numeric)])
        categories = [no_columns, *(_categories(table[c]) for c in columns.categorical)]
        groups = _groups(table[columns.group]) if columns.group else np.arange(len(table))
        times = _times(table[columns.time]) if columns.time else None
        versions = [columns.version] if columns.version else []
        sources = scorers_of(source)
        linker = TableLinker(sources, pool=True, version_column=columns.version, **linking)
        names = dict.fromkeys([*columns.codes, *filter(None, [columns.primary]), *versions])
        multi = linker.link(table[list(names)])
        multi.summary.warn()
        if not (used := [column for column in multi.columns if len(column.bags.items)]):
            raise LinkError("Nothing to fit: no cell holds a code that links.")
        first = table[columns.primary or columns.codes[0]]
        firsts = first_codes(first, next(iter(sources.values())).poset)
        with collect_warnings():  # Linking all the codes has already given these warnings.
            linker = replace(linker, fitted=[column.version for column in used])
            single = linker.link(table[versions].assign(**{str(first.name): firsts}))
    excluded = _excluded({column.version: sources[column.version] for column in used}, exclude)
    codes = {
        setting: replace(linked, columns=[_without(c, excluded[c.version]) for c in own])
        for setting, linked, own in (("single", single, single.columns), ("multi", multi, used))
    }
    categorical = np.column_stack(categories)
    return OutcomeData(columns, numeric, categorical, target, groups, times, sources, codes)


def _table(given: Any, columns: OutcomeColumns) -> tuple[pd.DataFrame, str]:
    if isinstance(given, pd.DataFrame):
        return given.rename(columns=str), "The table"
    if not isinstance(given, str | os.PathLike):
        raise OptionError(f"table must be a DataFrame, a file or a folder, not {quote(given)}.")
    if os.path.isdir(os.path.expanduser(given)):  # noqa: PTH111, PTH112
        from ontokit.datasets.cohort import mimic_cohort

        return mimic_cohort(given), str(given)
    return read_table(given, [*columns.codes, *filter(None, [columns.target])]), str(given)


def _find_columns(header: list[str], given: OutcomeColumns, is_versioned: bool) -> OutcomeColumns:
    """Find the given columns in the header. A MIMIC cohort has defaults for them."""
    codes, primary, numeric, target = given.codes, given.primary, given.numeric, given.target
    if set(COHORT) <= set(header):
        numeric, target = numeric or [f for f in FEATURES if f in header], target or COHORT[2]
        codes, primary = codes or COHORT[:1], primary or (None if codes else COHORT[1])
    if not codes or not target:
        raise OptionError("Name the columns of codes with column=, and the outcome with target=.")
    version = given.version or (VERSION_COLUMN if is_versioned else None)
    found = OutcomeColumns(
        find_columns(header, codes),
        primary and find_column(header, primary),
        find_columns(header, numeric),
        find_column(header, target),
        version and find_column(header, version),
        find_columns(header, given.categorical),
        given.group and find_column(header, given.group),
        given.time and find_column(header, given.time),
    )
    if found.target in (*found.codes, *found.numeric, *found.categorical, found.primary):
        raise OptionError(f"{quote(found.target)} is the outcome, and so cannot be a feature.")
    if found.target in (found.group, found.time):
        raise OptionError(f"{quote(found.target)} is the outcome, and so cannot split the rows.")
    return found


def _warn_of_repeats(table: pd.DataFrame) -> None:
    for name, column in table.items():
        is_person = re.fullmatch(r"(subject|patient|person|member)(id|nbr)?|mrn", header_key(name))
        if is_person and (repeats := int(as_text(column).dropna().duplicated().sum())):
            warn(
                f"Column {quote(name)} repeats in {plural(repeats, 'row')}. A person on both sides "
                "of a split makes every figure too optimistic: keep one row for each, or name "
                "the column in group_column=."
            )


def _warn_of_copies(table: pd.DataFrame, columns: OutcomeColumns) -> None:
    """Warn of a covariate whose values stand one for one with the outcome's."""
    outcomes = pd.factorize(table[columns.target].astype(str))[0]
    for name in (*columns.numeric, *columns.categorical):
        values = pd.factorize(table[name].astype(str))[0]
        # Any two columns without repeats match in that way, so those must be equal.
        is_equal = as_text(table[name]).equals(as_text(table[str(columns.target)]))
        if is_equal or (np.array_equal(values, outcomes) and outcomes.max() < len(table) / 2):
            warn(f"Column {quote(name)} is a copy of the outcome, and leaves nothing to predict.")


def _categories(column: pd.Series) -> Ints:
    """A number for each category. An empty cell is a category too."""
    return pd.factorize(as_text(column).fillna("").str.strip(), sort=True)[0]


def _groups(column: pd.Series) -> Ints:
    keys = as_text(column).str.strip()
    return pd.factorize(keys_of(keys.mask(keys == "")))[0]


def _times(column: pd.Series) -> Floats:
    """Numbers in the order of the column's times, which may be dates, or numbers such as years."""
    if as_text(column).dropna().str.fullmatch(r"\s*[-+]?\d+([.,]\d+)?\s*").all():
        times = numbers_in(column, may_be_missing=False)
    else:
        times = pd.factorize(times_in(column), sort=True)[0].astype(np.float64)
    if times.min() == times.max():
        raise FileError(f"column {quote(column.name)} has one time, so no row is in the future.")
    return times


def _excluded(sources: Mapping[Version, Any], codes: Sequence[str]) -> dict[Version, list[int]]:
    """For each version, the nodes at or below these codes. ``10=Z51.5`` names a code's version."""
    found: dict[Version, list[int]] = {version: [] for version in sources}
    for given in codes:
        named, _, code = given.rpartition("=")
        nodes = {
            version: node
            for version, source in sources.items()
            if named in ("", version)
            and (node := matcher_for(source.poset).by_code(code).position) >= 0
        }
        if not nodes:
            raise OptionError(f"exclude: {quote(given)} is no code of a version with features.")
        if len(nodes) > 1:
            raise OptionError(
                f"exclude: {quote(given)} is in several versions: write VERSION={code}."
            )
        version, node = nodes.popitem()
        found[version] += sources[version].poset.dag.descend(node)
    return found


def _without(column: LinkedColumn, nodes: list[int]) -> LinkedColumn:
    bags, kept = column.bags, ~np.isin(column.bags.items, nodes)
    bags = Ragged.from_pairs(bags.owners[kept], bags.items[kept], bags.length)
    weights = None if column.weights is None else column.weights[kept]
    return replace(column, bags=bags, weights=weights)
