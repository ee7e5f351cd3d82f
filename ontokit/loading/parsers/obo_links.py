"""What the qualifiers of a link mean, in OBO and in OBO Graphs, by OBO 1.4's mapping to OWL."""

import re
from collections.abc import Iterable, Mapping

from ontokit.errors import FileError
from ontokit.loading.turtle_writer import restriction
from ontokit.poset.draft import local_name
from ontokit.util.messages import listing, plural, quote, warn

_CARDINALITIES = {
    "cardinality": "qualifiedCardinality",
    "minCardinality": "minQualifiedCardinality",
    "maxCardinality": "maxQualifiedCardinality",
}


def is_conditional(qualifiers: Mapping[str, str]) -> bool:
    """Whether a link holds only in some context, such as one species."""
    return any(local_name(key).startswith("gci_") for key in qualifiers)


def conditional_notes(ids: list[str]) -> list[str]:
    """A note for the report on the conditional links of these terms, if there are any."""
    links = f"{plural(len(ids), 'link')} with a gci qualifier, from {listing(ids, 3)}"
    return [f"Left out {links}. Such a link holds only in some context."] if ids else []


def restrictions(relation: str, filler: str, qualifiers: Mapping[str, str]) -> list[str]:
    """The OWL classes that a link asserts. One is existential only if a filler must exist."""
    given = {local_name(key): text.strip().lower() for key, text in qualifiers.items()}
    start, classes, least = f"[ a owl:Restriction ; owl:onProperty {relation} ;", [], []
    for key, predicate in _CARDINALITIES.items():
        if (count := given.get(key)) is not None:
            if not re.fullmatch(r"[0-9]{1,18}", count):
                raise FileError(f"{key} is {quote(count)}, not a whole number.")
            number = f'"{count}"^^xsd:nonNegativeInteger'
            classes.append(f"{start} owl:onClass {filler} ; owl:{predicate} {number} ]")
            least.append(0 if key == "maxCardinality" else int(count))
    if given.get("all_only") == "true":
        classes.append(f"{start} owl:allValuesFrom {filler} ]")
    if any(least) if least else (not classes or given.get("all_some") == "true"):
        classes.append(restriction(relation, filler))
    return classes


def warn_of_shared_iris(name: str, terms: Iterable[tuple[str, str]]) -> None:
    """Warn of ids that map to one IRI, as A_b:c and A:b_c do. ``terms`` has (id, IRI) pairs."""
    first: dict[str, str] = {}
    for id_, node in terms:
        if first.setdefault(node, id_) != id_:
            warn(f"{name}: {listing([first[node], id_])} have one IRI, and so are one concept.")
