"""Question 3: when does an unbounded queue run out of memory?"""

import math
from dataclasses import dataclass

from study.lab import CORE, UNBOUNDED, Lab, Outcome, outcomes, profile_of, side_by_side

KIB, MIB, GIB = 2**10, 2**20, 2**30
TASK_MS = 100
SERVED_PER_S = CORE * 1000 / TASK_MS
HEAPS_AND_PAYLOADS = ((64 * MIB, 64 * KIB), (256 * MIB, 512 * KIB))
LOADS = (2, 3, 5)  # Arrivals, over what the core threads serve.
CLOSE = 0.1  # The formula counts as right within this share.
_PATIENCE = 2  # A run lasts this many times what the formula gives its lightest load.


@dataclass(frozen=True)
class Overload:
    heap_bytes: int  # Free at the start.
    payload_bytes: int
    rate_per_s: float

    @property
    def formula_s(self) -> float:
        return self.heap_bytes / (self.payload_bytes * (self.rate_per_s - SERVED_PER_S))


# Too slow to wait for, and so left to the formula.
SLOW_LEAK = Overload(2 * GIB, 64 * KIB, 1.1 * SERVED_PER_S)


@dataclass(frozen=True)
class Exhaustion:
    overload: Overload
    outcome: Outcome
    times_s: list[float]  # Of the repeats that ran out of memory.

    @property
    def errors(self) -> list[float]:
        return [time_s / self.overload.formula_s - 1 for time_s in self.times_s]


@dataclass(frozen=True)
class Memory:
    cases: list[Exhaustion]

    @property
    def runs(self) -> int:
        return sum(case.outcome.result.repeats for case in self.cases)

    @property
    def errors(self) -> list[float]:
        """For each run that ran out of memory, how far from the formula's time, as a share."""
        return [error for case in self.cases for error in case.errors]

    @property
    def formula_holds(self) -> bool:
        return len(self.errors) == self.runs and all(abs(error) <= CLOSE for error in self.errors)

    @property
    def rejected(self) -> bool:
        return any(case.outcome["rejection_rate"] > 0 for case in self.cases)


def measure(lab: Lab) -> Memory:
    groups = side_by_side(lambda sizes: _exhaust(lab, *sizes), HEAPS_AND_PAYLOADS)
    return Memory([case for group in groups for case in group])


def _exhaust(lab: Lab, heap_bytes: int, payload_bytes: int) -> list[Exhaustion]:
    heap_bytes = round(heap_bytes * lab.scale)
    overloads = [Overload(heap_bytes, payload_bytes, load * SERVED_PER_S) for load in LOADS]
    length_s = math.ceil(_PATIENCE * overloads[0].formula_s)
    profile = profile_of(
        [{"rate": f"{SERVED_PER_S:g}/s", "for": f"{length_s}s", "pattern": "even"}],
        {"wait": f"{TASK_MS}ms"},
        payload=f"{payload_bytes}B",
        memory_limit=f"{heap_bytes}B",
    )
    result = lab.sweep(profile, [UNBOUNDED], LOADS)
    times_s = result.runs.reindex(columns=["load", "out_of_memory_at_s"]).dropna()
    return [
        Exhaustion(overload, outcome, times_s[times_s.load == outcome.load].iloc[:, 1].tolist())
        for overload, outcome in zip(overloads, outcomes(result), strict=True)
    ]
