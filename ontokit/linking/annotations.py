"""Which terms each entity has: from a table, a GAF file, or HPO's phenotype.hpoa."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ontokit.errors import FileError, OptionError
from ontokit.io.encoding import decode
from ontokit.io.files import StrPath
from ontokit.io.tables import as_text, find_column, find_columns, keys_of, place_of
from ontokit.io.tables.columns import places_of
from ontokit.io.tables.reading import parse_table, table_bytes
from ontokit.linking.cells import ON_UNMATCHED, link_cells
from ontokit.linking.dictionary import ONE_VERSION, warn_of_versions
from ontokit.poset import HasPoset, Poset, poset_of
from ontokit.util.checks import check_choice
from ontokit.util.messages import listing, plural, prefix_errors, quote, warn

GAF_COLUMNS = {"database": 0, "id": 1, "qualifier": 3, "term": 4, "aspect": 8}
MIN_GAF_WIDTH = 15

# 0/12, 0%, or HPO's own term for "excluded".
_NEVER = r"0+(\.0*)?\s*(%|/\s*\d+)?|HP:0040285"
ABSENCE_COLUMNS = {"qualifier": "negated", "frequency": "zero-frequency"}
_NEGATED = r"(?:^|\|)\s*NOT\b"


def read_annotations(
    path: StrPath,
    source: Poset | HasPoset | None = None,
    *,
    group_by: str | None = None,
    column: str | Sequence[str] | None = None,
    database: str | Iterable[str] | None = None,
    aspect: str | Iterable[str] | None = None,
    on_unmatched: str = "error",
) -> dict[str, list[str]]:
    """Read ``{entity: [terms]}``, for ``Similarity(annotations=)``, ``set_matrix`` and ``index``.

    Rows that say a term is absent (a NOT qualifier, or a frequency of zero) are dropped, with a
    warning that counts them. An entity that is left with no term has an empty list.

    Parameters
    ----------
    path
        A GAF file, phenotype.hpoa, or any table; plain or compressed.
    source
        If given, terms are linked to its ids as the encoder does it, so ``4280`` works. Terms
        outside the chosen root are left out, and ``on_unmatched`` is as for the encoder.
    group_by, column
        A table's column of entities and its columns of terms. With two columns, they default to
        the first and the second.
    database, aspect
        Keep only these, such as ``"OMIM"`` and ``"P"``. In a table, the database is an entity's
        prefix, and the aspect is the column of that name.
    """
    check_choice("on_unmatched", on_unmatched, ON_UNMATCHED)
    if not isinstance(path, str | os.PathLike):
        raise OptionError("Give a path. For a DataFrame, use frame.groupby(key)[column].agg(list).")
    columns = [column] if isinstance(column, str) else list(column or ())
    name, data, sheet = table_bytes(path)
    table, key, terms = _read(name, data, sheet, group_by, columns)
    with prefix_errors(name):
        if table.empty:
            raise FileError("holds no annotation.")
        keys = keys_of(table[key])
        kept = _wanted("database", keys.str.partition(":")[0], database)
        if aspect is not None:
            kept &= _wanted("aspect", as_text(table[find_column(table.columns, "aspect")]), aspect)
        table, keys = table[kept], keys[kept]
        groups, entities = pd.factorize(keys)
        present = ~absent_rows(name, table)
        cells = table.loc[present, terms]
        if source is None:
            lists = _as_written(cells, groups[present], len(entities))
        else:
            warn_of_versions(table, terms, ONE_VERSION)
            lists = linked_lists(poset_of(source), cells, groups[present], on_unmatched)
    return {entity: lists[n] if n < len(lists) else [] for n, entity in enumerate(entities)}


def _read(
    name: str, data: bytes, sheet: str | None, key: str | None, columns: list[str]
) -> tuple[pd.DataFrame, str, list[str]]:
    """The table, its column of entities, and its columns of terms."""
    head = data[:8192].replace(b"\0", b"")
    if re.search(rb"(?m)!gaf-version|^(?:[^\t\n]*\t){4}GO:\d{7}(?:\t[^\t\n]*){10}", head):
        return _read_gaf(name, data), "entity", ["term"]
    if not key and not columns and re.search(rb"(?im)^#?database_?id\t.*\thpo_id\t", head):
        key, columns = "database_id", ["hpo_id"]
    table = parse_table(name, data, [*columns, *([key] if key else [])], sheet=sheet)
    with prefix_errors(name):
        header = list(table.columns)
        terms = find_columns(header, columns)
        others = [
            c for c in header if c not in terms and (not key or c != find_column(header, key))
        ]
        if len(others) != (not key) + (not columns) and not (key and columns):
            raise FileError(
                f"cannot tell which of {listing(header, 30)} hold the entities and the terms. "
                "Keep just those two, or pass group_by= and column= (flags of nearest-sets)."
            )
        if not columns and re.search(r"\d{3}", others[-1]):
            raise FileError(
                f"the first row, {listing(header)}, looks like data. Put a header above it."
            )
        return table, find_column(header, key) if key else others[0], terms or others[-1:]


def _read_gaf(name: str, data: bytes) -> pd.DataFrame:
    rows, numbers = [], []
    for number, line in enumerate(decode(name, data).split("\n"), 1):
        if line.strip() and not line.startswith("!"):
            cells = line.split("\t")
            if len(cells) < MIN_GAF_WIDTH:
                raise FileError(
                    f"{name}: line {number}: {len(cells)} cells, and GAF has at least "
                    f"{MIN_GAF_WIDTH}."
                )
            rows.append([cells[place].strip() or None for place in GAF_COLUMNS.values()])
            numbers.append(number)
    table = pd.DataFrame(rows, pd.Index(numbers, name="line"), list(GAF_COLUMNS), dtype="string")
    return table.assign(entity=table["database"] + ":" + table["id"])


def _wanted(option: str, values: pd.Series, chosen: str | Iterable[str] | None) -> Any:
    if chosen is None:
        return np.ones(len(values), bool)
    names = [str(name).upper() for name in ([chosen] if isinstance(chosen, str) else chosen)]
    values = values.fillna("").str.upper()
    if unknown := set(names).difference(values.unique()):
        raise OptionError(
            f"no row has the {option} {listing(unknown)}. There are {listing(values.unique(), 10)}."
        )
    return values.isin(names).to_numpy(bool, copy=True)


def absent_rows(name: str, table: pd.DataFrame) -> Any:
    absent, header = np.zeros(len(table), bool), list(table.columns)
    for title, reason in ABSENCE_COLUMNS.items():
        for place in places_of(header, title):
            cells = as_text(table.iloc[:, place]).fillna("").str
            found = (
                cells.contains(_NEGATED, case=False)
                if title == "qualifier"
                else cells.fullmatch(_NEVER)
            )
            if count := int((found.to_numpy(bool) & ~absent).sum()):
                warn(
                    f"{name}: dropped {plural(count, f'{reason} row')}, which say that a term is "
                    "absent."
                )
            absent |= found.to_numpy(bool)
    return absent


def _as_written(cells: pd.DataFrame, groups: Any, count: int) -> list[list[str]]:
    sets: list[dict[str, None]] = [{} for _ in range(count)]
    for _, column in cells.items():
        is_filled = column.notna().tolist()
        for row, (group, cell) in enumerate(zip(groups.tolist(), column.tolist(), strict=True)):
            if isinstance(cell, str):
                sets[group] |= dict.fromkeys(filter(None, map(str.strip, re.split("[|;]", cell))))
            elif is_filled[row]:
                raise FileError(
                    f"{place_of(column, row)}: {quote(cell)} is not text. Pass the ontology, to "
                    "link it."
                )
    return list(map(list, sets))


def linked_lists(
    poset: Poset, cells: pd.DataFrame, groups: Any, on_unmatched: str
) -> list[list[str]]:
    if cells.empty:
        return []
    columns = [column for _, column in cells.items()]
    options = {"pool": True, "restore_zeros": False, "is_batch": False, "skip_outside": True}
    linked = link_cells(
        poset, columns, groups=groups, on_unmatched=on_unmatched, delimiter=None, **options
    )
    ids, (lists,) = poset.names.ids, linked.bags
    return [[ids[node] for node in lists.row(n).tolist()] for n in range(lists.length)]


def terms_in(poset: Poset, texts: Sequence[str], on_unmatched: str) -> list[str]:
    """The ids of the terms in some strings, each of which may hold several."""
    cells = pd.DataFrame({"query": texts}, pd.RangeIndex(1, len(texts) + 1, name="--query"))
    terms = linked_lists(poset, cells, np.zeros(len(texts), int), on_unmatched)[0]
    if not terms:
        raise OptionError("The query has no term in the hierarchy.")
    return terms
