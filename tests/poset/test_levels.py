import networkx as nx
import numpy as np
import pytest

from ontokit.poset.dag import WIDE_LEVEL, longest_paths


@pytest.mark.parametrize("seed", range(5))
def test_levels_are_right_where_wide_and_narrow_ones_alternate(seed):
    rng, layers, edges = np.random.default_rng(seed), [], set()
    for size in rng.permutation([1, 2, 3, WIDE_LEVEL - 1, WIDE_LEVEL, 300, 500]):
        first = sum(map(len, layers))
        layers.append(range(first, first + size))
        if first:
            edges |= {
                (n, p) for n in layers[-1] for p in (rng.choice(layers[-2]), rng.choice(first))
            }
    nodes = layers[-1].stop
    children, parents = np.array(sorted(edges)).T
    expected = [level for level, layer in enumerate(layers) for _ in layer]
    assert longest_paths(nodes, children, parents).tolist() == expected

    child, parent = next(edge for edge in sorted(edges) if edge[0] == layers[3][0])
    levels = longest_paths(nodes, np.append(children, parent), np.append(parents, child))
    stuck = nx.ancestors(nx.DiGraph(edges), parent) | {parent}
    assert levels.tolist() == [-1 if n in stuck else expected[n] for n in range(nodes)]
