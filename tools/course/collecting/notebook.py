"""Read a student's notebook, and recognise which assignment it is."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from ..assignment import Assignment
from ..release import ID_AS_TEXT
from ..text import digest, printable

TYPED_ID = re.compile(
    r"""^student_id\s*(?::\s*\w+\s*)?=\s*(?:str)?\(?\s*(?:[fr]?("{3}|["'])(.*?)\1|(\d+))""", re.MULTILINE
)


class Entry(NamedTuple):
    """One cell, as the student saved it."""

    is_code: bool
    source: str
    name: str  # what its metadata says that it is
    attachments: Any  # these two are JSON that nothing has checked
    outputs: Any


@dataclass(frozen=True)
class Notebook:
    entries: tuple[Entry, ...]
    assignment: str  # what its metadata says that it is

    @cached_property
    def typed_id(self) -> str:
        ids = [
            m[2] or m[3] for entry in self.entries if entry.is_code for m in TYPED_ID.finditer(entry.source)
        ]
        return printable(next((each for each in reversed(ids) if each), "").strip())

    @cached_property
    def gaps(self) -> int:
        return sum(
            len(re.findall("raise NotImplemented|YOUR ANSWER HERE", entry.source)) for entry in self.entries
        )

    @cached_property
    def text_version(self) -> str:
        return digest([entry.source for entry in self.entries if entry.source])

    @cached_property
    def version(self) -> str:
        """It changes with what the student wrote or pasted, and not with the outputs."""
        pictures = [entry.attachments for entry in self.entries if entry.attachments]
        return digest(self.text_version, pictures) if pictures else self.text_version


def read(data: bytes) -> Notebook | None:
    """As plain JSON: a notebook that some editor has left invalid should still be marked."""
    try:
        raw = json.loads(data)
        entries = []
        for cell in raw["cells"]:
            source = "".join(cell.get("source", "")).encode(errors="replace").decode().replace("\r\n", "\n")
            name = ((cell.get("metadata") or {}).get("nbgrader") or {}).get("grade_id") or cell.get("id")
            source = source.removeprefix(ID_AS_TEXT).strip()
            is_code = cell.get("cell_type") == "code"
            entries.append(Entry(is_code, source, str(name), cell.get("attachments"), cell.get("outputs")))
        return Notebook(
            tuple(entries), str((raw.get("metadata") or {}).get("predgeom", {}).get("assignment"))
        )
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        return None


def recognise(notebook: Notebook, assignments: list[Assignment]) -> Assignment | None:
    """By the text that it shares with an assignment, or failing that by its metadata."""
    sources = {entry.source for entry in notebook.entries}

    def likeness(assignment: Assignment) -> int:
        shared = sum(cell.source in sources for cell in assignment.of_kind("text", "given"))
        return shared + 2 * (notebook.assignment == assignment.name)

    best = max(assignments, key=likeness)
    return best if likeness(best) >= 2 else None
