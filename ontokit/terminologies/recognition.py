"""Which code system a column holds, if it links badly to a built-in terminology."""

import gzip
import re
from collections.abc import Collection, Iterator
from functools import cache

from ontokit.poset import Poset
from ontokit.terminologies.catalogue import LOOKALIKES, TERMINOLOGIES

FIT = 0.9  # The share of a column's distinct codes that another system must have.

_CODE = re.compile(r"[A-Z]?\d[\dA-Z.]{1,7}|[A-Z\d]{7}")


def better_fit(poset: Poset, linked: Collection[str], failed: Collection[str]) -> str:
    """A sentence that names the code system that has these values, or "" if none fits better."""
    namespace = poset.names.iris[0].rpartition("/")[0] + "/"
    if not any(each.namespace == namespace for each in TERMINOLOGIES.values()):
        return ""
    unknown = _codes_among(failed)
    codes = unknown | _codes_among(linked)
    if not unknown:
        return ""

    def fits(known: set[str]) -> bool:
        return len(known) >= FIT * len(codes) and 2 * len(known & unknown) > len(unknown)

    if advice := [text for text, known in _built_ins(codes) if fits(known)]:
        return " ".join(advice)
    for other in LOOKALIKES:
        known = set(filter(re.compile(other.pattern).fullmatch, codes))
        if fits(known) and any(map(re.compile(other.telling).match, known & unknown)):
            if not other.terminology:
                remedy = "which is not built in: load your own copy"
            elif TERMINOLOGIES[other.terminology].namespace == namespace:
                remedy = "of another year, which link only with ancestors=True"
            else:
                remedy = f'for which the source is "{other.terminology}"'
            return f"The codes look like {other.title}, {remedy}."
    return ""


def _built_ins(codes: set[str]) -> Iterator[tuple[str, set[str]]]:
    for name, each in TERMINOLOGIES.items():
        if each.file:
            known = codes & _codes_of(name)
            share = f"{len(known):,} of {len(codes):,}"
            yield f'The source "{name}" ({each.title}) fits better: it has {share} codes.', known


def _codes_among(values: Collection[str]) -> set[str]:
    return set(filter(_CODE.fullmatch, (v.strip().upper() for v in values)))


@cache
def _codes_of(name: str) -> frozenset[str]:
    """A built-in's codes, with and without points. Searching its file is quicker than a load."""
    text = gzip.decompress(TERMINOLOGIES[name].path.read_bytes()).decode()
    codes = re.findall('skos:notation "([^"]+)"', text)
    return frozenset(codes).union(code.replace(".", "") for code in codes)
