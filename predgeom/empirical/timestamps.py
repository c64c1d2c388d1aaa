"""The time stamps of a table: the order of its rows, the rows that are missing, and the length of a lag."""

import re
from typing import Any

import numpy as np
import pandas as pd

from ..numerics.arrays import Floats, Integers
from .report import label

AS_LISTED = "To take the rows as they stand, pass --as-listed (in Python, series.to_numpy())."
# The headings under which numbers are certainly times.
YEAR_NAME = r"(iso.?)?year|yr|yy|yyyy|jahr|jaar|a[nñ]n?o|ann[eé]e"
TIME_NAME = (
    rf"(decimal.?)?({YEAR_NAME}|date)|ts?|time(stamp|.?step)?|datetime|step|period|month|week|day|hour"
)
# Months, and stamps from a slow logger, differ from a whole number of steps by less than this share.
_JITTER = 0.25
# Stamps are not evenly spaced if more than this share of their steps is no whole number of steps.
_MOST_UNEVEN = 0.2
# A change of the clocks repeats far fewer stamps than this share, and a second site repeats far more.
_MOST_REPEATED = 0.02
_DAY, _YEAR = 86_400.0, 365.25 * 86_400
_UNITS = {"year": _YEAR, "month": _YEAR / 12, "week": 7 * _DAY, "day": _DAY}
_UNITS |= {"hour": 3600.0, "minute": 60.0, "second": 1.0}


def is_dated(index: "pd.Index[Any]") -> bool:
    """Whether the labels are dates or durations."""
    return isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex)


def tells_the_time(index: "pd.Index[Any]") -> bool:
    """Whether the labels say which row is the oldest: dates, or falling numbers with the name of a time."""
    is_named = re.fullmatch(TIME_NAME, str(index.name), re.I) is not None
    return is_dated(index) or (is_named and index.dtype.kind in "iuf" and index.is_monotonic_decreasing)


def with_dates[Table: ("pd.Series[Any]", pd.DataFrame)](table: Table) -> Table:
    """The same table, with periods, date objects or ISO dates in its index turned into pandas' dates."""
    index = table.index
    if isinstance(index, pd.PeriodIndex):
        return table.set_axis(index.to_timestamp())
    is_iso = index.inferred_type == "string" and index.str.match(r"\d{4}-\d\d(-\d\d|$)").all()
    if is_iso or index.inferred_type in ("date", "datetime"):
        dates = pd.to_datetime(index, format="ISO8601", utc=True, errors="coerce")
        return table.set_axis(dates.tz_localize(None))
    return table


def steps(index: "pd.Index[Any]") -> Floats:
    """The distance from each stamp to the next, in seconds if the stamps are times."""
    if is_dated(index):
        return np.asarray(pd.TimedeltaIndex(index[1:] - index[:-1]).total_seconds())
    return np.diff(index.to_numpy(float))


def oldest_first[Table: ("pd.Series[Any]", pd.DataFrame)](table: Table) -> Table:
    """The rows in the order of their stamps. If any row moved, ``attrs["order"]`` says so for the report."""
    index = table.index
    if index.hasnans or _is_in_order(index):
        return table
    newest_first = _is_in_order(index[::-1])
    ordered = table.iloc[::-1] if newest_first else table.sort_index(kind="stable")
    stamps = "their dates" if is_dated(index) else f"the column {index.name!r}"
    found = "ran from newest to oldest" if newest_first else "were not in order of time"
    ordered.attrs = {**table.attrs, "order": f"The rows {found}, and were sorted by {stamps}."}
    return ordered


def _is_in_order(index: "pd.Index[Any]") -> bool:
    """Local times go back by an hour when summer time ends, and those rows are still in order."""
    if index.is_monotonic_increasing or not isinstance(index, pd.DatetimeIndex):
        return index.is_monotonic_increasing
    after = np.flatnonzero(steps(index) < 0) + 1
    back = index[after - 1] - index[after]
    return bool((back < pd.Timedelta(hours=1)).all() and index.duplicated()[after].all())


def _open_steps(dates: pd.DatetimeIndex, counts: Integers, step: float) -> tuple[Integers, int]:
    """The steps between rows without the weekends and nights that never have a row, and the holidays."""
    local = dates.tz_localize(None)
    rows = np.append(0, np.cumsum(counts))
    into_gap = np.arange(rows[-1] + 1) - np.repeat(rows, np.append(counts, 1))
    grid = local.repeat(np.append(counts, 1)) + pd.to_timedelta(into_gap * step, unit="s")
    is_open = grid.day_of_week.isin(local.day_of_week)
    holidays = np.zeros(len(grid), bool)
    if not is_open.all():  # a series that skips weekends skips holidays too
        holidays = is_open & ~grid.normalize().isin(local.normalize())
    if step < _DAY:
        slots = (grid - grid.normalize()).total_seconds().to_numpy() // step
        is_open &= np.isin(slots, slots[rows])
    return np.diff(np.cumsum(is_open & ~holidays)[rows]), grid[holidays].normalize().nunique()


def places(index: "pd.Index[Any]", most: int) -> tuple[Integers, list[str]]:
    """The place of each row on an even grid of at most ``most`` times, and what was assumed to find it."""
    is_counter = index.dtype.kind in "iuf" and (index.name is not None or index.is_monotonic_increasing)
    if len(index) < 3 or not (is_dated(index) or is_counter):
        return np.arange(len(index)), []
    if index.hasnans:
        raise ValueError(f"series has a row with no time stamp. Give it one. {AS_LISTED}")
    distances, notes = steps(index), []
    usual = np.quantile(distances, 0.5, method="lower")
    if (repeated := index.duplicated()).any():
        first = label(index[repeated][0])
        if not is_dated(index) or usual > _UNITS["hour"] or repeated.mean() > _MOST_REPEATED:
            raise ValueError(
                f"series has more than one row for {first}. Keep one row for each time, with a column for "
                f"each channel. {AS_LISTED}"
            )
        notes.append(
            f"Some stamps repeat, first at {first}, as when the clocks change. Each row counts as one step."
        )
    single = np.abs(distances / usual - 1) < _JITTER
    multiples = distances / distances[single].mean()
    counts = np.maximum(np.round(multiples), 1).astype(np.int64)
    uneven = np.abs(multiples - counts) > _JITTER
    if uneven.mean() > _MOST_UNEVEN or counts.sum() >= most:
        first_gap = int(np.argmax(uneven) if uneven.mean() > _MOST_UNEVEN else np.argmax(counts))
        raise ValueError(
            f"series has uneven steps in time, as from {label(index[first_gap])} to "
            f"{label(index[first_gap + 1])}. Resample it to even steps. {AS_LISTED}"
        )
    if isinstance(index, pd.DatetimeIndex) and usual < 2 * _DAY and counts.max() > 1:
        counts, holidays = _open_steps(index, counts, usual)
        if holidays:
            notes.append(
                f"The dates skip {holidays:,} of the weekdays. These count as holidays, not as gaps."
            )
    return np.append(0, np.cumsum(counts)), notes


class Calendar:
    """How the steps of the grid, on which these dated rows have these places, map to time."""

    def __init__(self, index: "pd.Index[Any]", rows: Integers) -> None:
        self._rows, self._seconds = rows, np.append(0, np.cumsum(steps(index)))

    def periods(self) -> list[float]:
        """How many steps a day, a week and a year hold. Nights and weekends with no rows hold none."""
        return [
            self._steps_in(_UNITS[unit])
            for unit in ("day", "week", "year")
            if _UNITS[unit] < self._seconds[-1]
        ]

    def _steps_in(self, seconds: float) -> float:
        spans = np.interp(self._seconds + seconds, self._seconds, self._rows, right=np.nan) - self._rows
        usual = float(np.nanmedian(spans))
        return round(usual) if abs(usual - round(usual)) < 0.05 else usual

    def duration(self, period: float) -> str:
        """The time that so many steps take, such as "1 week" or "about 12.4 hours"."""
        whole = round(period)
        spans = np.interp(self._rows + whole, self._rows, self._seconds, right=np.nan) - self._seconds
        seconds = float(np.nanmedian(spans)) * period / whole
        for unit, size in _UNITS.items():
            count = round(seconds / size)
            if 1 <= count <= 24 and abs(seconds / size - count) <= 0.015:
                return f"{count} {unit}{'s' * (count > 1)}"
        unit = next((unit for unit, size in _UNITS.items() if seconds > 2 * size), "second")
        return f"about {seconds / _UNITS[unit]:.3g} {unit}s"
