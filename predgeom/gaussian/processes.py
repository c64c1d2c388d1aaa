"""The Gaussian processes of Part I. Each checks what it is given, and builds its Wold filter."""

from collections.abc import Callable
from dataclasses import KW_ONLY, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..numerics.arrays import Floats, Integers, Seed, Values, at_each, squeezed, whitening
from ..numerics.checks import (
    MOST_ENTRIES,
    covariance_matrix,
    finite_array,
    instance_of,
    integer,
    integers,
    real_number,
    within_limit,
)
from ..numerics.factor import PROBE_ANGLES
from ..numerics.records import Record
from ..numerics.series import MOST_TERMS
from ..process import DEFAULT_ACCURACY, Accuracy, LossName, Process
from .solvers.filters.long_memory import with_order
from .solvers.filters.rational import rational_filter
from .solvers.filters.user_input import checked_density, checked_filter
from .solvers.window_routes import window_route
from .wold import FactoredFilter, WoldFilter, two_sided_autocovariance


class GaussianProcess(Record, Process):
    """A centred, stationary Gaussian process: what all the models of Part I offer (chapter 4).

    Everything is computed from its ``filter``, a :class:`WoldFilter`, whose values are q x q matrices.
    A process that was given by scalars returns scalars. One that was given by matrices returns arrays that
    end in ``(q, q)``.

    >>> isinstance(pg.FARIMA(0.3), pg.GaussianProcess)
    True
    """

    if TYPE_CHECKING:  # each subclass stores these two when it is built; they are not arguments
        filter: WoldFilter = field(init=False)
        is_scalar: bool = field(init=False)

    @property
    def channels(self) -> int:
        """The number of channels, q."""
        return len(self.filter.cov)

    @property
    def innovation_variance(self) -> Values:
        r"""The error variance :math:`\sigma^2`, or covariance :math:`\Sigma`, of the full-past predictor."""
        return squeezed(self.filter.cov.copy(), self.is_scalar)

    def autocovariance(self, lags: ArrayLike) -> Values:
        r""":math:`\Gamma(k) = E[x_{t+k} x_t^T]`, at lags of either sign.

        >>> pg.ARMA(ar=[0.5], sigma2=3).autocovariance([0, 1, -2]).round(6)
        array([4., 2., 1.])
        """
        return squeezed(two_sided_autocovariance(self.filter, integers("lags", lags)), self.is_scalar)

    def spectral_density(self, theta: ArrayLike) -> Values:
        r""":math:`w(\theta) = \sum_k \Gamma(k) e^{ik\theta}`, so white noise has its variance as density.

        >>> pg.ARMA(ma=[0.5]).spectral_density([0, np.pi]).round(6)
        array([2.25, 0.25])
        """
        values = at_angles(self, self.filter.density, theta)
        return values.real if self.is_scalar else values

    def outer_factor(self, theta: ArrayLike) -> Values:
        r"""The outer factor :math:`D(e^{i\theta})`, with :math:`D(0) = 1` and :math:`w = \sigma^2 |D|^2`.

        For many channels it is the matrix :math:`H` in :math:`W = H \Sigma H^*`.

        >>> print(pg.ARMA(ma=[2.0]).outer_factor(0).real.round(6))
        1.5
        """
        return at_angles(self, self.filter.outer, theta)

    def inverse_outer_factor(self, theta: ArrayLike) -> Values:
        r"""The whitening filter :math:`1/D(e^{i\theta})`, which turns the process into its innovations."""
        return at_angles(self, self.filter.inverse_outer, theta)

    def sample(self, n: int, paths: int | None = None, rng: Seed = None) -> Floats:
        """Draw n consecutive values, stationary from the very first.

        The shape is ``(n,)``, with ``paths`` in front if it is given and q behind for many channels.
        ``rng`` is a seed or a NumPy generator.

        >>> pg.FARIMA(0.3).sample(100, paths=5, rng=0).shape
        (5, 100)
        """
        n, count = integer("n", n, 1), 1 if paths is None else integer("paths", paths, 1)
        within_limit("The number of values to draw", n * count * self.channels, MOST_ENTRIES)
        values = self.filter.sample(count, n, np.random.default_rng(rng))
        values = values[0] if paths is None else values
        return np.ascontiguousarray(values[..., 0] if self.is_scalar else values)

    def window_defects(
        self, lengths: Integers, loss: LossName, accuracy: Accuracy = DEFAULT_ACCURACY
    ) -> Floats:
        route = window_route(self.filter)
        if loss == "squared":
            return route.total_defects(lengths)
        # Under log loss the defect is half the log of det V_L / det Σ.
        whitener = whitening(self.filter.cov)
        shares = np.linalg.eigvalsh(whitener @ route.defects(lengths) @ whitener.T)
        return np.log1p(shares).sum(axis=1) / np.log(4)

    @property
    def markov_order(self) -> int | None:
        return self.filter.memory.markov_order

    @property
    def defect_floor(self) -> float:
        """Context defects below this cannot be told from zero, and are reported as zero."""
        return window_route(self.filter).floor


def at_lags(process: GaussianProcess, compute: Callable[[Integers], Floats], lags: Integers) -> Values:
    """A method of the process's filter at any array of lags, in the shape that users get."""
    return squeezed(at_each(compute, lags), process.is_scalar)


def at_angles(
    process: GaussianProcess, compute: Callable[[Floats], NDArray[Any]], theta: ArrayLike
) -> Values:
    """The same at any array of angles, which are first moved into [-π, π]."""
    angles = finite_array("theta", theta)
    turns = np.where(np.abs(angles) > np.pi, np.round(angles / (2 * np.pi)), 0)
    values = compute((angles - 2 * np.pi * turns).ravel())
    return squeezed(values.reshape(angles.shape + values.shape[1:]), process.is_scalar)


def gaussian(process: object) -> GaussianProcess:
    """The argument, if it is a Gaussian process."""
    return instance_of("process", process, GaussianProcess, "Gaussian, such as pg.ARMA or pg.FilteredNoise")


def one_channel(process: GaussianProcess) -> GaussianProcess:
    """The argument, if it is a Gaussian process with one channel."""
    if gaussian(process).channels > 1:
        raise ValueError(f"process has {process.channels} channels, but this result is for one.")
    return process


def summable_ar_terms(process: GaussianProcess) -> int:
    """How many AR weights matter, for one channel that meets Assumption 6.1."""
    memory = one_channel(process).filter.memory
    if (d := memory.orders[0]) or memory.ar_terms > MOST_TERMS:
        cause = f"d = {d:g}" if d else "an MA root on or next to the unit circle"
        raise ValueError(f"This needs summable AR and MA weights (Assumption 6.1), but process has {cause}.")
    return memory.ar_terms


def _order(d: float) -> float:
    """The argument, if it is the order of a stationary and invertible fractional noise."""
    return real_number("d", d, -0.5, 0.5)


class _ByCoefficients(GaussianProcess):
    """Checks and stores the fields of the four models below."""

    def __post_init__(self) -> None:
        given, is_scalar = vars(self), "sigma2" in vars(self)
        if is_scalar:
            self._store(sigma2=real_number("sigma2", given["sigma2"], 0))
        else:
            self._store(cov=covariance_matrix("cov", given["cov"]))
        if "d" in given:
            self._store(d=_order(given["d"]))
        cov = np.atleast_2d(given["sigma2" if is_scalar else "cov"])
        shape = () if is_scalar else cov.shape
        for name in ("ar", "ma"):
            array = finite_array(name, given[name])
            if array.size and shape not in (array.shape, array.shape[1:]):
                wanted = "numbers (for matrices use VARMA)" if is_scalar else f"{shape} matrices, like cov"
                raise ValueError(f"{name} must be a list of {wanted}, but has shape {array.shape}.")
            self._store(**{name: array.reshape(-1, *shape)})
        ar, ma = (
            np.append(np.eye(len(cov)), side).reshape(-1, *cov.shape) for side in (-given["ar"], given["ma"])
        )
        self._store(filter=with_order(rational_filter(ar, ma, cov), given.get("d", 0.0)), is_scalar=is_scalar)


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


class Spectral(GaussianProcess):
    r"""A process given by its spectral density (chapter 5).

    .. math:: w(\theta) = |1 - e^{i\theta}|^{-2d}\, \mathtt{density}(\theta)

    The density is factored on a grid that is refined until it holds the factor. Short-memory defects
    below ``defect_floor``, typically 1e-25 of the variance, are reported as zero, and one above it has
    a relative error of at most about ``sqrt(defect_floor / defect)``.

    Parameters
    ----------
    density
        Maps ``(n,)`` angles in :math:`[-\pi, \pi]` to ``(n,)`` values or ``(n, q, q)`` Hermitian
        matrices. It must be smooth and positive, and take the conjugate value at :math:`-\theta`.
    d
        The order of long memory, strictly between -1/2 and 1/2.

    Examples
    --------
    >>> process = pg.Spectral(lambda theta: np.exp(np.cos(theta)))
    >>> pg.ma_weights(process, [0, 1, 2]).round(6)
    array([1.   , 0.5  , 0.125])
    """

    density: Callable[[Floats], ArrayLike]
    d: float = 0.0

    def __post_init__(self) -> None:
        if not callable(self.density):
            raise TypeError(f"density must be a function of the angle, not {type(self.density).__name__}.")
        self._store(d=_order(self.d), is_scalar=np.ndim(self.density(PROBE_ANGLES)) < 3)
        self._store(filter=with_order(FactoredFilter(checked_density(self.density)), self.d))

    def __repr__(self) -> str:
        return f"Spectral({getattr(self.density, '__name__', 'density')}, d={self.d:g})"


class FilteredNoise(GaussianProcess):
    r"""A process of your own: a :class:`WoldFilter` applied to white or fractional noise (chapter 5).

    .. math:: x_t = H(z)\, (1 - z)^{-d}\, \varepsilon_t

    With one channel it returns scalars. :class:`WoldFilter` shows how to write H.

    >>> same = pg.FilteredNoise(pg.ARMA(ar=[0.5]).filter, d=0.2)
    >>> print(same.autocovariance(0).round(4), pg.FARIMA(0.2, ar=[0.5]).autocovariance(0).round(4))
    2.0375 2.0375
    """

    short_memory: WoldFilter
    d: float = 0.0

    def __post_init__(self) -> None:
        short = checked_filter(self.short_memory)
        self._store(d=_order(self.d), is_scalar=len(short.cov) == 1)
        self._store(filter=with_order(short, self.d))
