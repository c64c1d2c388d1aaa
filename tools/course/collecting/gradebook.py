"""Read the gradebook that Canvas or Blackboard exports, or Moodle's grading worksheet.

docs/gradebooks.md gives the columns and their sources. Moodle and Blackboard translate their headings, so
a column is found by its English heading if there is one, and otherwise by its place.
"""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from predgeom.empirical.reading.table import read_rows

from .. import CourseError
from ..text import printable, read_mark
from .file_names import BLACKBOARD, CANVAS, MOODLE, account

CANVAS_COLUMN = re.compile(r"(?s)(?P<title>.*?)\s*[(（](?P<id>\d+)[)）]")
BLACKBOARD_COLUMN = re.compile(
    r"(?s)(?P<title>.*?)\s*(?:\[[^\[\]:]*:(?P<points>[^\[\]]*)\])?\s*\|(?P<id>\d+)"
)
# Such as "Needs Grading" or "In Progress(8.00)". A letter grade or "Exempt" is one word.
BLACKBOARD_STATUS = re.compile(r"[^\W\d]+(?: [^\W\d]+)+ ?(?:\((?P<mark>[^()]+)\))?")
EXPECTED = "Canvas's or Blackboard's gradebook export, or the grading worksheet of a Moodle assignment"


@dataclass(frozen=True)
class Row:
    cells: list[str]
    key: str  # the number or username that names this student's files
    name: str
    ids: list[str]  # those that the student knows, the most usual first
    status: str = ""  # Moodle's text about the submission


@dataclass(frozen=True)
class Column:
    """The marks of one assignment."""

    index: int
    id: str
    title: str
    out_of: float | None


@dataclass(frozen=True)
class Gradebook:
    system: str
    head: list[list[str]]  # the headings, and in Canvas the row of points
    rows: list[Row]
    columns: list[Column]
    required: list[int]  # the other columns that an import needs

    def account(self, row: Row) -> str:
        return account(self.system, row.key)

    def mark(self, row: Row, column: Column) -> float | str | None:
        """What the gradebook holds: a number, a word such as EX, or nothing."""
        cell = row.cells[column.index]
        if self.system == BLACKBOARD and (match := BLACKBOARD_STATUS.fullmatch(cell)):
            cell = match["mark"] or ""
        if not cell.strip("'-"):
            return None
        return cell if read_mark(cell) is None else read_mark(cell)

    @property
    def decimal(self) -> str:
        cells = (cell for row in self.head[1:] + [row.cells for row in self.rows] for cell in row)
        return "," if any(re.fullmatch(r"\d+,\d\d", cell) for cell in cells) else "."


def _find(headings: list[str], *names: str) -> list[int]:
    return [
        k
        for name in names
        for k, heading in enumerate(headings)
        if printable(heading).lower() == name.lower()
    ]


def _row(cells: list[str], key: str, names: list[int], ids: list[int], status: str = "") -> Row:
    name = printable(", ".join(cells[k] for k in names if cells[k]))
    return Row(
        cells, printable(key), name, [printable(cells[k]) for k in ids if cells[k].strip("'-")], status
    )


def _maximum(cell: str) -> float | None:
    if cell and read_mark(cell) is None:
        raise ValueError(f"the maximum mark {cell!r} is not a number; grade the assignment in points")
    return read_mark(cell)


def _canvas(headings: list[str], table: list[list[str]]) -> Gradebook:
    (key, *_), names = _find(headings, "ID"), _find(headings, "Student", "LastName", "FirstName")
    ids = _find(headings, "SIS Login ID", "SIS User ID", "Integration ID", "Student Number")
    points = [cells for cells in table if not cells[key] and any(map(read_mark, cells))][:1]
    rows = [_row(cells, cells[key], names, ids) for cells in table if cells[key]]
    if rows and rows[-1].name in ("Student, Test", "Test Student"):  # which Canvas adds itself
        rows.pop()
    columns = [
        Column(k, match["id"], match["title"], _maximum(points[0][k] if points else ""))
        for k, heading in enumerate(headings)
        if (match := CANVAS_COLUMN.fullmatch(heading)) and not (points and "read only" in points[0][k])
    ]
    last = max(_find(headings, "Section") or [key, *ids])
    required = [k for k in range(len(headings)) if k <= last or k in (key, *names)]
    required = [k for k in required if not CANVAS_COLUMN.fullmatch(headings[k])]
    return Gradebook(CANVAS, [headings, *points], rows, columns, required)


def _blackboard(headings: list[str], table: list[list[str]]) -> Gradebook:
    matches = {
        k: match for k, heading in enumerate(headings) if (match := BLACKBOARD_COLUMN.fullmatch(heading))
    }
    if keys := _find(headings, "Username"):
        names, ids = _find(headings, "Last Name", "First Name"), keys + _find(headings, "Student ID")
    elif min(matches) > 2:
        names, ids = [0, 1], [2, 3][: min(matches) - 2]
    else:
        raise ValueError("it has no column called Username")
    columns = []
    for k, match in matches.items():
        # A column that Blackboard computes has words before its points, such as "up to 100".
        if points := re.match(r"\s*(\d[\d.,]*|$)", match["points"] or ""):
            columns.append(Column(k, match["id"], match["title"], _maximum(points[1])))
    rows = [_row(cells, cells[ids[0]], names, ids) for cells in table if cells[ids[0]]]
    return Gradebook(BLACKBOARD, [headings], rows, columns, names + ids)


def _moodle(headings: list[str], table: list[list[str]]) -> Gradebook:
    (key, *_), places = _find(headings, "Identifier") or [0], range(len(headings))
    table = [cells for cells in table if re.fullmatch(r"\D+\d+", cells[key])]
    values = [[cells[k] for cells in table if cells[k]] for k in places]
    dates = _find(headings, "Last modified (grade)") or [k for k in places if headings[k][-1:] in (")", "）")]
    grades, maxima = _find(headings, "Grade"), _find(headings, "Maximum grade")
    if not grades:  # the maximum is the same number in every row, and the grade is the column before it
        constant = [k for k in places if len(values[k]) == len(table) and len({*values[k]}) == 1]
        maxima = maxima or [k for k in constant if read_mark(values[k][0])][-1:]
        grades = [k - 1 for k in maxima]
    if not (table and dates and grades):
        raise ValueError(f"it is not {EXPECTED} that is graded in points")
    (status, *_) = (
        [k for k in places if re.fullmatch(r"(?i)e?sta[td]\w*", headings[k])]
        or [k for k in range(2, grades[0]) if len({*values[k]}) < len(values[k])]
        or grades
    )
    names = _find(headings, "Full name") or [1][: status - 1]  # anonymous marking leaves the name out
    # The site chooses which ids to show before the status. A department or a phone number is not one.
    ids = [k for k in range(status) if k not in (key, *names) and len({*values[k]}) == len(values[k])]
    ids = _find(headings, "Username", "ID number", "Email address") or ids
    ids.sort(key=lambda k: "@" in "".join(values[k]))
    rows = [
        _row(cells, re.sub(r"\D", "", cells[key]), names, ids, "" if status in grades else cells[status])
        for cells in table
    ]
    column = Column(
        grades[0], "", headings[grades[0]], _maximum(max(values[maxima[0]], default="") if maxima else "")
    )
    # Without the column of comments, an import leaves the comments as they are.
    return Gradebook(MOODLE, [headings], rows, [column], [key, *names, dates[-1]])


def _system(headings: list[str]) -> str:
    if _find(headings, "ID") and _find(headings, "Student", "LastName"):
        return CANVAS
    if len(headings) > 2 and any(map(BLACKBOARD_COLUMN.fullmatch, headings)):
        return BLACKBOARD
    if len(_find(headings, "Username", "Student ID")) == 2:
        return BLACKBOARD
    has_date = any(re.fullmatch(r"\D+[(（]\D+[)）]", heading) for heading in headings)
    return MOODLE if has_date and sum(map(bool, headings)) > 3 else ""


def read(path: Path) -> Gradebook:
    try:
        headings, rows, _ = read_rows(path, lambda cells: bool(_system(cells)), f"the headings of {EXPECTED}")
        reader = {CANVAS: _canvas, MOODLE: _moodle, BLACKBOARD: _blackboard}[_system(headings)]
        gradebook = reader(headings, list(rows.values()))
        if not gradebook.rows:
            raise ValueError("it lists no student")
        for key, count in Counter(row.key for row in gradebook.rows).items():
            if count > 1 or (gradebook.system == CANVAS and not key.isdigit()):
                fault = "is in more than one row" if count > 1 else "is not a whole number"
                raise ValueError(f"the id {key!r} {fault}; export it again")
    except ValueError as error:
        raise CourseError(f"{path} cannot be read as a gradebook: {error}") from None
    return gradebook
