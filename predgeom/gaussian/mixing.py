"""Processes seen through a matrix, or through a short filter of matrices."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ..numerics.arrays import Complexes, Floats, adjoint, finite_array, within_limit
from ..numerics.series import MOST_TERMS, evaluate, multiply, polynomial_inverse, trimmed
from ..numerics.zeros import on_circle, poles
from .base import GaussianProcess, gaussian
from .filtered import FilteredNoise
from .filtered_mix import FilteredMix
from .filters import FactoredFilter, Filter
from .mixtures import ConstantMix
from .rational import MOST_STATES, rational_filter


@dataclass(frozen=True, eq=False, repr=False)
class RefactoredMix(FilteredNoise):
    """A filter on channels with one d, for which a short-memory filter has been found anew."""

    source: GaussianProcess
    matrices: Floats
    short_memory: Filter = field(repr=False)

    @property
    def _filter(self) -> Filter:
        return self.short_memory

    @property
    def _d(self) -> float:
        return self.source._shape.orders[0]

    @property
    def _scalar(self) -> bool:
        return self.source._scalar


def mixing_filter(matrices: ArrayLike, channels: int) -> Floats:
    """``S_0..S_m`` from one matrix or a list of them; with one channel, numbers will do."""
    array = finite_array("matrices", matrices)
    blocks = array.reshape(-1, 1, 1) if array.ndim < 2 else array[None] if array.ndim == 2 else array
    if blocks.shape[1:] != (channels, channels) or not len(blocks):
        raise ValueError(
            f"matrices must be one {channels} x {channels} matrix or a list of them, not {array.shape}."
        )
    within_limit("The filter's length times its channels", (len(blocks) - 1) * channels, MOST_STATES)
    with np.errstate(all="ignore"):
        rows = blocks[0] / np.abs(blocks[0]).max(axis=1, keepdims=True)
        balanced = rows / np.abs(rows).max(axis=0)
    if not np.isfinite(balanced).all() or np.linalg.cond(balanced) > 1e7:
        raise ValueError(
            f"{'The mixing matrix' if len(blocks) == 1 else 'S_0'} is singular, or within 1e-7 of it, so one "
            "channel's innovation would be a combination of the others'. Use an invertible matrix."
        )
    return trimmed(blocks)


def _short_memory(source: GaussianProcess, monic: Floats) -> Filter | None:
    """The short-memory filter of ``monic(z) y``: exactly if it has a rational form to hand, or on a grid."""
    if len(set(source._shape.orders)) > 1:
        return None
    if source._polynomials:
        (ar, ma), inverse = source._polynomials, polynomial_inverse(monic)
        if inverse is not None:
            ar = multiply(ar, inverse)
        elif len(ar) == 1 or source.channels == 1:
            ma = multiply(monic, ma)
        absorbed = inverse is not None or len(ma) > len(source._polynomials[1])
        if absorbed and (max(len(ar), len(ma)) - 1) * source.channels <= MOST_STATES:
            return rational_filter(ar, ma, source._cov)
    if source._shape.reach > MOST_TERMS or any(on_circle(monic, pole) for pole in poles(monic)):
        return None

    def density(theta: Floats) -> Complexes:
        # At 0 the fractional factor has no value, and next to 0 the rest has not yet moved.
        theta = np.where(theta == 0, 1e-20, theta)
        difference = np.abs(2 * np.sin(theta / 2)) ** source._shape.orders[0]
        values = evaluate(monic, np.exp(1j * theta)) * difference[:, None, None]
        return np.asarray(values @ source._density(theta) @ adjoint(values))

    return FactoredFilter(density)


def mix(process: GaussianProcess, matrices: ArrayLike) -> GaussianProcess:
    r"""The process :math:`x_t = S y_t`, or :math:`x_t = \sum_k S_k y_{t-k}` (chapters 13 and 14).

    Parameters
    ----------
    process
        Any Gaussian process y, often from :func:`independent`.
    matrices
        One invertible matrix, or a list ``S_0..S_m`` whose first is invertible. The filter's inverse
        need not be a polynomial, nor even causal.

    Examples
    --------
    >>> pg.context_defect(pg.mix(pg.ARMA(), [1, 0.5]), [1, 2]).round(6)
    array([0.05    , 0.011905])
    """
    blocks = mixing_filter(matrices, gaussian(process).channels)
    if len(blocks) > 1:
        monic = np.linalg.solve(blocks[0], blocks)
        monic[0] = np.eye(process.channels)
        short = _short_memory(process, monic)
        process = RefactoredMix(process, monic, short) if short else FilteredMix(process, monic)
        if (blocks[0] == monic[0]).all():
            return process
    return ConstantMix(process, blocks[:1])
