"""Under long memory, one record is a poor sample of a model's slowest errors. The process knows them.

A swing slower than the record shifts all its rows alike, so no spread among them reveals its size. But
the part of a model's gap that is a low-pass filter of the series can be fitted, and the variance of
a filter can be computed.
"""

import numpy as np
from scipy import signal

from ...gaussian.processes import GaussianProcess
from ...gaussian.solvers.frequency_domain import Problem
from ...numerics.arrays import UNDERFLOW, Floats, Integers
from ...numerics.circle import real_rows
from ...process import context_defect

_POLES = 10


class LowFrequencyFit:
    """The ideal forecasts made at the rows ``origins``, and moving averages over ever longer times."""

    def __init__(self, process: GaussianProcess, centred: Floats, ideal: Floats, origins: Integers) -> None:
        poles = np.append(
            [-0.6, -0.3, 0, 0.25], 1 - np.geomspace(0.5, min(5 / max(origins[0], 1), 0.1), _POLES)
        )
        outputs = np.empty((len(poles) + 1, *ideal.T.shape))
        outputs[-1] = ideal.T
        for place, pole in enumerate(poles):
            outputs[place] = signal.lfilter([1], [1, -pole], centred.T)[:, origins]
        self._outputs = outputs.reshape(-1, len(ideal))
        self._means = self._outputs.mean(axis=1)
        self._outputs -= self._means[:, None]
        self._gram = self._outputs @ self._outputs.T
        problem = Problem(process.filter).refined_for_poles((1 - poles).astype(complex))
        spectra = [problem.factor / (1 - pole - pole * problem.z_minus_1) for pole in poles]
        self._spectra = real_rows(np.concatenate([*spectra, problem.ideal]))
        self._start_up = float(context_defect(process, origins[0]))

    def typical_squares(self, gaps: Floats, *, unbiased: bool, doubt: float) -> tuple[Floats, float]:
        """The squared gaps, with their low-frequency part replaced by its mean, and the error of that.

        At least the share ``doubt`` of the variance that this record does not show counts as error.
        """
        mean, scale = gaps.mean(axis=0), np.sqrt(np.diag(self._gram))[:, None]
        correlations, overlaps = self._gram / scale / scale.T, self._outputs @ (gaps - mean) / scale
        weights = np.linalg.lstsq(correlations, overlaps, rcond=1e-10)[0] / scale
        fitted, variance = self._outputs.T @ weights, float(((weights.T @ self._spectra) ** 2).sum())
        bias = 0.0 if unbiased else float(((mean - self._means @ weights) ** 2).sum())
        unseen = abs(variance - float(fitted.var(axis=0).sum()))
        misfit = np.sqrt((gaps - fitted).var(axis=0).sum() / max(gaps.var(axis=0).sum(), UNDERFLOW))
        error = np.hypot(self._start_up, max(misfit, doubt) * np.sqrt(unseen * (unseen + 4 * bias)))
        return (gaps**2 - (fitted + mean) ** 2).sum(axis=1) + variance + bias, float(error)
