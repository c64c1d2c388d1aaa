"""Lower bounds on the best r-state defect, and the bracket that they make with the best predictor."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ..numerics.arrays import Floats, Integers, Values, integer, integers, tail_sums
from ..process import at_each
from .base import GaussianProcess, gaussian
from .bounds import Bounds, at_least
from .certificate import MOST_TUNED_STATES, certified
from .defects import innovation_defect
from .geometry import spectral_range
from .hankel import hankel_section
from .phase_operator import PhaseOperator
from .search import MOST_SEARCHED_STATES, best_predictor


def _beyond(values: np.ndarray, error: float, dims: Integers) -> Floats:
    """The sum of squares after the first ``dims`` singular values, less what rounding could have added."""
    return tail_sums(np.maximum(values - error, 0) ** 2)[np.minimum(dims, len(values))]


def section_bound(process: GaussianProcess, dims: ArrayLike, size: int | None = None) -> Bounds:
    r"""The bound from the singular values :math:`\eta_{K,j}` of a Hankel section of size K (Theorem 11.4).

    .. math:: \mathcal{E}^\star_r \ge \frac{\min_\theta \lambda_{\min} W(\theta)}{K} \sum_{j > r} \eta_{K,j}^2

    Without ``size``, it is the largest over K = 1..16 and a geometric ladder up to 256 rows.

    >>> pg.section_bound(pg.ARMA(ar=[0.5, -0.3, 0.2]), [2, 3]).lower.round(6)
    array([0.000716, 0.      ])
    """
    wanted, least = integers("dims", dims, 0), spectral_range(process)[0]
    ladder = np.union1d(np.arange(1, 17), np.geomspace(16, 256, 13).round()).astype(int)
    sizes = ladder[ladder <= max(256 // process.channels, 1)] if size is None else [integer("size", size, 1)]
    whole, bounds = hankel_section(process, max(sizes)), []
    for k in sizes:
        values = np.linalg.svd(whole[: k * process.channels, : k * process.channels], compute_uv=False)
        bounds.append(least / k * _beyond(values, 1e-13 * max(values[0], 1), wanted))
    return at_least(np.max(bounds, axis=0), "Theorem 11.4")


def _for_each(compute: Callable[[int], float], dims: ArrayLike) -> Values:
    """The largest dimension goes first, so that one past a limit is refused before any work."""
    return at_each(
        lambda each: np.array([compute(r) for r in each[::-1].tolist()][::-1]), integers("dims", dims, 0)
    )


def _operator(process: GaussianProcess, dim: int) -> PhaseOperator:
    # Two sizes only, so that a bound does not depend on which others were asked for.
    most = MOST_TUNED_STATES if dim <= MOST_TUNED_STATES else MOST_SEARCHED_STATES
    return process._remembered(("phase operator", most), lambda: PhaseOperator(process, most))


def _phase_bound(process: GaussianProcess, dim: int) -> float:
    operator = _operator(process, dim)
    return float(_beyond(operator.values, operator.error, np.array(dim))) / operator.stretch


def _certified_bound(process: GaussianProcess, dim: int) -> float:
    return process._remembered(("certificate", dim), lambda: certified(_operator(process, dim), dim))


def phase_bound(process: GaussianProcess, dims: ArrayLike) -> Bounds:
    r"""The bound from the Hankel matrix of the phase coefficients (chapter 15).

    .. math:: \mathcal{E}^\star_r \ge \sigma^2 \sum_{k > r} \mu_k^2

    Here :math:`\mu_k` are the singular values of :math:`[\sqrt{\omega_i}\, \beta_{i+j+1} \sqrt{\omega_j}]`,
    and :math:`\omega_i` the coefficients of :math:`(1 - z)^{-1/2}`. It needs no floor under the spectrum,
    and follows the slow tail of a long memory.

    >>> print(pg.phase_bound(pg.ARMA(ar=[0.5]), 0).lower.round(6))
    0.25
    """
    values = _for_each(partial(_phase_bound, gaussian(process)), dims)
    return at_least(values, "the phase bound")


def certified_bound(process: GaussianProcess, dims: ArrayLike) -> Bounds:
    """The bound from test sequences that are tuned to the process (chapter 15).

    It is usually within a few per cent of the best predictor, and takes up to a second for each
    dimension. It is tuned up to 16 states, untuned up to 32, and 0 beyond.

    >>> print(pg.certified_bound(pg.ARMA(ar=[0.5]), 0).lower.round(3))
    0.333
    """
    values = _for_each(partial(_certified_bound, gaussian(process)), dims)
    return at_least(values, "the certified bound")


def achieved(process: GaussianProcess, dims: Integers) -> Values:
    """The defect of the best predictor found in each dimension."""
    return _for_each(lambda dim: innovation_defect(process, best_predictor(process, dim)), dims)


def lower_bound(process: GaussianProcess, dims: Integers) -> Bounds:
    """The largest of the lower bounds that apply."""
    # With no states there is only one predictor. The allowance is for the quadrature in its defect.
    everything = innovation_defect(process, best_predictor(process, 0)) * (1 - 1e-9)
    candidates = [section_bound(process, dims), at_least(everything * (dims == 0), "having no states")]
    if process._has_phase:
        candidates += [phase_bound(process, dims), certified_bound(process, dims)]
    elif carried := process._carried:
        source, gain, overhead = carried
        candidates.append(at_least(gain * lower_bound(source, dims + overhead).lower, "the unmixed channels"))
    lowers = np.array([bound.lower for bound in candidates])
    names = np.array([bound.source for bound in candidates], dtype=object)
    return at_least(lowers.max(axis=0), names[lowers.argmax(axis=0)])


def state_bounds(process: GaussianProcess, dims: ArrayLike) -> Bounds:
    r"""The tightest bracket on :math:`\mathcal{E}^\star_r`, the best r-state defect (chapters 11 and 15).

    ``upper`` is attained by :func:`best_predictor`. ``lower`` is the largest of :func:`section_bound`,
    :func:`phase_bound` and :func:`certified_bound`, and ``source`` names it. Lower bounds are proved
    up to rounding, for which they make allowance.

    >>> bracket = pg.state_bounds(pg.FARIMA(0.4), 2)
    >>> print(f"{bracket.lower:.4f} to {bracket.upper:.5f}")
    0.0038 to 0.00384
    """
    wanted = integers("dims", dims, 0)
    upper, lower = achieved(gaussian(process), wanted), lower_bound(process, wanted)
    return Bounds(lower.lower, upper, lower.source)
