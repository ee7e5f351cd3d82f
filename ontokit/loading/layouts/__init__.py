"""Reading a hierarchy from a table: detecting its layout, and making a draft of it."""

from collections.abc import Sequence

import pandas as pd

from ontokit.errors import FileError
from ontokit.io.table_formats import is_binary_table
from ontokit.io.tables.reading import parse_table
from ontokit.loading.layouts.columns import ColumnRoles, is_header, named_columns
from ontokit.loading.layouts.headerless import with_first_row
from ontokit.loading.layouts.parents import from_parents
from ontokit.loading.layouts.path_lines import from_path_lines
from ontokit.loading.layouts.paths import from_levels, from_path_column
from ontokit.loading.layouts.prefixes import from_prefixes, is_prefixed
from ontokit.loading.layouts.tree_numbers import from_tree_numbers, has_tree_numbers
from ontokit.loading.options import TABLE_OPTIONS, Options
from ontokit.poset.draft import Draft
from ontokit.util.messages import listing, plural, prefix_errors, warn

# Each layout's reader, the roles of the columns that it cannot do without, and its own options.
_LAYOUTS = {
    "parents": (from_parents, ["parent", "id"], ["parent_column", "level_columns"]),
    "paths": (from_path_column, ["path"], ["path_column", "same_label"]),
    "levels": (from_levels, ["levels"], ["level_columns", "same_label"]),
    "prefixes": (from_prefixes, ["id"], []),
    "tree numbers": (from_tree_numbers, [], []),
}
_SHARED_OPTIONS = ("layout", "id_column", "label_column")


def read_hierarchy_table(name: str, data: bytes, sheet: str | None, options: Options) -> Draft:
    """The draft of a table's hierarchy. Its first note says how the table was read."""
    wanted, skipped = named_columns(options), list[int]()
    if not wanted and not is_binary_table(data) and options.layout in (None, "paths"):
        with prefix_errors(name):
            if draft := from_path_lines(name, data, options, skipped):
                return _with_note(draft, skipped)

    def parse(names: Sequence[str]) -> pd.DataFrame:
        test = None if wanted else is_header
        return parse_table(
            name, data, names, sheet=sheet, test=test, empty_rows="skip", skipped=skipped
        )

    frame = with_first_row(name, parse, wanted, options) if wanted else parse([])
    with prefix_errors(name):
        if frame.empty:
            if frame.columns.empty:
                raise FileError("the table has no columns.")
            header = listing(frame.columns)
            raise FileError(f"line 1: {header} is no ontology, and as a table it has no rows.")
        columns = ColumnRoles(name, frame, options)
        layout = options.layout or _detect_layout(columns, options)
        read, roles, own_options = _LAYOUTS[layout]
        for role in roles:
            if not getattr(columns, role):
                option = "level_columns=" if role == "levels" else f"{role}_column="
                raise _unclear(columns, f"the {role}", option)
        for option in TABLE_OPTIONS:
            if getattr(options, option) and option not in (*own_options, *_SHARED_OPTIONS):
                warn(f"{name}: {option}= is not used, as the table is read as {layout}.")
        return _with_note(read(columns), skipped)


def _with_note(draft: Draft, skipped: list[int]) -> Draft:
    if skipped:
        count = plural(len(skipped), "line")
        draft.notes.append(f"Skipped {count} of titles or comments: {listing(skipped, 20)}.")
    return draft


def _detect_layout(columns: ColumnRoles, options: Options) -> str:
    if columns.parent:
        return "parents"
    if options.path_column or (columns.path and not options.level_columns and not columns.levels):
        return "paths"
    if columns.levels:
        return "levels"
    if columns.id and is_prefixed(columns.cells(columns.id)):
        return "prefixes"
    if has_tree_numbers(columns):
        return "tree numbers"
    remedy = 'parent_column= and id_column=, level_columns=, path_column=, or layout="prefixes"'
    raise _unclear(columns, "the layout", f"{remedy} and id_column=")


def _unclear(columns: ColumnRoles, what: str, remedy: str) -> FileError:
    header = listing(columns.header, 30)
    return FileError(
        f"not in an ontology's syntax, and as a table with the columns {header} "
        f"it does not show {what}.\nPass {remedy}. "
        "If it has no header, call its columns 'column 1', 'column 2' and so on."
    )
