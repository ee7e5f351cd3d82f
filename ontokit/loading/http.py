"""Requests to a URL that the user named: credentials, time-outs and retries."""

from __future__ import annotations

import base64
import http.client
import os
import time
from collections.abc import Callable
from email.message import Message
from email.utils import parsedate_to_datetime
from time import sleep
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.parse import quote as percent_encode
from urllib.parse import unquote, urlsplit, urlunsplit
from urllib.request import Request, urlopen

from ontokit._version import __version__
from ontokit.errors import OptionError, RemoteError
from ontokit.loading import cache
from ontokit.loading.options import Access
from ontokit.util.memory import check_memory
from ontokit.util.messages import prefix_errors

AGENT = f"ontokit/{__version__} (Python library for hierarchies)"
ATTEMPTS = 4
FIRST_PAUSE = 0.5
MAX_PAUSE = 120
PASSING_FAULTS = (408, 429, 500, 502, 503, 504)

_ACCEPT = "text/turtle, application/rdf+xml;q=0.9, application/n-triples;q=0.8, */*;q=0.1"


class Response(NamedTuple):
    status: int
    headers: Message
    body: bytes


class RefusedError(RemoteError):
    """The server answered with an error status."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Address:
    """A URL without its credentials, which go in a header and into no message or file."""

    def __init__(self, url: str, access: Access) -> None:
        try:
            parts = urlsplit(url)
            _ = parts.port
        except ValueError:
            raise OptionError("The URL is malformed: check its host and port.") from None
        path, query = (percent_encode(text, "%/:@!$&'()*+,;=?") for text in parts[2:4])
        self.url = urlunsplit((parts.scheme, parts.netloc.rpartition("@")[2], path, query, ""))
        self.name = self.url.partition("?")[0]  # A query may hold a key.
        self.timeout = access.timeout
        self._auth = access.auth
        if self._auth is None and parts.username:
            self._auth = unquote(parts.username), unquote(parts.password or "")
        if self._auth is None and (setting := os.environ.get("ONTOKIT_AUTH")):
            user, colon, password = setting.partition(":")
            self._auth = (user, password) if colon else setting

    def signed(self, request: Request) -> Request:
        """An unredirected header is not passed on to wherever the server points."""
        request.add_header("User-Agent", AGENT)
        if isinstance(self._auth, str):
            request.add_unredirected_header("Authorization", f"Bearer {self._auth.strip()}")
        elif self._auth:
            pair = base64.b64encode(":".join(self._auth).encode()).decode()
            request.add_unredirected_header("Authorization", f"Basic {pair}")
        return request

    def fetch(
        self, send: Callable[[], http.client.HTTPResponse], attempts: int = ATTEMPTS
    ) -> Response:
        """The whole response. Passing faults are tried again, after any pause that is asked for."""
        for attempt in range(1, attempts + 1):
            pause, status = FIRST_PAUSE * 2 ** (attempt - 1), 0
            try:
                with send() as response:
                    return Response(response.status, response.headers, _body(response))
            except HTTPError as error:
                with error:
                    status, problem = error.code, _refusal(error)
                if status not in PASSING_FAULTS:
                    break
                pause = max(pause, _retry_after(error.headers.get("Retry-After", "")))
                if pause > MAX_PAUSE:
                    problem += f" It asks for a pause of {pause:,.0f} s; try again then."
                    break
            except (OSError, http.client.HTTPException, UnicodeError) as error:
                cause = getattr(error, "reason", error)
                if isinstance(cause, TimeoutError):
                    problem = f"no answer within {self.timeout:g} s. Raise timeout= (--timeout)."
                    attempts = min(attempts, 2)
                elif isinstance(cause, http.client.IncompleteRead | ConnectionResetError):
                    problem = "the connection broke before the whole answer came."
                else:
                    problem = f"cannot be reached ({cause})."
                    break
            if attempt >= attempts:
                break
            sleep(pause)
        raise RefusedError(problem, status) if status else RemoteError(problem)


def _body(response: http.client.HTTPResponse) -> bytes:
    chunks: list[bytes] = []
    while chunk := response.read(1 << 24):
        chunks.append(chunk)
        check_memory(len(chunks) << 24, "The answer", "Load a part with root= or concepts=.")
    if response.length:  # What the server promised and did not send.
        raise http.client.IncompleteRead(b"")
    return b"".join(chunks)


def _refusal(error: HTTPError) -> str:
    problem = f"the server answered {error.code} ({error.reason})."
    if error.code in (401, 403):
        return f"{problem} Pass auth=, or set ONTOKIT_AUTH to user:password or a token."
    if error.code in (307, 308):
        return f"{problem} Use the URL that it points to: {error.headers.get('Location')}"
    try:
        detail = " ".join(error.read(200).decode(errors="replace").split())
    except (OSError, http.client.HTTPException):
        detail = ""
    return f"{problem} It says: {detail!r}" if detail and not detail.startswith("<") else problem


def _retry_after(header: str) -> float:
    """The header holds seconds or a date."""
    if header.strip().isdecimal():
        return float(header)
    try:
        return parsedate_to_datetime(header).timestamp() - time.time()
    except ValueError:
        return 0


def remembered(
    access: Access, fetch: Callable[[], dict[str, bytes]], *key: object
) -> dict[str, bytes]:
    """What ``fetch`` gives, or gave within the last ``max_age`` seconds."""
    if access.max_age is None:
        return fetch()
    name = cache.key_for("fetched", *key)
    found = cache.read_sections(name)
    if found and time.time() - float(bytes(found.pop("time"))) < access.max_age:
        return {part: bytes(content) for part, content in found.items()}
    parts = fetch()
    cache.write_sections(name, {**parts, "time": str(time.time()).encode()})
    return parts


def download(url: str, access: Access) -> tuple[str, bytes]:
    """A name for messages, and the file."""
    address = Address(url, access)

    def fetch() -> dict[str, bytes]:
        request = address.signed(Request(address.url, headers={"Accept": _ACCEPT}))
        with prefix_errors(address.name):
            response = address.fetch(lambda: urlopen(request, timeout=address.timeout))
            if response.status != 200:
                raise RemoteError(
                    f"the server answered {response.status}, not with the whole file."
                )
        return {"body": response.body}

    return address.name, remembered(access, fetch, address.url)["body"]
