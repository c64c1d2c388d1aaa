"""Notice when a student's code reaches a library routine that it should have written itself."""

import sys
from collections.abc import Callable, Collection
from types import FrameType
from typing import Any

LIBRARIES = ("predgeom", "statsmodels", "arch.")
FREE_MODULES = ("predgeom.examples", "predgeom.views")
FREE_NAMES = {"<module>", "__init__", "__post_init__", "__getattr__", "__repr__", "__len__", "__iter__"}
FREE_NAMES |= {"__eq__", "__hash__", "_repr_html_", "_repr_latex_", "_repr_pretty_"}


class Guard:
    """It watches which code runs, and not what that code is called, so an alias hides nothing."""

    def __init__(self, allow: Collection[str], forbid: Collection[str]) -> None:
        self.allow, self.forbid = FREE_NAMES | set(allow), set(forbid)
        self.student: dict[str, Any] = {}  # the namespace of the student's cells
        self.borrowed = ""  # recorded and not raised, since a student's code could catch an exception

    def call(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        before = sys.gettrace()
        sys.settrace(self._on_call)
        try:
            return function(*arguments, **options)
        finally:
            sys.settrace(before)

    def _on_call(self, frame: FrameType, event: str, argument: object) -> None:
        module = frame.f_globals.get("__name__") or ""
        if module.startswith(LIBRARIES) or (
            frame.f_code.co_name in self.forbid and module.startswith(("numpy", "scipy"))
        ):
            self.borrowed = self.borrowed or ("" if self._excused(frame) else frame.f_code.co_name)

    def _excused(self, frame: FrameType | None) -> bool:
        """Whether the call comes through something allowed, which may use whatever it likes."""
        while frame and frame.f_globals is not self.student and frame.f_globals is not globals():
            module = frame.f_globals.get("__name__") or ""
            if module == "given" or module.startswith(FREE_MODULES):
                return True
            if module.startswith(LIBRARIES) and frame.f_code.co_name in self.allow:
                return True
            frame = frame.f_back
        return False
