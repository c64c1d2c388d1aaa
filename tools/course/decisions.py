"""What the lecturer decides: which submission counts, when an assignment closes, and whose an id is."""

from . import CourseError
from .collecting.students import Student
from .storage.folder import MarksFolder
from .text import listed, same_id


def _student(folder: MarksFolder, wanted: str) -> Student:
    students = folder.students
    found = (
        [students[wanted]] if wanted in students else students.with_id(wanted) or students.with_name(wanted)
    )
    if len(found) != 1:
        raise CourseError(f"{wanted!r} is not one student; use an id from {folder.path / 'marks.csv'}")
    return found[0]


def _assignment(folder: MarksFolder, start: str) -> str:
    graded = sorted({name for name, _ in folder.records})
    found = [name for name in graded if name.startswith((start, f"0{start}-"))]
    if start not in graded and len(found) != 1:
        raise CourseError(
            f"{start!r} is not one of the assignments in {folder.path}: {listed(graded, 20) or 'none'}"
        )
    return start if start in graded else found[0]


def accept(folder: MarksFolder, assignment: str, names: list[str]) -> None:
    """Count a held submission. If none is held, let the upload replace the mark in the gradebook."""
    assignment, records = _assignment(folder, assignment), []
    for student in dict.fromkeys(_student(folder, name) for name in names):
        record = folder.records.get((assignment, same_id(student.id)))
        if record and record.held:
            record.count(record.held.pop(0))
        elif record and (entry := record.gradebook).protected is not None:
            entry.replaceable, entry.protected = entry.protected, None
        else:
            raise CourseError(f"nothing of {student.id} is held for {assignment}")
        records.append(record)
    for record in records:
        folder.save(record)


def reject(folder: MarksFolder, assignment: str, names: list[str]) -> None:
    assignment, records = _assignment(folder, assignment), []
    for student in dict.fromkeys(_student(folder, name) for name in names):
        if not (record := folder.records.get((assignment, same_id(student.id)))) or not record.held:
            raise CourseError(f"no submission of {student.id} is held for {assignment}")
        record.rejected, record.held = record.rejected + [each.version for each in record.held], []
        records.append(record)
    for record in records:
        folder.save(record)


def set_closed(folder: MarksFolder, assignment: str, is_closed: bool) -> None:
    name, closed = _assignment(folder, assignment), set(folder.settings.closed)
    folder.settings.closed = sorted(closed | {name} if is_closed else closed - {name})
    folder.save_course()


def add_id(folder: MarksFolder, name: str, new_id: str) -> None:
    student = _student(folder, name)
    if others := [other.id for other in folder.students.with_id(new_id) if other is not student]:
        raise CourseError(f"{new_id!r} is an id of {others[0]}; to give the marks anyway, use an adjustment")
    folder.students.add(student, [new_id])
    folder.save_course()
