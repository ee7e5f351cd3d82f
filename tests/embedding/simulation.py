"""Outcomes drawn from known effects on a random hierarchy."""

import numpy as np
import pandas as pd

from ontokit import Poset


def hierarchy(random, widths=(5, 4, 6), second_parents=0.0):
    """A poset, its leaves, and each concept's effect: its parents' mean, plus a step."""
    edges, effects, level = [], {"r": 0.0}, ["r"]
    for depth, width in enumerate(widths):
        above, level = level, []
        for parent in above:
            for child in (f"{parent}-{n}" for n in range(width)):
                parents = {parent}
                if random.random() < second_parents:
                    parents.add(str(random.choice(above)))
                edges += [(child, p) for p in sorted(parents)]
                step = random.normal() * 0.6 / (1 + depth / 2)
                effects[child] = np.mean([effects[p] for p in sorted(parents)]) + step
                level.append(child)
    return Poset.from_edges(edges), level, pd.Series(effects)


def sample(random, leaves, effects, rows, most=1):
    """Cells of one code, or of up to ``most``, and the sum of their effects. Some are rare."""
    shares = 1 / (5 + random.permutation(len(leaves)))
    drawn = random.choice(leaves, (rows, most), p=shares / shares.sum())
    cells = [sorted(set(row[: random.integers(1, most + 1)].tolist())) for row in drawn]
    known = effects.to_dict()
    signal = np.array([sum(known[code] for code in cell) for cell in cells])
    return pd.DataFrame({"dx": cells if most > 1 else drawn[:, 0]}), signal
