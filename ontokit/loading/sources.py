"""Turning the ``source`` argument of ``load`` into files."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

from ontokit.errors import FileError, OptionError
from ontokit.io.files import files_below, open_file, split_sheet
from ontokit.io.nltk_data import find_package, need_package
from ontokit.io.table_formats import readable_extensions
from ontokit.loading.options import Access
from ontokit.loading.parsers import PARSERS, ReleaseParser, in_order
from ontokit.loading.source_file import SourceFile, WordNetDatabase
from ontokit.terminologies.catalogue import FAMILIES, TERMINOLOGIES
from ontokit.util.messages import listing, suggestion, warn

_NOT_DATA = r"(?i)(catalog-v\d+|readme|licen[cs]e)\.\w+"


def restore_source_file(name: str, content: bytes | str, sheet: str | None) -> SourceFile:
    """Rebuild a file from its pickled fields. A built-in one may be elsewhere on this machine."""
    if isinstance(content, bytes):
        return SourceFile(name, content, sheet)
    if not (built_in := TERMINOLOGIES.get(name)):
        return SourceFile(name, Path(content), sheet)
    if built_in.nltk_package:
        return WordNetDatabase(name, find_package(built_in.nltk_package) or Path(content))
    return SourceFile(name, built_in.path)


def is_url(source: object) -> bool:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def source_files(source: object, access: Access) -> list[SourceFile]:
    """The files of a built-in name, a path, a URL, a Python object, or a list of those."""
    files = _files_of(source, access)
    unused = [k for k, v in asdict(access).items() if k != "cache" and v != getattr(Access(), k)]
    if unused and not any(is_url(file.name) for file in files):
        warn(f"{unused[0]}= is for URLs, and has no effect on {files[0].name}.")
    return files


def _files_of(source: object, access: Access) -> list[SourceFile]:
    if isinstance(source, list | tuple | set | Iterator):
        parts = sorted(source, key=str) if isinstance(source, set) else list(source)
        if not parts or any(isinstance(part, tuple) for part in parts):
            raise OptionError("Give a list of sources. For a list of edges, use Poset.from_edges.")
        return [file for part in parts for file in _files_of(part, access)]
    if isinstance(source, str) and (built_in := TERMINOLOGIES.get(source)):
        if built_in.nltk_package:
            return [WordNetDatabase(source, need_package(built_in.nltk_package))]
        return [SourceFile(source, built_in.path)]
    if is_url(source):
        from ontokit.loading.downloads import download

        return [download(str(source), access)]
    if isinstance(source, str | os.PathLike):
        return _on_disk(os.fspath(source))
    from ontokit.loading.python_objects import serialise

    return [SourceFile(*serialise(source))]


def _on_disk(given: str) -> list[SourceFile]:
    if given.startswith("file://"):
        from urllib.request import url2pathname

        given = url2pathname(given.removeprefix("file://"))
    elif re.match(r"[A-Za-z][\w+.-]+://", given):
        from ontokit.io.http import without_credentials

        problem = "only http and https URLs can be read. Download it first."
        raise FileError(f"{without_credentials(given)}: {problem}")
    name, sheet = split_sheet(given)
    path = Path(os.path.expanduser(name))  # noqa: PTH111
    if not name or (not os.path.exists(path) and not path.suffix and len(path.parts) < 2):  # noqa: PTH110
        if name in FAMILIES:
            members = " or ".join(FAMILIES[name].values())
            raise OptionError(f"{name} stands for several hierarchies. Here, name {members}.")
        known = ", ".join(TERMINOLOGIES)
        hint = f"{suggestion(name, TERMINOLOGIES)} The built-in ones are: {known}"
        raise FileError(f"{name or 'An empty name'}: no such file or built-in ontology.{hint}.")
    if os.path.isdir(path):  # noqa: PTH112
        files = {str(f): SourceFile(str(f), f.resolve()) for f in files_below([path], (".", "~$"))}
        return _release_files(files.values()) or [files[n] for n in hierarchy_files(name, files)]
    with open_file(name) as stream:
        return [SourceFile(given, path.resolve() if path.is_file() else stream.read(), sheet)]


def _plain_name(name: str) -> str:
    """A file's name in lower case, without the extensions that compression added."""
    return re.sub(r"(\.(gz|bz2|xz|zip))+$", "", name.lower())


def has_ontology_extension(name: str) -> bool:
    """Whether a file is named as one of the ontology formats, compressed or not."""
    return PARSERS.by_extension(_plain_name(name)) is not None


def has_table_extension(name: str) -> bool:
    """Whether a file is named as a table or as plain text, compressed or not."""
    return _plain_name(name).endswith((*readable_extensions(), ".txt"))


def _release_files(files: Collection[SourceFile]) -> list[SourceFile]:
    """The files of the releases in a directory. A name alone, such as concept.csv, makes none."""
    found: list[SourceFile] = []
    for parser in (parser for parser in in_order(ReleaseParser) if parser.file_names):
        pattern = re.compile(parser.file_names, re.IGNORECASE)
        own = [file for file in files if pattern.fullmatch(_plain_name(Path(file.name).name))]
        if any(map(parser.matches, own)):
            found += own
    return found


def hierarchy_files(container: str, files: Iterable[str]) -> list[str]:
    """The files to read in a directory or archive with no release: ontologies, else tables."""
    names = [name for name in files if not re.fullmatch(_NOT_DATA, Path(name).name)]
    ontologies = [n for n in names if has_ontology_extension(n) or n.lower().endswith(".zip")]
    tables = [n for n in names if has_table_extension(n) and n not in ontologies]
    if not ontologies and not tables:
        raise FileError(f"{container}: holds no file with the extension of an ontology or a table.")
    if ontologies and tables:
        warn(f"{container}: read its ontologies, but not {listing(Path(n).name for n in tables)}.")
    return ontologies or tables
