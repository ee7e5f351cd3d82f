"""The order in which a heat map shows its rows."""

from __future__ import annotations

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from ontokit.util.arrays import Floats, Ints


def clustered(scores: Floats) -> Ints:
    """An order of rows, by average linkage, that puts similar rows next to each other.

    NaN counts as the least score.
    """
    if len(scores) < 3:
        return np.arange(len(scores))
    filled = np.nan_to_num(scores.astype(float), nan=float(np.nanmin(scores)))
    distances = squareform(filled.max() - filled, checks=False)
    tree = linkage(distances, "average", optimal_ordering=len(scores) < 500)
    return np.asarray(leaves_list(tree))
