"""Frozen objects: the base of every process and of every result with several parts."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import wraps
from typing import Any, ClassVar, Self, cast, dataclass_transform

import numpy as np

from .arrays import Values


def remembered[Function: Callable[..., Any]](function: Function) -> Function:
    """Keep each result on the function's first argument, which must never change, for as long as it lives."""

    @wraps(function)
    def wrapper(*arguments: Any) -> Any:
        results, key = vars(arguments[0]).setdefault("_results", {}), (function.__name__, *arguments[1:])
        if key not in results:
            results[key] = function(*arguments)
        return results[key]

    return cast(Function, wrapper)


def _shown(value: object) -> str:
    if not isinstance(value, np.ndarray | np.number | float):
        return repr(value)
    array = np.asarray(value)
    if array.ndim > 1 and array.size > 16:
        return f"<array of shape {array.shape}>"
    digits = "{:.6g}".format
    text = np.array2string(
        array, threshold=8, separator=", ", formatter={"float_kind": digits, "complex_kind": digits}
    )
    return " ".join(text.split())


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
class Record:
    """Each subclass is a frozen dataclass. Its arrays are read-only too, and it prints to six digits."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls, init: bool = True) -> None:
        dataclass(cls, init=init, frozen=True, eq=False, repr=False)

    def __post_init__(self) -> None:
        self._store(**vars(self))

    def _store(self, **values: object) -> None:
        for name, value in values.items():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
            object.__setattr__(self, name, value)

    def __repr__(self) -> str:
        parts = [f"{each.name}={_shown(getattr(self, each.name))}" for each in fields(self) if each.repr]
        line = ", ".join(parts)
        body = line if len(line) < 70 else "".join(f"\n    {part}," for part in parts) + "\n"
        return f"{type(self).__name__}({body})"


class Estimate(Record, float):
    """A ``value`` found from a sample, and its standard ``error`` (chapters 20 and 24).

    In arithmetic it acts as its value.

    >>> estimate = pg.Estimate(0.25, 0.01)
    >>> estimate.error, 2 * estimate
    (0.01, 0.5)
    """

    value: float
    error: float

    def __new__(cls, value: float, error: float = 0.0) -> Self:
        return float.__new__(cls, value)


class Bounds(Record):
    """A quantity lies between ``lower`` and ``upper``, by the result named in ``source``.

    Where a theorem gives one side only, or its hypothesis fails, the other is 0 or infinity. From
    :func:`state_bounds`, ``source`` has one name for each lower bound (chapters 5 and 11).

    >>> bounds = pg.context_bounds(pg.ARMA(ar=[0.5]), 0)
    >>> print(bounds.lower.round(4), bounds.upper.round(4), bounds.source)
    0.25 0.3333 Theorem 5.13
    """

    lower: Values
    upper: Values
    source: Values


def at_most(upper: Values, source: str) -> Bounds:
    """An upper bound on something that cannot be negative."""
    return Bounds(np.zeros_like(upper)[()], upper, source)


def at_least(lower: Values, source: str) -> Bounds:
    """A lower bound alone."""
    return Bounds(lower, np.full_like(lower, np.inf)[()], source)
