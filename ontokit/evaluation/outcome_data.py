"""A table of codes, numbers and an outcome, checked and linked. Nothing here learns from it."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ontokit.datasets.mimic_items import FEATURES
from ontokit.embedding.encoder import HierarchyEncoder
from ontokit.embedding.space import Space
from ontokit.errors import FileError, OptionError
from ontokit.io.tables import as_text, find_column, find_columns, read_table
from ontokit.io.tables.columns import cell_text, header_key, numbers_in
from ontokit.linking.cells import first_codes
from ontokit.linking.dictionary import warn_of_versions
from ontokit.linking.matcher import matcher_for
from ontokit.linking.versions import versioned
from ontokit.terminologies.catalogue import VERSION_COLUMN
from ontokit.util.arrays import Floats, Ints, Ragged
from ontokit.util.messages import collect_warnings, listing, plural, prefix_errors, quote, warn

COHORT = ("diagnoses", "primary_diagnosis", "hospital_expire_flag")
_EVENTS = [("0", "1"), ("false", "true"), ("no", "yes"), ("n", "y")]


@dataclass(frozen=True)
class Columns:
    codes: Sequence[str]
    primary: str | None
    numeric: Sequence[str]
    target: str | None
    version: str | None


@dataclass(frozen=True)
class Data:
    """``bags`` has, for "single" and "multi", each row's concepts in each of the spaces."""

    numeric: Floats
    y: Ints
    spaces: Sequence[Space]
    bags: dict[str, list[Ragged]]


def read_data(
    source: object,
    given: Any,
    columns: Columns,
    positive: object,
    exclude: Sequence[str],
    **linking: Any,
) -> Data:
    table, name = _table(given, columns)
    with prefix_errors(name):
        linking["on_unmatched"] = linking["on_unmatched"] or (
            "ancestor" if set(COHORT) <= set(table.columns) else "error"
        )
        columns = _found(list(table.columns), columns, versioned(source) is not None)
        if not columns.version:
            warn_of_versions(table, columns.codes)
        _warn_of_repeats(table)
        table, y = _outcomes(table, str(columns.target), positive)
        numbers = [numbers_in(table[column]) for column in columns.numeric]
        numeric = np.column_stack(numbers) if numbers else np.empty((len(table), 0))
        versions = [columns.version] if columns.version else []
        linker = HierarchyEncoder(source, pool=True, version_column=columns.version, **linking)
        codes = table[
            [*dict.fromkeys([*columns.codes, *filter(None, [columns.primary])]), *versions]
        ]
        multi = linker._fit(codes).bags
        model, first = linker._model, table[columns.primary or columns.codes[0]]
        primary = table[versions].assign(
            **{str(first.name): first_codes(first, model.known[0].sim.poset)}
        )
        with collect_warnings():  # These codes are among the others, which have had their warnings.
            single = linker._reader().read(model.known, model.spaces, primary, pool=True).bags
    bags = {"single": single, "multi": multi}
    if exclude:
        nodes = _excluded(model.spaces, exclude)
        bags = {kind: list(map(_without, lists, nodes)) for kind, lists in bags.items()}
    return Data(numeric, y, model.spaces, bags)


def _table(given: Any, columns: Columns) -> tuple[pd.DataFrame, str]:
    if isinstance(given, pd.DataFrame):
        return given.rename(columns=str), "The table"
    if not isinstance(given, str | os.PathLike):
        raise OptionError(f"table must be a DataFrame, a file or a folder, not {quote(given)}.")
    if os.path.isdir(os.path.expanduser(given)):  # noqa: PTH111, PTH112
        from ontokit.datasets.cohort import mimic_cohort

        return mimic_cohort(given), str(given)
    return read_table(given, [*columns.codes, *filter(None, [columns.target])]), str(given)


def _found(header: list[str], given: Columns, is_versioned: bool) -> Columns:
    """A cohort needs no names."""
    codes, primary, numeric, target = given.codes, given.primary, given.numeric, given.target
    if set(COHORT) <= set(header):
        numeric, target = numeric or [f for f in FEATURES if f in header], target or COHORT[2]
        codes, primary = codes or COHORT[:1], primary or (None if codes else COHORT[1])
    if not codes or not target:
        raise OptionError("Name the columns of codes (--column) and the outcome (--target).")
    version = given.version or (VERSION_COLUMN if is_versioned else None)
    found = Columns(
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
                "of a split makes every figure too good: keep one row for each."
            )


def _outcomes(table: pd.DataFrame, target: str, positive: object) -> tuple[pd.DataFrame, Ints]:
    def plain(text: str) -> str:
        return text.strip().casefold().removesuffix(".0")

    values = as_text(table[target]).fillna("").astype(object).map(plain)
    if (blank := values.isin(["", "na", "nan", "null", "n/a"])).any():
        warn(f"Left out {plural(int(blank.sum()), 'row')} with no {target}.")
        table, values = table[~blank.to_numpy()], values[~blank.to_numpy()]
    distinct = sorted(set(values))
    if positive is None:
        positive = next((yes for no, yes in _EVENTS if {no, yes} >= set(distinct)), None)
    if positive is None or len(distinct) < 2 or plain(cell_text(positive)) not in distinct:
        raise FileError(
            f"column {quote(target)} holds {listing(distinct, 8) or 'nothing'}. It needs rows with "
            "and without the event: 1 and 0, or the value that --positive names."
        )
    if len(others := [v for v in distinct if v != plain(cell_text(positive))]) > 1:
        warn(f"Column {quote(target)}: all of {listing(others, 10)} count as no event.")
    return table, (values == plain(cell_text(positive))).to_numpy().astype(np.int64)


def _excluded(spaces: Sequence[Space], codes: Sequence[str]) -> list[list[int]]:
    """For each space, these codes and all below them. ``10=Z51.5`` names a version."""
    found: list[list[int]] = [[] for _ in spaces]
    for given in codes:
        version, _, code = given.rpartition("=")
        nodes = [
            matcher_for(s.sim.poset).by_code(code).position if version in ("", s.version) else -1
            for s in spaces
        ]
        if sum(node >= 0 for node in nodes) != 1:
            cause = (
                "is no code of a version with features"
                if max(nodes) < 0
                else f"is in several versions: write VERSION={code}"
            )
            raise OptionError(f"exclude: {quote(given)} {cause}.")
        place = int(np.argmax(nodes))
        found[place] += spaces[place].sim.poset.dag.descend(nodes[place])
    return found


def _without(lists: Ragged, nodes: list[int]) -> Ragged:
    kept = ~np.isin(lists.items, nodes)
    return Ragged.from_pairs(lists.owners[kept], lists.items[kept], lists.length)
