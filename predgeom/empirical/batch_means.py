"""Means of dependent terms, with error bars that allow for the dependence."""

import numpy as np

from ..numerics.arrays import Floats
from ..numerics.records import Estimate

BLOCKS = 24


def block_means(values: Floats, most: int) -> Floats:
    """Means over at most so many stretches of equal length, give or take a row."""
    edges = np.linspace(0, len(values), min(most, len(values)) + 1).astype(int)
    return (np.add.reduceat(values, edges[:-1]).T / np.diff(edges)).T


def average(terms: Floats) -> Estimate:
    """The mean of dependent terms. Its error comes from the spread of the means of long stretches."""
    means = block_means(terms, BLOCKS)
    # Neighbouring stretches may still be alike, which the spread of groups of three reveals.
    variance = max(part.var(ddof=1) / len(part) for part in (means, block_means(means, BLOCKS // 3)))
    return Estimate(float(terms.mean()), float(np.sqrt(variance)))
