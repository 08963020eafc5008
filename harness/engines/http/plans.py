"""Turns a schedule into the plans that a generator or a server plays."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from harness.engines.base import Caps, Refusal
from harness.engines.driver import job_frames
from harness.engines.python.plan import Plan
from harness.engines.wire import pack, unpack
from harness.spec.pool import PoolSpec
from harness.spec.profile import Profile
from harness.workload.schedule import Schedule

_MOST_WARM_CONNECTIONS = 256
_WARM_WINDOW_S = 0.05


def as_plan(pool: PoolSpec, schedule: Schedule, caps: Caps) -> Plan:
    return Plan.from_message(unpack(pack(job_frames([pool], schedule, caps))))


def share_rows(schedule: Schedule, index: int, shares: int) -> NDArray[np.intp]:
    """The jobs of one generator: every nth task, and then their retries."""
    attempts = np.arange(schedule.tasks * schedule.attempts)
    return attempts.reshape(schedule.attempts, schedule.tasks)[:, index::shares].ravel()


def client_plan(schedule: Schedule, index: int = 0, shares: int = 1) -> bytes:
    """One generator's share of the arrivals, without the steps, which are the server's affair."""
    rows, due_s = share_rows(schedule, index, shares), schedule.due_s[index::shares].copy()
    share = replace(
        schedule,
        due_s=due_s,
        backoff_s=schedule.backoff_s[rows[: len(rows) - len(due_s)]],
        first_op=np.zeros(len(rows) + 1, np.int32),
        **{name: getattr(schedule, name)[:0] for name in ("pool_of", "op_code", "op_arg", "op_s")},
    )
    return pack([*job_frames([], share, Caps()), ("warm", _busiest(share))])


def sharing_refusal(profile: Profile, shares: int) -> Refusal | None:
    if shares > 1 and any(stage.loops or stage.periodic for stage in profile.stages):
        return Refusal(
            "workers cannot share `users`, `periodic` or a batch with `delay`, since each of "
            "their tasks waits for another",
            fix="Use one process, or a `rate`.",
        )
    return None


def _busiest(schedule: Schedule) -> int:
    """How many connections to open beforehand: one for each arrival of the busiest moment."""
    due_s = schedule.due_s[~np.isnan(schedule.due_s)]
    following = due_s.searchsorted(due_s + _WARM_WINDOW_S) - np.arange(len(due_s))
    return min(int(following.max(initial=1)), _MOST_WARM_CONNECTIONS)
