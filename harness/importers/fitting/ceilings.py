"""Keeps the most that a saturated server got done in its profile, unless its pool explains it."""

import math

import numpy as np

from harness.importers.fitting.draft import Draft, Step
from harness.importers.fitting.stated import StatedPool
from harness.importers.logs.model import Ceiling
from harness.importers.samples import Floats
from harness.spec.units import format_number

CEILING = "ceiling"  # The resource that stands for a limit that the log cannot place.
_ACCOUNTS_FOR = (0.92, 1.25)  # The work done at the ceiling, over the stated pool's threads.


def keep_standing_queue(draft: Draft, per_s: float, keep_queueing: bool) -> None:
    """No stated pool can be shown to account for it, since the work's own time is unknown."""
    draft.saturated = draft.holds_queueing = True
    draft.notes.append(
        f"The server was saturated throughout: it served {format_number(per_s)}/s, and "
        "requests that came after a lull waited less. With no calm part, the task times and "
        "the slo hold that queueing. Fit a log that has a lighter load too."
    )
    if not keep_queueing:
        draft.kinds[0].steps = _holding_ceiling(draft, per_s, draft.calm_s)
        draft.notes[-1] += (
            f" Until then the limit stays, as the resource `{CEILING}`, and more threads "
            "will not lift it."
        )


def _holding_ceiling(draft: Draft, per_s: float, times_s: Floats) -> list[Step]:
    """Whatever the rounding, the resource serves just as many a second as the server did."""
    mean_s = max(float(times_s.mean()), 1e-9)
    draft.resources[CEILING] = size = max(1, math.floor(per_s * mean_s * 1.04))
    held_s = size / per_s
    if mean_s - held_s <= 0.02 * mean_s:
        return [{"uses": CEILING, "wait": times_s * held_s / mean_s}]
    inside_s = (times_s - (mean_s - held_s)).clip(0)
    return [
        {"uses": CEILING, "wait": inside_s * held_s / inside_s.mean()},
        {"wait": np.array([mean_s - held_s])},
    ]


def steps_behind(
    draft: Draft, pool: StatedPool | None, ceiling: Ceiling, times_s: list[Floats]
) -> list[list[Step]]:
    """The steps for each of these times. The first are those of the requests that queued."""
    mean_s = max(float(times_s[0].mean()), 1e-9)
    steps: list[list[Step]] = [[{"wait": each}] for each in times_s]
    at_once = ceiling.per_s * mean_s
    found = (
        f"The server was saturated: {ceiling.evidence}. It served "
        f"{format_number(ceiling.per_s)}/s, or about {format_number(at_once)} at a time. "
        "Task times come from the calm part."
    )
    threads = _threads(pool, ceiling) if pool and len(steps) == 1 else None
    if threads and _ACCOUNTS_FOR[0] <= at_once / threads <= _ACCOUNTS_FOR[1]:
        draft.notes.append(
            f"{found} The stated pool had {format_number(threads)} threads then, so the queue "
            "is taken to be its own. A connection pool of that size would look the same."
        )
        # The calm times are a sample. They must not let the pool do more than it did.
        steps[0] = [{"wait": times_s[0] * max(1, threads / at_once)}]
        return steps
    steps[0] = _holding_ceiling(draft, ceiling.per_s, times_s[0])
    blame = (
        "The stated pool does not account for that limit"
        if pool
        else (
            "A log cannot tell whether that limit is the pool or something behind it, "
            "such as a database"
        )
    )
    hint = "" if pool else " If it was the pool, name that with --pool or --spring."
    draft.notes.append(
        f"{found} {blame}. So it stays, as the resource `{CEILING}`, and more threads will not "
        f"lift it.{hint}"
    )
    return steps


def _threads(pool: StatedPool, ceiling: Ceiling) -> float:
    """Those that the stated pool had, on average, with so many requests in flight."""
    spec = pool.spec
    queue = 0 if spec.growth == "threads-first" else spec.queue
    beyond = ceiling.in_flight - (math.inf if queue is None else queue)
    return float(np.clip(beyond, max(spec.core, 1), spec.max or math.inf).mean())
