"""Ontology, and load()."""

from __future__ import annotations

import json
import threading
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from html import escape
from typing import TYPE_CHECKING, Any, TypeAlias

from ontokit.io.files import StrPath
from ontokit.loading.options import Access, Options
from ontokit.loading.pipeline import Origin, compiled
from ontokit.loading.sources import document_again, documents_of
from ontokit.poset import HasPoset, Poset, poset_of
from ontokit.poset.report import Report
from ontokit.sparql.templates import query_text
from ontokit.util.lazy import lazy
from ontokit.util.messages import warn
from ontokit.util.state import Immutable, State, from_state

if TYPE_CHECKING:
    import pandas as pd
    import pyoxigraph as ox
    import rdflib

    from ontokit.similarity import Similarity
    from ontokit.similarity.scorer import Scorer
    from ontokit.sparql.functions import Functions
    from ontokit.sparql.querying import Querier

MAX_WARNINGS = 10

Several: TypeAlias = str | Iterable[str] | None


def load(
    source: object,
    *,
    root: Several = None,
    concepts: Several = None,
    relations: Several = None,
    ids: str = "short",
    language: str = "en",
    pos: str | None = None,
    reduce: bool = False,
    vocabulary: str | None = None,
    predicate: str | None = None,
    edge_query: StrPath | None = None,
    graph: str | None = None,
    scheme: str | None = None,
    imports: bool = True,
    reason: bool = False,
    layout: str | None = None,
    id_column: str | None = None,
    parent_column: str | None = None,
    label_column: str | None = None,
    level_columns: Several = None,
    path_column: str | None = None,
    same_label: str | None = None,
    root_count: int | None = None,
    max_depth: int | None = None,
    auth: str | tuple[str, str] | None = None,
    timeout: float = 60,
    max_age: float | None = None,
    cache: bool = True,
) -> Ontology:
    """Load a hierarchy. The syntax, the vocabulary and a table's layout are detected.

    Parameters
    ----------
    source
        A built-in name, a file, a folder, the URL of a file or a SPARQL endpoint, a DataFrame, an
        rdflib Graph, a networkx DiGraph (edges from child to parent) or an owlready2 ontology.
        A list of these, endpoints apart, is read as one ontology.
    root
        Keep only what lies at or below this concept, or these.
    concepts
        Keep only what lies at or above these. The poset is then partial.
    relations
        Further relations to follow upwards, such as ``"part_of"``.
    ids
        ``"short"`` names concepts by their codes, and ``"iri"`` by their IRIs.
    language
        The language of labels, where there is a choice.
    pos
        For a WordNet: ``"noun"`` (the default) or ``"verb"``.
    reduce
        Drop edges that others imply.
    vocabulary, predicate, edge_query
        In place of detection: ``"owl"``, ``"skos"``, ``"mesh"``, ``"wikidata"`` or ``"wordnet"``; a
        predicate from child to parent (with ``^`` in front for the other way); or a query, as
        text or a file, that selects ``?child`` and ``?parent``.
    graph, scheme
        Read only this named graph, or keep only this SKOS scheme.
    imports
        Read the ``owl:imports`` that lie on disk.
    reason
        Add what HermiT infers. It needs Java.
    layout
        A table's: ``"parents"``, ``"levels"``, ``"paths"`` or ``"prefixes"``.
    id_column, parent_column, label_column, level_columns, path_column
        A table's columns, where their headers do not make them plain.
    same_label
        Whether a label at several places in levels or paths is one concept (``"merge"``) or
        several (``"separate"``).
    root_count, max_depth
        With ``concepts``, the whole hierarchy's values, for the measures that need them.
    auth, timeout, max_age
        For a URL: a ``(user, password)`` pair or a bearer token; the seconds to wait for an
        answer; and the seconds for which an earlier answer may be used again.
    cache
        Use the compiled cache, which is keyed by the source's content.

    Examples
    --------
    >>> icd = load("icd9cm")
    >>> len(icd.poset), icd.poset.label("428.0")
    (17736, 'Congestive heart failure, unspecified')
    """
    arguments = locals() | {"edge_query": edge_query and query_text(edge_query)}
    options = Options.checked(**{name: arguments[name] for name in asdict(Options())})
    origin = Origin.of(source, options, Access(auth, timeout, max_age if cache else None))
    entry, store = compiled(origin, cache)
    ontology = Ontology(entry.poset, entry.report, origin, store)

    messages = [f"{origin.name}: {message}" for message in ontology.report.repairs()]
    messages += ontology.report.warnings
    for message in messages[:MAX_WARNINGS]:
        warn(message)
    if len(messages) > MAX_WARNINGS:
        warn(f"{origin.name}: {len(messages) - MAX_WARNINGS:,} more warnings are in the report.")
    return ontology


def as_poset(source: object) -> Poset:
    """The poset of an Ontology, a Poset, or anything that ``load`` takes."""
    return poset_of(source if isinstance(source, Poset | HasPoset) else load(source))


class Ontology(Immutable, format=1):
    """A loaded hierarchy: its order, its triples, and the report of the load. See ``load``."""

    def __init__(
        self, poset: Poset, report: bytes, origin: Origin, store: ox.Store | None = None
    ) -> None:
        self._poset, self._report, self._origin, self._store = poset, report, origin, store
        self._querier: Querier | None = None
        self._similarities: dict[str, Similarity] = {}
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        return f"<Ontology {self._origin.name!r}: {len(self._poset):,} concepts>"

    def _repr_html_(self) -> str:
        roots = self._poset.roots
        items = [
            f"<code>{escape(root)}</code> {escape(self._poset.label(root))}" for root in roots[:10]
        ]
        items += [f"and {len(roots) - 10:,} more roots"] * (len(roots) > 10)
        return (
            f'<div class="tex2jax_ignore"><b>{escape(self._origin.name)}</b>: {len(self._poset):,} '
            f"concepts, {self.report.max_depth} deep<ul><li>{'</li><li>'.join(items)}</li></ul>"
            f"<details><summary>Report</summary>{self.report._repr_html_()}</details></div>"
        )

    @property
    def poset(self) -> Poset:
        """The is-a order."""
        return self._poset

    @lazy
    def report(self) -> Report:
        """What was read, merged, dropped or not found. Print it, or call ``to_dict``."""
        return replace(Report(**json.loads(self._report)), source=self._origin.name)

    @property
    def graph(self) -> rdflib.Graph:
        """The source's triples. After a cached load, they are read when first asked for."""
        return self._open().graph

    def query(
        self,
        query: StrPath,
        data: object = None,
        scorers: Mapping[str, Scorer] | None = None,
        *,
        bind: Mapping[str, object] | None = None,
    ) -> pd.DataFrame | bool | rdflib.Graph:
        """Run SPARQL, always locally: a DataFrame for SELECT, a bool for ASK, else a Graph.

        A query that uses ``ok:`` also sees the extracted hierarchy, as ``ok:Concept``,
        ``ok:parent``, ``ok:id`` and ``ok:label``, and can call ``ok:similarity``, ``ok:lca``,
        ``ok:distance``, ``ok:depth``, ``ok:ic`` and ``ok:isA``.

        Parameters
        ----------
        query
            The text, a file, or the name of a shipped query.
        data
            More RDF (paths or a Graph) for this query alone. It does not change the hierarchy.
        scorers
            Configured scorers, each callable as ``ok:similarity(?a, ?b, "its name")``.
        bind
            Values for variables that the query selects. A string names a concept; pass other
            text as an rdflib ``Literal`` and other IRIs as a ``URIRef``.

        Examples
        --------
        >>> load("icd9cm").query("lowest-common-ancestors", bind={"a": "428.0", "b": "413.9"}).id[0]
        '390-459.99'
        """
        from ontokit.loading.reading import TripleReader

        text = query_text(query)
        extra = None if data is None else TripleReader(Options()).read(documents_of(data, Access()))
        return self._open().run(text, bind or {}, extra, self._functions(scorers))

    def register(self, graph: rdflib.Graph, scorers: Mapping[str, Scorer] | None = None) -> None:
        """Let ``graph.query`` call the ``ok:`` functions on this hierarchy."""
        from ontokit.sparql.rdflib_functions import register

        self._functions(scorers)
        register(graph, lambda: self._functions(scorers))

    def _functions(self, scorers: Mapping[str, Scorer] | None) -> Functions:
        from ontokit.sparql.functions import Functions

        return Functions(self._poset, scorers or {}, self._similarities)

    def export_nearest(
        self,
        path: StrPath,
        measure: str | Similarity = "ps",
        k: int = 10,
        concepts: Iterable[str] | None = None,
    ) -> None:
        """Write the ``k`` nearest neighbours of these concepts, or of all, as Turtle."""
        from ontokit.loading.writing import write_nearest
        from ontokit.similarity import Similarity

        sim = measure if isinstance(measure, Similarity) else Similarity(self._poset, measure)
        write_nearest(sim, path, k, concepts)

    def link(
        self,
        codes: Iterable[Any],
        titles: Iterable[Any] | Mapping[str, str] | None = None,
        *,
        by: str = "auto",
        fuzzy: bool | float = False,
        ancestors: bool = False,
        restore_zeros: bool = False,
    ) -> pd.DataFrame:
        """Link values to concepts: by id, code without its point, short title, title or synonym.

        Every input comes back as a row, with ``value``, ``concept``, ``label``, ``method`` and
        ``candidates``. Where there is no concept, ``method`` is ``ambiguous``, ``conflicting``,
        ``unmatched`` or ``missing``.

        Parameters
        ----------
        codes
            A list or Series of codes or titles. The result keeps a Series' index.
        titles
            A title for each code, or a ``{code: title}`` dictionary. A title breaks ties, stands
            in for an unknown code, and shows up a wrong one.
        by
            ``"auto"`` uses both, ``"code"`` no titles, and ``"title"`` titles alone.
        fuzzy
            Also take the most similar title, and add a ``score`` column. True asks for a score
            of 0.85; or give the least score.
        ancestors
            Link an unknown code to its nearest ancestor, its longest prefix that is a code.
        restore_zeros
            Mend dotted codes that were read as numbers, such as ``8.45`` for ``008.45``.

        Examples
        --------
        >>> load("icd9cm").link(["4280", "v3000", "chf nos"])[["value", "concept", "method"]]
             value concept       method
        0     4280   428.0         code
        1    v3000  V30.00         code
        2  chf nos   428.0  short_title
        """
        from ontokit.linking.link import link

        options = {"ancestors": ancestors, "restore_zeros": restore_zeros}
        return link(self._poset, codes, titles, by=by, fuzzy=fuzzy, **options)

    def convert(self, path: StrPath, to: str | None = None) -> None:
        """Write the hierarchy, with its ids and names, so that it loads back the same.

        ``to`` is ``"owl"``, ``"skos"`` or ``"table"``. By default a table's extension gives a table
        and ``.owl`` gives OWL; other RDF is SKOS if the source was, and otherwise OWL.
        """
        from ontokit.loading.writing import write_hierarchy

        write_hierarchy(
            self._poset, path, to, "skos" if self.report.vocabulary == "skos" else "owl"
        )

    def _open(self) -> Querier:
        from ontokit.sparql.querying import Querier

        with self._lock:
            if self._querier is None:
                store = self._origin.read_again() if self._store is None else self._store
                self._querier = Querier(store, self._poset)
            return self._querier

    def _state(self) -> dict[str, Any]:
        """A store does not pickle, so the triples are read again from the source when needed."""
        origin = self._origin
        return {
            "poset": self._poset.__getstate__(),
            "report": self._report,
            "name": origin.name,
            "options": asdict(origin.options),
            "documents": [
                (d.name, d.content if isinstance(d.content, bytes) else str(d.content), d.sheet)
                for d in origin.documents
            ],
            "digests": origin.digests,
        }

    def _restore(self, state: State) -> None:
        documents = [document_again(*saved) for saved in state["documents"]]
        origin = Origin(state["name"], documents, Options(**state["options"]), state["digests"])
        Ontology.__init__(self, from_state("Poset", state["poset"]), state["report"], origin)
