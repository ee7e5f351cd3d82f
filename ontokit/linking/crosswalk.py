"""Mapping codes between ICD-9 and ICD-10, by CMS's General Equivalence Mappings."""

from __future__ import annotations

from functools import cache

from ontokit.errors import OptionError
from ontokit.linking.matcher import matcher_for
from ontokit.poset import Poset
from ontokit.terminologies.crosswalks import MAPPED, crosswalk_between


class Equivalents:
    """Maps the nodes of one version of a code system to the nodes of another.

    A code maps to all that CMS lists for it: alternatives, and the parts of combinations. CMS lists
    only the billable codes of one year. For any other code, the equivalents of its descendants are
    reduced to their lowest common ancestor in each category. If there are none, the code's nearest
    ancestor that has equivalents is used.
    """

    def __init__(self, source: Poset, target: Poset) -> None:
        if (mappings := crosswalk_between(source, target)) is None:
            raise OptionError(f"map_to needs a built-in crosswalk. There is one for {MAPPED}.")
        self._source, self._target, self._mappings = source, target, mappings
        self._shared = cache(self._shared_by_descendants)

    def of(self, node: int) -> list[int]:
        """A node's equivalents. Empty if CMS states that it has none, or none is in the target."""
        if (listed := self._listed(node)) is not None:
            return listed
        for above in self._source.dag.climb(node):
            code = self._source.names.codes[above]
            if "-" in code or (len(code) < 3 and above != node):  # A block is too general.
                break
            if found := self._listed(above) or self._shared(above):
                return found
        return []

    def _listed(self, node: int) -> list[int] | None:
        """The target nodes that CMS lists for this code, or None if it has no entry."""
        codes = self._mappings.get(self._source.names.codes[node])
        if codes is None:
            return None
        matcher = matcher_for(self._target)
        names = self._target.names
        matches = (
            matcher.by_code(c) if c in names.by_id or c in names.by_alias else matcher.by_prefix(c)
            for c in codes.split()
        )
        return sorted({match.position for match in matches} - {-1})

    def _shared_by_descendants(self, node: int) -> list[int]:
        targets = {t for below in self._source.dag.descend(node) for t in self._listed(below) or ()}
        if not targets:
            return []
        dag, codes = self._target.dag, self._target.names.codes
        # Reduce each category separately: a code such as Z99 maps to several unrelated ones.
        categories: dict[str, set[int]] = {}
        for target in targets:
            above = set(dag.climb(target))
            stem = codes[target].partition(".")[0]
            category = stem if stem[0] == "E" else stem[:3]  # ICD-10-PCS has no point, and no E.
            categories.setdefault(category, above).intersection_update(above)
        return sorted(int(max(common, key=dag.levels.item)) for common in categories.values())
