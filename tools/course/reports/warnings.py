"""What the lecturer must look at or decide. A line that starts with spaces gives the remedy."""

from collections.abc import Iterator

from .. import columns
from ..collecting.file_names import MOODLE
from ..collecting.paths import Item
from ..storage.by_hand import Result
from ..storage.folder import MarksFolder
from ..text import listed, same_id
from .standing import Standing
from .summary import command
from .upload import Upload


def _held(standing: Standing, result: Result, who: str) -> Iterator[str]:
    for attempt in result.record.held:
        new = Result(result.record, attempt, standing.sheet)
        to_mark = f", plus your marks for {new.waiting} of its written answers" if new.waiting else ""
        yield (
            f"{who}: {attempt.file} is held, because it {attempt.held_because}. "
            f"The total of {result.total} stands; it would give {new.total}{to_mark}."
        )
    if result.record.held:
        accept = command(standing.folder, "accept", standing.name, result.record.student)
        yield f"  To count it: {accept}   # or reject"


def _typed_id(standing: Standing, result: Result, who: str) -> Iterator[str]:
    typed, folder = result.attempt.typed_id, standing.folder
    if not result.attempt.is_own_id:
        cause = f"the id in the notebook is {typed!r}" if typed else "the notebook gives no id"
        yield f"{who}: the findings earn nothing, because {cause}."
        if typed and not folder.students.with_id(typed):
            yield f"  To allow it: {command(folder, 'add-id', result.record.student, typed)}"
        else:
            yield "  To give marks anyway, or to end this warning, fill in the student's Adjustment row."
    elif others := standing.same_typed_id(result):
        yield f"{who}: {listed(others)} typed the same id, {typed!r}. Look for copying."


def _unusual(standing: Standing, result: Result, who: str) -> Iterator[str]:
    delivery = result.attempt.delivery
    if delivery.handed_in_with and result.record.has_new_notebook:
        yield f"{who}: the marked notebook was handed in with {delivery.handed_in_with}, and may be late."
    if delivery.unusable and standing.is_closed and not result.adjustment.row.is_filled:
        yield f"{who}: gets 0, but handed in {listed(delivery.unusable)}, which cannot be marked."
    if result.total > result.out_of:
        yield f"{who}: the adjustment makes the total {result.total}, above the maximum of {result.out_of}."
    if any(hand.is_stale and hand.is_waiting for hand in result.written):
        yield f"{who}: an answer has changed since it was marked by hand; mark it again."
    if standing.upload and result.attempt.file and same_id(result.record.student) not in standing.rows:
        yield f"{who}: not in the gradebook, and so not in the upload."


def _gradebook(standing: Standing, upload: Upload) -> Iterator[str]:
    for result, existing, mark in upload.replaced:
        who = f"{standing.name}, {result.record.student}"
        yield f"{who}: the upload replaces {existing:g} in the gradebook with {mark:g}."
    for result, existing, mark in upload.kept:
        if result.attempt.file or result.total:
            who = f"{standing.name}, {result.record.student}"
            entered = repr(existing) if isinstance(existing, str) else f"{existing:g}"
            yield f"{who}: {entered} was entered in the gradebook, so the upload omits the mark {mark:g}."
            accept = command(standing.folder, "accept", standing.name, result.record.student)
            yield f"  To replace it: {accept}"


def _no_column(standing: Standing) -> Iterator[str]:
    gradebook = standing.folder.gradebook(standing.folder.settings.roster)
    yield f"{standing.name} has no upload, because its column in the gradebook is not known."
    if gradebook.system == MOODLE:
        yield "  Grade its download again, with its own worksheet as ROSTER."
    else:
        choices = columns.describe(gradebook.columns)
        yield f"  Grade its download again with a newer ROSTER, or with COLUMN set to one of: {choices}."


def assignment_warnings(standing: Standing) -> Iterator[str]:
    for result in standing.results:
        who = f"{standing.name}, {result.record.student}"
        yield from _held(standing, result, who)
        # An adjustment shows that the lecturer has dealt with it.
        if not result.adjustment.row.is_filled:
            yield from _typed_id(standing, result, who)
        yield from _unusual(standing, result, who)
    if count := sum(map(standing.lacks_copy, standing.results)):
        yield f"{standing.name}: {count} of its notebooks have no copy here, so they cannot be tested again."
        yield "  Grade their download once more."
    if standing.upload:
        yield from _gradebook(standing, standing.upload)
    elif standing.folder.settings.roster and any(each.total or each.waiting for each in standing.results):
        yield from _no_column(standing)


def file_warnings(folder: MarksFolder, items: list[Item]) -> Iterator[str]:
    unmatched = {
        "/".join(item.file.parts[item.depth :]) for item in items if item.notebook and not item.student
    }
    is_moodle = any(item.origin and item.origin.system == MOODLE for item in items)
    roster = "the latest worksheet of their own assignment" if is_moodle else "a newer gradebook"
    for name in sorted(unmatched):
        yield f"the notebook {name} is left out: its name matches no student."
    if unmatched and folder.settings.closed:
        yield "  Its author may be among those who get 0 for a closed assignment."
    if unmatched:
        yield (
            f"  Such notebooks wait in {folder.path / 'unmatched'}. "
            f"Grade with {roster} as ROSTER, or rename each there to ID.ipynb, or delete it."
        )
    with_notebooks = {item.student for item in items if item.notebook and item.student}
    for item in (item for item in items if not item.notebook and item.file.parts[-1]):
        if item.file.problem or item.file.parts[-1].endswith(".ipynb"):
            yield f"{item.file} is left out: {item.file.problem or 'it is unreadable, or not an assignment'}."
        elif item.student not in with_notebooks:
            yield f"{item.file} is left out: it is not a notebook."
