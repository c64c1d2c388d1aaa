"""The checks that turn a user's argument into a number or an array, or else name what is wrong with it."""

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import EPS, Floats, Integers, entry_scales

# Beyond this, float64 cannot tell one whole number from the next.
LARGEST_LAG = 2**53
# An array of this many floats takes 1 GB.
MOST_ENTRIES = 2**27


def finite_array(
    name: str, value: ArrayLike, *, complex_ok: bool = False, gaps_ok: bool = False
) -> NDArray[Any]:
    """A read-only copy of ``value``, or an error that names the first bad entry. A gap is a NaN."""
    # A range or a broadcast array can be far larger than the memory that it takes.
    entries = len(value) if isinstance(value, range) else math.prod(getattr(value, "shape", ()))
    within_limit(f"The size of {name}", entries, MOST_ENTRIES)
    refuse_masked(name, value)
    try:
        array = np.array(value)
        if array.dtype.kind == "O" and value is not None:
            array = array.astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of numbers: {error}") from None
    if array.dtype.kind == "c" and not complex_ok:
        raise TypeError(f"{name} is complex, but processes and predictors here are real.")
    if array.dtype.kind not in "biufc":
        raise TypeError(f"{name} must hold numbers, not {value!r:.60}.")
    array = array.astype(np.result_type(array, float), copy=False)
    if (bad := np.isinf(array) if gaps_ok else ~np.isfinite(array)).any():
        place = tuple(int(i) for i in np.argwhere(bad)[0])
        raise ValueError(f"{name}{list(place) or ''} is {array[place]}; every value must be finite.")
    array.flags.writeable = False
    return array


def real_number(name: str, value: ArrayLike, low: float = -np.inf, high: float = np.inf) -> float:
    """One number, strictly between ``low`` and ``high``."""
    array = finite_array(name, value)
    if array.ndim:
        raise TypeError(f"{name} must be one number, not an array of shape {array.shape}.")
    if not low < array < high:
        allowed = f"above {low:g}" if high == np.inf else f"strictly between {low:g} and {high:g}"
        raise ValueError(f"{name} is {array:g}; it must be {allowed}.")
    return float(array)


def integers(name: str, value: ArrayLike, least: int = -LARGEST_LAG) -> Integers:
    """An array of whole numbers from ``least`` up. ``1e6`` is one, and ``2.5`` is not."""
    if isinstance(value, range):
        within_limit(f"The number of {name}", len(value), MOST_ENTRIES)
        value = np.arange(value.start, value.stop, value.step)
    array = finite_array(name, value)
    if np.asarray(value).dtype.kind == "b":
        raise TypeError(f"{name} must be whole numbers, not True or False.")
    for wrong, rule in (
        (array != np.round(array), "whole numbers"),
        (np.abs(array) > LARGEST_LAG, "at most 2**53 in size"),
        (array < least, f"at least {least}"),
    ):
        if wrong.any():
            raise ValueError(f"{name} must be {rule}, but got {array[wrong][0]:g}.")
    return array.astype(np.int64)


def integer(name: str, value: ArrayLike, least: int = 0, *, limit: int = LARGEST_LAG) -> int:
    """One whole number from ``least`` up to ``limit``."""
    array = integers(name, value, least)
    if array.ndim:
        raise TypeError(f"{name} must be one whole number, not an array of shape {array.shape}.")
    within_limit(name, int(array), limit)
    return int(array)


def within_limit(what: str, size: float | np.integer, limit: int) -> None:
    """Refuse a job before it takes the machine's memory."""
    if size > limit:
        raise ValueError(f"{what} is {size:,.0f}, and the limit is {limit:,}. Ask for less.")


def covariance_matrix(name: str, value: ArrayLike) -> Floats:
    """A symmetric positive definite matrix, judged without regard to the channels' units."""
    matrix = finite_array(name, value)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise ValueError(f"{name} must be a square matrix, but has shape {matrix.shape}.")
    if (np.diag(matrix) <= 0).any():
        raise ValueError(f"{name} must have positive variances on its diagonal, not {np.diag(matrix)}.")
    correlation = matrix / entry_scales(matrix)
    if np.abs(correlation - correlation.T).max() > 1e-10:
        raise ValueError(f"{name} must be symmetric, as every covariance matrix is.")
    least = np.linalg.eigvalsh(correlation)[0]
    if least < 16 * EPS * len(matrix):
        raise ValueError(
            f"{name} is not positive definite: as a correlation matrix it has the eigenvalue {least:.3g}. "
            "Drop any channel that is a combination of the others."
        )
    return finite_array(name, (matrix + matrix.T) / 2)


def instance_of[Kind](name: str, value: object, kind: Callable[..., Kind], wanted: str) -> Kind:
    """The argument, if it is of this class. ``wanted`` describes the class to the user."""
    if not isinstance(value, cast(type, kind)):
        raise TypeError(f"{name} must be {wanted}, not {type(value).__name__}.")
    return cast(Kind, value)


def refuse_masked(name: str, value: object) -> None:
    """NumPy drops a mask when it converts an array, and the hidden entries would then count as data."""
    if np.ma.is_masked(value):
        raise ValueError(f"{name} has masked entries; fill them in or leave them out.")
