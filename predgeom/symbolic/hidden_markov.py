"""Processes whose word probabilities are products of matrices: hidden Markov models (chapter 20).

With signed entries allowed, they are the observable operator models of Jaeger (2000).
"""

from bisect import bisect
from collections.abc import Hashable, Sequence
from dataclasses import field

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csgraph

from ..numerics.arrays import Floats, Integers
from ..numerics.checks import finite_array, within_limit
from ..process import DEFAULT_ACCURACY, Accuracy, LossName
from .processes import SymbolicProcess
from .solvers.filtering import belief_after, forward_pass
from .solvers.operators import Operators, table_rank
from .solvers.window_routes import window_routes
from .words import Alphabet, Futures

# The stationary law of a larger model takes more than a second.
MOST_MACHINE_STATES = 1024
# Probabilities may miss a sum of 1 by this much, as float32 numbers and six printed decimals do.
_SUM_TOLERANCE = 1e-5


class GeneralisedHMM(SymbolicProcess, init=False):
    r"""A process given by matrices whose entries may be negative.

    .. math:: P(x_1 \dots x_n) = \pi T^{x_1} \cdots T^{x_n} \mathbf{1}

    The row π and the column **1** are the fixed vectors of the sum of the matrices, so any change of
    basis is allowed (chapter 20). No finite test can show that every word's probability is
    non-negative. Short words are tested at once, and longer ones when they are met.

    Parameters
    ----------
    transitions
        One square matrix for each symbol.
    alphabet
        The symbols' names; by default 0, 1, 2, ...

    Examples
    --------
    >>> basis = np.array([[1, 2], [0, -1]])
    >>> twin = pg.GeneralisedHMM(basis @ pg.examples.even().transitions @ np.linalg.inv(basis))
    >>> round(twin.word_probability("0110"), 6)
    0.083333
    """

    transitions: Floats
    _alphabet: Alphabet = field(repr=False)
    operators: Operators = field(repr=False)

    def __init__(self, transitions: ArrayLike, alphabet: Sequence[Hashable] | None = None) -> None:
        matrices = finite_array("transitions", transitions)
        if matrices.ndim != 3 or matrices.shape[1] != matrices.shape[2] or not matrices.size:
            raise ValueError(f"transitions must have shape (symbols, states, states), not {matrices.shape}.")
        within_limit("The number of states", matrices.shape[1], MOST_MACHINE_STATES)
        names = tuple(range(len(matrices)) if alphabet is None else alphabet)
        if len({str(name) for name in names}) != len(matrices) or len(names) != len(matrices):
            raise ValueError(f"alphabet must name the {len(matrices)} symbols once each, but is {names}.")
        operators = self._normalised(matrices)
        self._store(transitions=operators.matrices, _alphabet=names, operators=operators)

    @staticmethod
    def _normalised(matrices: Floats) -> Operators:
        eigenvalues = np.linalg.eigvals(matrices.sum(axis=0))
        if 1e-10 < abs((nearest := eigenvalues[np.abs(eigenvalues - 1).argmin()].real) - 1) < _SUM_TOLERANCE:
            matrices = matrices / nearest
        left, sizes, right = np.linalg.svd(matrices.sum(axis=0) - np.eye(matrices.shape[1]))
        fixed = np.count_nonzero(sizes < 1e-10 * max(sizes[0], 1))
        if fixed != 1 or abs(left[:, -1] @ right[-1]) < 1e-10:
            raise ValueError(
                "The matrices must add up to one with the eigenvalue 1, once only, or there is no unique "
                f"stationary law; it has it {fixed} times."
            )
        operators = Operators(matrices, left[:, -1] / (left[:, -1] @ right[-1]), right[-1])
        # Following some short words refuses most matrices that give a negative probability.
        beliefs = operators.start[None]
        for _ in range(64):
            beliefs = operators.children(beliefs[:256])[0]
        return operators

    @property
    def alphabet(self) -> Alphabet:
        """The symbols, in the order of ``transitions``."""
        return self._alphabet

    @property
    def stationary(self) -> Floats:
        """The row π: the belief of someone who has seen nothing.

        >>> pg.examples.even().stationary.round(4)
        array([0.6667, 0.3333])
        """
        return self.operators.start.copy()

    def probability_after(self, word: Integers, past: Integers) -> float:
        return float(forward_pass(self.operators, word, belief_after(self.operators, past))[1].prod())

    def futures_after(self, pasts: list[Integers], length: int) -> Futures:
        starts = np.array([belief_after(self.operators, past) for past in pasts])
        return Futures(starts, lambda _: list(self.transitions), self.operators.ones)

    def window_defects(
        self, lengths: Integers, loss: LossName, accuracy: Accuracy = DEFAULT_ACCURACY
    ) -> Floats:
        return window_routes(self.operators, loss).defects(lengths, accuracy)

    @property
    def defect_floor(self) -> float:
        """Context defects below this may be reported as zero."""
        return window_routes(self.operators, "squared").floor

    @property
    def markov_order(self) -> int | None:
        return window_routes(self.operators, "squared").markov_order

    def table_rank(self, past_length: int, future_length: int) -> int:
        return table_rank(self.operators, past_length, future_length)

    def draw_codes(self, n: int, rng: np.random.Generator) -> Integers:
        within_limit("For a generalised model, the number of symbols to draw", n, 2**22)
        belief, codes, operators = self.operators.start, np.empty(n, np.int64), self.operators
        for t, uniform in enumerate(rng.random(n)):
            chances = operators.forecast(belief)
            codes[t] = code = np.searchsorted(chances.cumsum(), uniform * chances.sum(), "right")
            belief = belief @ operators.matrices[code] / chances[code]
        return codes


class HMM(GeneralisedHMM, init=False):
    r"""A hidden Markov model, with stationary law π (chapter 20).

    .. math:: P(x_1 \dots x_n) = \pi T^{x_1} \cdots T^{x_n} \mathbf{1}

    Parameters
    ----------
    transitions
        ``transitions[x][s][t]`` is the probability, from state s, of emitting symbol x and moving to
        state t. Over all x and t it must add up to 1, and the chain must have one stationary law.
    alphabet
        The symbols' names; by default 0, 1, 2, ...

    Examples
    --------
    >>> no_00 = pg.HMM([[[0, 0.5], [0, 0]], [[0.5, 0], [1, 0]]])
    >>> no_00.word_probability("00"), no_00.unifilar
    (0.0, True)
    """

    @staticmethod
    def _normalised(matrices: Floats) -> Operators:
        if (matrices < 0).any():
            place = np.argwhere(matrices < 0)[0].tolist()
            raise ValueError(f"transitions{place} is negative. For signed entries use GeneralisedHMM.")
        totals = matrices.sum(axis=(0, 2))
        if (np.abs(totals - 1) > _SUM_TOLERANCE).any():
            state = int(np.argmax(np.abs(totals - 1)))
            raise ValueError(
                f"From state {state}, the probabilities over all symbols and next states sum to "
                f"{totals[state]:.10g}, and not to 1. The order is transitions[symbol][from][to]."
            )
        matrices = matrices / totals[:, None]
        chain = matrices.sum(axis=0)
        classes = _closed_classes(chain > 0)
        if len(classes) > 1:
            raise ValueError(
                f"The chain has no unique stationary law: it never leaves the states {classes[0].tolist()}, "
                f"nor the states {classes[1].tolist()}. Keep one group, or link them."
            )
        # Summing the rates out of each state, rather than subtracting from 1, keeps rare moves accurate.
        rates = chain[np.ix_(classes[0], classes[0])] * (1 - np.eye(len(classes[0])))
        balance = (rates - np.diag(rates.sum(axis=1))).T
        start = np.zeros(len(chain))
        start[classes[0]] = np.append(1, np.linalg.solve(balance[1:, 1:], -balance[1:, 0]))
        return Operators(matrices, start / start.sum(), np.ones(len(chain)))

    @property
    def unifilar(self) -> bool:
        """Whether the state and the symbol together fix the next state.

        >>> pg.examples.even().unifilar, pg.examples.mess3().unifilar
        (True, False)
        """
        return self.operators.unifilar

    def draw_codes(self, n: int, rng: np.random.Generator) -> Integers:
        # Edges are numbered state by state, and a uniform number picks one by the state's thresholds.
        source, symbol, target = np.nonzero(self.transitions.transpose(1, 0, 2))
        firsts = np.searchsorted(source, np.arange(len(self.stationary) + 1))
        thresholds = [
            part.cumsum()[:-1].tolist()
            for part in np.split(self.transitions[symbol, source, target], firsts[1:-1])
        ]
        # The chain is followed from edge to edge, in a list comprehension, which is Python's quickest loop.
        first, cuts = firsts[target].tolist(), [thresholds[state] for state in target]
        edge = int(np.argmax(target == rng.choice(len(self.stationary), p=self.stationary)))
        edges = np.empty(n, np.int64)
        for part in np.array_split(edges, -(-n // 2**14)):
            part[:] = [edge := first[edge] + bisect(cuts[edge], u) for u in rng.random(len(part)).tolist()]
        return symbol[edges]


def _closed_classes(links: np.ndarray) -> list[Integers]:
    """The groups of states that reach each other and no others."""
    count, labels = csgraph.connected_components(links, connection="strong")
    source, target = np.nonzero(links)
    leaky = set(labels[source[labels[source] != labels[target]]].tolist())
    return [np.flatnonzero(labels == label) for label in range(count) if label not in leaky]


def markov_chain(table: ArrayLike, alphabet: Sequence[Hashable] | None = None) -> HMM:
    """The Markov chain of order R, as a hidden Markov model whose state is the last R symbols (chapter 20).

    ``table`` has R + 1 axes, oldest symbol first: ``table[a][b][c]`` is the probability of c after a b.

    >>> pg.context_length(pg.markov_chain([[0.9, 0.1], [0.2, 0.8]]), 0)
    1
    """
    chances = finite_array("table", table)
    if not chances.size or len(set(chances.shape)) != 1:
        raise ValueError(
            f"table must have one axis of the alphabet's size for each symbol, not {chances.shape}."
        )
    symbols = len(chances)
    rows = chances.reshape(-1, symbols)
    within_limit("The number of contexts", len(rows), MOST_MACHINE_STATES)
    if (wrong := np.abs(rows.sum(axis=1) - 1) > _SUM_TOLERANCE).any():
        context = [int(k) for k in np.unravel_index(np.argmax(wrong), chances.shape[:-1])]
        raise ValueError(f"table{context} sums to {rows[wrong][0].sum():.10g}, and not to 1.")
    state, symbol = np.indices(rows.shape)
    transitions = np.zeros((symbols, len(rows), len(rows)))
    transitions[symbol, state, (state * symbols + symbol) % len(rows)] = rows
    return HMM(transitions, alphabet)
