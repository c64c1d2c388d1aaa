"""Put what a student wrote into the assignment's own cells."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from difflib import get_close_matches

from ..assignment import Assignment
from ..cell import TESTS, Cell, read_header
from ..release import RULES_HEADING
from .notebook import Entry, Notebook

SIMILAR_TEXT = 0.5  # the share of words that two wordings of the assignment's text have in common


@dataclass(frozen=True)
class Answer:
    """A written answer, and what else in the notebook may belong to it."""

    entries: list[Entry]  # from the question to the assignment's next cell
    elsewhere: list[Entry]  # text that the student added in other places
    figures: list[Entry]  # code cells since the written part before, whose outputs may be figures

    @property
    def text(self) -> str:
        """Empty only if the student has added no text that could be this answer."""
        prose = [entry for entry in self.entries if not entry.is_code]
        return "\n\n".join(entry.source for entry in prose or self.entries + self.elsewhere)


class Work:
    """For each of the assignment's cells, the student's versions of it and the cells added after it."""

    def __init__(self, notebook: Notebook, assignment: Assignment) -> None:
        self.assignment = assignment
        self.versions: dict[str, list[Entry]] = defaultdict(list)
        self.added: dict[str, list[Entry]] = defaultdict(list)
        names = {cell.name for cell in assignment.cells}
        by_text = {cell.source: cell.name for cell in assignment.cells}
        # An editor may drop a cell's name, and the author may have reworded it since it was handed out.
        sources = {entry.source for entry in notebook.entries}
        named = {entry.name for entry in notebook.entries}
        prose = {tuple(entry.source.split()): entry.source for entry in notebook.entries if not entry.is_code}
        for cell in assignment.of_kind("text"):
            if cell.source not in sources and cell.name not in named:
                for words in get_close_matches(tuple(cell.source.split()), prose, 1, SIMILAR_TEXT):
                    by_text.setdefault(prose[tuple(words)], cell.name)
        last = ""
        for entry in notebook.entries:
            header = read_header(entry.source)
            # In Markdown, "# Answer 2" is a heading that the student wrote.
            has_header = header and header.problem and (entry.is_code or header.kind == "written")
            name = header.name if header and has_header else by_text.get(entry.source, "")
            if name not in names and entry.name not in self.versions:  # splitting a cell copies its metadata
                name = entry.name
            if name in names:
                self.versions[last := name].append(entry)
            elif entry.source and not entry.source.startswith(RULES_HEADING):
                self.added[last].append(entry)

    def cells(self) -> list[Cell]:
        """To run, in order. The given cells and the tests come from the source, not from the student."""

        def own(entries: list[Entry]) -> list[Cell]:
            return [Cell("own", "", entry.source) for entry in entries if entry.is_code and entry.source]

        cells = own(self.added[""])
        for cell in self.assignment.cells:
            theirs = self.versions[cell.name]
            if cell.kind in ("given", "hidden", *TESTS):
                cells.append(cell)
            if cell.kind in ("given", "id"):  # people add their imports here
                cells += own([entry for entry in theirs if entry.source != cell.source])
            if cell.kind == "id":
                cells.append(Cell("own", "", "student_id = str(student_id)"))
            elif cell.kind == "answer":
                cells += [replace(cell, source=entry.source) for entry in theirs if entry.is_code]
            cells += own(self.added[cell.name])
        return cells

    def _text_added(self, cell: Cell) -> list[Entry]:
        """What the student typed into one of the assignment's text cells, or added after any cell."""
        typed = []
        lines = cell.source.splitlines()
        for entry in self.versions[cell.name] if cell.kind == "text" else []:
            theirs = entry.source.splitlines()
            # If a line is missing, then the author has changed the text since it was handed out.
            if all(line.strip() in entry.source for line in lines):
                new = "\n".join(line for line in theirs if not line or line not in lines).strip()
                typed += [entry._replace(source=new)] if new else []
        return typed + self.added[cell.name]

    def answer(self, written: Cell) -> Answer:
        question = self.assignment.question(written)
        entries = self._text_added(question) if question else []
        for entry in self.versions[written.name] + self.added[written.name]:
            text = re.sub(r"\A\*\*Written \d[^\n]*?\*\*|YOUR ANSWER HERE", "", entry.source).strip()
            is_code = entry.is_code and entry not in self.versions[written.name]
            entries += [entry._replace(source=text, is_code=is_code)] if text else []
        others = [cell for cell in self.assignment.cells if cell not in (question, written)]
        added = self.added[""] + [entry for cell in others for entry in self._text_added(cell)]
        figures: list[Entry] = []
        for cell in self.assignment.cells[: self.assignment.cells.index(question or written)]:
            figures = (
                [] if cell.kind == "written" else figures + self.versions[cell.name] + self.added[cell.name]
            )
        return Answer(entries, [entry for entry in added if not entry.is_code], figures)
