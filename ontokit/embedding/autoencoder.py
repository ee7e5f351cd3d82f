"""Training the autoencoder of Mumtaz & Giese (section 5.2), with PyTorch."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ontokit.util.arrays import Floats
from ontokit.util.checks import require_extra
from ontokit.util.progress import with_progress

BATCH_ROWS = 128
STEPS = 1_000
LEARNING_RATE = 0.001


def train_autoencoder(rows: Any, dim: int, seed: int) -> list[Floats]:
    """Train on dense or sparse rows, and return the weights and the bias of two layers.

    The layers go to ``2 dim`` units with a ReLU, and from those to ``dim``.

    The decoder is linear, and its weights are orthogonalised into the encoder at the end. So
    distances between codes are those between the reconstructed rows, which is what clustering
    and neighbour search need, and what a free decoder would not give.
    """
    require_extra("nn", "torch")
    import torch

    count, width = rows.shape
    mean = np.asarray(rows.mean(axis=0), np.float32).ravel()
    squares = rows.multiply(rows) if hasattr(rows, "multiply") else np.square(rows)
    scale = math.sqrt(max(float(squares.mean()) - float(np.square(mean).mean()), 0)) or 1.0
    random = np.random.default_rng(seed)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        hidden, code = torch.nn.Linear(width, 2 * dim), torch.nn.Linear(2 * dim, dim)
        decoder = torch.nn.Linear(dim, width)
    network = torch.nn.Sequential(hidden, torch.nn.ReLU(), code, decoder)
    optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE, fused=True)
    steps = max(STEPS, 10 * count // BATCH_ROWS)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for _ in with_progress(range(steps), steps, "Training the autoencoder"):
        picked = rows[random.choice(count, min(BATCH_ROWS, count), replace=False)]
        picked = picked.toarray() if hasattr(picked, "toarray") else picked
        batch = torch.from_numpy((picked - mean) / np.float32(scale))
        optimiser.zero_grad()
        torch.nn.functional.mse_loss(network(batch), batch).backward()
        optimiser.step()
        schedule.step()

    w1, b1, w2, b2, w3, _ = (part.detach().numpy() for part in network.parameters())
    _, stretches, axes = np.linalg.svd(w3, full_matrices=False)
    metric = np.zeros((dim, dim), np.float32)
    metric[: len(axes)] = scale * stretches[:, np.newaxis] * axes
    return [w1 / scale, b1 - w1 @ mean / scale, metric @ w2, metric @ b2]
