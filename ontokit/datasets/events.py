"""The features of an ICU stay's first 24 hours, computed in DuckDB from the tables of events."""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa

from ontokit.datasets import mimic_items
from ontokit.datasets.event_files import scan
from ontokit.datasets.event_rows import select_readings
from ontokit.datasets.mimic_items import Measurement
from ontokit.errors import FileError
from ontokit.util.messages import listing, quote, warn

MEMORY_LIMIT = "1GB"
COMMON_SHARE = 0.9  # The share of a feature's readings that must be in one unit.

Step = dict[str, Any]  # One filter's effect on a table: see ``add_step``.

_CREATE_AVERAGED = """
    CREATE TEMP TABLE averaged
    (stay_id BIGINT, name VARCHAR, time TIMESTAMP, value DOUBLE, is_intubated BOOLEAN)
"""
# The commonest unit of each feature. Readings in Fahrenheit already count as Celsius here.
_UNITS = """
    CREATE OR REPLACE TEMP TABLE units AS
    SELECT name, arg_max(unit, n) AS unit, max(n) / sum(n) AS share FROM (
        SELECT name, unit, count(*) AS n FROM windowed
        WHERE unit != '' AND NOT is_mislabelled GROUP BY ALL
    ) GROUP BY name
"""
_AVERAGED = """
    INSERT INTO averaged
    SELECT stay_id, name, time,
        avg(if(is_fahrenheit, (value - 32) / 1.8, if(item = $irrigant, -value, value))),
        bool_or(coalesce(list_contains($intubated, text), false))
    FROM windowed
    GROUP BY stay_id, name, time, CASE WHEN name = 'urineoutput' THEN item END
"""
_EXTREMES = """
    SELECT stay_id, name, min(value) AS low, max(value) AS high, fsum(value) AS total
    FROM averaged GROUP BY ALL
"""
# The lowest Glasgow Coma Scale total. An intubated patient counts as 15, as in mimic-code.
_GCS = f"""
    WITH charted AS (
        SELECT stay_id, time,
            max(value) FILTER (name = 'gcs_eye') AS eye,
            max(value) FILTER (name = 'gcs_motor') AS motor,
            max(CASE WHEN is_intubated THEN 0 ELSE value END) FILTER (name = 'gcs_verbal') AS verbal
        FROM averaged WHERE name LIKE 'gcs%' GROUP BY ALL
    ), carried AS (
        SELECT stay_id,
            last_value(eye IGNORE NULLS) OVER recent AS eye,
            last_value(motor IGNORE NULLS) OVER recent AS motor,
            last_value(verbal IGNORE NULLS) OVER recent AS verbal
        FROM charted WINDOW recent AS (
            PARTITION BY stay_id ORDER BY time
            RANGE INTERVAL {mimic_items.GCS_HOURS} HOURS PRECEDING
        )
    )
    SELECT stay_id, min(CASE WHEN verbal = 0 THEN 15
        ELSE coalesce(eye, 4) + coalesce(verbal, 5) + coalesce(motor, 6) END) AS mingcs
    FROM carried GROUP BY stay_id
"""


def add_step(steps: list[Step], table: str, name: str, left: int) -> None:
    """Record that ``left`` rows of a table remain after a step, and how many the step removed."""
    before = steps[-1]["left"] if steps and steps[-1]["table"] == table else left
    steps.append({"table": table, "step": name, "removed": before - left, "left": left})


def first_day(
    files: dict[str, Path],
    stays: pd.DataFrame,
    readings: Sequence[Measurement],
    steps: list[Step],
    date_order: str | None,
) -> pd.DataFrame:
    """The first day's features, indexed by ``stay_id``. Each filter is recorded in ``steps``."""
    settings: dict[str, Any] = {"memory_limit": MEMORY_LIMIT, "preserve_insertion_order": False}
    settings["autoinstall_known_extensions"] = False
    with (
        tempfile.TemporaryDirectory() as scratch,
        duckdb.connect(config=settings | {"temp_directory": scratch}) as db,
    ):
        db.execute("SET enable_progress_bar = false")
        db.register("stays", pa.table(stays[["subject_id", "stay_id", "intime"]]))
        db.execute(_CREATE_AVERAGED)
        for table in dict.fromkeys(reading.table for reading in readings):
            _scan(db, table, files[table], [r for r in readings if r.table == table], date_order)
            _clean(db, table, steps)
        extremes, gcs = db.execute(_EXTREMES).df(), db.execute(_GCS).df()
    features = {"mingcs": gcs.set_index("stay_id")["mingcs"]}
    for name, rows in extremes.set_index("stay_id").groupby("name"):
        features |= {f"{name}_min": rows["low"], f"{name}_max": rows["high"]}
        features[str(name)] = rows["total"]
    frame = pd.DataFrame(features).reindex(
        index=stays["stay_id"], columns=list(mimic_items.FEATURES)
    )
    if empty := [name for name in frame.columns if frame[name].isna().all()]:
        warn(f"No stay has a value for {listing(empty, 18)}.")
    return frame.astype(float).round(6)  # Parallel sums vary in their last bits.


def _scan(
    db: duckdb.DuckDBPyConnection,
    table: str,
    path: Path,
    readings: list[Measurement],
    date_order: str | None,
) -> None:
    """Fill the table ``windowed`` with these readings from one file of events."""
    rows = [r._asdict() | {"item": i, "item_unit": r.unit} for r in readings for i in r.items]
    db.register("readings", pa.Table.from_pylist(rows).drop_columns(["table", "items", "unit"]))
    scan(db, path, partial(select_readings, db, table, path, date_order))


def _clean(db: duckdb.DuckDBPyConnection, table: str, steps: list[Step]) -> None:
    """Delete the invalid readings from ``windowed``, and add the rest to ``averaged``."""

    def count(query: str, parameters: object = None) -> int:
        return int(db.execute(query, parameters).fetchall()[0][0])

    def remove(step: str, condition: str) -> None:
        removed = count(f"DELETE FROM windowed WHERE {condition}")
        add_step(steps, table, step, steps[-1]["left"] - removed)

    total = count("SELECT count(*) FROM windowed")
    add_step(steps, table, "readings of the features in the first day", total)
    remove("marked as an error", "is_error")
    remove("with no number", "value IS NULL OR NOT isfinite(value)")
    db.execute(_UNITS)
    for name, unit, share in db.execute("FROM units").fetchall():
        if share < COMMON_SHARE:
            raise FileError(
                f"{table}: only {share:.0%} of the readings of {name} are in its commonest unit, "
                f"{quote(unit)}, and the rule needs {COMMON_SHARE:.0%}. Convert them to one unit."
            )
    # A reading with no unit is taken to be in its item's usual unit.
    usual = "(SELECT unit FROM units WHERE units.name = windowed.name)"
    remove("in a unit other than that of 90%", f"is_mislabelled OR unit NOT IN ('', {usual})")
    remove("outside the valid range", "value <= above OR value >= below")
    parameters = {"irrigant": mimic_items.IRRIGANT_IN, "intubated": list(mimic_items.INTUBATED)}
    add_step(steps, table, "averaged with another at the same time", count(_AVERAGED, parameters))
