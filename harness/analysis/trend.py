"""Sees a backlog that is still rising as a run's last load ends."""

import math

import numpy as np

from harness.analysis.blocks import Blocks
from harness.analysis.findings import Code, Finding
from harness.analysis.run import Trend
from harness.engines.tasks import Timeline
from harness.spec.profile import Profile
from harness.spec.setup import Setup
from harness.workload.draws import Floats

# A real run's latency also drifts with the machine, so there it has to rise by this much.
_REAL_RATIO, _REAL_MS = 1.15, 2.0


def trend_of(blocks: Blocks, timeline: Timeline, *, real: bool) -> Trend | None:
    """Latency shows a backlog wherever it stands. It is rising if it is higher in each quarter
    than in the one before, and all through the last than ever in the first."""
    quarters = [each[each > 0] for each in np.reshape(blocks.mean_latency_ms, (4, -1))]
    if not all(map(len, quarters)):
        return None
    middles = np.array([np.median(each) for each in quarters])
    if real:
        is_rising = (middles[1:] > middles[:-1] * _REAL_RATIO + _REAL_MS).all()
    else:
        is_rising = (np.diff(middles) > 0).all() and quarters[-1].min() > quarters[0].max() * 1.001
    if not is_rising:
        return None
    end_s = blocks.start_s + blocks.length_s
    half, last = timeline.time_s.searchsorted([end_s - blocks.length_s / 2, end_s], "right") - 1
    between_s = float(timeline.time_s[last] - timeline.time_s[half]) or math.nan

    def slope(levels: Floats) -> float:
        return float(levels[last] - levels[half]) / between_s

    return Trend(
        float(middles[0]),
        float(middles[-1]),
        float(timeline.time_s[last]),
        tuple(timeline.queued[:, last].tolist()),
        tuple(map(slope, timeline.queued)),
        float(timeline.memory_bytes[last]),
        slope(timeline.memory_bytes),
    )


def still_growing(profile: Profile, setup: Setup, trend: Trend, *, long: bool) -> Finding:
    """With what simulation cannot reach: when, at this pace, a queue or the memory is full."""
    figures = {"first_ms": trend.first_ms, "last_ms": trend.last_ms}
    gaining = [
        (per_s, name, math.inf if pool.queue is None else pool.queue - queued)
        for (name, pool), queued, per_s in zip(
            setup.pools, trend.queued, trend.queued_per_s, strict=False
        )
        if per_s > 0
    ]
    per_s, name, room = max(gaining, default=(0.0, "", math.inf))
    full_at_s = trend.end_s + room / per_s if per_s else math.inf
    figures |= {"gain_per_s": per_s} if per_s else {}
    figures |= {"full_at_s": full_at_s} if math.isfinite(full_at_s) else {}
    limit_bytes = min(filter(None, (profile.memory_limit, profile.slo.memory)), default=0)
    if limit_bytes and trend.bytes_per_s > 0:
        exhausted_at_s = trend.end_s + (limit_bytes - trend.memory_bytes) / trend.bytes_per_s
        figures |= {"exhausted_at_s": exhausted_at_s} if exhausted_at_s < full_at_s else {}
    return Finding(Code.STILL_GROWING, "blocks", (name,) if name else (), figures, long=long)
