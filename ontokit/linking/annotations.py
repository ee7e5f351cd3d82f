"""Reading the terms of each entity from a table, a GAF file, or HPO's phenotype.hpoa."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ontokit.errors import FileError, OptionError
from ontokit.io.columns import positions_of
from ontokit.io.encoding import decode
from ontokit.io.files import StrPath
from ontokit.io.tables import as_text, find_column, find_columns, keys_of, place_of
from ontokit.io.tables.reading import parse_table, table_bytes
from ontokit.linking.cells import ON_UNMATCHED, link_cells
from ontokit.linking.concept_tables import missing_header
from ontokit.linking.versions import ONE_VERSION, warn_of_versions
from ontokit.poset import HasPoset, Poset, poset_of
from ontokit.util.checks import check_choice
from ontokit.util.messages import listing, plural, prefix_errors, quote, warn

GAF_COLUMNS = {"database": 0, "id": 1, "qualifier": 3, "term": 4, "aspect": 8}
MIN_GAF_WIDTH = 15

# A frequency of zero: 0/12, 0%, or HPO's own term for "excluded".
_ZERO_FREQUENCY = r"0+(\.0*)?\s*(%|/\s*\d+)?|HP:0040285"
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
        If given, terms are linked to its ids as in the encoder, so ``4280`` works. Terms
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
        kept = _rows_with("database", keys.str.partition(":")[0], database)
        if aspect is not None:
            aspects = as_text(table[find_column(table.columns, "aspect")])
            kept &= _rows_with("aspect", aspects, aspect)
        table, keys = table[kept], keys[kept]
        groups, entities = pd.factorize(keys)
        present = ~absent_rows(name, table)
        cells = table.loc[present, terms]
        if source is None:
            lists = _unlinked_lists(cells, groups[present], len(entities))
        else:
            warn_of_versions(table, terms, ONE_VERSION)
            lists = linked_lists(poset_of(source), cells, groups[present], on_unmatched)
    return {entity: lists[n] if n < len(lists) else [] for n, entity in enumerate(entities)}


def _read(
    name: str, data: bytes, sheet: str | None, key: str | None, columns: list[str]
) -> tuple[pd.DataFrame, str, list[str]]:
    """Parse the file. Returns the table, its column of entities, and its columns of terms."""
    head = data[:8192].replace(b"\0", b"")
    if re.search(rb"(?m)!gaf-version|^(?:[^\t\n]*\t){4}GO:\d{7}(?:\t[^\t\n]*){10}", head):
        return _read_gaf(name, data), "entity", ["term"]
    if not key and not columns and re.search(rb"(?im)^#?database_?id\t.*\thpo_id\t", head):
        key, columns = "database_id", ["hpo_id"]
    table = parse_table(name, data, [*columns, *([key] if key else [])], sheet=sheet)
    with prefix_errors(name):
        header = list(table.columns)
        terms = find_columns(header, columns)
        key = find_column(header, key) if key else None
        others = [name for name in header if name not in terms and name != key]
        unnamed = [bool(key), bool(columns)].count(False)
        if unnamed and len(others) != unnamed:
            raise FileError(
                f"cannot tell which of {listing(header, 30)} hold the entities and the terms. "
                "Keep just those two, or pass group_by= and column= (flags of nearest-sets)."
            )
        if not columns and re.search(r"\d{3}", others[-1]):
            raise missing_header(header)
        return table, key or others[0], terms or others[-1:]


def _read_gaf(name: str, data: bytes) -> pd.DataFrame:
    rows, numbers = [], []
    for number, line in enumerate(decode(name, data).split("\n"), 1):
        if line.strip() and not line.startswith("!"):
            cells = line.split("\t")
            if len(cells) < MIN_GAF_WIDTH:
                problem = f"{len(cells)} cells, but GAF has at least {MIN_GAF_WIDTH}"
                raise FileError(f"{name}: line {number}: {problem}.")
            rows.append([cells[position].strip() or None for position in GAF_COLUMNS.values()])
            numbers.append(number)
    table = pd.DataFrame(rows, pd.Index(numbers, name="line"), list(GAF_COLUMNS), dtype="string")
    return table.assign(entity=table["database"] + ":" + table["id"])


def _rows_with(option: str, values: pd.Series, chosen: str | Iterable[str] | None) -> Any:
    """A mask of the rows whose value is among ``chosen``, ignoring case. None selects all."""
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
    """A mask of the rows that say a term is absent. Warns of how many there are."""
    absent, header = np.zeros(len(table), bool), list(table.columns)
    for title, reason in ABSENCE_COLUMNS.items():
        for position in positions_of(header, title):
            cells = as_text(table.iloc[:, position]).fillna("").str
            if title == "qualifier":
                found = cells.contains(_NEGATED, case=False).to_numpy(bool)
            else:
                found = cells.fullmatch(_ZERO_FREQUENCY).to_numpy(bool)
            if count := int((found & ~absent).sum()):
                rows = plural(count, f"{reason} row")
                warn(f"{name}: dropped {rows}, which say that a term is absent.")
            absent |= found
    return absent


def _unlinked_lists(cells: pd.DataFrame, groups: Any, count: int) -> list[list[str]]:
    """Each group's distinct terms as written, with cells split at ``|`` and ``;``."""
    sets: list[dict[str, None]] = [{} for _ in range(count)]
    for _, column in cells.items():
        is_filled = column.notna().tolist()
        for row, (group, cell) in enumerate(zip(groups.tolist(), column.tolist(), strict=True)):
            if isinstance(cell, str):
                sets[group] |= dict.fromkeys(filter(None, map(str.strip, re.split("[|;]", cell))))
            elif is_filled[row]:
                problem = f"{place_of(column, row)}: {quote(cell)} is not text"
                raise FileError(f"{problem}. Pass the ontology, to link it.")
    return list(map(list, sets))


def linked_lists(
    poset: Poset, cells: pd.DataFrame, groups: Any, on_unmatched: str
) -> list[list[str]]:
    """The ids of each group's concepts. ``groups`` has the group number of each row."""
    if cells.empty:
        return []
    columns = [column for _, column in cells.items()]
    options: Any = {"pool": True, "groups": groups, "skip_outside": True}
    linked = link_cells(poset, columns, on_unmatched=on_unmatched, **options)
    linked.summary.warn()
    ids, (lists,) = poset.names.ids, linked.bags
    return [[ids[node] for node in lists.row(n).tolist()] for n in range(lists.length)]


def terms_in(poset: Poset, texts: Sequence[str], on_unmatched: str) -> list[str]:
    """The concept ids in the strings of a query. Each string may hold several terms."""
    cells = pd.DataFrame({"query": texts}, pd.RangeIndex(1, len(texts) + 1, name="--query"))
    terms = linked_lists(poset, cells, np.zeros(len(texts), int), on_unmatched)[0]
    if not terms:
        raise OptionError("The query has no term in the hierarchy.")
    return terms
