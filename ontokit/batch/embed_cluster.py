"""``ontokit embed --scheduler``."""

from __future__ import annotations

import pickle
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ontokit.batch.checks import check_distinct, check_versions
from ontokit.batch.embed import Summary, as_fitted, code_columns, empty_rows, named_codes
from ontokit.batch.grouping import KEY, read_group, regrouped
from ontokit.batch.job import Job, computed, connected, digest
from ontokit.embedding import partitions
from ontokit.embedding.encoder import HierarchyEncoder
from ontokit.embedding.export import export_rows
from ontokit.embedding.tally import Plan, counted_rows, unmatched_table
from ontokit.errors import FileError
from ontokit.io.exports import FORMAT
from ontokit.io.files import atomic_write
from ontokit.io.parquet_folders import ROW, Part, data_set
from ontokit.io.tables import find_column, find_columns, keys_of
from ontokit.linking.dictionary import BY_VERSION
from ontokit.util.arrays import Ints, spans
from ontokit.util.checks import require_extra
from ontokit.util.messages import collect_warnings, prefix_errors


@dataclass(frozen=True)
class Reading:
    """From a part, or a file of grouped rows, to the encoder's input."""

    name: str
    columns: list[str]
    key: str | None
    missing: Sequence[str]
    version_column: str | None

    def __call__(self, part: Part | Path) -> tuple[pd.DataFrame, pd.Series, Ints | None]:
        if isinstance(part, Path):
            frame = read_group(part)
            groups, distinct = pd.factorize(frame[KEY])
            ids = pd.Series(distinct, name=self.key)
        else:
            frame, groups = part.read([*self.columns, *filter(None, [self.key])]), None
            with prefix_errors(part.path):
                ids = keys_of(frame[self.key]) if self.key else frame[ROW].rename("row")
        return named_codes(frame[self.columns], self.version_column, self.missing), ids, groups

    def place(self, part: Part | Path) -> str:
        return part.path if isinstance(part, Part) else self.name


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
) -> Summary:
    """As ``embed_table``. With ``grouped``, the keys come in no stated order."""
    require_extra("dask", "dask", "distributed")
    from dask import delayed

    table, is_fitted = data_set(path, partition_rows), encoder.__sklearn_is_fitted__()
    with prefix_errors(path):
        if not table.rows:
            raise FileError("the table has no rows.")
        found = find_columns(table.header, code_columns(encoder, columns))
        key = key and find_column(table.header, key)
    reading = Reading(path, found, key, tuple(missing), encoder.version_column)
    plan = None if is_fitted else encoder._plan()
    settings = digest((plan, encoder.min_frequency) if plan else encoder._portable())
    job = Job(output, "embed", settings, table.stamps, table.parts, reading, grouped)

    with connected(scheduler) as client:
        job.start()
        if not encoder.version_column:
            check_versions(client, table, found, BY_VERSION)
        parts: Sequence[Part | Path] = table.parts
        if key and grouped:
            parts = regrouped(client, job, "groups", table, key, found, len(parts))
        elif key:
            check_distinct(client, job, table, key)
        if plan:
            held = client.persist(partitions.shared(plan))  # Workers keep it for the second pass.
            _fit(client, job, encoder, plan, held, reading, parts)
            sent = partitions.shared_fit(encoder, plan, held)
        else:
            sent = partitions.shared(encoder._portable())

        def task(number: int, path: Path) -> Any:
            return delayed(_write)(
                sent, _Whole(reading, parts[number]), path, job.folder / f"{path.stem}.pkl"
            )

        paths = job.run(client, "result", len(parts), task, "Encoding")
    counts, unmatched, warnings = Counter[str](), Counter[Any](), dict[str, None]()
    for done in paths:
        own_counts, own_unmatched, own_warnings = pickle.loads(
            (job.folder / f"{done.stem}.pkl").read_bytes()
        )
        counts.update(own_counts)
        unmatched.update(own_unmatched)
        warnings |= dict.fromkeys(own_warnings)
    if is_fitted:  # Otherwise the fit has said all this.
        partitions.report(list(warnings), unmatched_table(unmatched), counts["codes"])
    job.finish(paths, {"format": FORMAT, "rows": counts["rows"]})
    return Summary(
        found, table.rows, counts["codes"], counts["linked"], counts["rows"], counts["empty"]
    )


class _Whole:
    """A part with the way to read it, as one argument that Dask does not look into."""

    def __init__(self, reading: Reading, part: Part | Path) -> None:
        self.reading, self.part = reading, part


def _fit(
    client: Any,
    job: Job,
    encoder: HierarchyEncoder,
    plan: Plan,
    sent: Any,
    reading: Reading,
    parts: Sequence[Part | Path],
) -> None:
    from dask import delayed

    saved = job.folder / "tally.pkl"
    if not saved.exists():
        tallies = [delayed(_tally)(sent, _Whole(reading, part)) for part in parts]
        sums = [
            partitions.total(tallies[span]) for span in spans(len(tallies), -(-len(tallies) // 32))
        ]
        counted = partitions.added(*computed(client, sums, "Fitting"))
        with atomic_write(saved) as stream:
            pickle.dump(counted, stream)
    header = named_codes(pd.DataFrame(columns=reading.columns), reading.version_column, ())
    with prefix_errors(reading.name):
        encoder._fit_to(plan, partitions.finished(pickle.loads(saved.read_bytes())), header)


def _tally(plan: Plan, given: _Whole) -> partitions.Counted:
    codes, _, groups = given.reading(given.part)
    with prefix_errors(given.reading.place(given.part)):
        return partitions.tally_part(plan, codes, groups)


def _write(encoder: HierarchyEncoder, given: _Whole, path: Path, notes: Path) -> None:
    codes, ids, groups = given.reading(given.part)
    codes = as_fitted(codes, getattr(encoder, "feature_names_in_", None))
    with collect_warnings() as warnings, prefix_errors(given.reading.place(given.part)):
        linked = encoder._link_fitted(codes, groups if len(codes) else None)
    counts = {"rows": len(ids), "codes": linked.codes, "linked": linked.codes_linked}
    with atomic_write(notes) as stream:
        pickle.dump(
            (counts | {"empty": empty_rows(linked)}, counted_rows(linked.unmatched), warnings),
            stream,
        )
    export_rows(encoder._model.knowing(linked.terms), linked.bags, ids, path, as_lists=True)
