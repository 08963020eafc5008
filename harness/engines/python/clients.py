"""What falls due, and when: timed arrivals, retries and loops. For the dispatcher's thread."""

import math
from collections import defaultdict
from heapq import heappop, heappush

from harness.engines.codes import Outcome
from harness.engines.python.ledger import Ledger
from harness.engines.python.plan import NO_ROW, Plan


class _Turn:
    __slots__ = ("any_completed", "over_s", "unsettled")

    def __init__(self, size: int, over_s: float) -> None:
        self.unsettled, self.over_s, self.any_completed = size, over_s, False


class Clients:
    def __init__(self, plan: Plan, ledger: Ledger) -> None:
        self._plan, self._ledger = plan, ledger
        self._tasks = len(plan.due_s)
        self._retried_rows = self._tasks * (plan.attempts - 1)
        self._due: list[tuple[float, int]] = []  # A heap. It holds one timed task at a time.
        self._timed_row = -1
        self._watched: set[int] = set()  # Attempts that are not over, and whose end matters.
        self._deadlines: list[tuple[float, int]] = []  # A heap.
        self._turns: dict[int, _Turn] = {}  # The batches that are partly settled.
        self._solos: defaultdict[int, list[int]] = defaultdict(list)  # Attempts that may be open.
        self.react = bool(self._retried_rows or plan.batch_size)
        self._add_timed()

    def next_due_s(self) -> float:
        return self._due[0][0] if self._due else math.inf

    @property
    def await_time_out(self) -> bool:
        """Whether a time-out may yet make something due. True to the last `expire`."""
        return bool(self._deadlines)

    def take(self) -> int:
        """The row that is due first, which the caller must now submit; or NO_ROW if it is
        a periodic job that has to be passed over."""
        due_s, row = heappop(self._due)
        if row == self._timed_row:
            self._add_timed()
        if self._plan.solo_of and self._overlaps(row):
            self._ledger.ended_s[row], self._ledger.outcome[row] = due_s, Outcome.DISCARDED
            return NO_ROW
        if self.react and (row < self._retried_rows or self._batch_of(row) >= 0):
            self._watched.add(row)
            if self._plan.timeout_s < math.inf:
                heappush(self._deadlines, (due_s + self._plan.timeout_s, row))
        return row

    def _overlaps(self, row: int) -> bool:
        if (solo := self._plan.solo_of[row % self._tasks]) == NO_ROW:
            return False
        ended_s = self._ledger.ended_s
        self._solos[solo] = [each for each in self._solos[solo] if math.isnan(ended_s[each])]
        if self._solos[solo] and row < self._tasks:
            return True
        self._solos[solo].append(row)
        return False

    def _add_timed(self) -> None:
        due_s, row = self._plan.due_s, self._timed_row + 1
        if row < self._tasks and not math.isnan(due_s[row]):
            self._timed_row = row
            heappush(self._due, (due_s[row], row))

    def expire(self, now_s: float) -> float:
        """Times attempts out. Returns when the next one may."""
        while self._deadlines:
            deadline_s, row = self._deadlines[0]
            if row in self._watched and deadline_s > now_s:
                return deadline_s
            heappop(self._deadlines)
            self.hear_of(row)  # It may have ended in time, with the news still on its way.
            if row in self._watched:
                self._over(row, deadline_s, completed=False)
        return math.inf

    def hear_of(self, row: int) -> None:
        """Acts on the end of an attempt, if its client gets to know of it."""
        if row not in self._watched:
            return
        ledger, timeout_s = self._ledger, self._plan.timeout_s
        ended_s, outcome = ledger.ended_s[row], ledger.outcome[row]
        silent = outcome == Outcome.DISCARDED and timeout_s < math.inf
        if ended_s <= ledger.due_s[row] + timeout_s and not silent:
            self._over(row, ended_s, outcome == Outcome.COMPLETED)

    def _over(self, row: int, over_s: float, completed: bool) -> None:
        self._watched.remove(row)
        if not completed and row < self._retried_rows:
            self._add(row + self._tasks, over_s + self._plan.backoff_s[row])
        elif (batch := self._batch_of(row)) >= 0:
            self._settle(batch, over_s, completed)

    def _settle(self, batch: int, settled_s: float, completed: bool) -> None:
        plan, began_s = self._plan, self._ledger.due_s[self._plan.batch_first[batch]]
        if (turn := self._turns.pop(batch, None)) is None:
            turn = _Turn(plan.batch_size[batch], began_s + plan.shortest_turn_s)
        turn.unsettled -= 1
        turn.over_s = max(turn.over_s, settled_s)
        turn.any_completed |= completed
        if turn.unsettled:
            self._turns[batch] = turn
            return
        least_s = 0.0 if turn.any_completed else plan.batch_refusal_s[batch]
        due_s = max(turn.over_s, began_s + least_s) + plan.batch_delay_s[batch]
        batch = plan.batch_next[batch]
        while batch != NO_ROW and due_s >= plan.batch_closes_s[batch]:
            batch = plan.batch_instead[batch]
        if batch != NO_ROW:
            first = plan.batch_first[batch]
            for row in range(first, first + plan.batch_size[batch]):
                self._add(row, due_s)

    def _add(self, row: int, due_s: float) -> None:
        self._ledger.due_s[row] = due_s
        heappush(self._due, (due_s, row))

    def _batch_of(self, row: int) -> int:
        return self._plan.batch_of[row % self._tasks] if self._plan.batch_of else -1
