"""Poset: the is-a order, by the names of its concepts."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, Self, runtime_checkable

import numpy as np

from ontokit.errors import FileError, OptionError, quote, warn
from ontokit.options import Options
from ontokit.poset.arrays import Ints, Ragged, frozen
from ontokit.poset.build import build
from ontokit.poset.dag import Dag, Whole
from ontokit.poset.draft import Draft
from ontokit.poset.names import Names, Section
from ontokit.runtime import lazy

if TYPE_CHECKING:
    from collections.abc import Iterator

    import networkx as nx

FORMAT = 1


class Poset:
    """An immutable is-a order over concepts.

    Methods take a concept's id, IRI, alternative or replaced id, or a label that names one
    concept. They return ids, sorted. Several roots are joined by a virtual root, which counts
    in depths and paths but is never returned.

    Get one from ``ontokit.load(source).poset`` or ``Poset.from_edges``.

    >>> poset = Poset.from_edges([("dog", "pet"), ("cat", "pet"), ("pet", "animal")])
    >>> poset.ancestors("dog")
    ['animal', 'dog', 'pet']
    >>> poset.lowest_common_ancestors("dog", "cat")
    ['pet']
    """

    def __init__(self, dag: Dag, names: Names, relations: Iterable[str]) -> None:
        self._dag = dag
        self._names = names
        self._relations = tuple(relations)

    @classmethod
    def from_edges(
        cls,
        edges: Iterable[Sequence[str]],
        *,
        concepts: Iterable[str] = (),
        labels: Mapping[str, str] | None = None,
    ) -> Self:
        """Build from ``(child, parent)`` pairs, and any further ``concepts`` that have no edge.

        A third item names a relation other than is-a, such as ``"part_of"``.
        The members of a cycle become one concept, and self-loops are dropped, with a warning.
        """
        dag, names, relations, report = build(
            Draft.from_ids(edges, concepts, labels or {}), Options()
        )
        for message in report.repairs():
            warn(message)
        return cls(dag, names, relations)

    def __len__(self) -> int:
        return self._dag.size

    def __iter__(self) -> Iterator[str]:
        return iter(self._names.ids)

    def __contains__(self, name: object) -> bool:
        return len(self._names.candidates(name)) == 1

    def __repr__(self) -> str:
        return f"<Poset of {len(self):,} concepts, depth {self._dag.max_level}>"

    @property
    def concepts(self) -> list[str]:
        """Every id, sorted."""
        return list(self._names.ids)

    @property
    def roots(self) -> list[str]:
        """The concepts with no parent."""
        return self._ids(self._dag.roots.tolist())

    @property
    def max_depth(self) -> int:
        """The greatest ``depth`` of any concept."""
        return self._dag.whole_depth()

    @property
    def partial(self) -> bool:
        """Whether this holds only the ancestors of some concepts, as ``load(concepts=)`` gives."""
        return self._dag.whole is not None

    @lazy
    def fingerprint(self) -> str:
        """A hash of the ids and edges. Labels and the order of the source do not change it."""
        children, parents, _ = self._dag.edges()
        digest = hashlib.sha256(self._names.sections["ids"])
        digest.update(children.astype("<i4").tobytes() + parents.astype("<i4").tobytes())
        return digest.hexdigest()[:32]

    def label(self, concept: str) -> str:
        """The preferred label, or the id if there is none."""
        return self._names.label(self._names.position(concept))

    def iri(self, concept: str) -> str:
        """The concept's full IRI."""
        return self._names.iris[self._names.position(concept)]

    def depth(self, concept: str) -> int:
        """The most edges from the root, a virtual one included, down to the concept."""
        self._dag.need_depths()
        return int(self._dag.levels[self._names.position(concept)])

    def parents(self, concept: str) -> list[str]:
        """The ids directly above a concept."""
        return self._ids(self._dag.parents.row(self._names.position(concept)).tolist())

    def children(self, concept: str) -> list[str]:
        """The ids directly below a concept."""
        return self._ids(self._dag.children.row(self._names.position(concept)).tolist())

    def ancestors(self, concept: str, include_self: bool = True) -> list[str]:
        """The ids at any distance above a concept."""
        found = self._dag.climb(self._names.position(concept))
        return self._ids(node for node, steps in found.items() if steps or include_self)

    def descendants(self, concept: str, include_self: bool = True) -> list[str]:
        """The ids at any distance below a concept."""
        found = self._dag.descend(self._names.position(concept))
        return self._ids(node for node, steps in found.items() if steps or include_self)

    def is_a(self, a: str, b: str) -> bool:
        """Whether ``a`` is ``b`` or lies below it."""
        return self._names.position(b) in self._dag.climb(self._names.position(a))

    def common_ancestors(self, a: str, b: str) -> list[str]:
        """The ids at or above both concepts."""
        return self._ids(self._common(a, b))

    def lowest_common_ancestors(self, a: str, b: str) -> list[str]:
        """All common ancestors with no other one below them. Empty across roots."""
        common = self._common(a, b)
        return self._ids(common.difference(*(self._dag.parents.row(z).tolist() for z in common)))

    def positions(self, names: Iterable[str]) -> Ints:
        """Where each concept stands in ``concepts``, and so in the rows of ``ontokit.embed``."""
        return self._names.positions(names)

    def to_networkx(self) -> nx.DiGraph:
        """Edges run from child to parent and have a ``relation``; nodes have ``label``, ``iri``."""
        import networkx as nx

        names = self._names
        graph = nx.DiGraph()
        for position, concept in enumerate(names.ids):
            graph.add_node(concept, label=names.label(position), iri=names.iris[position])
        for child, parent, relation in zip(*(a.tolist() for a in self._dag.edges()), strict=True):
            graph.add_edge(names.ids[child], names.ids[parent], relation=self._relations[relation])
        return graph

    def _ids(self, nodes: Iterable[int]) -> list[str]:
        return [self._names.ids[node] for node in sorted(nodes) if node < self._dag.size]

    def _common(self, a: str, b: str) -> set[int]:
        x, y = self._names.position(a), self._names.position(b)
        return self._dag.climb(x).keys() & self._dag.climb(y).keys()

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {"format": FORMAT} | {k: bytes(v) for k, v in to_sections(self).items()}

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        self.__dict__.update(from_state(state).__dict__)


@runtime_checkable
class HasPoset(Protocol):
    """Anything that holds a Poset, as an Ontology does."""

    @property
    def poset(self) -> Poset: ...


def poset_of(source: object) -> Poset:
    if isinstance(source, Poset):
        return source
    if isinstance(source, HasPoset) and isinstance(source.poset, Poset):
        return source.poset
    raise OptionError(
        f"Expected an Ontology or a Poset, not {quote(source)}. Call ontokit.load on it first."
    )


def check_format(what: str, found: object, newest: int) -> None:
    if not isinstance(found, int) or not 1 <= found <= newest:
        raise FileError(
            f"This {what} is stored in format {quote(found)}, and this version of ontokit reads "
            f"formats up to {newest}. Upgrade ontokit."
        )


def to_sections(poset: Poset) -> dict[str, Section]:
    """The poset as named byte strings: JSON, and little-endian arrays."""
    dag = poset._dag
    return {
        "order": json.dumps(
            {"size": dag.size, "relations": poset._relations, "whole": dag.whole}
        ).encode(),
        "starts": dag.parents.starts.astype("<i8").tobytes(),
        "parents": dag.parents.items.astype("<i4").tobytes(),
        "relations": dag.relations.astype("<u2").tobytes(),
        "levels": dag.levels.astype("<i4").tobytes(),
        **poset._names.sections,
    }


def from_sections(sections: Mapping[str, Section]) -> Poset:
    """Undo ``to_sections`` without copying."""
    order = json.loads(bytes(sections["order"]))
    parents = Ragged(
        frozen(np.frombuffer(sections["starts"], "<i8"), np.int64),
        frozen(np.frombuffer(sections["parents"], "<i4"), np.int32),
    )
    relations = np.frombuffer(sections["relations"], "<u2")
    levels = np.frombuffer(sections["levels"], "<i4")
    dag = Dag(order["size"], parents, relations, levels, order["whole"] and Whole(*order["whole"]))
    return Poset(dag, Names(sections), order["relations"])


def from_state(state: Mapping[str, Any]) -> Poset:
    check_format("poset", state.get("format"), FORMAT)
    return from_sections(state)
