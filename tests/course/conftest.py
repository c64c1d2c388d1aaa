"""A toy assignment, so that the machinery is tested even where the real sources are left out."""

import csv
import json

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tools.course import release
from tools.course.__main__ import main
from tools.course.assignment import load

CELLS = [
    "A toy assignment.",
    '# Your id\nstudent_id = "ada"',
    "import numpy as np\nimport predgeom as pg\nnumber = sum(student_id.strip().casefold().encode())",
    "# Hidden\nsecret = 987654",
    "# Answer 1\ndef ratio(a, b):\n    # BEGIN SOLUTION\n    return b / a\n    # END SOLUTION",
    "# Test 1a (1 mark): Small\nassert np.isclose(ratio(2, 1), 0.5)\n"
    "# BEGIN HIDDEN TESTS\nassert np.isclose(ratio(secret, 1), 1 / secret), secret\n# END HIDDEN TESTS",
    "# Test 1b (2 marks): Negative\nassert np.isclose(ratio(4, 1), 0.25)\n"
    "# BEGIN HIDDEN TESTS\nassert np.isclose(ratio(4, -1), -0.25)\n# END HIDDEN TESTS",
    "Why is it so?",
    "**Written 1c (3 marks): Why**\n=== BEGIN SOLUTION ===\nBy division.\n=== END SOLUTION ===\n"
    "=== BEGIN MARK SCHEME ===\nMentions dividing.\n=== END MARK SCHEME ===",
    "Now double your number.",
    "# Answer 2\n# BEGIN SOLUTION\ndouble = 2 * number\n# END SOLUTION",
    "# Finding 2a (4 marks): Doubled\nassert double > 0\n"
    "# BEGIN HIDDEN TESTS\nassert double == number + number\n# END HIDDEN TESTS",
]
ANSWERS = {
    "answer-1": "# Answer 1\ndef ratio(a, b):\n    return b / a",
    "answer-2": "# Answer 2\ndouble = number * 2",
    "written-1c": "**Written 1c (3 marks): Why**\n\nWe divide.",
}


def read_table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


class Course:
    """A lecturer's folders, with the toy as their one assignment."""

    def __init__(self, root):
        self.root, self.inbox, self.out = root, root / "submissions", root / "marks"
        self.sheet = self.out / "by-hand/01-toy.csv"
        self.inbox.mkdir()
        self.write_source()

    def write_source(self, old="", new="", name="01-toy"):
        (folder := self.root / "source" / name).mkdir(parents=True, exist_ok=True)
        cells = [
            (new_code_cell if text.startswith(("#", "import")) else new_markdown_cell)(text.replace(old, new))
            for text in CELLS
        ]
        nbformat.write(new_notebook(cells=cells), folder / f"{name}.ipynb")
        (folder / "marking.toml").write_text('allow = ["autocovariance"]\nforbid = ["solve_toeplitz"]')

    def notebook(self, claim, changes=None, before="", name="01-toy"):
        """Right answers, but for ``changes`` by cell name, with a cell of one's own ``before``."""
        notebook = json.loads(release.text(load(self.root / "source" / name)))
        sources = ANSWERS | {"id-1": f"student_id = {claim!r}"} | (changes or {})
        for cell in notebook["cells"]:
            cell["source"] = sources.get(cell["id"], cell["source"])
        notebook["cells"].insert(4, new_code_cell(before))
        return notebook

    def submit(self, path, claim=None, changes=None, before="", name="01-toy"):
        notebook = self.notebook(path.partition("/")[0] if claim is None else claim, changes, before, name)
        (path := self.inbox / path).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(notebook))
        return path

    def command(self, *arguments):
        return main(["--assignments", str(self.root), *map(str, arguments)])

    def grade(self, *options):
        assert self.command("grade", self.inbox, "--out", self.out, *options) == 0
        return {row["student"]: row for row in self.rows()}

    def decide(self, *arguments):
        assert self.command(*arguments, "--out", self.out) == 0
        return {row["student"]: row for row in self.rows()}

    def rows(self):
        return read_table(self.out / "marks.csv")

    def automatic(self, *options):
        return {student: int(row["automatic"]) for student, row in self.grade(*options).items()}

    def feedback(self, student):
        return (self.out / "feedback" / student / "01-toy.txt").read_text(encoding="utf-8")

    def enter(self, student, part, name="01-toy", **cells):
        rows = read_table(sheet := self.sheet.with_stem(name))
        [row for row in rows if (row["student"], row["part"]) == (student, part)][-1].update(cells)
        with sheet.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0] | cells))
            writer.writeheader()
            writer.writerows(rows)


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path)
