"""The class: each student once, with every id and account under which they are known."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from ..text import letters, same_id
from .file_names import CANVAS, MOODLE, Origin
from .gradebook import Gradebook, Row


@dataclass(eq=False)
class Student:
    id: str  # it never changes, since the records, the hand marks and the feedback are filed under it
    name: str = ""
    ids: list[str] = field(default_factory=list)  # the other ids that are this student's own
    accounts: list[str] = field(default_factory=list)
    is_enrolled: bool = False  # in the latest gradebook
    has_unknown_ids: bool = False  # nothing has told us this student's username or student number


def _lesser_ids(gradebook: Gradebook, row: Row) -> list[str]:
    """The start of an email address, and Canvas's number. Either may equal an id of another student."""
    starts = [each.partition("@")[0] for each in row.ids if "@" in each[1:]]
    return [*starts, row.key] if gradebook.system == CANVAS else starts


class Students:
    def __init__(self, students: Iterable[Student] = ()) -> None:
        self._by_id: dict[str, Student] = {}
        self._holders: dict[tuple[str, str], list[Student]] = defaultdict(list)
        for student in students:
            self.add(student)

    def __iter__(self) -> Iterator[Student]:
        return iter(self._by_id.values())

    def __getitem__(self, student_id: str) -> Student:
        return self._by_id[same_id(student_id)]

    def __contains__(self, student_id: str) -> bool:
        return same_id(student_id) in self._by_id

    def add(self, student: Student, ids: Iterable[str] = (), accounts: Iterable[str] = ()) -> Student:
        """Add a student, or more ids and accounts of one who is known."""
        self._by_id[same_id(student.id)] = student
        student.ids = list(dict.fromkeys([*student.ids, *map(same_id, ids)]))
        student.accounts = list(dict.fromkeys([*student.accounts, *accounts]))
        keys = [("id", each) for each in (same_id(student.id), *student.ids)]
        for key in [
            *keys,
            *(("account", each) for each in student.accounts),
            ("name", letters(student.name)),
        ]:
            if key[1] and student not in self._holders[key]:
                self._holders[key].append(student)
        return student

    def with_id(self, student_id: str) -> list[Student]:
        return self._holders.get(("id", same_id(student_id)), [])

    def with_name(self, name: str) -> list[Student]:
        return self._holders.get(("name", letters(name)), [])

    def with_account(self, account: str) -> list[Student]:
        return self._holders.get(("account", account), [])

    def sender(self, origin: Origin) -> Student | None:
        """Whose file a system's name says that it is. The name in it must not be another student's."""
        holders, named = (
            self.with_account(origin.account),
            self.with_name(origin.name) + self.with_id(origin.name),
        )
        agreeing = [each for each in holders if each in named]
        enrolled = [each for each in holders if each.is_enrolled and not named]
        return next(iter(agreeing + enrolled), None)

    def is_own_id(self, student: Student, typed: str) -> bool:
        """An id that no student is known to have counts only if some of this student's ids are unknown."""
        if not typed or self.with_id(typed):
            return student in self.with_id(typed)
        # Python and spreadsheets both drop the zeros at the start of a number.
        numbers = {each.lstrip("0") for each in (student.id, *student.ids) if each.isdigit()}
        return student.has_unknown_ids or typed.lstrip("0") in numbers

    def in_gradebook(self, gradebook: Gradebook) -> dict[str, Student]:
        """The known students, by the keys of their rows. The surest evidence is used first."""

        def by_id(ids: list[str]) -> list[Student]:
            return next((self.with_id(each) for each in ids if len(self.with_id(each)) == 1), [])

        def by_account(row: Row) -> list[Student]:
            return self.with_account(gradebook.account(row))

        def by_name(row: Row) -> list[Student]:
            """Moodle gives a student another number in each assignment."""
            if gradebook.system != MOODLE or name_counts[letters(row.name)] > 1:
                return []
            return [each for each in self.with_name(row.name) if not (row.ids and each.ids)]

        name_counts = Counter(letters(row.name) for row in gradebook.rows)
        rules: list[Callable[[Row], list[Student]]] = [
            lambda row: [each for each in by_account(row) if each in self.with_name(row.name)],
            lambda row: by_id(row.ids),
            by_name,
            by_account,
            lambda row: by_id(_lesser_ids(gradebook, row)),
        ]
        found: dict[str, Student] = {}
        taken: set[Student] = set()
        for rule in rules:
            for row in gradebook.rows:
                if row.key not in found and len(candidates := rule(row)) == 1 and candidates[0] not in taken:
                    taken.add(found.setdefault(row.key, candidates[0]))
        return found

    def enrol(self, gradebook: Gradebook) -> None:
        known = self.in_gradebook(gradebook)
        for earlier in self:
            earlier.is_enrolled = False
        for row in gradebook.rows:
            if not (student := known.get(row.key)):
                wanted = next(iter(row.ids), row.name or row.key)
                student = Student(f"{wanted} ({row.key})" if wanted in self else wanted, has_unknown_ids=True)
            student.name, student.is_enrolled = row.name, True
            # Moodle shows only the email address unless the site is set to show more.
            if any("@" not in each for each in row.ids):
                student.has_unknown_ids = False
            self.add(student, row.ids + _lesser_ids(gradebook, row), [gradebook.account(row)])
