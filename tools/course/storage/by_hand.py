"""Join the hand marks to the tests' marks, and keep their table in step with the submissions.

A row is found by its key and never by the id, which a spreadsheet may turn from 007 into 7. The key's first
half says whose answer to what, and its second half which version of that answer, so that a mark cannot
outlive the work that earned it. An adjustment has only one version.
"""

from dataclasses import dataclass

from .. import CourseError
from ..cell import tidy_number
from ..text import digest, same_id
from . import files
from .records import Attempt, Part, Record
from .sheet import Row, Sheet

COLUMNS = ["student", "part", "out of", "mark", "comment", "status", "key"]
ADJUSTMENT = "Adjustment"


@dataclass(frozen=True)
class HandMark:
    part: Part
    row: Row
    earlier: list[Row]  # the filled rows of other versions

    @property
    def mark(self) -> float | None:
        """None until the lecturer has marked it."""
        return self.row.mark

    @property
    def comment(self) -> str:
        return self.row.cells["comment"]

    @property
    def is_stale(self) -> bool:
        return bool(self.earlier) and not self.row.is_filled

    @property
    def is_waiting(self) -> bool:
        return self.mark is None and bool(self.part.text)

    @property
    def status(self) -> str:
        if self.mark is not None:
            return ""
        if self.is_stale:
            return "changed: mark again"
        if self.part.name == ADJUSTMENT:
            return "optional"
        return "to mark" if self.part.text else "blank: 0 unless marked"


class Result:
    """The marks of one attempt."""

    def __init__(self, record: Record, attempt: Attempt, sheet: Sheet) -> None:
        self.record, self.attempt = record, attempt
        self.written = [_hand_mark(record, part, sheet) for part in attempt.written]
        self.adjustment = _hand_mark(
            record, Part(ADJUSTMENT, "", 0, 0, version=record.adjustment_version), sheet
        )
        self.hand_marks = [*self.written, self.adjustment]
        self.automatic = tidy_number(sum(part.points for part in attempt.tests))
        self.total = tidy_number(self.automatic + sum(hand.mark or 0 for hand in self.hand_marks))
        self.out_of = tidy_number(sum(part.out_of for part in attempt.tests + attempt.written))
        self.waiting = sum(hand.is_waiting for hand in self.written)

    def is_final(self, is_closed: bool) -> bool:
        """A student with nothing to show may yet hand in, so that 0 waits until the assignment is closed."""
        has_marks = self.automatic > 0 or any(hand.mark is not None for hand in self.hand_marks)
        return not self.waiting and (has_marks or is_closed)


def _hand_mark(record: Record, part: Part, sheet: Sheet) -> HandMark:
    slot = "k" + digest(record.assignment, same_id(record.student), part.name)
    key, versions = f"{slot}-{digest(part.version)}", sheet.versions.get(slot, {})
    row = versions.get(key) or Row(0, {"mark": "", "comment": "", "key": key}, None)
    if part.out_of and row.mark is not None and not 0 <= row.mark <= part.out_of:
        raise CourseError(
            f"{sheet.path}, line {row.line}: {part.name} is out of {part.out_of}, not {row.mark:g}"
        )
    return HandMark(part, row, [other for other in versions.values() if other is not row and other.is_filled])


def table(sheet: Sheet, results: list[Result]) -> bytes:
    """The sheet with rows for the new answers. No filled row is ever dropped."""
    rows: list[dict[str, str]] = []
    slots = [(result.record.student, hand) for result in results for hand in result.hand_marks]
    # Part by part, which is the order in which people mark.
    slots.sort(key=lambda slot: (slot[1].part.name == ADJUSTMENT, slot[1].part.problem, slot[1].part.name))
    for student, hand in slots:
        labels = {
            "student": files.inert(student),
            "part": hand.part.name,
            "out of": str(hand.part.out_of or ""),
        }
        rows += [each.cells | labels | {"status": "earlier version: not counted"} for each in hand.earlier]
        rows.append(hand.row.cells | labels | {"status": hand.status})
    written = {row["key"] for row in rows}
    for row in (row for versions in sheet.versions.values() for row in versions.values()):
        if row.is_filled and row.cells["key"] not in written:
            student = files.inert(row.cells.get("student", ""))
            rows.append(row.cells | {"student": student, "status": "no such submission: not counted"})
    columns = list(dict.fromkeys(COLUMNS + [column for row in rows for column, text in row.items() if text]))
    return files.table(
        [columns, *([row.get(column, "") for column in columns] for row in rows)], sheet.delimiter
    )
