"""Reading a hierarchy from a table: detecting its layout, and making a draft of it."""

from ontokit.errors import FileError
from ontokit.io.table_formats import is_binary_table
from ontokit.io.tables.reading import parse_table
from ontokit.loading.layouts.columns import ColumnRoles, is_header
from ontokit.loading.layouts.parents import from_parents
from ontokit.loading.layouts.path_lines import from_path_lines
from ontokit.loading.layouts.paths import from_levels, from_path_column
from ontokit.loading.layouts.prefixes import from_prefixes, is_prefixed
from ontokit.loading.options import Options
from ontokit.poset.draft import Draft
from ontokit.util.messages import listing, prefix_errors

# Each layout's reader, and the roles of the columns that it cannot do without.
_LAYOUTS = {
    "parents": (from_parents, ["parent", "id"]),
    "paths": (from_path_column, ["path"]),
    "levels": (from_levels, ["levels"]),
    "prefixes": (from_prefixes, ["id"]),
}


def read_hierarchy_table(name: str, data: bytes, sheet: str | None, options: Options) -> Draft:
    """The draft of a table's hierarchy. Its first note says how the table was read."""
    named = [options.id_column, options.parent_column, options.label_column, options.path_column]
    wanted = [*filter(None, named), *options.level_columns]
    if not wanted and not is_binary_table(data) and options.layout in (None, "paths"):
        with prefix_errors(name):
            if draft := from_path_lines(name, data, options):
                return draft
    frame = parse_table(name, data, wanted, sheet=sheet, test=is_header, empty_rows="skip")
    with prefix_errors(name):
        if frame.empty:
            header = listing(frame.columns)
            raise FileError(f"line 1: {header} is no ontology, and as a table it has no rows.")
        columns = ColumnRoles(name, frame, options)
        read, roles = _LAYOUTS[options.layout or _detect_layout(columns, options)]
        for role in roles:
            if not getattr(columns, role):
                option = "level_columns=" if role == "levels" else f"{role}_column="
                raise _unclear(columns, f"the {role}", option)
        return read(columns)


def _detect_layout(columns: ColumnRoles, options: Options) -> str:
    if columns.parent:
        return "parents"
    if options.path_column or (columns.path and not options.level_columns and not columns.levels):
        return "paths"
    if columns.levels:
        return "levels"
    if columns.id and is_prefixed(columns.cells(columns.id)):
        return "prefixes"
    remedy = 'parent_column= and id_column=, level_columns=, path_column=, or layout="prefixes"'
    raise _unclear(columns, "the layout", f"{remedy} and id_column=")


def _unclear(columns: ColumnRoles, what: str, remedy: str) -> FileError:
    header = listing(columns.header, 30)
    return FileError(
        f"not in an ontology's syntax, and as a table with the columns {header} "
        f"it does not show {what}.\nPass {remedy} (in a shell, with dashes: --id-column)."
    )
