"""The order in which a heat map shows its rows."""

from __future__ import annotations

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from ontokit.util.arrays import Floats, Ints


def clustered(scores: Floats) -> Ints:
    """By average linkage, with the most alike side by side. NaN counts as the least score."""
    if len(scores) < 3:
        return np.arange(len(scores))
    filled = np.nan_to_num(scores.astype(float), nan=float(np.nanmin(scores)))
    distances = squareform(filled.max() - filled, checks=False)
    return np.asarray(
        leaves_list(linkage(distances, "average", optimal_ordering=len(scores) < 500))
    )
