"""Turn a Draft into a partial order: repair it, select a part, and report what changed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, compress
from typing import Self

import numpy as np

from ontokit.errors import FileError, OptionError
from ontokit.poset.dag import Dag, FullHierarchy, longest_paths
from ontokit.poset.draft import IS_A, Draft, choose_ids
from ontokit.poset.names import KINDS, Kind, Names
from ontokit.poset.report import Report
from ontokit.util.arrays import Ints, Mask
from ontokit.util.messages import listing, prefix_errors, quote

MAX_CLASH_NOTES = 10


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
    builder = _Builder(draft, iri_ids, set()).repair()
    if builder.has_name_clash and not builder.live.all():
        # Build again, so that no kept concept loses its short id to one that was removed.
        gone = set(compress(builder.iris, (~builder.live).tolist()))
        builder = _Builder(draft, iri_ids, gone).repair()
    if not builder.live.any():
        raise FileError("The hierarchy has no concepts, or only obsolete ones.")
    if root:
        builder.keep_below(root)
    if concepts:
        builder.keep_above(concepts)
    if reduce:
        builder.drop_redundant()
    dag = builder.dag(whole)
    for name, least in (("root_count", len(dag.roots)), ("max_depth", dag.max_level)):
        if (getattr(whole, name, None) or least) < least:
            raise OptionError(f"{name} cannot be under {least}, which the loaded part has.")
    return dag, builder.names(), builder.relations, builder.finish_report(dag)


class _Builder:
    """A hierarchy under repair. ``live`` marks the nodes that are still in it.

    Nodes are numbered in id order, so no result depends on the order of the source. ``dag`` and
    ``names`` renumber the live nodes from 0.
    """

    def __init__(self, draft: Draft, iri_ids: bool, gone: set[str]) -> None:
        self.draft = draft
        ends = chain.from_iterable(chain.from_iterable(draft.edges.values()))
        iris = list(draft.declared.union(ends))
        short, wanted = choose_ids(iris, draft.notations, gone)
        self.has_name_clash = short != wanted
        ids = iris if iri_ids else short
        order = sorted(range(len(ids)), key=ids.__getitem__)
        self.ids, self.iris = [ids[i] for i in order], [iris[i] for i in order]
        self.codes = [short[i] for i in order]
        self.node = dict(zip(self.iris, range(len(iris)), strict=True))
        self.aliases = [
            (self.node[iri], name)
            for names in (short, wanted)
            for iri, id_, name in zip(iris, ids, names, strict=True)
            if name != id_
        ]
        self.aliases += self._on_nodes(draft.further.get("alias", ()))

        self.relations = [IS_A, *sorted(draft.edges.keys() - {IS_A})]
        lists = [draft.edges.get(relation, []) for relation in self.relations]
        ends = chain.from_iterable(chain.from_iterable(lists))
        pairs = np.fromiter(map(self.node.__getitem__, ends), np.int64).reshape(-1, 2)
        relations = np.repeat(np.arange(len(lists)), [len(edges) for edges in lists])
        self.edges = _distinct(np.column_stack([pairs, relations]))  # child, parent, relation

        self.live = np.ones(len(ids), bool)
        self.merged_into = np.arange(len(ids))
        self.successors: dict[int, set[int]] = {}
        self.absent: dict[int, str] = {}
        self.report = Report(concepts_read=len(ids), edges_read=len(self.edges))

    def _on_nodes(self, entries: Iterable[tuple[str, str]]) -> list[tuple[int, str]]:
        return [(self.node[iri], text) for iri, text in entries if iri in self.node]

    def _mask(self, iris: Iterable[str]) -> Mask:
        mask = np.zeros(len(self.ids), bool)
        mask[[self.node[iri] for iri in iris if iri in self.node]] = True
        return mask

    def _named(self, mask: Mask) -> list[str]:
        return list(compress(self.ids, mask.tolist()))

    def _set_edges(self, edges: Ints, cause: str) -> None:
        """Replace the edges, and record the change in their number under ``cause``."""
        if change := len(edges) - len(self.edges):
            self.report.edge_changes[cause] = self.report.edge_changes.get(cause, 0) + change
        self.edges = edges

    def _leave_out(self, mask: Mask, cause: str) -> None:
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
        known = [pair for pair in self.draft.inferred if self.node.keys() >= set(pair)]
        edges = np.array([(self.node[a], self.node[b], 0) for a, b in known], np.int64)
        if known:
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
        known = {text: node for node, text in chain(self.aliases, enumerate(self.ids))} | self.node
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
        self._leave_out(obsolete, "obsolete")
        edges = np.concatenate([self.edges, np.array(moved, np.int64).reshape(-1, 3)])
        self._set_edges(_distinct(edges), "moved up")
        for node in retired:
            found = {other for other in _follow(node, replacements) if self.live[other]}
            self.report.obsolete[self.ids[node]] = [self.ids[other] for other in sorted(found)]
            self.successors[node] = found
            if not found:
                self.absent[node] = "obsolete, and has no replacement"

    def merge(self) -> None:
        """Make one concept of each cycle, and of each group of equivalent classes."""
        size, declared = len(self.ids), self.draft.declared
        equivalent = self.draft.equivalent
        pairs = [(self.node[a], self.node[b]) for a, b in equivalent if declared >= {a, b}]
        equal = np.array(pairs, np.int64).reshape(-1, 2)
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
        alternatives = self._on_nodes(self.draft.further.get("alias", ()))
        if not alternatives:
            return
        owners = dict(zip(self.codes, range(len(self.codes)), strict=True))
        clashes: dict[tuple[int, str], str] = {}
        for holder, text in sorted(alternatives):
            owner = owners.get(text, holder)
            meant = {self.merged_into[node] for node in self.successors.get(owner, [owner])}
            meant = {node for node in meant if self.live[node]}
            if meant and self.live[holder] and holder not in meant:
                ids = listing(self.ids[node] for node in sorted(meant))
                fate = f"is replaced by {ids}" if owner in self.successors else "is a concept too"
                clash = f"{quote(text)} is an alternative id of {quote(self.ids[holder])}"
                clashes[holder, text] = f"{clash}, but {fate}, which wins."
        overruled = {entry for entry in clashes if owners[entry[1]] in self.successors}
        self.aliases = [entry for entry in self.aliases if entry not in overruled]
        self.report.notes += list(clashes.values())[:MAX_CLASH_NOTES]
        if rest := [text for _, text in clashes][MAX_CLASH_NOTES:]:
            self.report.notes.append(f"These alternative ids clash too: {listing(rest, 100)}.")

    def _chosen(self, option: str, names: Sequence[str]) -> Mask:
        with prefix_errors(option):
            nodes = np.flatnonzero(self.live)[
                Names(self.names().sections, self.dag()).positions(names)
            ]
        return self._mask(self.iris[node] for node in nodes)

    def _leave_outside(self, mask: Mask, part: str) -> None:
        self.report.outside += int(mask.sum())
        self.absent |= dict.fromkeys(np.flatnonzero(mask).tolist(), f"outside {part}")
        self._leave_out(mask, f"outside {part}")

    def keep_below(self, roots: Sequence[str]) -> None:
        kept = self._at_or_below(self._chosen("root", roots), self.edges)
        self._leave_outside(self.live & ~kept, "the chosen root")

    def keep_above(self, concepts: Sequence[str]) -> None:
        kept = self._at_or_below(self._chosen("concepts", concepts), self.edges[:, [1, 0]])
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

    def names(self) -> Names:
        new_node = np.where(self.live, np.cumsum(self.live) - 1, -1)[self.merged_into].tolist()
        labels = [self.draft.labels.get(iri, "") for iri in self.iris]
        further: dict[Kind, list[tuple[int, str]]] = {kind: [] for kind in KINDS}
        for kind in ("short_title", "synonym", "related_synonym"):
            further[kind] = self._on_nodes(self.draft.further.get(kind, ()))
        further["alias"] = list(self.aliases)
        for node in np.flatnonzero(self.merged_into != np.arange(len(new_node))).tolist():
            further["alias"] += [(node, self.ids[node]), (node, self.iris[node])]
            if labels[node]:
                further["synonym"].append((node, labels[node]))
        gone = self.successors.keys() | self.absent.keys()
        old = [(node, text) for node in gone for text in (self.ids[node], self.iris[node])]
        old += [(node, text) for node, text in self.aliases if node in gone]
        further["replaced"] = self._on_nodes(self.draft.further.get("replaced", ()))
        for node, text in old:
            further["replaced"] += [(new, text) for new in self.successors.get(node, ())]
        senses = [
            (new, word, number)
            for iri, word, number in self.draft.senses
            if iri in self.node and (new := new_node[self.node[iri]]) >= 0
        ]
        live = self.live.tolist()
        ids, codes, iris, labels = (
            list(compress(values, live)) for values in (self.ids, self.codes, self.iris, labels)
        )
        for kind, entries in further.items():
            further[kind] = [(new_node[n], text) for n, text in entries if new_node[n] >= 0]
        absent = {text: self.absent[node] for node, text in old if node in self.absent}
        levels = [self.draft.level_names.get(iri, "") for iri in iris]
        words = self.draft.pos, senses
        return Names.from_lists(ids, codes, iris, labels, further, absent, words, levels)

    def finish_report(self, dag: Dag) -> Report:
        report = self.report
        report.concepts, report.edges = dag.size, len(self.edges)
        parent_counts = np.bincount(self.edges[:, 0], minlength=len(self.live))[self.live]
        report.roots = int((parent_counts == 0).sum())
        report.multi_parent = int((parent_counts > 1).sum())
        report.leaves = dag.size - int(np.count_nonzero(np.bincount(self.edges[:, 1])))
        report.max_depth, report.virtual_root = dag.max_level, dag.has_virtual_root
        report.partial = dag.whole is not None
        report.undeclared = self._named(self._mask(self.node.keys() - self.draft.declared))
        unlabelled = self._mask(self.node.keys() - self.draft.labels.keys())
        report.missing_labels = self._named(unlabelled & self.live)
        return report


def _distinct(edges: Ints) -> Ints:
    """Sorted edges, with only the lowest relation between any two nodes."""
    keys = edges[:, 0] << 32 | edges[:, 1]
    order = np.lexsort((edges[:, 2], keys))
    return np.asarray(edges[order[np.diff(keys[order], prepend=-1) != 0]])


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
