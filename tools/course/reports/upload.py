"""The totals in the form that the gradebook imports, and the feedback in the form that it returns."""

import io
import json
import re
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..collecting import file_names
from ..collecting.file_names import CANVAS, MOODLE
from ..collecting.gradebook import Column, Gradebook, Row
from ..storage import files
from ..storage.by_hand import Result
from .feedback import feedback


@dataclass
class Upload:
    gradebook: Gradebook
    column: Column
    marks: list[tuple[Row, Result, float]] = field(default_factory=list)
    kept: list[tuple[Result, float | str, float]] = field(default_factory=list)  # their mark, and ours
    replaced: list[tuple[Result, float | str, float]] = field(default_factory=list)

    def fill(self, totals: list[tuple[Row, Result]]) -> None:
        """Add final totals, except those that would undo what the lecturer did in the gradebook."""
        cells = [(self.gradebook.mark(row, self.column), result.record.gradebook) for row, result in totals]
        is_uploaded = any(mark in entry.offered and mark != entry.before_upload for mark, entry in cells)
        for (row, result), (existing, entry) in zip(totals, cells, strict=True):
            mark = self._scaled(result)
            if existing is not None and existing not in (mark, *entry.offered, entry.replaceable):
                # Only a lower number that was there before our first upload can be an automatic one.
                is_old = not entry.offered or (existing == entry.before_upload and not is_uploaded)
                if is_old and not isinstance(existing, str) and existing < mark:
                    self.replaced += [(result, existing, mark)] if entry.protected is None else []
                else:
                    entry.protected = existing
            if entry.protected is not None and entry.protected != mark:
                self.kept.append((result, entry.protected, mark))
                continue
            if not entry.offered:
                entry.before_upload = existing
            if existing in entry.offered:
                entry.replaceable = None
            entry.offered += [] if mark in entry.offered else [mark]
            entry.protected = None
            self.marks.append((row, result, mark))

    def _scaled(self, result: Result) -> float:
        mark = max(0, result.total) * (self.column.out_of or result.out_of) / (result.out_of or 1)
        if self.gradebook.system == MOODLE and self.column.out_of:  # which skips a mark above the maximum
            mark = min(mark, self.column.out_of)
        return round(mark, 2)

    def table(self) -> bytes:
        places = sorted({*self.gradebook.required, self.column.index})
        rows = [[files.inert(cells[k]) for k in places] for cells in self.gradebook.head]
        decimal = self.gradebook.decimal
        for row, _, mark in self.marks:
            text = f"{mark:.2f}".replace(".", decimal)
            rows.append([text if k == self.column.index else files.inert(row.cells[k]) for k in places])
        # Canvas reads with Ruby's CSV parser, which refuses a byte-order mark before a quote.
        return files.table(rows, encoding="utf-8" if self.gradebook.system == CANVAS else "utf-8-sig")

    def feedback_files(self) -> dict[str, bytes]:
        """By their names in the zip. Blackboard has no way to return files in bulk."""
        found = {}
        for row, result, _ in self.marks:
            text, name = feedback(result), result.attempt.delivery.system_name
            origin = file_names.parse(name)
            if self.gradebook.system == MOODLE:
                person = re.sub(r"[^\w ]|_", " ", row.name or "Participant").strip()
                found[f"{person}_{row.key}_assignsubmission_file_feedback.txt"] = text.encode()
            elif self.gradebook.system == CANVAS and origin and origin.account == self.gradebook.account(row):
                found[name] = _as_kind_of(name, text)
        return found


def _as_kind_of(name: str, text: str) -> bytes:
    """Canvas gives the returned file the name of the submitted one, so it must open as that kind of file."""
    if name.lower().endswith(".zip"):
        return zipped([("feedback.txt", text.encode())])
    if not name.lower().endswith(".ipynb"):
        return text.encode()
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    cell = {"cell_type": "markdown", "metadata": {}, "source": f"{fence}text\n{text}{fence}".splitlines(True)}
    return json.dumps(
        {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1
    ).encode()


def zipped(members: Iterable[tuple[str, bytes]]) -> bytes:
    """With a fixed date, so that the same files give the same bytes."""
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in members:
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()
