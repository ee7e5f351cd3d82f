"""JSON: checking JSON-LD, and OBO Graphs as Turtle."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from ontokit.errors import FileError, LimitError
from ontokit.sparql.templates import PREFIXES, iri, literal
from ontokit.util.messages import quote

MAX_NESTING = 200

_STRING = re.compile(rb'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"?')
_KINDS = {
    "CLASS": "owl:Class",
    "PROPERTY": "owl:ObjectProperty",
    "INDIVIDUAL": "owl:NamedIndividual",
}
_LINKS = {
    "is_a": "rdfs:subClassOf",
    "subPropertyOf": "rdfs:subPropertyOf",
    "inverseOf": "owl:inverseOf",
    "type": "a",
}
_SCOPES = {f"has{scope}Synonym" for scope in ("Exact", "Related", "Narrow", "Broad")}


def parse_json(data: bytes) -> Any:
    """The parsers recurse, so the depth is checked first."""
    bare = np.frombuffer(_STRING.sub(b"", data).translate(None, _NOT_STRUCTURE), np.uint8)
    depths = np.cumsum(np.isin(bare, list(b"[{")).astype(np.int32) - np.isin(bare, list(b"]}")))
    if depths.max(initial=0) > MAX_NESTING:
        line = np.count_nonzero(bare[: np.argmax(depths > MAX_NESTING)] == ord("\n")) + 1
        raise LimitError(f"line {line}: nested over {MAX_NESTING} deep.")
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        raise FileError(
            f"line {error.lineno}, column {error.colno}: not valid JSON ({error.msg})."
        ) from None
    except ValueError as error:
        raise FileError(f"not valid JSON ({error}).") from None


_NOT_STRUCTURE = bytes(set(range(256)) - set(b"[]{}\n"))


def is_obo_graphs(document: Any) -> bool:
    return isinstance(document, dict) and "graphs" in document and "@graph" not in document


def check_json_ld(data: bytes) -> None:
    if not re.search(rb'"@(context|id|graph)"', data):
        raise FileError(
            "line 1: JSON, but neither JSON-LD nor OBO Graphs: "
            f"{quote(data[:80].decode(errors='ignore'))}."
        )
    if remote := re.search(rb'"@(?:context|import)"\s*:\s*\[?\s*"([^"]*)"', data):
        line = data.count(b"\n", 0, remote.start()) + 1
        raise FileError(
            f"line {line}: the JSON-LD context {quote(remote[1].decode())} is not fetched. "
            "Put its content in the file."
        )


def obo_graphs_to_turtle(document: dict[str, Any]) -> str:
    out: list[str] = []
    place = "graphs"
    try:
        for number, graph in enumerate(document["graphs"]):
            place = f"graphs[{number}]"
            for key, write in _PARTS.items():
                for index, item in enumerate(graph.get(key) or ()):
                    place = f"graphs[{number}].{key}[{index}]"
                    out += write(item)
    except KeyError as error:
        raise FileError(f"{place}: lacks the key {error}, which OBO Graphs needs.") from None
    except (TypeError, AttributeError):
        raise FileError(f"{place}: has a value of the wrong type for OBO Graphs.") from None
    return "".join(out)


def _node(id_: str) -> str:
    prefix, colon, local = id_.partition(":")
    if local.startswith("//") or prefix == "urn":
        return iri(id_)
    return iri(
        PREFIXES[prefix] + local
        if prefix in PREFIXES
        else PREFIXES["obo"] + (f"{prefix}_{local}" if colon else id_)
    )


def _text(value: str) -> str:
    return literal(value.strip())


def _restriction(property_: str, filler: str) -> str:
    return (
        f"[ a owl:Restriction ; owl:onProperty {_node(property_)} ; owl:someValuesFrom "
        f"{_node(filler)} ]"
    )


def _write_node(node: dict[str, Any]) -> Iterator[str]:
    subject, meta = _node(node["id"]), node.get("meta") or {}
    facts = [f"a {_KINDS[node['type']]}"] if node.get("type") in _KINDS else []
    facts += [f"rdfs:label {_text(node['lbl'])}"] if node.get("lbl") else []
    facts += ["owl:deprecated true"] if meta.get("deprecated") is True else []
    if definition := (meta.get("definition") or {}).get("val"):
        facts.append(f"obo:IAO_0000115 {_text(definition)}")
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
        yield f"{subject} rdfs:subClassOf {_restriction(relation, edge['obj'])} .\n"


def _write_definition(axiom: dict[str, Any]) -> Iterator[str]:
    members = list(map(_node, axiom.get("genusIds") or ()))
    members += [
        _restriction(r["propertyId"], r["fillerId"]) for r in axiom.get("restrictions") or () if r
    ]
    definition = f"[ a owl:Class ; owl:intersectionOf ( {' '.join(members)} ) ]"
    yield f"{_node(axiom['definedClassId'])} owl:equivalentClass {definition} .\n"


def _write_equivalents(group: dict[str, Any]) -> Iterator[str]:
    nodes = list(map(_node, group["nodeIds"]))
    return (f"{nodes[0]} owl:equivalentClass {other} .\n" for other in nodes[1:])


_PARTS = {
    "nodes": _write_node,
    "edges": _write_edge,
    "logicalDefinitionAxioms": _write_definition,
    "equivalentNodesSets": _write_equivalents,
}
