"""Mark one student's assignment, running it only if something that the result depends on has changed."""

from dataclasses import astuple

from .assignment import Assignment
from .cell import TESTS
from .collect import Student, printable
from .records import Part, Record
from .running import runner
from .running.scoring import score
from .submission import digest, lay_out, same_id


def _names(paths: list[str]) -> str:
    return ", ".join(map(printable, paths[:5])) + (" and more" if len(paths) > 5 else "")


def absent(student: Student, assignment: Assignment) -> Record:
    note = "No notebook for this assignment was found."
    if student.unusable:
        note += f" Unreadable, or not an assignment: {_names([path.name for path in student.unusable])}."
    tests, written = (list(map(Part.of, assignment.of_kind(*kinds))) for kinds in (TESTS, ["written"]))
    return Record(student.id, assignment.name, notes=[note], tests=tests, written=written)


def _notes(student: Student, assignment: Assignment, own_id: bool) -> list[str]:
    """What was amiss in the handing in."""
    (path, notebook), notes = student.choice(assignment.name), []
    if not own_id:
        claim = printable(notebook.claimed_id[:60])
        said = f'gives the id "{claim}"' if claim else "gives no id"
        notes.append(
            f'The notebook {said}, but was handed in as "{student.id}". '
            "Each id has its own problem, so the findings earn no marks."
        )
    if (count := len(student.notebooks[assignment.name])) > 1:
        notes.append(f"Of {count} notebooks, the fullest and newest was marked: {printable(path.name)}.")
    if broken := [each.name for each in student.unusable if each.suffix == ".ipynb"]:
        notes.append(f"Unreadable, or not an assignment: {_names(broken)}.")
    return notes


def mark(
    student: Student, assignment: Assignment, earlier: Record | None, timeout: float
) -> tuple[Record, bool]:
    """The record, and whether the submission had to be run."""
    path, notebook = student.choice(assignment.name)
    work = lay_out(notebook, assignment)
    own_id = same_id(notebook.claimed_id) == same_id(student.id)
    record = Record(student.id, assignment.name, printable(str(path)))
    record.version = digest([entry.source for entry in notebook.entries if entry.source])
    record.run = digest([astuple(cell) for cell in work.cells], assignment.allow, assignment.forbid, own_id)
    record.notes = _notes(student, assignment, own_id)
    for cell in assignment.of_kind("written"):
        text = work.written[cell.name]
        # An interpretation is marked along with the code and the process that it is about.
        code = [each.source for each in work.cells if each.kind == "answer" and each.problem == cell.problem]
        version = digest(text, code, own_id, cell.points)
        record.written.append(Part.of(cell, 0, text, version))

    is_new = earlier is None or earlier.run != record.run or earlier.timed_out not in (0, timeout)
    if earlier and not is_new:
        record.tests, record.timed_out, record.borrowed = earlier.tests, earlier.timed_out, earlier.borrowed
    else:
        outcomes = runner.run(assignment, work.cells, same_id(student.id), timeout)
        record.tests = score(work.cells, outcomes, own_id)
        record.timed_out = timeout if any(outcome.error == runner.TIMEOUT for outcome in outcomes) else 0
        record.borrowed = sorted({printable(outcome.borrowed[:40]) for outcome in outcomes} - {""})
    if record.timed_out:
        record.notes.append(f"A cell was stopped after {record.timed_out:g} seconds.")
    return record, is_new
