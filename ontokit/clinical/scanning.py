"""A file of events as a view in DuckDB."""

from __future__ import annotations

import csv
import glob
import re
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import duckdb

from ontokit.errors import FileError
from ontokit.files import encoding_of, open_file, unpack
from ontokit.runtime import PATIENCE, progress


@contextmanager
def scan_of(db: duckdb.DuckDBPyConnection, path: Path) -> Iterator[list[str]]:
    """Make the view ``events``, and yield its header. DuckDB's errors become ours."""
    with open_file(path) as stream:
        is_packed = stream.peek(2).startswith(b"\x1f\x8b")
        head = next(unpack(path.name, stream))[1].read(1 << 16)
    name, stop = glob.escape(str(path)), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        # DuckDB takes a gzip file that is cut short for a whole one, so it is also read through.
        whole = pool.submit(_read_through, path, stop) if is_packed else None
        try:
            if head.startswith(b"PAR1"):
                relation = db.read_parquet(name)
            else:
                relation = _delimited(db, name, head, is_packed)
            relation.create_view("events")
            yield relation.columns
            if whole:
                whole.result()
        except duckdb.Error as error:
            if whole and re.search("(?i)gzip|csv error", str(error)):
                whole.result()
            lines = re.sub(r"^\w[\w ]* Error: ", "", str(error)).splitlines()
            told = [
                line for line in lines[:4] if line and not line.startswith(("Orig", "Poss", "LINE"))
            ]
            raise FileError(" ".join(told[:2])) from None
        finally:
            stop.set()


def _delimited(
    db: duckdb.DuckDBPyConnection, name: str, head: bytes, is_packed: bool
) -> duckdb.DuckDBPyRelation:
    encoding = encoding_of(head[:4])[0]
    first = next(iter(head.decode(encoding, "ignore").splitlines()), "")
    if not first.strip():
        raise FileError("the first line must be the header, and is empty.")
    if encoding.startswith("utf-16") or b"\r" in head.replace(b"\r\n", b"")[: len(first) + 4]:
        raise FileError("is in UTF-16, or ends its lines with CR. Save it as UTF-8 CSV.")
    separator = max(",;\t|", key=first.count)
    header = [cell.strip() for cell in next(csv.reader([first], delimiter=separator))]
    return db.read_csv(
        name,
        header=True,
        columns={cell or f"column {n}": "VARCHAR" for n, cell in enumerate(header)},
        auto_detect=False,
        delimiter=separator,
        quotechar='"',
        escapechar='"',
        compression="gzip" if is_packed else "none",
    )


def _read_through(path: Path, stop: threading.Event) -> None:
    with (
        open_file(path) as raw,
        progress(f"Scanning {path.name}", path.stat().st_size, PATIENCE) as advance,
    ):
        stream, done = next(unpack(path.name, raw))[1], 0
        while not stop.is_set() and stream.read(1 << 22):
            advance(-done + (done := raw.tell()))
