"""The compiled cache: one file for each source, options and version of ontokit."""

import json
from pathlib import Path
from typing import NamedTuple

from ontokit.io.cache_files import SUFFIX, folder, read_sections, write_sections
from ontokit.poset.poset import Poset, from_sections, to_sections

MAX_RECENT = 4


class Entry(NamedTuple):
    """A compiled hierarchy, with its report as JSON."""

    poset: Poset
    report: bytes
    imports: dict[str, str | None]  # The digest of the file that each import led to, if any.


# A Poset is immutable, so the loads of one source in one process share it and its indexes. That
# is what makes an estimator's clones cheap, even where the folder cannot be written.
_recent: dict[Path, Entry] = {}


def read(key: str) -> Entry | None:
    """The entry, or None if it is missing or damaged."""
    path = folder() / (key + SUFFIX)
    if (entry := _recent.get(path)) is None and (sections := read_sections(key)):
        imports = json.loads(bytes(sections["imports"]))
        entry = Entry(from_sections(sections), bytes(sections["report"]), imports)
        _remember(path, entry)
    return entry


def _remember(path: Path, entry: Entry) -> None:
    entry.poset.names.is_cached = True
    _recent.pop(path, None)
    _recent[path] = entry
    for old in list(_recent)[:-MAX_RECENT]:
        _recent.pop(old, None)


def write(key: str, entry: Entry) -> None:
    """Store an entry, in memory and on disk."""
    _remember(folder() / (key + SUFFIX), entry)
    extras = {"report": entry.report, "imports": json.dumps(entry.imports).encode()}
    write_sections(key, to_sections(entry.poset) | extras)
