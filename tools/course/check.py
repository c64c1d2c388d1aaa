"""Whether an assignment marks as it should: the model, a blank, wrong answers and borrowed ones."""

import re
from collections.abc import Iterator
from dataclasses import replace

from . import CourseError
from .assignment import Assignment, Variant
from .cell import HIDDEN_TESTS, SOLUTION, TESTS, Cell
from .release import student_cells
from .running import true_numbers
from .running.runner import Outcome, run
from .running.scoring import BORROWED, hint, score

TIMEOUT = 120
# A wrong answer that ends in one of these shows nothing about the tests.
TYPOS = ("NameError", "SyntaxError", "IndentationError", "AttributeError", "UnboundLocalError")
RELATIVE_LINK = re.compile(r"\]\((?!https?://)[^)\s]*[.#/][^)\s]*\)")

Line = tuple[bool, str]  # whether all is well, and what was seen


def _graded(assignment: Assignment) -> list[Cell]:
    return assignment.of_kind("given", "hidden", "answer", *TESTS)


def _marks(cells: list[Cell], outcomes: list[Outcome]) -> tuple[float, float]:
    return sum(each.points for each in score(cells, outcomes)), sum(cell.points for cell in cells)


def _faults(cells: list[Cell], outcomes: list[Outcome]) -> str:
    """What went wrong first, since later faults mostly follow from it."""
    for cell, outcome in zip(cells, outcomes, strict=True):
        if outcome.borrowed:
            return f"; {cell} calls {outcome.borrowed}, which marking.toml does not allow"
        if outcome.error:
            return f"; {cell} {outcome.stage}: {outcome.error}: {outcome.message}"
    return ""


def _model(student_id: str, cells: list[Cell], outcomes: list[Outcome]) -> Line:
    (got, most), faults = _marks(cells, outcomes), _faults(cells, outcomes)
    seconds = sum(outcome.seconds for outcome in outcomes)
    return not faults, f"model as {student_id}: {got}/{most} in {seconds:.1f} s{faults}"


def _changed(assignment: Assignment, variant: Variant) -> list[Cell]:
    """The answers and tests of one problem, with one answer changed."""
    target = next((cell for cell in assignment.of_kind("answer") if cell.label == variant.answer), None)
    if target is None or (variant.old and target.source.count(variant.old) != 1):
        raise CourseError(
            f"{assignment.name}: for the entry {variant.why!r} of marking.toml, "
            f"Answer {variant.answer} must exist and hold {variant.old!r} exactly once"
        )
    source = (
        target.source.replace(variant.old, variant.new) if variant.old else f"{target.source}\n{variant.new}"
    )
    cells = [cell for cell in assignment.of_kind("answer", *TESTS) if cell.problem == target.problem]
    return [replace(cell, source=source) if cell is target else cell for cell in cells]


def form(assignment: Assignment) -> Iterator[Line]:
    covered = {_changed(assignment, variant)[0].problem for variant in assignment.wrong}
    for problem in sorted({cell.problem for cell in assignment.of_kind(*TESTS)}):
        if problem not in covered:
            yield False, f"problem {problem} has no wrong answer in marking.toml"
        if sum(cell.problem == problem for cell in assignment.of_kind(*TESTS)) < 2:
            yield False, f"problem {problem} needs two tests or more, for partial credit"
    if not (assignment.borrowed and assignment.of_kind("finding") and assignment.of_kind("written")):
        yield False, "it needs a finding, a written part, and a borrowed answer in marking.toml"
    for cell in assignment.of_kind("text", "written"):
        if link := RELATIVE_LINK.search(re.sub(r"\$\$?[^$]+\$\$?|`[^`]+`", "", cell.source)):
            yield False, f"in the cell that starts {cell.source[:30]!r}, {link[0]} must be a full web address"


def variants(assignment: Assignment, student_id: str) -> Iterator[Line]:
    """The model, and after it in the same process each variant's own problem, which is cheap."""
    model = _graded(assignment)
    trials = [(variant, _changed(assignment, variant)) for variant in assignment.wrong + assignment.borrowed]
    # The last problem goes first, so that what each builds on is still right.
    trials.sort(key=lambda trial: -trial[1][0].problem)
    outcomes = iter(run(assignment, model + [c for _, cells in trials for c in cells], student_id, TIMEOUT))
    yield _model(student_id, model, [next(outcomes) for _ in model])
    for variant, cells in trials:
        ended = [next(outcomes) for _ in cells]
        got, most = _marks(cells, ended)
        seen = (
            f"answer {variant.answer}, {variant.why}: {got}/{most} in {sum(o.seconds for o in ended):.1f} s"
        )
        if variant in assignment.borrowed:
            caught = all(each.text == BORROWED for each in score(cells, ended))
            yield caught, f"borrowed {seen}" + ("" if caught else "; every test must see the library called")
        else:
            caught = got < most and not any(o.error in TYPOS or o.borrowed for o in ended)
            hints = [(cell, hint(cell, outcome)) for cell, outcome in zip(cells, ended, strict=True)]
            told = "".join(f"\n          {cell} hints: {advice}" for cell, advice in hints if advice)
            yield caught, f"wrong {seen}" + (told if caught else _faults(cells, ended))


def model(assignment: Assignment, student_id: str) -> Line:
    cells = _graded(assignment)
    return _model(student_id, cells, run(assignment, cells, student_id, TIMEOUT))


def blank(assignment: Assignment) -> Line:
    def stub(match: re.Match[str]) -> str:
        return match[0].partition("#")[0] + "raise NotImplementedError()"

    cells = [replace(cell, source=SOLUTION.sub(stub, cell.source)) for cell in _graded(assignment)]
    got, most = _marks(cells, run(assignment, cells, "blank", TIMEOUT))
    return got == 0, f"blank: {got}/{most}"


def as_notebook(assignment: Assignment) -> Line:
    """As a student runs it: one namespace, with the figures, nothing hidden, and an id without quotes."""
    code = [cell for cell in student_cells(assignment) if cell.kind not in ("text", "written", "id")]
    cells = [Cell("id", "1", "student_id = 12345"), *code]
    plain = [Cell("own", "", HIDDEN_TESTS.sub("", cell.source)) for cell in cells]
    outcomes = run(assignment, plain, "", TIMEOUT)
    faults, seconds = _faults(cells, outcomes), sum(outcome.seconds for outcome in outcomes)
    return not faults, f"as a plain notebook, with {cells[0].source}: {seconds:.1f} s{faults}"


def numbers(assignment: Assignment, student_id: str) -> Iterator[Line]:
    """What the marker will see beside each written answer."""
    cells = true_numbers.cells(assignment)
    for cell, outcome in zip(cells, run(assignment, cells, student_id, TIMEOUT), strict=True):
        if cell.kind == "value" and (outcome.message or cell.label in assignment.numbers):
            value = f"{outcome.error} {outcome.message}".strip() or "too long, or not made of numbers"
            yield (
                bool(outcome.message) and not outcome.error,
                f"beside Written {cell.label}, {cell.title}: {value}",
            )


def check(assignment: Assignment, ids: int) -> Iterator[Line]:
    yield from form(assignment)
    yield from variants(assignment, "ada")
    for number in range(1, ids):
        yield model(assignment, f"{number:03}")
    yield blank(assignment)
    yield as_notebook(assignment)
    yield from numbers(assignment, "ada")
