"""What the server allows. docs/server.md states each."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ontokit.errors import OptionError

MAX_CODES = 10_000
MAX_LISTED = 50_000  # The codes in all the lists of a request.
MAX_HEAT_MAP = 150
MAX_CELLS = 2_000_000
MAX_ROWS = 1000  # Of a search, of the nearest, or of a concept's children.
MAX_PATHS = 20
MAX_TEXT = 1000


@dataclass(frozen=True)
class Limits:
    request_bytes: int = 1_000_000
    result_bytes: int = 50_000_000
    query_seconds: float = 30
    query_bytes: int = 2_000_000_000  # Of memory, beyond that of the store.
    queries: int = 8  # At once.

    def __post_init__(self) -> None:
        if not all(0 < value < math.inf for value in vars(self).values()):
            raise OptionError("Each of the server's limits must be over 0.")


class RefusalError(Exception):
    """An answer with an error status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(status, message)
        self.status, self.message = status, message
