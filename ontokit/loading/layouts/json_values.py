"""What the readers of JSON trees share: the roles of keys, and objects as the rows of a table."""

import re
from collections.abc import Sequence
from typing import Any, TypeAlias

import pandas as pd

from ontokit.io.columns import header_key
from ontokit.loading.layouts.columns import join_list

Record: TypeAlias = dict[str, Any]

# The names of the columns for an object's own key, and for a value that has no key of its own.
KEY, VALUE = "key", "value"

CHILDREN = re.compile(
    r"(direct|has)?(child(ren|s)?|kids|narrower|hyponyms?|subs|sub(categor(y|ies)|class(es)?"
    r"|(group|item|type|topic|term|concept|node|section|level|division|chapter|genre|code)s?))"
    r"(ids?|codes?|keys?|names?|nodes?|list|terms?|concepts?|categories|uris?)?"
)
ID = re.compile(r"(.*(id|code|notation)|key|curie|iri|uri)")
LABEL = re.compile(r".*(label|name|title)(en)?|text|term|display")
_BODY = re.compile(r"data|fields|attr|attributes|properties")


class Number(str):
    """A JSON number as it was written, so that the code 1.10 stays apart from 1.1."""


def is_called(pattern: re.Pattern[str], key: str) -> bool:
    return bool(pattern.fullmatch(header_key(key)))


def members(value: object) -> list[Any]:
    """The items of a list or the values of an object; nothing for any other value."""
    return (
        list(value.values())
        if isinstance(value, dict)
        else value
        if isinstance(value, list)
        else []
    )


def keys_of(records: Sequence[Record]) -> list[str]:
    return list(dict.fromkeys(key for record in records for key in record))


def flat(record: Record) -> Record:
    """A record in which labels by language have keys of their own, such as ``name.en``."""
    found: Record = {}
    for key, value in record.items():
        is_label = isinstance(value, dict) and value and is_called(LABEL, key)
        if is_label and all(isinstance(text, str) for text in value.values()):
            found |= {f"{key}.{tag}": text for tag, text in value.items()}
        else:
            found[key] = value
    return found


def lift_bodies(top: object) -> None:
    """Make ``{"data": {"name": "A"}, "children": []}`` a plain record, wherever it stands."""

    def has_text(record: Record, pattern: re.Pattern[str]) -> bool:
        return any(isinstance(v, str) and is_called(pattern, k) for k, v in record.items())

    waiting = [(top, False)]
    while waiting:
        value, is_listed = waiting.pop()
        if isinstance(value, dict):
            for key in [k for k, v in value.items() if isinstance(v, dict) and _BODY.fullmatch(k)]:
                body = value[key]
                is_record = is_listed or any(is_called(CHILDREN, other) for other in value)
                names_it = has_text(body, LABEL) or (has_text(body, ID) and not has_text(value, ID))
                is_new = not has_text(value, LABEL) and value.keys().isdisjoint(body)
                if is_record and names_it and is_new:
                    value.update(value.pop(key))
        is_list = isinstance(value, list)
        waiting += [(item, is_list) for item in members(value) if isinstance(item, dict | list)]


def frame_of(records: Sequence[Record], index: pd.Index) -> pd.DataFrame:
    """A table with a column for each key. A list of texts becomes ``a|b``."""

    def cell(value: object) -> str | None:
        if isinstance(value, list):
            return join_list([item for item in value if isinstance(item, str)])
        return None if value is None or isinstance(value, dict) else str(value)

    cells = {key: [cell(record.get(key)) for record in records] for key in keys_of(records)}
    return pd.DataFrame(cells, index, dtype=object)


def objects_left_out(records: Sequence[Record], used: Sequence[str]) -> list[str]:
    """The keys that hold objects, which ``frame_of`` drops, and that were not read otherwise."""

    def has_objects(value: object) -> bool:
        is_object = isinstance(value, dict) and bool(value)
        return is_object or any(isinstance(item, dict | list) for item in members(value))

    found = (key for record in records for key, value in record.items() if has_objects(value))
    return [key for key in dict.fromkeys(found) if key not in used]
