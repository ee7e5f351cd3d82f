"""Repair the edges of a Draft, select a part, and report what changed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, compress, count, repeat
from operator import itemgetter, not_
from typing import Self

import numpy as np

from ontokit.poset.dag import Dag, FullHierarchy, longest_paths
from ontokit.poset.draft import IS_A, Draft, choose_ids
from ontokit.poset.report import Report
from ontokit.util.arrays import Ints, Mask
from ontokit.util.messages import listing, quote
from ontokit.util.texts import Reordered, sorted_order, values_at

MAX_CLASH_NOTES = 10


class Builder:
    """A hierarchy under repair. ``live`` marks the nodes that are still in it.

    Nodes are numbered in id order, so no result depends on the order of the source. ``dag`` and
    ``build_names`` renumber the live nodes from 0.

    A million strings are read several times faster in the order in which they were made. So
    ``place`` numbers the IRIs in the draft's order, and ``order`` has each node's place.
    """

    def __init__(self, draft: Draft, iri_ids: bool, gone: set[str]) -> None:
        self.draft = draft
        declared = list(filter(draft.declared.__contains__, draft.notations))
        if len(declared) < len(draft.declared):
            declared += draft.declared.difference(draft.notations)
        self.relations = [IS_A, *sorted(draft.edges.keys() - {IS_A})]
        lists = [draft.edges.get(relation, []) for relation in self.relations]
        # The end of an edge that is not declared takes the next place.
        self.place = defaultdict(count(len(declared)).__next__, zip(declared, count()))
        ends = chain.from_iterable(chain.from_iterable(lists))
        pairs = np.fromiter(map(self.place.__getitem__, ends), np.int64).reshape(-1, 2)
        self.place.default_factory = None

        iris = list(self.place)
        short, wanted = choose_ids(self.place, draft.notations, gone)
        self.has_name_clash = short != wanted
        ids = iris if iri_ids else short
        self.order = sorted_order(ids)
        self.node_at = np.full(len(ids) + 1, -1)  # By place. The place -1 has the node -1.
        self.node_at[self.order] = np.arange(len(ids))
        self.ids, self.iris = Reordered(ids, self.order), Reordered(iris, self.order)
        self.codes = self.ids if short == ids else Reordered(short, self.order)
        self.labels = Reordered(values_at(draft.labels, iris), self.order)
        self.alternatives = self.by_node(draft.further.get("alias", []))
        self.aliases = [
            (node, name)
            for names in (short, wanted)
            if names != ids
            for node, id_, name in zip(self.node_at[:-1].tolist(), ids, names, strict=True)
            if name != id_
        ]
        self.aliases += self.alternatives

        relations = np.repeat(np.arange(len(lists)), [len(edges) for edges in lists])
        # Each row is a child, a parent and a relation.
        self.edges = _distinct(np.column_stack([self.node_at[pairs], relations]))

        self.live = np.ones(len(ids), bool)
        self.merged_into = np.arange(len(ids))
        self.successors: dict[int, list[int]] = {}
        self.absent: dict[int, str] = {}
        self.report = Report(concepts_read=len(ids), edges_read=len(self.edges))

    def nodes_of(self, iris: Iterable[str]) -> Ints:
        """The node of each IRI, or -1."""
        return self.node_at[np.fromiter(map(self.place.get, iris, repeat(-1)), np.int64)]

    def by_node(self, entries: Sequence[tuple[str, str]]) -> list[tuple[int, str]]:
        nodes = self.nodes_of(map(itemgetter(0), entries))
        on_nodes = zip(nodes.tolist(), map(itemgetter(1), entries), strict=True)
        return list(compress(on_nodes, (nodes >= 0).tolist()))

    def _pairs(self, pairs: Iterable[tuple[str, str]]) -> Ints:
        """The pairs in which both IRIs are nodes, as rows."""
        nodes = self.nodes_of(chain.from_iterable(pairs)).reshape(-1, 2)
        return nodes[(nodes >= 0).all(axis=1)]

    def _mask(self, iris: Iterable[str]) -> Mask:
        mask = np.zeros(len(self.ids) + 1, bool)
        mask[self.nodes_of(iris)] = True
        return mask[:-1]

    def _named(self, mask: Mask) -> list[str]:
        return list(map(self.ids.texts.__getitem__, self.order[mask].tolist()))

    def _set_edges(self, edges: Ints, cause: str) -> None:
        """Replace the edges, and record the change in their number under ``cause``."""
        if change := len(edges) - len(self.edges):
            self.report.edge_changes[cause] = self.report.edge_changes.get(cause, 0) + change
        self.edges = edges

    def _leave_out(self, mask: Mask, cause: str) -> None:
        if mask.any():
            self.live &= ~mask
            self._set_edges(self.edges[self.live[self.edges[:, :2]].all(axis=1)], cause)

    def _at_or_below(self, mask: Mask, edges: Ints) -> Mask:
        if not mask.any():
            return mask
        from scipy.sparse.csgraph import dijkstra

        graph = _adjacency(edges[:, [1, 0]], len(mask))
        steps = dijkstra(graph, indices=np.flatnonzero(mask), unweighted=True, min_only=True)
        return np.asarray(np.isfinite(steps))

    def repair(self) -> Self:
        self.add_inferred()
        self.drop_self_loops()
        self.drop_unusable()
        self.retire_obsolete()
        self.merge()
        self.settle_alternative_ids()
        return self

    def add_inferred(self) -> None:
        if len(known := self._pairs(self.draft.inferred)):
            edges = np.column_stack([known, np.zeros(len(known), np.int64)])
            self._set_edges(_distinct(np.concatenate([self.edges, edges])), "inferred")

    def drop_self_loops(self) -> None:
        loops = self.edges[:, 0] == self.edges[:, 1]
        self.report.self_loops = [self.ids[node] for node in self.edges[loops, 0]]
        self._set_edges(self.edges[~loops], "self-loops")

    def drop_unusable(self) -> None:
        """Leave out concepts that are excluded, outside the chosen scheme, or unsatisfiable."""
        excluded = self._mask(self.draft.excluded)
        if not excluded.all():
            self.report.excluded = self._named(excluded)
            self._leave_out(excluded, "excluded")
        self._leave_outside(self._mask(self.draft.outside_scheme) & self.live, "the chosen scheme")
        is_a = self.edges[self.edges[:, 2] == 0]
        empty = self._at_or_below(self._mask(self.draft.unsatisfiable) & self.live, is_a)
        self.report.unsatisfiable = self._named(empty)
        self.absent |= dict.fromkeys(np.flatnonzero(empty).tolist(), "unsatisfiable")
        self._leave_out(empty, "unsatisfiable")

    def retire_obsolete(self) -> None:
        """Leave out obsolete concepts; note their replacements; move their children up."""
        obsolete = self._mask(self.draft.obsolete) & self.live
        if not obsolete.any():
            return
        retired = np.flatnonzero(obsolete).tolist()
        known = self.nodes_called(set(chain.from_iterable(self.draft.obsolete.values())))
        holders = defaultdict(list)  # A live term's alt_id may have an obsolete stanza of its own.
        for node, text in self.aliases:
            if not obsolete[node]:
                holders[text].append(node)
        own_names = {node: [self.ids[node]] for node in retired}
        for node, text in self.aliases:
            own_names.get(node, []).append(text)
        replacements = {
            node: [known[name] for name in self.draft.obsolete[self.iris[node]] if name in known]
            or [holder for text in own_names[node] for holder in holders.get(text, ())]
            for node in retired
        }
        parents: dict[int, list[int]] = {node: [] for node in retired}
        for child, parent, _ in self.edges[obsolete[self.edges[:, 0]]].tolist():
            parents[child].append(parent)
        orphans = self.edges[~obsolete[self.edges[:, 0]] & obsolete[self.edges[:, 1]]]
        moved = [
            (child, above, relation)
            for child, parent, relation in orphans.tolist()
            for above in _follow(parent, parents) - {child}
        ]
        self.report.obsolete_parents = [[self.ids[c], self.ids[p]] for c, p, _ in orphans.tolist()]
        asserted = self.edges[np.isin(self.edges[:, 0], orphans[:, 0]), :2].tolist()
        made = {edge[:2] for edge in moved}.difference(map(tuple, asserted))
        self.report.moved_up = [[self.ids[c], self.ids[p]] for c, p in sorted(made)]
        self._leave_out(obsolete, "obsolete")
        edges = np.concatenate([self.edges, np.array(moved, np.int64).reshape(-1, 3)])
        self._set_edges(_distinct(edges), "moved up")
        for node in retired:
            reached = _follow(node, replacements) if replacements[node] else ()
            found = sorted(other for other in reached if self.live[other]) if reached else []
            self.report.obsolete[self.ids[node]] = [self.ids[other] for other in found]
            self.successors[node] = found
            if not found:
                self.absent[node] = "obsolete, and has no replacement"

    def nodes_called(self, names: Collection[str]) -> dict[str, int]:
        """The node of each name that is an IRI, or else an id, or else an alias."""
        found = zip(names, self.nodes_of(names).tolist(), strict=True)
        known = {name: node for name, node in found if node >= 0}
        if len(known) == len(names):
            return known
        named = chain(self.aliases, enumerate(self.ids))
        return {text: node for node, text in named if text in names} | known

    def merge(self) -> None:
        """Make one concept of each cycle, and of each group of equivalent classes."""
        size, declared = len(self.ids), self.draft.declared
        equal = self._pairs(filter(declared.issuperset, self.draft.equivalent))
        equal = equal[self.live[equal].all(axis=1)]
        links = np.concatenate([self.edges[:, :2], equal, equal[:, ::-1]])
        if longest_paths(size, links[:, 0], links[:, 1]).min(initial=0) >= 0:
            return
        from scipy.sparse.csgraph import connected_components

        _, group = connected_components(_adjacency(links, size), connection="strong")
        _, equal_group = connected_components(_adjacency(equal, size), directed=False)
        groups = defaultdict(list)
        for node in np.flatnonzero(np.bincount(group)[group] > 1).tolist():
            groups[group[node]].append(node)
        for members in groups.values():
            # The group takes the id of its first labelled member. Sort by IRI: ids may change.
            members.sort(key=lambda n: (self.iris[n] not in self.draft.labels, self.iris[n]))
            only_equal = len(set(equal_group[members].tolist())) == 1
            listed = self.report.equivalent if only_equal else self.report.cycles
            listed.append([self.ids[node] for node in members])
            self.merged_into[members] = members[0]
            self.live[members[1:]] = False
        edges = np.column_stack([self.merged_into[self.edges[:, :2]], self.edges[:, 2]])
        self._set_edges(_distinct(edges[edges[:, 0] != edges[:, 1]]), "merged")

    def settle_alternative_ids(self) -> None:
        """Report alternative ids that are another term's own. Drop those of a replaced term."""
        if not (texts := set(map(itemgetter(1), self.alternatives))):
            return
        owners = {code: node for node, code in enumerate(self.codes) if code in texts}
        clashes: dict[tuple[int, str], str] = {}
        for holder, text in sorted(entry for entry in self.alternatives if entry[1] in owners):
            owner = owners[text]
            meant = {self.merged_into[node] for node in self.successors.get(owner, [owner])}
            meant = {node for node in meant if self.live[node]}
            if meant and self.live[holder] and holder not in meant:
                ids = listing(self.ids[node] for node in sorted(meant))
                fate = f"is replaced by {ids}" if owner in self.successors else "is a concept too"
                clash = f"{quote(text)} is an alternative id of {quote(self.ids[holder])}"
                clashes[holder, text] = f"{clash}, but {fate}, which wins."
        if overruled := {entry for entry in clashes if owners[entry[1]] in self.successors}:
            self.aliases = [entry for entry in self.aliases if entry not in overruled]
        self.report.notes += list(clashes.values())[:MAX_CLASH_NOTES]
        if rest := [text for _, text in clashes][MAX_CLASH_NOTES:]:
            self.report.notes.append(f"These alternative ids clash too: {listing(rest, 100)}.")

    def _leave_outside(self, mask: Mask, part: str) -> None:
        self.report.outside += int(mask.sum())
        self.absent |= dict.fromkeys(np.flatnonzero(mask).tolist(), f"outside {part}")
        self._leave_out(mask, f"outside {part}")

    def keep_below(self, roots: Mask) -> None:
        kept = self._at_or_below(roots, self.edges)
        self._leave_outside(self.live & ~kept, "the chosen root")

    def keep_above(self, concepts: Mask) -> None:
        kept = self._at_or_below(concepts, self.edges[:, [1, 0]])
        self._leave_outside(self.live & ~kept, "the loaded part")

    def drop_redundant(self) -> None:
        dag = self.dag()
        real = dag.parents.items < dag.size  # These are `self.edges`, in the same order.
        self._set_edges(self.edges[~dag.redundant_edges()[real]], "redundant")
        if len(self.relations) > 1 and "redundant" in self.report.edge_changes:
            self.report.notes.append(
                "reduce=True drops an edge that a path of any relations implies, so is-a alone "
                "may no longer reach every superclass."
            )

    def dag(self, whole: FullHierarchy | None = None) -> Dag:
        children, parents = (np.cumsum(self.live) - 1)[self.edges[:, :2].T]
        return Dag.from_edges(int(self.live.sum()), children, parents, self.edges[:, 2], whole)

    def finish_report(self, dag: Dag) -> Report:
        report = self.report
        report.concepts, report.edges = dag.size, len(self.edges)
        parent_counts = np.bincount(self.edges[:, 0], minlength=len(self.live))[self.live]
        report.roots = int((parent_counts == 0).sum())
        report.multi_parent = int((parent_counts > 1).sum())
        report.leaves = dag.size - int(np.count_nonzero(np.bincount(self.edges[:, 1])))
        report.max_depth, report.virtual_root = dag.max_level, dag.has_virtual_root
        report.partial = dag.whole is not None
        report.undeclared = self._named(self.order >= len(self.draft.declared))
        unlabelled = np.fromiter(map(not_, self.labels.texts), bool, len(self.labels))
        report.missing_labels = self._named(unlabelled[self.order] & self.live)
        return report


def _distinct(edges: Ints) -> Ints:
    """Sorted edges, with only the lowest relation between any two nodes."""
    if not len(edges):
        return edges
    shape = tuple(int(column.max()) + 1 for column in edges.T)
    keys = np.sort(np.ravel_multi_index(tuple(edges.T), shape))
    keys = keys[np.diff(keys // shape[2], prepend=-1) != 0]
    return np.column_stack(np.unravel_index(keys, shape))


def _follow(start: int, onward: dict[int, list[int]]) -> set[int]:
    """Follow ``onward`` from ``start``, and return the nodes reached that are not its keys."""
    seen, queue = {start}, [start]
    for node in queue:
        fresh = set(onward.get(node, ())) - seen
        seen |= fresh
        queue += fresh
    return {node for node in seen if node not in onward}


def _adjacency(pairs: Ints, size: int) -> object:
    from scipy.sparse import csr_matrix

    return csr_matrix((np.ones(len(pairs)), tuple(pairs.T)), shape=(size, size))
