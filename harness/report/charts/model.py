"""What a chart shows. Places are values on a panel's axes; None is the panel's edge."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from harness.report.charts.axes import Axis
from harness.report.charts.looks import LIMIT, Look

Anchor = Literal["start", "middle", "end"]


@dataclass(frozen=True)
class Target:
    """What a mark stands for. The page shows it under the pointer."""

    row: int | None = None  # Of the result. A click opens it.
    tip: str = ""


@dataclass(frozen=True)
class Line:
    """A look with no width fills the area beneath. A None leaves a gap."""

    xs: Sequence[float]
    ys: Sequence[float | None]
    look: Look
    label: str = ""  # Lets a pointer read values off it. Both axes have to be linear and rising.


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    look: Look
    target: Target | None = None


@dataclass(frozen=True)
class Box:
    look: Look
    left: float | None = None
    right: float | None = None
    bottom: float | None = None
    top: float | None = None
    target: Target | None = None


@dataclass(frozen=True)
class Rule:
    """A line across the panel, at a value of the x or the y axis."""

    axis: Literal["x", "y"]
    value: float
    label: str = ""
    look: Look = LIMIT
    anchor: Anchor = "end"  # Where along a level line its label stands.


@dataclass(frozen=True)
class Note:
    x: float
    y: float | None  # None is just under the top.
    text: str
    anchor: Anchor = "start"
    ink: str | None = None  # For text on a filled box. Other text is kept clear by a halo.
    shift_px: float = 0  # Downwards.
    bold: bool = False


Mark = Line | Dot | Box | Rule | Note


@dataclass(frozen=True)
class Panel:
    x: Axis
    y: Axis
    marks: Sequence[Mark]  # Later ones lie on top.
    title: str = ""
    height_px: float = 110
    least_width_px: float = 240


@dataclass(frozen=True)
class Key:
    """An entry of the legend."""

    label: str
    look: Look | None  # None if the label holds its own sign.


@dataclass(frozen=True)
class Chart:
    name: str  # The stem of its files.
    title: str
    caption: str
    panels: Sequence[Panel]
    keys: Sequence[Key] = ()
    source: str = ""  # Under the title of a file, so that a plot pasted alone says what it is of.
    tiled: bool = False  # The panels go side by side where they fit.
    overlays: bool = False  # Two rows' charts can be laid over one another: all axes start at 0.
