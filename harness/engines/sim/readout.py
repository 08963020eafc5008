"""Reads `Tasks` and `Totals` out of a `RunState`."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.engines.codes import Outcome, Stop
from harness.engines.sim.state import POOL_GAUGES, RUN_GAUGES, Policy, Role, State
from harness.engines.tasks import (
    AttemptTotals,
    CallerTotals,
    PoolTotals,
    ResourceTotals,
    Tasks,
    Timeline,
    Totals,
    left_over,
)
from harness.workload.arrivals import ARRIVAL, Arrivals, kinds_of
from harness.workload.draws import key_for
from harness.workload.spans import Span

_COLUMNS = ("due_s", "latency_ms", "wait_ms", "outcome", "kind", "span", "turn")
_POOL_FIELDS = [each.name for each in fields(PoolTotals)]
_RESOURCE_FIELDS = [each.name for each in fields(ResourceTotals)]


def settled_tasks(run: Any) -> Tasks:
    count, parts = int(run["settled"]), int(run["parts"])
    columns = {name: run[name][:count] for name in _COLUMNS}
    spent_ms = run["spent_ms"][: count * parts].reshape(count, parts) if parts else None
    grew_s = float(run["grew_s"])
    return Tasks(
        **columns,
        caller_ran=run["caller_ran"][:count].view(np.bool_),
        spent_ms=spent_ms,
        grew_s=grew_s if math.isfinite(grew_s) else math.nan,
    )


def unsettled_tasks(
    run: Any, jobs: NDArray[Any], spans: Sequence[Span], unplayed: Iterable[Arrivals]
) -> Iterator[Tasks]:
    """Those that were in flight when the run stopped, and those whose turn never came."""
    stop = Stop(run["stop"])
    if stop in (Stop.DONE, Stop.THREAD_CAP, Stop.MEMORY_CAP):
        return
    used = jobs[: run["slots_used"]]
    counted = np.isin(used["role"], (Role.ATTEMPT, Role.DETACHED)) & (used["over"] == 0)
    held = {name: used[name][counted] for name in ("due_s", "state", "outcome", "pool", "role")}
    timeout_s = np.where(held["role"] == Role.ATTEMPT, run["timeout_s"], math.inf)
    outcome = _left_over(run, held["due_s"], True, held["pool"], timeout_s)
    # A retry that is still to be sent, or a discard that no client has noticed, has its outcome.
    known = np.isin(held["state"], (State.DUE, State.ENDED))
    labels = (used[name][counted] for name in ("task_due_s", "kind", "span", "turn"))
    yield _lost(run, np.where(known, held["outcome"], outcome), *labels)
    for piece in _unsent_turns(used[used["role"] == Role.LOOP], spans):
        yield _never_submitted(run, piece)
    for piece in unplayed:
        yield (tasks := _never_submitted(run, piece))
        if len(tasks) < len(piece):  # The later ones would not count either.
            return


def _unsent_turns(loops: NDArray[Any], spans: Sequence[Span]) -> Iterator[Arrivals]:
    """The tasks of each loop's present turn that no caller has taken up."""
    for index in np.unique(loops["span"]):
        span, own = spans[index], loops[loops["span"] == index]
        loop, number = np.nonzero(np.arange(span.stage.batch or 1) >= own["op"][:, None])
        piece = np.zeros(len(loop), ARRIVAL)
        piece["due_s"], piece["turn"], piece["span"] = own["due_s"][loop], own["turn"][loop], index
        piece["kind"] = kinds_of(span, key_for(own["key"][loop], number))
        yield piece


def _never_submitted(run: Any, piece: Arrivals) -> Tasks:
    pools = run["routines"]["pool"][piece["kind"]]
    outcome = _left_over(run, piece["due_s"], False, pools, run["timeout_s"])
    return _lost(run, outcome, *(piece[name] for name in ("due_s", "kind", "span", "turn")))


def _left_over(run: Any, due_s: Any, submitted: bool, pools: Any, timeout_s: Any) -> Any:
    return left_over(
        Stop(run["stop"]),
        run["now_s"],
        due_s,
        submitted,
        shutdown_s=run["shutdown_s"],
        timeout_s=timeout_s,
        aborts=run["pools"]["policy"][pools] == Policy.ABORT,
    )


def _lost(run: Any, outcome: Any, *labels: Any) -> Tasks:
    due_s, kind, span, turn = labels
    latency_ms = np.maximum((run["now_s"] - due_s) * 1000, 0).astype(np.float32)
    caller_ran, span = np.zeros(len(kind), bool), span.astype(np.int16)
    tasks = Tasks(due_s, latency_ms, latency_ms, outcome, caller_ran, kind, span, turn)
    return tasks.where(outcome != Outcome.NOT_SUBMITTED)


def totals_of(run: Any, jobs: NDArray[Any]) -> Totals:
    now_s, stop = float(run["now_s"]), Stop(run["stop"])
    pools, resources = run["pools"][: run["pool_count"]], run["resources"][: run["resource_count"]]
    resources["held_s"] += resources["holders"] * now_s
    joining, stuck_s = (0, math.nan) if stop == Stop.DONE else _count_running(run, jobs)
    return Totals(
        stop=stop,
        stopped_s=now_s,
        timeline=_timeline(run),
        pools=tuple(PoolTotals(*row) for row in pools[_POOL_FIELDS].tolist()),
        resources=tuple(ResourceTotals(*row) for row in resources[_RESOURCE_FIELDS].tolist()),
        attempts=AttemptTotals(*(run[f"attempts_{f.name}"].item() for f in fields(AttemptTotals))),
        callers=CallerTotals(
            int(run["most_callers_held"]),
            float(run["longest_caller_held_s"]),
            float(run["callers_held_s"]),
        ),
        peak_memory_bytes=float(run["peak_memory_bytes"]),
        cpu_s=float(run["cpu_s"]),
        joining=joining,
        stuck_s=stuck_s if stop == Stop.DEADLOCK else math.nan,
    )


def _count_running(run: Any, jobs: NDArray[Any]) -> tuple[int, float]:
    """Adds the jobs that the stop cut short to the run's totals. Returns how many of them are in
    a JOIN, and when the last came to a halt."""
    used, now_s = jobs[: run["slots_used"]], run["now_s"]
    is_job = (used["role"] != Role.FREE) & (used["role"] != Role.LOOP)
    running = used[is_job & np.isin(used["state"], (State.RUNNING, State.BLOCKED, State.JOINING))]
    measured = running[running["measured"] == 1]
    held_s, borrowed = np.maximum(now_s - measured["started_s"], 0), measured["borrowed"] == 1
    is_attempt, blocked = measured["role"] == Role.ATTEMPT, measured["state"] == State.BLOCKED
    np.add.at(run["pools"]["busy_s"], measured["pool"][~borrowed], held_s[~borrowed])
    run["attempts_held_s"] += held_s[is_attempt].sum()
    callers_s = held_s[is_attempt & borrowed]
    run["callers_held_s"] += callers_s.sum()
    run["longest_caller_held_s"] = callers_s.max(initial=run["longest_caller_held_s"])
    wanted = run["ops"]["target"][measured["op"][blocked] - 1]
    np.add.at(
        run["resources"]["waited_s"], wanted, waited_s := now_s - measured["since_s"][blocked]
    )
    np.maximum.at(run["resources"]["longest_wait_s"], wanted, waited_s)
    joining = int(np.count_nonzero(running["state"] == State.JOINING))
    return joining, float(running["since_s"].max(initial=0))


def _timeline(run: Any) -> Timeline:
    count, pools = int(run["samples"]), int(run["pool_count"])
    width = RUN_GAUGES + POOL_GAUGES * pools
    gauges = run["gauges"][: count * width].reshape(count, width).T.copy()
    time_s, blocked, memory_bytes = gauges[:RUN_GAUGES]
    threads, active, queued, rejected = (
        gauges[RUN_GAUGES + at :: POOL_GAUGES] for at in range(POOL_GAUGES)
    )
    return Timeline(time_s, threads, active, queued, rejected, blocked, memory_bytes)
