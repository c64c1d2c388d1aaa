"""What a linear predictor loses, and the predictor of each size that loses least (chapters 7 and 10)."""

from ..numerics.checks import integer, within_limit
from ..numerics.series import MOST_TERMS
from ..numerics.statespace import MOST_PREDICTOR_STATES
from .predictor import Predictor, matching, truncated_ar_predictor
from .processes import GaussianProcess, gaussian
from .solvers.frequency_domain import forecast_defect, least_squares_readout, projection_defect
from .solvers.search import MOST_SEARCHED_STATES, state_search


def innovation_defect(process: GaussianProcess, predictor: Predictor) -> float:
    r"""The predictor's mean squared error, less that of the full-past predictor (chapters 7 and 10).

    .. math:: \mathcal{E}_{\mathrm{inn}} = \int |R - P|^2\, w \, \frac{d\theta}{2\pi}

    The residual is formed before it is squared, so a tiny defect keeps its digits: the error is about
    1e-15 of the geometric mean of the defect and the variance. :func:`direct.innovation_defect` computes it
    in the time domain.

    >>> round(pg.innovation_defect(pg.ARMA(ar=[0.6]), pg.Predictor(0, 1, 1)), 6)
    0.25
    """
    return forecast_defect(gaussian(process).filter, matching(process, predictor).realization)


def state_defect(process: GaussianProcess, predictor: Predictor) -> float:
    r"""What the predictor's state loses under the best readout, whatever its own C (chapters 2 and 7).

    .. math:: \mathcal{E}_{\mathrm{state}} = E\,\|m^\star_t - E[x_{t+1} \mid s_t]\|^2

    States may be nearly dependent. One that the input never reaches adds nothing.
    :func:`direct.state_defect` computes it in the time domain.

    >>> round(pg.state_defect(pg.ARMA(ma=[0.5]), pg.Predictor(0, 1, 1)), 6)
    0.05
    """
    return projection_defect(gaussian(process).filter, matching(process, predictor).A, predictor.B)


def best_readout(process: GaussianProcess, predictor: Predictor) -> Predictor:
    r"""The same state with the best C, so that its innovation defect is its state defect (chapter 7).

    .. math:: C = E[x_{t+1} s_t^T]\, E[s_t s_t^T]^{-1}

    If the states are dependent to within rounding, the C that attains the state defect is too large
    for float64, and this is the best among those that are not. :func:`direct.best_readout` makes the same
    regression in the time domain.

    >>> pg.best_readout(pg.ARMA(ma=[0.5]), pg.Predictor(0, 1, 1)).C.round(6)
    array([[0.4]])
    """
    readout = least_squares_readout(gaussian(process).filter, matching(process, predictor).A, predictor.B)
    return Predictor(predictor.A, predictor.B, readout)


def exact_predictor(process: GaussianProcess, dim: int) -> Predictor | None:
    """The full-past predictor itself, if it is stable and needs at most ``dim`` states."""
    system, memory, most = process.filter.realization, process.filter.memory, min(dim, MOST_PREDICTOR_STATES)
    if system is not None and len(system.A) <= dim and memory.ar_terms <= MOST_TERMS:
        return Predictor(*system)
    if memory.markov_order is not None and memory.markov_order * process.channels <= most:
        return truncated_ar_predictor(process, memory.markov_order)
    return None


def best_predictor(process: GaussianProcess, dim: int) -> Predictor:
    r"""The predictor with at most ``dim`` states whose innovation defect is the least that can be found.

    .. math:: \mathcal{E}^\star_r = \inf_{A, B, C} \int |R - P|^2\, w \, \frac{d\theta}{2\pi}

    From the McMillan degree on it is the full-past predictor itself. Below that, up to 48 states, it
    is the best of several local searches in each dimension (chapter 7), and never worse than the
    window, the balanced truncation or its own result with fewer states. :func:`state_bounds` says how
    far from the optimum it can be. The search is deterministic, and a process remembers it.
    :func:`direct.best_predictor` makes one plain search for the same minimum.

    >>> round(pg.innovation_defect(pg.FARIMA(0.4), pg.best_predictor(pg.FARIMA(0.4), 2)), 5)
    0.00384
    """
    dim = integer("dim", dim)
    if exact := exact_predictor(gaussian(process), dim):
        return exact
    within_limit("Short of the McMillan degree, dim", dim, MOST_SEARCHED_STATES)
    return Predictor(*state_search(process.filter).best(dim))
