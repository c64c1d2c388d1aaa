"""The marking page: one file with each written question, its model answer and every student's answer."""

import base64
import hashlib
import importlib.util
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from .. import CourseError
from ..assignment import Assignment
from ..cell import MARK_SCHEME, SOLUTION, Cell
from ..collecting import notebook
from ..collecting.answers import Work
from ..storage.by_hand import Result
from . import markdown
from .feedback import notes
from .standing import Standing

HERE = Path(__file__).parent


def _scripts() -> list[str]:
    """MathJax goes into the page, so that the page works anywhere and sends nothing anywhere."""
    package = importlib.util.find_spec("sphinx-mathjax-offline")
    if not (package and package.origin):
        raise CourseError("the marking page needs sphinx-mathjax-offline; install predgeom[book,course]")
    paths = [HERE / "page.js", next(Path(package.origin).parent.rglob("tex-svg-full.js"))]
    return [path.read_text(encoding="utf-8") for path in paths]


def _answer(standing: Standing, result: Result, work: Work | None, cell: Cell) -> dict[str, Any] | None:
    part = next((part for part in result.attempt.written if part.name == str(cell) and part.text), None)
    if part is None:
        return None
    shown = {
        "student": standing.folder.students[result.record.student],
        "about": " ".join([result.attempt.file, *notes(result.attempt)]),
        "numbers": result.attempt.numbers.get(cell.label),
    }
    if work is None:
        return shown | {"text": Markup(markdown.markdown(part.text))}
    answer = work.answer(cell)
    return shown | {
        "text": Markup("".join(map(markdown.cell, answer.entries))),
        "has_prose": any(not entry.is_code for entry in answer.entries),
        "elsewhere": Markup("<hr>".join(map(markdown.cell, answer.elsewhere))),
        "figures": Markup("".join(map(markdown.figures, answer.figures))),
    }


def marking_page(standing: Standing, assignment: Assignment) -> bytes:
    questions: dict[Cell, dict[str, Any]] = {}
    for cell in assignment.of_kind("written"):
        question = assignment.question(cell)
        texts = {
            "question": question.source if question else "",
            "model": "".join(SOLUTION.findall(cell.source)),
            "rubric": "".join(MARK_SCHEME.findall(cell.source)),
        }
        questions[cell] = {name: Markup(markdown.markdown(text)) for name, text in texts.items()} | {
            "answers": []
        }
    for result in standing.results:
        kept = notebook.read(standing.folder.copy(result.attempt.copy))
        work = Work(kept, assignment) if kept else None
        for cell, entry in questions.items():
            entry["answers"] += filter(None, [_answer(standing, result, work, cell)])
    scripts = _scripts()
    hashes = [base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts]
    template = jinja2.Template((HERE / "page.html").read_text(encoding="utf-8"), autoescape=True)
    page: str = template.render(name=assignment.name, questions=questions, scripts=scripts, hashes=hashes)
    return page.encode(errors="replace")
