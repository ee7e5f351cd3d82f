"""Versioned state: how ontokit's objects are pickled, and how old pickles are read.

A state is plain data (dicts, lists, strings, numbers and bytes) with a ``format`` number. So a
pickle names one class, as ``ontokit.Name``, and depends neither on the layout of the package nor
on the version of any library.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self, TypeAlias

from ontokit.errors import FileError
from ontokit.util.messages import quote

State: TypeAlias = Mapping[str, Any]

# The package's __init__ sets this. A state may hold an object of any public class, as a Blend
# holds ConceptVectors, and only the top of the package knows them all.
public_class: Callable[[str], Any] = lambda name: None  # noqa: E731


def check_format(what: str, found: object, newest: int) -> None:
    """Refuse a format number that this release does not know."""
    if not isinstance(found, int) or not 1 <= found <= newest:
        raise FileError(
            f"This {what} is stored in format {quote(found)}, and this version of ontokit reads "
            f"formats up to {newest}. Upgrade ontokit."
        )


class Stored:
    """Base of the public classes that pickle as versioned state.

    Declare one as ``class Poset(Stored, format=1)``, and write ``_state`` and ``_restore``. To
    change what is stored, raise the format and keep ``_restore`` reading the older ones.
    """

    _format: ClassVar[int]

    def __init_subclass__(cls, format: int | None = None, **options: Any) -> None:
        super().__init_subclass__(**options)
        if format:  # A user's subclass gives none, and keeps its own module.
            cls._format, cls.__module__ = format, "ontokit"

    def _state(self) -> dict[str, Any]:
        """The object as plain data."""
        raise NotImplementedError

    def _restore(self, state: State) -> None:
        """Fill a new, empty object from a state of any format up to the current one."""
        raise NotImplementedError

    def __getstate__(self) -> dict[str, Any]:
        return {"format": self._format, **self._state()}

    def __setstate__(self, state: State) -> None:
        check_format(type(self).__name__, state.get("format"), self._format)
        self._restore(state)


class Immutable(Stored):
    """A stored object that never changes, so that its copies can share its arrays."""

    def __copy__(self) -> Self:
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        return other

    def __deepcopy__(self, memo: object) -> Self:
        return self


def tagged_state(value: object) -> tuple[str, Any]:
    """An object's class name and state, to nest in another state. Others are left to pickle."""
    is_ours = isinstance(value, Stored) and type(value).__module__ == "ontokit"
    return (type(value).__name__, value.__getstate__()) if is_ours else ("object", value)


def from_state(tag: str, state: Any) -> Any:
    """Undo ``tagged_state``."""
    if tag == "object":
        return state
    try:
        kind = public_class(tag)
    except AttributeError:
        kind = None
    if not (isinstance(kind, type) and issubclass(kind, Stored)):
        raise FileError(f"This holds a {tag}, which this version of ontokit lacks. Upgrade it.")
    value = object.__new__(kind)
    value.__setstate__(state)
    return value


def array_state(array: Any) -> tuple[str, tuple[int, ...], Any] | None:
    """A NumPy array, or None, as its type, its shape and its bytes. Strings stay a list."""
    if array is None:
        return None
    return array.dtype.str, array.shape, list(array) if array.dtype == object else array.tobytes()


def array_from(state: tuple[str, tuple[int, ...], Any] | None) -> Any:
    """Undo ``array_state``."""
    import numpy as np

    if state is None:
        return None
    kind, shape, data = state
    flat = np.array(data, object) if isinstance(data, list) else np.frombuffer(data, kind)
    return flat.reshape(shape)
