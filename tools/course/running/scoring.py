"""From how the cells ended to marks, and to remarks that are safe to show.

A remark is made of fixed words and hints from the source. A student's code sees the hidden inputs, so
nothing that it prints or raises may be repeated.
"""

import builtins
from collections.abc import Sequence

from ..cell import TESTS, Cell
from ..storage.records import Part
from .runner import CRASH, TIMEOUT, Outcome

BORROWED = "Your answer calls a library routine that the rules leave for you to write."
UNFINISHED = "It needs an answer that did not run to its end."
WRONG_ID = "The id in the notebook is not yours, so this finding does not count."


def _failure(outcome: Outcome) -> str:
    if outcome.error == TIMEOUT:
        return "It did not finish in the time allowed."
    if outcome.error == CRASH:
        return "It made Python crash."
    if outcome.error == "NotImplementedError":
        return "Not attempted, or it needs a part that was not."
    if outcome.error == "AssertionError" and outcome.stage == "visible":
        return "The visible test fails."
    if outcome.error == "AssertionError" and outcome.stage == "hidden":
        return "The visible test passes, but a hidden one does not."
    where = " in a hidden test" if outcome.stage == "hidden" else ""
    return f"It stopped with {outcome.error if hasattr(builtins, outcome.error) else 'an error'}{where}."


def hint(test: Cell, outcome: Outcome) -> str:
    if outcome.error in ("", "NotImplementedError"):
        return ""
    is_visible_assertion = (outcome.error, outcome.stage) == ("AssertionError", "visible")
    return (test.assertion_message(outcome.line) if is_visible_assertion else "") or test.hint(outcome.line)


def score(cells: Sequence[Cell], outcomes: Sequence[Outcome], own_id: bool = True) -> list[Part]:
    """A score for each test, and one without points for each answer cell that failed."""
    ran = list(zip(cells, outcomes, strict=True))
    # A finding is a number and not a function, so it is its answer cell that shows where it came from.
    tainted = {cell.problem for cell, outcome in ran if cell.kind == "answer" and outcome.borrowed}
    unfinished = {cell.problem for cell, outcome in ran if cell.kind == "answer" and outcome.error}
    scores = []
    for cell, outcome in ran:
        remark = _failure(outcome) if outcome.error else ""
        if cell.kind in TESTS:
            if advice := hint(cell, outcome):
                remark += f"\nHint: {advice}"
            if outcome.error == "NameError" and cell.problem in unfinished:
                remark = UNFINISHED
            if outcome.borrowed or (cell.kind == "finding" and cell.problem in tainted):
                remark = BORROWED
            if cell.kind == "finding" and not own_id:
                remark = WRONG_ID
            scores.append(Part.of(cell, 0 if remark else cell.points, remark))
        elif cell.kind == "answer" and remark:
            scores.append(Part.of(cell, 0, remark))
    return scores
