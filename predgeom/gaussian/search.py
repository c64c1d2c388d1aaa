"""The best predictor with r states: a beam of local searches, grown one dimension at a time."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy import linalg, ndimage

from ..numerics.arrays import Complexes, Floats, adjoint, integer, whitening, within_limit
from ..numerics.statespace import shortfall
from .base import GaussianProcess, gaussian
from .defects import Target, innovation_defect
from .descent import SMALLEST_GAP, Fit
from .hankel import balanced_states, exact_predictor
from .predictor import Predictor

MOST_SEARCHED_STATES = 48
_BEAM, _PEAKS = 2, 2
# After so many steps, a start is dropped if its defect is above this multiple of the leader's.
_HEATS = ((2, 4.0), (4, 1.7), (8, 1.15), (200, np.inf))
_ROUNDING = 1e-26

Pair = tuple[Floats, Floats]


def _promising(fit: Fit, gaps: Complexes) -> list[tuple[complex, Complexes]]:
    """From a grid of poles, those whose state best explains the residual, each with its input direction."""
    step, unused = fit.target.step, fit.unused
    q, flat = len(unused), gaps.ravel()[:, None]
    residual = fit.residual.view(complex).reshape(unused.shape)
    overlap = np.einsum("acn,bcn->nab", unused, residual.conj()).reshape(-1, q * q)
    power = np.einsum("acn,bcn->nab", unused, unused.conj()).reshape(-1, q * q)
    upper, lower = (1 / (flat - (1 - flat) * half) for half in (step, step.conj()))
    overlap = (upper @ overlap + lower @ overlap.conj()).reshape(-1, q, q)
    power = (np.abs(upper) ** 2 @ power + np.abs(lower) ** 2 @ power.conj()).reshape(-1, q, q)
    whitener = whitening(power)
    whitened = whitener @ overlap
    gains, directions = np.linalg.eigh(whitened @ adjoint(whitened))
    gains = gains[:, -1].reshape(gaps.shape)
    peaks = np.flatnonzero(gains == ndimage.maximum_filter(gains, size=3, mode="nearest"))
    best = peaks[np.argsort(-gains.ravel()[peaks], kind="stable")][:_PEAKS]
    return [(1 - flat[k, 0], directions[k, :, -1].conj() @ whitener[k]) for k in best]


def _extended(fit: Fit, pole: complex, direction: Complexes) -> Pair:
    """The state with one more real pole, or one more conjugate pair, fed by what it leaves unused."""
    if pole.imag:
        block, feed = (
            np.array([[pole.real, -pole.imag], [pole.imag, pole.real]]),
            [direction.real, direction.imag],
        )
    else:
        block, feed = np.array([[pole.real]]), [(direction / direction[np.argmax(np.abs(direction))]).real]
    rows = np.array(feed) @ fit.complement * np.sqrt(shortfall(np.array(1 - pole))) / np.linalg.norm(feed)
    transition = linalg.block_diag(fit.A, block)
    transition[len(fit.A) :, : len(fit.A)] = rows[:, : len(fit.A)]
    return transition, np.vstack([fit.B, rows[:, len(fit.A) :]])


class _Search:
    def __init__(self, process: GaussianProcess) -> None:
        q = process.channels
        self.process = process
        self.beams = [[Fit(Target(process), np.zeros((0, 0)), np.zeros((0, q)), np.zeros(0))]]
        self.best = [Predictor.from_weights(np.zeros((0, q, q)))]
        self.defects = [innovation_defect(process, self.best[0])]

    def _starts(self, dim: int) -> Iterator[Pair]:
        q = self.process.channels
        for fit in self.beams[dim - 1]:
            slowest = max(fit.fading.min(initial=1) / 100, 10 * SMALLEST_GAP)
            near_one = np.geomspace(slowest, 0.3, 3 - 3 * int(np.log10(slowest)))
            gaps = np.concatenate([near_one, np.linspace(0.45, 1.85, 11), [1.93, 1.97]]).astype(complex)
            for pole, direction in _promising(fit, gaps):
                yield _extended(fit, pole, direction)
        angles = np.linspace(0, np.pi, 20)[1:-1]
        grid = 1 - np.outer([0.35, 0.6, 0.8, 0.93], np.exp(1j * angles))
        for fit in self.beams[dim - 2] if dim > 1 else []:
            for pole, direction in _promising(fit, grid):
                yield _extended(fit, pole, direction)
        yield from balanced_states(self.process, dim)
        if dim % q == 0:
            yield np.eye(dim, k=-q), np.eye(dim, q)

    def _race(self, dim: int) -> list[Fit]:
        target = self.beams[dim - 1][0].target
        fits = [fit for start in self._starts(dim) if (fit := Fit.of(target, *start))]
        runners = [(fit, fit.descent()) for fit in fits]
        for steps, slack in _HEATS:
            runners = [([fit, *islice(descent, steps)][-1], descent) for fit, descent in runners]
            runners.sort(key=lambda runner: runner[0].defect)
            kept = runners[:1]
            for runner in runners[1:]:
                if kept[-1][0].defect * (1 + 1e-3) < runner[0].defect < slack * kept[0][0].defect:
                    kept.append(runner)
            runners = kept
        return [fit for fit, _ in runners[:_BEAM]]

    def grow(self, dim: int) -> None:
        while len(self.best) <= dim and self.defects[-1] > _ROUNDING * self.defects[0]:
            beam = self._race(len(self.best))
            self.beams.append(beam or self.beams[-1])
            found = [Predictor(fit.A, fit.B, fit.C) for fit in beam[:1]]
            scored = [(innovation_defect(self.process, predictor), predictor) for predictor in found]
            defect, predictor = min([(self.defects[-1], self.best[-1]), *scored], key=lambda pair: pair[0])
            self.best.append(predictor)
            self.defects.append(defect)


def best_predictor(process: GaussianProcess, dim: int) -> Predictor:
    r"""The predictor with at most ``dim`` states whose innovation defect is the least that can be found.

    .. math:: \mathcal{E}^\star_r = \inf_{A, B, C} \int |R - P|^2\, w \, \frac{d\theta}{2\pi}

    From the McMillan degree on it is the full-past predictor itself. Below that, up to 48 states, it
    is the best of several local searches in each dimension (chapter 7), and never worse than the
    window, the balanced truncation or its own result with fewer states. :func:`state_bounds` says how
    far from the optimum it can be. The search is deterministic, and a process remembers it.

    >>> round(pg.innovation_defect(pg.FARIMA(0.4), pg.best_predictor(pg.FARIMA(0.4), 2)), 5)
    0.00384
    """
    dim = integer("dim", dim)
    exact = exact_predictor(gaussian(process), dim)
    if exact:
        return exact
    within_limit("Short of the McMillan degree, dim", dim, MOST_SEARCHED_STATES)
    search = process._remembered("search", lambda: _Search(process))
    search.grow(dim)
    return search.best[min(dim, len(search.best) - 1)]
