"""Judges the long run: the profile played again on warm threads, and its last load going on."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from harness.analysis.blocks import BLOCKS, Blocks, Course
from harness.analysis.checks import Check, allowed_share, check_tasks
from harness.analysis.findings import Finding
from harness.analysis.intervals import independent_tasks, share_interval
from harness.analysis.repeats import minute_checks, run_findings, signs_against, whole_checks
from harness.analysis.run import Run
from harness.analysis.samples import Sample
from harness.analysis.trend import still_growing
from harness.analysis.windows import Stretch, Window
from harness.spec.profile import Profile
from harness.spec.slo import Clause

SECOND_PLAYING = Window(Stretch.WHOLE, long=True)
CONTINUATION = Window(Stretch.CONTINUATION, long=True)
_JOINED_BLOCKS = 3  # Longer blocks are nearer to being independent of each other.


@dataclass(frozen=True)
class LongRun:
    runs: int  # How many were played, each on a seed of its own.
    continued_s: float  # In each. 0 if the profile ends in a burst or a pause.
    # The continuation's, one for each clause; or, without one, the second playing's.
    checks: tuple[Check, ...]
    against: tuple[Check, ...]  # All that speak against the setup.
    findings: tuple[Finding, ...]

    @property
    def refutes(self) -> bool:
        missed = any(check.status == "missed" for check in self.against)
        return missed or any(finding.effect == "refutes" for finding in self.findings)


def judge_long_runs(profile: Profile, clauses: Sequence[Clause], runs: Sequence[Run]) -> LongRun:
    findings = [replace(each, long=True) for each in run_findings(runs)]
    if trends := [run.trend for run in runs if run.trend]:
        rising = still_growing(profile, runs[0].cell.setup, trends[0], long=True)
        findings.append(replace(rising, seen_in=(len(trends), len(runs))))
    second = list(whole_checks(clauses, runs, SECOND_PLAYING))
    # The engine's peaks are of the whole long run, and any one that is too high counts.
    peaks = [_decided(each) for each in second if each.clause.kind == "peak"]
    against = [*signs_against(clauses, runs, SECOND_PLAYING), *minute_checks(clauses, runs)]
    blocks = runs[0].blocks
    if blocks is None:
        against += [
            each for each in second if each.clause.kind == "rate" and each.status == "missed"
        ]
        against += [each for each in peaks if each.status == "missed"]
        return LongRun(len(runs), 0.0, tuple(second), tuple(against), tuple(findings))
    checks = [
        *_continuation(clauses, runs),
        *(replace(each, window=CONTINUATION) for each in peaks),
    ]
    against[:0] = [each for each in checks if each.status != "met"]
    return LongRun(len(runs), blocks.length_s, tuple(checks), tuple(against), tuple(findings))


def _decided(peak: Check) -> Check:
    return replace(peak, status="missed" if peak.over_limit else "met")


def _continuation(clauses: Sequence[Clause], runs: Sequence[Run]) -> Iterator[Check]:
    for clause in (each for each in clauses if each.kind != "peak"):
        played = [
            (sample, run.blocks)
            for run in runs
            if run.blocks and (sample := run.sample(CONTINUATION, clause.of)) and sample.offered
        ]
        # A continuation that was cut short, or that these kinds are not in, has nothing to say.
        if not played:
            continue
        alone = [(check_tasks(clause, [sample]), blocks) for sample, blocks in played]
        if misses := [pair for pair in alone if pair[0].status == "missed"]:
            yield replace(misses[0][0], since_s=_since_s(clause, misses[0][1]))
        elif clause.kind == "rate":
            check = check_tasks(clause, [sample for sample, _ in played])
            yield replace(check, status="open" if check.over_limit else "met")
        else:
            yield _with_clusters(clause, played)


def _course(clause: Clause, blocks: Blocks) -> Course | None:
    return next((each for each in blocks.courses if each.clause == clause), None)


def _since_s(clause: Clause, blocks: Blocks) -> float:
    """The start of the first block that was over the limit on its own."""
    if (course := _course(clause, blocks)) is None:
        return blocks.start_s
    over = np.array(course.hits) > np.array(course.totals) * allowed_share(clause)
    return blocks.start_s + int(over.argmax()) * blocks.length_s / BLOCKS


def _with_clusters(clause: Clause, played: Sequence[tuple[Sample, Blocks]]) -> Check:
    """Whether the tasks that count against a clause are fewer than it allows, beyond chance."""
    samples = [sample for sample, _ in played]
    courses = [course for _, blocks in played if (course := _course(clause, blocks))]
    hits, totals = (
        np.reshape([getattr(each, name) for each in courses], (-1, _JOINED_BLOCKS)).sum(1).tolist()
        for name in ("hits", "totals")
    )
    check, allowed = check_tasks(clause, samples), allowed_share(clause)
    if not any(hits):  # However few its tasks, it then shows nothing against the repeats.
        return replace(check, status="met")
    tasks = independent_tasks(hits, totals)
    low, high = share_interval(sum(hits) / sum(totals) * tasks, tasks)
    is_met = high <= allowed
    if clause.percentile:
        # The percentile is as uncertain as the share of the tasks above it (Woodruff, 1952).
        reach = 196 * math.sqrt(allowed * (1 - allowed) / tasks)
        high = max(
            each.percentile_ms(min(clause.percentile + reach, 100))
            for each in samples
            if each.completed
        )
        low, high = check.low, min(high, clause.limit) if is_met else max(high, clause.limit)
    return replace(check, low=low, high=max(high, check.value), status="met" if is_met else "open")
