"""Holds a clause of the SLO against the repeats of one setup."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from harness.analysis.intervals import Interval, percentile_interval, share_interval, t_interval
from harness.analysis.samples import Sample
from harness.analysis.windows import Window
from harness.engines.tasks import Noise
from harness.spec.slo import Clause

Status = Literal["met", "missed", "open"]
_Estimate = tuple[float, Interval, int]


@dataclass(frozen=True)
class Check:
    clause: Clause
    value: float  # The mean over the repeats, or their highest for a peak. NaN if unmeasured.
    low: float
    high: float
    status: Status
    tasks: int  # How many it rests on.
    window: Window = Window()
    noise_decides: bool = False  # It would be missed, but for what the harness may have caused.
    since_s: float = math.nan  # In a long run: when the limit was first broken, if it was.

    @property
    def over_limit(self) -> bool:
        return self.clause.is_broken_by(self.value)

    @property
    def strain(self) -> float:
        """The share of its limit that it uses. Above 1 it is over."""
        if self.clause.kind == "rate":
            return self.clause.limit / max(self.value, 1e-9)
        if not self.value > 0:
            return 0.0
        return self.value / self.clause.limit if self.clause.limit else 1 + 100 * self.value


def allowed_share(clause: Clause) -> float:
    """Of the tasks that a percentile or a share covers, how many may count against it."""
    return 1 - clause.percentile / 100 if clause.percentile else clause.limit


def check_tasks(clause: Clause, samples: Sequence[Sample], noises: Sequence[Noise] = ()) -> Check:
    """For any clause but a peak. The samples are of one window."""
    estimate = {"percentile": _percentile, "share": _share, "rate": _rate}[clause.kind]
    value, interval, tasks = estimate(clause, samples, [Noise()] * len(samples))
    status = _status(clause, interval)
    if clause.kind != "rate" and not allowed_share(clause):
        # No number of tasks can bound a share by zero, so here the count decides.
        status = "missed" if clause.is_broken_by(value) else "met" if tasks else "open"
    noise_decides = (
        status == "missed"
        and any(noise != Noise() for noise in noises)
        and _status(clause, estimate(clause, samples, noises)[1]) != "missed"
    )
    status = "open" if noise_decides else status
    return Check(clause, value, *interval, status, tasks, samples[0].window, noise_decides)


def check_peak(
    clause: Clause, peaks: Sequence[float], noises: Sequence[Noise], tasks: int, window: Window
) -> Check:
    """The interval reaches up to the highest peak seen, since that alone would break the limit."""
    interval = _over_repeats(peaks, Interval(max(peaks), max(peaks)))
    status = _status(clause, interval)
    noise_decides = status == "missed" and any(noise.flattering for noise in noises)
    status = "open" if noise_decides else status
    return Check(clause, max(peaks), *interval, status, tasks, window, noise_decides)


def over_in_all_tasks(clause: Clause, samples: Sequence[Sample]) -> bool:
    """Whether the exact interval alone is beyond the limit, however much the repeats differ."""
    if clause.kind == "percentile":
        return percentile_interval(samples, min(clause.percentile, 99.9999)).low > clause.limit
    hits = sum(sample.count(clause.key) for sample in samples)
    return share_interval(hits, sum(sample.offered for sample in samples)).low > clause.limit


def _status(clause: Clause, interval: Interval) -> Status:
    best, worst = reversed(interval) if clause.kind == "rate" else interval
    return (
        "missed" if clause.is_broken_by(best) else "open" if clause.is_broken_by(worst) else "met"
    )


def _percentile(clause: Clause, samples: Sequence[Sample], discounts: Sequence[Noise]) -> _Estimate:
    tasks = sum(sample.completed for sample in samples)
    values = [
        sample.percentile_ms(clause.percentile) - discount.latency_ms
        for sample, discount in zip(samples, discounts, strict=True)
        if sample.completed
    ]
    if not values:
        return math.nan, Interval(0.0, math.inf), 0
    if clause.percentile == 100:
        return max(values), Interval(max(values), max(values)), tasks
    low, high = percentile_interval(samples, clause.percentile)
    low -= fmean(discount.latency_ms for discount in discounts)
    return fmean(values), _over_repeats(values, Interval(low, high)), tasks


def _share(clause: Clause, samples: Sequence[Sample], discounts: Sequence[Noise]) -> _Estimate:
    tasks = sum(sample.offered for sample in samples)
    counts = [
        max(sample.count(clause.key) - int(discount.tasks), 0)
        for sample, discount in zip(samples, discounts, strict=True)
    ]
    values = [
        count / each.offered for count, each in zip(counts, samples, strict=True) if each.offered
    ]
    exact = share_interval(sum(counts), tasks)
    low, high = _over_repeats(values, exact)
    if clause.limit == 0 and any(discount.tasks for discount in discounts):
        low = exact.low  # Above zero as long as one task is left that noise cannot explain.
    return fmean(values) if values else math.nan, Interval(low, min(high, 1.0)), tasks


def _rate(clause: Clause, samples: Sequence[Sample], discounts: Sequence[Noise]) -> _Estimate:
    tasks = sum(sample.completed for sample in samples)
    values = [
        (0.0 if math.isnan(sample.per_s) else sample.per_s)
        * (1 + discount.tasks / max(sample.completed, 1))
        for sample, discount in zip(samples, discounts, strict=True)
    ]
    # One run has no spread to show, so its count is taken to vary as a Poisson count does.
    mean, reach = fmean(values), 0.0 if len(values) > 1 else 2 / math.sqrt(max(tasks, 1))
    return mean, _over_repeats(values, Interval(mean * (1 - reach), mean * (1 + reach))), tasks


def _over_repeats(values: Sequence[float], exact: Interval) -> Interval:
    """The wider of the t-interval and the exact one, at each end."""
    low, high = exact.widened_to(t_interval(values)) if len(values) > 1 else exact
    return Interval(max(low, 0.0), high)
