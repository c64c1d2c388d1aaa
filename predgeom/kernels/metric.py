"""Distances between sequences, and the Gaussian kernel that turns laws on them into vectors (chapter 18)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from ..numerics.arrays import Floats, Values
from ..numerics.checks import finite_array, integer, real_number, within_limit
from ..numerics.records import Record
from ..symbolic.prediction import redundancy
from ..symbolic.processes import MOST_FUTURE_SYMBOLS, SymbolicProcess
from ..symbolic.words import Word, as_symbols, distinct

MOST_GRAM_ENTRIES = 2**26


def _places(length: int) -> Floats:
    return np.arange(1.0, integer("length", length, 1, limit=MOST_FUTURE_SYMBOLS) + 1)


def exponential_weights(discount: float, length: int) -> Floats:
    r"""The paper's weights :math:`\gamma^t`, for t = 1..length (chapter 18).

    >>> pg.exponential_weights(0.5, 3)
    array([0.5  , 0.25 , 0.125])
    """
    return real_number("discount", discount, 0, 1) ** _places(length)


def power_law_weights(exponent: float, length: int) -> Floats:
    r"""The weights :math:`t^{-s}`, whose squares have a finite sum if s > 1/2 (chapter 21).

    >>> pg.power_law_weights(1, 2)
    array([1. , 0.5])
    """
    return _places(length) ** -real_number("exponent", exponent, 0.5)


def redundancy_weights(process: SymbolicProcess, length: int) -> Floats:
    r"""Weights equal to the process's :func:`redundancy`, and so zero beyond a Markov order (chapter 21).

    .. math:: w_t = \operatorname{red}(t), \quad t = 1, \dots, \mathtt{length}

    >>> pg.redundancy_weights(pg.examples.golden_mean(), 2).round(3)
    array([0.252, 0.   ])
    """
    return redundancy(process, _places(length))


def _stack(name: str, words: Any) -> tuple[NDArray[Any], bool]:
    """An array of words, and whether a single word was given. One word of vectors needs a list round it."""
    if isinstance(words, list | tuple) and words and all(isinstance(word, str) for word in words):
        words = [list(word) for word in words] if max(map(len, words)) > 1 else words
    array = as_symbols(name, words)
    if array.ndim > 3:
        raise ValueError(f"{name} must have shape (words, length) or (words, length, q), not {array.shape}.")
    return (array[None], True) if array.ndim == 1 else (array, False)


class SequenceKernel(Record):
    r"""The kernel :math:`k(x, y) = \exp(-D(x, y)^2 / \mathtt{width}^2)` on words of ``len(weights)`` symbols.

    .. math:: D(x, y)^2 = \sum_t \mathtt{weights}_t^2\, \|x_t - y_t\|^2

    Words of floats are real numbers, or with a third axis real vectors. Any others are symbols, for
    which a mismatch counts 1. Longer words are cut to the weights' length. That is the same as giving
    them all one fixed tail, which changes no inner product (chapter 18).

    Examples
    --------
    >>> kernel = pg.SequenceKernel(pg.exponential_weights(0.5, 2), width=1)
    >>> print(kernel.distance("01", "11"), kernel("01", "11").round(4))
    0.5 0.7788
    """

    weights: Floats
    width: float = 1.0

    def __post_init__(self) -> None:
        weights = finite_array("weights", self.weights)
        if weights.ndim != 1 or not len(weights) or (weights < 0).any():
            raise ValueError("weights must be a list with one number for each place, none of them negative.")
        self._store(weights=weights, width=real_number("width", self.width, 0))

    def _cut(self, words: NDArray[Any]) -> NDArray[Any]:
        if words.shape[1] < len(self.weights):
            raise ValueError(
                f"The words have {words.shape[1]} symbols, but the kernel has {len(self.weights)} weights."
            )
        return words[:, : len(self.weights)]

    def squared_distances(self, left: NDArray[Any], right: NDArray[Any]) -> Floats:
        """D² between each row of one array of words and each row of another."""
        left, right = self._cut(left), self._cut(right)
        within_limit("The number of pairs of words", len(left) * len(right), MOST_GRAM_ENTRIES)
        real = [words.dtype.kind == "f" for words in (left, right)]
        if left.shape[2:] != right.shape[2:] or (any(real) and "U" in (left.dtype.kind, right.dtype.kind)):
            raise ValueError(
                "The two sets of words must be of one kind: symbols, numbers or vectors of one size."
            )
        if any(real):
            scale = self.weights.reshape(-1, *[1] * (left.ndim - 2))
            first, second = ((words * scale).reshape(len(words), -1) for words in (left, right))
            return cdist(first, second, "sqeuclidean")
        codes = distinct(np.concatenate([left, right]).ravel())[1].reshape(-1, len(self.weights))
        squares = self.weights**2
        if not squares.any():
            return np.zeros((len(left), len(right)))
        return cdist(codes[: len(left)], codes[len(left) :], "hamming", w=squares) * squares.sum()

    def _between(self, first: Word, second: Word) -> Values:
        left, one_left = _stack("The first words", first)
        right, one_right = _stack("The second words", second)
        return self.squared_distances(left, right)[
            0 if one_left else slice(None), 0 if one_right else slice(None)
        ]

    def distance(self, first: Word, second: Word) -> Values:
        """D between two words, or between each pair from two lists of words.

        >>> pg.SequenceKernel([3.0, 4.0]).distance("ab", ["ab", "cb", "cd"])
        array([0., 3., 5.])
        """
        return np.sqrt(self._between(first, second))

    def __call__(self, first: Word, second: Word) -> Values:
        """k between two words, or the Gram matrix of two lists of words."""
        return np.exp(-self._between(first, second) / self.width**2)
