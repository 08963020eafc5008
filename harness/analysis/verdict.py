"""The verdict on one setup at one load, from all its repeats and its long run."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from harness.analysis.checks import Check, allowed_share
from harness.analysis.findings import CAPS, LACK_OF_DATA, Code, Finding
from harness.analysis.intervals import tasks_to_bound
from harness.analysis.long_run import LongRun
from harness.analysis.repeats import minute_checks, run_findings, warmup_findings, whole_checks
from harness.analysis.run import Run
from harness.analysis.windows import Window
from harness.spec.profile import Profile
from harness.spec.setup import Setup
from harness.spec.slo import Clause

Verdict = Literal["backed", "refuted", "inconclusive", "failed"]
# However loose the SLO, fewer tasks than this over all the repeats back nothing.
FEWEST_TASKS = 100
_WORST_FIRST: tuple[Verdict, ...] = ("refuted", "failed", "inconclusive", "backed")
_MOST_ADVISED_REPEATS = 200


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    # One for each clause; then any that a single minute, or the long run, puts in doubt.
    checks: tuple[Check, ...]
    findings: tuple[Finding, ...]

    @property
    def disturbed(self) -> bool:
        """Whether a quieter machine could settle it."""
        return Code.NOISE in self.blocks

    @property
    def wants_repeats(self) -> bool:
        """Whether chance is all that stands in the way of a verdict."""
        in_the_way = [each for each in self.findings if each.effect == "blocks"]
        return self.verdict == "inconclusive" and all(
            each.code == Code.CHANCE and not each.long for each in in_the_way
        )

    @property
    def is_hopeful(self) -> bool:
        """Whether it is backed so far, or lacks only data for that."""
        return self.verdict in ("backed", "inconclusive") and self.blocks <= LACK_OF_DATA

    @property
    def blocks(self) -> set[Code]:
        """The codes of the findings that rule out `backed`."""
        return {finding.code for finding in self.findings if finding.effect == "blocks"}

    @property
    def strain(self) -> float:
        """The largest share of a limit that it uses. Above 1 it is over."""
        return max((check.strain for check in self.checks), default=math.inf)

    @property
    def broken(self) -> list[Check]:
        """A check for each clause that is over its limit: the whole run's, if that is missed."""
        by_clause: dict[Clause, Check] = {}
        for check in sorted(self.checks, key=lambda check: check.status != "missed"):
            if check.over_limit:
                by_clause.setdefault(check.clause, check)
        return list(by_clause.values())

    def adding(self, checks: Iterable[Check] = (), findings: Iterable[Finding] = ()) -> "Judgement":
        return _concluded((*self.checks, *checks), (*self.findings, *findings))

    def after(self, long_run: LongRun) -> "Judgement":
        doubts = [
            Finding(Code.CHANCE, "blocks", check=check, long=True)
            for check in long_run.against
            if check.status == "open"
        ]
        return self.adding(long_run.against, [*long_run.findings, *doubts])

    def for_want_of_cpus(self) -> "Judgement":
        """A miss on the one core that was assumed, which more would cure."""
        kept = (
            replace(each, effect="blocks") if each.effect == "refutes" else each
            for each in self.findings
        )
        return Judgement("inconclusive", self.checks, (Finding(Code.NEEDS_CPUS, "blocks"), *kept))


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=_WORST_FIRST.index)


def clauses_at(profile: Profile, load: float) -> list[Clause]:
    return [clause.at_load(load) for clause in profile.clauses]


def judge(profile: Profile, runs: Sequence[Run], unseen: Collection[str] = ()) -> Judgement:
    """By the repeats alone. What it backs has still to pass its long run.

    `unseen` names the kinds of work that the runs cannot see.
    """
    measured = [run for run in runs if run.error is None]
    failures = [
        Finding(Code.FAILED, "blocks", (run.error,), {"repeat": run.repeat + 1})
        for run in runs
        if run.error
    ]
    findings = [*over_budget(profile, runs[0].cell.setup), *failures[:1]]
    if not measured:
        return _concluded((), findings)
    clauses = clauses_at(profile, runs[0].cell.load)
    clauses = [each for each in clauses if not any(name in unseen for name in each.of)]
    checks = [*whole_checks(clauses, measured, Window()), *minute_checks(clauses, measured)]
    findings += [*run_findings(measured), *warmup_findings(clauses, measured)]
    judgement = _concluded(checks, findings)
    if judgement.verdict == "refuted" or judgement.blocks & CAPS:
        return judgement
    return judgement.adding(findings=_doubts(checks, measured))


def over_budget(profile: Profile, setup: Setup) -> Iterator[Finding]:
    replicas = setup.replicas + profile.replicas.surge
    for name, size in setup.resources:
        if (limit := profile.resources[name].limit) is not None and size * replicas > limit:
            figures: dict[str, float] = {"size": size, "replicas": replicas, "limit": limit}
            yield Finding(Code.OVER_BUDGET, "refutes", (name,), figures)


def _concluded(checks: Sequence[Check], findings: Sequence[Finding]) -> Judgement:
    blocks = {each.code for each in findings if each.effect == "blocks"}
    # A run that a cap of ours cut short is no fair sample of the profile.
    missed = not blocks & CAPS and any(check.status == "missed" for check in checks)
    verdict: Verdict = "failed" if Code.FAILED in blocks else "inconclusive" if blocks else "backed"
    if missed or any(each.effect == "refutes" for each in findings):
        verdict = "refuted"
        findings = [each for each in findings if each.code not in LACK_OF_DATA]
    return Judgement(verdict, tuple(checks), tuple(findings))


def _doubts(checks: Sequence[Check], runs: Sequence[Run]) -> Iterator[Finding]:
    if any(check.noise_decides for check in checks) or any(run.noise.flattering for run in runs):
        lag_ms = max(run.metrics["lag_p99_ms"] for run in runs)
        yield Finding(Code.NOISE, "blocks", figures={"lag_ms": lag_ms})
    for check in checks:
        if check.status == "open" and not check.noise_decides:
            yield _undecided(check, len(runs))
    if (tasks := sum(run.metrics["offered"] for run in runs)) < FEWEST_TASKS:
        yield Finding(Code.FEW_TASKS, "blocks", figures={"tasks": tasks, "needed": FEWEST_TASKS})
    if len(runs) == 1:
        yield Finding(Code.CHANCE, "blocks")


def _undecided(check: Check, repeats: int) -> Finding:
    clause = check.clause
    if math.isnan(check.value):
        return Finding(Code.NO_DATA, "blocks", check=check)
    if clause.kind in ("percentile", "share"):
        rare = allowed_share(clause)
        if check.tasks < (needed := tasks_to_bound(rare)):
            # In so short a run a percentile is just its slowest task, however often it is repeated.
            hopeless = clause.percentile and check.tasks / repeats * rare < 1
            figures: dict[str, float] = {"tasks": check.tasks, "needed": needed}
            return Finding(
                Code.FEW_TASKS if hopeless else Code.CHANCE, "blocks", (), figures, check
            )
    # An interval narrows with the square root of the repeats.
    reach = check.value - check.low if check.value > clause.limit else check.high - check.value
    margin = abs(clause.limit - check.value)
    enough = max(repeats + 1, math.ceil(repeats * min(reach / max(margin, 1e-12), 100) ** 2))
    if enough > _MOST_ADVISED_REPEATS or (clause.kind == "peak" and check.over_limit):
        return Finding(Code.CHANCE, "blocks", check=check)
    return Finding(Code.CHANCE, "blocks", figures={"repeats": enough}, check=check)
