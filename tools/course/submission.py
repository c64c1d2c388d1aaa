"""Read a student's notebook, and lay what the student wrote into the assignment's own cells."""

import hashlib
import json
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from .assignment import Assignment
from .cell import TESTS, Cell, read_header

CLAIM = re.compile(r"""^student_id\s*=\s*(?:(["'])(.*?)\1|(\d+))""", re.MULTILINE)


class Entry(NamedTuple):
    is_code: bool
    source: str
    name: str  # what its metadata says that it is


@dataclass(frozen=True)
class Notebook:
    entries: tuple[Entry, ...]
    assignment: str  # what its metadata says that it is

    @property
    def claimed_id(self) -> str:
        claims = [
            m[2] or m[3] for entry in self.entries if entry.is_code for m in CLAIM.finditer(entry.source)
        ]
        return next((claim for claim in reversed(claims) if claim), "").strip()

    @property
    def gaps(self) -> int:
        return sum(
            len(re.findall("raise NotImplemented|YOUR ANSWER HERE", entry.source)) for entry in self.entries
        )


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


def same_id(student_id: str) -> str:
    """The form in which ids are compared. It is what the notebooks take their seed from."""
    return unicodedata.normalize("NFC", student_id).strip().casefold()


def read(path: Path) -> Notebook | None:
    """As plain JSON: a notebook that some editor has left invalid should still be marked."""
    try:
        raw = json.loads(path.read_bytes())
        entries = []
        for cell in raw["cells"]:
            source = "".join(cell.get("source", "")).encode(errors="replace").decode().replace("\r\n", "\n")
            name = ((cell.get("metadata") or {}).get("nbgrader") or {}).get("grade_id") or cell.get("id")
            entries.append(Entry(cell.get("cell_type") == "code", source.strip(), str(name)))
        return Notebook(
            tuple(entries), str((raw.get("metadata") or {}).get("predgeom", {}).get("assignment"))
        )
    except (AttributeError, KeyError, OSError, RecursionError, TypeError, ValueError):
        return None


def recognise(notebook: Notebook, assignments: list[Assignment]) -> Assignment | None:
    """By the text that it shares with an assignment, or failing that by its metadata."""
    sources = {entry.source for entry in notebook.entries}

    def likeness(assignment: Assignment) -> int:
        shared = sum(cell.source in sources for cell in assignment.of_kind("text", "given"))
        return shared + 2 * (notebook.assignment == assignment.name)

    best = max(assignments, key=likeness)
    return best if likeness(best) >= 2 else None


@dataclass(frozen=True)
class Work:
    cells: list[Cell]  # to run, in order
    written: dict[str, str]  # by the name of the cell


def _sort(
    notebook: Notebook, assignment: Assignment
) -> tuple[dict[str, list[Entry]], dict[str, list[Entry]]]:
    """For each of the assignment's cells, the student's versions of it, and the cells added after it."""
    names = {cell.name for cell in assignment.cells}
    by_text = {cell.source: cell.name for cell in assignment.cells}
    versions: dict[str, list[Entry]] = defaultdict(list)
    added: dict[str, list[Entry]] = defaultdict(list)
    last = ""
    for entry in notebook.entries:
        header = read_header(entry.source)
        name = header.name if header and header.problem else by_text.get(entry.source, "")
        if name not in names and entry.name not in versions:  # splitting a cell copies its metadata
            name = entry.name
        if name in names:
            versions[last := name].append(entry)
        else:
            added[last].append(entry)
    return versions, added


def _prose(entries: list[Entry]) -> str:
    text = "\n\n".join(entry.source for entry in entries)
    return re.sub(r"\A\*\*Written \d[^\n]*?\*\*|YOUR ANSWER HERE", "", text).strip()


def lay_out(notebook: Notebook, assignment: Assignment) -> Work:
    """The given cells and the tests always come from the source, whatever has been done to the copies."""
    versions, added = _sort(notebook, assignment)

    def own(entries: list[Entry]) -> list[Cell]:
        return [Cell("own", "", entry.source) for entry in entries if entry.is_code and entry.source]

    cells, written = own(added[""]), {}
    for cell in assignment.cells:
        theirs = versions[cell.name]
        if cell.kind in ("given", "hidden", *TESTS):
            cells.append(cell)
        if cell.kind in ("given", "id"):  # people add their imports here
            cells += own([entry for entry in theirs if entry.source != cell.source])
        elif cell.kind == "answer":
            cells += [replace(cell, source=entry.source) for entry in theirs if entry.is_code]
        elif cell.kind == "written":
            written[cell.name] = _prose(theirs + [entry for entry in added[cell.name] if not entry.is_code])
        cells += own(added[cell.name])
    return Work(cells, written)
