"""Array types, and Ragged: a list of integer lists, stored in two flat arrays."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Mask: TypeAlias = NDArray[np.bool_]


def frozen(values: ArrayLike, dtype: DTypeLike) -> NDArray[Any]:
    """A contiguous, read-only view. numba compiles a kernel once for arrays of this one kind."""
    array = np.ascontiguousarray(values, dtype).view()
    array.flags.writeable = False
    return array


def transposed(block: Floats) -> Floats:
    """A contiguous, transposed copy of a float32 matrix."""
    if min(block.shape) < 64:
        return np.array(block.T, order="C")
    out = np.empty(block.shape[::-1], np.float32)
    for span in spans(len(block), 64):  # In strips, which stay in the cache.
        out[:, span] = block[span].T
    return out


class Ragged(NamedTuple):
    """An immutable list of integer lists, such as the parents of each node.

    List ``i`` is ``items[starts[i]:starts[i + 1]]``, as in a CSR matrix. ``*ragged`` passes both
    arrays to a kernel. The number of lists is ``length``, not ``len()``.

    >>> lists = Ragged.from_sizes([2, 0, 1], [7, 8, 9])  # [[7, 8], [], [9]]
    >>> lists.length, lists.row(0).tolist(), lists.owners.tolist()
    (3, [7, 8], [0, 0, 2])
    """

    starts: Ints
    items: Ints

    @classmethod
    def from_sizes(cls, sizes: ArrayLike, items: ArrayLike) -> Ragged:
        """Build from the size of each list, and all their items in order."""
        starts = np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])
        return cls(frozen(starts, np.int64), frozen(items, np.int32))

    @classmethod
    def from_pairs(cls, owners: Ints, items: Ints, count: int) -> Ragged:
        """Build ``count`` sorted lists without repeats. List ``owners[i]`` gets ``items[i]``."""
        keys = np.sort(_keys(owners, items))
        keys = keys[np.diff(keys, prepend=-1) != 0]
        return cls.from_sizes(np.bincount(keys >> 32, minlength=count), keys & 0xFFFFFFFF)

    @classmethod
    def singles(cls, items: Ints) -> Ragged:
        """One list for each item, holding just that item."""
        return cls.from_sizes(np.ones(len(items), np.int64), items)

    @property
    def length(self) -> int:
        """The number of lists."""
        return len(self.starts) - 1

    @property
    def sizes(self) -> Ints:
        """The number of items in each list."""
        return np.diff(self.starts)

    @property
    def owners(self) -> Ints:
        """For each entry of ``items``, the index of the list that holds it."""
        return np.repeat(np.arange(self.length, dtype=np.int32), self.sizes)

    def row(self, index: int) -> Ints:
        """The list at this index."""
        return self.items[self.starts[index] : self.starts[index + 1]]

    def find(self, owners: Ints, items: Ints) -> Ints:
        """The position in ``items`` of each of the pairs that ``from_pairs`` was given."""
        return np.searchsorted(_keys(self.owners, self.items), _keys(owners, items))

    def part(self, span: slice) -> Ragged:
        """A slice of consecutive lists, which shares its items with this one."""
        starts = self.starts[span.start : span.stop + 1]
        return Ragged(frozen(starts - starts[0], np.int64), self.items[starts[0] : starts[-1]])

    def take(self, lists: Ints) -> Ragged:
        """The lists at these indices, in this order."""
        sizes, positions = self.entries(lists)
        return Ragged.from_sizes(sizes, self.items[positions])

    def compacted(self) -> tuple[Ints, Ragged]:
        """The distinct items, sorted; and the lists with each item replaced by its index there."""
        present = np.bincount(self.items) > 0
        indices = (np.cumsum(present, dtype=np.int32) - 1)[self.items]
        return np.flatnonzero(present), Ragged(self.starts, frozen(indices, np.int32))

    def entries(self, lists: Ints) -> tuple[Ints, Ints]:
        """The sizes of the chosen lists, and the positions of their items in ``items``."""
        sizes = self.starts[lists + 1] - self.starts[lists]
        return sizes, ranges(self.starts[lists], sizes)


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """The ranges with these starts and sizes, one after another."""
    shifts = starts - (np.cumsum(sizes) - sizes)
    return np.asarray(np.repeat(shifts, sizes) + np.arange(sizes.sum()))


def _keys(owners: Ints, items: Ints) -> Ints:
    return owners.astype(np.int64) << 32 | items


def spans(total: int, size: int) -> list[slice]:
    """Cut ``range(total)`` into consecutive slices of at most ``size``."""
    size = max(size, 1)
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]
