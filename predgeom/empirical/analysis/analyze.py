"""From a series to "this many lags, this many states" (chapter 24)."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...gaussian.predictor import Predictor
from ...numerics.arrays import Floats, Integers, Values
from ...numerics.checks import integers, real_number, within_limit
from ...numerics.records import Estimate
from ..batch_means import average
from .cautions import model_cautions, series_cautions, window_cautions
from .context_length import Context, find_context
from .models.curves import Ensemble
from .models.fitting import Fit
from .models.selection import bic_penalty, ranked, weights
from .models.states import large_predictor, state_curve
from .preparation import on_even_grid, trimmed, with_useful_channels
from .result import Analysis
from .study import Study
from .windows.cross_validation import HeldOut
from .windows.important_lags import important_lags

FINEST_TOLERANCE = 1e-6
# The limit on the last step of the horizon, times the channels.
MOST_TARGETS = 8192


def _steps(horizon: ArrayLike) -> Integers:
    """The steps 1 to ``horizon``, or those that it lists."""
    wanted = integers("horizon", horizon, 1)
    if wanted.ndim > 1 or not wanted.size:
        raise ValueError(f"horizon must be a number of steps or a list of steps, not {horizon!r:.60}.")
    within_limit("horizon", wanted.max(), MOST_TARGETS)
    return np.unique(wanted) if wanted.ndim else np.arange(1, int(wanted) + 1)


def _squeezed(values: Floats, channel_axes: int = 1) -> Values:
    """Without the last axes, which are the channels', if there is one channel."""
    return values.reshape(values.shape[:-channel_axes])[()] if values.shape[-1] == 1 else values


def _window(study: Study, usable: int, steps: Integers) -> dict[str, Any]:
    """The usable window's coefficients, forecast and errors, in the units of the series."""
    measured, scale, mean = study.measured, study.scale, study.mean
    intercept, weights = measured.refitted(usable, steps)
    forecast = intercept + np.einsum("slab,lb->sa", weights, measured.x[::-1][:usable])
    weights = weights * scale[:, None] / scale
    errors = {"window": measured.errors.mean(axis=0)[usable], "naive": measured.naive_errors(1)}
    if seasonal := [measured.naive_errors(round(p)) for p in study.seasons if round(p) <= measured.longest]:
        errors["seasonal naive"] = np.min(seasonal, axis=0)
    return {
        "errors": {kind: _squeezed(scale * np.sqrt(error.clip(0))) for kind, error in errors.items()},
        "forecast": _squeezed(mean + scale * forecast),
        "coefficients": _squeezed(weights, 2),
        "intercept": _squeezed(mean + scale * intercept - weights.sum(axis=1) @ mean),
    }


def _ratio(study: Study, ensemble: Ensemble) -> Estimate:
    """The best window's held-out error, over the model's error for that window and the cost of fitting it."""
    (_, model, short), lags = ensemble.centre, max(study.measured.best_for_one_step - study.lost, 0)
    cost = ensemble.q * lags / study.measured.training_rows
    expected = (1 + model.context_defects(short, lags)[-1]) * (1 + cost)
    return average(((study.window_errors() @ ensemble.whitener.T) ** 2).mean(axis=1) / expected)


def _held_out(study: Study, usable: int, ensemble: Ensemble) -> HeldOut:
    measured = study.measured
    by_block = measured.errors @ measured.channel_weights
    excess = (by_block - by_block[:, [usable]]) / by_block[:, usable].mean()
    return HeldOut(
        lengths=np.arange(measured.longest + 1),
        rmse=_squeezed(study.scale * np.sqrt(measured.errors.mean(axis=0).clip(0))),
        excess=excess.mean(axis=0),
        error=excess.std(axis=0, ddof=1) / np.sqrt(len(excess)),
        rows=measured.training_rows,
        ratio=_ratio(study, ensemble),
    )


def _state(study: Study, context: Context, tolerance: float) -> tuple[dict[str, Any], list[str]]:
    """The state dimension with its curve, process and predictor, and a caution if it is only a bound."""
    ensemble, cautions = context.ensemble, []
    process = study.process(ensemble.chosen)
    curve, predictor = state_curve(ensemble, tolerance, context.curve)
    # Where the curve of states ends above the tolerance, the window is the smallest state known.
    least, dim, most = (
        states if states < len(curve.sizes) else ensemble.q * lags
        for states, lags in zip(curve.crossings(tolerance), context.lengths, strict=True)
    )
    if predictor is None:
        predictor = large_predictor(process, dim)
        dim = dim if predictor is None else predictor.dim
        cautions += ["No small state was found, so the state dimension is an upper bound."] * bool(dim)
    else:
        inward = ensemble.whitener / study.stationary_scale
        predictor = Predictor(predictor.A, predictor.B @ inward, np.linalg.solve(inward, predictor.C))
    answer = dict(state_dimension=dim, state_interval=(min(least, dim), max(dim, most)), state_curve=curve)
    return answer | dict(process=process, predictor=predictor), cautions


def _plausible_names(fits: list[Fit]) -> dict[str, float]:
    """The weight of each name, which several seasonal forms may share."""
    totals: dict[str, float] = defaultdict(float)
    for fit, weight in zip(fits, weights(fits), strict=True):
        totals[fit.name] += float(weight)
    return {name: weight for name, weight in totals.items() if weight >= 0.01}


def analyze(series: ArrayLike, tolerance: float = 0.01, horizon: ArrayLike = 1) -> Analysis:
    r"""How long a window should forecast this series, and how much memory would unlimited data justify?

    The first answer, ``usable_window``, is measured: windows of every length up to 2,048 are fitted by least
    squares, and scored on rows that they have not seen (chapter 24). The second comes from ARMA, seasonal
    and long-memory models, which are checked against that measurement:

    .. math:: L = \min\{L : \operatorname{tr}(\Sigma^{-1} \Delta(L)) / q \le \mathtt{tolerance}\}

    Neither depends on the mean or the units of any channel.

    Parameters
    ----------
    series
        An array of shape ``(n,)`` or ``(n, q)``, or a pandas object, oldest row first unless its index
        holds dates. It needs 40 rows, and 15 for each channel. It may have gaps, a trend and seasons.
    tolerance
        The defect that is acceptable, as a share of the innovation variance; from 1e-6 up.
    horizon
        The usable window is the best for the mean squared error over steps 1 to ``horizon``. A list names
        the steps themselves. The context length and the state dimension are always for one step.

    Examples
    --------
    >>> x = pg.ARMA(ar=[0.5, -0.3]).sample(5000, rng=0)
    >>> report = pg.analyze(x)
    >>> report.usable_window, report.model, report.context_length, report.context_interval
    (2, 'AR(2)', 2, (2, 2))
    >>> pg.analyze(x, horizon=[10]).usable_window  # ten steps ahead, the past no longer helps
    0
    """
    tolerance, steps = real_number("tolerance", tolerance, 0), _steps(horizon)
    if tolerance < FINEST_TOLERANCE:
        raise ValueError(
            f"tolerance is {tolerance:g}, which no record can resolve; it must be at least 1e-06."
        )
    data, calendar = on_even_grid(series)
    data = trimmed(with_useful_channels(data, may_drop=True))
    within_limit("horizon times the number of channels", steps[-1] * data.values.shape[1], MOST_TARGETS)
    study = Study(data, steps, calendar.periods() if calendar else ())
    usable = study.measured.best_window(tolerance)
    shown = max((usable if steps[-1] == 1 else study.measured.best_for_one_step) - study.lost, 0)
    fits = ranked(study.fits, bic_penalty(study.stationary))
    context = find_context(study, fits, tolerance, shown)
    chosen, (least, length, most) = context.ensemble.chosen, context.lengths
    state, state_cautions = _state(study, context, tolerance)
    doubts = context.cautions or model_cautions(study, context.ensemble, tolerance)
    return Analysis(
        usable_window=usable,
        important_lags=important_lags(study.measured, usable, steps[0], tolerance),
        seasons=tuple(study.seasons),
        season_names=tuple(calendar.duration(p) if calendar else f"{p:.4g} rows" for p in study.seasons),
        **_window(study, usable, steps),
        steps=tuple(steps.tolist()),
        held_out=_held_out(study, usable, context.ensemble),
        context_length=length,
        context_interval=(least, most),
        context_curve=context.curve,
        extrapolated=length > shown,
        **state,
        differences=study.differences,
        model=chosen.name,
        models=_plausible_names([chosen] if context.cautions else fits),
        mean=_squeezed(study.stationary_mean),
        cautions=(
            *series_cautions(study),
            *window_cautions(study, usable, len(steps)),
            *doubts,
            *state_cautions,
        ),
        tolerance=tolerance,
        rows=len(data.values),
        effective_rows=round(study.stationary.effective_rows),
        columns=data.columns,
    )
