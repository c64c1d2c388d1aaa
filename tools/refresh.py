"""Run notebooks and store their outputs, so that a second run changes no byte."""

import argparse
import hashlib
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from nbclient.exceptions import CellExecutionError, CellTimeoutError

from tools.kernels import NoisyCellError, prepare_kernels, run

METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}
AUTHORED = ("mystnb", "tags")  # the rest of a cell's metadata is derived here, or is an editor's litter
START = re.compile(r"^(?=[`:]{3,}\{solution-start\})", re.MULTILINE)
END = re.compile(r"^([`:]{3,}\{solution-end\}\s*?\n[`:]{3,})[ \t]*$", re.MULTILINE)


def split_at_solutions(cells: list[Any]) -> Iterator[Any]:
    """Give each gated solution cells of its own, since JupyterLab folds whole cells."""
    for cell in cells:
        if cell.cell_type != "markdown":
            yield cell
            continue
        for text in END.sub("\\1\0", START.sub("\0", cell.source)).split("\0"):
            if text.strip():
                yield nbformat.from_dict({**cell, "source": text.strip("\n")})


def normalize(notebook: Any) -> None:
    """Keep what the author wrote, and derive the ids and JupyterLab's folding from it."""
    notebook.update(metadata=METADATA, nbformat_minor=5, cells=list(split_at_solutions(notebook.cells)))
    seen: Counter[str] = Counter()
    in_solution = False
    for cell in notebook.cells:
        seen[cell.source] += 1
        cell.id = hashlib.sha256(f"{seen[cell.source]} {cell.source}".encode()).hexdigest()[:8]
        cell.metadata = {key: cell.metadata[key] for key in AUTHORED if cell.metadata.get(key)}
        tags, is_code = set(cell.metadata.get("tags", [])), cell.cell_type == "code"
        if in_solution or tags & {"hide-cell", "hide-input"}:
            cell.metadata["jupyter"] = {"source_hidden": True}
        if is_code and (in_solution or tags & {"hide-cell", "hide-output"}):
            cell.metadata.setdefault("jupyter", {})["outputs_hidden"] = cell.metadata["collapsed"] = True
        if not is_code:  # jupyterlab-myst folds the cell that starts a solution, but none after it
            in_solution = bool(in_solution or START.match(cell.source)) and not END.search(cell.source)


def refresh(path: Path) -> None:
    """Run one notebook from an empty folder. It is rewritten only if every cell ran cleanly."""
    notebook = nbformat.read(path, as_version=4)
    run(notebook)
    normalize(notebook)
    path.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="+", type=Path)
    prepare_kernels("still")
    status = 0
    for path in parser.parse_args().notebooks:
        try:
            refresh(path)
            print(f"refreshed {path}")
        except (CellExecutionError, CellTimeoutError, NoisyCellError, OSError, ValueError) as error:
            print(f"{path} was left as it was: {error}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
