"""Some rows over time: their first repeat, and their long run."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from harness.analysis.series import Series
from harness.report import facts
from harness.report.charts import axes, looks
from harness.report.charts.axes import Axis
from harness.report.charts.looks import Look
from harness.report.charts.model import Chart, Key, Line, Mark, Panel, Rule
from harness.report.plots import labels
from harness.report.plots.tracks import Track, tracks_of
from harness.results.model import Evidence
from harness.spec.units import format_duration

NAMES = ("timeline", "long-run")
_LOOKS = [replace(look, width=1.4) for look in looks.LINES]
_HOW = "Rates are means over each short interval, and levels are its highest sample."


def charts(evidence: Evidence) -> Iterator[Chart]:
    for long in (False, True):
        if chart := Timelines(evidence, long=long).of(facts.featured(evidence)):
            yield chart


class Timelines:
    """They all have the same panels, so that any two can be laid over one another."""

    def __init__(self, evidence: Evidence, *, long: bool, most_pools: int = 4) -> None:
        self._evidence, self._long = evidence, long
        self._series = {
            index: series
            for index, pool in enumerate(evidence.pools)
            if (series := pool.long_series if long else pool.series)
        }
        tracks = tracks_of(evidence, [*self._series.values()], most_pools) if self._series else ()
        self._tracks = [track for track in tracks if not (long and track.field == "arrivals")]

    def of(self, rows: Sequence[int]) -> Chart | None:
        evidence = self._evidence
        drawn = {at: look for at, look in zip(rows, _LOOKS, strict=False) if at in self._series}
        if not drawn:
            return None
        times = [self._series[index].time_s for index in drawn]
        x = labels.time_axis(max(time_s[-1] + time_s[0] for time_s in times))
        panels = labels.stacked([self._panel(track, x, drawn) for track in self._tracks])
        keys = [Key(labels.judged_label(evidence, index), look) for index, look in drawn.items()]
        if len(drawn) == 1 and any(track.field == "threads" for track in self._tracks):
            keys.append(Key("busy threads", looks.WASH))
        name, title, source = "timeline", "The first repeat over time", labels.source(evidence)
        caption = _HOW
        if self._long:
            name, title = "long-run", "The long run over time"
            source = f"{labels.users_text(evidence.manifest.profile_name)}: simulated"
            keys[: len(drawn)] = [
                Key(f"{labels.pool_label(evidence, at)}: {evidence.pools[at].verdict}", look)
                for at, look in drawn.items()
            ]
            caption = f"The profile again on warm threads, and then its last load going on. {_HOW}"
        if self._series[next(iter(drawn))].percentile_ms:
            caption += " A percentile needs hundreds of tasks, so it is taken over a moving window."
            caption += " It can cross the limit for a while: the verdict is on all the tasks."
        caption += " All is for one replica." * (evidence.profile.replicas.count > 1)
        return Chart(name, title, caption, panels, keys, source, overlays=True)

    def _panel(self, track: Track, x: Axis, drawn: dict[int, Look]) -> Panel:
        evidence, first = self._evidence, next(iter(drawn))
        marks = [*self._events(x, drawn, named=track is self._tracks[0])]
        rules = [track.limit] if track.limit else []
        if len(drawn) == 1:
            rules += track.sizes(evidence.pools[first].cell.setup)
            marks += _busy(track, self._series[first])
        # Rows at one load share their arrivals, so those are drawn once.
        cells = [evidence.pools[index].cell for index in drawn]
        alike = len({(cell.load, cell.setup.replicas) for cell in cells}) == 1 < len(cells)
        shared = track.field == "arrivals" and alike and not _loops(evidence)
        top = 0.0
        for index, look in ({first: Look("muted", 1.4)} if shared else drawn).items():
            values = track.values(series := self._series[index])
            top = max([top, *axes.finite(values)])
            marks.append(Line(series.time_s, values, look, labels.pool_label(evidence, index)))
        near = [rule for rule in rules if rule.value <= 8 * top]  # A far one would flatten it all.
        top = max([top, *(rule.value * 1.15 for rule in near)])
        whole = track.field in ("threads", "queued")
        y = axes.from_zero(top, track.show, unit=track.unit, ticks=3, whole=whole)
        return Panel(x, y, [*marks, *near], track.title, 84)

    def _events(self, x: Axis, drawn: dict[int, Look], *, named: bool) -> Iterator[Mark]:
        if not self._long:
            yield from labels.phases(self._evidence, x.end, named=named)
        elif len(drawn) == 1 and (long_run := self._evidence.pools[next(iter(drawn))].long_run):
            since_s = min(axes.finite(each.since_s for each in long_run.against), default=math.nan)
            if not math.isnan(since_s):
                words = f"first over the limit, at {format_duration(since_s)}" * named
                yield Rule("x", since_s, words, Look("red", 1.5))


def _busy(track: Track, series: Series) -> list[Line]:
    if track.field != "threads":
        return []
    return [Line(series.time_s, replace(track, field="active").values(series), looks.WASH, "busy")]


def _loops(evidence: Evidence) -> bool:
    return any(stage.loops for stage in evidence.profile.stages)
