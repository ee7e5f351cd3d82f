"""The is-a order as immutable arrays, with the names of its concepts.

Users call the methods of ``Poset``, which take names and return ids. The layers above use its
*integer interface*, in which a concept is a *node*: its index among the sorted ids, from 0 to
``len(poset) - 1``. If there are several roots, one more node, ``len(poset)``, is the *virtual root*
above them. It has no name.

``poset.dag``
    The edges, depths and ancestors of nodes (``Dag``).
``poset.names``
    From a name to its node, and from a node to its id, IRI and label (``Names``).
``poset.relations``
    The relations' names, which ``dag.relations`` indexes. The first is ``"is_a"``.

>>> poset = Poset.from_edges([("cat", "pet"), ("dog", "pet"), ("oak", "tree")])
>>> dag, names = poset.dag, poset.names
>>> names.ids, dag.size, dag.nodes  # Node 5 is the virtual root, above pet and tree.
(('cat', 'dog', 'oak', 'pet', 'tree'), 5, 6)
>>> dog = names.position("dog")
>>> dog, dag.parents.row(dog).tolist(), int(dag.levels[dog])
(1, [3], 2)
>>> dag.climb(dog)  # Each ancestor, with the fewest edges up to it.
{1: 0, 3: 1, 5: 2}
>>> names.ids_of(dag.closure.ancestors.row(dog).tolist())
['dog', 'pet']
"""

from ontokit.poset.poset import HasPoset, Poset, poset_of

__all__ = ["HasPoset", "Poset", "poset_of"]
