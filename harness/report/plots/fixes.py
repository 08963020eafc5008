"""The changes that were tested, beside the setup as it is."""

import math
from collections.abc import Iterator, Sequence

from harness.analysis.checks import Check
from harness.analysis.verdict import Verdict
from harness.report import facts, standouts
from harness.report.charts import axes, looks
from harness.report.charts.looks import Look
from harness.report.charts.model import Box, Chart, Key, Mark, Note, Panel, Rule
from harness.report.plots import labels
from harness.results.model import Evidence
from harness.spec.slo import Clause
from harness.wording.checks import within
from harness.wording.fixes import change_text

NAMES = ("fixes",)
_MOST_CLAUSES = 3
_Trial = tuple[str, Verdict, Sequence[Check]]


def charts(evidence: Evidence) -> Iterator[Chart]:
    if chart := chart_of(evidence, standouts.subject(evidence)):
        yield chart


def chart_of(evidence: Evidence, index: int) -> Chart | None:
    pool = evidence.pools[index]
    if not pool.fixes or not pool.fixes.found:
        return None
    trials: list[_Trial] = [("as it is", pool.verdict, pool.judgement.broken)]
    trials += [(change_text(fix), fix.verdict, fix.checks) for fix in pool.fixes.found]
    clauses = [*dict.fromkeys(check.clause for check in pool.judgement.broken)][:_MOST_CLAUSES]
    if not (panels := [_panel(clause, trials) for clause in clauses]):
        return None
    seen = {verdict for _, verdict, _ in trials}
    keys = [Key(word, Look(look.ink)) for word, look in looks.VERDICTS.items() if word in seen]
    title = labels.titled("The changes that were tested", evidence, index)
    caption = (
        "Each changes one setting, and was simulated. Its colour is its verdict on the whole SLO."
    )
    source = labels.source(evidence) + "; the changes were simulated" * (pool.engine != "sim")
    return Chart("fixes", title, caption, panels, keys, source, tiled=True)


def _panel(clause: Clause, trials: Sequence[_Trial]) -> Panel:
    bars: list[Mark] = []
    notes: list[Mark] = []
    values = [clause.limit]
    for row, (name, verdict, checks) in enumerate(trials):
        own = [each for each in checks if each.clause == clause and not math.isnan(each.value)]
        figure = "not measured"
        if check := max(own, key=lambda each: each.strain, default=None):
            figure = clause.show(check.value) + within(check.window) * check.window.long
            bars.append(
                Box(Look(looks.VERDICTS[verdict].ink), 0, check.value, row + 0.52, row + 0.92)
            )
            values.append(check.value)
        words = f"{facts.MARKS[verdict]} {labels.users_text(name.replace('`', ''), 28)}: {figure}"
        notes.append(Note(0, row + 0.27, labels.users_text(words, 48)))
    x = axes.from_zero(max(values), clause.show, ticks=3)
    marks = [*bars, Rule("x", clause.limit, "SLO"), *notes]
    title = labels.users_text(str(clause))
    return Panel(x, axes.Axis(len(trials), -0.45), marks, title, 36 * (len(trials) + 0.45), 280)
