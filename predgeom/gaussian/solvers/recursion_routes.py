"""A window's defect from the autocovariance alone, by the Durbin-Levinson recursion (Durbin 1960).

Each lag lowers the error covariance by some amount, its *gain*. The defect of L lags is the sum of the gains
of all later lags (Theorem 5.13). The recursion gives the gains up to some last lag. The two routes here
differ in how they find the sum of the rest.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from scipy import special

from ...numerics.arrays import EPS, UNDERFLOW, Floats, Integers, adjoint, symmetric_root, tail_sums, trace
from ...numerics.checks import within_limit
from ...numerics.levinson import durbin_levinson, longest_recursion
from ...numerics.series import lookup
from ..wold import WoldFilter

# The relative errors that are aimed for, and that are still accepted.
_AIM, _ACCEPTED = 1e-9, 1e-6
# A process is refused if rounding can move its innovation variance by more than this share.
_ROUGHEST = 1e-4
# The degree of the polynomial in 1/n that is fitted to late gains. One degree less gives the error.
_DEGREE = 7
# The fit starts at this share of the last lag, and uses at most so many lags.
_FIT_FROM, _FITTED_LAGS = 1 / 8, 2000


class _Gains:
    """The ``gains`` and the ``pacf`` of lags 1 to ``last``, and the error ``variance`` after them."""

    def __init__(self, filter: WoldFilter, last: int) -> None:
        recursion = durbin_levinson(filter.autocovariance(np.arange(last + 1)))
        roots = symmetric_root(recursion.variances[:-1]) @ recursion.pacf
        self.pacf, self.gains, self.variance = recursion.pacf, roots @ adjoint(roots), recursion.variances[-1]
        # Rounding the autocovariance moves the error variance by about this much.
        weights = np.eye(len(self.variance)) + (recursion.coefficients**2).sum(axis=0)
        self.rounding = float(8 * EPS * (weights @ np.diag(recursion.variances[0])).sum())
        # What the gains would add up to if all were rounding errors.
        self.floor = self.rounding**2 * last / float(trace(self.variance))

    def sums_beyond(self, lengths: Integers) -> Floats:
        """The sum of the gains after each length, up to the last lag."""
        return lookup(tail_sums(self.gains), lengths)


def _unresolved(length: int) -> ValueError:
    return ValueError(
        f"A window of {length:,} lags cannot be resolved to six digits for this process, whose spectrum has "
        "too sharp a peak or trough. Ask for shorter windows, or move its roots away from the unit circle."
    )


class Route(ABC):
    """One way to find what windows lose. Lengths and lags are sorted."""

    def __init__(self, filter: WoldFilter) -> None:
        self.filter = filter

    @property
    def floor(self) -> float:
        """The smallest defect that this route can tell from zero."""
        return UNDERFLOW

    @abstractmethod
    def defects(self, lengths: Integers) -> Floats:
        """The matrices ``V_L - Σ``."""

    def total_defects(self, lengths: Integers) -> Floats:
        """Their traces."""
        return trace(self.defects(lengths))

    def pacf(self, lags: Integers) -> Floats:
        """The partial autocorrelations. By default the recursion is run to the last of the lags."""
        within_limit("For this process, the lag", lags[-1], 2 * longest_recursion(len(self.filter.cov)))
        found = _Gains(self.filter, int(lags[-1]))
        if found.rounding > _ACCEPTED * trace(found.variance):
            raise _unresolved(int(lags[-1]))
        return found.pacf[lags - 1]


class TailSum(Route):
    """Short memory: once the AR weights are negligible, so are the gains."""

    @cached_property
    def _gains(self) -> _Gains:
        found = _Gains(self.filter, self.filter.memory.ar_terms + 1)
        if found.rounding > _ROUGHEST * trace(found.variance):
            raise _unresolved(len(found.gains))
        return found

    @property
    def floor(self) -> float:
        return self._gains.floor

    def defects(self, lengths: Integers) -> Floats:
        sums = self._gains.sums_beyond(lengths)
        return sums * (trace(sums) > self.floor)[:, None, None]

    def pacf(self, lags: Integers) -> Floats:
        return lookup(self._gains.pacf, lags - 1) * (self.total_defects(lags - 1) > 0)[:, None, None]


class _Attempt(NamedTuple):
    """The defects, the PACF one lag after each length, and the relative error of the smallest defect."""

    error: float
    defects: Floats
    next_pacf: Floats


class SlowDecay(Route):
    """Long memory, or a zero of the spectrum. The rest is found by subtraction, or else by extrapolation."""

    @property
    def _first_fitted_length(self) -> float:
        """The gains follow a power law only after the short memory has died away, and if there is one d."""
        memory = self.filter.memory
        return max(256, 4 * memory.ar_terms, 4 * memory.ma_terms) if len(set(memory.orders)) == 1 else np.inf

    def _by_subtraction(self, lengths: Integers) -> _Attempt:
        """The rest is ``V_last - Σ``, which is accurate if it is far above the rounding in V."""
        found = _Gains(self.filter, int(lengths[-1]) + 1)
        defects = found.sums_beyond(lengths) + (found.variance - self.filter.cov)
        error = found.rounding / max(float(trace(defects[-1])), EPS * found.rounding)
        return _Attempt(error, defects, found.pacf[lengths])

    def _by_extrapolation(self, lengths: Integers, last: int) -> _Attempt:
        """Under long memory, n² times the gain of lag n is a smooth function of 1/n, and so is n α_n."""
        found, first_unknown = _Gains(self.filter, last), np.append(np.maximum(lengths, last), last) + 1
        # The Hurwitz zeta function sums n^-p from a given n on.
        rests = _extrapolated(found.gains, 2, _DEGREE, special.zeta, first_unknown)
        defects = found.sums_beyond(lengths) + rests[:-1]
        rougher = _extrapolated(found.gains, 2, _DEGREE - 1, special.zeta, first_unknown[-2:-1])
        smallest = max(float(trace(defects[-1])), EPS * found.floor)
        error = abs(trace(rougher[0] - rests[-2])) / smallest
        error += found.rounding / np.sqrt(max(smallest, float(trace(rests[-1]))) * trace(found.variance))
        late = _extrapolated(found.pacf, 1, _DEGREE, lambda power, n: (1.0 * n) ** -power, first_unknown[:-1])
        pacf = np.where((lengths < last)[:, None, None], lookup(found.pacf, lengths), late)
        return _Attempt(float(error), defects, pacf)

    def _best_attempt(self, lengths: Integers) -> _Attempt:
        limit, first = longest_recursion(len(self.filter.cov)), self._first_fitted_length
        attempts = [self._by_subtraction(lengths)] if lengths[-1] < min(limit, 4 * first) else []
        for last in (first, 2 * first, 4 * first):
            goal = _AIM if last <= limit // 64 else _ACCEPTED  # a long recursion is run only if it must be
            if last <= limit and all(attempt.error > goal for attempt in attempts):
                attempts.append(self._by_extrapolation(lengths, int(last)))
        if all(attempt.error > _ACCEPTED for attempt in attempts):
            raise _unresolved(int(lengths[-1]))
        return min(attempts, key=attrgetter("error"))

    def defects(self, lengths: Integers) -> Floats:
        return self._best_attempt(lengths).defects

    def pacf(self, lags: Integers) -> Floats:
        if self._first_fitted_length > longest_recursion(len(self.filter.cov)):
            return super().pacf(lags)
        return self._best_attempt(lags - 1).next_pacf


def _extrapolated(
    terms: Floats, leading: int, degree: int, basis: Callable[..., Floats], at: Integers
) -> Floats:
    """Fit the late terms by powers n^-p from p = leading up. Then put ``basis(p, at)`` for each n^-p."""
    first = _FIT_FROM * len(terms)
    lags = np.unique(np.geomspace(int(first), len(terms), _FITTED_LAGS).astype(int))
    scaled = terms[lags - 1].reshape(len(lags), -1) * lags[:, None] ** float(leading)
    design = np.vander(first / lags, degree + 1, increasing=True)
    total = np.zeros((len(at), scaled.shape[1]))
    for power, coefficient in enumerate(np.linalg.lstsq(design, scaled)[0]):
        total += np.outer(basis(leading + power, at) * first**power, coefficient)
    return total.reshape(-1, *terms.shape[1:])
