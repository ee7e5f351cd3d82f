"""OBO Graphs, the JSON form of OBO ontologies, by its mapping to OWL."""

import re
from collections.abc import Iterator
from typing import Any

from ontokit.errors import FileError
from ontokit.loading.parsers import PARSERS, Content, Parser, TripleSink
from ontokit.loading.parsers.obo_links import (
    conditional_notes,
    is_conditional,
    restrictions,
    warn_of_shared_iris,
)
from ontokit.loading.turtle_writer import definition, restriction
from ontokit.poset.draft import IS_A, relation_named
from ontokit.sparql.templates import PREFIXES, iri, literal

_KINDS = {"CLASS": "Class", "PROPERTY": "ObjectProperty", "INDIVIDUAL": "NamedIndividual"}
_LINKS = {
    "is_a": "rdfs:subClassOf",
    "subPropertyOf": "rdfs:subPropertyOf",
    "inverseOf": "owl:inverseOf",
    "type": "a",
}
_NOT_IN_IRI = re.compile(r'[\x00-\x20<>"{}|^`\\]')
_SCOPES = {f"has{scope}Synonym" for scope in ("Exact", "Related", "Narrow", "Broad")}


def _matches(content: Content) -> bool:
    top = content.json
    return isinstance(top, dict) and "graphs" in top and "@graph" not in top


def _read(content: Content, sink: TripleSink) -> None:
    statements: list[str] = []
    conditional: list[str] = []
    ids: set[str] = set()
    location = "graphs"
    try:
        for number, graph in enumerate(content.json["graphs"]):
            location = f"graphs[{number}]"
            if not number and isinstance(name := graph.get("id"), str) and _is_iri(name):
                statements.append(f"{iri(name)} a owl:Ontology .\n")
            for key, write in _WRITERS.items():
                for index, item in enumerate(graph.get(key) or ()):
                    location = f"graphs[{number}].{key}[{index}]"
                    if key == "edges" and is_conditional(_qualifiers(item)):
                        conditional.append(_subject(item))
                    else:
                        statements += write(item)
                    ids.update(id_ for id_ in _ids_in(key, item) if not _is_iri(id_))
    except FileError as error:
        raise FileError(f"{location}: {error}") from None
    except KeyError as error:
        raise FileError(f"{location}: lacks the key {error}, which OBO Graphs needs.") from None
    except (TypeError, AttributeError):
        raise FileError(f"{location}: has a value of the wrong type for OBO Graphs.") from None
    sink.notes += conditional_notes(conditional)
    terms = [(id_, _node(id_)) for id_ in sorted(ids) if _keeps_its_id(id_)]
    statements += [f"{node} oio:id {literal(id_)} .\n" for id_, node in terms]
    warn_of_shared_iris(content.name, terms)
    sink.add_turtle("".join(statements), "OBO Graphs")


def _ids_in(key: str, item: dict[str, Any]) -> list[str]:
    if key == "edges":
        return [_subject(item), item["obj"]]
    return [item["id"]] if key == "nodes" else []


def _keeps_its_id(id_: str) -> bool:
    """Whether a name is an id, and not short for an IRI, as owl:Thing and HP_0000001 are."""
    prefix, colon, _ = id_.partition(":")
    return prefix not in PREFIXES if colon else not re.fullmatch(r"\w+_\d{4,}", id_)


def _is_iri(id_: str) -> bool:
    prefix, _, local = id_.partition(":")
    return local.startswith("//") or prefix == "urn"


def _node(id_: str) -> str:
    if _is_iri(id_):
        return iri(id_)
    id_ = _NOT_IN_IRI.sub(lambda match: f"%{ord(match[0]):02X}", id_)
    prefix, colon, local = id_.partition(":")
    if colon and prefix in PREFIXES:
        return iri(PREFIXES[prefix] + local)
    return iri(PREFIXES["obo"] + (f"{prefix}_{local}" if colon else id_))


def _text(value: str) -> str:
    return literal(value.strip())


def _write_node(node: dict[str, Any]) -> Iterator[str]:
    subject, meta = _node(node["id"]), node.get("meta") or {}
    facts = [f"a owl:{_KINDS[node['type']]}"] if node.get("type") in _KINDS else []
    facts += [f"rdfs:label {_text(node['lbl'])}"] if node.get("lbl") else []
    facts += ["owl:deprecated true"] if meta.get("deprecated") in (True, "true") else []
    if text := (meta.get("definition") or {}).get("val"):
        facts.append(f"obo:IAO_0000115 {_text(text)}")
    facts += [f"rdfs:comment {_text(comment)}" for comment in meta.get("comments") or ()]
    for key in ("synonyms", "xrefs", "basicPropertyValues"):
        for entry in meta.get(key) or ():
            name = entry.get("pred") or ("hasDbXref" if key == "xrefs" else "hasRelatedSynonym")
            predicate = f"oio:{name}" if name in _SCOPES or name == "hasDbXref" else _node(name)
            facts += [f"{predicate} {_text(str(entry['val']))}"] if entry.get("val") else []
    return (f"{subject} {fact} .\n" for fact in facts)


def _subject(edge: dict[str, Any]) -> Any:
    return edge["sub"] if "sub" in edge else edge["subj"]


def _qualifiers(edge: dict[str, Any]) -> dict[str, str]:
    entries = (edge.get("meta") or {}).get("basicPropertyValues") or ()
    return {entry.get("pred") or "": str(entry.get("val")) for entry in entries}


def _write_edge(edge: dict[str, Any]) -> Iterator[str]:
    subject, relation, target = _node(_subject(edge)), edge["pred"], _node(edge["obj"])
    if relation == PREFIXES["rdfs"] + "subClassOf" or relation_named(relation) == IS_A:
        relation = IS_A
    if relation in _LINKS:
        yield f"{subject} {_LINKS[relation]} {target} .\n"
    else:
        classes = restrictions(_node(relation), target, _qualifiers(edge))
        yield f"{subject} rdfs:subClassOf {', '.join(classes)} .\n"


def _write_definition(axiom: dict[str, Any]) -> Iterator[str]:
    members = list(map(_node, axiom.get("genusIds") or ()))
    for link in filter(None, axiom.get("restrictions") or ()):
        members.append(restriction(*map(_node, (link["propertyId"], link["fillerId"]))))
    yield f"{_node(axiom['definedClassId'])} {definition('intersectionOf', members)} .\n"


def _write_equivalents(group: dict[str, Any]) -> Iterator[str]:
    nodes = list(map(_node, group["nodeIds"]))
    return (f"{nodes[0]} owl:equivalentClass {other} .\n" for other in nodes[1:])


_WRITERS = {
    "nodes": _write_node,
    "edges": _write_edge,
    "logicalDefinitionAxioms": _write_definition,
    "equivalentNodesSets": _write_equivalents,
}

PARSERS.register(Parser("OBO Graphs", (".json",), _matches, _read))
