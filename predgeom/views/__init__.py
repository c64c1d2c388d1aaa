"""Figures and sliders that work under a kernel, in the built site and on paper."""

from predgeom.views.diagrams import draw_blocks, draw_timeline
from predgeom.views.explorer import Explorer
from predgeom.views.figure import show
from predgeom.views.layout import panels
from predgeom.views.machine import draw_machine
from predgeom.views.slider import Slider
from predgeom.views.style import colors

__all__ = ["Explorer", "Slider", "colors", "draw_blocks", "draw_machine", "draw_timeline", "panels", "show"]
