"""Reading the large tables of a release, such as SNOMED CT's, by columns and in parts.

Publishers write them with tabs and no quoting, so a term may start with a quotation mark. A copy
with another delimiter, or with a quoted header, goes to the general CSV reader.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from ontokit.errors import FileError, OptionError
from ontokit.io.encoding import decode_lines
from ontokit.io.files import Stream
from ontokit.io.table_formats import TableRequest, detect_format
from ontokit.poset.draft import IS_A, relation_named
from ontokit.util.messages import listing, plural, prefix_errors, quote

if TYPE_CHECKING:
    from pandas import DataFrame

BATCH_LINES = 1 << 17
HEAD_BYTES = 1 << 12


class Cell(NamedTuple):
    """What a column's cells must be. ``number`` is the type of a column of whole numbers."""

    pattern: str = ""
    meaning: str = ""
    number: str = ""


TEXT = Cell()


def header_of(stream: Stream, signatures: Iterable[Collection[str]]) -> list[str]:
    """The column names in lower case, if one of the first lines has all those of a signature."""
    rows = [_names(line.decode("ascii", "ignore")) for line in _head(stream).splitlines()[:10]]
    return next((row for names in signatures for row in rows if set(names) <= set(row)), [])


def _head(stream: Stream) -> bytes:
    """The first bytes, in which an ASCII header is legible even if the file is UTF-16."""
    return stream.peek(HEAD_BYTES)[:HEAD_BYTES].replace(b"\0", b"")


def _names(line: str) -> list[str]:
    return [name.strip('"\ufeff \r\n').lower() for name in re.split("[\t,;|]", line)]


def read_columns(
    name: str, stream: Stream, columns: Mapping[str, Cell], last_cell: str = ""
) -> Iterator[DataFrame]:
    """These columns of a table, checked and in parts. The header may have them in any case.

    A last line with no line end counts as cut short unless it ends in the pattern ``last_cell``.
    """
    import pyarrow as pa

    wanted = [column.lower() for column in columns]
    with prefix_errors(name):
        head = _head(stream)
        if not (header := header_of(stream, [wanted])):
            raise FileError(f"expected a header with {listing(columns, 10)}.")
        if re.search(rf"(?i)\b{wanted[0]} *\t".encode(), head):
            parts = _tabbed_parts(stream, header, wanted, last_cell)
        else:
            parts = _quoted_parts(name, stream, wanted)
        for lines, texts in parts:
            pairs = zip(columns.items(), texts, strict=True)
            yield pa.table({c: _checked(c, cell, t, lines) for (c, cell), t in pairs}).to_pandas()


def _tabbed_parts(
    stream: Stream, header: list[str], wanted: list[str], last_cell: str
) -> Iterator[tuple[Any, list[Any]]]:
    """The line numbers and the wanted columns of each batch of lines."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.compute as pc

    lines, width = decode_lines(stream), max(i for i, name in enumerate(header, 1) if name)
    done = next((i for i, line in enumerate(lines, 1) if _names(line) == header), 0)
    if not done:
        raise FileError("the header is damaged.")
    no_row = rf"(?i)^([\s\x1a]*$|\x{{feff}}?{re.escape(header[0])}\t)"  # Or the header again.
    while batch := list(islice(lines, BATCH_LINES)):
        texts = pa.array(batch, pa.large_string())
        is_row = pc.invert(pc.match_substring_regex(texts, no_row))
        numbers = np.flatnonzero(is_row) + done + 1
        rows = pc.split_pattern(texts.filter(is_row), "\t")
        for index in np.flatnonzero(pc.not_equal(pc.list_value_length(rows), width)).tolist():
            cells = rows[index].as_py()
            if len(cells) < width or "".join(cells[width:]).strip():
                problem = f"{plural(len(cells), 'cell')}, but the header has {width}"
                hint = " The file may be cut short." if len(cells) < width else ""
                raise FileError(f"line {numbers[index]:,}: {problem}.{hint}")
        done += len(batch)
        if is_row[-1].as_py() and not re.search(rf"(\n|{last_cell}\s*)\Z", batch[-1]):
            raise FileError(f"line {done:,}: the file stops in mid-row. It may be cut short.")
        chosen = (pc.list_element(rows, header.index(name)) for name in wanted)
        yield numbers, [_unquoted(pc.utf8_trim_whitespace(column)) for column in chosen]


def _unquoted(texts: Any) -> Any:
    """Undo the quoting that pandas and Excel give a cell that has quotation marks of its own."""
    import pyarrow.compute as pc

    if not pc.any(pc.starts_with(texts, '"')).as_py():
        return texts
    is_quoted = pc.match_substring_regex(texts, '^"[^"]*(""[^"]*)+"$')
    inside = pc.replace_substring(pc.utf8_slice_codeunits(texts, 1, -1), '""', '"')
    return pc.if_else(is_quoted, inside, texts)


def _quoted_parts(name: str, stream: Stream, wanted: list[str]) -> Iterator[tuple[Any, list[Any]]]:
    import pyarrow as pa

    def is_header(row: list[str]) -> bool:
        return set(wanted) <= {cell.strip().lower() for cell in row}

    def choose(names: list[str]) -> list[int]:
        if not is_header(names):
            raise FileError("the header is damaged.")
        return [[name.strip().lower() for name in names].index(each) for each in wanted]

    head, read_parts = stream.peek(HEAD_BYTES), detect_format(b"").read_parts
    assert read_parts
    for part in read_parts(head, stream, TableRequest(name, choose, is_header, "skip", None, [])):
        texts = (pa.array(column, pa.large_string()) for _, column in part.items())
        yield part.index, [column.fill_null("") for column in texts]


def _checked(name: str, cell: Cell, texts: Any, lines: Any) -> Any:
    import pyarrow.compute as pc

    if not cell.pattern:
        return texts
    wrong = pc.index(pc.match_substring_regex(texts, f"^(?:{cell.pattern})$"), False).as_py()
    if wrong >= 0:
        problem = f"{name} is {quote(texts[wrong].as_py())}, not {cell.meaning}"
        raise FileError(f"line {lines[wrong]:,}: {problem}.")
    if cell.number and pc.any(pc.ends_with(texts, ".0")).as_py():  # Once stored as floats.
        texts = pc.replace_substring(texts, ".0", "")
    return pc.cast(texts, cell.number) if cell.number else texts


def joined(parts: list[DataFrame], columns: Mapping[str, Cell]) -> DataFrame:
    """The parts of a table as one, which has its columns even if there are no parts."""
    import pandas as pd

    if parts := [part for part in parts if len(part)]:
        return pd.concat(parts, ignore_index=True)
    return pd.DataFrame({c: pd.Series(dtype=cell.number or str) for c, cell in columns.items()})


def rows_among(
    ids: Any, rows: DataFrame, columns: list[str], what: str, notes: list[str]
) -> DataFrame:
    """The rows whose ``columns`` hold only these ids. The others are noted."""
    known = rows[columns].assign(**{column: rows[column].isin(ids) for column in columns})
    kept = known.all(axis=1)
    if lost := int((~kept).sum()):
        first = rows[columns][~kept].head(100).to_numpy()[~known[~kept].head(100).to_numpy()]
        examples = ", ".join(map(str, list(dict.fromkeys(first.tolist()))[:3]))
        notes.append(
            f"Left out {lost:,} of {plural(len(rows), 'row')} of {what} that name absent "
            f"concepts, such as {examples}."
        )
    return rows[kept]


def relation_key(name: object) -> str:
    """A relation's name without case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", str(name).casefold())


def chosen_relations(asked: Iterable[str], names: Mapping[Any, str]) -> dict[str, Any]:
    """The relation that each name in ``relations=`` means, given the source's ids and names."""
    chosen = {}
    for name in (name for name in asked if relation_named(name) != IS_A):
        found = [
            id_
            for id_, label in names.items()
            if relation_key(name) in map(relation_key, (id_, label))
        ]
        if len(found) != 1:
            choices = listing(sorted(names.values()), 20) or "its relations, and it has none"
            raise OptionError(f"relations: {quote(name)} must name one of {choices}.")
        chosen[name] = found[0]
    return chosen
