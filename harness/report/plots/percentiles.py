"""The percentile curve of each featured row."""

import math
from collections.abc import Iterator

from harness.report import facts
from harness.report.charts import axes, looks
from harness.report.charts.looks import Look
from harness.report.charts.model import Chart, Dot, Key, Line, Mark, Panel, Target
from harness.report.plots import labels
from harness.results.model import Evidence

NAMES = ("percentiles",)
_TICKS = (0, 50, 90, 99, 99.9, 99.99, 99.999, 99.9999)
_LIMIT = Look("ink", marker="diamond")


def charts(evidence: Evidence) -> Iterator[Chart]:
    drawn = {
        index: look
        for index, look in zip(facts.featured(evidence), looks.LINES, strict=False)
        if evidence.pools[index].curve_ms
    }
    if not drawn:
        return
    clauses = [each for each in facts.overall(evidence) if 0 < each.percentile < 100]
    pointed = {*_TICKS[1:], 95, *(clause.percentile for clause in clauses)}
    marks: list[Mark] = []
    for index, look in drawn.items():
        curve = evidence.pools[index].curve_ms
        marks.append(Line([*map(_stretched, curve)], [*curve.values()], look))
        for rank in sorted(pointed & curve.keys()):
            target = Target(index, f"p{rank:g} is {facts.show_ms(curve[rank])}")
            marks.append(Dot(_stretched(rank), curve[rank], Look(look.ink, marker="dot"), target))
    for clause in clauses:
        marks.append(labels.limit_rule(facts.metric_of(clause), clause.limit))
        marks.append(Dot(_stretched(clause.percentile), clause.limit, _LIMIT))
    curves = [evidence.pools[index].curve_ms for index in drawn]
    last = max(90, *map(max, curves), *(each.percentile for each in clauses))
    ticks = tuple((_stretched(r), f"p{r:g}" if r else "p0") for r in _TICKS if r <= last)
    x = axes.Axis(0, _stretched(last) * 1.03, ticks, "Percentile of the completed tasks")
    # The fastest task can be far quicker than the rest, and would stretch the scale for nothing.
    values = [value for curve in curves for rank, value in curve.items() if rank]
    y = axes.spanning([*values, *(each.limit for each in clauses)], facts.show_ms)
    caption = "Latency counts from when a task was due. A curve is the mean of the repeats."
    caption += " It has to pass under each diamond." * bool(clauses)
    keys = [Key(_label(evidence, index), look) for index, look in drawn.items()]
    panels = [Panel(x, y, marks, "Latency", 260)]
    yield Chart(NAMES[0], "Latency by percentile", caption, panels, keys, labels.source(evidence))


def _label(evidence: Evidence, index: int) -> str:
    bounded = " (lower bounds)" if evidence.pools[index].lower_bounds else ""
    return labels.judged_label(evidence, index) + bounded


def _stretched(percentile: float) -> float:
    """Each further nine takes as much room as the last."""
    return -math.log10(1 - percentile / 100)
