"""JSON records that name their parents or their children by id."""

import re
from collections.abc import Iterator
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import pandas as pd

from ontokit.errors import FileError
from ontokit.io.columns import find_column, header_key
from ontokit.loading.layouts import read_frame
from ontokit.loading.layouts.columns import PARENT, ColumnRoles
from ontokit.loading.layouts.edges import count_roots, direction_error, is_child_first
from ontokit.loading.layouts.json_values import (
    CHILDREN,
    ID,
    KEY,
    LABEL,
    VALUE,
    Number,
    Record,
    frame_of,
    is_called,
    keys_of,
    objects_left_out,
)
from ontokit.loading.options import Options
from ontokit.poset.draft import Draft
from ontokit.util.messages import listing, plural, quote, warn

# Their values may be ids too, by chance or by design, but are no parents or children.
_NO_LINK = re.compile(
    r".*(level|depth|indent|order|count|size|rank|index|position|sort|weight|version|status|year)"
    r"|(related|see|replace|synonym|sibling|next|prev|num).*|lft|rgt|left|right"
)


class Link(NamedTuple):
    """The key of the ids, and the key that refers to other records by them."""

    id: str
    key: str
    is_upward: bool


def find_link(records: list[Record], options: Options) -> Link | None:
    """The link that the options name, or else the one that the values show."""
    keys = keys_of(records)
    names = (options.id_column, options.parent_column)
    if any(name and header_key(name) not in map(header_key, keys) for name in names):
        return None
    own, up = (name and find_column(keys, name) for name in names)
    if own and up:
        is_downward = any(isinstance(record.get(own), list) for record in records)
        return Link(up, own, False) if is_downward else Link(own, up, True)
    ids = {key: _texts(records, key) for key in ([own] if own else keys) if key != up}
    ids = {key: found for key, found in ids.items() if own or 2 * len(found) > len(records)}
    candidates: dict[tuple[str, str], set[tuple[str, str]]] = {}
    for key in [up] if up else [k for k in keys if k != options.label_column]:
        targets = {target for record in records for target in _targets(record, key)}
        merits = {i: (len(targets & ids[i]), is_called(ID, i)) for i in ids if i != key}
        id_ = max(merits, key=merits.__getitem__, default="")
        if id_ and merits[id_][0]:
            pairs = {(a, b) for a, b in _pairs(records, id_, key) if a != b}
            is_named = key == up or is_called(PARENT, key) or is_called(CHILDREN, key)
            if pairs and (is_named or _is_hierarchy(key, pairs, ids[id_])):
                candidates[id_, key] = pairs
    for pattern in (PARENT, CHILDREN):
        named = [(i, key) for i, key in candidates if key == up or is_called(pattern, key)]
        if named:
            id_, key = max(named, key=lambda pair: is_called(ID, pair[0]))
            if pattern is PARENT and is_called(LABEL, id_):  # Parents may be given by label.
                id_ = next((i for i in ids if i in ("id", "code")), id_)
            return Link(id_, key, pattern is PARENT)
    if any(is_called(PARENT, key) for key in keys):
        return None
    return _by_shape(records, candidates)


def _by_shape(
    records: list[Record], candidates: dict[tuple[str, str], set[tuple[str, str]]]
) -> Link | None:
    """The link whose name says nothing. One id is a parent; a list may hold either."""
    if not candidates:
        return None
    if len({frozenset(map(frozenset, pairs)) for pairs in candidates.values()}) > 1:
        keys = listing(key for _, key in candidates)
        raise FileError(f"each of {keys} may hold the parents. Pass one as parent_column=.")
    single = [c for c in candidates if not any(isinstance(r.get(c[1]), list) for r in records)]
    if single:  # Two keys may refer to each other. The ids have more values than the parents.
        id_, key = max(single, key=lambda pair: len(_texts(records, pair[0]) - {"", "0", "-1"}))
        return Link(id_, key, True)
    (id_, key), pairs = next(iter(candidates.items()))
    if (is_upward := is_child_first(roots := count_roots(pairs))) is None:
        raise direction_error(id_, key, roots)
    return Link(id_, key, is_upward)


def _is_hierarchy(key: str, pairs: set[tuple[str, str]], ids: set[str]) -> bool:
    """Whether most of the pairs lead to records, and they form no cycle."""
    known = [pair for pair in pairs if pair[1] in ids]
    if is_called(_NO_LINK, key) or 2 * len(known) < len(pairs):
        return False
    sorter = TopologicalSorter[str]()
    for pair in known:
        sorter.add(*pair)
    try:
        sorter.prepare()
    except CycleError:
        return False
    return True


def _texts(records: list[Record], key: str) -> set[str]:
    return {value.strip() for record in records if isinstance(value := record.get(key), str)}


def _targets(record: Record, key: str) -> list[str]:
    """The ids under a key: one or a list, each bare or as in ``{"id": 7}``."""
    value = record.get(key)
    found = []
    for item in value if isinstance(value, list) else [value]:
        refers = [v for k, v in item.items() if is_called(ID, k)] if isinstance(item, dict) else []
        if isinstance(target := refers[0] if refers else item, str) and target.strip():
            found.append(target.strip())
    return found


def _pairs(records: list[Record], id_: str, key: str) -> Iterator[tuple[str, str]]:
    for record in records:
        if isinstance(own := record.get(id_), str):
            yield from ((own.strip(), target) for target in _targets(record, key))


def from_records(
    name: str, records: list[Record], index: pd.Index, link: Link | None, options: Options
) -> Draft:
    """The draft of records. With no link, they are read as the rows of any other table."""
    frame = frame_of(records, index)
    if link is None:
        draft = read_frame(name, frame, options)
    else:
        parents = _parents(name, records, index, link)
        counts = [max(len(found), 1) for found in parents]
        frame = frame.iloc[pd.RangeIndex(len(frame)).repeat(counts)].copy()
        frame[link.key] = [parent for found in parents for parent in found or [""]]
        options = replace(options, id_column=link.id, parent_column=link.key)
        if not ColumnRoles(name, frame, options).label:
            options = replace(options, label_column=_label_by_shape(records, link))
        draft = read_frame(name, frame, options)
        if not link.is_upward:
            draft.notes[0] = draft.notes[0].replace("parents", "children", 1)
    if unread := objects_left_out(records, [link.key] if link else []):
        draft.notes.append(f"Left out the objects in {listing(unread, 100)}.")
    return draft


def _label_by_shape(records: list[Record], link: Link) -> str | None:
    """The only other key that holds a text in each record, with few repeats."""
    found = [
        key
        for key in keys_of(records)
        if key not in (link.id, link.key, KEY)
        and all(type(record.get(key)) is str for record in records)
        and (2 * len(_texts(records, key)) > len(records) or is_called(LABEL, key))
    ]
    return found[0] if len(found) == 1 else None


def _parents(name: str, records: list[Record], index: pd.Index, link: Link) -> list[list[str]]:
    """Each record's parents. A child that has no record is reported."""
    for place, record in zip(index, records, strict=True):
        if not isinstance(own := record.get(link.id), str) or not own.strip():
            raise FileError(f"{index.name} {quote(place)}: the record has no {quote(link.id)}.")
        value = record.get(link.key)
        items = [i for i in (value if isinstance(value, list) else [value]) if i and i is not True]
        if len(_targets(record, link.key)) < sum(bool(str(item).strip()) for item in items):
            raise FileError(f"{index.name} {quote(place)}: {quote(link.key)} holds more than ids.")
    if link.is_upward:
        no_parent = {"#"} - _texts(records, link.id)  # As jsTree marks a root.
        return [[t for t in _targets(r, link.key) if t not in no_parent] for r in records]
    above: dict[str, list[str]] = {}
    for parent, child in _pairs(records, link.id, link.key):
        above.setdefault(child, []).append(parent)
    if absent := sorted(above.keys() - _texts(records, link.id)):
        count = plural(len(absent), "id")
        warn(f"{name}: left out {count} in {quote(link.key)} with no record: {listing(absent)}.")
    return [above.get(record[link.id].strip(), []) for record in records]


def from_mapping(name: str, mapping: Record, options: Options) -> Draft | None:
    """The draft of ``{"a": "b"}`` or ``{"a": ["b"]}`` if it holds edges, and else None."""
    lists = {k: v if isinstance(v, list) else [] if v is None else [v] for k, v in mapping.items()}
    if not all(isinstance(item, str) for items in lists.values() for item in items):
        return None
    pairs = [(key, item) for key, items in lists.items() for item in items if item]
    values = {value for _, value in pairs}
    roots, is_linked = count_roots(pairs), any(b in lists and a != b for a, b in pairs)
    has_lists = any(isinstance(value, list) for value in mapping.values())
    if not options.id_column and not options.parent_column:
        are_numbers = all(isinstance(value, Number) for value in values)
        is_upward = is_child_first(roots) if has_lists else True
        if not is_linked and not (is_child_first(roots) and not are_numbers):
            return None
        if is_upward is None:
            raise direction_error(KEY, VALUE, roots)
        own, up = (KEY, VALUE) if is_upward else (VALUE, KEY)
        options = replace(options, id_column=own, parent_column=up)
    is_downward = options.id_column == VALUE or options.parent_column == KEY
    alone = [key for key in lists if (key not in values if is_downward else not any(lists[key]))]
    rows = [*pairs, *((None, key) if is_downward else (key, None) for key in alone)]
    index = pd.Index([key or value for key, value in rows], name=KEY)
    return read_frame(name, pd.DataFrame(rows, index, [KEY, VALUE], dtype=object), options)
