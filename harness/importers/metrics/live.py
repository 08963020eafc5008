"""Reads a service from a live Prometheus: rates over the whole range, the rest at its busiest."""

import json
import math
import re
import time
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from harness.errors import InputError, quote
from harness.importers.metrics import micrometer
from harness.importers.metrics.busiest import busiest_hour
from harness.importers.metrics.micrometer import METHOD_LABELS, PATH_LABELS, STATUS_LABELS
from harness.importers.metrics.model import Metrics
from harness.importers.metrics.series import (
    AVERAGED_GAUGES,
    Labels,
    Series,
    Total,
    is_counter,
    summed,
    wanted_labels,
)
from harness.importers.metrics.server import Server
from harness.importers.metrics.timer import merged
from harness.importers.options import FitOptions
from harness.importers.selection import moment_s

_USUAL_RANGE = "1d"
_LONGEST_RANGE_DAYS = 92
_STEP_S = 60
_NAMING = (*PATH_LABELS, *METHOD_LABELS, "name")
_KEPT = ", ".join((*_NAMING, *STATUS_LABELS, "pool", "le", "quantile"))
_SERVICE_LABELS = ("job", "application", "service", "namespace")


def read_server(url: str, options: FitOptions) -> Metrics:
    server, now_s = Server(url), time.time()
    from_s, to_s = _range_s(options, now_s)
    labels = wanted_labels(options.labels)
    timers = "|".join((*micrometer.HTTP_TIMERS, micrometer.TASK_TIMER))
    found = server.label_sets(
        _selector("", labels, {"__name__": f"({timers})_count"}), from_s, to_s
    )
    if not found:
        raise InputError(
            f"{server.name} has no {micrometer.HTTP_TIMERS[0]}_count in that time. Check --since"
            f"{' and --label' * bool(labels)}, and that it scrapes /actuator/prometheus."
        )
    known = ((each["__name__"], each) for each in found)
    counter, names = micrometer.choose_requests(server.name, known, options.names)
    found = [
        each
        for each in found
        if each["__name__"] == counter and micrometer.request_name(counter, each) in names
    ]
    labels |= _one_service(server, found)
    values = {key: {each.get(key, "") for each in found} for key in _NAMING}
    patterns = {key: "|".join(map(_literal, sorted(v))) for key, v in values.items() if any(v)}
    if not options.names and (path := next((k for k in PATH_LABELS if k in patterns), None)):
        patterns = {f"{path}!": micrometer.HEALTH_CHECKS}  # Shorter than a list of all the others.
    requests = _selector(counter, labels, patterns)
    scrape_s = _scrape_interval_s(server, found, from_s, to_s)

    def rates_by_instance(from_s: int, to_s: int, step_s: int) -> list[Series]:
        # Both functions allow for restarts. The window is just wide enough to span one step.
        rate = f"rate({requests}[{step_s + scrape_s}s])"
        if step_s == scrape_s:
            rate = f"irate({requests}[{3 * scrape_s}s])"
        series = server.over(f"sum by (instance) ({rate})", from_s, to_s, step_s)
        if not any(each.values.any() for each in series):
            raise InputError(
                f"{server.name} counted no request to {', '.join(map(quote, names[:5]))} in that "
                "time. Choose a busier one with --since."
            )
        return series

    step_s = _STEP_S if to_s - from_s > 3600 and 2 * scrape_s <= _STEP_S else scrape_s
    series = rates_by_instance(from_s, to_s, step_s)
    metrics = Metrics(server.name, "Prometheus", rates := summed(server.name, series, step_s))
    first_s, last_s = (round(rates.edges_s[edge]) for edge in busiest_hour(rates))
    series = rates_by_instance(first_s, last_s, scrape_s)
    metrics.closer = closer = summed(server.name, series, scrape_s)
    duration_s = float(closer.edges_s[-1] - closer.edges_s[0])
    replicas = max(1, round(sum(np.ptp(each.at_s) + scrape_s for each in series) / duration_s))
    totals = _totals(server, counter, labels, round(duration_s) + scrape_s, closer.edges_s[-1])
    service = micrometer.read_service(totals, counter, names, duration_s, replicas)
    if service.timers:
        metrics.service, metrics.timer = service, merged(service.timers)
        chosen = [service.requests[name] for name in service.chosen]
        metrics.failed = rates.tasks * sum(w.failed for w in chosen) / sum(w.count for w in chosen)
    return metrics


def _range_s(options: FitOptions, now_s: float) -> tuple[int, int]:
    to_s = moment_s("--until", options.until, now_s, ago=True) if options.until else now_s
    origin_s = now_s if options.since else to_s
    from_s = moment_s("--since", options.since or _USUAL_RANGE, origin_s, ago=True)
    if not 1 <= to_s - from_s <= _LONGEST_RANGE_DAYS * 86_400:
        raise InputError(
            f"--since must come before --until, by at most {_LONGEST_RANGE_DAYS} days. For a "
            "server both count back from now, as in --since 7d --until 1d."
        )
    return math.floor(from_s), math.floor(to_s)


def _literal(text: str) -> str:
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)


def _selector(metric: str, labels: Labels, patterns: Mapping[str, str] | None = None) -> str:
    """A pattern whose key ends in `!` excludes. JSON's strings are PromQL's too."""
    tests = [(f"{key}=", value) for key, value in labels.items()]
    tests += [(f"{k}~" if k.endswith("!") else f"{k}=~", v) for k, v in (patterns or {}).items()]
    return f"{metric}{{{','.join(test + json.dumps(v, ensure_ascii=False) for test, v in tests)}}}"


def _one_service(server: Server, found: Sequence[Labels]) -> dict[str, str]:
    """The labels that tell this service's other metrics from those of its neighbours."""
    labels = {}
    for key in _SERVICE_LABELS:
        values = sorted({each.get(key, "") for each in found})
        if len(values) > 1:
            raise InputError(
                f"{server.name} has several services with these requests: {key} is "
                f"{', '.join(map(quote, values[:10]))}. Choose one, as in "
                f"--label {key}={values[-1]}."
            )
        labels[key] = values[0]
    return {key: value for key, value in labels.items() if value}


def _scrape_interval_s(server: Server, found: Sequence[Labels], from_s: int, to_s: int) -> int:
    for labels in found[:20]:
        for series in server.at(f"{_selector('', labels)}[{to_s - from_s}s]", to_s):
            if series.at_s.size > 2:
                return max(1, round(float(np.median(np.diff(series.at_s)))))
    raise InputError(f"{server.name} has too few samples in that time. Choose a longer --since.")


def _totals(
    server: Server, counter: str, labels: Labels, span_s: int, at_s: float
) -> Iterator[Total]:
    timers = {counter.removesuffix("_count"), micrometer.TASK_TIMER, micrometer.QUEUE_TIMER}
    timers |= {micrometer.USAGE_TIMER, micrometer.ACQUIRE_TIMER}
    endings = ("", "_count", "_sum", "_max", "_bucket")
    for name in [*(t + end for t in sorted(timers) for end in endings), *micrometer.OTHER_METRICS]:
        samples = f"{_selector(name, labels)}[{span_s}s]"
        if is_counter(name):
            query = f"sum by ({_KEPT}) (increase({samples}))"
        elif name == "executor_queue_capacity":
            parts = (_selector(f"executor_queue{end}_tasks", labels) for end in ("d", "_remaining"))
            query = f"max by (name) ({' + '.join(parts)})"
        elif name in AVERAGED_GAUGES or name in timers:
            query = f"avg by ({_KEPT}) (avg_over_time({samples}))"
        else:
            query = f"max by ({_KEPT}) (max_over_time({samples}))"
        for series in server.at(query, at_s):
            yield Total(name, series.labels, float(series.values[-1]))
