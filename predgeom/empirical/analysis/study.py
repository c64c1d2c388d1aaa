"""What ``analyze`` and ``audit`` both need of a series: its measured windows, its seasons and its models."""

from collections.abc import Sequence

import numpy as np

from ...gaussian.processes import GaussianProcess
from ...numerics.arrays import Floats, Integers
from ...numerics.levinson import durbin_levinson
from ...numerics.records import Estimate
from ..batch_means import average
from ..forecasts import filtered
from ..observations import CHOOSE_COLUMNS, Observations, is_complete, standardised
from .models.fitting import Autoregression, Fit
from .models.selection import candidates
from .models.tapered import TaperedSeries
from .preparation import filled_forward
from .seasons import SHORTEST_PERIOD, find_seasons
from .stationarity import diagnosis
from .windows.cross_validation import CrossValidation

# Below this share of the variance of a channel's changes, its forecast error is rounding.
_EXACT = 1e-8


class Study:
    """Windows are ``measured`` on ``(values - mean) / scale``. The ``fits`` are to its ``stationary`` form.

    The first and last rows of the data must be complete.
    """

    def __init__(self, data: Observations, horizon: Integers, calendar: Sequence[float] = ()) -> None:
        self.data, self.known = data, is_complete(data.values)
        x, self.mean, self.scale = standardised(filled_forward(data.values))
        if not ((self.scale > 1e-140) & (self.scale < 1e140)).all():
            raise ValueError("series is too large or too small for float64 to hold its variance. Rescale it.")
        self.measured = CrossValidation(x, self.known, horizon)
        self._require_innovations()
        x = self._filled_by_forecasts()
        self.seasons = find_seasons(x, calendar)
        self.diagnoses = [diagnosis(column, self.seasons) for column in x.T]
        self.differences = tuple(found.differences for found in self.diagnoses)
        # The stationary series lacks this many of the first rows.
        self.lost: int = max(self.differences)
        changes = [
            np.diff(column, k)[self.lost - k :] for column, k in zip(x.T, self.differences, strict=True)
        ]
        z, level, self._spread = standardised(np.column_stack(changes))
        # From the units of the fits to those of the series.
        self.stationary_scale: Floats = self.scale * self._spread
        # The mean of each channel, or of its differences, in the units of the series.
        self.stationary_mean: Floats = np.where(self.differences, 0, self.mean) + self.scale * level
        periods = {round(p) for p in self.seasons if SHORTEST_PERIOD <= round(p) <= self.measured.longest}
        self.stationary = TaperedSeries(z, self.known[self.lost :], sorted(periods))
        self.fits = candidates(self.stationary)

    def _require_innovations(self) -> None:
        """One channel of many may follow the calendar exactly, but none may follow from two lags."""
        x, errors = self.measured.x, self.measured.in_sample
        sizes = np.sqrt(np.mean(np.diff(x, axis=0) ** 2, axis=0))
        shares, directions = np.linalg.eigh(errors[[2, -1]] / np.outer(sizes, sizes))
        if shares[0, 0] < _EXACT or shares[1, -1] < _EXACT:
            remedy = f" Leave out any formula or delayed copy of another column. {CHOOSE_COLUMNS}"
            name = self.data.name(int(np.abs(directions[0, :, 0]).argmax()))
            raise ValueError(
                f"{name} is exactly predictable from the past, to rounding, so there is no error to reduce."
                + remedy * (len(sizes) > 1)
            )

    def _filled_by_forecasts(self) -> Floats:
        """A repeated value would look like memory to a model. A forecast from the rows before does not."""
        x, missing, lags = self.measured.x.copy(), np.isnan(self.data.values), self.measured.best_for_one_step
        (intercept,), (weights,) = self.measured.fit.coefficients(lags, slice(1))
        oldest_first, limits = weights[::-1].swapaxes(0, 1).reshape(len(intercept), -1), (x.min(0), x.max(0))
        for row in lags + np.flatnonzero(~self.known[lags:]):
            forecast = np.clip(intercept + oldest_first @ x[row - lags : row].ravel(), *limits)
            x[row] = np.where(missing[row], forecast, x[row])
        return x

    def process(self, fit: Fit) -> GaussianProcess:
        """A fit's model, in the units of the series."""
        return fit.model.mixed(np.diag(self.stationary_scale)).process()

    def autoregression(self, lags: int) -> Fit:
        """The model that stands for a measured window of the stationary series."""
        return Autoregression(self.stationary, range(1, min(lags, self.stationary.longest) + 1))

    def window_errors(self) -> Floats:
        """The held-out one-step errors of the best window at the scored origins, in the units of the fits."""
        origins = self.measured.origins
        return (self.measured.x[origins + 1] - self.measured.forecasts[origins]) / self._spread

    def loss_to_window(self, fit: Fit) -> Estimate:
        """A model's one-step error above the best window's held-out error, as a share of the latter."""
        z, model, measured = self.stationary.x - self.stationary.mean, fit.model, self.measured
        assert fit.short is not None
        lags = model.order if model.is_autoregression else measured.longest
        weights = durbin_levinson(model.autocovariance(fit.short, lags)).coefficients
        rows = (measured.origins - self.lost).clip(0)
        own, window = (
            (((errors * self._spread) @ measured.whitener.T) ** 2).sum(axis=1)
            for errors in (z[rows + 1] - filtered(weights, z)[rows], self.window_errors())
        )
        # The model was fitted to these very rows, and looks better than it is by this factor (Akaike).
        optimism = 1 + 2 * fit.parameters / z.size
        return average((optimism * own - window) / window.mean())
