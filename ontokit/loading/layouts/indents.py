"""The layout ``indents``: each row lies below the nearest row above it that is less indented."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from ontokit.errors import FileError
from ontokit.io.columns import header_key
from ontokit.loading.layouts.columns import ColumnRoles, is_depth
from ontokit.loading.layouts.paths import CATCH_ALL, MAX_STEPS
from ontokit.loading.layouts.rows import describe_rows
from ontokit.poset.draft import IS_A, Draft
from ontokit.util.messages import listing, plural, quote, warn

_INDENT = re.compile(r"indent(ation|s)?(level)?")
_WHOLE = re.compile(r"\d{1,9}(\.0)?")


def rows_above(indents: Sequence[int | None]) -> list[int | None]:
    """For each row, the nearest one above it with a smaller indent. None marks an empty row."""
    open_rows: list[tuple[int, int]] = []
    above: list[int | None] = [None] * len(indents)
    for row, indent in enumerate(indents):
        if indent is not None:
            while open_rows and open_rows[-1][0] >= indent:
                open_rows.pop()
            above[row] = open_rows[-1][1] if open_rows else None
            open_rows.append((indent, row))
    return above


def indent_column(columns: ColumnRoles) -> str | None:
    """The column that is called "indent", if it holds numbers."""
    named = (c for c in columns.unclaimed if _INDENT.fullmatch(header_key(c)))
    return next((c for c in named if any(re.match(r"\d", t or "") for t in columns.cells(c))), None)


def compare_with_indents(columns: ColumnRoles, parents: dict[str, str]) -> None:
    """Warn if a column of indents gives the codes other parents than these."""
    if columns.options.layout or not (column := indent_column(columns)):
        return
    codes = columns.cells(columns.id)
    indents = [int(float(c)) if c and _WHOLE.fullmatch(c) else None for c in columns.cells(column)]
    rows = zip(codes, rows_above(indents), strict=True)
    others = [c for c, up in rows if c and parents.get(c) != (None if up is None else codes[up])]
    if others:
        problem = f"the codes and {quote(column)} disagree on the parent of {listing(others)}"
        warn(f'{columns.name}: {problem}. The codes win; layout="indents" does otherwise.')


def depth_column(columns: ColumnRoles) -> str | None:
    """A column such as "level", if its numbers rise and fall as in a walk through a tree."""
    for column in filter(is_depth, columns.unclaimed):
        cells = list(filter(None, columns.cells(column)))
        if cells and all(map(_WHOLE.fullmatch, cells)):
            depths = [int(float(cell)) for cell in cells]
            steps = {b - a for a, b in pairwise(depths)}
            # Rows that are sorted by level do not show their parents, unless there is no choice.
            inner = [depth for depth in depths if depth < max(depths)]
            is_walk = min(steps, default=0) < 0 or len(inner) == len(set(inner))
            if depths[0] == min(depths) and max(steps, default=0) == 1 and is_walk:
                return column
    return None


def from_indents(columns: ColumnRoles) -> Draft:
    """The draft of a table with a column of indents or depths."""
    depths = filter(is_depth, columns.unclaimed)
    given = columns.levels if columns.options.level_columns else []
    column = next(iter(given), None) or indent_column(columns) or next(depths, None)
    if not column or given[1:]:
        raise FileError("the column of indents is not plain. Pass it alone as level_columns=.")
    columns.find_codes(column)
    others = [c for c in columns.unclaimed if c != column]
    if not columns.id and not columns.label and len(others) == 1:
        columns.assign(None, others[0])
    if not columns.id and not columns.label:
        raise FileError("no column of ids or labels is plain. Pass id_column= or label_column=.")
    indents: list[int | None] = []
    rows = zip(columns.cells(column), columns.cells(columns.id), columns.labels, strict=True)
    for row, (cell, id_, label) in enumerate(rows):
        if (id_ or label) and not _WHOLE.fullmatch(cell or ""):
            problem = f"{quote(cell)} is not a whole number" if cell else "the cell is empty"
            raise columns.error(row, column, f"{problem}.")
        if cell and not id_ and not label:
            raise columns.error(row, columns.label or columns.id, "the row has no id and no label.")
        indents.append(int(float(cell)) if cell else None)
    above = rows_above(indents)
    draft = from_rows_above(columns, above, f"indents in {quote(column)}", [column])
    steps = {
        r: (indents[r] or 0) - (indents[up] or 0) for r, up in enumerate(above) if up is not None
    }
    least = min(steps.values(), default=0)
    if jumps := [row for row, step in steps.items() if step > least]:
        places = f"{columns.frame.index.name} {listing(columns.frame.index[jumps], 20)}"
        note = f"A level is skipped in {plural(len(jumps), 'row')}: {places}."
        draft.notes.append(f"{note} Each is below the nearest row that is less indented.")
    return draft


def from_rows_above(
    columns: ColumnRoles, above: Sequence[int | None], layout: str, used: Sequence[str] = ()
) -> Draft:
    """The draft of rows that have an id, a label or both, and whose parents are earlier rows."""
    depths: list[int] = []
    for row, up in enumerate(above):
        depths.append(1 if up is None else depths[up] + 1)
        if depths[-1] > MAX_STEPS:
            raise columns.error(row, None, f"nested over {MAX_STEPS:,} deep.")
    draft = Draft()
    iris = [id_ and draft.declare(id_) for id_ in _ids(columns, above, draft.notes)]
    pairs = ((iris[row], iris[up]) for row, up in enumerate(above) if up is not None)
    draft.edges[IS_A] = [(child, parent) for child, parent in pairs if child and parent]
    describe_rows(columns, draft, iris, layout, used)
    return draft


def _ids(columns: ColumnRoles, above: Sequence[int | None], notes: list[str]) -> list[str | None]:
    """Each row's id: its own, else its label, or its path if the label does not tell it apart."""
    given, labels = columns.cells(columns.id), columns.labels
    taken, must_merge = set(filter(None, given)), columns.options.same_label == "merge"
    # A place is a row; but where no row has an id, equal labels below one parent are one place.
    places, first_rows = list[int](), dict[object, int]()
    for row, (up, label) in enumerate(zip(above, labels, strict=True)):
        key = row if taken else (None if up is None else places[up], label)
        places.append(first_rows.setdefault(key, row))
    uses = Counter(labels[row] for row in first_rows.values())
    ids, paths, copies = list(given), list[str](), Counter(taken)
    for row, (up, label) in enumerate(zip(above, labels, strict=True)):
        paths.append(given[row] or (label if up is None else f"{paths[up]} > {label}") or "")
        if given[row] or not label:
            continue
        is_alone = uses[label] == 1 and not CATCH_ALL.fullmatch(label)
        if places[row] != row:
            ids[row] = ids[places[row]]
        elif label not in taken and (is_alone or must_merge):
            ids[row] = label
        else:
            copies[paths[row]] += 1
            paths[row] += f" ({copies[paths[row]]})" if copies[paths[row]] > 1 else ""
            ids[row] = paths[row]
    bare = [label for id_, label in zip(given, labels, strict=True) if label and not id_]
    if taken and bare:
        notes.append(f"The label or the path is the id in {plural(len(bare), 'row')} with none.")
    elif not must_merge and (repeated := sorted({label for label in bare if uses[label] > 1})):
        note = f"A label at several places ({listing(repeated, 3)}) is read as separate concepts."
        notes.append(f'{note} same_label="merge" does otherwise.')
    if taken and must_merge:
        warn(f'{columns.name}: same_label="merge" does not join rows that have ids.')
    return ids
