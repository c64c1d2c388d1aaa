"""The positions of one slider."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from numbers import Integral, Real
from typing import Any

import numpy as np

Value = int | float | str
MOST_POSITIONS = 600  # of an explorer: the site stores every one, and a page should stay under 500 kB


def _tidy(value: Any) -> Value:
    """A plain Python value, with 0.30000000000000004 put back to 0.3."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Integral):
        return int(value)
    if not isinstance(value, Real) or math.isnan(value):
        raise ValueError(f"values must be numbers or short strings, got {value!r}")
    short = float(f"{value:.8g}")
    return short if math.isclose(short, value, rel_tol=1e-13) else float(value)


def _positions(values: Iterable[Any]) -> tuple[Value, ...]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"values must list the positions of the slider, got {values!r}")
    tidy: list[Any] = [_tidy(value) for value in islice(values, MOST_POSITIONS + 1)]
    if len(tidy) > MOST_POSITIONS:
        raise ValueError(f"values has more than {MOST_POSITIONS} positions, which is the limit. Use fewer.")
    if len(tidy) > 2 and all(isinstance(value, float) and math.isfinite(value) for value in tidy):
        steps = np.diff(tidy)
        if np.allclose(steps, steps[0], atol=0):  # an even grid that passes 0 often misses it by 1e-16
            tidy = [0.0 if abs(value) < 1e-12 * abs(steps[0]) else value for value in tidy]
    if len(tidy) < 2 or len(set(tidy)) < len(tidy):
        raise ValueError(f"values must hold two or more positions, all different, got {tidy!r}")
    return tuple(tidy)


def _match(start: Value, positions: tuple[Value, ...]) -> Value:
    """The position that ``start`` names, though it may be rounded as on the slider's readout."""
    wanted = _tidy(start)
    if wanted in positions:
        return positions[positions.index(wanted)]
    if not isinstance(wanted, str):
        numbers = [value for value in positions if not isinstance(value, str)]
        if close := [value for value in numbers if math.isclose(value, wanted, rel_tol=5e-4)]:
            return min(close, key=lambda value: abs(value - wanted))
    raise ValueError(f"start must be one of the values {list(positions)!r}, got {start!r}")


def _text(value: Value, digits: int) -> str:
    if isinstance(value, str):
        return value
    if float(f"{value:.8g}") == value:  # typed by the author, so 0.99999 must not read as 1
        digits = 8
    text = str(value) if isinstance(value, int) else f"{value + 0.0:.{digits}g}"
    return text.replace("-", "\N{MINUS SIGN}")


@dataclass(frozen=True, init=False)
class Slider:
    """One slider of an `Explorer`, as in chapter 1.

    Parameters
    ----------
    label : str
        Plain text. Write symbols in Unicode, such as θ.
    values : iterable of numbers or short strings
        The positions, from left to right. If they are all strings, they are shown as radio buttons.
    start : number or str, optional
        One of the values, up to rounding. The default is the first.

    Examples
    --------
    >>> slider = Slider("θ", np.linspace(-0.9, 0.9, 19), start=0.3)
    >>> slider.index, slider.start, slider.values[9]
    (12, 0.3, 0.0)
    """

    label: str
    values: tuple[Value, ...]
    start: Value

    def __init__(self, label: str, values: Iterable[Any], start: Value | None = None) -> None:
        if not isinstance(label, str) or not label.strip():
            raise ValueError(f"label must be text that names the slider, got {label!r}")
        positions = _positions(values)
        vars(self).update(
            label=label, values=positions, start=positions[0] if start is None else _match(start, positions)
        )

    @property
    def index(self) -> int:
        """The place of ``start`` among the values."""
        return self.values.index(self.start)

    @property
    def is_choice(self) -> bool:
        """Whether the values are names."""
        return all(isinstance(value, str) for value in self.values)

    @property
    def readouts(self) -> list[str]:
        """The values as the reader sees them, with enough digits to tell them apart."""
        candidates = ([_text(value, digits) for value in self.values] for digits in range(4, 18))
        return next(
            (texts for texts in candidates if len(set(texts)) == len(texts)), list(map(repr, self.values))
        )
