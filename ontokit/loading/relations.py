"""The relations that ``relations=`` and ``predicate=`` name, or that a converted file follows."""

from dataclasses import replace

from ontokit.errors import OptionError
from ontokit.loading.options import Options
from ontokit.loading.vocabulary import Queryable, common_query, properties_called
from ontokit.poset.draft import IS_A, Draft, relation_iri, relation_named
from ontokit.sparql import templates
from ontokit.util.messages import listing, quote

# Fewer edges than this that run both ways are taken for cycles, which are merged with a warning.
MIN_REVERSED_EDGES = 6

# The symmetric properties of vocabularies that files use without including their declarations.
_KNOWN = {
    templates.PREFIXES["skos"]: "related relatedMatch closeMatch exactMatch",
    templates.PREFIXES["owl"]: "sameAs differentFrom equivalentClass disjointWith complementOf "
    "equivalentProperty inverseOf",
    # Overlaps, continuous with, connected to, adjacent to, and three kinds of "interacts with".
    templates.PREFIXES["obo"] + "RO_": "0002131 0002150 0002170 0002220 0002434 0002435 0002436",
    "http://www.w3.org/2006/03/wn/wn20/schema/": "antonymOf similarTo sameVerbGroupAs",
    "http://www.wikidata.org/prop/direct/": "P460 P461 P1889",  # Same as, opposite, different.
    "http://schema.org/": "sameAs",
    "https://schema.org/": "sameAs",
}
_SYMMETRIC = {start + name for start, names in _KNOWN.items() for name in names.split()}


def _named(options: Options) -> list[tuple[str, str]]:
    """Each option that names a relation other than is-a, with that name."""
    named = [("relations", name) for name in options.relations if relation_named(name) != IS_A]
    return named + ([("predicate", options.predicate.lstrip("^"))] if options.predicate else [])


def _followed(source: Queryable) -> dict[str, str]:
    """The IRI of each relation that ``convert`` wrote as part of the order, by name."""
    rows = source.rows(common_query("followed-relations"))
    return {name.value: (own or stand_in).value for name, stand_in, own in rows}


def with_followed_relations(source: Queryable, options: Options) -> Options:
    """The options, with the relations of a converted file unless the user chose the edges."""
    if options.relations or options.predicate or options.edge_query:
        return options
    return replace(options, relations=tuple(sorted(_followed(source))))


def identify_relations(source: Queryable, draft: Draft, is_skos: bool) -> None:
    """Give a draft's relations their IRIs, and take their edges out of a converted file's is-a."""
    followed, draft.relation_iris = _followed(source), {}
    for name in sorted(draft.edges.keys() - {IS_A}):
        iris = properties_called(source, "relations", name)
        if len(iris) == 1 and (iri := followed.get(name, iris[0])) != relation_iri(name):
            draft.relation_iris[name] = iri
        if is_skos and name in followed:  # Each of its edges is stated as skos:broader too.
            own = set(draft.edges[name])
            draft.edges[IS_A] = [edge for edge in draft.edges[IS_A] if edge not in own]


def refuse_symmetric(source: Queryable, options: Options) -> None:
    """Refuse a relation that is known or declared to be symmetric."""
    if not (named := _named(options)):
        return
    symmetric = _SYMMETRIC | {row[0].value for row in source.rows(common_query("symmetric"))}
    for option, name in named:
        if symmetric.intersection(properties_called(source, option, name)):
            raise OptionError(
                f"{option}: {quote(name)} is symmetric, so it cannot order concepts. "
                "Name a relation that leads upwards, such as part_of."
            )


def refuse_reversed(draft: Draft, options: Options) -> None:
    """Refuse a relation of which most edges also run the other way, as they would all merge."""
    for option, name in _named(options):
        edges = set(draft.edges.get(name if option == "relations" else IS_A, ()))
        for other, others in draft.edges.items():
            count = len(edges.intersection((b, a) for a, b in others if a != b))
            if count >= MIN_REVERSED_EDGES and 2 * count > len(edges):
                is_itself = other == (name if option == "relations" else IS_A)
                kind = "symmetric" if is_itself else f"the inverse of {quote(other)}"
                raise OptionError(
                    f"{option}: {quote(name)} is {kind} in {count:,} of its {len(edges):,} edges, "
                    "so their concepts would merge. Name only relations that lead upwards."
                )


def no_edge_notes(source: Queryable, options: Options) -> list[str]:
    """Notes on the restrictions on a chosen relation that say "only", "none" or "at most"."""
    notes = []
    for option, name in _named(options):
        properties = map(templates.iri, properties_called(source, option, name))
        queries = (templates.fill(common_query("no-edge"), {"property": p}) for p in properties)
        if found := sorted({row[0].value for query in queries for row in source.rows(query)}):
            notes.append(
                f"A restriction on {quote(name)} that needs no filler (only, at most, or none) "
                f"gives no edge: see {listing(found, 3)}."
            )
    return notes
