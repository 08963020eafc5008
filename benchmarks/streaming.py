"""A day on the simulator beside an hour, and the first command on a new machine."""

import os
import tempfile
from collections.abc import Iterator
from unittest import mock

from benchmarks.figure import Figure
from benchmarks.sim import PLAIN
from benchmarks.timing import Timed, time_command

PER_S, REPEATS = 2_000, 2
CHECK = ("check", "p.yaml", "--engine", "sim", "--pool", "fixed/260", "--repeats", REPEATS)


def check(hours: float) -> Timed:
    profile = PLAIN | {"arrivals": [{"rate": f"{PER_S}/s", "for": f"{hours}h"}]}
    return time_command(*CHECK, profile=profile, watch_memory=True)


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, POOLPROOF_CACHE=cache):
        first, second = check(0.01), check(0.01)
        hour, day = check(1), check(24)
    detail = f"a first `check` takes {first.seconds:.1f} s, and the next {second.seconds:.1f} s"
    yield Figure("compiling the simulator", first.seconds - second.seconds, "s", None, 11, detail)
    name = f"`check` of a day at {PER_S:,}/s"
    detail = f"an hour takes {hour.peak_bytes / 2**20:.0f} MiB"
    yield Figure(name, day.peak_bytes / 2**20, "MiB", None, 400, detail)
    detail = f"{day.seconds:.1f} s and {hour.seconds:.1f} s, for {REPEATS} repeats and the long run"
    ratio = 24 * hour.seconds / day.seconds
    yield Figure(name, ratio, "× the tasks per second of an hour", 1, None, detail)
