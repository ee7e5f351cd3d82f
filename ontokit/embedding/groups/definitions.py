"""From GroupEncoder's ``groups`` to the groups, and to a list of their codes for each version."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ontokit.errors import FileError, OntokitError, OptionError
from ontokit.io.columns import header_key
from ontokit.io.tables import as_text, find_column, keys_of, place_of, read_table
from ontokit.linking.selection import as_selectors, by_version, nodes_under
from ontokit.linking.table_linker import Version
from ontokit.poset import Poset
from ontokit.terminologies.catalogue import TERMINOLOGIES
from ontokit.terminologies.groupers import (
    CODE_PATTERNS,
    GROUPERS,
    CodeList,
    Groups,
    list_for,
    read_grouper,
)
from ontokit.util.messages import listing, prefix_errors, quote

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
    """A table with the columns ``group`` and ``code``, or else AHRQ's file of the CCSR."""
    is_ahrqs = False
    try:
        table = read_table(path, ["group", "code"], only=True)
    except OntokitError as error:
        try:
            table, is_ahrqs = read_table(path, [AHRQ_CODE]), True
        except OntokitError:
            raise error from None
    with prefix_errors(path):
        if table.empty:
            raise FileError("the table has a header, but no rows.")
        if is_ahrqs:
            return _published("CCSR", *_ahrqs_ccsr(table), posets)
        names, codes = (table[find_column(table.columns, role)] for role in ("group", "code"))
        keys_of(codes)  # It refuses empty cells. The codes keep their type, as numbers lose zeros.
        selectors: dict[str, list[Any]] = {}
        for name, code in zip(keys_of(names), codes, strict=True):
            selectors.setdefault(name.strip(), []).append(code)
        return _of_selectors(selectors, posets)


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
                poset, ids = posets[version], entries.setdefault(version, {})
                for id_ in poset.names.ids_of(np.flatnonzero(nodes_under(poset, own))):
                    ids[id_] = (*ids.get(id_, ()), number)
    return Groups(names, names), {version: CodeList(ids) for version, ids in entries.items()}
