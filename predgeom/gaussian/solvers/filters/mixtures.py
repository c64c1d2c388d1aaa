"""The Wold filter of a mixture ``x = S(z) y``, from that of its source y (chapters 13 and 14).

With one matrix S, it is the source's filter in another basis. With a polynomial S(z), the product ``S H`` is
a spectral factor, but it is the Wold filter only if ``det S(z)`` has no zero inside the unit disc.
"""

from functools import cached_property, partial, reduce

import numpy as np
from scipy import linalg

from ....numerics import arrays, series
from ....numerics.arrays import Complexes, Floats, Integers, adjoint
from ....numerics.checks import within_limit
from ....numerics.statespace import Realization, minimal
from ....numerics.zeros import has_zero_on_circle, on_circle, poles, reflected, zeros_inside
from ...wold import FactoredFilter, Memory, Polynomials, WoldFilter, backward_filter, two_sided_autocovariance
from .long_memory import with_order
from .rational import MOST_ARMA_STATES, rational_filter

# Inverting a matrix power series takes time as the square of its rows, lags times channels.
_MOST_INVERTED_ROWS = 4096
_MOST_ALL_PASS_TERMS = 2**18


class Mixture(WoldFilter):
    """The moments of ``x = S(z) y``, which need no spectral factorisation. ``matrices`` holds S_0..S_m."""

    def __init__(self, source: WoldFilter, matrices: Floats) -> None:
        self.source, self.matrices = source, matrices

    def autocovariance(self, lags: Integers) -> Floats:
        def cross_covariance(signed: Integers) -> Floats:
            return _premultiplied(self.matrices, partial(two_sided_autocovariance, self.source), signed)

        return series.convolve_at(
            cross_covariance, adjoint(self.matrices[::-1]), lags, 1 - len(self.matrices)
        )

    def density(self, theta: Floats) -> Complexes:
        values = series.evaluate(self.matrices, np.exp(1j * theta))
        return values @ self.source.density(theta) @ adjoint(values)

    def sample(self, paths: int, n: int, rng: np.random.Generator) -> Floats:
        order = len(self.matrices) - 1
        y = self.source.sample(paths, n + order, rng)
        return reduce(np.add, (y[:, order - k :][:, :n] @ each.T for k, each in enumerate(self.matrices)))


def _premultiplied(matrices: Floats, sequence: series.Sequence, lags: Integers) -> Floats:
    """``sum_j matrices[j] sequence(n - j)`` at each lag n."""
    return adjoint(series.convolve_at(lambda at: adjoint(sequence(at)), adjoint(matrices), lags))


class ConstantMixture(Mixture):
    """``x = S y``, whose filter is ``S H S^-1`` (Proposition 13.1)."""

    def __init__(self, source: WoldFilter, matrix: Floats) -> None:
        super().__init__(source, matrix[None])
        self.matrix, self._inverse, self.cov = matrix, np.linalg.inv(matrix), matrix @ source.cov @ matrix.T

    def _in_new_basis(self, values: np.ndarray) -> np.ndarray:
        # An identity matrix is taken out first, so that it comes back without rounding errors.
        identity = np.eye(len(self.cov))
        exact = identity * (values == identity).all(axis=(1, 2), keepdims=True)
        return exact + self.matrix @ (values - exact) @ self._inverse

    @cached_property
    def memory(self) -> Memory:
        return self.source.memory

    def ma_weights(self, lags: Integers) -> Floats:
        return self._in_new_basis(self.source.ma_weights(lags))

    def ar_weights(self, lags: Integers) -> Floats:
        return self._in_new_basis(self.source.ar_weights(lags))

    def outer(self, theta: Floats) -> Complexes:
        return self._in_new_basis(self.source.outer(theta))

    def inverse_outer(self, theta: Floats) -> Complexes:
        return self._in_new_basis(self.source.inverse_outer(theta))

    @cached_property
    def backward(self) -> WoldFilter | None:
        return self.source.backward and ConstantMixture(self.source.backward, self.matrix)

    def _rotated(self, phase: np.ndarray) -> np.ndarray:
        """Mixing rotates each outer factor, since its value at 0 must be made positive definite again."""
        covs = np.array([self.source.cov, backward_filter(self.source).cov])
        forward, backward = arrays.polar_rotation(self.matrix @ arrays.symmetric_root(covs))
        return forward @ phase @ backward.T

    def phase(self, theta: Floats) -> Complexes:
        return self._rotated(self.source.phase(theta))

    def phase_coefficients(self, lags: Integers) -> Floats:
        return self._rotated(self.source.phase_coefficients(lags))

    @property
    def polynomials(self) -> Polynomials | None:
        pair = self.source.polynomials
        return pair and (self._in_new_basis(pair[0]), self._in_new_basis(pair[1]))

    @cached_property
    def realization(self) -> Realization | None:
        system = self.source.realization
        return system and Realization(system.A, system.B @ self._inverse, self.matrix @ system.C)


class AllPassMixture(Mixture):
    """A polynomial with ``S_0 = I``, for any source. The outer factor is ``S H U``.

    The all-pass filter U reflects the zeros of ``det S`` that are inside the unit disc to the outside.
    """

    def __init__(self, source: WoldFilter, matrices: Floats) -> None:
        super().__init__(source, matrices)
        self._all_pass, self.backward = self._all_pass_coefficients(), None
        self._root = self._factor_weights(np.zeros(1, np.int64))[0]
        self.cov = self._root @ self._root.T

    def _all_pass_coefficients(self) -> Floats:
        """Those of ``Σ^(1/2) U``, in powers of 1/z."""
        root, inside = np.linalg.cholesky(self.source.cov), zeros_inside(self.matrices)
        if not inside:
            return root[None].astype(float)
        terms = int(np.log(series.NEGLIGIBLE) / np.log(np.abs(inside).max()) * (1 + len(inside) / 4)) + 8
        within_limit("With a zero so near the unit circle, the number of terms", terms, _MOST_ALL_PASS_TERMS)
        factor = series.multiply(self.matrices, self.source.ma_weights(np.arange(terms))) @ root
        factor_series, circle = factor.astype(complex), np.exp(2j * np.pi * np.arange(terms) / terms)
        values = np.tile(root.astype(complex), (terms, 1, 1))
        for zero in inside:
            factor_series, rotation = reflected(factor_series, zero)
            values = values @ rotation
            values[:, :, -1] *= ((1 - np.conj(zero) * circle) / (circle - zero))[:, None]
        # U is fixed only up to a constant unitary matrix. This choice makes its coefficients real.
        return np.asarray(
            np.fft.ifft(values @ adjoint(arrays.polar_rotation(factor_series[0])), axis=0).real, float
        )

    def _factor_weights(self, lags: Integers) -> Floats:
        mixed = partial(_premultiplied, self.matrices, series.one_sided(self.source.ma_weights))
        return series.convolve_at(mixed, self._all_pass[::-1], lags, 1 - len(self._all_pass))

    @cached_property
    def memory(self) -> Memory:
        ar_terms, ma_terms, orders, known, _ = self.source.memory
        added = poles(self.matrices)
        if any(on_circle(self.matrices, pole) for pole in added):
            ar_terms = series.MOST_TERMS + 1
        added = added / np.maximum(np.abs(added), 1) ** 2
        slowest = np.clip(np.abs(added).max(), 1e-3, 1 - 1e-9)
        ar_terms += len(added) + int(np.log(series.NEGLIGIBLE) / np.log(slowest))
        ma_terms += len(added) + len(self._all_pass)
        return Memory(ar_terms, ma_terms, orders, None if known is None else np.append(known, added))

    def ma_weights(self, lags: Integers) -> Floats:
        return self._factor_weights(lags) @ np.linalg.inv(self._root)

    def ar_weights(self, lags: Integers) -> Floats:
        q, terms = len(self.cov), int(lags[-1]) + 1
        within_limit("For this mixture, the lag", lags[-1], _MOST_INVERTED_ROWS // q)
        return series.lookup(
            series.divide(self.ma_weights(np.arange(terms)), np.eye(q)[None], terms)[0], lags
        )

    def _right_factor(self, theta: Floats) -> Complexes:
        return series.evaluate(self._all_pass, np.exp(-1j * theta)) @ np.linalg.inv(self._root)

    def outer(self, theta: Floats) -> Complexes:
        mixed = series.evaluate(self.matrices, np.exp(1j * theta)) @ self.source.outer(theta)
        return mixed @ self._right_factor(theta)

    def inverse_outer(self, theta: Floats) -> Complexes:
        unmixed = self.source.inverse_outer(theta) @ np.linalg.inv(
            series.evaluate(self.matrices, np.exp(1j * theta))
        )
        return np.linalg.solve(self._right_factor(theta), unmixed).astype(complex)

    @cached_property
    def realization(self) -> Realization | None:
        return _mixed_realization(self.source, self.matrices)


class FactoredMixture(FactoredFilter):
    """The short-memory part of a mixture whose channels share one d, by factorising its spectrum anew."""

    def __init__(self, source: WoldFilter, matrices: Floats) -> None:
        self.source, self.matrices = source, matrices
        super().__init__(self.density)

    def density(self, theta: Floats) -> Complexes:
        theta = np.where(theta == 0, 1e-20, theta)  # the fractional factor cannot be divided out at 0 itself
        difference = np.abs(2 * np.sin(theta / 2)) ** self.source.memory.orders[0]
        values = series.evaluate(self.matrices, np.exp(1j * theta)) * difference[:, None, None]
        return values @ self.source.density(theta) @ adjoint(values)

    @cached_property
    def realization(self) -> Realization | None:
        return _mixed_realization(self.source, self.matrices)


def _mixed_realization(source: WoldFilter, monic: Floats) -> Realization | None:
    """The mixture's full-past predictor. Its state is the source's, and the last m values of y."""
    if source.realization is None:
        return None
    (a, b, c), q, size = source.realization, len(source.cov), (len(monic) - 1) * len(source.cov)
    units = np.sqrt(np.diag(source.cov))  # the work is done with unit innovation variances
    earlier = np.hstack([np.zeros_like(c), *(monic[1:] * units)]) / units[:, None]
    drive, readout = (
        np.vstack([b * units, np.eye(size, q)]),
        np.hstack([c / units[:, None], earlier[:, len(a) :]]),
    )
    # The new value of y is x less the terms in its earlier values.
    system = minimal(Realization(linalg.block_diag(a, np.eye(size, k=-q)) - drive @ earlier, drive, readout))
    if zeros_inside(monic):  # then y cannot be recovered from the past of x, and a Kalman filter is needed
        if has_zero_on_circle(monic):
            return None
        (a, b, c), noise = system, source.cov / arrays.entry_scales(source.cov)
        error = linalg.solve_discrete_are(a.T, c.T, np.zeros_like(a), noise)
        gain = np.linalg.solve(c @ error @ c.T + noise, c @ error @ a.T).T
        system = minimal(Realization(a - gain @ c, b + gain, c))
    return Realization(system.A, system.B / units, units[:, None] * system.C)


def _rational_mixture(source: WoldFilter, monic: Floats) -> WoldFilter | None:
    """``monic ar^-1 ma`` as a ratio of two polynomials again, where that needs no factorisation."""
    if not source.polynomials:
        return None
    (ar, ma), inverse, q = source.polynomials, series.polynomial_inverse(monic), len(source.cov)
    if inverse is not None:
        ar = series.multiply(ar, inverse)
    elif len(ar) == 1 or q == 1:  # then monic commutes with ar
        ma = series.multiply(monic, ma)
    else:
        return None
    return (
        rational_filter(ar, ma, source.cov) if (max(len(ar), len(ma)) - 1) * q <= MOST_ARMA_STATES else None
    )


def mixed_filter(source: WoldFilter, matrices: Floats) -> WoldFilter:
    """The filter of ``S(z) y``. The polynomial ``S_0^-1 S(z)`` is applied first, and then S_0."""
    if len(matrices) == 1:
        return ConstantMixture(source, matrices[0])
    monic, (d, *other_orders) = np.linalg.solve(matrices[0], matrices), set(source.memory.orders)
    monic[0] = np.eye(len(source.cov))
    if not other_orders and (short := _rational_mixture(source, monic)):
        mixed = with_order(short, d)
    elif other_orders or source.memory.ar_terms > series.MOST_TERMS or has_zero_on_circle(monic):
        mixed = AllPassMixture(source, monic)
    else:
        mixed = with_order(FactoredMixture(source, monic), d)
    return mixed if (matrices[0] == monic[0]).all() else ConstantMixture(mixed, matrices[0])
