"""The catalogue of built-in terminologies, read from ``ontologies/catalogue.toml``."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from ontokit.util.resources import package_data


class Terminology(NamedTuple):
    """A hierarchy that loads by name, from a ``file`` that ships or from one of NLTK's packages.

    ``namespace`` starts the IRIs of its concepts. It identifies a user's own copy too.
    ``levels`` has a pattern for the codes of each named level; ``$name`` in it is another level's.
    """

    title: str
    version: str
    licence: str
    publisher: str
    file: str = ""
    nltk_package: str = ""
    namespace: str = ""
    levels: Mapping[str, str] = MappingProxyType({})

    @property
    def path(self) -> Path:
        return package_data("ontologies") / self.file


class Crosswalk(NamedTuple):
    """A mapping, in both directions, ``between`` two terminologies.

    ``file`` is gzipped TSV with a header. Each line has a terminology's name, one of its codes,
    and that code's equivalents in the other terminology, separated by spaces. A fourth column may
    have the five flags of each equivalent, as in CMS's General Equivalence Mappings: approximate,
    no map, combination, scenario and choice list. The first is L for an entry that a code newer
    than the mappings took from the codes that it replaced.
    """

    title: str
    version: str
    licence: str
    publisher: str
    between: list[str]
    file: str


class Lookalike(NamedTuple):
    """A code system that is told by the form of its codes, and is easily taken for another.

    ``pattern`` matches its codes. ``telling`` matches the start of those that could
    not be another built-in's. ``terminology`` names it, if one year of it is built in.
    """

    title: str
    pattern: str
    telling: str
    terminology: str = ""


_CATALOGUE = tomllib.loads((package_data("ontologies") / "catalogue.toml").read_text("utf-8"))

TERMINOLOGIES = {name: Terminology(**about) for name, about in _CATALOGUE["terminologies"].items()}
CROSSWALKS = [Crosswalk(**about) for about in _CATALOGUE["crosswalks"]]
LOOKALIKES = [Lookalike(**about) for about in _CATALOGUE["lookalikes"]]
# A family's name stands for a terminology for each version: {family: {version: terminology}}.
FAMILIES: dict[str, dict[str, str]] = _CATALOGUE["families"]

# The usual headers of a table's columns of versions and of codes.
VERSION_COLUMN: str = _CATALOGUE["version_column"]
CODE_COLUMNS: list[str] = _CATALOGUE["code_columns"]
# A pattern for what tables write around a version's number, as in "ICD-9-CM".
VERSION_AFFIXES: str = _CATALOGUE["version_affixes"]
