"""The book's recurring cast, by name. Every Gaussian channel has unit innovation variance."""

import numpy as np
from scipy import special

from .gaussian.processes import ARMA, FARIMA, VARMA
from .gaussian.solvers.filters.rational import MOST_ARMA_ORDER
from .numerics.checks import integer, real_number
from .symbolic.hidden_markov import HMM, GeneralisedHMM, markov_chain
from .symbolic.substitution import Substitution


def echo(strength: float = 0.8) -> ARMA:
    r"""The MA(1) in which each shock is heard once more. No finite window is enough for it (chapter 1).

    .. math:: x_t = e_t + \mathtt{strength}\, e_{t-1}

    >>> pg.examples.echo().autocovariance([0, 1, 2]).round(6)
    array([1.64, 0.8 , 0.  ])
    """
    return ARMA(ma=[strength])


def three_lags() -> ARMA:
    """An AR(3), for which a window of three is exact (chapter 4).

    .. math:: x_t = 0.5 x_{t-1} - 0.3 x_{t-2} + 0.2 x_{t-3} + e_t

    >>> pg.context_length(pg.examples.three_lags(), 0)
    3
    """
    return ARMA(ar=[0.5, -0.3, 0.2])


def resonance() -> ARMA:
    """An ARMA(2, 2) with complex poles and complex zeros: a spectrum with a peak and a dip (chapter 4).

    .. math:: x_t = 1.2 x_{t-1} - 0.72 x_{t-2} + e_t - 0.6 e_{t-1} + 0.58 e_{t-2}

    >>> pg.mcmillan_degree(pg.examples.resonance())
    2
    """
    return ARMA(ar=[1.2, -0.72], ma=[-0.6, 0.58])


def long_memory(d: float = 0.4) -> FARIMA:
    """Fractional noise, whose context defect falls only as d²/L (chapter 6).

    .. math:: (1 - z)^d x_t = e_t

    >>> pg.context_defect(pg.examples.long_memory(), [100, 1000]).round(5)
    array([0.0016 , 0.00016])
    """
    return FARIMA(d)


def slow_weights(exponent: float = 2.0, order: int = 10_000) -> ARMA:
    r"""An autoregression whose weights fall as the power s, the ``exponent`` (chapter 6).

    .. math:: x_t = \frac{1}{2 \zeta(s)} \sum_{n=1}^{\mathtt{order}} n^{-s} x_{t-n} + e_t

    The weights sum to less than 1/2, so it has short memory, but they decay only as a power.

    >>> pg.examples.slow_weights().ar[:2].round(3)
    array([0.304, 0.076])
    """
    power, terms = real_number("exponent", exponent, 1), integer("order", order, 1, limit=MOST_ARMA_ORDER)
    return ARMA(ar=np.arange(1, terms + 1) ** -power / (2 * special.zeta(power)))


def leader_and_follower() -> VARMA:
    r"""A two-channel VAR(1) whose second channel leads the first, so that time has a direction (chapter 9).

    .. math:: x_t = \begin{pmatrix} 0.5 & 0.8 \\ 0 & 0.3 \end{pmatrix} x_{t-1} + e_t

    >>> pg.examples.leader_and_follower().autocovariance(1).round(2).tolist()
    [[1.55, 1.03], [0.09, 0.33]]
    """
    return VARMA(ar=[[[0.5, 0.8], [0.0, 0.3]]], cov=np.eye(2))


def crosstalk() -> VARMA:
    """A two-channel VARMA(2, 2) with correlated shocks that echo across channels (chapter 9).

    It needs four states.

    >>> pg.mcmillan_degree(pg.examples.crosstalk())
    4
    """
    return VARMA(
        ar=[[[0.6, 0.3], [-0.1, 0.4]], [[-0.2, 0.0], [0.1, 0.1]]],
        ma=[[[0.5, -0.5], [0.2, 0.3]], [[0.1, 0.2], [-0.3, 0.4]]],
        cov=[[1.0, 0.4], [0.4, 1.0]],
    )


def season(period: int = 4, strength: float = 0.9) -> ARMA:
    r"""An autoregression that looks back exactly one period, so shorter windows are worthless (chapter 12).

    .. math:: x_t = \mathtt{strength}\, x_{t - \mathtt{period}} + e_t

    >>> pg.context_defect(pg.examples.season(), [0, 3, 4]).round(3)
    array([4.263, 4.263, 0.   ])
    """
    lag = integer("period", period, 1, limit=MOST_ARMA_ORDER)
    return ARMA(ar=np.append(np.zeros(lag - 1), strength))


def _chance(name: str, value: float) -> float:
    return real_number(name, value, 0, 1)


def golden_mean(p: float = 0.5) -> HMM:
    """No two zeros in a row (chapter 16).

    After a 1, another follows with probability p. One symbol is enough.

    >>> pg.examples.golden_mean().word_probability("00")
    0.0
    """
    return HMM(np.array([[[0, 1 - _chance("p", p)], [0, 0]], [[p, 0], [1, 0]]]))


def even(p: float = 0.5) -> HMM:
    """Ones come in pairs, and between pairs a 0 has probability p (chapter 16).

    Two states, but no window is enough.

    >>> pg.examples.even().word_probability("010")
    0.0
    """
    return HMM(np.array([[[_chance("p", p), 0], [0, 0]], [[0, 1 - p], [1, 0]]]))


def third_order_chain() -> HMM:
    """A Markov chain of order 3, with eight predictive states (chapter 20).

    >>> pg.context_length(pg.examples.third_order_chain(), 0)
    3
    """
    ones = np.reshape([0.1, 0.7, 0.4, 0.9, 0.8, 0.2, 0.6, 0.3], (2, 2, 2))
    return markov_chain(np.stack([1 - ones, ones], axis=-1))


def parity_check() -> HMM:
    """Two fair bits, then their sum modulo 2, over and over (chapter 22).

    Any two of its symbols are independent.

    >>> pg.examples.parity_check().words(2).masses.round(6)
    array([0.25, 0.25, 0.25, 0.25])
    """
    transitions = np.zeros((2, 5, 5))
    for symbol in (0, 1):
        transitions[symbol, [0, 1, 2], [1 + symbol, 3 + symbol, 4 - symbol]] = 0.5
        transitions[symbol, 3 + symbol, 0] = 1
    return HMM(transitions)


def simple_nonunifilar_source(p: float = 0.5, q: float = 0.5) -> HMM:
    """Two hidden states, but infinitely many predictive ones (chapter 20).

    The time since the last 0 keeps mattering.

    >>> len(pg.mixed_states(pg.examples.simple_nonunifilar_source(), 10).beliefs)
    11
    """
    return HMM(np.array([[[0, 0], [_chance("q", q), 0]], [[1 - _chance("p", p), p], [0, 1 - q]]]))


def _noisy_labels(states: int, move: float, accuracy: float) -> HMM:
    same = np.eye(states)
    chain = same * (1 - states * real_number("move", move, 0, 1 / (states - 1))) + move
    labels = same * _chance("accuracy", accuracy) + (1 - same) * (1 - accuracy) / (states - 1)
    return HMM(chain * labels[:, None, :])


def mess3(move: float = 0.15, accuracy: float = 0.6) -> HMM:
    """Three states seen through noisy labels. Its beliefs form a fractal (chapter 20).

    It moves to each other state with probability ``move``, and then names its state with ``accuracy``.

    >>> len(pg.mixed_states(pg.examples.mess3(), 4).beliefs)
    81
    """
    return _noisy_labels(3, move, accuracy)


def noisy_flip(move: float = 0.1, accuracy: float = 0.8) -> HMM:
    """The two-state version of :func:`mess3` (chapter 17).

    >>> pg.beliefs(pg.examples.noisy_flip(), "0").round(6)
    array([[0.8, 0.2]])
    """
    return _noisy_labels(2, move, accuracy)


def probability_clock(angle: float = 1.0, fading: float = 0.8) -> GeneralisedHMM:
    """A run of n zeros has probability in proportion to ``fading**n * (1 - cos(n * angle))`` (chapter 20).

    Three dimensions describe it, but if ``angle / π`` is irrational no finite hidden Markov model does.

    >>> pg.word_rank(pg.examples.probability_clock(), 6, 6)
    3
    """
    cos, sin = np.cos(real_number("angle", angle, 0, np.pi)), np.sin(angle)
    zero = _chance("fading", fading) * np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]])
    restart, leave = np.array([1, 1, 0]), np.array([1, -1, 0])
    return GeneralisedHMM(
        [zero, np.outer(leave, restart) / (restart @ np.linalg.solve(np.eye(3) - zero, leave))]
    )


def thue_morse() -> Substitution:
    """0 becomes 01 and 1 becomes 10. The whole past fixes the future, and no window does (chapter 20).

    >>> pg.examples.thue_morse().word_probability("000")
    0.0
    """
    return Substitution({"0": "01", "1": "10"})


def period_doubling() -> Substitution:
    """0 becomes 11 and 1 becomes 10 (chapter 20).

    It is the logistic map at the edge of chaos, with 1 for the right half.

    >>> pg.examples.period_doubling().words(1).masses.round(4)
    array([0.3333, 0.6667])
    """
    return Substitution({"0": "11", "1": "10"})
