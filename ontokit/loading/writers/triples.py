"""Resources with their properties, as the bytes of an RDF file."""

import re
from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple, TypeAlias
from xml.sax.saxutils import escape, quoteattr

import pyoxigraph as ox

from ontokit.errors import FileError
from ontokit.sparql.templates import PREFIXES, XSD, iri, literal
from ontokit.util.messages import quote

NAMESPACES = PREFIXES | {"dcterms": "http://purl.org/dc/terms/"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Text(NamedTuple):
    """A literal. ``datatype`` is the local name of a type of XML Schema."""

    value: str
    language: str = ""
    datatype: str = ""


class RdfResource(NamedTuple):
    """A resource of the class ``kind``. It is a blank node if ``iri`` is empty.

    The class and the predicates are prefixed names; in any syntax but XML, also IRIs in <>.
    """

    iri: str
    kind: str
    properties: list["Property"]


Property: TypeAlias = tuple[str, str | Text | RdfResource]  # A plain string is an IRI.


def rdf_file(resources: Iterable[RdfResource], extension: str) -> bytes:
    """The resources in the syntax of an extension such as "ttl". The bytes are reproducible."""
    if extension in ("owl", "rdf"):
        return _xml_file(resources).encode("utf-8", "replace")
    numbers = count()
    lines = [f"@prefix {prefix}: <{namespace}> .\n" for prefix, namespace in NAMESPACES.items()]
    lines += ["".join(_turtle(each, iri(each.iri), numbers)) for each in resources]
    quads = ox.parse("".join(lines).encode("utf-8", "replace"), ox.RdfFormat.TURTLE, lenient=True)
    syntax = ox.RdfFormat.from_extension(extension)
    return ox.serialize(quads, format=syntax, prefixes=NAMESPACES) or b""


def _turtle(resource: RdfResource, subject: str, numbers: Iterator[int]) -> Iterator[str]:
    nested = []
    yield f"{subject} a {resource.kind}"
    for predicate, value in resource.properties:
        if isinstance(value, RdfResource):
            term = f"_:b{next(numbers)}"
            nested.append((value, term))
        elif isinstance(value, str):
            term = iri(value)
        else:
            term = literal(value.value) + (value.language and f"@{value.language}")
            term += value.datatype and f"^^xsd:{value.datatype}"
        yield f" ; {predicate} {term}"
    yield " .\n"
    for value, term in nested:
        yield from _turtle(value, term, numbers)


def _xml_file(resources: Iterable[RdfResource]) -> str:
    """RDF/XML with blank nodes nested in place. pronto needs that, and Oxigraph does not do it."""
    namespaces = "".join(f'\n    xmlns:{prefix}="{name}"' for prefix, name in NAMESPACES.items())
    parts = [f'<?xml version="1.0" encoding="UTF-8"?>\n<rdf:RDF{namespaces}>\n']
    for resource in resources:
        parts.append("".join(_xml(resource, "  ")))
        if found := _NOT_IN_XML.search(parts[-1]):
            problem = f"a text of {quote(resource.iri)} holds U+{ord(found[0]):04X}"
            raise FileError(f"{problem}, which XML cannot. Write .ttl instead.")
    return "".join([*parts, "</rdf:RDF>\n"])


def _xml(resource: RdfResource, indent: str) -> Iterator[str]:
    about = resource.iri and f" rdf:about={quoteattr(resource.iri)}"
    yield f"{indent}<{resource.kind}{about}>\n"
    for tag, value in resource.properties:
        start = tag
        if tag.startswith("<"):
            namespace, name = split_for_xml(tag[1:-1]) or ("", "")
            tag, start = f"r:{name}", f"r:{name} xmlns:r={quoteattr(namespace)}"
        if isinstance(value, RdfResource):
            nested = "".join(_xml(value, indent + "    "))
            yield f"{indent}  <{start}>\n{nested}{indent}  </{tag}>\n"
        elif isinstance(value, str):
            yield f"{indent}  <{start} rdf:resource={quoteattr(value)}/>\n"
        else:
            start += value.language and f' xml:lang="{value.language}"'
            start += value.datatype and f' rdf:datatype="{XSD}{value.datatype}"'
            text = escape(value.value, {"\r": "&#13;"})
            yield f"{indent}  <{start}>{text}</{tag}>\n"
    yield f"{indent}</{resource.kind}>\n"


def split_for_xml(predicate: str) -> tuple[str, str] | None:
    """A predicate's IRI as a namespace and an XML name; None if it does not end in a name."""
    match = re.fullmatch(r"(.+?)([A-Za-z_][\w.-]*)", predicate, re.ASCII)
    return (match[1], match[2]) if match else None
