"""Writes a setup and a script into a `RunState`."""

import math
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from harness.engines.base import Caps
from harness.engines.codes import Stop
from harness.engines.sim import state
from harness.engines.sim.costs import Costs
from harness.engines.sim.layout import record_type
from harness.engines.sim.state import (
    IDLE_ROOM,
    RUNNING,
    VACANT,
    Policy,
)
from harness.engines.tasks import part_count, resource_part
from harness.spec.limits import MAX_POOL_NUMBER
from harness.spec.pool import PoolSpec
from harness.spec.setup import Setup
from harness.workload.program import NONE, Op
from harness.workload.script import Script
from harness.workload.spans import Phase

RUN, JOB = record_type(state.RunState), record_type(state.Job)
_CLEARED_BYTES = dict(RUN.fields or {})["soon_s"][1]


class Warmth(NamedTuple):
    """A pool's threads, all idle, with times that count from now."""

    idle_since_s: NDArray[np.float64]
    surplus_since_s: float = 0.0


def cold(pool: PoolSpec, caps: Caps) -> Warmth:
    return Warmth(np.zeros(min(pool.core, caps.threads + 1) if pool.prestart else 0))


def warmth_of(run: Any, index: int) -> Warmth:
    pool = run["pools"][index]
    places = (pool["longest_idle"] + np.arange(pool["idle"])) & pool["idle_mask"]
    since_s = run["idle_since_s"][pool["idle_base"] + places] - run["now_s"]
    cut_short = np.zeros(pool["threads"] - pool["idle"])
    return Warmth(np.append(since_s, cut_short), pool["surplus_since_s"] - run["now_s"])


def arm(
    room: NDArray[Any], setup: Setup, script: Script, caps: Caps, costs: Costs, detail: bool
) -> Any:
    """`room` is an array of one `RunState`. Returns that, with its pools still to be armed."""
    room.view(np.uint8)[:_CLEARED_BYTES] = 0
    run, profile = room[0], script.profile
    ceiling_bytes, stop_at_ceiling = caps.memory_ceiling(profile.memory_limit)
    for name, value in {
        **dict.fromkeys(("first_s", "burnt_s", "grew_s"), math.inf),
        **dict.fromkeys(("free_slot", "oldest_attempt", "newest_attempt"), NONE),
        **{name: getattr(costs, name) for name in ("submit_s", "wake_s", "relay_s", "overrun_s")},
        "stop": RUNNING,
        "plain": len(setup.pools) == 1 and is_plain(script),
        "first_key": VACANT,
        "stop_s": script.stop_s,
        "shutdown_s": script.shutdown_s,
        "outage_from_s": script.outage_s[0],
        "outage_to_s": script.outage_s[1],
        "parts": part_count(setup) if detail else 0,
        "job_bytes": costs.job_bytes,
        "free_callers": profile.callers,
        "attempts": script.attempts,
        "timeout_s": script.timeout_s,
        "backoff_table": script.program.backoff.table,
        "backoff_s": script.program.backoff.seconds,
        "cpus": setup.cores,
        "thread_cap": caps.threads,
        "payload_bytes": profile.payload,
        "memory_ceiling_bytes": ceiling_bytes,
        "stop_at_ceiling": stop_at_ceiling,
        "pool_count": len(setup.pools),
        "resource_count": len(setup.resources),
    }.items():
        run[name] = value
    run["soon_s"][0] = math.inf
    for name, rows in _written(script).items():
        if rows.ndim:
            run[name][: len(rows)] = rows
        else:
            run[name] = rows
    for index, (name, size) in enumerate(setup.resources):
        resource, timeout_s = run["resources"][index], profile.resources[name].timeout
        resource["free"], resource["part"] = size, resource_part(setup, index)
        resource["timeout_s"] = math.inf if timeout_s is None else timeout_s
    return run


def is_plain(script: Script) -> bool:
    """Its tasks come by the clock and only wait, and nothing but their pool acts on them."""
    profile = script.profile
    return (
        all(op.code in (Op.WAIT, Op.FAIL, Op.END) for op in script.program.ops)
        and not any(span.stage.loops or span.stage.periodic for span in script.spans)
        and not (profile.client or profile.outage or profile.shutdown)
    )


def arm_pool(run: Any, index: int, spec: PoolSpec, costs: Costs, warmth: Warmth) -> None:
    pool, threads = run["pools"][index], len(warmth.idle_since_s)
    idle_room = min(1 << int(spec.max or IDLE_ROOM).bit_length(), IDLE_ROOM)
    for name, value in {
        "core": spec.core,
        "max": MAX_POOL_NUMBER if spec.max is None else spec.max,
        "capacity": MAX_POOL_NUMBER if spec.queue is None else spec.queue,
        "policy": Policy[spec.policy.upper().replace("-", "_")],
        "threads_first": spec.growth == "threads-first",
        "keep_alive_s": spec.keep_alive_s,
        "kept_threads": 0 if spec.core_timeout else spec.core,
        "capped": spec.executor != "virtual",
        "thread_bytes": costs.thread_bytes,
        "submit_to_new_thread_s": costs.submit_to_new_thread_s,
        "start_s": costs.start_s,
        "idle_base": index * IDLE_ROOM,
        "idle_mask": idle_room - 1,
        "surplus_since_s": warmth.surplus_since_s,
        **dict.fromkeys(("threads", "idle", "peak_threads"), threads),
    }.items():
        pool[name] = value
    kept_s = warmth.idle_since_s[:idle_room]
    run["idle_since_s"][index * IDLE_ROOM :][: len(kept_s)] = kept_s
    run["threads"] += threads * pool["capped"]
    run["memory_bytes"] += threads * costs.thread_bytes
    run["peak_memory_bytes"] = run["memory_bytes"]
    if run["threads"] > run["thread_cap"]:
        pool["threads"] = pool["idle"] = pool["peak_threads"] = min(threads, run["thread_cap"])
        run["stop"] = Stop.THREAD_CAP
    elif run["memory_bytes"] > run["memory_ceiling_bytes"]:
        run["stop"] = run["stop_at_ceiling"]


_scripts: WeakKeyDictionary[Script, dict[str, NDArray[Any]]] = WeakKeyDictionary()


def _written(script: Script) -> dict[str, NDArray[Any]]:
    """The fields of a `RunState` that take time to work out, and are the same for every pool."""
    if (known := _scripts.get(script)) is not None:
        return known
    program, client = script.program, script.profile.client
    streams = {span.stream: span for span in script.spans}
    sizes = [len(span.kinds) for span in streams.values()]
    first_kind = dict(zip(streams, np.cumsum([0, *sizes]), strict=False))
    spans = [
        (
            key,
            span.end_s,
            span.stage.slower,
            span.refusal_s,
            span.think.seconds,
            span.think.table,
            span.phase != Phase.WARMUP,
            span.stream if span.stage.periodic else NONE,
            span.stage.batch or 1,
            span.loops,
            span.then,
            first_kind[span.stream],
        )
        for key, span in zip(script.keys, script.spans, strict=True)
    ]
    _scripts[script] = {
        "spans": np.array(spans, record_type(state.Span)),
        "ops": np.array([tuple(op) for op in program.ops], record_type(state.Operation)),
        "routines": np.array(
            [tuple(each) for each in program.routines], record_type(state.Routine)
        ),
        "tables": program.tables,
        "kinds": np.array([kind for span in streams.values() for kind in span.kinds]),
        "shares": np.array([share for span in streams.values() for share in span.shares]),
        "sample_times_s": np.append(script.sample_times_s, [math.inf, math.inf]),
        "backoff_growth": (client.multiplier if client else 1.0) ** np.arange(script.attempts),
        "measured_from_s": np.array(script.window_s(Phase.MEASURED)[0]),
    }
    return _scripts[script]
