"""The best readout of a state that a regression can find, always scored on rows that it did not see."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ...numerics.arrays import Floats
from ..observations import standardised

_FOLDS, _CHUNK = 8, 2**11
_RIDGES = 10.0 ** np.arange(-13, 2)


class _Features:
    """A constant, the inputs, and then seeded random bumps and ridges of them."""

    def __init__(self, inputs: Floats) -> None:
        self.inputs = standardised(inputs)[0]
        rows, size = inputs.shape
        self.linear, count = size + 1, min(rows // 40, 96)
        rng = np.random.default_rng(0)
        self.slopes = rng.normal(size=(size, count)) * np.geomspace(0.3, 5, count) / np.sqrt(size)
        # Each bends where some row lies.
        self.offsets = -np.einsum("ks,sk->k", self.inputs[rng.integers(rows, size=count)], self.slopes)

    def along(self, first: int, stop: int, bent: bool = True) -> Iterator[tuple[slice, Floats]]:
        """The features of these rows, in chunks that fit in the processor's cache."""
        for start in range(first, stop, _CHUNK):
            chunk = slice(start, min(start + _CHUNK, stop))
            inputs = self.inputs[chunk]
            bumps = [np.tanh(inputs @ self.slopes + self.offsets)] if bent else []
            yield chunk, np.hstack([np.ones((len(inputs), 1)), inputs, *bumps])


def _ridge_paths(gram: Floats, cross: Floats, rows: float) -> Floats:
    """The ridge regression's weights, for each strength of ridge."""
    sizes, axes = np.linalg.eigh(gram)
    return axes @ ((axes.T @ cross) / (sizes.clip(0) + rows * _RIDGES[:, None])[..., None])


def read_out(inputs: Floats, targets: Floats) -> Floats:
    """Each row's target as guessed from its inputs, by a fit to the other stretches of the record.

    The readout is linear, unless a nonlinear one does better out of sample.
    """
    features, mean = _Features(inputs), targets.mean(axis=0)
    edges = np.linspace(0, len(inputs), _FOLDS + 1).astype(int)
    folds, centred = list(pairwise(edges)), targets - mean
    moments = []
    for fold in folds:
        tables = (np.hstack([table, centred[chunk]]) for chunk, table in features.along(*fold))
        moments.append(sum(table.T @ table for table in tables))
    grams, full = np.array(moments), features.linear + len(features.offsets)
    total, options = grams.sum(axis=0), []
    for size in (features.linear, full):
        rests = total - grams
        paths = np.array(
            [_ridge_paths(rest[:size, :size], rest[:size, full:], len(inputs)) for rest in rests]
        )
        own, cross = grams[:, None, :size, :size], grams[:, None, :size, full:]
        losses = (paths * (own @ paths - 2 * cross)).sum(axis=(0, 2, 3))
        options.append((losses.min(), paths[:, losses.argmin()]))
    _, best = min(options, key=lambda option: option[0])
    guesses = np.empty(targets.shape)
    for fold, weights in zip(folds, best, strict=True):
        for chunk, table in features.along(*fold, bent=len(weights) > features.linear):
            guesses[chunk] = table @ weights + mean
    return guesses
