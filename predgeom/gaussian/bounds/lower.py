"""Lower bounds on the best r-state defect, and the brackets that they give for a process or its mixture."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ...numerics.arrays import Floats, Integers, Values, at_each, tail_sums
from ...numerics.checks import integer, integers
from ...numerics.records import Bounds, at_least, remembered
from ...numerics.series import polynomial_inverse
from ..defects import best_predictor, innovation_defect
from ..hankel import hankel_section
from ..mixing import Mixed, squared_gains, unmixing_states, with_polynomial_inverse
from ..processes import GaussianProcess, gaussian
from ..solvers.certificate import MOST_TUNED_STATES, certified
from ..solvers.phase_operator import PhaseOperator
from ..solvers.search import MOST_SEARCHED_STATES
from ..spectra import spectral_range

_SECTION_SIZES = np.union1d(np.arange(1, 17), np.geomspace(16, 256, 13).round()).astype(int)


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
    wanted, least, q = integers("dims", dims, 0), spectral_range(process)[0], process.channels
    sizes = _SECTION_SIZES[max(256 // q, 1) >= _SECTION_SIZES] if size is None else [integer("size", size, 1)]
    whole, bounds = hankel_section(process, max(sizes)), []
    for k in sizes:
        values = np.linalg.svd(whole[: k * q, : k * q], compute_uv=False)
        bounds.append(least / k * _beyond(values, 1e-13 * max(values[0], 1), wanted))
    return at_least(np.max(bounds, axis=0), "Theorem 11.4")


def _for_each(compute: Callable[[int], float], dims: ArrayLike) -> Values:
    """The largest dimension goes first, so that one past a limit is refused before any work."""
    return at_each(
        lambda each: np.array([compute(r) for r in each[::-1].tolist()][::-1]), integers("dims", dims, 0)
    )


@remembered
def _operator_for(process: GaussianProcess, most_states: int) -> PhaseOperator:
    return PhaseOperator(process.filter, most_states)


def _operator(process: GaussianProcess, dim: int) -> PhaseOperator:
    # Two sizes only, so that a bound does not depend on which others were asked for.
    return _operator_for(process, MOST_TUNED_STATES if dim <= MOST_TUNED_STATES else MOST_SEARCHED_STATES)


def _phase_bound(process: GaussianProcess, dim: int) -> float:
    operator = _operator(process, dim)
    return float(_beyond(operator.values, operator.error, np.array(dim))) / operator.norm_allowance


@remembered
def _certified_bound(process: GaussianProcess, dim: int) -> float:
    return certified(_operator(process, dim), dim)


def phase_bound(process: GaussianProcess, dims: ArrayLike) -> Bounds:
    r"""The bound from the Hankel matrix of the phase coefficients (chapter 15).

    .. math:: \mathcal{E}^\star_r \ge \sigma^2 \sum_{k > r} \mu_k^2

    Here :math:`\mu_k` are the singular values of :math:`[\sqrt{\omega_i}\, \beta_{i+j+1} \sqrt{\omega_j}]`,
    and :math:`\omega_i` the coefficients of :math:`(1 - z)^{-1/2}`. It needs no floor under the spectrum,
    and stays tight under long memory.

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


def attained_defects(process: GaussianProcess, dims: Integers) -> Values:
    """The defect of the best predictor found in each dimension."""
    return _for_each(lambda dim: innovation_defect(process, best_predictor(process, dim)), dims)


def best_lower_bound(process: GaussianProcess, dims: Integers) -> Bounds:
    """The largest of the lower bounds that apply."""
    # With no states there is only one predictor. The allowance is for the quadrature in its defect.
    everything = innovation_defect(process, best_predictor(process, 0)) * (1 - 1e-9)
    candidates = [section_bound(process, dims), at_least(everything * (dims == 0), "having no states")]
    if process.filter.backward:
        candidates += [phase_bound(process, dims), certified_bound(process, dims)]
    elif isinstance(process, Mixed) and (inverse := polynomial_inverse(process.matrices)) is not None:
        unmixed = best_lower_bound(process.source, dims + unmixing_states(process.matrices, inverse)).lower
        candidates.append(at_least(squared_gains(process.matrices)[0] * unmixed, "the unmixed channels"))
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
    upper, lower = attained_defects(gaussian(process), wanted), best_lower_bound(process, wanted)
    return Bounds(lower.lower, upper, lower.source)


def mixed_state_bounds(process: GaussianProcess, matrices: ArrayLike, dims: ArrayLike) -> Bounds:
    r"""The best r-state defect of the mixture, bounded by those of ``process`` (Theorems 13.3, 14.6).

    .. math::
        \sigma_{\min}(S_0)^2\, \mathcal{E}^{\star y}_{r + q(m+n)} \le \mathcal{E}^{\star x}_r
        \le \sigma_{\max}(S_0)^2\, \mathcal{E}^{\star y}_{r - q(m+n)}

    The two sides come from :func:`state_bounds` for ``process``. The upper bound needs r >= q(m + n).

    >>> pg.mixed_state_bounds(pg.ARMA(ma=[0.5]), 2.0, 0)
    Bounds(lower=1, upper=1, source='Theorem 13.3')
    """
    blocks, inverse = with_polynomial_inverse(matrices, gaussian(process).channels)
    wanted, (least, most) = integers("dims", dims, 0), squared_gains(blocks)
    overhead = unmixing_states(blocks, inverse)
    carried = most * attained_defects(process, np.maximum(wanted - overhead, 0))
    upper = np.where(wanted >= overhead, carried, np.inf)[()]
    lower = least * best_lower_bound(process, wanted + overhead).lower
    return Bounds(lower, upper, "Theorem 14.6" if overhead else "Theorem 13.3")
