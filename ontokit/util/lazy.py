"""An attribute that is computed on first use."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

T = TypeVar("T")


class lazy(Generic[T]):
    """``functools.cached_property`` without Python 3.11's lock.

    That lock is shared by all instances, so it stalls threads, and can be held across a fork.
    Here two threads may both compute a value, which is harmless for immutable ones.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    if TYPE_CHECKING:

        def __set__(self, instance: Any, value: T) -> None: ...

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        return cast(T, vars(instance).setdefault(self._name, self._compute(instance)))
