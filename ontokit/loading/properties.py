"""The properties that state an edge or a replacement: standard ones, and a source's own."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ontokit.sparql import templates
from ontokit.sparql.templates import PREFIXES

Link = tuple[str, bool]  # A property's IRI, and whether it is read backwards.

_SKOS, _ISO = PREFIXES["skos"], "http://purl.org/iso25964/skos-thes#"
_DCT = "http://purl.org/dc/terms/"
_BROADER_KINDS = ("Generic", "Instantial", "Partitive")

# Each key is a parameter of the queries.
STANDARD_LINKS: dict[str, list[Link]] = {
    "subclass_of": [(f"{PREFIXES['rdfs']}subClassOf", False)],
    "broader": [
        (f"{_SKOS}broader", False),
        (f"{_SKOS}narrower", True),
        *((f"{_ISO}broader{kind}", False) for kind in _BROADER_KINDS),
        *((f"{_ISO}narrower{kind}", True) for kind in _BROADER_KINDS),
    ],
    "replaced_by": [
        (f"{PREFIXES['obo']}IAO_0100001", False),
        (f"{PREFIXES['oio']}replacedBy", False),
        (f"{_DCT}isReplacedBy", False),
        (f"{_DCT}replaces", True),
        ("http://schema.org/supersededBy", False),
        ("https://schema.org/supersededBy", False),
    ],
}
# SKOS declares its links between schemes as subproperties, and a file may include that schema.
_NEVER_FOLLOWED = (f"{_SKOS}broadMatch", f"{_SKOS}narrowMatch")


class Subproperties:
    """What a source declares of its properties, from the rows of ``subproperties.rq``."""

    def __init__(self, rows: Iterable[Any] = ()) -> None:
        self._below: dict[str, list[Link]] = defaultdict(list)
        for wider, narrower, way in rows:
            if narrower.value not in _NEVER_FOLLOWED:
                self._below[wider.value].append((narrower.value, way.value == "inverse"))

    def implying(self, links: Iterable[Link]) -> list[Link]:
        """These links and all that imply one. A property keeps the direction it is first met in."""
        found = dict(links)
        queue = list(found)
        for wider in queue:
            for narrower, is_inverse in sorted(self._below.get(wider, ())):
                if narrower not in found:
                    found[narrower] = found[wider] != is_inverse
                    queue.append(narrower)
        return list(found.items())

    def paths(self) -> dict[str, str]:
        """For each of ``STANDARD_LINKS``, a SPARQL path that takes any link that implies it."""
        return {name: _path(self.implying(links)) for name, links in STANDARD_LINKS.items()}


def _path(links: Iterable[Link]) -> str:
    return "|".join(("^" if is_inverse else "") + templates.iri(iri) for iri, is_inverse in links)
