"""Find the gradebook's column for each assignment."""

import re
from collections import Counter

from . import CourseError
from .assignment import Assignment
from .collecting.file_names import MOODLE, parse
from .collecting.gradebook import Column, Gradebook
from .collecting.paths import Item
from .storage.folder import MarksFolder
from .text import letters

NUMBERED = r"(?i)\b(?:assignment|homework|hw|problem set|pset|coursework)[\s#_.-]*0*{}(?![.,]?\d)"


def linked(folder: MarksFolder, assignment: str) -> tuple[Gradebook, Column] | None:
    if assignment not in folder.settings.columns:
        return None
    copy, column_id = folder.settings.columns[assignment]
    gradebook = folder.gradebook(copy)
    return gradebook, next(column for column in gradebook.columns if column.id == column_id)


def describe(columns: list[Column]) -> str:
    return ", ".join(f"{column.title!r} ({column.id})" for column in columns) or "none"


def _by_title(assignment: Assignment, columns: list[Column], titles: set[str]) -> list[Column]:
    """The columns that have a title from the files' names, the assignment's name or title, or its number."""
    number, words = re.findall(r"(\d*)(.*)", assignment.name)[0]
    heading = re.match(r"# (?:Assignment \d+\.)?(.+)", assignment.cells[0].source)
    names = [letters(name) for name in (words, heading[1] if heading else "") if letters(name)]
    return (
        [column for column in columns if letters(column.title) in titles]
        or [column for column in columns if any(name in letters(column.title) for name in names)]
        or [column for column in columns if number and re.search(NUMBERED.format(int(number)), column.title)]
    )


def _main_assignment(folder: MarksFolder, items: list[Item]) -> str:
    counts = Counter(item.assignment for item in items if item.student and item.assignment)
    return max(counts, key=lambda name: (counts[name], name not in folder.settings.columns, name), default="")


def _link_worksheet(folder: MarksFolder, items: list[Item]) -> None:
    """A worksheet belongs to the assignment whose files or earlier worksheet have its numbers."""
    roster, links = folder.settings.roster, folder.settings.columns
    worksheet = folder.gradebook(roster)
    accounts = set(map(worksheet.account, worksheet.rows))
    own = [item for item in items if not item.origin or item.origin.account in accounts]
    name = _main_assignment(folder, own)
    for record in folder.records.values():
        if not name and (origin := parse(record.counted.delivery.system_name)) and origin.account in accounts:
            name = record.assignment
    for other, (copy, _) in links.items():
        earlier = folder.gradebook(copy)
        if not name and accounts & set(map(earlier.account, earlier.rows)):
            name = other
    if name:
        links[name] = [roster, ""]


def link(
    folder: MarksFolder, assignments: list[Assignment], items: list[Item], is_new: bool, chosen: str
) -> None:
    """Tie the assignments to columns of the latest gradebook. ``chosen`` is the lecturer's word for one."""
    if not (roster := folder.settings.roster):
        if chosen:
            raise CourseError("--column needs a gradebook; give it with --roster")
        return
    gradebook, links = folder.gradebook(roster), folder.settings.columns
    if gradebook.system == MOODLE:
        if is_new:
            _link_worksheet(folder, items)
        return
    for name, (_, column_id) in links.items():
        if any(column.id == column_id for column in gradebook.columns):
            links[name] = [roster, column_id]
    main = _main_assignment(folder, items)
    graded = {name for name, _ in folder.records} | {item.assignment for item in items if item.student}
    unlinked = [each for each in assignments if each.name in graded - links.keys()]
    if chosen:
        _link_chosen(folder, gradebook, chosen, main or (unlinked[0].name if len(unlinked) == 1 else ""))
    # The download's own assignment goes first, since a stray copy of another has the same title in its name.
    for assignment in sorted(unlinked, key=lambda each: each.name != main):
        free = [column for column in gradebook.columns if [roster, column.id] not in links.values()]
        titles = {
            letters(item.origin.title) for item in items if item.origin and item.assignment == assignment.name
        }
        found = _by_title(assignment, free, titles - {""})
        if (
            not found
            and len(gradebook.columns) == 1
            and is_new
            and (assignment.name == main or len(graded - {""}) == 1)
        ):
            found = free
        if len(found) == 1:
            links.setdefault(assignment.name, [roster, found[0].id])


def _link_chosen(folder: MarksFolder, gradebook: Gradebook, chosen: str, assignment: str) -> None:
    found = [
        column
        for column in gradebook.columns
        if letters(chosen) in map(letters, (column.id, column.title, gradebook.head[0][column.index]))
    ]
    if len(found) != 1:
        raise CourseError(f"{chosen!r} must name one column of the gradebook: {describe(gradebook.columns)}")
    if not assignment:
        raise CourseError("--column is for the assignment that is being graded; give its download too")
    link = [folder.settings.roster, found[0].id]
    others = {name: other for name, other in folder.settings.columns.items() if other != link}
    folder.settings.columns.clear()
    folder.settings.columns.update(others | {assignment: link})
