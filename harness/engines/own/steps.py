"""Measured times as the steps of a profile, which the simulator can play."""

from typing import Any

from harness.engines.own.timing import RANKS, Spread, TaskTimes
from harness.spec.distributions import Distribution
from harness.workload.durations import mean_s

BOTTLENECK = "bottleneck"  # The resource that stands for whatever the calls wait for.
_NEGLIGIBLE = 0.02


def profile_keys(times: TaskTimes) -> dict[str, Any]:
    """The `steps` of a profile, and the keys that they need beside them."""
    keys: dict[str, Any] = {}
    if limit := times.limit:
        # One call at a time passes the bottleneck, at the rate that was measured.
        inside_s = 1 / limit.per_s
        keys["resources"] = {BOTTLENECK: 1}
        steps = [{"wait": _time(limit.alone, inside_s), "uses": BOTTLENECK}]
        if (outside_s := limit.alone.mean_s - inside_s) > _NEGLIGIBLE * inside_s:
            steps.append({"wait": _time(limit.alone, outside_s)})
    elif times.cpu.mean_s > _NEGLIGIBLE * times.wall.mean_s:
        keys["cpus"] = times.cores
        steps = [{"cpu": _time(times.cpu)}, {"wait": _time(times.waiting)}]
    else:
        steps = [{"wait": _time(times.wall)}]
    if times.failed:
        keys["fail"] = f"{100 * times.failed / times.calls:.6f}".rstrip("0").rstrip(".") + "%"
    return keys | {"steps": steps}


def _time(spread: Spread, wanted_mean_s: float | None = None) -> Any:
    """Scaled so that its mean is right, since the mean decides whether a pool keeps up."""
    points = dict(zip(RANKS, spread.at_ranks_s, strict=True))
    drawn_mean_s = mean_s(Distribution.model_construct(percentiles=points))
    if not drawn_mean_s:
        return "0ms"
    scale = (wanted_mean_s or spread.mean_s) / drawn_mean_s
    return {"percentiles": {rank: _ms(seconds * scale) for rank, seconds in points.items()}}


def _ms(seconds: float) -> str:
    return f"{seconds * 1000:.3f}".rstrip("0").rstrip(".") + "ms"
