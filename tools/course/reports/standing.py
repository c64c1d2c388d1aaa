"""Where one assignment stands: each student's marks, joined to the gradebook."""

import re
from collections import defaultdict

from .. import columns
from ..cell import tidy_number
from ..storage import files, sheet
from ..storage.by_hand import Result
from ..storage.folder import MarksFolder
from ..text import listed, printable, same_id
from .feedback import notes
from .upload import Upload


class Standing:
    def __init__(self, folder: MarksFolder, name: str) -> None:
        self.folder, self.name = folder, name
        self.is_closed = name in folder.settings.closed
        self.sheet = sheet.read(folder.sheet(name))
        records = [record for key, record in sorted(folder.records.items()) if key[0] == name]
        self.results = [Result(record, record.counted, self.sheet) for record in records]
        self._typed_by: dict[str, list[str]] = defaultdict(list)
        for result in self.results:
            self._typed_by[same_id(result.attempt.typed_id)].append(result.record.student)

        self.upload: Upload | None = None
        self.rows = {}  # of the gradebook, by id
        if link := columns.linked(folder, name):
            self.upload = Upload(*link)
            students = folder.students.in_gradebook(link[0])
            self.rows = {same_id(students[row.key].id): row for row in link[0].rows if row.key in students}
            final = {
                same_id(each.record.student): each for each in self.results if each.is_final(self.is_closed)
            }
            self.upload.fill([(self.rows[key], result) for key, result in final.items() if key in self.rows])

    def lateness(self, result: Result) -> str:
        """Moodle's status holds a number only if it tells of a delay or an extension."""
        row = self.rows.get(same_id(result.record.student))
        if row and result.attempt.file and re.search(r"\d", row.status):
            return printable(row.status).strip(" -")
        return "late" if result.attempt.delivery.is_late else ""

    def same_typed_id(self, result: Result) -> list[str]:
        """The others who typed this student's id, if the gradebook cannot tell whose it is."""
        typed, student = result.attempt.typed_id, result.record.student
        if not typed or self.folder.students.with_id(typed):
            return []
        return [other for other in self._typed_by[same_id(typed)] if other != student]

    def lacks_copy(self, result: Result) -> bool:
        return bool(result.attempt.file) and not (self.folder.path / result.attempt.copy).is_file()

    def _notes(self, result: Result) -> list[str]:
        attempt, found = result.attempt, notes(result.attempt)
        if attempt.borrowed:
            found.append(f"Library routines called: {', '.join(attempt.borrowed)}.")
        if others := self.same_typed_id(result):
            found.append(f"The same id was typed by {listed(others)}.")
        if stale := [hand.part.name for hand in result.hand_marks if hand.is_stale]:
            found.append(f"Changed since it was marked by hand: {', '.join(stale)}.")
        if result.record.held:
            found.append(f"A new submission is held: {listed([each.file for each in result.record.held])}.")
        if self.lacks_copy(result):
            found.append("Kept from an earlier run. To test it again, grade its download once more.")
        return found

    def marks_row(self, result: Result) -> dict[str, object]:
        student = self.folder.students[result.record.student]
        return {
            "student": files.inert(result.record.student),
            "assignment": self.name,
            "total": result.total,
            "out of": result.out_of,
            "automatic": result.automatic,
            "written": tidy_number(sum(hand.mark or 0 for hand in result.written)),
            "adjustment": tidy_number(result.adjustment.mark or 0),
            "to mark": result.waiting,
            "notes": files.inert(" ".join(self._notes(result))),
            "feedback": f"feedback/{files.safe_name(result.record.student)}/{self.name}.txt",
            "name": files.inert(student.name),
            "handed in": files.inert(self.lateness(result) or result.attempt.delivery.time),
            "final": "yes" if result.is_final(self.is_closed) else "no",
        }
