"""OBO Graphs, the JSON form of OBO ontologies, by its mapping to OWL."""

from collections.abc import Iterator
from typing import Any

from ontokit.errors import FileError
from ontokit.loading.parsers import PARSERS, Content, Parser, TripleSink
from ontokit.loading.turtle_writer import definition, restriction
from ontokit.sparql.templates import PREFIXES, iri, literal

_KINDS = {"CLASS": "Class", "PROPERTY": "ObjectProperty", "INDIVIDUAL": "NamedIndividual"}
_LINKS = {
    "is_a": "rdfs:subClassOf",
    "subPropertyOf": "rdfs:subPropertyOf",
    "inverseOf": "owl:inverseOf",
    "type": "a",
}
_SCOPES = {f"has{scope}Synonym" for scope in ("Exact", "Related", "Narrow", "Broad")}


def _matches(content: Content) -> bool:
    top = content.json
    return isinstance(top, dict) and "graphs" in top and "@graph" not in top


def _read(content: Content, sink: TripleSink) -> None:
    statements: list[str] = []
    location = "graphs"
    try:
        for number, graph in enumerate(content.json["graphs"]):
            location = f"graphs[{number}]"
            for key, write in _WRITERS.items():
                for index, item in enumerate(graph.get(key) or ()):
                    location = f"graphs[{number}].{key}[{index}]"
                    statements += write(item)
    except KeyError as error:
        raise FileError(f"{location}: lacks the key {error}, which OBO Graphs needs.") from None
    except (TypeError, AttributeError):
        raise FileError(f"{location}: has a value of the wrong type for OBO Graphs.") from None
    sink.add_turtle("".join(statements), "OBO Graphs")


def _node(id_: str) -> str:
    prefix, colon, local = id_.partition(":")
    if local.startswith("//") or prefix == "urn":
        return iri(id_)
    if prefix in PREFIXES:
        return iri(PREFIXES[prefix] + local)
    return iri(PREFIXES["obo"] + (f"{prefix}_{local}" if colon else id_))


def _text(value: str) -> str:
    return literal(value.strip())


def _write_node(node: dict[str, Any]) -> Iterator[str]:
    subject, meta = _node(node["id"]), node.get("meta") or {}
    facts = [f"a owl:{_KINDS[node['type']]}"] if node.get("type") in _KINDS else []
    facts += [f"rdfs:label {_text(node['lbl'])}"] if node.get("lbl") else []
    facts += ["owl:deprecated true"] if meta.get("deprecated") is True else []
    if text := (meta.get("definition") or {}).get("val"):
        facts.append(f"obo:IAO_0000115 {_text(text)}")
    facts += [f"rdfs:comment {_text(comment)}" for comment in meta.get("comments") or ()]
    for key in ("synonyms", "xrefs", "basicPropertyValues"):
        for entry in meta.get(key) or ():
            name = entry.get("pred") or ("hasDbXref" if key == "xrefs" else "hasRelatedSynonym")
            predicate = f"oio:{name}" if name in _SCOPES or name == "hasDbXref" else _node(name)
            facts += [f"{predicate} {_text(str(entry['val']))}"] if entry.get("val") else []
    return (f"{subject} {fact} .\n" for fact in facts)


def _write_edge(edge: dict[str, Any]) -> Iterator[str]:
    subject, relation = _node(edge["sub"] if "sub" in edge else edge["subj"]), edge["pred"]
    if relation in _LINKS or relation == "rdfs:subClassOf":
        yield f"{subject} {_LINKS.get(relation, relation)} {_node(edge['obj'])} .\n"
    else:
        yield f"{subject} rdfs:subClassOf {restriction(_node(relation), _node(edge['obj']))} .\n"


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
