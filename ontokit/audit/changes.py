"""Comparison: which concepts of two releases are the same, and what happened to each."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ontokit.poset import Poset
from ontokit.poset.draft import IS_A
from ontokit.poset.names import NameIndex
from ontokit.util.lazy import lazy
from ontokit.util.messages import listing, quote

# In the order of the table. The last three are only for a user's codes.
CHANGES = (
    *("removed", "obsoleted", "replaced", "merged", "split", "recoded", "renamed", "moved"),
    *("added", "ancestors_changed", "subdivided", "relinked"),
)


class Change(NamedTuple):
    """A row of ``diff``. ``concept`` and ``label`` are the old release's, if that has them."""

    change: str
    concept: str
    label: str
    old: str
    new: str
    consider: str
    message: str


def joined(ids: Iterable[str]) -> str:
    """Several ids as one cell."""
    return "|".join(sorted(ids))


class Comparison:
    """Two releases. ``counterparts`` has the new node of each old node that is still a concept."""

    def __init__(self, old: Poset, new: Poset) -> None:
        self.old, self.new = old, new
        # The IRI decides, as an id changes when another concept wants it too. Then the id does,
        # as a release may be in another format or namespace.
        by_iri, by_id = new.names.by_iri, new.names.by_id
        found = {node: by_iri[iri] for node, iri in enumerate(old.names.iris) if iri in by_iri}
        taken = set(found.values())
        for node, id_ in enumerate(old.names.ids):
            if node not in found and id_ in by_id and by_id[id_] not in taken:
                found[node] = by_id[id_]
        self.counterparts = found
        self._follow_paths()

    def _follow_paths(self) -> None:
        """Match by label and parent the concepts whose id is their label or their path.

        In a list of paths, an id changes from one to the other when its label stops being unique.
        """
        old, new, found = self.old, self.new, self.counterparts

        def unmatched(poset: Poset, matched: Iterable[int]) -> list[int]:
            ids, labels = poset.names.ids, poset.names.labels
            nodes = set(range(len(poset))).difference(matched)
            return [n for n in sorted(nodes) if ids[n].rpartition(" > ")[2] == labels[n]]

        places: dict[tuple[object, ...], int] = {
            (new.names.labels[node], *new.dag.parents.row(node).tolist()): node
            for node in unmatched(new, found.values())
        }
        top = {len(old): len(new)}  # The virtual roots.
        waiting = unmatched(old, found)
        while waiting:
            for node in waiting:
                above = (found.get(p, top.get(p)) for p in old.dag.parents.row(node).tolist())
                if (other := places.pop((old.names.labels[node], *above), None)) is not None:
                    found[node] = other
            if found.keys().isdisjoint(waiting):
                return
            waiting = [node for node in waiting if node not in found]

    @lazy
    def added(self) -> dict[int, Change]:
        """The concepts that are new, by their new node."""
        names, parents, found = self.new.names, _parents(self.new), {}
        for node in set(range(len(self.new))).difference(self.counterparts.values()):
            concept, above = names.ids[node], _shown(self.new, parents[node])
            place = f"below {listing(above)}" if above else "as a root"
            again = "restored" if concept in self.old.names.obsolete else "added"
            message = f"{quote(concept)} was {again} {place}."
            label = names.labels[node]
            found[node] = Change("added", concept, label, "", joined(above), "", message)
        return found

    @lazy
    def changed(self) -> dict[int, list[Change]]:
        """The changes of the old release's concepts, by their old node."""
        found = defaultdict(list)
        for node, change in (*self._gone(), *self._kept()):
            found[node].append(change)
        return dict(found)

    def change(
        self, kind: str, node: int, what: str, old: str = "", new: str = "", consider: str = ""
    ) -> Change:
        """A change of an old node. ``what`` is the message, without its subject."""
        concept, label = self.old.names.ids[node], self.old.names.labels[node]
        return Change(kind, concept, label, old, new, consider, f"{quote(concept)} {what}.")

    def _kept(self) -> Iterator[tuple[int, Change]]:
        old, new = self.old.names, self.new.names
        old_parents, new_parents = _parents(self.old), _parents(self.new)
        for node, other in self.counterparts.items():
            if (was := old.ids[node]) != (now := new.ids[other]):
                yield node, self.change("recoded", node, f"now has the id {quote(now)}", was, now)
            if (was := old.labels[node]) != (now := new.labels[other]):
                what = f"is now called {quote(now)}" if now else "lost its label"
                yield node, self.change("renamed", node, what, was, now)
            expected = {(self.counterparts.get(p), relation) for p, relation in old_parents[node]}
            if expected != set(new_parents[other]):
                before = _shown(self.old, old_parents[node])
                after = _shown(self.new, new_parents[other])
                what = f"moved from {listing(before) or 'the top'} to {listing(after) or 'the top'}"
                yield node, self.change("moved", node, what, joined(before), joined(after))

    def _gone(self) -> Iterator[tuple[int, Change]]:
        old, new = self.old.names, self.new.names
        obsolete = {each.iri: each for each in new.obsolete.values()} | new.obsolete
        gone = {
            node: (old.iris[node], old.ids[node])
            for node in range(len(self.old))
            if node not in self.counterparts
        }

        def found_in(index: NameIndex) -> dict[int, list[str]]:
            return {n: new.ids_of(index.get(a) or index.get(b, ())) for n, (a, b) in gone.items()}

        holders, replacements = found_in(new.by_alias), found_in(new.by_replaced)
        successors = {node: replacements[node] or holders[node] for node in gone}
        sole = Counter(ids[0] for ids in successors.values() if len(ids) == 1)
        for node, (iri, id_) in gone.items():
            record = obsolete.get(iri) or obsolete.get(id_)
            ids = successors[node] or (record.replaced_by if record else [])
            ids = [*ids, *(new.replaced_elsewhere.get(record.id, ()) if record else ())]
            reason = new.absent.get(iri) or new.absent.get(id_, "")
            if len(ids) > 1:
                kind, what = "split", f"was split into {listing(ids)}"
            elif ids and (ids == holders[node] or sole[ids[0]] > 1):
                kind, what = "merged", f"was merged into {listing(ids)}"
            elif ids:
                kind, what = "replaced", f"was replaced by {listing(ids)}"
            elif record or reason.startswith("obsolete"):
                kind, what = "obsoleted", "is obsolete, and has no replacement"
            else:
                kind, what = "removed", f"is now {reason}" if reason else "was removed"
            if consider := record.consider if record else []:
                what += f". Consider {listing(consider)}"
            yield node, self.change(kind, node, what, id_, joined(ids), joined(consider))


def _parents(poset: Poset) -> list[list[tuple[int, str]]]:
    """By node, its parents, each with the name of the edge's relation."""
    found: list[list[tuple[int, str]]] = [[] for _ in range(len(poset))]
    for child, parent, relation in zip(*(each.tolist() for each in poset.dag.edges()), strict=True):
        found[child].append((parent, poset.relations[relation]))
    return found


def _shown(poset: Poset, parents: list[tuple[int, str]]) -> list[str]:
    ids = poset.names.ids
    return [ids[node] if name == IS_A else f"{ids[node]} ({name})" for node, name in parents]
