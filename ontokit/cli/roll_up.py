"""The command ``roll-up``."""

from collections.abc import Sequence
from typing import Any

from ontokit.cli.link import ON_UNMATCHED, OVERRIDES, RESTORE_ZEROS
from ontokit.cli.output import OutputOptions, say
from ontokit.cli.source import SourceOptions, VersionOptions
from ontokit.errors import OptionError
from ontokit.util.declarations import argument, option
from ontokit.util.messages import collect_warnings, plural, prefix_errors


def roll_up(
    source: SourceOptions,
    versions: VersionOptions,
    out: OutputOptions,
    table: str = argument("Table of codes or titles, such as a CSV file.", "TABLE"),
    column: Sequence[str] = option("Column of codes. For several, write a,b or dx01..dx15."),
    to: str | None = option("Roll up to this named level, such as chapter, or depth.", "LEVEL"),
    branch: Sequence[str] = option("Roll up to this concept, range or wildcard.", "CODES"),
    branch_file: str | None = option("A file with a --branch on each line, or a slim.", "FILE"),
    several: str = option(
        "For a code in several branches: take the first, with or without a warning, or all.",
        default="warn",
        choices=("warn", "first", "all"),
    ),
    under: Sequence[str] = option("Flag the rows under this concept, range or wildcard.", "CODES"),
    count: bool = option("Print the number of rows in each branch, and not the rows."),
    group_by: str | None = option("With --count, also count this column's values, as patients."),
    on_unmatched: str = option(
        "What to do with a code that matches no concept.", default="error", choices=ON_UNMATCHED
    ),
    restore_zeros: bool = RESTORE_ZEROS,
    overrides: str | None = OVERRIDES,
) -> None:
    """Roll codes up to chapters or other branches, flag them, or count them.

    The output has every row of TABLE, with its branch and the branch's label. --under adds a
    column that is 1 or 0. With several columns, a row has the codes of all of them. With mixed
    versions, write 9=V42.x for codes that fit several versions.

    Examples:
      ontokit roll-up icd9cm examples/diagnoses.csv -c icd9_code --to chapter
      ontokit roll-up icd9cm dx.csv -c code --under 428.x --under 410-414
      ontokit roll-up icd9cm dx.csv -c code --to block --count --group-by stay
    """
    from ontokit.io.columns import find_columns, joined, keys_of
    from ontokit.io.tables import find_column, read_table
    from ontokit.linking.review_sheet import read_sheet
    from ontokit.linking.versions import warn_of_versions
    from ontokit.mixed_versions import CodeColumn

    if not column:
        raise OptionError("Name the column of codes with --column.")
    has_list = bool(branch or branch_file)
    if to is not None and has_list:
        raise OptionError("Give --to, or else --branch and --branch-file.")
    if to is None and not (has_list or under or count):
        raise OptionError("Give --to, --branch, --under or --count.")
    if count and (under or several != "warn"):
        raise OptionError("--count takes no --under or --several. Name branches with --branch.")
    if group_by and not count:
        raise OptionError("--group-by needs --count.")
    out.check(source.source, table, branch_file, overrides)
    target: Any = int(to) if to and to.isdecimal() else to
    if has_list:
        target = [*branch, *(_branches_in(branch_file) if branch_file else ())]

    posets = versions.posets(source)
    hierarchy: Any = posets or source.load()
    hierarchies: Any = posets or {None: hierarchy.poset}
    choices = read_sheet(overrides, hierarchies).records()
    needed = [*column, *([group_by] if group_by else []), *([versions.column] if posets else [])]
    frame = read_table(table, needed)
    with prefix_errors(table):
        marks = frame[find_column(frame.columns, versions.column)] if posets else None
        names = find_columns(frame.columns, column)
        if marks is None:
            warn_of_versions(frame, names)
        else:  # A glob such as icd* takes in the column of versions.
            names = [name for name in names if name != marks.name]
        groups = keys_of(frame[find_column(frame.columns, group_by)]) if group_by else None
        codes = CodeColumn(
            hierarchy,
            frame[names],
            marks,
            map_to=versions.map_to,
            on_unmatched=on_unmatched,
            restore_zeros=restore_zeros,
            overrides=choices,
        )
    if count:
        out.send(codes.count(target, groups))
        return
    added, summary = {}, []
    if target is not None:
        name = target if isinstance(target, str) else "branch"
        added[name] = found = codes.roll_up(target, several=several)
        with collect_warnings():  # They were given just above.
            added[f"{name}_label"] = codes.roll_up(target, several=several, labels=True)
        number = found.map(bool).sum() if several == "all" else found.count()
        summary.append(f"Rolled up {number:,} of {plural(len(frame), 'row')}.")
    if under:
        added["under"] = codes.under(under).astype(int)
        summary.append(f"Flagged {added['under'].sum():,} of {plural(len(frame), 'row')}.")
    out.send(joined(frame, added))
    say(" ".join(summary))


def _branches_in(path: str) -> list[Any]:
    """The ontology in a slim's file, or the lines of any other."""
    from ontokit.io.encoding import read_text
    from ontokit.loading.sources import has_ontology_extension
    from ontokit.ontology import load

    if has_ontology_extension(path):
        return [load(path)]
    return [line.strip() for line in read_text(path).splitlines() if line.strip()]
