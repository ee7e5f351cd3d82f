"""Concept categorisation (Mumtaz & Giese, section 5): do the embeddings cluster by category?"""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.cluster import contingency_matrix

from ontokit.embedding.encoder import HierarchyEncoder
from ontokit.errors import FileError, OptionError
from ontokit.evaluation.gold_files import read_categories
from ontokit.evaluation.pairs import comparisons, scorers_by_name
from ontokit.similarity.scorer import Scorer
from ontokit.text.vectors import ConceptVectors, unit_vectors
from ontokit.util.arrays import Floats
from ontokit.util.checks import check_integer, warn_of_unused
from ontokit.util.messages import warn
from ontokit.util.progress import with_progress

MANY_WORDS = 1000  # With more words, k-means runs once for each seed instead of ten times.
PURITIES = ["purity", "purity_low", "purity_high"]
COLUMNS = ["method", "words", "covered", "total", "categories", *PURITIES]


def evaluate_categories(
    scorers: Scorer | Mapping[str, Scorer],
    words: Any,
    *,
    column: str | None = None,
    category_column: str | None = None,
    choose_senses: bool = False,
    dim: int | None = None,
    compression: str = "autoencoder",
    seeds: int = 5,
) -> pd.DataFrame:
    """Cluster words by k-means into as many groups as they have categories, and give the purity.

    Purity is the percentage of words that belong to the commonest category of their cluster. The
    result has its mean over the seeds, with the least as ``purity_low`` and the greatest as
    ``purity_high``. ``words`` is ``"own"`` or ``"shared"``, as ``pairs`` is in ``evaluate_pairs``.

    A word's embedding is its similarity to each word of the list (eq. 1); ConceptVectors give
    their own vectors, at unit length. Clustering is told only how many categories there are.
    As in the paper, a word that is listed more than once is left out.

    Parameters
    ----------
    scorers
        A scorer, or ``{name: scorer}``.
    words
        A file or a DataFrame with ``word`` and ``category``, or ``{word: category}``.
    column, category_column
        The columns of the words and of the categories, if they have other names.
    choose_senses
        Apply ``WordSimilarity.choose_senses`` to the list first.
    dim, compression
        Compress the similarities first, as HierarchyEncoder does.
    seeds
        How many times to cluster.

    Examples
    --------
    >>> import ontokit
    >>> codes = {"428.0": "heart", "428.1": "heart", "481": "lung", "486": "lung"}
    >>> evaluate_categories(ontokit.Similarity(ontokit.load("icd9cm")), codes).purity.item()
    100.0
    """
    check_integer("seeds", seeds)
    if dim is None:
        warn_of_unused(evaluate_categories, "without dim=", compression=compression)
    table = read_categories(words, column, category_column)
    if (repeated := table["word"].duplicated(keep=False)).any():
        warn(f"Left out {repeated.sum():,} of {len(table):,} rows, whose words are repeated.")
    table = table[~repeated]
    if table["category"].nunique() < 2:
        raise FileError("There must be words of at least two categories.")
    scorers = scorers_by_name(scorers)
    if choose_senses and not any(hasattr(s, "choose_senses") for s in scorers.values()):
        raise OptionError("choose_senses needs a WordSimilarity.")
    jobs = comparisons({name: s.covers(table["word"].tolist()) for name, s in scorers.items()})
    rows = []
    for name, which, mask in with_progress(jobs, len(jobs), "Clustering"):
        scorer, listed, gold = scorers[name], table["word"][mask].tolist(), table["category"][mask]
        purities = [np.nan]
        if gold.nunique() > 1:
            if choose_senses and hasattr(scorer, "choose_senses"):
                scorer = scorer.choose_senses(listed)
            vectors = _embeddings(scorer, listed, dim, compression)
            runs = with_progress(range(seeds), seeds, name)
            purities = [purity(vectors, gold, seed) for seed in runs]
        elif which == "own":
            warn(
                f"{name} has no purity: its {len(listed):,} covered words span under 2 categories."
            )
        spread = np.mean(purities), min(purities), max(purities)
        rows.append((name, which, len(listed), len(table), gold.nunique(), *spread))
    return pd.DataFrame(rows, columns=COLUMNS)


def _embeddings(scorer: Scorer, words: list[str], dim: int | None, compression: str) -> Any:
    if isinstance(scorer, ConceptVectors):
        return unit_vectors(scorer, words)
    encoder = HierarchyEncoder(scorer, delimiter="\0")
    if dim is not None:
        encoder.set_params(dim=dim, compression=compression)
    return np.asarray(encoder.fit_transform(words))


def purity(vectors: Floats, gold: pd.Series, seed: int) -> float:
    """Cluster by k-means; give the percentage of words in their cluster's commonest category."""
    starts = 1 if len(gold) > MANY_WORDS else 10
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Synonyms share a vector.
        clusters = KMeans(gold.nunique(), n_init=starts, random_state=seed).fit_predict(vectors)
    return float(100 * contingency_matrix(gold, clusters).max(axis=0).sum() / len(gold))
