"""What the study's plots share. Sizes are in inches, from the top left."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from harness.report.charts import looks
from harness.report.charts.axes import from_zero

_WIDTH_IN = 8.0
INK, MUTED, BLUE = (looks.Look(name).colour for name in ("ink", "muted", "blue"))
LINES: list[dict[str, Any]] = [
    {"color": look.colour, "linestyle": (0, look.dash) if look.dash else "-"}
    for look in looks.LINES
]
VERDICT_MARKERS: dict[str, dict[str, Any]] = {
    verdict: {"marker": marker, "color": look.colour}
    for (verdict, look), marker in zip(looks.VERDICTS.items(), "o^Xs", strict=True)
}
LIMIT_LINE: dict[str, Any] = {"color": INK, "linestyle": (0, (4, 3)), "linewidth": 1}
_SETTINGS: dict[Any, Any] = {
    "text.color": INK,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e9ecef",
    "lines.linewidth": 1.7,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
}


@contextlib.contextmanager
def styled() -> Iterator[None]:
    """Our settings for the time being, whatever the user's own are."""
    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(_SETTINGS)
        yield


def new_figure(height_in: float, title: str, subtitle: str) -> Figure:
    figure = Figure(figsize=(_WIDTH_IN, height_in), dpi=150)
    write(figure, 0.15, 0.3, title, size=12, weight="bold")
    write(figure, 0.15, 0.52, subtitle, size=9, color=MUTED)
    return figure


def write(figure: Figure, left_in: float, down_in: float, text: str, **style: Any) -> None:
    figure.text(left_in / _WIDTH_IN, 1 - down_in / figure.get_figheight(), text, **style)


def add_axes(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    tall = figure.get_figheight()
    box = (left / _WIDTH_IN, 1 - (top + height) / tall, width / _WIDTH_IN, height / tall)
    return figure.add_axes(box)


def add_legend(figure: Figure, handles: Sequence[Artist], columns: int = 2) -> None:
    """Under the subtitle, where it can hide no data."""
    figure.legend(
        handles=handles,
        loc="upper left",
        bbox_to_anchor=(0.15 / _WIDTH_IN, 1 - 0.66 / figure.get_figheight()),
        borderaxespad=0,
        borderpad=0,
        frameon=False,
        ncols=columns,
        handlelength=2.4,
        columnspacing=1.5,
        fontsize=9,
    )


def key(label: str, **style: Any) -> Line2D:
    """An entry for a legend."""
    return Line2D([], [], label=label, **{"linestyle": "none", **style})


def scale_to(axis: Axis, values: Sequence[float], show: Callable[[float], str]) -> None:
    scale = from_zero(max(values), show, ticks=5)
    put_ticks(axis, [value for value, _ in scale.ticks], show)
    axis.set_view_interval(scale.start, scale.end, ignore=True)
    axis.grid(True)


def put_ticks(axis: Axis, marks: Sequence[float], show: Callable[[float], str]) -> None:
    axis.set_ticks(marks, [show(mark) for mark in marks])
    axis.set_ticks([], minor=True)
