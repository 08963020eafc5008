"""The SLO: the limits that a pool has to keep."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import ConfigDict, Field

from harness.spec.fields import DURATION_SCHEMA, Duration, Rate, Section, Share, Size
from harness.spec.units import format_duration, format_number, format_share, format_size

PERCENTILE_KEY = re.compile(r"^p(100|[0-9]{1,2}(\.[0-9]{1,4})?)$")
MIB = 2**20


@dataclass(frozen=True)
class Clause:
    """One limit of the SLO, on one column of the results and in that column's unit."""

    key: str
    column: str
    limit: float
    kind: Literal["percentile", "share", "peak", "rate"]  # A rate's limit is a least, not a most.
    percentile: float = 0.0
    of: tuple[str, ...] = ()  # The kinds of task that it covers. Empty: all that arrive.

    @property
    def name(self) -> str:
        """Such as `p99`, or `p99 of receipt`."""
        more = f" and {len(self.of) - 3} more" if len(self.of) > 3 else ""
        return f"{self.key} of {', '.join(self.of[:3])}{more}" if self.of else self.key

    def show(self, value: float) -> str:
        if self.kind == "share":
            return format_share(value)
        if self.kind == "rate":
            return f"{format_number(value)}/s"
        return format_size(value * MIB) if self.key == "memory" else format_duration(value / 1000)

    def is_broken_by(self, value: float) -> bool:
        return value < self.limit if self.kind == "rate" else value > self.limit

    def at_load(self, load: float) -> "Clause":
        """A lighter load offers less, and so is asked for less throughput."""
        return replace(self, limit=self.limit * load) if self.kind == "rate" and load < 1 else self

    def __str__(self) -> str:
        return f"{self.name} {'≥' if self.kind == 'rate' else '≤'} {self.show(self.limit)}"


def latency_column(percentile: float) -> str:
    return f"latency_p{percentile:g}_ms"


class TaskSlo(Section):
    """Limits. A key such as p99 or p99.9 limits that percentile of latency."""

    model_config = ConfigDict(
        extra="allow",
        json_schema_extra={
            "patternProperties": {PERCENTILE_KEY.pattern: DURATION_SCHEMA},
            "additionalProperties": False,
        },
    )
    __pydantic_extra__: dict[str, Duration] = Field(init=False)

    max: Duration | None = None
    """The longest that any task may take: the same as p100."""
    loss: Share = 0.0
    """The share of tasks that may fail to complete."""
    caller_ran: Share = 0.0
    """The share of tasks that may run on the thread that submitted them."""
    throughput: Rate | None = None
    """The fewest tasks that must complete each second, over all replicas."""

    @classmethod
    def has_key(cls, key: str) -> bool:
        return key in cls.model_fields or bool(PERCENTILE_KEY.match(key) and float(key[1:]))

    @property
    def clauses(self) -> tuple[Clause, ...]:
        """With the limits of 0 that are implied."""
        latencies = [(float(key[1:]), key, s) for key, s in self.__pydantic_extra__.items()]
        latencies += [] if self.max is None else [(100.0, "max", self.max)]
        clauses = [
            Clause(
                key if key == "max" else f"p{rank:g}",
                latency_column(rank),
                limit_s * 1000,
                "percentile",
                rank,
            )
            for rank, key, limit_s in sorted(latencies)
        ]
        clauses.append(Clause("loss", "loss_rate", self.loss, "share"))
        clauses.append(Clause("caller_ran", "caller_ran_rate", self.caller_ran, "share"))
        if self.throughput is not None:
            clauses.append(Clause("throughput", "throughput_per_s", self.throughput, "rate"))
        return tuple(clauses)

    def stated(self, *implied: str) -> list[Clause]:
        """Only the limits that were written, and those named here."""
        keys = {*self.model_fields_set, *implied}
        return [each for each in self.clauses if each.kind != "share" or each.key in keys]


class Slo(TaskSlo):
    """Limits. A key such as p99 or p99.9 limits that percentile of latency."""

    caller_blocked: Duration | None = None
    """The longest that caller-runs may hold a submitting thread."""
    memory: Size | None = None
    """The most that the process may grow."""

    @property
    def clauses(self) -> tuple[Clause, ...]:
        clauses = list(super().clauses)
        if self.caller_blocked is not None:
            limit_ms = self.caller_blocked * 1000
            clauses.append(Clause("caller_blocked", "peak_caller_blocked_ms", limit_ms, "peak"))
        if self.memory is not None:
            clauses.append(Clause("memory", "peak_memory_mib", self.memory / MIB, "peak"))
        return tuple(clauses)
