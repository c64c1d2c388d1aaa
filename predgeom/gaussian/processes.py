"""The Gaussian processes that are given by their coefficients."""

from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..numerics.arrays import covariance_matrix, finite_array, real_number
from . import fractional
from .filtered import FilteredNoise
from .filters import Filter
from .rational import rational_filter


class _ByCoefficients(FilteredNoise):
    """Checks and stores the fields of the four models below."""

    def __post_init__(self) -> None:
        given = vars(self)
        if self._scalar:
            self._store(sigma2=real_number("sigma2", given["sigma2"], 0))
        else:
            self._store(cov=covariance_matrix("cov", given["cov"]))
        if "d" in given:
            self._store(d=fractional.order(given["d"]))
        cov = np.atleast_2d(given["sigma2" if self._scalar else "cov"])
        identity, blocks = np.eye(len(cov))[None], {}
        for name in ("ar", "ma"):
            array = finite_array(name, given[name])
            shape = () if self._scalar else cov.shape
            if array.size and shape not in (array.shape, array.shape[1:]):
                wanted = "numbers (for matrices use VARMA)" if self._scalar else f"{shape} matrices, like cov"
                raise ValueError(f"{name} must be a list of {wanted}, but has shape {array.shape}.")
            self._store(**{name: array.reshape(-1, *shape)})
            blocks[name] = array.reshape(-1, *cov.shape)
        ar, ma = np.concatenate([identity, -blocks["ar"]]), np.concatenate([identity, blocks["ma"]])
        self._store(_rational=rational_filter(ar, ma, cov))

    @property
    def _filter(self) -> Filter:
        return vars(self)["_rational"]  # type: ignore[no-any-return]

    @property
    def _d(self) -> float:
        return float(vars(self).get("d", 0.0))

    @property
    def _scalar(self) -> bool:
        return "sigma2" in vars(self)


@dataclass(frozen=True, eq=False, repr=False)
class ARMA(_ByCoefficients):
    r"""An autoregressive moving-average process (chapter 4).

    .. math:: x_t = \sum_{j \ge 1} \mathtt{ar}_j\, x_{t-j} + e_t + \sum_{j \ge 1} \mathtt{ma}_j\, e_{t-j}

    Parameters
    ----------
    ar
        The AR coefficients from lag 1 on. They must be stable.
    ma
        The MA coefficients from lag 1 on. Their roots may lie anywhere; if they are not invertible,
        ``innovation_variance`` exceeds ``sigma2``.
    sigma2
        The variance of :math:`e_t`.

    Examples
    --------
    >>> print(pg.ARMA(ma=[2.0]).innovation_variance.round(6))
    4.0
    """

    ar: ArrayLike = ()
    ma: ArrayLike = ()
    sigma2: float = 1.0


@dataclass(frozen=True, eq=False, repr=False)
class FARIMA(_ByCoefficients):
    r"""A process with long memory: :math:`(1 - z)^d x_t` is an :class:`ARMA` (chapter 6).

    ``d`` lies strictly between -1/2 and 1/2.

    Examples
    --------
    >>> pg.pacf(pg.FARIMA(0.25), [1, 2]).round(4)
    array([0.3333, 0.1429])
    """

    d: float
    ar: ArrayLike = ()
    ma: ArrayLike = ()
    sigma2: float = 1.0


@dataclass(frozen=True, eq=False, repr=False)
class VARMA(_ByCoefficients):
    r"""An :class:`ARMA` with q channels (chapter 9).

    ``ar`` and ``ma`` are lists of q x q matrices, and ``cov`` is the covariance of :math:`e_t`.

    Examples
    --------
    >>> pg.VARMA(ar=[[[0.5, 1], [0, 0]]], cov=np.eye(2)).autocovariance(1).round(4) + 0
    array([[1.3333, 1.    ],
           [0.    , 0.    ]])
    """

    ar: ArrayLike = ()
    ma: ArrayLike = ()
    _: KW_ONLY
    cov: ArrayLike


@dataclass(frozen=True, eq=False, repr=False)
class VARFIMA(_ByCoefficients):
    r"""Channels that share one long memory: :math:`(1 - z)^d x_t` is a :class:`VARMA` (chapter 9).

    Examples
    --------
    >>> print(round(1e6 * pg.context_defect(pg.VARFIMA(0.3, cov=np.eye(2)), 10**6), 4))
    0.18
    """

    d: float
    ar: ArrayLike = ()
    ma: ArrayLike = ()
    _: KW_ONLY
    cov: ArrayLike
