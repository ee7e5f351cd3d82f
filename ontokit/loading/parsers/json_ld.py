"""JSON-LD. Any JSON that no other parser takes comes here."""

import re

from ontokit.errors import FileError
from ontokit.loading.parsers import PARSERS, Content, Parser, TripleSink
from ontokit.util.messages import quote


def _read(content: Content, sink: TripleSink) -> None:
    del content.json  # Free the memory: Oxigraph parses the text itself.
    data = content.data
    if remote := re.search(rb'"@(?:context|import)"\s*:\s*\[?\s*"([^"]*)"', data):
        line = data.count(b"\n", 0, remote.start()) + 1
        problem = f"the JSON-LD context {quote(remote[1].decode())} is not fetched"
        raise FileError(f"line {line}: {problem}. Put its content in the file.")
    sink.add_rdf(data, "jsonld", "JSON-LD")


PARSERS.register(Parser("JSON-LD", (".jsonld",), lambda c: c.json is not None, _read, order=1))
