"""The cache's files, each under a key that covers its inputs and the version of ontokit.

A file is a line of JSON that lists the sections, the sections, and a CRC-32 of all that. The
cache is never the only copy of anything, so whatever goes wrong with it costs only time.
"""

import functools
import hashlib
import json
import mmap
import os
import time
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ontokit.errors import FileError
from ontokit.io.files import atomic_write
from ontokit.util.messages import collect_warnings
from ontokit.util.resources import package_data

SUFFIX = ".poset"
MAX_IDLE_DAYS = 90


def folder() -> Path:
    """The cache's directory: ONTOKIT_CACHE, or else the platform's usual one."""
    if chosen := os.environ.get("ONTOKIT_CACHE"):
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("ontokit", appauthor=False)


@functools.cache
def _code_digest() -> bytes:
    """A hash of all the code and queries, as installs from a repository share a version number."""
    digest = hashlib.sha256()
    for top in (Path(__file__).parents[1], package_data("queries")):
        for directory, _, names in sorted(os.walk(top)):
            for name in sorted(names):
                if name.endswith((".py", ".rq")):
                    digest.update(Path(directory, name).read_bytes())
    return digest.digest()


def key_for(*parts: object) -> str:
    """A cache key from values that JSON can hold, and from ontokit's own code."""
    return hashlib.sha256(_code_digest() + json.dumps(parts).encode()).hexdigest()[:40]


def read_sections(key: str) -> dict[str, bytes | memoryview] | None:
    """The sections of a cache file, memory-mapped, or None if it is missing or damaged."""
    path = folder() / (key + SUFFIX)
    try:
        with path.open("rb") as stream:
            line = stream.readline(1 << 16)
            data = memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))
        if zlib.crc32(data[:-4], zlib.crc32(key.encode())).to_bytes(4) != data[-4:]:
            return None
        sizes = json.loads(line)
    except (OSError, ValueError):
        return None
    with suppress(OSError):
        path.touch()
    sections: dict[str, bytes | memoryview] = {}
    start = len(line)
    for name, size in sizes.items():
        start += -start % 8
        sections[name] = data[start : start + size]
        start += size
    return sections


def write_sections(key: str, sections: Mapping[str, bytes | memoryview]) -> None:
    """Write a cache file, each section aligned to 8 bytes. A failure is ignored."""
    line = json.dumps({name: len(section) for name, section in sections.items()}).encode() + b"\n"
    with suppress(OSError, FileError), collect_warnings():
        folder().mkdir(parents=True, exist_ok=True)
        with atomic_write(folder() / (key + SUFFIX)) as stream:
            checksum = zlib.crc32(key.encode())
            for part in (line, *sections.values()):
                for piece in (bytes(-stream.tell() % 8), part):
                    stream.write(piece)
                    checksum = zlib.crc32(piece, checksum)
            stream.write(checksum.to_bytes(4))
        _remove_stale_files()


def _remove_stale_files() -> None:
    """Remove entries that are long unused, and what killed writers left behind."""
    for pattern, days in ((f"{'[0-9a-f]' * 40}{SUFFIX}", MAX_IDLE_DAYS), (f".*{SUFFIX}.*.part", 1)):
        for path in folder().glob(pattern):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > days * 86_400:
                    path.unlink()
