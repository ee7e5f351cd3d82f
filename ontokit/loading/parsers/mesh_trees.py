"""MeSH's tree files, such as mtrees2025.bin, whose lines are ``Breast;A01.236``."""

from ontokit.errors import FileError
from ontokit.loading.options import TABLE_OPTIONS
from ontokit.loading.parsers import PARSERS, Content, Parser, TripleSink
from ontokit.loading.tree_places import TREE_NUMBER, add_places
from ontokit.poset.draft import Draft
from ontokit.util.messages import quote


def _fields(line: str) -> tuple[str, str]:
    """A line's heading and tree number. A spreadsheet may have added quotes and empty cells."""
    heading, _, number = line.rstrip("; \t").rpartition(";")
    return heading.strip().strip('"'), number.strip().strip('"')


def _matches(content: Content) -> bool:
    """The first lines are places, of which one is below another. An edge list repeats parents."""
    lines = content.head.decode(errors="replace").splitlines()[:100]
    rows = [_fields(line) for line in lines if line.strip("; \t")]
    numbers = {
        number
        for heading, number in rows
        if TREE_NUMBER.fullmatch(number) and ";" not in heading and not TREE_NUMBER.match(heading)
    }
    is_regular = bool(rows) and rows[0][1] in numbers and 3 * len(numbers) >= 2 * len(rows)
    return is_regular and any("." in number for number in numbers)


def _read(content: Content, sink: TripleSink) -> None:
    if given := [option for option in TABLE_OPTIONS if getattr(sink.options, option)]:
        raise FileError(f"{given[0]}= is for tables.")  # The caller then reads it as a table.
    draft, places = Draft(), []
    first = content.data.count(b"\n", 0, content.start) + 1
    for line_number, raw in enumerate(content.data[content.start :].splitlines(), first):
        if (line := raw.decode(errors="replace")).strip("; \t"):
            heading, number = _fields(line)
            if not heading:
                problem = f"expected a heading, a semicolon and a tree number, not {quote(line)}"
                raise FileError(f"line {line_number:,}: {problem}. The file may be cut short.")
            draft.labels[iri := draft.declare(heading)] = heading
            places.append((line_number, iri, number))
    add_places(draft, places, "line {:,}".format)
    sink.add_draft(draft)


PARSERS.register(Parser("MeSH trees", (), _matches, _read))
