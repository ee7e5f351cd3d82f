"""CSV and its kin, as people save them. Every cell is text."""

from __future__ import annotations

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from operator import itemgetter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ontokit.errors import FileError
from ontokit.io.encoding import encoding_of
from ontokit.io.files import Stream
from ontokit.io.tables.header import (
    SAMPLE_ROWS,
    EmptyRows,
    HeaderTest,
    column_names,
    find_header,
    trimmed,
    warn_of_empty_rows,
)
from ontokit.util.messages import quote, warn

SEPARATORS = ",\t;|"
BATCH_ROWS = 4096
MAX_CELL = 1 << 27

_RULE = re.compile(r"[-=_*+:~` ]{3,}")


class _QuoteError(FileError):
    pass


def read_delimited(
    name: str,
    data: bytes,
    test: HeaderTest | None,
    choose: Callable[[list[str]], list[int]],
    empty_rows: EmptyRows,
) -> pd.DataFrame:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    try:
        separator, skip = _dialect(data, test)
        try:
            return _Parser(name, data, separator, csv.QUOTE_MINIMAL).read(skip, choose, empty_rows)
        except _QuoteError as error:
            if separator != "\t":
                raise FileError(str(error)) from None
            # Many TSV files use no quoting, so a cell may begin with a quotation mark.
            return _Parser(name, data, separator, csv.QUOTE_NONE).read(skip, choose, empty_rows)
    except UnicodeError as error:
        raise FileError(f"starts as UTF-16, but is cut short or damaged ({error}).") from None


def delimited_parts(
    name: str,
    head: bytes,
    whole: Stream,
    test: HeaderTest,
    choose: Callable[[list[str]], list[int]],
) -> Iterator[pd.DataFrame]:
    """A stream in parts. ``head`` is a copy of its start, which decides the dialect."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    try:
        separator, skip = _dialect(head, test)
        is_unquoted = separator == "\t" and re.search(rb'(\t|\n)"[^"\t\n]*"[^"\t\r\n]', head)
        parser = _Parser(
            name, head, separator, csv.QUOTE_NONE if is_unquoted else csv.QUOTE_MINIMAL
        )
        yield from parser.parts(_lines(head, whole), skip, choose, "skip", BATCH_ROWS)
    except UnicodeError as error:
        raise FileError(f"starts as UTF-16, but is cut short or damaged ({error}).") from None


def _lines(data: bytes, whole: Stream | None = None) -> Iterator[str]:
    for line in io.TextIOWrapper(whole or io.BytesIO(data), *encoding_of(data[:4])):
        yield line.rstrip(" \n\x1a") + "\n"


def _dialect(data: bytes, test: HeaderTest | None) -> tuple[str, int]:
    """The separator, and the number of lines above the header."""
    lines = list(islice(_lines(data), SAMPLE_ROWS))
    if not any(line.strip() for line in lines):
        raise FileError("the file is empty.")
    if "\0" in lines[0] or data.startswith(b"\xd0\xcf\x11\xe0"):
        raise FileError("not a table that ontokit reads. Save it as CSV, TSV, xlsx or Parquet.")
    separators = SEPARATORS
    if declared := re.fullmatch(r'"?sep=(.)"?\n', lines[0]):  # Excel's way to name it.
        separators, lines[0] = declared[1], "\n"

    def trial(separator: str) -> tuple[tuple[bool, int, int], str, int]:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows, starts = [], [0]
        for row in reader:
            rows.append(row)
            starts.append(reader.line_num)
        place, passed = find_header(rows, test)
        width = len(rows[place])
        agreeing = Counter(map(len, rows[place:]))[width] if width > 1 else 0
        return (passed, agreeing, width), separator, starts[place]

    return max(map(trial, separators), key=itemgetter(0))[1:]


class _Parser:
    def __init__(self, name: str, data: bytes, separator: str, quoting: int) -> None:
        self.name, self.data, self.separator, self.quoting = name, data, separator, quoting
        self.header: list[str] = []
        self.width = 0
        self.short_lines: list[int] = []
        self.empty_lines: list[int] = []
        self.keep_empty = False

    def read(
        self, skip: int, choose: Callable[[list[str]], list[int]], empty_rows: EmptyRows
    ) -> pd.DataFrame:
        return next(self.parts(_lines(self.data), skip, choose, empty_rows, math.inf))

    def parts(
        self,
        text: Iterator[str],
        skip: int,
        choose: Callable[[list[str]], list[int]],
        empty_rows: EmptyRows,
        size: float,
    ) -> Iterator[pd.DataFrame]:
        """Tables of about ``size`` rows."""
        batches = self._batches(text, skip)
        (first, *rest), numbers = next(batches)
        self.header, names = trimmed(first), column_names(first, len(first))
        self.width = len(first)  # With any unnamed columns at the end.
        places = choose(names)
        self.keep_empty = empty_rows == "keep" and len(places) >= len(self.header)
        chunks: list[list[pa.Array]] = [[] for _ in places]
        lines: list[int] = []
        batch: tuple[list[list[str]], list[int]] | None = rest, numbers[1:]
        while batch:
            rows, numbers = self._data_rows(*batch)
            lines += numbers
            for place, chunk in zip(places, chunks, strict=True):
                chunk.append(pa.array(list(map(itemgetter(place), rows)), pa.large_string()))
            batch = next(batches, None)
            if batch and len(lines) >= size:
                yield self._frame(names, places, chunks, lines)
                chunks, lines = [[] for _ in places], []
        self._report_short_lines(lines)
        warn_of_empty_rows(self.name, "line", self.empty_lines, lines, empty_rows)
        yield self._frame(names, places, chunks, lines)

    def _frame(
        self, names: list[str], places: list[int], chunks: list[list[pa.Array]], lines: list[int]
    ) -> pd.DataFrame:
        columns = {
            place: pd.arrays.ArrowStringArray(cells)
            for place, cells in zip(places, map(_clean, chunks), strict=True)
            if place < len(self.header) or cells.null_count < len(cells)
        }
        frame = pd.DataFrame(columns)
        frame.columns = pd.Index([names[place] for place in columns])
        frame.index = pd.Index(np.array(lines, np.int64), name="line")
        return frame

    def _batches(
        self, text: Iterator[str], skip: int
    ) -> Iterator[tuple[list[list[str]], list[int]]]:
        """Rows, with the line on which each starts."""
        reader = csv.reader(
            islice(text, skip, None),
            delimiter=self.separator,
            quoting=self.quoting,  # type: ignore[arg-type]
            skipinitialspace=True,
            strict=True,
        )
        while True:
            rows, starts = [], [skip + reader.line_num + 1]
            try:
                for row in islice(reader, BATCH_ROWS):
                    rows.append(row)
                    starts.append(skip + reader.line_num + 1)
            except csv.Error as error:
                raise _QuoteError(
                    f"line {starts[-1]}: a quoted cell is not closed properly ({error}). "
                    'Close it, and write a quotation mark inside a cell as "".'
                ) from None
            if not rows:
                return
            yield rows, starts[:-1]

    def _data_rows(
        self, rows: list[list[str]], lines: list[int]
    ) -> tuple[list[list[str]], list[int]]:
        width, first_name = self.width, self.header[0] if self.header else ""
        kept, numbers = [], []
        for row, line in zip(rows, lines, strict=True):
            is_plain = len(row) == width and row[0][:1].isalnum() and row[0] != first_name
            if is_plain or self._mend(row, line):
                kept.append(row)
                numbers.append(line)
        return kept, numbers

    def _mend(self, row: list[str], line: int) -> bool:
        """Pad a row to the header's width. False if it holds no data."""
        width, cells = len(self.header), trimmed(row)
        # A quoted empty cell is how a lone column writes "missing".
        if not cells and len(row) >= max(width, 1) and (self.keep_empty or width == 1):
            return True
        if all(_RULE.fullmatch(cell) for cell in cells) or cells == self.header:
            if max(len(row), 1) >= width and cells != self.header:
                self.empty_lines.append(line)
            return False
        if len(row) < width and cells[0].startswith("#"):
            return False
        if len(cells) > width and len(row) > self.width:
            raise FileError(
                f"line {line}: {len(cells)} cells, but the header has {width}. "
                f"Put quotes round any cell that holds {quote(self.separator)}."
            )
        if len(row) < width:
            self.short_lines.append(line)
        row += [""] * (self.width - len(row))
        return True

    def _report_short_lines(self, lines: list[int]) -> None:
        if not self.short_lines:
            return
        has_final_newline = self.data.rstrip(b"\0").endswith((b"\n", b"\r"))
        if self.short_lines == lines[-1:] and len(lines) > 1 and not has_final_newline:
            raise FileError(
                f"line {lines[-1]}: the file stops in mid-row. It may have been cut short."
            )
        warn(
            f"{self.name}: line {self.short_lines[0]} has fewer cells than the header "
            f"({len(self.short_lines):,} in all). The last cells are taken as empty."
        )


def _clean(chunks: list[pa.Array]) -> pa.ChunkedArray:
    """Trim cells, make the empty ones missing, and undo what guards text in spreadsheets."""
    column = pc.utf8_trim_whitespace(pa.chunked_array(chunks))
    if pc.any(pc.or_(pc.starts_with(column, "'"), pc.starts_with(column, '="'))).as_py():
        column = pc.replace_substring_regex(column, r'^="([^"]*)"$', r"\1")
        column = pc.replace_substring_regex(column, r"^'('*[-=+@])", r"\1")
    return pc.if_else(pc.equal(column, ""), None, column)
