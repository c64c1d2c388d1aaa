"""A figure with sliders."""

import json
import math
import zlib
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from html import escape
from itertools import product
from typing import Any

import ipywidgets
from IPython.display import display

from predgeom.views.controls import NAME_SLIDERS, html_controls, live_controls
from predgeom.views.figure import Bundle, check_alt, rendering, still
from predgeom.views.slider import MOST_POSITIONS, Slider, Value
from predgeom.views.stage import Stage
from predgeom.views.style import stylesheet
from predgeom.views.summary import summarize

# In JupyterLab, the output before a saved picture would read "model not found".
_HIDE_DEAD_WIDGET = (
    ".jp-OutputArea-child:not(:has(.pg-live)):has(.jupyter-widgets):has(+ * [class^=pg-still]){display:none}"
)

Position = tuple[int, ...]


class Explorer:
    """A figure with sliders, shown as the last line of a cell, as in chapter 1.

    Under a kernel the sliders are ipywidgets. In the built site every position is drawn in advance, so they
    move with no kernel. A saved notebook and the PDF hold a picture of the start.

    Parameters
    ----------
    draw : callable
        Called as ``draw(*axes, **values)``, with one axes for each panel and one keyword for each slider. It
        plots with plain matplotlib and may return a line of text, shown under the panels. If it, or this
        package, raises ``ValueError`` at some positions, the message is shown there in place of the
        plot. An error from NumPy or matplotlib is a mistake in ``draw``, and is raised.
    panels : sequence of dict
        As for `panels`. Each needs ``xlim`` and ``ylim``, which stay fixed.
    sliders : dict of str to Slider
        At most 600 combinations of values.
    alt : str
        What the figure shows, for a reader who cannot see it.
    height : float
        The height of a row of panels in inches.
    digits : int
        As for `show`.

    Examples
    --------
    >>> def draw(axes, slope):
    ...     axes.plot([0, 1], [0, slope])
    ...     return f"slope {slope}"
    >>> sliders = {"slope": Slider("slope", [1, 2, 3])}
    >>> explorer = Explorer(draw, [dict(xlim=(0, 1), ylim=(0, 3))], sliders, alt="A line that tilts")
    >>> repr(explorer).splitlines()[:2]
    ['A line that tilts', 'at slope = 1: slope 1']
    """

    def __init__(
        self,
        draw: Callable[..., Any],
        panels: Sequence[Mapping[str, Any]],
        sliders: Mapping[str, Slider],
        alt: str,
        *,
        height: float = 2.8,
        digits: int = 4,
    ) -> None:
        check_alt(alt)
        if not (
            isinstance(sliders, Mapping) and sliders and all(isinstance(s, Slider) for s in sliders.values())
        ):
            raise TypeError(f"sliders must map each keyword of draw to a Slider, got {sliders!r}")
        self._sizes = [len(slider.values) for slider in sliders.values()]
        if (count := math.prod(self._sizes)) > MOST_POSITIONS:
            raise ValueError(
                f"sliders have {count} positions together, and the limit is {MOST_POSITIONS}: use fewer"
            )
        self._sliders, self._alt, self._digits = dict(sliders), alt, digits
        self._start = tuple(slider.index for slider in sliders.values())
        settings = [panels] if isinstance(panels, Mapping) else panels
        self._stage = Stage(draw, settings, height, self._values(self._start))
        self._require_a_picture()
        # Made now, since Jupyter would turn an error raised during display into a mere output.
        self._summary = self._summarize()
        self._page = self._site() if rendering() == "site" else ""

    def _values(self, position: Position) -> dict[str, Value]:
        return {name: s.values[i] for (name, s), i in zip(self._sliders.items(), position, strict=True)}

    def _name(self, position: Position) -> str:
        return ", ".join(
            f"{s.label} = {s.readouts[i]}" for s, i in zip(self._sliders.values(), position, strict=True)
        )

    def _require_a_picture(self) -> None:
        for position in (self._start, *product(*map(range, self._sizes))):
            with self._stage.scene(self._values(position)) as (is_valid, note):
                if is_valid:
                    return
        raise ValueError(f"draw fails at every position of the sliders. At {self._name(position)}: {note}")

    def _summarize(self) -> str:
        """The start in full, then a checksum at two corners and at the ends and middle of each slider."""
        start = self._start
        probes = [start, tuple(0 for _ in start), tuple(size - 1 for size in self._sizes)]
        for axis, size in enumerate(self._sizes):
            probes += [(*start[:axis], index, *start[axis + 1 :]) for index in (0, size // 2, size - 1)]
        lines = [self._alt]
        for position in dict.fromkeys(probes):
            with self._stage.scene(self._values(position)) as (_, note):
                data = summarize(self._stage.figure, self._digits)
            lines.append(f"at {self._name(position)}: {note}".rstrip())
            lines.append(data if position == start else f"  checksum {zlib.crc32(data.encode()):08x}")
        return "\n".join(lines)

    def _site(self) -> str:
        fragments: dict[str, int] = {}  # a panel that ignores a slider is stored once for all its positions
        frames = []
        for position in product(*map(range, self._sizes)):
            marks, note = self._stage.frame(self._values(position))
            frames.append([[fragments.setdefault(mark, len(fragments)) for mark in marks], note])
        readouts = [slider.readouts for slider in self._sliders.values()]
        data = json.dumps(
            {"readouts": readouts, "fragments": list(fragments), "frames": frames}, separators=(",", ":")
        )
        data = data.replace("</", "<\\/").replace("<!", "\\u003c!")  # these alone can end a script element
        return (
            f"<div class='pg-explorer mathjax_ignore'>{html_controls(list(self._sliders.values()))}"
            f"{self._html(self._start)}<script type='application/json'>{data}</script></div>"
        )

    def _html(self, position: Position) -> str:
        return self._stage.html(self._stage.frame(self._values(position)), self._alt)

    @cached_property
    def widget(self) -> Any:
        """The live sliders and their picture, as an ``ipywidgets.VBox``."""
        controls, picture = live_controls(list(self._sliders.values())), ipywidgets.HTML()
        box = ipywidgets.VBox([*controls, picture], layout={"max_width": "52em"}).add_class("pg-live")
        hide_still = f".pg-still-{box.model_id}{{display:none!important}}"
        style = f'<style onload="{NAME_SLIDERS}">{stylesheet()}{hide_still}</style>'

        def repaint(_: object = None) -> None:
            picture.value = style + self._html(tuple(control.index for control in controls))

        for control in controls:
            control.observe(repaint, "index")
        repaint()
        return box

    def __repr__(self) -> str:
        return self._summary

    def _repr_mimebundle_(self, **_: object) -> Bundle:
        if self._page:
            return {"text/html": self._page}, {}
        with self._stage.printable(self._values(self._start), f"Sliders at {self._name(self._start)}"):
            data, metadata = still(self._stage.figure, self._alt, self._summary)
        if rendering() == "live":
            # Widgets die with their kernel. So the picture is saved too, and the live widget hides it.
            display(self.widget)
            data["text/html"] = (
                f"<img class='pg-still-{self.widget.model_id}' alt='{escape(self._alt)}' "
                f"width='{metadata['image/png']['width']}' src='data:image/png;base64,{data['image/png']}'>"
                f"<style>{_HIDE_DEAD_WIDGET}</style>"
            )
        return data, metadata
