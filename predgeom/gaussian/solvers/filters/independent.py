"""Independent processes side by side. Every matrix is block diagonal, with one block for each part."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from ....numerics.arrays import Floats
from ....numerics.series import padded
from ....numerics.statespace import Realization
from ...wold import Memory, Polynomials, WoldFilter


def block_diagonal(blocks: Iterable[NDArray[Any]]) -> NDArray[Any]:
    """Stacks of square matrices, joined along their diagonals."""
    stacks = list(blocks)
    ends = np.cumsum([stack.shape[-1] for stack in stacks])
    joined = np.zeros((*stacks[0].shape[:-2], ends[-1], ends[-1]), np.result_type(*stacks))
    for stack, end in zip(stacks, ends, strict=True):
        joined[..., end - stack.shape[-1] : end, end - stack.shape[-1] : end] = stack
    return joined


def _all_known(values: Iterable[Any]) -> list[Any]:
    """The values, or an empty list if any of them is None."""
    listed = list(values)
    return [] if any(value is None for value in listed) else listed


def _by_blocks(method: str) -> Callable[..., NDArray[Any]]:
    """The method that calls this one on every part, and joins the results."""
    return lambda self, at: block_diagonal(getattr(part, method)(at) for part in self.parts)


class DiagonalFilter(WoldFilter):
    def __init__(self, parts: list[WoldFilter]) -> None:
        self.parts, self.cov = parts, block_diagonal(part.cov for part in parts)

    @cached_property
    def memory(self) -> Memory:
        ar_terms, ma_terms, orders, poles, markov = zip(*(part.memory for part in self.parts), strict=True)
        all_poles = np.concatenate(poles) if _all_known(poles) else None
        markov_order = max(markov) if _all_known(markov) else None
        return Memory(max(ar_terms), max(ma_terms), sum(orders, ()), all_poles, markov_order)

    ma_weights = _by_blocks("ma_weights")
    ar_weights = _by_blocks("ar_weights")
    outer = _by_blocks("outer")
    inverse_outer = _by_blocks("inverse_outer")
    density = _by_blocks("density")
    autocovariance = _by_blocks("autocovariance")
    phase = _by_blocks("phase")
    phase_coefficients = _by_blocks("phase_coefficients")

    def sample(self, paths: int, n: int, rng: np.random.Generator) -> Floats:
        return np.concatenate([part.sample(paths, n, rng) for part in self.parts], axis=2)

    @cached_property
    def backward(self) -> WoldFilter | None:
        parts = _all_known([part.backward for part in self.parts])
        return DiagonalFilter(parts) if parts else None

    @property
    def polynomials(self) -> Polynomials | None:
        if not (pairs := _all_known([part.polynomials for part in self.parts])):
            return None
        ar, ma = (
            block_diagonal(padded(each, max(map(len, side))) for each in side)
            for side in zip(*pairs, strict=True)
        )
        return ar, ma

    @cached_property
    def realization(self) -> Realization | None:
        if not (systems := _all_known([part.realization for part in self.parts])):
            return None
        return Realization(*(linalg.block_diag(*matrices) for matrices in zip(*systems, strict=True)))
