"""The cost of forecasting with one law when another is true. Symbols run along the last axis."""

from collections.abc import Callable

import numpy as np
from scipy import special

from ...numerics.arrays import Floats

Loss = Callable[[Floats, Floats], Floats]


def brier(true: Floats, forecast: Floats) -> Floats:
    """The squared distance."""
    return (true - forecast) ** 2 @ np.ones(true.shape[-1])


def divergence(true: Floats, forecast: Floats) -> Floats:
    """The Kullback-Leibler divergence in bits, as a sum of non-negative terms, so that nothing cancels."""
    excess = np.maximum(true - forecast, -forecast) / np.where(forecast > 0, forecast, np.inf)
    terms = np.where(
        np.abs(excess) < 1e-5, excess**2 * (0.5 - excess / 6), special.xlog1py(1 + excess, excess) - excess
    )
    return (forecast * terms).sum(axis=-1) / np.log(2)


def entropy(law: Floats) -> float:
    """In bits."""
    return float(special.entr(law).sum() / np.log(2))


LOSSES: dict[str, Loss] = {"squared": brier, "log": divergence}
