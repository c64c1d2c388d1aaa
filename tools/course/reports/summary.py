"""The text that ends a run: how the class did, which totals changed, and what to do next."""

import shlex
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from ..cell import tidy_number
from ..storage.by_hand import Result
from ..storage.folder import MarksFolder
from ..text import letters, listed
from .standing import Standing
from .upload import Upload

SHOWN_TESTS = 3
SHOWN_ABSENT = 10
SHORTEST_COMPARED_ANSWER = 20  # letters; two students may well write "I ran out of time"


def command(folder: MarksFolder, name: str, *words: str) -> str:
    """To paste into a shell. A student's text in it stays one word, and is not taken for an option."""
    out = [] if folder.path == Path("marks") else ["--out", str(folder.path)]
    end_of_options = ["--"] if any(word.startswith("-") for word in words) else []
    return f".venv/bin/python -m tools.course {shlex.join([name, *out, *end_of_options, *words])}"


def _spread(label: str, marks: list[float], out_of: float) -> str:
    quartiles = statistics.quantiles(marks, method="inclusive") if len(marks) > 1 else marks * 3
    lower, median, upper = (f"{value:.3g}" for value in quartiles)
    return (
        f"{label}, out of {out_of}: lowest {min(marks)}, lower quartile {lower}, median {median}, "
        f"upper quartile {upper}, highest {max(marks)}."
    )


def _same_answers(results: list[Result]) -> Iterator[str]:
    authors: dict[tuple[str, str], list[str]] = defaultdict(list)
    for result in results:
        for part in result.attempt.written:
            if len(text := letters(part.text)) >= SHORTEST_COMPARED_ANSWER:
                authors[part.name, text].append(result.record.student)
    parts: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for (name, _), students in authors.items():
        if len(students) > 1:
            parts[tuple(students)].append(name)
    for group, names in parts.items():
        yield f"The same answer to {', '.join(names)}: {', '.join(group)}."


def _class(standing: Standing, present: list[Result]) -> Iterator[str]:
    if any(result.waiting for result in present):
        out_of = tidy_number(sum(part.out_of for part in present[0].attempt.tests))
        yield _spread("Tests", [result.automatic for result in present], out_of)
    else:
        yield _spread("Totals", [result.total for result in present], present[0].out_of)
    tests = (part for result in present for part in result.attempt.tests if part.points < part.out_of)
    if failed := Counter(f"{part.name}, {part.title}" for part in tests).most_common(SHOWN_TESTS):
        yield f"Most often failed: {'; '.join(f'{name} ({count})' for name, count in failed)}."
    yield from _same_answers(present)
    delays = {result.record.student: delay for result in present if (delay := standing.lateness(result))}
    if late := [student if delay == "late" else f"{student} ({delay})" for student, delay in delays.items()]:
        yield f"Late or extended, with no penalty unless you give one: {', '.join(late)}."
    if absent := [result.record.student for result in standing.results if not result.attempt.file]:
        yield f"Nothing to mark: {listed(absent, SHOWN_ABSENT)}."


def _upload(standing: Standing, upload: Upload) -> Iterator[str]:
    if upload.marks:
        path, out_of = standing.folder.path / "upload" / standing.name, standing.results[0].out_of
        maximum = upload.column.out_of
        scale = (
            f"scaled from {out_of} to {maximum:g}" if maximum and maximum != out_of else f"out of {out_of}"
        )
        yield (
            f"Upload {path}.csv to {upload.gradebook.system}: {len(upload.marks)} of {len(standing.results)} "
            f"totals, for the column {upload.column.title!r}, {scale}."
        )
        if upload.feedback_files():
            yield f"Their feedback is in {path}-feedback.zip."
    if any(not (result.waiting or result.is_final(standing.is_closed)) for result in standing.results):
        close = command(standing.folder, "close", standing.name)
        yield f"After the deadline, to upload 0 for those with no marks: {close}"


def overview(standing: Standing) -> list[str]:
    present = [result for result in standing.results if result.attempt.file]
    lines = list(_class(standing, present)) if present else []
    if waiting := sum(result.waiting for result in present):
        sheet, page = standing.sheet.path, standing.sheet.path.with_suffix(".html")
        lines.append(f"Written answers to mark: {waiting}. Read {page}, and fill in {sheet}.")
    lines += _upload(standing, standing.upload) if standing.upload else []
    state = ", closed" if standing.is_closed else ""
    title = f"{standing.name}{state}: {len(present)} of {len(standing.results)} students handed in."
    return [title, *(f"  {line}" for line in lines)]


def changes(standing: Standing) -> Iterator[str]:
    for result in standing.results:
        record = result.record
        is_replaced = record.has_new_notebook and bool(record.replaced)
        if record.reported_total is not None and (record.reported_total != result.total or is_replaced):
            cause = ", by a new notebook" if is_replaced else ""
            yield f"{standing.name}, {record.student}: {record.reported_total} -> {result.total}{cause}"
