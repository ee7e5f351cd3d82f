"""Close the connections of clients that have stalled. uvicorn does so only between requests."""

import asyncio
from typing import Any

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

from ontokit.server import limits


class Connection(H11Protocol):
    """An HTTP connection that ends if its client stops sending a request, or reading an answer."""

    _timer: asyncio.TimerHandle

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._watch()

    def data_received(self, data: bytes) -> None:
        self._timer.cancel()
        self._watch()
        super().data_received(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def _watch(self, unsent: int = 0) -> None:
        self._timer = self.loop.call_later(limits.STALL_SECONDS, self._check, unsent)

    def _check(self, unsent_before: int) -> None:
        unsent = self.transport.get_write_buffer_size()
        is_our_turn = not unsent and self.conn.their_state in (h11.DONE, h11.MUST_CLOSE)
        if is_our_turn or unsent != unsent_before:
            self._watch(unsent)
        else:
            self.transport.abort()
