"""Works out which requests use which parts of a service, from counts and times alone.

Metrics time each endpoint, executor and connection pool apart. A `Budget` starts as the whole
time of one kind of request or task, and the parts that fit inside it are taken out in turn. What
is left is its own waiting.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from harness.importers.fitting.draft import Step
from harness.importers.metrics.micrometer import Work
from harness.importers.samples import SLICES, Floats, percentile

_MOST_CALLS = 16  # For each request. With more, some count would always fit by chance.
_SLACK = 1.1  # A part may seem this much longer than the whole, since both are estimates.
_NEGLIGIBLE = 0.03


@dataclass(eq=False)
class Budget:
    name: str
    work: Work
    times_s: Floats
    steps: list[Step] = field(default_factory=list)
    subtasks: list[tuple[Step, "Budget"]] = field(default_factory=list)
    _spent_s: Floats = field(default_factory=lambda: np.zeros(SLICES))  # A draw of its parts.
    _queued_s: Floats = field(default_factory=lambda: np.zeros(SLICES))  # The same, of their waits.
    _random: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    @property
    def left_s(self) -> float:
        return max(0.0, float(self.times_s.mean() - self._spent_s.mean() - self._queued_s.mean()))

    @property
    def done(self) -> float:
        return self.work.count - self.work.failed or self.work.count

    def has_room(self, seconds: float) -> bool:
        return seconds <= self.left_s + (_SLACK - 1) * float(self.times_s.mean())

    def _draws(self, times_s: Floats, count: int) -> Floats:
        rows = [self._random.permutation(np.resize(times_s, SLICES)) for _ in range(count)]
        return np.array(rows)

    def _spend(self, times_s: Floats, waits_s: Floats, side_by_side: bool) -> None:
        combine = np.max if side_by_side else np.sum
        own_s = combine(times_s, axis=0)
        self._spent_s += own_s
        self._queued_s += combine(times_s + waits_s, axis=0) - own_s

    def _waits(self, work: Work, count: int) -> Floats:
        return self._draws(work.waits.times_s if work.waits else np.zeros(1), count)

    def call(self, pool: str, task: "Budget", count: int) -> bool:
        """Spawns subtasks, and says whether it waits for them. It does, if it takes long enough."""
        spawn: Step = {"pool": pool, "count": count}
        if is_joined := self.has_room(float(task.times_s.mean())):
            self._spend(self._draws(task.times_s, count), self._waits(task.work, count), True)
        else:
            spawn["join"] = False
        self.subtasks.append((spawn, task))
        return is_joined

    def hold(self, resource: str, loans: Work, times_s: Floats, count: int) -> None:
        """Several loans in a row become one, which keeps a connection busy for as long."""
        draws_s = self._draws(times_s, count)
        self._spend(draws_s, self._waits(loans, count), False)
        self.steps.append({"uses": resource, "wait": np.sort(draws_s.sum(axis=0))})

    def compute(self, seconds: float) -> None:
        self._spent_s += seconds
        self.steps.insert(0, {"cpu": np.array([seconds])})

    def _own_s(self) -> Floats:
        """The rest has the shape of the whole, narrowed until all together give back its p99."""
        mean_s, left_s = float(self.times_s.mean()), self.left_s
        if left_s <= _NEGLIGIBLE * mean_s:
            return np.full(SLICES, left_s)

        def narrowed(factor: float) -> Floats:
            own_s: Floats = (left_s + factor * (self.times_s - mean_s)).clip(0)
            return own_s * (left_s / float(own_s.mean()))

        parts_s = self._spent_s + self._queued_s

        def miss_s(factor: float) -> float:
            total_s = np.sort(narrowed(factor) + parts_s)
            return abs(percentile(total_s, 99) - percentile(self.times_s, 99))

        return narrowed(min(np.linspace(1, 0, 21).tolist(), key=miss_s))

    def calm_s(self) -> Floats:
        return np.sort(self._own_s() + self._spent_s)

    def all_steps(self) -> list[Step]:
        own_s = self._own_s()
        is_needed = own_s.mean() > 1e-4 or not (self.steps or self.subtasks)
        spawns = [{"spawn": spawn | {"steps": task.all_steps()}} for spawn, task in self.subtasks]
        return [*self.steps, *[{"wait": own_s}] * bool(is_needed), *spawns]


def find_callers(uses: Work, candidates: Sequence[Budget]) -> tuple[Sequence[Budget], int]:
    """The requests whose number, times a small whole one, is the number of uses. Perhaps none."""
    assert uses.timer
    roomy = [each for each in candidates if each.has_room(uses.timer.mean_s)]
    largest = sorted(candidates, key=lambda each: -each.work.count)[:6]
    groups = [*((each,) for each in candidates), candidates, roomy, *combinations(largest, 2)]
    fits = []
    for group in filter(None, groups):
        done, begun = sum(each.done for each in group), sum(each.work.count for each in group)
        # Some are in flight at each end, and a failed request may have got part of the way.
        count = int(uses.count / done + 0.25)
        error = max(count * done - uses.count, uses.count - count * begun, 0) / uses.count
        if 0 < count <= _MOST_CALLS and error <= 0.01 + min(0.04, 5 * count / uses.count):
            fits.append(((not set(group) <= set(roomy), round(error, 3), len(group)), group, count))
    return min(fits, key=lambda fit: fit[0])[1:] if fits else ((), 0)


def spread(
    total_s: float, requests: Sequence[Budget], tasks: Sequence[Budget]
) -> dict[Budget, float]:
    """The seconds of each, in proportion to their own time. Tasks get some only if need be."""
    for budgets in (requests, [*requests, *tasks]):
        room_s = sum(each.done * each.left_s for each in budgets)
        if room_s >= total_s:
            break
    return {each: each.left_s * total_s / room_s for each in budgets if each.left_s}
