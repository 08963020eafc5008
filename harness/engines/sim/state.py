"""Everything that a simulated run reads or changes. See `layout`.

A job lives in a slot of the `jobs` array from when it falls due until it is done with, and is
named by that slot. So memory follows the jobs in flight, however long the run is.
"""

from enum import IntEnum
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from harness.engines.sim.layout import Flag, Index, Key, Place, Short, Single
from harness.engines.tasks import MOST_PARTS
from harness.spec import limits
from harness.workload.draws import TABLE_SIZE

RUNNING = -1  # In place of a `Stop`.
PIECE = 1 << 16  # Settled tasks that are handed over at once.
SPARE = 4  # No event takes more slots, or settles more tasks, than this.
MOST_SOON = 16  # Jobs in the sorted list. Each pool's waking worker has a place too.
VACANT = 0x7FF << 52  # The least key of an infinite time.
IDLE_ROOM = 1 << limits.MAX_THREAD_CAP.bit_length()  # For each pool.
MOST_SAMPLES = 7_000  # See `Script.sample_times_s`.
POOL_GAUGES, RUN_GAUGES = 4, 3  # What a sample holds: see `meters`.
_STREAMS = limits.MAX_KINDS + 1
_OPERATIONS = 5 * limits.MAX_STEPS_WRITTEN + 2 * _STREAMS

AGENDAS = 3
WAITING = 0  # Jobs, by the end of their wait.
LATER = 1  # Retries and turns of loops, by when they are due.
BURNING = 2  # CPU steps, by the `progress_s` at which each is done.


class Policy(IntEnum):
    ABORT = 0
    CALLER_RUNS = 1
    DISCARD = 2
    DISCARD_OLDEST = 3


class Role(IntEnum):
    FREE = 0
    ATTEMPT = 1
    SUBTASK = 2
    DETACHED = 3
    LOOP = 4  # No job, but a user or a consumer of batches.


class State(IntEnum):
    DUE = 0
    QUEUED = 1
    RUNNING = 2
    BLOCKED = 3  # On a resource.
    JOINING = 4
    ENDED = 5  # Its client has yet to time out.


class Job:
    due_s: float
    task_due_s: float  # When its first attempt was.
    since_s: float  # When it began the wait that it is in.
    started_s: float
    opening_s: float  # The length of its first step if that is a wait, slowed as its stage says.
    event_s: float  # On its agenda.
    key: Key
    op: Place  # The next. For a loop: the next task of its turn.
    behind: Index  # The next in its queue, its line for a resource, or the list of free slots.
    parent: Index  # For an attempt: its loop, if any. For a loop: its user's number.
    outstanding: Index  # Its subtasks that have not ended, or a loop's unsettled tasks.
    older: Index  # Its neighbours among the attempts that can time out.
    newer: Index
    turn: Index
    span: Place
    kind: Short
    pool: Flag
    role: Flag
    state: Flag
    outcome: Flag  # For a retry that is yet to be submitted, that of the attempt before.
    attempt: Flag
    measured: Flag
    borrowed: Flag  # It runs on the thread that submitted it.
    spoilt: Flag  # A subtask did not complete. For a loop: none of this turn's tasks has.
    over: Flag  # Its client has given up.
    spent_s: Annotated[list[Single], MOST_PARTS]


class Pool:
    """Workers have no identity: a busy one is its job, and an idle one is a time in a ring."""

    core: int
    max: int
    capacity: int
    policy: int
    threads_first: int
    keep_alive_s: float
    kept_threads: int  # Those that no keep-alive ends.
    capped: int  # 1 if its threads count towards the cap.
    thread_bytes: int
    submit_to_new_thread_s: float
    start_s: float
    idle_base: Place  # Where its ring is in `idle_since_s`.
    idle_mask: Place

    threads: int
    idle: int
    longest_idle: int
    surplus_since_s: float  # When the pool last grew past `kept_threads`.
    waking: int  # 1 while an idle worker is on its way to the queue.
    queued: int
    head: Place
    tail: Place
    fired: int  # Rejections, of tasks that are not measured too.

    submitted: int  # From here on, `PoolTotals`.
    rejected: int
    rejected_while_idle: int
    started: int
    waited_s: float
    longest_wait_s: float
    busy_s: float
    peak_threads: int
    peak_queue: int


class Resource:
    free: int
    timeout_s: float
    part: Place
    head: Place
    tail: Place
    holders: int  # Measured ones.

    requests: int  # From here on, `ResourceTotals`.
    timeouts: int
    waited_s: float
    longest_wait_s: float
    held_s: float  # Less the present time for each of `holders`.
    blocked: int


class Operation:
    code: Index
    target: Place
    table: Index
    value: float
    inside: Index


class Routine:
    first_op: Place
    pool: Index
    kind: Index


class Span:
    key: Key
    end_s: float
    slower: float
    refusal_s: float
    think_s: float
    think_table: Index
    measured: Index
    solo: Index  # Its stream, if it is a periodic job.
    size: Index  # Of a turn.
    loops: Index
    then: Index
    first_kind: Index  # In `kinds` and `shares`.


class RunState:
    now_s: float
    halt: int  # Python has to step in: for arrivals, slots, the settled tasks, or the stop.
    stop: int
    plain: int  # 1 if the run needs so little of the model that most can be left out: `is_plain`.
    # No sample or time-out comes before this, and nor does `stop_s`.
    alarm_s: float
    stop_s: float
    shutdown_s: float
    outage_from_s: float
    outage_to_s: float
    measured_from_s: float
    parts: int  # How many of `spent_s` are kept: none without detail.

    submit_s: float  # From here on, `Costs`.
    wake_s: float
    relay_s: float
    overrun_s: float
    job_bytes: int

    slots: int  # Those that may be used.
    slots_used: Place
    free_slot: int
    live: int  # Submitted, and neither ended nor dropped.
    unsorted: int  # How many slots have yet to be entered in new trees.
    soon: Place  # Events in the sorted list.
    leaves: int  # Of each tree.
    first_key: Annotated[list[int], AGENDAS]
    first_s: Annotated[list[float], AGENDAS]  # Not kept for WAITING.

    next_arrival: Place
    arrival_s: float
    free_callers: int
    submit_after_s: float  # Submissions go one at a time.
    submissions: int
    attempts: int
    timeout_s: float
    backoff_table: int
    backoff_s: float
    backoff_growth: Annotated[list[float], 32]
    oldest_attempt: int  # They are submitted in order of due time, so they time out in that order.
    newest_attempt: int
    solo_open: Annotated[list[int], _STREAMS]

    cpus: float
    burning: int
    progress_s: float  # Every burning job advances at one rate, so one clock serves them all.
    progress_at_s: float
    burnt_s: float  # When the next CPU step is done.

    threads: int  # Those that count towards the cap.
    thread_cap: int
    payload_bytes: int
    memory_bytes: int
    peak_memory_bytes: int
    memory_ceiling_bytes: int
    stop_at_ceiling: int

    grew_s: float
    cpu_s: float
    attempts_submitted: int
    attempts_rejected: int
    attempts_completed: int
    attempts_held_s: float
    attempts_useful_s: float
    callers_held: int
    most_callers_held: int
    longest_caller_held_s: float
    callers_held_s: float

    settled: int
    samples: int
    pool_count: int
    resource_count: int
    pools: Annotated[list[Pool], limits.MAX_POOLS]
    resources: Annotated[list[Resource], limits.MAX_RESOURCES]

    # The rest is large, and is never read beyond what has been written for the present run.
    soon_s: Annotated[
        list[float], MOST_SOON + limits.MAX_POOLS + 1
    ]  # Latest first, after an infinite one.
    soon_slot: Annotated[list[Index], MOST_SOON + limits.MAX_POOLS + 1]
    kinds: Annotated[list[Index], _STREAMS]
    shares: Annotated[list[float], _STREAMS]
    sample_times_s: Annotated[list[float], MOST_SAMPLES]
    spans: Annotated[list[Span], limits.MAX_STAGES + _STREAMS]
    routines: Annotated[list[Routine], limits.MAX_STEPS_WRITTEN + _STREAMS]
    ops: Annotated[list[Operation], _OPERATIONS]
    due_s: Annotated[list[float], PIECE]  # From here on, `Tasks`.
    latency_ms: Annotated[list[Single], PIECE]
    wait_ms: Annotated[list[Single], PIECE]
    outcome: Annotated[list[Flag], PIECE]
    caller_ran: Annotated[list[Flag], PIECE]
    kind: Annotated[list[Short], PIECE]
    span: Annotated[list[Short], PIECE]
    turn: Annotated[list[Index], PIECE]
    spent_ms: Annotated[list[Single], PIECE * MOST_PARTS]
    gauges: Annotated[list[float], MOST_SAMPLES * (RUN_GAUGES + POOL_GAUGES * limits.MAX_POOLS)]
    idle_since_s: Annotated[list[float], IDLE_ROOM * limits.MAX_POOLS]
    tables: Annotated[list[float], TABLE_SIZE * (limits.MAX_DISTRIBUTIONS + 1)]  # And a backoff.


Jobs = list[Job]
Trees = NDArray[np.int64]  # A row for each agenda.
