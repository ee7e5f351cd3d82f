"""From GroupEncoder's ``groups`` to the groups, and to a list of their codes for each version."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ontokit.code_sets.review_table import from_table
from ontokit.errors import FileError, OptionError
from ontokit.io.columns import MissingColumnError, header_key, positions_of
from ontokit.io.tables import as_text, find_column, keys_of, place_of, read_table
from ontokit.linking.selection import as_selectors, by_version, nodes_under
from ontokit.linking.table_linker import Version
from ontokit.poset import Poset
from ontokit.poset.name_tables import fold
from ontokit.terminologies.catalogue import TERMINOLOGIES
from ontokit.terminologies.groupers import (
    CODE_PATTERNS,
    GROUPERS,
    CodeList,
    Groups,
    list_for,
    read_grouper,
)
from ontokit.util.arrays import Mask
from ontokit.util.messages import listing, prefix_errors, quote, warn

Definitions = tuple[Groups, dict[Version, CodeList]]
Posets = Mapping[Version, Poset]

AHRQ_CODE = "ICD-10-CM Code"


def define(groups: object, posets: Posets) -> Definitions:
    """Read a built-in grouper, a file or a dict. A version that has no codes there gets no list."""
    if isinstance(groups, str) and groups in GROUPERS:
        return _published(groups, *read_grouper(groups), posets)
    if isinstance(groups, Mapping) and groups:
        return _of_selectors(groups, posets)
    if isinstance(groups, str | os.PathLike) and (Path(groups).suffix or Path(groups).exists()):
        return _of_file(os.fspath(groups), posets)
    raise OptionError(
        f"groups must be one of {listing(GROUPERS)}, a file, or a dict from each group's name to "
        f"its codes, not {quote(groups)}."
    )


def _published(
    name: str, groups: Groups, by_terminology: Mapping[str, CodeList], posets: Posets
) -> Definitions:
    found = {version: list_for(poset, by_terminology) for version, poset in posets.items()}
    if not (lists := {version: codes for version, codes in found.items() if codes}):
        titles = " and ".join(TERMINOLOGIES[terminology].title for terminology in by_terminology)
        raise OptionError(f"{quote(name)} groups {titles}, and the source is something else.")
    return groups, lists


def _of_file(path: str, posets: Posets) -> Definitions:
    """Read the file by the first of ``_LAYOUTS`` whose columns it has."""
    errors = []
    for columns, read in _LAYOUTS:
        try:
            table = read_table(path, columns)
        except MissingColumnError as error:
            errors.append(error)
            continue
        with prefix_errors(path):
            if table.empty:
                raise FileError("the table has a header, but no rows.")
            return read(table, path, posets)
    raise errors[0]


def _of_group_table(table: pd.DataFrame, path: str, posets: Posets) -> Definitions:
    if positions_of(list(table.columns), "rule"):
        raise FileError("for the column 'rule' to count, name the column of codes 'concept'.")
    codes = table[find_column(table.columns, "code")]
    keys_of(codes)  # It refuses empty cells. The codes keep their type, as numbers lose zeros.
    selectors = {name: own.tolist() for name, own in codes.groupby(_names(table), sort=False)}
    return _of_selectors(selectors, posets)


def _of_code_sets(table: pd.DataFrame, path: str, posets: Posets) -> Definitions:
    """What ``CodeSet.save`` wrote, named after its file; or several, with the column ``group``."""
    if None not in posets:
        raise OptionError("a saved code set has no version, so the source must be one hierarchy.")
    has_names = positions_of(list(table.columns), "group")
    names = _names(table) if has_names else np.full(len(table), Path(path).name.partition(".")[0])
    members = {
        name: from_table(posets[None], rows, path).members
        for name, rows in table.groupby(names, sort=False)
    }
    entries: dict[str, tuple[int, ...]] = {}
    for number, nodes in enumerate(members.values()):
        _add(entries, number, posets[None], nodes)
    return Groups([*map(str, members)], [*map(str, members)]), {None: CodeList(entries)}


def _names(table: pd.DataFrame) -> NDArray[Any]:
    """Each row's group."""
    names = [name.strip() for name in keys_of(table[find_column(table.columns, "group")])]
    spellings: dict[str, str] = {}
    for name in dict.fromkeys(names):
        if (first := spellings.setdefault(fold(name), name)) != name:
            warn(f"{quote(first)} and {quote(name)} are two groups. Did you mean one?")
    return np.array(names, object)


def _of_ahrqs_file(table: pd.DataFrame, path: str, posets: Posets) -> Definitions:
    return _published("CCSR", *_ahrqs_ccsr(table), posets)


_LAYOUTS = [
    (["group", "code"], _of_group_table),
    (["concept", "rule"], _of_code_sets),
    ([AHRQ_CODE], _of_ahrqs_file),
]


def _ahrqs_ccsr(table: pd.DataFrame) -> tuple[Groups, dict[str, CodeList]]:
    """The workbook has a row for each category of a code; the CSV has columns 1 to 6, quoted."""
    cells = {header_key(n): as_text(c).fillna("").str.strip("' ") for n, c in table.items()}
    if not (keys := [key for key in cells if re.fullmatch(r"ccsrcategory\d?", key)]):
        raise FileError(f"it has {quote(AHRQ_CODE)}, as AHRQ's CCSR does, but no 'CCSR Category'.")
    codes = cells[header_key(AHRQ_CODE)].str.replace(".", "").str.upper()
    if len(bad := np.flatnonzero(~codes.str.fullmatch(CODE_PATTERNS["icd10cm"]))):
        row = int(bad[0])
        raise FileError(f"{place_of(codes, row)}: {quote(codes.iloc[row])} is no ICD-10-CM code.")
    rows = [
        (code, group, label)
        for key in keys
        for code, group, label in zip(
            codes, cells[key], cells.get(f"{key}description", [""] * len(codes)), strict=True
        )
        if group
    ]
    labels = dict(sorted({group: label for _, group, label in rows}.items()))
    numbers, entries = {group: n for n, group in enumerate(labels)}, dict[str, tuple[int, ...]]()
    for code, group, _ in rows:
        entries[code] = (*entries.get(code, ()), numbers[group])
    listed = CodeList(entries, CODE_PATTERNS["icd10cm"], is_exhaustive=True)
    return Groups(list(labels), list(labels.values())), {"icd10cm": listed}


def _of_selectors(groups: Mapping[Any, Any], posets: Posets) -> Definitions:
    names = list(map(str, groups))
    if len(set(names)) < len(names):
        raise OptionError(f"Two groups have the same name: {listing(groups, 30)}.")
    entries: dict[Version, dict[str, tuple[int, ...]]] = {}
    versions = {str(version): poset for version, poset in posets.items()}
    for number, (name, given) in enumerate(groups.items()):
        with prefix_errors(f"Group {quote(name)}"):
            split: Mapping[Any, list[Any]] = (
                {None: as_selectors(given)} if None in posets else by_version(versions, given)
            )
            if not any(split.values()):
                raise OptionError("it has no codes.")
            for version, own in split.items():
                poset = posets[version]
                _add(entries.setdefault(version, {}), number, poset, nodes_under(poset, own))
    return Groups(names, names), {version: CodeList(ids) for version, ids in entries.items()}


def _add(entries: dict[str, tuple[int, ...]], group: int, poset: Poset, members: Mask) -> None:
    for id_ in poset.names.ids_of(np.flatnonzero(members)):
        entries[id_] = (*entries.get(id_, ()), group)
