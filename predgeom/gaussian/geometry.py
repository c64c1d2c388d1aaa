"""The two spectral factors, the range of a spectrum, and the angles between past and future."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, ndimage

from ..numerics.arrays import Complexes, Floats, Values, integer, symmetric_root, whitening, within_limit
from ..numerics.quadrature import Rule
from ..numerics.records import Record
from ..numerics.series import MOST_TERMS, covariance_of
from .base import GaussianProcess, gaussian
from .hankel import MOST_SECTION_ROWS


@dataclass(frozen=True, eq=False, repr=False)
class SpectralFactors(Record):
    r"""The factors in :math:`W = h h^* = h^{\sharp *} h^\sharp`, and the phase :math:`h^{-1} h^{\sharp *}`.

    ``forward`` is :math:`h` and ``backward`` is :math:`h^\sharp`. Both are positive definite at z = 0
    (chapter 9).

    >>> print(pg.spectral_factors(pg.ARMA(sigma2=4), 0).forward.real)
    2.0
    """

    forward: Values
    backward: Values
    phase: Values


def spectral_factors(process: GaussianProcess, theta: ArrayLike) -> SpectralFactors:
    r"""Both outer factors, and the phase matrix, at :math:`z = e^{i\theta}` (Definition 9.9).

    >>> pg.spectral_factors(pg.ARMA(ma=[0.5], sigma2=4), 0)
    SpectralFactors(forward=3+0j, backward=3+0j, phase=1+0j)
    """
    root = symmetric_root(gaussian(process)._cov)
    parts = (lambda angles: process._outer(angles) @ root), process._backward_outer, process._phase_function
    return SpectralFactors(*(process._at_angles(part, theta) for part in parts))


def _peak(factor: Callable[[Floats], Complexes], rule: Rule) -> float:
    """The greatest squared norm of a matrix function, polished from each summit among the rule's angles."""

    def heights(theta: Floats) -> Floats:
        return np.linalg.svd(factor(theta.ravel()), compute_uv=False)[:, 0].reshape(theta.shape) ** 2

    theta = np.union1d(rule.theta, rule.edges)
    values = heights(theta)
    summits = np.flatnonzero(values == ndimage.maximum_filter1d(values, 3))
    summits = summits[np.argsort(-values[summits])][:64]
    low, high = theta.take([summits - 1, summits + 1], mode="clip")
    best = values.max()
    # Each round leaves a quarter of every bracket, and a height errs by the square of what is left.
    for _ in range(12):
        grid = np.linspace(low, high, 9)
        values = heights(grid)
        around = np.clip(values.argmax(axis=0) + np.array([[-1], [1]]), 0, 8)
        best, (low, high) = max(best, values.max()), np.take_along_axis(grid, around, axis=0)
    return float(best)


def spectral_range(process: GaussianProcess) -> tuple[float, float]:
    r"""The least and the greatest eigenvalue of :math:`W(\theta)` over the circle (chapters 8 and 11).

    The least is 0 if d < 0 or an MA root is on or next to the circle, and the greatest is infinite if d > 0.

    >>> np.round(pg.spectral_range(pg.ARMA(ma=[0.5])), 6)
    array([0.25, 2.25])
    """
    shape, root = gaussian(process)._shape, np.linalg.cholesky(process._cov)
    inverse_root = whitening(process._cov)

    def whitener(theta: Floats) -> Complexes:
        return np.asarray(inverse_root @ process._inverse_outer(theta))

    def compute() -> tuple[float, float]:
        least, greatest = 0.0, np.inf
        if min(shape.orders) >= 0 and shape.reach <= MOST_TERMS:
            least = 1 / _peak(whitener, process._rule.following(whitener))
        if max(shape.orders) <= 0:
            greatest = _peak(lambda theta: process._outer(theta) @ root, process._rule)
        return least, greatest

    return process._remembered("range", compute)


def principal_angles(process: GaussianProcess, past: int, future: int, overlap: int = 0) -> Floats:
    r"""The angles between a stretch of the past and one of the future, smallest first (chapter 9).

    The past is spanned by :math:`x_{-\mathtt{past}}, \dots, x_{-1}` and the future by
    :math:`x_{-\mathtt{overlap}}, \dots, x_{\mathtt{future} - 1}`. The cosines are the canonical correlations,
    and each angle that is zero marks a direction that the two share.

    >>> np.cos(pg.principal_angles(pg.ARMA(ar=[0.6]), past=2, future=2)).round(6) + 0
    array([0.6, 0. ])
    """
    before, after = integer("past", past, 1), integer("future", future, 1)
    shared = integer("overlap", overlap)
    if shared > before:
        raise ValueError(f"overlap is {shared}, but the past has only {before} values to share.")
    q = gaussian(process).channels
    within_limit("Values times channels", (before + after) * q, MOST_SECTION_ROWS)
    times = np.arange(before + after)
    covariance = covariance_of(process._autocovariance(times), times)
    try:
        vectors = np.linalg.cholesky(covariance).T
    except np.linalg.LinAlgError:
        raise ValueError("These values are linearly dependent to rounding. Use shorter stretches.") from None
    vectors /= np.linalg.norm(vectors, axis=0)
    return np.sort(linalg.subspace_angles(vectors[:, : before * q], vectors[:, (before - shared) * q :]))
