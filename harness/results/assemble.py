"""Puts judged runs together as a result."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

from harness.analysis.causes import Diagnosis
from harness.analysis.findings import Code
from harness.analysis.fixes import Fixes
from harness.analysis.judged import Judged
from harness.analysis.metrics import combine
from harness.analysis.run import Cell, Metrics
from harness.analysis.samples import CURVE
from harness.analysis.series import coarser
from harness.results.answers import StoredAnswer
from harness.results.model import Evidence, Manifest, PoolResult, Verdicts
from harness.results.names import setup_names
from harness.results.rows import kind_rows, pool_rows, resource_rows, run_row, summary_row
from harness.spec.profile import Profile
from harness.spec.setup import Setup

# The rows that are not featured share this many bins of series, and have at least the second each.
_SHARED_BINS, _FEWEST_BINS = 15_000, 50


def pool_result(
    profile: Profile, judged: Judged, name: str = "", fixes: Fixes | None = None
) -> PoolResult:
    runs, measured = judged.runs, judged.measured
    samples = [run.whole for run in runs if run.whole and run.whole.completed]
    fewest = min((sample.completed for sample in samples), default=0)
    # Beyond this a run has under one task to show for a percentile.
    drawn = [rank for rank in CURVE if samples and (rank <= 50 or fewest * (100 - rank) >= 99.9)]
    curves = [sample.percentiles_ms(drawn) for sample in samples]
    latencies = [check for check in judged.judgement.checks if check.clause.percentile]
    tightest = max(latencies, key=lambda check: check.strain, default=None)
    telling = judged.telling_long_run
    return PoolResult(
        name=name or setup_names([judged.cell.setup])[judged.cell.setup],
        cell=judged.cell,
        engine=runs[0].engine,
        repeats=len(runs),
        judgement=judged.judgement,
        lower_bounds=any(run.metrics.get("unfinished") for run in runs),
        curve_ms={rank: round(fmean(each), 3) for rank, *each in zip(drawn, *curves, strict=True)},
        figures=combine(run.metrics for run in runs) | _projections(judged),
        causes=tuple(judged.causes(profile)),
        breakdown=Diagnosis(profile, measured).breakdown(tightest.clause if tightest else None)
        if measured
        else None,
        long_run=judged.long_run,
        fixes=fixes,
        task_times=judged.task_times,
        series=next((run.series for run in runs if run.series), None),
        long_series=telling.series if telling else None,
    )


def _projections(judged: Judged) -> Metrics:
    """When a pool is full, or memory runs out, if the last load goes on."""
    figures: Metrics = {}
    if (run := judged.telling_long_run) and run.blocks:
        figures["projected_full_at_s"] = run.metrics.get("full_at_s", math.nan)
    for finding in judged.judgement.findings:
        if finding.code == Code.STILL_GROWING:
            figures["projected_full_at_s"] = finding.figures.get(
                "full_at_s", figures.get("projected_full_at_s", math.nan)
            )
            figures["projected_out_of_memory_at_s"] = finding.figures.get(
                "exhausted_at_s", math.nan
            )
        elif finding.code == Code.OUT_OF_MEMORY and finding.long:
            figures["projected_out_of_memory_at_s"] = finding.figures["at_s"]
    return {column: value for column, value in figures.items() if not math.isnan(value)}


def assemble(
    manifest: Manifest,
    profile: Profile,
    cells: Sequence[Judged],
    featured: Sequence[int],
    answer: StoredAnswer | None = None,
    *,
    subject: Setup | None = None,
    fixes: Mapping[Cell, Fixes | None] | None = None,
) -> Evidence:
    """`subject` is the setup under test."""
    names = setup_names(each.cell.setup for each in cells)
    pools = [
        pool_result(profile, each, names[each.cell.setup], (fixes or {}).get(each.cell))
        for each in cells
    ]
    most_bins = max(_SHARED_BINS // len(pools), _FEWEST_BINS)
    pools = [pool if at in featured else _briefer(pool, most_bins) for at, pool in enumerate(pools)]
    pairs = [(pool, each.runs) for pool, each in zip(pools, cells, strict=True)]
    under_test = tuple(at for at, pool in enumerate(pools) if pool.cell.setup == subject)
    return Evidence(
        manifest=manifest,
        verdicts=Verdicts(
            pools=tuple(pools), featured=tuple(featured), under_test=under_test, answer=answer
        ),
        summary_rows=[summary_row(pool) for pool in pools],
        run_rows=[run_row(run, pool.name, pool.verdict) for pool, runs in pairs for run in runs],
        kind_rows=[row for pool, runs in pairs for row in kind_rows(pool, runs)],
        pool_rows=[row for pool, runs in pairs for row in pool_rows(pool, runs)],
        resource_rows=[row for pool, runs in pairs for row in resource_rows(profile, pool, runs)],
    )


def _briefer(pool: PoolResult, most_bins: int) -> PoolResult:
    series = pool.series and coarser(pool.series, most_bins)
    return pool.model_copy(update={"series": series, "long_series": None})
