"""Serialising a source that is a Python object, so that it can be read and cached as a file."""

import io
import sys
from typing import Any

from ontokit.errors import FileError, OptionError
from ontokit.loading.turtle_writer import draft_of, turtle_of
from ontokit.poset import HasPoset, Poset, poset_of
from ontokit.poset.draft import IS_A, Draft, relation_named
from ontokit.util.messages import quote


def serialise(source: object) -> tuple[str, bytes]:
    """A name for messages, and the bytes of a file that holds the same hierarchy."""
    for library, classes, write in (
        ("rdflib", ["Graph"], _rdflib),
        ("pandas", ["DataFrame"], _pandas),
        ("polars", ["DataFrame", "LazyFrame"], _arrow),
        ("pyarrow", ["Table"], _arrow),
        ("networkx", ["Graph"], _networkx),
        ("owlready2", ["Ontology", "World"], _owlready2),
    ):
        module = sys.modules.get(library)  # No library is imported just to test for it.
        if module and isinstance(source, tuple(getattr(module, name) for name in classes)):
            return f"{library} {type(source).__name__}", write(source)
    if isinstance(source, Poset | HasPoset):
        return type(source).__name__, turtle_of(draft_of(poset_of(source)))
    raise OptionError(
        f"Cannot load a {type(source).__name__}. Give a built-in name, paths, a URL, a table of "
        "pandas, Polars or pyarrow, an rdflib Graph, a networkx DiGraph or an owlready2 ontology."
    )


def _rdflib(graph: Any) -> bytes:
    syntax = "nquads" if graph.context_aware else "nt"
    try:
        return bytes(graph.serialize(format=syntax, encoding="utf-8"))
    except Exception as error:  # rdflib raises a bare Exception for an invalid IRI.
        raise FileError(f"The rdflib Graph cannot be read: {error}") from None


def _pandas(frame: Any) -> bytes:
    import pandas as pd

    from ontokit.io.tables import as_text

    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    if frame.columns.astype(str).has_duplicates:
        raise FileError("The DataFrame has two columns of one name.")
    texts = {str(name): as_text(column).array for name, column in frame.items()}
    return pd.DataFrame(texts).to_parquet(index=False)


def _arrow(source: Any) -> bytes:
    """A table of Polars or pyarrow. Integers with gaps stay integers, so long ids stay whole."""
    import narwhals as nw

    from ontokit.io.table_formats.parquet import parquet_frame

    try:
        table = nw.from_native(source).lazy().collect().to_arrow()
    except nw.exceptions.NarwhalsError as error:
        raise FileError(f"The {type(source).__name__} cannot be read: {error}") from None
    return _pandas(parquet_frame(table, 1).reset_index(drop=True))


def _networkx(graph: Any) -> bytes:
    """A DiGraph, with edges from child to parent, as Turtle.

    An edge is is-a unless its ``relation`` attribute, or its key in a multigraph, names another.
    """
    if not graph.is_directed():
        raise OptionError("The graph must be a DiGraph, with edges from child to parent.")
    draft, iris = Draft(), {}
    for node, attributes in graph.nodes(data=True):
        iris[node] = draft.declare(str(node), attributes.get("iri"))
        if label := attributes.get("label") or attributes.get("name"):
            draft.labels[iris[node]] = str(label)
    if len(draft.declared) < len(iris):
        twice = next(node for node, iri in iris.items() if list(iris.values()).count(iri) > 1)
        raise FileError(f"Two nodes have the name or IRI of {quote(twice)}.")
    keys = {"keys": True} if graph.is_multigraph() else {}
    for child, parent, *key, attributes in graph.edges(data=True, **keys):
        name = attributes.get("relation") or (key[0] if key and isinstance(key[0], str) else IS_A)
        draft.edges.setdefault(relation_named(str(name)), []).append((iris[child], iris[parent]))
    return turtle_of(draft)


def _owlready2(source: Any) -> bytes:
    stream = io.BytesIO()
    has_imports = hasattr(type(source), "indirectly_imported_ontologies")
    for part in source.indirectly_imported_ontologies() if has_imports else [source]:
        part.save(stream, format="ntriples")
    return stream.getvalue()
