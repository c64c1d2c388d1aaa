"""Turn a download into marks: match the files to students, run what has changed, and write the reports."""

import os
import re
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from pathlib import Path

from . import CourseError, columns
from .assignment import Assignment
from .collecting import gradebook
from .collecting.download import read_download
from .collecting.matching import Matcher
from .collecting.paths import Item
from .collecting.submissions import choose, unusable_names
from .marking import Marker, absent
from .reports.write import write_reports
from .storage import files, sheet
from .storage.by_hand import Result
from .storage.folder import MarksFolder
from .storage.records import Record
from .text import same_id

MOST_DEFAULT_JOBS = 4  # each submission may take 2 GB


@dataclass(frozen=True)
class Options:
    """None leaves a setting as the marks folder remembers it."""

    roster: Path | None = None
    column: str = ""
    timeout: float | None = None
    id_pattern: str | None = None
    again: bool = False
    jobs: int | None = None


def _collect(
    folder: MarksFolder, download: Path | None, assignments: list[Assignment], options: Options
) -> list[Item]:
    """Match the files to students. Nothing is written unless the download and the roster agree."""
    if download and folder.path.resolve().is_relative_to(download.resolve()):
        raise CourseError(f"{folder.path} would be taken for a submission; put the marks outside {download}")
    found = read_download(download) if download else []
    if (unmatched := folder.path / "unmatched").is_dir():
        found += read_download(unmatched)
    roster = gradebook.read(options.roster) if options.roster else None
    is_same_class = bool(roster and folder.students.in_gradebook(roster))
    if roster:
        folder.students.enrol(roster)
    pattern = re.compile(folder.settings.id_pattern) if folder.settings.id_pattern else None
    earlier_files = {record.counted.file: record.student for record in folder.records.values()}
    has_roster = bool(roster or folder.settings.roster)
    items = Matcher(found, assignments, folder.students, pattern, has_roster).match(earlier_files)

    new = [item for item in items if item.notebook and item.file.root != unmatched]
    if roster and options.roster:
        if new and not any(item.student and item.student.is_enrolled for item in new):
            raise CourseError(
                f"no student of {options.roster} matches a file such as {new[0].file}; "
                "use the gradebook of this course, or in Moodle the worksheet of this assignment"
            )
        if folder.records and not (new or is_same_class):
            raise CourseError(f"no student of {options.roster} is in {folder.path}; is it another course's?")
    if not (folder.records or any(item.notebook for item in items)):
        if download:
            raise CourseError(f"no notebook in {download} is one of the assignments")
        raise CourseError(f"{folder.path} has no marks yet; name a download, as in SUBMISSIONS=download.zip")
    if options.roster:
        folder.settings.roster = folder.keep(options.roster.read_bytes(), ".csv")
    return items


def _keep_unmatched(folder: MarksFolder, items: list[Item]) -> None:
    """A notebook that matches nobody waits in the marks folder, and is tried again by every run."""
    root = folder.path / "unmatched"
    notebooks = [item for item in items if item.notebook]
    matched = {item.file.data for item in notebooks if item.student}
    for item in notebooks:
        if item.file.root == root and item.file.data in matched:
            root.joinpath(*item.file.parts).unlink(missing_ok=True)
    for item in notebooks:
        if item.file.root != root and not item.student:
            path = root.joinpath(*map(files.safe_name, item.file.parts[item.depth :]))
            while path.exists() and path.read_bytes() != item.file.data:
                path = path.with_stem(f"{path.stem}+")
            files.write(path, item.file.data)


def _mark(folder: MarksFolder, assignment: Assignment, items: list[Item], options: Options) -> None:
    name, submissions, unusable = assignment.name, choose(items), unusable_names(items)
    is_in_download = any(key[0] == name for key in submissions)
    hand_marks, stop, jobs = sheet.read(folder.sheet(name)), threading.Event(), []
    for student in folder.students:
        record, new = folder.records.get((name, same_id(student.id))), submissions.get((name, student), [])
        missing = absent(assignment, unusable[student] if is_in_download else [])
        if record is None and folder.settings.roster and not (student.is_enrolled or new):
            continue
        if record is None:
            record = Record(student.id, name, missing)
        elif not record.counted.file:
            delivery = missing.delivery if is_in_download and unusable[student] else record.counted.delivery
            record = replace(record, counted=replace(missing, delivery=delivery))
        if new or record.counted.file or record.held:
            jobs.append((Marker(folder, assignment, student, hand_marks, options.again, stop), record, new))
        else:
            folder.save(record)
    # Each thread only waits for the process that runs its submission.
    pool = ThreadPoolExecutor(options.jobs or min(os.cpu_count() or 1, MOST_DEFAULT_JOBS))
    try:
        markers = {pool.submit(marker.update, record, new): marker for marker, record, new in jobs}
        for done, future in enumerate(as_completed(markers), 1):
            record = future.result()
            if markers[future].has_run:
                got, most = (
                    Result(record, record.counted, hand_marks).automatic,
                    assignment.points("test", "finding"),
                )
                print(f"[{done}/{len(jobs)}] {name}, {record.student}: {got}/{most}", flush=True)
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def grade(download: Path | None, out: Path, assignments: list[Assignment], options: Options) -> None:
    folder = MarksFolder(out)
    folder.settings.timeout = options.timeout or folder.settings.timeout
    if options.id_pattern is not None:
        folder.settings.id_pattern = options.id_pattern
    # This also stops at a slip in the hand marks, before anything is run.
    sheets = {name: sheet.read(folder.sheet(name)) for name in {name for name, _ in folder.records}}
    for record in folder.records.values():
        total = Result(record, record.counted, sheets[record.assignment]).total
        record.reported_total = total if record.reported_total is None else record.reported_total

    items = _collect(folder, download, assignments, options)
    columns.link(folder, assignments, items, bool(options.roster), options.column)
    folder.save_course()
    graded = sheets.keys() | {item.assignment for item in items if item.student}
    for assignment in (each for each in assignments if each.name in graded):
        _mark(folder, assignment, items, options)
    _keep_unmatched(folder, items)
    write_reports(folder, assignments, items)
