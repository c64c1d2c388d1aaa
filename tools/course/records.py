"""What is known about one student's assignment. It is stored, so that a submission is run only once."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from . import CourseError, files
from .cell import Cell
from .submission import same_id


@dataclass(frozen=True)
class Part:
    name: str  # such as "Test 2a"
    title: str
    problem: int
    out_of: int
    points: int = 0
    text: str = ""  # the remark on a test, or the student's written answer
    version: str = ""  # of the work that a hand mark would be for

    @classmethod
    def of(cls, cell: Cell, points: int = 0, text: str = "", version: str = "") -> "Part":
        return cls(str(cell), cell.title, cell.problem, cell.points, points, text, version)


@dataclass
class Record:
    student: str
    assignment: str
    file: str = ""  # empty if nothing could be marked
    version: str = ""  # of the whole notebook
    run: str = ""  # a digest of all that the tests' results depend on
    timed_out: float = 0  # the limit, if some cell met it
    borrowed: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    tests: list[Part] = field(default_factory=list)
    written: list[Part] = field(default_factory=list)


def save(record: Record, out: Path) -> None:
    path = out / "records" / record.assignment / f"{same_id(record.student)}.json"
    files.write(path, json.dumps(asdict(record), indent=1).encode())


def load_all(out: Path) -> dict[tuple[str, str], Record]:
    """By assignment and id."""
    records = {}
    for path in sorted(out.glob("records/*/*.json")):
        try:
            fields = json.loads(path.read_bytes())
            parts = {name: [Part(**part) for part in fields[name]] for name in ("tests", "written")}
            record = Record(**fields | parts)
        except (KeyError, TypeError, ValueError):
            raise CourseError(
                f"{path} is damaged; delete it, and that submission will be run again"
            ) from None
        records[record.assignment, same_id(record.student)] = record
    return records
