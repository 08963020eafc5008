"""Lets one simulated run serve every setup that would have done just the same.

A max, a queue size or a policy that a run never reached had no say in it.
"""

import math
import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from harness.analysis.tally import Tally
from harness.engines.codes import Stop
from harness.engines.tasks import Totals
from harness.spec.pool import PoolSpec
from harness.spec.setup import Setup
from harness.workload.script import Script

_MOST_KEPT = 64  # A tally can take a megabyte.


class Played(NamedTuple):
    tally: Tally
    playings: Sequence[Totals]  # The tally is of the last. Any before it warmed the threads.


@dataclass(frozen=True)
class _Reach:
    """How far a pool went."""

    pool: PoolSpec
    threads: float
    queued: float
    rejected: bool

    def holds_for(self, other: PoolSpec) -> bool:
        own = self.pool
        if self.rejected:
            return (other.max, other.queue, other.policy) == (own.max, own.queue, own.policy)
        rooms = (own.queue, other.queue)
        if own.queue != other.queue and not all(n is None or n > self.queued for n in rooms):
            return False
        # A threads-first pool queues because it is at its max; any other only rejects for that.
        if own.growth == "threads-first" and self.threads == own.max:
            return other.max == own.max
        return (other.max or math.inf) >= self.threads + (own.growth == "threads-first")


class SharedRuns:
    def __init__(self) -> None:
        self._kept: deque[tuple[object, list[_Reach], Played]] = deque(maxlen=_MOST_KEPT)
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return SharedRuns, ()  # Another machine starts with none.

    def find(self, tasks: object, setup: Setup) -> Played | None:
        """`tasks` names what is played, and how it is tallied."""
        key = (tasks, _bare(setup))
        with self._lock:
            for known, reaches, played in reversed(self._kept):
                if known == key and all(map(_Reach.holds_for, reaches, setup.specs)):
                    return played
        return None

    def keep(
        self, tasks: object, setup: Setup, played: Played, is_kept: Callable[[Script], bool]
    ) -> None:
        """A tally holds its script's arrivals, so it goes when `is_kept` says that those do."""
        reaches = [
            _Reach(
                pool,
                max(each.pools[at].peak_threads for each in played.playings),
                max(each.pools[at].peak_queue for each in played.playings),
                any(each.timeline.rejected[at, -1] for each in played.playings),
            )
            for at, pool in enumerate(setup.specs)
        ]
        # What becomes of left-over tasks can depend on a policy that never fired.
        ran_out = all(each.stop == Stop.DONE for each in played.playings)
        if ran_out and not all(reach.rejected for reach in reaches):
            with self._lock:
                kept = [each for each in self._kept if is_kept(each[2].tally.script)]
                self._kept = deque([*kept, ((tasks, _bare(setup)), reaches, played)], _MOST_KEPT)


def _bare(setup: Setup) -> tuple[object, ...]:
    """All but the settings that a run may never reach. A hand-off is not just a short queue."""
    unreached = {"max": None, "policy": None, "preset": None}
    pools = [vars(pool) | unreached | {"queue": pool.queue == 0} for pool in setup.specs]
    return pools, replace(setup, pools=())
