"""Scores between non-empty sets of nodes, combined from the scores of their members."""

from __future__ import annotations

import numpy as np

from ontokit.poset.sets import with_ancestors
from ontokit.similarity.engine import Engine
from ontokit.similarity.kernels.overlaps import overlap_matrix
from ontokit.similarity.kernels.rows import MAX, MIN, SUM, match_one, reduce_rows
from ontokit.similarity.measures import TINY
from ontokit.similarity.score_matrix import ScoreMatrix
from ontokit.similarity.scoring_context import ScoringContext, WeightedLists
from ontokit.util.arrays import Floats, Ints, Ragged, frozen, spans, transposed
from ontokit.util.lazy import lazy
from ontokit.util.progress import with_progress
from ontokit.util.threads import map_in_threads

# The choices of ``combine=``, each with its formula. ``_tile`` computes them. ``bmm`` and
# ``hausdorff`` follow simona; ``simgic`` and ``simui`` follow the Semantic Measures Library.
COMBINATIONS = {
    "bma": "the mean of the two directions' mean best match",
    "bma-pooled": "the mean best match of all terms of both sets",
    "bmm": "the greater of the two directions' mean best match",
    "max": "the best score of any pair",
    "average": "the mean score of all pairs",
    "hausdorff": "the worst best match, in either direction",
    "simgic": "IC(I) / IC(U), over the sets with their ancestors",
    "simui": "I / U, over the sets with their ancestors",
}
OVERLAPS = ("simgic", "simui")

TILE_CELLS = 1 << 25
TILE_SETS = 1 << 14
TERMS_PER_TASK = 512
PAIRS_PER_CHUNK = 1 << 22


class NodeSets:
    """Non-empty sets of nodes, with the derived arrays that repeated searches reuse."""

    def __init__(self, lists: Ragged, context: ScoringContext) -> None:
        self.lists, self._context = lists, context
        self.sizes = lists.sizes.astype(np.float32)

    def part(self, span: slice) -> NodeSets:
        is_all = span.stop - span.start == self.lists.length
        return self if is_all else NodeSets(self.lists.part(span), self._context)

    @lazy
    def tiles(self) -> list[tuple[slice, NodeSets]]:
        return [(span, self.part(span)) for span in spans(self.lists.length, TILE_SETS)]

    @lazy
    def compacted(self) -> tuple[Ints, Ragged]:
        return self.lists.compacted()

    @lazy
    def simui(self) -> WeightedLists:
        return self._context.weighted(with_ancestors(self._context.dag, self.lists), by_ic=False)

    @lazy
    def simgic(self) -> WeightedLists:
        return self._context.weighted(with_ancestors(self._context.dag, self.lists), by_ic=True)


def set_scores(engine: Engine, rows: NodeSets, columns: NodeSets, combine: str) -> ScoreMatrix:
    """The score of each set in ``rows`` with each in ``columns``, computed on demand."""
    if combine == "simgic":
        engine.unused_ic.clear()
    engine.warn_of_unused_ic()

    def fill(span: slice, out: Floats) -> None:
        widths = (max(tile.lists.length, len(tile.compacted[0])) for _, tile in columns.tiles)
        widest = max(widths, default=1)
        strips = spans(len(out), max(TILE_CELLS // widest, 1))
        for strip in with_progress(strips, len(strips), "Scoring sets"):
            these = rows.part(slice(span.start + strip.start, span.start + strip.stop))
            for block, those in columns.tiles:
                out[strip, block] = _tile(engine, these, those, combine)

    return ScoreMatrix((rows.lists.length, columns.lists.length), fill, engine.n_jobs)


def best_of_pairs(engine: Engine, rows: Ragged, columns: Ragged) -> Floats:
    """For each list of rows and each of columns, the best score of any two of their nodes."""
    sets = NodeSets(rows, engine.context), NodeSets(columns, engine.context)
    return np.asarray(set_scores(engine, *sets, "max").result(None, None))


def _tile(engine: Engine, a: NodeSets, b: NodeSets, combine: str) -> Floats:
    """One block of the score matrix: each set of ``a`` with each set of ``b``."""
    if combine in OVERLAPS:
        return _overlap(engine, getattr(a, combine), getattr(b, combine))
    if combine == "max":
        return _directed(engine, a, b, MAX, MAX)
    a_sizes, b_sizes = a.sizes[:, np.newaxis], b.sizes[np.newaxis, :]
    if combine == "average":
        return _directed(engine, a, b, SUM, SUM) / (a_sizes * b_sizes)
    outer = MIN if combine == "hausdorff" else SUM
    if a.lists.length == 1:
        forward, backward = _one_against_many(engine, a.lists.items, b, outer)
    else:
        forward = _directed(engine, a, b, outer, MAX)
        backward = transposed(forward if a is b else _directed(engine, b, a, outer, MAX))
    if combine == "hausdorff":
        return np.minimum(forward, backward, out=forward)
    if combine == "bma-pooled":
        return (forward + backward) / (a_sizes + b_sizes)
    forward /= a_sizes
    backward /= b_sizes
    if combine == "bmm":
        return np.maximum(forward, backward, out=forward)
    forward += backward
    forward /= 2
    return forward


def _one_against_many(
    engine: Engine, terms: Ints, b: NodeSets, outer: int
) -> tuple[Floats, Floats]:
    """Best matches of one query with many sets, in both directions, in a single pass."""
    b_terms, b_lists = b.compacted
    padded = np.pad(terms, (0, -len(terms) % 8), "edge")
    scores = engine.matrix(padded, b_terms).reshape(-1, 8, len(b_terms)).swapaxes(1, 2)
    forward, backward = match_one(*b_lists, np.ascontiguousarray(scores), len(terms), outer)
    return forward[np.newaxis], backward[np.newaxis]


def _directed(engine: Engine, a: NodeSets, b: NodeSets, outer: int, inner: int) -> Floats:
    """For each pair of sets, reduce the term scores by ``inner`` over b, then ``outer`` over a.

    The inner step is done once for each distinct term of ``a``, not for each set that has it.
    """
    (a_terms, a_lists), (b_terms, b_lists) = a.compacted, b.compacted
    by_term, alone = np.empty((len(a_terms), b_lists.length), np.float32), engine.with_jobs(1)

    def reduce_inner(span: slice) -> None:
        by_set = np.empty((b_lists.length, span.stop - span.start), np.float32)
        reduce_rows(*b_lists, _pairwise(alone, b_terms, a_terms[span]), inner, by_set, 0)
        by_term[span] = transposed(by_set)

    width = max(TERMS_PER_TASK, (1 << 18) // max(len(b_terms), b_lists.length))
    map_in_threads(reduce_inner, spans(len(a_terms), width), engine.n_jobs)
    out = np.empty((a_lists.length, b_lists.length), np.float32)

    def reduce_outer(span: slice) -> None:
        reduce_rows(*a_lists.part(span), by_term, outer, out[span], 0)

    map_in_threads(reduce_outer, spans(len(out), (1 << 19) // b_lists.length), engine.n_jobs)
    return out


def _pairwise(engine: Engine, rows: Ints, columns: Ints) -> Floats:
    """``engine.matrix``, transposed if that is faster: rows cost the sweep more than columns."""
    if len(columns) < 64 < len(rows):
        return transposed(engine.matrix(columns, rows))
    return engine.matrix(rows, columns)


def _overlap(engine: Engine, a: WeightedLists, b: WeightedLists) -> Floats:
    """The weighted Jaccard index of each list of ``a`` with each list of ``b``."""
    rows, columns = (frozen(np.arange(len(side.totals)), np.int32) for side in (a, b))

    def work(span: slice) -> Floats:
        shared = overlap_matrix(a.lists, rows[span], b.lists, columns, engine.context.dag.nodes)
        return shared / (a.totals[span, np.newaxis] + b.totals - shared + TINY)

    return np.concatenate(map_in_threads(work, spans(len(rows), 512), engine.n_jobs))


def best_matches(engine: Engine, a: Ragged, b: Ragged) -> tuple[Ints, Floats]:
    """For each node in each list ``a[i]``, its best match in ``b[i]``, and their score."""
    matches, scores = np.empty(len(a.items), np.int32), np.empty(len(a.items), np.float32)
    owners = a.owners
    for span in spans(len(a.items), PAIRS_PER_CHUNK // int(b.sizes.max(initial=1))):
        others = b.take(owners[span])
        terms = np.repeat(a.items[span], others.sizes)
        found = engine.pairs(terms, others.items)
        scores[span] = np.maximum.reduceat(found, others.starts[:-1])
        # Of equal matches, take the term itself, or else the first.
        is_best = found == np.repeat(scores[span], others.sizes)
        merit = np.where(is_best, np.where(terms == others.items, 2, 1), 0)
        greatest = np.maximum.reduceat(merit, others.starts[:-1])
        best = np.flatnonzero(merit == np.repeat(greatest, others.sizes))
        matches[span] = others.items[best[np.searchsorted(best, others.starts[:-1])]]
    return matches, scores
