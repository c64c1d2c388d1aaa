"""Context defects by simulation: two filters read the same random symbols, and one has read more before.

The mean loss between their forecasts after L symbols is the defect of a window of L. Most pairs soon agree,
so the pairs are resampled in proportion to how much they still differ (importance
splitting). The error is small relative to the defect, however long the window is.
"""

import numpy as np

from ...numerics.arrays import UNDERFLOW, Floats, Integers
from .losses import Loss
from .operators import Operators
from .walks import systematic_counts

# The pairs hold about this many numbers, which stay in the processor's cache.
_ENTRIES = 2**16
# The paths form independent groups. The spread of so many exceeds 3.4 standard errors once in 500 times.
_GROUPS, _STANDARD_ERRORS = 32, 3.4
# Resampling costs as much as a step, and the distances change little in one step.
_STEPS_BETWEEN_RESAMPLING = 2


class CoupledFilters:
    """Rounds of simulation for sorted ``lengths``. A path of ``past`` symbols stands for the whole past."""

    def __init__(self, operators: Operators, loss: Loss, lengths: Integers, past: int) -> None:
        self.operators, self.loss, self.lengths, self.rng = operators, loss, lengths, np.random.default_rng(0)
        self.sums, self.rounds = np.zeros((len(lengths), _GROUPS)), np.zeros((len(lengths), 1))
        self.paths = np.tile(
            operators.start, (_GROUPS * max(_ENTRIES // _GROUPS // len(operators.start), 8), 1)
        )
        self.lengthen_paths(past)

    def lengthen_paths(self, steps: int) -> None:
        for _ in range(steps):
            self.paths = self.operators.draw_next(self.paths, self.rng)[0]

    def add_round(self, wanted: np.ndarray) -> tuple[Floats, Floats]:
        """Simulate the ``wanted`` lengths once more. Returns the defects so far, and their errors."""
        operators, full, pairs = self.operators, self.paths, len(self.paths)
        window, groups = np.tile(operators.start, (pairs, 1)), np.arange(pairs) % _GROUPS
        weights = np.full(pairs, _GROUPS / pairs)
        for length in range(self.lengths[wanted][-1] + 1):
            if (rows := wanted & (self.lengths == length)).any():
                losses = self.loss(operators.forecast(full), operators.forecast(window))
                self.sums[rows] += np.bincount(groups, weights * losses, _GROUPS)
            if length % _STEPS_BETWEEN_RESAMPLING == 0:
                distances = (full - window) ** 2 / (np.abs(full) + np.abs(window) + UNDERFLOW)
                sizes = weights * (distances @ np.ones(full.shape[1]))
                copies = sizes * (pairs / (sizes.sum() + UNDERFLOW))
                kept = np.repeat(np.arange(len(copies)), systematic_counts(copies, self.rng))
                full, window = full.take(kept, axis=0), window.take(kept, axis=0)
                weights, groups = weights[kept] / copies[kept], groups[kept]
            full, codes, _ = operators.draw_next(full, self.rng)
            window = operators.advance(window, codes)
            window /= (window @ operators.ones)[:, None]
        self.rounds[wanted] += 1
        means = self.sums / np.maximum(self.rounds, 1)
        errors = _STANDARD_ERRORS * means.std(axis=1, ddof=1) / np.sqrt(_GROUPS)
        return means.mean(axis=1), np.where(wanted, errors, np.inf)
