"""What the past of a process of symbols says about its future (chapters 17, 20 and 21)."""

from dataclasses import field
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from ..numerics.arrays import Floats, Integers, Values, at_each
from ..numerics.checks import integer, integers, within_limit
from ..numerics.records import Record
from .processes import ZERO_ENTROPY, SymbolicProcess, symbolic, words_after
from .solvers.losses import entropy
from .words import Word, WordLaw, encoded

# If there are no more words than this, a block entropy is summed over them directly.
_FEW_WORDS = 2**12


class PredictiveState(Record):
    """The law of the whole future after some past, as :func:`predictive_state` gives it (chapter 17).

    >>> state = pg.predictive_state(pg.examples.golden_mean(), "0")
    >>> state.next_symbol, state.word_probability("10")
    (array([0., 1.]), 0.5)
    >>> state.words(2)
    WordLaw(words=[[1, 0], [1, 1]], masses=[0.5, 0.5])
    """

    process: SymbolicProcess = field(repr=False)
    past_codes: Integers = field(repr=False)

    def __repr__(self) -> str:
        chances = ", ".join(
            f"{x}: {p:.6g}" for x, p in zip(self.process.alphabet, self.next_symbol, strict=True)
        )
        return f"PredictiveState(next symbol {chances})"

    @cached_property
    def next_symbol(self) -> Floats:
        """The probability of each symbol of the alphabet."""
        codes, masses = self.process.listed_futures(self.past_codes, 1)
        return np.bincount(codes[:, 0], masses, len(self.process.alphabet)).astype(float)

    def word_probability(self, word: Word) -> float:
        """The probability that the future begins with this word."""
        return self.process.probability_after(encoded("word", word, self.process.alphabet), self.past_codes)

    def words(self, length: int) -> WordLaw:
        """Every possible future of this length, in order, with its probability."""
        return words_after(self.process, self.past_codes, length)


def predictive_state(process: SymbolicProcess, past: Word) -> PredictiveState:
    r"""The law of the future, given that the latest symbols were ``past`` and nothing else (chapter 17).

    .. math:: \eta[u](v) = P(uv) / P(u)

    >>> pg.predictive_state(pg.examples.even(), "111")
    PredictiveState(next symbol 0: 0.25, 1: 0.75)
    """
    state = PredictiveState(symbolic(process), encoded("past", past, process.alphabet))
    _ = state.next_symbol  # refuses an impossible past now, and not at its first use
    return state


def redundancy(process: SymbolicProcess, lengths: ArrayLike) -> Values:
    r"""What symbol number ℓ of the future adds to the information shared with the past, in bits (chapter 21).

    .. math:: \operatorname{red}(\ell) = H(\ell) - H(\ell - 1) - h

    It is the context defect of a window of ℓ - 1 under log loss.

    >>> pg.redundancy(pg.examples.even(), [1, 2, 3, 4]).round(3)
    array([0.252, 0.208, 0.126, 0.104])
    """
    return at_each(partial(symbolic(process).window_defects, loss="log"), integers("lengths", lengths, 1) - 1)


def block_entropy(process: SymbolicProcess, lengths: ArrayLike) -> Values:
    r"""The entropy of a word of ℓ symbols, in bits (chapter 21).

    .. math:: H(\ell) = -\sum_{|w| = \ell} P(w) \log_2 P(w)

    >>> pg.block_entropy(pg.examples.golden_mean(), [0, 1, 2]).round(4)
    array([0.    , 0.9183, 1.585 ])
    """
    wanted = integers("lengths", lengths, 0)
    longest = int(wanted.max(initial=1))
    within_limit("The length", longest, 2**22)
    if max(len(symbolic(process).alphabet), 2) ** min(longest, 64) <= _FEW_WORDS:
        return at_each(lambda each: np.array([entropy(process.words(n).masses) for n in each]), wanted)
    # The entropy of a symbol given the L before it is that of a symbol alone, less what they tell about it.
    defects = process.window_defects(np.arange(longest), "log")
    rate = entropy(process.words(1).masses) - defects[0]
    return np.append(0, np.cumsum(defects + (rate if rate > ZERO_ENTROPY else 0)))[wanted]


def word_rank(process: SymbolicProcess, past_length: int, future_length: int) -> int:
    r"""The rank of the table :math:`[P(uv)]`, over words u and v of exactly these lengths (chapter 20).

    It is the dimension of the space that those predictions span. A direction weaker than about 1e-10
    is not counted.

    >>> pg.word_rank(pg.examples.mess3(), 4, 4)
    3
    """
    return symbolic(process).table_rank(
        integer("past_length", past_length), integer("future_length", future_length)
    )
