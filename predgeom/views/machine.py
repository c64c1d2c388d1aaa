"""Hidden Markov models as state diagrams."""

from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, PathPatch, Polygon
from matplotlib.path import Path
from numpy.typing import ArrayLike

from predgeom.views.style import colors

MOST_DRAWN_STATES = 26
_HEAD = 0.11


def _xy(points: Any) -> Any:
    return np.column_stack([np.real(points), np.imag(points)])


def _arrow(axes: Axes, curve: list[complex]) -> None:
    """A Bezier curve with a head at its end."""
    code = Path.CURVE3 if len(curve) == 3 else Path.CURVE4
    axes.add_patch(
        PathPatch(
            Path(_xy(curve), [Path.MOVETO] + [code] * (len(curve) - 1)), fc="none", ec=colors.muted, lw=1.1
        )
    )
    back = _HEAD * (curve[-2] - curve[-1]) / abs(curve[-2] - curve[-1])
    axes.add_patch(
        Polygon(_xy(curve[-1] + back * np.array([0, 1 + 0.35j, 1 - 0.35j])), color=colors.muted, lw=0)
    )


def _loop(axes: Axes, state: complex, away: complex, radius: float, lines: int) -> complex:
    """An arrow from a state to itself. Returns the place for its label."""
    reaches = np.array([radius, radius + 0.45, radius + 0.45, radius])
    _arrow(axes, list(state + away * reaches * np.exp([0.5j, 0.6j, -0.6j, -0.5j])))
    if abs(away.real) < 0.5:
        return state + away * (radius + 0.3 + 0.1 * lines)
    # Beside a sideways loop a wide label would touch it, so it goes above or below.
    return state + away * (radius + 0.3) + (1j if away.imag > -0.1 else -1j) * (0.25 + 0.1 * lines)


def _link(axes: Axes, start: complex, end: complex, radius: float, bow: float) -> Any:
    """An arrow between two states. Returns places along it for a label, the best first."""
    bend = (start + end) / 2 + bow * 1j * (end - start) / abs(end - start)
    first, last = (point + radius * (bend - point) / abs(bend - point) for point in (start, end))
    _arrow(axes, [first, bend, last])
    shares = np.array([0.5, 0.3, 0.6, 0.2, 0.72])
    return (1 - shares) ** 2 * first + 2 * shares * (1 - shares) * bend + shares**2 * last


def _clearest(spots: Any, taken: Any, size: tuple[float, float]) -> complex:
    """The first spot that is clear of all those taken, for labels of this width and height."""
    gaps = spots[:, None] - taken
    room = np.hypot(gaps.real / size[0], gaps.imag / size[1]).min(axis=1)
    return complex(spots[np.argmax(np.minimum(room, 1).round(3))])


def draw_machine(
    axes: Axes,
    hmm: Any,
    *,
    names: Sequence[str] | None = None,
    positions: ArrayLike | None = None,
    probabilities: bool = True,
) -> None:
    """Draw a model's states as circles, and its transitions as arrows labelled ``symbol: probability``.

    These are the diagrams of chapter 16. The drawing fills the square from -2.1 to 2.1; give an
    :class:`Explorer` those limits, with ``aspect="equal"``, ``frame_on=False`` and no ticks.

    Parameters
    ----------
    axes
        Where to draw.
    hmm
        An :class:`HMM` with at most 26 states.
    names
        The states' labels; by default A, B, C, ...
    positions
        One (x, y) for each state, each from -1.4 to 1.4; by default they stand in a ring.
    probabilities
        False leaves only the symbols on the arrows, which suits a crowded machine.

    Examples
    --------
    >>> figure, axes = pg.panels({})
    >>> pg.draw_machine(axes, pg.examples.even())
    >>> [text.get_text() for text in axes.texts]
    ['A', 'B', '0: 0.5', '1: 0.5', '1: 1']
    """
    count = hmm.transitions.shape[1]
    if count > MOST_DRAWN_STATES:
        raise ValueError(f"hmm has {count} states, and at most {MOST_DRAWN_STATES} can be drawn.")
    ring = np.exp(-2j * np.pi * np.arange(count) / count) * {1: 0, 2: -0.85}.get(count, 1.35j)
    places = ring if positions is None else np.asarray(positions, float) @ [1, 1j]
    labels = ascii_uppercase[:count] if names is None else names
    if len(places) != count or len(labels) != count:
        raise ValueError(f"names and positions must have one entry for each of the {count} states.")
    radius = min(0.24, 1.5 / count)
    style: dict[str, Any] = {"ha": "center", "va": "center", "color": colors.ink, "parse_math": False}
    for place, label in zip(places, labels, strict=True):
        axes.add_patch(Circle((place.real, place.imag), radius, fc="none", ec=colors.state, lw=1.8))
        axes.text(
            place.real, place.imag, label, fontsize=min(10, 90 / count / max(len(label) / 2, 1)), **style
        )
    linked, taken = hmm.transitions.any(axis=0), places
    for source, target in np.argwhere(linked):
        start, end = places[source], places[target]
        chances = zip(hmm.alphabet, hmm.transitions[:, source, target], strict=True)
        text = ("\n" if probabilities else ",").join(
            f"{x}: {p:.2g}" if probabilities else str(x) for x, p in chances if p
        )
        if source == target:
            away = np.exp(1j * np.angle(start - places.mean())) if count > 2 else 1j
            middle = _loop(axes, start, away, radius, lines=text.count("\n") + 1)
        else:
            # Two arrows between one pair of states bow apart, and a lone one runs nearly straight.
            spots = _link(axes, start, end, radius, bow=0.55 if linked[target, source] else 0.12)
            middle = _clearest(spots, taken, size=(0.58, 0.29) if probabilities else (0.5, 0.5))
        taken = np.append(taken, middle)
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.6}
        axes.text(middle.real, middle.imag, text, fontsize=8.5, bbox=backing, **style)
    if axes.get_autoscale_on():
        axes.set(xlim=(-2.1, 2.1), ylim=(-2.1, 2.1) if count > 2 or positions is not None else (-0.7, 1.1))
        axes.set(aspect="equal", frame_on=False, xticks=[], yticks=[])
