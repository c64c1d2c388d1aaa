"""A mixture through a filter, where the channels share no short-memory model."""

from functools import cached_property

import numpy as np

from ..numerics.arrays import Complexes, Floats, Integers, adjoint, within_limit
from ..numerics.series import MOST_TERMS, NEGLIGIBLE, convolve_at, divide, evaluate, lookup, multiply
from ..numerics.zeros import on_circle, poles, reflected, zeros_inside
from .base import Shape
from .mixtures import Mixed
from .windows import slowly_decaying

_MOST_INVERTED_ROWS = 4096
_NO_BACKWARD_FACTOR = (
    "The backward factor, and so the phase, is not known for a filter on channels with different d, "
    "or for a singular spectrum. mixed_state_bounds carries bounds over from the channels."
)


class FilteredMix(Mixed):
    """A filter with ``S_0 = I`` on channels that no one short-memory filter describes.

    The outer factor is ``S H U``, where the all-pass U moves any zeros of S out of the disc.
    """

    @cached_property
    def _all_pass(self) -> Floats:
        """The coefficients of ``Σ^(1/2) U`` in powers of 1/z."""
        root, inside = np.linalg.cholesky(self.source._cov), zeros_inside(self.matrices)
        if not inside:
            return root[None].astype(float)
        terms = int(np.log(NEGLIGIBLE) / np.log(np.abs(inside).max()) * (1 + len(inside) / 4)) + 8
        within_limit("With a zero so near the unit circle, the number of terms needed", terms, 2**18)
        factor = multiply(self.matrices, self.source._ma_weights(np.arange(terms))) @ root
        series, circle = factor.astype(complex), np.exp(2j * np.pi * np.arange(terms) / terms)
        values = np.tile(root.astype(complex), (terms, 1, 1))
        for zero in inside:
            series, rotation = reflected(series, zero)
            values = values @ rotation
            values[:, :, -1] *= ((1 - np.conj(zero) * circle) / (circle - zero))[:, None]
        # Up to a constant unitary matrix the result is real; this one makes it so.
        left, _, right = np.linalg.svd(series[0])
        return np.asarray(np.fft.ifft(values @ adjoint(left @ right), axis=0).real, float)

    def _factor_weights(self, lags: Integers) -> Floats:
        def filtered(signed: Integers) -> Floats:
            def source(at: Integers) -> Floats:
                causal = at[at >= 0]
                weights = self.source._ma_weights(causal) if len(causal) else self.matrices[:0]
                return adjoint(
                    np.concatenate([np.zeros((len(at) - len(causal), *weights.shape[1:])), weights])
                )

            return adjoint(convolve_at(source, adjoint(self.matrices), signed))

        return convolve_at(filtered, self._all_pass[::-1], lags, 1 - len(self._all_pass))

    @cached_property
    def _root(self) -> Floats:
        return np.asarray(self._factor_weights(np.zeros(1, np.int64))[0])

    @property
    def _cov(self) -> Floats:
        return self._root @ self._root.T

    @cached_property
    def _shape(self) -> Shape:
        orders, known, reach, ma_reach = self.source._shape
        zeros = poles(self.matrices)
        if any(on_circle(self.matrices, pole) for pole in zeros):
            reach = MOST_TERMS + 1
        zeros = zeros / np.maximum(np.abs(zeros), 1) ** 2
        reach += len(zeros) + int(np.log(NEGLIGIBLE) / np.log(np.clip(np.abs(zeros).max(), 1e-3, 1 - 1e-9)))
        return Shape(
            orders,
            None if known is None else np.append(known, zeros),
            reach,
            ma_reach + len(self._all_pass) + len(zeros),
        )

    @property
    def _realization(self) -> None:
        return None

    @property
    def _markov_order(self) -> None:
        return None

    def _right_factor(self, theta: Floats) -> Complexes:
        return evaluate(self._all_pass, np.exp(-1j * theta)) @ np.linalg.inv(self._root)

    def _outer(self, theta: Floats) -> Complexes:
        return (
            evaluate(self.matrices, np.exp(1j * theta))
            @ self.source._outer(theta)
            @ self._right_factor(theta)
        )

    def _inverse_outer(self, theta: Floats) -> Complexes:
        undone = self.source._inverse_outer(theta) @ np.linalg.inv(
            evaluate(self.matrices, np.exp(1j * theta))
        )
        return np.linalg.solve(self._right_factor(theta), undone).astype(complex)

    def _ma_weights(self, lags: Integers) -> Floats:
        return np.asarray(self._factor_weights(lags) @ np.linalg.inv(self._root))

    def _ar_weights(self, lags: Integers) -> Floats:
        within_limit("For this mixture, the lag", lags[-1], _MOST_INVERTED_ROWS // self.channels)
        terms = int(lags[-1]) + 1
        return lookup(divide(self._ma_weights(np.arange(terms)), np.eye(self.channels)[None], terms)[0], lags)

    def _defect_covariances(self, lengths: Integers) -> Floats:
        return slowly_decaying(self._autocovariance, self._cov, lengths, MOST_TERMS).defect

    @property
    def _backward_cov(self) -> Floats:
        raise ValueError(_NO_BACKWARD_FACTOR)

    def _backward_outer(self, theta: Floats) -> Complexes:
        raise ValueError(_NO_BACKWARD_FACTOR)

    def _phase(self, lags: Integers) -> Floats:
        raise ValueError(_NO_BACKWARD_FACTOR)
