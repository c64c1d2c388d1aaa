"""What the best linear state of each size loses, as far as a search that is worth its time can tell."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from ....gaussian.bounds.lower import phase_bound, section_bound
from ....gaussian.defects import best_predictor, exact_predictor, innovation_defect
from ....gaussian.predictor import Predictor, window_predictor
from ....gaussian.processes import GaussianProcess
from ....gaussian.solvers import descent
from ....gaussian.solvers.filters.rational import MOST_ARMA_STATES
from ....gaussian.solvers.frequency_domain import Problem, spectrum_rule
from ....gaussian.solvers.hankel_operator import balanced_start
from ....numerics.arrays import Floats, trace
from ....numerics.circle import product, real_rows
from ....numerics.statespace import MOST_PREDICTOR_STATES
from ....process import context_defect
from ...progress import progress
from .curves import Curve, Ensemble, banded
from .model import HIGH_ORDER, Model, symbols

_FEWEST_SEARCHED, _MOST_BALANCED = 4, 256
# The bounds and the search take seconds for an autoregression with more coefficients than this in a row.
_LONGEST_SEARCHED = 400
# A search takes time as the quadrature's nodes times (states times channels)². Sharp peaks need many nodes.
# This much work for each channel takes about three seconds.
_SEARCH_WORK = 360_000


def is_searchable(model: Model) -> bool:
    """Whether the package's bounds and search are quick on this model."""
    size = model.order * len(model.cov)
    return size <= HIGH_ORDER or (model.is_autoregression and size * len(model.cov) <= _LONGEST_SEARCHED)


def most_searched(process: GaussianProcess) -> int:
    """The largest state that is searched for. Each channel makes a search slower."""
    return min(16, 64 // process.channels)


def _proved(process: GaussianProcess, dims: ArrayLike) -> Floats:
    """What any state of these sizes must lose, by the bounds that are quick."""
    # The phase of many channels needs a second spectral factor, which can take minutes if peaks are sharp.
    by_phase = phase_bound(process, dims).lower if process.channels == 1 and process.filter.backward else 0
    return np.maximum(section_bound(process, dims).lower, by_phase)


def _searched(process: GaussianProcess, goal: float) -> Iterator[float]:
    """The best defects found with 0, 1, 2, ... states, until ``goal`` is seen to be out of reach."""
    most, defects = most_searched(process), []
    for dim in progress(range(most + 1), "Searching states"):
        defects.append(innovation_defect(process, best_predictor(process, dim)))
        yield defects[-1]
        if dim >= _FEWEST_SEARCHED and defects[-1] > goal:
            too_slow = defects[-1] - goal > (most - dim) * (defects[-3] - defects[-1])
            if too_slow or _proved(process, most) > goal:
                return


def _beyond_the_search(process: GaussianProcess, dim: int, reached: int, found: float) -> float:
    """An estimate for ``dim`` states, when the search ended at ``reached`` with the defect ``found``.

    Over a season the root mean square error falls nearly in a line, so chords to the windows and to the
    exact predictor follow it. A curve that falls faster is followed by the balanced truncation.
    """
    q, noise = process.channels, float(trace(process.filter.cov))
    lengths = range(dim // q, max(dim, MOST_PREDICTOR_STATES) // q + 2)
    known = {q * L: defect for L, defect in zip(lengths, context_defect(process, lengths), strict=True)}
    if exact := exact_predictor(process, MOST_PREDICTOR_STATES):
        known[exact.dim] = 0.0
    least = found
    for size, defect in known.items():
        if size > reached:
            error = np.interp(dim, [reached, size], np.sqrt(noise + np.array([found, defect])))
            least = min(least, defect if size <= dim else float(error**2 - noise))
    if least > 0 and dim <= _MOST_BALANCED:
        for state in balanced_start(process.filter, dim):
            fit = descent.Fit.of(Problem(process.filter), *state)
            least = min(least, fit.defect) if fit else least
    return float(least)


def least_defect(process: GaussianProcess, dim: int, negligible: float) -> float:
    """What the best state of this size loses, to within ``negligible``. Past the search, an estimate."""
    goal = np.inf if dim <= most_searched(process) else negligible
    for reached, found in enumerate(islice(_searched(process, goal), dim + 1)):
        if found <= negligible or reached == dim:
            return found
    return _beyond_the_search(process, dim, reached, found)


def _drawn_defects(ensemble: Ensemble, dim: int) -> Floats:
    """Each draw's distance from the predictors with ``dim`` states, to first order.

    One search, for the most plausible model that needs more states, serves them all: near its
    result the predictors form a plane, and the distance to a plane is a projection.
    """
    q, draws, defects = ensemble.q, ensemble.draws, np.zeros(len(ensemble.draws))
    lossy = [place for place, draw in enumerate(draws) if draw.fit.model.degree > dim]
    if len(lossy) < 0.05 * len(draws):
        return defects
    anchor = ensemble.whitened(ensemble.chosen if ensemble.chosen.model.degree > dim else draws[lossy[0]].fit)
    predictor = best_predictor(anchor, dim)
    if not (state := predictor.dim and descent.Fit.of(Problem(anchor.filter), predictor.A, predictor.B)):
        return np.full(len(defects), innovation_defect(anchor, predictor) / q)
    problem, plane = state.problem, linalg.orth(state.jacobian().T, rcond=1e-9)
    models = [ensemble.whitened_draws[place] for place in lossy]
    for place, symbol in zip(lossy, symbols(models, problem.rule.theta), strict=True):
        ideal = real_rows(product(symbol, problem.factor))
        # The readout may differ from row to row, but a move of the state changes all rows together.
        rest = (ideal - ideal @ state.span @ state.span.T).ravel()
        defects[place] = rest @ rest - np.sum((rest @ plane) ** 2)
    return defects / q


def _search(ensemble: Ensemble, tolerance: float, defect: Floats, lower: Floats, upper: Floats) -> int:
    """Lower the window's curve and band to those of the states found. Returns the last size tried."""
    q, model, dim = ensemble.q, ensemble.chosen.model, 0
    if not is_searchable(model):
        lower[1:] = 0
        return dim
    process = ensemble.whitened(ensemble.chosen)
    most = min(
        most_searched(process), int(np.sqrt(_SEARCH_WORK / (q * spectrum_rule(process.filter).theta.size)))
    )
    is_hopeless = model.order > HIGH_ORDER // 2 and _proved(process, most) > tolerance * q
    for dim, found in enumerate(() if is_hopeless else islice(_searched(process, tolerance * q), most + 1)):
        if dim:
            defect[dim] = found / q
            if dim >= max(model.degree, _FEWEST_SEARCHED):  # the band would need a long search of a rival
                break
            band = ensemble.band(defect[dim], _drawn_defects(ensemble, dim))
            lower[dim], upper[dim] = np.minimum(band, (lower[dim], upper[dim]))
        if max(upper[dim], defect[dim]) <= tolerance or dim + 1 == len(defect):
            break
    beyond = np.flatnonzero(np.minimum.accumulate(upper) > tolerance)[dim + 1 :]
    if beyond.size:
        lower[beyond] = np.minimum(lower[beyond], _proved(process, beyond) / q)
    return dim


def state_curve(ensemble: Ensemble, tolerance: float, windows: Curve) -> tuple[Curve, Predictor | None]:
    """The curve of state defects until the tolerance is surely met, and the search's answer, if any.

    A window is a state too, and so is an ARMA model's exact predictor. Beyond the search they stand in.
    """
    q = ensemble.q
    defect, lower, upper = (np.repeat(line, q) for line in (windows.defect, windows.lower, windows.upper))
    reached = _search(ensemble, tolerance, defect, lower, upper)
    if not (model := ensemble.chosen.model).is_autoregression and model.degree <= MOST_ARMA_STATES:
        degrees = [draw.model.degree for draw in ensemble.draws]
        defect[int(model.degree) :] = 0
        upper[np.arange(len(upper)) >= np.quantile(degrees, 0.95, method="higher")] = 0
    end = min(int(np.sum(np.minimum.accumulate(np.maximum(upper, defect)) > tolerance)) + 1, len(defect))
    # A state brings 2 q coefficients with it, or 2 for each channel.
    usable = int(np.argmin(defect[:end] + 2 * np.arange(end) / ensemble.rows))
    curve = banded(defect[:end], lower[:end], upper[:end], usable)
    needed = curve.crossings(tolerance)[1]
    if not 0 < needed <= reached:
        return curve, None
    return curve, best_predictor(ensemble.whitened(ensemble.chosen), needed)


def large_predictor(process: GaussianProcess, dim: int) -> Predictor | None:
    """The exact predictor or the window that stands in for a state of this size, if it can be built."""
    if dim > (MOST_PREDICTOR_STATES if process.channels == 1 else MOST_ARMA_STATES):
        return None
    return exact_predictor(process, dim) or window_predictor(process, dim // process.channels)
