"""Time series, and what they add up to: a rate over time, or totals over their whole span."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from harness.errors import InputError, quote
from harness.importers.samples import Floats

Labels = Mapping[str, str]

AVERAGED_GAUGES = ("executor_active_threads", "process_cpu_usage")  # Of others, the peak counts.
_LONGEST_GAP_FILLED = 10  # Samples. An instance that is gone for longer has stopped.
_MOST_STEPS = 5_000_000
_HIGHEST_RATE = 1e7


def is_counter(name: str) -> bool:
    return name.endswith(("_count", "_sum", "_bucket", "_total")) and name != "system_cpu_count"


@dataclass(frozen=True)
class Series:
    """Samples in order of time, with none missing a value."""

    name: str
    labels: Labels
    at_s: Floats
    values: Floats

    @property
    def is_counter(self) -> bool:
        return is_counter(self.name)

    def counted(self) -> Floats:
        """How far a counter has risen since its first sample. A fall is a restart from zero."""
        rises = np.diff(self.values, prepend=self.values[0])
        return np.cumsum(np.where(rises < 0, self.values, rises))


@dataclass(frozen=True)
class Total:
    """A counter's rise, or a gauge's level, over a span of time."""

    name: str
    labels: Labels
    value: float


@dataclass(frozen=True)
class Rates:
    """Requests per second between each edge and the next."""

    edges_s: Floats
    per_s: Floats

    @property
    def tasks(self) -> float:
        return float(self.per_s @ np.diff(self.edges_s))

    def part(self, first: int, end: int) -> "Rates":
        return Rates(self.edges_s[first : end + 1], self.per_s[first:end])


def ordered(name: str, labels: Labels, at_s: Floats, values: Floats) -> Series:
    known = np.flatnonzero(np.isfinite(at_s) & np.isfinite(values))
    order = known[np.argsort(at_s[known], kind="stable")]
    return Series(name, labels, at_s[order], values[order])


def totals(series: Iterable[Series]) -> list[Total]:
    found, queued = [], {}
    for each in sorted(series, key=lambda each: each.name != "executor_queued_tasks"):
        name, values, key = each.name, each.values, frozenset(each.labels.items())
        if name == "executor_queued_tasks":
            queued[key] = each
        elif name == "executor_queue_remaining_tasks" and key in queued:
            name = "executor_queue_capacity"
            values = values + np.interp(each.at_s, queued[key].at_s, queued[key].values)
        level = values.mean() if name in AVERAGED_GAUGES else values.max()
        found.append(
            Total(name, each.labels, float(each.counted()[-1] if each.is_counter else level))
        )
    return found


def summed(source: object, series: Sequence[Series], step_s: float | None = None) -> Rates:
    """The rate of all these counters, or of all these rates. A rate is stamped at its end."""
    gaps_s = [gaps for each in series if (gaps := np.diff(np.unique(each.at_s))).size]
    if not (gaps_s or step_s):
        raise InputError(f"{source} has only one moment in time. Export a range of time.")
    step_s = step_s or min(float(np.sort(gaps)[(gaps.size - 1) // 2]) for gaps in gaps_s)
    first_s = min(each.at_s[0] - step_s * (not each.is_counter) for each in series)
    last_s = max(each.at_s[-1] for each in series)
    if not (last_s - first_s) / step_s <= _MOST_STEPS:
        raise InputError(
            f"{source} spans more than {_MOST_STEPS:,} steps of {step_s:g} s. Look for a stray "
            "time stamp, or export a shorter range."
        )
    edges_s = np.linspace(first_s, last_s, 1 + max(1, round((last_s - first_s) / step_s)))
    per_s = np.zeros(edges_s.size - 1)
    for each in series:
        if each.is_counter:
            per_s += np.diff(np.interp(edges_s, each.at_s, each.counted())) / np.diff(edges_s)
        else:
            per_s += _with_gaps_filled(each, edges_s)
    if not per_s.max() <= _HIGHEST_RATE:
        raise InputError(
            f"{source} reaches {per_s.max():.3g} requests a second. Check that it holds a rate() "
            "of requests, and look for a stray value."
        )
    return Rates(edges_s, per_s)


def _with_gaps_filled(series: Series, edges_s: Floats) -> Floats:
    """A missing sample is taken to be the higher of its neighbours, and never zero."""
    per_s = np.zeros(edges_s.size - 1)
    steps = np.rint((series.at_s - edges_s[1]) / (edges_s[1] - edges_s[0])).astype(np.intp)
    steps = steps.clip(0, per_s.size - 1)
    np.maximum.at(per_s, steps, series.values)  # Local time repeats an hour each autumn.
    missing = np.diff(steps) - 1
    for gap in np.flatnonzero((missing > 0) & (missing <= _LONGEST_GAP_FILLED)).tolist():
        per_s[steps[gap] + 1 : steps[gap + 1]] = max(series.values[gap : gap + 2])
    return per_s


def wanted_labels(options: Sequence[str]) -> dict[str, str]:
    pairs = [option.partition("=") for option in options]
    for option, (key, equals, _) in zip(options, pairs, strict=True):
        if not (equals and key.strip().isidentifier() and key.isascii()):
            raise InputError(f"--label is {quote(option)}. Write it like job=shop.")
    return {key.strip(): value.strip().strip('"') for key, _, value in pairs}
