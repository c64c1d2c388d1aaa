"""Carrying predictors and bounds from a process to a mixture of it (chapters 13 and 14)."""

import numpy as np
from numpy.typing import ArrayLike

from ..numerics.arrays import Floats, integers
from ..numerics.series import polynomial_inverse
from ..process import context_defect
from .base import GaussianProcess, gaussian
from .bounds import Bounds
from .lower_bounds import achieved, lower_bound
from .mixing import mixing_filter
from .predictor import Predictor, linear


def _both_ways(matrices: ArrayLike, channels: int) -> tuple[Floats, Floats]:
    blocks = mixing_filter(matrices, channels)
    inverse = polynomial_inverse(blocks)
    if inverse is None:
        raise ValueError(
            "This filter's inverse is not a polynomial, since det S(z) is not constant. No finite window "
            "of the mixed series then gives back the unmixed one, so chapter 14 does not apply. "
            "pg.mix still gives a valid process, whose defects can be computed directly."
        )
    return blocks, inverse


def transport(predictor: Predictor, matrices: ArrayLike) -> Predictor:
    r"""A predictor for ``mix(process, matrices)``, from one for ``process`` (Theorems 13.3 and 14.6).

    Its error against the full-past forecast is :math:`S_0` times the old one. For a filter of degree m
    with an inverse of degree n, it has q(m + n) more states: a shift register that unmixes the data.

    >>> pg.transport(pg.Predictor(0.5, 1, 1), 2.0)
    Predictor(A=[[0.5]], B=[[0.5]], C=[[2]])
    """
    q = linear(predictor).channels
    blocks, inverse = _both_ways(matrices, q)
    if len(blocks) == 1:
        return Predictor(predictor.A, predictor.B @ inverse[0], blocks[0] @ predictor.C)
    size = q * (len(blocks) + len(inverse) - 2)
    shift, entry = np.eye(size, k=-q), np.eye(size, q)
    # unmix[k] reads y[t - k] off the register of x[t], x[t - 1], ...
    unmix = [np.hstack(list(inverse)) @ np.eye(q * len(inverse), size, q * k) for k in range(len(blocks) - 1)]
    fed = predictor.B @ unmix[0]
    return Predictor(
        np.block([[predictor.A, fed @ shift], [np.zeros((size, predictor.dim)), shift]]),
        np.vstack([fed @ entry, entry]),
        np.hstack([blocks[0] @ predictor.C, (blocks[1:] @ unmix).sum(axis=0)]),
    )


def _gains(blocks: Floats) -> tuple[float, float]:
    values = np.linalg.svd(blocks[0], compute_uv=False)
    return values[-1] ** 2, values[0] ** 2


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
    blocks, inverse = _both_ways(matrices, gaussian(process).channels)
    wanted, (least, most) = integers("lengths", lengths, 0), _gains(blocks)
    m, n = len(blocks) - 1, len(inverse) - 1
    later, earlier = context_defect(process, [wanted + m, np.maximum(wanted - n, 0)])
    upper = np.where(wanted >= m + n, most * earlier, np.inf)[()]
    return Bounds(least * later, upper, "Theorem 14.4" if m else "Theorem 13.2")


def mixed_state_bounds(process: GaussianProcess, matrices: ArrayLike, dims: ArrayLike) -> Bounds:
    r"""The best r-state defect of the mixture, bounded by those of ``process`` (Theorems 13.3, 14.6).

    .. math::
        \sigma_{\min}(S_0)^2\, \mathcal{E}^{\star y}_{r + q(m+n)} \le \mathcal{E}^{\star x}_r
        \le \sigma_{\max}(S_0)^2\, \mathcal{E}^{\star y}_{r - q(m+n)}

    The two sides come from :func:`state_bounds` for ``process``. The upper bound needs r >= q(m + n).

    >>> pg.mixed_state_bounds(pg.ARMA(ma=[0.5]), 2.0, 0)
    Bounds(lower=1, upper=1, source='Theorem 13.3')
    """
    blocks, inverse = _both_ways(matrices, gaussian(process).channels)
    wanted, (least, most) = integers("dims", dims, 0), _gains(blocks)
    overhead = process.channels * (len(blocks) + len(inverse) - 2)
    carried = most * achieved(process, np.maximum(wanted - overhead, 0))
    upper = np.where(wanted >= overhead, carried, np.inf)[()]
    lower = least * lower_bound(process, wanted + overhead).lower
    return Bounds(lower, upper, "Theorem 14.6" if overhead else "Theorem 13.3")
