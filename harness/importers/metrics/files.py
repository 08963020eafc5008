"""Makes sense of saved series: raw metrics, or the rates and latencies of a dashboard."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from harness.errors import InputError, quote
from harness.importers import selection
from harness.importers.metrics import micrometer
from harness.importers.metrics.grafana import LATENCY, OTHER, RATE
from harness.importers.metrics.model import Metrics
from harness.importers.metrics.series import Series, summed, totals, wanted_labels
from harness.importers.metrics.timer import Timer, merged
from harness.importers.options import FitOptions
from harness.importers.samples import percentile

_RANK = r"(?i)\bp(\d\d)\.?(\d*)|\b(\d\d)\.?(\d*)(?:th|%)|(?:\(|\bq)0\.(\d\d?)(\d*)"


def interpret(name: str, kind: str, series: Sequence[Series], options: FitOptions) -> Metrics:
    labels = wanted_labels(options.labels).items()
    series = [each for each in series if each.values.size and labels <= each.labels.items()]
    if not series:
        advice = "Check --label." if labels else "Check the query and its range of time."
        raise InputError(f"{name} holds no series with values. {advice}")
    if negative := next((s for s in series if s.name == RATE and s.values.min() < 0), None):
        raise InputError(f"{name}: {_title(negative)} falls below zero. Export a rate().")
    if options.since or options.until:
        series = _in_window(name, series, options)
    metrics = Metrics(name, kind)
    if any(each.is_counter for each in series):
        _from_counters(metrics, series, options)
    else:
        _from_panels(metrics, series, options)
    return metrics


def _in_window(name: str, series: Sequence[Series], options: FitOptions) -> list[Series]:
    at_s = np.unique(np.concatenate([each.at_s for each in series]))
    first_s, last_s = at_s[selection.in_window(name, at_s, at_s[0], options)][[0, -1]]
    parts = ((each, (each.at_s >= first_s) & (each.at_s <= last_s)) for each in series)
    return [replace(s, at_s=s.at_s[keep], values=s.values[keep]) for s, keep in parts if keep.any()]


def _from_counters(metrics: Metrics, series: Sequence[Series], options: FitOptions) -> None:
    known = ((each.name, each.labels) for each in series)
    counter, names = micrometer.choose_requests(metrics.name, known, options.names)
    counts = [
        each
        for each in series
        if each.name == counter and micrometer.request_name(counter, each.labels) in names
    ]
    metrics.rates = rates = summed(metrics.name, counts)
    if not rates.tasks > 0:
        raise InputError(
            f"{metrics.name} counts no request to {', '.join(map(quote, names[:5]))} in the time "
            "that it covers. Take it while the service is in use."
        )
    failures = (each for each in counts if micrometer.has_failed(each.labels))
    metrics.failed = sum(float(each.counted()[-1]) for each in failures)
    # An instance that replaces another is no further replica.
    duration_s = float(rates.edges_s[-1] - rates.edges_s[0])
    lives_s: dict[str, float] = defaultdict(float)
    for each in counts:
        instance = micrometer.first_label(each.labels, ("instance", "pod"))
        lives_s[instance] = max(lives_s[instance], each.at_s[-1] - each.at_s[0])
    replicas = max(1, round(sum(lives_s.values()) / duration_s))
    service = micrometer.read_service(totals(series), counter, names, duration_s, replicas)
    if service.timers:
        metrics.service, metrics.timer = service, merged(service.timers)


def _title(series: Series) -> str:
    if micrometer.first_label(series.labels, micrometer.PATH_LABELS):
        return micrometer.request_name("", series.labels)
    return series.labels.get("title") or " ".join(series.labels.values()) or series.name


def _from_panels(metrics: Metrics, series: Sequence[Series], options: FitOptions) -> None:
    times = [each for each in series if each.name == LATENCY or "quantile" in each.labels]
    # A recording rule is called level:metric:rate5m. Other named series are gauges.
    rates = [
        s for s in series if re.search(f"^{RATE}$|:.*rate", s.name) and "quantile" not in s.labels
    ]
    if unused := len(series) - len(times) - len(rates):
        if not (times or rates):
            raise InputError(
                f"{metrics.name} holds neither a rate of requests nor their times. Export "
                "sum(rate(http_server_requests_seconds_count[1m])), with req/s as its unit."
            )
        kinds = "other units or text" if any(each.name == OTHER for each in series) else "gauges"
        metrics.notes.append(f"Series left out for having {kinds}: {unused}.")
    titles = [_title(each) for each in rates]
    if options.names and rates:
        if not (names := selection.matching(titles, options.names)):
            raise selection.unknown_names(metrics.name, options.names, pl.Series(titles))
        others = set(titles) - set(names)
    else:
        others = set(filter(micrometer.is_health_check, titles))
    rates, times = ([s for s in group if _title(s) not in others] for group in (rates, times))
    if buckets := [each for each in rates if "le" in each.labels]:
        metrics.timer = _bucket_timer(metrics, buckets)
        rates = [each for each in buckets if each.labels["le"] == "+Inf"]
    elif times:
        metrics.timer = _latency_timer(metrics, times)
    if rates:
        _add_rates(metrics, rates)
    elif not metrics.timer:
        raise InputError(f"{metrics.name} holds only health checks. To fit them, pass --name.")


def _add_rates(metrics: Metrics, rates: Sequence[Series]) -> None:
    metrics.rates = total = summed(metrics.name, rates)
    if not total.tasks > 0:
        raise InputError(f"{metrics.name} has a rate of zero throughout. Export a busy time.")
    step_s = float(total.edges_s[1] - total.edges_s[0])
    failures = [each for each in rates if micrometer.has_failed(each.labels)]
    metrics.failed = sum(float(each.values.sum()) * step_s for each in failures)
    added = "the series is"
    if len(rates) > 1:
        added = f"the {len(rates)} series are added up, and"
        highest = max(rates, key=lambda each: each.values.sum())
        is_called_so = re.search(r"(?i)\b(total|all|sum)\b", _title(highest))
        is_half = abs(2 * highest.values.sum() * step_s / total.tasks - 1) < 0.01
        if is_half and is_called_so:
            metrics.rates = summed(metrics.name, [highest])
            added = f"{quote(_title(highest))} is the sum of the other series. It is"
    metrics.notes.append(f"In {metrics.name}, {added} read as the rate of requests.")
    if total.per_s.size >= 10 and np.ptp(total.per_s) and (np.diff(total.per_s) >= 0).all():
        metrics.notes.append("It never falls. If it is a running count, export its rate() instead.")


def _bucket_timer(metrics: Metrics, buckets: Sequence[Series]) -> Timer:
    counts: dict[float, float] = defaultdict(float)
    try:
        for each in buckets:
            counts[float(each.labels["le"])] += float(each.values.sum())
        count = counts.pop(np.inf)
        shares = {edge_s: reached / count for edge_s, reached in counts.items() if edge_s > 0}
    except (ValueError, KeyError, ZeroDivisionError):
        shares = {}
    if not shares:
        raise InputError(f"{metrics.name} has only part of a histogram. Export every `le`.")
    return Timer(count, shares=shares)


def _latency_timer(metrics: Metrics, times: Sequence[Series]) -> Timer:
    """Each series counts at the level that only a tenth of its samples exceed."""
    levels_s: dict[float | None, float] = defaultdict(float)
    for each in times:
        rank = _rank(each)
        levels_s[rank] = max(levels_s[rank], percentile(np.sort(each.values), 90))
    mean_s, max_s = levels_s.pop(None, None), levels_s.pop(1.0, 0.0)
    shares = {s: rank for rank, s in sorted(levels_s.items()) if rank and s > 0}
    if not (shares or mean_s):
        raise InputError(f"{metrics.name} has no mean or percentile above zero. Export the p50.")
    metrics.notes.append(
        f"Times from {metrics.name} are those of its slowest tenth of samples, queueing included."
        + " A series that names no percentile is read as the mean." * (mean_s is not None)
    )
    return Timer(1, mean_s, max_s, shares, from_percentiles=True)


def _rank(series: Series) -> float | None:
    """The share that a series' percentile stands for: 1 for the maximum, and None for the mean."""
    title = f"q{series.labels['quantile']}" if "quantile" in series.labels else _title(series)
    if found := re.search(_RANK, title):
        return float("0." + "".join(filter(None, found.groups())))
    if re.search(r"(?i)median", title):
        return 0.5
    return 1.0 if re.search(r"(?i)\bmax|^q1", title) else None
