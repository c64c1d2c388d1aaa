"""What every mixture knows from its source, and the mixture by one matrix."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..numerics.arrays import Complexes, Floats, Integers, adjoint, symmetric_root, within_limit
from ..numerics.levinson import durbin_levinson
from ..numerics.series import convolve_at, evaluate, polynomial_inverse
from .base import GaussianProcess, Polynomials, Realization, Shape


@dataclass(frozen=True, eq=False, repr=False)
class Mixed(GaussianProcess):
    """``x = S(z) y``, as far as it can be known from y without a new factorisation."""

    source: GaussianProcess
    matrices: Floats

    @property
    def _scalar(self) -> bool:
        return self.source._scalar

    @property
    def _carried(self) -> tuple[GaussianProcess, float, int] | None:
        inverse = polynomial_inverse(self.matrices)
        if inverse is None:
            return None
        gain = float(np.linalg.svd(self.matrices[0], compute_uv=False)[-1] ** 2)
        return self.source, gain, self.channels * (len(self.matrices) + len(inverse) - 2)

    def _autocovariance(self, lags: Integers) -> Floats:
        def two_sided(signed: Integers) -> Floats:
            return np.reshape(self.source.autocovariance(signed), (-1, *self.matrices.shape[1:]))

        def half_filtered(signed: Integers) -> Floats:
            return adjoint(convolve_at(lambda at: two_sided(-at), adjoint(self.matrices), signed))

        return convolve_at(half_filtered, adjoint(self.matrices[::-1]), lags, 1 - len(self.matrices))

    def _density(self, theta: Floats) -> Complexes:
        values = evaluate(self.matrices, np.exp(1j * theta))
        return np.asarray(values @ self.source._density(theta) @ adjoint(values))

    def _pacf(self, lags: Integers) -> Floats:
        within_limit("For mixed channels, the lag", lags[-1], 2**16 // self.channels)
        return durbin_levinson(self._autocovariance(np.arange(lags[-1] + 1))).pacf[lags - 1]

    def _draw(self, paths: int, n: int, rng: np.random.Generator) -> Floats:
        order = len(self.matrices) - 1
        inner = self.source._draw(paths, n + order, rng)
        return np.asarray(
            sum(inner[:, order - k :][:, :n] @ matrix.T for k, matrix in enumerate(self.matrices))
        )


class ConstantMix(Mixed):
    """With one matrix, every quantity is that of the source in another basis (Proposition 13.1)."""

    @cached_property
    def _inverse(self) -> Floats:
        return np.linalg.inv(self.matrices[0]).astype(float)

    @cached_property
    def _cov(self) -> Floats:
        return np.asarray(self.matrices[0] @ self.source._cov @ self.matrices[0].T)

    @property
    def _shape(self) -> Shape:
        return self.source._shape

    @property
    def _realization(self) -> Realization | None:
        found = self.source._realization
        return found and (found[0], found[1] @ self._inverse, self.matrices[0] @ found[2])

    @property
    def _polynomials(self) -> Polynomials | None:
        found = self.source._polynomials
        return found and (self._similar(found[0]), self._similar(found[1]))

    @property
    def defect_floor(self) -> float:
        return max(
            super().defect_floor, self.source.defect_floor * float(np.linalg.norm(self.matrices[0], 2)) ** 2
        )

    @property
    def _markov_order(self) -> int | None:
        return self.source._markov_order

    def _similar(self, values: np.ndarray) -> np.ndarray:
        # Leaving the identity out keeps it exact.
        identity = np.eye(self.channels) * (values == np.eye(self.channels)).all(axis=(1, 2), keepdims=True)
        return np.asarray(identity + self.matrices[0] @ (values - identity) @ self._inverse)

    def _outer(self, theta: Floats) -> Complexes:
        return self._similar(self.source._outer(theta))

    def _inverse_outer(self, theta: Floats) -> Complexes:
        return self._similar(self.source._inverse_outer(theta))

    def _ma_weights(self, lags: Integers) -> Floats:
        return self._similar(self.source._ma_weights(lags))

    def _ar_weights(self, lags: Integers) -> Floats:
        return self._similar(self.source._ar_weights(lags))

    def _defect_covariances(self, lengths: Integers) -> Floats:
        return np.asarray(self.matrices[0] @ self.source._defect_covariances(lengths) @ self.matrices[0].T)

    def _rotation(self, cov: Floats) -> Floats:
        """The rotation that makes S times this covariance's root positive definite again."""
        left, _, right = np.linalg.svd(self.matrices[0] @ symmetric_root(cov))
        return np.asarray(left @ right)

    @property
    def _backward_cov(self) -> Floats:
        return np.asarray(self.matrices[0] @ self.source._backward_cov @ self.matrices[0].T)

    def _backward_outer(self, theta: Floats) -> Complexes:
        return np.asarray(
            self._rotation(self.source._backward_cov)
            @ self.source._backward_outer(theta)
            @ self.matrices[0].T
        )

    def _rotated(self, phase: np.ndarray) -> np.ndarray:
        return np.asarray(
            self._rotation(self.source._cov) @ phase @ self._rotation(self.source._backward_cov).T
        )

    def _phase_function(self, theta: Floats) -> Complexes:
        return self._rotated(self.source._phase_function(theta))

    def _phase(self, lags: Integers) -> Floats:
        return self._rotated(self.source._phase(lags))
