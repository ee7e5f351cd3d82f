"""Telling a file's syntax from its content, whatever it is called."""

from __future__ import annotations

import re

from ontokit.errors import FileError

HEAD_BYTES = 1 << 16

_LEADING_COMMENTS = re.compile(rb"(?:\s++|[#!][^\r\n]*+)*+")
_XML_PROLOG = re.compile(
    rb"(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*)?>)*+", re.S | re.I
)
_TERM = rb'(?:<[^<>\n]*:[^<>\n]*>|_:\S+|"(?:[^"\\\n]|\\.)*+"(?:@[\w-]+|\^\^<[^>]*>)?)'
_STATEMENT = re.compile(rb"\s*(?:#.*|(?:%s\s*){3}(%s\s*)?\.\s*(?:#.*)?|)" % (_TERM, _TERM))

_BY_START = {
    "OWL functional": re.compile(rb"(Prefix|Ontology)\s*\("),
    "OWL Manchester": re.compile(rb"(Prefix:\s*[\w-]*:\s*<|Ontology:\s*(<|\n|\r|$)|Class:\s)"),
    "Turtle": re.compile(
        rb"@(prefix|base|version)\b|(?i:prefix\s+[\w.-]*:\s*<|base\s*<|version\s*\"|graph\s*<)"
        rb"|<[^<>\s]*>\s*[<a{]|_:\w|[\[{]\s*(<|a\s|\]\s*[<a])|<<"
    ),
    "JSON": re.compile(rb"\{\s*(\"|\}|$)|\[\s*([\[{\]]|$)"),
    "OBO": re.compile(rb"format-version:|\[(Term|Typedef)\]"),
}


def is_binary_table(data: bytes) -> bool:
    return data.startswith((b"PAR1\x15", b"PK\x03\x04"))


def syntax_of(data: bytes) -> str:
    """The syntax of UTF-8 text. Turtle includes TriG, and anything unknown is a ``table``."""
    comments = _LEADING_COMMENTS.match(data)
    assert comments
    head = data[comments.end() :][:HEAD_BYTES]
    if not head:
        raise FileError(f"the file {'holds only comments' if data.strip() else 'is empty'}.")
    if head.startswith(b"version https://git-lfs"):
        raise FileError("line 1: this is a Git LFS pointer, not the file. Run git lfs pull.")
    if re.match(
        rb"<(\?|!|[\w.-]+(:[\w.-]+)?(\s|>\s*<[\w:]+[\s>]+(?![<.]))|html>)", head, re.IGNORECASE
    ):
        return _xml_syntax(data)
    statements = [_STATEMENT.fullmatch(line) for line in head.splitlines()[:20]]
    if all(statements):
        return "N-Quads" if any(s and s[1] for s in statements) else "N-Triples"
    for syntax, start in _BY_START.items():
        if start.match(head):
            return syntax
    if re.search(rb"(?m)^\s*\[Term\]\s*^\s*(id|name):", head):
        return "OBO"
    # Turtle that lacks its prefixes should get Turtle's error message.
    return "Turtle" if re.match(rb"[\w-]*:\w+\s+(a|[\w-]*:\w+)\s+\S.*[.;]\s", head) else "table"


def _xml_syntax(data: bytes) -> str:
    prolog = _XML_PROLOG.match(data)
    assert prolog
    tag = re.match(rb"<(?:[\w.-]+:)?([\w.-]+)[^>]*>", data[prolog.end() :][:HEAD_BYTES])
    line = data.count(b"\n", 0, prolog.end()) + 1
    if b"<!doctype html" in prolog[0].lower() or (
        tag and tag[1].lower() in (b"html", b"head", b"body")
    ):
        raise FileError(
            f"line {line}: this is an HTML page, not an ontology. A download may have failed."
        )
    if not tag or tag[1] == b"RDF" or b"rdf:about" in tag[0]:
        return "RDF/XML"  # With no root element, the XML check says where the file stops.
    if tag[1] == b"Ontology":
        return "OWL/XML"
    if b"22-rdf-syntax-ns#" in tag[0]:
        return "RDF/XML"
    raise FileError(f"line {line}: XML with the root <{tag[1].decode()}>, not RDF/XML or OWL/XML.")
