"""Long memory: a short-memory filter applied to fractional noise (Hosking 1981).

Each sequence of the process is the convolution of the short-memory filter's with the noise's closed form.
"""

from functools import cached_property, partial

import numpy as np

from ....numerics import fractional
from ....numerics.arrays import Complexes, Floats, Integers
from ....numerics.series import convolve_at
from ... import wold
from ...wold import Memory, Polynomials, WoldFilter


class FractionalFilter(WoldFilter):
    """``short(z) (1 - z)^-d``, with one order d for all channels."""

    def __init__(self, short: WoldFilter, d: float) -> None:
        self.short, self.d, self.cov = short, d, short.cov

    @cached_property
    def memory(self) -> Memory:
        return self.short.memory._replace(orders=(self.d,), markov_order=None)

    def ma_weights(self, lags: Integers) -> Floats:
        short = self.short.ma_weights(np.arange(wold.summable(min(self.memory.ma_terms, lags[-1] + 1), "AR")))
        return convolve_at(partial(fractional.weights, self.d), short, lags)

    def ar_weights(self, lags: Integers) -> Floats:
        short = self.short.ar_weights(np.arange(wold.summable(min(self.memory.ar_terms, lags[-1] + 1), "MA")))
        return convolve_at(partial(fractional.weights, -self.d), short, lags)

    def outer(self, theta: Floats) -> Complexes:
        return self.short.outer(theta) * fractional.outer(self.d, theta)

    def inverse_outer(self, theta: Floats) -> Complexes:
        wold.refuse_zeros(theta[(theta == 0) & (self.d < 0)])
        return self.short.inverse_outer(theta) * fractional.outer(-self.d, theta)

    def density(self, theta: Floats) -> Complexes:
        return self.short.density(theta) * np.abs(fractional.outer(self.d, theta)) ** 2

    @cached_property
    def _short_autocovariance(self) -> Floats:
        terms = wold.summable(self.memory.ma_terms, "AR")
        return wold.two_sided_autocovariance(self.short, np.arange(1 - terms, terms))

    def autocovariance(self, lags: Integers) -> Floats:
        short = self._short_autocovariance
        return convolve_at(partial(fractional.autocovariance, self.d), short, lags, -(len(short) // 2))

    def sample(self, paths: int, n: int, rng: np.random.Generator) -> Floats:
        return wold.filtered_noise(self.short, self.d, paths, n, rng)

    @cached_property
    def backward(self) -> WoldFilter | None:
        return self.short.backward and FractionalFilter(self.short.backward, self.d)

    def phase_coefficients(self, lags: Integers) -> Floats:
        first = 1 - wold.summable(self.memory.ma_terms, "AR")
        stop = wold.summable(wold.backward_filter(self.short).memory.ar_terms, "MA")
        short = self.short.phase_coefficients(np.arange(first, stop))
        return convolve_at(partial(fractional.phase, self.d), short, lags, first)

    @property
    def polynomials(self) -> Polynomials | None:
        return self.short.polynomials


def with_order(short: WoldFilter, d: float) -> WoldFilter:
    """The filter ``short(z) (1 - z)^-d``."""
    return FractionalFilter(short, d) if d else short
