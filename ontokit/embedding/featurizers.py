"""Featurizers turn each row's concepts into a vector. They are the encoder's ``method``.

The command line imports this module for its choices, so SciPy and numba are imported on use.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ontokit.embedding.labels import words_of
from ontokit.errors import OptionError
from ontokit.similarity import Similarity
from ontokit.similarity.partial_scorer import label_in
from ontokit.similarity.scorer import unit_matrix
from ontokit.util.arrays import Floats, Ints, Ragged, frozen, spans
from ontokit.util.messages import quote

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

    from ontokit.linking.table_linker import LinkedColumn

AGGREGATES = ("max", "sum", "mean")
SPARSE_MEASURES = ("ps", "resnik")
MAX_VECTOR_CELLS = 1 << 25

FEATURIZERS: dict[str, type[Featurizer]] = {}
METHODS: list[str] = []  # The featurizers that ``method=`` takes.


class Feature(NamedTuple):
    """One output column. ``name`` follows the variable's name, as ``428.0`` in ``dx_428.0``."""

    name: str
    concept: str | None = None
    label: str | None = None
    depth: int | None = None


class Featurizer(ABC):
    """Declare one as ``class Mine(Featurizer, name="mine")``, which registers it.

    Each feature has a *key*: a node of the poset or, for a scorer of words, a term. ``count``
    proposes keys, the fit keeps those with enough support, and ``transform`` fills their columns.
    """

    name: ClassVar[str]
    is_sparse = False

    def __init_subclass__(cls, name: str = "", is_method: bool = True) -> None:
        if name:
            cls.name, FEATURIZERS[name] = name, cls
            METHODS.extend([name] if is_method else [])

    def __init__(self, scorer: Any, aggregate: str) -> None:
        self.scorer, self.aggregate = scorer, aggregate

    def count(self, column: LinkedColumn) -> Counter[Any]:
        """The number of rows that support each key. By default, the rows that have each concept."""
        return count_codes(column)

    @abstractmethod
    def transform(self, column: LinkedColumn, keys: NDArray[Any]) -> Any:
        """The float32 features: a row for each input row, a column for each key. CSR if sparse."""

    def describe(self, key: Any) -> Feature:
        """The name of a key's feature, and the concept that it stands for."""
        return describe_concept(self.scorer, key)


class DenseFeaturizer(Featurizer):
    """Base of the featurizers in which each concept has a value in every column."""

    @abstractmethod
    def vectors(self, codes: NDArray[Any], keys: NDArray[Any]) -> Floats:
        """A contiguous float32 row for each concept's key in ``codes``, and a column a key."""

    def transform(self, column: LinkedColumn, keys: NDArray[Any]) -> Floats:
        from ontokit.embedding.kernels import combine_dense

        codes, lists = compacted(column)
        out = np.empty((lists.bags.length, len(keys)), np.float32)
        for block in spans(len(keys), MAX_VECTOR_CELLS // max(len(codes), 1)):
            combine_dense(lists, self.vectors(codes, keys[block]), self.aggregate, out, block)
        return out


class Similarities(DenseFeaturizer, name="similarity"):
    """The similarity to each code seen in the fit (Mumtaz & Giese 2021, eq. 1 and 2)."""

    def vectors(self, codes: NDArray[Any], keys: NDArray[Any]) -> Floats:
        """Each code's similarity to each key, scaled to [0, 1], and 1 to itself."""
        vectors = unit_matrix(self.scorer, *(ids_of(self.scorer, side) for side in (codes, keys)))
        if not isinstance(self.scorer, Similarity):  # A blend may have no score for a pair.
            vectors = np.ascontiguousarray(np.nan_to_num(vectors, copy=False))
        _, rows, columns = np.intersect1d(codes, keys, assume_unique=True, return_indices=True)
        vectors[rows, columns] = 1
        return vectors


class NodeFeaturizer(Featurizer):
    """Base of the sparse featurizers in which each concept has values at some of its ancestors."""

    is_sparse = True

    def __init__(self, scorer: Any, aggregate: str) -> None:
        if not isinstance(scorer, Similarity):
            raise OptionError(f'method="{self.name}" is for codes, not for {scorer!r}.')
        super().__init__(scorer, aggregate)

    @abstractmethod
    def vectors(self, concepts: Ints) -> csr_matrix:
        """A row of positive float32 values for each concept, with a column for each node."""

    def count(self, column: LinkedColumn) -> Counter[Any]:
        """The number of rows with a concept at or below each node."""
        return count_branches(self.scorer, column)

    def transform(self, column: LinkedColumn, keys: NDArray[Any] | None) -> csr_matrix:
        """With None for ``keys``, every node has a column."""
        from ontokit.embedding.kernels import combine_sparse

        concepts, lists = compacted(column)
        vectors = self.vectors(concepts)
        return combine_sparse(lists, vectors if keys is None else vectors[:, keys], self.aggregate)


class Ancestors(NodeFeaturizer, name="ancestors"):
    """Weighted ancestors. On a tree, the dot product of two concepts' rows is their similarity.

    The squares of the values telescope: over the shared ancestors of x and y, the products sum
    to the score at the lowest one.
    """

    def __init__(self, scorer: Any, aggregate: str) -> None:
        super().__init__(scorer, aggregate)
        if scorer.measure not in SPARSE_MEASURES:
            raise OptionError(
                f'For the measure {quote(scorer.measure)}, use method="similarity", and with dim= '
                'also compression="svd". Only the measure ps or resnik has the sparse vectors '
                'that method="ancestors" needs.'
            )
        if scorer.engine.zero_across_roots:
            raise OptionError('across_roots="zero" needs method="similarity".')
        scorer.engine.warn_of_unused_ic()

    def vectors(self, concepts: Ints) -> csr_matrix:
        from scipy.sparse import csr_matrix

        dag, context = self.scorer.poset.dag, self.scorer.engine.context
        ancestors, up = dag.closure
        sizes, entries = ancestors.entries(concepts)
        nodes = ancestors.items[entries]
        if self.scorer.measure == "ps":
            is_root = dag.levels[nodes] == 0
            squares = context.decay ** up[entries] * np.where(is_root, 1, 1 - context.decay)
            self_scores = np.ones(len(concepts))
        else:
            ic, inherited = context.ic.astype(np.float64), np.zeros(dag.nodes)
            np.maximum.at(inherited, dag.parents.owners, ic[dag.parents.items])
            squares, self_scores = (ic - inherited)[nodes], ic[concepts]
        rows = Ragged.from_sizes(sizes, nodes)
        if not dag.is_tree:  # Rescale, so that each concept still scores right with itself.
            totals = np.bincount(rows.owners, squares, len(concepts))
            squares *= np.repeat(self_scores / np.where(totals > 0, totals, 1), sizes)
        values = np.sqrt(squares).astype(np.float32)
        vectors = csr_matrix((values, nodes, rows.starts.copy()), (len(concepts), dag.nodes))
        vectors.eliminate_zeros()
        return vectors


class Indicators(NodeFeaturizer, name="indicators"):
    """1 at a concept and at each of its ancestors. The virtual root has no column."""

    def count(self, column: LinkedColumn) -> Counter[Any]:
        counts = super().count(column)
        del counts[self.scorer.poset.dag.size]
        return counts

    def vectors(self, concepts: Ints) -> csr_matrix:
        from scipy.sparse import csr_matrix

        dag = self.scorer.poset.dag
        starts, nodes = dag.closure.ancestors.take(concepts)
        arrays = (nodes < dag.size).astype(np.float32), nodes.copy(), starts.copy()
        vectors = csr_matrix(arrays, (len(concepts), dag.nodes))
        vectors.eliminate_zeros()
        return vectors


class OneHot(Featurizer, name="one-hot", is_method=False):
    """A 0/1 column for each code seen in the fit, which ``one_hot=True`` adds.

    A code with a weight has that in place of the 1, whatever the aggregate.
    """

    is_sparse = True

    def transform(self, column: LinkedColumn, keys: NDArray[Any]) -> csr_matrix:
        from scipy.sparse import csr_matrix

        starts, items = column.bags
        values = np.ones(len(items), np.float32) if column.weights is None else column.weights
        arrays = np.asarray(values, np.float32), items.copy(), starts.copy()
        return csr_matrix(arrays, (len(starts) - 1, len(self.scorer.poset)))[:, keys]

    def describe(self, key: Any) -> Feature:
        feature = super().describe(key)
        return feature._replace(name=f"is_{feature.name}")


class LabelWords(Featurizer, name="label-words", is_method=False):
    """A column for each word in the labels of the codes seen, which ``label_words=True`` adds."""

    is_sparse = True

    def count(self, column: LinkedColumn) -> Counter[Any]:
        from ontokit.embedding.kernels import combine_sparse

        codes, lists = compacted(column)
        words = sorted({w for label in labels_of(self.scorer, codes) for w in words_of(label)})
        rows = combine_sparse(replace(lists, weights=None), self._vectors(codes, words), "max")
        return Counter(dict(zip(words, np.bincount(rows.indices).tolist(), strict=True)))

    def transform(self, column: LinkedColumn, keys: NDArray[Any]) -> csr_matrix:
        from ontokit.embedding.kernels import combine_sparse

        codes, lists = compacted(column)
        return combine_sparse(lists, self._vectors(codes, keys.tolist()), self.aggregate)

    def describe(self, key: Any) -> Feature:
        return Feature(f"word_{key}")

    def _vectors(self, codes: NDArray[Any], words: list[str]) -> csr_matrix:
        """1 where a code's label has the word."""
        from scipy.sparse import csr_matrix

        places, labels = {word: n for n, word in enumerate(words)}, labels_of(self.scorer, codes)
        found = [[places[word] for word in words_of(label) if word in places] for label in labels]
        starts, items = Ragged.from_sizes(list(map(len, found)), [n for row in found for n in row])
        arrays = np.ones(len(items), np.float32), items.copy(), starts.copy()
        return csr_matrix(arrays, (len(codes), len(words)))


class LabelVectors(DenseFeaturizer, name="label-vectors", is_method=False):
    """The label's vector from a sentence model, which ``label_model=`` adds. Keys count from 0."""

    def __init__(self, scorer: Any, aggregate: str, model: str) -> None:
        super().__init__(scorer, aggregate)
        self.model = model

    def count(self, column: LinkedColumn) -> Counter[Any]:
        """Every row that has a code supports every column."""
        if not (rows := int(np.count_nonzero(column.bags.sizes))):
            return Counter()
        return Counter(dict.fromkeys(range(self._embed([]).shape[1]), rows))

    def transform(self, column: LinkedColumn, keys: NDArray[Any]) -> Floats:
        if len(keys) and (width := self._embed([]).shape[1]) != len(keys):
            raise OptionError(
                f"label_model {quote(self.model)} gives vectors of {width:,} numbers, but gave "
                f"{len(keys):,} in the fit. Restore that model, or fit anew."
            )
        return super().transform(column, keys)

    def vectors(self, codes: NDArray[Any], keys: NDArray[Any]) -> Floats:
        return self._embed(labels_of(self.scorer, codes)).take(keys, axis=1)

    def describe(self, key: Any) -> Feature:
        return Feature(f"label_dim{key}")

    def _embed(self, labels: list[str]) -> Floats:
        from ontokit.search.sentence_model import sentence_vectors

        return sentence_vectors(self.model, labels)


def has_ancestor_vectors(scorer: Any) -> bool:
    """Whether ``Ancestors`` can give this scorer's vectors."""
    is_sparse = isinstance(scorer, Similarity) and scorer.measure in SPARSE_MEASURES
    return is_sparse and not scorer.engine.zero_across_roots


def compacted(column: LinkedColumn) -> tuple[NDArray[Any], LinkedColumn]:
    """The keys of a column's distinct concepts; and the column with indices into those instead."""
    concepts, lists = column.bags.compacted()
    return column.keys(concepts), replace(column, bags=lists, terms=None)


def count_branches(scorer: Similarity, column: LinkedColumn) -> Counter[Any]:
    """The number of rows with a concept at or below each node."""
    from ontokit.embedding.kernels import count_lists

    starts, codes = column.bags.starts, frozen(column.bags.items, np.int32)
    return _counter(column, count_lists(starts, codes, *scorer.poset.dag.closure.ancestors))


def count_codes(column: LinkedColumn) -> Counter[Any]:
    """The number of rows that have each concept, by its key."""
    return _counter(column, np.bincount(column.bags.items))


def _counter(column: LinkedColumn, counts: Ints) -> Counter[Any]:
    used = np.flatnonzero(counts)
    return Counter(dict(zip(column.keys(used).tolist(), counts[used].tolist(), strict=True)))


def ids_of(scorer: Any, keys: NDArray[Any]) -> list[str]:
    """The ids of the concepts with these keys. A term is its own id."""
    if not isinstance(scorer, Similarity):
        return list(keys)
    return list(map(scorer.poset.names.ids.__getitem__, keys.tolist()))


def labels_of(scorer: Any, keys: NDArray[Any]) -> list[str]:
    """The labels of the concepts with these keys. One that has no label gives its id."""
    return [describe_concept(scorer, key).label or "" for key in keys.tolist()]


def describe_concept(scorer: Any, key: Any) -> Feature:
    """The id, the label and the depth of the concept with this key."""
    if not isinstance(scorer, Similarity):
        return Feature(key, key, label_in(scorer, key))
    names, dag = scorer.poset.names, scorer.poset.dag
    if key >= dag.size:
        return Feature("virtual_root", depth=0)
    return Feature(names.ids[key], names.ids[key], names.label(key), int(dag.levels[key]))
