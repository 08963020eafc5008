"""Reduces a run's tasks as they come, so that no more than a piece of them is ever held."""

import math
from collections import defaultdict, deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.analysis.blocks import BlockTally
from harness.analysis.counts import Among, Counts
from harness.analysis.deadlines import Deadlines
from harness.analysis.detail import Detail
from harness.analysis.windows import MINUTE_S, Stretch, Window
from harness.engines.machine_code import compiled_as
from harness.engines.tasks import Tasks
from harness.spec.setup import Setup
from harness.workload.draws import Floats
from harness.workload.script import Script
from harness.workload.spans import Phase, Span

_STRETCHES = {
    Phase.MEASURED: Stretch.WHOLE,
    Phase.WARMUP: Stretch.WARMUP,
    Phase.CONTINUED: Stretch.CONTINUATION,
}


class _Extent(NamedTuple):
    first_kind: int
    last_kind: int
    first_span: int
    last_span: int
    earliest_s: float
    latest_s: float

    @property
    def spans(self) -> range:
        return range(self.first_span, self.last_span + 1)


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
        self._weights = np.array([span.weight for span in spans], np.float64)
        self._deadlines = Deadlines(script) if any(span.stage.deadline for span in spans) else None
        self._first_minutes = {
            index: self._first_minute(span)
            for index, span in enumerate(spans)
            if span.phase == Phase.MEASURED and span.stage.length_s > MINUTE_S + 1e-6
        }
        watched_s = self._watched(watch_end)
        self.blocks = watched_s and BlockTally(*watched_s, self.clauses, self.kinds_of)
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
        if not len(tasks):
            return
        extent = _Extent(*extent_of(tasks.kind, tasks.span, tasks.due_s))
        if extent.first_kind < extent.last_kind:
            self._add_each(tasks, tasks.kind)
        elif self._phases_differ(extent) and np.ptp(phases := self._phase_of[tasks.span]):
            self._add_each(tasks, phases)
        else:
            self._add_alike(tasks, extent)

    def _phases_differ(self, extent: _Extent) -> bool:
        return len({self.script.spans[index].phase for index in extent.spans}) > 1

    def _add_each(self, tasks: Tasks, labels: np.ndarray) -> None:
        for label in range(labels.min(), labels.max() + 1):
            self._add(tasks.where(np.flatnonzero(labels == label)))

    def _add_alike(self, tasks: Tasks, extent: _Extent) -> None:
        """They are of one kind, and one phase."""
        kind, phase = extent.first_kind, self.script.spans[extent.first_span].phase
        self.counts[self.window(_STRETCHES[phase])][kind].add(tasks, self._weights)
        if self.detail:
            self.detail.add(tasks, kind)
        if phase == Phase.WARMUP:
            return
        if self.blocks and (phase == Phase.CONTINUED or not self.long):
            self.blocks.add(tasks, kind)
        for index in self._first_minutes.keys() & extent.spans:
            if extent.earliest_s < (until_s := self.script.spans[index].start_s + MINUTE_S):
                minute = Among(until_s=until_s, span=index)
                self.counts[self._first_minutes[index]][kind].add(tasks, self._weights, minute)
        if self._may_grow and not extent.earliest_s >= self._growth_s + MINUTE_S:
            self._add_to_growth(tasks, kind, extent.latest_s)

    def _add_to_growth(self, tasks: Tasks, kind: int, latest_s: float) -> None:
        if math.isnan(self._growth_s) and math.isnan(tasks.grew_s):
            first = int(np.argmax(tasks.due_s >= latest_s - MINUTE_S))
            self._recent.append((latest_s, kind, tasks.where(slice(first, None))))
            while self._recent[0][0] < latest_s - MINUTE_S:
                self._recent.popleft()
            return
        if math.isnan(self._growth_s):  # The queue fills before that moment, and drains after it.
            start_s = max(tasks.grew_s - MINUTE_S / 2, self._since_s)
            self._growth_s = min(start_s, self.script.duration_s - MINUTE_S)
        minute = Among(self._growth_s, self._growth_s + MINUTE_S)
        for _, its_kind, piece in (*self._recent, (0.0, kind, tasks)):
            self.counts[self.window(Stretch.GROWTH)][its_kind].add(piece, self._weights, minute)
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


@compiled_as("i2: i2: f8:", int, int, int, int, float, float)
def extent_of(
    kind: NDArray[np.int16], span: NDArray[np.int16], due_s: Floats
) -> tuple[int, int, int, int, float, float]:
    """In one call, since each of NumPy's would hand the interpreter's lock to another run."""
    bits = due_s.view(np.int64)  # In the same order as the times, and quicker to compare.
    first_kind = last_kind = kind[0]
    first_span = last_span = span[0]
    earliest = latest = bits[0]
    for row in range(len(due_s)):
        first_kind, last_kind = min(first_kind, kind[row]), max(last_kind, kind[row])
        first_span, last_span = min(first_span, span[row]), max(last_span, span[row])
        earliest, latest = min(earliest, bits[row]), max(latest, bits[row])
    earliest_s, latest_s = np.int64(earliest).view(np.float64), np.int64(latest).view(np.float64)
    return first_kind, last_kind, first_span, last_span, earliest_s, latest_s
