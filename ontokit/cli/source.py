"""The options that name a hierarchy and say how to load it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ontokit.errors import OptionError
from ontokit.loading.options import LOAD_OPTIONS
from ontokit.terminologies.catalogue import FAMILIES, TERMINOLOGIES, VERSION_COLUMN
from ontokit.util.declarations import Declaration, OptionGroup, argument, option, rare

if TYPE_CHECKING:
    from ontokit.ontology import Ontology
    from ontokit.poset import Poset

_FAMILIES = " or ".join(FAMILIES)


def _declarations() -> Iterator[tuple[str, Declaration]]:
    """SOURCE, --also, and a flag for each option of ``load``."""
    text = f"A hierarchy's file, directory or URL, or a built-in one: {', '.join(TERMINOLOGIES)}."
    yield "source", argument(text, "SOURCE").completed(str, "")
    also = rare("Another file of the same ontology.", "SOURCE")
    yield "also", also.completed(Sequence[str], "Source")
    for name, declared in LOAD_OPTIONS.items():
        text = re.sub(r"``(\w+)``", r"--\1", declared.help)
        if declared.default is True:
            text = f"Do not {text[0].lower()}{text[1:]}"
            yield f"no_{name}", replace(declared, help=text, default=False)
        elif not declared.is_secret:
            yield name, replace(declared, help=text)


class SourceOptions:
    """SOURCE, with the options of ``load``."""

    declarations = dict(_declarations())  # noqa: RUF012

    def __init__(self, source: str, also: Sequence[str], **flags: Any) -> None:
        self.source, self.also = source, also
        self.options = {n: v for n, v in flags.items() if n in LOAD_OPTIONS and v != ()}
        self.options |= {n: not flags[f"no_{n}"] for n in LOAD_OPTIONS if f"no_{n}" in flags}

    def load(self, name: str | None = None) -> Ontology:
        """Load SOURCE, or another source with the same options."""
        from ontokit.ontology import load

        return load([name or self.source, *self.also], **self.options)

    def by_version(self) -> dict[str, Poset] | None:
        """Each version's poset, if SOURCE is a family or a list such as ``9=icd9cm,10=my.owl``."""
        parts = [re.fullmatch(r"([\w.-]+)=(.+)", part) for part in self.source.split(",")]
        if os.path.exists(self.source) or not (all(parts) or self.source in FAMILIES):  # noqa: PTH110
            return None
        sources = {part[1]: part[2] for part in parts if part} or FAMILIES[self.source]
        return {version: self.load(name).poset for version, name in sources.items()}


class VersionOptions(OptionGroup, heading=f"Mixed versions (SOURCE is {_FAMILIES}, or 9=A,10=B)"):
    """The options for a table whose codes come from several versions of a terminology."""

    version_column: str | None = option(f"Column of versions. Default: {VERSION_COLUMN}.")
    map_to: str | None = option("Map all codes to this version, such as 9 or 10.", "VERSION")

    def posets(self, source: SourceOptions) -> dict[str, Poset] | None:
        """Each version's poset, or None if SOURCE is a single hierarchy."""
        if (posets := source.by_version()) is None and (self.version_column or self.map_to):
            needed = f"{_FAMILIES} as SOURCE, or 9=A,10=B"
            raise OptionError(f"--version-column and --map-to need {needed}.")
        return posets

    @property
    def column(self) -> str:
        return self.version_column or VERSION_COLUMN
