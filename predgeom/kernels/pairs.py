"""The (past, future) pairs of a series, and the sums over them that kernel ridge regression needs.

Pasts are mapped to the coordinates that a pivoted Cholesky factorisation gives them. For symbols with
few distinct words that is exact; otherwise it is Nyström's approximation.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from ..numerics.arrays import Floats
from ..numerics.checks import finite_array, within_limit
from ..symbolic.words import Word, distinct, encoded, slices
from .embedding import vocabulary, windows
from .metric import SequenceKernel

# The landmarks are chosen from so many words. The time for each row grows as the square of their number.
_CANDIDATES = 1500
_MOST_LANDMARKS = 400


class Landmarks:
    """Kernel values at a few words, and the ``whitener`` that makes them orthonormal coordinates."""

    def __init__(self, kernel: SequenceKernel, candidates: NDArray[Any], most: int) -> None:
        self._scale, self._real = kernel.weights / kernel.width, candidates.dtype.kind == "f"
        if self._real:
            self._centre = candidates.mean(axis=(0, 1))
        else:
            self._alphabet = np.unique(candidates)
        entries = candidates[0].size * (1 if self._real else len(self._alphabet))
        within_limit("The length, times the number of channels or of distinct symbols,", entries, 2**15)
        self._choose(candidates)
        tolerance = 1e-3 if self._real else 1e-13
        factor, order, rank, _ = linalg.lapack.dpstrf(self.values(candidates), tol=tolerance, lower=1)
        self.count = rank = min(rank, most)
        self._choose(candidates[order[:rank] - 1])
        self.whitener = linalg.solve_triangular(factor[:rank, :rank], np.eye(rank), lower=True)

    def _points(self, words: NDArray[Any]) -> Floats:
        """Points whose squared distances are the kernel's exponents."""
        if self._real:
            points = (words - self._centre).reshape(*words.shape[:2], -1)
        else:
            known = words[..., None] == self._alphabet
            points = np.concatenate([known, ~known.any(axis=2, keepdims=True)], axis=2) / np.sqrt(2)
        return (points * self._scale[:, None]).reshape(len(words), -1)

    def _choose(self, words: NDArray[Any]) -> None:
        points = self._points(words)
        self._exponents = np.vstack([2 * points.T, -(points**2).sum(axis=1), -np.ones(len(points))])

    def values(self, words: NDArray[Any]) -> Floats:
        """The kernel between each word and each landmark."""
        # One matrix product gives all the exponents, several times sooner than their distances would.
        points = self._points(words)
        lifted = np.column_stack([points, np.ones(len(points)), np.einsum("ij,ij->i", points, points)])
        # For real values, seven digits are far more than the landmarks keep, at a third of the cost.
        return np.asarray(np.exp(lifted @ self._exponents, dtype=np.float32 if self._real else float), float)


class Pairs(ABC):
    """A series' ``count`` pairs. Pasts are held newest first, as the kernel reads them.

    ``basis`` gives a past its coordinates. The few ``probes`` do so for a future, to judge a regulariser.
    """

    count: int
    pasts: NDArray[Any]
    futures: NDArray[Any]
    basis: Landmarks
    probes: Landmarks

    @abstractmethod
    def checked(self, past: Word) -> NDArray[Any]:
        """The past as an array of values like the series'."""

    @abstractmethod
    def moments(self, start: int, stop: int) -> tuple[Floats, Floats]:
        """Sums over these pairs of the past's coordinates times themselves, and times the future's."""

    def masses(self, coefficients: Floats) -> Iterator[tuple[slice, Floats]]:
        """The mass on each future, for each column of coefficients on the landmarks; a slice at a time."""
        for part in slices(0, len(self.pasts), 1024):
            yield part, self.basis.values(self.pasts[part]) @ coefficients


class RealPairs(Pairs):
    """One pair at each place. ``moments`` also adds the landmarks' values times the futures to ``totals``."""

    def __init__(self, series: Floats, kernel: SequenceKernel) -> None:
        length = len(kernel.weights)
        within_limit("The number of values in the series, times the length,", series.size * length, 2**30)
        words, self.count = windows(series, length), len(series) - 2 * length + 1
        self.pasts, self.futures = words[: self.count, ::-1], words[length:]
        spaced = np.unique(np.linspace(0, self.count - 1, _CANDIDATES).astype(int))
        self.basis = Landmarks(kernel, self.pasts[spaced], _MOST_LANDMARKS)
        self.probes = Landmarks(kernel, self.futures[spaced[::5]], 16)
        self.totals = np.zeros((self.basis.count, self.futures[0].size))

    def checked(self, past: Word) -> NDArray[Any]:
        return finite_array("past", past)

    def moments(self, start: int, stop: int) -> tuple[Floats, Floats]:
        size, whitener = self.basis.count, self.basis.whitener
        squares, crosses = np.zeros((size, size)), np.zeros((size, self.probes.count))
        for part in slices(start, stop, 512):
            values = self.basis.values(self.pasts[part])
            squares += values.T @ values
            crosses += values.T @ self.probes.values(self.futures[part])
            self.totals += values.T @ self.futures[part].reshape(len(values), -1)
        return whitener @ squares @ whitener.T, whitener @ crosses @ self.probes.whitener.T


class SymbolPairs(Pairs):
    """Each distinct word once, with counts of which follows which."""

    def __init__(self, series: NDArray[Any], kernel: SequenceKernel) -> None:
        length = len(kernel.weights)
        words, which = vocabulary(series, length)
        self.count = len(series) - 2 * length + 1
        self.pasts, self.futures = words[:, ::-1], words
        self._which_past, self._which_future = which[: self.count], which[length:]
        self._alphabet = tuple(distinct(series)[0].tolist())
        commonest = np.argsort(-np.bincount(which), kind="stable")[:_CANDIDATES]
        most = _CANDIDATES if len(words) <= _CANDIDATES else _MOST_LANDMARKS
        self.basis = Landmarks(kernel, self.pasts[commonest], most)
        self.probes = Landmarks(kernel, self.futures[commonest[:300]], 256)

    def checked(self, past: Word) -> NDArray[Any]:
        return np.array(self._alphabet)[encoded("past", past, self._alphabet)]

    def _table(self, start: int, stop: int) -> Any:
        """How often each past is followed by each future."""
        size = len(self.pasts)
        pairs, which = distinct(self._which_past[start:stop] * size + self._which_future[start:stop])
        return sparse.csr_array((np.bincount(which).astype(float), divmod(pairs, size)), (size, size))

    def moments(self, start: int, stop: int) -> tuple[Floats, Floats]:
        size, table = self.basis.count, self._table(start, stop)
        squares, crosses = np.zeros((size, size)), np.zeros((size, self.probes.count))
        present = np.flatnonzero(np.diff(table.indptr))
        for part in slices(0, len(present), 1024):
            rows = table[present[part]]
            seen = np.unique(rows.indices)
            coordinates = self.basis.values(self.pasts[present[part]]) @ self.basis.whitener.T
            squares += coordinates.T @ (coordinates * rows.sum(axis=1)[:, None])
            crosses += coordinates.T @ (rows[:, seen] @ self.probes.values(self.futures[seen]))
        return squares, crosses @ self.probes.whitener.T

    def masses(self, coefficients: Floats) -> Iterator[tuple[slice, Floats]]:
        by_past = np.vstack([values for _, values in super().masses(coefficients)])
        yield slice(None), self._table(0, self.count).T @ by_past
