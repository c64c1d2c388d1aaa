"""The numbers that the model answers give for one student's problem, to show beside the written answers."""

import ast
import contextlib

from ..assignment import Assignment
from ..cell import Cell


def _names(cells: list[Cell], context: type[ast.expr_context]) -> list[str]:
    """The names that the cells read or assign, apart from those inside functions and comprehensions."""
    found = []

    def visit(node: ast.AST) -> None:
        if isinstance(node, ast.Name) and isinstance(node.ctx, context):
            found.append(node.id)
        elif isinstance(node, ast.comprehension):
            visit(node.iter)
        elif not isinstance(node, ast.FunctionDef):
            for child in ast.iter_child_nodes(node):
                visit(child)

    for cell in cells:
        with contextlib.suppress(SyntaxError):  # an answer may use IPython's magics
            visit(ast.parse(cell.source))
    return found


def expressions(assignment: Assignment, written: Cell) -> dict[str, str]:
    """By description: those of marking.toml, or else each result that an earlier finding reads."""
    if written.label in assignment.numbers:
        return assignment.numbers[written.label]
    earlier = assignment.cells[: assignment.cells.index(written)]
    read = _names([cell for cell in earlier if cell.kind == "finding"], ast.Load)
    assigned = _names([cell for cell in earlier if cell.kind == "answer"], ast.Store)
    return {name: name for name in assigned if name in read}


def cells(assignment: Assignment) -> list[Cell]:
    """The model answers, with a cell of the kind "value" for each number. Empty if there is no number."""
    found = []
    for cell in assignment.cells:
        if cell.kind in ("given", "hidden"):
            found.append(cell)
        elif cell.kind == "answer":
            found.append(Cell("own", cell.label, cell.source))
        elif cell.kind == "written":
            wanted = expressions(assignment, cell)
            found += [Cell("value", cell.label, source, title=title) for title, source in wanted.items()]
    while found and found[-1].kind != "value":
        found.pop()
    return found
