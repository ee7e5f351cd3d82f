"""A column of ids and a column of parents."""

from __future__ import annotations

import re

from ontokit.errors import FileError
from ontokit.loading.layouts.columns import ColumnRoles
from ontokit.poset.draft import IS_A, Draft, iri_for, local_name, relation_named
from ontokit.poset.names import index
from ontokit.sparql.templates import PREFIXES
from ontokit.util.messages import listing, plural, quote, warn

# What tables write in a root's parent cell. Any of these is an id if some row has it as one.
_NO_PARENT = {"-", "0", "-1", "na", "n/a", "#n/a", "nan", "none", "null", "nil", "\\n", "root"}
_THING = {"owl:Thing", PREFIXES["owl"] + "Thing"}


def from_parents(name: str, columns: ColumnRoles) -> Draft:
    ids, parents = columns.cells(columns.id), columns.cells(columns.parent)
    own_iris = columns.cells(
        columns.named("iri", "uri") if columns.named("iri", "uri") != columns.id else None
    )
    draft, iris = Draft(), dict[str, str]()
    for row, (id_, iri) in enumerate(zip(ids, own_iris, strict=True)):
        if id_ is None and (parents[row] or columns.cells(columns.label)[row]):
            raise FileError(f"{columns.place(row, columns.id)}: the id is empty.")
        if id_ is not None and id_ not in iris:
            iris[id_] = draft.declare(id_, iri if iri and ":" in iri else None)
            if iris[id_] == id_ and not iri:  # An IRI as the id: name it as in an ontology.
                del draft.notations[id_]
    if len(draft.declared) < len(iris):
        raise FileError(f"column {quote(columns.named('iri', 'uri'))} gives two ids the same IRI.")
    rows = [iris[id_] if id_ else None for id_ in ids]
    columns.describe(draft, rows)

    finder = _Finder(columns, draft, iris)
    relations = columns.cells(columns.named("relation", "predicate"))
    draft.edges[IS_A] = []
    for column in columns.parents:
        cells = zip(rows, columns.cells(column), relations, strict=True)
        for row, (child, cell, relation) in enumerate(cells):
            if child and cell:
                edges = draft.edges.setdefault(relation_named(relation or IS_A), [])
                edges += [(child, parent) for parent in finder.parents(cell, row)]
    finder.report(name)
    if columns.levels:
        _compare_with_levels(name, columns, draft, rows)
    return draft


class _Finder:
    """From a parent cell to IRIs."""

    def __init__(self, columns: ColumnRoles, draft: Draft, iris: dict[str, str]) -> None:
        self.columns, self.draft, self.iris = columns, draft, iris
        labelled = list(draft.labels.items())
        self.holders = [iri for iri, _ in labelled]
        self.by_label = index((place, label) for place, (_, label) in enumerate(labelled))
        # A list of edges has no rows for its roots. A list of concepts has a row for each.
        cells = columns.cells(columns.parent)
        self.lists_concepts = bool(columns.label) or None in cells
        self.by_number = {_number(id_): iri for id_, iri in iris.items() if _number(id_)}
        self.markers: set[str] = set()
        self.unknown: dict[str, int] = {}

    def parents(self, cell: str, row: int) -> list[str]:
        if cell in self.iris:
            return [self.iris[cell]]
        pieces = [piece.strip() for piece in re.split("[|;,]", cell) if piece.strip()]
        is_list = cell not in self.by_label and ("|" in cell or all(p in self.iris for p in pieces))
        if "|" in cell and is_list:
            pieces = [piece.strip() for piece in cell.split("|") if piece.strip()]
        return [iri for piece in (pieces if is_list else [cell]) if (iri := self._one(piece, row))]

    def _one(self, text: str, row: int) -> str | None:
        if text in self.iris:
            return self.iris[text]
        if text in _THING:
            return None
        if len(found := self.by_label.get(text, ())) > 1:
            raise FileError(
                f"{self.columns.place(row, self.columns.parent)}: {quote(text)} is the label of "
                f"{len(found)} rows. Give the parent's id."
            )
        if found:
            return self.holders[found[0]]
        if text.removesuffix(".0") in self.iris:  # A column with gaps, saved as floats.
            return self.iris[text.removesuffix(".0")]
        if twin := self.by_number.get(_number(text)):
            raise FileError(
                f"{self.columns.place(row, self.columns.parent)}: there is no id {quote(text)}, "
                "but "
                f"there is {quote(self.draft.notations[twin])}. Save the column as text, with its "
                "zeros."
            )
        if text.lower().removesuffix(".0") in _NO_PARENT and (
            self.columns.label or text.lower() in ("null", "-", "\\n")
        ):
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

    def report(self, name: str) -> None:
        if self.markers:
            warn(
                f"{name}: took {listing(sorted(self.markers))} in {quote(self.columns.parent)} to "
                "mean no parent."
            )
        if self.unknown and None in self.columns.cells(self.columns.parent):
            place = self.columns.place(next(iter(self.unknown.values())), self.columns.parent)
            warn(
                f"{name}: {place}: no row has the id {listing(self.unknown, 3)}. Each is kept as "
                "a root."
            )


def _number(text: str) -> str | None:
    """The same for codes that are the same as numbers."""
    match = re.fullmatch(r"0*(\d+?)(?:\.(\d*?)0*)?", text) if len(text) < 30 else None
    return f"{match[1]}.{match[2] or ''}" if match else None


def _compare_with_levels(
    name: str, columns: ColumnRoles, draft: Draft, rows: list[str | None]
) -> None:
    paths = [
        list(filter(None, cells)) for cells in zip(*map(columns.cells, columns.levels), strict=True)
    ]
    last = {iri: path[-1] for iri, path in zip(rows, paths, strict=True) if path}
    above: dict[str, set[str | None]] = {}
    for child, parent in draft.edges[IS_A]:
        above.setdefault(child, set()).update(
            {last.get(parent), draft.labels.get(parent), local_name(parent)}
        )
    differing = [
        draft.notations.get(iri, iri)
        for iri, path in zip(rows, paths, strict=True)
        if iri
        and path
        and (
            above.get(iri, set()).isdisjoint(path[-2:])
            if len(path) > 1
            else _has_other_parent(above.get(iri), path[0])
        )
    ]
    if differing:
        warn(
            f"{name}: {quote(columns.parent)} and the level columns disagree in "
            f"{plural(len(differing), 'row')} (ids {listing(differing, 10)}). The parent column "
            "wins."
        )


def _has_other_parent(names: set[str | None] | None, level: str) -> bool:
    return bool(names) and level not in (names or ())
