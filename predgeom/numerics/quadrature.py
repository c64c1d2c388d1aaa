"""Averages over the unit circle, by composite Gauss-Legendre quadrature with adaptive panels in log θ.

Functions have real coefficients, so the angles run over (0, π) only. A pole λ is held as its gap
``1 - λ``, which keeps its digits however near to 1 it comes.
"""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import legendre

from .arrays import Complexes, Floats
from .checks import within_limit
from .statespace import stability_margins

_NODES, _WEIGHTS = legendre.leggauss(16)
_LAST_COEFFICIENTS = np.linalg.inv(legendre.legvander(_NODES, 15))[-2:]
_MOST_NODES = 2**18
# A panel's error is about ρ^-32 if the nearest pole lies on the Bernstein ellipse ρ. This ρ gives 1e-15.
TO_ROUNDING = 3.0


def _panel_nodes(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """A panel that starts at 0 is linear in θ, and the others in log θ."""
    low, high, share = low[:, None], high[:, None], (1 + _NODES) / 2
    width = np.log1p((high - low) / np.where(low > 0, low, high))
    theta = np.where(low > 0, low + low * np.expm1(width * share), high * share)
    return theta, np.where(low > 0, theta * width, high) * _WEIGHTS / (2 * np.pi)


def _middles(low: Floats, high: Floats) -> Floats:
    return np.where(low > 0, np.sqrt(low) * np.sqrt(high), high / 4)


class Quadrature:
    """``sum(weights * f(theta))`` averages an even function f that behaves as ``θ**power`` at 0."""

    def __init__(self, edges: Floats, power: float = 0.0) -> None:
        self.edges, self.power = edges, power
        theta, weights = _panel_nodes(edges[:-1], edges[1:])
        first = edges[:1][edges[:1] > 0]  # one more node stands for the angles below the first panel
        self.theta, self.weights = np.append(first, theta), np.append(first / (np.pi * (1 + power)), weights)

    @classmethod
    def for_powers_at_zero(cls, powers: list[float]) -> "Quadrature":
        """The starting rule for fractional powers at 0, which no polynomial can follow.

        The lowest power is integrated exactly below the first panel, where the others must be negligible.
        """
        strongest, *others = sorted(set(powers))
        decades = np.clip(14 / (1 + min(others, default=0)), 40, 280)
        return cls(np.geomspace(10**-decades, np.pi, int(decades / 4)), strongest)

    def _split(self, unresolved: Callable[[Floats, Floats], np.ndarray]) -> "Quadrature":
        low, high, added = self.edges[:-1], self.edges[1:], []
        while (bad := unresolved(low, high) & (high - low > 1e-14 * high)).any():
            added.append(_middles(low[bad], high[bad]))
            low, high = np.append(low[bad], added[-1]), np.append(added[-1], high[bad])
            nodes = len(_NODES) * sum(map(len, [self.edges, *added]))
            within_limit("The number of frequencies needed to follow this spectrum", nodes, _MOST_NODES)
        return Quadrature(np.sort(np.concatenate([self.edges, *added])), self.power) if added else self

    def refined_for(self, function: Callable[[Floats], np.ndarray]) -> "Quadrature":
        """A finer rule, on whose panels ``function`` is a polynomial to 8 digits, or to its own rounding."""
        parents = np.full(len(self.edges) - 1, np.inf)

        def unresolved(low: Floats, high: Floats) -> np.ndarray:
            nonlocal parents
            values = function(_panel_nodes(low, high)[0].ravel()).reshape(len(low), len(_NODES), -1)
            tails = np.abs(_LAST_COEFFICIENTS @ values).max(axis=(1, 2)) / np.abs(values).max(axis=(1, 2))
            rounding = (parents < 2 * tails) & (tails < 1e-2) & (high - low < 1e-4)
            bad = (tails > 1e-8) & ~rounding & (high - low > 1e-14 * high)
            parents = np.tile(tails[bad], 2)
            return bad

        return self._split(unresolved)

    def refined_for_poles(self, gaps: Complexes, margin: float = TO_ROUNDING, delay: int = 0) -> "Quadrature":
        """This rule, or a finer one, fit for products of two rational functions with these poles.

        ``delay`` counts further poles at 0.
        """
        poles = 1 - gaps
        # Each pole as a complex angle. The extra one stands for the growth of exp(iθ) off the real axis.
        depth = -np.log1p(np.maximum(-stability_margins(gaps), 1e-12 - 1)) / 2
        angles = np.append(np.abs(np.angle(poles)) + 1j * np.maximum(depth, 1e-300), 2j)
        logarithms = np.log(angles)

        def unresolved(low: Floats, high: Floats) -> np.ndarray:
            low, high = low[:, None], high[:, None]
            half = np.log1p((high - low) / np.where(low > 0, low, high)) / 2
            place = np.where(low > 0, (logarithms - np.log(high)) / half + 1, 2 * angles / high - 1)
            near = (np.abs(place - 1) + np.abs(place + 1)).min(axis=1) < margin + 1 / margin
            # Many poles together turn the phase quickly, even if none of them is near.
            ends = np.angle(gaps - poles * np.expm1(1j * np.array([low, high]))).sum(axis=2)
            turn = (len(gaps) + delay) * (high - low)[:, 0] - 2 * (ends[1] - ends[0])
            return near | (turn > 24 / margin)

        start = self
        if 0 < 1e-24 * np.abs(angles).min() < self.edges[0]:
            deeper = np.geomspace(1e-30 * np.abs(angles).min(), self.edges[0], 8)
            start = Quadrature(np.append(deeper[:-1], self.edges), self.power)
        return start._split(unresolved)
