"""Branches: the parts of a hierarchy that codes are rolled up to, and which nodes lie in each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array

from ontokit.errors import OptionError
from ontokit.io.columns import header_key
from ontokit.linking.levels import named_levels
from ontokit.linking.selection import (
    is_code_set,
    nodes_under,
    one_concept,
    slim_ids,
    top_nodes,
    with_strays,
)
from ontokit.poset import HasPoset, Poset
from ontokit.poset.dag import Dag
from ontokit.util.arrays import Ints, Mask, Ragged
from ontokit.util.messages import listing, quote


def as_matrix(lists: Ragged, width: int) -> csr_array:
    """A boolean matrix with a row for each list, which is true at the list's items."""
    parts = np.ones(len(lists.items), bool), lists.items.copy(), lists.starts.copy()
    return csr_array(parts, shape=(lists.length, width))


def from_lists(lists: Sequence[Any], width: int) -> csr_array:
    items = np.concatenate([np.empty(0, np.int32), *(each for each in lists if len(each))])
    return as_matrix(Ragged.from_sizes([len(each) for each in lists], items), width)


@dataclass(frozen=True)
class Branches:
    """Some branches, each with an id and a label. A branch is all that lies at or below its tops.

    ``tops`` has a row for each branch and a column for each node. Of nested branches that are
    ``one_level``, as ICD-9-CM's blocks can be, a node lies only in the narrowest. If there are
    ``limits``, each has some nodes and some branches, and only such a pair counts.
    """

    poset: Poset
    ids: list[str]
    labels: list[str]
    tops: csr_array
    one_level: bool = False
    limits: Sequence[tuple[Mask, Mask]] = ()

    @classmethod
    def at(cls, poset: Poset, level: str | int | None) -> Branches:
        """The concepts at a named level or a depth, or else all concepts."""
        if level is None:
            nodes: Ints = np.arange(len(poset))
        else:
            nodes = _at_level(poset, level) if isinstance(level, str) else _at_depth(poset, level)
        names, listed = poset.names, nodes.tolist()
        ids, labels = [names.ids[n] for n in listed], [names.label(n) for n in listed]
        tops = as_matrix(Ragged.singles(nodes), poset.dag.nodes)
        # Where a table has a concept at several levels, each of its rows is a path that counts.
        one_level = isinstance(level, str) and not any("|" in name for name in names.level_names)
        return cls(poset, ids, labels, tops, one_level)

    @classmethod
    def listed(cls, poset: Poset, selectors: Sequence[Any]) -> Branches:
        """A branch for each selector, and for each id of a CodeSet or a slim.

        A code that a CodeSet leaves out lies in none of that set's branches.
        """
        spread: list[Any] = []
        plain: list[Any] = []
        code_sets: list[tuple[Mask, set[str]]] = []
        for each in selectors:
            if is_code_set(each):
                nodes = nodes_under(poset, each)
                own = poset.names.ids_of(np.flatnonzero(nodes))
                code_sets.append((nodes, set(own)))
            else:
                own = slim_ids(poset, each) if isinstance(each, HasPoset) else [each]
                plain += own
            spread += own
        whole = cls._of_selectors(poset, spread)
        if not code_sets:
            return whole
        limits = [
            (nodes, np.array([name in ids for name in whole.ids], bool)) for nodes, ids in code_sets
        ]
        unlimited = np.isin(whole.ids, cls._of_selectors(poset, plain).ids)
        return replace(whole, limits=[*limits, (np.ones(poset.dag.nodes, bool), unlimited)])

    @classmethod
    def _of_selectors(cls, poset: Poset, selectors: Sequence[Any]) -> Branches:
        """A range or wildcard is its own id and label."""
        names, found = poset.names, {}
        for selector in selectors:
            if not isinstance(selector, str | Integral):
                raise OptionError(
                    f"A branch is one concept, range or wildcard, not {quote(selector)}."
                )
            if (node := one_concept(poset, selector)) is None:
                found[str(selector)] = str(selector), top_nodes(poset, selector)
            else:
                found[names.ids[node]] = names.label(node), with_strays(poset, [node])
        tops = from_lists([nodes for _, nodes in found.values()], poset.dag.nodes)
        return cls(poset, list(found), [label for label, _ in found.values()], tops)

    def holding(self, nodes: Ints, narrowest: bool) -> csr_array:
        """Whether each node (a row) lies in each branch (a column)."""
        found = self._above(nodes)
        if self.limits:
            parts = [_only(own[nodes]) @ found @ _only(branches) for own, branches in self.limits]
            found = sum(parts[1:], parts[0])
        if narrowest or self.one_level:
            found = found > found @ self._wider(np.unique(found.indices))
        if self.one_level and not any(self.poset.names.level_names):
            found = found + self._by_category(nodes, np.diff(found.indptr) == 0)
        return found

    def _above(self, nodes: Ints) -> csr_array:
        return _ancestors(self.poset.dag, nodes) @ self.tops.T

    def _wider(self, branches: Ints) -> csr_array:
        """For each of these branches, those that hold all of it and more."""
        own = self.tops[branches]
        nodes = np.unique(own.indices)
        shared = (own[:, nodes].astype(np.int32) @ self._above(nodes).astype(np.int32)).tocoo()
        is_whole = shared.data == np.diff(own.indptr)[shared.row]
        pairs = Ragged.from_pairs(branches[shared.row[is_whole]], shared.col[is_whole], len(self))
        within = as_matrix(pairs, len(self))
        return within > within.T

    def _by_category(self, nodes: Ints, is_lacking: Any) -> csr_array:
        """ICD-9-CM's tree puts the procedures 00.1 to 00.9 beside their category, not below it."""
        codes, places = self.poset.names.codes, {code: at for at, code in enumerate(self.ids)}
        rows = np.flatnonzero(is_lacking)
        found = np.array([places.get(codes[n].partition(".")[0], -1) for n in nodes[rows]], int)
        pairs = Ragged.from_pairs(rows[found >= 0], found[found >= 0], len(nodes))
        return as_matrix(pairs, len(self))

    def __len__(self) -> int:
        return len(self.ids)


def _only(kept: Mask) -> csr_array:
    """The matrix whose product with another keeps only these rows, or columns."""
    return diags_array(kept, dtype=bool, format="csr")


def _ancestors(dag: Dag, nodes: Ints) -> csr_array:
    """A row for each node, true at it and above it. Unlike ``closure``, this needs no numba."""
    step = as_matrix(Ragged.singles(nodes), dag.nodes)
    parents, rows, columns = as_matrix(dag.parents, dag.nodes), list[Ints](), list[Ints]()
    while step.nnz or not rows:
        rows.append(np.repeat(np.arange(len(nodes), dtype=np.int32), np.diff(step.indptr)))
        columns.append(step.indices)
        step = step @ parents
    pairs = Ragged.from_pairs(np.concatenate(rows), np.concatenate(columns), len(nodes))
    return as_matrix(pairs, dag.nodes)


def _at_level(poset: Poset, name: str) -> Ints:
    levels = named_levels(poset)
    same = [name] if name in levels else [n for n in levels if header_key(n) == header_key(name)]
    if len(same) == 1:
        return np.array(levels[same[0]])
    top_down = sorted(levels, key=lambda level: float(poset.dag.levels[levels[level]].mean()))
    known = f"The levels are {listing(top_down, 30)}." if levels else "There are no named levels."
    raise OptionError(
        f"No level is called {quote(name)}. {known} Give a depth as a number. "
        "Give concepts as a list."
    )


def _at_depth(poset: Poset, depth: int) -> Ints:
    dag = poset.dag
    dag.need_depths()
    if not len(nodes := np.flatnonzero(dag.levels[: dag.size] == depth)):
        raise OptionError(
            f"No concept has depth {depth}: depths run from {int(dag.has_virtual_root)} to "
            f"{dag.max_level}. Give concepts as a list."
        )
    return nodes
