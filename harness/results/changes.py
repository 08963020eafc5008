"""Judges each figure of a pool in a new result against the same figure in an old one."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Literal

from harness.results.differences import (
    Difference,
    log_percentile_variance,
    paired_difference,
    share_variance,
    unpaired_difference,
)
from harness.results.model import PoolResult, Row
from harness.spec.slo import Clause, latency_column

Status = Literal["worse", "unclear", "same", "better"]

# The chance that noise passes for a change, shared among all the figures that differ. On the same
# seeds noise is the machine's alone, and seldom reaches the tolerance. On other seeds it often
# does, so there the test has to keep false alarms out by itself.
_PAIRED_CHANCE, _UNPAIRED_CHANCE = 0.05, 0.002
_MINOR_WEIGHT = 0.2  # Of that chance, for a figure that is only watched.
_DOUBT_CHANCE = 0.05
# "No regression" has to rule out a change of this size, or of twice the tolerance if that is more.
_RULED_OUT_RATIO, _RULED_OUT_SHARE = 0.25, 0.02
_TRIVIAL_MS, _TRIVIAL_MIB = 1.0, 16.0
_NEARLY_ZERO = 0.1  # Stands in for a smaller time or size, since zero has no ratio.


@dataclass(frozen=True)
class Tolerance:
    ratio: float = 0.10  # Of the old value, for times and memory.
    share: float = 0.005  # Of all tasks, for loss and caller_ran.


@dataclass(frozen=True)
class Metric:
    """A figure to compare. Higher is worse. Shares change by points, and the rest by a ratio."""

    clause: Clause  # Its limit plays no part.
    major: bool  # A minor one can regress, but its noise does not stand in the way of a verdict.

    @property
    def is_share(self) -> bool:
        return self.clause.kind == "share"

    @property
    def trivial(self) -> float:
        """A change no larger than this never counts, whatever its ratio."""
        if self.is_share:
            return 0.0
        return _TRIVIAL_MIB if self.clause.key == "memory" else _TRIVIAL_MS

    def scaled(self, value: float) -> float:
        return value if self.is_share else math.log(max(value, _NEARLY_ZERO))

    def unscaled(self, step: float) -> float:
        return step if self.is_share else math.expm1(min(step, 100))


def metrics_for(slo: Iterable[Clause]) -> list[Metric]:
    """The SLO's figures and p99 decide. The median, p95 and memory are watched too."""
    usual = [
        *(Clause(f"p{rank}", latency_column(rank), 0, "percentile", rank) for rank in (50, 95, 99)),
        Clause("memory", "peak_memory_mib", 0, "peak"),
    ]
    metrics = {each.key: Metric(each, each.key == "p99") for each in usual}
    metrics |= {each.key: Metric(each, True) for each in slo if not each.of and each.kind != "rate"}
    order = ("percentile", "share", "peak")
    return sorted(
        metrics.values(), key=lambda each: (order.index(each.clause.kind), each.clause.percentile)
    )


@dataclass(frozen=True)
class Side:
    """One pool in one of the two results."""

    pool: PoolResult
    runs: Sequence[Row]
    streams: int  # See `Manifest`.

    def values(self, column: str) -> dict[object, float]:
        """By seed and repeat, for the runs that measured it."""
        return {
            (self.streams, run["seed"], run["repeat"]): value
            for run in self.runs
            if isinstance(value := run.get(column), int | float) and math.isfinite(value)
        }

    def mean(self, column: str) -> float:
        return fmean(self.values(column).values() or [0.0])


@dataclass(frozen=True)
class Change:
    metric: Metric
    old: float  # The means over the repeats that were compared.
    new: float
    # A ratio less one, or a difference of shares; with its 95% interval. NaN if it is unknown.
    change: float
    low: float
    high: float
    paired: bool
    status: Status
    remark: str = ""


@dataclass(frozen=True)
class Contrast:
    """One figure on both sides, before it is judged."""

    metric: Metric
    old: Side
    new: Side

    @cached_property
    def _values(self) -> tuple[list[float], list[float], bool]:
        old, new = (side.values(self.metric.clause.column) for side in (self.old, self.new))
        shared = [key for key in old if key in new]
        if len(shared) > 1:
            return [old[key] for key in shared], [new[key] for key in shared], True
        return list(old.values()), list(new.values()), False

    @property
    def comparable(self) -> bool:
        # Each engine has its own idea of memory: a heap, a process or an estimate.
        if self.metric.clause.key == "memory" and self.old.pool.engine != self.new.pool.engine:
            return False
        return all(self._values[:2])

    @cached_property
    def weight(self) -> float:
        """Its claim on the chance of a false alarm. A figure that never moves cannot raise one."""
        old, new = ([self.metric.scaled(value) for value in side] for side in self._values[:2])
        return 0.0 if old == new else 1.0 if self.metric.major else _MINOR_WEIGHT

    def judge(self, tolerance: Tolerance, all_weight: float) -> Change:
        metric, (old, new, paired) = self.metric, self._values
        means = fmean(old), fmean(new)
        if min(len(old), len(new)) < 2:
            step = metric.unscaled(metric.scaled(means[1]) - metric.scaled(means[0]))
            return Change(metric, *means, step, math.nan, math.nan, paired, "unclear", "one repeat")
        scaled = [metric.scaled(value) for value in old], [metric.scaled(value) for value in new]
        if paired:
            difference = paired_difference(*scaled)
        else:
            difference = unpaired_difference(*scaled, self._least_variance())
        judged: tuple[Status, str] = "same", ""
        if self.weight:
            chance = (_PAIRED_CHANCE if paired else _UNPAIRED_CHANCE) * self.weight / all_weight
            judged = self._qualified(self._status(difference, tolerance, chance), tolerance)
        reach = difference.reach(0.025)
        change, low, high = (metric.unscaled(difference.mean + by) for by in (0, -reach, reach))
        return Change(metric, *means, change, low, high, paired, *judged)

    def _least_variance(self) -> float:
        clause, sides = self.metric.clause, (self.old, self.new)
        if clause.kind == "share":
            return fmean(share_variance(s.mean(clause.column), s.mean("offered")) for s in sides)
        if clause.kind == "peak":
            return 0.0
        return fmean(
            log_percentile_variance(side.pool.curve_ms, clause.percentile, side.mean("completed"))
            for side in sides
        )

    def _status(self, difference: Difference, tolerance: Tolerance, chance: float) -> Status:
        metric, step = self.metric, difference.mean
        allowed = tolerance.share if metric.is_share else tolerance.ratio
        if abs(step) > difference.reach(chance) and self._exceeds(abs(step), allowed):
            return "worse" if step > 0 else "better"
        doubt = difference.reach(_DOUBT_CHANCE)
        ruled_out = max(2 * allowed, _RULED_OUT_SHARE if metric.is_share else _RULED_OUT_RATIO)
        suspect = step > doubt and self._exceeds(step, allowed)
        return "unclear" if suspect or self._exceeds(step + doubt, ruled_out) else "same"

    def _exceeds(self, step: float, allowed: float) -> bool:
        metric, change = self.metric, self.metric.unscaled(step)
        base = max(min(map(fmean, self._values[:2])), _NEARLY_ZERO)
        return change > allowed and (metric.is_share or change * base > metric.trivial)

    def _qualified(self, status: Status, tolerance: Tolerance) -> tuple[Status, str]:
        """Takes back what the latencies seem to show, where they cannot show it."""
        remark = "needs more repeats" if status == "unclear" else ""
        before, after = map(fmean, self._values[:2])
        if status == "same" and tolerance.ratio * before < after - before <= self.metric.trivial:
            remark = f"a change of under {self.metric.clause.show(self.metric.trivial)}"
        if self.metric.clause.kind != "percentile":
            return status, remark
        old, new = self.old, self.new
        more_loss = new.mean("loss_rate") - old.mean("loss_rate")
        if status != "worse":
            if new.pool.lower_bounds:
                return "unclear", "the new figure is only a lower bound"
            if status == "better" and more_loss > tolerance.share:
                return "same", "faster, but more tasks were lost"
            return status, remark
        if old.pool.lower_bounds:
            return "unclear", "the old figure is only a lower bound"
        more_lag_ms = new.mean("lag_p99_ms") - old.mean("lag_p99_ms")
        if more_lag_ms > 0 and after - more_lag_ms <= before * (1 + tolerance.ratio):
            return "unclear", "the harness's own lag could explain it"
        return status, "slower, but fewer tasks were lost" if more_loss < -tolerance.share else ""


def judge_changes(
    groups: Sequence[Sequence[Contrast]], tolerance: Tolerance
) -> Iterator[tuple[Change, ...]]:
    """All at once, since the more figures differ, the more of them will do so by chance."""
    groups = [[each for each in group if each.comparable] for group in groups]
    all_weight = max(1.0, sum(each.weight for group in groups for each in group))
    for group in groups:
        yield tuple(each.judge(tolerance, all_weight) for each in group)
