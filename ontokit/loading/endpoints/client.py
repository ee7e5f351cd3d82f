"""Asking a remote SPARQL endpoint, so that a cut result is never taken for a whole one."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple
from urllib.request import Request, urlopen

from SPARQLWrapper import JSON, POST, SPARQLWrapper

from ontokit.errors import RemoteError
from ontokit.loading.http import ATTEMPTS, Address, RefusedError
from ontokit.loading.sources import RDF_NAME, TABLE_NAME
from ontokit.sparql import templates
from ontokit.util.progress import progress

# Up to so many rows are first asked for at once. Virtuoso sorts no more than a page.
MAX_UNPAGED = 200_000
PAGE_ROWS = 10_000
OWN_PAGE_ROWS = 100_000  # From ontokit serve.


class RdfTerm(NamedTuple):
    value: str
    language: str | None
    datatype: str | None
    is_iri: bool


Row = tuple[RdfTerm | None, ...]


class Endpoint:
    def __init__(self, address: Address, graph: str | None) -> None:
        self.address, self.graph = address, graph
        self.cap = MAX_UNPAGED
        self.is_ontokit = False  # Known after the first answer.

    def is_there(self) -> bool:
        """Whether the URL is an endpoint and not a file."""
        name = self.address.name
        if RDF_NAME.search(name) or TABLE_NAME.search(name) or name.endswith((".gz", ".zip")):
            return False
        if re.search(r"/(sparql|query)/?$", name, re.IGNORECASE):
            return True
        probe = templates.filled(templates.find_query("probe", "wrappers") or "", {})
        for attempts in (1, ATTEMPTS):  # A server of files may answer a POST with any error.
            try:
                return "boolean" in self._ask(probe, attempts)
            except RefusedError as error:
                if error.status not in (429, 503):
                    break
            except _NotResultsError:
                break
        return False

    def first(self, query: str, most: int) -> list[Any]:
        return self._select(self._wrapped("distinct", query, most), templates.variables_of(query))

    def rows(self, query: str) -> Iterable[Any]:
        """Every distinct row, checked against the server's own count."""
        counting = templates.wrapped("count", self._wrapped("distinct", query, None))
        try:
            (term,), *_ = self._select(counting, ["?ok_count"])
            count = int(term.value if term else "")
        except ValueError:
            raise RemoteError(
                "the endpoint gave no count, so its results cannot be checked."
            ) from None
        rows = set()
        if 0 < count <= self.cap:
            rows = set(self._within_limit(lambda: self.first(query, count + 1)) or ())
        if len(rows) < count:
            self.cap = len(rows) or self.cap
            rows = self._paged(query, count)
        if len(rows) != count:
            raise RemoteError(
                f"the endpoint counts {count:,} rows for a query, and gave {len(rows):,}. It cuts "
                "results, or its data changed. Try again, or fetch a part with root= or concepts=."
            )
        return sorted(rows, key=str)

    def _paged(self, query: str, count: int) -> set[Row]:
        variables = templates.variables_of(query)
        texts = ", ".join(
            f'COALESCE(STR({v}), ""), "|", COALESCE(LANG({v}), ""), COALESCE(STR(DATATYPE({v})), '
            '""), "|"'
            for v in variables
        )
        rows: set[Row] = set()
        after, size = "", OWN_PAGE_ROWS if self.is_ontokit else PAGE_ROWS
        with progress("Fetching rows", count, 1) as advance:
            while len(rows) <= count:
                text = self._wrapped(
                    "page", query, size, texts=texts, after=templates.literal(after)
                )
                fetch = partial(self._select, text, [*variables, "?ok_key"])
                page, before = self._within_limit(fetch) if size > 100 else fetch(), len(rows)
                if page is None:
                    size //= 4
                    continue
                rows.update(row[:-1] for row in page)
                advance(len(rows) - before)
                if len(rows) == before:
                    break
                after = max((row[-1].value for row in page if row[-1]), default="")
        return rows

    def _within_limit(self, fetch: Callable[[], list[Row]]) -> list[Row] | None:
        """None if ontokit's server refuses the result for its size."""
        try:
            return fetch()
        except RefusedError as error:
            if self.is_ontokit and error.status == 422:
                return None
            raise

    def _wrapped(self, wrapper: str, query: str, limit: int | None, **parameters: str) -> str:
        variables = templates.variables_of(query)
        tests = " && ".join(f"(!BOUND({v}) || !isBlank({v}))" for v in variables)
        parameters |= {
            "variables": " ".join(variables),
            "tests": tests,
            "limit": f"LIMIT {limit}" if limit else "",
        }
        return templates.wrapped(wrapper, query, **parameters)

    def _select(self, query: str, variables: list[str]) -> list[Row]:
        try:
            return [
                tuple(_term(binding.get(variable[1:])) for variable in variables)
                for binding in self._ask(query)["results"]["bindings"]
            ]
        except (KeyError, TypeError, AttributeError):
            raise RemoteError("the answer is JSON, but not SPARQL results.") from None

    def _ask(self, query: str, attempts: int = ATTEMPTS) -> dict[str, Any]:
        client = SPARQLWrapper(self.address.url, returnFormat=JSON, defaultGraph=self.graph)
        client.setMethod(POST)
        client.setQuery(query.encode())
        client.queryType = "SELECT"  # Its guess from the text can be misled by a comment.
        # Its own query() drops the status and headers of a refusal, and forwards credentials.
        request: Request = self.address.signed(client._createRequest())
        response = self.address.fetch(
            lambda: urlopen(request, timeout=self.address.timeout), attempts
        )
        self.is_ontokit = templates.POSET_HEADER in response.headers
        if "X-SQL-State" in response.headers:
            raise RemoteError(
                "the endpoint stopped a query early. Fetch a part with root= or concepts=."
            )
        try:
            answer = json.loads(response.body)
        except (ValueError, RecursionError):
            answer = None
        if not isinstance(answer, dict):
            raise _NotResultsError(
                "the answer is not whole SPARQL results in JSON. The query may have timed out "
                "there, "
                "or the URL may be no endpoint. Try a part, with root= or concepts=."
            )
        return answer


class _NotResultsError(RemoteError):
    pass


def _term(binding: dict[str, Any] | None) -> RdfTerm | None:
    if binding is None:
        return None
    return RdfTerm(
        str(binding["value"]),
        binding.get("xml:lang"),
        binding.get("datatype"),
        binding["type"] == "uri",
    )
