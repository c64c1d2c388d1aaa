"""Running linear forecasts along a series."""

import numpy as np
from scipy import signal

from ..gaussian.processes import GaussianProcess
from ..numerics.arrays import Floats
from ..numerics.levinson import durbin_levinson


def filtered(weights: Floats, x: Floats) -> Floats:
    """Row t is ``sum_j weights[j] x[t - j]``, with zeros before the first row."""
    result = np.zeros(x.shape)
    for channel in range(x.shape[1] if len(weights) else 0):
        result += signal.oaconvolve(x[:, channel, None], weights[:, :, channel], axes=0)[: len(x)]
    return result


def window_forecasts(weights: Floats, x: Floats, start: int, stop: int) -> Floats:
    """Rows ``start:stop`` of :func:`filtered`, without the work for the others."""
    first = max(start - len(weights), 0)
    return filtered(weights, x[first:stop])[start - first :]


def ideal_forecasts(process: GaussianProcess, x: Floats, start: int) -> Floats:
    """The process's own forecasts of the next row, made at each row from ``start`` on.

    Where the whole past matters, each uses the best window over at least half of the rows before it.
    """
    memory, q = process.filter.memory, process.channels
    if not any(memory.orders) and memory.ar_terms <= start + 2:
        return window_forecasts(
            -process.filter.ar_weights(np.arange(1, memory.ar_terms + 1)), x, start, len(x)
        )
    longest, pieces = 2**17 if q == 1 else 4096 // q, []
    while start < len(x):
        length = min(start + 1, longest)
        stop = len(x) if length == longest else 2 * length
        weights = durbin_levinson(process.filter.autocovariance(np.arange(length + 1))).coefficients
        pieces.append(window_forecasts(weights, x, start, stop))
        start = stop
    return np.concatenate(pieces)
