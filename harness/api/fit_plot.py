"""Draws a fit against the evidence that it came from."""

import math

import numpy as np

from harness.importers.fitting.draft import Draft
from harness.importers.fitting.rehearsal import SelfCheck
from harness.importers.logs.model import Log
from harness.importers.metrics.busiest import parts_to_play
from harness.importers.metrics.model import Metrics
from harness.importers.observation import Observation
from harness.importers.samples import Floats, at_percentiles
from harness.report.charts import axes
from harness.report.charts.looks import Look
from harness.report.charts.model import Chart, Dot, Key, Line, Mark, Panel
from harness.report.charts.png import to_png
from harness.report.charts.svg import to_svg
from harness.spec.units import format_duration, format_number

_SEEN_AREA, _SEEN, _FITTED = Look("sky", opacity=0.6), Look("sky", 4), Look("orange", 1.5)
_BURST, _PLAYED = Look("orange", marker="diamond"), Look("ink", marker="dot")
_TICKS = (0, 50, 90, 99, 99.9, 99.99)


def plot_png(observation: Observation, draft: Draft, check: SelfCheck | None) -> bytes:
    panels = [_arrivals(observation.evidence.arrivals, draft), _times(observation, draft, check)]
    keys = [
        Key("observed", _SEEN),
        Key("fitted" if draft.holds_queueing else "fitted, with no queue", _FITTED),
    ]
    keys += [Key("fitted burst", _BURST)] * any(stage.burst for stage in draft.stages)
    keys += [Key("the profile on the simulator", _PLAYED)] * bool(check)
    source = "".join(filter(str.isprintable, ", ".join(observation.evidence.names)))
    return to_png(to_svg(Chart("fit", "The fit against the evidence", "", panels, keys, source)))


def _seen_rates(source: Log | Metrics) -> tuple[Floats, Floats]:
    if isinstance(source, Log):
        bins = int(np.clip(source.start_s.size // 20, 8, 200))
        edges_s = np.linspace(0, max(source.sorted_start_s[-1], 0.01), bins + 1)
        counts = np.diff(np.r_[0, source.sorted_start_s.searchsorted(edges_s[1:], "right")])
        return counts / edges_s[1], edges_s
    assert source.rates
    parts = parts_to_play(source.rates, source.closer)
    lengths_s = np.concatenate([np.diff(part.edges_s) for part in parts])
    return np.concatenate([part.per_s for part in parts]), np.r_[0, np.cumsum(lengths_s)]


def _arrivals(source: Log | Metrics, draft: Draft) -> Panel:
    rates, edges_s = _seen_rates(source)
    top = float(rates.max())
    marks: list[Mark] = [
        Line(edges_s.repeat(2)[1:-1].tolist(), rates.repeat(2).tolist(), _SEEN_AREA)
    ]
    if lasting := [stage for stage in draft.stages if not stage.burst]:
        times_s = [time_s for stage in lasting for time_s in (stage.start_s, stage.end_s)]
        fitted = [rate for stage in lasting for rate in (stage.rate, stage.to)]
        marks.append(Line(times_s, fitted, _FITTED))
        # A spike far narrower than a bin would flatten all the rest.
        top = max(top, min(max(fitted), 3 * top))
    marks += [Dot(stage.start_s, top, _BURST) for stage in draft.stages if stage.burst]
    unit, seconds = ("min", 60) if edges_s[-1] > 600 else ("s", 1)
    step_s = seconds * axes.round_step(edges_s[-1] / seconds / 8)
    ticks_s = np.arange(0, edges_s[-1] * 1.001, step_s).tolist()
    ticks = tuple((at_s, f"{format_number(at_s / seconds)} {unit}") for at_s in ticks_s)
    x = axes.Axis(0, float(edges_s[-1]), ticks, "Time in the profile")
    return Panel(x, axes.from_zero(top, format_number), marks, "Requests a second", 150)


def _times(observation: Observation, draft: Draft, check: SelfCheck | None) -> Panel:
    samples = [(observation.times_s, _SEEN), (draft.calm_s, _FITTED)]
    last = min(4.0, max(2.0, math.log10(observation.tasks + 1)))
    places = np.linspace(0.005, last, 200)
    marks: list[Mark] = []
    values: list[float] = []
    for times_s, look in samples:
        if times_s is not None:
            curve_s = at_percentiles(times_s, 100 - 100 / 10**places).tolist()
            marks.append(Line(places.tolist(), curve_s, look))
            values += curve_s
    for each in check.comparisons if check else []:
        if each.name != "loss" and math.isfinite(each.played):
            marks.append(Dot(_place(float(each.name[1:])), each.played, _PLAYED))
            values.append(each.played)
    ticks = tuple((_place(rank), f"p{rank:g}") for rank in _TICKS if _place(rank) <= last + 1e-6)
    x = axes.Axis(0, last * 1.03, ticks, "Percentile of the requests")
    return Panel(x, axes.spanning(values, format_duration), marks, "Time taken", 200)


def _place(percentile: float) -> float:
    """Each further nine takes as much room as the last."""
    return -math.log10(1 - percentile / 100)
