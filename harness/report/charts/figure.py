"""A chart as a matplotlib figure."""

from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from matplotlib.patheffects import withStroke

from harness.report.charts.drawing import Shape, draw
from harness.report.charts.looks import Look
from harness.report.charts.model import Chart

_PX_PER_INCH = 100
_POINTS_PER_PX = 72 / _PX_PER_INCH
_ALIGNED = {"start": "left", "middle": "center", "end": "right"}


def to_figure(chart: Chart) -> Figure:
    drawing = draw(chart)
    inches = (drawing.width_px / _PX_PER_INCH, drawing.height_px / _PX_PER_INCH)
    figure = Figure(figsize=inches, dpi=150, facecolor="white")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, drawing.width_px), ylim=(drawing.height_px, 0))
    axes.set_axis_off()
    for order, item in enumerate(drawing.items):
        if isinstance(item, Shape):
            axes.add_artist(_patch(item)).set_zorder(order)
            continue
        lettering = item.lettering
        axes.text(
            *item.at,
            item.text,
            color=Look(lettering.ink).colour,
            family="DejaVu Sans",
            size=lettering.size_px * _POINTS_PER_PX,
            weight="bold" if lettering.bold else "normal",
            ha=_ALIGNED[lettering.anchor],
            rotation=90 * lettering.upright,
            rotation_mode="anchor",
            parse_math=False,
            path_effects=[withStroke(linewidth=2, foreground="white")] * lettering.halo,
            zorder=order,
        )
    return figure


def _patch(shape: Shape) -> Polygon:
    look = shape.look
    return Polygon(
        shape.points,
        closed=shape.closed,
        fill=not look.width,
        color=look.colour,
        alpha=look.opacity,
        linewidth=look.width * _POINTS_PER_PX,
        linestyle=(0, [each / look.width for each in look.dash]) if look.dash else "-",
    )
