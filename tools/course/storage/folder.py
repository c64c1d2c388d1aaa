"""Open and save what the marks folder remembers: settings, students, records and copies of files."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .. import CourseError
from ..collecting import file_names, gradebook
from ..collecting.gradebook import Gradebook
from ..collecting.students import Student, Students
from ..text import same_id
from . import files
from .records import Record

FORMAT = 2


@dataclass
class Settings:
    timeout: float = 30
    id_pattern: str = ""
    closed: list[str] = field(default_factory=list)
    roster: str = ""  # the copy of the latest gradebook
    columns: dict[str, list[str]] = field(
        default_factory=dict
    )  # by assignment: a gradebook's copy, a column's id


class MarksFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._gradebooks: dict[str, Gradebook] = {}
        self.records: dict[tuple[str, str], Record] = {}  # by assignment, and the id as same_id gives it
        for file in sorted(path.glob("records/*/*.json")):
            try:
                record = Record.from_json(json.loads(file.read_bytes()))
            except (KeyError, TypeError, ValueError):
                raise CourseError(f"{file} is damaged; delete it, and grade that submission again") from None
            self.records[record.assignment, same_id(record.student)] = record
        self.settings, listed = self._read_course()
        with_records = {student for _, student in self.records}
        self.students = Students(
            each for each in listed if each.is_enrolled or same_id(each.id) in with_records
        )
        for record in sorted(self.records.values(), key=lambda record: not record.counted.file):
            if record.student not in self.students:
                self.students.add(_student_of_version_1(record))

    def _read_course(self) -> tuple[Settings, list[Student]]:
        if not (file := self.path / "course.json").exists():
            return Settings(), []
        try:
            course = json.loads(file.read_bytes())
            if course["predgeom_marks"] > FORMAT:
                raise CourseError(f"{self.path} was written by a later version of predgeom; use that version")
            return Settings(**course["settings"]), [Student(**each) for each in course["students"]]
        except (KeyError, TypeError, ValueError):
            raise CourseError(f"{file} is damaged; copy the newest history/course-*.json over it") from None

    def save_course(self) -> None:
        course = {
            "predgeom_marks": FORMAT,
            "settings": asdict(self.settings),
            "students": list(map(asdict, self.students)),
        }
        self.publish("course.json", json.dumps(course, indent=1).encode())

    def save(self, record: Record) -> None:
        self.records[record.assignment, same_id(record.student)] = record
        name = f"{files.safe_name(same_id(record.student))}.json"
        files.write(
            self.path / "records" / record.assignment / name, json.dumps(asdict(record), indent=1).encode()
        )

    def publish(self, name: str, data: bytes) -> Path | None:
        return files.publish(self.path / name, data, self.path / "history")

    def keep(self, data: bytes, suffix: str) -> str:
        """Store a copy of a notebook or a gradebook, and return its path in this folder."""
        name = f"copies/{hashlib.sha256(data).hexdigest()[:16]}{suffix}"
        files.write(self.path / name, data)
        return name

    def copy(self, name: str) -> bytes:
        """Empty if there is none."""
        return (self.path / name).read_bytes() if (self.path / name).is_file() else b""

    def gradebook(self, name: str) -> Gradebook:
        if name not in self._gradebooks:
            self._gradebooks[name] = gradebook.read(self.path / name)
        return self._gradebooks[name]

    def sheet(self, assignment: str) -> Path:
        return self.path / "by-hand" / f"{assignment}.csv"


def _student_of_version_1(record: Record) -> Student:
    """Version 1 listed no students. The name of the file that was graded may give an account."""
    for part in Path(record.counted.file).parts:
        origin = file_names.parse(part, lambda text: same_id(text) == same_id(record.student))
        if origin and same_id(record.student) in same_id(part):
            return Student(record.student, origin.name, accounts=[origin.account], has_unknown_ids=True)
    return Student(record.student)
