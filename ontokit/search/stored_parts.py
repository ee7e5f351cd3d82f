"""Keeping an index's arrays and lists of strings in the cache."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ontokit.io.cache_files import read_sections, write_sections

Parts = Mapping[str, Any]


def cached_parts(key: str, build: Callable[[], Parts]) -> Parts:
    """The parts from the cache, or else built and stored. A section's name ends in its type."""
    if sections := read_sections(key):
        parts = {}
        for title, section in sections.items():
            name, kind = title.split()
            is_list = kind == "json"
            parts[name] = json.loads(bytes(section)) if is_list else np.frombuffer(section, kind)
        return parts
    built, stored = build(), {}
    for name, part in built.items():
        if isinstance(part, list):
            stored[f"{name} json"] = json.dumps(part, separators=(",", ":")).encode()
        else:
            stored[f"{name} {part.dtype.str}"] = part.tobytes()
    write_sections(key, dict(stored))
    return built
