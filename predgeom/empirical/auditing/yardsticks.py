"""What a model is measured against: a known process, or the best linear predictor of the series."""

from typing import NamedTuple

import numpy as np
from scipy import signal

from ...gaussian.processes import GaussianProcess
from ...numerics.arrays import Floats, trace
from ...numerics.records import Estimate
from ...process import Process, context_length
from ...symbolic.beliefs import beliefs
from ...symbolic.hidden_markov import GeneralisedHMM
from ..analysis.cautions import series_cautions
from ..analysis.models.selection import AIC_PENALTY, ranked
from ..analysis.models.states import is_searchable, least_defect
from ..analysis.study import Study
from ..batch_means import average
from ..forecasts import ideal_forecasts
from ..observations import is_complete
from ..report import counted
from .low_frequency import LowFrequencyFit
from .timeline import Timeline

_FEWEST_SCORED = 30
# A loss above this share of the best error is reported, however wide its error bar is.
LARGE = 0.25
# Under long memory: how uncertain the variance of the slowest swings is, for a known and a fitted process.
_KNOWN_DOUBT, _FITTED_DOUBT = 0.05, 0.6


class Excess(NamedTuple):
    """A loss for each row, and an error in their mean that their spread cannot show."""

    terms: Floats
    unseen: float = 0.0

    def mean(self) -> Estimate:
        """The loss over the record."""
        found = average(self.terms)
        return Estimate(found.value, float(np.hypot(found.error, self.unseen)))

    def less(self, other: "Excess") -> "Excess":
        """The difference. Both were measured on one record, so their unseen errors go together."""
        return Excess(self.terms - other.terms, abs(self.unseen - other.unseen))


class Yardstick:
    """The ``ideal`` forecasts of the ``targets``, made at the times ``origins`` of a timeline."""

    name: str
    process: Process
    ideal: Floats
    # The part of the error of those forecasts that a longer record would remove.
    avoidable = 0.0
    _doubt = _KNOWN_DOUBT
    _low_frequencies: LowFrequencyFit | None = None

    def __init__(self, line: Timeline, first: int = 0) -> None:
        self.values, self.cautions = line.data.values, list(line.data.cautions)
        origins = np.flatnonzero((line.rows[:-1] >= 0) & is_complete(self.values[1:]))
        self.origins = origins[origins >= first]
        self.targets = self.values[self.origins + 1]
        if len(self.targets) < _FEWEST_SCORED:
            raise ValueError(f"Only {len(self.targets)} rows can be scored, and {_FEWEST_SCORED} are needed.")

    @property
    def error(self) -> float:
        """The mean squared error that counts as the best."""
        return float(((self.targets - self.ideal) ** 2).sum(axis=1).mean()) - self.avoidable

    def excess(self, forecasts: Floats, *, refitted: bool = False) -> Excess:
        """What these forecasts lose against its own. A known process keeps the targets' noise out of it."""
        gaps = forecasts - self.ideal
        if self._low_frequencies:
            return Excess(*self._low_frequencies.typical_squares(gaps, unbiased=refitted, doubt=self._doubt))
        return Excess((gaps**2).sum(axis=1))

    def window_within(self, defect: float) -> int:
        """The shortest window that loses at most so much."""
        return context_length(self.process, defect)


class KnownMachine(Yardstick):
    name = "the optimal filter of the given machine, under Brier loss"

    def __init__(self, line: Timeline, process: GeneralisedHMM) -> None:
        super().__init__(line)
        symbols = [process.alphabet[code] for code in self.values.argmax(axis=1)]
        self.process = process
        self.ideal = process.operators.forecast(beliefs(process, symbols)[self.origins])


class KnownGaussian(Yardstick):
    name = "the full-past predictor of the given process"

    def __init__(self, line: Timeline, process: GaussianProcess) -> None:
        if (q := line.data.values.shape[1]) != process.channels:
            raise ValueError(f"series has {q} channels, but process has {process.channels}.")
        if not is_complete(line.data.values).all():
            raise ValueError("series has gaps, which a process cannot forecast across. Leave process out.")
        super().__init__(line)
        self.process, first = process, int(self.origins[0])
        self.ideal = ideal_forecasts(process, self.values, first)[self.origins - first]
        ratio = average(((self.targets - self.ideal) ** 2 / np.diag(process.filter.cov)).mean(axis=1))
        if abs(ratio - 1) > 0.05 + 6 * max(ratio.error, np.sqrt(2 / len(self.targets))):
            raise ValueError(
                f"process does not describe series: its own forecasts err by {ratio:.3g} times its "
                "innovation variance. Subtract the mean of the series and check its units, or leave "
                "process out."
            )
        if max(process.filter.memory.orders) > 0:
            self._low_frequencies = LowFrequencyFit(process, self.values, self.ideal, self.origins)


def _seasonal_share(errors: Floats) -> float:
    """The squared autocorrelation of one channel's errors at the lag where it is most significant, or 0."""
    e, n = np.nan_to_num(errors - np.nanmean(errors)), len(errors)
    sums, variances = (signal.correlate(terms, terms)[n:][: n // 2] for terms in (e, e**2))
    scores = sums**2 / (variances + 1e-12 * (e @ e) ** 2)
    # The largest of n / 2 chi-squared values is near 2 log(n / 2), and is seldom above this.
    if scores.max() < 2 * np.log(n) + 2:
        return 0.0
    return min(float(sums[scores.argmax()] / (e @ e) / (1 - scores.argmax() / n)) ** 2, 0.9)


class BestLinear(Yardstick):
    """The best window by cross-validation. Its ``process`` is a model that serves to search for states."""

    process: GaussianProcess
    _doubt = _FITTED_DOUBT

    def __init__(self, line: Timeline) -> None:
        self._study = study = Study(line.data, np.ones(1, np.int64), line.periods)
        lags, window = study.measured.best_for_one_step, study.mean + study.scale * study.measured.forecasts
        super().__init__(line, lags - 1)
        self.name = f"the best linear predictor, measured as a window of {counted(lags, 'lag')}"
        self.ideal, self.cautions = window[self.origins], series_cautions(study)
        self._fit = ranked([fit for fit in study.fits if is_searchable(fit.model)], AIC_PENALTY)[0]
        self.process, self._held_out = study.process(self._fit), self.error
        if self._fit.model.d > 0 and not study.lost:
            centred = study.scale * study.measured.x
            self._low_frequencies = LowFrequencyFit(
                self.process, centred, self.ideal - study.mean, self.origins
            )

        # Fitting lowers a window's error in sample by about the factor by which it raises it out of sample.
        both = np.array([study.measured.in_sample, study.measured.one_step])[:, : lags + 1]
        inside, outside = np.einsum("klqq,q->kl", both, study.scale**2)
        self._windows = np.minimum.accumulate(np.sqrt(inside * outside)) * self._held_out / outside[-1]
        errors = ((self.values[1:] - window[:-1]) / study.scale)[lags:]
        distant = np.average(
            [_seasonal_share(e) for e in errors.T], weights=np.nanvar(errors, axis=0) * study.scale**2
        )
        self.avoidable = max(float(self._held_out - self._windows[-1] * (1 - distant)), 0.0)
        if self.avoidable > LARGE * self.error:
            self.cautions.append(
                f"The record is short for this series. The window's held-out error is {self._held_out:.3g}, "
                f"and {self.error:.3g} is an estimate for a longer record. Pass all earlier rows as history=."
            )

    def excess(self, forecasts: Floats, *, refitted: bool = False) -> Excess:
        terms = ((self.targets - forecasts) ** 2 - (self.targets - self.ideal) ** 2).sum(axis=1)
        unseen = super().excess(forecasts, refitted=refitted).unseen
        return Excess(terms + self.avoidable, float(np.hypot(self.avoidable, unseen)))

    def window_within(self, defect: float) -> int:
        return int(np.sum(self._windows[:-1] > self.error + defect))

    def size_defect(self, dim: int, negligible: float) -> float:
        """What the model's best state of this size loses, or the longest window that fits in it if less."""
        # The process is that of the differences, and each difference takes one number of the state to undo.
        spare, least = dim - sum(self._study.differences), self._windows[: dim // len(self.ideal.T) + 1][-1]
        if spare >= 0 and least > self.error + negligible:
            share = least_defect(self.process, spare, negligible) / trace(self.process.filter.cov)
            least = min(least, self._held_out * (1 + self._study.loss_to_window(self._fit)) * (1 + share))
        return max(float(least - self.error), 0.0)


def yardstick(line: Timeline, process: object) -> Yardstick:
    """The one that goes with this ``process`` argument."""
    if process is None:
        return BestLinear(line)
    if isinstance(process, GaussianProcess):
        return KnownGaussian(line, process)
    if isinstance(process, GeneralisedHMM):
        return KnownMachine(line, process)
    raise TypeError(f"process must be a Gaussian process, a pg.HMM or None, not {type(process).__name__}.")
