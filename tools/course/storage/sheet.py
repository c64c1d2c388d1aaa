"""Read the table of hand marks, as a spreadsheet may have saved it."""

import re
from dataclasses import dataclass
from pathlib import Path

from predgeom.empirical.reading.table import read_rows

from .. import CourseError
from ..text import read_mark

NEEDED = ("mark", "comment", "key")
KEY = re.compile("k[0-9a-f]{12}-[0-9a-f]{12}")


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]  # by column, with any that the lecturer has added
    mark: float | None

    @property
    def is_filled(self) -> bool:
        ours = ("student", "part", "out of", "status", "key")
        return any(text for column, text in self.cells.items() if column not in ours)


@dataclass(frozen=True)
class Sheet:
    path: Path
    versions: dict[str, dict[str, Row]]  # by the first half of the key, and then by the whole key
    delimiter: str = ","


def _columns(headings: list[str]) -> list[str]:
    return [" ".join(heading.split()).lower() or f"column {n}" for n, heading in enumerate(headings, 1)]


def _row(line: int, cells: dict[str, str]) -> Row:
    cells["key"] = cells["key"].lower()
    if not KEY.fullmatch(cells["key"]):
        raise ValueError(f"line {line}: the key is missing or changed; restore it, or delete the row")
    if cells["mark"] and read_mark(cells["mark"]) is None:
        raise ValueError(f"line {line}: the mark {cells['mark']!r} is not a number such as 2 or 2.5")
    return Row(line, cells, read_mark(cells["mark"]))


def read(path: Path) -> Sheet:
    versions: dict[str, dict[str, Row]] = {}
    if not path.exists():
        return Sheet(path, versions)
    try:
        headings, rows, delimiter = read_rows(
            path, lambda cells: set(NEEDED) <= set(_columns(cells)), "the headings mark, comment and key"
        )
        if len(set(columns := _columns(headings))) < len(columns):
            raise ValueError("two columns have the same heading")
        for line, values in rows.items():
            cells = dict(zip(columns, values, strict=True))
            if not any(cells[column] for column in NEEDED):
                continue
            row, key = _row(line, cells), cells["key"]
            first = versions.setdefault(key.partition("-")[0], {}).setdefault(key, row)
            if row.is_filled and first.is_filled and first.cells != row.cells:
                raise ValueError(f"line {line}: line {first.line} marks the same answer differently")
            if row.is_filled:
                versions[key.partition("-")[0]][key] = row
    except ValueError as error:
        raise CourseError(f"{path} cannot be read as CSV: {error}") from None
    return Sheet(path, versions, delimiter)
