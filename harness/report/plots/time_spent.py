"""Where the time of a slow task went."""

from collections.abc import Iterator

from harness.report import facts, parts, standouts
from harness.report.charts import axes
from harness.report.charts.looks import Look
from harness.report.charts.model import Box, Chart, Key, Mark, Note, Panel, Rule
from harness.report.plots import labels
from harness.results.model import Evidence
from harness.spec.units import format_share

NAMES = ("time-spent",)
_WORK, _WAIT = Key("its own work", Look("blue")), Key("waiting", Look("muted"))
_CAUSE = Key("the bottleneck", Look("red"))


def charts(evidence: Evidence) -> Iterator[Chart]:
    if chart := chart_of(evidence, standouts.subject(evidence)):
        yield chart


def chart_of(evidence: Evidence, index: int) -> Chart | None:
    """Each bar starts where the last one ended, so that together they stand against the limit."""
    pool = evidence.pools[index]
    if not pool.breakdown or not (spells := parts.spells(pool)):
        return None
    marks: list[Mark] = []
    notes: list[Mark] = []
    keys, so_far_ms = [], 0.0
    for row, spell in enumerate(spells):
        keys.append(_CAUSE if spell.role == "bottleneck" else _WORK if spell.is_work else _WAIT)
        ends = so_far_ms, (so_far_ms := so_far_ms + spell.spent_ms)
        marks.append(Box(keys[-1].look or Look(), *ends, row + 0.52, row + 0.92))
        figures = f"{facts.show_ms(spell.spent_ms)} ({format_share(round(spell.share, 3))})"
        notes.append(Note(0, row + 0.27, f"{labels.users_text(spell.name, 26)}: {figures}"))
    limits = [
        clause
        for clause in evidence.manifest.slo
        if (clause.percentile, clause.of) == (pool.breakdown.percentile, pool.breakdown.of)
        and clause.limit < 8 * so_far_ms  # A far one would shrink the bars to nothing.
    ]
    marks += [Rule("x", each.limit, f"SLO: {each.show(each.limit)}") for each in limits]
    x = axes.from_zero(max([so_far_ms, *(each.limit for each in limits)]), facts.show_ms)
    top = -0.45 * bool(limits)
    panel = Panel(x, axes.Axis(len(spells), top), marks + notes, "", 36 * (len(spells) - top))
    title = labels.titled("Where a slow task's time went", evidence, index)
    caption = f"For {parts.slow_task(pool)}: the mean of the tasks that took about that long"
    caption += ", in the ordinary runs." if pool.long_run and pool.long_run.against else "."
    keys = [*dict.fromkeys(keys)]
    return Chart("time-spent", title, caption, [panel], keys, labels.source(evidence))
