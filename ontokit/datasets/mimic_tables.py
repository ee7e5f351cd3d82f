"""Finding the tables in a folder of MIMIC-III or MIMIC-IV, and reading the small ones."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ontokit.datasets.spreadsheet_cells import read_times, whole_numbers
from ontokit.errors import FileError
from ontokit.io.columns import positions_of
from ontokit.io.files import StrPath, expand_home, refuse_url
from ontokit.io.tables import as_text, find_column, place_of, read_table
from ontokit.util.messages import listing, prefix_errors, quote

EVENT_TABLES = ("chartevents", "labevents", "outputevents")
TABLES = ("patients", "admissions", "icustays", "diagnoses_icd", *EVENT_TABLES)

_ENDINGS = (".parquet", ".csv", ".csv.gz")  # In order of preference: the fastest to read first.


def find_tables(folder: StrPath) -> dict[str, Path]:
    """Find each table's file below a folder, at any depth and in upper or lower case.

    If no file has a table's exact name, one with a suffix, such as ``chartevents_x``, is taken.
    """
    refuse_url(folder)
    top = expand_home(folder)
    if not top.is_dir():
        raise FileError(f"{folder}: no such folder. Give the one that holds MIMIC's tables.")
    walk = os.walk(top, followlinks=True)
    paths = (Path(directory, name) for directory, _, names in walk for name in sorted(names))
    files = [path for path in paths if path.name.lower().endswith(_ENDINGS)]
    found = {}
    for table in TABLES:
        exact = [file for file in files if file.name.lower().partition(".")[0] == table]
        near = exact or [file for file in files if re.match(rf"{table}_", file.name, re.IGNORECASE)]
        if len({(file.parent, file.name.lower().partition(".")[0]) for file in near}) > 1:
            names = listing(str(file.relative_to(top)) for file in near)
            raise FileError(f"{folder}: has several tables {table}: {names}. Keep one.")
        if ranked := [f for ending in _ENDINGS for f in near if f.name.lower().endswith(ending)]:
            found[table] = ranked[0]
    if missing := [table for table in TABLES if table not in found]:
        where = "as .csv, .csv.gz or .parquet, in upper or lower case, here or in a folder below"
        raise FileError(f"{folder}: found no table {', '.join(missing)} ({where}).")
    return found


def read_columns(
    path: Path,
    columns: Sequence[str],
    optional: Sequence[str] = (),
    *,
    date_order: str | None = None,
) -> pd.DataFrame:
    """Read these columns as integers, times or text. They are renamed to the spelling given."""
    table = read_table(path, columns, only=True, also=optional, empty_rows="skip")
    names = [name for name in (*columns, *optional) if positions_of(list(table.columns), name)]
    with prefix_errors(path):
        typed = {
            name: _typed(name, table[find_column(table.columns, name)], date_order)
            for name in names
        }
    return pd.DataFrame(typed, table.index)


def _typed(name: str, column: pd.Series, date_order: str | None) -> pd.Series:
    """Convert a column to the type that its name implies, and check every cell."""
    text = as_text(column)
    if name.startswith("icd"):
        if name.endswith("code") and not all(isinstance(c, str) for c in column.dropna()):
            problem = "holds numbers, which lose zeros. Store it as text"
            raise FileError(f"column {quote(name)} {problem}.")
        return text
    values: pd.Series
    if is_time := name.endswith(("time", "dob")):
        values = read_times(text, date_order)
    elif name.endswith("flag"):
        values = whole_numbers(text.str.lower().replace({"true": "1", "false": "0"}))
        values = values.where(values.isin((0, 1)))
    else:
        values = whole_numbers(text)
    may_be_empty = text.isna() & (name in ("seq_num", "intime"))
    if len(bad := np.flatnonzero(values.isna() & ~may_be_empty)):
        kind = "a time such as 2101-10-20 19:08:00" if is_time else "a whole number"
        expected, cell = "0 or 1" if name.endswith("flag") else kind, text.iloc[bad[0]]
        found = "an empty cell" if pd.isna(cell) else quote(cell)
        raise FileError(f"{place_of(column, int(bad[0]))}: expected {expected}, not {found}.")
    return values if is_time or name == "seq_num" else values.astype(np.int64)
