"""The registry of file formats. A format is one module, which registers itself."""

from __future__ import annotations

import pkgutil
from collections.abc import Iterator
from importlib import import_module
from typing import Generic, Protocol, TypeVar

from ontokit.util.lazy import lazy


class FileFormat(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def extensions(self) -> tuple[str, ...]:
        """In lower case, with the dot."""


F = TypeVar("F", bound=FileFormat)


class Formats(Generic[F]):
    """The formats of one kind of content, such as tables or ontologies.

    They are defined in the modules of one package, which are imported on first use. So each must
    be quick to import, and leave heavy libraries to its functions.
    """

    def __init__(self, package: str) -> None:
        self._package, self._formats = package, list[F]()

    def register(self, format_: F) -> F:
        self._formats.append(format_)
        return format_

    @lazy
    def _all(self) -> list[F]:
        for module in pkgutil.iter_modules(import_module(self._package).__path__):
            import_module(f"{self._package}.{module.name}")
        return self._formats

    def __iter__(self) -> Iterator[F]:
        """In the order of their names, whichever module was imported first."""
        return iter(sorted(self._all, key=lambda format_: format_.name))

    @property
    def extensions(self) -> list[str]:
        return [extension for format_ in self for extension in format_.extensions]

    def by_extension(self, path: object) -> F | None:
        """The format that the end of a file's name stands for."""
        return next((f for f in self if str(path).lower().endswith(f.extensions)), None)
