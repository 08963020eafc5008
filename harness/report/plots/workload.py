"""The workload as a picture: when tasks arrive, and how long their steps take."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from harness.report import facts
from harness.report.charts import axes, looks
from harness.report.charts.looks import Look
from harness.report.charts.model import Anchor, Box, Chart, Key, Line, Mark, Note, Panel, Rule
from harness.report.plots import labels
from harness.results.model import Evidence
from harness.spec.arrivals import Stage, stage_edges_s
from harness.spec.distributions import Distribution
from harness.spec.profile import Profile
from harness.spec.steps import walk
from harness.spec.units import format_count, format_duration, format_number
from harness.workload.durations import sample_s

NAMES = ("workload",)
_MOST_STEPS = 8
_MOST_NAMED_BURSTS = 4
_DRAWS = 20_000


def charts(evidence: Evidence) -> Iterator[Chart]:
    profile = evidence.profile
    end_s = evidence.manifest.duration_s or 1
    shaded = [*labels.phases(evidence, end_s, named=True)]  # A box and a name for each.
    keys, streams = [], profile.streams[: len(looks.LINES)]
    if profile.stages:
        marks, lumps = list[Mark](), list[tuple[float, str]]()
        for (stages, kinds), look in zip(streams, looks.LINES, strict=False):
            name = labels.users_text(", ".join(kind.name for kind in kinds), 20)
            keys += [Key(name, look)] * (len(streams) > 1)
            marks += _stages(stages, look)
            lumps += [
                (at, f"{name}: " * (len(streams) > 1) + words) for at, words in _lumps(stages)
            ]
        for row, (start_s, words) in enumerate(lumps if len(lumps) <= _MOST_NAMED_BURSTS else []):
            anchor: Anchor = "end" if start_s > 0.5 * end_s else "start"
            marks.append(Note(start_s, None, words, anchor, shift_px=14 * (row + len(shaded) // 2)))
    elif replayed := next((pool for pool in evidence.pools if pool.series), None):
        assert replayed.series
        series, load = replayed.series, replayed.cell.load
        times_s = [time_s * load for time_s in series.time_s]
        marks = _rates(times_s, [rate / load for rate in series.arrivals], looks.LINES[0])
    else:
        return
    rates = axes.finite(y for mark in marks if isinstance(mark, Line) for y in mark.ys)
    y = axes.Axis(0, 1)
    if any(rates):
        y = axes.from_zero(max(rates) * 1.15, format_number, unit="tasks/s")
    marks = [*shaded, *marks]
    panels = [Panel(labels.time_axis(end_s), y, marks, "Arrivals (tasks/s)", 130)]
    steps = [] if facts.is_external(evidence) else _timed_steps(profile)
    panels += [_steps_panel(steps[:_MOST_STEPS])] if steps else []
    caption = "The workload as the profile describes it"
    caption += f", with the first {_MOST_STEPS} of its steps" * (len(steps) > _MOST_STEPS)
    name = labels.users_text(evidence.manifest.profile_name)
    yield Chart(
        "workload", "When tasks arrive, and how long they take", f"{caption}.", panels, keys, name
    )


def _rates(times_s: list[float], rates: list[float], look: Look) -> list[Mark]:
    return [Line(times_s, rates, Look(look.ink, opacity=0.15)), Line(times_s, rates, look)]


def _stages(stages: list[Stage], look: Look) -> list[Mark]:
    edges_s = stage_edges_s(stages)
    times_s, rates = [], []
    marks: list[Mark] = []
    for stage, start_s, stop_s in zip(stages, edges_s, edges_s[1:], strict=False):
        if stage.burst:
            marks.append(Rule("x", start_s, look=Look("red", 3)))
            continue
        times_s += [start_s, stop_s]
        rates += [stage.closing_rate if stage.rate is None else stage.rate, stage.closing_rate]
        if stage.batch:
            marks += _batches(stage, start_s, most=max(2, 100 // len(stages)))
        elif stage.users:
            marks.append(Box(Look(look.ink, opacity=0.15), start_s, stop_s))
    return [*_rates(times_s, rates, look), *marks]


def _lumps(stages: list[Stage]) -> Iterator[tuple[float, str]]:
    """What a rate does not tell, and when it starts."""
    for stage, start_s in zip(stages, stage_edges_s(stages), strict=False):
        gap = format_duration(stage.period_s or stage.delay or 0)
        if stage.burst:
            yield start_s, f"burst of {stage.burst:,}"
        elif stage.batch:
            yield (
                start_s,
                f"batches of {stage.batch:,} {'every' if stage.every else 'pausing'} {gap}",
            )
        elif stage.users:
            yield start_s, f"{format_count(stage.users, 'user')} in a loop"
        elif stage.periodic:
            yield start_s, f"a job every {gap}"


def _batches(stage: Stage, start_s: float, most: int) -> list[Rule]:
    """A sketch: with a fixed delay, it is the pool that sets the pace."""
    count = min(most, math.ceil(stage.length_s / (stage.every or stage.delay or 1e-9)))
    starts_s = (start_s + stage.length_s * at / count for at in range(count))
    return [Rule("x", each, look=Look("red", 1)) for each in starts_s]


def _timed_steps(profile: Profile) -> list[tuple[str, Distribution]]:
    return [
        (
            f"{labels.users_text(kind.name, 12)}: " * bool(profile.mix)
            + ("wait" if step.wait else "CPU")
            + (f" ({labels.users_text(step.uses, 8)})" if step.uses else ""),
            time,
        )
        for kind in profile.kinds
        for _, step in walk(kind.steps)
        if (time := step.wait or step.cpu)
    ]


def _steps_panel(steps: list[tuple[str, Distribution]]) -> Panel:
    marks: list[Mark] = []
    longest_ms = 0.0
    for row, (name, time) in enumerate(steps):
        drawn_s = sample_s(time, _DRAWS)
        median_ms, tail_ms = (1000 * np.percentile(drawn_s, (50, 99))).tolist()
        marks += [
            Box(Look("sky", opacity=0.55), 0, tail_ms, row + 0.5, row + 0.88),
            Box(Look("blue"), 0, median_ms, row + 0.5, row + 0.88),
            Note(0, row + 0.26, name),
        ]
        longest_ms = max(longest_ms, tail_ms)
    x, y = axes.from_zero(longest_ms, facts.show_ms), replace(axes.Axis(len(steps), 0), grid=False)
    return Panel(x, y, marks, "Time of each step: median (solid) and p99 (faint)", 36 * len(steps))
