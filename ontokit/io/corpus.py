"""Reading a corpus of text as a stream of documents."""

import json
import os
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from ontokit.errors import FileError, OptionError
from ontokit.io.compression import WORKBOOK_MEMBER, unpack
from ontokit.io.encoding import lines_of, preview
from ontokit.io.files import Stream, StrPath, expand_home, files_below, open_file, split_sheet
from ontokit.io.table_formats import is_binary_table, readable_extensions
from ontokit.util.messages import listing, plural, prefix_errors, quote, warn
from ontokit.util.progress import PROGRESS_DELAY, progress

CorpusLike: TypeAlias = StrPath | Iterable[Any]

TEXT_FIELDS = ("text", "abstract", "content", "body", "document", "note")
ID_FIELDS = ("id", "pmid", "doc_id", "note_id", "row_id")

_COMPRESSED = r"(\.(gz|bz2|xz|zip))*$"
_JSON = re.compile(rf"\.(jsonl|ndjson|json){_COMPRESSED}", re.IGNORECASE)
_NOT_A_DOCUMENT = re.compile(r"(readme|licen[cs]e|citation)(\.\w+)?", re.IGNORECASE)


class Document(NamedTuple):
    """One text of a corpus. Its id is a key, a file name, or a line or row number."""

    id: str
    text: str


class Corpus:
    """Documents from a file, a folder, an archive, or strings. It can be iterated repeatedly.

    In a single text file, each line is a document. In a folder, or an archive of several files,
    each text file is one. In JSON Lines and tables, each row is one: ``column`` holds its text and
    ``key`` its id. Empty documents are skipped.
    """

    def __init__(self, source: CorpusLike, column: str | None = None, key: str | None = None):
        self.source, self.column, self.key = source, column, key
        self._path, self._has_read_rows = source, False  # The path is the one being read.
        is_other = isinstance(source, bytes | dict) or getattr(source, "ndim", 1) == 0
        if is_other or not isinstance(source, str | os.PathLike | Iterable):
            raise OptionError(f"A corpus is a path or a list of texts, not {quote(source)}.")
        if isinstance(source, str) and ("\n" in source or len(source) > 1000):
            raise OptionError("A string is taken as a path. Put a text in a list: [text].")

    @property
    def name(self) -> str:
        """What error messages call the corpus."""
        return str(self.source) if isinstance(self.source, str | os.PathLike) else "The corpus"

    def __iter__(self) -> Iterator[Document]:
        is_empty = True
        for document in self._documents(self.source):
            if document.text and not document.text.isspace():
                is_empty = False
                yield document
        if is_empty:
            raise FileError(f"{self.name}: holds no text.")
        given = [name for name, value in (("text", self.column), ("ids", self.key)) if value]
        if given and not self._has_read_rows:
            warn(f"{self.name}: no column of {' or '.join(given)} is used, as it is not a table.")

    def _documents(self, texts: Any) -> Iterator[Document]:
        if isinstance(texts, str | os.PathLike):
            yield from read_files(texts, self.read_file)
            return
        if hasattr(texts, "columns"):
            yield from self._in_table(texts)
            return
        for key, text in texts.items() if hasattr(texts, "items") else enumerate(texts, 1):
            if isinstance(text, os.PathLike):
                self._path = text
                yield from read_files(text, self.read_file)
            elif isinstance(text, str):
                yield Document(str(key), text)
            elif text is not None and str(text) not in ("nan", "<NA>"):
                raise OptionError(f"Document {key} is {quote(text)}, not a string.")

    def read_file(self, name: str, stream: Stream, is_one_of_many: bool) -> Iterator[Document]:
        """The documents in one decompressed file, which may be one of many in the corpus."""
        head = stream.peek(64)
        documents: Iterable[Document]
        if _JSON.search(name) or re.match(r'\s*\{\s*"', preview(head)):
            documents = self._in_json(name, stream)
        elif self.column or is_table(name) or is_binary_table(head):
            documents = self._in_table_file(name, stream)
        elif is_one_of_many:
            yield Document(name, "".join(line for _, line in lines_of(name, stream, "")))
            return
        else:
            documents = (Document(str(n), line.rstrip("\n")) for n, line in lines_of(name, stream))
        for id_, text in documents:
            yield Document(f"{name}:{id_}" if is_one_of_many and not self.key else id_, text)

    def _in_json(self, name: str, stream: Stream) -> Iterator[Document]:
        field, self._has_read_rows = self.column, True
        for number, line in lines_of(name, stream):
            if line.isspace():
                continue
            with prefix_errors(f"{name}: line {number:,}"):
                record = _record(line)
                field = field or _text_field(list(record))
                for needed in filter(None, (field, self.key)):
                    if needed not in record:
                        raise FileError(f"no field {quote(needed)}, only {listing(record, 10)}.")
                if not isinstance(text := record[field], str | None):
                    raise FileError(f"the field {quote(field)} holds {quote(text)}, not text.")
            key = self.key or next((key for key in ID_FIELDS if key in record), "")
            yield Document(str(record.get(key, number)), text or "")

    def _in_table_file(self, name: str, stream: Stream) -> Iterator[Document]:
        from ontokit.io.tables.reading import table_parts

        columns = [column for column in (self.column, self.key) if column]
        sheet = split_sheet(str(self._path))[1]
        for part in table_parts(name, stream, columns, sheet, only=bool(self.column)):
            with prefix_errors(name):
                yield from self._in_table(part)

    def _in_table(self, table: Any) -> Iterator[Document]:
        from ontokit.io.tables import as_text, find_column, keys_of

        header, self._has_read_rows = list(table.columns), True
        texts = as_text(table[find_column(header, self.column or _text_field(header))]).fillna("")
        ids = keys_of(table[find_column(header, self.key)]) if self.key else map(str, table.index)
        return map(Document, ids, texts)


def is_table(name: str) -> bool:
    """Whether a file name has a table's extension, perhaps followed by one of compression."""
    plain = re.sub(_COMPRESSED, "", split_sheet(name)[0].lower())
    return plain.endswith(tuple(readable_extensions()))


def has_columns(name: str) -> bool:
    """Whether a file name is that of a table or of JSON Lines."""
    return is_table(name) or bool(_JSON.search(name))


def _record(line: str) -> dict[str, Any]:
    try:
        if isinstance(record := json.loads(line), dict):
            return record
    except (ValueError, RecursionError) as error:
        raise FileError(f"not JSON Lines, with one object a line ({error}).") from None
    raise FileError("not JSON Lines, with one object a line.")


def _text_field(names: list[str]) -> str:
    found = names if len(names) == 1 else [n for n in names if str(n).lower() in TEXT_FIELDS]
    if len(found) != 1:
        raise FileError(f"cannot tell which of {listing(names, 30)} holds the text. Give column=.")
    return found[0]


def read_files(path: StrPath, read: Callable[[str, Stream, bool], Iterable[Any]]) -> Iterator[Any]:
    """Call ``read(name, stream, is_one_of_many)`` for each file at a path, and yield its items.

    The path is a file, a folder or an archive, and streams are decompressed. Among several files,
    a README, licence or citation file is skipped.
    """
    given = split_sheet(os.fspath(path))[0]
    top = expand_home(given)
    files = {given: top}
    if is_folder := top.is_dir():
        files = {file.relative_to(top).as_posix(): file for file in files_below([top], (".", "~"))}
    sizes = {name: file.stat().st_size if file.is_file() else 0 for name, file in files.items()}
    skipped = []
    several = is_folder or (top.is_file() and _is_zip_of_several(top))
    with progress(f"Reading {top.name}", sum(sizes.values()) or 1, PROGRESS_DELAY) as advance:
        for name, file in files.items():
            with open_file(file if is_folder else given) as raw:
                done = 0
                for member, stream in unpack(name, raw):
                    if several and _NOT_A_DOCUMENT.fullmatch(Path(member).name):
                        skipped.append(member)
                        continue
                    shown = member.removeprefix(f"{given}/") if several else member
                    for count, item in enumerate(read(shown, stream, several)):
                        yield item
                        if count % 256 == 255 and raw.seekable():
                            advance(raw.tell() - done)
                            done = raw.tell()
                advance(max(sizes[name] - done, 0))
    if len(skipped) > 1:
        warn(f"{given}: skipped {plural(len(skipped), 'file')}: {listing(skipped, 3)}.")


def _is_zip_of_several(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not re.search(r"/$|^__|(^|/)\.", name)]
    except (OSError, ValueError, zipfile.BadZipFile):
        return False
    return len(names) > 1 and WORKBOOK_MEMBER not in names
