"""The options of ``load``.

Each is declared here and nowhere else. Its check, its parameter and documentation in ``load``, and
its flag on the command line all come from the declaration.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import partial
from numbers import Real
from typing import Any

from ontokit.errors import OptionError
from ontokit.util.checks import check_choice, check_integer
from ontokit.util.declarations import OptionGroup, option, rare
from ontokit.util.messages import quote

LAYOUTS = ("parents", "levels", "paths", "prefixes", "indents")

_TABLES = "Source, if it is a table"
_table = partial(rare, heading=_TABLES)


class Options(OptionGroup, heading="Source"):
    """The options that change what is loaded. They are part of the cache's key."""

    root: Sequence[str] = option("Keep only this concept and its descendants.", "CONCEPT")
    concepts: Sequence[str] = rare(
        "Keep only this concept and its ancestors. The hierarchy is then partial.", "CONCEPT"
    )
    relations: Sequence[str] = option("Also follow this relation upwards, such as part_of.")
    ids: str = rare("Identify concepts by code or IRI.", default="short", choices=("short", "iri"))
    language: str = rare("Preferred language of labels.", "TAG", default="en")
    pos: str | None = rare("A WordNet's part of speech: noun or verb. Default: noun.")
    reduce: bool = rare("Drop the edges that other edges imply.")
    vocabulary: str | None = rare("Read the RDF as owl, skos, mesh, wikidata or wordnet.")
    predicate: str | None = rare("Predicate from child to parent. A leading ^ reverses it.", "IRI")
    edge_query: str | None = rare("SPARQL text or file that selects ?child ?parent.", "QUERY")
    graph: str | None = rare("Read only this named graph.", "IRI")
    scheme: str | None = rare("Keep only this SKOS scheme.", "IRI")
    imports: bool = rare("Read the owl:imports that are on disk.", default=True)
    reason: bool = rare("Add the edges that the HermiT reasoner infers. Needs Java.")
    layout: str | None = _table("Use this layout; do not detect it.", "NAME", choices=LAYOUTS)
    id_column: str | None = _table("Column of ids. Default: detect it.")
    parent_column: str | None = _table("Column of parents. Default: detect it.")
    label_column: str | None = _table("Column of labels. Default: detect it.")
    level_columns: Sequence[str] = _table("Columns of levels, as a,b,c or first..last.", "NAMES")
    path_column: str | None = _table("Column of paths such as A > B > C. Default: detect it.")
    same_label: str | None = _table(
        "Whether a label that recurs at several places is one concept (merge) or several.",
        choices=("merge", "separate"),
    )
    root_count: int | None = rare("With ``concepts``: the full hierarchy's number of roots.")
    max_depth: int | None = rare("With ``concepts``: the full hierarchy's greatest depth.")

    @classmethod
    def checked(cls, **given: Any) -> Options:
        """Check a caller's values, and normalise them so that equal loads share a cache entry."""
        options = cls(**{k: _normalised(k, v) for k, v in given.items() if v is not None})
        if sum(map(bool, (options.vocabulary, options.predicate, options.edge_query))) > 1:
            raise OptionError("Give only one of vocabulary, predicate and edge_query.")
        if given.get("concepts") is not None and not options.concepts:
            raise OptionError("concepts is empty. Leave it out to load the whole hierarchy.")
        if not options.concepts and (options.root_count or options.max_depth):
            raise OptionError("root_count and max_depth apply only to a load with concepts=.")
        return options


def _normalised(name: str, value: Any) -> Any:
    declared = Options.declarations[name]
    if declared.value_type is bool:
        if isinstance(value, str) and value.lower() in ("false", "no", "off", "0"):
            raise OptionError(f"{name} takes True or False, not the text {quote(value)}.")
        return bool(value)
    if declared.value_type is int:
        return check_integer(name, value)
    if declared.is_list:
        is_one = isinstance(value, str) or getattr(value, "ndim", 1) == 0
        items = value if isinstance(value, Iterable) and not is_one else [value]
        texts = [_text(name, item) for item in items]
        return tuple(texts if name == "level_columns" else sorted(set(texts)))
    text = _text(name, value)
    if name == "pos" and text:
        from ontokit.poset.names import PARTS_OF_SPEECH  # Here, as --help should not load numpy.

        text = {letter: pos for pos, letter in PARTS_OF_SPEECH.items()}.get(text, text)
        check_choice(name, text, PARTS_OF_SPEECH)
    if declared.choices and (text or declared.default):
        check_choice(name, text, declared.choices)
    return text


def _text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise OptionError(f"{name} takes strings, not {quote(value)}.")
    return str(value)


class Access(OptionGroup, heading="Source, URLs and cache (set credentials in ONTOKIT_AUTH)"):
    """The options that say how to get the source. None of them is stored anywhere."""

    auth: str | tuple[str, str] | None = rare(
        "Credentials for a URL: a ``(user, password)`` pair, or a bearer token.", is_secret=True
    )
    timeout: float = rare("Seconds to wait for a URL to answer.", "SECONDS", default=60)
    max_age: float | None = rare("Reuse a URL's answer for this many seconds.", "SECONDS")
    cache: bool = rare("Use the cache, which is keyed by the source's content.", default=True)

    def __post_init__(self) -> None:
        if not isinstance(self.timeout, Real) or not 0 < self.timeout < math.inf:
            raise OptionError(f"timeout must be a number of seconds, not {quote(self.timeout)}.")
        is_age = isinstance(self.max_age, Real) and float(self.max_age) >= 0
        if not (self.max_age is None or is_age):
            raise OptionError(f"max_age must be a number of seconds, not {quote(self.max_age)}.")
        is_pair = isinstance(self.auth, tuple | list) and len(self.auth) == 2
        if not (self.auth is None or isinstance(self.auth, str) or is_pair):
            raise OptionError("auth must be a (user, password) pair, or a token.")


LOAD_OPTIONS = {**Options.declarations, **Access.declarations}
TABLE_OPTIONS = tuple(name for name, each in LOAD_OPTIONS.items() if each.heading == _TABLES)
