"""The commands ``check`` and ``diff``."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import typer

from ontokit.cli.link import RESTORE_ZEROS
from ontokit.cli.output import OutputOptions, say
from ontokit.cli.source import SourceOptions
from ontokit.errors import OptionError
from ontokit.util.declarations import argument, option
from ontokit.util.messages import plural, prefix_errors

HAS_DEFECTS = 3  # A failure to run exits with 1, and a wrong command line with 2.


def check(
    source: SourceOptions,
    out: OutputOptions,
    fail_on: str = option(
        f"The least severity that gives exit status {HAS_DEFECTS}.",
        default="error",
        choices=("error", "warning", "never"),
    ),
    ignore: Sequence[str] = option("Leave out this kind, such as duplicate_label.", "KIND"),
) -> None:
    """List every defect of a hierarchy, with an exit status for CI.

    Errors are cycles, self-loops, parents that are undeclared or obsolete, and breaches of SKOS's
    integrity conditions. Warnings are orphans, duplicate or missing labels and redundant edges.

    The exit status is 0 if the source passes, 3 if it does not, and 1 or 2 if the check cannot run.

    Examples:
      ontokit check thesaurus.ttl
      ontokit check hp.obo --fail-on warning --ignore redundant_edge -o findings.csv
    """
    from ontokit.audit import defects

    out.check(source.source, *source.also)
    found = defects.check([source.source, *source.also], ignore=ignore, **source.options)
    out.send(found)
    errors = int((found["severity"] == "error").sum())
    counts = f"{plural(errors, 'error')} and {plural(len(found) - errors, 'warning')}"
    say(f"Found {counts}{_tally(found['kind'])}.")
    if {"error": errors, "warning": len(found), "never": 0}[fail_on]:
        raise typer.Exit(HAS_DEFECTS)


class _OldRelease(SourceOptions):
    """SOURCE under the name OLD. --also is left out, as it would not say which release it is of."""

    declarations = {n: d for n, d in SourceOptions.declarations.items() if n != "also"}  # noqa: RUF012
    declarations["source"] = replace(declarations["source"], metavar="OLD")

    def __init__(self, source: str, **flags: object) -> None:
        super().__init__(source, (), **flags)


def diff(
    old: _OldRelease,
    out: OutputOptions,
    new: str = argument("The later release. The options of the source apply to both.", "NEW"),
    table: str | None = argument("Table of codes, such as a CSV file.", "TABLE"),
    column: Sequence[str] = option("TABLE's column of codes. For several, write a,b or dx1..dx9."),
    restore_zeros: bool = RESTORE_ZEROS,
) -> None:
    """List what changed between two releases, or which of your codes that touches.

    A concept is added, removed, renamed, moved, recoded, obsoleted, replaced, merged or split.
    With TABLE, the output has each of its codes that changed or has other ancestors now, with its
    number of rows.

    Examples:
      ontokit diff hp-2024.obo hp-2025.obo -o changes.csv
      ontokit diff icd10cm tabular-2027.xml diagnoses.csv -c icd_code
    """
    from ontokit.audit import releases
    from ontokit.io.columns import find_columns
    from ontokit.io.tables import read_table
    from ontokit.linking.versions import warn_of_versions

    if table and not column:
        raise OptionError("Name the column of codes with --column.")
    if not table and (column or restore_zeros):
        raise OptionError("--column and --restore-zeros need a TABLE, after OLD and NEW.")
    out.check(old.source, new, table)
    frame = read_table(table, column) if table else None
    both = old.load(), old.load(new)
    if frame is None:
        found = releases.diff(*both)
        summary = plural(len(found), "change")
    else:
        with prefix_errors(table):
            names = find_columns(frame.columns, column)
            warn_of_versions(frame, names)
            found = releases.diff(*both, frame[names], restore_zeros=restore_zeros)
        summary = f"changes to {plural(found['code'].nunique(), 'code')}"
    out.send(found)
    say(f"Found {summary}{_tally(found['change'])}.")


def _tally(kinds: Iterable[str]) -> str:
    counts = ", ".join(f"{count:,} {kind}" for kind, count in Counter(kinds).items())
    return counts and f": {counts}"
