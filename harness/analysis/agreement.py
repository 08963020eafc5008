"""Holds the model's figures against those of a real system, in both directions."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import fmean
from typing import Literal

from harness.analysis.intervals import t_interval

Agreement = Literal["agrees", "disagrees", "inconclusive"]
_WORST_FIRST: tuple[Agreement, ...] = ("disagrees", "inconclusive", "agrees")
_ALIKE = 1.25  # Errors at two percentiles that differ by less than this factor have one cause.


class Quantity(StrEnum):
    LATENCY = "latency"
    LOSS = "loss"
    THROUGHPUT = "throughput"
    THREADS = "threads"
    QUEUE = "queue"


# A smaller difference than this is agreement, however large a share of the figure it is.
_NEGLIGIBLE = {
    Quantity.LATENCY: 1.0,
    Quantity.LOSS: 0.005,
    Quantity.THROUGHPUT: 0.0,
    Quantity.THREADS: 2.0,
    Quantity.QUEUE: 5.0,
}


@dataclass(frozen=True)
class Measured:
    """One figure of the real system. Latency is in ms."""

    quantity: Quantity
    value: float
    low: float  # Its own data say that it lies from here to `high`.
    high: float
    percentile: float = 0.0
    pool: str = ""

    @property
    def is_peak(self) -> bool:
        """Peaks vary too much to have to be settled. They count only where they clearly differ."""
        return self.quantity in (Quantity.THREADS, Quantity.QUEUE)


@dataclass(frozen=True)
class Figure:
    measured: Measured
    model: float
    chance: float  # How far apart the two could be if the model were right, 19 times in 20.
    tolerance: float

    @property
    def gap(self) -> float:
        return self.model - self.measured.value

    @property
    def verdict(self) -> Agreement:
        seen = self.measured
        if math.isnan(self.gap):
            return "inconclusive"
        low, high = (
            min(seen.low, seen.value - self.chance),
            max(seen.high, seen.value + self.chance),
        )
        if not low - self.tolerance <= self.model <= high + self.tolerance:
            return "disagrees"
        # With too little data, to be close is luck.
        is_sharp = seen.is_peak or (high - low) / 2 <= self.tolerance
        return "agrees" if is_sharp and abs(self.gap) <= self.tolerance else "inconclusive"


def hold_against(
    measured: Measured, modelled: Sequence[float], runs: int, within: float, loss_limit: float
) -> Figure:
    """`modelled` has the figure of each simulated run, and `measured` is the mean of `runs`."""
    values = [value for value in modelled if not math.isnan(value)]
    model = fmean(values) if values else math.nan
    chance = 0.0
    if len(values) > 1:
        chance = (t_interval(values).high - model) * math.sqrt(1 + len(values) / runs)
    if measured.quantity == Quantity.LATENCY and model > measured.value:
        chance *= measured.value / model  # Or a model that is far too slow would excuse itself.
    negligible = _NEGLIGIBLE[measured.quantity]
    if measured.quantity == Quantity.LOSS:
        negligible = min(negligible, max(loss_limit, negligible / 5))
    return Figure(measured, model, chance, max(within * measured.value, negligible))


def worst(verdicts: Iterable[Agreement]) -> Agreement:
    return min(verdicts, key=_WORST_FIRST.index)


def verdict_of(figures: Sequence[Figure]) -> Agreement:
    verdicts = [f.verdict for f in figures if not f.measured.is_peak or f.verdict == "disagrees"]
    has_times = any(each.measured.quantity == Quantity.LATENCY for each in figures)
    return worst([*verdicts, "agrees" if has_times else "inconclusive"])


class Suspect(StrEnum):
    """What the pattern of the errors points to."""

    MISSING_STEP = "missing-step"  # Its size is in ms.
    SCALED_TIMES = "scaled-times"  # Its size is the factor that would mend them.
    MISSING_LIMIT = "missing-limit"
    FALSE_QUEUE = "false-queue"
    LONG_TAIL = "long-tail"
    OTHER_SHAPE = "other-shape"
    MISSING_LOSS = "missing-loss"
    FALSE_LOSS = "false-loss"
    OTHER_POOL = "other-pool"


@dataclass(frozen=True)
class Lead:
    suspect: Suspect
    size: float = math.nan
    place: str = ""  # A pool or a resource.


def leads_of(figures: Sequence[Figure], queues_at: str | None) -> Iterator[Lead]:
    """`queues_at` is where the model's tasks wait longest, if they wait at all."""
    times = [
        each
        for each in figures
        if each.measured.quantity == Quantity.LATENCY and each.model > 0 < each.measured.value
    ]
    if wrong := [each for each in times if each.verdict == "disagrees"]:
        yield _latency_lead(times, wrong, queues_at)
    for each in (each for each in figures if each.verdict == "disagrees"):
        if each.measured.quantity == Quantity.LOSS:
            yield Lead(Suspect.FALSE_LOSS if each.gap > 0 else Suspect.MISSING_LOSS)
        elif each.measured.quantity == Quantity.THREADS and not wrong:
            yield Lead(Suspect.OTHER_POOL, place=each.measured.pool)


def _latency_lead(times: Sequence[Figure], wrong: Sequence[Figure], queues_at: str | None) -> Lead:
    median, tail = times[0], times[-1]
    factors = [each.measured.value / each.model for each in (median, tail)]
    too_slow = all(each.gap > 0 for each in wrong)
    if too_slow and queues_at is not None:
        return Lead(Suspect.FALSE_QUEUE, place=queues_at)
    if median.verdict == "disagrees" and max(factors) / min(factors) < _ALIKE:
        return Lead(Suspect.SCALED_TIMES, factors[0])
    if too_slow:
        return Lead(Suspect.LONG_TAIL if factors[1] < factors[0] else Suspect.OTHER_SHAPE)
    if any(each.gap > 0 for each in wrong):
        return Lead(Suspect.OTHER_SHAPE)
    is_even = all(-each.gap < -median.gap * _ALIKE + each.chance for each in times)
    if median.verdict == "disagrees" and is_even:
        return Lead(Suspect.MISSING_STEP, -median.gap)
    return Lead(Suspect.MISSING_LIMIT)


@dataclass(frozen=True)
class Case:
    """One real setup at one load, beside its model."""

    name: str
    tasks: int
    figures: tuple[Figure, ...]
    leads: tuple[Lead, ...]

    @property
    def verdict(self) -> Agreement:
        return verdict_of(self.figures)
