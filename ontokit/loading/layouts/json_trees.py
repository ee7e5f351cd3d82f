"""Telling the shape of a hierarchy in JSON: records with links, a mapping, pairs, or nesting."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from ontokit.errors import FileError
from ontokit.loading.layouts import detect_layout, read_frame
from ontokit.loading.layouts.columns import PARENT, ColumnRoles, named_columns
from ontokit.loading.layouts.edges import ENDS
from ontokit.loading.layouts.headerless import NUMBERED_PAIR
from ontokit.loading.layouts.json_nested import from_nested
from ontokit.loading.layouts.json_records import Link, find_link, from_mapping, from_records
from ontokit.loading.layouts.json_values import (
    CHILDREN,
    KEY,
    VALUE,
    Record,
    flat,
    frame_of,
    is_called,
    keys_of,
    lift_bodies,
    members,
)
from ontokit.loading.options import Options
from ontokit.poset.draft import Draft
from ontokit.util.messages import listing, quote, warn

MAX_WRAPPERS = 3
MAX_KEYS = 500  # Objects with more keys among them are keyed by name, and are no records.


class _RecordList(NamedTuple):
    """Records that stand side by side, and the keys that lead to them from the top."""

    path: tuple[str, ...]
    records: list[Record]
    places: pd.Index
    broken: list[object]  # The places of the items that are no objects.


def read_json_tree(name: str, top: Any, options: Options, lines: list[int]) -> Draft | None:
    """The draft, or None if the value has no known shape. ``lines`` are those of JSON Lines."""
    lift_bodies(top)
    tables = sorted(_tables(top, (), lines), key=lambda table: -len(table.records))

    def read(table: _RecordList, link: Link | None) -> Draft:
        if table.broken:
            raise FileError(f"{table.places.name} {quote(table.broken[0])}: not an object.")
        draft = from_records(name, table.records, table.places, link, options)
        if others := ["/".join(t.path) for t in tables if t.path[: len(table.path)] != table.path]:
            warn(f"{name}: read {quote('/'.join(table.path))}, and left out {listing(others)}.")
        return draft

    is_other = options.layout not in (None, "parents")
    if tables and (is_other or options.path_column or options.level_columns):
        return read(tables[0], None)
    for table in tables:
        if link := find_link(table.records, options):
            return read(table, link)
    for table in tables:
        keys, holder = keys_of(table.records), "".join(table.path[-1:])
        has_ends = any(set(ends) <= set(keys) for ends in ENDS)
        has_parents = any(is_called(PARENT, key) for key in keys) and len(tables) == 1
        if (has_ends or has_parents) and not is_called(CHILDREN, holder):
            return read(table, None)
    if len(tables) == 1 and _has_own_layout(name, tables[0], options):
        return read(tables[0], None)
    inner = _innermost(top)
    if isinstance(inner, list) and inner and isinstance(inner[0], list):
        return read_frame(name, _pairs(inner), options)
    is_mapping = isinstance(inner, dict) and set(named_columns(options)) <= {KEY, VALUE}
    if is_mapping and (draft := from_mapping(name, inner, options)):
        return draft
    if draft := from_nested(name, top, options):
        return draft
    titles = inner if is_mapping else {}
    if titles and all(type(t) is str and any(map(str.isdigit, c)) for c, t in titles.items()):
        cells = {"code": list(titles), "title": list(titles.values())}
        return read_frame(name, pd.DataFrame(cells, pd.Index(list(titles), name=KEY)), options)
    return read(tables[0], None) if tables else None


def _has_own_layout(name: str, table: _RecordList, options: Options) -> bool:
    """Whether indents or codes place the records, so that any objects in them are details."""
    if named_columns(options) or any(is_called(CHILDREN, key) for key in keys_of(table.records)):
        return False
    columns = ColumnRoles(name, frame_of(table.records, table.places), options)
    return detect_layout(columns, options) in ("indents", "prefixes")


def _tables(value: Any, path: tuple[str, ...], lines: list[int]) -> Iterator[_RecordList]:
    """The lists and objects of records that hold no records of their own kind."""
    is_keyed, items = isinstance(value, dict), members(value)
    rows = [row for row, item in enumerate(items) if isinstance(item, dict)]
    uses = Counter(key for row in rows for key in items[row])
    is_table = 2 * len(rows) >= len(items) + is_keyed and 0 < len(uses) <= MAX_KEYS
    if is_table and (not is_keyed or 2 * max(uses.values()) > max(len(rows), 2)):
        places = list(value) if is_keyed else lines or list(range(1, len(items) + 1))
        records = [({KEY: places[row]} if is_keyed else {}) | flat(items[row]) for row in rows]
        if not any(map(_holds_records, records)):
            unit = KEY if is_keyed else "line" if lines else "record"
            broken = [p for p, i in zip(places, items, strict=True) if not isinstance(i, dict)]
            yield _RecordList(path, records, pd.Index([places[r] for r in rows], name=unit), broken)
    elif is_keyed and len(path) < MAX_WRAPPERS:
        for key, item in value.items():
            yield from _tables(item, (*path, key), [])


def _holds_records(record: Record) -> bool:
    """Whether a record has its children in it, and not just references such as ``{"id": 7}``."""
    return any(
        isinstance(item, dict)
        and (key in item or (is_called(CHILDREN, key) and (len(item) > 1 or "name" in item)))
        for key, value in record.items()
        if isinstance(value, list | dict) and not is_called(PARENT, key)
        for item in members(value)
    )


def _innermost(value: Any) -> Any:
    """The value inside any objects that hold one list or object, and perhaps a version."""
    while isinstance(value, dict):
        inner = [item for item in value.values() if isinstance(item, dict | list)]
        if len(inner) != 1 or not any(isinstance(i, list) for i in members(inner[0])):
            break
        value = inner[0]
    return value


def _pairs(pairs: list[Any]) -> pd.DataFrame:
    for number, pair in enumerate(pairs, 1):
        if not isinstance(pair, list) or len(pair) != 2 or any(map(members, pair)) or not any(pair):
            raise FileError(f"record {number}: not a pair of ids.")
    cells = [[str(end) if end else None for end in pair] for pair in pairs]
    index = pd.RangeIndex(1, len(pairs) + 1, name="record")
    return pd.DataFrame(cells, index, NUMBERED_PAIR, dtype=object)
