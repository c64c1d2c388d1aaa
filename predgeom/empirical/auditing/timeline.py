"""The history and the series as one record, and the row of the model's outputs for each of its times."""

from typing import Any, NamedTuple

import numpy as np

from ...numerics.arrays import Floats, Integers
from ...symbolic.hidden_markov import GeneralisedHMM
from ...symbolic.words import encoded
from ..analysis.preparation import on_even_grid, trimmed, with_useful_channels
from ..observations import Observations, as_rows, is_complete, is_pandas, observe

CONVENTION = "Row t must have seen the series up to row t only, and forecast row t + 1."


class Timeline(NamedTuple):
    """``rows`` has the row of the series for each time of ``data``, and is negative where none is scored.

    ``periods`` are the seasons that the dates suggest.
    """

    data: Observations
    rows: Integers
    periods: list[float]


def _joined(history: Any, series: Any) -> Any:
    earlier, later = as_rows("history", history), as_rows("series", series)
    if earlier.shape[1] != later.shape[1]:
        raise ValueError(f"history has {earlier.shape[1]} channels, but series has {later.shape[1]}.")
    if not (is_pandas(history) and is_pandas(series)):
        return np.vstack([earlier, later])
    import pandas as pd

    joined = pd.concat([history, series])
    if joined.size != earlier.size + later.size:
        raise ValueError("history and series must have the same column names.")
    return joined


def timeline(series: Any, history: Any, outputs: dict[str, Floats], process: object) -> Timeline:
    """Times that the dates skip become gaps, and symbols become one-hot rows."""
    before, calendar = 0 if history is None else len(history), None
    if isinstance(process, GeneralisedHMM):
        earlier = encoded("history", history if before else [], process.alphabet)
        codes = np.append(earlier, encoded("series", series, process.alphabet))
        given = data = Observations(np.eye(len(process.alphabet))[codes], (), ())
    else:
        record = _joined(history, series) if before else series
        given, (data, calendar) = observe(record), on_even_grid(record)
        data = trimmed(data if process else with_useful_channels(data, may_drop=False))
    length, rows = len(given.values) - before, np.full(len(data.values), -1)
    # The grid and the trimming add and remove only incomplete rows.
    rows[is_complete(data.values)] = np.flatnonzero(is_complete(given.values)) - before
    rows[: length // 10] = -1  # the warm-up
    for name, values in outputs.items():
        if len(values) not in (length, length - 1):
            raise ValueError(f"{name} has {len(values):,} rows, but series has {length:,}. {CONVENTION}")
        present = is_complete(values[: length - 1])
        holes = np.maximum.accumulate(present) & ~present
        if holes.any() and is_complete(data.values).all():
            raise ValueError(f"{name} is NaN at row {np.argmax(holes)}. Only its first rows may be missing.")
        rows[np.isin(rows, np.flatnonzero(~present))] = -1
    return Timeline(data, rows, calendar.periods() if calendar else [])
