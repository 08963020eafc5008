"""What the work itself rules out, whatever the pool's queue or policy."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from harness.analysis.outlook import shared_limits
from harness.analysis.samples import percentile_of
from harness.analysis.tasks import attempt_table, stage_rows
from harness.runner.experiment import Experiment
from harness.search.screening import most_in_one_repeat
from harness.spec.profile import Profile
from harness.spec.units import format_count, format_duration, format_number, format_share
from harness.workload.schedule import Floats, Op, Schedule

_ROUNDING = 1 - 1e-6


@dataclass(frozen=True)
class Floor:
    """No pool with fewer threads can be backed. If they are infinite, none can."""

    threads: float = 0.0
    reason: str = ""


def thread_floor(experiment: Experiment, load: float, repeats: int) -> Floor:
    profile, schedule = experiment.profile, experiment.schedule(load, 0)
    floors = [Floor(), *_closing_floors(profile, schedule)]
    if not len(schedule.batch_of):  # Or else the pool decides which tasks are offered.
        floors = [
            *_slow_tasks(experiment, load, repeats),
            *_failing_tasks(experiment, load, repeats),
            *floors,
            *_stage_floors(profile, schedule, repeats),
        ]
    return max(floors, key=lambda floor: floor.threads)


def _closing_floors(profile: Profile, schedule: Schedule) -> Iterator[Floor]:
    """A run that ends in lasting overload is never backed: see `analysis.horizon`."""
    closing = schedule.closing
    if closing.until_s < schedule.duration_s or math.isfinite(schedule.shutdown_s):
        return
    to_serve = (
        closing.sustained_per_s * (1 - max(profile.slo.loss, profile.slo.caller_ran)) * _ROUNDING
    )
    arrive = f"{format_number(closing.sustained_per_s)} tasks/s arrive"
    for shared in shared_limits(profile, schedule):
        if to_serve * shared.held_s > shared.units:
            most = format_number(shared.units / shared.held_s)
            yield Floor(math.inf, f"{arrive}, and {shared.name} can serve only {most}/s")
    busy = format_count(closing.sustained_per_s * closing.thread_s, "thread")
    yield Floor(to_serve * closing.thread_s, f"{arrive}, which keeps {busy} busy")


def _slow_tasks(experiment: Experiment, load: float, repeats: int) -> Iterator[Floor]:
    """A percentile cannot beat the tasks' own, even if the tasks that are lost are the slowest."""
    clauses = [clause for clause in experiment.profile.slo.clauses if clause.percentile]
    may_lose = _most_share(experiment.profile, "loss", repeats)
    own_s: list[list[float]] = []
    best_s: list[list[float]] = []
    for repeat in range(repeats if clauses and may_lose < 1 else 0):
        schedule = experiment.schedule(load, repeat)
        work_s = np.sort(_least_work_s(schedule)[stage_rows(schedule, warmup=False)])
        kept_s = work_s[: len(work_s) - math.floor(may_lose * len(work_s))]
        own_s.append([percentile_of(work_s, clause.percentile) for clause in clauses])
        best_s.append([percentile_of(kept_s, clause.percentile) for clause in clauses])
    for index, clause in enumerate(clauses if best_s else []):
        if fmean(each[index] for each in best_s) * 1000 * _ROUNDING > clause.limit:
            own = format_duration(fmean(each[index] for each in own_s))
            yield Floor(
                math.inf,
                f"the tasks alone are too slow. With no queueing at all their {clause.key} is "
                f"{own}, over the limit of {clause.show(clause.limit)}",
            )


def _failing_tasks(experiment: Experiment, load: float, repeats: int) -> Iterator[Floor]:
    profile, shares = experiment.profile, []
    if not (profile.fail or any(kind.fail for kind in profile.mix)):
        return
    for repeat in range(repeats):
        schedule = experiment.schedule(load, repeat)
        if schedule.tasks:
            throws = (schedule.op_code == Op.FAIL) & (schedule.op_arg == 1)
            by_job = np.logical_or.reduceat(throws, schedule.first_op[:-1])
            doomed = attempt_table(schedule, by_job)[:, stage_rows(schedule, warmup=False)]
            shares += [float(doomed.all(axis=0).mean())] if doomed.size else []
    if shares and fmean(shares) * _ROUNDING > profile.slo.loss:
        yield Floor(
            math.inf,
            f"{format_share(fmean(shares))} of the tasks throw, and that counts as loss, whose "
            f"limit is {format_share(profile.slo.loss)}",
        )


def _stage_floors(profile: Profile, schedule: Schedule, repeats: int) -> Iterator[Floor]:
    """A stage's work has to fit between its start and the time by which its tasks must end."""
    stages = [stage for stage in schedule.stages if not stage.warmup]
    tasks = sum(stage.rows.stop - stage.rows.start for stage in stages)
    excused = sum(_most_share(profile, key, repeats) for key in ("loss", "caller_ran"))
    # The share of tasks that may be later still, and how long the others may take.
    deadlines = [(0.0, math.inf)] + [
        (1 - clause.percentile / 100, most_in_one_repeat(clause, repeats) / 1000)
        for clause in profile.slo.clauses
        if clause.percentile
    ]
    all_work_s = _least_work_s(schedule)
    for stage in stages:
        longest_first_s = np.sort(all_work_s[stage.rows])[::-1]
        for late, allowed_s in deadlines:
            work_s = float(longest_first_s[math.ceil((excused + late) * tasks) :].sum())
            span_s = min(stage.end_s + allowed_s, schedule.stop_s) - stage.start_s
            if span_s > 0:
                yield Floor(
                    work_s / span_s * _ROUNDING,
                    f"at least {format_duration(work_s)} of work has to be done within "
                    f"{format_duration(span_s)}",
                )


def _least_work_s(schedule: Schedule) -> Floats:
    """Per task: the own time of its quickest attempt."""
    attempts_s = schedule.service_s[: schedule.tasks * schedule.attempts]
    least_s: Floats = attempts_s.reshape(schedule.attempts, schedule.tasks).min(axis=0)
    return least_s


def _most_share(profile: Profile, key: str, repeats: int) -> float:
    [clause] = (clause for clause in profile.slo.clauses if clause.key == key)
    return most_in_one_repeat(clause, repeats)
