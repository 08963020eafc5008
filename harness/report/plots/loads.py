"""Latency, loss and threads against load."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from harness.report import facts
from harness.report.charts import axes, looks
from harness.report.charts.axes import Axis
from harness.report.charts.model import Box, Chart, Dot, Key, Line, Mark, Panel, Target
from harness.report.plots import labels
from harness.results.model import Evidence
from harness.spec.units import format_number
from harness.workload.demand import mean_rate

NAMES = ("load",)
_CONFIRMED = looks.RINGS[0]


def charts(evidence: Evidence) -> Iterator[Chart]:
    if not facts.several_loads(evidence):
        return
    latency, pools = facts.judged_latencies(evidence)[-1], evidence.pools
    titles = {latency: f"{latency.label} latency", facts.LOSS: "Loss"}
    if not facts.is_external(evidence):
        titles[facts.THREADS] = "Peak threads"
    order = (*facts.featured(evidence), *facts.ranked(evidence))
    every = [*dict.fromkeys(pools[at].name for at in order)]
    names, x = every[: len(looks.LINES)], load_axis(evidence)
    panels = [_panel(evidence, x, metric, title, names) for metric, title in titles.items()]
    caption = "Each point is a verdict at one load. The lines between them were not played."
    if len(names) < len(every):
        caption += f" It shows {len(names)} of the {len(every):,} pools."
    if any(pool.lower_bounds for pool in pools):
        caption += " Where tasks were left unfinished, the true latency is higher than drawn."
    keys, source = _keys(evidence, names), labels.source(evidence)
    yield Chart("load", "Against load", caption, labels.stacked(panels), keys, source)


def load_axis(evidence: Evidence) -> Axis:
    rate = mean_rate(evidence.profile)

    def show(load: float) -> str:
        per_s = f"\n{format_number(load * rate)}/s" if math.isfinite(rate) and rate else ""
        return facts.show_load(load) + per_s

    loads = [pool.cell.load for pool in evidence.pools]
    return axes.spanning(loads, show, "Load, as a multiple of the profile's", ticks=6)


def _keys(evidence: Evidence, names: Sequence[str]) -> list[Key]:
    drawn = [pool for pool in evidence.pools if pool.name in names]
    keys = [Key(labels.users_text(n), look) for n, look in zip(names, looks.LINES, strict=False)]
    keys += labels.verdict_keys(pool.verdict for pool in drawn)
    if real := {pool.engine for pool in drawn if facts.confirms(evidence, pool)}:
        keys.append(Key(facts.basis_of(min(real)), _CONFIRMED))
    if evidence.answer and evidence.answer.holding_loads:
        keys.append(Key("holds", looks.WASH))
    return keys


def _panel(
    evidence: Evidence, x: Axis, metric: facts.Metric, title: str, names: Sequence[str]
) -> Panel:
    pools = evidence.pools
    rows = sorted(range(len(pools)), key=lambda at: pools[at].cell.load)
    values = {at: metric.of(evidence.summary_rows[at]) for at in rows if pools[at].name in names}
    holding = evidence.answer.holding_loads if evidence.answer else ()
    marks: list[Mark] = [Box(looks.WASH, low, high) for low, high in holding]
    real = {at for at in values if facts.confirms(evidence, pools[at])}
    for name, look in zip(names, looks.LINES, strict=False):
        own = [at for at in values if pools[at].name == name and at not in real]
        loads = [pools[at].cell.load for at in own]
        marks.append(Line(loads, [values[at] for at in own], replace(look, width=1.3)))
    for at, value in values.items():
        for look in [looks.VERDICTS[pools[at].verdict], *[_CONFIRMED] * (at in real)]:
            marks += (
                [] if math.isnan(value) else [Dot(pools[at].cell.load, value, look, Target(at))]
            )
    spanned = axes.finite(values.values())
    if (limit := metric.limit(evidence)) is not None:
        marks.append(labels.limit_rule(metric, limit, "start"))
        spanned += [limit] if limit or any(spanned) else [0, 0.01]
    if metric is facts.THREADS:
        y = axes.from_zero(max(spanned, default=0), metric.show, whole=True)
    else:
        y = axes.spanning(spanned, metric.show, ticks=4)
    return Panel(x, y, marks, title, 130)
