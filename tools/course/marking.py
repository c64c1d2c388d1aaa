"""Mark one student's assignment, and decide which of the student's notebooks counts."""

import threading
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from .assignment import Assignment
from .cell import TESTS
from .collecting import notebook as notebooks
from .collecting.answers import Work
from .collecting.notebook import Notebook
from .collecting.students import Student
from .collecting.submissions import Submission
from .running import runner, true_numbers
from .running.scoring import score
from .storage.by_hand import Result
from .storage.folder import MarksFolder
from .storage.records import Attempt, Delivery, Part, Record
from .storage.sheet import Sheet
from .text import digest, listed, printable, same_id

MODEL_TIMEOUT = 120  # the model answers are ours, so the students' limit does not apply


def absent(assignment: Assignment, unusable: list[str]) -> Attempt:
    note = "No notebook for this assignment was found."
    if unusable:
        note += f" Unreadable, or not an assignment: {listed(unusable)}."
    tests, written = (list(map(Part.of, assignment.of_kind(*kinds))) for kinds in (TESTS, ["written"]))
    return Attempt(delivery=Delivery(notes=[note], unusable=unusable), tests=tests, written=written)


def _loss(new: Result, old: Result) -> str:
    """What the student would lose by the new notebook. An answer that is not marked yet has marks to lose."""
    if new.total < old.total:
        is_changed = any(hand.is_stale and hand.is_waiting for hand in new.written)
        return "changes work that you have marked" if is_changed else "would lower the mark"
    answered = {hand.part.name for hand in new.written if hand.part.text or hand.mark is not None}
    is_lacking = any(hand.is_waiting and hand.part.name not in answered for hand in old.written)
    return "lacks a written answer" if is_lacking else ""


@dataclass
class Marker:
    folder: MarksFolder
    assignment: Assignment
    student: Student
    sheet: Sheet
    again: bool
    stop: threading.Event
    has_run: bool = False

    def receive(self, record: Record, submissions: list[Submission]) -> None:
        """Keep a copy of each new notebook before any is run, so that an interruption loses none."""
        record.rejected = [] if self.again else record.rejected
        for submission in submissions:
            version = submission.notebook.version
            known = [*record.rejected, *(each.version for each in record.arrived + record.held)]
            known += record.replaced if submission.delivery.is_before(record.counted.delivery) else []
            if self._is_same(record.counted, submission.notebook):
                record.counted = self._received(submission, record.counted)
            elif version not in known:
                record.arrived.append(self._received(submission, Attempt()))
        self.folder.save(record)

    def update(self, record: Record) -> Record:
        """Mark the kept notebooks by the present tests, consider the new ones, and save the record."""
        record.counted, *record.held = map(self._mark_again, [record.counted, *record.held])
        while record.arrived:
            self._consider(record, self._mark_again(record.arrived.pop(0)))
        self.folder.save(record)  # at once, so that an interrupted run continues from here
        return record

    def _is_same(self, attempt: Attempt, notebook: Notebook) -> bool:
        # Version 1 of the marks folder took no account of pasted pictures.
        return attempt.version == notebook.version or (
            not attempt.copy and attempt.version == notebook.text_version
        )

    def _received(self, submission: Submission, attempt: Attempt) -> Attempt:
        is_from_another_download = attempt.delivery.system_name and not submission.delivery.system_name
        if attempt.copy and (is_from_another_download or submission.delivery.is_before(attempt.delivery)):
            return attempt
        copy, version = self.folder.keep(submission.data, ".ipynb"), submission.notebook.version
        return replace(
            attempt, file=submission.file, copy=copy, version=version, delivery=submission.delivery
        )

    def _consider(self, record: Record, new: Attempt) -> None:
        old = record.counted
        if not new.delivery.system_name:  # the feedback still goes back under the earlier name
            new = replace(new, delivery=replace(new.delivery, system_name=old.delivery.system_name))
        if new.version in record.replaced or new.delivery.is_before(old.delivery):
            reason = "is an earlier version"
        else:
            reason = _loss(Result(record, new, self.sheet), Result(record, old, self.sheet))
        if not reason and self.assignment.name in self.folder.settings.closed:
            reason = "came while the assignment was closed"
        if reason:
            record.held.insert(0, replace(new, held_because=reason))
            # The best first, since that is the one that `accept` takes.
            record.held.sort(key=lambda each: -Result(record, each, self.sheet).automatic)
        else:
            record.count(new)

    def _mark_again(self, attempt: Attempt) -> Attempt:
        # Version 1 of the marks folder kept no copy, but the file may still be where it was found.
        if attempt.file and not attempt.copy and (path := Path(attempt.file)).is_file():
            notebook = notebooks.read(data := path.read_bytes())
            if notebook and self._is_same(attempt, notebook):
                attempt = self._received(Submission(attempt.file, data, notebook, Delivery()), attempt)
        notebook = notebooks.read(self.folder.copy(attempt.copy))
        return self._mark(attempt, notebook) if notebook else attempt

    def _mark(self, attempt: Attempt, notebook: Notebook) -> Attempt:
        """It is run only if something that the result depends on has changed."""
        assignment, timeout = self.assignment, self.folder.settings.timeout
        work = Work(notebook, assignment)
        is_own_id = self.folder.students.is_own_id(self.student, notebook.typed_id)
        seed_id = same_id(notebook.typed_id if is_own_id else self.student.id)
        cells = work.cells()
        # The same notebook keeps its hand marks, whatever has changed in the source or in the list of ids.
        versions = {(part.name, part.out_of): part.version for part in attempt.written}
        written = []
        for cell in assignment.of_kind("written"):
            answer = work.answer(cell)
            # An interpretation is marked along with the code and the process that it is about.
            code = [each.source for each in cells if each.kind == "answer" and each.problem == cell.problem]
            pictures = [entry.attachments for entry in answer.entries if entry.attachments]
            version = digest(answer.text, code, is_own_id, cell.points, *pictures)
            written.append(Part.of(cell, 0, answer.text, versions.get((str(cell), cell.points), version)))
        attempt = replace(attempt, typed_id=notebook.typed_id[:60], is_own_id=is_own_id, written=written)

        run = digest(list(map(astuple, cells)), assignment.allow, assignment.forbid, is_own_id, seed_id)
        if self.again or attempt.run != run or attempt.timed_out not in (0, timeout):
            self.has_run = True
            outcomes = runner.run(assignment, cells, seed_id, timeout, self.stop)
            attempt = replace(
                attempt,
                run=run,
                tests=score(cells, outcomes, is_own_id),
                timed_out=timeout if any(outcome.error == runner.TIMEOUT for outcome in outcomes) else 0,
                borrowed=sorted({printable(outcome.borrowed[:40]) for outcome in outcomes} - {""}),
            )
        return self._with_numbers(attempt, seed_id) if any(part.text for part in written) else attempt

    def _with_numbers(self, attempt: Attempt, seed_id: str) -> Attempt:
        """In a process of their own, so that the student's code cannot change them or see the model."""
        cells = true_numbers.cells(self.assignment)
        run = digest(list(map(astuple, cells)), seed_id)
        if run == attempt.numbers_run and not self.again:
            return attempt
        numbers: dict[str, dict[str, str]] = {}
        outcomes = runner.run(self.assignment, cells, seed_id, MODEL_TIMEOUT, self.stop)
        for cell, outcome in zip(cells, outcomes, strict=True):
            if cell.kind == "value" and outcome.message and not outcome.error:
                numbers.setdefault(cell.label, {})[cell.title] = outcome.message
        return replace(attempt, numbers_run=run, numbers=numbers)
