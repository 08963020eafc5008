"""A batch that outlasts its deadline has all its tasks timed out."""

from collections.abc import Iterator

import numpy as np

from harness.analysis.counts import COMPLETED
from harness.engines.codes import Outcome
from harness.engines.tasks import Tasks
from harness.workload.script import Script


class Deadlines:
    """Holds the tasks of a batch back until all of them are settled."""

    def __init__(self, script: Script) -> None:
        self._arriving_kinds = script.program.arriving_kinds
        self._size = np.array([span.stage.batch or 0 for span in script.spans])
        self._limit_ms = np.array([(span.stage.deadline or 0) * 1000 for span in script.spans])
        self._held: list[Tasks] = []

    def passing(self, tasks: Tasks) -> Iterator[Tasks]:
        bound = (self._limit_ms[tasks.span] > 0) & (tasks.kind < self._arriving_kinds)
        yield tasks.where(~bound)
        self._held.append(tasks.where(bound))
        yield from self._release(is_last=False)

    def rest(self) -> Iterator[Tasks]:
        """The batches that the run's stop cut short."""
        return self._release(is_last=True)

    def _release(self, is_last: bool) -> Iterator[Tasks]:
        batches = [piece.span.astype(np.int64) << 32 | piece.turn for piece in self._held]
        names, counts = np.unique(np.concatenate([np.empty(0, int), *batches]), return_counts=True)
        whole = names if is_last else names[counts == self._size[names >> 32]]
        late = [
            batch[piece.latency_ms > self._limit_ms[piece.span]]
            for piece, batch in zip(self._held, batches, strict=True)
        ]
        held, self._held = self._held, []
        for piece, batch in zip(held, batches, strict=True):
            overdue = np.isin(batch, np.concatenate(late)) & (piece.outcome == COMPLETED)
            piece.outcome[overdue], piece.caller_ran[overdue] = Outcome.TIMED_OUT, False
            ready = np.isin(batch, whole)
            yield piece.where(ready)
            if not ready.all():
                self._held.append(piece.where(~ready))
