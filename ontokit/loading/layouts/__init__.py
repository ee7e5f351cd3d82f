"""Reading a hierarchy from a table or plain text: detecting its layout, and making a draft."""

import re
from collections.abc import Sequence
from unicodedata import normalize

import pandas as pd

from ontokit.errors import FileError
from ontokit.io.encoding import decode, preview
from ontokit.io.table_formats import is_binary_table
from ontokit.io.table_formats.header import SAMPLE_ROWS
from ontokit.io.tables.reading import parse_table
from ontokit.loading.content import HEAD_BYTES
from ontokit.loading.layouts.columns import ColumnRoles, is_header, named_columns
from ontokit.loading.layouts.edges import (
    arrows_as_tabs,
    check_last_line,
    edge_ends,
    from_edges,
    is_spaced,
    with_tabs,
    without_comments,
)
from ontokit.loading.layouts.headerless import (
    NUMBERED_PAIR,
    check_header,
    may_lack_header,
    with_first_row,
    without_header,
)
from ontokit.loading.layouts.indents import depth_column, from_indents, indent_column
from ontokit.loading.layouts.outlines import from_outline
from ontokit.loading.layouts.parents import from_parents
from ontokit.loading.layouts.path_lines import from_path_lines
from ontokit.loading.layouts.paths import ARROW, from_levels, from_path_column
from ontokit.loading.layouts.prefixes import from_prefixes, is_padded, is_prefixed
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
    "indents": (from_indents, [], ["level_columns", "same_label"]),
}
_SHARED_OPTIONS = ("layout", "id_column", "label_column")


def read_hierarchy_table(name: str, data: bytes, sheet: str | None, options: Options) -> Draft:
    """The draft of a table's hierarchy. Its first note says how the table was read."""
    wanted, skipped, comments = named_columns(options), list[int](), list[int]()
    is_text = not is_binary_table(data)
    if is_text and options.layout in (None, "parents") and set(wanted) <= set(NUMBERED_PAIR):
        with prefix_errors(name):
            has_arrow = ARROW.search(_head(data))
            if has_arrow and (tabbed := arrows_as_tabs(_text(name, data))):
                data = tabbed.encode()
    if is_text and not wanted:
        text = normalize("NFC", _text(name, data)).replace("\xa0", " ")
        for layout, read in (("indents", from_outline), ("paths", from_path_lines)):
            with prefix_errors(name):
                is_allowed = options.layout in (None, layout)
                if is_allowed and (draft := read(name, text, options, skipped)):
                    return _with_note(draft, skipped)
    may_be_pairs = is_text and not options.path_column and not options.level_columns
    may_be_pairs &= options.layout in (None, "parents", "prefixes")
    head = _head(data) if may_be_pairs else ""
    if may_be_pairs and is_spaced(head) and (len(wanted) != 1 or options.parent_column):
        with prefix_errors(name):
            tabbed = with_tabs(_text(name, data), comments)
        data = tabbed.encode() if tabbed else data
        head = _head(data)

    def parse(names: Sequence[str]) -> pd.DataFrame:
        test = None if wanted else is_header
        return parse_table(
            name, data, names, sheet=sheet, test=test, empty_rows="skip", skipped=skipped
        )

    frame = None
    if set(wanted) <= set(NUMBERED_PAIR) and may_lack_header(head):
        blanked: list[int] = []
        text = without_comments(_text(name, data), blanked)
        pairs = parse_table(name, text.encode(), test=any, empty_rows="skip")
        if (frame := without_header(pairs, is_sure=bool(wanted))) is not None:
            comments += blanked
            with prefix_errors(name):
                check_last_line(text)
    if frame is None and wanted:
        frame = with_first_row(name, parse, wanted, options)
    elif frame is None:
        check_header(name, frame := parse([]))
    with prefix_errors(name):
        return _with_note(read_frame(name, frame, options), sorted(skipped + comments))


def _text(name: str, data: bytes) -> str:
    return decode(name, data).replace("\r\n", "\n").replace("\r", "\n")


def _head(data: bytes) -> str:
    """The first lines of a file."""
    return "\n".join(re.split(r"\r\n?|\n", preview(data[:HEAD_BYTES]))[:SAMPLE_ROWS])


def read_frame(name: str, frame: pd.DataFrame, options: Options) -> Draft:
    """The draft of a table that is parsed already. The caller puts its name before any error."""
    if frame.empty:
        if frame.columns.empty:
            raise FileError("the table has no columns.")
        header = listing(frame.columns)
        raise FileError(f"line 1: {header} is no ontology, and as a table it has no rows.")
    columns = ColumnRoles(name, frame, options)
    if not (layout := options.layout or detect_layout(columns, options)):
        remedy = 'parent_column= and id_column=, level_columns=, path_column=, or layout="prefixes"'
        raise _unclear(columns, "the layout", f"{remedy} and id_column=")
    if layout == "parents" and not columns.parent and (ends := edge_ends(columns)):
        return from_edges(columns, *ends)
    if layout == "prefixes":
        columns.find_codes()
    read, roles, own_options = _LAYOUTS[layout]
    for role in roles:
        if not getattr(columns, role):
            option = "level_columns=" if role == "levels" else f"{role}_column="
            raise _unclear(columns, f"the {role}", option)
    warn_of_unused(name, options, layout, own_options)
    return read(columns)


def warn_of_unused(name: str, options: Options, layout: str, own_options: Sequence[str]) -> None:
    """Warn of each option for tables that a layout has no use for."""
    for option in TABLE_OPTIONS:
        if getattr(options, option) and option not in (*own_options, *_SHARED_OPTIONS):
            warn(f"{name}: {option}= is not used, as the table is read as {layout}.")


def _with_note(draft: Draft, skipped: list[int]) -> Draft:
    if skipped:
        count = plural(len(skipped), "line")
        draft.notes.append(f"Skipped {count} of titles or comments: {listing(skipped, 20)}.")
    return draft


def detect_layout(columns: ColumnRoles, options: Options) -> str | None:
    """The layout that the headers or the cells show, if any."""
    if columns.parent:
        return "parents"
    if options.path_column or (columns.path and not options.level_columns and not columns.levels):
        return "paths"
    if columns.levels:
        return "levels"
    if indent_column(columns):
        codes = columns.cells(columns.id)
        is_coded = all(c for c, label in zip(codes, columns.labels, strict=True) if label)
        return "prefixes" if is_coded and is_prefixed(codes) else "indents"
    if columns.header == NUMBERED_PAIR and edge_ends(columns):
        return "parents"
    columns.find_codes()
    if columns.id and (is_prefixed(codes := columns.cells(columns.id)) or is_padded(codes)):
        return "prefixes"
    if has_tree_numbers(columns):
        return "tree numbers"
    if depth_column(columns):
        return "indents"
    return "parents" if edge_ends(columns) else None


def _unclear(columns: ColumnRoles, what: str, remedy: str) -> FileError:
    header = listing(columns.header, 30)
    return FileError(
        f"not in an ontology's syntax, and as a table with the columns {header} "
        f"it does not show {what}.\nPass {remedy}. "
        "If it has no header, call its columns 'column 1', 'column 2' and so on."
    )
