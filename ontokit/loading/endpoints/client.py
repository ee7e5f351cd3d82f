"""A client for SPARQL endpoints that never takes a truncated result for a complete one."""

import io
import json
import re
from ast import literal_eval
from collections.abc import Iterable
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.parse import urlencode

from SPARQLWrapper import JSON, POST, SPARQLWrapper
from SPARQLWrapper.SPARQLExceptions import SPARQLWrapperException

from ontokit.errors import RemoteError
from ontokit.io.http import ATTEMPTS, Address, MovedError, RequestError, user_agent
from ontokit.loading.sources import has_ontology_extension, has_table_extension
from ontokit.sparql import templates
from ontokit.util.progress import progress

# A result of up to MAX_UNPAGED rows is first asked for in one request. Virtuoso refuses to sort
# more than PAGE_ROWS.
MAX_UNPAGED = 200_000
PAGE_ROWS = 10_000
OWN_PAGE_ROWS = 100_000  # For an endpoint that is ontokit serve.

_TERM_AS_TEXT = (
    'COALESCE(STR(?v), ""), "|", COALESCE(LANG(?v), ""), COALESCE(STR(DATATYPE(?v)), ""), "|"'
)
# GraphDB and RDF4J infer by default, which would make every ancestor a parent.
_NO_INFERENCE = {"infer": "false"}
# Virtuoso reads all graphs as one, and these are its own. Their classes are not the user's.
_WITHOUT_VIRTUOSO_GRAPHS = "".join(
    f"DEFINE input:default-graph-exclude <{graph}>\n"
    for graph in ("http://www.w3.org/ns/ldp#", templates.PREFIXES["owl"])
)
_ACCEPT = "application/sparql-results+json,application/json,text/javascript,application/javascript"


class RdfTerm(NamedTuple):
    value: str
    language: str | None
    datatype: str | None
    is_iri: bool


Row = tuple[RdfTerm | None, ...]


class Endpoint:
    """A remote endpoint, as a ``Queryable``. ``cap`` is the most rows to ask for at once."""

    def __init__(self, address: Address, graph: str | None) -> None:
        self.address, self.graph = address, graph
        self.cap = MAX_UNPAGED
        self.is_ontokit = False  # Known after the first answer.
        self._has_answered = False
        self._preamble = ""

    def is_endpoint(self, redirects: int = 5) -> bool:
        """Whether the URL is an endpoint and not a file. One that has moved is an error."""
        name = self.address.name
        is_archive = name.endswith((".gz", ".zip"))
        if is_archive or has_ontology_extension(name) or has_table_extension(name):
            return False
        if re.search(r"/(sparql|query)/?$", name, re.IGNORECASE):
            return True
        probe = templates.fill(templates.find_query("probe", "wrappers") or "", {})
        for attempts in (1, ATTEMPTS):  # A server of files may answer a POST with any error.
            try:
                return "boolean" in self._ask(probe, attempts)
            except MovedError as error:
                if redirects and _is_endpoint_at(error.target, redirects - 1):
                    raise
                break
            except RequestError as error:
                if not error.status:
                    raise
                if error.status not in (429, 503):
                    break
            except _NotResultsError:
                break
        return False

    def accepts(self, query: str) -> bool:
        """Whether the server runs a query at the first try."""
        try:
            self._ask(self._wrap("distinct", query, 1), attempts=1)
        except RemoteError:
            return False
        return True

    def first(self, query: str, limit: int) -> list[Any]:
        return self._select(self._wrap("distinct", query, limit), templates.variables_of(query))

    def rows(self, query: str) -> Iterable[Any]:
        """Every distinct row, checked against the server's own count."""
        counting = templates.wrap("count", self._wrap("distinct", query, None))
        try:
            (term,), *_ = self._select(counting, ["?ok_count"])
            count = int(term.value if term else "")
        except ValueError:
            raise RemoteError("the endpoint gave no count to check its results by.") from None
        rows = set[Row]()
        if 0 < count <= self.cap:
            try:
                rows = set(self.first(query, count + 1))
            except RequestError as error:
                if not self._is_too_large(error):
                    raise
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
        """Fetch the rows a page at a time, ordered by a hash of each row."""
        variables = templates.variables_of(query)
        texts = ", ".join(_TERM_AS_TEXT.replace("?v", variable) for variable in variables)
        rows: set[Row] = set()
        after, size = "", OWN_PAGE_ROWS if self.is_ontokit else PAGE_ROWS
        with progress("Fetching rows", count, 1) as advance:
            while len(rows) <= count:
                text = self._wrap("page", query, size, texts=texts, after=templates.literal(after))
                try:
                    page, before = self._select(text, [*variables, "?ok_key"]), len(rows)
                except RequestError as error:
                    if size <= 100 or not self._is_too_large(error):
                        raise
                    size //= 4
                    continue
                rows.update(row[:-1] for row in page)
                advance(len(rows) - before)
                if len(rows) == before:
                    break
                after = max((row[-1].value for row in page if row[-1]), default="")
        return rows

    def _is_too_large(self, error: RequestError) -> bool:
        """Whether ontokit's own server refused a result for its size."""
        return self.is_ontokit and error.status == 422

    def _wrap(self, wrapper: str, query: str, limit: int | None, **values: str) -> str:
        variables = templates.variables_of(query)
        values["tests"] = " && ".join(f"(!BOUND({v}) || !isBlank({v}))" for v in variables)
        values["limit"] = f"LIMIT {limit}" if limit else ""
        return templates.wrap(wrapper, query, variables=" ".join(variables), **values)

    def _select(self, query: str, variables: list[str]) -> list[Row]:
        try:
            bindings = self._ask(query)["results"]["bindings"]
            rows = (tuple(_term(row.get(v[1:])) for v in variables) for row in bindings)
            return list(filter(any, rows))  # Virtuoso may give an empty row in place of none.
        except (KeyError, TypeError, AttributeError):
            raise RemoteError("the answer is JSON, but not SPARQL results.") from None

    def _send(self, query: str) -> Any:
        """POST a query, and return the open response."""
        if self.address.has_credentials or not self._has_answered:
            # SPARQLWrapper follows a redirect, with the credentials and without the query. So
            # make its request here, unless the URL is known to answer and needs no credentials.
            form = dict.fromkeys(("format", "output", "results"), JSON) | {"query": query}
            form |= _NO_INFERENCE
            if self.graph:
                form["default-graph-uri"] = self.graph
            return self.address.open(_ACCEPT, urlencode(form).encode())
        client: Any = SPARQLWrapper(self.address.url, None, JSON, self.graph, user_agent())
        for name, value in _NO_INFERENCE.items():
            client.addParameter(name, value)
        client.setMethod(POST)
        client.setQuery(query)
        client.queryType = "SELECT"  # Its guess from the text can be misled by a comment.
        client.timeout = self.address.timeout  # setTimeout would round it down to whole seconds.
        try:
            return client.query().response
        except SPARQLWrapperException as error:
            # It replaces the HTTPError of some statuses, and keeps the body only in its message.
            cause: Any = error.__context__
            body = io.BytesIO(literal_eval(str(error).partition("Response:\n")[2] or "b''"))
            raise HTTPError(cause.url, cause.code, cause.reason, cause.headers, body) from None

    def _ask(self, query: str, attempts: int = ATTEMPTS) -> dict[str, Any]:
        response = self.address.fetch(lambda: self._send(self._preamble + query), attempts)
        if not self.graph and response.headers.get("Server", "").startswith("Virtuoso"):
            self._preamble = _WITHOUT_VIRTUOSO_GRAPHS
        self._has_answered = True
        self.is_ontokit = templates.POSET_HEADER in response.headers
        if "X-SQL-State" in response.headers:
            remedy = "Fetch a part with root= or concepts=."
            raise RemoteError(f"the endpoint stopped a query early. {remedy}")
        try:
            answer = json.loads(response.body)
        except (ValueError, RecursionError):
            answer = None
        if not isinstance(answer, dict):
            raise _NotResultsError(
                "the answer is not whole SPARQL results in JSON. The query may have timed out "
                "there, or the URL may be no endpoint. Try a part, with root= or concepts=."
            )
        return answer


def _is_endpoint_at(address: Address | None, redirects: int) -> bool:
    try:
        return address is not None and Endpoint(address, None).is_endpoint(redirects)
    except MovedError:
        return True
    except RemoteError:
        return False


class _NotResultsError(RemoteError):
    """The response is not a JSON object."""


def _term(binding: dict[str, Any] | None) -> RdfTerm | None:
    if binding is None:
        return None
    value, is_iri = str(binding["value"]), binding["type"] == "uri"
    return RdfTerm(value, binding.get("xml:lang"), binding.get("datatype"), is_iri)
