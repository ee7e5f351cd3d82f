"""Compiling kernels with numba."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

P = ParamSpec("P")
R = TypeVar("R")


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """numba's cache, except that a damaged file or a full disk costs only the time to compile."""

    def load_overload(self, *key: Any) -> Any:
        try:
            return super().load_overload(*key)
        except Exception:  # Unpickling damaged bytes can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *entry: Any) -> None:
        with suppress(Exception):
            super().save_overload(*entry)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile with numba on first call, release the GIL, and keep the machine code on disk."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # No directory is writable, so each process compiles for itself.
        compiled._cache = _OptionalCache(function)  # noqa: SLF001  numba has no public way.
    return cast(Callable[P, R], compiled)
