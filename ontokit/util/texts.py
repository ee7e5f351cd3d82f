"""Sorting, looking up and writing millions of strings, with few steps in Python for each."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import repeat
from typing import Any, TypeVar

import numpy as np

from ontokit.util.arrays import Ints, spans

T = TypeVar("T")

MANY = 200_000  # From this many texts on, Arrow's sort saves more time than its import takes.


def sorted_order(texts: Sequence[str]) -> Ints:
    """The indices that sort the texts, as ``sorted`` does."""
    if len(texts) >= MANY:
        import pyarrow as pa
        import pyarrow.compute as pc

        with suppress(UnicodeError):  # Arrow cannot hold half of a surrogate pair.
            order = pc.sort_indices(pa.array(texts, pa.large_string()))
            return np.asarray(order.to_numpy(), np.int64)
    return np.array(sorted(range(len(texts)), key=texts.__getitem__), np.int64)


def take(texts: Sequence[str], indices: Ints) -> list[str]:
    """The texts at these indices."""
    return list[str](np.fromiter(texts, object, len(texts))[indices].tolist())


def map_texts(convert: Callable[[list[str]], list[T]], column: Any) -> list[T]:
    """``convert`` of a pandas column of texts. If many repeat, equal texts share one result."""
    sample = column.iloc[len(column) // 2 :].head(1000)
    if 2 * sample.nunique() > len(sample):
        return convert(column.to_numpy(object).tolist())
    codes, distinct = column.factorize()
    return list(map(convert(distinct.to_numpy(object).tolist()).__getitem__, codes.tolist()))


def json_list(texts: Sequence[str]) -> bytes:
    """The texts as compact JSON. Short slices stay in the CPU's cache, which halves the time."""
    slices = (json.dumps(texts[span], separators=(",", ":")) for span in spans(len(texts), 1024))
    return b"[%b]" % b",".join(text[1:-1].encode() for text in slices)


def values_at(mapping: Mapping[str, str], keys: list[str]) -> list[str]:
    """The value of each key, or "". A mapping with just these keys in this order is not hashed."""
    if len(mapping) == len(keys) and list(mapping) == keys:
        return list(mapping.values())
    return list(map(mapping.get, keys, repeat(""))) if mapping else [""] * len(keys)
