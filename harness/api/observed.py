"""What a real system did, from a result folder or from logs and metrics, ready to be modelled."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np

from harness.analysis.agreement import Measured, Quantity
from harness.analysis.intervals import rank_interval, share_interval, t_interval
from harness.errors import InputError
from harness.results.model import Evidence, PoolResult, Row
from harness.spec.arrivals import Stage
from harness.spec.profile import Profile
from harness.spec.setup import Setup
from harness.spec.slo import latency_column
from harness.workload.draws import Floats

if TYPE_CHECKING:
    from harness.importers.observation import Observation

_FEWEST_BEYOND = 5  # A percentile with fewer tasks above it is not measured at all.
_FEWEST_FOR_SPREAD = 3


@dataclass(frozen=True)
class Observed:
    """One real setup at one load."""

    tasks: int
    figures: Sequence[Measured]
    traffic: dict[str, object]  # The fields of a profile that say how tasks came.
    start_s: Floats | None = None  # The very arrivals, where they are known.
    setup: Setup | None = None
    load: float = 1.0
    seed: int = 1
    runs: int = 1
    own_arrivals: dict[str, list[Stage]] = field(
        default_factory=dict
    )  # Of the kinds that have any.


def from_result(evidence: Evidence, percentiles: Sequence[float]) -> Iterator[Observed]:
    stored, runs = evidence.profile, iter(evidence.run_rows)
    keys = ("arrivals", "client", "outage", "shutdown", "drain")
    for result in evidence.pools:
        rows = [row for row in islice(runs, result.repeats) if not row.get("error")]
        if rows:
            yield Observed(
                tasks=round(sum(_column(rows, "offered"))),
                figures=[*_of_runs(rows, percentiles), *_peaks_of(evidence, result)],
                traffic={key: getattr(stored, key) for key in keys},
                setup=result.cell.setup,
                load=result.cell.load,
                seed=int(rows[0]["seed"] or 0),
                runs=len(rows),
                own_arrivals=own_arrivals(stored),
            )


def own_arrivals(profile: Profile) -> dict[str, list[Stage]]:
    return {kind.name: kind.arrivals for kind in profile.mix if kind.arrivals}


def _column(rows: Sequence[Row], name: str) -> list[float]:
    return [float(value) for row in rows if (value := row.get(name)) is not None]


def _of_runs(rows: Sequence[Row], percentiles: Sequence[float]) -> Iterator[Measured]:
    completed = sum(_column(rows, "completed"))
    columns = [(Quantity.LATENCY, latency_column(each), each) for each in percentiles]
    columns += [(Quantity.LOSS, "loss_rate", 0), (Quantity.THROUGHPUT, "throughput_per_s", 0)]
    for quantity, column, percentile in columns:
        if values := _column(rows, column):
            mean = fmean(values)
            low, high = t_interval(values) if len(values) >= _FEWEST_FOR_SPREAD else (mean, mean)
            if percentile and completed * (1 - percentile / 100) < _FEWEST_BEYOND:
                low, high = min(low, mean / 2), math.inf
            yield Measured(quantity, mean, max(low, 0), high, percentile)


def _peaks_of(evidence: Evidence, result: PoolResult) -> Iterator[Measured]:
    place = (result.name, result.engine, result.cell.load)
    rows = [r for r in evidence.pool_rows if (r["setup"], r["engine"], r["load"]) == place]
    scraped = result.engine == "service" or result.cell.setup.target is not None
    for row in rows:
        threads, queue = (
            next(iter(_column([row], each)), None) for each in ("peak_threads", "peak_queue")
        )
        yield from _peaks(str(row["name"]), threads, queue, scraped)


def _peaks(
    pool: str, threads: float | None, queue: float | None, scraped: bool
) -> Iterator[Measured]:
    """Earlier traffic may have started some of the threads, and scrapes miss a queue's peak."""
    if threads is not None:
        yield Measured(Quantity.THREADS, threads, 0 if scraped else threads, threads, pool=pool)
    if queue is not None:
        yield Measured(Quantity.QUEUE, queue, queue, math.inf if scraped else queue, pool=pool)


def from_observation(seen: "Observation", percentiles: Sequence[float]) -> Observed:
    """A server sees each retry as a request, so the model's clients send none of their own."""
    if not seen.tasks:
        raise InputError("no request was observed. Give a source that has some.")
    start_s = None if seen.start_s is None else seen.start_s - seen.start_s[0]
    if start_s is not None and start_s[-1] > 0:
        stages = [
            Stage.model_construct(rate=len(start_s) / start_s[-1], length_s=float(start_s[-1]))
        ]
        per_s = len(start_s) / seen.busy_s
    else:
        stages, start_s = [Stage.model_validate(each) for each in seen.arrivals], None
        per_s = _mean_rate(stages)
    loss = seen.failed / seen.tasks
    figures = [each for percentile in percentiles if (each := _latency(seen, percentile))]
    spread = share_interval(seen.failed, seen.tasks) if seen.failed else (0.0, 0.0)
    figures += [Measured(Quantity.LOSS, loss, *spread)]
    if served := per_s * (1 - loss):
        figures.append(Measured(Quantity.THROUGHPUT, served, served, served))
    for name, pool in seen.pools.items():
        figures += _peaks(name, pool.peak_threads, pool.peak_queue, scraped=True)
    traffic = {"arrivals": stages, "client": None, "outage": None, "shutdown": None}
    return Observed(seen.tasks, figures, dict(traffic), start_s)


def _mean_rate(stages: Sequence[Stage]) -> float:
    tasks = sum(
        each.burst or ((each.rate or 0) + each.closing_rate) / 2 * each.length_s for each in stages
    )
    length_s = sum(each.length_s for each in stages)
    return tasks / length_s if length_s else 0.0


def _latency(seen: "Observation", percentile: float) -> Measured | None:
    if (value_s := seen.latency_s(percentile)) is None or seen.times_s is None:
        return None
    low_s, high_s = seen.latency_bounds_s(percentile)
    if not seen.timer:
        lowest, highest = rank_interval(len(times_s := seen.times_s), percentile)
        low_s, high_s = np.r_[0, times_s, math.inf][[lowest, highest]]
    return Measured(Quantity.LATENCY, value_s * 1000, low_s * 1000, high_s * 1000, percentile)
