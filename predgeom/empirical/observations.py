"""Whatever a reader passes as a series, as checked numbers with time running down the rows."""

import sys
from typing import Any, NamedTuple

import numpy as np

from ..numerics.arrays import Floats, Integers
from ..numerics.checks import finite_array, within_limit
from .report import label

MOST_VALUES = 2**25
MOST_CHANNELS = 32
FEWEST_ROWS = 40
CHOOSE_COLUMNS = "Choose the columns with --column (in Python, pass only those)."


class Observations(NamedTuple):
    """``values`` has shape (n, q), with NaN for gaps. ``columns`` is empty if the channels have no names.

    ``places`` says where in ``values`` each row of the series is, if rows were added or left out.
    ``dates`` holds the date of each row, if it has one.
    """

    values: Floats
    columns: tuple[str, ...]
    cautions: tuple[str, ...]
    places: Integers | None = None
    dates: Any = None

    def row(self, place: int | np.intp) -> str:
        """What a message calls this place. Rows count from 0, as in the series that was given."""
        row = place if self.places is None else np.searchsorted(self.places, place)
        return f"row {row:,}" + ("" if self.dates is None else f" ({label(self.dates[row])})")

    def name(self, channel: int) -> str:
        """What a message calls this channel."""
        if self.columns:
            return f"column {self.columns[channel]!r}"
        return "series" if self.values.shape[1] == 1 else f"column {channel}"


def is_complete(values: Floats) -> np.ndarray:
    """Which rows have no NaN."""
    return np.asarray(~np.isnan(values).any(axis=1))


def is_pandas(value: object) -> bool:
    """Whether this is a pandas Series or DataFrame, found without loading pandas."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.Series | pandas.DataFrame)


def as_rows(name: str, value: Any) -> Floats:
    """Numbers of shape (n, k), with NaN wherever one is missing."""
    if is_pandas(value):
        table = value.to_frame(name) if value.ndim == 1 else value
        try:
            if any(kind.kind in "Mmc" for kind in table.dtypes):
                raise TypeError("it holds dates or complex numbers")
            value = table.astype("Float64").to_numpy(float, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise TypeError(
                f"{name} must hold real numbers only: {error}. Move dates to the index, and drop any text."
            ) from None
    elif np.ma.isMaskedArray(value):
        value = np.ma.filled(value.astype(float), np.nan)
    elif hasattr(value, "detach"):  # a PyTorch tensor, perhaps with its gradient
        value = value.detach().cpu().double()
    array = finite_array(name, value, gaps_ok=True)
    if array.ndim not in (1, 2) or not array.size:
        raise ValueError(
            f"{name} must have shape (n,) or (n, k), with time down the rows, not {array.shape}."
        )
    return array.reshape(len(array), -1)


def observe(series: Any) -> Observations:
    """The series, row for row as it was given, unless it has the wrong size or its dates run backwards."""
    names = []
    if is_pandas(series):
        from . import timestamps

        series = timestamps.with_dates(series)
        if timestamps.tells_the_time(series.index) and timestamps.oldest_first(series) is not series:
            raise ValueError("series must be in order of time, oldest row first, as the model read it.")
        names = list(series.columns) if series.ndim == 2 else [series.name] * (series.name is not None)
    data = Observations(as_rows("series", series), tuple(map(str, names)), ())
    n, q = data.values.shape
    if q > max(n, MOST_CHANNELS):
        raise ValueError(f"series has {n} rows and {q} channels; time must run down the rows. Transpose it.")
    within_limit("The number of values", n * q, MOST_VALUES)
    if q > MOST_CHANNELS:
        raise ValueError(f"series has {q} channels, and the limit is {MOST_CHANNELS}. {CHOOSE_COLUMNS}")
    if n < FEWEST_ROWS:
        raise ValueError(f"series is too short: it has {n} rows, and at least {FEWEST_ROWS} are needed.")
    return data


def standardised(values: Floats) -> tuple[Floats, Floats, Floats]:
    """The values with mean 0 and variance 1 in each column, then the means and the scales."""
    mean = values.mean(axis=0)
    centred = values - mean
    # Dividing by the largest value first keeps the squares within float64.
    largest = np.abs(centred).max(axis=0)
    scale = np.where(largest > 0, largest * (centred / np.where(largest > 0, largest, 1)).std(axis=0), 1)
    return centred / scale, mean, scale
