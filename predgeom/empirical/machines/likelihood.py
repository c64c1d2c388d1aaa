"""The likelihood of a unifilar machine on a sequence, and chi-square tests of what it leaves unexplained."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy import fft, special
from scipy.sparse import csgraph

from ...numerics.arrays import Floats, Integers

# The first state is chosen by how well it fits so many blocks.
_PROBED_BLOCKS = 200
# The level of each test for unexplained dependence.
_LEVEL = 1e-4


def deviance(counts: Floats | Integers) -> Floats:
    """Minus twice the log-likelihood of each row of counts, under its own frequencies."""
    totals = counts.sum(axis=-1)
    return 2 * (special.xlogy(totals, totals) - special.xlogy(counts, counts).sum(axis=-1))


def bic(counts: Floats) -> float:
    """The Bayesian information criterion, with a price on every edge that is used."""
    return float(deviance(counts).sum() + np.count_nonzero(counts) * np.log(counts.sum()))


def _hashed_contexts(codes: Integers, most: int) -> Iterator[tuple[int, Integers]]:
    """For lengths 2, 4, 8 and 64, until one reaches ``most``: a 14-bit hash of the context of each symbol."""
    hashes, length = codes.astype(np.uint32), 1
    while length < most:
        # Mixing the bits keeps self-similar sequences, which defeat plain polynomial hashes, apart.
        hashes = (hashes[:-length] + np.uint32(length)) * np.uint32(2654435761) + hashes[length:]
        hashes ^= hashes >> 15
        hashes *= np.uint32(2246822519)
        length *= 2
        if length not in (16, 32):
            yield length, (hashes[:-1] >> 18).astype(np.int64)


class FittedMachine(NamedTuple):
    """A machine, how often the data use each of its edges, and that fit's BIC."""

    successors: Integers
    counts: Floats
    bic: float


class BlockedSequence:
    """Holds a sequence as blocks of a few symbols, so that a Python loop can afford to walk it."""

    def __init__(self, codes: Integers, symbols: int) -> None:
        self.symbols = symbols
        self.width = max(int(np.log(min(len(codes) / 100, 1024)) / np.log(max(symbols, 2))), 1)
        self.codes = codes[len(codes) % self.width :]
        powers = symbols ** np.arange(self.width)[::-1]
        self.blocks = self.codes.reshape(-1, self.width) @ powers
        self._block_list = self.blocks.tolist()
        # Column b spells the block whose number is b.
        self._digits = np.arange(symbols**self.width) // powers[:, None] % symbols

    def _walk(self, successors: Integers) -> tuple[Integers, Integers]:
        """The edges along every possible block from every state, and each actual block's row among those."""
        size, kinds = len(successors), self._digits.shape[1]
        states, edges = np.repeat(np.arange(size), kinds).reshape(size, kinds), []
        for digits in self._digits:
            edges.append(states * self.symbols + digits)
            states = successors.ravel()[edges[-1]]
        table, jumps = np.array(edges).reshape(self.width, -1), (states.ravel() * kinds).tolist()

        def rows(start: int, blocks: list[int]) -> Integers:
            row = start * kinds
            after = np.fromiter([row := jumps[row + block] for block in blocks], np.int64, len(blocks))
            return np.append(start * kinds, after[:-1]) + self.blocks[: len(blocks)]

        # The first state is unknown, and a wrong guess may never be corrected: try each on the opening.
        def opening_score(start: int) -> float:
            used = table[:, rows(start, self._block_list[:_PROBED_BLOCKS])].ravel()
            counts = np.bincount(used, minlength=successors.size).reshape(successors.shape)
            return float(deviance(counts).sum() + 5 * np.count_nonzero(counts))

        return table, rows(min(range(min(size, 12)), key=opening_score), self._block_list)

    def fit(self, successors: Integers) -> FittedMachine:
        """The part of this machine that the data keep to, with its counts. An edge of -1 is guessed."""
        guesses = [np.bincount(column[column >= 0], minlength=1).argmax() for column in successors.T]
        successors = np.where(successors < 0, guesses, successors)
        table, rows = self._walk(successors)
        visits = np.bincount(rows, minlength=table.shape[1]).astype(float)
        uses = np.bincount(table.ravel(), np.tile(visits, self.width), successors.size)
        counts = uses.astype(float).reshape(successors.shape)
        # Drop the states that the data only begin or end in.
        links = np.zeros((len(counts),) * 2, bool)
        links[np.nonzero(counts)[0], successors[counts > 0]] = True
        labels = csgraph.connected_components(links, connection="strong")[1]
        inside = counts * (labels[successors] == labels[:, None])
        kept = labels == np.bincount(labels, inside.sum(axis=1)).argmax()
        numbers = np.where(kept, np.cumsum(kept) - 1, -1)
        score = bic(counts) if inside[kept].sum() >= 0.9 * counts.sum() else np.inf
        return FittedMachine(np.maximum(numbers[successors[kept]], 0), inside[kept], score)

    def explains(self, fitted: FittedMachine) -> bool:
        """Whether the next symbol, given the state, is independent of the past and of the time."""
        table, rows = self._walk(fitted.successors)
        edges = table[:, rows].T.ravel()
        forecasts, buckets = fitted.counts / fitted.counts.sum(axis=1, keepdims=True), min(2**14, len(edges))
        # An approximate machine loses its place now and then, and its earlier states can show that.
        earlier_states = ((lag, edges[:-lag] // self.symbols) for lag in (8, 16, 32))
        for length, contexts in chain(_hashed_contexts(self.codes, min(64, len(edges) // 4)), earlier_states):
            # A chi-square test, with one row of counts for each bucket of contexts and each state.
            entries = contexts % buckets * forecasts.size + edges[length:]
            counts = np.bincount(entries, minlength=buckets * forecasts.size).reshape(-1, self.symbols)
            busy = np.flatnonzero(counts @ np.ones(self.symbols, np.int64) >= 20)
            expected = forecasts[busy % len(forecasts)] * counts[busy].sum(axis=1, keepdims=True)
            statistic = ((counts[busy] - expected) ** 2 / np.where(expected > 0, expected, np.inf)).sum()
            if special.chdtrc(max(int(np.sum(expected > 0)) - len(busy), 1), statistic) < _LEVEL:
                return False
        # A cycle that the machine misses is a peak in the periodogram of its errors (Fisher's test).
        errors = self.codes - (forecasts @ np.arange(self.symbols))[edges // self.symbols]
        power = np.abs(fft.rfft(errors, fft.next_fast_len(len(errors), real=True))) ** 2
        return bool(power.max() <= np.log(len(power) / _LEVEL) * power.mean())
