"""Sorting, looking up and writing millions of strings, with few steps in Python for each."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import repeat
from typing import Any, TypeVar

import numpy as np

from ontokit.util.arrays import Ints, spans

T = TypeVar("T")

MANY = 200_000  # From this many texts on, Arrow's sort saves more time than its import takes.
ARROW_SLICE = 1 << 16


def sorted_order(texts: Sequence[str]) -> Ints:
    """The indices that sort the texts, as ``sorted`` does."""
    if len(texts) >= MANY:
        import pyarrow as pa
        import pyarrow.compute as pc

        with suppress(UnicodeError):  # Arrow cannot hold half of a surrogate pair.
            order = pc.sort_indices(pa.array(texts, pa.large_string()))
            return np.asarray(order.to_numpy(), np.int64)
    return np.array(sorted(range(len(texts)), key=texts.__getitem__), np.int64)


class Reordered(Sequence[str]):
    """The texts at some indices, with no copy. ``json_list`` reads them in their own order."""

    def __init__(self, texts: Sequence[str], indices: Ints) -> None:
        self.texts, self.indices = texts, indices

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, index: Any) -> Any:
        return self.texts[self.indices[index]]

    def __iter__(self) -> Iterator[str]:
        return iter(take(self.texts, self.indices))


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
    if isinstance(texts, Reordered):
        if len(texts) >= MANY:
            with suppress(UnicodeError):
                return _json_by_arrow(texts)
        texts = list(texts)
    slices = (json.dumps(texts[span], separators=(",", ":")) for span in spans(len(texts), 1024))
    return b"[%b]" % b",".join(text[1:-1].encode() for text in slices)


def _json_by_arrow(texts: Reordered) -> bytes:
    import pyarrow as pa
    import pyarrow.compute as pc

    kind = pa.large_string()
    array, parts = pa.array(texts.texts, kind), [b'["']
    if pc.any(needs_escapes := pc.match_substring_regex(array, r"[^ !#-\[\]-~]")).as_py():
        escaped = [json.dumps(text)[1:-1] for text in array.filter(needs_escapes).to_pylist()]
        array = pc.replace_with_mask(array, needs_escapes, pa.array(escaped, kind))
    for span in spans(len(texts), ARROW_SLICE):
        some = array.take(texts.indices[span])
        joined = pc.binary_join(
            pa.ListArray.from_arrays([0, len(some)], some), pa.scalar('","', kind)
        )
        parts += [joined[0].as_buffer().to_pybytes(), b'","']
    return b"".join([*parts[:-1], b'"]']) if len(texts) else b"[]"


def values_at(mapping: Mapping[str, str], keys: list[str]) -> list[str]:
    """The value of each key, or "". A mapping with just these keys in this order is not hashed."""
    if len(mapping) == len(keys) and list(mapping) == keys:
        return list(mapping.values())
    return list(map(mapping.get, keys, repeat(""))) if mapping else [""] * len(keys)
