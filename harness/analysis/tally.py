"""Reduces a run's tasks as they come, so that no more than a piece of them is ever held."""

import math
from collections import defaultdict, deque
from collections.abc import Iterator

import numpy as np

from harness.analysis.blocks import BlockTally
from harness.analysis.counts import Counts
from harness.analysis.deadlines import Deadlines
from harness.analysis.detail import Detail
from harness.analysis.windows import MINUTE_S, Stretch, Window
from harness.engines.tasks import Tasks
from harness.spec.setup import Setup
from harness.workload.script import Script
from harness.workload.spans import Phase, Span

_STRETCHES = {
    Phase.MEASURED: Stretch.WHOLE,
    Phase.WARMUP: Stretch.WARMUP,
    Phase.CONTINUED: Stretch.CONTINUATION,
}


class Tally:
    """`long` marks the second playing of a long run. With `watch_end` it also cuts the last
    measured stage into blocks, as it always does a continuation."""

    def __init__(
        self,
        script: Script,
        setup: Setup,
        *,
        detail: bool = False,
        long: bool = False,
        watch_end: bool = False,
    ) -> None:
        self.script, self.long = script, long
        spans, program = script.spans, script.program
        self.clauses = script.profile.clauses
        self.kinds_of = {
            of: [program.kinds.index(name) for name in of] or list(range(program.arriving_kinds))
            for of in ((), *(clause.of for clause in self.clauses))
        }
        self.counts: defaultdict[Window, defaultdict[int, Counts]] = defaultdict(
            lambda: defaultdict(Counts)
        )
        self.detail = Detail(script, setup) if detail else None
        self._phase_of = np.array([span.phase for span in spans], np.uint8)
        weights = {span.weight for span in spans}
        self._weights = weights.pop() if len(weights) == 1 else np.array([s.weight for s in spans])
        self._deadlines = Deadlines(script) if any(span.stage.deadline for span in spans) else None
        self._first_minutes = {
            index: self._first_minute(span)
            for index, span in enumerate(spans)
            if span.phase == Phase.MEASURED and span.stage.length_s > MINUTE_S + 1e-6
        }
        self._watched_s = self._watched(watch_end)
        self.blocks = self._watched_s and BlockTally(*self._watched_s, self.clauses, self.kinds_of)
        self._since_s = script.window_s(Phase.MEASURED)[0]
        is_long = script.duration_s - self._since_s > MINUTE_S + 1e-6
        # Until a pool grows, the last minute's tasks may yet belong to the minute of growth.
        self._may_grow = is_long and any(pool.grows_when_full for pool in setup.specs)
        self._recent: deque[tuple[float, int, Tasks]] = deque()
        self._growth_s = math.nan

    def add(self, tasks: Tasks) -> None:
        for piece in self._deadlines.passing(tasks) if self._deadlines else [tasks]:
            self._add(piece)

    def finish(self) -> None:
        for piece in self._deadlines.rest() if self._deadlines else ():
            self._add(piece)
        self._recent.clear()

    def over(self, window: Window, of: tuple[str, ...] = ()) -> Counts:
        return Counts.merged(self.counts[window][kind] for kind in self.kinds_of[of])

    def window(self, stretch: Stretch) -> Window:
        return Window(stretch, self.long)

    def _add(self, tasks: Tasks) -> None:
        for kind, own in _split(tasks, tasks.kind):
            if self.detail:
                self.detail.add(own, kind)
            first, last = int(own.span.min()), int(own.span.max())
            phases = self._phase_of[first : last + 1]
            alike = [(int(phases[0]), own)] if (phases == phases[0]).all() else None
            for phase, part in alike or _split(own, self._phase_of[own.span]):
                self.counts[self.window(_STRETCHES[Phase(phase)])][kind].add(part, self._weights)
                if phase != Phase.WARMUP:
                    self._add_to_minutes(part, kind, range(first, last + 1))
                if self.blocks and phase == Phase.CONTINUED:
                    self.blocks.add(part, kind)
                elif self._watched_s and self.blocks and phase == Phase.MEASURED and not self.long:
                    self.blocks.add(part.where(part.due_s >= self._watched_s[0]), kind)

    def _add_to_minutes(self, tasks: Tasks, kind: int, spans: range) -> None:
        if not self._first_minutes and not self._may_grow:
            return
        earliest_s = float(tasks.due_s.min())
        for index in self._first_minutes.keys() & spans:
            if earliest_s < (until_s := self.script.spans[index].start_s + MINUTE_S):
                rows = np.flatnonzero((tasks.due_s < until_s) & (tasks.span == index))
                self.counts[self._first_minutes[index]][kind].add(tasks.where(rows), self._weights)
        if not self._may_grow or earliest_s >= self._growth_s + MINUTE_S:
            return
        if math.isnan(self._growth_s) and math.isnan(tasks.grew_s):
            latest_s = float(tasks.due_s.max())
            recent = tasks.where(np.flatnonzero(tasks.due_s >= latest_s - MINUTE_S))
            self._recent.append((latest_s, kind, recent))
            while self._recent[0][0] < latest_s - MINUTE_S:
                self._recent.popleft()
            return
        if math.isnan(self._growth_s):  # The queue fills before that moment, and drains after it.
            start_s = max(tasks.grew_s - MINUTE_S / 2, self._since_s)
            self._growth_s = min(start_s, self.script.duration_s - MINUTE_S)
        for _, its_kind, piece in (*self._recent, (0.0, kind, tasks)):
            into_s = piece.due_s - self._growth_s
            inside = piece.where(np.flatnonzero((into_s >= 0) & (into_s < MINUTE_S)))
            self.counts[self.window(Stretch.GROWTH)][its_kind].add(inside, self._weights)
        self._recent.clear()

    def _first_minute(self, span: Span) -> Window:
        [*_, kind] = self.script.profile.streams[span.stream][1]
        return Window(Stretch.FIRST_MINUTE, self.long, span.number, kind.name * bool(kind.arrivals))

    def _watched(self, watch_end: bool) -> tuple[float, float] | None:
        if self.script.has(Phase.CONTINUED):
            return self.script.window_s(Phase.CONTINUED)
        measured = (span for span in self.script.spans if span.phase == Phase.MEASURED)
        last = max(reversed(list(measured)), key=lambda span: span.end_s)
        return (last.start_s, last.end_s) if watch_end and last.stage.closing_rate else None


def _split(tasks: Tasks, labels: np.ndarray) -> Iterator[tuple[int, Tasks]]:
    if not len(tasks):
        return
    lowest, highest = int(labels.min()), int(labels.max())
    if lowest == highest:
        yield lowest, tasks
        return
    for label in range(lowest, highest + 1):
        if len(rows := np.flatnonzero(labels == label)):
            yield label, tasks.where(rows)
