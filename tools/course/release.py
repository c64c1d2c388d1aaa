"""The student's version of an assignment, made by nbgrader's preprocessors.

nbformat and nbgrader are imported late, since they take seconds to load and grading needs neither.
"""

from dataclasses import replace
from typing import Any

from .assignment import Assignment
from .cell import TESTS, Cell

KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
ID_CELL = '# Your id, exactly as your lecturer has it\nstudent_id = ""'
ID_AS_TEXT = "student_id = str(student_id)  # in case it was typed without quotes\n\n"
PASSED = '\nprint("{}: the visible part passed.")'
RULES_HEADING = "## How this is marked"
RULES = """\
{heading}

There are {total} marks: {automatic} from tests and {written} for written answers.

- **Type your id in the next cell.** Your own problem is drawn from it. Cells headed *Finding* earn marks
  only if the id is your own.
- Replace each `YOUR CODE HERE`, with the `raise` below it, and each `YOUR ANSWER HERE`. Keep the first
  line of those cells. You may add cells of your own.
- The tests that you can see give hints. To earn its marks, a test must also pass on inputs that you
  cannot see.
- **Write the routines yourself**, with NumPy and SciPy. A test earns nothing if your answer calls
  statsmodels or `predgeom`, under any name.{forbid}
  You may still build processes and draw figures with `predgeom`{allow}.
  To compare your results with a library's, use a cell of your own.
- Before you hand in, restart the kernel, run all the cells and save. A cell should take a few seconds
  at most."""


def rules(assignment: Assignment) -> str:
    allow, forbid = (
        ", ".join(f"`{name}`" for name in names) for names in (assignment.allow, assignment.forbid)
    )
    return RULES.format(
        heading=RULES_HEADING,
        total=assignment.points(*TESTS, "written"),
        automatic=assignment.points(*TESTS),
        written=assignment.points("written"),
        allow=f", and use its {allow}" if allow else "",
        forbid=f" The same goes for {forbid} in NumPy or SciPy." if forbid else "",
    )


def node(cell: Cell) -> Any:
    from nbformat.v4 import new_code_cell, new_markdown_cell

    solution = cell.kind in ("id", "answer", "written")
    grading = {
        "grade_id": cell.name,
        "grade": bool(cell.points),
        "solution": solution,
        "locked": not solution,
    }
    grading |= {"schema_version": 3, "task": False} | ({"points": cell.points} if cell.points else {})
    new: Any = new_markdown_cell if cell.kind in ("text", "written") else new_code_cell
    return new(cell.source, id=cell.name, metadata={"nbgrader": grading})


def student_cells(assignment: Assignment) -> list[Cell]:
    """The cells that a student gets, with their secret regions still in them."""
    cells: list[Cell] = []
    is_after_id = False
    for cell in assignment.cells:
        if cell.kind == "id":
            cells.append(Cell("text", "rules", rules(assignment)))
            is_after_id = True
        elif cell.kind == "given" and is_after_id and "student_id" in cell.source:
            cell, is_after_id = replace(cell, source=ID_AS_TEXT + cell.source), False
        elif cell.kind in TESTS:
            cell = replace(cell, source=cell.source + PASSED.format(cell))
        if cell.kind != "hidden":
            cells.append(cell)
    return cells


def student_version(assignment: Assignment) -> Any:
    from nbformat.v4 import new_notebook
    from nbgrader import preprocessors as steps

    notebook = new_notebook(metadata={"kernelspec": KERNEL, "predgeom": {"assignment": assignment.name}})
    notebook.cells = list(map(node, student_cells(assignment)))
    # Only task cells may hold a mark scheme by default, and they have no room for an answer.
    clear_schemes = steps.ClearMarkScheme(enforce_metadata=False)
    for step in (steps.LockCells(), steps.ClearSolutions(), steps.ClearHiddenTests(), clear_schemes):
        step.preprocess(notebook, {})
    for each in notebook.cells:
        each.source = ID_CELL if each.id == "id-1" else each.source.strip()
    for step in (steps.ComputeChecksums(), steps.CheckCellMetadata()):
        step.preprocess(notebook, {})
    return notebook


def text(assignment: Assignment) -> str:
    from nbformat import writes

    return str(writes(student_version(assignment))) + "\n"
