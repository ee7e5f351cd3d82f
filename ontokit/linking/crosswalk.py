"""From ICD-9-CM to ICD-10-CM and back, by CMS's General Equivalence Mappings."""

from __future__ import annotations

from functools import cache

from ontokit.errors import OptionError
from ontokit.linking.matcher import matcher_for
from ontokit.poset import Poset
from ontokit.terminologies.catalogue import CROSSWALKS
from ontokit.terminologies.crosswalks import crosswalk_between


class Equivalents:
    """A code gets all that CMS lists for it: alternatives, and the parts of combinations.

    The mappings hold only the billable codes of their year. Any other code, or failing that its
    nearest ancestor, gets what the codes below it map to, as their lowest common ancestor in
    each category.
    """

    def __init__(self, source: Poset, target: Poset) -> None:
        if (mappings := crosswalk_between(source, target)) is None:
            mapped = "; ".join(" and ".join(crosswalk.between) for crosswalk in CROSSWALKS)
            raise OptionError(f"map_to needs a built-in crosswalk. There is one for {mapped}.")
        self._source, self._target, self._mappings = source, target, mappings
        self._shared = cache(self._shared_by_descendants)

    def of(self, node: int) -> list[int]:
        """Empty if CMS states that there is no equivalent, or if none is in the target."""
        if (listed := self._listed(node)) is not None:
            return listed
        for above in self._source.dag.climb(node):
            if "-" in self._source.names.codes[above]:  # A whole block says too little.
                break
            if found := self._listed(above) or self._shared(above):
                return found
        return []

    def _listed(self, node: int) -> list[int] | None:
        codes = self._mappings.get(self._source.names.codes[node])
        if codes is None:
            return None
        matcher = matcher_for(self._target)
        matches = (
            matcher.by_code(c) if c in self._target else matcher.by_prefix(c) for c in codes.split()
        )
        return sorted({match.position for match in matches} - {-1})

    def _shared_by_descendants(self, node: int) -> list[int]:
        targets = {t for below in self._source.dag.descend(node) for t in self._listed(below) or ()}
        if not targets:
            return []
        dag, codes = self._target.dag, self._target.names.codes
        # Within each category, as a code such as Z99 spans several that have little in common.
        categories: dict[str, set[int]] = {}
        for target in targets:
            above = set(dag.climb(target))
            categories.setdefault(codes[target].partition(".")[0], above).intersection_update(above)
        return sorted(int(max(common, key=dag.levels.item)) for common in categories.values())
