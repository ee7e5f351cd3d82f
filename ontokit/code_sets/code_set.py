"""CodeSet: the concepts of one hierarchy that define a condition, a sector or the like."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ontokit.linking.selection import nodes_under
from ontokit.ontology import as_poset
from ontokit.poset import Poset


class CodeSet:
    """The concepts at or below ``include``, without those at or below ``exclude``."""

    def __init__(self, ontology: object, include: object, exclude: object = ()) -> None:
        self._poset = as_poset(ontology)
        self._members = nodes_under(self._poset, include) & ~nodes_under(self._poset, exclude)

    @property
    def poset(self) -> Poset:
        """The hierarchy that the concepts belong to."""
        return self._poset

    def __iter__(self) -> Iterator[str]:
        return iter(self._poset.names.ids_of(np.flatnonzero(self._members)))

    def __len__(self) -> int:
        return int(self._members.sum())
