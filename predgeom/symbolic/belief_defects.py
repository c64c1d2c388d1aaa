"""Context defects of a model with matrices, by whichever route reaches them most cheaply.

While the words that matter are few, all are followed. With up to five states, a defect is next sought
on a grid of beliefs. Failing those, a few walks each follow their own random sample of the words, and
their disagreement gives the error. Their seeds are fixed.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..numerics.arrays import UNDERFLOW, Floats, Integers
from ..process import TINY_DEFECT, Slack
from .base import Loss
from .collocation import LADDERS, Collocation
from .operators import MOST_BELIEF_ENTRIES, Operators
from .walks import GainWalk, StateWalk, Walk

# The relative errors that are aimed for and accepted.
_AIM, _RELATIVE = 1e-8, 1e-6
_FEW_WORDS = 2**13
_FEWEST_SAMPLED, _MOST_SAMPLED, _MOST_SAMPLED_ENTRIES = 2**8, 2**14, 2**18
_WALKS, _STANDARD_ERRORS = 6, 6

# The defects at some lengths, and their errors.
Found = tuple[Floats, Floats]


def _better(first: Found, second: Found) -> Found:
    return np.where(second[1] < first[1], second[0], first[0]), np.fmin(first[1], second[1])


class Routes:
    """Chooses among the routes for one loss, and keeps their work for the next question."""

    def __init__(self, operators: Operators, loss: Loss) -> None:
        self.operators, self.loss = operators, loss
        self._walks: dict[tuple[int, int | None], Walk] = {}
        self._grids: dict[int, Collocation] = {}

    def _walk(self, most: int, seed: int | None = None) -> Walk:
        if (most, seed) not in self._walks:
            kind = StateWalk if self.operators.unifilar else GainWalk
            rng = None if seed is None else np.random.default_rng([most, seed])
            self._walks[most, seed] = kind(self.operators, self.loss, most, rng)
        return self._walks[most, seed]

    def _on_grids(self, lengths: Integers) -> Iterator[Floats]:
        if not (self.operators.signed or self.operators.unifilar):
            for points in LADDERS.get(len(self.operators.start), ()):
                if points not in self._grids:
                    self._grids[points] = Collocation(self.operators, self.loss, points)
                yield self._grids[points].defects(lengths)

    def _quickly(self, lengths: Integers) -> Found:
        """From a few words, and then from ever finer grids until the aim is met."""
        defects, errors = self._walk(_FEW_WORDS).defects(lengths)
        grids = pairwise(self._on_grids(lengths))
        while (errors > _AIM * defects + UNDERFLOW).any() and (pair := next(grids, None)):
            defects, errors = _better((defects, errors), (pair[1], np.abs(pair[1] - pair[0])))
        return defects, errors

    def _sample_sizes(self) -> list[int]:
        largest = min(_MOST_SAMPLED, _MOST_SAMPLED_ENTRIES // self._walk(_FEW_WORDS).entries_per_word)
        sizes = [largest // 64, largest // 16, largest // 4, largest]
        return [size for size in sizes if size >= _FEWEST_SAMPLED] or [_FEWEST_SAMPLED]

    def _by_sampling(self, lengths: Integers, size: int, negligible: float) -> Found:
        walks = [self._walk(size, seed).defects(lengths, negligible) for seed in range(_WALKS)]
        defects, unreached = np.stack(walks, axis=1)
        noise = _STANDARD_ERRORS * defects.std(axis=0, ddof=1) / np.sqrt(_WALKS)
        return defects.mean(axis=0), noise + unreached.max(axis=0)

    def _within(self, lengths: Integers, slack: Slack) -> Found:
        """To six digits, or with no more error than the ``slack`` that each defect is given."""

        def allowed(defects: Floats) -> Floats:
            return _RELATIVE * np.abs(defects) + slack(defects) + UNDERFLOW

        defects, errors = self._quickly(lengths)
        sizes = self._sample_sizes()
        for size in sizes:
            if not (unsure := errors > allowed(defects)).any():
                break
            sampled = self._by_sampling(lengths[unsure], size, allowed(defects[unsure]).min() / 20)
            defects[unsure], errors[unsure] = _better((defects[unsure], errors[unsure]), sampled)
            # Errors seldom fall faster than this, so do not spend seconds on a hopeless case.
            if (errors > allowed(defects) * (sizes[-1] / size) ** 2).any():
                break
        # A unifilar model's defect needs no longer words, so a short window may yet be within exact reach.
        if (errors > allowed(defects)).any() and self.operators.unifilar:
            defects, errors = _better((defects, errors), self._walk(MOST_BELIEF_ENTRIES).defects(lengths))
        if (unsure := errors > allowed(defects)).any():
            raise ValueError(
                f"The defect at length {lengths[unsure][0]:,} is {defects[unsure][0]:.6g} ± "
                f"{errors[unsure][0]:.1g}, and cannot be found well enough to answer: this model's beliefs "
                "do not merge, and the words to follow pass the limit. For a rough value, give "
                "context_defect a small number of digits."
            )
        return defects, errors

    def defects(self, lengths: Integers, allowed: float = TINY_DEFECT) -> Floats:
        """To six digits, or to within ``allowed``."""
        defects, errors = self._within(lengths, lambda _: allowed)
        # A defect that is lost in its error is given as zero, if zero is close enough.
        return np.where((defects > 10 * errors) | (defects + errors > allowed), np.maximum(defects, 0), 0.0)

    def roughly(self, lengths: Integers, slack: Slack) -> Floats:
        """Each to within its slack."""
        return np.maximum(self._within(lengths, slack)[0], 0)

    @cached_property
    def floor(self) -> float:
        """Tiny defects keep their digits only if some quick route follows the decay."""
        defects, errors = self._quickly(np.array([100]))
        return UNDERFLOW if errors[0] <= _RELATIVE * defects[0] + UNDERFLOW else 10 * TINY_DEFECT

    @cached_property
    def markov_order(self) -> int | None:
        """The length states² + 16, if no word of that length has anything left to learn."""
        length = min(len(self.operators.start) ** 2 + 16, 1024)
        return None if np.any(self._walk(_FEW_WORDS).defects(np.array([length]))) else length
