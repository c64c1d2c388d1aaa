"""Write every report of the marks folder, and print the summary."""

import sys
from collections.abc import Iterator

from ..assignment import Assignment
from ..collecting.paths import Item
from ..storage import by_hand, files
from ..storage.folder import MarksFolder
from ..text import printable
from . import summary
from .feedback import feedback
from .page import marking_page
from .standing import Standing
from .upload import zipped
from .warnings import assignment_warnings, file_warnings


def _generated(standing: Standing) -> Iterator[tuple[str, bytes]]:
    """The path and content of each file that is written for one assignment. No content means no file."""
    for result in standing.results:
        yield str(standing.marks_row(result)["feedback"]), feedback(result).encode()
    upload = standing.upload
    yield f"upload/{standing.name}.csv", upload.table() if upload and upload.marks else b""
    returned = upload.feedback_files() if upload else {}
    yield f"upload/{standing.name}-feedback.zip", zipped(returned.items()) if returned else b""


def write_reports(folder: MarksFolder, assignments: list[Assignment], items: list[Item]) -> None:
    standings = [Standing(folder, name) for name in sorted({name for name, _ in folder.records})]
    sources = {assignment.name: assignment for assignment in assignments}
    warnings = list(file_warnings(folder, items))

    def publish(name: str, data: bytes) -> None:
        if copy := folder.publish(name, data):
            warnings.append(
                f"{folder.path / name} was edited, and is now written again. "
                f"The edited file is {copy}. Enter marks only in by-hand/."
            )

    for standing in standings:
        folder.publish(f"by-hand/{standing.name}.csv", by_hand.table(standing.sheet, standing.results))
    for standing in standings:
        if standing.name in sources:
            files.write(
                standing.sheet.path.with_suffix(".html"), marking_page(standing, sources[standing.name])
            )
        for name, data in _generated(standing):
            publish(name, data)
        warnings += assignment_warnings(standing)
    if rows := [standing.marks_row(result) for standing in standings for result in standing.results]:
        publish("marks.csv", files.table([list(rows[0]), *(list(row.values()) for row in rows)]))

    changes = {standing.name: list(summary.changes(standing)) for standing in standings}
    current = {item.assignment for item in items} | {name for name in changes if changes[name]}
    shown = [standing for standing in standings if standing.name in current] or standings
    lines = [line for standing in shown for line in summary.overview(standing)]
    if changed := [f"  {line}" for each in changes.values() for line in each]:
        lines = ["Totals that changed:", *changed, *lines]
        lines.append(
            f"Every earlier version of the marks and the hand marks is in {folder.path / 'history'}."
        )
    lines.append(
        f"All marks are in {folder.path / 'marks.csv'}.{'' if changed else ' No earlier total changed.'}"
    )
    warnings = [line if line.startswith(" ") else f"warning: {line}" for line in warnings]
    folder.publish("summary.txt", "".join(f"{printable(line)}\n" for line in lines + warnings).encode())
    print(*map(printable, lines), sep="\n", flush=True)
    for line in warnings:
        print(printable(line), file=sys.stderr)
    # Last, so that an interrupted run lists its changes when it is run again.
    for result in (result for standing in standings for result in standing.results):
        result.record.reported_total, result.record.reported_version = result.total, result.attempt.version
        folder.save(result.record)
