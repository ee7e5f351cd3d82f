"""A poset as ``ok:`` triples, for the queries that ask for them."""

import re
from collections.abc import Callable, Iterator
from urllib.parse import quote as percent_encode

import pyoxigraph as ox

from ontokit.poset import Poset
from ontokit.sparql.functions import Functions
from ontokit.sparql.templates import OK, PREFIXES, iri

HIERARCHY, RELATIONS = ox.NamedNode(OK + "hierarchy"), ox.NamedNode(OK + "relations")

_OWN_PREFIX = re.compile(r"(?i:PREFIX)\s*ok:\s*<urn:ontokit:>")
_USES_HIERARCHY = re.compile(rf"(ok:|urn:ontokit:)(?!({'|'.join(Functions.SIGNATURES)})\b)")
_USES_RELATIONS = re.compile(r":(relation\b|parent:)")


def graphs_for(text: str) -> list[ox.NamedNode]:
    """The graphs of ``TRIPLES`` that a query sees."""
    if not _USES_HIERARCHY.search(_OWN_PREFIX.sub("", text)):
        return []
    return [HIERARCHY, RELATIONS] if _USES_RELATIONS.search(text) else [HIERARCHY]


def edge_names(poset: Poset) -> list[str]:
    """What follows ``ok:parent:`` for each of the poset's relations."""
    return [percent_encode(relation, ":") for relation in poset.relations]


def named_node(text: str) -> ox.NamedNode:
    """An IRI as a node, even if it is invalid, as a lenient parse lets some be."""
    try:
        return ox.NamedNode(text)
    except ValueError:
        line = f"{iri(text)} <{OK}> <{OK}> ."
        node = next(ox.parse(line, ox.RdfFormat.N_TRIPLES, lenient=True)).subject
        assert isinstance(node, ox.NamedNode)
        return node


def _hierarchy(poset: Poset) -> Iterator[ox.Quad]:
    names = poset.names
    nodes = list(map(named_node, names.iris))
    is_a, concept = ox.NamedNode(PREFIXES["rdf"] + "type"), ox.NamedNode(OK + "Concept")
    has_id, has_label, has_parent = (ox.NamedNode(OK + n) for n in ("id", "label", "parent"))
    for position, node in enumerate(nodes):
        yield ox.Quad(node, is_a, concept, HIERARCHY)
        yield ox.Quad(node, has_id, ox.Literal(names.ids[position]), HIERARCHY)
        yield ox.Quad(node, has_label, ox.Literal(names.label(position)), HIERARCHY)
    children, parents, _ = poset.dag.edges()
    for child, parent in zip(children.tolist(), parents.tolist(), strict=True):
        yield ox.Quad(nodes[child], has_parent, nodes[parent], HIERARCHY)


def _relations(poset: Poset) -> Iterator[ox.Quad]:
    nodes = list(map(named_node, poset.names.iris))
    predicates = [ox.NamedNode(f"{OK}parent:{name}") for name in edge_names(poset)]
    for predicate, relation in zip(predicates, poset.relations, strict=True):
        yield ox.Quad(predicate, ox.NamedNode(OK + "relation"), ox.Literal(relation), RELATIONS)
    for child, parent, index in zip(*(part.tolist() for part in poset.dag.edges()), strict=True):
        yield ox.Quad(nodes[child], predicates[index], nodes[parent], RELATIONS)


TRIPLES: dict[ox.NamedNode, Callable[[Poset], Iterator[ox.Quad]]] = {
    HIERARCHY: _hierarchy,
    RELATIONS: _relations,
}
