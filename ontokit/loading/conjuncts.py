"""The queries for the conjuncts of OWL definitions, which may be nested."""

from ontokit.errors import RemoteError
from ontokit.loading.vocabulary import LocalStore, Queryable, Vocabulary

MAX_REMOTE_DEPTH = 4
_REFUSALS = (400, 500, 501)


def conjunct_queries(
    source: Queryable, vocabulary: Vocabulary, properties: list[str], notes: list[str]
) -> list[str]:
    """The queries for conjuncts that restrict one of ``properties``; with none, for named ones."""
    if not vocabulary.query("conjuncts"):
        return []
    ends = [vocabulary.query("restriction", property=iri) or "" for iri in properties]
    last = "?restriction" if ends else "?parent"
    if isinstance(source, LocalStore):
        patterns = [_at_any_depth(last)]
    else:  # Virtuoso refuses a repeated path inside another, so each depth has its own query.
        patterns = [_at_depth(n, last) for n in range(_remote_depth(source, vocabulary, notes))]
    members = (f"{pattern} {end}" for pattern in patterns for end in ends or [""])
    return [vocabulary.query("conjuncts", members=text) or "" for text in members]


def _at_any_depth(variable: str) -> str:
    return f"""?list rdf:rest*/rdf:first ?item .
    OPTIONAL {{ ?item (owl:intersectionOf/rdf:rest*/rdf:first)+ ?nested FILTER isBlank(?item) }}
    BIND (COALESCE(?nested, ?item) AS {variable})"""


def _at_depth(depth: int, variable: str) -> str:
    """A pattern from ``?list``, through ``depth`` unnamed intersections, to a member."""
    steps = (
        f"?in{n} . FILTER isBlank(?in{n}) ?in{n} owl:intersectionOf/rdf:rest*/rdf:first "
        for n in range(depth)
    )
    return f"?list rdf:rest*/rdf:first {''.join(steps)}{variable} ."


def _remote_depth(source: Queryable, vocabulary: Vocabulary, notes: list[str]) -> int:
    """How many depths of conjuncts to ask an endpoint for. A note tells of any that are left."""
    for depth in range(MAX_REMOTE_DEPTH + 1):
        probe = vocabulary.query("nested-conjuncts", members=_at_depth(depth, "?parent")) or ""
        try:
            if not source.first(probe, 1):
                return depth
        except RemoteError as error:
            if getattr(error, "status", 0) not in _REFUSALS:
                raise
            break
    which = f"conjuncts nested over {depth} deep in" if depth else "the conjuncts of"
    notes.append(
        f"The endpoint could not give {which} definitions, so a defined class may lack parents. "
        "Load the ontology's file to get them."
    )
    return depth
