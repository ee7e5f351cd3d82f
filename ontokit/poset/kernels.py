"""The compiled transitive closure, and a compiled look-up of short ids."""

import numpy as np

from ontokit.util.arrays import Ints
from ontokit.util.jit import kernel


@kernel
def fill_closure(
    top_down: Ints, parent_starts: Ints, parents: Ints, room: int
) -> tuple[bool, Ints, Ints, Ints, Ints]:
    """Merge the sorted ancestor lists of each node's parents, and the node itself.

    Returns whether ``room`` entries were enough, where each node's list starts, its size,
    the ancestors, and the fewest edges up to each.
    """
    nodes = len(top_down)
    first, sizes = np.empty(nodes, np.int64), np.empty(nodes, np.int64)
    ancestors, up = np.empty(room, np.int32), np.empty(room, np.int32)
    merged, merged_up = np.empty(nodes, np.int32), np.empty(nodes, np.int32)
    end = 0
    for node in top_down:
        if end == room:
            return False, first, sizes, ancestors, up
        ancestors[end], up[end], size = node, 0, 1
        for edge in range(parent_starts[node], parent_starts[node + 1]):
            i, i_end = end, end + size
            j = first[parents[edge]]
            j_end = j + sizes[parents[edge]]
            size = 0
            while i < i_end or j < j_end:
                own = ancestors[i] if i < i_end else nodes
                inherited = ancestors[j] if j < j_end else nodes
                steps = nodes
                if own <= inherited:
                    steps = up[i]
                    i += 1
                if inherited <= own:
                    steps = min(steps, up[j] + 1)
                    j += 1
                merged[size], merged_up[size] = min(own, inherited), steps
                size += 1
            if end + size > room:
                return False, first, sizes, ancestors, up
            for k in range(size):
                ancestors[end + k], up[end + k] = merged[k], merged_up[k]
        first[node], sizes[node] = end, size
        end += size
    return True, first, sizes, ancestors, up


@kernel
def look_up(text: Ints, table: Ints, count: int, insert: bool) -> Ints:
    """The node of each of ``count`` NUL-terminated ids in ``text``; empty if any is unknown.

    ``table`` is a hash table. An id of up to 16 bytes fits in two integers, and a row holds those
    and the node plus 1. With ``insert``, the ids are added to the table, as nodes 0, 1, 2, ...
    """
    found, mask = np.empty(count, np.int32), np.uint64(len(table) - 1)
    high, low, size, done = np.uint64(0), np.uint64(0), 0, 0
    for byte in text:
        if byte:
            high = high << np.uint64(8) | low >> np.uint64(56)
            low = low << np.uint64(8) | np.uint64(byte)
            size += 1
            continue
        mixed = (low ^ low >> np.uint64(29) ^ high * np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
        slot = mixed >> np.uint64(36) & mask
        while table[slot, 2] and (table[slot, 0] != high or table[slot, 1] != low):
            slot = slot + np.uint64(1) & mask
        if insert and size <= 16:
            table[slot, 0], table[slot, 1], table[slot, 2] = high, low, done + 1
        if size > 16 or done == count or not table[slot, 2]:
            return found[:0]
        found[done] = table[slot, 2] - np.uint64(1)
        high, low, size, done = np.uint64(0), np.uint64(0), 0, done + 1
    return found
