"""Learning which words stand for each other, from the synonyms that a hierarchy has.

If one concept is called "renal cyst" and "kidney cyst", that is evidence for renal and kidney.
"""

import numpy as np

from ontokit.util.arrays import Floats, Ints, Ragged

STRENGTH, POWER, SMOOTHING = 0.9, 0.3, 2
MAX_ALTERNATIVES = 12  # More words in one place are a list, such as a drug's brand names.


def substitutes(terms: Ints, texts: Ints, owners: Ints, support: Ints) -> tuple[Ragged, Floats]:
    """Each term's substitutes, and beside each a strength from 0 to 1.

    ``terms`` and ``texts`` are the distinct pairs of a term and a text that has it. The strength
    grows with the share of the rarer term's ``support`` owners that make the substitution.
    """
    # A text's hash is a sum over its owner and terms, so taking one term out is a subtraction.
    random = np.random.default_rng(0)
    term_hashes = random.integers(1 << 64, size=len(support), dtype=np.uint64)[terms]
    hashes = random.integers(1 << 64, size=owners.max(initial=0) + 1, dtype=np.uint64)[owners]
    np.add.at(hashes, texts, term_hashes)
    _, first, gaps = np.unique(hashes[texts] - term_hashes, return_index=True, return_inverse=True)

    fillings = Ragged.from_pairs(gaps, terms, len(first))
    useful = np.flatnonzero((fillings.sizes > 1) & (fillings.sizes <= MAX_ALTERNATIVES))
    fillings, gap_owners = fillings.take(useful), owners[texts[first[useful]]]
    sizes, at = fillings.entries(fillings.owners)
    one, other = np.repeat(fillings.items, sizes).astype(np.int64), fillings.items[at]
    pair_owners = np.repeat(gap_owners[fillings.owners], sizes)[one != other]
    pairs, which = np.unique((one * len(support) + other)[one != other], return_inverse=True)
    counts = Ragged.from_pairs(which, pair_owners, len(pairs)).sizes

    one, other = np.divmod(pairs, max(len(support), 1))
    shares = counts / (SMOOTHING + np.minimum(support[one], support[other]))
    return Ragged.from_pairs(one, other, len(support)), STRENGTH * shares**POWER
