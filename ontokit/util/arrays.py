"""Array types, and lists of lists held in two flat arrays."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Mask: TypeAlias = NDArray[np.bool_]


def frozen(values: ArrayLike, dtype: DTypeLike) -> NDArray[Any]:
    """A contiguous, read-only view. Kernels get these, so that each is compiled just once."""
    array = np.ascontiguousarray(values, dtype).view()
    array.flags.writeable = False
    return array


def transposed(block: Floats) -> Floats:
    if min(block.shape) < 64:
        return np.array(block.T, order="C")
    out = np.empty(block.shape[::-1], np.float32)
    for span in spans(len(block), 64):  # In strips, which stay in the cache.
        out[:, span] = block[span].T
    return out


class Ragged(NamedTuple):
    """List ``i`` is ``items[starts[i]:starts[i + 1]]``, as in a CSR matrix."""

    starts: Ints
    items: Ints

    @classmethod
    def from_sizes(cls, sizes: ArrayLike, items: ArrayLike) -> Ragged:
        starts = np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])
        return cls(frozen(starts, np.int64), frozen(items, np.int32))

    @classmethod
    def from_pairs(cls, owners: Ints, items: Ints, count: int) -> Ragged:
        """``count`` lists, each sorted and without repeats."""
        keys = np.sort(owners.astype(np.int64) << 32 | items)
        keys = keys[np.diff(keys, prepend=-1) != 0]
        return cls.from_sizes(np.bincount(keys >> 32, minlength=count), keys & 0xFFFFFFFF)

    @classmethod
    def singles(cls, items: Ints) -> Ragged:
        return cls.from_sizes(np.ones(len(items), np.int64), items)

    @property
    def length(self) -> int:
        return len(self.starts) - 1

    @property
    def sizes(self) -> Ints:
        return np.diff(self.starts)

    @property
    def owners(self) -> Ints:
        """For each item, the list that holds it."""
        return np.repeat(np.arange(self.length, dtype=np.int32), self.sizes)

    def row(self, index: int) -> Ints:
        return self.items[self.starts[index] : self.starts[index + 1]]

    def part(self, span: slice) -> Ragged:
        starts = self.starts[span.start : span.stop + 1]
        return Ragged(frozen(starts - starts[0], np.int64), self.items[starts[0] : starts[-1]])

    def take(self, lists: Ints) -> Ragged:
        sizes, places = self.places(lists)
        return Ragged.from_sizes(sizes, self.items[places])

    def compacted(self) -> tuple[Ints, Ragged]:
        """The distinct items, and the lists as places among those."""
        present = np.bincount(self.items) > 0
        places = (np.cumsum(present, dtype=np.int32) - 1)[self.items]
        return np.flatnonzero(present), Ragged(self.starts, frozen(places, np.int32))

    def places(self, lists: Ints) -> tuple[Ints, Ints]:
        """The sizes of these lists, and where in ``items`` their items stand."""
        sizes = self.starts[lists + 1] - self.starts[lists]
        shifts = self.starts[lists] - (np.cumsum(sizes) - sizes)
        return sizes, np.repeat(shifts, sizes) + np.arange(sizes.sum())


def spans(total: int, size: int) -> list[slice]:
    """Cut ``range(total)`` into consecutive slices of at most ``size``."""
    size = max(size, 1)
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]
