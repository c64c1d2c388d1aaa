"""Run notebooks and store their outputs, so that a second run changes no byte."""

import argparse
import hashlib
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import nbformat
from nbclient.exceptions import CellExecutionError, CellTimeoutError

from tools.kernels import NoisyCellError, prepare_kernels, run

METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}
AUTHORED = ("mystnb", "tags")  # the rest of a cell's metadata is left by an editor


def normalize(notebook: Any) -> None:
    """Keep what the author wrote, and derive the cells' ids from it."""
    notebook.update(metadata=METADATA, nbformat_minor=5)
    seen: Counter[str] = Counter()
    for cell in notebook.cells:
        seen[cell.source] += 1
        cell.id = hashlib.sha256(f"{seen[cell.source]} {cell.source}".encode()).hexdigest()[:8]
        cell.metadata = {key: cell.metadata[key] for key in AUTHORED if cell.metadata.get(key)}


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
