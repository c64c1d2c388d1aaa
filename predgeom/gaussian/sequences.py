"""The sequences that describe a Gaussian process: its weights, its PACF and its phase."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import signal

from ..numerics.arrays import Floats, Integers, Values, integer, integers, within_limit
from ..numerics.series import clusters
from ..process import at_each
from .base import GaussianProcess, gaussian, summable_reach


def ma_weights(process: GaussianProcess, lags: ArrayLike) -> Values:
    r"""The outer factor's coefficients: :math:`x_t = \sum_k c_k \varepsilon_{t-k}` (chapter 5).

    >>> pg.ma_weights(pg.ARMA(ar=[0.5]), range(4))
    array([1.   , 0.5  , 0.25 , 0.125])
    """
    return gaussian(process)._at_lags(process._ma_weights, integers("lags", lags, 0))


def ar_weights(process: GaussianProcess, lags: ArrayLike) -> Values:
    r"""The inverse factor's coefficients: :math:`\varepsilon_t = \sum_k a_k x_{t-k}` (chapter 5).

    Here :math:`a_0 = 1`, and the full-past predictor gives lag k the weight :math:`-a_k`.

    >>> pg.ar_weights(pg.ARMA(ma=[0.5]), range(4))
    array([ 1.   , -0.5  ,  0.25 , -0.125])
    """
    return gaussian(process)._at_lags(process._ar_weights, integers("lags", lags, 0))


def pacf(process: GaussianProcess, lags: ArrayLike) -> Values:
    r"""The partial autocorrelations :math:`\alpha_n`, from lag 1 on (chapters 5 and 9).

    :math:`\alpha_n` is the correlation of :math:`x_t` and :math:`x_{t-n}` given the values between
    them. For many channels it is :math:`V_{n-1}^{-1/2} J_n \tilde V_{n-1}^{-1/2}`, with symmetric roots,
    where :math:`J_n` is the covariance of the forward and backward errors.

    >>> pg.pacf(pg.ARMA(ma=[0.5]), [1, 2]).round(4)
    array([ 0.4   , -0.1905])
    """
    wanted = integers("lags", lags, 1)
    return gaussian(process)._at_lags(process._pacf, wanted)


def defect_covariance(process: GaussianProcess, lengths: ArrayLike) -> Values:
    r"""The matrix :math:`V_L - \Sigma`, whose trace is the context defect (chapter 9).

    >>> pg.defect_covariance(pg.VARMA(ma=[np.diag([1.0, 0.5])], cov=np.eye(2)), 1).round(6) + 0
    array([[0.5 , 0.  ],
           [0.  , 0.05]])
    """
    wanted = integers("lengths", lengths, 0)
    return gaussian(process)._at_lags(process._defect_covariances, wanted)


def phase_coefficients(process: GaussianProcess, lags: ArrayLike) -> Values:
    r"""The Fourier coefficients :math:`\beta_n` of the phase function :math:`\bar D / D` (chapter 5).

    Lags may have either sign. For many channels they are those of the phase matrix
    :math:`h^* (h^\sharp)^{-1}`, with :math:`h(0)` and :math:`h^\sharp(0)` positive definite (chapter 9).

    >>> pg.phase_coefficients(pg.ARMA(ma=[0.5]), [0, 1, 2])
    array([ 0.75  , -0.375 ,  0.1875])
    """
    return gaussian(process)._at_lags(process._phase, integers("lags", lags))


def phase_series(process: GaussianProcess, lags: ArrayLike, terms: int) -> Values:
    r"""Partial sums of the series that gives the PACF from the phase coefficients (Theorem 6.3).

    .. math:: \alpha_n = -\vartheta_1(n) - \vartheta_3(n) - \vartheta_5(n) - \dots

    The result has the shape of ``lags``, followed by ``terms``: entry k sums the first k + 1 terms.

    >>> pg.phase_series(pg.ARMA(ma=[0.5]), 1, terms=4).round(4)
    array([0.375 , 0.3984, 0.3999, 0.4   ])
    """
    reach, count, wanted = summable_reach(process), integer("terms", terms, 1), integers("lags", lags, 1)
    within_limit("Lags times terms times the filter's length", wanted.size * count * (reach + 500), 2**30)

    def partial_sums(beta: Floats) -> Floats:
        kernel, found = beta[1 : reach + 1], [beta[0]]
        for step in range(2 * count - 2):
            if step:
                kernel = signal.convolve(beta[1:], kernel[::-1], "valid")
            if step % 2:
                found.append(beta[:reach] @ kernel)
        return -np.cumsum(found)

    def compute(distinct: Integers) -> Floats:
        rows = []
        for group in clusters(distinct, 2 * reach):
            beta = process._phase(np.arange(group[0], group[-1] + 2 * reach)).ravel()
            rows += [partial_sums(beta[lag - group[0] :][: 2 * reach]) for lag in group]
        return np.array(rows)

    return at_each(compute, wanted)
