"""What a window of L lags knows and loses (chapters 4, 5 and 9).

``context_defect`` and ``context_length`` work for every process, and so are in ``predgeom/process.py``.
"""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ..numerics.arrays import Floats, Integers, Values, at_each, tail_sums
from ..numerics.checks import integers
from ..numerics.levinson import longest_recursion
from .processes import GaussianProcess, at_lags, gaussian
from .solvers.window_routes import window_route


def pacf(process: GaussianProcess, lags: ArrayLike) -> Values:
    r"""The partial autocorrelations :math:`\alpha_n`, from lag 1 on (chapters 5 and 9).

    :math:`\alpha_n` is the correlation of :math:`x_t` and :math:`x_{t-n}` given the values between
    them. For many channels it is :math:`V_{n-1}^{-1/2} J_n \tilde V_{n-1}^{-1/2}`, with symmetric roots,
    where :math:`J_n` is the covariance of the forward and backward errors. :func:`direct.pacf` computes it
    from this definition.

    >>> pg.pacf(pg.ARMA(ma=[0.5]), [1, 2]).round(4)
    array([ 0.4   , -0.1905])
    """
    return at_lags(process, window_route(gaussian(process).filter).pacf, integers("lags", lags, 1))


def defect_covariance(process: GaussianProcess, lengths: ArrayLike) -> Values:
    r"""The matrix :math:`V_L - \Sigma`, whose trace is the context defect (chapter 9).

    :func:`direct.best_window` finds :math:`V_L` by one dense solve.

    >>> pg.defect_covariance(pg.VARMA(ma=[np.diag([1.0, 0.5])], cov=np.eye(2)), 1).round(6) + 0
    array([[0.5 , 0.  ],
           [0.  , 0.05]])
    """
    return at_lags(process, window_route(gaussian(process).filter).defects, integers("lengths", lengths, 0))


def pacf_tail(process: GaussianProcess, lengths: ArrayLike) -> Values:
    r"""The infinite sum :math:`\sum_{n > L} \alpha_n^2`, with Frobenius norms for many channels (chapter 5).

    >>> pg.pacf_tail(pg.ARMA(ar=[0.0, 0.5]), [0, 1, 2]).round(6)
    array([0.25, 0.25, 0.  ])
    """
    most = 2**16 if gaussian(process).channels == 1 else min(4096, longest_recursion(process.channels))
    log_defects = partial(process.window_defects, loss="log")

    def compute(wanted: Integers) -> Floats:
        # Once α² is below 1e-9 it equals -log(1 - α²), and those terms sum to the defect under log loss.
        last = 256
        while 4 * last <= most and log_defects(np.array([last]))[0] > 1e-9:
            last *= 4
        far = np.log(4) * at_each(log_defects, np.maximum(wanted, last))
        return far + tail_sums(squared_pacf(process, last))[np.minimum(wanted, last)]

    return at_each(compute, integers("lengths", lengths, 0))


def squared_pacf(process: GaussianProcess, last: int) -> Floats:
    """The squared Frobenius norms of the partial autocorrelations at lags 1 to ``last``."""
    return (window_route(process.filter).pacf(np.arange(1, last + 1)) ** 2).sum(axis=(1, 2))
