"""Tests for a trend, a unit root and a shift of level, which decide whether a channel is differenced."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial import legendre
from scipy import fft

from ...numerics.arrays import Floats, triangular_root
from ..batch_means import block_means

_MEMORIES = np.linspace(-0.5, 1.5, 201)
_MOST_DIFFERENCES = 2


def _local_whittle(x: Floats, count: int) -> float:
    """The local Whittle estimate of d, from the slowest ``count`` frequencies."""
    power = np.abs(fft.rfft(x)[1 : count + 1]) ** 2 + 1e-300
    logs = np.log(np.arange(1, len(power) + 1))
    return float(_MEMORIES[np.argmin(np.exp(2 * np.outer(_MEMORIES, logs - logs.mean())) @ power)])


def _polynomial_parts(x: Floats) -> Floats:
    """The size of the series along the polynomials of degrees 1 to 14."""
    means = block_means(x, 256)
    basis = np.linalg.qr(legendre.legvander(np.linspace(-1, 1, len(means)), 14)).Q
    return np.abs(means @ basis)[1:]


def _has_trend(x: Floats) -> bool:
    """A line or a parabola far above the other polynomials, whose power falls as only 1/k even at d = 1/2."""
    power = _polynomial_parts(x) ** 2
    weighted = power * np.arange(1, 15)
    return bool(power[0] > 150 * power[1:].mean() or weighted[:2].mean() > 40 * weighted[2:].mean())


def _dickey_fuller(x: Floats) -> float:
    """Minus the augmented Dickey-Fuller statistic. A random walk exceeds 3.43 once in a hundred times."""
    lags = min(int(len(x) ** (1 / 3)) // 2 + 1, 12)
    changes = sliding_window_view(np.diff(x), lags + 1)
    table = np.column_stack([np.ones(len(changes)), changes[:, :-1], x[lags:-1], changes[:, -1]])
    triangle = triangular_root(table)
    pull = -triangle[-2, -1] * np.sign(triangle[-2, -2]) * np.sqrt(len(table))
    return float(pull / (abs(triangle[-1, -1]) + 1e-300))


def _without_steps(x: Floats) -> tuple[Floats, int]:
    """The series less its few largest shifts of level, by binary segmentation, and the row of the largest."""
    rest, rows = x - x.mean(), [0, len(x)]
    for _ in range(int(np.clip(np.log2(len(x)) - 8, 2, 6))):
        gains = np.zeros(len(x))
        for start, stop in pairwise(sorted(set(rows))):
            before = np.arange(1.0, stop - start)
            spread = before * (1 - before / (stop - start))
            gains[start + 1 : stop] = np.cumsum(rest[start : stop - 1]) ** 2 / spread
        rows.append(int(np.argmax(gains)))
        for part in np.split(rest, sorted(set(rows) - {0, len(x)})):
            part -= part.mean()
    return rest, rows[2]


def _without_seasons(x: Floats, seasons: list[float]) -> Floats:
    """The series less two harmonics of each season, which would hide a trend or pass for a unit root."""
    angles = np.outer(np.arange(len(x)), [2 * np.pi * k / period for period in seasons for k in (1, 2)])
    table = np.column_stack([np.cos(angles), np.sin(angles), np.ones(len(x)), np.linspace(-1, 1, len(x))])
    return x - table[:, :-2] @ np.linalg.lstsq(table.T @ table, table.T @ x)[0][:-2]


def _fault(x: Floats) -> tuple[str | None, str | None, int]:
    """What is unmistakably not stationary in this channel; or else what may be; and the row of a shift."""
    if _has_trend(x):
        return "a trend", None, 0
    count = max(int(len(x) ** 0.55), 10)
    memory = _local_whittle(x, count)
    if memory > max(1.5 / np.sqrt(count), 0.22):
        rest, row = _without_steps(x)
        if _local_whittle(rest, count) < 0.42 * memory:
            return None, "level shift", row
        if memory > 0.65 and (statistic := _dickey_fuller(x)) < 4.5:
            # On a short record a stationary series can pass for a random walk, so more evidence is needed.
            if statistic < np.interp(np.log(len(x)), np.log([100, 400, 1500]), [1.6, 2.86, 3.6]):
                return "a unit root or a trend", None, 0
            return None, "unit root", 0
    return None, None, 0


class Diagnosis(NamedTuple):
    """A channel needs so many ``differences`` for this ``cause``. A ``doubt`` may remain, at a ``row``."""

    differences: int
    cause: str | None
    doubt: str | None
    row: int


def diagnosis(x: Floats, seasons: list[float]) -> Diagnosis:
    """How often a channel must be differenced to be stationary."""
    x, count = _without_seasons(x, seasons), 0
    found = first = _fault(x)
    while found[0] and count < _MOST_DIFFERENCES:
        count += 1
        found = _fault(np.diff(x, count))
    return Diagnosis(count, first[0], *found[1:])
