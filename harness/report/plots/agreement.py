"""Model against measurement: how far each of the model's figures is from the measured one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from harness.report.charts import looks
from harness.report.charts.axes import Axis, Show, finite, round_step
from harness.report.charts.looks import Look
from harness.report.charts.model import Box, Chart, Dot, Key, Line, Mark, Note, Panel, Target
from harness.report.plots.labels import users_text
from harness.spec.units import format_share

NAME = "agreement"
Outcome = Literal["agrees", "disagrees", "inconclusive"]
_LOOKS: dict[Outcome, Look] = {
    "agrees": looks.VERDICTS["backed"],
    "inconclusive": looks.VERDICTS["inconclusive"],
    "disagrees": looks.VERDICTS["refuted"],
}
_FURTHEST = 1.0  # A model that is out by more is drawn at the edge.


@dataclass(frozen=True)
class Pair:
    """One figure, as modelled and as measured."""

    label: str
    model: float
    measured: float
    show: Show
    outcome: Outcome
    interval: tuple[float, float] | None = None  # Where the model's figure may lie, by chance.

    def error(self, value: float) -> float:
        """As a share of the measured figure."""
        if not self.measured:
            return _FURTHEST if value else 0
        return min(value / self.measured - 1, _FURTHEST)


def agreement_chart(pairs: Sequence[Pair], within: float, source: str = "") -> Chart:
    marks: list[Mark] = []
    for row, pair in enumerate(pairs):
        words = f"model {pair.show(pair.model)}, measured {pair.show(pair.measured)}"
        lane, y = (row + 0.5, row + 0.94), row + 0.72
        marks.append(Line([-math.inf, math.inf], [y, y], Look("faint", 1)))
        marks += [Box(looks.WASH, -within, within, *lane), Line([0, 0], lane, looks.GUIDE)]
        if pair.interval:
            marks.append(Line([*map(pair.error, pair.interval)], [y, y], Look("ink", 1.3)))
        if not math.isnan(error := pair.error(pair.model)):
            marks.append(Dot(error, y, _LOOKS[pair.outcome], Target(tip=f"{pair.label}: {words}")))
        marks.append(Note(-math.inf, row + 0.27, f"{users_text(pair.label, 24)}: {words}"))
    drawn = finite(abs(p.error(each)) for p in pairs for each in (p.model, *(p.interval or ())))
    step = round_step(max([within * 1.2, 0.01, *drawn]) / 2)
    ticks = tuple((at * step, "+" * (at > 0) + format_share(at * step)) for at in range(-2, 3))
    x = Axis(-2.2 * step, 2.2 * step, ticks, "The model's error", grid=False)
    keys = [
        Key(word, look) for word, look in _LOOKS.items() if any(p.outcome == word for p in pairs)
    ]
    keys.append(Key(f"within {format_share(within)}", looks.WASH))
    caption = "To the right, the model's figure is the higher. Over +100% is drawn at +100%."
    caption += " Lines are 95% intervals." * any(pair.interval for pair in pairs)
    panel = Panel(x, Axis(max(len(pairs), 1), 0), marks, height_px=42 * max(len(pairs), 1))
    return Chart(NAME, "Model against measurement", caption, [panel], keys, source)
