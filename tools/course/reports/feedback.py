"""What a student is told: each part's mark, the hints for failed tests, and the lecturer's comments."""

from ..cell import tidy_number
from ..storage.by_hand import Result
from ..storage.records import Attempt


def notes(attempt: Attempt) -> list[str]:
    """What was wrong with the handing in."""
    found = list(attempt.delivery.notes)
    if not attempt.is_own_id:
        said = (
            f'gives the id "{attempt.typed_id}", which is not this student\'s'
            if attempt.typed_id
            else "gives no id"
        )
        found.append(f"The notebook {said}. Each id has its own problem, so the findings earn no marks.")
    if attempt.timed_out:
        found.append(f"A cell was stopped after {attempt.timed_out:g} seconds.")
    return list(dict.fromkeys(found))


def feedback(result: Result) -> str:
    so_far = ", so far: some written answers are not marked yet" if result.waiting else ""
    title = f"{result.record.assignment}, for {result.record.student}"
    blocks = [f"{title}\nTotal: {result.total} of {result.out_of}{so_far}", *notes(result.attempt)]
    items = []
    for part in result.attempt.tests:
        heading = f"{part.name}, {part.title}: {part.points} of {part.out_of}" if part.out_of else part.name
        items.append((part.problem, heading, part.text))
    for hand in result.written:
        part = hand.part
        mark = "not marked yet, out" if hand.is_waiting else tidy_number(hand.mark or 0)
        comment = hand.comment or ("" if part.text or hand.mark else "Not attempted.")
        items.append((part.problem, f"{part.name}, {part.title}: {mark} of {part.out_of}", comment))
    if (hand := result.adjustment).mark or hand.comment:
        items.append((0, f"From your lecturer{f': {hand.mark:+g}' if hand.mark else ''}", hand.comment))
    for problem in sorted({item[0] for item in items}):
        lines = (f"{heading}\n{text}".strip() for number, heading, text in items if number == problem)
        blocks.append("\n".join(line.replace("\n", "\n    ") for line in lines))
    return "\n\n".join(blocks) + "\n"
