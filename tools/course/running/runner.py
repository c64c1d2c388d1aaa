"""Run cells in an examiner, and start another whenever a cell hangs or kills it.

nbgrader's own executor cannot do this: it loses the rest of a notebook along with the kernel.
"""

import contextlib
import json
import multiprocessing
import os
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tools.kernels import use_one_thread

from .. import CourseError
from ..assignment import Assignment
from ..cell import TESTS, Cell

PRELOAD = [__name__, "tools.course.running.examiner", "predgeom.views", "matplotlib.pyplot"]
TIMEOUT, CRASH = "timeout", "crash"
STOP_CHECK_SECONDS = 0.1
# Starting or joining a process also polls every other one, which is not safe from two threads at once.
_PROCESS_LOCK = threading.Lock()


@dataclass(frozen=True)
class Outcome:
    error: str = ""  # the name of a built-in exception, TIMEOUT or CRASH
    stage: str = ""  # the part of a test that was running: visible or hidden
    line: int = 0  # of the test, where it stopped
    borrowed: str = ""  # the library routine that was called
    message: str = ""  # a value, or the text of an error. Never for students: it may quote hidden inputs
    seconds: float = 0


def _serve(*arguments: Any) -> None:
    from .examiner import serve  # late, so that NumPy loads after the thread count is set

    serve(*arguments)


@contextlib.contextmanager
def _examiner(
    assignment: Assignment, student_id: str, timeout: float, stop: threading.Event
) -> Iterator[Callable[[Cell], Outcome]]:
    use_one_thread()
    os.environ["MPLBACKEND"] = "agg"
    # Forking from a server that has done the imports saves seconds for each submission.
    context: Any = multiprocessing.get_context("forkserver" if os.name == "posix" else "spawn")
    context.set_forkserver_preload(PRELOAD)
    pipe, far_end = context.Pipe()

    def run(cell: Cell) -> Outcome:
        try:
            pipe.send((cell.kind, cell.source))
            deadline = time.monotonic() + timeout
            while not stop.is_set():
                if pipe.poll(STOP_CHECK_SECONDS):
                    return Outcome(**json.loads(pipe.recv_bytes()))
                if time.monotonic() > deadline:
                    return Outcome(TIMEOUT)
            raise KeyboardInterrupt
        except (EOFError, OSError, TypeError, ValueError):
            return Outcome(CRASH)

    with pipe, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        arguments = (far_end, folder, student_id, assignment.allow, assignment.forbid)
        process = context.Process(target=_serve, args=arguments)
        with _PROCESS_LOCK:
            process.start()
        far_end.close()
        try:
            try:
                pipe.recv_bytes()  # starting up is not charged to the first cell
            except EOFError:
                raise CourseError("the process that runs submissions did not start") from None
            yield run
        finally:
            with contextlib.suppress(AttributeError, OSError):
                os.killpg(process.pid, signal.SIGKILL)
            with _PROCESS_LOCK:
                process.kill()
                process.join()


def run(
    assignment: Assignment,
    cells: Sequence[Cell],
    student_id: str,
    timeout: float,
    stop: threading.Event | None = None,
) -> list[Outcome]:
    """How each cell ended. A cell that hangs or crashes is left out, and the rest still run."""
    outcomes: list[Outcome] = []
    while len(outcomes) < len(cells):
        with _examiner(assignment, student_id, timeout, stop or threading.Event()) as run_cell:
            for index, cell in enumerate(cells):
                is_new = index == len(outcomes)
                if not is_new and (cell.kind in TESTS or outcomes[index].error in (TIMEOUT, CRASH)):
                    continue
                outcome = run_cell(cell)
                if is_new:
                    outcomes.append(outcome)
                if outcome.error in (TIMEOUT, CRASH):
                    outcomes[index] = outcome
                    break
    return outcomes
