"""What the readers of logs hand on."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import polars as pl

from harness.importers.options import Marks
from harness.importers.samples import Floats, Indices, Mask


@dataclass(frozen=True)
class Batch:
    """Some requests, in the log's order. A row that could not be read holds a NaN."""

    stamp_ms: Floats
    took_ms: Floats
    failed: Mask
    names_of: Callable[[Indices], pl.Series] | None = None  # Of some rows, since names are costly.
    is_parent: Mask | None = None  # The row sums up other rows, as a transaction does.


@dataclass(frozen=True)
class Totals:
    """The figures of a log that holds totals rather than single requests."""

    duration_s: float
    median_and_p99_ms: tuple[float, float] | None = None


@dataclass(frozen=True)
class Ceiling:
    """The most that the server got done while requests queued."""

    per_s: float
    in_flight: Indices  # At moments spread over that time.
    evidence: str


@dataclass
class Reading:
    """A log being read. Its findings are complete once `batches` has run out."""

    kind: str
    stamps_mark: Marks
    batches: Iterable[Batch] = ()
    notes: list[str] = field(default_factory=list)
    closed_loop: str | None = None  # The evidence that its users waited for replies.
    exact_clock: bool = False  # Even stamps of whole seconds are exact to the millisecond.
    names_are_raw: bool = False  # Each is a line or a URL, in which the name is yet to be found.
    untimed: str | None = None  # It shows no times taken, and this says how to get them.
    appends_runs: bool = False
    ceiling: Ceiling | None = None  # The reader itself has taken the queueing out of the times.
    stand_ins: bool = False  # Its requests are drawn from totals, and already chosen by name.
    totals: Totals | None = None


@dataclass(frozen=True)
class Summary:
    """The chosen requests as logged, failed ones too. Percentiles are nearest-rank."""

    tasks: int
    failed: int
    duration_s: float
    median_ms: float | None  # None if no times were recorded.
    p99_ms: float | None

    @property
    def mean_rate(self) -> float | None:
        return round(self.tasks / self.duration_s, 6) if self.duration_s else None


@dataclass(frozen=True)
class Log:
    """The chosen requests, in the log's order, with starts counted from the earliest."""

    name: str
    reading: Reading
    start_s: Floats
    took_s: Floats
    sorted_start_s: Floats
    sorted_end_s: Floats
    sorted_took_s: Floats
    failed: Mask
    summary: Summary
    sample: Indices  # Some rows, drawn at random: all of them, unless the log is large.
    names: pl.Series  # Of those rows.
