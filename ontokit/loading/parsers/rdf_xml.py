"""RDF/XML. Any XML that no other parser takes comes here, and is refused if it is not RDF."""

from ontokit.errors import FileError
from ontokit.loading.parsers import PARSERS, Content, Parser, TripleSink
from ontokit.loading.xml_check import checked_xml


def _read(content: Content, sink: TripleSink) -> None:
    assert content.xml_root
    root, tag, line = content.xml_root
    # With no root element, the XML check says where the file stops.
    if root not in ("RDF", "") and b"rdf:about" not in tag and b"22-rdf-syntax-ns#" not in tag:
        raise FileError(f"line {line}: XML with the root <{root}>, not RDF/XML or OWL/XML.")
    sink.add_rdf(checked_xml(content.data), "rdf", "RDF/XML")


_EXTENSIONS = (".rdf", ".rdfs", ".owl", ".skos", ".xml")
PARSERS.register(Parser("RDF/XML", _EXTENSIONS, lambda content: content.xml_root, _read, order=1))
