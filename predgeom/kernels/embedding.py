"""Laws on futures as vectors: exact inner products by the pair recursion, and laws made from data."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import linalg, sparse

from ..numerics.arrays import Floats, Integers
from ..numerics.checks import MOST_ENTRIES, instance_of, integer, real_number, within_limit
from ..symbolic.prediction import PredictiveState, predictive_state
from ..symbolic.processes import MOST_FUTURE_SYMBOLS, SymbolicProcess
from ..symbolic.words import Futures, Word, WordLaw, as_symbols, distinct, encoded, slices, word_labels
from .metric import SequenceKernel, exponential_weights

Law = PredictiveState | WordLaw
_MOST_PAIR_STEPS = 2**29


def _pair_step(matrices: Sequence[Any], table: Floats, cost: float) -> Floats:
    """One step of the pair recursion: two runs either emit the same symbol, or pay this place's cost."""
    total = sum(matrices[1:], matrices[0])
    alike = sum(matrix @ (matrix @ table).T for matrix in matrices)
    return np.exp(-cost) * (total @ (total @ table).T) - np.expm1(-cost) * alike


def _dissimilarity(futures: Futures, costs: Floats, first: int = 0) -> Floats:
    """One minus the mean kernel between the futures of each two hidden states, from step ``first`` on.

    Tracking 1 - k in place of k keeps the digits of a wide kernel.
    """
    ones = futures.ones
    within_limit(
        "Steps times the square of the number of states", len(costs) * len(ones) ** 2, _MOST_PAIR_STEPS
    )
    table = np.zeros((len(ones), len(ones)))
    for t in reversed(range(first, len(costs))):
        matrices = futures.step(t)
        chances = np.array([matrix @ ones for matrix in matrices])
        mismatch = np.outer(ones, ones) - chances.T @ chances
        table = _pair_step(matrices, table, costs[t]) - np.expm1(-costs[t]) * mismatch
    return table


def _dissimilarity_to_filler(futures: Futures, costs: Floats, first: int, filler: int) -> Floats:
    """The same between each hidden state's future and one that only repeats the symbol ``filler``."""
    column = np.zeros(len(futures.ones))
    for t in reversed(range(first, len(costs))):
        mismatched = np.exp(-costs[t]) * column - np.expm1(-costs[t]) * futures.ones
        terms = [matrix @ (column if x == filler else mismatched) for x, matrix in enumerate(futures.step(t))]
        column = np.sum(terms, axis=0)
    return column


def _word_dissimilarity(kernel: SequenceKernel, first: WordLaw, second: WordLaw) -> float:
    """The masses' product, less their inner product; a slice at a time."""
    within_limit("The number of pairs of words", len(first.masses) * len(second.masses), 2**31)
    total = 0.0
    for part in slices(0, len(first.masses), max(2**22 // max(len(second.masses), 1), 1)):
        squared = kernel.squared_distances(first.words[part], second.words)
        total -= float(first.masses[part] @ np.expm1(-squared / kernel.width**2) @ second.masses)
    return total


def _together(states: list[PredictiveState], length: int) -> Futures | None:
    """The futures of all these states, as those of one machine, if there is one of a fair size."""
    pasts: dict[SymbolicProcess, list[Integers]] = {}
    for state in states:
        pasts.setdefault(state.process, []).append(state.past_codes)
    if len({process.alphabet for process in pasts}) > 1:
        return None
    parts = [process.futures_after(group, length) for process, group in pasts.items()]
    if len(parts) == 1:
        return parts[0]
    ones = np.concatenate([part.ones for part in parts])
    if length * len(ones) ** 2 > _MOST_PAIR_STEPS:
        return None

    def step(t: int) -> list[Any]:
        by_symbol = zip(*(part.step(t) for part in parts), strict=True)
        return [sparse.block_diag(list(map(sparse.csr_array, blocks)), "csr") for blocks in by_symbol]

    starts = np.empty((len(states), len(ones)))
    rows = [row for process in pasts for row, state in enumerate(states) if state.process is process]
    starts[rows] = linalg.block_diag(*(part.starts for part in parts))
    return Futures(starts, step, ones)


def _gram_parts(kernel: SequenceKernel, laws: Sequence[Law]) -> tuple[Floats, Floats, Floats]:
    """Masses m, rows r and a table U, such that the Gram matrix is ``m m' - r U r'``."""
    instance_of("kernel", kernel, SequenceKernel, "a pg.SequenceKernel")
    if not len(laws) or not all(isinstance(law, PredictiveState | WordLaw) for law in laws):
        raise TypeError("Each law must come from pg.predictive_state, or be a pg.WordLaw.")
    states, length = [law for law in laws if isinstance(law, PredictiveState)], len(kernel.weights)
    if len(states) == len(laws) and (futures := _together(states, length)):
        return (
            np.ones(len(laws)),
            futures.starts,
            _dissimilarity(futures, (kernel.weights / kernel.width) ** 2),
        )
    listed = [law.words(length) if isinstance(law, PredictiveState) else law for law in laws]
    table = np.zeros((len(laws), len(laws)))
    for i, j in zip(*np.triu_indices(len(laws)), strict=True):
        table[i, j] = table[j, i] = _word_dissimilarity(kernel, listed[i], listed[j])
    return np.array([law.masses.sum() for law in listed]), np.eye(len(laws)), table


def inner_products(kernel: SequenceKernel, laws: Sequence[Law]) -> Floats:
    r"""The Gram matrix :math:`\langle \mu, \nu \rangle = E\, k(X, Y)` of some laws on futures (chapter 18).

    For predictive states over one alphabet it comes from the pair recursion, in time linear in the
    kernel's length. Otherwise the laws' words are listed.

    >>> states = [pg.predictive_state(pg.examples.golden_mean(), past) for past in "01"]
    >>> pg.inner_products(pg.SequenceKernel([1.0]), states).round(3)
    array([[1.   , 0.684],
           [0.684, 0.684]])
    """
    masses, rows, table = _gram_parts(kernel, laws)
    return np.outer(masses, masses) - rows @ table @ rows.T


def embedding_distance(kernel: SequenceKernel, first: Law, second: Law) -> float:
    r"""The distance :math:`\|\mu - \nu\|` between two laws on futures, as vectors (chapter 18).

    .. math:: \|\mu - \nu\|^2 = \|\mu\|^2 - 2 \langle \mu, \nu \rangle + \|\nu\|^2

    >>> even, kernel = pg.examples.even(), pg.SequenceKernel(pg.exponential_weights(0.8, 4))
    >>> sampled = pg.empirical_law(even.sample(100_000, rng=0), 4)
    >>> pg.embedding_distance(kernel, sampled, even.words(4)) < 0.01
    True
    """
    masses, rows, table = _gram_parts(kernel, [first, second])
    gap = rows[0] - rows[1]
    return float(np.sqrt(max((masses[0] - masses[1]) ** 2 - gap @ table @ gap, 0) + 0.0))  # never -0.0


def kernel_distance(
    process: SymbolicProcess, past_a: Word, past_b: Word, *, length: int, width: float, discount: float
) -> float:
    r"""The distance between the predictions after two pasts, over the next ``length`` symbols (chapter 18).

    The kernel is :math:`\exp(-\sum_t \mathtt{discount}^{2t} [x_t \ne y_t] / \mathtt{width}^2)`, with t = 1
    for the next symbol. The paper writes β and γ for the width and the discount.

    >>> round(pg.kernel_distance(pg.examples.golden_mean(), "0", "1", length=8, width=1, discount=0.5), 6)
    0.337915
    """
    kernel = SequenceKernel(exponential_weights(discount, length), width)
    return embedding_distance(kernel, predictive_state(process, past_a), predictive_state(process, past_b))


def truncation_error(
    process: SymbolicProcess, past: Word, *, length: int, width: float, discount: float, tail: Any = None
) -> float:
    r"""The distance from a predictive state to its first ``length`` symbols, followed by a fixed tail.

    The tail repeats the symbol ``tail``, by default the alphabet's first. The error is at most
    :math:`\sqrt{2}\, \gamma^{\ell + 1} / (\beta \sqrt{1 - \gamma^2})`, for width β and discount γ
    (chapter 18).

    >>> error = pg.truncation_error(pg.examples.even(), "0", length=30, width=1, discount=0.8)
    >>> round(error / 0.8**30, 3)
    0.887
    """
    state, cut = predictive_state(process, past), integer("length", length)
    filler = 0 if tail is None else int(encoded("tail", [tail], process.alphabet)[0])
    horizon = cut + 1 + int(np.log(1e-12) / np.log(real_number("discount", discount, 0, 1)) / 2)
    within_limit("The number of symbols before the discount has died away", horizon, MOST_FUTURE_SYMBOLS)
    costs = (exponential_weights(discount, horizon) / real_number("width", width, 0)) ** 2
    futures = process.futures_after([state.past_codes], horizon)
    # Beyond the cut, the true tail meets itself and the filler.
    against_itself = _dissimilarity(futures, costs, cut)
    against_filler = np.outer(_dissimilarity_to_filler(futures, costs, cut, filler), futures.ones)
    table = against_filler + against_filler.T - against_itself
    # Before the cut the two laws agree, so the recursion only carries that table back.
    for t in reversed(range(cut)):
        table = _pair_step(futures.step(t), table, costs[t])
    return float(np.sqrt(max(futures.starts[0] @ table @ futures.starts[0], 0)))


def as_series(series: Word) -> NDArray[Any]:
    """Symbols of shape (n,), or floats of shape (n,) or (n, q)."""
    array = as_symbols("series", series)
    if array.ndim > 1 + (array.dtype.kind == "f"):
        raise ValueError(
            f"series must be n symbols, or floats of shape (n,) or (n, q), not of shape {array.shape}."
        )
    return array


def windows(series: NDArray[Any], length: int) -> NDArray[Any]:
    """A view of every ``length`` consecutive values."""
    return np.moveaxis(sliding_window_view(series, length, axis=0), -1, 1)


def vocabulary(series: NDArray[Any], length: int) -> tuple[NDArray[Any], Integers]:
    """The distinct words in a series of symbols, in order, and which of them starts at each place."""
    found, which = distinct(word_labels(distinct(series)[1], length))
    within_limit("The number of distinct words, times their length,", len(found) * length, MOST_ENTRIES)
    places = np.zeros(len(found), np.int64)
    places[which] = np.arange(len(which))
    return windows(series, length)[places], which


def empirical_law(series: Word, length: int) -> WordLaw:
    r"""The frequencies of all the words of this length in a series: its mean embedding (chapter 19).

    .. math:: \hat P(w) = \frac{\#\{t : x_t \dots x_{t + \ell - 1} = w\}}{n - \ell + 1}

    >>> pg.empirical_law([0, 1, 0, 1, 1], 2)
    WordLaw(words=[[0, 1], [1, 0], [1, 1]], masses=[0.5, 0.25, 0.25])
    """
    data, length = as_series(series), integer("length", length, 1)
    if len(data) < length:
        raise ValueError(f"Too little data: series has {len(data)} values, fewer than the length {length}.")
    if data.dtype.kind == "f":
        words = windows(data, length)
        within_limit("The number of words, times their length,", words.size, MOST_ENTRIES)
        return WordLaw(words, np.full(len(words), 1 / len(words)))
    words, which = vocabulary(data, length)
    return WordLaw(words, np.bincount(which) / len(which))
