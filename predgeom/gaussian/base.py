"""What every Gaussian process offers."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..numerics.arrays import (
    Complexes,
    Floats,
    Integers,
    Seed,
    Values,
    adjoint,
    finite_array,
    integer,
    integers,
    symmetric_root,
    trace,
    whitening,
    within_limit,
)
from ..numerics.quadrature import Rule
from ..numerics.records import Record
from ..numerics.series import MOST_TERMS
from ..process import MOST_SAMPLES, Process, at_each

Result = TypeVar("Result")
Realization = tuple[Floats, Floats, Floats]
Polynomials = tuple[Floats, Floats]


class Shape(NamedTuple):
    """What the approximations of chapters 10 and 11 need to know of a process's memory."""

    orders: tuple[float, ...]  # of its fractional noises; 0 for a white one
    poles: Complexes | None  # of the short-memory part's full-past predictor, if that is rational
    reach: int  # how many of that predictor's weights matter
    ma_reach: int  # and how many of that part's MA weights


@dataclass(frozen=True, eq=False, repr=False)
class GaussianProcess(Record, Process):
    """A centred, stationary Gaussian process: what all the models of Part I offer (chapter 4).

    Inside the package every value is a q x q matrix. A process that was given by scalars returns
    scalars, and one given by matrices returns arrays that end in ``(q, q)``.

    >>> isinstance(pg.FARIMA(0.3), pg.GaussianProcess)
    True
    """

    @property
    @abstractmethod
    def _cov(self) -> Floats:
        """The innovation covariance Σ."""

    @property
    @abstractmethod
    def _shape(self) -> Shape:
        """Where its memory lies."""

    @property
    @abstractmethod
    def _realization(self) -> Realization | None:
        """The full-past predictor with as few states as can be, if it is known to be rational."""

    @abstractmethod
    def _autocovariance(self, lags: Integers) -> Floats:
        """Γ at lags from 0 up."""

    @abstractmethod
    def _density(self, theta: Floats) -> Complexes:
        """W."""

    @abstractmethod
    def _outer(self, theta: Floats) -> Complexes:
        """H, with ``W = H Σ H*`` and ``H(0) = I``."""

    @abstractmethod
    def _backward_outer(self, theta: Floats) -> Complexes:
        """h♯, with ``W = h♯* h♯`` and h♯(0) positive definite."""

    @abstractmethod
    def _inverse_outer(self, theta: Floats) -> Complexes:
        """The inverse of H."""

    @abstractmethod
    def _ma_weights(self, lags: Integers) -> Floats:
        """The coefficients of H."""

    @abstractmethod
    def _ar_weights(self, lags: Integers) -> Floats:
        """The coefficients of its inverse."""

    @abstractmethod
    def _phase(self, lags: Integers) -> Floats:
        """The Fourier coefficients of the phase matrix."""

    @abstractmethod
    def _defect_covariances(self, lengths: Integers) -> Floats:
        """``V_L - Σ``."""

    @abstractmethod
    def _pacf(self, lags: Integers) -> Floats:
        """The partial autocorrelations."""

    @property
    @abstractmethod
    def _backward_cov(self) -> Floats:
        """The innovation covariance of the process run backwards."""

    @abstractmethod
    def _draw(self, paths: int, n: int, rng: np.random.Generator) -> Floats:
        """Stationary paths, of shape (paths, n, q)."""

    @property
    @abstractmethod
    def _scalar(self) -> bool:
        """Whether results drop their trailing ``(1, 1)``."""

    @property
    def _polynomials(self) -> Polynomials | None:
        """Monic ``ar`` and ``ma`` whose ratio is the short-memory part of H, if there are such."""
        return None

    @property
    def _carried(self) -> "tuple[GaussianProcess, float, int] | None":
        """A process y, a gain and an overhead, with ``E*_r >= gain * E*_(r + overhead)(y)``."""
        return None

    def _symbol(self, theta: Floats) -> Complexes:
        """The full-past predictor ``P = (I - H^-1) / z``, with the angles last."""
        return np.asarray(
            np.moveaxis(np.eye(self.channels) - self._inverse_outer(theta), 0, -1) * np.exp(-1j * theta)
        )

    def _phase_function(self, theta: Floats) -> Complexes:
        """``h^-1 h♯*``, with h(0) positive definite."""
        forward = self._outer(theta) @ symmetric_root(self._cov)
        return np.linalg.solve(forward, adjoint(self._backward_outer(theta))).astype(complex)

    @property
    def _has_phase(self) -> bool:
        """Whether the backward factor can be found. With many channels it needs a regular spectrum."""

        def attempt() -> bool:
            try:
                self._backward_outer(np.ones(1))
            except ValueError:
                return False
            return True

        return self._remembered("has phase", attempt)

    def _remembered(self, key: object, compute: Callable[[], Result]) -> Result:
        """``compute()``, once for each key. A process is frozen, so the answer cannot go stale."""
        memory: dict[object, Result] = vars(self).setdefault("_memory", {})
        if key not in memory:
            memory[key] = compute()
        return memory[key]

    def _squeezed(self, values: NDArray[Any]) -> Values:
        return values[..., 0, 0][()] if self._scalar else values

    def _at_lags(self, compute: Callable[[Integers], Floats], lags: Integers) -> Values:
        return self._squeezed(at_each(compute, lags))

    def _at_angles(self, compute: Callable[[Floats], NDArray[Any]], theta: ArrayLike) -> Values:
        angles = finite_array("theta", theta)
        turns = np.where(np.abs(angles) > np.pi, np.round(angles / (2 * np.pi)), 0)
        values = compute((angles - 2 * np.pi * turns).ravel())
        return self._squeezed(values.reshape(angles.shape + values.shape[1:]))

    @property
    def channels(self) -> int:
        """The number of channels, q."""
        return len(self._cov)

    @property
    def innovation_variance(self) -> Values:
        r"""The error variance :math:`\sigma^2`, or covariance :math:`\Sigma`, of the full-past predictor."""
        return self._squeezed(self._cov.copy())

    def autocovariance(self, lags: ArrayLike) -> Values:
        r""":math:`\Gamma(k) = E[x_{t+k} x_t^T]`, at lags of either sign.

        >>> pg.ARMA(ar=[0.5], sigma2=3).autocovariance([0, 1, -2]).round(6)
        array([4., 2., 1.])
        """
        wanted = integers("lags", lags)
        gamma = at_each(self._autocovariance, np.abs(wanted))
        return self._squeezed(np.where(wanted[..., None, None] < 0, adjoint(gamma), gamma))

    def spectral_density(self, theta: ArrayLike) -> Values:
        r""":math:`w(\theta) = \sum_k \Gamma(k) e^{ik\theta}`, so white noise has its variance as density.

        >>> pg.ARMA(ma=[0.5]).spectral_density([0, np.pi]).round(6)
        array([2.25, 0.25])
        """
        values = self._at_angles(self._density, theta)
        return values.real if self._scalar else values

    def outer_factor(self, theta: ArrayLike) -> Values:
        r"""The outer factor :math:`D(e^{i\theta})`, with :math:`D(0) = 1` and :math:`w = \sigma^2 |D|^2`.

        For many channels it is the matrix :math:`H` in :math:`W = H \Sigma H^*`.

        >>> print(pg.ARMA(ma=[2.0]).outer_factor(0).real.round(6))
        1.5
        """
        return self._at_angles(self._outer, theta)

    def inverse_outer_factor(self, theta: ArrayLike) -> Values:
        r"""The whitening filter :math:`1/D(e^{i\theta})`, which turns the process into its innovations."""
        return self._at_angles(self._inverse_outer, theta)

    def sample(self, n: int, paths: int | None = None, rng: Seed = None) -> Floats:
        """Draw n consecutive values, stationary from the very first.

        The shape is ``(n,)``, with ``paths`` in front if it is given and q behind for many channels.
        ``rng`` is a seed or a NumPy generator.

        >>> pg.FARIMA(0.3).sample(100, paths=5, rng=0).shape
        (5, 100)
        """
        n, count = integer("n", n, 1), 1 if paths is None else integer("paths", paths, 1)
        within_limit("The number of values to draw", n * count * self.channels, MOST_SAMPLES)
        values = self._draw(count, n, np.random.default_rng(rng))
        values = values[0] if paths is None else values
        return np.ascontiguousarray(values[..., 0] if self._scalar else values)

    @cached_property
    def _variance(self) -> Floats:
        """Γ(0)."""
        return np.asarray(self._autocovariance(np.zeros(1, np.int64))[0])

    @cached_property
    def _rule(self) -> Rule:
        """A quadrature rule that follows the spectral factor."""
        orders = self._shape.orders
        start = (
            Rule.towards_zero([-2 * d for d in orders])
            if any(orders)
            else Rule(np.array([0, 0.5, 1.5, np.pi]))
        )
        root, units = np.linalg.cholesky(self._cov), np.sqrt(np.diag(self._cov))[:, None]
        return start.following(lambda theta: self._outer(theta) @ root / units)

    def _log_defects(self, lengths: Integers) -> Floats:
        whitener = whitening(self._cov)
        shares = np.linalg.eigvalsh(whitener @ self._defect_covariances(lengths) @ whitener.T)
        return np.asarray(np.log1p(shares).sum(axis=1) / np.log(4))

    def _context_defects(self, lengths: Integers) -> Floats:
        return trace(self._defect_covariances(lengths))


def gaussian(process: object) -> GaussianProcess:
    """The argument, if it is a Gaussian process."""
    if not isinstance(process, GaussianProcess):
        raise TypeError(f"process must be Gaussian, such as pg.ARMA(ar=[0.5]), not {type(process).__name__}.")
    return process


def one_channel(process: GaussianProcess) -> GaussianProcess:
    """The argument, if it is a Gaussian process with one channel."""
    if gaussian(process).channels > 1:
        raise ValueError(f"process has {process.channels} channels, but this result is for one.")
    return process


def summable_reach(process: GaussianProcess) -> int:
    """How many AR weights matter, for one channel that meets Assumption 6.1."""
    d, reach = one_channel(process)._shape.orders[0], process._shape.reach
    if d or reach > MOST_TERMS:
        cause = f"d = {d:g}" if d else "an MA root on or next to the unit circle"
        raise ValueError(f"This needs summable AR and MA weights (Assumption 6.1), but process has {cause}.")
    return reach
