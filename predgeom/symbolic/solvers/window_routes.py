"""The one place that chooses how a hidden Markov model's context defects are computed.

The routes are tried in this order, until the errors are small enough. Each defect keeps its best result.

===================== =============== ========================== ======================================
Route                 File            When it succeeds           Its error
===================== =============== ========================== ======================================
Every word            ``walks``       Few beliefs matter         A bound on what longer words could add
A grid of beliefs     ``collocation`` Up to five states          The change from the next coarser grid
A sample of the words ``walks``       The defect is not small    The spread of six seeded samples
Simulated filters     ``coupling``    Two digits are enough      The spread of 32 groups of paths
===================== =============== ========================== ======================================
"""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...numerics.arrays import UNDERFLOW, Floats, Integers
from ...numerics.records import remembered
from ...process import TINY_DEFECT, Accuracy, LossName, Tolerance
from .collocation import GRID_SIZES, Collocation
from .coupling import CoupledFilters
from .losses import LOSSES, Loss
from .operators import MOST_BELIEF_ENTRIES, Operators
from .walks import GainWalk, StateWalk, Walk

# The first two routes are quick, so they aim for more digits than the six that count as exact.
_QUICK_AIM, _SIX_DIGITS = 1e-8, 1e-6
# Every word is followed while no more than this many have distinct beliefs.
_FEW_WORDS = 2**13
# The limits on the words in a sample, and on the numbers that they hold.
_FEWEST_SAMPLED, _MOST_SAMPLED, _MOST_SAMPLED_ENTRIES = 2**8, 2**14, 2**18
# Six standard errors of six samples are exceeded about once in 500 times.
_SAMPLES, _STANDARD_ERRORS = 6, 6
# A sampled walk stops once the words that are left can add no more than this share of the allowed error.
_TRUNCATION_SHARE = 1 / 20
# Digits that are aimed for but not required get about ten seconds: this many entries times steps.
_MOST_OPTIONAL_WORK = 2**22
# The simulation gets about half a minute: this many steps.
_MOST_SIMULATED_STEPS = 2**15


class _Found(NamedTuple):
    defects: Floats
    errors: Floats

    def or_better(self, other: "_Found") -> "_Found":
        defects = np.where(other.errors < self.errors, other.defects, self.defects)
        return _Found(defects, np.fmin(self.errors, other.errors))

    def allowed(self, tolerance: Tolerance) -> Floats:
        return np.maximum(tolerance(self.defects), _SIX_DIGITS * np.abs(self.defects)) + UNDERFLOW

    def misses(self, tolerance: Tolerance) -> np.ndarray:
        return self.errors > self.allowed(tolerance)


class Routes:
    """The routes for one model and one loss. They keep their work for the next question."""

    def __init__(self, operators: Operators, loss: Loss) -> None:
        self.operators, self.loss = operators, loss

    @remembered
    def _walk(self, most: int, seed: int | None = None) -> Walk:
        kind = StateWalk if self.operators.unifilar else GainWalk
        return kind(
            self.operators, self.loss, most, None if seed is None else np.random.default_rng([most, seed])
        )

    @remembered
    def _grid(self, points: int) -> Collocation:
        return Collocation(self.operators, self.loss, points)

    def _without_sampling(self, lengths: Integers) -> _Found:
        found, operators = _Found(*self._walk(_FEW_WORDS).defects(lengths)), self.operators
        sizes = () if operators.signed or operators.unifilar else GRID_SIZES.get(len(operators.start), ())
        for coarser, finer in pairwise(sizes):
            if (found.errors > _QUICK_AIM * found.defects + UNDERFLOW).any():
                rough, fine = (self._grid(points).defects(lengths) for points in (coarser, finer))
                found = found.or_better(_Found(fine, np.abs(fine - rough)))
        return found

    def sampled(self, lengths: Integers, size: int, negligible: float) -> tuple[_Found, Floats]:
        """The mean of the samples, and the part of its error that only a larger sample can remove."""
        walks = [self._walk(size, seed).defects(lengths, negligible) for seed in range(_SAMPLES)]
        defects, unreached = np.stack(walks, axis=1)
        noise = _STANDARD_ERRORS * defects.std(axis=0, ddof=1) / np.sqrt(_SAMPLES)
        return _Found(defects.mean(axis=0), noise + unreached.max(axis=0)), noise

    def _negligible(self, lengths: Integers, size: int, tolerance: Tolerance) -> float:
        """What the sampled walks may leave out. The first walk finds how large the defects are."""
        negligible, walk = 1.0, self._walk(size, 0)
        while (
            negligible
            > _TRUNCATION_SHARE * _Found(*walk.defects(lengths, negligible)).allowed(tolerance).min()
        ):
            negligible /= 2
        return negligible

    def _with_simulation(self, lengths: Integers, found: _Found, accepted: Tolerance, walk: Walk) -> _Found:
        """The error falls as the root of the rounds. The walk tells how long a past matters."""
        past, steps_left = len(walk.terms), _MOST_SIMULATED_STEPS
        bias = walk.defects(np.array([past]), np.inf)[1]  # what the symbols before that past could add
        filters = CoupledFilters(self.operators, self.loss, np.minimum(lengths, past), past)
        while (unsure := found.misses(accepted)).any():
            defects, errors = filters.add_round(unsure)
            # A window that is longer than the simulated past has a defect between 0 and that past's.
            found = found.or_better(latest := _Found(defects, errors + bias + defects * (lengths > past)))
            filters.lengthen_paths(between := past // 32 + 1)
            steps_left -= between + filters.lengths[unsure][-1]
            more_rounds = filters.rounds[unsure, 0] * (
                (latest.errors / latest.allowed(accepted))[unsure] ** 2 - 1
            )
            if steps_left < 0 or (more_rounds * (between + filters.lengths[unsure])).max() > 2 * steps_left:
                break
        return found

    def _with_sampling(
        self, lengths: Integers, found: _Found, aimed: Tolerance, accepted: Tolerance
    ) -> _Found:
        """Ever larger samples, while the aim is in reach if the error falls as the square of their size."""
        entries = self._walk(_FEW_WORDS).entries_per_word
        largest = max(min(_MOST_SAMPLED, _MOST_SAMPLED_ENTRIES // entries), _FEWEST_SAMPLED)
        for size in (largest // share for share in (64, 16, 4, 1) if largest // share >= _FEWEST_SAMPLED):
            if not (unsure := found.misses(aimed)).any():
                break
            negligible = self._negligible(lengths[unsure], size, accepted)
            sample, noise = self.sampled(lengths, size, negligible)
            found, walk = found.or_better(sample), self._walk(size, 0)
            if found.misses(accepted).any():
                found = self._with_simulation(lengths, found, accepted, walk)
            steps, unsure = int(np.sum(walk.defects_so_far() > negligible)) + 1, found.misses(aimed)
            most = largest if aimed is accepted else min(largest, _MOST_OPTIONAL_WORK // (entries * steps))
            if (
                not unsure.any()
                or (noise > found.allowed(aimed) * (most / size) ** 2)[unsure].any()
                or most < size
            ):
                break
            found = found.or_better(
                self.sampled(lengths, size, self._negligible(lengths[unsure], size, aimed))[0]
            )
        return found

    def defects(self, lengths: Integers, accuracy: Accuracy) -> Floats:
        """The defects at these sorted lengths, or an error that gives the best estimate."""
        found = self._with_sampling(lengths, self._without_sampling(lengths), *accuracy)
        # A unifilar model's defect needs no longer words, so for a short window all can perhaps be listed.
        if found.misses(accuracy.aimed).any() and self.operators.unifilar:
            found = found.or_better(_Found(*self._walk(MOST_BELIEF_ENTRIES).defects(lengths)))
        defects, errors = found
        if (unsure := found.misses(accuracy.accepted)).any():
            raise ValueError(
                f"The defect at length {lengths[unsure][0]:,} is {defects[unsure][0]:.6g} ± "
                f"{errors[unsure][0]:.1g}, and cannot be found well enough to answer: this model's beliefs "
                "do not merge, and the words to follow pass the limit. For a rough value, give "
                "context_defect a smaller number of digits."
            )
        # A tiny defect that is not far above its own error is given as zero.
        return np.where(
            (defects > 10 * errors) | (defects + errors > TINY_DEFECT), np.maximum(defects, 0), 0.0
        )

    @cached_property
    def floor(self) -> float:
        """Tiny defects keep their digits only if a route without sampling still has six at 100 lags."""
        is_sampled = self._without_sampling(np.array([100])).misses(np.zeros_like)[0]
        return 10 * TINY_DEFECT if is_sampled else UNDERFLOW

    @cached_property
    def markov_order(self) -> int | None:
        """The length states² + 16, if no word of that length has anything left to learn."""
        length = min(len(self.operators.start) ** 2 + 16, 1024)
        return None if np.any(self._walk(_FEW_WORDS).defects(np.array([length]))) else length


@remembered
def window_routes(operators: Operators, loss: LossName) -> Routes:
    """One set of routes for each model and loss."""
    return Routes(operators, LOSSES[loss])
