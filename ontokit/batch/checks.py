"""Checks of a whole data set, which no one part could make."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pandas as pd

from ontokit.batch.grouping import KEY, read_group, regrouped
from ontokit.batch.job import Job, computed
from ontokit.errors import FileError
from ontokit.io.parquet_folders import DataSet, Part
from ontokit.io.tables import as_text
from ontokit.io.tables.columns import places_of
from ontokit.linking.dictionary import warn_of_versions
from ontokit.terminologies.catalogue import VERSION_COLUMN
from ontokit.util.messages import quote


def check_versions(client: Any, table: DataSet, columns: list[str], remedy: str) -> None:
    from dask import delayed

    for name in (table.header[place] for place in places_of(table.header, VERSION_COLUMN)):
        parts = [part for part in table.parts if table.has(part.path, name)]
        tasks = [delayed(_values)(delayed(part, traverse=False), name) for part in parts]
        values = [value for own in computed(client, tasks, "Checking versions") for value in own]
        warn_of_versions(pd.DataFrame({name: values}), columns, remedy)


def _values(part: Part, column: str) -> list[str]:
    return list(as_text(part.read([column])[column]).dropna().unique())


def check_distinct(client: Any, job: Job, table: DataSet, key: str) -> None:
    from dask import delayed

    files = regrouped(client, job, "ids", table, key, [], len(table.parts))
    for repeat in computed(client, [delayed(_repeat)(file) for file in files], "Checking ids"):
        if repeat:
            raise FileError(
                f"{table.name}: row {repeat[0]:,}: the id {quote(repeat[1])} is used again. "
                "To make one row of all that share it, use --group-by."
            )


def _repeat(path: Path) -> tuple[int, str] | None:
    keys = read_group(path)[KEY]
    return next(((int(str(row)), key) for row, key in keys[keys.duplicated()].items()), None)
