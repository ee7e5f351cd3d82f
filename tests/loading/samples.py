"""One small hierarchy in every syntax: a<p b<p p<r, where a is labelled Café."""

import json

import rdflib

from tests.helpers import PREFIXES

OBO = "http://purl.obolibrary.org/obo/"
EDGES = {("X:a", "X:p"), ("X:b", "X:p"), ("X:p", "X:r")}
LINKS = sorted((f"{OBO}X_{child[2]}", f"{OBO}X_{parent[2]}") for child, parent in EDGES)
CLASSES = [f"{OBO}X_{name}" for name in "abpr"]

TRIPLES = "".join(f"<{iri}> a owl:Class .\n" for iri in CLASSES) + 'obo:X_a rdfs:label "Café" .\n'
TRIPLES += "".join(f"<{child}> rdfs:subClassOf <{parent}> .\n" for child, parent in LINKS)
GRAPH = rdflib.Graph().parse(data=PREFIXES + TRIPLES)
N_TRIPLES = "".join(sorted(GRAPH.serialize(format="nt").splitlines(keepends=True)))

SAMPLES = {
    "Turtle": PREFIXES + TRIPLES,
    "TriG": f"{PREFIXES}:g {{\n{TRIPLES}}}\n",
    "N-Triples": N_TRIPLES,
    "N-Quads": N_TRIPLES.replace(" .\n", " <urn:g> .\n"),
    "RDF/XML": GRAPH.serialize(format="xml"),
    "JSON-LD": GRAPH.serialize(format="json-ld"),
    "OWL/XML": '<?xml version="1.0"?>\n<Ontology xmlns="http://www.w3.org/2002/07/owl#">\n'
    + "".join(f'<Declaration><Class IRI="{iri}"/></Declaration>\n' for iri in CLASSES)
    + "".join(f'<SubClassOf><Class IRI="{c}"/><Class IRI="{p}"/></SubClassOf>\n' for c, p in LINKS)
    + '<AnnotationAssertion><AnnotationProperty IRI="http://www.w3.org/2000/01/rdf-schema#label"/>'
    + f"<IRI>{OBO}X_a</IRI><Literal>Café</Literal></AnnotationAssertion>\n</Ontology>\n",
    "OWL functional": f"Prefix(obo:=<{OBO}>)\nOntology(\n"
    + "".join(f"Declaration(Class(<{iri}>))\n" for iri in CLASSES)
    + "".join(f"SubClassOf(<{child}> <{parent}>)\n" for child, parent in LINKS)
    + 'AnnotationAssertion(rdfs:label obo:X_a "Café")\n)\n',
    "OWL Manchester": f"Prefix: obo: <{OBO}>\nOntology: <urn:o>\nClass: obo:X_r\n"
    + 'Class: obo:X_a\n  Annotations: rdfs:label "Café"\n'
    + "".join(f"Class: <{child}>\n  SubClassOf: <{parent}>\n" for child, parent in LINKS),
    "OBO": "format-version: 1.2\n\n[Term]\nid: X:r\n\n[Term]\nid: X:p\nis_a: X:r ! root\n\n"
    + '[Term]\nid: X:a\nname: Café\ndef: "A." []\nis_a: X:p\n\n[Term]\nid: X:b\nis_a: X:p\n',
    "OBO Graphs": json.dumps(
        {
            "graphs": [
                {
                    "nodes": [{"id": iri, "type": "CLASS"} for iri in CLASSES[1:]]
                    + [{"id": "X:a", "type": "CLASS", "lbl": "Café"}],
                    "edges": [{"sub": c, "pred": "is_a", "obj": p} for c, p in LINKS],
                }
            ]
        },
        indent=1,
        ensure_ascii=False,
    ),
    "table": "id,parent,label\nX:r,,\nX:p,X:r,\nX:a,X:p,Café\nX:b,X:p,\n",
}


def rrf_name(cui, text, language="ENG", status="P|PF|Y", source="MSH", tty="MH"):
    """A row of MRCONSO.RRF. ``status`` is TS, STT and ISPREF."""
    term, form, atom = status.split("|")
    return f"{cui}|{language}|{term}|L1|{form}|S1|{atom}|A1||||{source}|{tty}|D1|{text}|0|N||\n"


def rrf_relation(first, kind, second, detail=""):
    """A row of MRREL.RRF."""
    return f"{first}|A1|AUI|{kind}|{second}|A2|AUI|{detail}|R1||MSH|MSH|||N||\n"
