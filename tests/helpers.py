import subprocess
import sys
from pathlib import Path

from typer.main import get_command

from ontokit import Poset
from ontokit.cli import create_app

REPOSITORY = Path(__file__).resolve().parent.parent
FIXTURES = REPOSITORY / "tests" / "fixtures"
PREFIXES = """\
@prefix : <http://example.org/> .
@prefix obo: <http://purl.obolibrary.org/obo/> .
@prefix oio: <http://www.geneontology.org/formats/oboInOwl#> .
@prefix ok: <urn:ontokit:> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
"""


def pairs(text):
    """'a<b c<b' as edges: a is a b, and c is a b."""
    return [tuple(edge.split("<")) for edge in text.split()]


def poset(text):
    return Poset.from_edges(pairs(text))


def subclasses(text):
    """The same edges as Turtle, with every class declared."""
    edges = pairs(text)
    declared = "".join(f":{name} a owl:Class .\n" for name in sorted({n for e in edges for n in e}))
    return declared + "".join(f":{child} rdfs:subClassOf :{parent} .\n" for child, parent in edges)


def edges_of(source):
    order = getattr(source, "poset", source)
    return {(concept, parent) for concept in order for parent in order.parents(concept)}


def python(script, *arguments, **options):
    """Run a script in a new process, and return what it printed."""
    command = [sys.executable, "-c", script, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commands(group=None, name=""):
    """Each command by its words, such as 'evaluate pairs'."""
    found = {}
    for word, command in getattr(group or get_command(create_app()), "commands", {}).items():
        found |= {name + word: command} | commands(command, f"{name}{word} ")
    return found
