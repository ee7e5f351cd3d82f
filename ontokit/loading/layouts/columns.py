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
from ontokit.loading.header_languages import language_rank, main_tag, split_language
from ontokit.loading.options import Options
from ontokit.poset.names import Kind
from ontokit.util.lazy import lazy
from ontokit.util.texts import map_texts

PARENT = re.compile(
    r"((direct)?(parents?|broader|superclass(es)?|subclassof|isa|hypernym|reportsto)|.+parent)"
    r"(id|code|name|label|title|key|iri|uri|url|category|concept|class|term|node|group|number|no|s|\d)*$"
)
_ID = r"child(id|code)?|.*(id|code|notation)\d*|subclass|narrower|concept|term|node|key|curie|class"
_LABEL = r".*(label|name|title)(en)?|description|term|text|concept|category|product|item"
_RANK = r"(taxon|taxonomic|hierarchy)?(rank|level|tier)(name|label|type)?"
_NUMBER = re.compile(r"(?i)(number|(\b|_)(no|nr|num))\.?$")
_DEPTH = re.compile(r"(outline|tree|hierarchy|hierarchical|display)?(level|depth|lvl)")
_TRANSLATED = r".*(label|name|title)|description|descr?|term|text|concept|category|"
_PATH = re.compile(r".*(path|breadcrumbs?|lineage)|taxonomy|hierarchy")
_LEVEL = re.compile(r"(.*?(?:level|tier|lvl|category|cat|rank|depth)|l)(\d+)(.*)")
_CATEGORY = re.compile(r"(?:main|top)?((?:sub)*)category(\d{0,2})")
_TAXA = ("domain", "kingdom", "phylum", "class", "order", "family", "genus", "species")
_RANKS = (
    [prefix + rank for rank in _TAXA for prefix in ("super", "", "sub", "infra")],
    ("segment", "family", "class", "commodity", "brick"),
)
OBSOLETE_COLUMNS = ("obsolete", "deprecated", "is_obsolete")
LIST_COLUMNS: dict[Kind, str] = {
    "synonym": "synonyms",
    "related_synonym": "related_synonyms",
    "short_title": "short_titles",
    "alias": "alternative_ids",
    "replaced": "former_ids",
}


def named_columns(options: Options) -> list[str]:
    """The names and patterns of columns that the user gave."""
    named = [options.id_column, options.parent_column, options.label_column, options.path_column]
    return [*filter(None, named), *options.level_columns]


def is_header(cells: list[str]) -> bool:
    """Whether a row looks like the header of a hierarchy table."""
    keys = list(map(header_key, cells))
    is_named = any(PARENT.match(k) or _PATH.fullmatch(k) or k.endswith("code") for k in keys)
    levels = sum(bool(_LEVEL.fullmatch(key) or _CATEGORY.fullmatch(key)) for key in keys)
    return is_named or levels > 1 or (len(keys) > 1 and "id" in keys)


def is_depth(column: str) -> bool:
    """Whether a header may stand above the rows' depths."""
    return bool(_DEPTH.fullmatch(header_key(column)))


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


def _cleaned(cells: list[str]) -> list[str | None]:
    return [normalize("NFC", cell).strip() or None for cell in cells]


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
            texts = as_text(self.frame[find_column(self.header, column)]).fillna("")
            self._cells[column] = map_texts(_cleaned, texts)
        return self._cells[column]

    def location(self, row: int, column: str | None) -> str:
        """Where a cell is in the file, for an error message."""
        return place_of(self.frame[column or self.header[0]], row)

    def error(self, row: int, column: str | None, problem: str) -> FileError:
        """An error that names the cell at fault."""
        return FileError(f"{self.location(row, column)}: {problem}")

    def named(self, *names: str) -> str | None:
        """The first column with one of these headers, unless the user gave it another role."""
        return next((c for c in self._with_header(*names) if c not in self._claimed), None)

    def _with_header(self, *names: str) -> list[str]:
        keys = set(map(header_key, names))
        return [column for column in self.header if header_key(column) in keys]

    def _given(self, name: str | None) -> list[str]:
        return [find_column(self.header, name)] if name else []

    @lazy
    def _given_parents(self) -> list[str]:
        return find_columns(self.header, filter(None, [self.options.parent_column]))

    @lazy
    def _claimed(self) -> set[str]:
        """The columns that the user named."""
        return set(find_columns(self.header, named_columns(self.options)))

    @property
    def unclaimed(self) -> list[str]:
        """The columns that the user did not name."""
        return [column for column in self.header if column not in self._claimed]

    def assign(self, id_: str | None, label: str | None) -> None:
        """Give two columns their roles, where their content shows what their headers do not."""
        self._id_and_parent, self.label = (id_, None), label

    def find_codes(self, *taken: str) -> None:
        """If no header names the ids, take codes from a column of "numbers", or the first."""
        others = [c for c in self.unclaimed if c not in taken and not is_depth(c)]
        if others and others[0] == self.label:
            others.sort(key=lambda column: not _NUMBER.search(column))
        cells = list(filter(None, self.cells(others[0]))) if others and not self.id else []
        are_codes = 2 * sum(bool(re.fullmatch(r"\S*\d\S*", cell)) for cell in cells) > len(cells)
        if are_codes and 2 * len(set(cells)) > len(cells):
            self._id_and_parent = others[0], None
            self.label = self.label or (others[1] if len(others) == 2 else None)

    def language_rank(self, column: str) -> int:
        return language_rank(column, self.options.language)

    def _like(self, pattern: str, *taken: str | None) -> list[str]:
        """The non-empty columns whose header matches, and that have no other role."""
        found = [c for c in self._free if c not in taken and re.fullmatch(pattern, header_key(c))]
        return [column for column in found if any(self.cells(column))]

    @lazy
    def _free(self) -> list[str]:
        """The columns that the user did not name, and that hold neither levels nor parents."""
        runs = [run for run in self._found_levels if self._claimed.isdisjoint(run)]
        others = {*self._claimed, *chain(*self._level_groups, *runs)}
        return [c for c in self.header if c not in others and not PARENT.match(header_key(c))]

    @lazy
    def _id_and_parent(self) -> tuple[str | None, str | None]:
        """The id and parent columns. Of several candidates, those where most parents are ids."""
        options, parents = self.options, self._given_parents
        if options.layout not in (None, "parents"):
            parents = []
        elif not (parents or options.level_columns or options.path_column):
            free = [column for column in self.header if column not in self._claimed]
            parents = [column for column in free if PARENT.match(header_key(column))]
        ids = self._given(options.id_column) or self._like(_ID, *parents)
        if not parents:
            return next(iter(ids), None), None
        if not options.id_column:
            names = [*self._like(_LABEL, *parents), *self.translated]
            names += self._given(options.label_column)
            ids += [c for c in self.header if c in names and c not in (*parents, *ids)]
            if not ids and len(self.header) == len(parents) + 1:
                ids = [c for c in self.header if c not in parents]

        def is_id(column: str) -> bool:
            return column == options.id_column or bool(re.fullmatch(_ID, header_key(column)))

        if len(parents) == 1 and ids and list(filter(is_id, ids)) == ids[:1]:
            return ids[0], parents[0]  # The cells need no comparing.

        def merit(pair: tuple[str, str]) -> tuple[bool, bool, int]:
            known, named = (set(self.cells(column)) - {None} for column in pair)
            shared = len(named & known)
            return shared > 0, is_id(pair[0]), shared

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
        """The parent columns that the user named, or else a series such as parent1 and parent2."""
        if not self.parent or self._given_parents:
            return self._given_parents if self.parent else []
        free = [c for c in self.header if c not in self._claimed and c != self.id]
        stems = {column: re.sub(r"\d", "", header_key(column)) for column in free}
        return [column for column, stem in stems.items() if stem == stems[self.parent]]

    @lazy
    def translated(self) -> dict[str, str]:
        """The columns of labels that name a language, each with the rest of its header."""
        splits = {c: split_language(c, self.options.language) for c in self._free}
        if all(self.language_rank(c) > 3 for c, (stem, tag) in splits.items() if tag and not stem):
            splits = {c: split for c, split in splits.items() if split[0]}  # "st" is no language.
        return {
            c: stem
            for c, (stem, tag) in splits.items()
            if tag and re.fullmatch(_TRANSLATED, stem) and any(self.cells(c))
        }

    @lazy
    def label(self) -> str | None:
        if self.options.label_column:
            return find_column(self.header, self.options.label_column)
        taken = {*self.parents, self.path, self.id if len(self.translated) < 2 else None}
        found = {*self._like(_LABEL, self.id), *self.translated} - taken
        found = found.difference(self._like(_RANK)) or found
        is_english = main_tag(self.options.language) == "en"

        def demerit(column: str) -> tuple[int, bool, int]:
            rank = self.language_rank(column) if column in self.translated else 2
            is_long = self.translated.get(column, header_key(column)).startswith("desc")
            return max(rank, 2 * is_english), is_long, rank

        return min((c for c in self.header if c in found), key=demerit, default=None)

    @lazy
    def translations(self) -> list[str]:
        """The columns with the labels in other languages, the best first."""
        if not self.label or self.options.label_column:
            return []
        stem = self.translated.get(self.label, header_key(self.label))
        others = [c for c in self._free if self.translated.get(c, header_key(c)) == stem]
        return sorted((c for c in others if c != self.label), key=self.language_rank)

    @lazy
    def labels(self) -> list[str | None]:
        """Each row's label, in another language if it has none in the best."""
        if not self.translations:
            return self.cells(self.label)
        rows = zip(*map(self.cells, [self.label, *self.translations]), strict=True)
        return [next(filter(None, row), None) for row in rows]

    def leave_out_labels(self) -> None:
        """Undo the guess of a column of labels."""
        self.label, self.translations, self.labels = None, [], self.cells(None)

    @lazy
    def path(self) -> str | None:
        def holds_paths(column: str) -> bool:
            cells = [cell for cell in self.cells(column) if cell]
            is_named = _PATH.fullmatch(header_key(column))
            paths = sum(" > " in cell or bool(is_named and ">" in cell) for cell in cells)
            return 3 * paths >= max(len(cells), 1)

        is_other = self.options.layout != "paths" and (self.parent or self.levels)
        candidates = [] if is_other else sorted(self.header, key=self.language_rank)
        if self.options.layout not in (None, "paths"):
            return None
        found = self._given(self.options.path_column) or filter(holds_paths, candidates)
        return next(iter(found), None)

    @lazy
    def _level_groups(self) -> list[list[str]]:
        if self.options.level_columns:
            return [find_columns(self.header, self.options.level_columns, directed=True)]
        return self._found_levels

    @lazy
    def _found_levels(self) -> list[list[str]]:
        """Each run of level columns, from the top down, such as level1, level2 and level3."""
        groups = defaultdict(list)
        for column in self.header:
            if match := _LEVEL.fullmatch(header_key(column)):
                groups[match[1], match[3]].append((int(match[2][:9]), column))
        numbered = [[c for _, c in sorted(group)] for group in groups.values() if len(group) > 1]
        numbered.sort(key=lambda group: self.language_rank(group[0]))
        ranked = max(
            ([c for r in ranks for c in self._with_header(r)[:1]] for ranks in _RANKS), key=len
        )
        matches = {column: _CATEGORY.fullmatch(header_key(column)) for column in self.header}
        categories = sorted((len(m[1]), int(m[2] or 0), c) for c, m in matches.items() if m)
        if len(categories) > 1 and len(numbered) < 2:
            return [[*self._with_header("department")[:1], *(c for *_, c in categories)]]
        return numbered or self._paired_ranks or ([ranked] if len(ranked) > 2 else [])

    @lazy
    def _paired_ranks(self) -> list[list[str]]:
        """The titles and codes of ranks that have both, as UNSPSC's Segment Title and Segment."""
        pairs = [
            (titles[0], codes[0])
            for rank in _RANKS[1]
            if (titles := self._with_header(f"{rank} title", f"{rank} name"))
            and (codes := self._with_header(rank, f"{rank} code", f"{rank} id"))
        ]
        return list(map(list, zip(*pairs, strict=True))) if len(pairs) > 2 else []

    @property
    def level_ids(self) -> list[str]:
        """The columns of codes, if each level has one beside its column of names."""
        if (groups := self._level_groups) == self._paired_ranks and groups:
            return groups[1]
        coded = [g for g in groups if re.search(r"id$|code", re.sub(r"\d", "", header_key(g[0])))]
        is_paired = len(groups) > 1 and len(coded) == 1 and len(set(map(len, groups))) == 1
        return coded[0] if is_paired else []

    @property
    def levels(self) -> list[str]:
        return next((group for group in self._level_groups if group != self.level_ids), [])

    @property
    def ranks(self) -> list[str]:
        """The columns, such as "rank", that may name each row's level."""
        return self._like(_RANK, self.id, self.label)
