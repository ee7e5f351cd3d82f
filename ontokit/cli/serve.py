"""ontokit serve."""

from __future__ import annotations

import os
import re
import secrets
import socket
from contextlib import suppress
from typing import Annotated

from ontokit.cli.common import Source, grouped, option, say
from ontokit.cli.scoring import Measure, Scoring
from ontokit.errors import OptionError


@grouped
def serve(
    source: Source,
    measure: Measure,
    scoring: Scoring,
    port: Annotated[int, option("The port; 0 takes any free one.", metavar="N")] = 8000,
    host: Annotated[
        str,
        option(
            "The address to listen on. Beyond loopback, clients need a token.", metavar="ADDRESS"
        ),
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, option("A further name of this server. Repeatable.", metavar="NAME")
    ] = None,
    query_timeout: Annotated[float, option("Stop a query after so long.", metavar="SECONDS")] = 30,
    max_result_mb: Annotated[float, option("Refuse a larger result.", metavar="MB")] = 50,
    max_request_mb: Annotated[float, option("Refuse a larger request.", metavar="MB")] = 1,
) -> None:
    """Serve a read-only SPARQL endpoint, a JSON API and an explorer for the browser.

    ONTOKIT_TOKEN sets the token. Without it, one is made up and printed where one is needed.

    \b
    Example:
      ontokit serve icd9cm --port 8000
    """
    from ontokit.util.checks import require_extra

    require_extra("serve", "fastapi", "uvicorn")
    from ontokit.server.app import listen, run
    from ontokit.server.guards import is_loopback
    from ontokit.server.limits import Limits

    if not all(0 < value < 1e6 for value in (query_timeout, max_result_mb, max_request_mb)):
        raise OptionError("The limits of time and size must be over 0.")
    limits = Limits(round(max_request_mb * 1e6), round(max_result_mb * 1e6), query_timeout)
    given, is_local = os.environ.get("ONTOKIT_TOKEN"), is_loopback(host)
    if given and not re.fullmatch(r"[\w.~-]{8,}", given, re.ASCII):
        raise OptionError("ONTOKIT_TOKEN must be 8 or more letters, digits or any of . _ ~ -")
    token = given or (None if is_local else secrets.token_urlsafe(24))
    hosts = [*(allow_host or []), *([] if is_local else [host, socket.gethostname()])]

    with listen(host, port) as listener:
        ontology, scorers = source.load(), {}
        if measure != Measure() or not scoring.is_plain:
            scorer = scoring.on(ontology.poset, measure)
            scorers[scoring.name_of(scorer)] = scorer
        shown = {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"}.get(host, host)
        address = f"http://{f'[{shown}]' if ':' in shown else shown}:{listener.getsockname()[1]}"

        def announce() -> None:
            link = f"/?token={'TOKEN' if given else token}" if token else "/"
            print(f"Explorer: {address}{link}\nSPARQL:   {address}/sparql", flush=True)
            say("Press Ctrl-C to stop." + " The traffic is not encrypted." * (not is_local))

        say(f"Preparing {len(ontology.poset):,} concepts.")
        with suppress(KeyboardInterrupt):
            run(ontology, scorers, listener, token, hosts, limits, announce)
