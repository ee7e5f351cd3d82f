"""Finding the concepts in a part of an endpoint's hierarchy, and querying only those."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote as percent_encode

from ontokit.errors import RemoteError, UnknownConceptError
from ontokit.loading.endpoints.client import Endpoint
from ontokit.loading.obsolescence import MARKERS, spellings, without_prefix
from ontokit.loading.options import Options
from ontokit.loading.vocabulary import Vocabulary, common_query
from ontokit.poset.spellings import likely_ids
from ontokit.sparql import templates
from ontokit.util.arrays import spans
from ontokit.util.messages import quote
from ontokit.util.progress import PROGRESS_DELAY, progress

VALUES_PER_QUERY = 1_000

_IRI = re.compile(r"(https?://|urn:)\S+")


@dataclass(frozen=True)
class ConceptSubset:
    """An endpoint, with the first variable of each query restricted to these concepts."""

    endpoint: Endpoint
    members: list[str]

    def rows(self, query: str) -> Iterable[Any]:
        if query == common_query("properties"):  # It is not about concepts.
            return self.endpoint.rows(query)
        return list(_rows_for(self.endpoint, query, 0, self.members))

    def first(self, query: str, limit: int) -> list[Any]:
        return self.endpoint.first(query, limit)


def members_of(
    endpoint: Endpoint, vocabulary: Vocabulary, options: Options, edges: list[str]
) -> list[str]:
    """The IRIs at or above the option ``concepts``, or else at or below ``root``."""
    return _Search(endpoint, vocabulary, options, edges).members()


def _rows_for(endpoint: Endpoint, query: str, column: int, iris: Sequence[str]) -> Iterator[Any]:
    """The rows of a query that have one of these IRIs in a column, fetched in batches."""
    variable = templates.variables_of(query)[column]
    with progress("Fetching", len(iris), PROGRESS_DELAY) as advance:
        for span in spans(len(iris), VALUES_PER_QUERY):
            yield from endpoint.rows(templates.restrict(query, variable, iris[span]))
            advance(span.stop - span.start)


@dataclass
class _Search:
    endpoint: Endpoint
    vocabulary: Vocabulary
    options: Options
    edges: list[str]

    def members(self) -> list[str]:
        """The closure query finds nearly all at once, where it runs. Single steps find the rest."""
        upward = bool(self.options.concepts)
        names = self.options.concepts or self.options.root
        found = set[str]()
        for name in names:
            iris = self._iris_named(name) or set().union(*map(self._iris_named, likely_ids(name)))
            if not iris:
                hint = "Give its IRI, id or exact label."
                raise UnknownConceptError(f"Unknown concept {quote(name)}. {hint}")
            found |= iris
        replacements = self.vocabulary.query("replacements") or ""
        as_text = self.endpoint.rows(templates.wrap("with-text", replacements))
        texts = [(old.value.strip(), new.value.strip()) for old, new in as_text if old.is_iri]

        fresh = found
        while fresh:  # A name may be that of an obsolete concept.
            written = {i for old, new in texts if old in fresh for i in self._iris_named(new)}
            fresh = (self._step(replacements, fresh, True) | written) - found
            found = found | fresh

        equivalents = self.vocabulary.query("equivalents")
        steps = [*((query, upward) for query in self.edges), (equivalents, True)]
        steps.append((equivalents, False))
        fresh = found = found | self._closure(found, upward)
        while fresh:
            fresh = set().union(*(self._step(query, fresh, way) for query, way in steps)) - found
            found = found | fresh

        fresh = found
        while fresh:  # Data may still hold the obsolete ids that these have replaced.
            fresh = (self._step(replacements, fresh, False) | self._replaced(texts, fresh)) - found
            found = found | fresh
        return sorted(found)

    def _step(self, query: str | None, iris: set[str], forward: bool) -> set[str]:
        """The IRIs that a query of two columns joins to these."""
        start, end = (0, 1) if forward else (1, 0)
        rows = _rows_for(self.endpoint, query, start, sorted(iris)) if query else ()
        return {row[end].value for row in rows if row[end] and row[end].is_iri} - MARKERS

    def _closure(self, iris: set[str], upward: bool) -> set[str]:
        """What the closure query finds; nothing if the server cannot run it, as on Virtuoso."""
        if query := self.vocabulary.query("closure"):
            start = templates.variables_of(query)[0 if upward else 1]
            if self.endpoint.accepts(templates.restrict(query, start, sorted(iris)[:2])):
                with suppress(RemoteError):
                    return self._step(query, iris, upward)
        return set()

    def _replaced(self, texts: list[tuple[str, str]], iris: set[str]) -> set[str]:
        """The IRIs in ``texts`` whose replacement, given as text, is one of these."""
        if not texts:
            return set()
        names = defaultdict[str, set[str]](set)
        for old, new in texts:
            names[new].add(old)
            names[without_prefix(new)].add(old)
        own = set[str]().union(*map(spellings, iris))
        for query in filter(None, map(self.vocabulary.query, ("notations", "aliases"))):
            own |= {row[1].value for row in _rows_for(self.endpoint, query, 0, sorted(iris))}
        return {old for name in own for old in names.get(name, ())}

    def _iris_named(self, name: str) -> set[str]:
        """The IRIs that a name may mean. If there are several, building the poset reports that."""
        if _IRI.fullmatch(name):
            return {name}
        text = templates.literal(name)
        tag = re.sub(r"[^A-Za-z0-9]+", "-", self.options.language).strip("-") or "en"
        obo = templates.iri(templates.PREFIXES["obo"] + percent_encode(name.replace(":", "_"), ""))
        find = self.vocabulary.query("find", name=text, tagged_name=f"{text}@{tag}", obo_iri=obo)
        found = {row[0].value for row in self.endpoint.rows(find or "")}
        if found or self.vocabulary.name == "wikidata":  # It has too many edges to scan.
            return found
        names = {"name": text, "ending": templates.literal(without_prefix(name))}
        others = map(self.vocabulary.query, ("concepts", "replacements"))
        for query in filter(None, (*self.edges, *others)):
            for column in templates.variables_of(query):
                rows = self.endpoint.rows(templates.wrap("ending", query, column=column, **names))
                found |= {row[0].value for row in rows if row[0].is_iri}
        return found
