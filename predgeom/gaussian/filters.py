"""The short-memory part of a process: white noise through a causal, causally invertible filter H."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from scipy import signal

from ..numerics.arrays import UNDERFLOW, Complexes, Floats, Integers, adjoint, symmetric_root
from ..numerics.factor import Density, factorize
from ..numerics.series import MOST_TERMS, convolve_at, evaluate, lookup
from . import fractional
from .base import Polynomials, Realization
from .windows import Falls, Windows, longest_recursion, slowly_decaying


def affordable(terms: int, part: str) -> int:
    """``terms``, unless it says that a filter's weights decay too slowly to be summed."""
    if terms > MOST_TERMS:
        raise ValueError(
            f"This needs a sum over weights that are not negligible after {MOST_TERMS:,} lags, because "
            f"the {part} part has a root on the unit circle or within about 3e-6 of it."
        )
    return terms


class Filter(ABC):
    """``H(0) = I``, and ``cov`` is the innovation covariance. Lags are sorted and may be negative."""

    cov: Floats
    polynomials: Polynomials | None = None

    @abstractmethod
    def ma_weights(self, lags: Integers) -> Floats:
        """The coefficients of H."""

    @abstractmethod
    def ar_weights(self, lags: Integers) -> Floats:
        """The coefficients of its inverse."""

    @property
    @abstractmethod
    def ma_reach(self) -> int:
        """How many coefficients of H matter in float64."""

    @property
    @abstractmethod
    def ar_reach(self) -> int:
        """How many coefficients of its inverse do."""

    @abstractmethod
    def outer(self, theta: Floats) -> Complexes:
        """H on the circle."""

    @property
    def markov_order(self) -> int | None:
        """A window that is known to lose nothing."""
        return None

    @property
    def predictor_poles(self) -> Complexes | None:
        """The poles of the inverse of H, if it is rational and they are few."""
        return None

    def realization(self) -> Realization | None:
        """(A, B, C) of the full-past predictor with as few states as can be, on the same condition."""
        return None

    @cached_property
    def impulse_response(self) -> Floats:
        """All the coefficients of H that matter."""
        return self.ma_weights(np.arange(affordable(self.ma_reach, "AR")))

    def density(self, theta: Floats) -> Complexes:
        """``H Σ H*``."""
        outer = self.outer(theta)
        return np.asarray(outer @ self.cov @ adjoint(outer))

    def autocovariance(self, lags: Integers) -> Floats:
        """Γ at lags from 0 up."""
        mirrored = self.cov @ adjoint(self.impulse_response[::-1])
        return convolve_at(self.ma_weights, mirrored, lags, 1 - len(mirrored))

    @cached_property
    def _falls(self) -> Falls | None:
        if self.ar_reach > longest_recursion(len(self.cov)):
            return None
        return Falls(self.autocovariance, self.ar_reach + 1)

    @property
    def defect_floor(self) -> float:
        """The smallest defect that :meth:`windows` can tell from zero."""
        return self._falls.floor if self._falls else UNDERFLOW

    def windows(self, lengths: Integers) -> Windows:
        """Defects and partial autocorrelations."""
        if self._falls:
            return self._falls.short_memory(lengths)
        return slowly_decaying(self.autocovariance, self.cov, lengths, self.ar_reach)

    @cached_property
    def backward(self) -> "Filter":
        """The filter of the same process run backwards in time, whose density is the transpose."""
        if len(self.cov) == 1:
            return self
        if self.ar_reach > longest_recursion(1):
            raise ValueError("The backward factor needs a spectrum that is not singular on the unit circle.")
        return FactoredFilter(lambda theta: self.density(theta).conj())

    def phase(self, lags: Integers) -> Floats:
        """The Fourier coefficients of ``h* (h♯)^-1``, where h(0) and h♯(0) are symmetric roots."""
        backward = self.backward
        terms = affordable(min(self.ma_reach, backward.ar_reach + max(0, -int(lags[0]))), "AR")
        mirrored = self.ma_weights(np.arange(terms))[::-1] @ symmetric_root(self.cov)
        sums = convolve_at(backward.ar_weights, mirrored, lags, 1 - terms)
        return adjoint(np.linalg.inv(symmetric_root(backward.cov)) @ sums)

    def sample(self, d: float, paths: int, n: int, rng: np.random.Generator) -> Floats:
        """Paths of shape (paths, n, q), from fractional noise that began before H can remember."""
        weights = self.impulse_response @ np.linalg.cholesky(self.cov)
        q, length = len(self.cov), n + len(weights) - 1
        result = np.zeros((paths, n, q))
        for rows in np.array_split(result, min(paths, -(-paths * length * q // 2**22))):
            for column in range(q):
                noise = fractional.sample(d, len(rows), length, rng)[:, :, None]
                if len(weights) == 1:
                    rows += noise * weights[0, :, column]
                else:
                    rows += signal.oaconvolve(noise, weights[None, :, :, column], "valid", axes=1)
        return result


class FactoredFilter(Filter):
    """The filter of a smooth, positive spectral density, found on a grid."""

    def __init__(self, density: Density) -> None:
        self._density = density
        self._weights, self._inverse, self.cov = factorize(density)

    def ma_weights(self, lags: Integers) -> Floats:
        return lookup(self._weights, lags)

    def ar_weights(self, lags: Integers) -> Floats:
        return lookup(self._inverse, lags)

    @property
    def ma_reach(self) -> int:
        return len(self._weights)

    @property
    def ar_reach(self) -> int:
        return len(self._inverse)

    def outer(self, theta: Floats) -> Complexes:
        return evaluate(self._weights, np.exp(1j * theta))

    def density(self, theta: Floats) -> Complexes:
        return self._density(theta)
