"""The error of every window length on rows that its fit has not seen, by blocked cross-validation."""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from ....numerics.arrays import Floats, Integers, trace, whitening
from ....numerics.records import Estimate, Record
from ...forecasts import window_forecasts
from ...progress import progress
from .least_squares import NestedWindows, NormalEquations, normal_equations

BLOCKS = 5
# A week of five-minute rows is 2,016 lags, and the lags just after a season matter too.
MOST_LAGS = 2048
# The time for the fits grows as the cube of lags times channels.
MOST_COEFFICIENTS = 3072
# Every fit has at least so many rows for each coefficient.
_FEWEST_ROWS_EACH = 1.4
# Rows after a scored block are left out of its fit only while so many remain for each coefficient.
_AMPLE_ROWS_EACH = 3
# Two windows are tied if their errors differ by less than the share _NEGLIGIBLE + _CHANCE_ROWS / N.
# The second term is about what one useless lag can gain by chance on N rows.
_NEGLIGIBLE, _CHANCE_ROWS = 0.001, 2


class HeldOut(Record):
    """How windows of every length forecast rows that they were not fitted to (chapter 24).

    Attributes
    ----------
    lengths
        The window lengths, from 0 to the longest that the record allows.
    rmse
        The root mean squared error of each over the horizon, with a column for each of many channels.
    excess
        Each one's mean squared error above the usable window's, as a share of it.
    error
        The standard error of that, from the spread of the five blocks.
    rows
        How many rows a fit had, on average.
    ratio
        The best window's one-step error, over what the chosen model expects of such a window.

    Examples
    --------
    >>> check = pg.analyze(pg.ARMA(ar=[0.6]).sample(4000, rng=0)).held_out
    >>> check.rmse[[0, 1, 1000]].round(1), abs(check.ratio - 1) < 3 * check.ratio.error
    (array([1.3, 1. , 1.3]), True)
    """

    lengths: Integers
    rmse: Floats
    excess: Floats
    error: Floats
    rows: int
    ratio: Estimate


def _scored_origins(known: np.ndarray, steps: Integers) -> tuple[Integers, Integers]:
    """The origins whose own row and targets are all known, and the steps that are scored.

    Scattered gaps spoil nearly every origin of a long horizon. Evenly spaced steps then stand for all.
    """
    count, stop = len(steps), len(known) - steps[-1]
    candidates = known[:stop] & known[1 : stop + 1]
    while True:
        some, usable = steps[(2 * np.arange(count) + 1) * len(steps) // (2 * count)], candidates.copy()
        for step in some:
            usable &= known[step : stop + step]
        if 2 * usable.sum() >= candidates.sum() or count == 1:
            return np.flatnonzero(usable), some
        count //= 2


def _folds(origins: Integers, lags: int, ahead: int, q: int) -> Iterator[tuple[Integers, Integers]]:
    """Each block of origins, and all the origins that its fit leaves out.

    No fit has a target of the block among its own targets. As far as it has rows to spare, it has none in
    its windows either.
    """
    for block in np.array_split(origins, BLOCKS):
        spare = int(np.clip(len(origins) - len(block) - 2 * ahead - _AMPLE_ROWS_EACH * lags * q, 0, lags))
        first, stop = np.searchsorted(origins, [block[0] - ahead + 1, block[-1] + ahead + spare])
        yield block, origins[first:stop]


def _longest_window(origins: Integers, rows: int, ahead: int, q: int, most: int) -> int:
    """Up to a quarter of the known rows, shared among the channels, if every fold then has enough rows."""
    lags = min(rows // (4 * q), most, MOST_COEFFICIENTS // q)
    while lags >= 2:
        later = origins[origins >= lags - 1]
        needed = _FEWEST_ROWS_EACH * (1 + lags * q)
        if len(later) >= BLOCKS and all(
            len(later) - len(out) >= needed for _, out in _folds(later, lags, ahead, q)
        ):
            return lags
        lags -= 1 + lags // 20
    if ahead == 1:
        raise ValueError("series has too few values in consecutive rows. Resample it to longer steps.")
    raise ValueError(
        f"series is too short to fit and score forecasts {ahead:,} steps ahead: it has {rows:,} complete "
        "rows. Ask for a shorter --horizon (in Python, horizon=)."
    )


class CrossValidation:
    """Windows for a standardised series of shape (n, q), in which only the ``known`` rows are scored."""

    def __init__(self, x: Floats, known: np.ndarray, horizon: Integers, most_lags: int = MOST_LAGS) -> None:
        self.x, self.q, ahead = x, x.shape[1], int(horizon[-1])
        origins, self.scored_steps = _scored_origins(known, horizon) if ahead < len(x) else (horizon[:0],) * 2
        self._all_origins = origins
        self.longest = _longest_window(origins, int(known.sum()), ahead, self.q, most_lags)
        self.origins, self.steps = origins[origins >= self.longest - 1], np.union1d(1, horizon)
        # Two ways to average the steps: over the horizon, and the first step alone, which checks the models.
        ways = np.vstack([np.isin(self.steps, self.scored_steps) / len(self.scored_steps), self.steps == 1])
        sums = partial(normal_equations, x, lags=self.longest, steps=self.steps)
        folds = list(_folds(self.origins, self.longest, ahead, self.q))
        by_block = [sums(block) for block, _ in progress(folds, "Lagged products")]
        whole = NormalEquations(*(sum(rest, first) for first, *rest in zip(*by_block, strict=True)))
        fits, errors, rows = [], [], []
        for block, left_out in progress(folds, "Windows"):
            scored, beside = by_block.pop(0), np.setdiff1d(left_out, block, assume_unique=True)
            training = whole.without(scored)
            training = training.without(sums(beside)) if len(beside) else training
            fit = NestedWindows(training, whole)
            errors.append(fit.squared_errors(scored, ways) / len(block))
            rows.append(len(self.origins) - len(left_out))
            fits.append(fit)
        self.fit, self.training_rows = NestedWindows(whole), int(np.mean(rows))
        by_horizon, by_first_step = np.swapaxes(errors, 0, 1)
        # Of shapes (blocks, lengths, q) and (lengths, q, q).
        self.errors: Floats = np.einsum("blqq->blq", by_horizon)
        self.one_step: Floats = by_first_step.mean(axis=0)
        self.in_sample: Floats = self.fit.fitted_errors(0) / len(self.origins)
        # The matrix that makes the one-step errors of two lags uncorrelated, with unit variances.
        self.whitener: Floats = whitening(self.in_sample[2])
        self.best_for_one_step = int(np.argmin(self.whitened(self.one_step)))
        self.forecasts = self._forecasts(fits, [block[0] for block, _ in folds[1:]])

    @cached_property
    def channel_weights(self) -> Floats:
        """Each channel's error counts relative to that of a window of at most two lags."""
        return 1 / self.errors.mean(axis=0)[:3].min(axis=0) / self.q

    def best_window(self, tolerance: float) -> int:
        """The shortest window whose error over the horizon is tied with the least."""
        tie = min(_NEGLIGIBLE, tolerance / 10) + min(_CHANCE_ROWS / len(self.origins), tolerance / 2)
        errors = self.errors.mean(axis=0) @ self.channel_weights
        return int(np.argmax(errors <= errors.min() + tie * abs(errors.min())))

    def whitened(self, covariances: Floats) -> Floats:
        """One number for each covariance matrix of errors, which does not depend on the channels' units."""
        return trace(self.whitener @ covariances @ self.whitener.T) / self.q

    def _forecasts(self, fits: list[NestedWindows], edges: list[int]) -> Floats:
        """The best one-step window's forecast at each row, by the fit that left out that row's block."""
        pieces = []
        for fit, (start, stop) in zip(fits, pairwise([0, *edges, len(self.x)]), strict=True):
            intercepts, weights = fit.coefficients(self.best_for_one_step, slice(1))
            pieces.append(intercepts[0] + window_forecasts(weights[0], self.x, start, stop))
        return np.concatenate(pieces)

    @cached_property
    def errors_with_known_weights(self) -> Floats:
        """The one-step error of each window up to the best, without the cost of fitting its weights.

        Fitting lowers the error in sample and raises it out of sample, in inverse proportion to the rows.
        """
        inside, outside = (
            self.whitened(e[: self.best_for_one_step + 1]) for e in (self.in_sample, self.one_step)
        )
        share = len(self.origins) / (len(self.origins) + self.training_rows)
        return np.minimum.accumulate(inside**share * outside ** (1 - share))

    def refitted(self, lags: int, steps: Integers) -> tuple[Floats, Floats]:
        """The intercepts and weights of one window, from the early rows too, which longer ones cannot use."""
        room = max(lags, 2)
        equations = normal_equations(self.x, self._all_origins[self._all_origins >= room - 1], room, steps)
        return NestedWindows(equations).coefficients(lags, slice(None))

    def naive_errors(self, period: int) -> Floats:
        """Each channel's mean squared error on the same targets, by the value a whole ``period`` before."""
        errors = np.zeros(self.q)
        for step in self.scored_steps:
            targets = self.origins + step
            errors += ((self.x[targets] - self.x[self.origins - (-step % period)]) ** 2).mean(axis=0)
        return errors / len(self.scored_steps)
