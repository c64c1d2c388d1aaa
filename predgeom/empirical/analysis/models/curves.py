"""The defect curves of a fitted model, with bands from the other models that the data allow."""

from functools import cached_property

import numpy as np

from ....gaussian.processes import GaussianProcess
from ....numerics.arrays import Floats, Integers
from ....numerics.checks import real_number
from ....numerics.records import Record, remembered
from ...progress import progress
from .fitting import Fit
from .model import Model
from .selection import Draw, plausible_models


class Curve(Record):
    """A ``defect`` at each of the ``sizes``, as a share of the innovation variance (chapter 24).

    ``lower`` and ``upper`` are a 90% band. ``extrapolated`` marks the sizes whose gain over smaller ones
    is less than the cost of estimating it, where the curve rests on the form of the model.

    >>> curve = pg.analyze(pg.ARMA(ar=[0.6]).sample(5000, rng=0)).context_curve
    >>> curve.needed(0.01)
    (1, 1, 1)
    """

    sizes: Integers
    defect: Floats
    lower: Floats
    upper: Floats
    extrapolated: np.ndarray

    def needed(self, tolerance: float) -> tuple[int, int, int]:
        """The least size within the tolerance, by the lower edge, the curve and the upper edge.

        It raises ``ValueError`` if the curve ends before its upper edge is within the tolerance.
        """
        if self.upper[-1] > real_number("tolerance", tolerance, 0):
            raise ValueError(
                f"tolerance is {tolerance:g}, but the curve ends at size {self.sizes[-1]:,}, where its band "
                f"reaches {self.upper[-1]:.2g}. Call analyze with that tolerance, and read its interval."
            )
        return self.crossings(tolerance)

    def crossings(self, tolerance: float) -> tuple[int, int, int]:
        """How many sizes of the lower edge, the curve and the upper edge are above the tolerance."""
        lower, middle, upper = (
            int(np.sum(line > tolerance)) for line in (self.lower, self.defect, self.upper)
        )
        return lower, middle, upper


def banded(defect: Floats, lower: Floats, upper: Floats, usable: int) -> Curve:
    """A curve that never rises, inside a band that never does."""
    defect, lower, upper = (np.minimum.accumulate(line.clip(0)) for line in (defect, lower, upper))
    sizes = np.arange(len(defect))
    return Curve(sizes, defect, np.minimum(lower, defect), np.maximum(upper, defect), sizes > usable)


def edges(draws: Floats) -> tuple[Floats, Floats]:
    """The 5% and 95% points, rounded outward."""
    return np.quantile(draws, 0.05, axis=0, method="lower"), np.quantile(draws, 0.95, axis=0, method="higher")


class Ensemble:
    """The chosen model and its plausible rivals, in coordinates in which its innovations are white."""

    def __init__(self, fits: list[Fit]) -> None:
        self.chosen, self.q, self.rows = fits[0], fits[0].series.q, fits[0].series.effective_rows
        self.whitener = self.chosen.model.whitener
        assert self.chosen.short is not None
        self.centre = Draw(self.chosen, self.chosen.model, self.chosen.short)
        self._fits = fits

    @cached_property
    def draws(self) -> list[Draw]:
        return list(progress(plausible_models(self._fits), "Drawing models")) or [self.centre]

    @remembered
    def whitened(self, fit: Fit) -> GaussianProcess:
        """One process for each fit, since a process remembers its searches."""
        return fit.model.mixed(self.whitener).process()

    @cached_property
    def whitened_draws(self) -> list[Model]:
        return [draw.model.mixed(self.whitener) for draw in self.draws]

    def band(self, estimate: Floats, drawn: Floats) -> tuple[Floats, Floats]:
        """Noise in the coefficients adds to a defect once in the estimate and again in each draw."""
        own = drawn[[draw.fit is self.chosen for draw in self.draws]]
        lower, upper = edges(drawn)
        noise = np.minimum(own.mean(axis=0) - estimate, np.median(own, axis=0) - estimate) if len(own) else 0
        return lower - 2 * np.maximum(noise, 0), upper
