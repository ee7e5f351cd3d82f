"""The encoder on Dask's collections. What workers need is one task, which each fetches once."""

from __future__ import annotations

import functools
import io
import pickle
import sys
import zlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from ontokit.embedding.inputs import is_dask
from ontokit.embedding.tally import Plan, Tally, unmatched_table
from ontokit.errors import OntokitWarning, OptionError
from ontokit.util.messages import collect_warnings, warn

FAN_IN = 8
MAX_WARNINGS = 5

Counted = tuple[Tally | None, list[str]]


def shared(value: object) -> Any:
    """As a task and not as scattered data, it is not lost with a worker."""
    from dask import delayed

    return delayed(_hierarchy, pure=True)(zlib.compress(pickle.dumps(value), 1))


def _hierarchy(data: bytes) -> Any:
    return pickle.loads(zlib.decompress(data))


def shared_fit(encoder: Any, plan: Plan, sent: Any) -> Any:
    """The encoder that ``plan`` has fitted, less the scorers, which workers have in ``sent``."""
    places = {id(space.scorer): place for place, space in enumerate(plan.spaces)}

    class Pickler(pickle.Pickler):
        def persistent_id(self, value: object) -> int | None:
            return places.get(id(value))

    from dask import delayed

    Pickler(stream := io.BytesIO()).dump((type(encoder), vars(encoder._portable())))
    return delayed(_fitted, pure=True)(zlib.compress(stream.getvalue(), 1), sent)


def _fitted(data: bytes, plan: Plan) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, place: int) -> object:
            return plan.spaces[place].scorer

    kind, attributes = Unpickler(io.BytesIO(zlib.decompress(data))).load()
    encoder = object.__new__(kind)
    vars(encoder).update(attributes)
    return encoder


def tally_part(plan: Plan, frame: pd.DataFrame, groups: Any = None) -> Counted:
    if frame.empty:
        return None, []
    with collect_warnings() as warnings:
        return plan.tally(plan.link(frame, groups)), warnings


def added(*parts: Counted) -> Counted:
    tallies = [tally for tally, _ in parts if tally]
    warnings = dict.fromkeys(text for _, texts in parts for text in texts)
    return sum(tallies[1:], tallies[0]) if tallies else None, list(warnings)[: 4 * MAX_WARNINGS]


def total(parts: Sequence[Any]) -> Any:
    """The sum of delayed ``tally_part`` calls, as a tree."""
    from dask import delayed

    while len(parts) > 1:
        parts = [delayed(added)(*parts[at : at + FAN_IN]) for at in range(0, len(parts), FAN_IN)]
    return parts[0]


def finished(counted: Counted) -> Tally:
    """Give the workers' warnings here, and counts for the whole in place of those for parts."""
    tally, warnings = counted
    if tally is None:
        raise OptionError("Nothing to fit: there are no rows.")
    report(warnings, unmatched_table(tally.unmatched), tally.codes)
    return tally


def report(warnings: Sequence[str], unmatched: pd.DataFrame, codes: int) -> None:
    from ontokit.linking.cells import warn_of_unmatched

    for text in [t for t in warnings if "which link to no concept" not in t][:MAX_WARNINGS]:
        warn(f"In a partition: {text}")
    warn_of_unmatched(unmatched, codes)


def _as_table(X: Any) -> Any:
    if not hasattr(X, "map_partitions") or not hasattr(X, "_meta"):
        raise OptionError(f"Of Dask's collections, X must be a DataFrame or a Series, not {X}.")
    return X.to_frame() if X.ndim == 1 else X


def fit(encoder: Any, X: Any) -> None:
    from dask import delayed

    X, plan = _as_table(X), encoder._plan()
    plan.reader.code_columns(X._meta)
    sent = shared(plan)
    counted = total([delayed(tally_part)(sent, part) for part in X.to_delayed()]).compute()
    encoder._fit_to(plan, finished(counted), X._meta)


def transform(encoder: Any, X: Any) -> Any:
    """A lazy DataFrame; or, for sparse rows, a lazy array whose blocks are CSR matrices."""
    X = _as_table(X)
    encoder._link_fitted(X._meta)  # Wrong columns show now, and not on a worker.
    sent, names = shared(encoder._portable()), encoder.get_feature_names_out()
    if not encoder._gives_sparse():
        meta = pd.DataFrame(np.empty((0, len(names)), np.float32), X._meta.index, names)
        return X.map_partitions(_dense_part, sent, meta=meta, enforce_metadata=False)
    import dask.array as da
    from dask import delayed

    empty = csr_matrix((0, len(names)), dtype=np.float32)
    parts = (delayed(_rows)(part, sent) for part in X.to_delayed())
    return da.concatenate([da.from_delayed(p, (np.nan, len(names)), meta=empty) for p in parts])


def _rows(frame: pd.DataFrame, encoder: Any) -> Any:
    with collect_warnings() as warnings:
        linked = encoder._link_fitted(frame)
    for text in warnings:
        if distributed := sys.modules.get("distributed"):  # From a worker, this reaches the client.
            distributed.warn(f"In a partition: {text}", OntokitWarning)
        else:
            warn(f"In a partition: {text}")
    return encoder._model.knowing(linked.terms).transform(linked.bags)


def _dense_part(frame: pd.DataFrame, encoder: Any) -> pd.DataFrame:
    rows = _rows(frame, encoder)
    if isinstance(rows, csr_matrix):
        encoder._model.check_fits(len(frame))
        rows = rows.toarray()
    return pd.DataFrame(rows, frame.index, encoder.get_feature_names_out(), copy=False)


def dask_aware(method: Callable[..., Any], fits: bool) -> Callable[..., Any]:
    """Goes round scikit-learn's ``set_output`` wrapper, which would compute the lazy result."""

    @functools.wraps(method)
    def call(self: Any, X: Any, *rest: Any, **options: Any) -> Any:
        if not is_dask(X):
            return method(self, X, *rest, **options)
        return transform(self.fit(X) if fits else self, X)

    return call
