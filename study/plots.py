"""The page's plots, in the style of the reports."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from harness.report.charts.axes import round_ratios
from harness.report.facts import LOSS, Metric, latency, show_ms
from harness.spec.units import format_number, format_size
from study import style
from study.growth import TASKS, Count, Growth, by_the_rule
from study.lab import CORE, MAX, POOL, QUEUE, UNBOUNDED
from study.memory import SERVED_PER_S, Memory
from study.policies import FEW_CALLERS, Policies
from study.region import FULL_CORE, Phase, Plan, Point, Region, mean_s

_SHOWN_VERDICTS = ("backed", "inconclusive", "refuted")
_TINT = 0.3


def draw_region(region: Region) -> Figure:
    figure = style.new_figure(
        4.3,
        f"Where {POOL} holds",
        "Cells are simulated, and marks are real JVM runs. "
        f"The lines are the loads that keep {CORE} and {MAX} threads busy.",
    )
    cells = [Patch(color=_tint(each), label=each) for each in _SHOWN_VERDICTS]
    marks = [style.key(f"JVM: {each}", **style.VERDICT_MARKERS[each]) for each in _SHOWN_VERDICTS]
    style.add_legend(figure, [each for pair in zip(cells, marks, strict=True) for each in pair], 3)
    panels = {
        f"{POOL}, from a cold start": region.growing,
        f"{POOL}, after a warm-up": region.grown,
        f"{FULL_CORE}, from a cold start": region.full_core,
    }
    for at, (title, phase) in enumerate(panels.items()):
        left_in = 0.85 + at * 2.38
        style.write(figure, left_in, 1.35, title, size=9.5)
        axes = style.add_axes(figure, left_in, 1.45, 2.24, 2.25)
        _draw_map(axes, region.plan, phase)
        axes.set(ylabel="" if at else "median task time", xlabel="arrivals per second")
        axes.tick_params(labelleft=not at)
    return figure


def _draw_map(axes: Axes, plan: Plan, phase: Phase) -> None:
    rates, medians = _edges(plan.rates_per_s), _edges(plan.medians_ms)
    colours = [
        [_tint(phase.simulated[Point(median, rate)].verdict) for rate in plan.rates_per_s]
        for median in plan.medians_ms
    ]
    axes.pcolormesh(rates, medians, np.array(colours))
    for threads in (CORE, MAX):
        axes.plot([threads / mean_s(each) for each in medians], medians, **style.LIMIT_LINE)
    for point, outcome in phase.real.items():
        marker = style.VERDICT_MARKERS[outcome.verdict]
        axes.plot(point.rate_per_s, point.median_ms, ms=8, mec="white", clip_on=False, **marker)
    axes.set(xscale="log", yscale="log", xlim=(rates[0], rates[-1]), ylim=(medians[0], medians[-1]))
    style.put_ticks(axes.xaxis, round_ratios(rates[0], rates[-1], most=5), format_number)
    style.put_ticks(axes.yaxis, plan.medians_ms[::3], show_ms)


def _edges(middles: Sequence[float]) -> list[float]:
    """Of cells that are evenly spaced on a logarithmic scale."""
    half_step = math.sqrt(middles[-1] / middles[0]) ** (1 / (len(middles) - 1))
    ends = (middles[0] / half_step, middles[-1] * half_step)
    return [float(edge) for edge in np.geomspace(*ends, len(middles) + 1)]


def _tint(verdict: str) -> tuple[float, float, float]:
    red, green, blue = 1 - _TINT * (1 - np.array(to_rgb(style.VERDICT_MARKERS[verdict]["color"])))
    return red, green, blue


def draw_growth(growth: Growth) -> Figure:
    figure = style.new_figure(
        3.3,
        "Where tasks that never finish end up",
        "Lines are the rule: core, then queue, then max, then rejection. Dots are real JVM runs.",
    )
    pools = ((POOL, QUEUE, growth.bounded), (UNBOUNDED, None, growth.unbounded))
    style.add_legend(
        figure,
        [style.key(name, **line) for (name, *_), line in zip(pools, style.LINES, strict=False)],
    )
    every = range(max(TASKS) + 1)
    for at, title in enumerate(Count._fields):
        left_in = 0.6 + at * 2.55
        style.write(figure, left_in, 1.15, title, size=9.5)
        axes = style.add_axes(figure, left_in, 1.25, 2.05, 1.45)
        for (_, queue, counts), line in zip(pools, style.LINES, strict=False):
            axes.plot(every, [by_the_rule(tasks, queue)[at] for tasks in every], **line)
            axes.plot(TASKS, [counts[tasks][at] for tasks in TASKS], "o", ms=4, color=line["color"])
        axes.set(xlabel="tasks submitted")
        axes.grid(axis="y")
    return figure


def draw_memory(memory: Memory) -> Figure:
    figure = style.new_figure(
        3.7,
        f"Time until {UNBOUNDED} runs out of memory",
        f"The pool serves {SERVED_PER_S:g} tasks a second. "
        "Lines are the formula. Dots are real OutOfMemoryErrors.",
    )
    axes, keys = style.add_axes(figure, 0.95, 1.05, 6.75, 2.05), []
    overloads = [case.overload for case in memory.cases]
    rates = sorted({each.rate_per_s for each in overloads})
    smooth = np.linspace(rates[0] * 0.95, rates[-1] * 1.02)
    by_size = {(each.heap_bytes, each.payload_bytes): each for each in overloads}
    for (sizes, overload), line in zip(by_size.items(), style.LINES, strict=False):
        axes.plot(smooth, [replace(overload, rate_per_s=each).formula_s for each in smooth], **line)
        for case in memory.cases:
            if (case.overload.heap_bytes, case.overload.payload_bytes) == sizes:
                at = [case.overload.rate_per_s] * len(case.times_s)
                axes.plot(at, case.times_s, "o", ms=5, color=line["color"])
        keys.append(style.key("{} free, {} a task".format(*map(format_size, sizes)), **line))
    style.add_legend(figure, keys, 3)
    style.put_ticks(axes.xaxis, rates, format_number)
    style.scale_to(axes.yaxis, [each.formula_s for each in overloads], format_number)
    axes.set(xlabel="arrivals per second", ylabel="seconds")
    return figure


def draw_policies(policies: Policies) -> Figure:
    figure = style.new_figure(2.6, "What each policy pays with", "The same spike, on a real JVM.")
    rows = policies.by_policy | {f"caller-runs, {FEW_CALLERS} callers": policies.few_callers}
    blocked = Metric("peak_callers_blocked", "request threads blocked", format_number)
    for at, metric in enumerate((LOSS, latency(99), blocked)):
        left_in = 1.95 + at * 2.0
        style.write(figure, left_in, 0.92, metric.label, size=9.5)
        axes = style.add_axes(figure, left_in, 1.0, 1.85, 1.45)
        values = [metric.of(outcome.row) for outcome in rows.values()]
        bars = axes.barh(list(rows), values, height=0.6, color=style.BLUE)
        axes.bar_label(bars, [metric.text(each.row) for each in rows.values()], padding=3, size=9)
        axes.set(xlim=(0, 1.5 * max(values) or 1), xticks=[])
        axes.invert_yaxis()
        axes.spines["bottom"].set_visible(False)
        axes.tick_params(labelleft=not at, length=0)
    return figure
