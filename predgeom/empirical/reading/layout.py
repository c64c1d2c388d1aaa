"""Where the table is in a text file: its delimiter, its header, and the line of its first row."""

import csv
import re
from collections.abc import Callable

import numpy as np

from .cells import kind, number, usual_kind

DELIMITERS = "\t;,|"
NO_DELIMITER = "\x1f"
_SAMPLED_LINES = 300  # more than any title and comments above a table
_NAME = re.compile(r"[^\W\d](?!.* \d+[.,]\d+$)")  # not a unit such as "(mm)", nor a value such as "about 1.5"


def split(line: str, delimiter: str) -> list[str]:
    """The cells of one line, or of its beginning if it is too long for the csv module."""
    line = (" ".join(line.split()) if delimiter == " " else line)[: csv.field_size_limit()]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def is_content(line: str) -> bool:
    """Neither blank nor a comment. A spreadsheet's #N/A is no comment."""
    return line[:1].isdigit() or not re.match(r"\s*($|```|#(?!N/A|[A-Z/0]+[!?]))", line)


def _is_one_column(lines: list[str], delimiter: str) -> bool:
    """One column of 12,5 and 13,25 looks like two columns of whole numbers, so the header decides."""
    rows = [line for line in lines if re.match(r"\W*\d", line)]
    if not rows or all(np.isnan([number(row, mark) for row in rows]).any() for mark in ".,"):
        return False
    if above := lines[: lines.index(rows[0])]:
        return len(split(above[-1], delimiter)) == 1 or not all(delimiter in row for row in rows)
    raise ValueError(f"The line {rows[0]!r} could hold one number or two. Add a header with the names.")


def _sample(lines: list[str]) -> tuple[str, list[list[str]]]:
    """The first delimiter that splits most of the lines with numbers, and those lines as rows."""
    found = {}
    for delimiter in [*DELIMITERS, " ", NO_DELIMITER]:
        rows = [row for line in lines if "number" in map(kind, row := split(line, delimiter))]
        found[delimiter] = [row for row in rows if len(row) > 1 or delimiter == NO_DELIMITER]
    for delimiter, rows in found.items():
        is_common = 2 * len(rows) > max(map(len, found.values()))
        if is_common and not (delimiter in ", " and _is_one_column(lines, delimiter)):
            return delimiter, rows
    raise ValueError("The file has no column of numbers. It must be a table with a row for each time.")


def _is_default_header(row: list[str], last_column: tuple[str, ...]) -> bool:
    """pandas heads its columns 0, 1, 2, ... if they have no names."""
    counts = [str(k) for k in range(len(row))]
    return row == ["", *counts[:-1]] or (row == counts and {*map(str.isdigit, last_column[1:])} == {False})


def find_header(lines: list[str], is_header: Callable[[list[str]], bool]) -> tuple[int, str] | None:
    """How many lines come before the first that some delimiter splits into a header, and that delimiter."""
    sampled = enumerate(lines[:_SAMPLED_LINES])
    return next(
        ((k, mark) for k, line in sampled for mark in DELIMITERS if is_header(split(line, mark))), None
    )


def find_table(lines: list[str]) -> tuple[str, list[str], int]:
    """The delimiter, the names of the columns, and how many lines come before the first row."""
    lines = lines[:_SAMPLED_LINES]
    delimiter, sample = _sample(list(filter(is_content, lines)))
    width = int(np.bincount([len(row) for row in sample]).argmax())
    columns = list(zip(*(row for row in sample if len(row) == width), strict=True))
    numeric = [j for j in range(width) if usual_kind(columns[j]) not in ("text", "missing")] or [0]
    rows = {
        k: split(line if is_content(line) else line.lstrip("# "), delimiter) for k, line in enumerate(lines)
    }
    rows = {k: row for k, row in rows.items() if any(row) and numeric[-1] <= len(row)}
    clean = (k for k, row in rows.items() if all(j < len(row) and kind(row[j]) != "text" for j in numeric))
    first = next((k for k in clean if is_content(lines[k]) and re.search(r"\w|^\s*[?.]", lines[k])), 0)
    if _is_default_header(rows.get(first, []), columns[-1]):
        return delimiter, rows[first], first + 1
    if not (above := [k for k in rows if k < first and len(rows[k]) <= width + 1]):
        return delimiter, [str(j + 1) for j in range(width)], first
    header = max(above, key=lambda k: (len(list(filter(_NAME.match, rows[k]))), is_content(lines[k]), k))
    names = [""] * (len(rows[header]) == numeric[-1]) + rows[header]  # R gives its row names no heading
    # Rows of units may follow the header. Anything else there is a row with a bad or blank cell.
    start = 1 + max([header, *(k for k in above if not re.search(r"(?<![\w^-])\d", lines[k]))])
    return delimiter, names + [""] * (width - len(names)), start
