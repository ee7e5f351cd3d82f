"""Hierarchies in tables: which layout a table has, and the draft that it gives."""

from __future__ import annotations

import pandas as pd

from ontokit.errors import FileError
from ontokit.io.tables.reading import parse_table
from ontokit.loading.detection import is_binary_table
from ontokit.loading.layouts import columns as roles
from ontokit.loading.layouts.columns import ColumnRoles
from ontokit.loading.layouts.parents import from_parents
from ontokit.loading.layouts.paths import from_levels, from_path_column, from_path_lines
from ontokit.loading.layouts.prefixes import from_prefixes, is_prefixed
from ontokit.loading.options import Options
from ontokit.poset.draft import Draft
from ontokit.util.messages import listing, prefix_errors, quote


def read_hierarchy_table(
    name: str, data: bytes, sheet: str | None, options: Options
) -> tuple[Draft, str]:
    """The draft, and a sentence on how the table was read."""
    named = [options.id_column, options.parent_column, options.label_column, options.path_column]
    wanted = [*filter(None, named), *options.level_columns]
    if not wanted and not is_binary_table(data) and options.layout in (None, "paths"):
        with prefix_errors(name):
            if draft := from_path_lines(name, data, options):
                return draft, "Read as a path on each line."
    frame = parse_table(name, data, wanted, sheet=sheet, test=roles.is_header, empty_rows="skip")
    with prefix_errors(name):
        if frame.empty:
            raise FileError(
                f"line 1: {listing(frame.columns)} is no ontology, and as a table it has no rows."
            )
        columns = ColumnRoles(frame, options)
        return _read(name, columns, options.layout or _guess(columns, options), options)


def _guess(columns: ColumnRoles, options: Options) -> str:
    if options.parent_column or (
        columns.parent and not options.level_columns and not options.path_column
    ):
        return "parents"
    if options.path_column or (columns.path and not options.level_columns and not columns.levels):
        return "paths"
    if columns.levels:
        return "levels"
    if columns.id and is_prefixed(columns.cells(columns.id)):
        return "prefixes"
    raise _unclear(
        columns.frame,
        "the layout",
        'parent_column= and id_column=, level_columns=, path_column=, or layout="prefixes" and '
        "id_column=",
    )


def _read(name: str, columns: ColumnRoles, layout: str, options: Options) -> tuple[Draft, str]:
    needed = {
        "parents": ("parent", "id"),
        "paths": ("path",),
        "levels": ("levels",),
        "prefixes": ("id",),
    }
    for role in needed[layout]:
        if not getattr(columns, role):
            option = "level_columns=" if role == "levels" else f"{role}_column="
            raise _unclear(columns.frame, f"the {role}", option)
    if layout == "parents":
        draft, how = from_parents(name, columns), f"parents in {listing(columns.parents)}"
    elif layout == "paths":
        draft, how = from_path_column(name, columns, options), f"paths in {quote(columns.path)}"
    elif layout == "levels":
        draft, how = from_levels(name, columns, options), f"levels in {listing(columns.levels, 20)}"
    else:
        draft, how = from_prefixes(columns), "each code below its longest prefix"
    named = (("ids", columns.id), ("labels", columns.label))
    return draft, f"Read with {how}" + "".join(
        f", {role} in {quote(c)}" for role, c in named if c
    ) + "."


def _unclear(frame: pd.DataFrame, what: str, remedy: str) -> FileError:
    return FileError(
        "not in an ontology's syntax, and as a table with the columns "
        f"{listing(frame.columns, 30)} "
        f"it does not show {what}.\nPass {remedy} (in a shell, with dashes: --id-column)."
    )
