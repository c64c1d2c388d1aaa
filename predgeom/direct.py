"""The book's main quantities, computed straight from their definitions. Read this file first.

Each function has the name of the fast function that it explains, and the tests hold the two together. These
versions are slow, cut infinite sums at a fixed length, and lose the digits of a tiny defect. They also do
not check their arguments. Here q is the number of channels, and every value of a process is a q x q matrix.
"""

from collections.abc import Hashable, Iterable
from itertools import product

import numpy as np
from scipy import linalg, optimize

from .gaussian.predictor import Predictor
from .gaussian.processes import GaussianProcess
from .gaussian.spectra import ar_weights, ma_weights
from .numerics.arrays import Floats
from .symbolic.hidden_markov import HMM


def _autocovariances(process: GaussianProcess, last: int) -> Floats:
    """Γ(0), ..., Γ(last)."""
    return np.reshape(process.autocovariance(range(last + 1)), (-1, process.channels, process.channels))


def best_window(gamma: Floats, length: int) -> tuple[Floats, Floats]:
    """The best weights on the last ``length`` values, and their error covariance (chapters 4 and 9).

    They solve the normal equations of the regression of the next value on the window. ``gamma`` holds the
    autocovariances from lag 0 on, with shape (lags, q, q). The weights stand side by side, latest first.

    >>> pg.direct.best_window(np.reshape([2.0, 1.0], (2, 1, 1)), 1)
    (array([[0.5]]), array([[1.5]]))
    """
    q, lags = gamma.shape[1], range(length + 1)
    # The covariance matrix of the next value, followed by the window.
    joint = np.block([[gamma[j - i] if j >= i else gamma[i - j].T for j in lags] for i in lags])
    weights = np.linalg.solve(joint[q:, q:], joint[q:, :q]).T
    return weights, joint[:q, :q] - weights @ joint[q:, :q]


def context_defect(process: GaussianProcess, length: int) -> float:
    """The best window's error, less the error of the whole past (chapter 4).

    >>> round(pg.direct.context_defect(pg.ARMA(ma=[1.0]), 9), 6)
    0.1
    """
    _, error = best_window(_autocovariances(process, length), length)
    return float(np.trace(error - process.innovation_variance))


def pacf(process: GaussianProcess, lag: int) -> Floats:
    """The correlation of two values ``lag`` apart, given the values between them (chapters 5 and 9).

    >>> pg.direct.pacf(pg.ARMA(ma=[0.5]), 1)
    array([[0.4]])
    """
    gamma = _autocovariances(process, lag)
    last_weight = best_window(gamma, lag)[0][:, -process.channels :]
    # The errors in guessing each of the two values from those between. Transposing Γ reverses time.
    forward, backward = best_window(gamma, lag - 1)[1], best_window(gamma.mT, lag - 1)[1]
    return np.asarray(np.linalg.solve(linalg.sqrtm(forward), last_weight @ linalg.sqrtm(backward)), float)


def _responses(process: GaussianProcess, A: Floats, B: Floats, terms: int) -> tuple[Floats, Floats]:
    """The state and the full-past forecast, as rows of weights on the last ``terms`` innovations.

    The innovations are scaled to have unit variance, so a mean square is a sum of squared weights.
    """
    root = np.linalg.cholesky(np.atleast_2d(process.innovation_variance))
    # x[t] is the sum over k of weights[k] times the innovation at t - k.
    weights = np.reshape(ma_weights(process, range(terms + 1)), (-1, *root.shape)) @ root
    state, states = np.zeros(B.shape), []
    for weight in weights[:-1]:
        state = A @ state + B @ weight
        states.append(state)
    # The full-past forecast of x[t + 1] is all of it but its own innovation.
    return np.hstack(states), np.hstack(list(weights[1:]))


def innovation_defect(process: GaussianProcess, predictor: Predictor, terms: int = 1000) -> float:
    """The mean squared difference between the predictor's forecast and the full-past one (chapter 7).

    >>> round(pg.direct.innovation_defect(pg.ARMA(ar=[0.6]), pg.Predictor(0, 1, 1)), 6)
    0.25
    """
    states, ideal = _responses(process, predictor.A, predictor.B, terms)
    return float(np.sum((ideal - predictor.C @ states) ** 2))


def best_readout(process: GaussianProcess, predictor: Predictor, terms: int = 1000) -> Predictor:
    """The same state, with C from the regression of the full-past forecast on it (chapter 7).

    >>> pg.direct.best_readout(pg.ARMA(ma=[0.5]), pg.Predictor(0, 1, 1)).C.round(6)
    array([[0.4]])
    """
    states, ideal = _responses(process, predictor.A, predictor.B, terms)
    return Predictor(predictor.A, predictor.B, np.linalg.lstsq(states.T, ideal.T)[0].T)


def state_defect(process: GaussianProcess, predictor: Predictor, terms: int = 1000) -> float:
    """The innovation defect of the predictor's state with the best readout (chapter 7).

    >>> round(pg.direct.state_defect(pg.ARMA(ma=[0.5]), pg.Predictor(0, 1, 1)), 6)
    0.05
    """
    return innovation_defect(process, best_readout(process, predictor, terms), terms)


def best_predictor(process: GaussianProcess, dim: int, terms: int = 200) -> Predictor:
    """One local search over A and B for the least state defect. It starts from real poles (chapter 7).

    >>> pg.direct.best_predictor(pg.ARMA(ma=[0.5]), 1).poles.real.round(3)
    array([-0.5])
    """

    def state(unknowns: Floats) -> Predictor:
        A, B = np.hsplit(unknowns.reshape(dim, -1), [dim])
        # Dividing A by more than its norm keeps every pole inside the unit circle.
        return Predictor(A / np.hypot(1, np.linalg.norm(A, 2)), B, np.zeros(B.T.shape))

    def defect(unknowns: Floats) -> float:
        return state_defect(process, state(unknowns), terms)

    start = np.hstack([np.diag(np.linspace(0, 1, dim)), np.ones((dim, process.channels))]).ravel()
    found = optimize.minimize(defect, start, tol=1e-9)
    return best_readout(process, state(found.x), terms)


def hankel_singular_values(process: GaussianProcess, count: int, size: int = 200) -> Floats:
    """Those of the matrix whose block (i, j) is the full-past weight on lag i + j - 1 (chapter 10).

    >>> pg.direct.hankel_singular_values(pg.ARMA(ma=[0.5]), 2).round(6)
    array([0.666667, 0.      ])
    """
    weights = -np.reshape(ar_weights(process, range(2 * size)), (-1, process.channels, process.channels))
    lags = range(1, size + 1)
    hankel = np.block([[weights[i + j - 1] for j in lags] for i in lags])
    return np.asarray(np.linalg.svd(hankel, compute_uv=False)[:count], float)


def word_probability(hmm: HMM, word: Iterable[Hashable]) -> float:
    """The stationary law times each symbol's matrix in turn, summed over the last state (chapter 20).

    >>> round(pg.direct.word_probability(pg.examples.even(), [0, 1, 1, 0]), 6)
    0.083333
    """
    row = hmm.stationary
    for symbol in word:
        row = row @ hmm.transitions[hmm.alphabet.index(symbol)]
    return float(row.sum())


def beliefs(hmm: HMM, symbols: Iterable[Hashable]) -> Floats:
    """The law of the hidden state after each symbol, by Bayes' rule (chapter 20).

    >>> pg.direct.beliefs(pg.examples.even(), [1, 0])
    array([[0.5, 0.5],
           [1. , 0. ]])
    """
    rows = [hmm.stationary]
    for symbol in symbols:
        joint = rows[-1] @ hmm.transitions[hmm.alphabet.index(symbol)]
        rows.append(joint / joint.sum())
    return np.array(rows[1:])


def symbol_defect(hmm: HMM, length: int, past: int = 10) -> float:
    """The mean squared gap between the forecasts from ``length`` symbols and from ``past`` (chapter 20).

    >>> round(pg.direct.symbol_defect(pg.examples.golden_mean(), 0), 6)
    0.111111
    """

    def forecast(word: tuple[Hashable, ...]) -> Floats:
        continued = np.array([word_probability(hmm, (*word, x)) for x in hmm.alphabet])
        return continued / word_probability(hmm, word)

    total = 0.0
    for word in product(hmm.alphabet, repeat=past):
        if probability := word_probability(hmm, word):
            total += probability * np.sum((forecast(word) - forecast(word[past - length :])) ** 2)
    return float(total)
