"""A table of MeSH's headings, whose hierarchy is in a column of tree numbers."""

import re

from ontokit.loading.layouts.columns import ColumnRoles
from ontokit.loading.layouts.rows import describe_rows
from ontokit.loading.tree_places import TREE_NUMBER, add_places
from ontokit.poset.draft import Draft
from ontokit.util.messages import quote

_HEADERS = ("tree_number", "tree_numbers", "tree_num", "tree_location", "tree", "mn")
_UI_HEADERS = ("ui", "desc_ui", "descriptor_ui", "mesh_ui")  # MeSH's name for its ids.


def has_tree_numbers(columns: ColumnRoles) -> bool:
    """Whether the table has a column of tree numbers, and one of ids or labels."""
    numbers = (number for cell in _numbers(columns) for number in cell)
    return any(map(TREE_NUMBER.fullmatch, numbers)) and bool(_key(columns))


def from_tree_numbers(columns: ColumnRoles) -> Draft:
    """The draft of a table with a row for each place, or for each heading with all its places."""
    if (ui := columns.named(*_UI_HEADERS)) and not columns.options.id_column:
        columns.assign(ui, columns.label or columns.named("term"))
    draft, column, key = Draft(), columns.named(*_HEADERS), _key(columns)
    iris = [draft.declare(id_) if id_ else None for id_ in columns.cells(key)]
    describe_rows(columns, draft, iris, f"tree numbers in {quote(column)}", [column, key])
    rows = enumerate(zip(iris, _numbers(columns), strict=True))
    places = [(row, iri, number) for row, (iri, cell) in rows if iri for number in cell]
    add_places(draft, places, lambda row: columns.location(row, column))
    return draft


def _key(columns: ColumnRoles) -> str | None:
    return columns.id or columns.named(*_UI_HEADERS) or columns.label


def _numbers(columns: ColumnRoles) -> list[list[str]]:
    cells = columns.cells(columns.named(*_HEADERS))
    return [re.findall(r"""[^\s|;,'"\[\]]+""", cell) if cell else [] for cell in cells]
