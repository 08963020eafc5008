"""Cuts the busiest stretch out of a long profile. It tells a search where to look, and no more."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from harness.spec.arrivals import Stage
from harness.spec.profile import Profile, Trace
from harness.spec.steps import Kind
from harness.workload.demand import expected_tasks, stage_tasks, task_demand

_TASKS = 40_000  # In an excerpt, at the profile's mean rate.
_LONGEST_SHARE = 0.3  # Of the profile. A longer excerpt would save too little.
_TASK_TIMES = 50  # An excerpt lasts at least this many times as long as a task.
_RAMP_PARTS = 8


def busiest_stretch(profile: Profile, load: float, serving: int) -> Profile | None:
    """None if the profile is short enough as it is."""
    share = _TASKS / max(expected_tasks(profile, load, serving), 1)
    if share > _LONGEST_SHARE or not profile.duration_s:
        return None
    if trace := profile.source.trace:
        busiest = _busiest_rows(trace, round(len(trace.arrival_s) * share))
        excerpt = profile.with_source(replace(profile.source, trace=busiest))
        return excerpt.model_copy(update={"outage": None, "shutdown": None})
    length_s = max(profile.duration_s * share, _TASK_TIMES * task_demand(profile).elapsed_s)
    if length_s > profile.duration_s * _LONGEST_SHARE:
        return None
    if outage := profile.outage:
        start_s = max(min(outage.at - length_s / 10, profile.duration_s - length_s), 0.0)
        outage = outage.model_copy(update={"at": outage.at - start_s})
    else:
        start_s = _busiest_start_s(profile, length_s)

    def cut(stages: Sequence[Stage]) -> list[Stage]:
        pause = [Stage.model_construct(rate=0.0, length_s=length_s)] * bool(stages)
        return list(_between(stages, start_s, start_s + length_s)) or pause

    mix = [kind.model_copy(update={"arrivals": cut(kind.arrivals)}) for kind in profile.mix]
    return profile.model_copy(
        update={"arrivals": cut(profile.arrivals), "mix": mix, "outage": outage, "shutdown": None}
    )


def _busiest_rows(trace: Trace, rows: int) -> Trace:
    work_s = np.concatenate([[0], trace.service_s.cumsum()])
    span_s = trace.arrival_s[rows - 1 :] - trace.arrival_s[: len(trace.arrival_s) - rows + 1]
    first = int(np.argmax((work_s[rows:] - work_s[:-rows]) / np.maximum(span_s, 1e-9)))
    return Trace(trace.arrival_s[first : first + rows], trace.service_s[first : first + rows])


def _busiest_start_s(profile: Profile, length_s: float) -> float:
    curves = [_work_so_far(profile, stages, kinds) for stages, kinds in profile.streams]
    edges_s = np.concatenate([times_s for times_s, _ in curves])
    starts_s = np.unique(np.clip([edges_s, edges_s - length_s], 0, profile.duration_s - length_s))
    inside_s = sum(
        np.interp(starts_s + length_s + 1e-6, *curve) - np.interp(starts_s - 1e-6, *curve)
        for curve in curves
    )
    return float(starts_s[np.argmax(inside_s)])


def _work_so_far(
    profile: Profile, stages: Sequence[Stage], kinds: Sequence[Kind]
) -> tuple[list[float], list[float]]:
    """Times, and the seconds of measured work that have arrived by each."""
    times_s, work_s, task_s = [0.0], [0.0], task_demand(profile, kinds).elapsed_s
    for stage in stages:
        edges_s = np.linspace(0, stage.length_s, (1 if stage.to is None else _RAMP_PARTS) + 1)
        for since_s, until_s in itertools.pairwise(edges_s):
            part = _part(stage, since_s, until_s)
            tasks = 0.0 if stage.warmup else stage_tasks(part, task_s)
            times_s.append(times_s[-1] + part.length_s)
            work_s.append(work_s[-1] + tasks * task_s * stage.slower)
    return times_s, work_s


def _between(stages: Sequence[Stage], since_s: float, until_s: float) -> Iterator[Stage]:
    start_s = 0.0
    for stage in stages:
        first_s, last_s = max(since_s - start_s, 0), min(until_s - start_s, stage.length_s)
        if last_s - first_s > (-1e-6 if stage.burst else 1e-6):
            yield _part(stage, first_s, last_s)
        start_s += stage.length_s


def _part(stage: Stage, since_s: float, until_s: float) -> Stage:
    changes = {"length_s": float(max(until_s - since_s, 0))}
    if stage.rate is not None and stage.to is not None:
        rates = np.interp([since_s, until_s], [0, stage.length_s], [stage.rate, stage.to])
        changes["rate"], changes["to"] = rates.tolist()
    return stage.model_copy(update=changes)
