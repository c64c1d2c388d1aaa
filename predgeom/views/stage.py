"""Panels with fixed axes, on which one picture after another is drawn."""

import dis
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from typing import Any, NamedTuple

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.text import Text

from predgeom.views.layout import Panels, panel_row
from predgeom.views.style import house_style
from predgeom.views.svg import Renderer


class Frame(NamedTuple):
    """What changes with the sliders: the marks of each panel, or none where ``note`` is an error."""

    marks: list[str]
    note: str


def _labels(axes: Axes) -> list[Text]:
    """The titles and axis labels, which ``draw`` may rewrite."""
    titles = [child for child in axes.get_children() if isinstance(child, Text) and child not in axes.texts]
    return [*titles, axes.xaxis.label, axes.yaxis.label]


def _is_deliberate(error: ValueError) -> bool:
    """Whether a ``raise`` in the author's code or in this package made the error, and not a library."""
    entry = error.__traceback__
    assert entry is not None
    while entry.tb_next:
        entry = entry.tb_next
    package = entry.tb_frame.f_globals.get("__name__", "").partition(".")[0]
    is_raise = dis.opname[entry.tb_frame.f_code.co_code[entry.tb_lasti]] == "RAISE_VARARGS"
    return is_raise and package not in ("matplotlib", "numpy", "pandas", "scipy")


class Stage:
    """Draws the axes once, and after that only what ``draw`` adds to them."""

    def __init__(
        self,
        draw: Callable[..., Any],
        settings: Sequence[Mapping[str, Any]],
        height: float,
        start: Mapping[str, Any],
    ) -> None:
        self._draw, self.figure = draw, Panels(settings, height)
        for number, setting in enumerate(settings, 1):
            for name in ("xlim", "ylim"):
                if any(end is None for end in setting.get(name, [None])):
                    raise ValueError(
                        f"panel {number} needs fixed limits: add {name}=(low, high) to {setting!r}"
                    )
        panels = self.figure.panels
        self._scenery = {child for axes in panels for child in axes.get_children()}
        self._labels = {label: label.get_text() for axes in panels for label in _labels(axes)}
        self._view = self._current_view()
        self._renderers = [Renderer() for _ in panels]
        with self.scene(start):
            self._drops = self.figure.finish()
            self._boxes = [box for _, box in self.figure.parts()]
        self._draw_backdrops()

    def _draw_backdrops(self) -> None:
        for label in self._labels:
            label.set_visible(False)
        pairs = zip(self._renderers, self.figure.panels, strict=True)
        self._backdrops = [renderer.fragment([axes]) for renderer, axes in pairs]
        for label in self._labels:
            label.set_visible(True)

    def _current_view(self) -> list[object]:
        return [
            (axes.get_xlim(), axes.get_ylim(), axes.get_xscale(), axes.get_yscale())
            for axes in self.figure.axes
        ]

    def _added(self, axes: Axes) -> list[Artist]:
        return [child for child in axes.get_children() if child not in self._scenery]

    def _clear(self) -> None:
        for axes in self.figure.panels:
            for artist in self._added(axes):
                artist.remove()
            axes.containers.clear()  # or the stems and bars of earlier pictures would stay in the legend
            axes.set_prop_cycle(None)
        for label, text in self._labels.items():
            label.set_text(text)

    @contextmanager
    def scene(self, values: Mapping[str, Any]) -> Iterator[tuple[bool, str]]:
        """Draw one position until the block ends. Yields whether it is valid, and its caption or error."""
        with house_style():
            try:
                try:
                    caption = self._draw(*self.figure.panels, **values)
                    outcome = True, caption if isinstance(caption, str) else ""
                except ValueError as error:
                    if not _is_deliberate(error):
                        raise
                    self._clear()
                    outcome = False, str(error)
                if self._current_view() != self._view:
                    raise ValueError("draw must not add axes or change limits or scales: set them in panels")
                yield outcome
            finally:
                self._clear()

    def _add_legends(self) -> None:
        for axes, drop, box, renderer in zip(
            self.figure.panels, self._drops, self._boxes, self._renderers, strict=True
        ):
            if legend := self.figure.add_legend(axes, drop):
                box.y0 = min(box.y0, legend.get_window_extent(renderer).y0 - 3)  # it may have gained a row

    @contextmanager
    def printable(self, values: Mapping[str, Any], footer: str) -> Iterator[None]:
        """Put one position on the figure until the block ends, with its note and a footer underneath."""
        with self.scene(values) as (_, note):
            self._add_legends()
            width = int(13 * self.figure.get_figwidth())
            lines = "\n".join(textwrap.wrap(note, width) + textwrap.wrap(footer, width))
            text = self.figure.text(0.5, 0, lines, ha="center", va="top", size=9, parse_math=False)
            yield
            text.remove()
        self._draw_backdrops()  # saving leaves the axis labels placed for another resolution

    def frame(self, values: Mapping[str, Any]) -> Frame:
        with self.scene(values) as (valid, note):
            if not valid:
                return Frame([], note)
            self._add_legends()
            pairs = zip(self._renderers, self.figure.panels, strict=True)
            return Frame(
                [renderer.fragment(self._added(axes) + _labels(axes)) for renderer, axes in pairs], note
            )

    def html(self, frame: Frame, alt: str) -> str:
        """The panels and the note under them. Fits any frame that was made before this call."""
        marks = frame.marks or [""] * len(self._boxes)
        elements = [
            renderer.element(box, f"{backdrop}<g class='pg-marks'>{mark}</g>")
            for renderer, box, backdrop, mark in zip(
                self._renderers, self._boxes, self._backdrops, marks, strict=True
            )
        ]
        row = panel_row(elements, self._boxes[0].width, self.figure.columns, alt)
        note = f"<div class='pg-note' role='status'>{escape(frame.note)}</div>"
        return f"<div class='pg-stage{'' if frame.marks else ' pg-invalid'}'>{row}{note}</div>"
