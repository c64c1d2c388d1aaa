"""A column of dates, in whichever way they are written."""

import re

import numpy as np
import pandas as pd

from .cells import MONTHS, Cells, refuse

AS_LISTED = "Mend it, or pass --as-listed (in Python, as_listed=True) to keep the order of the file."
# Once the separators are spaces. Of formats that fit equally well, the first is taken.
_FORMATS = (
    "%Y %m %d,%m %d %Y,%d %m %Y,%Y %b %d,%b %d %Y,%d %b %Y,%Y %m,%m %Y,%Y %b,%b %Y,%Y doy %j,%Y%m,%Y%m%d,"
    "%m %d %y,%d %m %y,%y %m %d,%b %d %y,%d %b %y,%b %y,%y %b,%m %y,%y %m,%y doy %j"
)
_TIME_OF_DAY = r"(?i)(\d\d?:\d\d[\d:.]*(?: ?[ap]m)?(?: ?[-+]\d\d:?\d*)?)"
_MIDNIGHT = r"[ T]00:00(?::00)? ?[-+]\d\d:?\d\d$"
_LATEST_YEAR = 2049  # a two-digit year is more often in the past than far in the future
_STEP_TOLERANCE = 0.15  # months differ in length by less than this


def _fields(day: str) -> str:
    """The numbers and the month's name, with spaces between. A quarter stands for its first month."""
    day = re.sub(r"q([1-4])", lambda quarter: MONTHS.split("|")[3 * int(quarter[1]) - 3], day.lower())
    return " ".join(re.findall(rf"\d+|{MONTHS}|doy|w(?=\d)", day))


def _parse(fields: "pd.Index[str]", form: str) -> pd.DatetimeIndex:
    days = pd.to_datetime(fields, format=form, errors="coerce")
    if "%y" not in form or days.hasnans:
        return days
    years = np.unwrap(days.year % 100, period=100)  # 00 follows 99
    years += (_LATEST_YEAR - years.max()) // 100 * 100
    return _parse(years.astype(str) + days.strftime("%m%d"), "%Y%m%d")


def _weeks(fields: "pd.Index[str]") -> pd.DatetimeIndex:
    """Calendars differ on which years have a week 53 or 0, so the table's own weeks are counted."""
    weeks, rows = np.unique([list(map(int, each.split("w"))) for each in fields], axis=0, return_inverse=True)
    steps = np.diff(weeks @ [52, 1]).clip(min=1)
    count = weeks[0, 1] - 1 + np.r_[0, steps.cumsum()]
    return pd.Timestamp.fromisocalendar(weeks[0, 0], 1, 1) + pd.TimedeltaIndex(
        count.astype("m8[W]")[rows.ravel()]
    )


def _unevenness(days: pd.DatetimeIndex) -> tuple[int, pd.Timedelta]:
    """How many steps differ from the usual one. The span breaks a tie between 12 days and 12 months."""
    steps = pd.Series(np.diff(days).astype(float))
    return int(np.sum(~np.isclose(steps, steps.median(), rtol=_STEP_TOLERANCE))), days.max() - days.min()


def _days(cells: Cells) -> pd.DatetimeIndex:
    """Of the formats that fit every cell, the one with the most even steps is meant."""
    rows, distinct = cells.factorize()
    fields = pd.Index([_fields(day) for day in distinct])
    if fields.str.fullmatch(r"(19|20)\d\d w [0-5]?\d").all():
        return _weeks(fields)[rows]
    tried = {form: _parse(fields, form) for form in _FORMATS.split(",") if _parse(fields[:1], form).notna()}
    if not (readings := {form: days for form, days in tried.items() if not days.hasnans}):
        row = max((days.isna()[rows].argmax() for days in tried.values()), default=0)
        refuse(cells, row, f"which is not a date like the others. {AS_LISTED}")
    form, days = min(readings.items(), key=lambda item: _unevenness(item[1]))
    is_certain = "%Y" in form and all(days.equals(other) for other in readings.values())
    if not (is_certain or days.is_monotonic_increasing or days.is_monotonic_decreasing):
        rises = days[1:] > days[:-1]
        row = np.argmax(rows > np.argmax(rises != rises[0]))
        refuse(cells, row, f"which is out of order, in dates that can be read in several ways. {AS_LISTED}")
    return days[rows]


def _times_of_day(time_cells: Cells) -> pd.TimedeltaIndex:
    rows, distinct = time_cells.factorize()
    stamps = [f"2000-01-01 {cell}".replace("01 24:", "02 00:") for cell in distinct]  # 24:00 ends a day
    times = pd.to_datetime(stamps, format="mixed", errors="coerce", utc=True)[rows]
    if times.hasnans:
        refuse(time_cells, times.isna().argmax(), f"which is not a time of day. {AS_LISTED}")
    return times - pd.Timestamp("2000-01-01", tz="UTC")


def dates(cells: Cells, time_cells: "Cells | None" = None) -> pd.DatetimeIndex:
    """The dates, with the times of day from the same cells or from ``time_cells``. Offsets give UTC."""
    # Daily data stamped at local midnight must keep their weekdays, which conversion to UTC would move.
    if re.search(_MIDNIGHT, cells.iloc[0]) and cells.str.contains(_MIDNIGHT).all():
        cells = cells.str.replace(_MIDNIGHT, "", regex=True)
    if time_cells is None and re.match(r"\d{4}-\d\d-\d\d", cells.iloc[0]):
        stamps = pd.DatetimeIndex(pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True))
        if not stamps.hasnans:
            return stamps.tz_localize(None)
    if time_cells is None:
        if re.fullmatch(r"\d{10,14}", cells.iloc[0]):  # the time follows the date with no separator
            cells = cells.str.ljust(14, "0").str.replace(r"(..)(..)(..)$", r" \1:\2:\3", regex=True)
        time_cells = cells.str.extract(_TIME_OF_DAY, expand=False).fillna("00:00")
        cells = cells.str.replace(_TIME_OF_DAY, "", regex=True)
    return (_days(cells) + _times_of_day(time_cells)).rename(cells.name)
