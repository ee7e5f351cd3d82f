"""Fitting the effects, and the variances that decide how far each is shrunk.

The outcome is its mean, plus the effects of a row's codes, plus Gaussian noise. Given the
variances, the effects solve a linear system. Conjugate gradients solve it, preconditioned by one
pass up the hierarchy and one down, which alone is exact for single codes on a tree with no labels.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from ontokit.embedding.target.graph import ROOTS, EffectGraph
from ontokit.embedding.target.kernels import add_down, add_up, pass_up
from ontokit.util.arrays import Floats, spans

# Variances are shares of the outcome's variance.
FIRST_VARIANCE = 0.1
LEAST_VARIANCE = 1e-6
LEAST_NOISE = 1e-4
LABEL_SHARE = 0.3  # A word's variance is expected to be this share of a step's.
PULL = 1.0  # Each variance is pulled to the common one with the weight of this many steps.
ROUNDS = 10
PROBES = 7
MAX_ITERATIONS = 300


@dataclass(frozen=True)
class Moments:
    """What some rows say of one output, for each node of a graph. ``X`` has the rows' codes.

    ``count`` is the rows' total weight, ``totals`` is ``X'1`` and ``gram`` is ``X'X``. ``products``
    is ``X'y`` for the outcome less its mean and divided by ``scale``, its standard deviation.
    ``kurtosis`` is the excess of a rare class, and 0 for any other outcome.
    """

    count: float
    totals: Floats
    gram: csr_matrix
    products: Floats
    scale: float
    kurtosis: float

    def times(self, effects: Floats) -> Floats:
        """The Gram matrix of ``X``, with its columns centred, times each column of effects."""
        return np.asarray(self.gram @ effects - np.outer(self.totals, self.mean(effects)))

    def mean(self, effects: Floats) -> Floats:
        """The mean over the rows of the sum of their codes' effects."""
        return np.asarray(self.totals @ effects / self.count)


@dataclass(frozen=True)
class Variances:
    """The variance of the steps in each of a graph's groups, and that of the noise.

    ``determined`` is the number of steps that the data determine: the fit's degrees of freedom.
    """

    steps: Floats
    noise: float
    determined: float = 0


def learn_variances(graph: EffectGraph, data: Moments) -> Variances:
    """Maximise the marginal likelihood, by the fixed-point updates of MacKay (1992).

    A group's new variance is the sum of its squared steps, divided by the number of steps that the
    data determine. That number is a trace, which Hutchinson's random probes estimate.
    """
    count = int(graph.groups.max()) + 2
    expected = np.where(np.arange(count) < ROOTS, LABEL_SHARE, 1.0)
    steps, noise = FIRST_VARIANCE * expected, 1.0
    probes = np.random.default_rng(0).choice([-1.0, 1.0], (graph.size, PROBES))
    solution = np.zeros((graph.size, 1 + PROBES))
    for _ in range(ROUNDS):
        steps[ROOTS] = 1  # The effect that all codes share is hardly shrunk.
        scaled = probes / np.sqrt(steps[graph.groups])[:, np.newaxis]
        sides = np.column_stack([data.products / noise, graph.steps.T @ scaled])
        solution = _solve(graph, data, Variances(steps, noise), sides, solution, 1e-2)
        found, effects = graph.steps @ solution, solution[:, :1]
        determined = np.bincount(graph.groups, 1 - (scaled * found[:, 1:]).mean(axis=1), count)
        determined = determined.clip(0)
        squares = np.bincount(graph.groups, found[:, 0] ** 2, count)
        common = squares[ROOTS + 1 :].sum() / (determined[ROOTS + 1 :].sum() + 0.01)
        steps = ((squares + PULL * common * expected) / (determined + PULL)).clip(LEAST_VARIANCE)
        explained = np.vdot(effects, 2 * data.products[:, np.newaxis] - data.times(effects))
        freedom = max(data.count - 1 - determined.sum(), 1)
        noise = float(np.clip((data.count - explained) / freedom, LEAST_NOISE, 2))
    steps[ROOTS] = 1
    return Variances(steps, noise, float(determined.sum()))


def fit_effects(
    graph: EffectGraph, data: Moments, variances: Variances, start: Floats | None = None
) -> Floats:
    """The posterior mean of each node's effect, in standard deviations of the outcome."""
    sides = data.products[:, np.newaxis] / variances.noise
    guess = np.zeros_like(sides) if start is None else start[:, np.newaxis]
    return _solve(graph, data, variances, sides, guess, 2e-3)[:, 0]


def evidence(data: Moments, variances: Variances, effects: Floats) -> float:
    """By how many standard deviations the effects explain more than they would of pure noise."""
    chance = variances.determined
    variance = 2 * chance + data.kurtosis * chance**2 / data.count + 1
    return float((effects @ data.products - chance) / np.sqrt(variance))


def standard_errors(
    graph: EffectGraph, data: Moments, variances: Variances, noise: Floats, from_mean: bool
) -> Floats:
    """The posterior standard deviation of each effect, or of its difference ``from_mean``.

    It comes from draws of the posterior, one for each column of ``noise``, which has draws of
    ``X'e`` for noise e of variance 1.
    """
    random, squares = np.random.default_rng(1), np.zeros(graph.size)
    deviations = np.sqrt(variances.steps[graph.groups])[:, np.newaxis]
    for span in spans(noise.shape[1], 16):
        steps = random.choice([-1.0, 1.0], noise[:, span].shape) / deviations
        sides = graph.steps.T @ steps + noise[:, span] / np.sqrt(variances.noise)
        errors = _solve(graph, data, variances, sides, np.zeros_like(sides), 5e-2)
        squares += np.square(errors - data.mean(errors) if from_mean else errors).sum(axis=1)
    return np.asarray(np.sqrt(squares / noise.shape[1]))


def _solve(
    graph: EffectGraph,
    data: Moments,
    variances: Variances,
    sides: Floats,
    start: Floats,
    tolerance: float,
) -> Floats:
    """Multiply each column of ``sides`` by the posterior covariance of the effects."""
    prior, observed = 1 / variances.steps[graph.groups], data.gram.diagonal() / variances.noise
    precision = pass_up(*graph.arrays[:2], graph.shares, prior, observed)
    kept = prior / precision

    def times_precision(effects: Floats) -> Floats:
        steps, result = graph.steps @ effects, data.times(effects)
        steps *= prior[:, np.newaxis]
        result /= variances.noise
        result += graph.steps.T @ steps
        return result

    def preconditioned(residual: Floats) -> Floats:
        add_up(*graph.arrays, kept, values := residual.copy())
        values /= precision[:, np.newaxis]
        add_down(*graph.arrays, kept, values)
        return values

    def dots(a: Floats, b: Floats) -> Floats:
        return np.asarray(np.einsum("ij,ij->j", a, b)).clip(1e-200)

    solution, residual = start.copy(), sides - (times_precision(start) if start.any() else 0)
    direction = preconditioned(residual)
    error = dots(residual, direction)
    for _ in range(MAX_ITERATIONS):
        if (error <= tolerance**2 * dots(solution, sides) + 1e-20).all():
            break
        change = times_precision(direction)
        length = np.where(error > 1e-20, error / dots(direction, change), 0)
        solution += length * direction
        residual -= length * change
        following = preconditioned(residual)
        error, before = dots(residual, following), error
        direction = following + error / before * direction
    return solution
