"""Downloading a source's file, and reusing what was fetched for up to ``max_age`` seconds."""

import time
from collections.abc import Callable

from ontokit.errors import RemoteError
from ontokit.io import cache_files
from ontokit.io.http import Address
from ontokit.loading.options import Access
from ontokit.loading.source_file import SourceFile
from ontokit.util.messages import prefix_errors

_ACCEPT = "text/turtle, application/rdf+xml;q=0.9, application/n-triples;q=0.8, */*;q=0.1"

Sections = dict[str, bytes]


def cached_fetch(max_age: float | None, fetch: Callable[[], Sections], *key: object) -> Sections:
    """Call ``fetch``, unless the cache has a result for ``key`` that is under ``max_age`` old."""
    if max_age is None:
        return fetch()
    name = cache_files.key_for("fetched", *key)
    found = cache_files.read_sections(name)
    if found and time.time() - float(bytes(found.pop("time"))) < max_age:
        return {title: bytes(section) for title, section in found.items()}
    sections = fetch()
    cache_files.write_sections(name, {**sections, "time": str(time.time()).encode()})
    return sections


def download(url: str, access: Access) -> SourceFile:
    """The file at a URL, held in memory."""
    address = Address(url, access.auth, access.timeout)

    def fetch() -> Sections:
        with prefix_errors(address.name):
            status, _, body = address.fetch(lambda: address.open(_ACCEPT))
            if status != 200:
                raise RemoteError(f"the server answered {status}, not with the whole file.")
        return {"body": body}

    return SourceFile(address.name, cached_fetch(access.max_age, fetch, address.url)["body"])
