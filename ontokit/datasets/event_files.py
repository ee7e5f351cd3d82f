"""Reading a MIMIC table of events through DuckDB, which scans the file without loading it."""

import csv
import glob
import re
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from ontokit.errors import FileError
from ontokit.io.columns import positions_of
from ontokit.io.compression import open_single_file, unpack
from ontokit.io.files import open_file
from ontokit.io.tables.reading import table_parts
from ontokit.util.messages import prefix_errors
from ontokit.util.progress import PROGRESS_DELAY, progress

# Of the first line that DuckDB rejects: whether the table reader may cope with it. A line of one
# cell may be a comment or a footer.
_IS_REPAIRABLE = """
    SELECT error_type IN ('INVALID ENCODING', 'INVALID STATE')
        OR (error_type = 'MISSING COLUMNS' AND column_idx = 1)
    FROM reject_errors ORDER BY scan_id DESC, line, column_idx LIMIT 1
"""


class _NeedsRewritingError(Exception):
    """DuckDB cannot read the file as it is, but ontokit's table reader may."""


def scan(db: DuckDBPyConnection, path: Path, work: Callable[[list[str]], None]) -> None:
    """Create the view ``events`` over a file, and call ``work`` with its column names.

    A file that DuckDB cannot read, such as one in UTF-16, is first rewritten as plain CSV.
    DuckDB's errors become FileError.
    """
    try:
        _scan(db, path, path, work)
    except _NeedsRewritingError:
        with tempfile.TemporaryDirectory() as scratch, open_single_file(path) as stream:
            plain = Path(scratch, "events.csv")
            for number, part in enumerate(table_parts(str(path), stream, ["itemid"], only=False)):
                part.to_csv(plain, mode="a", header=not number, index=False)
            _scan(db, plain, path, work)


def _scan(
    db: DuckDBPyConnection, path: Path, original: Path, work: Callable[[list[str]], None]
) -> None:
    """``path`` is the user's file, ``original``, or a rewritten copy of it."""
    with open_file(path) as stream:
        is_gzip = stream.peek(2).startswith(b"\x1f\x8b")
        member = next(unpack(str(original), stream), ("", stream))[1]
        head = member.read(1 << 16)
        if member is not stream and not is_gzip:
            raise _NeedsRewritingError
    name, stop = glob.escape(str(path)), threading.Event()
    read_csv = None if head.startswith(b"PAR1") else _csv_reader(db, name, head, is_gzip)
    with ThreadPoolExecutor(1) as pool, prefix_errors(original):
        # DuckDB does not notice that a gzip file is cut short, so a thread checks it meanwhile.
        gzip_check = pool.submit(_check_gzip, path, stop, is_gzip)
        try:
            relation = read_csv() if read_csv else db.read_parquet(name)
            relation.create_view("events")
            work(relation.columns)
            gzip_check.result()
        except duckdb.Error as error:
            gzip_check.result()
            if read_csv and path == original and _is_repairable(db, read_csv):
                raise _NeedsRewritingError from None
            raise FileError(_summary(error)) from None
        finally:
            stop.set()


def _csv_reader(
    db: DuckDBPyConnection, name: str, head: bytes, is_gzip: bool
) -> Callable[..., DuckDBPyRelation]:
    """DuckDB's ``read_csv``, with the dialect and the columns that the file's first line shows."""
    first = head.decode("utf-8-sig", "replace").partition("\n")[0].removesuffix("\r")
    if "\0" in first or "\r" in first:  # UTF-16, or the line ends of old Macs.
        raise _NeedsRewritingError
    delimiter = max(",;\t|", key=first.count)
    header = [cell.strip() for cell in next(csv.reader([first], delimiter=delimiter), [])]
    if len(positions_of(header, "itemid")) != 1:
        raise _NeedsRewritingError
    columns = {cell or f"column {n}": "VARCHAR" for n, cell in enumerate(header)}
    read = partial(db.read_csv, name, header=True, columns=columns, auto_detect=False)
    compression = "gzip" if is_gzip else "none"
    return partial(read, sep=delimiter, quotechar='"', escapechar='"', compression=compression)


def _is_repairable(db: DuckDBPyConnection, read_csv: Callable[..., DuckDBPyRelation]) -> bool:
    """Whether DuckDB failed on the file's encoding or layout, which rewriting it can repair."""
    try:
        read_csv(store_rejects=True, rejects_limit=100).aggregate("count(COLUMNS(*))").fetchall()
    except duckdb.InvalidInputException:  # DuckDB cannot even split it into lines.
        return True
    return db.execute(_IS_REPAIRABLE).fetchall() == [(True,)]


def _summary(error: duckdb.Error) -> str:
    """The start of DuckDB's message, without its advice, the SQL or the rejected line."""
    lines = re.sub(r"^\w[\w ]* Error: ", "", str(error)).splitlines()[:4]
    kept = [line for line in lines if line.strip(" ^") and not re.match("Orig|Poss|LINE", line)]
    return " ".join(kept[:2])


def _check_gzip(path: Path, stop: threading.Event, is_gzip: bool) -> None:
    """Decompress a gzip file and discard the data, in order to raise an error if it is damaged."""
    size = path.stat().st_size
    with open_file(path) as raw, progress(f"Scanning {path.name}", size, PROGRESS_DELAY) as advance:
        stream, done = next(unpack("gzip", raw))[1], 0
        while is_gzip and not stop.is_set() and stream.read(1 << 22):
            advance(raw.tell() - done)
            done = raw.tell()
