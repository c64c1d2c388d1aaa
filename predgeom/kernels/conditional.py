"""The conditional embedding: kernel ridge regression of futures on pasts, in time linear in the data."""

from collections.abc import Callable
from dataclasses import field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..numerics.arrays import Floats, Values
from ..numerics.checks import finite_array, real_number
from ..numerics.records import Record
from ..symbolic.words import Word, WordLaw
from .embedding import as_series
from .metric import SequenceKernel, exponential_weights
from .pairs import Pairs, RealPairs, SymbolPairs

_REGULARISERS = 10.0 ** np.arange(-11, 0.1, 0.5)


class ConditionalEmbedding(Record):
    """What :func:`conditional_embedding` learns: a map from pasts to laws on futures (chapter 19).

    Attributes
    ----------
    kernel
        The :class:`SequenceKernel` on futures; pasts use it too, newest value first.
    regulariser
        The ζ in use.
    landmarks
        The number of coordinates that a past is given: at most 400, or for symbols with up to 1,500
        distinct words, as many as make the result exact.
    missed
        The mean share of a past's squared length that those coordinates miss. If it is not small, the
        kernel is too narrow for them, and the estimate is smoother than the formula's.

    Examples
    --------
    >>> learnt = pg.conditional_embedding("aab" * 100, length=2, width=1, discount=0.9)
    >>> learnt.landmarks, learnt.missed
    (3, 0.0)
    """

    kernel: SequenceKernel = field(repr=False)
    regulariser: float
    landmarks: int
    missed: float
    _pairs: Pairs = field(repr=False)
    _solution: Floats = field(repr=False)

    def _coefficients(self, pasts: list[Word]) -> Floats:
        """One column for each past, of coefficients on the landmarks."""
        known, length, rows = self._pairs.pasts, len(self.kernel.weights), []
        for word in map(self._pairs.checked, pasts):
            if word.shape[1:] != known.shape[2:] or word.ndim == 0 or len(word) < length:
                raise ValueError(
                    f"A past must have at least {length} values like the series', not shape {word.shape}."
                )
            rows.append(word[::-1][:length])
        return self._solution @ self._pairs.basis.values(np.array(rows)).T

    def predict(self, past: Word) -> WordLaw:
        """The estimated predictive state: masses on the futures in the data. The past is oldest first.

        >>> law = pg.conditional_embedding("aab" * 100, length=2, width=1, discount=0.9).predict("aa")
        >>> law.words[law.masses.argmax()].tolist()
        ['b', 'a']
        """
        parts = self._pairs.masses(self._coefficients([past]))
        return WordLaw(self._pairs.futures, np.concatenate([masses[:, 0] for _, masses in parts]))

    def mean(self, pasts: list[Word]) -> Floats:
        """For real values, the estimated mean future after each past. It needs no pass over the data.

        >>> series = pg.ARMA(ar=[0.5]).sample(20_000, rng=0)
        >>> pg.conditional_embedding(series, length=1, width=2, discount=0.9).mean([[1.0]]).round(1)
        array([[0.5]])
        """
        if not isinstance(self._pairs, RealPairs):
            raise TypeError("Symbols have no mean. Use predict, or expectation with a function of them.")
        sums = self._coefficients(list(pasts)).T @ self._pairs.totals
        return sums.reshape(-1, *self._pairs.futures.shape[1:])

    def expectation(self, function: Callable[[NDArray[Any]], ArrayLike], pasts: list[Word]) -> Values:
        """The estimated mean of ``function`` after each past, in one pass over the data.

        ``function`` maps an array of futures, one to a row, to one value or one row of values for each.

        >>> learnt = pg.conditional_embedding("aab" * 100, length=2, width=1, discount=0.9)
        >>> learnt.expectation(lambda futures: (futures == "a").sum(axis=1), ["aa", "ab"]).round(3)
        array([1., 2.])
        """

        def means(coefficients: Floats) -> Values:
            total: Values = 0
            for part, masses in self._pairs.masses(coefficients):
                values = finite_array("function's result", function(self._pairs.futures[part]))
                total += np.tensordot(masses, values, (0, 0))
            return total

        coefficients = self._coefficients(list(pasts))
        if len(pasts) <= self.landmarks:
            return means(coefficients)
        # It is then quicker to find each landmark's share, and combine those.
        return np.tensordot(coefficients, means(np.eye(self.landmarks)), (0, 0))


def _validated(fitting: tuple[Floats, Floats], count: int, testing: tuple[Floats, Floats]) -> float:
    """The regulariser whose fit to the moments of ``count`` pairs has the least loss on other moments."""
    (squares, crosses), (test_squares, test_crosses) = fitting, testing
    sizes, axes = np.linalg.eigh(squares)
    fits = (
        axes @ (axes.T @ crosses / (np.maximum(sizes, 0) + count * zeta)[:, None]) for zeta in _REGULARISERS
    )
    losses = np.array([np.sum(fit * (test_squares @ fit - 2 * test_crosses)) for fit in fits])
    # Among values that tie to rounding, the largest is the safest.
    return float(_REGULARISERS[losses <= losses.min() + 1e-10 * abs(losses.min())][-1])


def conditional_embedding(
    series: Word, *, length: int, width: float, discount: float, regulariser: float | None = None
) -> ConditionalEmbedding:
    r"""Estimate predictive states from one series by the kernel Bayes rule (chapter 19).

    .. math:: \hat\eta[u] = \hat C_{vu} (\hat C_{uu} + \zeta I)^{-1} k(u, \cdot)

    Parameters
    ----------
    series
        Symbols, as a string, a list or an array; or floats of shape ``(n,)`` or ``(n, q)``.
    length
        How many values a past has, and a future.
    width
        The width of :func:`kernel_distance`'s kernel. For real values it is in the series' units.
    discount
        That kernel's discount.
    regulariser
        ζ. By default it is the one that, fitted to the first four fifths of the series, best predicts
        the last fifth. A gap keeps the two parts from sharing any value.

    Examples
    --------
    >>> data = pg.examples.golden_mean().sample(100_000, rng=0)
    >>> learnt = pg.conditional_embedding(data, length=3, width=1, discount=0.9)
    >>> learnt.expectation(lambda futures: futures[:, 0], ["110", "101"]).round(1)
    array([1. , 0.5])
    """
    data, kernel = as_series(series), SequenceKernel(exponential_weights(discount, length), width)
    if len(data) < 20 * len(kernel.weights):
        raise ValueError(
            f"Too little data: series has {len(data)} values, and length {length} needs {20 * length}."
        )
    pairs = RealPairs(data, kernel) if data.dtype.kind == "f" else SymbolPairs(data, kernel)
    gap_end = pairs.count * 4 // 5
    gap_start = gap_end - 2 * len(kernel.weights) + 1
    early = pairs.moments(0, gap_start)
    gap = pairs.moments(gap_start, gap_end)
    late = pairs.moments(gap_end, pairs.count)
    if regulariser is None:
        regulariser = _validated(early, gap_start, late)
    zeta = real_number("regulariser", regulariser, 0)

    squares, whitener = early[0] + gap[0] + late[0], pairs.basis.whitener
    missed = round(max(1 - float(np.trace(squares)) / pairs.count, 0.0), 6)
    ridge = squares + pairs.count * zeta * np.eye(len(squares))
    solution = whitener.T @ np.linalg.solve(ridge, whitener)
    return ConditionalEmbedding(kernel, zeta, len(ridge), missed, pairs, solution)
