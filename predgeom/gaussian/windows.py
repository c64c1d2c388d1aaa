"""Defects and partial autocorrelations of a process that supplies only its autocovariance.

A defect is a tail sum of the falls in error variance (Theorem 5.13). The recursion gives the falls
up to some lag; what remains is to account for the rest.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from ..numerics.arrays import EPS, Floats, Integers, adjoint, symmetric_root, tail_sums, trace
from ..numerics.levinson import durbin_levinson
from ..numerics.series import Sequence, lookup

_AIM, _ACCEPTED = 1e-9, 1e-6
_DEGREE = 7


class Windows(NamedTuple):
    """For each length L, the defect covariance and the partial autocorrelation at lag L + 1."""

    defect: Floats
    next_pacf: Floats


def longest_recursion(channels: int) -> int:
    """The most lags that the recursion is run for."""
    return 2**20 if channels == 1 else 2**15 // channels


class Falls:
    """The recursion to a given lag: each lag's fall in error covariance, and the rounding in them."""

    def __init__(self, autocovariance: Sequence, last: int) -> None:
        found = durbin_levinson(autocovariance(np.arange(last + 1)))
        gains = symmetric_root(found.variances[:-1]) @ found.pacf
        self.pacf, self.falls, self.variance = found.pacf, gains @ adjoint(gains), found.variances[-1]
        # Rounding the autocovariance moves the error variance by about this much.
        weights = np.eye(len(self.variance)) + (found.coefficients**2).sum(axis=0)
        self.rounding = float(8 * EPS * (weights @ np.diag(found.variances[0])).sum())

    @property
    def floor(self) -> float:
        """The sum of as many falls as there are, if each were pure rounding."""
        return self.rounding**2 * len(self.falls) / float(trace(self.variance))

    def short_memory(self, lengths: Integers) -> Windows:
        """When the falls beyond the last lag are negligible."""
        defect = lookup(tail_sums(self.falls), lengths)
        resolved = (trace(defect) > self.floor)[:, None, None]
        return Windows(defect * resolved, lookup(self.pacf, lengths) * resolved)

    def by_subtraction(self, cov: Floats, lengths: Integers) -> tuple[float, Windows]:
        """When what is left at the last lag stands well above rounding. Gives the relative error too."""
        defect = tail_sums(self.falls)[lengths] + (self.variance - cov)
        error = self.rounding / max(float(trace(defect[-1])), EPS * self.rounding)
        return error, Windows(defect, self.pacf[lengths])

    def by_extrapolation(self, lengths: Integers) -> tuple[float, Windows]:
        """Under long memory, where n² times the nth fall, and n α_n, are smooth functions of 1/n."""
        last = len(self.falls)
        anchors = np.append(np.maximum(lengths, last), last)
        tails = self._fit(self.falls, 2, _DEGREE, special.zeta, anchors + 1)
        defect = tails[:-1] + lookup(tail_sums(self.falls), lengths)
        rougher = self._fit(self.falls, 2, _DEGREE - 1, special.zeta, anchors[-2:] + 1)
        smallest = max(float(trace(defect[-1])), EPS * self.floor)
        error = np.abs(trace(rougher - tails[-2:]))[0] / smallest
        error += self.rounding / np.sqrt(max(smallest, float(trace(tails[-1]))) * trace(self.variance))
        late = self._fit(self.pacf, 1, _DEGREE, lambda power, n: n**-power, anchors[:-1] + 1.0)
        pacf = np.where((lengths < last)[:, None, None], lookup(self.pacf, lengths), late)
        return float(error), Windows(defect, pacf)

    @staticmethod
    def _fit(
        terms: Floats, leading: int, degree: int, basis: Callable[..., Floats], at: Floats | Integers
    ) -> Floats:
        """Fit the late terms by powers n^-p from p = leading up; then put ``basis(p, at)`` for each n^-p."""
        last = len(terms)
        lags = np.unique(np.geomspace(last // 8, last, 2000).astype(int))
        scaled = terms[lags - 1].reshape(len(lags), -1) * lags[:, None] ** float(leading)
        design = np.vander(last / 8 / lags, degree + 1, increasing=True)
        total = np.zeros((len(at), scaled.shape[1]))
        for power, coefficient in enumerate(np.linalg.lstsq(design, scaled)[0]):
            total += np.outer(basis(leading + power, at) * (last / 8) ** power, coefficient)
        return total.reshape(-1, *terms.shape[1:])


def slowly_decaying(autocovariance: Sequence, cov: Floats, lengths: Integers, transient: int) -> Windows:
    """Windows of a process whose falls never become negligible.

    ``transient`` is the number of lags over which its short-memory part dies away.
    """
    limit, attempts = longest_recursion(len(cov)), []
    settled = max(256, 4 * transient)
    if lengths[-1] < min(limit, 4 * settled):
        attempts.append(Falls(autocovariance, int(lengths[-1]) + 1).by_subtraction(cov, lengths))
    for last in (settled, 2 * settled, 4 * settled):
        good_enough = _AIM if last <= limit // 64 else _ACCEPTED
        if last <= limit and min((error for error, _ in attempts), default=1) > good_enough:
            attempts.append(Falls(autocovariance, last).by_extrapolation(lengths))
    error, windows = min(attempts, key=lambda attempt: attempt[0], default=(np.inf, None))
    if windows is None or error > _ACCEPTED:
        raise ValueError(
            f"A window of {lengths[-1]:,} lags cannot be resolved to six digits for this process, whose "
            "spectrum has too sharp a peak or trough. Ask for shorter windows, or move its roots away "
            "from the unit circle."
        )
    return windows
