"""Turtle, TriG, N-Triples and N-Quads."""

import re

from ontokit.errors import FileError, LimitError
from ontokit.loading.parsers import PARSERS, Content, Parser, TripleSink

MAX_QUOTED_TRIPLES = 200

_TERM = rb'(?:<[^<>\n]*:[^<>\n]*>|_:\S+|"(?:[^"\\\n]|\\.)*+"(?:@[\w-]+|\^\^<[^>]*>)?)'
_STATEMENT = rb"\s*(?:#.*|(?:%s\s*){3}(%s\s*)?\.\s*(?:#.*)?|)" % (_TERM, _TERM)
_START = (
    rb"@(prefix|base|version)\b|(?i:prefix\s+[\w.-]*:\s*<|base\s*<|version\s*\"|graph\s*<)"
    rb"|<[^<>\s]*>\s*[<a{#]|_:[\w\x80-\xff]|[\[{]\s*(<|a\s|\]\s*[<a])|<<"
)
_PREFIXED_TRIPLE = rb"[\w-]*:\w+\s+(a|[\w-]*:\w+)\s+\S.*[.;]\s"


def _line_syntax(content: Content) -> str | None:
    """N-Triples or N-Quads, if each of the first lines is one statement."""
    statements = [re.fullmatch(_STATEMENT, line) for line in content.head.splitlines()[:20]]
    if not all(statements):
        return None
    return "N-Quads" if any(s and s[1] for s in statements) else "N-Triples"


def _matches(content: Content) -> object:
    return _line_syntax(content) or content.starts_with(_START)


def _read(content: Content, sink: TripleSink) -> str:
    """Parse as N-Quads or TriG, since the first lines cannot tell a syntax from its supersets."""
    _check_quoted_triples(content.data)
    syntax, graphs = _line_syntax(content), len(list(sink.store.named_graphs()))
    if syntax:
        try:
            sink.add_rdf(content.data, "nq", syntax)
            return "N-Quads" if len(list(sink.store.named_graphs())) > graphs else syntax
        except FileError:
            if syntax == "N-Quads":
                raise
    sink.add_rdf(content.data, "trig", syntax or "Turtle")
    return "TriG" if len(list(sink.store.named_graphs())) > graphs else "Turtle"


def _check_quoted_triples(data: bytes) -> None:
    """Limit the nesting of RDF 1.2's triples within triples, on which Oxigraph recurses."""
    if data.count(b"<<") <= MAX_QUOTED_TRIPLES:
        return
    depth = 0
    skipped = rb'""".*?"""|\'\'\'.*?\'\'\'|"(?:[^"\\\n]|\\.)*+"|\'(?:[^\'\\\n]|\\.)*+\'|#[^\n]*+'
    for token in re.finditer(rb"<<|>>|<[^<>\n]*+>|" + skipped, data, re.DOTALL):
        depth += {b"<<": 1, b">>": -1}.get(token[0], 0)
        if depth > MAX_QUOTED_TRIPLES:
            line = data.count(b"\n", 0, token.start()) + 1
            raise LimitError(f"line {line}: triples are nested over {MAX_QUOTED_TRIPLES} deep.")


_EXTENSIONS = (".ttl", ".turtle", ".n3", ".ntriples", ".nt", ".nq", ".trig")
PARSERS.register(Parser("Turtle", _EXTENSIONS, _matches, _read, order=2))
# Turtle that lacks its prefixes should get Turtle's error message, not a table's.
PARSERS.register(Parser("Turtle", (), lambda c: c.starts_with(_PREFIXED_TRIPLE), _read, order=4))
