"""The words and marks that several plots share."""

import functools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from harness.analysis.recovery import find_upset
from harness.report import facts
from harness.report.charts import looks
from harness.report.charts.axes import Axis, round_step, unlabelled
from harness.report.charts.looks import Look
from harness.report.charts.model import Anchor, Box, Key, Mark, Note, Panel, Rule
from harness.report.memo import per_result
from harness.report.text import plain, shortened
from harness.results.model import Evidence
from harness.spec.arrivals import stage_edges_s
from harness.spec.units import format_number


def users_text(text: str, most: int = 44) -> str:
    return shortened(plain(text), most)


def source(evidence: Evidence) -> str:
    return f"{users_text(evidence.manifest.profile_name, 32)}: {facts.effort(evidence)}"


def pool_label(evidence: Evidence, index: int) -> str:
    return users_text(facts.label_of(evidence, evidence.pools[index]), 56)


def titled(title: str, evidence: Evidence, index: int) -> str:
    return users_text(title + facts.of_row(evidence, index), 76)


def judged_label(evidence: Evidence, index: int) -> str:
    """With its loss, since dropping work makes latency look good."""
    loss = facts.LOSS.text(evidence.summary_rows[index])
    tested = " (under test)" * (index in facts.under_test(evidence) and len(evidence.pools) > 1)
    return f"{pool_label(evidence, index)}{tested}: {evidence.pools[index].verdict}, loss {loss}"


def limit_rule(metric: facts.Metric, limit: float, anchor: Anchor = "end") -> Rule:
    return Rule("y", limit, f"SLO: {metric.label} ≤ {metric.show(limit)}", anchor=anchor)


def verdict_keys(verdicts: Iterable[str]) -> list[Key]:
    seen = set(verdicts)
    return [Key(verdict, look) for verdict, look in looks.VERDICTS.items() if verdict in seen]


def stacked(panels: Sequence[Panel]) -> list[Panel]:
    """Panels that share an x axis, with its labels under the last one only."""
    bare = unlabelled(panels[0].x)
    return [*(replace(panel, x=bare) for panel in panels[:-1]), panels[-1]]


@functools.lru_cache(maxsize=256)
def time_axis(end_s: float) -> Axis:
    unit, unit_s = ("h", 3600) if end_s > 10_800 else ("min", 60) if end_s > 600 else ("s", 1)
    step = round_step(end_s / unit_s / 8)
    marks = (at * step for at in range(int(end_s / unit_s / step + 1e-6) + 1))
    ticks = tuple((mark * unit_s, format_number(mark)) for mark in marks)
    return Axis(0, end_s, ticks, f"Time since the start ({unit})", "s", grid=False)


def phases(evidence: Evidence, end_s: float, *, named: bool) -> Iterator[Mark]:
    """The warm-up, any upset and a shutdown, shaded."""
    begun = (each for each in _phases(evidence) if each[1] < end_s)
    for row, (name, start_s, stop_s, ink) in enumerate(begun):
        yield Box(Look(ink, opacity=0.16), start_s, stop_s)
        if named and start_s > 0.8 * end_s:
            yield Note(stop_s, None, name, "end", shift_px=14 * row)
        elif named:
            yield Note(start_s, None, name, shift_px=14 * row)


@per_result
def _phases(evidence: Evidence) -> list[tuple[str, float, float, str]]:
    profile, found = evidence.profile, []
    edges_s = stage_edges_s(stages := profile.streams[0][0])
    if warm := [at for at, stage in enumerate(stages) if stage.warmup]:
        found.append(("warm-up", edges_s[warm[0]], edges_s[warm[-1] + 1], "muted"))
    if (upset := find_upset(profile)) and upset.name != "spike":
        found.append((*upset, "orange"))
    if profile.shutdown:
        found.append(("shutdown", profile.shutdown.at, math.inf, "pink"))
    return found
