"""How fast a service fills in an outage, a slow-down or a spike, and whether it recovers."""

import math
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from harness.analysis.run import Metrics
from harness.engines.codes import Stop
from harness.engines.tasks import Totals
from harness.spec.arrivals import Stage, stage_edges_s
from harness.spec.profile import Profile
from harness.spec.setup import Setup

_SPIKE = 1.25  # A stage is a spike if it brings this many times the work of the next.
_STANDING_SAMPLES = 10  # Tasks that waited through so many were a backlog, and no mere bunching.


class Upset(NamedTuple):
    name: Literal["outage", "slow-down", "spike"]
    start_s: float
    end_s: float


def find_upset(profile: Profile) -> Upset | None:
    """The outage; or else the first slower stages; or else the highest spike."""
    if outage := profile.outage:
        return Upset("outage", outage.at, outage.at + outage.length_s)
    return next(filter(None, (_upset_in(stages) for stages, _ in profile.streams)), None)


def _upset_in(stages: list[Stage]) -> Upset | None:
    edges = stage_edges_s(stages)
    if slow := [index for index, stage in enumerate(stages) if stage.slower > 1]:
        last = next(index for index in slow if index + 1 not in slow)
        return Upset("slow-down", edges[slow[0]], edges[last + 1])
    rates = [math.inf if stage.burst else stage.closing_rate for stage in stages]
    spikes = [
        index
        for index, (now, then) in enumerate(pairwise(rates))
        if now > then * _SPIKE and not stages[index + 1].loops
    ]
    if not spikes:
        return None
    highest = max(spikes, key=rates.__getitem__)
    return Upset("spike", edges[highest], edges[highest + 1])


def recovery_metrics(profile: Profile, setup: Setup, totals: Totals) -> Metrics:
    upset, timeline = find_upset(profile), totals.timeline
    if upset is None or not len(timeline.threads):
        return {}
    time_s = timeline.time_s
    fired = np.diff(timeline.rejected.sum(axis=0), prepend=0) > 0
    # Real threads are idle for an instant between tasks, so an idle one does not clear a queue.
    queueing = (timeline.queued > np.maximum(timeline.threads - timeline.active, 0)).any(axis=0)
    waiting = queueing | (timeline.blocked > 0) | fired
    # What happens at the very start shows only in the first sample after it.
    first, last = time_s.searchsorted([upset.start_s, upset.end_s], "right")
    during = slice(first, last + 1)
    before = slice(int(time_s.searchsorted(upset.start_s)))
    lately = waiting[before][-_STANDING_SAMPLES:]
    # The policy fired at some time since the sample before.
    fired_s = np.maximum((time_s + np.append(0, time_s[:-1])) / 2, upset.start_s)
    metrics = {
        "backlog_before": int(len(lately) == _STANDING_SAMPLES and lately.all()),
        "saturated_after_s": _first(time_s[during][waiting[during]]) - upset.start_s,
        "full_after_s": _first(fired_s[during][fired[during]]) - upset.start_s,
    }
    metrics["saturated_after_s"] = min(metrics["saturated_after_s"], metrics["full_after_s"])
    if metrics["backlog_before"]:
        metrics["saturated_after_s"] = math.nan
    if upset.end_s < profile.duration_s and totals.stop in (Stop.DONE, Stop.TIME):
        most = np.array([pool.most_threads for pool in setup.specs])[:, None]
        calm = ~waiting & (timeline.active < most).all(axis=0)
        held = (timeline.active + timeline.queued).sum(axis=0)
        usual = held[before][~waiting[before]]
        if len(usual) > max(len(held[before]) / 2, 1):  # Or there was no calm to go back to.
            calm = ~waiting & (held <= usual.max())
        # A backlog that clears only because the arrivals stop is no recovery.
        watched = (
            (time_s >= upset.end_s) & (time_s > upset.start_s) & (time_s <= profile.duration_s)
        )
        metrics["recovery_s"] = _first(time_s[watched & calm]) - upset.end_s
        metrics["recovered"] = int(not math.isnan(metrics["recovery_s"]))
    return metrics


def first_rejection_s(totals: Totals) -> float:
    return _first(totals.timeline.time_s[totals.timeline.rejected.any(axis=0)])


def _first(times_s: np.ndarray) -> float:
    return float(times_s[0]) if len(times_s) else math.nan
