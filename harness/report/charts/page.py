"""A chart's panels as SVG for the page: as wide as the window allows, with text of a fixed size."""

import functools
from collections.abc import Sequence

from markupsafe import Markup, escape

from harness.report.charts import layout
from harness.report.charts.axes import Axis
from harness.report.charts.layout import Lettering
from harness.report.charts.looks import INKS, LIMIT, OUTLINES, Look
from harness.report.charts.model import Line, Panel, Target
from harness.report.text import plain


def panel_svg(panel: Panel, left_px: float) -> Markup:
    """In layers, so that a script can take the y axis of one panel and the x axis of another."""
    marks, limits, guides = _Fluid(), _Fluid(), _Fluid()
    layout.draw_marks(marks, panel)
    for rule in layout.levels(panel):
        layout.draw_level(limits if rule.look == LIMIT else guides, panel, rule)
    bare = Panel(panel.x, panel.x, (), "", panel.height_px, panel.least_width_px)
    return Markup(
        f'<svg class="plot" height="{panel.height_px:g}" aria-hidden="true" '
        f'style="margin-bottom:{layout.below_px(bare):g}px" '
        f'data-x-unit="{_text(panel.x.unit)}" data-y-unit="{_text(panel.y.unit)}">'
        f'<g class="y-axis">{_y_axis(panel.y, panel.height_px, left_px)}</g>{_x_axis(bare)}'
        f'{marks}<g class="limits">{limits}</g><g class="guides">{guides}</g></svg>'
    )


@functools.lru_cache(maxsize=256)
def swatch_svg(look: Look) -> Markup:
    surface = _Fluid()
    if look.marker:
        surface.dot(0.5, 7, look, None)
    elif look.width:
        surface.stroke(0, 7, 1, 7, look)
    else:
        surface.box(0.1, 0, 0.9, 14, look, None)
    small = " small" if look.marker and look.width else ""
    return Markup(f'<svg class="swatch{small}" aria-hidden="true">{surface}</svg>')


def markers_svg() -> Markup:
    """Once in a page, for its dots to refer to."""
    shapes = (f'<polygon id="{name}" points="{_points(at)}"/>' for name, at in OUTLINES.items())
    return Markup(f'<svg class="markers" aria-hidden="true"><defs>{"".join(shapes)}</defs></svg>')


@functools.lru_cache(maxsize=1024)
def _y_axis(axis: Axis, height_px: float, left_px: float) -> str:
    layout.draw_y_axis(surface := _Fluid(), axis, height_px, left_px)
    return str(surface)


@functools.lru_cache(maxsize=1024)
def _x_axis(bare: Panel) -> str:
    layout.draw_x_axis(surface := _Fluid(), bare)
    return str(surface)


class _Fluid:
    def __init__(self) -> None:
        self._parts: list[str] = []

    def __str__(self) -> str:
        return "".join(self._parts)

    def stroke(self, x0: float, y0: float, x1: float, y1: float, look: Look) -> None:
        place = f'x1="{x0:.2%}" x2="{x1:.2%}" y1="{y0:.1f}" y2="{y1:.1f}"'
        self._parts.append(f"<line {place} {_style(look)}/>")

    def box(
        self, x0: float, y0: float, x1: float, y1: float, look: Look, target: Target | None
    ) -> None:
        place = f'x="{x0:.2%}" y="{y0:.1f}" width="{x1 - x0:.2%}" height="{y1 - y0:.1f}"'
        self._parts.append(_aimed(f"<rect {place} {_style(look)}/>", target))

    def dot(self, x: float, y: float, look: Look, target: Target | None) -> None:
        shape = f'<use href="#{look.marker}" x="{x:.2%}" y="{y:.1f}" {_style(look)}/>'
        self._parts.append(_aimed(shape, target))

    def text(self, x: float, y: float, words: str, lettering: Lettering) -> None:
        if not words:
            return
        look = _lettering(lettering)
        if lettering.upright:
            turned = f'<text transform="rotate(-90)" y="{lettering.shift_px:g}" {look}>'
            text = f'<svg x="{x:.2%}" y="{y:.1f}">{turned}{_text(words)}</text></svg>'
        else:
            shift = f' dx="{lettering.shift_px:g}"' if lettering.shift_px else ""
            text = f'<text x="{x:.2%}" y="{y:.1f}"{shift} {look}>{_text(words)}</text>'
        self._parts.append(text)

    def line(self, line: Line, panel: Panel) -> None:
        x, y = panel.x, panel.y
        pieces, view, label = [*layout.pieces(line)], "0 -1 1 1", ""
        if line.label:  # In the axes' own units, so that a script can read it and rescale it.
            view = f"{x.start:g} {-y.end:g} {x.end - x.start:g} {y.end - y.start:g}"
            label = f' data-label="{_text(line.label)}"'
        else:
            pieces = [[(x.share(a), y.share(b)) for a, b in piece] for piece in pieces]
        drawn = "".join(f'<polyline points="{_points(p)}" {_style(line.look)}/>' for p in pieces)
        frame = f'class="line" viewBox="{view}" preserveAspectRatio="none"{label}'
        self._parts.append(f"<svg {frame}>{drawn}</svg>")


def _points(points: Sequence[tuple[float, float]]) -> str:
    return " ".join(map(_point, points))


@functools.lru_cache(maxsize=2**16)
def _point(point: tuple[float, float]) -> str:
    """The rows of a sweep share most of their points."""
    return f"{point[0]:.5g},{point[1]:.5g}"


@functools.lru_cache(maxsize=4096)
def _text(words: str) -> str:
    return str(escape(plain(words)))


def _aimed(shape: str, target: Target | None) -> str:
    if target is None:
        return shape
    tip = f' data-tip="{_text(target.tip)}"' if target.tip else ""
    if target.row is None:
        return f"<g{tip}>{shape}</g>"
    # The table is the way in for a keyboard: thousands of marks would be thousands of stops.
    return f'<a href="#row={target.row}" data-row="{target.row}" tabindex="-1"{tip}>{shape}</a>'


def _colour(ink: str) -> str:
    return f"var(--{ink})" if ink in INKS else ink


@functools.lru_cache(maxsize=1024)
def _style(look: Look) -> str:
    rules = [f"fill:{_colour(look.ink)}"]
    if look.width:
        rules = ["fill:none", f"stroke:{_colour(look.ink)}", f"stroke-width:{look.width:g}"]
    if look.dash:
        rules.append(f"stroke-dasharray:{' '.join(map(str, look.dash))}")
    if look.opacity < 1:
        rules.append(f"opacity:{look.opacity:g}")
    return f'style="{";".join(rules)}"'


@functools.lru_cache(maxsize=256)
def _lettering(lettering: Lettering) -> str:
    kinds = [lettering.anchor, *["halo"] * lettering.halo, *["spare"] * lettering.spare]
    kinds += ["bold"] * lettering.bold
    return f'class="{" ".join(kinds)}" style="fill:{_colour(lettering.ink)}"'
