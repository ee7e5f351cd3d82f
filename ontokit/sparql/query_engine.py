"""Running SPARQL on an ontology's Oxigraph store, with the ``ok:`` functions and triples."""

from __future__ import annotations

import re
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import pandas as pd
import pyoxigraph as ox
import rdflib
from oxrdflib import OxigraphStore
from rdflib.graph import DATASET_DEFAULT_GRAPH_ID

from ontokit.errors import QueryError
from ontokit.poset import Poset
from ontokit.sparql.functions import ConceptIri, Functions
from ontokit.sparql.guard import check_local, malformed
from ontokit.sparql.templates import OK, PREFIXES, XSD, iri, needed_bindings, text_bindings
from ontokit.util.lazy import lazy
from ontokit.util.messages import prefix_errors, quote

T = TypeVar("T")

HIERARCHY = ox.NamedNode(OK + "hierarchy")

_OWN_PREFIX = re.compile(r"(?i:PREFIX)\s*ok:\s*<urn:ontokit:>")
_USES_HIERARCHY = re.compile(rf"(ok:|urn:ontokit:)(?!({'|'.join(Functions.SIGNATURES)})\b)")
_CONVERTERS: dict[str, Any] = {
    XSD + "boolean": {"true": True, "1": True, "false": False, "0": False}.__getitem__,
    **{XSD + name: float for name in ("decimal", "double", "float")},
    **{XSD + name: int for name in ("integer", "int", "long", "short", "nonNegativeInteger")},
}


def _as_graph(store: ox.Store) -> rdflib.Graph:
    return rdflib.Graph(OxigraphStore(store=store), identifier=DATASET_DEFAULT_GRAPH_ID)


class QueryEngine:
    """Runs queries on a source's triples and, where they use ``ok:``, on its hierarchy too."""

    def __init__(self, store: ox.Store, poset: Poset) -> None:
        self.store, self.poset = store, poset
        self._own_graphs = list(store.named_graphs())
        self._lock = threading.Lock()
        self._has_hierarchy = False

    @lazy
    def graph(self) -> rdflib.Graph:
        """The store as an rdflib Graph."""
        return _as_graph(self.store)

    def run(
        self, text: str, bind: Mapping[str, object], data: ox.Store | None, functions: Functions
    ) -> pd.DataFrame | bool | rdflib.Graph:
        """Run a query with its variables bound. ``data`` holds more triples for this query."""
        values = {name.lstrip("?$"): value for name, value in bind.items()}
        if missing := [name for name in needed_bindings(text) if name not in values]:
            raise QueryError(
                f"The query needs a value for {' and '.join('?' + name for name in missing)}. "
                f"Pass bind={{'{missing[0]}': ...}} (--bind {missing[0]}=...)."
            )
        for name in text_bindings(text) & values.keys():
            values[name] = rdflib.Literal(values[name])
        substitutions = dict(self._binding(name, value) for name, value in values.items())
        return self.answer(text, functions, _convert, substitutions, data)

    def answer(
        self,
        text: str,
        functions: Functions,
        consume: Callable[[Any], T],
        substitutions: Mapping[ox.Variable, Any] | None = None,
        data: ox.Store | None = None,
        dataset: Mapping[str, Any] | None = None,
    ) -> T:
        """Run a query, and return ``consume(result)``. ``dataset`` overrides the graphs used."""
        check_local(text, PREFIXES)
        with self._temporary_graph(data) as graphs:
            if _USES_HIERARCHY.search(_OWN_PREFIX.sub("", text)):
                self._add_hierarchy()
                graphs.append(HIERARCHY)
            defaults: dict[str, Any] = {}
            if graphs or self._has_hierarchy:
                defaults["named_graphs"] = self._own_graphs
            if graphs:
                defaults["default_graph"] = [ox.DefaultGraph(), *graphs]
            try:
                result = self.store.query(
                    text,
                    prefixes=PREFIXES,
                    substitutions=dict(substitutions or {}),
                    custom_functions=_for_oxigraph(functions),
                    **(dataset or defaults),
                )
                # Oxigraph aborts if a result is read on another thread, so read it all here.
                converted = consume(result)
            except SyntaxError as error:
                raise malformed(text, error) from None
            except (RuntimeError, ValueError) as error:
                raise QueryError(f"The query cannot run: {error}.") from None
        functions.finish()
        return converted

    def _binding(self, name: str, value: object) -> tuple[ox.Variable, Any]:
        """A variable and its RDF term. A term, unlike text, cannot change the query."""
        with prefix_errors(f"?{name}"):
            try:
                return ox.Variable(name), self._term(value)
            except ValueError as error:
                raise QueryError(f"cannot be bound to {quote(value)}: {error}") from None

    def _term(self, value: object) -> ox.NamedNode | ox.Literal:
        if isinstance(value, rdflib.URIRef):
            return ox.NamedNode(str(value))
        if isinstance(value, rdflib.Literal):
            datatype = ox.NamedNode(str(value.datatype)) if value.datatype else None
            return ox.Literal(str(value), datatype=datatype, language=value.language)
        if isinstance(value, str):
            if "://" in value and value not in self.poset:
                raise ValueError("it is no concept. Pass an IRI as a URIRef (in a shell, <IRI>).")
            return _node(self.poset.iri(value))
        if isinstance(value, bool | int | float):
            return ox.Literal(value)
        raise ValueError("use a concept's name, a number, or an rdflib Literal or URIRef")

    def _add_hierarchy(self) -> None:
        with self._lock:
            if not self._has_hierarchy:
                self.store.bulk_extend(self._hierarchy())
                self._has_hierarchy = True

    def _hierarchy(self) -> Iterator[ox.Quad]:
        names = self.poset.names
        nodes = list(map(_node, names.iris))
        is_a, concept = ox.NamedNode(PREFIXES["rdf"] + "type"), ox.NamedNode(OK + "Concept")
        has_id, has_label, has_parent = (ox.NamedNode(OK + n) for n in ("id", "label", "parent"))
        for position, node in enumerate(nodes):
            yield ox.Quad(node, is_a, concept, HIERARCHY)
            yield ox.Quad(node, has_id, ox.Literal(names.ids[position]), HIERARCHY)
            yield ox.Quad(node, has_label, ox.Literal(names.label(position)), HIERARCHY)
        children, parents, _ = self.poset.dag.edges()
        for child, parent in zip(children.tolist(), parents.tolist(), strict=True):
            yield ox.Quad(nodes[child], has_parent, nodes[parent], HIERARCHY)

    @contextmanager
    def _temporary_graph(self, data: ox.Store | None) -> Iterator[list[ox.NamedNode]]:
        """Hold a user's triples in a graph of their own, for one query."""
        if data is None:
            yield []
            return
        graph, default = ox.NamedNode(f"urn:uuid:{uuid.uuid4()}"), ox.DefaultGraph()
        try:
            quads = data.quads_for_pattern(None, None, None, default)
            fresh = (quad for quad in quads if quad not in self.store)  # Else rows would repeat.
            self.store.extend([ox.Quad(q.subject, q.predicate, q.object, graph) for q in fresh])
            yield [graph]
        finally:
            self.store.remove_graph(graph)


def _node(text: str) -> ox.NamedNode:
    """An IRI as a node, even if it is invalid, as a lenient parse lets some be."""
    try:
        return ox.NamedNode(text)
    except ValueError:
        line = f"{iri(text)} <{OK}> <{OK}> ."
        node = next(ox.parse(line, ox.RdfFormat.N_TRIPLES, lenient=True)).subject
        assert isinstance(node, ox.NamedNode)
        return node


def _call(functions: Functions, name: str, *terms: Any) -> ox.NamedNode | ox.Literal | None:
    """Call an ``ok:`` function with Oxigraph's terms."""
    texts = [
        functions.text_of(term.value, term.datatype.value)
        if isinstance(term, ox.Literal)
        else getattr(term, "value", "")
        for term in terms
    ]
    result = functions.call(name, texts)
    if isinstance(result, ConceptIri):
        return _node(result.iri)
    return None if result is None else ox.Literal(result)


def _for_oxigraph(functions: Functions) -> dict[ox.NamedNode, Any]:
    return {ox.NamedNode(OK + n): partial(_call, functions, n) for n in Functions.SIGNATURES}


def _convert(result: Any) -> pd.DataFrame | bool | rdflib.Graph:
    if isinstance(result, ox.QueryBoolean):
        return bool(result)
    if isinstance(result, ox.QueryTriples):
        store = ox.Store()
        store.extend([ox.Quad(t.subject, t.predicate, t.object) for t in result])
        return _as_graph(store)
    columns = [variable.value for variable in result.variables]
    return pd.DataFrame([list(map(_python_value, row)) for row in result], columns=columns)


def _python_value(term: Any) -> object:
    """A term as a Python string, number or bool."""
    if isinstance(term, ox.NamedNode):
        return term.value
    if not isinstance(term, ox.Literal):
        return None if term is None else str(term)
    try:
        return _CONVERTERS.get(term.datatype.value, str)(term.value)
    except (ValueError, KeyError):
        return term.value
