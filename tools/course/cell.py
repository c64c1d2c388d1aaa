"""One cell of an assignment. Its first line says what it is, and BEGIN and END lines enclose its secrets."""

import ast
import re
from dataclasses import dataclass

HEADER = re.compile(
    r"(?:# |\*\*)(?P<kind>Answer|Test|Finding|Written) (?P<label>(?P<problem>\d+)[a-z]?)"
    r"(?: \((?P<points>\d+(?:\.\d+)?) marks?\))?(?:: (?P<title>.+?))?(?:\*\*)?\s*$"
)
UNNUMBERED = {"# your id": "id", "# hidden": "hidden", "# figure": "figure"}
TESTS = ("test", "finding")
# A hint continues on the comment lines below it that are indented by two spaces or more.
HINT = re.compile(r"^[ \t]*# Hint: (.*(?:\n[ \t]*#  .*)*)", re.MULTILINE)


def region(name: str) -> re.Pattern[str]:
    """Lines between nbgrader's delimiters, such as BEGIN SOLUTION and END SOLUTION."""
    return re.compile(rf"^[^\n]*BEGIN {name}[^\n]*\n(.*?)^[^\n]*END {name}[^\n]*$", re.DOTALL | re.MULTILINE)


REGIONS = {name: region(name) for name in ("SOLUTION", "HIDDEN TESTS", "MARK SCHEME")}
SOLUTION, HIDDEN_TESTS, MARK_SCHEME = REGIONS.values()


def tidy_number(value: float) -> float:
    """An int where possible, so that 2 marks are never written as 2.0."""
    value = round(value, 6)
    return int(value) if value == int(value) else value


@dataclass(frozen=True)
class Cell:
    kind: str  # text, given, id, hidden, figure, answer, test, finding or written
    label: str
    source: str
    problem: int = 0
    points: float = 0
    title: str = ""

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.label}"

    def __str__(self) -> str:
        return f"{self.kind.capitalize()} {self.label}"

    def hint(self, line: int) -> str:
        """The author's hint that is nearest above a line of this test, or else the first one."""
        hints = list(HINT.finditer(self.source))
        above = [hint for hint in hints if self.source.count("\n", 0, hint.start()) < line]
        return re.sub(r"\n\s*#\s+", " ", (above or hints[:1])[-1][1]) if hints else ""

    def assertion_message(self, line: int) -> str:
        """The fixed text of the assertion on a line. Text that is computed could hold a hidden input."""
        for node in ast.walk(ast.parse(self.source)):
            match node:
                case ast.Assert(msg=ast.Constant(str(text))) | ast.Raise(
                    ast.Call(_, [ast.Constant(str(text))])
                ):
                    if node.lineno <= line <= (node.end_lineno or 0):
                        return text
        return ""


def read_header(source: str) -> Cell | None:
    """The cell that the first line announces, if it announces one."""
    line = source.lstrip().partition("\n")[0]
    if match := HEADER.match(line):
        numbers = int(match["problem"]), tidy_number(float(match["points"] or 0))
        return Cell(match["kind"].lower(), match["label"], source, *numbers, match["title"] or "")
    kind = UNNUMBERED.get(re.split("[:,]", line)[0].strip().lower())
    return Cell(kind, "1", source) if kind else None
