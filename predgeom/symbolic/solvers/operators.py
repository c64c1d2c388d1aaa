"""Bayes' rule for many beliefs at once. A hidden Markov model is one matrix for each symbol."""

from functools import cached_property

import numpy as np
from scipy import linalg

from ...numerics.arrays import Floats, Integers
from ...numerics.checks import within_limit
from ..words import hash_multipliers

# The limits on the beliefs that are held at once, which take 64 MB, and on the steps that they are moved.
MOST_BELIEF_ENTRIES, MOST_STEPS = 2**23, 50_000
# With signed entries, a probability below this is the rounding error of a zero.
_ROUNDING = 1e-12
# With so few symbols, multiplying by all their matrices is quicker than copying one matrix for each row.
_FEW_SYMBOLS = 8


class Operators:
    """``P(word) = start @ matrices[x1] @ ... @ ones``. A belief is a row whose product with ``ones`` is 1."""

    def __init__(self, matrices: Floats, start: Floats, ones: Floats) -> None:
        self.matrices, self.start, self.ones = matrices, start, ones
        # With signed entries, terms may cancel, and a belief is not a law on states.
        self.signed = bool((matrices < 0).any() or (ones != 1).any())
        self.unifilar = not self.signed and bool((np.count_nonzero(matrices, axis=2) <= 1).all())
        # Beliefs times this are the laws of the next symbol.
        self.emissions: Floats = (matrices @ ones).T
        # A chance no greater than this is zero.
        self.least_chance = _ROUNDING if self.signed else 0.0

    @cached_property
    def metric(self) -> Floats:
        """For a gap g between beliefs, ``g @ metric @ g`` sums the squared gaps in short words' chances."""
        metric = empty = np.outer(self.ones, self.ones)
        for _ in range(min(len(self.ones), 32)):
            metric = empty + (self.matrices @ metric @ self.matrices.transpose(0, 2, 1)).sum(axis=0)
        return metric

    def checked_chances(self, chances: Floats) -> Floats:
        """The same chances, with rounding errors in the zeros removed."""
        if not self.signed:
            return chances
        if chances.min(initial=0) < -1e-8:
            raise ValueError("These matrices give some word a negative probability, so they are no process.")
        return np.where(chances > _ROUNDING, chances, 0.0)

    def forecast(self, beliefs: Floats) -> Floats:
        """The law of the next symbol, for each belief."""
        return self.checked_chances(beliefs @ self.emissions)

    def children(self, beliefs: Floats) -> tuple[Floats, Floats, Integers]:
        """The beliefs after each possible next symbol, with that symbol's chance and the parent's index.

        A belief may be split into several rows that add up to it, along a middle axis.
        """
        entries = beliefs.size * len(self.matrices)
        within_limit("The number of distinct beliefs, times states,", entries, MOST_BELIEF_ENTRIES)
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

    @cached_property
    def _side_by_side(self) -> Floats:
        return np.hstack(list(self.matrices))

    def advance(self, rows: Floats, codes: Integers) -> Floats:
        """Each row times the matrix of its own symbol."""
        if (symbols := len(self.matrices)) <= _FEW_SYMBOLS:
            moved = (rows @ self._side_by_side).reshape(-1, len(self.start))
            return moved.take(np.arange(0, len(moved), symbols) + codes, axis=0)
        return np.einsum("is,ist->it", rows, self.matrices.take(codes, axis=0))

    def draw_next(self, beliefs: Floats, rng: np.random.Generator) -> tuple[Floats, Integers, Floats]:
        """Let each belief draw its next symbol. Gives the new beliefs, the symbols and their chances."""
        chances = self.checked_chances(self.emissions.T @ beliefs.T)  # sums are quicker along a long axis
        totals = np.tri(len(chances)) @ chances
        codes = (totals <= rng.random(len(beliefs)) * totals[-1]).sum(axis=0)
        drawn = chances[codes, np.arange(len(beliefs))]
        return self.advance(beliefs, codes) / drawn[:, None], codes, drawn


def values_or_zero(values: list[float] | Floats, lengths: Integers) -> Floats:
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
