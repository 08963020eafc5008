"""How long the searches take before confirmation, from starting Python to the finished report."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.figure import Figure
from benchmarks.timing import time_command
from harness.spec.builtin import builtin_profiles

PODS = Path(__file__).parents[1] / "examples" / "sizing" / "pods.yaml"
HOUR = {
    "arrivals": [{"rate": "1000/s", "for": "1h"}],
    "steps": [{"wait": {"median": "80ms", "p99": "400ms"}}],
    "slo": {"p99": "800ms", "loss": "0.1%"},
}
CONSUMER = {
    "arrivals": [{"batch": 500, "delay": "0ms", "deadline": "300s", "for": "3h"}],
    "steps": [{"wait": "2s"}],
}


def measure() -> Iterator[Figure]:
    _size_s("steady", "--max", "20")  # Compiles the simulator, if that is still to do.
    times_s = {name: _check_s(name) for name in builtin_profiles()}
    slowest = max(times_s, key=times_s.__getitem__)
    yield Figure(
        "`check` on `sim` with its fixes, on the slowest built-in profile",
        times_s[slowest],
        "s",
        at_most=3,
        detail=f"{slowest}; the quickest takes {min(times_s.values()):.1f} s",
    )
    hour_s = _check_s("p.yaml", "--pool", "130/130/500", profile=HOUR)
    yield _against_check("`size` on an hour at 1,000/s", _size_s("p.yaml", profile=HOUR), hour_s)
    fixing_s = _check_s("p.yaml", "--pool", "10/200/5000", profile=HOUR)
    yield _against_check("`check` of a refuted hour, with its fixes", fixing_s, hour_s)
    consumer_s = _check_s("p.yaml", "--pool", "4/4/500", profile=CONSUMER)
    yield _against_check(
        "`size` on batches with a deadline", _size_s("p.yaml", profile=CONSUMER), consumer_s
    )
    pods_s = _size_s(PODS, "--replicas", "6..12", "--resource", "db=2..20")
    yield Figure("`size` of three pools, connections and pods", pods_s, "s", at_most=60)


def _against_check(name: str, seconds: float, check_s: float) -> Figure:
    detail = f"{seconds:.1f} s against {check_s:.1f} s"
    return Figure(f"{name}, against one `check`", seconds / check_s, "×", at_most=8, detail=detail)


def _check_s(*arguments: object, profile: Any = None) -> float:
    return time_command("check", *arguments, "--engine", "sim", profile=profile).seconds


def _size_s(*arguments: object, profile: Any = None) -> float:
    return time_command("size", *arguments, "--confirm", "none", profile=profile).seconds
