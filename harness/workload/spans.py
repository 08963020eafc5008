"""Lays a profile's stages out in time, for one replica at one load."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from harness.spec.arrivals import Stage
from harness.spec.profile import Profile, Trace
from harness.workload.demand import firings, on_one_replica, stage_tasks, task_demand
from harness.workload.durations import NO_TIME, Timing
from harness.workload.program import NONE, Program

MOST_CONTINUED_TASKS = 2_000_000
_SHORTEST_REFUSAL_S = 1e-3
# A replay has no stages. Its last load is the busiest of these last parts of it.
_CLOSING_PARTS = (0.5, 0.25, 0.1)
_FEWEST_CLOSING_TASKS = 30


class Phase(IntEnum):
    MEASURED = 0
    WARMUP = 1
    CONTINUED = 2  # The last load going on, in a long run.


@dataclass(frozen=True, eq=False)
class Span:
    """One stage of one stream of arrivals."""

    stage: Stage  # At the run's load. That of a replay gives only its mean rate.
    stream: int
    number: int  # Within its stream, from 1.
    start_s: float
    phase: Phase
    kinds: tuple[int, ...]
    shares: tuple[float, ...]  # Of those kinds, added up.
    part: float  # The share of its tasks that this replica gets.
    weight: float  # How many tasks of the whole service one of them stands for.
    elapsed_s: float  # The mean time of a task with nothing in its way.
    think: Timing = NO_TIME
    then: int = NONE  # The span in which its loops go on.
    trace: Trace | None = None  # Timed from the span's start, and played over and over.

    @property
    def end_s(self) -> float:
        return self.start_s + self.stage.length_s

    @property
    def loops(self) -> int:
        """How many users, or consumers of batches, this replica has."""
        return round((self.stage.users or 1) * self.part) if self.stage.loops else 0

    @property
    def refusal_s(self) -> float:
        """A turn in which no task completes still takes this long, or a loop would spin."""
        return max(self.elapsed_s, _SHORTEST_REFUSAL_S)

    @property
    def tasks(self) -> float:
        return stage_tasks(self.stage, self.elapsed_s) * self.part


def lay_out(profile: Profile, program: Program, load: float, serving: int) -> list[Span]:
    if trace := profile.source.trace:
        due_s = (trace.arrival_s - trace.arrival_s[0]) / load
        return [_replayed(Trace(due_s, trace.service_s), float(due_s[-1]), serving)]
    spans: list[Span] = []
    for stream, (stages, kinds) in enumerate(profile.streams):
        indexes = tuple(program.kinds.index(kind.name) for kind in kinds)
        shares = np.cumsum([kind.share or float(bool(kind.arrivals)) for kind in kinds])
        slowers = {stage.slower for stage in stages}
        elapsed_s = {by: task_demand(profile, kinds, by).elapsed_s for by in slowers}
        start_s = 0.0
        for number, written in enumerate(stages, 1):
            stage = written if load == 1 else written.scaled(load)
            part = on_one_replica(stage, serving)
            goes_on = stage.users and number < len(stages) and stages[number].users
            spans.append(
                Span(
                    stage,
                    stream,
                    number,
                    start_s,
                    Phase.WARMUP if stage.warmup else Phase.MEASURED,
                    indexes,
                    tuple(shares / shares[-1]),
                    part,
                    1 / part if stage.users else serving,
                    elapsed_s[stage.slower],
                    program.think[len(spans)],
                    len(spans) + 1 if goes_on else NONE,
                )
            )
            start_s += stage.length_s
    return spans


def _replayed(trace: Trace, length_s: float, serving: int) -> Span:
    tasks = len(trace.arrival_s)
    stage = (
        Stage.model_construct(rate=tasks / length_s, length_s=length_s)
        if length_s
        else Stage.model_construct(burst=tasks)
    )
    mean_s = float(trace.service_s.mean())
    return Span(
        stage, 0, 1, 0.0, Phase.MEASURED, (0,), (1.0,), 1 / serving, serving, mean_s, trace=trace
    )


def with_last_load(spans: Sequence[Span], longest_s: float) -> list[Span]:
    """The spans, and after them each stream's last load going on, unless that is none."""
    end_s = max(span.end_s for span in spans)
    lasts = {span.stream: at for at, span in enumerate(spans) if span.phase == Phase.MEASURED}
    going_on = {at: each for at in lasts.values() if (each := _going_on(spans[at], end_s))}
    if not going_on or not longest_s:
        return list(spans)
    trial_s = 1e6  # Long enough for whole turns and periods not to matter.
    per_s = sum(_lasting(each, trial_s).tasks for each in going_on.values()) / trial_s
    until_s = end_s + min(longest_s, MOST_CONTINUED_TASKS / per_s)
    extended = list(spans)
    for at, span in going_on.items():
        if span.start_s < until_s:
            if span.loops and spans[at].end_s == end_s:
                extended[at] = replace(spans[at], then=len(extended))
            extended.append(_lasting(span, until_s - span.start_s))
    return extended


def _lasting(span: Span, length_s: float) -> Span:
    return replace(span, stage=span.stage.model_copy(update={"length_s": length_s}))


def _going_on(last: Span, end_s: float) -> Span | None:
    stage = last.stage
    if not (stage.closing_rate or stage.loops):
        return None
    span = replace(last, number=0, start_s=end_s, phase=Phase.CONTINUED, then=NONE)
    if last.trace:
        return _closing_part(span, last.trace)
    if period_s := stage.period_s:  # It keeps its beat.
        beats = max(firings(stage), math.ceil((end_s - last.start_s) / period_s - 1e-9))
        return replace(span, start_s=last.start_s + beats * period_s)
    if stage.rate is not None:
        level = stage.model_copy(update={"rate": stage.closing_rate, "to": None})
        # Even arrivals keep their spacing, or two would come closer together than any others.
        tasks = stage_tasks(stage)
        early = math.ceil(tasks - 1e-6) - tasks if stage.pattern == "even" else 0.0
        return replace(span, stage=level, start_s=end_s + max(early, 0.0) / stage.closing_rate)
    return span


def _closing_part(span: Span, trace: Trace) -> Span | None:
    due_s, end_s = trace.arrival_s, span.start_s
    stop = int(np.searchsorted(due_s, end_s))  # Leaves out a closing burst.
    parts: list[Span] = []
    for part in _CLOSING_PARTS:
        first = int(np.searchsorted(due_s, end_s * (1 - part) - 1e-9))
        if stop - first >= (_FEWEST_CLOSING_TASKS if parts else 1):
            closing = Trace(due_s[first:stop] - due_s[first], trace.service_s[first:stop])
            rate = (stop - first) / (end_s - due_s[first])
            parts.append(
                replace(
                    span,
                    stage=span.stage.model_copy(update={"rate": float(rate)}),
                    start_s=end_s + float(1 / rate),  # Not together with the trace's last row.
                    elapsed_s=float(closing.service_s.mean()),
                    trace=closing,
                )
            )
    return max(parts, key=lambda each: each.stage.closing_rate * each.elapsed_s, default=None)
