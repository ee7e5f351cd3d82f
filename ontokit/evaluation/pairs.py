"""Correlating a scorer's scores with human ratings of pairs."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import pearsonr, rankdata

from ontokit.errors import OptionError
from ontokit.evaluation.gold_files import read_ratings
from ontokit.similarity.scorer import Scorer, is_scorer
from ontokit.util.arrays import Floats, Mask, spans
from ontokit.util.checks import Seed, check_integer, check_seed
from ontokit.util.messages import collect_warnings, warn

MIN_PAIRS = 3
STATISTICS = [f"{name}{end}" for name in ("pearson", "spearman") for end in ("", "_low", "_high")]


def evaluate_pairs(
    scorers: Scorer | Mapping[str, Scorer],
    ratings: Any,
    *,
    column: Sequence[str] = (),
    rating_column: str | None = None,
    distances: bool | None = None,
    resamples: int = 1000,
    random_state: Seed = 0,
) -> pd.DataFrame:
    """Correlate scores with ratings, over the pairs that are covered.

    The result has ``method``, ``pairs``, ``covered``, ``total``, and ``pearson`` and ``spearman``,
    each with the bounds of its 95% bootstrap interval (``pearson_low`` and so on). ``pairs`` is
    ``"own"``. Scorers that differ in coverage each get a second row, ``"shared"``, on the pairs
    that all of them cover: compare them by that.

    Parameters
    ----------
    scorers
        A scorer, or ``{name: scorer}``.
    ratings
        A file or a DataFrame of two terms and a rating. Three columns need no header.
    column, rating_column
        The columns of the terms and of the rating, if they cannot be told from the header.
        Unless ``column`` is given, paired columns such as ``cui1`` and ``cui2`` replace a term
        that a scorer does not cover.
    distances
        Whether a lower rating means closer. By default, only in a column called ``distance``.
    resamples, random_state
        The number of bootstrap samples of the pairs, and their seed.

    Examples
    --------
    >>> import ontokit
    >>> rated = [("428.0", "428.1", 9), ("428.0", "413.9", 6), ("428.0", "486", 3)]
    >>> result = evaluate_pairs(ontokit.Similarity(ontokit.load("icd9cm")), rated)
    >>> result[["covered", "spearman"]]
       covered  spearman
    0        3       1.0
    """
    check_integer("resamples", resamples, 0)
    random_state = check_seed(random_state)
    columns = [column] if isinstance(column, str) else column
    table = read_ratings(ratings, columns, rating_column, distances)
    return correlations(scorers_by_name(scorers), table, resamples, random_state)


def scorers_by_name(scorers: Scorer | Mapping[str, Scorer]) -> Mapping[str, Scorer]:
    """Check the scorers and return ``{name: scorer}``. A lone scorer is named by its measure."""
    if not isinstance(scorers, Mapping):
        scorers = {str(getattr(scorers, "measure", type(scorers).__name__)): scorers}
    if not scorers or not all(map(is_scorer, scorers.values())):
        raise OptionError("Give a scorer, such as WordSimilarity(wordnet), or a dict of them.")
    return scorers


def comparisons(masks: Mapping[str, Mask]) -> list[tuple[str, str, Mask]]:
    """The evaluations to run, as (method, "own" or "shared", mask of the rows to use).

    Each method runs on the rows that it covers. If coverage differs, each also runs on the rows
    that all methods cover.
    """
    jobs = [(name, "own", mask) for name, mask in masks.items()]
    shared = np.logical_and.reduce(list(masks.values()))
    if any((mask != shared).any() for mask in masks.values()):
        jobs += [(name, "shared", shared) for name in masks]
    return jobs


def _names(scorer: Scorer, table: pd.DataFrame, side: str) -> Any:
    """The terms of side "a" or "b". An uncovered term is replaced by its first covered id."""
    options = table[[column for column in table.columns if column.split()[0] == side]]
    if options.shape[1] == 1:
        return options[side].to_numpy(object)
    rows = options.itertuples(index=False)
    names = [next((n for n in row if n and scorer.covers([n])[0]), row[0]) for row in rows]
    return np.array(names, object)


def pair_scores(scorer: Scorer, table: pd.DataFrame) -> Floats:
    """The score of each pair, or NaN if the scorer does not cover it."""
    a, b = _names(scorer, table, "a"), _names(scorer, table, "b")
    covered, scores = scorer.covers(a.tolist()) & scorer.covers(b.tolist()), np.full(len(a), np.nan)
    with collect_warnings():  # The result already counts the pairs that are not covered.
        scores[covered] = scorer.pairs(a[covered].tolist(), b[covered].tolist())
    return scores


def correlations(
    scorers: Mapping[str, Scorer], table: pd.DataFrame, resamples: int = 1000, seed: int = 0
) -> pd.DataFrame:
    """The result of ``evaluate_pairs``, for a table from ``read_ratings``."""
    scores = {name: pair_scores(scorer, table) for name, scorer in scorers.items()}
    ratings = table["rating"].to_numpy()
    rows = []
    for name, which, mask in comparisons({name: ~np.isnan(s) for name, s in scores.items()}):
        x, y = scores[name][mask], ratings[mask]
        statistics = [np.nan] * len(STATISTICS)
        if len(x) >= MIN_PAIRS and np.ptp(x) and np.ptp(y):
            statistics = _statistics(x, y, resamples, seed)
        elif which == "own":
            cause = "too few" if len(x) < MIN_PAIRS else "whose scores or ratings are all equal"
            coverage = f"{len(x):,} of {len(mask):,} pairs"
            warn(f"{name} has no correlation: it covers {coverage}, {cause}.")
        rows.append((name, which, len(x), len(mask), *statistics))
    return pd.DataFrame(rows, columns=["method", "pairs", "covered", "total", *STATISTICS])


def _statistics(x: Floats, y: Floats, resamples: int, seed: int) -> list[float]:
    """Pearson's and Spearman's correlations, each followed by its 95% bootstrap bounds."""

    def both(x: Floats, y: Floats) -> Floats:
        ranks = rankdata(x, axis=1), rankdata(y, axis=1)
        return np.array([pearsonr(x, y, axis=1).statistic, pearsonr(*ranks, axis=1).statistic])

    random, drawn = np.random.default_rng(seed), [np.full((2, 1), np.nan)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # A draw may hold just one value.
        for span in spans(resamples, (1 << 21) // len(x)):
            picks = random.integers(len(x), size=(span.stop - span.start, len(x)))
            drawn.append(both(x[picks], y[picks]))
        ends = np.nanpercentile(np.hstack(drawn), [2.5, 97.5], axis=1)
        return list(np.column_stack([both(x[np.newaxis], y[np.newaxis]), *ends]).ravel())
