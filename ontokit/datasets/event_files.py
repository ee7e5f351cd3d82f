"""A file of events as a view in DuckDB."""

from __future__ import annotations

import csv
import glob
import re
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb

from ontokit.errors import FileError
from ontokit.io.compression import open_single_file, unpack
from ontokit.io.files import open_file
from ontokit.io.tables.columns import places_of
from ontokit.io.tables.reading import table_parts
from ontokit.util.messages import prefix_errors
from ontokit.util.progress import PROGRESS_DELAY, progress

_ODD = re.compile(
    "Invalid unicode|Expected Number of Columns: \\d+ Found: 1\\b|state machine|new ?line"
)


class _OddFileError(Exception):
    """DuckDB cannot read the file as it is, though the reader of tables may."""


def scan(db: duckdb.DuckDBPyConnection, path: Path, work: Callable[[list[str]], None]) -> None:
    """Make the view ``events``, and call ``work`` with its header. DuckDB's errors become ours."""
    try:
        _scan(db, path, path, work)
    except _OddFileError:
        with tempfile.TemporaryDirectory() as scratch, open_single_file(path) as stream:
            plain = Path(scratch, "events.csv")
            for number, part in enumerate(table_parts(str(path), stream, ["itemid"], only=False)):
                part.to_csv(plain, mode="a", header=not number, index=False)
            _scan(db, plain, path, work)


def _scan(
    db: duckdb.DuckDBPyConnection, path: Path, shown: Path, work: Callable[[list[str]], None]
) -> None:
    with open_file(path) as stream:
        is_gzip = stream.peek(2).startswith(b"\x1f\x8b")
        member = next(unpack(str(shown), stream), ("", stream))[1]
        head = member.read(1 << 16)
        if member is not stream and not is_gzip:
            raise _OddFileError
    name, stop = glob.escape(str(path)), threading.Event()
    with ThreadPoolExecutor(1) as pool, prefix_errors(shown):
        # DuckDB takes a gzip file that is cut short for a whole one, so it is also read through.
        whole = pool.submit(_read_through, path, stop) if is_gzip else None
        try:
            is_parquet = head.startswith(b"PAR1")
            relation = db.read_parquet(name) if is_parquet else _delimited(db, name, head, is_gzip)
            relation.create_view("events")
            work(relation.columns)
            if whole:
                whole.result()
        except duckdb.Error as error:
            if path == shown and _ODD.search(str(error)):
                raise _OddFileError from None
            if whole and re.search("(?i)gzip|csv error", str(error)):
                whole.result()
            lines = re.sub(r"^\w[\w ]* Error: ", "", str(error)).splitlines()[:4]
            told = [
                line
                for line in lines
                if line.strip(" ^") and not line.startswith(("Orig", "Poss", "LINE"))
            ]
            raise FileError(" ".join(told[:2])) from None
        finally:
            stop.set()


def _delimited(
    db: duckdb.DuckDBPyConnection, name: str, head: bytes, is_gzip: bool
) -> duckdb.DuckDBPyRelation:
    first = head.decode("utf-8-sig", "replace").partition("\n")[0].removesuffix("\r")
    if "\0" in first or "\r" in first:
        raise _OddFileError
    separator = max(",;\t|", key=first.count)
    header = [cell.strip() for cell in next(csv.reader([first], delimiter=separator), [])]
    if len(places_of(header, "itemid")) != 1:
        raise _OddFileError
    return db.read_csv(
        name,
        header=True,
        columns={cell or f"column {n}": "VARCHAR" for n, cell in enumerate(header)},
        auto_detect=False,
        delimiter=separator,
        quotechar='"',
        escapechar='"',
        compression="gzip" if is_gzip else "none",
    )


def _read_through(path: Path, stop: threading.Event) -> None:
    size = path.stat().st_size
    with open_file(path) as raw, progress(f"Scanning {path.name}", size, PROGRESS_DELAY) as advance:
        stream, done = next(unpack("gzip", raw))[1], 0
        while not stop.is_set() and stream.read(1 << 22):
            advance(-done + (done := raw.tell()))
