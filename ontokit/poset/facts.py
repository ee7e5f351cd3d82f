"""The kinds of fact that a source states of a concept, and the rows in which they are read."""

from typing import Literal, NamedTuple, TypeAlias, get_args

from ontokit.util.arrays import Ints, Mask

# "synonym" is one whose scope the source does not give, as with skos:altLabel.
NameKind: TypeAlias = Literal[
    "preferred", "exact", "synonym", "short_title", "hidden", "related", "broad", "narrow"
]
# "xref" is oboInOwl:hasDbXref, and the others are SKOS's mapping properties.
ReferenceKind: TypeAlias = Literal[
    "xref", "exactMatch", "closeMatch", "broadMatch", "narrowMatch", "relatedMatch"
]
FactKind: TypeAlias = NameKind | ReferenceKind | Literal["definition", "consider"]

NAME_KINDS: tuple[NameKind, ...] = get_args(NameKind)
LOOSE_KINDS: tuple[NameKind, ...] = ("related", "broad", "narrow")  # Not the same meaning.
REFERENCE_KINDS: tuple[ReferenceKind, ...] = get_args(ReferenceKind)
MAPPING_KINDS = REFERENCE_KINDS[1:]
FACT_KINDS: tuple[FactKind, ...] = (*NAME_KINDS, *REFERENCE_KINDS, "definition", "consider")


class EveryName(NamedTuple):
    """All names of all concepts, as parallel columns sorted by node. A node's label comes first.

    ``languages`` are tags in lower case, or "". ``is_foreign`` marks the names that are only in
    another language than the hierarchy's. One text may have several rows on one node.
    """

    nodes: Ints
    texts: list[str]
    languages: list[str]
    kinds: list[NameKind]
    is_foreign: Mask


class Obsolete(NamedTuple):
    """An obsolete concept. ``replaced_by`` has ids of live concepts; ``consider`` any ids."""

    id: str
    iri: str
    label: str
    replaced_by: list[str]
    consider: list[str]


class Scheme(NamedTuple):
    """The SKOS concept scheme or OWL ontology that holds the concepts. ``title`` may be ""."""

    iri: str
    title: str
