"""HTTP requests to a URL that the user named: credentials, time-outs and retries."""

import base64
import os
import re
import time
from collections.abc import Callable
from email.message import Message
from email.utils import parsedate_to_datetime
from html import unescape
from http.client import HTTPException, HTTPResponse, IncompleteRead
from time import sleep
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.parse import quote as percent_encode
from urllib.parse import unquote, urljoin, urlsplit, urlunsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from tenacity import Retrying, retry_if_exception_type

from ontokit._version import __version__
from ontokit.errors import OptionError, RemoteError
from ontokit.util.memory import check_memory

ATTEMPTS = 4
FIRST_PAUSE, MAX_PAUSE = 0.5, 120  # In seconds.
TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
REDIRECT_STATUSES = (301, 302, 303, 307, 308)

# The first branch is for a password with a bare /, ? or #, which leaves a port that is no number.
_CREDENTIALS = re.compile(r"(?<=://)(?:[^/?#:@\[]*:(?!\d*[/?#])(?![^/?#]*@).*@|[^/?#]*@)", re.S)


def without_credentials(url: str) -> str:
    """A URL of any scheme without its ``user:password@``. Other text is returned as it is."""
    return _CREDENTIALS.sub("", url)


def user_agent() -> str:
    """The User-Agent header. It starts with ONTOKIT_USER_AGENT, for a contact."""
    own = _header_text("ONTOKIT_USER_AGENT", os.environ.get("ONTOKIT_USER_AGENT", ""))
    return f"{own} ontokit/{__version__} (Python library for hierarchies)".lstrip()


def _header_text(name: str, text: str) -> str:
    if not (text.isascii() and text.strip().isprintable()):
        raise OptionError(f"{name} must be one line of ASCII text.")
    return text.strip()


class Response(NamedTuple):
    status: int
    headers: Message
    body: bytes


class RequestError(RemoteError):
    """A request failed. ``status`` is the server's, or 0 if it gave none.

    ``attempts`` is how many tries this kind of failure deserves in all, and ``pause`` the seconds
    that the server asked us to wait.
    """

    def __init__(self, message: str, status: int = 0, attempts: int = 1, pause: float = 0) -> None:
        super().__init__(message)
        self.status, self.attempts, self.pause = status, attempts, pause


class MovedError(RequestError):
    """A POST was redirected. ``target`` is where to, without credentials, if that is a web URL."""

    target: "Address | None" = None


class _OnlyGetIsRedirected(HTTPRedirectHandler):
    """urllib would repeat a redirected POST as a GET, without its form."""

    def redirect_request(self, request: Request, *details: Any) -> Any:
        *rest, url = details
        if request.data is not None:
            return None
        return super().redirect_request(request, *rest, without_credentials(url))  # type: ignore[call-arg]


class Address:
    """A URL, kept apart from its credentials. Those go in a header, and in no message or file.

    They come from ``auth`` (a user and password, or a token), else the URL, else ONTOKIT_AUTH.
    An empty token stands for none at all.
    """

    def __init__(self, url: str, auth: str | tuple[str, str] | None, timeout: float) -> None:
        try:
            parts = urlsplit(url)
            _ = parts.port
        except ValueError:
            raise OptionError("The URL is malformed: check its host and port.") from None
        path, query = (percent_encode(text, "%/:@!$&'()*+,;=?") for text in parts[2:4])
        self.url = urlunsplit((parts.scheme, parts.netloc.rpartition("@")[2], path, query, ""))
        self.name = self.url.partition("?")[0]  # For messages. The query may hold an API key.
        if auth is None and (parts.username or parts.password):
            auth = unquote(parts.username or ""), unquote(parts.password or "")
        if auth is None and (setting := os.environ.get("ONTOKIT_AUTH")):
            user, colon, password = setting.partition(":")
            auth = (user, password) if colon else setting
        self.has_credentials, self.timeout = bool(auth), timeout
        self._authorization, self._secrets = "", list[str]()
        if auth and isinstance(auth, str):
            token = _header_text("The token", auth)
            self._authorization, self._secrets = f"Bearer {token}", [token]
        elif auth:
            pair = base64.b64encode(":".join(auth).encode()).decode()
            self._authorization, self._secrets = f"Basic {pair}", [pair, auth[1]]

    def open(self, accept: str, form: bytes | None = None) -> Any:
        """Send a GET, or a POST of a form. The credentials are not sent on after a redirect."""
        request = Request(self.url, form, {"Accept": accept, "User-Agent": user_agent()})
        if self._authorization:
            request.add_unredirected_header("Authorization", self._authorization)
        return build_opener(_OnlyGetIsRedirected).open(request, timeout=self.timeout)

    def fetch(self, send: Callable[[], HTTPResponse], attempts: int = ATTEMPTS) -> Response:
        """Call ``send`` and read the whole response. Retry transient failures, with backoff."""

        def stop(state: Any) -> Any:
            return state.attempt_number >= min(attempts, state.outcome.exception().attempts)

        def wait(state: Any) -> Any:
            backoff = FIRST_PAUSE * 2 ** (state.attempt_number - 1)
            return max(backoff, state.outcome.exception().pause)

        retry = retry_if_exception_type(RequestError)
        return Retrying(sleep, stop, wait, retry, reraise=True)(self._fetch_once, send)

    def _fetch_once(self, send: Callable[[], HTTPResponse]) -> Response:
        try:
            with send() as response:
                return Response(response.status, response.headers, _whole_body(response))
        except HTTPError as error:
            with error:
                raise self._status_error(error) from None
        except (OSError, HTTPException, UnicodeError) as error:
            cause = getattr(error, "reason", error)
        if isinstance(cause, TimeoutError):
            problem = f"no answer within {self.timeout:g} s. Raise timeout=."
            raise RequestError(problem, attempts=2)
        if isinstance(cause, IncompleteRead | ConnectionResetError):
            raise RequestError("the connection broke before the whole answer came.", 0, ATTEMPTS)
        raise RequestError(f"cannot be reached ({cause}).")

    def _status_error(self, error: HTTPError) -> RequestError:
        problem = f"the server answered {error.code} ({self._masked(error.reason)})."
        if error.code in REDIRECT_STATUSES and (location := error.headers.get("Location")):
            return self._moved(problem, error.code, without_credentials(location))
        if detail := self._masked(_explanation(error)):
            problem += f" It says: {detail[:300]!r}."
        if error.code in (401, 403):
            problem += " Pass auth=, or set ONTOKIT_AUTH to user:password or a token."
        if error.code in (403, 429):
            problem += " If it asks for a contact, put yours in ONTOKIT_USER_AGENT."
        if error.code not in TRANSIENT_STATUSES:
            return RequestError(problem, error.code)
        if (pause := _retry_after(error.headers.get("Retry-After", ""))) > MAX_PAUSE:
            problem += f" It asks for a pause of {pause:,.0f} s; try again then."
            return RequestError(problem, error.code)
        return RequestError(problem, error.code, ATTEMPTS, pause)

    def _moved(self, problem: str, status: int, location: str) -> RequestError:
        try:
            target = Address(urljoin(self.url, location), "", self.timeout)
        except (ValueError, OptionError):
            return RequestError(f"{problem} It points to a malformed URL.", status)
        moved = MovedError(f"{problem} Use the URL that it points to: {target.name}", status)
        moved.target = target if target.url.startswith(("http://", "https://")) else None
        return moved

    def _masked(self, text: str) -> str:
        """A server's text on one line, without any credentials that it repeats."""
        for secret in filter(None, self._secrets):
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
        return " ".join(text.split())


def _whole_body(response: HTTPResponse) -> bytes:
    chunks: list[bytes] = []
    while chunk := response.read(1 << 24):
        chunks.append(chunk)
        check_memory(len(chunks) << 24, "The answer", "Load a part with root= or concepts=.")
    if response.length:  # The bytes that Content-Length promised and that did not come.
        raise IncompleteRead(b"")
    return b"".join(chunks)


def _explanation(error: HTTPError) -> str:
    """The text of an error's body, without any markup."""
    try:
        body = error.read(1 << 14).decode(errors="replace")
    except (OSError, HTTPException):
        return ""
    if body.lstrip().startswith("<"):
        body = unescape(re.sub(r"(?is)<(head|script|style)\b.*?(</\1>|\Z)|<[^<>]*>", " ", body))
    return body


def _retry_after(header: str) -> float:
    """The seconds to wait, from a Retry-After header that holds seconds or a date."""
    if header.strip().isdecimal():
        return float(header)
    try:
        return parsedate_to_datetime(header).timestamp() - time.time()
    except ValueError:
        return 0
