"""What a Gaussian process must supply: the filter in its Wold representation (Wold 1938; chapter 5)."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import signal

from ..numerics import arrays, fractional, series
from ..numerics.arrays import EPS, Complexes, Floats, Integers, adjoint
from ..numerics.factor import Density, factorize
from ..numerics.levinson import longest_recursion
from ..numerics.records import remembered
from ..numerics.statespace import Realization

Polynomials = tuple[Floats, Floats]

# Weights are examined up to this lag at least, so that a season shorter than half of it is not missed.
_FIRST_LAGS_EXAMINED = 2**17
# Paths are drawn in batches of about this many values, to limit the memory.
_BATCH_VALUES = 2**22


class Memory(NamedTuple):
    """How fast a filter's weights decay, apart from any fractional factor ``(1 - z)^-d``."""

    ar_terms: int  # how many AR weights matter in float64; above MOST_TERMS if they do not decay
    ma_terms: int  # the same for the MA weights
    orders: tuple[float, ...] = (0.0,)  # the orders d of the fractional factors
    poles: Complexes | None = None  # of the full-past predictor, if it is rational
    markov_order: int | None = None  # a window length that is known to lose nothing


def summable(terms: int, root_in: str) -> int:
    """``terms``, unless they are too many to sum. A root in the AR part makes the MA weights decay slowly."""
    if terms > series.MOST_TERMS:
        raise ValueError(
            f"This needs a sum over weights that are not negligible after {series.MOST_TERMS:,} lags, "
            f"because the {root_in} part has a root on the unit circle or within about 3e-6 of it."
        )
    return terms


class WoldFilter(ABC):
    r"""The filter H that makes a Gaussian process from its innovations (chapter 5).

    .. math:: x_t = \sum_{k \ge 0} c_k\, \varepsilon_{t-k}, \qquad
        \varepsilon_t = \sum_{k \ge 0} a_k\, x_{t-k}, \qquad c_0 = a_0 = I

    To add a process of your own, write a subclass with three members: the innovation covariance ``cov``,
    ``ma_weights`` and ``ar_weights``. Then pass it to :class:`FilteredNoise`. The weights must decay to
    rounding. They are asked for at 131,072 lags or more, and are taken to have ended if the later half is
    negligible. Every other member is computed from those three; replace one if you have a closed form.

    Each method takes a sorted array of lags or an array of angles, and returns one q x q matrix for each.

    Examples
    --------
    Bloomfield's (1973) exponential model has :math:`H(z) = e^{bz}`, and is no ARMA process.

    >>> from scipy.special import factorial
    >>> class Exponential(pg.WoldFilter):
    ...     cov = np.eye(1)
    ...     def ma_weights(self, lags):
    ...         return (0.5**lags / factorial(lags)).reshape(-1, 1, 1)
    ...     def ar_weights(self, lags):
    ...         return ((-0.5) ** lags / factorial(lags)).reshape(-1, 1, 1)
    >>> process = pg.FilteredNoise(Exponential())
    >>> pg.context_defect(process, [0, 1, 2]).round(5)
    array([0.26607, 0.01378, 0.00039])
    """

    cov: Floats

    @abstractmethod
    def ma_weights(self, lags: Integers) -> Floats:
        """The coefficients :math:`c_k` of H, at lags from 0 up."""

    @abstractmethod
    def ar_weights(self, lags: Integers) -> Floats:
        """The coefficients :math:`a_k` of its inverse."""

    @cached_property
    def memory(self) -> Memory:
        """How many of those weights matter, which decides where infinite sums are cut."""
        units = arrays.unit_ratios(self.cov)
        return Memory(_terms_that_matter(self.ar_weights, units), _terms_that_matter(self.ma_weights, units))

    def outer(self, theta: Floats) -> Complexes:
        r"""H at :math:`z = e^{i\theta}`."""
        return series.evaluate(impulse_response(self), np.exp(1j * theta))

    def inverse_outer(self, theta: Floats) -> Complexes:
        """The inverse of H at those points."""
        outer, units = self.outer(theta), arrays.unit_ratios(self.cov)
        is_singular = np.abs(np.linalg.det(outer / units)) < 4 * EPS ** len(self.cov)
        refuse_zeros(theta[is_singular])
        return np.linalg.inv(outer / units) * units

    def density(self, theta: Floats) -> Complexes:
        r"""The spectral density :math:`W = H \Sigma H^*`."""
        outer = self.outer(theta)
        return outer @ self.cov @ adjoint(outer)

    def autocovariance(self, lags: Integers) -> Floats:
        r""":math:`\Gamma(k) = \sum_j c_{k+j} \Sigma c_j^T`, at lags from 0 up."""
        mirrored = self.cov @ adjoint(impulse_response(self)[::-1])
        return series.convolve_at(self.ma_weights, mirrored, lags, 1 - len(mirrored))

    def sample(self, paths: int, n: int, rng: np.random.Generator) -> Floats:
        """Stationary paths, of shape (paths, n, q)."""
        return filtered_noise(self, 0.0, paths, n, rng)

    @cached_property
    def backward(self) -> "WoldFilter | None":
        """The filter of the process run backwards in time. None if the spectrum is too near singular."""
        if len(self.cov) == 1:
            return self
        if self.memory.ar_terms > longest_recursion(1):
            return None
        return FactoredFilter(lambda theta: self.density(theta).conj())

    def phase(self, theta: Floats) -> Complexes:
        r"""The phase function :math:`h^{-1} h^{\sharp *}`, from the forward and backward outer factors."""
        units = np.sqrt(np.diag(self.cov))[:, None]
        forward, backward = (symmetric_factor(each, theta) / units for each in (self, backward_filter(self)))
        return np.linalg.solve(forward, backward.conj()).astype(complex)

    def phase_coefficients(self, lags: Integers) -> Floats:
        """The Fourier coefficients of the phase function, at lags of either sign."""
        backward = backward_filter(self)
        terms = summable(min(self.memory.ma_terms, backward.memory.ar_terms + max(0, -int(lags[0]))), "AR")
        mirrored = self.ma_weights(np.arange(terms))[::-1] @ arrays.symmetric_root(self.cov)
        sums = series.convolve_at(series.one_sided(backward.ar_weights), mirrored, lags, 1 - terms)
        return adjoint(arrays.inverse_symmetric_root(backward.cov) @ sums)

    @property
    def polynomials(self) -> Polynomials | None:
        """Monic ``ar`` and ``ma`` such that the short-memory part of H is ``ar^-1 ma``, if they are known."""
        return None

    @cached_property
    def realization(self) -> Realization | None:
        """(A, B, C) of the full-past predictor with the fewest states, if it is known to be rational."""
        return None


class FactoredFilter(WoldFilter):
    """The filter of a smooth, positive spectral density, found by spectral factorisation on a grid."""

    def __init__(self, density: Density) -> None:
        self._density = density
        self._ma, self._ar, self.cov = factorize(density)
        self.memory = Memory(len(self._ar), len(self._ma))

    def ma_weights(self, lags: Integers) -> Floats:
        return series.lookup(self._ma, lags)

    def ar_weights(self, lags: Integers) -> Floats:
        return series.lookup(self._ar, lags)

    def density(self, theta: Floats) -> Complexes:
        return self._density(theta)


def _terms_that_matter(weights: series.Sequence, units: Floats) -> int:
    """The weights are taken to have ended once the later half of those examined is negligible."""
    examined = min(_FIRST_LAGS_EXAMINED, series.MOST_TERMS // units.size)
    while examined * units.size <= series.MOST_TERMS:
        if not np.isfinite(values := weights(np.arange(examined)) / units).all():
            raise ValueError(
                f"The filter's weights are not finite at some lag below {examined:,}. They must decay, so H "
                "must be invertible, and their formula must not overflow."
            )
        if 2 * (terms := len(series.trimmed(values, series.NEGLIGIBLE * np.abs(values).max()))) <= examined:
            return terms
        examined *= 4
    return series.MOST_TERMS + 1


def refuse_zeros(theta: Floats) -> None:
    """Raise for the first of these angles, at which the spectrum is zero."""
    if len(theta):
        raise ValueError(f"The spectrum vanishes at theta = {theta[0]:g}; leave that angle out.")


@remembered
def impulse_response(filter: WoldFilter) -> Floats:
    """All the MA weights that matter."""
    return filter.ma_weights(np.arange(summable(filter.memory.ma_terms, "AR")))


def two_sided_autocovariance(filter: WoldFilter, lags: Integers) -> Floats:
    """Γ at lags of either sign, in any order."""
    gamma = arrays.at_each(filter.autocovariance, np.abs(lags))
    return np.where(lags[..., None, None] < 0, adjoint(gamma), gamma)


def symmetric_factor(filter: WoldFilter, theta: Floats) -> Complexes:
    """The outer factor h with ``W = h h*`` whose value at z = 0 is positive definite."""
    return filter.outer(theta) @ arrays.symmetric_root(filter.cov)


def backward_filter(filter: WoldFilter) -> WoldFilter:
    """``filter.backward``, or an error that says why there is none."""
    if filter.backward is None:
        raise ValueError(
            "The backward factor, and so the phase, is not known for a spectrum that is singular on the unit "
            "circle, or for a filter on channels with different d. mixed_state_bounds needs neither."
        )
    return filter.backward


def filtered_noise(filter: WoldFilter, d: float, paths: int, n: int, rng: np.random.Generator) -> Floats:
    """Paths of noise of order d, filtered. The noise starts early enough to fill the impulse response."""
    weights = impulse_response(filter) @ np.linalg.cholesky(filter.cov)
    q, length = len(filter.cov), n + len(weights) - 1
    if weights.size == 1:
        return np.multiply(noise := fractional.sample(d, paths, n, rng)[..., None], weights, out=noise)
    result = np.zeros((paths, n, q))
    for rows in np.array_split(result, min(paths, -(-paths * length * q // _BATCH_VALUES))):
        for column in range(q):
            noise = fractional.sample(d, len(rows), length, rng)[:, :, None]
            rows += signal.oaconvolve(noise, weights[None, :, :, column], "valid", axes=1)
    return result
