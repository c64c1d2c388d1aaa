"""What every process of symbols supplies (chapter 16). Inside, a symbol is its place in the alphabet."""

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..numerics.arrays import Floats, Integers, Seed
from ..numerics.checks import MOST_ENTRIES, instance_of, integer, within_limit
from ..numerics.records import Record
from ..process import DEFAULT_ACCURACY, Accuracy, Process
from .solvers.losses import entropy
from .words import Alphabet, Futures, Word, WordLaw, encoded

MOST_FUTURE_SYMBOLS = 2**14
NO_PAST = np.zeros(0, np.int64)
# An entropy rate below this many bits is rounding.
ZERO_ENTROPY = 1e-14


class SymbolicProcess(Record, Process):
    """A stationary, ergodic process with a finite ``alphabet`` (chapter 16).

    A word is a string, a list or an array, written oldest symbol first.

    >>> process = pg.examples.thue_morse()
    >>> isinstance(process, pg.SymbolicProcess), process.alphabet
    (True, (0, 1))
    """

    @property
    @abstractmethod
    def alphabet(self) -> Alphabet:
        """The symbols, in the order that every array of probabilities uses."""

    @abstractmethod
    def probability_after(self, word: Integers, past: Integers) -> float:
        """That of the word, just after the past."""

    @abstractmethod
    def futures_after(self, pasts: list[Integers], length: int) -> Futures:
        """The laws of the next ``length`` symbols."""

    @abstractmethod
    def table_rank(self, past_length: int, future_length: int) -> int:
        """The rank of the table of word probabilities."""

    @abstractmethod
    def draw_codes(self, n: int, rng: np.random.Generator) -> Integers:
        """A stationary sample, as places in the alphabet."""

    def listed_futures(self, past: Integers, length: int) -> tuple[Integers, Floats]:
        """The possible words after the past, in order, and their probabilities."""
        return self.futures_after([past], length).enumerate(length)

    def word_probability(self, word: Word) -> float:
        """The probability that a given stretch of the sequence is this word.

        For a hidden Markov model, :func:`direct.word_probability` multiplies the matrices one by one.

        >>> round(pg.examples.even().word_probability("0110"), 6)
        0.083333
        """
        return self.probability_after(encoded("word", word, self.alphabet), NO_PAST)

    def words(self, length: int) -> WordLaw:
        """Every possible word of this length, in order, with its probability.

        >>> pg.examples.golden_mean().words(2).words.tolist()
        [[0, 1], [1, 0], [1, 1]]
        """
        return words_after(self, NO_PAST, length)

    @cached_property
    def entropy_rate(self) -> float:
        r"""The entropy of the next symbol given the whole past, in bits (chapter 21).

        .. math:: h = H(x_1 \mid x_0, x_{-1}, \dots)

        >>> round(pg.examples.even().entropy_rate, 6)
        0.666667
        """
        alone = entropy(self.words(1).masses)
        # The defect of no window is subtracted, so its error must be small beside the result too.
        accuracy = Accuracy(
            lambda _: np.full(1, 1e-6), lambda d: DEFAULT_ACCURACY.accepted(np.fmin(d, alone - d))
        )
        rate = alone - float(self.window_defects(np.zeros(1, np.int64), "log", accuracy)[0])
        return rate if rate > ZERO_ENTROPY else 0.0

    def sample(self, n: int, rng: Seed = None) -> NDArray[Any]:
        """Draw n consecutive symbols, stationary from the very first. ``rng`` is a seed or a generator.

        >>> pg.examples.even().sample(8, rng=0)
        array([0, 0, 0, 1, 1, 1, 1, 1])
        """
        n = integer("n", n, 1)
        within_limit("The number of symbols to draw", n, MOST_ENTRIES)
        return np.array(self.alphabet)[self.draw_codes(n, np.random.default_rng(rng))]


def symbolic(process: object) -> SymbolicProcess:
    """The argument, if it is a process of symbols."""
    return instance_of("process", process, SymbolicProcess, "one of symbols, such as pg.examples.even()")


def words_after(process: SymbolicProcess, past: Integers, length: int) -> WordLaw:
    """Every word of this length that can follow the past, in order, with its probability."""
    length = integer("length", length, limit=MOST_FUTURE_SYMBOLS)
    codes, masses = process.listed_futures(past, length)
    return WordLaw(np.array(process.alphabet)[codes], masses)
