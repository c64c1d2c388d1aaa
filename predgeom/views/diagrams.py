"""Block diagrams and time lines."""

import math
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.text import Text

from predgeom.views.style import colors

_ARROW = {"arrowstyle": "-|>", "color": colors.muted, "linewidth": 1.2}
# How an arrow bends: not at all, away from the arrow that comes back, or into a loop above its block.
_STRAIGHT, _BOWED, _LOOP = "arc3", "arc3,rad=-0.3", "arc,angleA=115,angleB=65,armA=36,armB=36,rad=10"


def _block(axes: Axes, text: str, column: float, row: float, color: str | None = None) -> Text:
    frame = {"facecolor": to_rgba(color, 0.12) if color else "none", "edgecolor": color or "none"}
    box = {"boxstyle": f"round,pad={0.45 if color else 0.15}", "linewidth": 1.4, **frame}
    return axes.text(column, row, text, ha="center", va="center", color=colors.ink, bbox=box)


def _arrow(axes: Axes, start: Text, end: Text, bend: str, label: str = "") -> None:
    (x, y), (end_x, end_y) = start.get_position(), end.get_position()
    ends = {"patchA": start.get_bbox_patch(), "patchB": end.get_bbox_patch(), "connectionstyle": bend}
    axes.annotate("", (end_x, end_y), (x, y), arrowprops=_ARROW | ends)
    # A label stands above a level arrow, or to the right of an upright one. A bowed arrow has it outside.
    is_level, side = abs(end_x - x) >= abs(end_y - y), -1 if bend == _BOWED and (end_x, end_y) < (x, y) else 1
    gap = side * {_STRAIGHT: 4, _BOWED: 17, _LOOP: 35}[bend]
    axes.annotate(
        label,
        ((x + end_x) / 2, (y + end_y) / 2),
        (0, gap) if is_level else (gap, 0),
        textcoords="offset points",
        ha="center" if is_level else "left" if side > 0 else "right",
        va="center" if not is_level else "bottom" if side > 0 else "top",
        color=colors.ink,
        size=9,
    )


def draw_blocks(
    axes: Axes,
    blocks: Mapping[str, tuple[str, float, float] | tuple[str, float, float, str]],
    arrows: Sequence[tuple[str, str] | tuple[str, str, str]],
) -> None:
    """Draw a block diagram, as in chapter 5.

    Parameters
    ----------
    axes
        Where to draw. One panel has room for about five columns.
    blocks
        For each name, ``(text, column, row)``, which is drawn as plain text, or
        ``(text, column, row, colour)``, which is drawn in a box. Row 0 is at the top.
    arrows
        Each is ``(from, to)`` or ``(from, to, label)``. An arrow from a block to itself is a loop.

    Examples
    --------
    >>> figure, axes = pg.panels({}, height=1)
    >>> blocks = {"in": ("shocks", 0, 0), "D": ("filter", 1, 0, pg.colors.spectrum), "out": ("data", 2, 0)}
    >>> pg.draw_blocks(axes, blocks, [("in", "D"), ("D", "out")])
    """
    pairs = [arrow[:2] for arrow in arrows]
    if unknown := sorted({name for pair in pairs for name in pair} - blocks.keys()):
        raise ValueError(f"arrows must join the blocks {list(blocks)}, but they name {unknown}.")
    drawn = {name: _block(axes, *block) for name, block in blocks.items()}
    for start, end, *label in arrows:
        bend = _LOOP if start == end else _BOWED if (end, start) in pairs else _STRAIGHT
        _arrow(axes, drawn[start], drawn[end], bend, *label)
    if axes.get_autoscale_on():
        _, columns, rows = zip(*(block[:3] for block in blocks.values()), strict=True)
        axes.set(xlim=(min(columns) - 0.5, max(columns) + 0.5), ylim=(max(rows) + 0.5, min(rows) - 0.5))
        axes.set(frame_on=False, xticks=[], yticks=[])


def draw_timeline(
    axes: Axes, spans: Sequence[tuple[str, float, float, str]], ticks: Mapping[int, str]
) -> None:
    """Draw stretches of time one under another, with a dot for each step, as in chapter 5.

    Parameters
    ----------
    axes
        Where to draw.
    spans
        Each is ``(label, first step, last step, colour)``. An infinite end is drawn as an arrow.
    ticks
        The steps to mark on the time axis, with their labels.

    Examples
    --------
    >>> figure, axes = pg.panels({}, height=1.5)
    >>> spans = [("past", -np.inf, 0, pg.colors.ideal), ("window", -3, 0, pg.colors.window)]
    >>> pg.draw_timeline(axes, spans, {-3: "t - 3", 0: "t"})
    """
    if backwards := [span for span in spans if not span[1] <= span[2]]:
        raise ValueError(f"spans must give the first step before the last, got {backwards[0]!r}.")
    steps = [*ticks, *(step for span in spans for step in span[1:3] if math.isfinite(step))]
    low, high = min(steps) - 2, max(steps) + 2
    for row, (_, first, last, color) in enumerate(spans):
        dots = range(math.ceil(max(first, low + 1)), math.floor(min(last, high - 1)) + 1)
        axes.plot([max(first, low), min(last, high)], [row, row], color=color, lw=2)
        axes.plot(dots, [row] * len(dots), "o", color=color)
        for end, edge, head in ((first, low, "<"), (last, high, ">")):
            if math.isinf(end):
                axes.plot(edge, row, head, color=color)
    axes.set(xlim=(low - 0.5, high + 0.5), ylim=(len(spans) - 0.5, -0.5), xlabel="time")
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set_yticks(range(len(spans)), [span[0] for span in spans])
    axes.tick_params(left=False)
    axes.grid(False, axis="y")
    axes.spines.left.set_visible(False)
