"""OWL/XML, functional and Manchester syntax as RDF/XML, by py-horned-owl."""

from __future__ import annotations

import re
import subprocess
import sys

from ontokit.errors import FileError, LimitError
from ontokit.sparql.templates import PREFIXES

FORMATS = {"OWL/XML": "owx", "OWL functional": "ofn", "OWL Manchester": "omn"}

# Its parsers recurse and can overflow the stack, which would end the process that they run in.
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


def owl_to_rdf_xml(data: bytes, syntax: str) -> bytes:
    kind, implicit = FORMATS[syntax], ""
    if kind in _DECLARATIONS:  # OWL lets a file use these four without declaring them.
        missing = (
            p
            for p in ("owl", "rdf", "rdfs", "xsd")
            if not re.search(rb"Prefix[\s(:]+%s:" % p.encode(), data)
        )
        implicit = "".join(_DECLARATIONS[kind].format(p, PREFIXES[p]) for p in missing)
    text = implicit.encode() + data
    done = subprocess.run(
        [sys.executable, "-P", "-c", _SCRIPT, kind], input=text, capture_output=True, check=False
    )
    if done.returncode == 0:
        return done.stdout
    if done.returncode == 1:
        raise FileError(
            f"py-horned-owl did not start: {done.stderr.decode(errors='replace')[-200:].strip()}"
        )
    if done.returncode != 3:
        raise LimitError(
            f"the {syntax} parser ran out of stack or memory. An expression is nested too deep."
        )
    message = done.stdout.decode(errors="replace")
    place = re.search(r"(?:BytePosition|ByteSpan)\((\d+)[\d.]*\)\)$", message)
    line = f"line {text.count(10, 0, int(place[1])) + 1}: " if place else ""
    cause = re.search(r'ValidityError\("(.*?)"|positives: \[(.*?)\]', message)
    detail = (cause[1] or f"expected {cause[2]}") if cause else message
    raise FileError(f"{line}not valid {syntax} syntax: {detail[:200]}.")
