"""Getting a source's compiled hierarchy: from the cache, or else by compiling it."""

from dataclasses import asdict
from typing import Any

from ontokit.io.cache_files import key_for
from ontokit.loading import cache
from ontokit.loading.imports import ImportResolver
from ontokit.loading.origin import LoadedSource
from ontokit.util.memory import gc_paused


def load_or_compile(origin: LoadedSource, use_cache: bool) -> tuple[cache.Entry, Any]:
    """The hierarchy, and the RDF store if all triples were read. Adds imports to ``origin``."""
    key = key_for(origin.digests, asdict(origin.options), origin.vocabulary, origin.notes)
    if use_cache and (entry := cache.read(key)):
        resolver = ImportResolver(origin.files)
        found = {iri: resolver.resolve(iri) for iri in entry.imports}
        if {iri: file and file.digest() for iri, file in found.items()} == entry.imports:
            for file in filter(None, found.values()):
                origin.add(file)
            return entry, None
    with gc_paused():
        from ontokit.loading.compiler import compile_hierarchy

        entry, store = compile_hierarchy(origin)
    if use_cache:
        cache.write(key, entry)
    return entry, store
