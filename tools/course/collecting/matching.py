"""Decide whose each file is, from the names in its path. The id typed in a notebook only confirms a name."""

import re
from collections import defaultdict

from ..assignment import Assignment
from ..storage.records import Record
from ..text import same_id
from .download import File
from .file_names import BLACKBOARD, CANVAS, MOODLE, origins, parse
from .notebook import read, recognise
from .paths import Item, Paths
from .students import Student, Students


def _item(file: File, assignments: list[Assignment]) -> Item:
    notebook = read(file.data)
    assignment = recognise(notebook, assignments) if notebook else None
    return Item(file, notebook, assignment.name) if assignment else Item(file)


class Matcher:
    def __init__(
        self,
        files: list[File],
        assignments: list[Assignment],
        students: Students,
        records: list[Record],
        pattern: re.Pattern[str] | None,
        has_roster: bool,
    ) -> None:
        self.students, self.records, self.has_roster = students, records, has_roster
        self.items = [_item(file, assignments) for file in files]
        typed = set() if has_roster else {item.typed_id for item in self.items}
        found = origins(files, lambda text: same_id(text) in typed or bool(students.with_id(text)))
        self.paths = Paths(students, [assignment.name for assignment in assignments], pattern, found)
        for root in {file.root for file in files}:
            self.paths.skip_outer_folders([item for item in self.items if item.file.root == root])
        self.shared_names = self._shared_names()

    def match(self) -> list[Item]:
        earlier_files = {record.counted.file: record.student for record in self.records}
        for item in self.items:
            # A roster tells which of the names in a path is a student's.
            is_in_a_submission = False
            for depth in range(item.depth, len(item.file.parts) if self.has_roster else item.depth + 1):
                origin = self.paths.origin(item, depth)
                # Below a name that a system gave, the student chose the names, and they prove nothing.
                if (origin or not is_in_a_submission) and (student := self._named_student(item, depth)):
                    item.student, item.depth = student, depth
                    break
                is_in_a_submission |= bool(origin)
            item.origin = self.paths.origin(item, item.depth)
            item.student = item.student or self._graded_before(item, earlier_files) or self._mentioned(item)
            if not (item.student or self.has_roster):
                item.student = self._new_student(item)
        return [item for item in self.items if not (item.origin and item.origin.is_receipt)]

    def _shared_names(self) -> set[str]:
        """The names that Moodle has given with two numbers and two typed ids for one assignment."""
        seen = [(self.paths.origin(item, item.depth), item.assignment, item.typed_id) for item in self.items]
        for record in self.records:
            attempt = record.counted
            seen.append((parse(attempt.delivery.system_name), record.assignment, same_id(attempt.typed_id)))
        numbers: dict[tuple[str, str], set[str]] = defaultdict(set)
        typed: dict[tuple[str, str], set[str]] = defaultdict(set)
        for origin, assignment, typed_id in seen:
            if origin and origin.system == MOODLE and typed_id:
                numbers[origin.name, assignment].add(origin.key)
                typed[origin.name, assignment].add(typed_id)
        return {key[0] for key in numbers if len(numbers[key]) > 1 and len(typed[key]) > 1}

    def _with_name(self, name: str, item: Item) -> list[Student]:
        """Students with one name are told apart by the id that each typed in earlier work."""
        holders = self.students.with_name(name)
        if len(holders) <= 1 and name not in self.shared_names:
            return holders
        typed_it = {each.student for each in self.records if same_id(each.counted.typed_id) == item.typed_id}
        return [each for each in holders if item.typed_id and each.id in typed_it]

    def _named_student(self, item: Item, depth: int) -> Student | None:
        students, origin = self.students, self.paths.origin(item, depth)
        student_id = self.paths.id(item, depth)
        if origin and (student := students.sender(origin)):
            return student
        holders = students.with_id(student_id) or students.with_id(self.paths.plain_id(item, depth))
        if len(holders) > 1 and student_id in students:
            holders = [students[student_id]]
        if origin and not holders:
            if origin.system == BLACKBOARD:
                holders = students.with_id(origin.key)
            elif origin.system == MOODLE and not self.has_roster:
                holders = self._with_name(origin.name, item)
        if len(holders) != 1:
            return None
        return students.add(holders[0], accounts=[origin.account] if origin and not self.has_roster else [])

    def _graded_before(self, item: Item, earlier_files: dict[str, str]) -> Student | None:
        """The same path is the same student, even if the rule that gave the id has changed."""
        if not (student_id := earlier_files.get(str(item.file))):
            return None
        ids = [item.typed_id] if self.paths.gives_typed_id(item, item.depth) else []
        return self.students.add(self.students[student_id], ids)

    def _mentioned(self, item: Item) -> Student | None:
        """As in "Lovelace_S001_final.ipynb", if S001 is the id in the notebook too."""
        holders = self.students.with_id(item.typed_id)
        if len(holders) != 1 or item.origin:
            return None
        name = same_id("/".join(item.file.parts) if self.has_roster else item.file.parts[item.depth])
        # Without a roster, "ada.b" may well be another student than "ada".
        inside_a_word = r"[^\W_]" if self.has_roster else r"[^_\s]"
        alone = rf"(?<!{inside_a_word}){re.escape(item.typed_id)}(?!{inside_a_word})"
        return holders[0] if re.search(alone, name.removesuffix(".ipynb")) else None

    def _new_student(self, item: Item) -> Student | None:
        student_id, origin = self.paths.id(item, item.depth), item.origin
        if not origin:
            is_other_zip = item.file.parts[item.depth].lower().endswith(".zip") and not item.notebook
            return self.students.add(Student(student_id)) if student_id and not is_other_zip else None
        if not (self.paths.pattern and student_id):
            # Moodle's number is left out where possible, since it changes with each assignment.
            student_id = f"{origin.name}_{origin.key}".strip("_") if origin.system == CANVAS else origin.name
        if not student_id or student_id in self.students or student_id in self.shared_names:
            student_id = f"{student_id} ({origin.key})"
        student = Student(student_id, origin.name, has_unknown_ids=True)
        return self.students.add(student, accounts=[origin.account])
