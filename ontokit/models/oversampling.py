"""SMOTE on the numeric features alone (Mumtaz & Giese, section 6.4)."""

from __future__ import annotations

from typing import Any

import numpy as np

from ontokit.util.arrays import Floats, Ints
from ontokit.util.checks import require_extra

NEIGHBOURS = 5


def smote(numeric: Floats, y: Ints, seed: int) -> tuple[Floats, Ints]:
    """The rows, with synthetic ones that even out the classes; and the row that each grew from.

    The caller takes a synthetic row's codes and class from that row. With no numeric feature, or
    just one row of the rare class, rows are repeated as they are.
    """
    require_extra("nn", "imblearn")
    from imblearn.over_sampling import SMOTE, RandomOverSampler

    rare = np.flatnonzero(y == np.bincount(y).argmin())
    origins = [np.arange(len(y))]
    if len(rare) < 2 or not numeric.shape[1]:
        repeater = RandomOverSampler(random_state=seed)
        repeater.fit_resample(origins[0][:, np.newaxis], y)
        return numeric[repeater.sample_indices_], repeater.sample_indices_

    class Traced(SMOTE):  # type: ignore[misc]
        """imbalanced-learn has no public way to learn where a sample came from."""

        def _generate_samples(
            self, X: Any, data: Any, neighbours: Any, rows: Ints, *rest: Any
        ) -> Any:
            origins.append(rare[rows])
            return super()._generate_samples(X, data, neighbours, rows, *rest)

    sampler = Traced(k_neighbors=min(NEIGHBOURS, len(rare) - 1), random_state=seed)
    grown, _ = sampler.fit_resample(numeric, y)
    assert len(grown) == sum(map(len, origins))
    return np.asarray(grown, np.float32), np.concatenate(origins)
