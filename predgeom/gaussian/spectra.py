"""From the spectrum: the weights of its outer factors, its phase, its range, and the angles that it fixes."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, ndimage, signal

from ..numerics.arrays import Complexes, Floats, Integers, Values, at_each, whitening
from ..numerics.checks import integer, integers, within_limit
from ..numerics.quadrature import Quadrature
from ..numerics.records import Record, remembered
from ..numerics.series import MOST_TERMS, clusters, covariance_of
from .processes import GaussianProcess, at_angles, at_lags, gaussian, summable_ar_terms
from .solvers.frequency_domain import spectrum_rule
from .solvers.hankel_operator import MOST_SECTION_ROWS
from .wold import WoldFilter, backward_filter, symmetric_factor

# The search for a spectrum's maximum refines so many of its peaks, for so many rounds. A round leaves a
# quarter of each interval, and the error in a height is the square of what is left.
_REFINED_PEAKS, _ROUNDS = 64, 12


def ma_weights(process: GaussianProcess, lags: ArrayLike) -> Values:
    r"""The outer factor's coefficients: :math:`x_t = \sum_k c_k \varepsilon_{t-k}` (chapter 5).

    >>> pg.ma_weights(pg.ARMA(ar=[0.5]), range(4))
    array([1.   , 0.5  , 0.25 , 0.125])
    """
    return at_lags(process, gaussian(process).filter.ma_weights, integers("lags", lags, 0))


def ar_weights(process: GaussianProcess, lags: ArrayLike) -> Values:
    r"""The inverse factor's coefficients: :math:`\varepsilon_t = \sum_k a_k x_{t-k}` (chapter 5).

    Here :math:`a_0 = 1`, and the full-past predictor gives lag k the weight :math:`-a_k`.

    >>> pg.ar_weights(pg.ARMA(ma=[0.5]), range(4))
    array([ 1.   , -0.5  ,  0.25 , -0.125])
    """
    return at_lags(process, gaussian(process).filter.ar_weights, integers("lags", lags, 0))


def phase_coefficients(process: GaussianProcess, lags: ArrayLike) -> Values:
    r"""The Fourier coefficients :math:`\beta_n` of the phase function :math:`\bar D / D` (chapter 5).

    Lags may have either sign. For many channels they are those of the phase matrix
    :math:`h^* (h^\sharp)^{-1}`, with :math:`h(0)` and :math:`h^\sharp(0)` positive definite (chapter 9).

    >>> pg.phase_coefficients(pg.ARMA(ma=[0.5]), [0, 1, 2])
    array([ 0.75  , -0.375 ,  0.1875])
    """
    return at_lags(process, gaussian(process).filter.phase_coefficients, integers("lags", lags))


def phase_series(process: GaussianProcess, lags: ArrayLike, terms: int) -> Values:
    r"""Partial sums of the series that gives the PACF from the phase coefficients (Theorem 6.3).

    .. math:: \alpha_n = -\vartheta_1(n) - \vartheta_3(n) - \vartheta_5(n) - \dots

    The result has the shape of ``lags``, followed by ``terms``: entry k sums the first k + 1 terms.

    >>> pg.phase_series(pg.ARMA(ma=[0.5]), 1, terms=4).round(4)
    array([0.375 , 0.3984, 0.3999, 0.4   ])
    """
    ar_terms, count, wanted = (
        summable_ar_terms(process),
        integer("terms", terms, 1),
        integers("lags", lags, 1),
    )
    within_limit("Lags times terms times the filter's length", wanted.size * count * (ar_terms + 500), 2**30)

    def partial_sums(beta: Floats) -> Floats:
        kernel, found = beta[1 : ar_terms + 1], [beta[0]]
        for step in range(2 * count - 2):
            if step:
                kernel = signal.convolve(beta[1:], kernel[::-1], "valid")
            if step % 2:
                found.append(beta[:ar_terms] @ kernel)
        return -np.cumsum(found)

    def compute(distinct: Integers) -> Floats:
        rows = []
        for group in clusters(distinct, 2 * ar_terms):
            beta = process.filter.phase_coefficients(np.arange(group[0], group[-1] + 2 * ar_terms)).ravel()
            rows += [partial_sums(beta[lag - group[0] :][: 2 * ar_terms]) for lag in group]
        return np.array(rows)

    return at_each(compute, wanted)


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
    filter = gaussian(process).filter
    return SpectralFactors(
        at_angles(process, partial(symmetric_factor, filter), theta),
        at_angles(process, lambda angles: symmetric_factor(backward_filter(filter), angles).mT, theta),
        at_angles(process, filter.phase, theta),
    )


def _peak(factor: Callable[[Floats], Complexes], rule: Quadrature) -> float:
    """The greatest squared norm of a matrix function, refined from its peaks at the rule's angles."""

    def heights(theta: Floats) -> Floats:
        return np.linalg.svd(factor(theta.ravel()), compute_uv=False)[:, 0].reshape(theta.shape) ** 2

    theta = np.union1d(rule.theta, rule.edges)
    values = heights(theta)
    peaks = np.flatnonzero(values == ndimage.maximum_filter1d(values, 3))
    peaks = peaks[np.argsort(-values[peaks])][:_REFINED_PEAKS]
    low, high = theta.take([peaks - 1, peaks + 1], mode="clip")
    best = values.max()
    for _ in range(_ROUNDS):
        grid = np.linspace(low, high, 9)
        values = heights(grid)
        around = np.clip(values.argmax(axis=0) + np.array([[-1], [1]]), 0, 8)
        best, (low, high) = max(best, values.max()), np.take_along_axis(grid, around, axis=0)
    return float(best)


@remembered
def _spectral_range(filter: WoldFilter) -> tuple[float, float]:
    def whitener(theta: Floats) -> Complexes:
        return whitening(filter.cov) @ filter.inverse_outer(theta)

    least, greatest, memory, rule = 0.0, np.inf, filter.memory, spectrum_rule(filter)
    if min(memory.orders) >= 0 and memory.ar_terms <= MOST_TERMS:
        least = 1 / _peak(whitener, rule.refined_for(whitener))
    if max(memory.orders) <= 0:
        greatest = _peak(partial(symmetric_factor, filter), rule)
    return least, greatest


def spectral_range(process: GaussianProcess) -> tuple[float, float]:
    r"""The least and the greatest eigenvalue of :math:`W(\theta)` over the circle (chapters 8 and 11).

    The least is 0 if d < 0 or an MA root is on or next to the circle, and the greatest is infinite if d > 0.

    >>> np.round(pg.spectral_range(pg.ARMA(ma=[0.5])), 6)
    array([0.25, 2.25])
    """
    return _spectral_range(gaussian(process).filter)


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
    covariance = covariance_of(process.filter.autocovariance(times), times)
    try:
        vectors = np.linalg.cholesky(covariance).T
    except np.linalg.LinAlgError:
        raise ValueError("These values are linearly dependent to rounding. Use shorter stretches.") from None
    vectors /= np.linalg.norm(vectors, axis=0)
    return np.sort(linalg.subspace_angles(vectors[:, : before * q], vectors[:, (before - shared) * q :]))
