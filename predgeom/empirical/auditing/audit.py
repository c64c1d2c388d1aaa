"""How far a model's forecasts and states are from the best, and what is to blame (chapter 24)."""

import numpy as np
from numpy.typing import ArrayLike

from ...gaussian.processes import GaussianProcess
from ...numerics.arrays import Floats
from ...numerics.checks import within_limit
from ...numerics.records import Estimate
from ...process import Process
from ..analysis.models.states import least_defect, most_searched
from ..observations import as_rows
from ..report import Report, counted
from .linear_past import is_nonlinear, lag_cautions, require_honest, residual
from .readout import read_out
from .timeline import timeline
from .yardsticks import LARGE, BestLinear, KnownMachine, Yardstick, yardstick

# The regression for the best readout takes time as the cube of the states.
_MOST_AUDITED_STATES = 2048
# A defect below this share of the error of the best forecast is nobody's fault.
_NEGLIGIBLE = 1e-6


class Audit(Report):
    """What :func:`audit` finds (chapter 24). Defects are in squared units, summed over the channels.

    Attributes
    ----------
    innovation_defect
        The predictions' mean squared error above the yardstick's, an :class:`Estimate`. None without them.
    state_defect
        The same for the best readout of the states that was found. None without states.
    readout_gap
        The difference of the two, if both were given.
    size_defect
        The part of the state defect that the best linear state of this size has too. None without states.
    dynamics_defect
        The rest of the state defect. None without states.
    blame
        ``"state size"``, ``"dynamics"`` or ``"readout"``, whichever loses most. It is ``"nothing"`` if no
        loss stands out from the noise. It is None if one does but there are no states to look into, or if
        the record is too short to clear a model.
    context_length
        The shortest window that is about as good as the model, or as good as this record can resolve.
    nonlinear
        Whether the model beats the best linear predictor by a nonlinear function of the series. It is
        asked only when no process is given.
    yardstick
        What the model was measured against, in words.
    process
        The given process, or else a model of the series, or of its differences if it has a trend.
    best_error
        The yardstick's mean squared error. For a measured window, the cost of fitting it is taken off.
    rows
        The first row that was scored, and the one after the last.
    cautions
        Doubts about the answer.

    Examples
    --------
    >>> x = pg.ARMA(ar=[0.8]).sample(5000, rng=0)
    >>> pg.audit(x, predictions=0.8 * x, states=x).blame
    'nothing'
    """

    innovation_defect: Estimate | None
    state_defect: Estimate | None
    readout_gap: Estimate | None
    size_defect: float | None
    dynamics_defect: Estimate | None
    blame: str | None
    context_length: int
    nonlinear: bool
    yardstick: str
    process: Process
    best_error: float
    rows: tuple[int, int]
    cautions: tuple[str, ...]

    def _lines(self) -> list[tuple[str, str]]:
        lines = [("yardstick", f"{self.yardstick}, whose error is {self.best_error:.3g}")]
        size = None if self.size_defect is None else Estimate(self.size_defect, 0.0)
        parts = {
            "innovation defect": self.innovation_defect,
            "state defect": self.state_defect,
            "due to state size": size,
            "due to dynamics": self.dynamics_defect,
            "due to readout": self.readout_gap,
        }
        lines += [(name, _rounded(part, self.best_error)) for name, part in parts.items() if part is not None]
        if self.nonlinear:
            lines.append(
                ("finding", "the model beats the linear yardstick: it has found nonlinear structure")
            )
        else:
            lines.append(("worth", f"a window of {counted(self.context_length, 'lag')}"))
        unknown = "unknown without the states" if size is None else "unknown: the record is too short"
        wording = {None: unknown, "nothing": "nothing stands out from the noise"}
        if not (self.nonlinear and self.blame == "nothing"):
            lines.append(("blame", wording.get(self.blame) or str(self.blame)))
        return [*lines, ("rows scored", f"{self.rows[0]:,} to {self.rows[1] - 1:,}")]


def _rounded(defect: Estimate, scale: float) -> str:
    """To the second digit of its error, but never into rounding noise."""
    if max(abs(defect), defect.error) < 1e-9 * scale:
        return "0"
    if not defect.error:
        return f"{defect:.3g}"
    digits = 1 - int(np.floor(np.log10(defect.error)))
    value, error = (round(part, digits) + 0.0 for part in (defect.value, defect.error))
    return f"{value:.{digits}f} ± {error:.{digits}f}" if 0 <= digits <= 8 else f"{value:g} ± {error:g}"


def _forecasts(predictions: Floats, standard: Yardstick) -> Floats:
    """A column for each channel or symbol. Of two symbols, the chance of the second says all."""
    given, needed = predictions.shape[1], standard.targets.shape[1]
    if isinstance(standard, KnownMachine) and (given, needed) == (1, 2):
        return np.hstack([1 - predictions, predictions])
    if given != needed:
        raise ValueError(f"predictions has {given} columns, but needs {needed}.")
    return predictions


def _best_readout(states: Floats, forecasts: Floats | None, standard: Yardstick, trusted: bool) -> Floats:
    within_limit("The number of states", states.shape[1], _MOST_AUDITED_STATES)
    # The model's own readout is one of the functions of its state, so the best is no worse.
    inputs = states if forecasts is None else np.hstack([states, forecasts])
    is_measured = isinstance(standard, BestLinear)
    guesses = read_out(inputs, standard.targets if is_measured else standard.ideal)
    if not trusted:
        require_honest("states", guesses if is_measured else states, standard)
    return guesses


def _size_defect(standard: Yardstick, dim: int, state_defect: Estimate) -> tuple[float, list[str]]:
    """What the best linear state of this size loses, and any doubt. Symbols' beliefs are not linear: 0."""
    if not isinstance(standard.process, GaussianProcess):
        return 0.0, []
    negligible = max(state_defect, state_defect.error) / 20
    if isinstance(standard, BestLinear):
        least = standard.size_defect(dim, negligible)
    else:
        least = least_defect(standard.process, dim, negligible)
    size = min(least, max(state_defect.value, 0.0))
    if dim <= most_searched(standard.process) or size <= negligible:
        return size, []
    return size, [
        f"The best state of {dim:,} numbers is too large to search for. What it loses, about {least:.2g}, "
        "was estimated from smaller and larger states, and so was the split between size and dynamics."
    ]


def audit(
    series: ArrayLike,
    *,
    predictions: ArrayLike | None = None,
    states: ArrayLike | None = None,
    process: Process | None = None,
    history: ArrayLike | None = None,
    deterministic: bool = False,
) -> Audit:
    r"""Measure a model, from any framework, by what it wrote down as it read a series (chapter 24).

    .. math:: \mathcal{E}_{\mathrm{inn}} = \mathcal{E}^\star_r
        + (\mathcal{E}_{\mathrm{state}} - \mathcal{E}^\star_r)
        + (\mathcal{E}_{\mathrm{inn}} - \mathcal{E}_{\mathrm{state}})

    The three parts are due to the state's size, its dynamics and its readout. Give a stretch that the model
    was not trained on, and the rows before it as ``history``.

    Parameters
    ----------
    series
        As for :func:`analyze`, oldest row first; or symbols, if ``process`` is an :class:`HMM`.
    predictions
        Row t has seen the series up to row t, and forecasts row t + 1. The last row may be left off, and
        the first ones may be NaN. For symbols, a probability for each in the order of the alphabet.
    states
        Row t is all that the model's readout sees at row t, of shape ``(n, r)``.
    process
        The true law of the series, if it is known. Otherwise the yardstick is the best linear predictor,
        measured as in :func:`analyze` on the history and the series.
    history
        The rows just before ``series``, such as the model's training rows. The yardstick learns from them
        too, and they are not scored. Without them, the first tenth of the series is a warm-up.
    deterministic
        Accept predictions so good that they would otherwise be refused for having seen their target.

    Examples
    --------
    >>> process = pg.ARMA(ar=[0.8])
    >>> x = process.sample(20_000, rng=0)
    >>> report = pg.audit(x, predictions=0.5 * x, states=x, process=process)
    >>> print(f"{report.innovation_defect:.2f}, {report.state_defect:.2f}: {report.blame}")
    0.25, 0.00: readout
    """
    if predictions is None and states is None:
        raise ValueError("There is nothing to audit: pass predictions, states or both.")
    given = {"predictions": predictions, "states": states}
    outputs = {name: as_rows(name, value) for name, value in given.items() if value is not None}
    line = timeline(series, history, outputs, process)
    standard = yardstick(line, process)
    rows = line.rows[standard.origins]
    scored = {name: values[rows] for name, values in outputs.items()}
    cautions, forecasts, own, best = list(standard.cautions), None, None, None
    if "predictions" in scored:
        forecasts = _forecasts(scored["predictions"], standard)
        if not deterministic:
            require_honest("predictions", forecasts, standard)
            cautions += lag_cautions(forecasts, standard)
        own = standard.excess(forecasts)
    if "states" in scored:
        guesses = _best_readout(scored["states"], forecasts, standard, deterministic)
        refitted = standard.excess(guesses, refitted=True)
        best = own if own and own.terms.mean() < refitted.terms.mean() else refitted
    innovation, state = (excess.mean() if excess else None for excess in (own, best))
    gap = own.less(best).mean() if own and best else None
    total = innovation if innovation is not None else state
    assert total is not None

    floor, size, dynamics, blame = _NEGLIGIBLE * standard.error, None, None, None
    if state is not None:
        size, doubts = _size_defect(standard, scored["states"].shape[1], state)
        cautions += doubts
        dynamics = Estimate(state - size, state.error)
        losses = {"state size": size, "dynamics": dynamics, "readout": gap or 0.0}
        blame = max(losses, key=losses.__getitem__)
    measured = [loss for loss in (total, state, gap) if loss is not None]
    if all(loss <= min(2 * loss.error + floor, LARGE * standard.error) for loss in measured):
        blame = "nothing" if standard.avoidable <= LARGE * standard.error else None
    nonlinear = False
    if total < -3 * total.error - 1e-3 * standard.error:
        if forecasts is None:  # a linear readout, so that any nonlinearity is the model's own
            forecasts = standard.targets - residual(scored["states"], standard.targets)
        nonlinear = is_nonlinear(forecasts, standard)
        cautions.append(
            "Check that the model was not trained on these rows, since that also beats the yardstick."
            if nonlinear
            else "The model beats the yardstick, but no nonlinear function of the series was found to "
            "explain how. It may have seen these rows, more history, other inputs, or its target."
        )
    # A window must be worth its own length, whichever way the noise falls.
    tie = min(2 * total.error, 0.1 * abs(total))
    return Audit(
        innovation_defect=innovation,
        state_defect=state,
        readout_gap=gap,
        size_defect=size,
        dynamics_defect=dynamics,
        blame=blame,
        context_length=standard.window_within(max(total + tie, total.error, floor)),
        nonlinear=nonlinear,
        yardstick=standard.name,
        process=standard.process,
        best_error=standard.error,
        rows=(int(rows[0]), int(rows[-1]) + 1),
        cautions=tuple(cautions),
    )
