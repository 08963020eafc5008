"""Latency against loss: a point for each row, with the notable ones ringed."""

import math
from collections import Counter
from collections.abc import Iterator

from harness.report import facts, standouts
from harness.report.charts import axes, looks
from harness.report.charts.looks import Look
from harness.report.charts.model import Box, Chart, Dot, Key, Line, Mark, Panel, Rule, Target
from harness.report.plots import labels
from harness.results.model import Evidence
from harness.spec.units import format_count

NAMES = ("tradeoff",)
_MOST_INTERVALS = 30
Points = dict[int, tuple[float, float]]  # Loss and latency, by row.


def charts(evidence: Evidence) -> Iterator[Chart]:
    latency, pools = facts.judged_latencies(evidence)[-1], evidence.pools
    points = {
        index: (facts.LOSS.of(row), latency.of(row))
        for index, row in enumerate(evidence.summary_rows)
        if not math.isnan(facts.LOSS.of(row) + latency.of(row))
    }
    if not points or evidence.answer or len({pool.name for pool in pools}) < 2:
        return
    most_loss, most_ms = facts.LOSS.limit(evidence) or 0.0, latency.limit(evidence)
    marks: list[Mark] = [
        Box(Look("sky", opacity=0.15), right=most_loss, top=most_ms),
        Rule("x", most_loss, labels.limit_rule(facts.LOSS, most_loss).label),
        *([] if most_ms is None else [labels.limit_rule(latency, most_ms, "middle")]),
        *(_intervals(evidence, latency, points) if len(points) <= _MOST_INTERVALS else ()),
    ]
    roles = [item for item in standouts.roles(evidence).items() if item[0] in points]
    # The notable points go on top, where a pointer finds them.
    for index in sorted(points, key=dict(roles).__contains__):
        marks.append(Dot(*points[index], looks.VERDICTS[pools[index].verdict], Target(index)))
    counts = Counter[str](pools[index].verdict for index in points)
    keys = [
        Key(f"{key.label} ({counts[key.label]:,})", key.look) for key in labels.verdict_keys(counts)
    ]
    for (index, role), ring in zip(roles, looks.RINGS, strict=False):
        marks.append(Dot(*points[index], ring, Target(index)))
        keys.append(Key(f"{labels.pool_label(evidence, index)}, {role}", ring))
    losses, latencies = zip(*points.values(), strict=True)
    widest = max(*losses, most_loss * 1.2) or 0.01
    x = axes.spanning([0, *losses, most_loss, widest], facts.LOSS.show, "Share of the tasks lost")
    y = axes.spanning([*latencies, most_ms], latency.show)
    panel = Panel(x, y, marks, f"{latency.label} latency", 300)
    title, caption = f"{latency.label} latency against loss", _caption(evidence, points)
    yield Chart("tradeoff", title, caption, [panel], keys, labels.source(evidence))


def _intervals(evidence: Evidence, latency: facts.Metric, points: Points) -> Iterator[Line]:
    for index, (loss, _) in points.items():
        ends = latency.interval(evidence.summary_rows[index])
        if math.isfinite(sum(ends)):
            yield Line([loss, loss], ends, Look("muted", 1))


def _caption(evidence: Evidence, points: Points) -> str:
    parts = ["The shaded corner is inside both limits."]
    if len(points) <= _MOST_INTERVALS:
        parts.append("Upright lines are 95% intervals.")
    if any(evidence.pools[index].lower_bounds for index in points):
        parts.append("Where tasks were left unfinished, the true latency is higher than drawn.")
    if missing := len(evidence.pools) - len(points):
        parts.append(f"Left out for lack of a completed task: {format_count(missing, 'row')}.")
    return " ".join(parts)
