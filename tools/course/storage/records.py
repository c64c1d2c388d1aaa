"""What is known about one student's assignment. It is stored, so that a submission is run only once."""

from dataclasses import dataclass, field
from typing import Any

from ..cell import Cell


@dataclass(frozen=True)
class Part:
    name: str  # such as "Test 2a"
    title: str
    problem: int
    out_of: float
    points: float = 0
    text: str = ""  # the remark on a test, or the student's written answer
    version: str = ""  # of the work that a hand mark would be for

    @classmethod
    def of(cls, cell: Cell, points: float = 0, text: str = "", version: str = "") -> "Part":
        return cls(str(cell), cell.title, cell.problem, cell.points, points, text, version)


@dataclass(frozen=True)
class Delivery:
    """How a notebook was handed in."""

    system_name: str = ""  # what Canvas, Moodle or Blackboard called it
    time: str = ""
    is_late: bool = False
    notes: list[str] = field(default_factory=list)
    order: str = ""  # greater for a later attempt; empty if the system does not tell
    handed_in_with: str = ""  # another assignment, if the notebook came in the download of that one
    unusable: list[str] = field(default_factory=list)  # the student's files that could not be marked

    def is_before(self, other: "Delivery") -> bool:
        return "" < self.order < other.order


@dataclass(frozen=True)
class Attempt:
    """One notebook and what the tests made of it, or the lack of a notebook."""

    file: str = ""  # where it was found; empty if nothing could be marked
    copy: str = ""  # its name among the kept notebooks
    version: str = ""
    delivery: Delivery = field(default_factory=Delivery)
    typed_id: str = ""
    is_own_id: bool = True
    run: str = ""  # a digest of all that the tests' results depend on
    timed_out: float = 0  # the limit, if some cell met it
    borrowed: list[str] = field(default_factory=list)
    tests: list[Part] = field(default_factory=list)
    written: list[Part] = field(default_factory=list)
    held_because: str = ""
    numbers_run: str = ""  # a digest of all that the true numbers depend on
    numbers: dict[str, dict[str, str]] = field(default_factory=dict)  # by written label and description

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Attempt":
        parts: dict[str, Any] = {
            name: [Part(**part) for part in fields[name]] for name in ("tests", "written")
        }
        parts["delivery"] = Delivery(**fields["delivery"])
        return cls(**fields | parts)


@dataclass
class GradebookEntry:
    """What is known about a student's cell in the gradebook, so that an upload undoes no edit made there."""

    offered: list[float] = field(default_factory=list)  # the marks that our uploads have held
    before_upload: float | str | None = None
    protected: float | str | None = None  # entered by hand; an older export does not make us forget it
    replaceable: float | str | None = None  # by the lecturer's decision


@dataclass
class Record:
    student: str
    assignment: str
    counted: Attempt
    arrived: list[Attempt] = field(default_factory=list)  # not yet run, as after an interruption
    held: list[Attempt] = field(default_factory=list)  # until the lecturer accepts or rejects them
    replaced: list[str] = field(default_factory=list)  # versions that used to count
    rejected: list[str] = field(default_factory=list)
    adjustment_version: str = ""  # part of the key of the adjustment's row, which never changes
    reported_total: float | None = None
    reported_version: str = ""
    gradebook: GradebookEntry = field(default_factory=GradebookEntry)

    @property
    def has_new_notebook(self) -> bool:
        """Since the last report."""
        return self.counted.version != self.reported_version

    def count(self, attempt: Attempt) -> None:
        self.replaced += [self.counted.version] if self.counted.version else []
        self.counted = attempt

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Record":
        if "counted" not in fields:
            fields = _from_version_1(**fields)
        parts: dict[str, Any] = {
            name: [Attempt.from_json(each) for each in fields.get(name, [])] for name in ("arrived", "held")
        }
        parts["counted"] = Attempt.from_json(fields["counted"])
        parts["gradebook"] = GradebookEntry(**fields.get("gradebook", {}))
        return cls(**fields | parts)


def _from_version_1(student: str, assignment: str, notes: list[str], **attempt: Any) -> dict[str, Any]:
    """Version 1 had one attempt, and keyed the adjustment by the version of its notebook."""
    counted = attempt | {"delivery": {"notes": notes}}
    return {
        "student": student,
        "assignment": assignment,
        "counted": counted,
        "adjustment_version": attempt["version"],
        "reported_version": attempt["version"],
    }
