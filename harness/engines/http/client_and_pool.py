"""Joins what the client saw of a run to what the pool recorded."""

import math
from dataclasses import replace

import numpy as np

from harness.engines.codes import Outcome, Stop
from harness.engines.driver import to_records
from harness.engines.http.replies import NoStatus
from harness.engines.http.samples import Samples
from harness.engines.records import Records
from harness.engines.wire import Message
from harness.errors import RunError
from harness.workload.schedule import Schedule


def join_views(
    schedule: Schedule, samples: Samples, served: Message, foreign_cpu_share: float
) -> Records:
    """A job's `ended_s` is when its client had the response, so latency is the client's."""
    # Lag then runs up to the pool's door: a slow server is as much our fault as a slow generator.
    due_s = np.fmin(samples.due_s, served["due_s"])
    pool = to_records(served | {"due_s": due_s}, schedule, foreign_cpu_share)
    _reconcile(samples, pool)
    passed_over = samples.outcome == Outcome.DISCARDED  # Periodic jobs, which were never sent.
    unended = np.isnan(pool.ended_s) & ~passed_over
    ended_s = np.where(unended, np.nan, np.fmax(pool.ended_s, samples.ended_s))
    return replace(
        pool,
        ended_s=ended_s,
        outcome=np.where(passed_over, samples.outcome, pool.outcome),
        stopped_s=float(np.fmax.reduce(ended_s, initial=pool.stopped_s)),
        extras=samples.counts() | _pool_view(schedule, pool),
    )


def _reconcile(samples: Samples, pool: Records) -> None:
    """Nothing but the pool may lose a request here. Any other loss would be blamed on it."""
    outcome = np.where(pool.outcome == Outcome.DISCARDED, Outcome.ABORTED, pool.outcome)
    wrong = (samples.status > 0) & (samples.outcome != outcome)
    wrong |= np.isin(samples.status, (NoStatus.REFUSED, NoStatus.RESET, NoStatus.ERROR))
    if pool.stop == Stop.DONE:
        wrong |= (samples.status != NoStatus.UNSENT) & (outcome == Outcome.NOT_SUBMITTED)
    if count := np.count_nonzero(wrong):
        raise RunError(
            f"the client and the server disagree on {count:,} of the requests, so this machine "
            "lost some between them. Lower the load or --jobs, or use --engine python."
        )


def _pool_view(schedule: Schedule, pool: Records) -> dict[str, float]:
    requests = slice(schedule.tasks * schedule.attempts)
    counts = np.bincount(pool.outcome[requests], minlength=len(Outcome))
    measured = pool.due_s[: schedule.tasks] >= schedule.measured_from_s
    timed = np.tile(measured, schedule.attempts) & (pool.outcome[requests] == Outcome.COMPLETED)
    latency_ms = (pool.ended_s - pool.submitted_s)[requests][timed] * 1000
    view: dict[str, float] = {
        "pool_received": int(counts.sum() - counts[Outcome.NOT_SUBMITTED]),
        "pool_completed": int(counts[Outcome.COMPLETED]),
        "pool_dropped": int(counts[Outcome.ABORTED] + counts[Outcome.DISCARDED]),
    }
    for rank in (50, 99):
        view[f"pool_latency_p{rank}_ms"] = (
            float(np.percentile(latency_ms, rank, method="inverted_cdf"))
            if len(latency_ms)
            else math.nan
        )
    return view
