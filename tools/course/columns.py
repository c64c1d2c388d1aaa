"""Find the gradebook's column for each assignment."""

import re
from collections import Counter, defaultdict

from . import CourseError
from .assignment import Assignment
from .collecting.file_names import MOODLE, parse
from .collecting.gradebook import Column, Gradebook
from .collecting.paths import Item
from .storage.folder import MarksFolder
from .text import letters

NUMBERED = re.compile(
    r"(?i)\b(?:assignment|homework|hw|problem set|pset|coursework)[\s#_.-]*(\d+)(?![.,]?\d)"
)


def linked(folder: MarksFolder, assignment: str) -> tuple[Gradebook, Column] | None:
    if assignment not in folder.settings.columns:
        return None
    copy, column_id = folder.settings.columns[assignment]
    gradebook = folder.gradebook(copy)
    return gradebook, next(column for column in gradebook.columns if column.id == column_id)


def describe(columns: list[Column]) -> str:
    return ", ".join(f"{column.title!r} ({column.id})" for column in columns) or "none"


def _by_title(assignment: Assignment, columns: list[Column], titles: set[str]) -> list[Column]:
    """The columns that have a title from the files' names, or else the assignment's name or title."""
    heading = re.match(r"# (?:Assignment \d+\.)?(.+)", assignment.cells[0].source)
    names = {letters(assignment.name).lstrip("0123456789"), letters(heading[1]) if heading else ""} - {""}
    return [column for column in columns if letters(column.title) in titles] or [
        column for column in columns if any(name in letters(column.title) for name in names)
    ]


def _by_number(name: str, gradebook: Gradebook, links: dict[str, list[str]]) -> list[Column]:
    """Only while the course numbers as the book does: if it skips one, "HW 3" is another assignment."""

    def number_of(assignment: str) -> int:
        return int(match[0]) if (match := re.match(r"\d+", assignment)) else -1

    numbers = {each: int(match[1]) for each in gradebook.columns if (match := NUMBERED.search(each.title))}
    taken = {column_id: number_of(other) for other, (_, column_id) in links.items()}
    if any(number < number_of(name) and taken.get(each.id) != number for each, number in numbers.items()):
        return []
    return [each for each, number in numbers.items() if number == number_of(name) and each.id not in taken]


def _main_assignment(folder: MarksFolder, items: list[Item]) -> str:
    counts = Counter(item.assignment for item in items if item.student and item.assignment)
    return max(counts, key=lambda name: (counts[name], name not in folder.settings.columns, name), default="")


def _link_worksheet(folder: MarksFolder, items: list[Item]) -> None:
    """A worksheet belongs to the assignment whose files or earlier worksheet have its numbers."""
    roster, links = folder.settings.roster, folder.settings.columns

    def accounts(copy: str) -> set[str]:
        worksheet = folder.gradebook(copy)
        return set(map(worksheet.account, worksheet.rows))

    def authors(copy: str) -> Counter[str]:
        """For each assignment, how many students have handed it in under this worksheet's numbers."""
        own = accounts(copy)
        found = {
            (item.assignment, item.student.id)
            for item in items
            if item.student and item.assignment
            if (item.origin.account in own if item.origin else copy == roster)
        }
        for record in folder.records.values():
            if (origin := parse(record.counted.delivery.system_name)) and origin.account in own:
                found.add((record.assignment, record.student))
        return Counter(assignment for assignment, _ in found)

    earlier = [name for name, (copy, _) in links.items() if accounts(copy) & accounts(roster)]
    counts = authors(roster)
    # A stray copy of one assignment, handed in for another, does not take it from its own worksheet.
    candidates = earlier + [
        name for name, count in counts.items() if name not in links or count > authors(links[name][0])[name]
    ]
    if candidates:
        for name in earlier:
            del links[name]
        links[max(candidates, key=lambda name: (counts[name], name in earlier, name))] = [roster, ""]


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
    by_title: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        if item.origin and item.origin.title:
            by_title[letters(item.origin.title)].append(item)
    if chosen:
        _link_chosen(folder, gradebook, chosen, main or (unlinked[0].name if len(unlinked) == 1 else ""))
    for assignment in (each for each in unlinked if each.name not in links):
        free = [column for column in gradebook.columns if [roster, column.id] not in links.values()]
        # A stray copy of one assignment has the title of another in its name.
        titles = {
            title for title, own in by_title.items() if _main_assignment(folder, own) == assignment.name
        }
        found = _by_title(assignment, free, titles) or _by_number(assignment.name, gradebook, links)
        # A gradebook that came with the download must have a column for it.
        if not found and is_new and len(gradebook.columns) == 1 and main in (assignment.name, ""):
            found = free if main or len(unlinked) == 1 else []
        if len(found) == 1:
            links[assignment.name] = [roster, found[0].id]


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
