"""The prior of the effects, as a graph: what a concept inherits from its parents and label."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy import sparse

from ontokit.embedding.labels import words_of
from ontokit.embedding.target.forest import Forest
from ontokit.search.sentence_model import sentence_vectors
from ontokit.util.arrays import Floats, Ints

WORDS, COMPONENTS, ROOTS = range(3)  # The groups that share a variance. Depth d is ROOTS + d.
MAX_COMPONENTS = 64
# A label often repeats its parent's words, so only this share of them is passed on to a child.
INHERITED = 0.5


@dataclass(frozen=True)
class LabelTerms:
    """What is read from labels: ``words`` by TF-IDF, and the principal axes of a sentence model.

    The first row of ``axes`` is the mean of the model's vectors.
    """

    words: Sequence[str]
    idf: Floats
    model: str | None
    axes: Floats

    @classmethod
    def fit(cls, labels: list[str], uses_words: bool, model: str | None) -> LabelTerms:
        """Keep the words that several labels have. The outcome plays no part."""
        counts = Counter(chain.from_iterable(map(words_of, labels if uses_words else ())))
        words = sorted(word for word, count in counts.items() if count > 1)
        idf = 1 + np.log((1 + len(labels)) / (1 + np.array([counts[word] for word in words])))
        axes = np.zeros((1, 0))
        if model and (texts := list(filter(None, labels))):
            vectors = sentence_vectors(model, texts).astype(float)
            mean = vectors.mean(axis=0)
            found = np.linalg.svd(vectors - mean, full_matrices=False)[2][:MAX_COMPONENTS]
            axes = np.vstack([mean, found])
        return cls(words, idf, model, axes)

    @property
    def groups(self) -> Ints:
        return np.repeat([WORDS, COMPONENTS], [len(self.words), len(self.axes) - 1])

    def matrix(self, labels: list[str]) -> sparse.csr_matrix:
        """A row for each label, and a column for each word and then for each axis."""
        columns = {word: column for column, word in enumerate(self.words)}
        lists = [[columns[w] for w in words_of(label) if w in columns] for label in labels]
        items, sizes = np.fromiter(chain.from_iterable(lists), int), list(map(len, lists))
        rows = np.repeat(np.arange(len(labels)), sizes)
        values = self.idf[items] / np.sqrt(np.bincount(rows, self.idf[items] ** 2))[rows]
        words = sparse.csr_matrix((values, (rows, items)), (len(labels), len(columns)))
        components = np.zeros((len(labels), len(self.axes) - 1))
        if self.model and components.size and any(labels):
            vectors = sentence_vectors(self.model, list(filter(None, labels)))
            components[list(map(bool, labels))] = (vectors - self.axes[0]) @ self.axes[1:].T
        return sparse.hstack([words, sparse.csr_matrix(components)], format="csr")


class EffectGraph:
    """Effects ``f = edges @ f + steps``, where the steps are independent and Gaussian.

    The label terms come first and have no parents. Then come ``nodes``, which must hold their own
    ancestors. A concept's edges lead to its parents, of whose effects it takes the mean, and to
    the terms of its label.
    """

    def __init__(self, forest: Forest, nodes: Ints, terms: LabelTerms) -> None:
        parents, index = forest.parents.take(nodes), np.zeros(forest.size, np.int32)
        index[nodes] = np.arange(len(nodes))
        shares = 1 / np.repeat(parents.sizes, parents.sizes)
        up = sparse.csr_matrix((shares, index[parents.items], parents.starts), (len(nodes),) * 2)
        labels = terms.matrix(forest.labels(nodes))
        self.nodes, self.first = nodes, labels.shape[1]
        self.size = self.first + len(nodes)
        rows = sparse.hstack([labels - (1 - INHERITED) * (up @ labels), up], format="csr")
        self.edges = sparse.vstack([sparse.csr_matrix((self.first, self.size)), rows], "csr")
        self.arrays = self.edges.indptr, self.edges.indices, self.edges.data
        self.steps = sparse.identity(self.size, format="csr") - self.edges
        self.groups = np.concatenate([terms.groups, ROOTS + forest.levels[nodes]])
        # The share of a child's precision that each parent gets in the preconditioner.
        self.shares = np.where(self.edges.indices < self.first, self.edges.data**2, self.edges.data)
