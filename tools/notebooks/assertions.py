"""Remove a cell's assertions, which hold only for the book's own parameters."""

import ast
from collections.abc import Iterator


def _only_asserts(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assert():
            return True
        case ast.Expr(value=ast.Call(func=function)):
            return ".testing.assert" in ast.unparse(function)
        case ast.For() | ast.If():
            return all(map(_only_asserts, statement.body + statement.orelse))
    return False


def _removals(node: ast.AST) -> Iterator[tuple[ast.stmt, bool]]:
    """Each statement to remove, and whether its block would be left empty without a ``pass`` in its place."""
    for _, block in ast.iter_fields(node):
        for child in block if isinstance(block, list) else []:
            if isinstance(child, ast.stmt) and _only_asserts(child):
                is_emptied = not isinstance(node, ast.Module) and all(map(_only_asserts, block))
                yield child, is_emptied and child is block[0]
            elif isinstance(child, ast.AST):
                yield from _removals(child)


def without_assertions(source: str) -> str:
    """An assertion takes with it the comment above it, and a loop that does nothing else."""
    lines = source.split("\n")
    for statement, needs_pass in reversed(list(_removals(ast.parse(source)))):
        first, last = statement.lineno - 1, statement.end_lineno or statement.lineno
        while first and lines[first - 1].lstrip().startswith("#"):
            first -= 1
        while first and not lines[first - 1] and not any(lines[last : last + 1]):
            first -= 1
        lines[first:last] = [" " * statement.col_offset + "pass"] * needs_pass
    stripped = "\n".join(lines).strip("\n")
    return stripped if ast.parse(stripped).body else ""
