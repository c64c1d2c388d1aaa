"""Words, alphabets, and laws on words of one length."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..numerics.arrays import Floats, Integers
from ..numerics.checks import finite_array, refuse_masked, within_limit
from ..numerics.records import Record

Alphabet = tuple[Hashable, ...]
Word = str | Sequence[Any] | NDArray[Any]

# A list of words with this many symbols in all takes 256 MB.
MOST_WORD_ENTRIES = 2**25


def as_symbols(name: str, word: Word) -> NDArray[Any]:
    """A string, a list or an array, as an array of its symbols. Floats must be finite."""
    if isinstance(word, str):
        return np.frombuffer(word.encode("utf-32-le"), "<U1")
    refuse_masked(name, word)
    if isinstance(word, range):
        within_limit(f"The length of {name}", len(word), MOST_WORD_ENTRIES)
    try:
        array = np.asarray(list(word) if isinstance(word, bytes) else word)
    except ValueError:
        raise ValueError(f"{name} must be one sequence of symbols, or words of equal length.") from None
    if not array.ndim:
        raise TypeError(f"{name} must be a string, a list or an array of symbols, not {word!r:.60}.")
    return np.ascontiguousarray(finite_array(name, array) if array.dtype.kind in "fc" else array)


def distinct(symbols: NDArray[Any]) -> tuple[NDArray[Any], Integers]:
    """The sorted symbols that occur, and each one's place among them. Small integers need no sorting."""
    numbers = symbols.view(np.uint32) if symbols.dtype == "<U1" else symbols
    if numbers.dtype.kind in "iu" and numbers.size and numbers.min() >= 0 and numbers.max() < 2**22:
        small = numbers.astype(np.int64, copy=False)
        present = np.bincount(small) > 0
        values = np.flatnonzero(present).astype(numbers.dtype).view(symbols.dtype)
        return values, small if present.all() else (np.cumsum(present) - 1)[small]
    try:
        values, places = np.unique(symbols, return_inverse=True)
    except TypeError:
        raise ValueError(
            "The symbols are of mixed kinds, or some are missing. Make them all alike."
        ) from None
    return values, places.astype(np.int64)


def encoded(name: str, word: Word, alphabet: Alphabet) -> Integers:
    """Each symbol's place in the alphabet. The character "1" stands for the number 1, and the reverse."""
    symbols = as_symbols(name, word)
    if symbols.ndim != 1:
        raise ValueError(f"{name} must be one sequence of symbols, but has shape {symbols.shape}.")
    values, places = distinct(symbols)
    known: dict[Hashable, int] = {str(symbol): k for k, symbol in enumerate(alphabet)}
    known |= {symbol: k for k, symbol in enumerate(alphabet)}
    translation = [known.get(value, known.get(str(value), -1)) for value in values.tolist()]
    codes = places if translation == list(range(len(values))) else np.array(translation, np.int64)[places]
    if -1 in translation:
        place = int(np.argmax(codes < 0))
        raise ValueError(
            f"{name}[{place}] is {symbols.tolist()[place]!r}, which is not in the alphabet {alphabet}."
        )
    return codes


def word_numbers(codes: Integers, symbols: int, length: int) -> Integers:
    """The word at each place, read as a number whose highest digit is its oldest symbol."""
    if length == 1:
        return codes
    half = word_numbers(codes, symbols, length // 2)
    whole = half[: -(length // 2)] * symbols ** (length // 2) + half[length // 2 :]
    return np.asarray(whole[:-1] * symbols + codes[length - 1 :] if length % 2 else whole)


def word_labels(codes: Integers, length: int) -> Integers:
    """For words of any length: numbers that are equal, and ordered, just as the words at those places are."""
    if not length:
        return np.zeros(len(codes) + 1, np.int64)
    symbols = max(int(codes.max()) + 1, 2)
    covered = min(length, int(62 / np.log2(symbols)))
    labels = word_numbers(codes.astype(np.int64), symbols, covered)
    while covered < length:
        # Read a longer word as a few shorter ones, as many as fit in one number. The last may overlap.
        digits = distinct(labels)[1]
        base = max(int(digits.max()) + 1, 2)
        extra = min(length, covered * int(62 / np.log2(base))) - covered
        labels = np.zeros(len(digits) - extra, np.int64)
        for shift in [*range(0, extra, covered), extra]:
            labels = labels * base + digits[shift : shift + len(labels)]
        covered += extra
    return labels


@lru_cache(maxsize=8)
def hash_multipliers(count: int) -> Integers:
    """Fixed odd numbers. The product of a row of integers with these is a 64-bit hash of the row."""
    return np.random.default_rng(0).integers(1, 2**63, count) | 1


def slices(start: int, stop: int, step: int) -> Iterator[slice]:
    """The places from ``start`` to ``stop``, in parts that are small enough to work on."""
    return (slice(first, min(first + step, stop)) for first in range(start, stop, step))


def impossible_past(length: int) -> ValueError:
    """The error for conditioning on something that cannot happen."""
    return ValueError(f"The past has probability zero: its first {length} symbols never occur together.")


class WordLaw(Record):
    """Masses on words of one length: row k of ``words``, oldest symbol first, has ``masses[k]``.

    For real vectors, ``words`` has a third axis. An estimate's masses need not be positive or add to 1.
    A kernel turns such a law into a vector (chapter 18).

    >>> pg.examples.golden_mean().words(2)
    WordLaw(words=[[0, 1], [1, 0], [1, 1]], masses=[0.333333, 0.333333, 0.333333])
    """

    words: NDArray[Any]
    masses: Floats

    def __post_init__(self) -> None:
        words, masses = np.array(self.words), finite_array("masses", self.masses)
        if words.ndim not in (2, 3) or masses.shape != words.shape[:1]:
            raise ValueError(
                f"words must have a row for each mass, but the shapes are {words.shape}, {masses.shape}."
            )
        self._store(words=words, masses=masses)


class Futures(NamedTuple):
    """The laws of the next few symbols after some pasts, as products of matrices.

    After past i, the word x has probability ``starts[i] @ step(0)[x[0]] @ step(1)[x[1]] ... @ ones``.
    The matrices may be sparse.
    """

    starts: Floats
    step: Callable[[int], Sequence[Any]]
    ones: Floats

    def enumerate(self, length: int) -> tuple[Integers, Floats]:
        """The possible words after the first past, in order, and their probabilities."""
        rows, tree = self.starts[:1], []
        for t in range(length):
            matrices = self.step(t)
            entries = len(rows) * len(matrices) * (length + rows.shape[1])
            within_limit(
                "The number of possible words, times their length and states,", entries, MOST_WORD_ENTRIES
            )
            grown = np.stack([rows @ matrix for matrix in matrices], axis=1)
            # With entries of both signs, an impossible word has a probability at the level of rounding.
            bulk = np.stack([np.abs(rows) @ (abs(matrix) @ np.abs(self.ones)) for matrix in matrices], axis=1)
            parents, symbols = np.nonzero(grown @ self.ones > 1e-13 * bulk)
            rows = grown[parents, symbols]
            tree.append((parents, symbols))
        # Spell each word backwards, from its leaf to the root.
        words, nodes = np.empty((len(rows), length), np.int64), np.arange(len(rows))
        for t, (parents, symbols) in reversed(list(enumerate(tree))):
            words[:, t], nodes = symbols[nodes], parents[nodes]
        return words, rows @ self.ones
