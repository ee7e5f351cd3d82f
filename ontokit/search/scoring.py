"""The loop that scores the texts of an index against queries. It is compiled for large jobs."""

import heapq
from collections.abc import Callable
from functools import cache

import numpy as np

from ontokit.util.arrays import Floats, Ints

SCALE = 100_000  # Scores are whole numbers up to this, so that rounding errors break no ties.


def best_texts(
    posting_starts: Ints,
    postings: Ints,
    term_weights: Floats,
    text_weights: Floats,
    factors: Floats,
    owners: Ints,
    query_starts: Ints,
    query_words: Ints,
    word_shares: Floats,
    match_starts: Ints,
    match_terms: Ints,
    strengths: Floats,
    k: int,
) -> tuple[Ints, Ints, Floats]:
    """For each query, the best texts of the ``k`` best owners, their scores, and their coverages.

    ``TextIndex`` gives the formula. A word's matches come strongest first. ``word_shares`` has the
    share of its query's weight beside each of ``query_words``. A tie goes to the earlier text.
    """
    found = np.zeros((len(query_starts) - 1, k), np.int32)
    scores, coverages = np.zeros_like(found), np.zeros(found.shape)
    of_query, of_text = np.zeros(len(owners)), np.zeros(len(owners))
    last_word = np.full(len(owners), -1, np.int32)  # As a place in ``query_words``.
    touched = np.empty(len(owners), np.int32)
    term_strengths = np.zeros(len(term_weights))
    for query in range(len(found)):
        first, stop, count = query_starts[query], query_starts[query + 1], 0
        for place in range(first, stop):
            word = query_words[place]
            for match in range(match_starts[word], match_starts[word + 1]):
                term, strength = match_terms[match], strengths[match]
                query_gain = word_shares[place] * strength
                text_gain = term_weights[term] * max(strength - term_strengths[term], 0.0)
                term_strengths[term] = max(strength, term_strengths[term])
                for text in postings[posting_starts[term] : posting_starts[term + 1]]:
                    if last_word[text] < first:
                        touched[count], of_query[text], of_text[text] = text, 0.0, 0.0
                        count += 1
                    of_text[text] += text_gain
                    if last_word[text] != place:
                        last_word[text] = place
                        of_query[text] += query_gain
        for word in query_words[first:stop]:
            term_strengths[match_terms[match_starts[word] : match_starts[word + 1]]] = 0.0

        heap = [(0, 0)] * k  # Of (score, -text), with one text for each owner.
        kept = {-1: (0, 0)}  # By owner.
        for text in touched[:count]:
            if SCALE * of_query[text] + 1 < heap[0][0]:
                continue
            score = of_query[text] * np.sqrt(of_text[text] / text_weights[text]) * factors[text]
            entry, owner = (int(SCALE * score + 0.5), -int(text)), int(owners[text])
            if entry <= heap[0]:
                continue
            if owner not in kept or kept[owner] < heap[0]:
                heapq.heapreplace(heap, entry)
                kept[owner] = entry
            elif entry > kept[owner]:
                heap[heap.index(kept[owner])] = entry
                heapq.heapify(heap)
                kept[owner] = entry
        for at in range(k - 1, -1, -1):
            entry = heapq.heappop(heap)
            scores[query, at], found[query, at] = entry[0], -entry[1]
            coverages[query, at] = of_query[-entry[1]]
    return found, scores, coverages


@cache
def compiled_best_texts() -> Callable[..., tuple[Ints, Ints, Floats]]:
    """``best_texts`` as a kernel. Loading it takes longer than a small search does without it."""
    from ontokit.util.jit import kernel

    return kernel(best_texts)
