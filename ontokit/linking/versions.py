"""Columns that mix versions of a code system, told apart by a column of versions."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ontokit.errors import LinkError, OptionError
from ontokit.io.tables import place_of
from ontokit.io.tables.columns import cell_text
from ontokit.linking.cells import UNMATCHED_COLUMNS, Linked, flatten
from ontokit.linking.crosswalk import Equivalents
from ontokit.linking.linker import is_missing
from ontokit.poset import Poset
from ontokit.terminologies.catalogue import FAMILIES, VERSION_AFFIXES
from ontokit.util.arrays import Ints, Ragged
from ontokit.util.messages import listing, plural, prefix_errors, quote, warn


def versioned(source: object) -> dict[str, Any] | None:
    """``{version: source}`` if the source is a dict, or ``"icd"``, which stands for both ICDs."""
    if isinstance(source, str) and source in FAMILIES:
        return dict(FAMILIES[source])
    if not isinstance(source, Mapping):
        return None
    sources = {cell_text(version): value for version, value in source.items()}
    if not sources or len(sources) < len(source):
        raise OptionError('A dict of sources needs distinct versions, as in {"9": "icd9cm"}.')
    return sources


def _bare(version: str) -> str:
    return re.sub(VERSION_AFFIXES, "", re.sub(r"\.0+$|[\W_]", "", version.casefold())).lstrip("0")


def version_named(value: object, versions: Sequence[str]) -> str | None:
    """9, 9.0, "09" and "ICD-9-CM" all name the version "9"."""
    text = cell_text(value).strip()
    found = [v for v in versions if v == text] or [v for v in versions if _bare(v) == _bare(text)]
    return found[0] if len(found) == 1 else None


def row_versions(column: pd.Series, versions: Sequence[str], codes: Sequence[pd.Series]) -> Ints:
    """Each row's place among the versions; -1 for a row with neither version nor code."""
    try:
        which, values = pd.factorize(column.to_numpy(object))
    except TypeError:
        raise LinkError(f"Column {quote(column.name)} must hold one version a row.") from None
    places = []
    for number, value in enumerate(values):
        if (name := version_named(value, versions)) is None and not is_missing(value):
            raise LinkError(
                f"{place_of(column, int((which == number).argmax()))}: the version {quote(value)} "
                f"has no source. There are sources for {listing(versions)}."
            )
        places.append(-1 if name is None else versions.index(name))
    found = np.array([*places, -1])[which]
    if len(blank := np.flatnonzero(found < 0)):
        rows, cells, texts, _ = flatten([codes_.iloc[blank] for codes_ in codes])
        if len(filled := rows[[not is_missing(texts[cell]) for cell in cells.tolist()]]):
            row = int(blank[filled.min()])
            raise LinkError(f"{place_of(column, row)}: the row has a code, but no version.")
    return np.asarray(found)


def link_by_version(
    posets: Mapping[str, Poset],
    homes: Mapping[str, str],
    which: Ints,
    columns: Sequence[pd.Series],
    groups: Ints | None,
    link: Callable[[str, list[pd.Series]], Linked],
) -> Linked:
    """Link each version's rows to its poset, and map them to the version that ``homes`` names.

    The bags are for each variable, and within it for each home.
    """
    count = len(which) if groups is None else int(groups.max()) + 1
    owners = np.arange(count) if groups is None else groups
    entries: dict[tuple[int, str], list[tuple[Ints, Ints]]] = {}
    parts: list[Linked] = []
    for place, (version, poset) in enumerate(posets.items()):
        rows = np.flatnonzero(which == place)
        if not len(rows) and parts:
            continue
        with prefix_errors(f"Version {version}"):
            part = link(version, [column.iloc[rows] for column in columns])
            if homes[version] != version and len(rows):
                part = _mapped(part, poset, posets[homes[version]])
        parts.append(part)
        for variable, bags in enumerate(part.bags):
            pairs = entries.setdefault((variable, homes[version]), [])
            pairs.append((owners[rows[bags.owners]], bags.items))

    def joined(pairs: list[tuple[Ints, Ints]]) -> Ragged:
        empty = np.empty(0, np.int64)
        rows, nodes = (np.concatenate([empty, *(pair[side] for pair in pairs)]) for side in (0, 1))
        return Ragged.from_pairs(rows, nodes, count)

    kept = [version for version in posets if homes[version] == version]
    unmatched = [row for part in parts for row in part.unmatched.itertuples(index=False)]
    return Linked(
        [joined(entries.get((n, v), [])) for n in range(len(parts[0].bags)) for v in kept],
        sum(part.codes for part in parts),
        sum(part.codes_linked for part in parts),
        pd.DataFrame(unmatched, columns=UNMATCHED_COLUMNS),
    )


def _mapped(linked: Linked, source: Poset, target: Poset) -> Linked:
    equivalents, ids, bags = Equivalents(source, target), source.names.ids, []
    lost: dict[str, int] = {}
    for lists in linked.bags:
        nodes, places = lists.compacted()
        found = list(map(equivalents.of, nodes.tolist()))
        for node, targets, uses in zip(nodes, found, np.bincount(places.items), strict=True):
            if not targets:
                lost[ids[node]] = lost.get(ids[node], 0) + int(uses)
        table = Ragged.from_sizes(list(map(len, found)), [t for targets in found for t in targets])
        each = table.take(places.items)
        bags.append(Ragged.from_pairs(places.owners[each.owners], each.items, lists.length))
    if lost:
        # The codes are right, and the user can mend nothing, so this is never an error.
        warn(f"Left out {plural(sum(lost.values()), 'code')} with no equivalent: {listing(lost)}.")
    rows: list[Any] = [*linked.unmatched.itertuples(index=False)]
    rows += [(code, "no_equivalent", None, uses) for code, uses in lost.items()]
    unmatched = pd.DataFrame(rows, columns=UNMATCHED_COLUMNS)
    return replace(
        linked,
        bags=bags,
        codes_linked=linked.codes_linked - sum(lost.values()),
        unmatched=unmatched,
    )
