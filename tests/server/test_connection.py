import asyncio
import socket

import pytest
import uvicorn

from ontokit.server import limits
from ontokit.server.connection import Connection

HEAD = b"POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 2\r\n\r\n"


async def slow(scope, receive, send):
    """Answer a whole request, but only after a client would count as stalled."""
    while (await receive()).get("more_body"):
        pass
    await asyncio.sleep(3 * limits.STALL_SECONDS)
    await send({"type": "http.response.start", "status": 204})
    await send({"type": "http.response.body"})


@pytest.mark.parametrize(
    ("sent", "reply"),
    [(b"", b""), (HEAD[:20], b""), (HEAD + b"a", b""), (HEAD + b"ab", b"HTTP/1.1 204")],
)
def test_only_a_stalled_client_is_cut_off(monkeypatch, sent, reply):
    monkeypatch.setattr(limits, "STALL_SECONDS", 0.05)

    async def exchange():
        config = uvicorn.Config(slow, log_config=None, lifespan="off", ws="none")
        connection = Connection(config, uvicorn.server.ServerState(), {})
        client, server = socket.socketpair()
        client.sendall(sent)
        await asyncio.get_running_loop().connect_accepted_socket(lambda: connection, server)
        reader, writer = await asyncio.open_connection(sock=client)
        try:
            return await asyncio.wait_for(reader.read(12), 60)
        finally:
            writer.close()

    assert asyncio.run(exchange()) == reply
