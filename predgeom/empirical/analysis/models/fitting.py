"""Fitting a model of one given form by Whittle's likelihood, and drawing others that fit about as well."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property, reduce
from math import log
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize

from ....numerics.arrays import UNDERFLOW, Floats, Values, adjoint
from ....numerics.series import covariance_of
from .model import LONGEST_RESPONSE, Model
from .tapered import TaperedSeries

# The AR and MA orders that are tried at a period.
SEASONAL_ORDERS = ((1, 0), (0, 1), (1, 1), (2, 0))
LARGEST_D = 0.49
_LARGEST_PACF = 0.999
# Gauss-Newton steps, from a start that is already close.
_DEBIASING_STEPS = 5


def cost_of_period(period: Values) -> Values:
    """A period is picked from among many. This is minus twice the log of a prior on those from 4 up."""
    return 2 * np.log(period * (period - 1) / 3)


class Factor(NamedTuple):
    """An AR and an MA polynomial of these orders, up to 2, in the lag operator to the power ``period``."""

    period: int
    ar: int
    ma: int


class Fit(ABC):
    """The best ``model`` of one form. Its ``loss`` is minus twice the log likelihood of one row.

    ``parameters`` counts the fitted numbers, apart from the innovation covariance.
    """

    series: TaperedSeries
    model: Model
    loss: float
    parameters: int
    periods: tuple[int, ...]

    @abstractmethod
    def draw(self, normals: Floats) -> Model | None:
        """The model that lies these many standard errors away, unless it is out of bounds."""

    @cached_property
    def short(self) -> Floats | None:
        """The model's autocovariance without its long memory, or None if the model is not stable."""
        return self.model.short_autocovariance()

    @property
    def name(self) -> str:
        """The form as the literature writes it."""
        ar, ma, vector = len(self.model.ar) - 1, len(self.model.ma) - 1, "V" * (self.series.q > 1)
        if self.model.d:
            return f"{'VARFIMA' if vector else 'FARIMA'}({ar}, d, {ma})"
        if self.periods:
            return f"seasonal {vector}AR({ar})[{', '.join(map(str, self.periods))}]"
        plain = f"ARMA({ar}, {ma})" if ar and ma else f"MA({ma})" if ma else f"{vector}AR({ar})"
        return plain if ar or ma else "white noise"

    def score(self, penalty: float) -> float:
        """An information criterion that charges this much for each parameter."""
        search = sum(float(cost_of_period(period)) for period in self.periods)
        search += 2 * log(len(SEASONAL_ORDERS)) * len(self.periods)  # these forms share the period's prior
        return self.series.size * self.loss + penalty * self.parameters + search


class Autoregression(Fit):
    """Any set of lags and any number of channels, by the Yule-Walker equations, with d if ``fractional``."""

    def __init__(
        self,
        series: TaperedSeries,
        lags: Iterable[int],
        periods: tuple[int, ...] = (),
        *,
        fractional: bool = False,
    ) -> None:
        self.series, self.periods, self._fractional = series, periods, fractional
        self._lags = np.array(list(lags), int)
        self.parameters, d = len(self._lags) * series.q**2 + fractional, 0.0
        if fractional:
            bounds = (-LARGEST_D, LARGEST_D)
            d = float(optimize.minimize_scalar(lambda d: self._solve(d)[2], bounds=bounds).x)
        self.model, self._root, self.loss = self._solve(d)
        if fractional:
            curvature = (self._solve(d + 0.01)[2] + self._solve(d - 0.01)[2] - 2 * self.loss) / 0.01**2
            self._d_error = np.sqrt(2 / (series.size * max(curvature, 0.01)))

    @cached_property
    def short(self) -> Floats | None:
        """With all its lags, a Yule-Walker fit has the series' own autocovariances, up to its order."""
        if self._fractional or self.periods:
            return super().short
        gamma = self.series.autocovariance
        return np.concatenate([np.zeros_like(gamma), gamma])  # the negative lags are read only if d is not 0

    def _solve(self, d: float) -> tuple[Model, Floats, float]:
        """The model at this d, the Cholesky factor of its regressors' covariance, and its loss."""
        lags, n, q = self._lags, self.series.n, self.series.q
        order = int(lags.max(initial=0))
        gamma = self.series.differenced(d, order) if self._fractional else self.series.autocovariance
        root: Floats = np.asarray(np.linalg.cholesky(covariance_of(gamma[: order + 1], -lags)))
        explained = linalg.solve_triangular(root, adjoint(gamma[lags]).reshape(-1, q), lower=True)
        ar = np.zeros((order + 1, q, q))
        ar[0], ar[lags] = np.eye(q), -self._blocks(root, explained)
        cov = gamma[0] - explained.T @ explained
        model = Model(d, ar, ar[:1], (cov + cov.T) / 2)
        # The likelihood leaves out frequency zero, where the mean was taken away.
        at_zero = 2 * np.linalg.slogdet(ar.sum(axis=0))[1] - 2 * d * q * np.log(n)
        return model, root, float(((n - 1) * np.linalg.slogdet(cov)[1] + at_zero) / n)

    def _blocks(self, root: Floats, whitened: Floats) -> Floats:
        q = self.series.q
        return adjoint(linalg.solve_triangular(root, whitened, lower=True, trans="T").reshape(-1, q, q))

    def draw(self, normals: Floats) -> Model | None:
        model, root = self.model, self._root
        if self._fractional:
            d, normals = model.d + self._d_error * normals[0], normals[1:]
            if abs(d) >= 0.499:
                return None
            model, root, _ = self._solve(d)
        noise = normals.reshape(-1, self.series.q) @ np.linalg.cholesky(model.cov).T
        ar = model.ar.copy()
        ar[self._lags] += self._blocks(root, noise) / np.sqrt(self.series.size)
        return model._replace(ar=ar)


class Multiplicative(Fit):
    """One channel: a product of ARMA factors (Box and Jenkins), the first of period 1, perhaps with d.

    The unknowns are d and two partial autocorrelations for each polynomial, which makes the stable,
    invertible models a box. Those that the form lacks stay at zero. A start may leave off the last ones.
    """

    def __init__(
        self,
        series: TaperedSeries,
        factors: tuple[Factor, ...],
        starts: list[Floats],
        *,
        fractional: bool = False,
    ) -> None:
        self.series, self.factors, self._fractional = series, factors, fractional
        self.periods = tuple(factor.period for factor in factors[1:])
        orders = [order for factor in factors for order in (factor.ar, factor.ma)]
        self._free = np.append(fractional, np.greater.outer(orders, [0, 1]))
        self.parameters, self._power = int(self._free.sum()), series.power[0, 0].real
        self._waves = [np.exp(1j * np.outer([1, 2], factor.period * series.theta)) for factor in factors]
        # A long season's root must stay far enough from the circle for the model's response to fade.
        largest = [min(1 - 40 * factor.period / LONGEST_RESPONSE, _LARGEST_PACF) for factor in factors]
        self._limits = np.append(LARGEST_D, np.repeat(largest, 4))[self._free]
        padded = (np.pad(start, (0, len(self._free) - len(start)))[self._free] for start in starts)
        free, information = self._minimum(min(padded, key=self._loss))
        self.unknowns, self.loss = self._filled(free), self._loss(free)
        self._variance = float(self._power @ np.exp(-self._log_shape(free))) * series.n / (series.n - 1)
        self.model = self._model(self.unknowns, self._variance)
        # The identity keeps the draws within the box when roots nearly cancel and the data say nothing.
        precision = series.size / 2 * information + 4 * np.eye(len(free))
        self._spread = np.linalg.cholesky(np.linalg.inv(precision))

    def _minimum(self, start: Floats) -> tuple[Floats, Floats]:
        """The free unknowns with the least loss, and the loss's expected curvature there."""
        bounds, weights = optimize.Bounds(-self._limits, self._limits), self.series.weights
        free = optimize.minimize(self._objective, start, jac=True, bounds=bounds, tol=1e-3 / self.series.n).x
        slopes = self._spectrum(free)[1]
        slopes -= (slopes @ weights)[:, None]
        return free, (slopes * weights) @ slopes.T

    @property
    def name(self) -> str:
        """Each season's orders come before its period, as in ``seasonal ARMA(1, 0)(0, 1)[12]``."""
        orders = (f"({ar}, {ma})" + f"[{period}]" * (period > 1) for period, ar, ma in self.factors)
        return "seasonal ARMA" + "".join(orders) if self.periods else super().name

    def _filled(self, free: Floats) -> Floats:
        unknowns = np.zeros(len(self._free))
        unknowns[self._free] = free
        return unknowns

    def _model(self, unknowns: Floats, variance: float) -> Model:
        sides: tuple[list[Floats], list[Floats]] = [], []
        for (period, *orders), pairs in zip(self.factors, unknowns[1:].reshape(-1, 2, 2), strict=True):
            for side, order, (a, b) in zip(sides, orders, pairs, strict=True):
                side.append(np.zeros(order * period + 1))
                side[-1][::period] = [1, -a * (1 - b), -b][: order + 1]
        ar, ma = (reduce(np.convolve, side)[:, None, None] for side in sides)
        return Model(float(unknowns[0]), ar, ma, np.array([[variance]]))

    def _spectrum(self, free: Floats) -> tuple[Floats, Floats]:
        """The log of the spectrum with unit innovations, and its slope along each free unknown."""
        unknowns = self._filled(free)
        slopes = [-self.series.log_difference]
        log_shape = unknowns[0] * slopes[0]
        for factor, waves, pairs in zip(
            self.factors, self._waves, unknowns[1:].reshape(-1, 2, 2), strict=True
        ):
            for sign, order, (a, b) in zip((-2, 2), (factor.ar, factor.ma), pairs, strict=True):
                if order:
                    polynomial = 1 - a * (1 - b) * waves[0] - b * waves[1]
                    log_shape = log_shape + sign * np.log(np.abs(polynomial))
                    first, second = sign * (waves / polynomial).real
                    slopes += [(b - 1) * first, a * first - second][:order]
        return log_shape, np.array(slopes[not self._fractional :])

    def _log_shape(self, free: Floats) -> Floats:
        return self._spectrum(free)[0]

    def _loss(self, free: Floats) -> float:
        return self.series.whittle_loss(self._log_shape(free))[0]

    def _objective(self, free: Floats) -> tuple[float, Floats]:
        log_shape, slopes = self._spectrum(free)
        loss, gradient = self.series.whittle_loss(log_shape)
        return loss, slopes @ gradient

    def draw(self, normals: Floats) -> Model | None:
        free = self.unknowns[self._free] + self._spread @ normals
        if (np.abs(free) >= self._limits + 0.0009).any():
            return None
        # Along a curved ridge of the likelihood, a normal draw can land where the fit is very poor.
        if self.series.size * (self._loss(free) - self.loss) > normals @ normals + 8:
            return None
        return self._model(self._filled(free), self._variance)


class Debiased(Multiplicative):
    """By the debiased Whittle likelihood, in which the expected periodogram replaces the spectrum.

    The periodogram of a record of ten seasons shrinks the autocovariance at a lag of one season by a tenth,
    so the plain likelihood finds too weak a season.
    """

    def _log_shape(self, free: Floats) -> Floats:
        short = self._model(self._filled(free), 1.0).short_autocovariance()
        return (
            super()._log_shape(free) if short is None else np.log(self.series.expected_power(short[:, 0, 0]))
        )

    def _minimum(self, start: Floats) -> tuple[Floats, Floats]:
        weights = self.series.weights

        def deviance_residuals(free: Floats) -> Floats:
            whitened = self._power * np.exp(-self._log_shape(free))
            ratio = whitened / whitened.sum() * weights.sum() / weights + UNDERFLOW
            return np.sign(ratio - 1) * np.sqrt(2 * weights * (ratio - 1 - np.log(ratio)).clip(0))

        bounds = -self._limits, self._limits
        found = optimize.least_squares(deviance_residuals, start, bounds=bounds, max_nfev=_DEBIASING_STEPS)
        slopes = np.asarray(found.jac)
        return found.x, slopes.T @ slopes
