"""Recognise, by their content, the files that must not be published: solutions, marks and students' work."""

import io
import re
import zipfile
from pathlib import PurePosixPath

# Only the standard library is used here, so that the job that holds the publishing key installs nothing.
# nbgrader's marks, where they start a line of a script or of a notebook's cell.
SOLUTION = re.compile(rb'^\s*"?\s*(#+|=+) ?BEGIN (SOLUTION|HIDDEN TESTS|MARK SCHEME)', re.MULTILINE)
ASSIGNMENT = re.compile(rb'"grade_id":\s*"id-1"|## How this is marked')
RETURNED_FEEDBACK = re.compile(rb'"Total: [-\d.]+ of \d')
# These match from the start of a file, so that code or docs that describe one are not taken for it.
MARKS_FILES = {
    "the settings of a marks folder": rb'\{\s*"predgeom_marks"',
    "a student's record": rb'\{\s*"student":[^\n]*\s*"assignment":',
    "a marking page": rb"<!doctype html>[^{]{0,200}: written answers</title>",
    "a table of marks": rb"\W*student\W+(assignment\W+total|part\W+out of)\b",
    "a student's feedback": rb"[^\n]+, for [^\n]+\nTotal: \S+ of \d",
    "a summary of marks": rb"Totals that changed:|[^\n]+: \d+ of \d+ students handed in\.\n",
}
GRADEBOOK_HEADINGS = re.compile(rb"SIS Login ID|\WID\W+Section|\] ?\|\d+|Last modified \(grade\)")
FOLDER_OF_MARKS = re.compile(r"(?P<folder>(.*/)?)(course\.json|records/[^/]+/[^/]+\.json|by-hand/[^/]+)")
MOST_READ_BYTES = 2**24  # of each file in a zip
MOST_NESTED_ZIPS = 3


def _start(content: bytes) -> bytes:
    """Without the zero bytes of UTF-16, in which a spreadsheet may have saved it."""
    return content[:2000].replace(b"\0", b"")


def _marks_file(content: bytes) -> str:
    return next((kind for kind, pattern in MARKS_FILES.items() if re.match(pattern, _start(content))), "")


def marks_folders(contents: dict[str, bytes]) -> set[str]:
    """Whatever they are called. Each ends in a slash, or is empty if it is the top of the repository."""
    matches = (match for name in contents if (match := FOLDER_OF_MARKS.fullmatch(name)))
    return {match["folder"] for match in matches if _marks_file(contents[match[0]])}


def secret_in(name: str, content: bytes, handouts: set[bytes], depth: int = 0) -> str:
    """What private thing a file holds, if any. ``handouts`` are the assignments' student versions."""
    path = PurePosixPath(name.lower())
    is_notebook = ".ipynb" in path.suffixes or content.lstrip().startswith(b"{")
    if (is_notebook or name.startswith("assignments/")) and SOLUTION.search(content):
        return "a solution or a hidden test"
    if is_notebook and ASSIGNMENT.search(content) and content not in handouts:
        return "a student's copy of an assignment"
    if is_notebook and RETURNED_FEEDBACK.search(content):
        return "a student's feedback"
    if path.suffix in (".csv", ".tsv", ".xls") and GRADEBOOK_HEADINGS.search(_start(content)):
        return "a gradebook"
    if path.suffix == ".zip" and depth < MOST_NESTED_ZIPS and zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member in (each for each in archive.infolist() if not each.flag_bits & 1):
                with archive.open(member) as stream:
                    if found := secret_in(member.filename, stream.read(MOST_READ_BYTES), handouts, depth + 1):
                        return found
    return _marks_file(content)
