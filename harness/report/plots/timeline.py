"""The first repeat of some rows, over time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from harness.report import facts
from harness.report.charts import axes, looks
from harness.report.charts.axes import Axis, Show
from harness.report.charts.looks import Look
from harness.report.charts.model import Chart, Key, Line, Mark, Panel, Rule
from harness.report.plots import labels
from harness.results.model import Evidence
from harness.spec.pool import PoolSpec
from harness.spec.slo import MIB
from harness.spec.units import format_number

NAMES = ("timeline",)


@dataclass(frozen=True)
class _Track:
    """What one panel follows."""

    field: str  # Of Series.
    title: str
    unit: str
    show: Show = format_number
    limit: Rule | None = None


def charts(evidence: Evidence) -> Iterator[Chart]:
    if chart := Timelines(evidence).of(facts.featured(evidence)):
        yield chart


class Timelines:
    """All the timelines of a result have the same panels, so that any two can be overlaid."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._profile = evidence, facts.profile_of(evidence)
        self._tracks, self._source = list(_tracks(evidence)), labels.source(evidence)

    def of(self, rows: Sequence[int]) -> Chart | None:
        evidence = self._evidence
        drawn = {
            index: replace(look, width=1.4)
            for index, look in zip(rows, looks.LINES, strict=False)
            if evidence.pools[index].series
        }
        if not drawn:
            return None
        times = [series.time_s for index in drawn if (series := evidence.pools[index].series)]
        x = labels.time_axis(max(time_s[-1] + time_s[0] for time_s in times))
        panels = [self._panel(track, x, drawn) for track in self._tracks]
        keys = [Key(labels.judged_label(evidence, index), look) for index, look in drawn.items()]
        if len(drawn) == 1 and not facts.is_external(evidence):
            keys.append(Key("busy threads", looks.WASH))
        caption = "Rates are means over each short interval. The other figures are its highest."
        title = "The first repeat over time"
        stack = labels.stacked(panels)
        return Chart("timeline", title, caption, stack, keys, self._source, overlays=True)

    def _panel(self, track: _Track, x: Axis, drawn: dict[int, Look]) -> Panel:
        pools = self._evidence.pools
        marks: list[Mark] = [*labels.phases(self._profile, x.end, named=track is self._tracks[0])]
        rules = [track.limit] if track.limit else []
        first, top = pools[next(iter(drawn))], 0.0
        if len(drawn) == 1:
            rules += _sizes(first.cell.pool, track.field)
        if len(drawn) == 1 and track.field == "threads" and first.series:
            marks.append(Line(first.series.time_s, first.series.active, looks.WASH, "busy"))
        # Rows at one load share their arrivals, so those are drawn once.
        loads = {pools[at].cell.load for at in drawn}
        shared = track.field == "arrivals" and len(drawn) > len(loads) == 1
        for index, look in drawn.items():
            series = pools[index].series
            assert series
            values = getattr(series, track.field)
            top = max([top, *filter(None, values)])
            if shared:
                marks.append(Line(series.time_s, values, Look("muted", 1.4), "all pools"))
                break
            marks.append(
                Line(series.time_s, values, look, labels.pool_label(self._evidence, index))
            )
        near = [
            rule for rule in rules if rule.value <= 8 * top
        ]  # A far one would flatten the data.
        top = max([top, *(rule.value * 1.15 for rule in near)])
        whole = track.field in ("threads", "queued")
        y = axes.from_zero(top, track.show, unit=track.unit, ticks=3, whole=whole)
        return Panel(x, y, [*marks, *near], track.title, 84)


def _tracks(evidence: Evidence) -> Iterator[_Track]:
    rejected = any(pool.series and any(pool.series.rejections) for pool in evidence.pools)
    none = ", none of them rejected" * (not rejected)
    yield _Track("arrivals", f"Arrivals (tasks/s){none}", "tasks/s")
    if not facts.is_external(evidence):
        yield _Track("threads", "Threads", "threads")
        yield _Track("queued", "Queue (tasks)", "tasks")
    if rejected:
        yield _Track("rejections", "Rejections (tasks/s)", "tasks/s")
    # The SLO limits a percentile, so it is no line for the slowest task.
    yield _Track("latency_ms", "Slowest task, by when it was due", "ms", facts.show_ms)
    if (limit := _memory_limit(evidence)) and not facts.is_external(evidence):
        estimated = " (estimated)" * any(pool.engine == "sim" for pool in evidence.pools)
        yield _Track("memory_mib", f"Memory growth{estimated}", "MiB", facts.show_mib, limit)


def _memory_limit(evidence: Evidence) -> Rule | None:
    if (limit := facts.MEMORY.limit(evidence)) is not None:
        return labels.limit_rule(facts.MEMORY, limit)
    most = facts.profile_of(evidence).memory_limit
    return Rule("y", most / MIB, "memory limit") if most else None


def _sizes(pool: PoolSpec, field: str) -> list[Rule]:
    sizes = {
        "threads": {"max": pool.max} | ({"core": pool.core} if pool.core != pool.max else {}),
        "queued": {"full at": pool.queue},
    }.get(field, {})
    return [
        Rule("y", size, f"{word} {size:,}", looks.GUIDE, "start" if word == "core" else "end")
        for word, size in sizes.items()
        if size
    ]
