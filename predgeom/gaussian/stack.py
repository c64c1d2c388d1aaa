"""Independent processes side by side."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from ..numerics.arrays import Complexes, Floats, Integers
from ..numerics.series import padded
from .base import GaussianProcess, Polynomials, Realization, Shape, gaussian


def _diagonal(blocks: list[NDArray[Any]]) -> NDArray[Any]:
    """Stacks of square matrices, joined along their diagonals."""
    ends = np.cumsum([block.shape[-1] for block in blocks])
    joined = np.zeros((*blocks[0].shape[:-2], ends[-1], ends[-1]), np.result_type(*blocks))
    for block, end in zip(blocks, ends, strict=True):
        joined[..., end - block.shape[-1] : end, end - block.shape[-1] : end] = block
    return joined


@dataclass(frozen=True, eq=False, repr=False)
class Independent(GaussianProcess):
    """What :func:`independent` returns. Every matrix is block diagonal, with one block for each part."""

    parts: tuple[GaussianProcess, ...]

    def _joined(self, compute: Callable[[GaussianProcess], NDArray[Any]]) -> NDArray[Any]:
        return _diagonal([compute(part) for part in self.parts])

    @cached_property
    def _cov(self) -> Floats:
        return self._joined(lambda part: part._cov)

    @property
    def _backward_cov(self) -> Floats:
        return self._joined(lambda part: part._backward_cov)

    @property
    def _scalar(self) -> bool:
        return False

    @cached_property
    def _shape(self) -> Shape:
        orders, poles, reaches, ma_reaches = zip(*(part._shape for part in self.parts), strict=True)
        known = None if any(each is None for each in poles) else np.concatenate(poles)
        return Shape(sum(orders, ()), known, max(reaches), max(ma_reaches))

    @cached_property
    def _realization(self) -> Realization | None:
        found = [each for part in self.parts if (each := part._realization)]
        if len(found) < len(self.parts):
            return None
        a, b, c = (linalg.block_diag(*matrices) for matrices in zip(*found, strict=True))
        return a, b, c

    @property
    def _polynomials(self) -> Polynomials | None:
        found = [each for part in self.parts if (each := part._polynomials)]
        if len(found) < len(self.parts):
            return None
        ar, ma = (
            _diagonal([padded(one, max(map(len, all_parts))) for one in all_parts])
            for all_parts in zip(*found, strict=True)
        )
        return ar, ma

    @property
    def defect_floor(self) -> float:
        return sum(part.defect_floor for part in self.parts)

    @property
    def _markov_order(self) -> int | None:
        orders = [order for part in self.parts if (order := part._markov_order) is not None]
        return max(orders) if len(orders) == len(self.parts) else None

    def _autocovariance(self, lags: Integers) -> Floats:
        return self._joined(lambda part: part._autocovariance(lags))

    def _density(self, theta: Floats) -> Complexes:
        return self._joined(lambda part: part._density(theta))

    def _outer(self, theta: Floats) -> Complexes:
        return self._joined(lambda part: part._outer(theta))

    def _backward_outer(self, theta: Floats) -> Complexes:
        return self._joined(lambda part: part._backward_outer(theta))

    def _inverse_outer(self, theta: Floats) -> Complexes:
        return self._joined(lambda part: part._inverse_outer(theta))

    def _phase_function(self, theta: Floats) -> Complexes:
        return self._joined(lambda part: part._phase_function(theta))

    def _ma_weights(self, lags: Integers) -> Floats:
        return self._joined(lambda part: part._ma_weights(lags))

    def _ar_weights(self, lags: Integers) -> Floats:
        return self._joined(lambda part: part._ar_weights(lags))

    def _phase(self, lags: Integers) -> Floats:
        return self._joined(lambda part: part._phase(lags))

    def _pacf(self, lags: Integers) -> Floats:
        return self._joined(lambda part: part._pacf(lags))

    def _defect_covariances(self, lengths: Integers) -> Floats:
        return self._joined(lambda part: part._defect_covariances(lengths))

    def _context_defects(self, lengths: Integers) -> Floats:
        return np.asarray(sum(part._context_defects(lengths) for part in self.parts))

    def _draw(self, paths: int, n: int, rng: np.random.Generator) -> Floats:
        return np.concatenate([part._draw(paths, n, rng) for part in self.parts], axis=2)


def independent(*channels: GaussianProcess) -> GaussianProcess:
    r"""The process whose channels are these, with no link between them (Assumption 12.4).

    .. math:: W(\theta) = \operatorname{diag}(W_1(\theta), W_2(\theta), \dots)

    They may be of any kinds, have different orders of long memory, and have several channels each.

    >>> pair = pg.independent(pg.ARMA(ma=[1.0]), pg.ARMA(ar=[0.5]))
    >>> pg.context_defect(pair, [0, 1]).round(4)
    array([1.3333, 0.5   ])
    """
    if not channels:
        raise ValueError("independent needs at least one process, as in independent(first, second).")
    if isinstance(channels[0], list | tuple):
        raise TypeError("independent takes the processes one by one: write independent(*channels).")
    return Independent(tuple(map(gaussian, channels)))
