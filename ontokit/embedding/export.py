"""Writing rows of features to a file, a chunk at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict

import pandas as pd

from ontokit._version import __version__
from ontokit.embedding.model import Model, Rows
from ontokit.errors import OptionError
from ontokit.io.exports import (
    FORMAT,
    Export,
    export_format,
    write_export,
)
from ontokit.io.files import StrPath
from ontokit.io.tables import keys_of
from ontokit.util.arrays import Ragged
from ontokit.util.messages import warn
from ontokit.util.progress import progress


def export_rows(
    model: Model, bags: Sequence[Ragged], ids: pd.Series, path: StrPath, as_lists: bool = False
) -> None:
    kind = "lists" if as_lists and model.settings.is_sparse else export_format(path)
    if len(ids) != bags[0].length:
        raise OptionError(f"There are {bags[0].length:,} rows, but {len(ids):,} ids.")
    if model.settings.is_sparse and kind not in ("npz", "lists") and len(ids) * model.width > 1e8:
        warn(f"{path}: this format stores every zero. An .npz file keeps the rows sparse.")
    id_name, columns = str(ids.name or "id"), model.features()["name"].tolist()
    metadata = {
        "format": FORMAT,
        "ontokit": __version__,
        **model.spaces[0].metadata(),
        **asdict(model.settings),
        "id_column": id_name,
    }
    if model.spaces[0].version is not None:
        metadata["versions"] = {s.version: s.sim.poset.fingerprint for s in model.spaces}
    with progress(f"Writing {path}", len(ids)) as advance:

        def chunks() -> Iterator[tuple[slice, Rows]]:
            for span, rows in model.chunks(bags):
                yield span, rows
                advance(span.stop - span.start)

        export = Export(
            keys_of(ids).tolist(), id_name, columns, metadata, model.settings.is_sparse, chunks()
        )
        write_export(export, path, kind)
