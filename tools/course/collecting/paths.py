"""Find, in each file's path, the name that stands for a student, and the id that this name gives."""

import re
from collections import defaultdict
from dataclasses import dataclass

from ..text import same_id
from .download import File
from .file_names import CANVAS, Origin
from .notebook import Notebook
from .students import Student, Students

FILE_NAME = re.compile(r"(?i)(?P<id>.*?)(?: ?\(\d+\))?\.(?:zip|ipynb(?:\.txt|\.json)?)")


@dataclass
class Item:
    """A file of the download, with what has been found out about it."""

    file: File
    notebook: Notebook | None = None
    assignment: str = ""  # empty unless it is a notebook of one
    student: Student | None = None
    depth: int = 0  # the place in its path of the name that stands for the student
    origin: Origin | None = None

    @property
    def typed_id(self) -> str:
        return same_id(self.notebook.typed_id) if self.notebook else ""


@dataclass
class Paths:
    students: Students
    assignments: list[str]
    pattern: re.Pattern[str] | None
    origins: dict[str, Origin]

    def plain_id(self, item: Item, depth: int) -> str:
        """A folder's name, or a file's without its suffix and without the assignment's name."""
        name = item.file.parts[depth]
        if depth == len(item.file.parts) - 1 or name.lower().endswith(".zip"):
            name = match["id"] if (match := FILE_NAME.fullmatch(name)) else ""
            name = re.sub(rf"(?i)[ _.-]*(?:{'|'.join(map(re.escape, self.assignments))})[ _.-]*", "", name)
        return name.strip() if name.strip(". ") else ""

    def id(self, item: Item, depth: int) -> str:
        if not self.pattern:
            return self.plain_id(item, depth)
        match = self.pattern.search(item.file.parts[depth])
        return (match[1] or "").strip() if match else ""

    def gives_typed_id(self, item: Item, depth: int) -> bool:
        return bool(item.typed_id) and same_id(self.id(item, depth)) == item.typed_id

    def origin(self, item: Item, depth: int) -> Origin | None:
        if not self.pattern and self.gives_typed_id(item, depth):
            return None  # an id such as s_2027_014_b has the form of a name from Canvas
        return self.origins.get(item.file.parts[depth])

    def skip_outer_folders(self, items: list[Item], depth: int = 0) -> None:
        """Set each item's depth, below the folders that hold several students' work."""
        folders: dict[str, list[Item]] = defaultdict(list)
        for item in items:
            item.depth = depth
            if depth < len(item.file.parts) - 1:
                folders[item.file.parts[depth]].append(item)
        with_notebooks = {item.file.parts[depth] for item in items if item.notebook}
        for name, inside in folders.items():
            notebooks = [item for item in inside if item.notebook]
            if name in self.assignments or self._is_outer(notebooks, depth, with_notebooks == {name}):
                self.skip_outer_folders(inside, depth + 1)

    def _is_outer(self, notebooks: list[Item], depth: int, is_alone: bool) -> bool:
        """Whether a folder holds students' work under their own names, and is not one student's folder."""
        if any(self.origin(item, depth) or self.gives_typed_id(item, depth) for item in notebooks):
            return False
        named = set()
        for item in notebooks:
            for deeper in range(depth + 1, len(item.file.parts)):
                origin = self.origin(item, deeper)
                # Only the names from Canvas are so plain that a student might choose one by chance.
                if origin and (origin.system != CANVAS or self.students.sender(origin)):
                    return True
                if origin or self.gives_typed_id(item, deeper):
                    named.add(origin.account if origin else item.typed_id)
        if len(named) > 1 or not is_alone:
            return len(named) > 1
        # The only folder of a download is usually the one that the archive made.
        work = {(item.assignment, item.typed_id) for item in notebooks if item.typed_id}
        has_several_authors = len(work) > len({assignment for assignment, _ in work})
        return (bool(named) or has_several_authors) and not self.students.with_id(
            self.id(notebooks[0], depth)
        )
