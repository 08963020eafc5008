"""Judges each figure of a setup in a new result against the same figure in an old one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Literal

from harness.comparison.differences import (
    Difference,
    log_percentile_variance,
    paired_difference,
    share_variance,
    unpaired_difference,
)
from harness.comparison.metrics import NEARLY_ZERO, Metric, Tolerance
from harness.comparison.sides import Side

Status = Literal["worse", "unclear", "same", "better"]
Remark = Literal[
    "crosses",  # It was within its limit, and is not.
    "one-repeat",
    "noisy",
    "trivial",
    "old-bound",  # Tasks were left unfinished on that side.
    "new-bound",
    "more-lost",
    "fewer-lost",
    "lag",
]

# The chance that noise passes for a change, shared among all the figures that differ. On the same
# seeds noise is the machine's alone, and seldom reaches the tolerance. On other seeds it often
# does, so there the test has to keep false alarms out by itself.
_PAIRED_CHANCE, _UNPAIRED_CHANCE = 0.05, 0.002
_MINOR_WEIGHT = 0.2  # Of that chance, for a figure that is only watched.
_DOUBT_CHANCE = 0.05
# "No regression" has to rule out a change of this size, or of twice the tolerance if that is more.
_RULED_OUT_RATIO, _RULED_OUT_SHARE = 0.25, 0.02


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
    remark: Remark | None = None


@dataclass(frozen=True)
class Contrast:
    """One figure on both sides, before it is judged."""

    metric: Metric
    old: Side
    new: Side

    @cached_property
    def _values(self) -> tuple[list[float], list[float], bool]:
        old, new = (side.values(self.metric.column) for side in (self.old, self.new))
        shared = [key for key in old if key in new]
        if len(shared) > 1:
            return [old[key] for key in shared], [new[key] for key in shared], True
        return list(old.values()), list(new.values()), False

    @property
    def comparable(self) -> bool:
        # Each engine has its own idea of memory: a heap, a process or an estimate.
        if self.metric.clause.key == "memory" and self.old.row.engine != self.new.row.engine:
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
            return Change(metric, *means, step, math.nan, math.nan, paired, "unclear", "one-repeat")
        scaled = [metric.scaled(value) for value in old], [metric.scaled(value) for value in new]
        if paired:
            difference = paired_difference(*scaled)
        else:
            difference = unpaired_difference(*scaled, self._least_variance())
        judged: tuple[Status, Remark | None] = "same", None
        if self.weight:
            chance = (_PAIRED_CHANCE if paired else _UNPAIRED_CHANCE) * self.weight / all_weight
            judged = self._qualified(self._status(difference, tolerance, chance), tolerance)
        reach = difference.reach(0.025)
        change, low, high = (metric.unscaled(difference.mean + by) for by in (0, -reach, reach))
        return Change(metric, *means, change, low, high, paired, *judged)

    @cached_property
    def _crosses(self) -> bool:
        """Whether it goes over the new limit. No tolerance covers that."""
        check, (old, new) = self.new.check(self.metric.clause), map(fmean, self._values[:2])
        if check is None or abs(new - old) <= self.metric.trivial:
            return False
        return check.over_limit and not check.clause.is_broken_by(old)

    def _least_variance(self) -> float:
        metric, sides = self.metric, (self.old, self.new)
        clause, offered, completed = metric.clause, *map(metric.column_of, ("offered", "completed"))
        if clause.kind == "share":
            return fmean(share_variance(s.mean(metric.column), s.mean(offered)) for s in sides)
        if clause.kind == "rate":  # As for a Poisson count.
            return fmean(1 / max(side.mean(completed), 1) for side in sides)
        if clause.kind == "peak":
            return 0.0
        return fmean(
            log_percentile_variance(side.row.curve_ms, clause.percentile, side.mean(completed))
            for side in sides
        )

    def _status(self, difference: Difference, tolerance: Tolerance, chance: float) -> Status:
        metric, step = self.metric, difference.mean * self.metric.worse
        allowed = tolerance.share if metric.is_share else tolerance.ratio
        is_sure = abs(step) > difference.reach(chance)
        if self._crosses:
            return "worse" if is_sure and step > 0 else "unclear"
        if is_sure and self._exceeds(abs(step), allowed):
            return "worse" if step > 0 else "better"
        doubt = difference.reach(_DOUBT_CHANCE)
        ruled_out = max(2 * allowed, _RULED_OUT_SHARE if metric.is_share else _RULED_OUT_RATIO)
        suspect = step > doubt and self._exceeds(step, allowed)
        return "unclear" if suspect or self._exceeds(step + doubt, ruled_out) else "same"

    def _exceeds(self, step: float, allowed: float) -> bool:
        """Whether a step of this size for the worse is beyond what is allowed."""
        metric = self.metric
        change = metric.unscaled(step * metric.worse) * metric.worse
        base = max(min(map(fmean, self._values[:2])), NEARLY_ZERO)
        return change > allowed and (metric.is_share or change * base > metric.trivial)

    def _qualified(self, status: Status, tolerance: Tolerance) -> tuple[Status, Remark | None]:
        """Takes back what the latencies seem to show, where they cannot show it."""
        metric, (before, after) = self.metric, map(fmean, self._values[:2])
        remark: Remark | None = "noisy" if status == "unclear" else None
        if status == "same" and tolerance.ratio * before < after - before <= metric.trivial:
            remark = "trivial"
        if status == "worse" and self._crosses:
            remark = "crosses"
        if metric.clause.kind != "percentile":
            return status, remark
        old, new, loss = self.old, self.new, metric.column_of("loss_rate")
        more_loss = new.mean(loss) - old.mean(loss)
        if status != "worse":
            if new.row.lower_bounds:
                return "unclear", "new-bound"
            if status == "better" and more_loss > tolerance.share:
                return "same", "more-lost"
            return status, remark
        if old.row.lower_bounds:
            return "unclear", "old-bound"
        more_lag_ms = new.mean("lag_p99_ms") - old.mean("lag_p99_ms")
        if more_lag_ms > 0 and after - more_lag_ms <= before * (1 + tolerance.ratio * (not remark)):
            return "unclear", "lag"
        return status, remark or ("fewer-lost" if more_loss < -tolerance.share else None)


def judge_changes(
    groups: Sequence[Sequence[Contrast]], tolerance: Tolerance
) -> Iterator[tuple[Change, ...]]:
    """All at once, since the more figures differ, the more of them will do so by chance."""
    groups = [[each for each in group if each.comparable] for group in groups]
    all_weight = max(1.0, sum(each.weight for group in groups for each in group))
    for group in groups:
        yield tuple(each.judge(tolerance, all_weight) for each in group)
