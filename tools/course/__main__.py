"""Release, check and grade the assignments."""

import argparse
import io
import re
import sys
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path

from tools.book import ROOT

from . import CourseError, decisions, release
from .assignment import load_all
from .check import check
from .grade import Options, grade
from .storage.folder import MarksFolder

ASSIGNMENTS = ROOT / "assignments"


def _release(arguments: argparse.Namespace) -> int:
    for assignment in load_all(arguments.assignments / "source", arguments.names):
        path = arguments.assignments / "release" / assignment.name / f"{assignment.name}.ipynb"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(release.text(assignment), encoding="utf-8", newline="\n")
        print(f"wrote {path}")
    return 0


def _check(arguments: argparse.Namespace) -> int:
    status = 0
    for assignment in load_all(arguments.assignments / "source", arguments.names):
        print(assignment.name)
        for is_well, seen in check(assignment, arguments.ids):
            print(f"  {'ok  ' if is_well else 'FAIL'}  {seen}", flush=True)
            status |= not is_well
    return status


def _grade(arguments: argparse.Namespace) -> int:
    try:
        pattern = re.compile(arguments.id_pattern) if arguments.id_pattern else None
    except re.error as error:
        raise CourseError(f"--id-pattern is not a regular expression: {error}") from None
    if pattern and pattern.groups != 1:
        raise CourseError("--id-pattern needs one pair of brackets, around the id")
    if arguments.timeout is not None and not 0 < arguments.timeout <= 86400:
        raise CourseError("--timeout must be a positive number of seconds, up to a day")
    if arguments.jobs is not None and arguments.jobs < 1:
        raise CourseError("--jobs must be 1 or more")
    options = Options(**{field.name: getattr(arguments, field.name) for field in fields(Options)})
    grade(arguments.submissions, arguments.out, load_all(arguments.assignments / "source", []), options)
    return 0


def _decide(arguments: argparse.Namespace) -> int:
    assignments, folder = load_all(arguments.assignments / "source", []), MarksFolder(arguments.out)
    match arguments.command:
        case "accept":
            decisions.accept(folder, arguments.assignment, arguments.students)
        case "reject":
            decisions.reject(folder, arguments.assignment, arguments.students)
        case "close" | "reopen":
            decisions.set_closed(folder, arguments.assignment, arguments.command == "close")
        case "add-id":
            decisions.add_id(folder, arguments.student, arguments.id)
    grade(None, arguments.out, assignments, Options())
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m tools.course", description=__doc__)
    parser.add_argument("--assignments", type=Path, default=ASSIGNMENTS, help="holds source/ and release/")
    commands = parser.add_subparsers(required=True, dest="command")

    def add(name: str, run: Callable[[argparse.Namespace], int], summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(run=run)
        if run in (_release, _check):
            command.add_argument(
                "names", nargs="*", help="assignments, or the starts of their names (default: all)"
            )
        else:
            command.add_argument(
                "--out", type=Path, default="marks", help="the marks folder (default: marks)"
            )
        return command

    add("release", _release, "write the student versions")
    command = add("check", _check, "mark the model, a blank and the wrong answers")
    command.add_argument("--ids", type=int, default=2, help="how many students' ids to try the model with")

    command = add("grade", _grade, "turn a download into marks, feedback and a file to upload")
    command.add_argument("submissions", type=Path, nargs="?", help="a zip or a folder (default: nothing new)")
    command.add_argument("--roster", type=Path, help="the exported gradebook, or Moodle's grading worksheet")
    command.add_argument(
        "--column", default="", help="the title or number of this assignment's gradebook column"
    )
    command.add_argument("--timeout", type=float, help="seconds for each cell (at first: 30)")
    command.add_argument("--id-pattern", help="a regular expression whose group picks the id out of a name")
    command.add_argument("--again", action="store_true", help="run unchanged and rejected submissions too")
    command.add_argument("--jobs", type=int, help="submissions to run at once (default: one a core, up to 4)")

    for name, summary in {
        "accept": "count a held submission, or replace a mark that the gradebook holds",
        "reject": "stop listing a held submission",
        "close": "hold every later submission, and make the totals of absent students final",
        "reopen": "take new submissions again",
    }.items():
        command = add(name, _decide, summary)
        command.add_argument("assignment", help="its name, or the start of its name")
        if name in ("accept", "reject"):
            command.add_argument("students", nargs="+", help="their ids")
    command = add("add-id", _decide, "count one more id as a student's own")
    command.add_argument("student", help="the id in marks.csv")
    command.add_argument("id", help="the id that the student typed, or that names their files")
    return parser


def main(argv: list[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        return int(arguments.run(arguments))
    except (CourseError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("interrupted; run the same command to carry on", file=sys.stderr)
        return 130


if __name__ == "__main__":
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the terminal cannot show must not end the run
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(main())
