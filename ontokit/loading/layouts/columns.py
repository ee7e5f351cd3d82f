"""Detecting the role of each column in a hierarchy table: id, parent, label, path or level."""

import json
import re
from collections import defaultdict
from contextlib import suppress
from itertools import chain
from unicodedata import normalize

import pandas as pd

from ontokit.errors import FileError
from ontokit.io.columns import header_key
from ontokit.io.tables import as_text, find_column, find_columns, place_of
from ontokit.loading.options import Options
from ontokit.poset.draft import Draft
from ontokit.poset.names import Kind
from ontokit.util.lazy import lazy
from ontokit.util.messages import quote

_PARENT = re.compile(
    r"((direct)?(parents?|broader|superclass(es)?|subclassof|isa|hypernym|reportsto)|.+parent)"
    r"(id|code|name|label|title|key|iri|uri|url|category|concept|class|term|node|group|number|no|s|\d)*$"
)
_ID = r"child(id|code)?|.*(id|code|notation)\d*|subclass|narrower|concept|term|node|key|curie|class"
_LABEL = r".*(label|name|title)(en)?|description|term|text|concept|category|product|item"
_PATH = re.compile(r".*(path|breadcrumbs?|lineage)|taxonomy|hierarchy")
_LEVEL = re.compile(r"(.*?(?:level|tier|lvl|category|cat|rank|depth)|l)(\d+)(.*)")
_CATEGORY = re.compile(r"(?:main|top)?((?:sub)*)category(\d{0,2})")
_TAXA = ("domain", "kingdom", "phylum", "class", "order", "family", "genus", "species")
_RANKS = (
    [prefix + rank for rank in _TAXA for prefix in ("super", "", "sub", "infra")],
    ("segment", "family", "class", "commodity", "brick"),
)
LIST_COLUMNS: dict[Kind, str] = {
    "synonym": "synonyms",
    "related_synonym": "related_synonyms",
    "short_title": "short_titles",
    "alias": "alternative_ids",
    "replaced": "former_ids",
}


def is_header(cells: list[str]) -> bool:
    """Whether a row looks like the header of a hierarchy table."""
    keys = list(map(header_key, cells))
    is_named = any(_PARENT.match(k) or _PATH.fullmatch(k) or k.endswith("code") for k in keys)
    levels = sum(bool(_LEVEL.fullmatch(key) or _CATEGORY.fullmatch(key)) for key in keys)
    return is_named or levels > 1 or (len(keys) > 1 and "id" in keys)


def split_list(cell: str) -> list[str]:
    """The items in a cell: ``a|b``, or a JSON list where an item contains ``|``."""
    if cell.startswith('["'):
        with suppress(ValueError, RecursionError):
            return list(map(str, json.loads(cell)))
    return [item.strip() for item in cell.split("|") if item.strip()]


def join_list(items: list[str]) -> str | None:
    """A cell that ``split_list`` reads as these items, or None if there are none."""
    is_plain = not any("|" in item or item.startswith('["') for item in items)
    return ("|".join(items) if is_plain else json.dumps(items, ensure_ascii=False)) or None


class ColumnRoles:
    """A table, with the column for each role: the one that the user named, or else by header."""

    def __init__(self, name: str, frame: pd.DataFrame, options: Options) -> None:
        self.name, self.frame, self.options = name, frame, options
        self.header: list[str] = list(frame.columns)
        self._cells: dict[str, list[str | None]] = {}

    def cells(self, column: str | None) -> list[str | None]:
        """A column as stripped text; all None if there is no such column."""
        if column is None:
            return [None] * len(self.frame)
        if column not in self._cells:
            cells = as_text(self.frame[find_column(self.header, column)]).tolist()
            texts = (normalize("NFC", c).strip() if isinstance(c, str) else "" for c in cells)
            self._cells[column] = [text or None for text in texts]
        return self._cells[column]

    def location(self, row: int, column: str | None) -> str:
        """Where a cell is in the file, for an error message."""
        return place_of(self.frame[column or self.header[0]], row)

    def error(self, row: int, column: str | None, problem: str) -> FileError:
        """An error that names the cell at fault."""
        return FileError(f"{self.location(row, column)}: {problem}")

    def named(self, *names: str) -> str | None:
        """The first column with one of these headers, ignoring case and punctuation."""
        keys = set(map(header_key, names))
        return next((c for c in self.header if header_key(c) in keys), None)

    def _given(self, name: str | None) -> list[str]:
        return [find_column(self.header, name)] if name else []

    def _like(self, pattern: str, *taken: str | None) -> list[str]:
        """The non-empty columns whose header matches, and that have no other role."""
        others = {*taken, *chain(*self._level_groups)}
        keys = {c: header_key(c) for c in self.header if c not in others}
        found = [c for c, k in keys.items() if re.fullmatch(pattern, k) and not _PARENT.match(k)]
        return [column for column in found if any(self.cells(column))]

    @lazy
    def _id_and_parent(self) -> tuple[str | None, str | None]:
        """The id and parent columns. Of several candidates, those where most parents are ids."""
        options, parents = self.options, self._given(self.options.parent_column)
        if options.layout not in (None, "parents"):
            parents = []
        elif not (parents or options.level_columns or options.path_column):
            parents = [c for c in self.header if _PARENT.match(header_key(c))]
        ids = self._given(options.id_column) or self._like(_ID, *parents, options.label_column)
        if not parents:
            return next(iter(ids), None), None
        if not options.id_column:
            ids += self._like(_LABEL, *parents, *ids)
            if not ids and len(self.header) == len(parents) + 1:
                ids = [c for c in self.header if c not in parents]

        def merit(pair: tuple[str, str]) -> tuple[bool, bool, int]:
            known, named = (set(self.cells(column)) - {None} for column in pair)
            shared = len(named & known)
            is_id = pair[0] == options.id_column or bool(re.fullmatch(_ID, header_key(pair[0])))
            return shared > 0, is_id, shared

        pairs = [(id_, parent) for id_ in ids for parent in parents]
        best = max(pairs, key=merit, default=(None, parents[0]))
        if best[0] and not merit(best)[1] and merit((ids[0], best[1]))[1]:
            return ids[0], best[1]  # Parents are given by label, and the rows have ids too.
        return best

    @property
    def id(self) -> str | None:
        return self._id_and_parent[0]

    @property
    def parent(self) -> str | None:
        return self._id_and_parent[1]

    @property
    def parents(self) -> list[str]:
        """The parent column, and any that differ only by a number, as parent1 and parent2."""
        stems = {column: re.sub(r"\d", "", header_key(column)) for column in self.header}
        return [c for c, stem in stems.items() if self.parent and stem == stems[self.parent]]

    @lazy
    def label(self) -> str | None:
        given = self._given(self.options.label_column)
        found = given or self._like(_LABEL, self.id, self.parent, self.path)
        return min(found, key=lambda column: header_key(column) == "description", default=None)

    @lazy
    def path(self) -> str | None:
        def holds_paths(column: str) -> bool:
            cells = [cell for cell in self.cells(column) if cell]
            is_named = _PATH.fullmatch(header_key(column))
            paths = sum(" > " in cell or bool(is_named and ">" in cell) for cell in cells)
            return 3 * paths >= max(len(cells), 1)

        candidates = [] if self.parent or self.levels else self.header
        found = self._given(self.options.path_column) or filter(holds_paths, candidates)
        return next(iter(found), None)

    @lazy
    def _level_groups(self) -> list[list[str]]:
        """Each run of level columns, from the top down, such as level1, level2 and level3."""
        if self.options.level_columns:
            return [find_columns(self.header, self.options.level_columns)]
        groups = defaultdict(list)
        for column in self.header:
            if match := _LEVEL.fullmatch(header_key(column)):
                groups[match[1], match[3]].append((int(match[2][:9]), column))
        numbered = [[c for _, c in sorted(group)] for group in groups.values() if len(group) > 1]
        ranked = max((list(filter(None, map(self.named, ranks))) for ranks in _RANKS), key=len)
        matches = {column: _CATEGORY.fullmatch(header_key(column)) for column in self.header}
        categories = sorted((len(m[1]), int(m[2] or 0), c) for c, m in matches.items() if m)
        if len(categories) > 1 and len(numbered) < 2:
            return [[*filter(None, [self.named("department")]), *(c for *_, c in categories)]]
        return numbered or ([ranked] if len(ranked) > 2 else [])

    @property
    def level_ids(self) -> list[str]:
        """The columns of codes, if each level has one beside its column of names."""
        groups = self._level_groups
        coded = [g for g in groups if re.search(r"id$|code", re.sub(r"\d", "", header_key(g[0])))]
        is_paired = len(groups) > 1 and len(coded) == 1 and len(set(map(len, groups))) == 1
        return coded[0] if is_paired else []

    @property
    def levels(self) -> list[str]:
        return next((group for group in self._level_groups if group != self.level_ids), [])

    def describe(self, draft: Draft, iris: list[str | None], layout: str) -> None:
        """Add each row's label, other names and obsolete flag to the draft, for its IRI.

        Also note how the table was read. ``layout`` describes it, as in "paths in 'x'".
        """
        roles = (("ids", self.id), ("labels", self.label))
        used = "".join(f", {role} in {quote(column)}" for role, column in roles if column)
        draft.notes.insert(0, f"Read with {layout}{used}.")
        first: dict[str, str] = {}
        for row, (iri, label) in enumerate(zip(iris, self.cells(self.label), strict=True)):
            if iri and label:
                if first.setdefault(iri, label) != label:
                    both = f"{quote(label)} here, and {quote(first[iri])} above"
                    remedy = "Give each concept an id of its own."
                    id_ = quote(draft.notations[iri])
                    raise self.error(row, self.label, f"{id_} is {both}. {remedy}")
                draft.labels[iri] = label
        for kind, name in LIST_COLUMNS.items():
            if (column := self.named(name, name[:-1])) and column != self.label:
                rows = zip(iris, self.cells(column), strict=True)
                draft.further[kind] = [(i, t) for i, c in rows if i and c for t in split_list(c)]
        flags = self.cells(self.named("obsolete", "deprecated", "is_obsolete"))
        for iri, flag in zip(iris, flags, strict=True):
            if iri and flag and flag.lower() in ("true", "yes", "1"):
                draft.obsolete[iri] = []
