"""``ontokit embed --scheduler``: encodes a Parquet table on Dask, one file per partition."""

from __future__ import annotations

import os
import pickle
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from ontokit.backends.dask import add_outcomes, reported, run_steps
from ontokit.batch.checks import check_distinct, check_versions
from ontokit.batch.embed import Written, code_columns, encoder_input, input_names
from ontokit.batch.grouping import read_group, regrouped
from ontokit.batch.job import Job, JobTable, digest
from ontokit.embedding.base import linker_for
from ontokit.embedding.encoder import HierarchyEncoder
from ontokit.embedding.export import export_rows
from ontokit.embedding.model import FeatureModel
from ontokit.errors import FileError
from ontokit.io.exports import FORMAT
from ontokit.io.files import atomic_write
from ontokit.io.parquet_folders import ROW, Part, data_set
from ontokit.io.tables import find_column, find_columns, keys_of
from ontokit.linking.table_linker import KEY, TableLinker
from ontokit.linking.versions import BY_VERSION
from ontokit.util.checks import require_extra
from ontokit.util.messages import prefix_errors


def embed_on_cluster(
    encoder: HierarchyEncoder,
    path: str,
    columns: Sequence[str],
    output: str,
    *,
    key: str | None,
    grouped: bool,
    missing: Sequence[str],
    scheduler: str,
    partition_rows: int | None,
) -> tuple[list[str], int, Written]:
    """Do what ``embed_table`` does, on Dask. With ``grouped``, the order of keys is arbitrary."""
    require_extra("dask", "dask", "distributed")
    from dask import delayed

    files, is_fitted = data_set(path, partition_rows), hasattr(encoder, "model_")
    with prefix_errors(path):
        if not files.rows:
            raise FileError("the table has no rows.")
        columns = find_columns(files.header, code_columns(encoder, columns))
        key, names = key and find_column(files.header, key), input_names(encoder, columns)
    inputs = files.stamps, files.parts, names, key, tuple(missing), grouped

    with Job(output, "embed", digest(encoder), *inputs).connected(scheduler) as job:
        if not encoder.version_column:
            check_versions(job, files, columns, BY_VERSION)
        parts: Sequence[Part | Path] = files.parts
        if key and grouped:
            parts = regrouped(job, "groups", files, key, columns)
        elif key:
            check_distinct(job, files, key)
        read = partial(_read, path, names, key, missing)
        frames = [delayed(read)(delayed(part, traverse=False)) for part in parts]
        table = JobTable(pd.DataFrame(columns=list(names)), frames, job=job)
        if not is_fitted:
            encoder.fit(table)
        write = table.share(partial(_write, linker_for(encoder), encoder.model_, key or "row"))

        def task(number: int, path: Path) -> Any:
            return delayed(_write_part)(write, frames[number], path)

        paths = job.run("result", len(parts), task, "Encoding")
    outcome = add_outcomes(*(pickle.loads(_counts_file(path).read_bytes()) for path in paths))
    if is_fitted:  # Otherwise the fit has given these warnings.
        reported(outcome).codes.warn()
    job.finish(paths, {"format": FORMAT, "rows": outcome[0].rows})
    return columns, files.rows, outcome[0]


def _read(
    name: str, names: dict[str, str], key: str | None, missing: Sequence[str], part: Part | Path
) -> pd.DataFrame:
    """Read a partition, or a file of grouped rows, as encoder input with the row ids in ``KEY``."""
    if isinstance(part, Path):
        frame = read_group(part)
        keys = frame[KEY]
    else:
        frame, name = part.read([*names.values(), *filter(None, [key])]), part.path
        with prefix_errors(name):
            keys = keys_of(frame[key]) if key else frame[ROW]
    codes = encoder_input(frame, names, missing).assign(**{KEY: keys})
    codes.attrs["file"] = name
    return codes


def _write(
    linker: TableLinker, model: FeatureModel, id_name: str, path: Path, frame: pd.DataFrame
) -> Written:
    linked = linker.link(frame)
    export_rows(model, linked, pd.Series(linked.ids, name=id_name), path, as_lists=True)
    return Written.of(linked)


def _write_part(write: Any, frame: pd.DataFrame, path: Path) -> None:
    """Write a partition's counts, then its features, so a resumed run finds both or redoes it."""
    draft = path.with_name(f"draft-{os.urandom(4).hex()}.parquet")
    outcome = run_steps(frame, partial(write, draft))
    with atomic_write(_counts_file(path)) as stream:
        pickle.dump(outcome, stream)
    draft.replace(path)


def _counts_file(part: Path) -> Path:
    return part.parents[1] / f"{part.stem}.pkl"
