"""The process in which one submission runs. It is sent cells one at a time, and says how each ended."""

import builtins
import contextlib
import functools
import json
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Collection
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import predgeom as pg

from .assignment import HIDDEN_TESTS
from .guard import Guard

MOST_MEMORY = 2 * 2**30  # bytes: an endless loop that builds a list should not take the machine with it


class Shell(InteractiveShell):
    """IPython, so that magics work, less those that need a screen or would install something."""

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        if magic_name in ("matplotlib", "pip", "conda", "mamba", "config"):
            return None
        return super().run_line_magic(magic_name, line, _stack_depth + 1)

    def system(self, cmd: str) -> None:
        pass

    def showtraceback(self, *arguments: Any, **options: Any) -> None:
        pass


class Trusted(dict[str, Any]):
    """The names of the given cells and the tests. Only what is missing here is taken from the student."""

    def __init__(self, names: dict[str, Any], student: dict[str, Any], guard: Guard) -> None:
        super().__init__(names)
        self.student, self.guard = student, guard

    def __missing__(self, name: str) -> Any:
        if hasattr(builtins, name):
            raise KeyError(name)
        value = self.student[name]
        return functools.partial(self.guard.call, value) if callable(value) else value


class Examiner:
    def __init__(self, student_id: str, guard: Guard) -> None:
        self.shell: Any = Shell.instance(config=Config(HistoryManager={"enabled": False}))
        self.student, self.guard = self.shell.user_ns, guard
        self.student["student_id"] = student_id
        guard.student = self.student
        self.trusted = Trusted({"__name__": "given", "student_id": student_id}, self.student, guard)
        self.comparisons = [(vars(module), dict(vars(module))) for module in (np, np.testing, pg)]
        self.stage = ""

    def run(self, kind: str, source: str) -> None:
        if kind == "own":
            self.shell.run_cell(source, silent=True).raise_error()
        elif kind == "answer":
            self.guard.call(self.shell.run_cell, source, silent=True).raise_error()
        elif kind in ("given", "hidden"):
            before = dict(self.trusted)
            exec(source, self.trusted)
            if kind == "given":
                before["__builtins__"] = self.trusted["__builtins__"]
                self.student |= {k: new for k, new in self.trusted.items() if new is not before.get(k, self)}
        else:
            # In case np.allclose has been made to agree with anything.
            for names, originals in self.comparisons:
                names.update(originals)
            scope = Trusted(self.trusted, self.student, self.guard)
            self.stage = "visible"
            exec(HIDDEN_TESTS.sub("", source), scope)
            self.stage = "hidden"
            exec("\n".join(HIDDEN_TESTS.findall(source)), scope)

    def outcome(self, kind: str, source: str) -> dict[str, Any]:
        self.stage = self.guard.borrowed = error = message = ""
        start = time.process_time()
        try:
            self.run(kind, source)
        except BaseException as raised:  # sys.exit() too
            error = next(c.__name__ for c in type(raised).__mro__ if getattr(builtins, c.__name__, None) is c)
            message = " ".join(str(raised).split())[:300]
        seconds = time.process_time() - start
        return dict(
            error=error, stage=self.stage, borrowed=self.guard.borrowed, message=message, seconds=seconds
        )


def _end_with_grader() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(0 if os.name == "posix" else os.getpid(), signal.SIGTERM)  # 0 is the group that serve began


def serve(
    pipe: Connection, folder: str, student_id: str, allow: Collection[str], forbid: Collection[str]
) -> None:
    if os.name == "posix":
        os.setsid()  # so that whatever the submission starts can be ended with it
        with contextlib.suppress(OSError, ValueError):  # not every system lets it be set
            import resource

            resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    threading.Thread(target=_end_with_grader, daemon=True).start()
    os.chdir(folder)
    os.environ.update(IPYTHONDIR=folder)
    for stream in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    examiner = Examiner(student_id, Guard(allow, forbid))
    pipe.send_bytes(b"{}")
    while True:
        pipe.send_bytes(json.dumps(examiner.outcome(*pipe.recv())).encode())
