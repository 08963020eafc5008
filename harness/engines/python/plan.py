"""The driver's view of a run. The fields are those of `driver.job_frames`."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

from harness.engines.wire import Message
from harness.pool import Growth, Policy

NO_ROW = -1  # Nor any batch, or periodic job.


def _read(kind: Any, message: Message, prefix: str = "") -> dict[str, Any]:
    values = {each.name: message[prefix + each.name] for each in fields(kind)}
    for each in fields(kind):
        if each.type in (int, float, bool):  # A number travels as an array of one float.
            values[each.name] = each.type(values[each.name][0])
    return values


@dataclass(frozen=True)
class PoolPlan:
    core: int
    max: int  # Here and for the queue, -1 is unbounded.
    queue: int
    policy: Policy
    keep_alive_s: float
    core_timeout: bool
    prestart: bool
    growth: Growth
    grows_when_full: bool


@dataclass(frozen=True)
class Programs:
    """What it takes to run any job's operations."""

    first_op: Sequence[int]
    op_code: Sequence[int]
    op_arg: Sequence[int]
    op_s: Sequence[float]
    resource_size: Sequence[int]
    outage_from_s: float
    outage_to_s: float


@dataclass(frozen=True)
class Plan(Programs):
    due_s: Sequence[float]
    pool_of: Sequence[int]
    pools: Sequence[PoolPlan]
    measured_from_s: float
    stop_s: float
    shutdown_s: float
    sample_times_s: Sequence[float]
    lockstep: bool
    callers: int
    payload_bytes: int

    attempts: int
    timeout_s: float
    backoff_s: Sequence[float]
    solo_of: Sequence[int]
    batch_of: Sequence[int]
    batch_first: Sequence[int]
    batch_size: Sequence[int]
    batch_next: Sequence[int]
    batch_instead: Sequence[int]
    batch_delay_s: Sequence[float]
    batch_refusal_s: Sequence[float]
    batch_closes_s: Sequence[float]
    shortest_turn_s: float

    thread_cap: int
    ceiling_bytes: int
    ceiling_stop: int

    @classmethod
    def from_message(cls, message: Message) -> Self:
        count = int(message["pools"][0])
        pools = [PoolPlan(**_read(PoolPlan, message, f"pool{index}_")) for index in range(count)]
        return cls(**_read(cls, message | {"pools": pools}))
