"""Choose one sense for each word of a list, by how well it fits the other words.

A sense's fit is its mean FaITH score with the closest few other words, each in its best sense. In
the next round, senses that fit poorly get less weight as neighbours. The constants were tuned on
samples of the Battig categories.
"""

from __future__ import annotations

import numpy as np

from ontokit.poset import Poset
from ontokit.similarity import Similarity
from ontokit.similarity.kernels.rows import MAX, reduce_rows
from ontokit.util.arrays import Ints, Ragged, spans
from ontokit.util.progress import progress

MOST_NEIGHBOURS = 15
ROUNDS = 4
RANK_PENALTY = 0.15  # A word's n-th sense is worth n ** -RANK_PENALTY.
CELLS_PER_BLOCK = 1 << 23


def choose(poset: Poset, senses: Ragged) -> Ints:
    """One node for each word. ``senses`` lists each word's nodes; ties go to the earlier."""
    engine, nodes, words = Similarity(poset, "faith").engine, senses.items, senses.owners
    firsts, entries = senses.starts[:-1], Ragged.from_sizes(senses.sizes, np.arange(len(nodes)))
    prior = (1.0 + entries.items - firsts[words]) ** -RANK_PENALTY
    neighbours = min(MOST_NEIGHBOURS, max(3, senses.length // 6), senses.length)
    trust, fit = np.ones(len(nodes), np.float32), np.empty(len(nodes))
    with progress("Choosing senses", ROUNDS * len(nodes), 1) as advance:
        for _ in range(ROUNDS):
            for block in spans(len(nodes), CELLS_PER_BLOCK // len(nodes)):
                scores = engine.matrix(nodes, nodes[block])
                scores *= trust[:, np.newaxis]
                by_word = np.empty((senses.length, scores.shape[1]), np.float32)
                reduce_rows(*entries, scores, MAX, by_word, 0)
                by_word[words[block], np.arange(scores.shape[1])] = 0
                closest = np.partition(by_word, -neighbours, axis=0)[-neighbours:]
                fit[block] = (closest.mean(axis=0, dtype=np.float64) + 1e-9) * prior[block]
                advance(scores.shape[1])
            trust = np.square(fit / np.maximum.reduceat(fit, firsts)[words]).astype(np.float32)
    return nodes[np.lexsort((-fit, words))[firsts]]
