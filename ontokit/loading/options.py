"""The options of a load, checked and in one form. ``load`` describes each."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from ontokit.errors import OptionError
from ontokit.poset.names import PARTS_OF_SPEECH
from ontokit.util.checks import check_choice, check_integer
from ontokit.util.messages import quote

LAYOUTS = ("parents", "levels", "paths", "prefixes")
TABLE_OPTIONS = (
    "layout",
    "id_column",
    "parent_column",
    "label_column",
    "level_columns",
    "path_column",
    "same_label",
)

_LISTS = ("root", "concepts", "relations", "level_columns")
_FLAGS = ("reduce", "reason", "imports")
_COUNTS = ("root_count", "max_depth")


@dataclass(frozen=True)
class Options:
    """What decides the result, and so belongs in the cache's key."""

    root: Sequence[str] = ()
    concepts: Sequence[str] = ()
    relations: Sequence[str] = ()
    ids: str = "short"
    language: str = "en"
    pos: str | None = None
    reduce: bool = False
    vocabulary: str | None = None
    predicate: str | None = None
    edge_query: str | None = None
    graph: str | None = None
    scheme: str | None = None
    imports: bool = True
    reason: bool = False
    layout: str | None = None
    id_column: str | None = None
    parent_column: str | None = None
    label_column: str | None = None
    level_columns: Sequence[str] = ()
    path_column: str | None = None
    same_label: str | None = None
    root_count: int | None = None
    max_depth: int | None = None

    @classmethod
    def checked(cls, **given: Any) -> Options:
        options = cls(**{k: _normal(k, v) for k, v in given.items() if v is not None})
        check_choice("ids", options.ids, ("short", "iri"))
        check_choice("pos", options.pos or "noun", PARTS_OF_SPEECH)
        check_choice("layout", options.layout or LAYOUTS[0], LAYOUTS)
        check_choice("same_label", options.same_label or "merge", ("merge", "separate"))
        if sum(map(bool, (options.vocabulary, options.predicate, options.edge_query))) > 1:
            raise OptionError("Give only one of vocabulary, predicate and edge_query.")
        if given.get("concepts") is not None and not options.concepts:
            raise OptionError("concepts is empty. Leave it out to load the whole hierarchy.")
        if not options.concepts and (options.root_count or options.max_depth):
            raise OptionError(
                "root_count and max_depth describe the whole of a load with concepts=."
            )
        return options


def _normal(name: str, value: Any) -> Any:
    if name in _FLAGS:
        return bool(value)
    if name in _COUNTS:
        return check_integer(name, value)
    if name == "pos":
        return next((pos for pos, letter in PARTS_OF_SPEECH.items() if value == letter), value)
    if name not in _LISTS:
        return _text(name, value)
    is_one = isinstance(value, str) or not isinstance(value, Iterable)
    texts = [_text(name, item) for item in ([value] if is_one else value)]
    return tuple(texts if name == "level_columns" else sorted(set(texts)))


def _text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise OptionError(f"{name} takes strings, not {quote(value)}.")
    return str(value)


@dataclass(frozen=True)
class Access:
    """How to reach a URL. None of it is stored anywhere."""

    auth: str | tuple[str, str] | None = field(default=None, repr=False)
    timeout: float = 60
    max_age: float | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.timeout, Real) or not 0 < self.timeout < math.inf:
            raise OptionError(f"timeout must be a number of seconds, not {quote(self.timeout)}.")
        if self.max_age is not None and not (
            isinstance(self.max_age, Real) and float(self.max_age) >= 0
        ):
            raise OptionError(f"max_age must be a number of seconds, not {quote(self.max_age)}.")
        is_pair = isinstance(self.auth, tuple | list) and len(self.auth) == 2
        if not (self.auth is None or isinstance(self.auth, str) or is_pair):
            raise OptionError("auth must be a (user, password) pair, or a token.")
