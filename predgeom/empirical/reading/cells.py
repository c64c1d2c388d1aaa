"""The cells of a table: what kind each is, and the value of those that are numbers."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NoReturn

import numpy as np
import pandas as pd

# One column as text, under its heading. The index holds the line numbers.
type Cells = "pd.Series[str]"
MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_MONTH = rf"({MONTHS})(r?uary|ch|il|e|y|ust|t|t?ember|ober)?"
_CURRENCY = r"(?:R\$|US\$|[$€£¥₹]|[A-Z]{3}\s|\s[A-Z]{3})"
_KINDS = {
    "missing": r"[-–—.?]*|#?n/?a|n\.a\.|nan|null|none|<na>",
    "date": r"(1[89]|20)\d\d(0[1-9]|1[0-2])([0-3]\d([0-2]\d([0-5]\d){0,2})?)?"  # 202401 to 20240131235959
    r"|(\w+,? )?(\d+[-/]\d+[-/]\d|\d+\.\d\d?\.\d|\d{4}年).*"  # three numbers, perhaps after a weekday
    r"|\d+[-/]\d+|\d{4}\W?[qmw]\d+|q\d\W?\d+"  # 2024-01, 2024M01 and Q1 2024
    rf"|(\w+,? )?(\d+\w*\W*)?{_MONTH}\W*\d.*|\d+\W*{_MONTH}|\d+\W+[^\W\d]+\W+\d{{4}}",
    "time of day": r"\d\d?:\d\d.*",
    # Wider than what can be read, so that a column of "<0.5" or "12 mm" gets a message and is not dropped.
    "number": rf"\W*{_CURRENCY}?\W*\d[\d.,'’\s]*(e[-+−]?\d+)?\D{{0,4}}|[-+]?inf(inity)?|#[a-z/0]+[!?]",
}
_SYMBOLS = re.compile(rf"{_CURRENCY}|^\(|\)$|%|(?<!\d)\s|\s(?!\d)|[\s'’](?=\d{{3}}\b)")
_WITH_DECIMAL_POINT = re.compile(r"[-+]?(?=\.?\d)(\d*|[1-9]\d{0,2}(,\d\d)*(,\d{3})+)(\.\d*)?([eE][-+]?\d+)?")
_LONGEST_CELL = 60  # more than any date or number has; the patterns would be slow on a long note
_SWAP_MARKS = str.maketrans(".,", ",.")


def refuse(cells: Cells, row: int | np.intp, problem: str) -> NoReturn:
    line, cell = cells.index[int(row)], cells.iloc[row]
    raise ValueError(f"Line {line} has {cell!r:.40} in column {cells.name!r}, {problem}")


def kind(cell: str) -> str:
    """One of ``missing``, ``date``, ``time of day``, ``number`` and ``text``."""
    cell = cell.strip()[:_LONGEST_CELL]
    return next((name for name, form in _KINDS.items() if re.fullmatch(form, cell, re.I)), "text")


def usual_kind(cells: Iterable[str]) -> str:
    """The most common kind among the cells that are not missing."""
    counts = Counter(name for name in map(kind, cells) if name != "missing")
    return max(counts, key=counts.__getitem__, default="missing")


def number(cell: str, decimal: str) -> float:
    """The value of a cell, or NaN. Accountants put a negative amount in brackets."""
    digits = _SYMBOLS.sub("", cell).replace("−", "-")
    digits = digits.translate(_SWAP_MARKS) if decimal == "," else digits
    if not _WITH_DECIMAL_POINT.fullmatch(digits):
        return np.nan
    return float(digits.replace(",", "")) * (-1 if "(" in cell else 1) / (100 if "%" in cell else 1)


def _decimal_mark(cells: Cells, delimiter: str) -> str:
    """The first cell that can be read with one mark only decides for the column."""
    marked = [cell for cell in cells.to_numpy() if "." in cell or "," in cell]
    for cell in marked:
        if len(marks := [mark for mark in ".," if not np.isnan(number(cell, mark))]) == 1:
            return marks[0]
    if not marked or (delimiter == "," and len(marked) < len(cells)):
        return "."
    mark = "," if "," in marked[0] else "."
    if len(marked) == len(cells) and mark == ("," if delimiter == ";" else "."):  # as spreadsheets pair them
        return mark
    remedy = "Say which is the decimal mark with --decimal (in Python, decimal=)."
    refuse(cells, np.argmax(cells == marked[0]), f"where {mark!r} could mark decimals or thousands. {remedy}")


def numbers(cells: Cells, delimiter: str, decimal: str | None) -> "pd.Series[float]":
    """The values of a column, with NaN for the missing ones."""
    present = cells[~cells.isin(["", "NA", "NaN"])]
    mark = decimal or _decimal_mark(present, delimiter)
    try:  # most columns hold bare numbers, and this is ten times as fast
        values = (present.str.translate(_SWAP_MARKS) if mark == "," else present).astype(float)
    except ValueError:
        values = present.map(lambda cell: number(cell.strip(), mark))
    for row in np.flatnonzero(~np.isfinite(values)):
        if kind(present.iloc[row]) != "missing":
            refuse(present, row, "which is not a number. Mend it, or choose other columns with --column.")
    return values.reindex(cells.index)
