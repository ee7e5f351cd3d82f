"""JSON in which each concept holds its children: in a list, or in an object keyed by name."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from ontokit.errors import FileError
from ontokit.io.columns import find_column, header_key
from ontokit.loading.layouts import warn_of_unused
from ontokit.loading.layouts.columns import PARENT, ColumnRoles
from ontokit.loading.layouts.indents import from_rows_above
from ontokit.loading.layouts.json_values import (
    CHILDREN,
    ID,
    KEY,
    LABEL,
    Number,
    Record,
    flat,
    frame_of,
    is_called,
    keys_of,
    members,
    objects_left_out,
)
from ontokit.loading.options import Options
from ontokit.poset.draft import IS_A, Draft
from ontokit.util.messages import listing, plural, quote, warn

_FIELD = re.compile(r"id|code|name|label|title|text|description")
_WRAPPER = re.compile(
    r"data|results?|response|payload|items|nodes|records|concepts|terms|categories|classes"
    r"|tree|taxonomy|hierarchy|ontology|children"
)
_DETAIL = re.compile(
    r"synonyms?|alias(es)?|tags|attributes|properties|translations|labels|names|links|examples"
    r"|images|parents?|ancestors|related.*|meta(data)?|notes|references|xrefs|mappings"
)
_SIDES = {"left", "right"}  # The children in a binary tree.
_CODE = re.compile(r"[^\s\d]*\d\S*")


class _Node(NamedTuple):
    """A concept at one place. ``key`` names it from outside, and ``holder`` is its list's key."""

    record: Record
    key: str | None
    below: object  # The children of a bare name, which has no record to hold them.
    place: str
    up: int | None
    holder: str


def from_nested(name: str, top: object, options: Options) -> Draft | None:
    """The draft, or None if no concept holds another."""
    tree = _Tree(top, options)
    nodes = tree.nodes
    if all(node.up is None for node in nodes):
        return None
    id_, label, rows = _named(nodes, options)
    for record in rows:
        for holder in tree.holders:
            record.pop(holder, None)
    frame = frame_of(rows, pd.Index([node.place or "/" for node in nodes], name="at"))
    columns = ColumnRoles(name, frame, replace(options, id_column=id_, parent_column=None))
    is_translated = label and "." in label and not options.label_column
    columns.assign(id_, columns.label if is_translated or not label else label)
    titles: dict[str, str] = {}
    for row, names in enumerate(zip(columns.cells(id_), columns.labels, strict=True)):
        if not any(names):
            raise FileError(f"at {quote(frame.index[row])}: the concept has no name and no id.")
        if names[0] and names[1] and titles.setdefault(names[0], names[1]) != names[1]:
            problem = f"{quote(names[0])} is the id of {listing([titles[names[0]], names[1]])}"
            remedy = f'Pass a key that tells them apart, such as id_column="{label}".'
            raise FileError(f"at {quote(frame.index[row])}: {problem}. {remedy}")
    layout = f"children in {listing(tree.holders)}" if tree.holders else "nested names"
    draft = from_rows_above(columns, [node.up for node in nodes], layout)
    _follow_siblings(draft, nodes, columns)
    _set_relations(draft, nodes, options)
    warn_of_unused(name, options, "nested JSON", ["parent_column", "same_label"])
    if unread := objects_left_out(rows, tree.holders):
        draft.notes.append(f"Left out the objects in {listing(unread, 100)}.")
    if others := [key for key in unread if not is_called(_DETAIL, key) and tree.has_concepts(key)]:
        remedy = "relations= reads them as edges of another kind."
        warn(f"{name}: left out the concepts in {listing(others)}. {remedy}")
    if tree.wrappers:
        draft.notes.append(f"The top of the file is no concept; read {listing(tree.wrappers)}.")
    return draft


def _follow_siblings(draft: Draft, nodes: list[_Node], columns: ColumnRoles) -> None:
    """Put a record that names another of its own list as its parent below that one."""
    if not (key := next((key for key in columns.header if is_called(PARENT, key)), None)):
        return
    rows = list(zip(nodes, columns.cells(columns.id), columns.cells(key), strict=True))
    listed = {(node.up, id_) for node, id_, _ in rows if id_}
    edges, moved = draft.edges[IS_A], 0
    for index, (node, id_, parent) in enumerate(row for row in rows if row[0].up is not None):
        if parent and parent != id_ and (node.up, parent) in listed:
            edges[index], moved = (edges[index][0], draft.declare(parent)), moved + 1
    if moved:
        draft.notes.append(f"{quote(key)} gives the parent of {plural(moved, 'record')}.")


def _set_relations(draft: Draft, nodes: list[_Node], options: Options) -> None:
    """Move the edges of the keys that ``relations=`` names from is-a to relations of their own."""
    asked = {header_key(relation): relation for relation in options.relations}
    edges, draft.edges = draft.edges[IS_A], {IS_A: []}
    for node, edge in zip((n for n in nodes if n.up is not None), edges, strict=True):
        draft.edges.setdefault(asked.get(header_key(node.holder), IS_A), []).append(edge)


class _Tree:
    """The concepts of a JSON value, level by level. ``holders`` are the keys of children."""

    def __init__(self, top: object, options: Options) -> None:
        self.options, self.holders, self.wrappers = options, list[str](), list[str]()
        objects = [o for o in _objects(top) if any(isinstance(v, str) for v in o.values())]
        uses = Counter(key for o in objects for key, value in o.items() if isinstance(value, str))
        named = set(map(header_key, filter(None, [options.id_column, options.label_column])))
        # The keys of records recur, while the names of concepts seldom do.
        self.fields = {key for key, count in uses.items() if 2 * count > len(objects) and count > 1}
        self.fields |= {key for key in uses if is_called(_FIELD, key) or header_key(key) in named}
        self.nodes = list(self._read(*self._unwrapped(top), None, ""))
        start, self._is_recursive = 0, False
        while level := list(enumerate(self.nodes[start:], start)):
            start = len(self.nodes)
            holders = self._holders_of([node.record for _, node in level])
            for row, node in level:
                self.nodes += self._read(node.below, node.place, row, node.holder)
                for key in holders:
                    self.nodes += self._read(node.record.get(key), f"{node.place}/{key}", row, key)
        if options.parent_column and self.holders[:1] != [options.parent_column]:
            find_column(keys_of([node.record for node in self.nodes]), options.parent_column)

    def _is_record(self, value: object) -> bool:
        if not isinstance(value, dict) or not value:
            return False
        texts = [
            k
            for k, v in value.items()
            if type(v) is str or (isinstance(v, Number) and is_called(ID, k))
        ]
        others = [key for key, item in value.items() if isinstance(item, dict | list)]
        if self.fields.intersection(texts) or self.fields.issuperset(value):
            return True
        if isinstance(label := value.get("name") or value.get("label"), dict):
            return bool(label) and all(type(text) is str for text in label.values())
        has_children = len(others) == 1 and (others[0] == "children" or bool(texts))
        return has_children and (
            is_called(CHILDREN, others[0]) or self._holds_records(value[others[0]])
        )

    def _holds_records(self, value: object) -> bool:
        objects = [item for item in members(value) if isinstance(item, dict)]
        return any(self.fields.intersection(item) for item in objects)

    def has_concepts(self, key: str) -> bool:
        """Whether a key holds records like those of the concepts."""
        return any(self._holds_records(node.record.get(key)) for node in self.nodes)

    def _unwrapped(self, top: Any) -> tuple[object, str]:
        """The value that holds the roots, and its place. An object round it is no concept."""
        place = ""
        while isinstance(top, dict):
            inner = [k for k, v in top.items() if members(v) and not is_called(_DETAIL, k)]
            if len(inner) != 1:
                break
            key, value = inner[0], top[inner[0]]
            if self._is_record(top):
                below = {k for o in _objects(value) for k, v in o.items() if members(v)}
                has_name = any(k in self.fields or is_called(LABEL, k) for k in flat(top))
                is_file = "version" in top or is_called(_WRAPPER, key)
                is_own = key in below or is_called(CHILDREN, key) or not is_file
                if (has_name or key in below) and is_own and len(top) > 1:
                    break
            elif not is_called(_WRAPPER, key):
                has_own_name = self._is_record(value) and any(
                    is_called(LABEL, k) or (isinstance(v, list) and self._holds_records(v))
                    for k, v in value.items()
                )
                is_list = isinstance(value, list) and all(map(self._is_record, value))
                if not is_list and not (has_own_name and key.islower() and key.isalpha()):
                    break
            self.wrappers.append(key)
            top, place = value, f"{place}/{key}"
        return top, place

    def _read(self, value: Any, place: str, up: int | None, holder: str) -> Iterator[_Node]:
        """The concepts that a value holds directly."""
        if isinstance(value, list):
            has_records = any(map(self._is_record, value)) or bool(holder and self.fields)
            for index, item in enumerate(value):
                if isinstance(item, list | bool) or item in (None, {}):
                    raise FileError(f"at {quote(f'{place}/{index}')}: neither a name nor a record.")
                if has_records and isinstance(item, dict):
                    yield _Node(flat(item), None, None, f"{place}/{index}", up, holder)
                else:
                    yield from self._read(item, f"{place}/{index}", up, holder)
        elif isinstance(value, str):
            if value:
                yield _Node({}, value, None, place, up, holder)
        elif self._is_record(value):
            yield _Node(flat(value), None, None, place, up, holder)
        elif isinstance(value, dict):
            for key, item in value.items():
                if self._is_record(item):
                    yield _Node(flat(item), key, None, f"{place}/{key}", up, holder)
                elif isinstance(item, str) and item:
                    is_title = type(item) is str and _CODE.fullmatch(key)
                    record = {"title" if is_title else "value": item}
                    yield _Node(record, key, None, f"{place}/{key}", up, holder)
                else:
                    yield _Node({}, key, item, f"{place}/{key}", up, holder)

    def _holders_of(self, records: list[Record]) -> list[str]:
        """The keys that hold the children of one level's records."""
        values: dict[str, list[object]] = {}
        for record in records:
            for key, value in record.items():
                if members(value):
                    values.setdefault(key, []).append(value)
        asked = set(map(header_key, self.options.relations))
        related = [key for key in values if header_key(key) in asked]
        free = [key for key in values if key not in related]
        found = [key for key in free if key in self.holders]
        self._is_recursive |= bool(found)
        if wanted := self.options.parent_column:
            names = set(map(header_key, wanted.split(",")))
            found = [key for key in free if header_key(key) in names]
        elif (sides := [key for key in free if key in _SIDES]) and set(self.holders) <= _SIDES:
            found = [key for key in free if is_called(CHILDREN, key)] or sides
        elif found:
            found += [key for key in free if key not in found and is_called(CHILDREN, key)]
        else:
            found = [key for key in free if is_called(CHILDREN, key)]
            if len(found) != 1 and (found or not self._is_recursive):
                found = self._by_shape({key: values[key] for key in found or free})
        self.holders += [key for key in (*found, *related) if key not in self.holders]
        return [*found, *related]

    def _by_shape(self, values: dict[str, list[object]]) -> list[str]:
        """The key whose objects have it too, or else the only one that holds records."""
        found = [
            key
            for key, held in values.items()
            if not is_called(_DETAIL, key)
            and any(isinstance(item, dict) for value in held for item in members(value))
        ]
        recursive = [
            key
            for key in found
            if any(
                isinstance(item, dict) and key in item for v in values[key] for item in members(v)
            )
        ]

        def has_names(key: str) -> bool:
            items = [item for v in values[key] for item in members(v) if isinstance(item, dict)]
            return any(
                k in self.fields or is_called(LABEL, k) or is_called(ID, k) for k in keys_of(items)
            )

        found = recursive or [key for key in found if not self.holders or has_names(key)]
        if len(found) > 1:
            raise FileError(f"each of {listing(found)} may hold the children. Pass parent_column=.")
        return found


def _objects(value: object) -> Iterator[Record]:
    waiting = [value]
    while waiting:
        if isinstance(value := waiting.pop(), dict):
            yield value
        waiting += members(value)


def _named(nodes: list[_Node], options: Options) -> tuple[str | None, str | None, list[Record]]:
    """The columns of ids and labels, and a row for each node.

    Each level may have keys of its own, such as ``chapter_name``. They are joined in one column.
    """
    rows = [dict(node.record) for node in nodes]
    groups: dict[str, list[int]] = {}
    for row, node in enumerate(nodes):
        if node.key is not None:
            rows[row].setdefault(KEY, node.key)
        groups.setdefault(node.holder, []).append(row)
    keys = keys_of(rows)
    given = [name and find_column(keys, name) for name in (options.id_column, options.label_column)]
    if len(groups) == 2 and set(keys_of([rows[r] for r in groups[""]])) <= set(
        keys_of(rows[len(groups[""]) :])
    ):
        groups = {"": list(range(len(rows)))}
    columns: list[str | None] = [given[0] or None, given[1] or None]
    for group in groups.values():
        records = [rows[row] for row in group]
        own = _name_keys(records, *given)
        for role, key in enumerate(own):
            columns[role] = columns[role] or key
        for record in records:
            names = [record.pop(key, None) if key else None for key in own]
            if own[0] == own[1]:
                names[1] = names[0]
            if not any(names):  # A bare name among records.
                names[bool(own[1])] = record.pop(KEY, None)
            record |= {f"\0{role}": text for role, text in enumerate(names)}
    if columns[0] == columns[1] and not given[0]:
        columns[0] = "id"
    for record in rows:
        names = [record.pop(f"\0{role}") for role in (0, 1)]
        record |= {key: text for key, text in zip(columns, names, strict=True) if key}
    return columns[0], columns[1], rows


def _name_keys(records: list[Record], id_: str | None, label: str | None) -> list[str | None]:
    """The keys of the ids and of the labels among records of one kind."""
    texts: dict[str, list[str]] = {}
    for record in records:
        for key, value in record.items():
            if isinstance(value, str) and value:
                texts.setdefault(key, []).append(value)
    free = [key for key in texts if key not in (id_, label) and "parent" not in key.lower()]
    free.sort(key=lambda key: (not is_called(_FIELD, key), -len(texts[key])))

    def are_codes(key: str) -> bool:
        return 2 * sum(bool(_CODE.fullmatch(text)) for text in texts[key]) > len(texts[key])

    def is_distinct(key: str) -> bool:
        return 2 * len(set(texts[key])) > len(texts[key])

    ids = [key for key in free if is_called(ID, key) and key != KEY and is_distinct(key)]
    labels = [key for key in free if is_called(LABEL, key) and key not in ids]
    labels += [key for key in free if header_key(key) in ("description", "desc") and (ids or id_)]
    if KEY in free and not ids and (labels or label or are_codes(KEY)):
        ids += [KEY] if 2 * len(texts[KEY]) > len(records) and is_distinct(KEY) else []
    if not labels and not label:
        words = [k for k in free if k not in ids and is_distinct(k) and type(texts[k][0]) is str]
        words = [KEY] if KEY in words else [k for k in words if 2 * len(texts[k]) > len(records)]
        if not ids and not id_ and len(words) == 2 and sum(map(are_codes, words)) == 1:
            ids = list(filter(are_codes, words))
        labels = [key for key in words if key not in ids and "." not in key]
        if len(labels) > 1 and not ids and not id_:
            raise FileError(f"each of {listing(labels)} may hold the names. Pass label_column=.")
        labels = labels if len(labels) == 1 else []
    id_ = id_ if id_ in texts else next(iter(ids), None)
    if label in texts:
        return [id_, label]
    # Names such as /m/0bl9f are ids: one that is at several places has several parents.
    if labels and not id_ and all(len(t) > 4 and _CODE.fullmatch(t) for t in texts[labels[0]]):
        return [labels[0], None]
    return [id_, next(iter(labels), None)]
