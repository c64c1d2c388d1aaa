"""The upper bounds of chapters 7, 8 and 10 on the best r-state defect."""

import numpy as np
from numpy.typing import ArrayLike

from ...numerics.arrays import Floats, Integers, at_each, tail_sums
from ...numerics.checks import finite_array, integers, within_limit
from ...numerics.quadrature import Quadrature
from ...numerics.records import Bounds, at_most
from ...numerics.series import MOST_TERMS
from ...process import context_defect
from ..hankel import hankel_singular_values
from ..predictor import Predictor, matching
from ..processes import GaussianProcess, gaussian, one_channel
from ..solvers.frequency_domain import ideal_transfer_function, spectrum_rule
from ..spectra import spectral_range
from .windows import over_tails


def window_bound(process: GaussianProcess, dims: ArrayLike) -> Bounds:
    r"""A window is a state (Propositions 7.14 and 10.17).

    .. math:: \mathcal{E}^\star_r \le \mathcal{E}(\lfloor r/q \rfloor)

    >>> print(pg.window_bound(pg.ARMA(ma=[1.0]), 3).upper.round(6))
    0.25
    """
    q = gaussian(process).channels
    source = "Proposition 7.14" if q == 1 else "Proposition 10.17"
    return at_most(context_defect(process, integers("dims", dims, 0) // q), source)


def truncated_ar_bound(process: GaussianProcess, dims: ArrayLike) -> Bounds:
    r"""The cost of dropping late AR weights, for one channel (Proposition 7.17).

    .. math:: \mathcal{E}^\star_r \le \gamma(0) \Big(\sum_{j > r} |a_j|\Big)^2

    >>> print(pg.truncated_ar_bound(pg.ARMA(ma=[0.5]), 1).upper.round(6))
    0.3125
    """
    wanted, memory = integers("dims", dims, 0), one_channel(process).filter.memory
    if memory.orders[0] < 0 or memory.ar_terms > MOST_TERMS:
        tails = np.full(wanted.shape, np.inf)[()]
    elif not memory.orders[0]:
        tails = over_tails(process.filter.ar_weights, memory.ar_terms, wanted + 1)
    else:
        # After the short memory has died away the weights keep one sign, and all of them sum to zero.
        last = int(wanted.max(initial=0)) + 4 * memory.ar_terms
        within_limit("Under long memory, dims", last, MOST_TERMS)
        weights = process.filter.ar_weights(np.arange(last + 1)).ravel()
        tails = tail_sums(np.abs(weights))[wanted + 1] + abs(weights.sum())
    return at_most(process.autocovariance(0).item() * tails**2, "Proposition 7.17")


def _unweighted_error(process: GaussianProcess, predictor: Predictor) -> tuple[float, float]:
    """The squared H² norms of P - R and of P."""
    filter = process.filter
    edges = (
        spectrum_rule(filter).refined_for(filter.inverse_outer).refined_for_poles(1 - predictor.poles).edges
    )
    rule = Quadrature(edges, 2 * min(0, *filter.memory.orders))
    ideal = ideal_transfer_function(filter, rule.theta)
    difference = ideal - predictor.realization.transfer_function(rule.theta)
    error, size = ((np.abs(part) ** 2 @ rule.weights).sum() for part in (difference, ideal))
    return float(error), float(size)


def transfer_bound(process: GaussianProcess, predictor: Predictor) -> Bounds:
    r"""A predictor's defect, from its unweighted error (Proposition 8.5).

    .. math:: \mathcal{E}_{\mathrm{inn}} \le \max_\theta w(\theta)\, \|P - R\|_{H^2}^2

    >>> print(pg.transfer_bound(pg.ARMA(ar=[0.5]), pg.Predictor(0, 1, 1)).upper.round(6))
    1.0
    """
    matching(process, predictor)
    peak = spectral_range(process)[1]
    finite = np.isfinite(peak) and process.filter.memory.ar_terms <= MOST_TERMS
    return at_most(
        np.float64(peak * _unweighted_error(process, predictor)[0] if finite else np.inf), "Proposition 8.5"
    )


def pole_tail_bound(
    process: GaussianProcess, dims: ArrayLike, poles: ArrayLike, weights: ArrayLike
) -> Bounds:
    r"""The cost of keeping the first r terms of :math:`P = \sum_k u_k / (1 - \lambda_k z)` (Theorem 8.6).

    .. math:: \mathcal{E}^\star_r \le \frac{\max w}{1 - \max|\lambda_k|^2} \Big(\sum_{k > r} |u_k|\Big)^2

    ``poles`` and ``weights`` must expand the process's full-past predictor, which is checked. A cut that
    would part a conjugate pair moves back to before it.

    >>> pg.pole_tail_bound(pg.ARMA(ma=[0.5]), [0, 1], poles=[-0.5], weights=[0.5]).upper.round(6)
    array([0.75, 0.  ])
    """
    whole = matching(one_channel(process), Predictor.from_poles(poles, weights))
    error, size = _unweighted_error(process, whole)
    if not error <= 1e-14 * size:
        raise ValueError(
            f"poles and weights do not expand this process's full-past predictor: they miss it by "
            f"{np.sqrt(error):.3g} in the H² norm."
        )
    places, sizes = (finite_array("poles", part, complex_ok=True).ravel() for part in (poles, weights))
    cuts = [k for k in range(len(places) + 1) if _has_all_conjugates(places[:k])]
    kept = np.array(cuts)[np.searchsorted(cuts, integers("dims", dims, 0), "right") - 1]
    scale = spectral_range(process)[1] / (1 - np.abs(places).max(initial=0) ** 2)
    return at_most(scale * tail_sums(np.abs(sizes))[kept] ** 2, "Theorem 8.6")


def _has_all_conjugates(poles: np.ndarray) -> bool:
    return bool(np.allclose(np.sort(poles.round(10)), np.sort(poles.conj().round(10)), rtol=0, atol=1e-9))


def hankel_tail_bound(process: GaussianProcess, dims: ArrayLike) -> Bounds:
    r"""The cost of balanced truncation, from the Hankel singular values (Corollary 10.23).

    .. math:: \mathcal{E}^\star_r \le 4 q \max_\theta \|W(\theta)\| \Big(\sum_{k > r} \eta_k\Big)^2

    It is infinite where the spectrum or the Hankel operator is unbounded.

    >>> pg.hankel_tail_bound(pg.ARMA(ar=[0.5]), [0, 1]).upper.round(6)
    array([4., 0.])
    """
    memory, q = gaussian(process).filter.memory, process.channels

    def compute(wanted: Integers) -> Floats:
        if any(memory.orders) or memory.ar_terms > MOST_TERMS:
            return np.full(len(wanted), np.inf)
        count = memory.ar_terms * q if memory.poles is None else len(memory.poles)
        within_limit("The number of Hankel singular values to add up", count, 1024)
        tails = tail_sums(hankel_singular_values(process, count))
        return 4 * q * spectral_range(process)[1] * tails[np.minimum(wanted, count)] ** 2

    return at_most(at_each(compute, integers("dims", dims, 0)), "Corollary 10.23")
