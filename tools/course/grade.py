"""Turn a download into marks: match the files to students, run what has changed, and write the reports."""

import os
import re
import threading
from collections.abc import Iterator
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
    has_roster, records = bool(roster or folder.settings.roster), list(folder.records.values())
    items = Matcher(found, assignments, folder.students, records, pattern, has_roster).match()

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


def _receive(
    folder: MarksFolder, assignment: Assignment, items: list[Item], again: bool, stop: threading.Event
) -> Iterator[tuple[Marker, Record]]:
    """Give each student a record that lists the new notebooks. Yield those with something to mark."""
    name, submissions, unusable = assignment.name, choose(items), unusable_names(items)
    is_in_download = any(key[0] == name for key in submissions)
    hand_marks = sheet.read(folder.sheet(name))
    for student in folder.students:
        record, new = folder.records.get((name, same_id(student.id))), submissions.get((name, student), [])
        missing = absent(assignment, unusable[student] if is_in_download else [])
        if record is None and folder.settings.roster and not (student.is_enrolled or new):
            continue
        if record is None:
            record = Record(student.id, name, missing)
        elif not record.counted.file:
            delivery = missing.delivery if missing.delivery.unusable else record.counted.delivery
            record.counted = replace(missing, delivery=delivery)
        marker = Marker(folder, assignment, student, hand_marks, again, stop)
        marker.receive(record, new)
        if record.counted.file or record.arrived or record.held:
            yield marker, record


def _mark(folder: MarksFolder, assignments: list[Assignment], items: list[Item], options: Options) -> None:
    stop = threading.Event()
    jobs = [job for each in assignments for job in _receive(folder, each, items, options.again, stop)]
    _keep_unmatched(folder, items)
    # Each thread only waits for the process that runs its submission.
    pool = ThreadPoolExecutor(options.jobs or min(os.cpu_count() or 1, MOST_DEFAULT_JOBS))
    try:
        markers = {pool.submit(marker.update, record): marker for marker, record in jobs}
        for done, future in enumerate(as_completed(markers), 1):
            record, marker = future.result(), markers[future]
            if marker.has_run:
                got = Result(record, record.counted, marker.sheet).automatic
                mark = f"{got}/{marker.assignment.points('test', 'finding')}"
                held = ", and another notebook is held" if record.held else ""
                print(f"[{done}/{len(jobs)}] {record.assignment}, {record.student}: {mark}{held}", flush=True)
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
    for record in (record for record in folder.records.values() if not record.arrived):
        total = Result(record, record.counted, sheets[record.assignment]).total
        record.reported_total = total if record.reported_total is None else record.reported_total

    items = _collect(folder, download, assignments, options)
    columns.link(folder, assignments, items, bool(options.roster), options.column)
    folder.save_course()
    graded = sheets.keys() | {item.assignment for item in items if item.student}
    _mark(folder, [each for each in assignments if each.name in graded], items, options)
    write_reports(folder, assignments, items)
