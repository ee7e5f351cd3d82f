"""OWL/XML, and OWL's functional and Manchester syntaxes. py-horned-owl converts them to RDF/XML."""

import re
import subprocess
import sys
from collections.abc import Callable

from ontokit.errors import FileError, LimitError
from ontokit.loading.parsers import PARSERS, Content, Parser, TripleSink
from ontokit.loading.xml_check import checked_xml
from ontokit.sparql.templates import PREFIXES

# py-horned-owl's parsers recurse and can overflow the stack, so they run in a child process.
_SCRIPT = """
import sys, pyhornedowl
try:
    ontology = pyhornedowl.open_ontology_from_string(sys.stdin.buffer.read().decode(), sys.argv[1])
    sys.stdout.buffer.write(ontology.save_to_string("rdf").encode())
except BaseException as error:
    sys.stdout.buffer.write(str(error).encode())
    sys.exit(3)
"""
_DECLARATIONS = {"ofn": "Prefix({}:=<{}>) ", "omn": "Prefix: {}: <{}> "}
_MANCHESTER_START = rb"Prefix:\s*[\w-]*:\s*<|Ontology:\s*(<|\n|\r|$)|Class:\s"
_THAT = re.compile(rb'"(?:[^"\\]++|\\.)*+"|<[^<>\s]*+>|#.*+|(?<=[\s)>])(that)(?=[\s(<])')


def _with_standard_prefixes(data: bytes, kind: str) -> bytes:
    """Declare the four prefixes that OWL lets a file use without declaring them."""
    standard = ("owl", "rdf", "rdfs", "xsd")
    missing = (p for p in standard if not re.search(rb"Prefix[\s(:]+%s:" % p.encode(), data))
    return "".join(_DECLARATIONS[kind].format(p, PREFIXES[p]) for p in missing).encode() + data


def _to_rdf_xml(data: bytes, kind: str, syntax: str) -> bytes:
    data = checked_xml(data) if kind == "owx" else _with_standard_prefixes(data, kind)
    if kind == "omn":  # py-horned-owl lacks "that", which means "and". The length stays the same.
        data = _THAT.sub(lambda token: b"and " if token[1] else token[0], data)
    command = [sys.executable, "-P", "-c", _SCRIPT, kind]
    done = subprocess.run(command, input=data, capture_output=True, check=False)
    if done.returncode == 0:
        return done.stdout
    if done.returncode == 1:
        detail = done.stderr.decode(errors="replace")[-200:].strip()
        raise FileError(f"py-horned-owl did not start: {detail}")
    if done.returncode != 3:
        problem = f"the {syntax} parser ran out of stack or memory."
        raise LimitError(f"{problem} An expression is nested too deep.")
    message = done.stdout.decode(errors="replace")
    offset = re.search(r"(?:BytePosition|ByteSpan)\((\d+)[\d.]*\)\)$", message)
    line = f"line {data.count(10, 0, int(offset[1])) + 1}: " if offset else ""
    cause = re.search(r'ValidityError\("(.*?)"|positives: \[(.*?)\]', message)
    detail = (cause[1] or f"expected {cause[2] or 'something else'}") if cause else message
    raise FileError(f"{line}not valid {syntax} syntax: {detail[:200]}.")


def _is_owl_xml(content: Content) -> object:
    root = content.xml_root
    return root and root.name == "Ontology" and b"rdf:about" not in root.start_tag


def _register(syntax: str, kind: str, matches: Callable[[Content], object]) -> None:
    """``kind`` is both the extension and py-horned-owl's name for the syntax."""

    def read(content: Content, sink: TripleSink) -> None:
        sink.add_rdf(_to_rdf_xml(content.data, kind, syntax), "rdf", syntax)

    PARSERS.register(Parser(syntax, (f".{kind}",), matches, read))


_register("OWL/XML", "owx", _is_owl_xml)
_register("OWL functional", "ofn", lambda content: content.starts_with(rb"(Prefix|Ontology)\s*\("))
_register("OWL Manchester", "omn", lambda content: content.starts_with(_MANCHESTER_START))
