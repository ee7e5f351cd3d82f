"""Which codes of a user's table the changes between two releases touch."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ontokit.audit.changes import Change, Comparison, joined
from ontokit.io.columns import cell_text
from ontokit.linking.cells import split_codes
from ontokit.linking.entries import flatten
from ontokit.linking.linker import Linker
from ontokit.poset.spellings import Match
from ontokit.util.arrays import Ragged
from ontokit.util.messages import listing, plural, quote, warn


def touched_codes(
    comparison: Comparison, columns: list[pd.Series], restore_zeros: bool
) -> Iterator[tuple[str, int, Change]]:
    """Each change of each code, with the code as the data spells it and its number of rows."""
    linkers = [Linker(poset, restore_zeros) for poset in (comparison.old, comparison.new)]
    entries = split_codes(linkers[0], flatten(columns))
    values = entries.values
    rows = Ragged.from_pairs(entries.which, entries.rows, len(values)).sizes.tolist()
    before, after = ([linker.code_or_title(value) for value in values] for linker in linkers)
    best = [was if was.position >= 0 else now for was, now in zip(before, after, strict=True)]
    for doubt in linkers[0].doubts(values, best):
        warn(doubt)
    is_unknown = np.array([m.position < 0 and m.method != "missing" for m in best], bool)
    if is_unknown.any():
        unknown = [value for value, is_so in zip(values, is_unknown, strict=True) if is_so]
        warn(
            f"Left out {plural(len(unknown), 'code')} with no single concept in either release: "
            f"{listing(unknown)}. The first is at {entries.place(is_unknown[entries.which])}."
        )
    for value, count, was, now in zip(values, rows, before, after, strict=True):
        for change in _changes(comparison, cell_text(value), was, now):
            yield cell_text(value), count, change


def _changes(comparison: Comparison, code: str, was: Match, now: Match) -> Iterator[Change]:
    node, new = was.position, comparison.new.names
    if node < 0:
        if now.position in comparison.added:
            yield comparison.added[now.position]
        elif now.position >= 0:
            yield _relinked(code, "", new.labels[now.position], new.ids[now.position])
        return
    changes = comparison.changed.get(node, [])
    yield from changes
    if (other := comparison.counterparts.get(node)) is None:
        return
    kinds = {change.change for change in changes}
    if "moved" not in kinds:
        yield from _ancestors_changed(comparison, node, other)
    children = comparison.new.dag.children.row(other).tolist()
    if children and not comparison.old.dag.children.row(node).size:
        ids = new.ids_of(children)
        what = f"was a leaf, and now has {listing(ids)} below it"
        yield comparison.change("subdivided", node, what, new=joined(ids))
    if now.position != other:
        old, target = comparison.old.names, new.ids[now.position] if now.position >= 0 else ""
        yield _relinked(code, old.ids[node], old.labels[node], target)


def _ancestors_changed(comparison: Comparison, node: int, other: int) -> Iterator[Change]:
    old, new = comparison.old, comparison.new
    before = {above: comparison.counterparts.get(above) for above in old.dag.climb(node)}
    after = new.dag.climb(other)
    lost = old.names.ids_of(above for above, same in before.items() if same not in after)
    gained = new.names.ids_of(after.keys() - set(before.values()))
    parts = [("no longer", lost), ("now", gained)]
    if what := ", and ".join(f"is {when} below {listing(ids)}" for when, ids in parts if ids):
        yield comparison.change("ancestors_changed", node, what, joined(lost), joined(gained))


def _relinked(code: str, old: str, label: str, new: str) -> Change:
    was, now = (quote(concept) if concept else "no single concept" for concept in (old, new))
    message = f"{quote(code)} linked to {was}, and now links to {now}."
    return Change("relinked", old or new, label, old, new, "", message)
