"""Selecting the first day's readings from a table of events, and parsing their cells in SQL."""

import re
from contextlib import suppress
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa

from ontokit.datasets import mimic_items
from ontokit.datasets.spreadsheet_cells import decimal_mark, read_times
from ontokit.errors import FileError
from ontokit.io.columns import find_column, positions_of
from ontokit.util.messages import warn

# Normalises the spelling of a unit. For sodium, potassium and bicarbonate, 1 mmol is 1 mEq.
_UNIT = """
    CASE regexp_replace(lower(coalesce({0}, '')), '^deg(rees?)?|[^a-z0-9/#%]', '', 'g')
        WHEN 'mmol/l' THEN 'meq/l' WHEN 'cc' THEN 'ml' WHEN 'beats/min' THEN 'bpm'
        WHEN 'celsius' THEN 'c' WHEN 'fahrenheit' THEN 'f'
        ELSE regexp_replace(lower(coalesce({0}, '')), '^deg(rees?)?|[^a-z0-9/#%]', '', 'g')
    END
"""
_NUMERIC = r"^[-+]?[.,]?\d[\d.,\x27\pZ]*([eE][-+]?\d+)?$"
# Parses a number. Text such as ___ is missing, but 3,5 may be a real value, so it is an error.
_NUMBER = """
    CASE WHEN try_cast({0} AS DOUBLE) IS NULL AND regexp_matches({0}, '{1}')
        THEN error('not a plain number') ELSE try_cast({0} AS DOUBLE)
    END
"""
# Gives a number, or a range of two, a decimal point and no separator of thousands.
_WITH_POINT = r"""
    CASE WHEN regexp_matches({0}, '^[-+\d.,\x27\pZeEto]+$')
        THEN replace(regexp_replace({0}, '[{2}\x27\pZ](\d{{3}})', '\1', 'g'), '{1}', '.')
        ELSE {0}
    END
"""
# DuckDB would read 02/01/21 as a date in the year 2.
_IS_ISO = r"(regexp_matches({0}, '^\d{{4}}-[^mM]*$') AND try_cast({0} AS TIMESTAMP) IS NOT NULL)"
_TIME = """
    CASE WHEN {0} IS NULL OR {1} THEN try_cast({0} AS TIMESTAMP) ELSE error('not an ISO time') END
"""
# DuckDB would round 50.971, which is an id with a separator of thousands. A dash is no id.
_ID = r"""
    CASE WHEN NOT contains({0}, '.') AND try_cast({0} AS BIGINT) IS NOT NULL THEN {0}::BIGINT
        WHEN regexp_full_match({0}, '\d{{1,3}}([.,\x27\pZ]\d{{3}})+')
        THEN regexp_replace({0}, '\D', '', 'g')::BIGINT
        WHEN nullif({0}, '-') IS NULL THEN NULL
        ELSE coalesce(try_cast(regexp_replace({0}, ',0$', '') AS BIGINT),
            error('{1} holds ' || {0} || ', not a whole number.'))
    END
"""
_RANGE = r"^\s*(\d+\.?\d*)\s*(?:-|to)\s*(\d+\.?\d*)\s*$"

# The readings of the wanted items that fall in a stay's time window.
_WINDOWED = """
    CREATE OR REPLACE TEMP TABLE windowed AS
    WITH wanted AS (
        SELECT r.*, {subject} AS subject, {stay} AS stay, {text} AS text, {number} AS number,
            {unit} AS unit, {time} AS time,
            coalesce(try_cast(replace({error}, ',', '.') AS DOUBLE) != 0,
                try_cast({error} AS BOOLEAN), false) AS is_error
        FROM events JOIN readings r ON {item} = r.item
    )
    SELECT s.stay_id, w.name, w.item, w.time, w.is_error, w.text,
        if(w.item_unit != '' AND w.unit IN ('', w.item_unit), 'c', w.unit) AS unit,
        w.item_unit = 'f' AS is_fahrenheit, w.above, w.below,
        coalesce(
            w.number,
            try_cast(w.text AS DOUBLE),
            (try_cast(regexp_extract(w.text, $range, 1) AS DOUBLE)
                + try_cast(regexp_extract(w.text, $range, 2) AS DOUBLE)) / 2,
            CASE WHEN list_contains($intubated, w.text) THEN 1 END
        ) AS value,
        w.item_unit != '' AND w.unit NOT IN ('', w.item_unit) AS is_mislabelled
    FROM wanted w JOIN stays s ON w.subject = s.subject_id
    WHERE w.time BETWEEN s.intime - to_hours(w.hours_before) AND s.intime + INTERVAL 24 HOURS
        AND (w.stay IS NULL OR w.stay = s.stay_id)
"""


def select_readings(
    db: duckdb.DuckDBPyConnection, table: str, path: Path, date_order: str | None, header: list[str]
) -> None:
    """Fill the table ``windowed`` from the view ``events``, which has the columns ``header``."""

    def column(*options: str, needed: bool = False) -> str:
        """SQL for the first of these columns that the file has, as trimmed text."""
        name = next((n for n in options if positions_of(header, n)), options[0] if needed else None)
        quoted = name and find_column(header, name).replace('"', '""')
        return f"""nullif(trim(events."{quoted}"::VARCHAR), '')""" if quoted else "NULL::VARCHAR"

    is_output = table == "outputevents"
    number_column = "value" if is_output else "valuenum"
    text, time = column("value", needed=is_output), column("charttime", needed=True)
    number = column(number_column, needed=True)
    parts = {
        "subject": _ID.format(column("subject_id", needed=True), "subject_id"),
        "item": _ID.format(column("itemid", needed=True), "itemid"),
        "time": _TIME.format(time, _IS_ISO.format(time)),
        "stay": _ID.format(column("icustay_id", "stay_id"), "the column of stays"),
        "text": text,
        "number": _NUMBER.format(number, _NUMERIC),
        "unit": _UNIT.format(column("valueuom", needed=True)),
        "error": column("error", "iserror"),
    }
    if table == "chartevents" and not positions_of(header, "value"):
        warn(f"{path}: has no column value, so mingcs cannot tell that a patient is intubated.")
    parameters = {"range": _RANGE, "intubated": list(mimic_items.INTUBATED)}
    with suppress(duckdb.InvalidInputException):  # Raised by error(), so the file is not plain.
        db.execute(_WINDOWED.format(**parts), parameters)
        if not (is_output and _may_be_grouped(_distinct(db, "text", "windowed", "true"))):
            return
    wanted = f"events JOIN readings r ON {parts['item']} = r.item"
    times = _distinct(db, time, "events", f"NOT {_IS_ISO.format(time)}")
    _register_times(db, times, _distinct(db, time, wanted, "true"), date_order)
    parts["time"] = (
        f"coalesce((SELECT parsed FROM times WHERE cell = {time}), try_cast({time} AS TIMESTAMP))"
    )
    numbers = _distinct(db, number, "events", f"regexp_matches({number}, '{_NUMERIC}')")
    is_plain = all(re.fullmatch(r"[-+\d.eE]+", n) and n.count(".") < 2 for n in numbers)
    if not is_plain or (is_output and _may_be_grouped(numbers)):
        mark = decimal_mark(number_column, numbers)
        other = "," if mark == "." else "."
        parts["text"] = _WITH_POINT.format(text, mark, other)
        parts["number"] = f"try_cast({_WITH_POINT.format(number, mark, other)} AS DOUBLE)"
    db.execute(_WINDOWED.format(**parts), parameters)


def _may_be_grouped(volumes: list[str]) -> bool:
    """Whether whole numbers stand beside ones such as 1.200, whose point may mark thousands."""
    pointed = [volume for volume in volumes if "." in volume]
    are_groups = all(re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", volume) for volume in pointed)
    return are_groups and 0 < len(pointed) < len(volumes)


def _distinct(db: duckdb.DuckDBPyConnection, cell: str, rows: str, condition: str) -> list[str]:
    query = (
        f"SELECT DISTINCT {cell} FROM {rows} WHERE {cell} IS NOT NULL AND {condition} ORDER BY 1"
    )
    return [text for (text,) in db.execute(query).fetchall()]


def _register_times(
    db: duckdb.DuckDBPyConnection, texts: list[str], needed: list[str], date_order: str | None
) -> None:
    """Create the table ``times``, with the time that each text stands for."""
    cells = pd.Series(texts, dtype="string", name="charttime")
    is_date = cells.isin(needed) | cells.str.contains(r"\d{4}")  # Not a unit or a footer.
    cells = cells[is_date]
    times = read_times(cells, date_order)
    if len(bad := cells[times.isna() & cells.isin(needed)]):
        raise FileError(f"charttime holds {bad.iloc[0]}, not a time like 2101-10-20 19:08:00.")
    db.register("times", pa.table({"cell": pa.array(cells, pa.string()), "parsed": times}))
