"""An explorer's controls, as HTML for the site and as ipywidgets for a kernel."""

from collections.abc import Sequence
from html import escape
from typing import Any

import ipywidgets

from predgeom.views.slider import Slider

# ipywidgets cannot name a slider for a screen reader, so each repaint copies its label and value onto it.
NAME_SLIDERS = """
for (const row of this.closest('.widget-vbox')?.querySelectorAll('.widget-slider') ?? []) {
  const handle = row.querySelector('[role=slider]');
  handle?.setAttribute('aria-label', row.querySelector('.widget-label').textContent);
  handle?.setAttribute('aria-valuetext', row.querySelector('.widget-readout').textContent);
}"""


def _range_input(slider: Slider) -> str:
    label, readout = escape(slider.label), escape(slider.readouts[slider.index])
    return (
        f"<label><span>{label}</span><input type='range' min='0' max='{len(slider.values) - 1}' "
        f"value='{slider.index}' aria-label='{label}' aria-valuetext='{readout}'>"
        f"<output style='min-width:{max(map(len, slider.readouts))}ch'>{readout}</output></label>"
    )


def _radio_buttons(slider: Slider, group: int) -> str:
    label = escape(slider.label)
    buttons = "".join(
        f"<label><input type='radio' name='{group}' value='{index}'{' checked' * (index == slider.index)}>"
        f"{escape(name)}</label>"
        for index, name in enumerate(slider.readouts)
    )
    return f"<span>{label}</span><div role='radiogroup' aria-label='{label}'>{buttons}</div>"


def html_controls(sliders: Sequence[Slider]) -> str:
    """A form, which keeps these radio buttons apart from those of the page's other explorers."""
    rows = (_radio_buttons(s, i) if s.is_choice else _range_input(s) for i, s in enumerate(sliders))
    return f"<form class='pg-sliders' autocomplete='off' onsubmit='return false'>{''.join(rows)}</form>"


def live_controls(sliders: Sequence[Slider]) -> list[Any]:
    return [
        (ipywidgets.RadioButtons if slider.is_choice else ipywidgets.SelectionSlider)(
            options=slider.readouts,
            index=slider.index,
            description=slider.label,
            style={"description_width": f"{max(len(s.label) for s in sliders) + 1}ch"},
            layout={"width": "min(95%, 40em)"},
        )
        for slider in sliders
    ]
