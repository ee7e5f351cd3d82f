"""Who may ask, and how much. It is plain ASGI, which costs next to nothing on each request."""

from __future__ import annotations

import base64
import binascii
import hmac
import ipaddress
import re
from collections.abc import Iterable
from urllib.parse import parse_qsl, urlencode

from starlette.datastructures import Headers
from starlette.requests import cookie_parser
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ontokit.server.limits import RefusalError
from ontokit.util.messages import quote

COOKIE = "ontokit_token"
SAFETY_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; base-uri 'none'; frame-ancestors 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+?)\.?)(?::\d+)?", re.ASCII)


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    return host.lower() == "localhost" or bool((address := _address(host)) and address.is_loopback)


def refusal(error: RefusalError) -> Response:
    more = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}.get(error.status)
    return JSONResponse({"error": error.message}, error.status, more)


class Guard:
    def __init__(
        self, app: ASGIApp, token: str | None, hosts: Iterable[str], most_bytes: int
    ) -> None:
        self.app, self.token, self.most_bytes = app, token, most_bytes
        self.hosts = {host.lower() for host in hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *SAFETY_HEADERS]
            await send(message)

        app, headers = self.app, Headers(scope=scope)
        try:
            self._check_site(scope, headers)
            if self.token:
                app = self._signed_in(scope, headers, self.token) or app
            if scope["method"] not in ("GET", "HEAD", "POST"):
                raise RefusalError(405, "The server is read-only: it takes GET and POST.")
            if scope["method"] == "POST":
                receive = await self._with_body(receive)
        except RefusalError as error:
            app = refusal(error)
        return await app(scope, receive, send_safely)

    def _check_site(self, scope: Scope, headers: Headers) -> None:
        """A page elsewhere can point its own name at this machine, or post a form to it."""
        given = headers.get("host", "").lower()
        host = (found := _HOST.fullmatch(given)) and (found[1] or found[2])
        if not host or not (
            is_loopback(host) or host in self.hosts or (self.token and _address(host))
        ):
            raise RefusalError(403, f"The host {quote(given)} is not allowed. See --allow-host.")
        is_foreign = headers.get("origin", f"//{given}").lower().partition("//")[2] != given
        is_foreign |= headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        is_link = scope["method"] == "GET" and headers.get("sec-fetch-dest") == "document"
        if is_foreign and not (is_link and b"query=" not in scope["query_string"]):
            raise RefusalError(403, "Pages of other sites may not use this server.")

    def _signed_in(self, scope: Scope, headers: Headers, token: str) -> Response | None:
        """A link with the token is answered with a cookie, so that the address bar drops it."""

        def is_token(text: str) -> bool:
            return hmac.compare_digest(text.encode(), token.encode())

        parameters = parse_qsl(scope["query_string"].decode("latin-1"))
        if scope["path"] == "/" and is_token(dict(parameters).get("token", "")):
            rest = urlencode([pair for pair in parameters if pair[0] != "token"])
            response = RedirectResponse(f"/?{rest}".removesuffix("?"), 303)
            response.set_cookie(COOKIE, token, httponly=True, samesite="lax")
            return response
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "basic":
            try:
                given = base64.b64decode(given).decode().partition(":")[2]
            except (binascii.Error, ValueError):
                given = ""
        if is_token(given) or is_token(cookie_parser(headers.get("cookie", "")).get(COOKIE, "")):
            return None
        raise RefusalError(
            401, "Send the token as Authorization: Bearer TOKEN, or open /?token=TOKEN."
        )

    async def _with_body(self, receive: Receive) -> Receive:
        """Count the bytes as they come, since a request need not state its length."""
        body, message = bytearray(), {"more_body": True}
        while message.get("more_body"):
            message = dict(await receive())
            body += message.get("body", b"")  # type: ignore[arg-type]
            if len(body) > self.most_bytes:
                raise RefusalError(
                    413, f"The request is over the limit of {self.most_bytes:,} bytes."
                )
        pending: list[Message] = [{**message, "body": bytes(body)}]

        async def replay() -> Message:
            return pending.pop() if pending else await receive()

        return replay
