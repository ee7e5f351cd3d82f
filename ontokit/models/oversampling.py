"""SMOTE on the numeric features alone (Mumtaz & Giese, section 6.4)."""

from __future__ import annotations

import numpy as np
from sklearn.neighbors import NearestNeighbors

from ontokit.util.arrays import Floats, Ints

NEIGHBOURS = 5


def smote(numeric: Floats, y: Ints, seed: int) -> tuple[Floats, Ints]:
    """Add synthetic rows of the rare class until the classes are even (Chawla et al. 2002).

    Returns all the rows, and for each the original row that it came from, whose codes and class
    it takes. imbalanced-learn makes the same rows from the same seed, but does not return their
    origins. With no numeric feature, or only one rare row, rows are repeated unchanged.
    """
    rare, random = np.flatnonzero(y == np.bincount(y).argmin()), np.random.RandomState(seed)
    count = len(y) - 2 * len(rare)
    if len(rare) < 2 or not numeric.shape[1]:
        origins = random.choice(rare, count)
        synthetic = numeric[origins]
    else:
        k = min(NEIGHBOURS, len(rare) - 1)
        search = NearestNeighbors(n_neighbors=k + 1).fit(numeric[rare])
        neighbours = rare[search.kneighbors(numeric[rare], return_distance=False)[:, 1:]]
        draws = random.randint(neighbours.size, size=count)
        origins, steps = rare[draws // k], random.uniform(size=(count, 1))
        synthetic = numeric[origins] + steps * (numeric[neighbours.flat[draws]] - numeric[origins])
    rows = np.vstack([numeric, synthetic], dtype=np.float32)
    return rows, np.concatenate([np.arange(len(y)), origins])
