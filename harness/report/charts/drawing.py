"""A chart at a fixed width, as plain shapes: what its files are made of."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from harness.report.charts import layout
from harness.report.charts.layout import Lettering
from harness.report.charts.looks import OUTLINES, Look, Point
from harness.report.charts.model import Chart, Key, Line, Panel, Target
from harness.report.text import plain

_WIDTH_PX, _MARGIN_PX = 800, 16


@dataclass(frozen=True)
class Shape:
    points: Sequence[Point]
    look: Look
    closed: bool = True


@dataclass(frozen=True)
class Words:
    at: Point
    text: str
    lettering: Lettering


@dataclass
class Drawing:
    width_px: float
    height_px: float = 0
    items: list[Shape | Words] = field(default_factory=list)


def draw(chart: Chart) -> Drawing:
    left = layout.left_px(chart.panels)
    tile = left + max(_least_px(panel) for panel in chart.panels) + _MARGIN_PX
    drawing = Drawing(max(_WIDTH_PX, math.ceil(tile + 2 * _MARGIN_PX)))
    room = drawing.width_px - 2 * _MARGIN_PX
    whole = _Fixed(drawing, _MARGIN_PX, 0, room)
    whole.text(0, 28, chart.title, Lettering(ink="ink", bold=True, size_px=16))
    whole.text(0, 47, chart.source, Lettering())
    down = _draw_keys(drawing, chart.keys, 54)
    across = _across(len(chart.panels), int(room // tile)) if chart.tiled else 1
    for first in range(0, len(chart.panels), across):
        panels = chart.panels[first : first + across]
        down += 28 if any(panel.title for panel in panels) else 12
        for at, panel in enumerate(panels):
            start = _MARGIN_PX + at * room / across + left
            _draw_panel(_Fixed(drawing, start, down, room / across - left - 12), panel, left)
        down += max(panel.height_px + layout.below_px(panel) for panel in panels)
    drawing.height_px = math.ceil(down + 12)
    return drawing


def _least_px(panel: Panel) -> float:
    return max(panel.least_width_px, layout.width_px(panel.title))


def _across(panels: int, most: int) -> int:
    """As few rows as fit, filled evenly."""
    return math.ceil(panels / math.ceil(panels / max(most, 1)))


def _draw_keys(drawing: Drawing, keys: Sequence[Key], down: float) -> float:
    along = math.inf
    for key in keys:
        width = (40 if key.look else 14) + layout.width_px(key.label)
        if along + width > drawing.width_px:
            along, down = _MARGIN_PX, down + 20
        surface, look = _Fixed(drawing, along, down - 14, 24 if key.look else 0), key.look
        if look is None:
            pass
        elif look.marker:
            reach = max(abs(y) for _, y in OUTLINES[look.marker])
            surface.dot(0.5, 7, look, None, zoom=min(1, 7 / reach))
        elif look.width:
            surface.stroke(0, 7, 1, 7, look)
        else:
            surface.box(0.1, 0, 0.9, 14, look, None)
        surface.text(1, 11, key.label, Lettering(ink="ink", shift_px=5))
        along += width
    return down


def _draw_panel(surface: "_Fixed", panel: Panel, left: float) -> None:
    surface.text(0, -8, panel.title, Lettering(ink="ink"))
    layout.draw_y_axis(surface, panel.y, panel.height_px, left)
    layout.draw_x_axis(surface, panel)
    layout.draw_marks(surface, panel)
    for rule in layout.levels(panel):
        layout.draw_level(surface, panel, rule)


@dataclass(frozen=True)
class _Fixed:
    drawing: Drawing
    left: float
    top: float
    width: float

    def _at(self, x: float, y: float) -> Point:
        return self.left + x * self.width, self.top + y

    def stroke(self, x0: float, y0: float, x1: float, y1: float, look: Look) -> None:
        self.drawing.items.append(Shape([self._at(x0, y0), self._at(x1, y1)], look, closed=False))

    def box(
        self, x0: float, y0: float, x1: float, y1: float, look: Look, target: Target | None
    ) -> None:
        corners = ((x0, y0), (x1, y0), (x1, y1), (x0, y1))
        self.drawing.items.append(Shape([self._at(*each) for each in corners], look))

    def dot(self, x: float, y: float, look: Look, target: Target | None, zoom: float = 1) -> None:
        x, y = self._at(x, y)
        outline = [(x + a * zoom, y + b * zoom) for a, b in OUTLINES[look.marker or "dot"]]
        self.drawing.items.append(Shape(outline, look))

    def text(self, x: float, y: float, words: str, lettering: Lettering) -> None:
        if words:
            x, y = self._at(x, y)
            self.drawing.items.append(Words((x + lettering.shift_px, y), plain(words), lettering))

    def line(self, line: Line, panel: Panel) -> None:
        for piece in layout.pieces(line):
            shares = ((panel.x.share(x), 1 - panel.y.share(y)) for x, y in piece)
            points = [self._at(x, y * panel.height_px) for x, y in shares]
            self.drawing.items.append(Shape(points, line.look, closed=not line.look.width))
