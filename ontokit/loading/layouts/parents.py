"""The layout ``parents``: a column of ids and a column of parents."""

import re
from collections import defaultdict
from functools import lru_cache
from itertools import compress, count, islice
from operator import eq, not_
from typing import Any

from ontokit.errors import FileError
from ontokit.loading.layouts.columns import OBSOLETE_COLUMNS, ColumnRoles, split_list
from ontokit.loading.layouts.rows import describe_rows
from ontokit.poset.draft import IS_A, Draft, iri_for, iris_for, local_name, relation_named
from ontokit.poset.facts import Scheme
from ontokit.poset.names import NameIndex, index
from ontokit.sparql.templates import PREFIXES
from ontokit.util.lazy import lazy
from ontokit.util.messages import listing, plural, quote, warn

# What tables write in a root's parent cell. Any of these is an id if some row has it as one.
_NO_PARENT = {"-", "0", "-1", "na", "n/a", "#n/a", "nan", "none", "null", "nil", "\\n", "root"}
_THING = {"owl:Thing", PREFIXES["owl"] + "Thing"}
_relation_named = lru_cache(relation_named)


def from_parents(columns: ColumnRoles) -> Draft:
    """The draft of a table with a row for each concept, or for each edge."""
    ids, draft = columns.cells(columns.id), Draft()
    if not all(ids):
        filled = zip(ids, columns.labels, *map(columns.cells, columns.parents), strict=True)
        for row, (id_, *others) in enumerate(filled):
            if id_ is None and any(others):
                raise columns.error(row, columns.id, "the id is empty.")
    iri_column = columns.named("iri", "uri")
    rows, iris = _declare(columns, draft, iri_column)
    relation_column = columns.named("relation", "predicate")
    level_column = columns.named("named_level")
    if level_column:
        named_levels = zip(rows, columns.cells(level_column), strict=True)
        draft.level_names = {iri: name for iri, name in named_levels if iri and name}
    used = [*columns.parents, iri_column, relation_column, level_column, *columns.levels]
    converted = {
        name: columns.named(name) for name in ("replaced_by", "relation_iri", "concept_scheme")
    }
    if not columns.named(*OBSOLETE_COLUMNS):  # Only an obsolete concept has replacements.
        converted["replaced_by"] = None
    used += converted.values()
    describe_rows(columns, draft, rows, f"parents in {listing(columns.parents)}", used)
    if any(converted.values()):
        _read_converted(draft, rows, *map(columns.cells, [relation_column, *converted.values()]))

    resolver = _ParentResolver(columns, draft, iris)
    draft.edges[IS_A] = []
    relations = columns.cells(relation_column)
    for column in columns.parents:
        cells = columns.cells(column)
        known: list[Any] = list(map(iris.get, cells))  # Most cells hold just an id.
        if not relation_column:
            draft.edges[IS_A] += compress(zip(rows, known, strict=True), known)
        for row in compress(count(), cells if relation_column else map(not_, known)):
            if (child := rows[row]) and (cell := cells[row]):
                edges = draft.edges.setdefault(_relation_named(relations[row] or IS_A), [])
                edges += [(child, parent) for parent in resolver.parents(cell, row)]
    resolver.warn_of_guesses()
    if columns.levels and (columns.options.level_columns or columns.parent not in columns.levels):
        _compare_with_levels(columns, draft, rows)
        draft.level_names = draft.level_names or _own_levels(columns, rows)
    return draft


def _read_converted(draft: Draft, *columns: list[str | None]) -> None:
    """Read the columns of replacements, of relations' IRIs and of the scheme."""
    schemes = set()
    for iri, relation, replacements, relation_iri, scheme in zip(*columns, strict=True):
        if iri in draft.obsolete and replacements:
            draft.obsolete[iri] = split_list(replacements)
        if relation and relation_iri and _relation_named(relation) != IS_A:
            draft.relation_iris[relation] = relation_iri
        if scheme and ":" in scheme:
            schemes.add(Scheme(*[*split_list(scheme), "", ""][:2]))
    if len(schemes) == 1:
        draft.scheme = schemes.pop()


def _declare(
    columns: ColumnRoles, draft: Draft, iri_column: str | None
) -> tuple[list[Any], dict[Any, str]]:
    """Add the rows' concepts. Returns each row's IRI or None, and each id's IRI."""
    cells = columns.cells(columns.id)
    ids = list(filter(None, cells))
    made = iris_for(ids)
    iris: dict[Any, str] = dict(zip(ids, made, strict=True))
    given: dict[str | None, str | None] = {}
    if iri_column and iri_column != columns.id:  # An id's first row decides.
        given = dict(zip(cells[::-1], columns.cells(iri_column)[::-1], strict=True))
        iris |= {id_: iri for id_, iri in given.items() if id_ and iri and ":" in iri}
    draft.notations = dict(zip(iris.values(), iris, strict=True))
    draft.declared = set(draft.notations)
    if len(draft.declared) < len(iris):
        raise FileError(f"column {quote(iri_column)} gives two ids the same IRI.")
    for id_ in compress(iris, map(eq, iris, iris.values())):
        if not given.get(id_):  # An IRI as the id: name it as in an ontology.
            del draft.notations[id_]
    is_one_for_each_row = len(iris) == len(cells)
    return list(iris.values() if is_one_for_each_row else map(iris.get, cells)), iris


class _ParentResolver:
    """Resolves a parent cell, which holds one or more ids or labels, to IRIs."""

    def __init__(self, columns: ColumnRoles, draft: Draft, iris: dict[str, str]) -> None:
        self.columns, self.draft, self.iris = columns, draft, iris
        self.id_count = len(iris)  # ``iris`` grows by the roots that have no row.
        # A list of edges has no rows for its roots. A list of concepts has a row for each.
        self.lists_concepts = bool(columns.label) or None in columns.cells(columns.parent)
        self.markers: set[str] = set()
        self.unknown: dict[str, int] = {}

    @lazy
    def labelled(self) -> list[tuple[str, str]]:
        """Each IRI with each of its labels."""
        columns, names = self.columns, dict.fromkeys(self.draft.labels.items())
        for column in columns.translations:
            rows = zip(columns.cells(columns.id), columns.cells(column), strict=True)
            names |= {(self.iris[id_], text): None for id_, text in rows if id_ and text}
        return list(names)

    @lazy
    def label_texts(self) -> set[str | None]:
        """Every label. Most tables need only this, which is far smaller than ``by_label``."""
        translated = map(self.columns.cells, self.columns.translations)
        return set[str | None](self.draft.labels.values()).union(*translated)

    @lazy
    def id_digits(self) -> set[str]:
        """The ids without zeros at their ends: a quick test before ``by_number``."""
        return {id_.strip("0.") for id_ in islice(self.iris, self.id_count)}

    @lazy
    def by_label(self) -> NameIndex:
        return index(enumerate(text for _, text in self.labelled))

    @lazy
    def by_number(self) -> dict[str | None, str]:
        rows = islice(self.iris.items(), self.id_count)
        return {number: iri for id_, iri in rows if (number := _number(id_))}

    def parents(self, cell: str, row: int) -> list[str]:
        if cell in self.iris:
            return [self.iris[cell]]
        split = cell.split("|") if "|" in cell else re.split("[;,]", cell)
        pieces = list(filter(None, map(str.strip, split)))
        is_list = not self._labelled_as(cell) and (
            "|" in cell or all(p in self.iris for p in pieces)
        )
        return [iri for piece in (pieces if is_list else [cell]) if (iri := self._one(piece, row))]

    def _labelled_as(self, text: str) -> tuple[int, ...]:
        return self.by_label.get(text, ()) if text in self.label_texts else ()

    def _one(self, text: str, row: int) -> str | None:
        if text in self.iris:
            return self.iris[text]
        if text in _THING:
            return None
        if len(found := self._labelled_as(text)) > 1:
            problem = f"{quote(text)} is the label of {len(found)} rows. Give the parent's id."
            raise self.columns.error(row, self.columns.parent, problem)
        if found:
            return self.labelled[found[0]][0]
        if text.removesuffix(".0") in self.iris:  # A column with gaps, saved as floats.
            return self.iris[text.removesuffix(".0")]
        number = _number(text)
        if number and text.strip("0.") in self.id_digits and (other := self.by_number.get(number)):
            id_ = self.draft.notations[other]
            problem = f"there is no id {quote(text)}, but there is {quote(id_)}."
            remedy = "Save the column as text, with its zeros."
            raise self.columns.error(row, self.columns.parent, f"{problem} {remedy}")
        is_marker = text.lower().removesuffix(".0") in _NO_PARENT
        if is_marker and (self.columns.label or text.lower() in ("null", "-", "\\n")):
            self.markers.add(text)
            return None
        if not self.lists_concepts:
            self.iris[text] = self.draft.declare(text) if iri_for(text) != text else text
            self.draft.declared.add(self.iris[text])
            return self.iris[text]
        self.unknown.setdefault(text, row)
        if iri_for(text) != text:
            self.draft.notations[iri_for(text)] = text
        return iri_for(text)

    def warn_of_guesses(self) -> None:
        name, column = self.columns.name, self.columns.parent
        if markers := listing(sorted(self.markers)):
            warn(f"{name}: took {markers} in {quote(column)} to mean no parent.")
        if self.unknown and None in self.columns.cells(column):
            where = f"{name}: {self.columns.location(next(iter(self.unknown.values())), column)}"
            warn(f"{where}: no row has the id {listing(self.unknown, 3)}. Each is kept as a root.")


def _number(text: str) -> str | None:
    """A key shared by codes that are equal as numbers, such as 08.50 and 8.5."""
    match = re.fullmatch(r"0*(\d+?)(?:\.(\d*?)0*)?", text) if len(text) < 30 else None
    return f"{match[1]}.{match[2] or ''}" if match else None


def _own_levels(columns: ColumnRoles, rows: list[str | None]) -> dict[str, str]:
    """Each concept's level: the first column that holds its own label or id, not an ancestor's."""
    own = list(zip(columns.labels, columns.cells(columns.id), strict=True))
    found: dict[str, str] = {}
    for level in reversed(columns.levels):  # Some tables pad a path by repeating its last step.
        cells = zip(rows, columns.cells(level), own, strict=True)
        found |= {iri: level for iri, cell, names in cells if iri and cell and cell in names}
    return found


def _compare_with_levels(columns: ColumnRoles, draft: Draft, rows: list[str | None]) -> None:
    """Warn of rows in which the parent column and the level columns disagree."""
    levels = zip(*map(columns.cells, columns.levels), strict=True)
    paths = [(iri, list(filter(None, cells))) for iri, cells in zip(rows, levels, strict=True)]
    last_level = {iri: path[-1] for iri, path in paths if path}
    above: dict[str, set[str | None]] = defaultdict(set)
    for child, parent in draft.edges[IS_A]:
        above[child] |= {last_level.get(parent), draft.labels.get(parent), local_name(parent)}
    differing = []
    for iri, path in paths:
        # A row with one level and no parent is a root in both.
        if iri and path and (len(path) > 1 or above[iri]) and above[iri].isdisjoint(path[-2:]):
            differing.append(draft.notations.get(iri, iri))
    if differing:
        number = f"{plural(len(differing), 'row')} (ids {listing(differing, 10)})"
        problem = f"{quote(columns.parent)} and the level columns disagree in {number}"
        warn(f"{columns.name}: {problem}. The parent column wins.")
