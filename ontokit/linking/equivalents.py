"""From ICD-9-CM to ICD-10-CM and back, by CMS's General Equivalence Mappings."""

from __future__ import annotations

import gzip
from functools import cache

from ontokit.errors import OptionError
from ontokit.files import shipped
from ontokit.linking.matcher import matcher_for
from ontokit.poset import Poset

_SYSTEMS = {
    "http://purl.bioontology.org/ontology/ICD9CM/": "icd9cm",
    "http://purl.bioontology.org/ontology/ICD10CM/": "icd10cm",
}


@cache
def _mappings() -> dict[tuple[str, str], str]:
    data = gzip.decompress((shipped("ontologies") / "icd-equivalents.tsv.gz").read_bytes())
    rows = (line.split("\t") for line in data.decode().splitlines()[1:])
    return {(system, code): targets for system, code, targets in rows}


def _system(poset: Poset) -> str | None:
    return _SYSTEMS.get(poset._names.iris[0].rpartition("/")[0] + "/")


def can_map(source: Poset, target: Poset) -> bool:
    return {_system(source), _system(target)} == set(_SYSTEMS.values())


class Equivalents:
    """A code gets all that CMS lists for it: alternatives, and the parts of combinations.

    The mappings hold only the billable codes of their year. Any other code, or failing that its
    nearest ancestor, gets what the codes below it map to, as their lowest common ancestor in
    each category.
    """

    def __init__(self, source: Poset, target: Poset) -> None:
        if not can_map(source, target):
            raise OptionError("map_to is for icd9cm and icd10cm, the two that CMS has mapped.")
        self._source, self._target, self._system = source, target, str(_system(source))
        self._shared = cache(self._shared_by_descendants)

    def of(self, node: int) -> list[int]:
        """Empty if CMS states that there is no equivalent, or if none is in the target."""
        if (listed := self._listed(node)) is not None:
            return listed
        for above in self._source._dag.climb(node):
            if "-" in self._source._names.codes[above]:  # A whole block says too little.
                break
            if found := self._listed(above) or self._shared(above):
                return found
        return []

    def _listed(self, node: int) -> list[int] | None:
        codes = _mappings().get((self._system, self._source._names.codes[node]))
        if codes is None:
            return None
        matcher = matcher_for(self._target)
        matches = (
            matcher.by_code(c) if c in self._target else matcher.by_prefix(c) for c in codes.split()
        )
        return sorted({match.position for match in matches} - {-1})

    def _shared_by_descendants(self, node: int) -> list[int]:
        targets = {
            t for below in self._source._dag.descend(node) for t in self._listed(below) or ()
        }
        if not targets:
            return []
        dag, codes = self._target._dag, self._target._names.codes
        # Within each category, as a code such as Z99 spans several that have little in common.
        categories: dict[str, set[int]] = {}
        for target in targets:
            above = set(dag.climb(target))
            categories.setdefault(codes[target].partition(".")[0], above).intersection_update(above)
        return sorted(int(max(common, key=dag.levels.item)) for common in categories.values())
