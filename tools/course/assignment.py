"""Load an assignment's source, a notebook and its marking.toml, and check the rules of authoring."""

import ast
import json
import re
import tomllib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import CourseError
from .cell import REGIONS, TESTS, Cell, read_header, tidy_number

REQUIRED_REGIONS = {
    "answer": ["SOLUTION"],
    "test": ["HIDDEN TESTS"],
    "finding": ["HIDDEN TESTS"],
    "written": ["SOLUTION", "MARK SCHEME"],
}
FIRST_LINES = {
    "SOLUTION": "'# Answer 2' or '**Written 2c (3 marks): Title**'",
    "HIDDEN TESTS": "'# Test 2a (1.5 marks): Title' or '# Finding 2b (1 mark): Title'",
    "MARK SCHEME": "'**Written 2c (3 marks): Title**'",
}


@dataclass(frozen=True)
class Variant:
    """A change to one answer cell: ``new`` replaces ``old``, or follows the cell if there is no ``old``."""

    answer: str
    why: str
    new: str
    old: str = ""


@dataclass(frozen=True)
class Assignment:
    name: str
    cells: tuple[Cell, ...]
    allow: tuple[str, ...]
    forbid: tuple[str, ...]
    wrong: tuple[Variant, ...]
    borrowed: tuple[Variant, ...]
    numbers: dict[str, dict[str, str]]  # for a written part's label, expressions by their descriptions

    def of_kind(self, *kinds: str) -> list[Cell]:
        return [cell for cell in self.cells if cell.kind in kinds]

    def points(self, *kinds: str) -> float:
        return tidy_number(sum(cell.points for cell in self.of_kind(*kinds)))

    def question(self, written: Cell) -> Cell | None:
        """The text that asks for a written part."""
        before = self.cells[: self.cells.index(written)]
        return before[-1] if before and before[-1].kind == "text" else None


def _check_regions(cell: Cell) -> None:
    """A mistyped line would otherwise hand a solution out as part of an ordinary cell."""
    rest = cell.source
    for pattern in REGIONS.values():
        rest = pattern.sub("", rest)
    if stray := re.search("(?im)^.*(begin|end) (solution|hidden test|mark scheme).*$", rest):
        raise ValueError(
            f"BEGIN and END lines come in pairs, in capitals, but {stray[0].strip()!r} has no pair"
        )
    for name, pattern in REGIONS.items():
        is_required = name in REQUIRED_REGIONS.get(cell.kind, [])
        if is_required and not pattern.search(cell.source):
            raise ValueError(f"{cell} needs the lines BEGIN {name} and END {name}")
        if not is_required and pattern.search(cell.source):
            raise ValueError(f"a cell with BEGIN {name} needs a first line such as {FIRST_LINES[name]}")


def _cell(source: str, is_code: bool) -> Cell:
    cell = read_header(source)
    if cell is None or (cell.kind == "written") == is_code:
        if cell and cell.problem and any(pattern.search(source) for pattern in REGIONS.values()):
            raise ValueError(f"{cell} must be a {'Markdown' if is_code else 'code'} cell")
        cell = Cell("given" if is_code else "text", "", source)
    _check_regions(cell)
    if cell.kind in (*TESTS, "written") and not (cell.points and cell.title):
        raise ValueError(f"its first line needs marks and a title, as in '{cell} (2 marks): Title'")
    if cell.kind in ("hidden", *TESTS):
        try:
            ast.parse(source)
        except SyntaxError as error:
            raise ValueError(f"it must be plain Python, but line {error.lineno} has: {error.msg}") from None
    return cell


def _cells(path: Path) -> tuple[Cell, ...]:
    cells: dict[str, Cell] = {}
    seen: Counter[str] = Counter()
    for number, raw in enumerate(json.loads(path.read_bytes())["cells"], 1):
        if not (source := "".join(raw["source"]).strip()):
            continue
        try:
            cell = _cell(source, raw["cell_type"] == "code")
            if not cell.problem:
                seen[cell.kind] += 1
                cell = Cell(cell.kind, str(seen[cell.kind]), source)
            if cell.name in cells or seen["id"] > 1:
                raise ValueError("each label may be used once, and an earlier cell has this one")
        except ValueError as error:
            raise ValueError(
                f"cell {number}, which starts {source.splitlines()[0][:50]!r}: {error}"
            ) from None
        cells[cell.name] = cell
    if not seen["id"]:
        raise ValueError("one code cell must start with '# Your id'")
    return tuple(cells.values())


def _variants(marking: dict[str, Any], kind: str) -> tuple[Variant, ...]:
    for number, entry in enumerate(marking.get(kind, []), 1):
        if set(entry) - {"old"} != {"answer", "why", "new"} or {*map(type, entry.values())} != {str}:
            raise ValueError(
                f"[[{kind}]] number {number} of marking.toml needs answer, why and new, and may have old; "
                "each is text in quotes"
            )
    return tuple(Variant(**entry) for entry in marking.get(kind, []))


def load(folder: Path) -> Assignment:
    try:
        try:
            marking = tomllib.loads((folder / "marking.toml").read_text(encoding="utf-8-sig"))
        except tomllib.TOMLDecodeError as error:
            raise ValueError(f"marking.toml: {error}") from None
        if unknown := marking.keys() - {"allow", "forbid", "wrong", "borrowed", "numbers"}:
            raise ValueError(f"marking.toml has no setting called {min(unknown)}")
        cells = _cells(folder / f"{folder.name}.ipynb")
        written = {cell.label for cell in cells if cell.kind == "written"}
        if unknown := set(marking.get("numbers", {})) - written:
            raise ValueError(f"[numbers.{min(unknown)}] in marking.toml must name a written part, such as 2c")
        return Assignment(
            folder.name,
            cells,
            tuple(marking.get("allow", [])),
            tuple(marking.get("forbid", [])),
            _variants(marking, "wrong"),
            _variants(marking, "borrowed"),
            marking.get("numbers", {}),
        )
    except (KeyError, OSError, TypeError, ValueError) as error:
        raise CourseError(f"{folder.name}: {error}") from error


def names(sources: Path) -> list[str]:
    return sorted(path.parent.name for path in sources.glob("*/marking.toml"))


def load_all(sources: Path, wanted: list[str]) -> list[Assignment]:
    """The assignments whose names start with one of ``wanted``, or all of them."""
    if not (known := names(sources)):
        raise CourseError(f"no assignments in {sources}; the public copy of the book leaves them out")
    for start in wanted:
        if not any(name.startswith(start) for name in known):
            raise CourseError(f"no assignment is called {start}; there are {', '.join(known)}")
    return [load(sources / name) for name in known if name.startswith(tuple(wanted) or "")]
