"""The ordinary checks and findings, over all the runs of one setup."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from harness.analysis.checks import Check, check_peak, check_tasks, over_in_all_tasks
from harness.analysis.findings import Code, Finding
from harness.analysis.run import Run
from harness.analysis.samples import Sample
from harness.analysis.windows import Stretch, Window
from harness.spec.slo import Clause


def whole_checks(clauses: Sequence[Clause], runs: Sequence[Run], window: Window) -> Iterator[Check]:
    """One for each clause whose figure the engine can see."""
    noises = [run.noise for run in runs]
    for clause in clauses:
        samples = [sample for run in runs if (sample := run.sample(window, clause.of))]
        if clause.kind == "peak":
            peaks = [run.metrics.get(clause.column, math.nan) for run in runs]
            yield check_peak(clause, peaks, noises, sum(each.offered for each in samples), window)
        elif clause.key != "caller_ran" or not math.isnan(runs[0].metrics["caller_ran"]):
            yield check_tasks(clause, samples, noises)


def signs_against(
    clauses: Sequence[Clause], runs: Sequence[Run], window: Window
) -> Iterator[Check]:
    """A short stretch has too few tasks to have to prove itself, but signs against it count."""
    # Growing costs time. What is lost then is the work of a spike, which the SLO may allow.
    kinds = ("percentile",) if window.stretch == Stretch.GROWTH else ("percentile", "share")
    for clause in (each for each in clauses if each.kind in kinds):
        samples = [sample for run in runs if (sample := run.sample(window, clause.of))]
        if len(samples) == len(runs) and any(_is_over(clause, each) for each in samples):
            check = check_tasks(clause, samples, [run.noise for run in runs])
            if check.status == "missed" or over_in_all_tasks(clause, samples):
                yield check


def _is_over(clause: Clause, sample: Sample) -> bool:
    if clause.percentile:
        return sample.percentile_ms(clause.percentile) > clause.limit
    return sample.count(clause.key) > clause.limit * sample.offered


def minute_checks(clauses: Sequence[Clause], runs: Sequence[Run]) -> Iterator[Check]:
    for window in dict.fromkeys(sample.window for sample in runs[0].samples):
        if window.stretch in (Stretch.FIRST_MINUTE, Stretch.GROWTH):
            yield from signs_against(clauses, runs, window)


def run_findings(runs: Sequence[Run]) -> Iterator[Finding]:
    """One of each code, with the figures of the first run that had it at its gravest."""
    by_code: dict[Code, list[Finding]] = {}
    for run in runs:
        for finding in {each.code: each for each in reversed(run.findings)}.values():
            by_code.setdefault(finding.code, []).append(finding)
    for alike in by_code.values():
        gravest = [each for each in alike if each.effect != "informs"] or alike
        yield replace(gravest[0], seen_in=(len(gravest), len(runs)))


def warmup_findings(clauses: Sequence[Clause], runs: Sequence[Run]) -> Iterator[Finding]:
    for clause in (each for each in clauses if each.kind in ("percentile", "share")):
        found = (run.sample(Window(Stretch.WARMUP), clause.of) for run in runs)
        if (samples := list(filter(None, found))) and (
            check := check_tasks(clause, samples)
        ).over_limit:
            yield Finding(Code.WARM_UP, "informs", check=check)
