"""The tables in a folder of MIMIC-III or MIMIC-IV."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ontokit.errors import FileError
from ontokit.io.files import StrPath
from ontokit.io.tables import as_text, find_column, place_of, read_table
from ontokit.util.messages import listing, prefix_errors, quote

TABLES = (
    "patients",
    "admissions",
    "icustays",
    "diagnoses_icd",
    "chartevents",
    "labevents",
    "outputevents",
)

_ENDINGS = (".parquet", ".csv", ".csv.gz")  # Where there are several, the quickest to read.


def find_tables(folder: StrPath) -> dict[str, Path]:
    """Each table's file, at any depth and in any case. ``chartevents_x`` will do if need be."""
    top = Path(os.path.expanduser(folder))  # noqa: PTH111
    if not top.is_dir():
        raise FileError(f"{folder}: no such folder. Give the one that holds MIMIC's tables.")
    files = [
        Path(where, name)
        for where, _, names in os.walk(top, followlinks=True)
        for name in sorted(names)
        if name.lower().endswith(_ENDINGS)
    ]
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
        raise FileError(
            f"{folder}: found no table {', '.join(missing)} (as .csv, .csv.gz or .parquet, in "
            "either case, here or in a folder below)."
        )
    return found


def read_columns(path: Path, columns: Sequence[str], optional: Sequence[str] = ()) -> pd.DataFrame:
    """These columns, by our names for them, as whole numbers, times or text."""
    table = read_table(path, columns, only=True, also=optional)
    typed = {}
    with prefix_errors(path):
        for name in (*columns, *optional):
            try:
                column = table[find_column(table.columns, name)]
            except FileError:
                continue
            typed[name] = _typed(name, column)
    return pd.DataFrame(typed, table.index)


def _typed(name: str, column: pd.Series) -> pd.Series:
    text = as_text(column)
    if name.startswith("icd"):
        if name.endswith("code") and not all(isinstance(c, str) for c in column.dropna()):
            raise FileError(
                f"column {quote(name)} holds numbers, which lose zeros. Store it as text."
            )
        return text
    values: pd.Series
    if is_time := name.endswith(("time", "dob")):
        # In seconds, as MIMIC-III's ages of 300 years overflow nanoseconds.
        values = pd.to_datetime(text, format="ISO8601", errors="coerce").dt.as_unit("s")
        values = values.dt.tz_localize(None)
    else:
        values = pd.to_numeric(text, errors="coerce").astype(float)
        values = values.where(values.isin((0, 1)) if name.endswith("flag") else values % 1 == 0)
    may_be_empty = text.isna() & (name in ("seq_num", "intime"))
    if len(bad := np.flatnonzero(values.isna() & ~may_be_empty)):
        kind = "a time such as 2101-10-20 19:08:00" if is_time else "a whole number"
        cell = text.iloc[bad[0]]
        raise FileError(
            f"{place_of(column, int(bad[0]))}: expected "
            f"{'0 or 1' if name.endswith('flag') else kind}, "
            f"not {'an empty cell' if pd.isna(cell) else quote(cell)}."
        )
    return values if is_time or name == "seq_num" else values.astype(np.int64)
