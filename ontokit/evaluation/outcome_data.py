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
from ontokit.io.columns import cell_text, header_key, numbers_in
from ontokit.io.tables import as_text, find_column, find_columns, read_table
from ontokit.linking.cells import first_codes
from ontokit.linking.matcher import matcher_for
from ontokit.linking.table_linker import LinkedColumn, LinkedTable, TableLinker, Version
from ontokit.linking.versions import versioned, warn_of_versions
from ontokit.terminologies.catalogue import VERSION_COLUMN
from ontokit.util.arrays import Floats, Ints, Ragged
from ontokit.util.messages import collect_warnings, listing, plural, prefix_errors, quote, warn

COHORT = ("diagnoses", "primary_diagnosis", "hospital_expire_flag")
_EVENTS = [("0", "1"), ("false", "true"), ("no", "yes"), ("n", "y")]


@dataclass(frozen=True)
class OutcomeColumns:
    """The names of the table's columns, by their role."""

    codes: Sequence[str]
    primary: str | None
    numeric: Sequence[str]
    target: str | None
    version: str | None


@dataclass(frozen=True)
class OutcomeData:
    """The rows to evaluate on. ``codes`` has the main codes ("single") and all codes ("multi")."""

    numeric: Floats
    y: Ints
    sources: Mapping[Version, Any]
    codes: dict[str, LinkedTable]


def read_data(
    source: object,
    given: Any,
    columns: OutcomeColumns,
    positive: object,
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
        _warn_of_repeats(table)
        table, y = _outcomes(table, str(columns.target), positive)
        numbers = [numbers_in(table[column]) for column in columns.numeric]
        numeric = np.column_stack(numbers) if numbers else np.empty((len(table), 0))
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
        setting: replace(linked, columns=[_without(c, excluded[c.version]) for c in kept])
        for setting, linked, kept in (("single", single, single.columns), ("multi", multi, used))
    }
    return OutcomeData(numeric, y, sources, codes)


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
        raise OptionError("Name the columns of codes (--column) and the outcome (--target).")
    version = given.version or (VERSION_COLUMN if is_versioned else None)
    found = OutcomeColumns(
        find_columns(header, codes),
        primary and find_column(header, primary),
        find_columns(header, numeric),
        find_column(header, target),
        version and find_column(header, version),
    )
    if found.target in (*found.codes, *found.numeric, found.primary):
        raise OptionError(f"{quote(found.target)} is the outcome, and so cannot be a feature.")
    return found


def _warn_of_repeats(table: pd.DataFrame) -> None:
    for name, column in table.items():
        is_person = re.fullmatch(r"(subject|patient|person|member)(id|nbr)?|mrn", header_key(name))
        if is_person and (repeats := int(as_text(column).dropna().duplicated().sum())):
            warn(
                f"Column {quote(name)} repeats in {plural(repeats, 'row')}. A person on both sides "
                "of a split makes every figure too optimistic: keep one row for each."
            )


def _outcomes(table: pd.DataFrame, target: str, positive: object) -> tuple[pd.DataFrame, Ints]:
    """The rows that have an outcome, and for each 1 if it is the event, or else 0."""

    def normalised(text: str) -> str:
        return text.strip().casefold().removesuffix(".0")

    values = as_text(table[target]).fillna("").astype(object).map(normalised)
    if (blank := values.isin(["", "na", "nan", "null", "n/a"])).any():
        warn(f"Left out {plural(int(blank.sum()), 'row')} with no {target}.")
        table, values = table[~blank.to_numpy()], values[~blank.to_numpy()]
    distinct = sorted(set(values))
    if positive is None:
        positive = next((yes for no, yes in _EVENTS if {no, yes} >= set(distinct)), None)
    event = None if positive is None else normalised(cell_text(positive))
    if len(distinct) < 2 or event not in distinct:
        raise FileError(
            f"column {quote(target)} holds {listing(distinct, 8) or 'nothing'}. It needs rows with "
            "and without the event: 1 and 0, or the value that --positive names."
        )
    if len(others := [v for v in distinct if v != event]) > 1:
        warn(f"Column {quote(target)}: all of {listing(others, 10)} count as no event.")
    return table, (values == event).to_numpy().astype(np.int64)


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
    return replace(column, bags=Ragged.from_pairs(bags.owners[kept], bags.items[kept], bags.length))
