"""Which queries read a source's hierarchy, and what they are asked of."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, cast

import pyoxigraph as ox

from ontokit.errors import FileError, OptionError, QueryError
from ontokit.loading.options import Options
from ontokit.poset.draft import curie, local_name, relation_iri
from ontokit.poset.names import PARTS_OF_SPEECH
from ontokit.sparql import templates
from ontokit.sparql.guard import check_local, malformed
from ontokit.sparql.templates import PREFIXES
from ontokit.util.checks import check_choice
from ontokit.util.messages import listing, quote, suggestion

SAMPLE_EDGES = 5_000


class Asker(Protocol):
    """A store or an endpoint. A row holds terms, with ``value`` and perhaps ``language``."""

    def rows(self, query: str) -> Iterable[Any]:
        """Every row."""

    def first(self, query: str, most: int) -> list[Any]:
        """Any few rows, at little cost."""


@dataclass(frozen=True)
class Local:
    store: ox.Store

    def rows(self, query: str) -> Iterable[Any]:
        return cast(Iterable[Any], self.store.query(query))

    def first(self, query: str, most: int) -> list[Any]:
        return list(self.rows(f"{query}\nLIMIT {most}"))


@dataclass(frozen=True)
class Vocabulary:
    """A folder of queries, with ``queries/common`` for those that it lacks."""

    name: str
    folder: str
    parameters: Mapping[str, str]
    own_queries: Mapping[str, str | None] = field(default_factory=dict)

    @classmethod
    def shipped(cls, name: str, options: Options) -> Vocabulary:
        pos = options.pos or "noun"
        parameters = {
            "language": templates.literal(options.language),
            "pos": pos,
            "letter": PARTS_OF_SPEECH[pos],
            "synset_class": f"{pos.title()}Synset",
            "sense_class": f"{pos.title()}WordSense",
        }
        return cls(name, f"vocabularies/{name}", parameters)

    def query(self, part: str, **parameters: str) -> str | None:
        if part in self.own_queries:
            return self.own_queries[part]
        text = templates.find_query(part, self.folder, "common")
        return text and templates.filled(text, {**self.parameters, **parameters})


def common(part: str) -> str:
    return templates.filled(templates.find_query(part, "common") or "", {})


def choose(asker: Asker, options: Options, notes: list[str]) -> Vocabulary:
    """The vocabulary that the user gave, or else the one with the most edges."""
    if options.predicate:
        name = options.predicate.removeprefix("^")
        path = "|".join(map(templates.iri, properties_called(asker, "predicate", name)))
        path = f"({path})" if name == options.predicate else f"^({path})"
        return Vocabulary(f"predicate {options.predicate}", "own", {"predicate": path})
    if options.edge_query:
        return Vocabulary(
            "own query", "own", {}, {"edges": _own_edges(options.edge_query), "closure": None}
        )
    if options.vocabulary:
        check_choice("vocabulary", options.vocabulary, templates.vocabularies())
        return Vocabulary.shipped(options.vocabulary, options)

    known = {name: Vocabulary.shipped(name, options) for name in templates.vocabularies()}
    for part in ("edges", "concepts"):
        queries = {name: text for name, v in known.items() if (text := v.query(part))}
        counts = {name: 1 for name, text in queries.items() if asker.first(text, 1)}
        if len(counts) > 1:
            counts = {name: len(asker.first(queries[name], SAMPLE_EDGES)) for name in counts}
            if sorted(counts.values())[-2] == SAMPLE_EDGES:
                counts = {name: sum(1 for _ in asker.rows(queries[name])) for name in counts}
        if counts:
            best = max(counts, key=counts.__getitem__)
            if best == "wordnet":  # Its files come with their schema, which is OWL.
                counts.pop("owl", None)
            notes += [
                f'It also has {count:,} {part} in the vocabulary {name}; vocabulary="{name}" '
                "reads those."
                for name, count in counts.items()
                if name != best
            ]
            return known[best]
    raise FileError(f"holds no hierarchy in a known vocabulary.{what_is_there(asker)}")


def what_is_there(asker: Asker) -> str:
    """A sentence, led by a space, on where else edges might be."""
    if not isinstance(asker, Local):  # Counting an endpoint's predicates could take hours.
        if graphs := [row[0].value for row in asker.first(common("graphs"), 6)]:
            return f" It has the graphs {listing(graphs)}; name one with graph= (--graph)."
        return " Check any graph=, or name its is-a predicate with predicate= (--predicate)."
    counts = {row[0].value: int(row[1].value) for row in asker.rows(common("predicates"))}
    if not counts:
        return " No triple in it joins two IRIs."
    commonest = sorted(counts, key=lambda predicate: (-counts[predicate], predicate))
    return f" Its predicates are {listing(commonest)}; name one with predicate= (--predicate)."


def is_called(iri: str, name: str) -> bool:
    return name.strip("<>") in (iri, curie(iri), local_name(iri))


def properties_called(asker: Asker, option: str, name: str) -> list[str]:
    """The IRIs that a name means: an IRI, a prefixed name, a CURIE, a local name or a label."""

    def key(text: str) -> str:
        return re.sub(r"[\W_]", "", text.casefold())

    prefix, _, rest = name.strip("<>").partition(":")
    if isinstance(asker, Local) and any(
        asker.store.quads_for_pattern(ox.NamedNode(relation_iri(name)), None, None)
    ):
        return [relation_iri(name)]
    if prefix in PREFIXES:
        return [PREFIXES[prefix] + rest]
    if rest.startswith("//") or prefix == "urn":
        try:
            return [ox.NamedNode(name.strip("<>")).value]
        except ValueError as error:
            raise OptionError(f"{option}: {quote(name)} is not an IRI ({error}).") from None

    def matching() -> list[str]:
        keys = {iri: set[str]() for iri, _ in names}
        for iri, label in names:
            keys[iri] |= {key(label or iri), key(local_name(iri))}
        return sorted(iri for iri in keys if keys[iri] & {key(name), key(rest or name)})

    names = [(row[0].value, row[1] and row[1].value) for row in asker.rows(common("properties"))]
    if not matching() and isinstance(asker, Local):
        names += [(row[0].value, None) for row in asker.rows(common("predicates"))]
    if found := matching():
        return found
    offered = sorted({label or local_name(iri) for iri, label in names})
    raise OptionError(
        f"{option}: no property is called {quote(name)}.{suggestion(name, offered)} "
        f"Give its IRI{f', or one of {listing(offered, 15)}' if offered else ''}."
    )


def _own_edges(text: str) -> str:
    check_local(text, PREFIXES)
    try:
        result = ox.Store().query(text, prefixes=PREFIXES)
    except SyntaxError as error:
        raise malformed(text, error) from None
    except RuntimeError as error:
        raise QueryError(f"edge_query cannot run: {error}.") from None
    selected = (
        {v.value for v in result.variables} if isinstance(result, ox.QuerySolutions) else set()
    )
    if not selected >= {"child", "parent"}:
        raise QueryError("edge_query must SELECT ?child and ?parent.")
    undeclared = (p for p in PREFIXES if not re.search(rf"PREFIX\s*{p}:", text, re.IGNORECASE))
    prologue = "".join(f"PREFIX {prefix}: <{PREFIXES[prefix]}> " for prefix in undeclared)
    query = templates.wrapped("query", prologue + text, "own")
    try:
        ox.Store().query(query)
    except SyntaxError:
        raise QueryError("edge_query cannot have FROM. Choose a graph with graph=.") from None
    return query
