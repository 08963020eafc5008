"""Draws a panel on any surface. An x is a share of the panel's width; a y is pixels down."""

import math
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from harness.report.charts.axes import Axis
from harness.report.charts.looks import Look
from harness.report.charts.model import Anchor, Box, Dot, Line, Note, Panel, Rule, Target

TEXT_PX = 12
_LINE_PX = 14
_GRID, _EDGE = Look("faint", 1), Look("muted", 1)
_TICKS_ON_A_PHONE = 6
# A label at either end of an axis leans inwards, to stay in its panel.
_CENTRED: tuple[Anchor, float] = ("middle", 0)
_AT_ENDS: tuple[tuple[Anchor, float], ...] = (("start", -4), ("end", 5))


@dataclass(frozen=True)
class Lettering:
    anchor: Anchor = "start"
    ink: str = "muted"
    shift_px: float = 0  # To the right.
    halo: bool = False
    upright: bool = False  # Read from the bottom up.
    spare: bool = False  # Left out where there is little room.
    bold: bool = False
    size_px: float = TEXT_PX


class Surface(Protocol):
    def stroke(self, x0: float, y0: float, x1: float, y1: float, look: Look) -> None: ...
    def box(
        self, x0: float, y0: float, x1: float, y1: float, look: Look, target: Target | None
    ) -> None: ...
    def dot(self, x: float, y: float, look: Look, target: Target | None) -> None: ...
    def text(self, x: float, y: float, words: str, lettering: Lettering) -> None: ...
    def line(self, line: Line, panel: Panel) -> None: ...


def width_px(text: str, size_px: float = TEXT_PX) -> float:
    """Roughly, and erring on the wide side."""
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return size_px * (0.59 * len(text) + 0.45 * wide)


def left_px(panels: Sequence[Panel]) -> float:
    """The room for the labels of the y axes."""
    labels = {label for panel in panels for _, label in panel.y.ticks}
    titled = any(panel.y.title for panel in panels)
    return round(12 + max(map(width_px, labels), default=0) + 18 * titled)


def below_px(panel: Panel) -> float:
    """The room for the labels of the x axis."""
    return 6 + _labels_px(panel) + 18 * bool(panel.x.title)


def pieces(line: Line) -> Iterator[list[tuple[float, float]]]:
    """Its unbroken stretches. A lone point is doubled, so that it shows."""
    piece: list[tuple[float, float]] = []
    for x, y in zip([*line.xs, 0], [*line.ys, None], strict=True):
        if y is not None and math.isfinite(y):
            piece.append((x, y))
        elif piece:
            points, piece = piece * (2 if len(piece) == 1 else 1), []
            yield points if line.look.width else [(points[0][0], 0), *points, (points[-1][0], 0)]


def draw_y_axis(surface: Surface, axis: Axis, height: float, left: float) -> None:
    for value, label in axis.ticks:
        y = (1 - axis.share(value)) * height
        if axis.grid:
            surface.stroke(0, y, 1, y, _GRID)
        surface.text(0, y + 4, label, Lettering("end", shift_px=-6))
    if axis.title:
        surface.text(0, height / 2, axis.title, Lettering("middle", "ink", 13 - left, upright=True))


def draw_x_axis(surface: Surface, panel: Panel) -> None:
    axis, height = panel.x, panel.height_px
    crowded = len(axis.ticks) > _TICKS_ON_A_PHONE and not axis.named
    upright = _turned(panel)
    for at, (value, label) in enumerate(axis.ticks):
        x = axis.share(value)
        if axis.grid:
            surface.stroke(x, 0, x, height, _GRID)
        if upright:
            surface.text(x, height + 5, label, Lettering("end", shift_px=4, upright=True))
            continue
        anchor, shift_px = _CENTRED if axis.named or 0.01 < x < 0.95 else _AT_ENDS[x > 0.5]
        for row, words in enumerate(label.splitlines(), 1):
            lettering = Lettering(anchor, shift_px=shift_px, spare=crowded and at % 2 == 1)
            surface.text(x, height + 1 + row * _LINE_PX, words, lettering)
    if axis.ticks and not axis.named:
        surface.stroke(0, height, 1, height, _EDGE)
    if axis.title:
        surface.text(0.5, height + below_px(panel) - 5, axis.title, Lettering("middle", "ink"))


def draw_marks(surface: Surface, panel: Panel) -> None:
    """All but the rules across the y axis."""

    def across(value: float | None, edge: float) -> float:
        return edge if value is None else panel.x.share(value)

    def down(value: float | None, edge: float) -> float:
        return (1 - (edge if value is None else panel.y.share(value))) * panel.height_px

    for mark in panel.marks:
        match mark:
            case Line():
                surface.line(mark, panel)
            case Dot():
                surface.dot(across(mark.x, 0), down(mark.y, 0), mark.look, mark.target)
            case Box():
                top, bottom = sorted((down(mark.top, 1), down(mark.bottom, 0)))
                left, right = across(mark.left, 0), across(mark.right, 1)
                surface.box(left, top, right, bottom, mark.look, mark.target)
            case Note():
                y = (12 if mark.y is None else down(mark.y, 0) + 4) + mark.shift_px
                surface.text(
                    across(mark.x, 0), y, mark.text, _beside(mark.anchor, mark.ink, mark.bold)
                )
            case Rule(axis="x"):
                x = across(mark.value, 0)
                surface.stroke(x, 0, x, panel.height_px, mark.look)
                surface.text(x, 12, mark.label, _beside("end" if x > 0.5 else "start"))


def draw_level(surface: Surface, panel: Panel, rule: Rule) -> None:
    """A rule across the y axis."""
    y = (1 - panel.y.share(rule.value)) * panel.height_px
    surface.stroke(0, y, 1, y, rule.look)
    x = {"start": 0, "middle": 0.5, "end": 1}[rule.anchor]
    surface.text(x, y - 4 if y > 10 else y + 13, rule.label, _beside(rule.anchor))


def levels(panel: Panel) -> list[Rule]:
    return [mark for mark in panel.marks if isinstance(mark, Rule) and mark.axis == "y"]


def _beside(anchor: Anchor, ink: str | None = None, bold: bool = False) -> Lettering:
    shift_px = {"start": 4, "middle": 0, "end": -4}[anchor]
    return Lettering(anchor, ink or "ink", shift_px, halo=not ink, bold=bold)


def _turned(panel: Panel) -> bool:
    """Whether the names along the x axis are too long to stand side by side."""
    if not panel.x.named:
        return False
    room_px = panel.least_width_px / len(panel.x.ticks)
    return any(width_px(label) + 4 > room_px for _, label in panel.x.ticks)


def _labels_px(panel: Panel) -> float:
    labels = [label for _, label in panel.x.ticks]
    if _turned(panel):
        return round(2 + max(map(width_px, labels)))
    return _LINE_PX * max((len(label.splitlines()) for label in labels), default=0)
