"""The record that ``analyze`` returns, and how it reads (chapter 24)."""

from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from ...gaussian.predictor import Predictor
from ...gaussian.processes import GaussianProcess
from ...numerics.arrays import Floats, Values
from ..report import Report, counted
from .models.curves import Curve
from .models.model import HIGH_ORDER
from .windows.cross_validation import HeldOut
from .windows.important_lags import MOST_LISTED

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _ranges(numbers: tuple[int, ...]) -> str:
    """Such as ``1-3, 48``."""
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _figures(values: Values, most: int) -> str:
    """The first few of these numbers, to four digits."""
    texts = [f"{value:.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:.4g}" for value in np.ravel(values)]
    return ", ".join(texts[:most] + [f"... ({len(texts):,} in all)"] * (len(texts) > most))


class Analysis(Report):
    """What :func:`analyze` finds (chapter 24).

    The attributes up to ``held_out`` are measured on the series as given, at the horizon. Those from
    ``context_length`` to ``state_curve`` are for one step ahead and unlimited data, and for the differences
    of the series if it was differenced. Their defects are shares of the innovation variance.

    Attributes
    ----------
    usable_window
        The window that should forecast best when its coefficients are fitted to this record.
    important_lags
        Up to 20 lags in it that matter most for the first of the ``steps``. Lag 1 is the latest row.
    seasons
        The periods that were found, in rows.
    season_names
        The same in words, such as "1 week", or "336 rows" if the rows have no dates.
    errors
        The root mean squared errors of the ``"window"`` on held-out rows, of the ``"naive"`` forecast,
        which repeats the latest value, and of the best ``"seasonal naive"`` one if there is a season.
    forecast
        The window's forecast for each of the ``steps`` after the last complete row.
    coefficients
        Its weights for each step, latest row first, of shape ``(steps, usable_window)``, then ``(q, q)``.
    intercept
        The constant that each step's forecast adds.
    steps
        The steps of the horizon.
    held_out
        The errors of every window length, a :class:`HeldOut`.
    context_length
        The shortest window within the tolerance, if its weights were known.
    context_interval
        A 90% interval for it, which includes both its ends.
    state_dimension
        The smallest linear state within the tolerance that was found.
    state_interval
        A 90% interval for that.
    extrapolated
        Whether ``context_length`` is longer than the record can show, and so rests on the form of the model.
    differences
        How often each channel was differenced for the model.
    model
        The name of the chosen model.
    models
        The weight of each that is plausible.
    process
        The chosen model for ``series - mean``, in the units of the series.
    mean
        The mean of each channel.
    predictor
        A predictor with ``state_dimension`` states for ``series - mean``; None beyond 1,024 states, or
        beyond 512 with many channels.
    context_curve
        The defects of windows, a :class:`Curve`.
    state_curve
        The same for states.
    cautions
        What was done about gaps, trends and the order of the rows, and doubts about the answer.
    tolerance
        What was asked for.
    rows
        The length of the series, from its first complete row to its last, gaps included.
    columns
        The channels' names, if they have any.
    effective_rows
        What the rows are worth if large errors come in clusters. The intervals use it.

    Examples
    --------
    >>> report = pg.analyze(pg.ARMA(ma=[0.8]).sample(5000, rng=0))
    >>> report.state_dimension, report.predictor.poles.real.round(1)
    (1, array([-0.8]))
    """

    usable_window: int
    important_lags: tuple[int, ...]
    seasons: tuple[float, ...]
    season_names: tuple[str, ...]
    errors: dict[str, Values]
    forecast: Floats
    coefficients: Floats
    intercept: Floats
    steps: tuple[int, ...]
    held_out: HeldOut
    context_length: int
    context_interval: tuple[int, int]
    state_dimension: int
    state_interval: tuple[int, int]
    extrapolated: bool
    differences: tuple[int, ...]
    model: str
    models: dict[str, float]
    process: GaussianProcess
    mean: Values
    predictor: Predictor | None
    context_curve: Curve
    state_curve: Curve
    cautions: tuple[str, ...]
    tolerance: float
    rows: int
    effective_rows: int
    columns: tuple[str, ...]

    @property
    def horizon_text(self) -> str:
        """Such as ``1 step ahead`` and ``steps 1-48``."""
        return f"steps {_ranges(self.steps)}" if self.steps[1:] else f"{counted(self.steps[0], 'step')} ahead"

    def _channel_lines(self) -> list[tuple[str, str]]:
        q = len(self.differences)
        names = [f"{name!r}: " for name in self.columns or range(q)] if q > 1 else [""]
        errors = {kind: np.ravel(error) for kind, error in self.errors.items()}
        lines = []
        for k, name in enumerate(names):
            each = "; ".join(f"{kind} {_figures(error[k], 1)}" for kind, error in errors.items())
            lines.append(("" if k else "held-out RMSE", name + each))
        for k, (name, forecast) in enumerate(zip(names, self.forecast.reshape(-1, q).T, strict=True)):
            lines.append(("" if k else "forecast", name + _figures(forecast, 6)))
        return lines

    def _lines(self) -> list[tuple[str, str]]:
        def answer(count: int, noun: str, interval: tuple[int, int]) -> str:
            return f"{counted(count, noun)} (90% interval {interval[0]:,} to {interval[1]:,})"

        names = ", ".join(map(repr, self.columns)) or counted(len(self.differences), "channel")
        seasons, d = ", ".join(self.season_names) or "none found", getattr(self.process, "d", 0)
        if self.seasons and not seasons.endswith("rows"):
            seasons += f" ({_figures(self.seasons, len(self.seasons))} rows)"
        subject = "the differenced series" if any(self.differences) else "this series"
        window, within = counted(self.usable_window, "lag"), f"{100 * self.tolerance:.3g}%"
        lags = _ranges(self.important_lags) + " and more" * (len(self.important_lags) == MOST_LISTED)
        lags = lags or "none stands out"
        states = answer(self.state_dimension, "state", self.state_interval)
        if self.state_interval[0] <= 1 and self.state_dimension > HIGH_ORDER:  # no search was made
            states = f"at most {counted(self.state_dimension, 'state')}"
        beyond = ", extrapolated beyond the usable window" * self.extrapolated
        return [
            ("series", f"{counted(self.rows, 'row')} of {names}"),
            ("usable window", f"{window}: the best for {self.horizon_text}, if fitted to this record"),
            ("lags that matter", lags + f", for step {self.steps[0]}" * (len(self.steps) > 1)),
            ("seasons", seasons),
            *self._channel_lines(),
            ("unlimited data", f"to forecast {subject} one step ahead, within {within} of the least error:"),
            ("context length", answer(self.context_length, "lag", self.context_interval) + beyond),
            ("state dimension", states),
            (
                "model",
                self.model + f" with d = {d:.2f}" * bool(d) + ", for the changes" * any(self.differences),
            ),
        ]

    def plot(self) -> "Figure":
        """The held-out error of each window, and the two defect curves with their bands, as a figure."""
        from ...views.analysis import draw_analysis

        return draw_analysis(self)

    def to_dict(self) -> dict[str, Any]:
        """Every attribute under its own name, as values that JSON can hold."""
        plain = super().to_dict()
        plain["process"] = {"kind": type(self.process).__name__} | plain["process"]
        return plain
