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
    return Attempt(delivery=Delivery(notes=[note]), tests=tests, written=written)


def would_lower(new: Result, old: Result) -> bool:
    """An answer that is not marked yet has marks to lose too."""
    answered = {hand.part.name for hand in new.written if hand.part.text or hand.mark is not None}
    return new.total < old.total or any(
        hand.is_waiting and hand.part.name not in answered for hand in old.written
    )


@dataclass
class Marker:
    folder: MarksFolder
    assignment: Assignment
    student: Student
    sheet: Sheet
    again: bool
    stop: threading.Event
    has_run: bool = False

    def update(self, record: Record, submissions: list[Submission]) -> Record:
        """Mark the kept notebooks by the present tests, consider the new ones, and save the record."""
        for submission in submissions:
            if self._is_same(record.counted, submission.notebook):
                record.counted = self._received(submission, record.counted)
        record.counted, *record.held = map(self._mark_again, [record.counted, *record.held])
        for submission in submissions:
            self._consider(record, submission)
        self.folder.save(record)  # at once, so that an interrupted run continues from here
        return record

    def _is_same(self, attempt: Attempt, notebook: Notebook) -> bool:
        # Version 1 of the marks folder took no account of pasted pictures.
        return attempt.version == notebook.version or (
            not attempt.copy and attempt.version == notebook.text_version
        )

    def _received(self, submission: Submission, attempt: Attempt) -> Attempt:
        is_from_another_download = attempt.delivery.system_name and not submission.delivery.system_name
        if attempt.copy and (is_from_another_download or submission.delivery.time < attempt.delivery.time):
            return attempt
        copy, version = self.folder.keep(submission.data, ".ipynb"), submission.notebook.version
        return replace(
            attempt, file=submission.file, copy=copy, version=version, delivery=submission.delivery
        )

    def _consider(self, record: Record, submission: Submission) -> None:
        version, old = submission.notebook.version, record.counted
        is_earlier_attempt = "" < submission.delivery.time < old.delivery.time
        if is_earlier_attempt or version in (
            old.version,
            *record.rejected,
            *(each.version for each in record.held),
        ):
            return
        new = self._mark(self._received(submission, Attempt()), submission.notebook)
        if not new.delivery.system_name:  # the feedback still goes back under the earlier name
            new = replace(new, delivery=replace(new.delivery, system_name=old.delivery.system_name))
        is_closed = self.assignment.name in self.folder.settings.closed
        if (
            is_closed
            or version in record.replaced
            or would_lower(*(Result(record, each, self.sheet) for each in (new, old)))
        ):
            # The best first, since that is the one that `accept` takes.
            record.held = sorted(
                [new, *record.held], key=lambda each: -Result(record, each, self.sheet).automatic
            )
        else:
            record.count(new)

    def _mark_again(self, attempt: Attempt) -> Attempt:
        if (
            attempt.file and not attempt.copy and (path := Path(attempt.file)).is_file()
        ):  # as version 1 left it
            notebook = notebooks.read(data := path.read_bytes())
            if notebook and self._is_same(attempt, notebook):
                attempt = self._received(Submission(attempt.file, data, notebook, Delivery()), attempt)
        notebook = notebooks.read(self.folder.copy(attempt.copy))
        return self._mark(attempt, notebook) if notebook else attempt

    def _mark(self, attempt: Attempt, notebook: Notebook) -> Attempt:
        """It is run only if something that the result depends on has changed."""
        assignment, timeout, work = (
            self.assignment,
            self.folder.settings.timeout,
            Work(notebook, self.assignment),
        )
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
