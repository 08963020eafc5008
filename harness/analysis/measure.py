"""Puts a run's tally and its totals together as what is kept of it."""

import math
from collections.abc import Iterator
from dataclasses import replace

from harness.analysis.breakdown import Breakdown, breakdown_of
from harness.analysis.counts import Counts
from harness.analysis.detail import Detail
from harness.analysis.end_findings import ending_findings, ending_metrics, storm_findings
from harness.analysis.metrics import (
    pool_metrics,
    ratio,
    resource_metrics,
    run_metrics,
    task_metrics,
    working_s,
)
from harness.analysis.recovery import first_rejection_s, recovery_metrics
from harness.analysis.run import Run
from harness.analysis.samples import Sample
from harness.analysis.saturation import saturation_findings
from harness.analysis.series import series_of
from harness.analysis.tally import Tally
from harness.analysis.trend import trend_of
from harness.analysis.windows import Stretch
from harness.engines.base import Engine
from harness.engines.codes import Outcome, Stop
from harness.engines.tasks import Totals
from harness.spec.setup import Setup
from harness.workload.spans import Phase

USUAL_PERCENTILE = 99.0
_PHASES = {Stretch.WHOLE: Phase.MEASURED, Stretch.CONTINUATION: Phase.CONTINUED}


def measure(run: Run, tally: Tally, totals: Totals, engine: Engine) -> Run:
    """Fills in a run that so far only says what was played.

    A long run's figures are of its second playing and its continuation together.
    """
    tally.finish()
    script, setup = tally.script, run.cell.setup
    profile, phases = script.profile, tuple(_PHASES.values())
    judged = tuple(sorted({clause.percentile for clause in tally.clauses} - {0.0}))
    windows = [tally.window(stretch) for stretch, phase in _PHASES.items() if script.has(phase)]
    by_kind = [
        Counts.merged(tally.counts[window][kind] for window in windows)
        for kind in range(len(script.program.kinds))
    ]
    arrived = Counts.merged(by_kind[: script.program.arriving_kinds])
    seconds = working_s(script, phases, arrived)
    # Work that nobody waits for may go on for longer, and keep its pool busy.
    busy_s = max(working_s(script, phases, each) for each in by_kind)
    named = bool(profile.mix or profile.background)
    unfinished = sum(int(each.outcomes[Outcome.UNFINISHED]) for each in by_kind)
    blocks = tally.blocks.blocks() if tally.blocks else None
    ran_out = totals.stop in (Stop.DONE, Stop.TIME)
    run = replace(
        run,
        metrics=task_metrics(arrived, judged, seconds)
        | run_metrics(script, setup, totals, arrived, seconds)
        | recovery_metrics(profile, setup, totals)
        | ending_metrics(totals)
        | ({"full_at_s": first_rejection_s(totals)} if tally.long else {}),
        kinds={
            name: task_metrics(counts, judged, working_s(script, phases, counts))
            for name, counts in zip(script.program.kinds * named, by_kind, strict=False)
        },
        pools=pool_metrics(setup, totals, busy_s),
        resources=resource_metrics(setup, totals, busy_s),
        samples=tuple(_samples(tally, judged)),
        findings=tuple(ending_findings(script, setup, totals, engine.caps, unfinished)),
        noise=totals.noise,
        task_times=totals.task_times,
        blocks=blocks if tally.long else None,
        trend=trend_of(blocks, totals.timeline, real=engine.real) if blocks and ran_out else None,
    )
    if run.blocks and totals.stop == Stop.DONE and not run.trend:
        run = replace(run, findings=(*run.findings, *saturation_findings(script, setup, totals)))
    run = replace(run, findings=(*run.findings, *storm_findings(run.metrics, run.blocks)))
    if tally.detail is None:
        return run
    overall = [clause.percentile for clause in tally.clauses if clause.percentile and not clause.of]
    percentile = max(overall, default=USUAL_PERCENTILE)
    return replace(
        run,
        series=series_of(tally.detail, totals, setup, tally.kinds_of[()], percentile),
        breakdowns=tuple(_breakdowns(tally, tally.detail, totals, setup)),
    )


def _samples(tally: Tally, judged: tuple[float, ...]) -> Iterator[Sample]:
    for window in dict.fromkeys([tally.window(Stretch.WHOLE), *tally.counts]):
        for of in tally.kinds_of:
            counts, per_s = tally.over(window, of), math.nan
            if (phase := _PHASES.get(window.stretch)) is not None:
                per_s = ratio(counts.completed_by_all, working_s(tally.script, [phase], counts))
            yield counts.sample(judged, per_s, of, window)


def _breakdowns(tally: Tally, detail: Detail, totals: Totals, setup: Setup) -> Iterator[Breakdown]:
    wanted = [(each.of, each.percentile or USUAL_PERCENTILE) for each in tally.clauses]
    for of, percentile in dict.fromkeys([((), USUAL_PERCENTILE), *wanted]):
        if found := breakdown_of(
            detail, totals.timeline, setup, tally.kinds_of[of], of, percentile
        ):
            yield found
