"""The figures of one run: the columns of the CSV files. docs/results.md defines each."""

import math
from collections.abc import Iterable, Mapping, Sequence

from harness.analysis.counts import LOSSES, Counts
from harness.analysis.run import Metrics
from harness.engines.codes import Outcome
from harness.engines.tasks import Totals
from harness.spec.setup import Setup
from harness.spec.slo import MIB, latency_column
from harness.workload.script import Script
from harness.workload.spans import Phase


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan


def arriving_s(script: Script, phases: Sequence[Phase]) -> float:
    """How long the stages of these phases last, in the stream where that is longest."""
    lengths_s = [0.0] * (script.spans[-1].stream + len(script.spans))
    for span in script.spans:
        lengths_s[span.stream] += span.stage.length_s * (span.phase in phases)
    return max(lengths_s)


def working_s(script: Script, phases: Sequence[Phase], counts: Counts) -> float:
    """The time spent on a backlog counts too, or a pool would seem to keep up with any load."""
    end_s = max(span.end_s for span in script.spans if span.phase in phases)
    return arriving_s(script, phases) + max(counts.last_end_s - end_s, 0.0)


def task_metrics(counts: Counts, judged: Sequence[float], seconds: float) -> Metrics:
    """What can be said of any set of tasks, such as one kind in a mix."""
    offered, completed = counts.offered, counts.latency.count
    metrics: Metrics = {"offered": offered, "completed": completed}
    metrics |= {name: int(counts.outcomes[Outcome[name.upper()]]) for name in LOSSES}
    metrics["caller_ran"] = counts.caller_ran
    metrics["loss_rate"] = ratio(offered - completed, offered)
    metrics["caller_ran_rate"] = ratio(counts.caller_ran, offered)
    metrics["throughput_per_s"] = ratio(counts.completed_by_all, seconds)
    for percentile in sorted({50, 95, 99, *judged}):
        metrics[latency_column(percentile)] = counts.latency.percentile_ms(percentile)
    metrics["wait_p99_ms"] = counts.wait.percentile_ms(99)
    return metrics


def run_metrics(
    script: Script, setup: Setup, totals: Totals, counts: Counts, seconds: float
) -> Metrics:
    """The rest of runs.csv."""
    varied = totals.pools[setup.varied] if totals.pools else None
    phases = (Phase.MEASURED, Phase.CONTINUED)
    metrics = {
        "rejection_rate": _rejection_rate(script, totals, counts),
        "offered_per_s": ratio(counts.offered_by_all, arriving_s(script, phases)),
        "peak_threads": varied.peak_threads if varied else math.nan,
        "peak_queue": varied.peak_queue if varied else math.nan,
        "peak_memory_mib": totals.peak_memory_bytes / MIB,
        "lag_p99_ms": totals.lag_p99_ms,
        "drained_after_s": max(counts.last_end_s - script.duration_s, 0.0),
    }
    if callers := totals.callers:
        metrics["peak_callers_blocked"] = callers.most_at_once
        metrics["peak_caller_blocked_ms"] = callers.longest_s * 1000
        metrics["caller_blocked_s"] = callers.held_s
    else:
        metrics |= dict.fromkeys(("caller_ran", "caller_ran_rate"), math.nan)
    if script.profile.uses_cpu and totals.pools:
        metrics["cpu_busy_rate"] = min(ratio(totals.cpu_s, setup.cores * seconds), 1.0)
    if script.profile.client:
        attempts = totals.attempts
        metrics["attempts"] = attempts.submitted
        metrics["goodput_per_s"] = ratio(counts.completed_by_all, seconds)
        metrics["wasted_attempts"] = max(attempts.completed - counts.latency.count, 0)
        metrics["wasted_work_rate"] = round(
            max(1 - ratio(attempts.useful_s, attempts.held_s), 0), 9
        )
    return metrics | totals.extras


def _rejection_rate(script: Script, totals: Totals, counts: Counts) -> float:
    seen = totals.pools or (totals.attempts,)
    fired, submitted = sum(each.rejected for each in seen), sum(each.submitted for each in seen)
    if math.isfinite(script.shutdown_s):
        # Tasks due after the process has gone are refused without the engine playing them.
        refused = counts.outcomes[[Outcome.ABORTED, Outcome.DISCARDED]].sum()
        unplayed = max(int(refused) - totals.attempts.rejected, 0)
        fired, submitted = fired + unplayed, submitted + unplayed
    return ratio(fired, submitted)


def pool_metrics(setup: Setup, totals: Totals, seconds: float) -> dict[str, Metrics]:
    return {
        name: {
            "submitted": pool.submitted,
            "rejected": pool.rejected,
            "rejection_rate": ratio(pool.rejected, pool.submitted),
            "rejected_while_idle": pool.rejected_while_idle,
            "busy_threads": ratio(pool.busy_s, seconds),
            "busy_rate": _busy_rate(pool.busy_s, spec.most_threads, seconds),
            "held_mean_ms": ratio(pool.busy_s, pool.started) * 1000,
            "wait_mean_ms": ratio(pool.waited_s, pool.started) * 1000,
            "peak_wait_ms": pool.longest_wait_s * 1000,
            "peak_threads": pool.peak_threads,
            "peak_queue": pool.peak_queue,
        }
        for (name, spec), pool in zip(setup.pools, totals.pools, strict=False)
    }


def resource_metrics(setup: Setup, totals: Totals, seconds: float) -> dict[str, Metrics]:
    return {
        name: {
            "requests": resource.requests,
            "timeouts": resource.timeouts,
            "busy_units": ratio(resource.held_s, seconds),
            "busy_rate": _busy_rate(resource.held_s, size, seconds),
            "wait_mean_ms": ratio(resource.waited_s, resource.requests) * 1000,
            "peak_wait_ms": resource.longest_wait_s * 1000,
        }
        for (name, size), resource in zip(setup.resources, totals.resources, strict=False)
    }


def _busy_rate(held_s: float, units: float, seconds: float) -> float:
    return min(ratio(held_s, units * seconds), 1.0) if math.isfinite(units) else math.nan


def combine(repeats: Iterable[Mapping[str, float]]) -> Metrics:
    """Means, or maxima for peaks, over the repeats that measured each figure."""
    columns: dict[str, list[float]] = {}
    for metrics in repeats:
        for column, value in metrics.items():
            columns.setdefault(column, []).extend([] if math.isnan(value) else [value])
    return {
        column: max(values, default=math.nan)
        if column.startswith("peak_") or not values
        else math.fsum(values) / len(values)
        for column, values in columns.items()
    }


def combine_each(repeats: Sequence[Mapping[str, Metrics]]) -> dict[str, Metrics]:
    """`combine` for each kind, pool or resource."""
    names = dict.fromkeys(name for each in repeats for name in each)
    return {name: combine(each.get(name, {}) for each in repeats) for name in names}
