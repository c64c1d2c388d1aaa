"""What an observer believes about a hidden state, and how fast old symbols stop mattering (chapter 20)."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ..numerics.arrays import UNDERFLOW, Floats, Integers, Seed, Values, at_each
from ..numerics.checks import instance_of, integer, integers, within_limit
from ..numerics.records import Estimate, Record
from .hidden_markov import HMM, GeneralisedHMM
from .solvers.filtering import beliefs_along
from .solvers.operators import MOST_BELIEF_ENTRIES, MOST_STEPS, Operators, check_synchronising, values_or_zero
from .words import Word, encoded


class MixedStates(Record):
    """The distinct ``beliefs`` that words of one length leave, one to a row, and their ``probabilities``.

    Their mean is always the stationary law (chapter 20).

    >>> found = pg.mixed_states(pg.examples.even(), 3)
    >>> (found.probabilities @ found.beliefs).round(4)
    array([0.6667, 0.3333])
    """

    beliefs: Floats
    probabilities: Floats


def _operators_of(hmm: object, kind: type[GeneralisedHMM] = GeneralisedHMM) -> Operators:
    return instance_of("hmm", hmm, kind, "a pg.HMM, such as pg.examples.mess3()").operators


def beliefs(hmm: GeneralisedHMM, symbols: Word) -> Floats:
    r"""The law of the hidden state after each symbol, one to a row (chapter 20).

    It starts from the stationary law, and the symbol x moves it by Bayes' rule:

    .. math:: b \mapsto b\, T^x / (b\, T^x \mathbf{1})

    :func:`direct.beliefs` is that rule in a plain loop.

    >>> pg.beliefs(pg.examples.even(), "110")
    array([[0.5       , 0.5       ],
           [0.66666667, 0.33333333],
           [1.        , 0.        ]])
    """
    return beliefs_along(_operators_of(hmm), encoded("symbols", symbols, hmm.alphabet))


def mixed_states(hmm: GeneralisedHMM, length: int) -> MixedStates:
    r"""The beliefs after all words w of this length (chapter 20).

    .. math:: b_w = \pi T^w / P(w)

    As the length grows they fill out the mixed-state attractor. Equal beliefs are merged, so the cost
    grows with the length only as their number does.

    >>> pg.mixed_states(pg.examples.even(), 2).probabilities.round(4)
    array([0.3333, 0.1667, 0.5   ])
    """
    operators, length = _operators_of(hmm), integer("length", length, limit=MOST_STEPS)
    found, masses = operators.start[None], np.ones(1)
    for left in range(length, 0, -1):
        within_limit("The number of beliefs, times states and steps to go,", found.size * left, 2**27)
        found, masses = operators.next_law(found, masses)
    return MixedStates(found, masses)


def _by_support(rows: Floats) -> Floats:
    """The sum of each group of rows that allow the same states."""
    bits = np.packbits(rows > 0, axis=1)
    supports, groups = np.unique(bits.view(f"V{bits.shape[1]}").ravel(), return_inverse=True)
    sums = np.zeros((len(supports), rows.shape[1]))
    np.add.at(sums, groups, rows)
    return sums


def _doubts(operators: Operators, lengths: Integers) -> Floats:
    # Doubt depends only on which states are possible, so words with the same set are pooled.
    rows, work = operators.start[None], 0
    doubts: list[float] = []
    while True:
        unsure = rows[np.count_nonzero(rows, axis=1) > 1]
        doubts.append(unsure.sum())
        # A unifilar model's state, once known, stays known.
        followed = unsure if operators.unifilar else rows
        if not followed.sum() > UNDERFLOW:
            return values_or_zero(doubts, lengths)
        if len(doubts) > lengths[-1]:
            break
        check_synchronising(len(doubts), int(lengths[-1]), doubts[-1])
        entries = followed.size * len(operators.matrices)
        within_limit("The number of sets of states, times states,", entries, MOST_BELIEF_ENTRIES)
        within_limit("The number of sets of states, times states and steps,", work := work + entries, 2**29)
        previous, rows = rows, _by_support(np.concatenate(followed @ operators.matrices))
        if np.array_equal(rows, previous):
            break
    return np.array(doubts)[np.minimum(lengths, len(doubts) - 1)]


def unsynchronised(hmm: HMM, lengths: ArrayLike) -> Values:
    r"""The probability that L symbols leave the hidden state in any doubt (chapter 20).

    .. math:: \sum_{|w| = L} P(w)\, [\max_s b_w(s) < 1]

    >>> pg.unsynchronised(pg.examples.even(), [0, 2, 4]).round(6)
    array([1.  , 0.5 , 0.25])
    """
    return at_each(partial(_doubts, _operators_of(hmm, HMM)), integers("lengths", lengths, 0))


def _norms(rows: Floats) -> Floats:
    """For short rows this is several times as quick as ``np.linalg.norm``."""
    return np.sqrt(np.einsum("is,is->i", rows, rows))


def lyapunov_exponent(hmm: GeneralisedHMM, rng: Seed = None, *, steps: int = 1000) -> Estimate:
    r"""The rate, in nats a symbol, at which a small error in the belief shrinks on typical data (chapter 20).

    .. math:: \lambda = \lim_{n \to \infty} \frac1n \log \frac{\|\delta b_n\|}{\|\delta b_0\|}

    It is minus infinity if some word erases every error. Otherwise it is the mean over 1,000 independent
    runs of ``steps`` symbols each, or fewer runs if there are more than 64 states.

    >>> pg.lyapunov_exponent(pg.examples.even(), rng=0)
    Estimate(value=-inf, error=0)
    >>> round(pg.lyapunov_exponent(pg.examples.mess3(), rng=0).value, 2)
    -0.78
    """
    operators, generator = _operators_of(hmm), np.random.default_rng(rng)
    steps = integer("steps", steps, 10, limit=10**6)
    runs = min(1000, max(2**22 // operators.matrices[0].size, 16))
    current = np.tile(operators.start, (runs, 1))
    errors = generator.standard_normal(current.shape) * (operators.signed | (operators.start > 0))
    growth = np.zeros(runs)
    for step in range(-(steps // 4), steps):  # the negative steps are a warm-up
        current, codes, chances = operators.draw_next(current, generator)
        moved = operators.advance(errors, codes)
        errors = moved - (moved @ operators.ones)[:, None] * current
        sizes = _norms(errors)
        if (sizes <= 1e-14 * _norms(moved)).any():
            return Estimate(-np.inf, 0.0)
        errors /= sizes[:, None]
        growth += np.log(sizes / chances) * (step >= 0)
    return Estimate(float(growth.mean() / steps), float(growth.std(ddof=1) / steps / np.sqrt(runs)))
