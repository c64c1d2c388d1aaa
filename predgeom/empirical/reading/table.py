"""From a file to the columns of its table, still as text."""

import csv
import io
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from bs4 import UnicodeDammit

from ..observations import MOST_VALUES
from .cells import kind
from .layout import NO_DELIMITER, find_header, find_table, is_content, split

MOST_BYTES = 2**29
_SUMMARY = r"\s*(grand )?(totals?|sum|mean|average):?\s*"


def read_lines(path: Path) -> list[str]:
    """The lines of a text file, without their ends."""
    size = path.stat().st_size  # 0 for a pipe
    with path.open("rb") as file:
        if size > MOST_BYTES or len(data := file.read(size or MOST_BYTES + 1)) > MOST_BYTES:
            raise ValueError(f"The file is larger than the limit of {MOST_BYTES >> 20} MB. Keep fewer rows.")
    text = UnicodeDammit(data or b"\n", user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:
        raise ValueError("The file is not plain text. Save it as CSV, or unpack it.")
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a").split("\n")


def read_rows(
    path: Path, is_header: Callable[[list[str]], bool], wanted: str
) -> tuple[list[str], dict[int, list[str]], str]:
    """A table of text whose header the caller recognises: its names, rows by line number, and delimiter."""
    lines = read_lines(path)
    if not (found := find_header(lines, is_header)):
        raise ValueError(f"no line has {wanted}")
    start, delimiter = found
    reader = csv.reader((f"{line}\n" for line in lines[start:]), delimiter=delimiter, skipinitialspace=True)
    rows = {}
    try:
        names = list(map(str.strip, next(reader)))
        for row in reader:
            rows[start + reader.line_num] = list(map(str.strip, row))
    except csv.Error as error:
        raise ValueError(f"line {start + reader.line_num}: {error}") from None
    if long := [line for line, row in rows.items() if any(row[len(names) :])]:
        raise ValueError(f"line {long[0]}: too many cells; put text that holds {delimiter!r} in quotes")
    padded = {line: (row + [""] * len(names))[: len(names)] for line, row in rows.items()}
    return names, {line: row for line, row in padded.items() if any(row) and row != names}, delimiter


def _end(lines: list[str], delimiter: str) -> int:
    """Where the notes under the table begin. They hold no number and no date."""
    end = len(lines)
    while not is_content(last := lines[end - 1]) or {*map(kind, split(last, delimiter))} <= {
        "text",
        "missing",
    }:
        end -= 1
    # With one column, a word right under the last number is a value that needs mending.
    while delimiter == NO_DELIMITER and end < len(lines) and is_content(lines[end]):
        end += 1
    return end


def read_table(path: Path) -> tuple[pd.DataFrame, str]:
    """The cells, with line numbers for an index, and the delimiter."""
    lines = read_lines(path)
    delimiter, names, start = find_table(lines)
    if not (lines := lines[start : _end(lines, delimiter)]):
        raise ValueError("The table has a header and no rows.")
    if len(lines) * len(names) > MOST_VALUES:
        raise ValueError(f"The table has more than the limit of {MOST_VALUES:,} cells. Keep fewer rows.")
    is_row = np.array([is_content(line) for line in lines])
    blank = [start + k + 1 for k in np.flatnonzero(~is_row) if not lines[k].strip()]
    if len(names) == 1 and 0 < len(blank) < is_row.sum() - 1:  # a double-spaced file has more
        raise ValueError(f"Line {blank[0]} is blank. Write NA if a value is missing, or delete the line.")
    data = "\n".join([""] * start + [line * keep for line, keep in zip(lines, is_row.tolist(), strict=True)])
    del lines  # they take as much memory as the table
    try:
        table = pd.read_csv(
            io.BytesIO(data.encode()),
            sep=r"\s+" if delimiter == " " else delimiter,
            names=range(len(names) + 1),
            dtype=object,
            na_filter=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise ValueError(
            f"The rows do not form a table: {str(error).split('error: ')[-1].strip()}."
        ) from None
    # A quoted cell may run over several lines, and then rows are counted instead.
    is_aligned = isinstance(table.index, pd.RangeIndex)  # pandas makes an index of a first row's surplus
    table.index = pd.Index(start + 1 + np.flatnonzero(is_row)[: len(table)])
    if (extra := table[len(names)] != "").any() or not is_aligned:
        raise ValueError(f"Line {extra.idxmax()} has more cells than the others. Mend it.")
    if (table.iloc[-1].str.fullmatch(_SUMMARY, case=False) & (table.iloc[-1] != table.iloc[0])).any():
        raise ValueError(f"Line {table.index[-1]} sums up the rows above it. Delete it.")
    return table.iloc[:, :-1].set_axis(names, axis=1), delimiter
