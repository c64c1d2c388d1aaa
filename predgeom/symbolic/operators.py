"""One matrix for each symbol, acting on beliefs: the algebra that hidden Markov models share."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np
from scipy import linalg

from ..numerics.arrays import Floats, Integers, within_limit
from .words import hash_multipliers, impossible_past

MOST_BELIEF_ENTRIES = 2**23
MOST_STEPS = 50_000
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Operators:
    """``P(word) = start @ matrices[x1] @ ... @ ones``. A belief is a row whose product with ``ones`` is 1."""

    matrices: Floats
    start: Floats
    ones: Floats

    @cached_property
    def signed(self) -> bool:
        """Whether entries may cancel, so that a belief is not a law on states."""
        return bool((self.matrices < 0).any() or (self.ones != 1).any())

    @cached_property
    def unifilar(self) -> bool:
        return not self.signed and bool((np.count_nonzero(self.matrices, axis=2) <= 1).all())

    @cached_property
    def emissions(self) -> Floats:
        """Beliefs times this are the laws of the next symbol."""
        return np.asarray((self.matrices @ self.ones).T)

    @cached_property
    def metric(self) -> Floats:
        """For a gap g between beliefs, ``g @ metric @ g`` sums the squared gaps in short words' chances."""
        metric = empty = np.outer(self.ones, self.ones)
        for _ in range(min(len(self.ones), 32)):
            metric = empty + (self.matrices @ metric @ self.matrices.transpose(0, 2, 1)).sum(axis=0)
        return np.asarray(metric)

    @cached_property
    def least_chance(self) -> float:
        """A chance no greater than this is zero."""
        return _ROUNDING if self.signed else 0.0

    def _checked(self, chances: Floats) -> Floats:
        if self.signed:
            if chances.min(initial=0) < -1e-8:
                raise ValueError(
                    "These matrices give some word a negative probability, so they are no process."
                )
            return np.where(chances > _ROUNDING, chances, 0.0)
        return chances

    def forecast(self, beliefs: Floats) -> Floats:
        """The law of the next symbol, for each belief."""
        return self._checked(beliefs @ self.emissions)

    def children(self, beliefs: Floats) -> tuple[Floats, Floats, Integers]:
        """The beliefs after each possible next symbol, with that symbol's chance and the parent's index.

        A belief may be split into several rows that add up to it, along a middle axis.
        """
        within_limit(
            "The number of distinct beliefs, times states,",
            beliefs.size * len(self.matrices),
            MOST_BELIEF_ENTRIES,
        )
        size = len(self.start)
        chances = self.forecast(np.einsum("brs->bs", beliefs.reshape(len(beliefs), -1, size))).T
        possible = chances > 0
        moved = (beliefs.reshape(-1, size) @ self.matrices).reshape(*chances.shape, -1)[possible]
        moved /= chances[possible][:, None]
        return moved.reshape(-1, *beliefs.shape[1:]), chances[possible], np.nonzero(possible)[1]

    def next_law(self, beliefs: Floats, masses: Floats) -> tuple[Floats, Floats]:
        """The distinct beliefs and their masses, one symbol later."""
        children, chances, parents = self.children(beliefs)
        return merged(children, masses[parents] * chances)

    def advance(self, rows: Floats, codes: Integers) -> Floats:
        """Each row times the matrix of its own symbol."""
        if len(self.matrices) <= 8 < len(self.start):
            # Trying every symbol is quicker than copying a large matrix for each row.
            return np.asarray((rows @ self.matrices)[codes, np.arange(len(codes))])
        return np.asarray(np.einsum("is,ist->it", rows, self.matrices.take(codes, axis=0)))

    def _block_starts(self, columns: Integers, belief: Floats) -> Floats:
        """The belief at the start of each block, from the blocks' products. Block k is ``columns[:, k]``."""
        blocks, size = columns.shape[1], len(belief)
        starts = np.tile(belief, (blocks, 1))
        if blocks == 1:
            return starts
        # Each row has its own scale, since an unlikely start may prove to be the true one.
        products, log_scales = np.tile(np.eye(size), (blocks, 1, 1)), np.zeros((blocks, size))
        for t, codes in enumerate(columns):
            products = products @ self.matrices.take(codes, axis=0)
            if t % 8 == 7 or t == len(columns) - 1:
                sizes = np.abs(products).max(axis=2)
                products /= np.where(sizes > 0, sizes, 1)[..., None]
                log_scales += np.log(sizes, out=np.full_like(sizes, -np.inf), where=sizes > 0)
        for k in range(blocks - 1):
            logs = np.where(starts[k] != 0, log_scales[k], -np.inf)
            row = (starts[k] * np.exp(logs - max(logs.max(), -1e300))) @ products[k]
            starts[k + 1] = row / (row @ self.ones or 1)
        return starts

    def filter(self, word: Integers, belief: Floats) -> tuple[Floats, Floats]:
        """The belief after each symbol, and each symbol's chance; both are 0 once the word is impossible.

        A long word is cut into blocks, which are filtered side by side.
        """
        n, size = len(word), len(belief)
        within_limit("The word's length times the number of states", n * size, 2**27)
        blocks = int(np.sqrt(n)) if n > 256 and size <= 48 else 1
        columns = np.resize(word, (blocks, -(-n // blocks))).T.copy()
        current = self._block_starts(columns, belief)
        beliefs, chances = np.empty((*columns.shape, size)), np.empty(columns.shape)
        for t, codes in enumerate(columns):
            moved = self.advance(current, codes)
            chances[t] = moved @ self.ones
            current = moved / np.where(chances[t] > self.least_chance, chances[t], np.inf)[:, None]
            beliefs[t] = current
        chances = chances.T.ravel()[:n]
        possible = np.logical_and.accumulate(np.append(True, chances[:-1] > self.least_chance))[:n]
        return beliefs.swapaxes(0, 1).reshape(-1, size)[:n], self._checked(chances * possible)

    def beliefs_along(self, past: Integers) -> Floats:
        """The belief after each symbol of a past that must be possible."""
        beliefs, chances = self.filter(past, self.start)
        if not chances.all():
            raise impossible_past(int(np.argmin(chances > 0)) + 1)
        return beliefs

    def belief_after(self, past: Integers) -> Floats:
        return self.beliefs_along(past)[-1] if len(past) else self.start

    def wander(self, beliefs: Floats, rng: np.random.Generator) -> tuple[Floats, Integers, Floats]:
        """Let each belief draw its next symbol. Gives the new beliefs, the symbols and their chances."""
        chances = self.forecast(beliefs).T.copy()  # sums run faster along the long axis
        totals = np.array(list(accumulate(chances)))
        codes = (totals <= rng.random(len(beliefs)) * totals[-1]).sum(axis=0)
        drawn = chances[codes, np.arange(len(beliefs))]
        return self.advance(beliefs, codes) / drawn[:, None], codes, drawn


def padded(values: list[float] | Floats, lengths: Integers) -> Floats:
    """The value at each length, or zero beyond the last."""
    return np.append(values, 0.0)[np.minimum(lengths, len(values))]


def check_synchronising(steps: int, wanted: int, doubt: float) -> None:
    """A length beyond ``MOST_STEPS`` is answered only if doubt dies out first. Refuse it once that fails."""
    if wanted > MOST_STEPS and (steps > MOST_STEPS or (steps > 4096 and doubt > 1e-3)):
        raise ValueError(
            f"The length is {wanted:,}, but this model's state is still in doubt after {steps:,} symbols, "
            f"so the limit is {MOST_STEPS:,}. Ask for less."
        )


def merged(items: Floats, masses: Floats) -> tuple[Floats, Floats]:
    """Items that agree to twelve digits, in every entry however small, pool their masses."""
    # Round off each float's last 13 bits. The factor moves simple fractions off the rounding boundaries.
    digits = (items.reshape(len(items), -1) * np.pi + 0.0).view(np.int64)
    digits += 2**12
    digits >>= 13
    digits ^= digits >> 29
    hashes = digits @ hash_multipliers(digits.shape[1])
    _, first, groups = np.unique(hashes, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return items[first[order]], np.bincount(groups, masses).astype(float)[order]


def table_rank(operators: Operators, past_length: int, future_length: int) -> int:
    """The rank of ``[P(uv)]``, from the spans of the pasts' rows and the futures' columns."""

    def span(first: Floats, matrices: Floats, steps: int) -> Floats:
        rows = first[None] / np.linalg.norm(first)
        seen: list[Floats] = []
        for step in range(steps):
            # The spans soon repeat, and from then on any length is a matter of counting.
            for back, old in enumerate(reversed(seen), 1):
                if old.shape == rows.shape and np.allclose(rows @ old.T @ old, rows, rtol=0, atol=1e-11):
                    return seen[(steps - step) % back - back]
            within_limit("Before its spans repeat, the length", step, 4 * len(first) + 64)
            seen.append(rows)
            rows = linalg.orth(np.concatenate(rows @ matrices).T, rcond=1e-10).T
        return rows

    pasts = span(operators.start, operators.matrices, past_length)
    futures = span(operators.ones, operators.matrices.transpose(0, 2, 1), future_length)
    return int(np.linalg.matrix_rank(pasts @ futures.T, tol=1e-10))
