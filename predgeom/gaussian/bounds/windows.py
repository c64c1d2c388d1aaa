"""The bounds of chapters 5, 6, 9, 13 and 14 on partial autocorrelations and context defects."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ...numerics.arrays import Floats, Integers, Values, at_each
from ...numerics.checks import integers, real_number
from ...numerics.records import Bounds, at_most
from ...numerics.series import Sequence, clusters
from ...process import context_defect
from ..mixing import squared_gains, with_polynomial_inverse
from ..processes import GaussianProcess, gaussian, summable_ar_terms
from ..windows import pacf_tail, squared_pacf
from ..wold import impulse_response

# A claimed envelope of the PACF is tested at so many lags.
_LAGS_TESTED = 1024


def _largest_variance(process: GaussianProcess) -> float:
    return float(np.linalg.eigvalsh(process.filter.autocovariance(np.zeros(1, np.int64))[0])[-1])


def context_bounds(process: GaussianProcess, lengths: ArrayLike) -> Bounds:
    r"""The context defect, held between two multiples of the PACF's tail (Theorems 5.13 and 9.21).

    .. math:: \sigma^2 \sum_{n > L} \alpha_n^2 \le \mathcal{E}(L) \le \gamma(0) \sum_{n > L} \alpha_n^2

    >>> pg.context_bounds(pg.ARMA(ar=[0.5]), 0)
    Bounds(lower=0.25, upper=0.333333, source='Theorem 5.13')
    """
    tail = pacf_tail(process, lengths)
    least = np.linalg.eigvalsh(process.filter.cov)[0]
    source = "Theorem 5.13" if process.channels == 1 else "Theorem 9.21"
    return Bounds(least * tail, _largest_variance(process) * tail, source)


def _law_bound(process: GaussianProcess, envelope: Callable[[Integers], Floats], tail: Values) -> Bounds:
    """The bound from a claimed envelope of the PACF, which is first tested at the early lags."""
    sizes = np.sqrt(squared_pacf(gaussian(process), _LAGS_TESTED))
    allowed = envelope(np.arange(1, _LAGS_TESTED + 1))
    broken = np.flatnonzero(sizes > allowed * (1 + 1e-8))
    if len(broken):
        raise ValueError(
            f"The PACF has size {sizes[broken[0]]:.4g} at lag {broken[0] + 1}, above the claimed "
            f"{allowed[broken[0]]:.4g}. Raise constant, or claim a slower decay."
        )
    source = "Corollary 5.14" if process.channels == 1 else "Corollary 9.22"
    return at_most(_largest_variance(process) * tail, source)


def exponential_law_bound(
    process: GaussianProcess, lengths: ArrayLike, constant: float, rate: float
) -> Bounds:
    r"""The bound on the context defect when :math:`|\alpha_n| \le M \rho^n` (Corollary 5.14).

    .. math:: \mathcal{E}(L) \le \gamma(0) M^2 \rho^{2L+2} / (1 - \rho^2)

    You vouch for the hypothesis; it is tested on the first 1,024 lags.

    >>> print(pg.exponential_law_bound(pg.ARMA(ma=[0.5]), 1, constant=1, rate=0.5).upper.round(4))
    0.1042
    """
    c, rho = real_number("constant", constant, 0), real_number("rate", rate, 0, 1)
    tail = c**2 * rho ** (2 * integers("lengths", lengths, 0) + 2) / (1 - rho**2)
    return _law_bound(process, lambda lags: c * rho**lags, tail)


def power_law_bound(process: GaussianProcess, lengths: ArrayLike, constant: float, exponent: float) -> Bounds:
    r"""The bound on the context defect when :math:`|\alpha_n| \le M n^{-s}`, s > 1/2 (Corollary 5.14).

    .. math:: \mathcal{E}(L) \le \gamma(0) M^2 L^{1-2s} / (2s - 1), \qquad L \ge 1

    You vouch for the hypothesis; it is tested on the first 1,024 lags.

    >>> print(pg.power_law_bound(pg.ARMA(ma=[1.0]), 10, constant=1, exponent=1).upper.round(4))
    0.2
    """
    c, s = real_number("constant", constant, 0), real_number("exponent", exponent, 0.5)
    tail = c**2 * integers("lengths", lengths, 1) ** (1 - 2 * s) / (2 * s - 1)
    return _law_bound(process, lambda lags: c * lags**-s, tail)


def over_tails(sequence: Sequence, terms: int, lags: Integers, combine: np.ufunc = np.add) -> Values:
    """The sum, or the maximum, of a sequence's sizes from each lag on."""

    def from_each(group: Integers) -> Floats:
        sizes = np.abs(sequence(np.arange(group[0], group[-1] + terms))).ravel()
        return combine.accumulate(sizes[::-1])[::-1][group - group[0]]

    return at_each(
        lambda wanted: np.concatenate([from_each(group) for group in clusters(wanted, terms)]), lags
    )


def phase_tail(process: GaussianProcess, lags: ArrayLike) -> Values:
    r"""The tail :math:`\tau_\beta(n) = \sum_{u \ge n} |\beta_u|` of the phase coefficients (Lemma 6.2).

    >>> pg.phase_tail(pg.ARMA(ma=[0.5]), [0, 1]).round(6)
    array([1.5 , 0.75])
    """
    terms = summable_ar_terms(process)
    return over_tails(process.filter.phase_coefficients, terms, integers("lags", lags, 0))


def _ma_norm(process: GaussianProcess) -> float:
    return float(np.abs(impulse_response(process.filter)).sum())


def ar_tail(process: GaussianProcess, lags: ArrayLike) -> Values:
    r"""The tail :math:`\tau_a(n) = \|c\|_1 \sum_{u \ge n} |a_u|`, which bounds the phase's (Lemma 6.10).

    >>> pg.ar_tail(pg.ARMA(ma=[0.5]), [0, 1]).round(6)
    array([3. , 1.5])
    """
    terms = summable_ar_terms(process)
    tails = over_tails(process.filter.ar_weights, terms, integers("lags", lags, 0))
    return _ma_norm(process) * tails


def _summed_series(first_term: Values, ratio_root: Values, source: str) -> Bounds:
    converges = ratio_root < 1
    return at_most(
        np.where(converges, first_term / np.where(converges, 1 - ratio_root**2, 1), np.inf)[()], source
    )


def pacf_bound_from_phase(process: GaussianProcess, lags: ArrayLike) -> Bounds:
    r"""The bound on the PACF from :func:`phase_tail`, infinite until that falls below 1 (Theorem 6.6).

    .. math:: |\alpha_n| \le \tau_\beta(n) / (1 - \tau_\beta(n+1)^2)

    >>> print(pg.pacf_bound_from_phase(pg.ARMA(ma=[0.5]), 1).upper.round(4))
    0.8727
    """
    wanted = integers("lags", lags, 1)
    here, following = phase_tail(process, [wanted, wanted + 1])
    return _summed_series(here, following, "Theorem 6.6")


def pacf_bound_from_ar(process: GaussianProcess, lags: ArrayLike) -> Bounds:
    r"""The bound on the PACF from :func:`ar_tail`, infinite until that falls below 1 (Theorem 6.11).

    .. math:: |\alpha_n| \le \|c\|_1 \sup_{j \ge n} |a_j| / (1 - \tau_a(n+1)^2)

    >>> print(pg.pacf_bound_from_ar(pg.ARMA(ma=[0.5]), 2).upper.round(4))
    0.4364
    """
    terms, wanted = summable_ar_terms(process), integers("lags", lags, 1)
    largest = over_tails(process.filter.ar_weights, terms, wanted, np.maximum)
    first_term = _ma_norm(process) * largest
    return _summed_series(first_term, ar_tail(process, wanted + 1), "Theorem 6.11")


def mixed_context_bounds(process: GaussianProcess, matrices: ArrayLike, lengths: ArrayLike) -> Bounds:
    r"""The context defect of the mixture, bounded by that of ``process`` (Theorems 13.2, 14.4).

    .. math::
        \sigma_{\min}(S_0)^2\, \mathcal{E}^y(L + m) \le \mathcal{E}^x(L)
        \le \sigma_{\max}(S_0)^2\, \mathcal{E}^y(L - n)

    Here m and n are the degrees of the filter and of its inverse. The upper bound needs L >= m + n.

    >>> pair = pg.independent(pg.ARMA(ma=[1.0]), pg.ARMA())
    >>> pg.mixed_context_bounds(pair, np.diag([1, 2]), 1)
    Bounds(lower=0.5, upper=2, source='Theorem 13.2')
    """
    blocks, inverse = with_polynomial_inverse(matrices, gaussian(process).channels)
    wanted, (least, most) = integers("lengths", lengths, 0), squared_gains(blocks)
    m, n = len(blocks) - 1, len(inverse) - 1
    later, earlier = context_defect(process, [wanted + m, np.maximum(wanted - n, 0)])
    upper = np.where(wanted >= m + n, most * earlier, np.inf)[()]
    return Bounds(least * later, upper, "Theorem 14.4" if m else "Theorem 13.2")
