"""The query operation of the SPARQL 1.1 Protocol."""

from __future__ import annotations

import asyncio
from urllib.parse import parse_qs
from urllib.parse import quote as percent_encode

from fastapi import Request, Response

from ontokit.server.limits import RefusalError
from ontokit.server.query_runner import Question
from ontokit.server.workers import Workers
from ontokit.sparql.templates import POSET_GRAPH, POSET_HEADER

FORM, QUERY, UPDATE = (
    "application/x-www-form-urlencoded",
    "application/sparql-query",
    "application/sparql-update",
)


async def respond(request: Request, workers: Workers) -> Response:
    asking = asyncio.ensure_future(workers.ask(await _question(request)))
    leaving = asyncio.ensure_future(_departure(request))
    try:
        await asyncio.wait([asking, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not asking.done():
            raise RefusalError(400, "The client has gone.")
        answer = asking.result()
    finally:
        asking.cancel()
        leaving.cancel()
    headers = {"Vary": "Accept", POSET_HEADER: POSET_GRAPH}
    if answer.warnings:  # They quote the user's text.
        headers["Ontokit-Warning"] = percent_encode(" ".join(answer.warnings)[:500], " :,.'")
    return Response(answer.body, answer.status, headers, answer.media_type)


async def _departure(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


async def _question(request: Request) -> Question:
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    is_post = request.method == "POST"
    if is_post and kind not in (FORM, QUERY, UPDATE):
        raise RefusalError(415, f"Post the query as {QUERY}, or as a form ({FORM}).")
    try:
        body = (await request.body()).decode("utf-8-sig") if is_post else ""
        encoded = request.scope["query_string"].decode() + (f"&{body}" if kind == FORM else "")
        given = parse_qs(encoded, errors="strict")
    except UnicodeError:
        raise RefusalError(400, "The request must be in UTF-8.") from None
    if kind == UPDATE or "update" in given:
        raise RefusalError(403, "Updates are not allowed: the server is read-only.")
    queries = given.get("query", []) + [body] * (is_post and kind == QUERY)
    if len(queries) != 1:
        raise RefusalError(
            400, "Give one query, as in /sparql?query=ASK{}. The editor is at /query."
        )
    graphs = (tuple(given.get(f"{role}-graph-uri", ())) for role in ("default", "named"))
    return Question(queries[0], ",".join(request.headers.getlist("accept")), *graphs)
