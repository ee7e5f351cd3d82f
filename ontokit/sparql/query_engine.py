"""Running SPARQL on an ontology's Oxigraph store, with the ``ok:`` functions and triples."""

from __future__ import annotations

import itertools
import re
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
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
from ontokit.sparql.guard import check_local, has_from, malformed
from ontokit.sparql.hierarchy_triples import TRIPLES, edge_names, graphs_for, named_node
from ontokit.sparql.query_thread import in_thread
from ontokit.sparql.templates import OK, PREFIXES, XSD, needed_bindings, text_bindings
from ontokit.util.lazy import lazy
from ontokit.util.messages import listing, prefix_errors, quote, warn

T = TypeVar("T")

DATA = ox.NamedNode(OK + "data")
# A query that has failed gets this many more calls in which to end. Then its thread is put to
# sleep for good, as nothing else stops the store.
CALLS_AFTER_FAILURE = 100_000

_USES_DATA = re.compile(r"(?i:GRAPH)\s*(ok:data\b|<urn:ontokit:data>)")
_EDGE_NAME = re.compile(r"(?:\bok|<urn:ontokit):parent:((?:\.*[\w:%-])*)")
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
        self._lock, self._data_lock = threading.Lock(), threading.Lock()
        self._added: set[ox.NamedNode] = set()

    @lazy
    def graph(self) -> rdflib.Graph:
        """The store as an rdflib Graph."""
        return _as_graph(self.store)

    def run(
        self, text: str, bind: Mapping[str, object], data: ox.Store | None, functions: Functions
    ) -> pd.DataFrame | bool | rdflib.Graph:
        """Run a query with its variables bound. ``data`` holds more triples for this query."""
        values = {name.lstrip("?$"): value for name, value in bind.items()}
        if len(values) < len(bind):
            raise QueryError(f"bind= names a variable twice: {listing(bind)}.")
        if missing := [name for name in needed_bindings(text) if name not in values]:
            raise QueryError(
                f"The query needs a value for {' and '.join('?' + name for name in missing)}. "
                f"Pass bind={{'{missing[0]}': ...}}."
            )
        for name in text_bindings(text) & values.keys():
            values[name] = rdflib.Literal(values[name])
        substitutions = dict(self._binding(name, value) for name, value in values.items())
        for name in values:
            if not re.search(rf"[?$]{re.escape(name)}(?!\w)", text):
                raise QueryError(f"?{name} has a value, but the query has no such variable.")
        return self.answer(text, functions, partial(_convert, functions), substitutions, data)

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
        uses_data = bool(_USES_DATA.search(text))
        with self._data_graph(data, uses_data) as data_graphs:
            graphs = [*data_graphs, *self._hierarchy_graphs(text)]
            chosen = dataset or self._dataset(text, graphs, data_graphs if uses_data else [])

            def work() -> T:
                try:
                    # Oxigraph aborts if a result is read on another thread, so read it all here.
                    return consume(
                        self.store.query(
                            text,
                            prefixes=PREFIXES,
                            substitutions=dict(substitutions or {}),
                            custom_functions=_for_oxigraph(functions),
                            **chosen,
                        )
                    )
                except SyntaxError as error:
                    raise malformed(text, error) from None
                except (RuntimeError, ValueError) as error:
                    raise QueryError(f"The query cannot run: {error}.") from None

            try:
                converted = in_thread(work, text, functions.check)
            except BaseException as error:
                functions.fail(error)  # The thread may still be at work.
                raise
            if uses_data:
                self._check_data(text)
        if dataset and graphs:
            warn("The query names its graphs, so it does not see the ok: triples.")
        functions.finish()
        return converted

    def _check_data(self, text: str) -> None:
        """Warn if a query that reads ``ok:data`` can have found nothing there."""
        quads, iris = (
            partial(self.store.quads_for_pattern, None, None, None, DATA),
            self.poset.names.by_iri,
        )
        if not any(quads()):
            warn("The query reads your data, but data= gives no triple beyond the ontology's.")
        elif "ok:Concept" in text and not any(
            isinstance(q.object, ox.NamedNode) and q.object.value in iris for q in quads()
        ):
            warn(f"No triple of data= leads to a concept's IRI, such as <{next(iter(iris))}>.")

    def _dataset(
        self, text: str, graphs: list[ox.NamedNode], named: list[ox.NamedNode]
    ) -> dict[str, Any]:
        """The source's graphs, with these added to the default graph and to the named ones."""
        if has_from(text, PREFIXES):
            if not graphs:
                return {}
            warn("FROM is ignored in a query that uses the ok: triples or data=.")
        default = [ox.DefaultGraph(), *graphs] if graphs else ox.DefaultGraph()
        return {"default_graph": default, "named_graphs": [*self._own_graphs, *named]}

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
            return named_node(self.poset.iri(value))
        if isinstance(value, bool | int | float):
            return ox.Literal(value)
        raise ValueError("use a concept's name, a number, or an rdflib Literal or URIRef")

    def _hierarchy_graphs(self, text: str) -> list[ox.NamedNode]:
        """The graphs of ``ok:`` triples that a query sees. Each is built at its first use."""
        known = edge_names(self.poset)
        if unknown := [name for name in _EDGE_NAME.findall(text) if name not in known]:
            warn(f"No edge is ok:parent:{unknown[0]}. The relations are {listing(known, 20)}.")
        graphs = graphs_for(text)
        with self._lock:
            for graph in set(graphs) - self._added:
                self.store.bulk_extend(TRIPLES[graph](self.poset))
                self._added.add(graph)
        return graphs

    @contextmanager
    def _data_graph(self, data: ox.Store | None, is_named: bool) -> Iterator[list[ox.NamedNode]]:
        """Hold a user's triples in a graph of their own. Queries that name it take turns."""
        if data is None and not is_named:
            yield []
            return
        graph = DATA if is_named else ox.NamedNode(f"urn:uuid:{uuid.uuid4()}")
        with self._data_lock if is_named else nullcontext():
            try:
                if data is not None:
                    quads = data.quads_for_pattern(None, None, None, ox.DefaultGraph())
                    fresh = (q for q in quads if q not in self.store)  # Else rows would repeat.
                    self.store.extend(
                        ox.Quad(q.subject, q.predicate, q.object, graph) for q in fresh
                    )
                yield [graph]
            finally:
                self.store.remove_graph(graph)


def _for_oxigraph(functions: Functions) -> dict[ox.NamedNode, Any]:
    late_calls = itertools.count()

    def call(name: str, *terms: Any) -> ox.NamedNode | ox.Literal | None:
        if functions.has_failed:
            if next(late_calls) > CALLS_AFTER_FAILURE:
                threading.Event().wait()
            return None
        try:
            result = functions.call(name, [_text(functions, term) for term in terms])
            if isinstance(result, ConceptIri):
                return named_node(result.iri)
            return None if result is None else ox.Literal(result)
        except BaseException as error:
            functions.fail(error)
            return None

    return {ox.NamedNode(OK + name): partial(call, name) for name in Functions.SIGNATURES}


def _text(functions: Functions, term: Any) -> str:
    if isinstance(term, ox.Literal):
        return functions.text_of(term.value, term.datatype.value)
    return getattr(term, "value", "")


def _until_failure(functions: Functions, rows: Iterable[T]) -> Iterable[T]:
    return itertools.takewhile(lambda _: not functions.has_failed, rows)


def _convert(functions: Functions, result: Any) -> pd.DataFrame | bool | rdflib.Graph:
    if isinstance(result, ox.QueryBoolean):
        return bool(result)
    if isinstance(result, ox.QueryTriples):
        store = ox.Store()
        store.extend([ox.Quad(*triple) for triple in _until_failure(functions, result)])
        return _as_graph(store)
    columns = [variable.value for variable in result.variables]
    rows = [list(map(_python_value, row)) for row in _until_failure(functions, result)]
    return pd.DataFrame(rows, columns=columns)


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
