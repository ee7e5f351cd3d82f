"""Turn a Draft into a partial order, with its names and a report."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from itertools import compress

import numpy as np

from ontokit.errors import FileError, OptionError
from ontokit.poset.build_names import build_names
from ontokit.poset.dag import Dag, FullHierarchy
from ontokit.poset.draft import Draft
from ontokit.poset.names import Names
from ontokit.poset.repair import Builder
from ontokit.poset.report import Report
from ontokit.util.arrays import Mask
from ontokit.util.messages import prefix_errors


def build(
    draft: Draft,
    *,
    iri_ids: bool = False,
    root: Sequence[str] = (),
    concepts: Sequence[str] = (),
    reduce: bool = False,
    whole: FullHierarchy | None = None,
) -> tuple[Dag, Names, list[str], Report]:
    """The Dag, Names and relation names of a Poset, and the report on how they were built.

    ``root`` keeps what is at or below those concepts, and ``concepts`` what is at or above those.
    ``reduce`` drops edges that other edges imply. ``iri_ids`` uses the IRIs as ids.
    """
    builder = Builder(draft, iri_ids, set()).repair()
    if builder.has_name_clash and not builder.live.all():
        # Build again, so that no kept concept loses its short id to one that was removed.
        gone = set(compress(builder.iris, (~builder.live).tolist()))
        del builder
        builder = Builder(draft, iri_ids, gone).repair()
    if not builder.live.any():
        raise FileError("The hierarchy has no concepts, or only obsolete ones.")
    if root:
        builder.keep_below(_chosen(builder, "root", root))
    if concepts:
        builder.keep_above(_chosen(builder, "concepts", concepts))
    if reduce:
        builder.drop_redundant()
    dag = builder.dag(whole)
    for name, least in (("root_count", len(dag.roots)), ("max_depth", dag.max_level)):
        if (getattr(whole, name, None) or least) < least:
            raise OptionError(f"{name} cannot be under {least}, which the loaded part has.")
    return dag, build_names(builder), builder.relations, builder.finish_report(dag)


def _chosen(builder: Builder, option: str, names: Sequence[str]) -> Mask:
    """The nodes that an option names."""
    nodes = [min(bisect_left(builder.ids, name), len(builder.ids) - 1) for name in names]
    if [builder.ids[node] for node in nodes if builder.live[node]] != list(names):
        with prefix_errors(option):  # Only other names than ids need the tables of names.
            found = Names(build_names(builder).sections, builder.dag()).positions(names)
        nodes = np.flatnonzero(builder.live)[found].tolist()
    mask = np.zeros(len(builder.ids), bool)
    mask[nodes] = True
    return mask
