"""A chart as SVG."""

from markupsafe import escape

from harness.report.charts.drawing import Shape, Words, draw
from harness.report.charts.looks import Look
from harness.report.charts.model import Chart


def to_svg(chart: Chart) -> str:
    drawing = draw(chart)
    width, height = drawing.width_px, drawing.height_px
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="DejaVu Sans, Verdana, sans-serif" '
        'stroke-linejoin="round">',
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        *(_shape(item) if isinstance(item, Shape) else _words(item) for item in drawing.items),
        "</svg>\n",
    ]
    return "\n".join(parts)


def _shape(shape: Shape) -> str:
    look = shape.look
    paint = f'fill="{look.colour}"'
    if look.width:
        paint = f'fill="none" stroke="{look.colour}" stroke-width="{look.width:g}"'
    if look.dash:
        paint += f' stroke-dasharray="{" ".join(map(str, look.dash))}"'
    elif not shape.closed:
        paint += ' stroke-linecap="round"'
    elif len(shape.points) == 4 and shape.points[0][1] == shape.points[1][1]:
        paint += ' shape-rendering="crispEdges"'  # A box, which is far quicker to draw so.
    if look.opacity < 1:
        paint += f' {"stroke" if look.width else "fill"}-opacity="{look.opacity:g}"'
    points = " ".join([f"{x:.1f},{y:.1f}" for x, y in shape.points])
    return f'<{"polygon" if shape.closed else "polyline"} points="{points}" {paint}/>'


def _words(words: Words) -> str:
    (x, y), lettering = words.at, words.lettering
    look = (
        f'font-size="{lettering.size_px:g}" text-anchor="{lettering.anchor}" '
        f'fill="{Look(lettering.ink).colour}"'
        + ' font-weight="bold"' * lettering.bold
        + ' stroke="#fff" stroke-width="3" paint-order="stroke"' * lettering.halo
        + f' transform="rotate(-90 {x:.1f} {y:.1f})"' * lettering.upright
    )
    return f'<text x="{x:.1f}" y="{y:.1f}" {look}>{escape(words.text)}</text>'
