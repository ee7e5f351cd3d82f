"""What each column of a hierarchy table is for."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from contextlib import suppress
from unicodedata import normalize

import pandas as pd

from ontokit.errors import FileError
from ontokit.io.tables import as_text, find_column, find_columns, place_of
from ontokit.io.tables.columns import header_key
from ontokit.loading.options import Options
from ontokit.poset.draft import Draft
from ontokit.poset.names import Kind
from ontokit.util.lazy import lazy
from ontokit.util.messages import quote

_PARENT = re.compile(
    r"((direct)?(parents?|broader|superclass(es)?|subclassof|isa|hypernym|reportsto)|.+parent)"
    r"(id|code|name|label|title|key|iri|uri|url|category|concept|class|term|node|group|number|no|s|\d)*$"
)
_ID = re.compile(
    r"child(id|code)?|.*(id|code|notation)\d*|subclass|narrower|concept|term|node|key|curie|class"
)
_LABEL = re.compile(
    r".*(label|name|title)(en)?|description|term|text|concept|category|product|item"
)
_PATH = re.compile(r".*(path|breadcrumbs?|lineage)|taxonomy|hierarchy")
_LEVEL = re.compile(r"(.*?(?:level|tier|lvl|category|cat|rank|depth)|l)(\d+)(.*)")
_CATEGORY = re.compile(r"(?:main|top)?((?:sub)*)category(\d{0,2})")
_RANKS = (
    [
        prefix + rank
        for rank in ("domain", "kingdom", "phylum", "class", "order", "family", "genus", "species")
        for prefix in ("super", "", "sub", "infra")
    ],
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
    keys = list(map(header_key, cells))
    is_named = any(
        _PARENT.match(key) or _PATH.fullmatch(key) or key.endswith("code") for key in keys
    )
    levels = sum(bool(_LEVEL.fullmatch(key) or _CATEGORY.fullmatch(key)) for key in keys)
    return is_named or levels > 1 or (len(keys) > 1 and "id" in keys)


def split_list(cell: str) -> list[str]:
    """``a|b``, or a JSON list where an item holds a bar."""
    if cell.startswith('["'):
        with suppress(ValueError, RecursionError):
            return list(map(str, json.loads(cell)))
    return [item.strip() for item in cell.split("|") if item.strip()]


def join_list(items: list[str]) -> str | None:
    is_plain = not any("|" in item or item.startswith('["') for item in items)
    return ("|".join(items) if is_plain else json.dumps(items, ensure_ascii=False)) or None


class ColumnRoles:
    """The columns that the user named, or else those whose headers make their use plain."""

    def __init__(self, frame: pd.DataFrame, options: Options) -> None:
        self.frame, self._options = frame, options
        self._cells: dict[str, list[str | None]] = {}

    def cells(self, column: str | None) -> list[str | None]:
        """A column as stripped text; all None if there is no such column."""
        if column is None:
            return [None] * len(self.frame)
        if column not in self._cells:
            cells = as_text(self.frame[find_column(self.frame.columns, column)]).tolist()
            self._cells[column] = [
                (normalize("NFC", c).strip() or None) if isinstance(c, str) else None for c in cells
            ]
        return self._cells[column]

    def place(self, row: int, column: str | None) -> str:
        return place_of(self.frame[column or self.frame.columns[0]], row)

    def named(self, *names: str) -> str | None:
        keys = set(map(header_key, names))
        return next((c for c in self.frame.columns if header_key(c) in keys), None)

    def _given(self, name: str | None) -> list[str]:
        return [find_column(self.frame.columns, name)] if name else []

    def _like(self, pattern: re.Pattern[str], *taken: str | None) -> list[str]:
        keys = {
            c: header_key(c) for c in self.frame.columns if c not in (*taken, *self._level_columns)
        }
        found = [c for c, key in keys.items() if pattern.fullmatch(key) and not _PARENT.match(key)]
        return [column for column in found if any(self.cells(column))]

    @lazy
    def _id_and_parent(self) -> tuple[str | None, str | None]:
        """Of several candidates, the pair in which the most parents are ids."""
        options, header = self._options, list(self.frame.columns)
        parents = self._given(options.parent_column) or [
            c for c in header if _PARENT.match(header_key(c))
        ]
        if options.layout not in (None, "parents") or (
            not options.parent_column and (options.level_columns or options.path_column)
        ):
            parents = []
        ids = self._given(options.id_column) or self._like(_ID, *parents, options.label_column)
        if not parents:
            return next(iter(ids), None), None
        if not options.id_column:
            ids += self._like(_LABEL, *parents, *ids)
            ids = ids or [c for c in header if c not in parents][: len(header) - len(parents) == 1]

        def merit(pair: tuple[str, str]) -> tuple[bool, bool, int]:
            known, named = (set(self.cells(column)) - {None} for column in pair)
            shared = len(named & known)
            is_id = pair[0] == options.id_column or bool(_ID.fullmatch(header_key(pair[0])))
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
        """The parent column with its fellows, as in parent1 and parent2."""
        stems = {column: re.sub(r"\d", "", header_key(column)) for column in self.frame.columns}
        return [c for c, stem in stems.items() if self.parent and stem == stems[self.parent]]

    @lazy
    def label(self) -> str | None:
        found = self._given(self._options.label_column) or self._like(
            _LABEL, self.id, self.parent, self.path
        )
        return min(found, key=lambda column: header_key(column) == "description", default=None)

    @lazy
    def path(self) -> str | None:
        def holds_paths(column: str) -> bool:
            cells = [cell for cell in self.cells(column) if cell]
            is_named = _PATH.fullmatch(header_key(column))
            return 3 * sum(" > " in c or bool(is_named and ">" in c) for c in cells) >= max(
                len(cells), 1
            )

        candidates = [] if self.parent or self.levels else list(self.frame.columns)
        found = self._given(self._options.path_column) or filter(holds_paths, candidates)
        return next(iter(found), None)

    @lazy
    def _level_groups(self) -> list[list[str]]:
        """Columns that differ only in their number, in its order."""
        if self._options.level_columns:
            return [find_columns(self.frame.columns, self._options.level_columns)]
        groups = defaultdict(list)
        for column in self.frame.columns:
            if match := _LEVEL.fullmatch(header_key(column)):
                groups[match[1], match[3]].append((int(match[2][:9]), column))
        numbered = [
            [column for _, column in sorted(group)] for group in groups.values() if len(group) > 1
        ]
        ranked = max(
            ([c for rank in ranks if (c := self.named(rank))] for ranks in _RANKS), key=len
        )
        categories = sorted(
            (len(match[1]), int(match[2] or 0), column)
            for column in self.frame.columns
            if (match := _CATEGORY.fullmatch(header_key(column)))
        )
        if len(categories) > 1 and len(numbered) < 2:
            return [[*filter(None, [self.named("department")]), *(c for *_, c in categories)]]
        return numbered or ([ranked] if len(ranked) > 2 else [])

    @property
    def _level_columns(self) -> list[str]:
        return [column for group in self._level_groups for column in group]

    @property
    def level_ids(self) -> list[str]:
        """Where each level has a column of codes beside its column of names."""
        coded = [
            g
            for g in self._level_groups
            if re.search(r"id$|code", re.sub(r"\d", "", header_key(g[0])))
        ]
        is_paired = (
            len(self._level_groups) > 1
            and len(coded) == 1
            and len(set(map(len, self._level_groups))) == 1
        )
        return coded[0] if is_paired else []

    @property
    def levels(self) -> list[str]:
        return next((group for group in self._level_groups if group != self.level_ids), [])

    def describe(self, draft: Draft, iris: list[str | None]) -> None:
        """Give each row's concept the label and the other names in its row."""
        labels = self.cells(self.label)
        first: dict[str, int] = {}
        for row, (iri, label) in enumerate(zip(iris, labels, strict=True)):
            if iri and label:
                if labels[first.setdefault(iri, row)] != label:
                    raise FileError(
                        f"{self.place(row, self.label)}: {quote(draft.notations[iri])} is "
                        f"{quote(label)} "
                        f"here, and {quote(labels[first[iri]])} above. Give each concept an id of "
                        "its own."
                    )
                draft.labels[iri] = label
        for kind, name in LIST_COLUMNS.items():
            if (column := self.named(name, name[:-1])) and column != self.label:
                cells = zip(iris, self.cells(column), strict=True)
                draft.further[kind] = [
                    (iri, text) for iri, c in cells if iri and c for text in split_list(c)
                ]
        for iri, flag in zip(
            iris, self.cells(self.named("obsolete", "deprecated", "is_obsolete")), strict=True
        ):
            if iri and flag and flag.lower() in ("true", "yes", "1"):
                draft.obsolete[iri] = []
