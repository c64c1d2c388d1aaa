"""Grade a class from a Canvas download, beside `nbgrader autograde`. Run it in .venv, which has nbgrader."""

import json
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import nbformat
from nbformat.v4 import new_notebook

from tools.course import release
from tools.course.__main__ import ASSIGNMENTS
from tools.course.assignment import Assignment, load_all
from tools.kernels import use_one_thread

CLASS_SIZE = 100
PEER_CLASS_SIZE = 10  # nbgrader takes one student after another, so its time is proportional to the class
WRONG_EVERY = 3


def submission(assignment: Assignment, handout: str, number: int) -> str:
    """The model answers. Every third student makes one of the slips of marking.toml."""
    sources = {cell.name: cell.source for cell in assignment.of_kind("answer", "written")}
    sources["id-1"] = f'student_id = "s{number}"'
    if number % WRONG_EVERY == 0:
        slip = assignment.wrong[number // WRONG_EVERY % len(assignment.wrong)]
        right = sources[f"answer-{slip.answer}"]
        sources[f"answer-{slip.answer}"] = (
            right.replace(slip.old, slip.new) if slip.old else f"{right}\n{slip.new}"
        )
    notebook = json.loads(handout)
    for cell in notebook["cells"]:
        cell["source"] = sources.get(cell["id"], cell["source"])
    return json.dumps(notebook)


def seconds(*command: str | Path, folder: Path | None = None) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", *command], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def ours(assignment: Assignment, size: int, folder: Path) -> tuple[float, float]:
    """The first run, and the run that adds the hand marks."""
    handout, rows = release.text(assignment), ["Student,ID,SIS Login ID,Section,Homework (1)"]
    with zipfile.ZipFile(download := folder / "submissions.zip", "w") as archive:
        for number in range(1, size + 1):
            archive.writestr(
                f"student{number}_{number}_{9000 + number}_hw.ipynb", submission(assignment, handout, number)
            )
            rows.append(f"Student {number},{number},s{number},A,")
    (roster := folder / "gradebook.csv").write_text("\n".join(rows))
    command = ["tools.course", "grade", "--out", str(folder / f"marks-{size}")]
    return seconds(*command, download, "--roster", roster), seconds(*command)


def nbgrader(assignment: Assignment, size: int, folder: Path) -> float:
    """Its course has the same cells, with the hidden helpers as given code and without the figures."""
    cells = [release.node(cell) for cell in assignment.cells if cell.kind != "figure"]
    (folder / "source/a").mkdir(parents=True)
    nbformat.write(
        new_notebook(cells=cells, metadata={"kernelspec": release.KERNEL}), folder / "source/a/a.ipynb"
    )
    options = ["--CourseDirectory.course_id=course"]
    seconds(
        "nbgrader",
        "generate_assignment",
        "a",
        "--ClearMarkScheme.enforce_metadata=False",
        *options,
        folder=folder,
    )
    for number in range(1, size + 1):
        (path := folder / f"submitted/s{number}/a/a.ipynb").parent.mkdir(parents=True)
        path.write_text(submission(assignment, (folder / "release/a/a.ipynb").read_text(), number))
    return seconds("nbgrader", "autograde", "a", *options, folder=folder)


def main() -> None:
    use_one_thread()
    os.environ["PATH"] = (
        f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # nbgrader's alembic
    )
    sizes = f"{CLASS_SIZE} students, s | Second run, s | {PEER_CLASS_SIZE} students, s"
    print(f"| Assignment | {sizes} | nbgrader, s | Ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    for assignment in load_all(ASSIGNMENTS / "source", sys.argv[1:] or ["01", "03"]):
        with tempfile.TemporaryDirectory() as name:
            first, second = ours(assignment, CLASS_SIZE, Path(name))
            small, _ = ours(assignment, PEER_CLASS_SIZE, Path(name))
            peer = nbgrader(assignment, PEER_CLASS_SIZE, Path(name))
        times = f"{first:.0f} | {second:.1f} | {small:.1f} | {peer:.1f}"
        print(f"| {assignment.name} | {times} | {peer / small:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
