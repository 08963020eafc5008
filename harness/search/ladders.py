"""The values that each setting of a setup can take, from its present one outward."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from harness.analysis.fixes import Knob, Setting
from harness.analysis.judged import Judged
from harness.analysis.metrics import combine_each
from harness.analysis.nesting import Nesting
from harness.analysis.verdict import over_budget
from harness.search.misses import Miss
from harness.spec.limits import MAX_CPUS, MAX_REPLICAS, MAX_THREAD_CAP
from harness.spec.pool import PoolSpec
from harness.spec.profile import Profile
from harness.spec.setup import Setup
from harness.workload.program import compile_program

STEP = 1.04  # From one rung to the next, or 1 if that is more.
_MOST_TIMES = 256  # No fix makes a number larger than this many times itself, or than the next.
_NO_WAIT_MS = 1.0  # A thread takes less to start or to wake.
_ALWAYS_REACHED = 4096
_LONGEST_QUEUE = 1_000_000


@dataclass(frozen=True)
class Ladder:
    setting: Setting
    values: Sequence[int | float]
    setup_at: Callable[[int | float], Setup]


def ladders(profile: Profile, judged: Judged) -> Iterator[Ladder]:
    setup = judged.cell.setup
    over = {finding.subject[0]: finding.figures for finding in over_budget(profile, setup)}
    peaks = combine_each([run.pools for run in (*judged.measured, *judged.long_runs)])
    nesting = Nesting(profile, compile_program(profile))
    knotted = any(nesting.can_deadlock(name) for name in profile.resources)
    for name, pool in setup.pools if not over else ():
        label = name if len(setup.pools) > 1 else ""
        for knob, larger, values in _pool_rungs(pool, peaks[name]["peak_queue"], knotted):
            yield Ladder(Setting(knob, label, larger), values, _with_pool(setup, name, pool, knob))
    for name, size in setup.resources:
        limit = profile.resources[name].limit
        allowed = limit // (setup.replicas + profile.replicas.surge) if limit else MAX_THREAD_CAP
        if name in over or not over:
            values = _down(allowed + 1, 1)[:1] if name in over else _up(size, allowed)
            yield Ladder(
                Setting("resource", name, name not in over), values, _with_size(setup, name)
            )
    if profile.uses_cpu and not over:
        halves = [half / 2 for half in (1, 2, 3) if half / 2 > setup.cores]
        cores = sorted({*halves, *_up(math.floor(max(setup.cores, 1)), MAX_CPUS)})
        cores = [int(each) if each % 1 == 0 else each for each in cores]
        yield Ladder(Setting("cpus"), cores, lambda value: replace(setup, cpus=value))
    if "replicas" in profile.model_fields_set or setup.replicas > 1:
        fewest = profile.replicas.down + 1
        counts = (
            _down(setup.replicas, fewest)
            if over
            else _up(setup.replicas, min(8 * setup.replicas, MAX_REPLICAS))
        )
        yield Ladder(
            Setting("replicas", "", not over), counts, lambda n: replace(setup, replicas=int(n))
        )


def is_spent(profile: Profile, setting: Setting, miss: Miss) -> bool:
    """Whether turning the setting further cannot cure these runs, since it never held them up."""
    setup, name = miss.cell.setup, setting.name or profile.pool_names[0]
    if not miss.parts or setting.knob == "replicas":
        return False
    if setting.knob == "cpus":
        return setup.cores >= sum(miss.peak(each, "peak_threads") for each, _ in setup.pools)
    # A wait that never ended is in no figure.
    never_waited = not miss.is_refuted_by_fault and miss.peak(name, "peak_wait_ms") < _NO_WAIT_MS
    if setting.knob == "resource":
        return setting.larger and never_waited
    pool = dict(setup.pools)[name]
    if not setting.larger:  # A queue that overflows does so all the more when it is shorter.
        is_plain = not profile.client and not pool.grows_when_full
        return setting.knob == "queue" and is_plain and miss.overflowed(name) and not miss.is_slow
    if setting.knob == "max":
        return miss.peak(name, "peak_threads") < (pool.max or 0)
    if setting.knob == "queue":
        return miss.peak(name, "peak_queue") < (pool.queue or 0)
    return never_waited and not miss.parts[name]["rejected"]


def _pool_rungs(
    pool: PoolSpec, peak_queue: float, knotted: bool
) -> Iterator[tuple[Knob, bool, list[int]]]:
    if pool.executor in ("per-task", "virtual"):
        return
    if pool.core == pool.max:
        yield "threads", True, _up(pool.core, MAX_THREAD_CAP)
    else:
        yield "core", True, _up(pool.core, pool.max or MAX_THREAD_CAP)
        if pool.max is not None:
            yield "max", True, _up(pool.max, MAX_THREAD_CAP)
            yield "threads", True, _up(pool.max, MAX_THREAD_CAP)
    if knotted and pool.max is not None:  # Fewer threads than units cannot deadlock on them.
        yield "threads", False, _down(pool.max, 1)
    if pool.executor != "thread-pool":
        return
    if pool.queue is not None:
        yield "queue", True, _up(pool.queue, _LONGEST_QUEUE)
    shortest = 1 if pool.policy == "discard-oldest" else 0
    yield "queue", False, _down(int(min(pool.queue or math.inf, peak_queue)), shortest)


def _with_pool(setup: Setup, name: str, pool: PoolSpec, knob: Knob) -> Callable[[float], Setup]:
    def setup_at(value: float) -> Setup:
        core = int(value) if knob in ("core", "threads") else pool.core
        most = int(value) if knob in ("max", "threads") else pool.max
        queue = int(value) if knob == "queue" else pool.queue
        return setup.with_pools({name: pool.resized(core, most, queue)})

    return setup_at


def _with_size(setup: Setup, name: str) -> Callable[[float], Setup]:
    return lambda value: setup.with_resources({name: int(value)})


def _up(value: int, most: int) -> list[int]:
    most, values = min(most, max(value * _MOST_TIMES, _ALWAYS_REACHED)), []
    while value < most:
        values.append(value := min(max(value + 1, int(value * STEP)), most))
    return values


def _down(value: int, least: int) -> list[int]:
    values = []
    while value > least:
        values.append(value := max(min(value - 1, math.ceil(value / STEP)), least))
    return values
