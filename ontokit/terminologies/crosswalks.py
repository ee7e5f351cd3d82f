"""Finding and reading the built-in crosswalk between two hierarchies."""

import gzip
from functools import cache

from ontokit.poset import Poset
from ontokit.terminologies.catalogue import CROSSWALKS, TERMINOLOGIES
from ontokit.util.resources import package_data


def crosswalk_between(source: Poset, target: Poset) -> dict[str, str] | None:
    """From each code of ``source`` to its equivalents, separated by spaces; None if unmapped."""
    namespaces = [poset.names.iris[0].rpartition("/")[0] + "/" for poset in (source, target)]
    for crosswalk in CROSSWALKS:
        for names in (crosswalk.between, crosswalk.between[::-1]):
            if [TERMINOLOGIES[name].namespace for name in names] == namespaces:
                return _read(crosswalk.file, names[0])
    return None


@cache
def _read(file: str, terminology: str) -> dict[str, str]:
    text = gzip.decompress((package_data("ontologies") / file).read_bytes()).decode()
    rows = (line.split("\t") for line in text.splitlines()[1:])
    return {code: equivalents for name, code, equivalents in rows if name == terminology}
