"""Which columns of a table tell the time, and the index that they give."""

import re
from typing import Any

import numpy as np
import pandas as pd

from ..timestamps import TIME_NAME, YEAR_NAME
from .cells import Cells, refuse, usual_kind
from .dates import AS_LISTED, dates

# The headings of each calendar field, and its largest value.
_FIELDS = {
    "year": (YEAR_NAME, 9999),
    "quarter": (r"quarter|qtr", 4),
    "month": (r"month|mo|mon|mnth|mm|monat", 12),
    "week": (r"(iso.?|epi.?)?week|wk|week.?(of.?year|no|number)", 53),
    "weekday": (r"weekday|day.?of.?week|dow", 7),
    "day": (r"day|dy|dd|tag|day.?of.?month", 31),
    "doy": (r"day|doy|yday|day.?of.?year|julian.?day", 366),
    "hour": (r"hour|hr|hh|hour.?(ending|of.?day)", 24),
    "minute": (r"minute|min|mn", 59),
    "second": (r"second|sec|ss", 59),
    "hhmm": (r"time|hhmm|hour|hrmn", 2400),
}
# The fields that make a date with the year, each with the text that `dates` expects before it.
_DATES = ({"doy": " doy "}, {"month": "-", "day": "-"}, {"week": " W"}, {"month": "-"}, {"quarter": " Q"})
_ROW = r"row(names?)?|index|idx"
_LABEL = r"|unnamed: \d+|id|no\.?"  # these may count in any order
_MOST = 0.8  # the share of rows that must fit a pattern, which leaves room for gaps and bad cells
_ROUNDING = 0.02  # of a step: months as decimal years step by 0.083 or 0.084
_SAMPLED_ROWS = 300


def _is_named(cells: Cells, *headings: str) -> bool:
    return bool(re.fullmatch(rf"({'|'.join(headings)})( ?[(\[].*|_m?s)?", str(cells.name), re.I))  # or t (s)


def _values(cells: Cells) -> "pd.Index[Any]":
    values: pd.Index[Any] = pd.Index(pd.to_numeric(cells.str.replace(",", "."), errors="coerce"))
    return values


def _is_counter(cells: Cells) -> bool:
    """A column of even steps. The heading of a time allows uneven ones, and row numbers may be shuffled."""
    values = _values(cells.iloc[:_SAMPLED_ROWS]).dropna()
    if len(steps := np.diff(values.unique() if _is_named(cells, TIME_NAME) else values)) < 2:
        return False
    is_even = np.median(steps) != 0 and np.isclose(steps, np.median(steps), rtol=_ROUNDING).mean() > _MOST
    is_time = _is_named(cells, TIME_NAME) and max(np.mean(steps > 0), np.mean(steps < 0)) > _MOST
    is_dense = values.dtype.kind == "i" and values.is_unique and np.ptp(values) < 2 * len(cells)
    return bool(is_even or is_time or (is_dense and _is_named(cells, TIME_NAME, _ROW, _LABEL)))


def role(cells: Cells, columns: list[Cells]) -> str:
    """A calendar field, ``counter``, or else the usual kind of the cells. A ``number`` is a measurement."""
    sample = cells.iloc[:: len(cells) // _SAMPLED_ROWS + 1]
    if (kind := usual_kind(sample)) == "missing":
        kind = usual_kind(cells.unique()[:_SAMPLED_ROWS])
    has_hours = any(_is_named(each, _FIELDS["hour"][0]) for each in columns)
    if len(columns) == 1 or (_is_named(cells, "min", "second") and not has_hours):  # a minimum, or a rank
        return kind
    for field, (heading, largest) in _FIELDS.items():
        if _is_named(cells, heading):  # the values must fit too, since "mm" may be rain
            is_in_words = kind == "text" and field in ("quarter", "month", "week")
            fits = (values := _values(sample)).isin(range(largest + 1))
            if field == "hhmm":  # durations are also called "time"
                fits &= (values % 100 < 60) & (values.max() >= 1000)
            if is_in_words or fits.mean() > _MOST:
                return field
    return "counter" if kind == "number" and _is_counter(cells) else kind


def _time_cells(fields: dict[str, Cells]) -> "Cells | None":
    """The time of day as text, from whichever columns tell it."""
    if "hour" in fields and "time of day" not in fields:
        minutes, seconds = (fields[k].str.zfill(2) if k in fields else "00" for k in ("minute", "second"))
        return (fields["hour"] + ":" + minutes + ":" + seconds).rename(str(fields["hour"].name))
    if "hhmm" in fields:
        return fields["hhmm"].str.zfill(4).str.replace(r"(..)$", r":\1", regex=True)
    return fields.get("time of day")


def _date_index(dated: list[Cells], fields: dict[str, Cells]) -> pd.DatetimeIndex:
    """From the dates that best tell the rows apart. If they repeat, the time of day is added."""
    cells = max(dated, key=pd.Series.nunique) if len(dated) > 1 else dated[0]
    time_cells = _time_cells(fields)
    index = dates(
        cells, None if time_cells is None or ":" in cells.iloc[0] or cells.is_unique else time_cells
    )
    if not fields or index.nunique() < _MOST * len(index):  # several rows for each time may come in any order
        return index
    # A water year runs from month 10 to month 9, and some days from hour 1 to hour 0. Sorting would be wrong.
    hours = np.diff(index) / np.timedelta64(1, "h")
    coarse = index.year if "year" in fields else index.normalize()
    is_against = hours * np.sign(np.median(hours)) < -1  # summer time ends with -1 at most
    if is_against.any() and (coarse.is_monotonic_increasing or coarse.is_monotonic_decreasing):
        refuse(cells, np.argmax(is_against) + 1, f"which is out of order with the row above. {AS_LISTED}")
    return index


def _counter_index(counters: list[Cells], fields: dict[str, Cells]) -> "pd.Index[Any] | None":
    """From a time or else a row number. None if it goes round, or counts down under another heading."""
    cells = max(counters, key=lambda each: (_is_named(each, TIME_NAME), _is_named(each, _ROW)))
    index, is_time = _values(cells), _is_named(cells, TIME_NAME, _ROW)
    if index.hasnans:
        refuse(cells, index.isna().argmax(), f"which is not a time. {AS_LISTED}")
    if index.has_duplicates:
        is_cyclic = any(not _values(fields[k]).is_monotonic_increasing for k in fields.keys() - {"year"})
        return index if is_time and not is_cyclic else None
    if index.is_monotonic_increasing or (is_time and index.is_monotonic_decreasing):
        return index
    has_no_header, may_be_years = str(cells.name).isdigit(), index.isin(range(1000, 2101)).all()
    if is_time or _is_named(cells, _LABEL) or has_no_header or may_be_years:
        refuse(cells, np.argmax(np.diff(index) < 0) + 1, f"which is less than the row above. {AS_LISTED}")
    return None


def time_index(columns: list[tuple[str, Cells]]) -> "pd.Index[Any] | None":
    """From the columns, each with its role: dates, or a counter, or None."""
    fields = {
        role: cells.str.removesuffix(".0") for role, cells in columns if role in (*_FIELDS, "time of day")
    }
    dated = [cells for role, cells in columns if role == "date"]
    for parts in _DATES:
        if {"year", *parts} <= fields.keys():
            text = sum((before + fields[field] for field, before in parts.items()), start=fields["year"])
            dated.append(text.rename(str(fields["year"].name)))
    if dated:
        return _date_index(dated, fields)
    counters = [cells for role, cells in columns if role in ("counter", *_FIELDS) and _is_counter(cells)]
    return _counter_index(counters, fields) if counters else None
