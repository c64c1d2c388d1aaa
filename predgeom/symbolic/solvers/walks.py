"""Context defects of a model with matrices, found by following its words one symbol at a time.

Words that leave the same beliefs are merged, and a word with nothing left to learn is dropped. If too
many remain, a walk either stops, or goes on with a weighted random sample of them. That is a particle
filter with the resampling rule of Fearnhead and Clifford (2003).
"""

from abc import ABC, abstractmethod

import numpy as np
from scipy.spatial import KDTree

from ...numerics.arrays import UNDERFLOW, Floats, Integers, tail_sums
from .losses import Loss
from .operators import MOST_BELIEF_ENTRIES, MOST_STEPS, Operators, check_synchronising, values_or_zero

# The limit on a sampled walk's entries times its steps, which is about five seconds of work.
_MOST_SAMPLED_WORK = 2**26
# Numbers that agree to this share of their size differ only by rounding.
_ROUNDING = 1e-14


def systematic_counts(expected: Floats, rng: np.random.Generator) -> Integers:
    """Random whole numbers with these means, by systematic sampling."""
    return np.diff(np.floor(np.cumsum(expected) + rng.random()), prepend=0).astype(np.int64)


def _sampled(points: Floats, sizes: Floats, count: int, rng: np.random.Generator) -> tuple[Integers, Floats]:
    """About ``count`` of the points, and the chance that each had: in proportion to its size, up to 1."""
    # The largest are certain, and the rest share the places that remain.
    threshold = (np.cumsum(np.sort(sizes))[-count:] / np.arange(1, count + 1)).min()
    # Systematic sampling in the order of a k-d tree keeps a point near each one that is dropped.
    path = KDTree(points, leafsize=2, balanced_tree=False, compact_nodes=False).indices
    chances = np.minimum(sizes[path] / threshold, 1)
    picked = systematic_counts(chances, rng) > 0
    return path[picked], chances[picked]


class Walk(ABC):
    """The words of one length that still matter, and one term for each length so far.

    An *origin* is something that may have come before the word: a symbol, or nothing at all.
    Row i of ``words[w]`` is the belief after origin i and word w, times that origin's chance given the
    word. So the rows add up to the word's own belief. With no ``rng`` the walk stops at ``most`` words.
    """

    def __init__(self, operators: Operators, loss: Loss, most: int, rng: np.random.Generator | None) -> None:
        self.operators, self.loss = operators, loss
        self.terms: list[float] = []
        self.rounding = 0.0  # what underflow and rounding may have hidden
        origins = self._origins()
        self._keep(origins[None], np.ones(1))
        self.entries_per_word = origins.size * len(operators.matrices)
        self.most = min(most, MOST_BELIEF_ENTRIES // self.entries_per_word)
        self.rng = rng if self.most == most else None  # a smaller sample could not be trusted
        affordable = _MOST_SAMPLED_WORK // (most * self.entries_per_word)
        self.longest = min(MOST_STEPS, affordable) if self.rng else MOST_STEPS

    @abstractmethod
    def _origins(self) -> Floats:
        """The rows of the empty word."""

    @abstractmethod
    def _remainders(self, words: Floats) -> Floats:
        """For each word, a measure of what it can still add to a defect, for each unit of its mass."""

    @abstractmethod
    def _term(self) -> float:
        """What the present words contribute."""

    @abstractmethod
    def defects_so_far(self) -> Floats:
        """The defects at lengths 0, 1, ..., as far as the terms so far give them."""

    @abstractmethod
    def defects(self, lengths: Integers, negligible: float = 0.0) -> tuple[Floats, Floats]:
        """The defects, and how far short each may fall. The walk pauses once that is ``negligible``."""

    def _keep(self, words: Floats, masses: Floats) -> None:
        """Go on with those of these words that can still add anything, and record their term."""
        remainders = self._remainders(words)
        visible = masses * remainders > UNDERFLOW * 1e-10
        self.rounding += UNDERFLOW * 1e-10 * remainders[~visible].any()
        self.words, self.masses, self.remainders = words[visible], masses[visible], remainders[visible]
        self.terms.append(self._term())

    def _advance(self) -> bool:
        """Lengthen every word by a symbol, or return False if the walk is over."""
        words, masses, operators = self.words, self.masses, self.operators
        if not len(words) or len(self.terms) > self.longest:
            return False
        if len(words) > self.most:
            if not self.rng:
                return False
            points = np.sqrt(np.abs(words.reshape(len(words), -1)))
            # A word that can add little now may add more later, so the power makes the sizes more even.
            picked, chances = _sampled(points, masses * self.remainders**0.75, self.most, self.rng)
            words, masses = words[picked], masses[picked] / chances
        self._keep(*operators.next_law(words, masses))
        return True


class StateWalk(Walk):
    """For a unifilar model, whose past reveals its state.

    A term is the defect itself: the spread of the states' forecasts under the window's belief.
    """

    def _origins(self) -> Floats:
        return self.operators.start[None]

    def _remainders(self, words: Floats) -> Floats:
        # The chance of not being in the likeliest state, found without subtracting from 1.
        beliefs = words[:, 0]
        others = np.arange(beliefs.shape[1]) != beliefs.argmax(axis=1)[:, None]
        return np.einsum("ws,ws->w", beliefs, others)

    def _term(self) -> float:
        beliefs, operators = self.words[:, 0], self.operators
        word, state = np.nonzero(beliefs)
        losses = self.loss(operators.emissions[state], operators.forecast(beliefs)[word])
        return float(self.masses[word] * beliefs[word, state] @ losses)

    def defects_so_far(self) -> Floats:
        return np.array(self.terms)

    def defects(self, lengths: Integers, negligible: float = 0.0) -> tuple[Floats, Floats]:
        while len(self.terms) <= lengths[-1] and self.terms[-1] > negligible and self._advance():
            check_synchronising(len(self.terms), int(lengths[-1]), self.masses.sum())
        return values_or_zero(self.terms, lengths), self.terms[-1] * (
            lengths >= len(self.terms)
        ) + self.rounding


class GainWalk(Walk):
    """For any model. The origins are the symbols that may have come just before the word.

    A term is what knowing that symbol gains, and a defect is the sum of the gains from its length on.
    """

    def _origins(self) -> Floats:
        return self.operators.start @ self.operators.matrices

    def _remainders(self, words: Floats) -> Floats:
        beliefs, chances = np.einsum("wos->ws", words)[:, None], words @ self.operators.ones[:, None]
        gaps, least = words - chances * beliefs, self.operators.least_chance + UNDERFLOW
        if self.operators.signed:
            gaps *= np.abs(gaps) > _ROUNDING * np.abs(words).max(axis=(1, 2), keepdims=True)
            squares = np.abs(gaps @ self.operators.metric * gaps)
        else:
            # The gains to come add up to what the origin tells about the future. That is no more than
            # it tells about the state, which this chi-square bounds.
            gaps *= np.abs(gaps) > _ROUNDING * chances
            squares = gaps * gaps / np.maximum(beliefs * np.log(2), UNDERFLOW)
        return np.einsum("wos,wos->w", squares, 1 / np.where(chances > least, chances, np.inf))

    def _term(self) -> float:
        joint = self.words @ self.operators.emissions
        chances = joint.sum(axis=2)
        finer = joint / np.where(chances > self.operators.least_chance, chances, np.inf)[..., None]
        losses = np.einsum("wo,wo->w", chances, self.loss(finer, joint.sum(axis=1, keepdims=True)))
        # A word whose origins almost agree will soon be dropped, though its gains are never exactly zero.
        self.rounding += _ROUNDING**2 * self.masses[self.remainders < 1e-18].sum()
        return float(self.masses @ (losses * (losses > _ROUNDING**2)))

    def defects_so_far(self) -> Floats:
        return tail_sums(np.array(self.terms))

    def defects(self, lengths: Integers, negligible: float = 0.0) -> tuple[Floats, Floats]:
        least = sum(self.terms[lengths[-1] :])
        while (left := self.masses @ self.remainders) > max(negligible, 1e-11 * least) and self._advance():
            least += self.terms[-1] * (len(self.terms) > lengths[-1])
        return values_or_zero(self.defects_so_far(), lengths), np.full(len(lengths), left + self.rounding)
