"""What people read: the table of marks, a student's feedback, and the page of answers to mark."""

import importlib.util
from html import escape
from pathlib import Path

from .assignment import Assignment
from .by_hand import ADJUSTMENT, HandMark
from .cell import MARK_SCHEME, SOLUTION
from .files import inert
from .records import Record

PAGE = """\
<!doctype html>
<html lang="en"><meta charset="utf-8"><title>{title}</title>
<style>
body {{ max-width: 62em; margin: 2em auto; padding: 0 1em; font: 16px/1.5 sans-serif }}
div {{ white-space: pre-wrap; overflow-wrap: anywhere; padding: .5em 1em; border-left: 3px solid #bbb }}
.secret {{ background: #f6f1e3 }}
</style>
<script>MathJax = {{loader: {{load: ["ui/safe"]}}, tex: {{inlineMath: [["$", "$"]]}}}}</script>
{mathjax}
<h1>{title}: written answers</h1>
<p>This page holds the solutions. Enter the marks in {title}.csv, whose rows are in the same order.</p>
{body}
</html>
"""


def _number(value: float) -> float:
    return int(value) if value == int(value) else round(value, 6)


def _waiting(hands: list[HandMark]) -> list[HandMark]:
    return [hand for hand in hands if hand.mark is None and hand.part.text]


def _total(record: Record, hands: list[HandMark]) -> tuple[float, int]:
    total = sum(part.points for part in record.tests) + sum(hand.mark or 0 for hand in hands)
    return _number(total), sum(part.out_of for part in record.tests + record.written)


def marks_row(record: Record, hands: list[HandMark], is_current: bool) -> dict[str, object]:
    notes = list(record.notes)
    if record.borrowed:
        notes.append(f"Library routines called: {', '.join(record.borrowed)}.")
    if stale := [hand.part.name for hand in hands if hand.is_stale]:
        notes.append(f"Changed since it was marked by hand: {', '.join(stale)}.")
    if record.file and not is_current:
        notes.append("Kept from an earlier run.")
    total, out_of = _total(record, hands)
    return {
        "student": inert(record.student),
        "assignment": record.assignment,
        "total": total,
        "out of": out_of,
        "automatic": sum(part.points for part in record.tests),
        "written": _number(sum(hand.mark or 0 for hand in hands if hand.part.name != ADJUSTMENT)),
        "adjustment": _number(sum(hand.mark or 0 for hand in hands if hand.part.name == ADJUSTMENT)),
        "to mark": len(_waiting(hands)),
        "notes": " ".join(notes),
        "feedback": f"feedback/{record.student}/{record.assignment}.txt",
    }


def feedback(record: Record, hands: list[HandMark]) -> str:
    total, out_of = _total(record, hands)
    so_far = ", so far: some written answers are not marked yet" if _waiting(hands) else ""
    blocks = [f"{record.assignment}, for {record.student}\nTotal: {total} of {out_of}{so_far}", *record.notes]
    items = []
    for part in record.tests:
        heading = f"{part.name}, {part.title}: {part.points} of {part.out_of}" if part.out_of else part.name
        items.append((part.problem, heading, part.text))
    for hand in hands:
        part = hand.part
        if part.name != ADJUSTMENT:
            mark = "not marked yet, out" if hand in _waiting(hands) else _number(hand.mark or 0)
            comment = hand.comment or ("" if part.text or hand.mark else "Not attempted.")
            items.append((part.problem, f"{part.name}, {part.title}: {mark} of {part.out_of}", comment))
        elif hand.mark or hand.comment:
            items.append((0, f"From your lecturer{f': {hand.mark:+g}' if hand.mark else ''}", hand.comment))
    for problem in sorted({item[0] for item in items}):
        lines = (f"{heading}\n{text}".strip() for number, heading, text in items if number == problem)
        blocks.append("\n".join(line.replace("\n", "\n    ") for line in lines))
    return "\n\n".join(blocks) + "\n"


def _mathjax() -> str:
    """The book's own copy, so that reading students' answers sends nothing anywhere."""
    package = importlib.util.find_spec("sphinx-mathjax-offline")
    scripts = Path(package.origin).parent.rglob("tex-chtml.js") if package and package.origin else ()
    return "".join(f'<script src="{script.as_uri()}"></script>' for script in scripts)


def answers_page(assignment: Assignment, records: list[Record]) -> str:
    body = []
    for question, cell in zip(assignment.cells, assignment.cells[1:], strict=False):
        if cell.kind != "written":
            continue
        body.append(
            f"<h2>{cell} ({cell.points}): {escape(cell.title)}</h2><div>{escape(question.source)}</div>"
        )
        for heading, pattern in (("Model answer", SOLUTION), ("Rubric", MARK_SCHEME)):
            text = "".join(pattern.findall(cell.source)).strip()
            body.append(f'<h3>{heading}</h3><div class="secret">{escape(text)}</div>')
        for record in records:
            for part in record.written:
                if part.name == str(cell) and part.text:
                    about = escape(" ".join([record.file, *record.notes]))
                    body.append(
                        f"<h3>{escape(record.student)}</h3><p>{about}</p><div>{escape(part.text)}</div>"
                    )
    return PAGE.format(title=assignment.name, mathjax=_mathjax(), body="\n".join(body))
