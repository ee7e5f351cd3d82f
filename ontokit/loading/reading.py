"""Documents into a store."""

from __future__ import annotations

import re
from collections.abc import Iterable

import pyoxigraph as ox

from ontokit.errors import FileError, LimitError, OptionError
from ontokit.io.compression import unpack
from ontokit.loading.detection import is_binary_table, syntax_of
from ontokit.loading.options import Options
from ontokit.loading.parsers import json_syntaxes, owl_syntaxes
from ontokit.loading.parsers.obo import obo_to_turtle
from ontokit.loading.parsers.umls import rrf_turtle, rrf_width
from ontokit.loading.sources import SourceFile, WordNetDatabase
from ontokit.loading.triples import HEADER, encoded, turtle_of
from ontokit.loading.vocabulary import is_called
from ontokit.loading.xml_check import as_utf8, checked_xml
from ontokit.util.messages import listing, prefix_errors, quote

# Relative IRIs resolve against this, so that no result depends on where a file lies.
BASE_IRI = "http://ontokit.invalid/"
MAX_QUOTED_TRIPLES = 200

Format = ox.RdfFormat


class TripleReader:
    """Gathers the triples of documents in one store.

    If ``lean``, it may skip notes and cross-references, which the hierarchy does not depend on.
    """

    def __init__(self, options: Options, lean: bool = False) -> None:
        self.options, self.lean, self.has_skipped = options, lean, False
        self.store = ox.Store()
        self.syntaxes: list[str] = []
        self.notes: list[str] = []
        self._rrf_widths: set[int] = set()

    def read(self, documents: Iterable[SourceFile]) -> ox.Store:
        """Add documents. The default graph then holds all triples, or the chosen graph's."""
        for document in documents:
            if self._read_rrf(document):
                continue
            for name, data in document.members():
                syntax = self._read(name, data, document.sheet)
                self.syntaxes += [syntax] * (syntax not in self.syntaxes)
        if len(self._rrf_widths) == 1:
            raise FileError("The UMLS needs both MRCONSO.RRF and MRREL.RRF. Give their folder.")
        self._fill_default_graph()
        return self.store

    def _read_rrf(self, document: SourceFile) -> bool:
        if isinstance(document, WordNetDatabase):
            return False
        is_umls = False
        with document.open() as file:
            for name, stream in unpack(document.name, file):
                if width := rrf_width(stream.peek(1 << 13)):
                    for turtle in rrf_turtle(name, stream, width, self.options):
                        self.store.load(turtle, Format.TURTLE, lenient=True)
                    self._rrf_widths.add(width)
                    self.syntaxes += ["RRF"] * ("RRF" not in self.syntaxes)
                    is_umls = True
        return is_umls

    def _read(self, name: str, raw: bytes, sheet: str | None) -> str:
        data = raw if is_binary_table(raw) else as_utf8(name, raw)
        with prefix_errors(name):
            syntax = "table" if is_binary_table(raw) else syntax_of(data)
            if syntax != "table":
                return self._read_text(name, data, syntax)
        from ontokit.loading.layouts import read_hierarchy_table

        draft, description = read_hierarchy_table(name, raw, sheet, self.options)
        self.notes += [description, *draft.notes]
        self.store.load(turtle_of(draft), Format.TURTLE, lenient=True)
        return syntax

    def _read_text(self, name: str, data: bytes, syntax: str) -> str:
        if syntax == "RDF/XML":
            self._parse(checked_xml(data), Format.RDF_XML, syntax)
        elif syntax in owl_syntaxes.FORMATS:
            data = checked_xml(data) if syntax == "OWL/XML" else data
            self._parse(owl_syntaxes.owl_to_rdf_xml(data, syntax), Format.RDF_XML, syntax)
        elif syntax == "OBO":
            self.has_skipped |= self.lean
            turtle = HEADER + obo_to_turtle(name, data.decode(), self.lean)
            self._parse(encoded(turtle), Format.TURTLE, syntax)
        elif syntax == "JSON":
            return self._read_json(data)
        else:
            return self._read_turtle_family(data, syntax)
        return syntax

    def _read_json(self, data: bytes) -> str:
        document = json_syntaxes.parse_json(data)
        if json_syntaxes.is_obo_graphs(document):
            turtle = HEADER + json_syntaxes.obo_graphs_to_turtle(document)
            self._parse(encoded(turtle), Format.TURTLE, "OBO Graphs")
            return "OBO Graphs"
        del document
        json_syntaxes.check_json_ld(data)
        self._parse(data, Format.JSON_LD, "JSON-LD")
        return "JSON-LD"

    def _read_turtle_family(self, data: bytes, syntax: str) -> str:
        """The first lines cannot tell N-Triples from its supersets, nor Turtle from TriG."""
        _check_quoted_triples(data)
        graphs = len(list(self.store.named_graphs()))
        if syntax != "Turtle":
            try:
                self._parse(data, Format.N_QUADS, syntax)
                return "N-Quads" if len(list(self.store.named_graphs())) > graphs else syntax
            except FileError:
                if syntax == "N-Quads":
                    raise
        self._parse(data, Format.TRIG, syntax)
        return "TriG" if len(list(self.store.named_graphs())) > graphs else "Turtle"

    def _parse(self, data: bytes, format_: ox.RdfFormat, syntax: str) -> None:
        try:
            # Lenient, as official releases have spaces in IRIs and language tags such as en_US.
            self.store.load(data, format_, base_iri=BASE_IRI, lenient=True)
        except (SyntaxError, ValueError, MemoryError) as error:
            line = getattr(error, "lineno", None)
            place = f"line {line}, column {getattr(error, 'offset', 1)}: " if line else ""
            detail = re.sub(
                r"^Parser error (at|between) [^:]*: ", "", getattr(error, "msg", str(error))
            )
            raise FileError(f"{place}not valid {syntax}: {detail[:200]}") from None

    def _fill_default_graph(self) -> None:
        graphs = sorted(self.store.named_graphs(), key=str)
        names = [graph.value for graph in graphs]
        if wanted := self.options.graph:
            graphs = [graph for graph in graphs if is_called(graph.value, wanted)]
            if len(graphs) != 1:
                choices = listing(names, 10) or "the named graphs, and there are none"
                raise OptionError(f"graph: {quote(wanted)} must name one of {choices}.")
            self.store.clear_graph(ox.DefaultGraph())
        elif (
            len(graphs) + any(self.store.quads_for_pattern(None, None, None, ox.DefaultGraph())) > 1
        ):
            note = f"It has several graphs, read as one: {listing(names)}. graph= keeps one."
            self.notes += [note] * (note not in self.notes)
        for graph in graphs:
            quads = self.store.quads_for_pattern(None, None, None, graph)
            self.store.bulk_extend(ox.Quad(q.subject, q.predicate, q.object) for q in quads)


def _check_quoted_triples(data: bytes) -> None:
    """Oxigraph recurses on RDF 1.2's triples within triples."""
    if data.count(b"<<") <= MAX_QUOTED_TRIPLES:
        return
    depth = 0
    skipped = rb'""".*?"""|\'\'\'.*?\'\'\'|"(?:[^"\\\n]|\\.)*+"|\'(?:[^\'\\\n]|\\.)*+\'|#[^\n]*+'
    for token in re.finditer(rb"(<<)|(>>)|<[^<>\n]*+>|" + skipped, data, re.DOTALL):
        depth += bool(token[1]) - bool(token[2])
        if depth > MAX_QUOTED_TRIPLES:
            line = data.count(b"\n", 0, token.start()) + 1
            raise LimitError(f"line {line}: triples are nested over {MAX_QUOTED_TRIPLES} deep.")
