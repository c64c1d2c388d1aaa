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
import traceback
from collections.abc import Collection
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import predgeom as pg

from ..cell import HIDDEN_TESTS
from .guard import Guard

MOST_MEMORY = 2 * 2**30  # bytes: an endless loop that builds a list should not take the machine with it
MOST_SHOWN = 300  # characters of one value; a longer array is a curve, which a marker cannot check by eye
TEST_FILE = "<test>"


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


def _split(source: str) -> dict[str, str]:
    """The visible and the hidden part of a test, each with its lines in their places."""
    hidden = [""] * (source.count("\n") + 1)
    for match in HIDDEN_TESTS.finditer(source):
        first, lines = source.count("\n", 0, match.start(1)), match[1].split("\n")
        hidden[first : first + len(lines)] = lines
    visible = HIDDEN_TESTS.sub(lambda match: "\n" * match[0].count("\n"), source)
    return {"visible": visible, "hidden": "\n".join(hidden)}


def _describe(value: Any) -> str:
    """A value to four digits. Empty if it is long, or is not made of numbers and words."""
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if isinstance(value, float | complex):
        return f"{value:.0f}" if isinstance(value, float) and 1e3 < abs(value) < 1e9 else f"{value:.4g}"
    if isinstance(value, dict):
        return _describe([f"{key}: {_describe(entry)}" for key, entry in value.items()])
    if isinstance(value, list | tuple | set):
        entries = [_describe(entry) for entry in value]
        text = f"[{', '.join(entries)}]"
        return text if all(entries) and len(text) <= MOST_SHOWN else ""
    return str(value) if isinstance(value, int | str) else ""


class Examiner:
    def __init__(self, student_id: str, guard: Guard) -> None:
        self.shell: Any = Shell.instance(config=Config(HistoryManager={"enabled": False}))
        self.student, self.guard = self.shell.user_ns, guard
        self.student["student_id"] = student_id
        guard.student = self.student
        self.trusted = Trusted({"__name__": "given", "student_id": student_id}, self.student, guard)
        self.comparisons = [(vars(module), dict(vars(module))) for module in (np, np.testing, pg)]
        self.stage = self.message = ""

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
        elif kind == "value":
            self.message = _describe(eval(f"({source}\n)", self.student | self.trusted))
        else:
            # In case np.allclose has been made to agree with anything.
            for names, originals in self.comparisons:
                names.update(originals)
            scope = Trusted(self.trusted, self.student, self.guard)
            for stage, code in _split(source).items():
                self.stage = stage
                exec(compile(code, TEST_FILE, "exec"), scope)

    def outcome(self, kind: str, source: str) -> dict[str, Any]:
        self.stage = self.message = self.guard.borrowed = error = ""
        start, line = time.process_time(), 0
        try:
            self.run(kind, source)
        except BaseException as raised:  # sys.exit() too
            error = next(c.__name__ for c in type(raised).__mro__ if getattr(builtins, c.__name__, None) is c)
            self.message = " ".join(str(raised).split())[:300]
            frames = traceback.walk_tb(raised.__traceback__)
            line = next((number for frame, number in frames if frame.f_code.co_filename == TEST_FILE), 0)
        return {
            "error": error,
            "stage": self.stage,
            "line": line,
            "borrowed": self.guard.borrowed,
            "message": self.message,
            "seconds": time.process_time() - start,
        }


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
