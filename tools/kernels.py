"""Running a notebook in a kernel, with the same settings every time."""

import os
import re
import tempfile
from importlib.util import find_spec
from typing import Any

import nbformat
from nbclient import NotebookClient

SECONDS_PER_CELL = 300


class NoisyCellError(Exception):
    """A cell wrote to stderr. A warning holds the paths of one machine, so it cannot be stored."""


def use_one_thread() -> None:
    """Keep BLAS to one thread here and in child processes, so that sums are always taken in one order."""
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))


def prepare_kernels(rendering: str) -> None:
    """Make the kernels started from now on show figures as ``"site"`` or as ``"still"``."""
    from predgeom.views.figure import RENDERING  # late, since it loads NumPy and so fixes the thread count

    use_one_thread()
    os.environ["TQDM_DISABLE"] = "1"  # on a slow machine a bar would appear in the outputs
    os.environ[RENDERING] = rendering


def code_cells(notebook: Any) -> list[Any]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def lacks_jax(notebook: Any) -> bool:
    """Whether the notebook imports JAX, and JAX is not installed. Some computers have no build of it."""
    needs_it = any(re.search(r"^(import|from) jax\b", cell.source, re.M) for cell in code_cells(notebook))
    return needs_it and not (find_spec("jax") and find_spec("optax"))


def run(notebook: nbformat.NotebookNode) -> None:
    """Fill in the outputs. The kernel starts in an empty folder, since a chapter must run from any."""
    options: dict[str, Any] = {"record_timing": False, "store_widget_state": False, "coalesce_streams": True}
    client = NotebookClient(notebook, kernel_name="python3", timeout=SECONDS_PER_CELL, **options)
    client.extra_arguments = [
        "--log-level=ERROR"
    ]  # or each kernel warns that its local port is not encrypted
    with tempfile.TemporaryDirectory() as folder:
        client.execute(cwd=folder)
    for cell in code_cells(notebook):
        for output in cell.outputs:
            if output.get("name") == "stderr":
                raise NoisyCellError(f"this cell wrote to stderr:\n{cell.source}\n\n{output.text}")
