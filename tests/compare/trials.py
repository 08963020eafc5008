"""Decisions that are compared with themselves, and with versions made worse by a known amount."""

from collections import Counter
from typing import Any

import harness
from harness.api.comparing import compare
from harness.api.result import Result


def decision(slower: float = 1.0, fail: str = "0%", stage: str = "15s") -> dict[str, Any]:
    """No task ever queues, so `slower` multiplies every percentile, and `fail` is the loss."""
    return {
        "arrivals": [{"rate": "200/s", "for": stage}],
        "steps": [{"wait": {"median": f"{40 * slower}ms", "p99": f"{200 * slower}ms"}}],
        "fail": fail,
        "slo": {"p99": "1s", "loss": "5%"},
        "pool": "60/60/200",
        "long_run": "1m",
    }


def simulate(profile: Any, pool: str | None = None, **options: Any) -> Result:
    return harness.check(profile, pool, **{"engine": "sim", "repeats": 5, "fixes": False} | options)


def verdicts(old: Any, new: Any, tries: int, *, same_seed: bool, **options: Any) -> Counter[str]:
    """Every try has seeds of its own, so the tries are independent."""
    return Counter(
        compare(
            simulate(old, seed=2 * each, **options),
            simulate(new, seed=2 * each + (not same_seed), **options),
        ).verdict
        for each in range(tries)
    )
