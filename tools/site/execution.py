"""Run the notebooks for the site, several at once, and keep their outputs until their code changes.

The site cannot use the stored outputs, because its figures and sliders are HTML that the kernel makes.
"""

import ast
import hashlib
import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cache
from importlib.metadata import distributions
from importlib.resources import files
from pathlib import Path
from typing import Any

import nbformat
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

from tools.kernels import NoisyCellError, code_cells, lacks_jax, prepare_kernels, run

# A kernel takes up to 1 GB.
MOST_KERNELS = 4
WITHOUT_JAX = (
    "```{note}\nThis copy of the book was built without JAX. So this chapter shows its stored results and "
    "pictures, and its sliders do not move.\n```"
)


def code_of(source: str) -> str:
    """A module without its comments, docstrings and layout, none of which can change a result."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = None
    return ast.dump(tree)


@cache
def software_digest() -> str:
    """It changes with the package's code and data, and with the version of any library."""
    digest = hashlib.sha256(
        repr((sys.version, sorted((d.name, d.version) for d in distributions()))).encode()
    )
    for path in sorted(Path(str(files("predgeom"))).rglob("*.*")):
        if path.suffix == ".py":
            digest.update(code_of(path.read_text(encoding="utf-8")).encode())
        elif path.suffix not in (".pyc", ".css", ".js"):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def outputs_file(app: Sphinx, page: str, notebook: Any) -> Path:
    code = repr(
        [(cell.source, "raises-exception" in cell.metadata.get("tags", [])) for cell in code_cells(notebook)]
    )
    key = hashlib.sha256((software_digest() + code).encode()).hexdigest()[:16]
    return Path(app.outdir).parent / "outputs" / f"{Path(page).name}.{key}.json"


def run_and_keep(notebook: Any, path: Path) -> float:
    """Returns the seconds that it took."""
    start = time.monotonic()
    run(notebook)
    path.parent.mkdir(parents=True, exist_ok=True)
    for older in path.parent.glob(f"{path.name.split('.')[0]}.*"):
        older.unlink()
    outputs = [{key: cell[key] for key in ("outputs", "execution_count")} for cell in code_cells(notebook)]
    (partial := path.with_suffix(".part")).write_text(json.dumps(outputs), encoding="utf-8")
    partial.replace(path)  # so that an interrupted build leaves no half-written file
    return time.monotonic() - start


def run_changed(app: Sphinx, env: BuildEnvironment, pages: list[str]) -> None:
    waiting = {}
    for page in pages:
        if str(env.doc2path(page)).endswith(".ipynb"):
            notebook = nbformat.read(env.doc2path(page), as_version=4)
            if lacks_jax(notebook):
                print(f"JAX is not installed, so {page} shows its stored pictures.", file=sys.stderr)
            elif code_cells(notebook) and not outputs_file(app, page, notebook).exists():
                waiting[page] = notebook
    prepare_kernels("site")
    pool = ThreadPoolExecutor(min(os.process_cpu_count() or 1, MOST_KERNELS))
    try:
        # The last chapters are the slowest, so they start first.
        jobs = {
            pool.submit(run_and_keep, notebook, outputs_file(app, page, notebook)): page
            for page, notebook in sorted(waiting.items(), reverse=True)
        }
        for done, job in enumerate(as_completed(jobs), 1):
            try:
                print(f"[{done}/{len(jobs)}] ran {jobs[job]} in {job.result():.0f} s", file=sys.stderr)
            except (CellExecutionError, CellTimeoutError, DeadKernelError, NoisyCellError) as error:
                logging.getLogger(__name__).warning(str(error), location=jobs[job])
    finally:
        pool.shutdown(cancel_futures=True)


def insert_outputs(app: Sphinx, page: str, source: list[str]) -> None:
    if not str(app.env.doc2path(page)).endswith(".ipynb"):
        return
    notebook = nbformat.reads(source[0], as_version=4)
    if lacks_jax(notebook):
        notebook.cells.insert(1, nbformat.v4.new_markdown_cell(WITHOUT_JAX))
    elif (path := outputs_file(app, page, notebook)).exists():
        for cell, kept in zip(code_cells(notebook), json.loads(path.read_bytes()), strict=True):
            cell.update(kept)
    source[0] = json.dumps(notebook)


def connect(app: Sphinx) -> None:
    if app.builder.format == "html":
        # Sphinx cannot see that a change in the package or in another page has made a page stale.
        app.connect("env-get-outdated", lambda app, env, *_: env.found_docs)
        app.connect("env-before-read-docs", run_changed)
        app.connect("source-read", insert_outputs)


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("builder-inited", connect)
    return {"parallel_read_safe": True}
