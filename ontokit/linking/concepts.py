"""What an Ontology says of its concepts: one at a time, or as a table."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from ontokit.errors import OptionError
from ontokit.linking.levels import level_of_each
from ontokit.poset import Poset

if TYPE_CHECKING:
    import pandas as pd


class Concept(NamedTuple):
    """One concept, as ``ontology[name]`` gives it. ``depth`` is None if a part hides it."""

    id: str
    label: str
    level: str | None
    depth: int | None
    parents: list[str]
    children: list[str]
    synonyms: list[str]
    iri: str


class ConceptTable:
    """The fields of each node."""

    def __init__(self, poset: Poset) -> None:
        self._dag, self._names, self._levels = poset.dag, poset.names, level_of_each(poset)
        self._depths: list[int | None] = [None] * poset.dag.nodes
        with suppress(OptionError):
            poset.dag.need_depths()
            self._depths = poset.dag.levels.tolist()
        self._synonyms = defaultdict(list)
        for node, text in poset.names.further("synonym"):
            self._synonyms[node].append(text)

    def concept(self, node: int) -> Concept:
        dag, names = self._dag, self._names
        return Concept(
            names.ids[node],
            names.label(node),
            self._levels[node],
            self._depths[node],
            names.ids_of(dag.parents.row(node).tolist()),
            names.ids_of(dag.children.row(node).tolist()),
            list(self._synonyms.get(node, ())),
            names.iris[node],
        )

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(map(self.concept, range(self._dag.size)), columns=Concept._fields)
