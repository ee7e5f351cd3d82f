"""Where a command's results and messages go."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from ontokit.cli.spelling import as_flags
from ontokit.errors import OptionError
from ontokit.util.declarations import OptionGroup, option

if TYPE_CHECKING:
    import pandas as pd

output_option = partial(option, metavar="FILE", heading="Output")


def say(message: str) -> None:
    """Print a message on standard error, which keeps standard output for results."""
    print(as_flags(message), file=sys.stderr)


def check_paths(inputs: Iterable[str | None], outputs: Iterable[str | None]) -> None:
    """Refuse, before the work, an output that is unwritable, an input, or another output."""
    from ontokit.io.files import check_writable

    taken = {os.path.realpath(path) for path in inputs if path}
    for path in filter(None, outputs):
        if (target := str(check_writable(path))) in taken:
            raise OptionError(f"{path}: is named twice, and would be overwritten. Choose another.")
        taken.add(target)


class OutputOptions(OptionGroup, heading="Output"):
    """The options of a command whose result is a table."""

    output: str | None = option("Write to this file. Its extension sets the format.", "FILE")
    format: str | None = option(
        "Format to print in. Default: table on a terminal, csv in a pipe.",
        choices=("table", "csv", "tsv", "json"),
    )

    def check(self, *inputs: str | None) -> None:
        """Refuse, before the work, an output of unknown format or one that replaces an input."""
        from ontokit.io.tables import table_format

        if self.output and self.format:
            raise OptionError("--format is for printing. With --output, the extension decides.")
        if self.output:
            table_format(self.output)
        check_paths(inputs, [self.output])

    def send(self, frame: pd.DataFrame) -> None:
        """Write the table to the output file, or print it."""
        from ontokit.io.tables import print_table, write_table

        if self.output:
            write_table(frame, self.output)
        else:
            print_table(frame, self.format)
