"""Points out settings of a pool that have no effect."""

import math
from collections.abc import Iterator

from harness.spec.pool import PoolSpec


def idle_settings(pool: PoolSpec) -> Iterator[str]:
    if pool.executor != "thread-pool":
        return
    if pool.most_threads < (pool.max or math.inf):
        yield (
            f"max has no effect: an unbounded queue never fills, so the pool stays at "
            f"{pool.most_threads:,.0f}. Give the queue a size to let it grow."
        )
    if pool.policy != "abort" and None in (pool.queue, pool.max):
        part = "queue" if pool.queue is None else "max"
        yield f"{pool.policy} has no effect: with an unbounded {part}, nothing is rejected."
    retires = pool.core_timeout or pool.max != pool.core
    if not retires and any(option.startswith("keep-alive") for option in pool.options):
        yield "keep-alive has no effect: core equals max, and core threads do not time out."
    if pool.prestart and pool.core == 0:
        yield "prestart has no effect: there are no core threads to start."
    if pool.growth == "threads-first" and pool.max == pool.core:
        yield "threads-first growth has no effect: core equals max."
