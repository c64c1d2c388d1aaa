"""The best predictor with r states, by a beam search over local minima.

The search for r states starts from several places: the best states of sizes r - 1 and r - 2 with a new real
pole or a new pair of poles, the balanced truncation, and a window. Each start is improved by ``descent.py``.
The starts that are far behind are dropped early.
"""

from collections.abc import Iterator
from itertools import islice
from operator import attrgetter

import numpy as np
from scipy import linalg, ndimage

from ...numerics.arrays import Complexes, Floats, adjoint, whitening
from ...numerics.records import remembered
from ...numerics.statespace import Realization, stability_margins
from ..wold import WoldFilter
from .descent import SMALLEST_GAP, Fit
from .frequency_domain import Problem, forecast_defect
from .hankel_operator import balanced_start

MOST_SEARCHED_STATES = 48
# The local minima that are kept for each size, and the new poles that are tried for each of them.
_BEAM_WIDTH, _NEW_POLES = 2, 2
# After so many more steps, a start is dropped if its defect is above this multiple of the least.
_PRUNING_SCHEDULE = ((2, 4.0), (4, 1.7), (8, 1.15), (200, np.inf))
# Two descents whose defects agree to this share have found the same minimum.
_SAME_MINIMUM = 1e-3
# A defect below this share of the defect with no states is rounding, so no larger state can do better.
_ROUNDING = 1e-26
# The gaps 1 - λ of the new poles that are considered: real ones away from 1, and a grid of complex ones.
_REAL_GAPS = np.append(np.linspace(0.45, 1.85, 11), [1.93, 1.97])
_COMPLEX_GAPS = 1 - np.outer([0.35, 0.6, 0.8, 0.93], np.exp(1j * np.linspace(0, np.pi, 20)[1:-1]))

Start = tuple[Floats, Floats]


def _best_new_poles(fit: Fit, gaps: Complexes) -> list[tuple[complex, Complexes]]:
    """From a grid of poles, those whose state best explains the residual, each with its input direction.

    A new state s lowers the defect by about ``|<residual, s>|² / <s, s>``, that is ``overlap² / power``.
    """
    z_minus_1, drive = fit.problem.z_minus_1, fit.all_pass_output
    q, flat = len(drive), gaps.ravel()[:, None]
    residual = fit.residual.view(complex).reshape(drive.shape)
    overlap = np.einsum("acn,bcn->nab", drive, residual.conj()).reshape(-1, q * q)
    power = np.einsum("acn,bcn->nab", drive, drive.conj()).reshape(-1, q * q)
    upper_half, lower_half = (1 / (flat - (1 - flat) * half) for half in (z_minus_1, z_minus_1.conj()))
    overlap = (upper_half @ overlap + lower_half @ overlap.conj()).reshape(-1, q, q)
    power = (np.abs(upper_half) ** 2 @ power + np.abs(lower_half) ** 2 @ power.conj()).reshape(-1, q, q)
    whitener = whitening(power)
    whitened = whitener @ overlap
    gains, directions = np.linalg.eigh(whitened @ adjoint(whitened))
    gains = gains[:, -1].reshape(gaps.shape)
    peaks = np.flatnonzero(gains == ndimage.maximum_filter(gains, size=3, mode="nearest"))
    best = peaks[np.argsort(-gains.ravel()[peaks], kind="stable")][:_NEW_POLES]
    return [(1 - flat[k, 0], directions[k, :, -1].conj() @ whitener[k]) for k in best]


def _extended(fit: Fit, pole: complex, direction: Complexes) -> Start:
    """The state with one more real pole, or one more conjugate pair, driven by the all-pass output."""
    if pole.imag:
        block, feed = (
            np.array([[pole.real, -pole.imag], [pole.imag, pole.real]]),
            [direction.real, direction.imag],
        )
    else:
        block, feed = np.array([[pole.real]]), [(direction / direction[np.argmax(np.abs(direction))]).real]
    rows = (
        np.array(feed)
        @ fit.complement
        * np.sqrt(stability_margins(np.array(1 - pole)))
        / np.linalg.norm(feed)
    )
    transition = linalg.block_diag(fit.A, block)
    transition[len(fit.A) :, : len(fit.A)] = rows[:, : len(fit.A)]
    return transition, np.vstack([fit.B, rows[:, len(fit.A) :]])


class StateSearch:
    """Entry r of each list is for r states. The lists grow as larger states are asked for."""

    def __init__(self, filter: WoldFilter) -> None:
        empty = Fit(Problem(filter), np.zeros((0, 0)), np.zeros((0, len(filter.cov))), np.zeros(0))
        self.filter, self.beams = filter, [[empty]]
        self.systems, self.defects = [empty.system], [forecast_defect(filter, empty.system)]

    def _starts(self, dim: int) -> Iterator[Start]:
        for fit in self.beams[dim - 1]:
            # The new real pole may be a hundred times nearer to 1 than any so far. Try three to a decade.
            smallest = max(fit.margins.min(initial=1) / 100, 10 * SMALLEST_GAP)
            gaps = np.append(np.geomspace(smallest, 0.3, 3 - 3 * int(np.log10(smallest))), _REAL_GAPS)
            yield from (_extended(fit, *new) for new in _best_new_poles(fit, gaps.astype(complex)))
        for fit in self.beams[dim - 2] if dim > 1 else []:
            yield from (_extended(fit, *new) for new in _best_new_poles(fit, _COMPLEX_GAPS))
        yield from balanced_start(self.filter, dim)
        if dim % (q := len(self.filter.cov)) == 0:
            yield np.eye(dim, k=-q), np.eye(dim, q)

    def _local_minima(self, dim: int) -> list[Fit]:
        """The best few, in order."""
        problem = self.beams[dim - 1][0].problem
        fits = [fit for start in self._starts(dim) if (fit := Fit.of(problem, *start))]
        descents = {fit: fit.descent() for fit in fits}  # by the latest fit of each
        for steps, largest_ratio in _PRUNING_SCHEDULE:
            descents = {[fit, *islice(descent, steps)][-1]: descent for fit, descent in descents.items()}
            fits = []
            for fit in sorted(descents, key=attrgetter("defect")):
                if (
                    not fits
                    or fits[-1].defect * (1 + _SAME_MINIMUM) < fit.defect < largest_ratio * fits[0].defect
                ):
                    fits.append(fit)
            descents = {fit: descents[fit] for fit in fits}
        return fits[:_BEAM_WIDTH]

    def best(self, dim: int) -> Realization:
        """The best predictor that is found with at most ``dim`` states."""
        while len(self.systems) <= dim and self.defects[-1] > _ROUNDING * self.defects[0]:
            self.beams.append(self._local_minima(len(self.systems)) or self.beams[-1])
            system = self.beams[-1][0].system
            defect = forecast_defect(self.filter, system)  # to more digits than a descent uses
            self.systems.append(system if defect < self.defects[-1] else self.systems[-1])
            self.defects.append(min(defect, self.defects[-1]))
        return self.systems[min(dim, len(self.systems) - 1)]


@remembered
def state_search(filter: WoldFilter) -> StateSearch:
    """One search for each filter, so that a larger state starts from the smaller ones already found."""
    return StateSearch(filter)
