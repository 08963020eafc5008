"""What Micrometer's totals say of a service: its endpoints, pools, connections and CPU."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import polars as pl

from harness.errors import InputError
from harness.importers import selection
from harness.importers.metrics.series import Labels, Total
from harness.importers.metrics.timer import Timer, merged

# Micrometer's name, OpenTelemetry's, and the usual one of Prometheus's own clients.
HTTP_TIMERS = (
    "http_server_requests_seconds",
    "http_server_request_duration_seconds",
    "http_request_duration_seconds",
)
TASK_TIMER, QUEUE_TIMER = "executor_seconds", "executor_idle_seconds"
USAGE_TIMER = "hikaricp_connections_usage_seconds"
ACQUIRE_TIMER = "hikaricp_connections_acquire_seconds"
PATH_LABELS = ("uri", "http_route", "route", "handler", "path")
METHOD_LABELS = ("method", "http_request_method")
STATUS_LABELS = ("status", "http_response_status_code", "code", "status_code")
HEALTH_CHECKS = (
    r"(.*/)?(actuator(/.*)?|health(z|check|/.*)?|livez|readyz)|/(ping|metrics|prometheus)"
)
_WEB_THREADS = ("tomcat_threads_config_max_threads", "jetty_threads_config_max")
_WEB_THREADS_ALIVE = ("tomcat_threads_current_threads", "jetty_threads_current")
_CPU_SECONDS = {"process_cpu_time_ns_total": 1e-9, "process_cpu_seconds_total": 1.0}
OTHER_METRICS = (
    *_WEB_THREADS,
    *_WEB_THREADS_ALIVE,
    *_CPU_SECONDS,
    *("process_cpu_usage", "system_cpu_count", "hikaricp_connections_max"),
    *("executor_pool_core_threads", "executor_pool_max_threads", "executor_pool_size_threads"),
    *("executor_queued_tasks", "executor_queue_capacity", "executor_active_threads"),
    "executor_completed_tasks_total",
)
_UNBOUNDED = 2**30  # Java's Integer.MAX_VALUE, less what is queued.


@dataclass(frozen=True)
class SeenPool:
    """None is unknown, and infinity unbounded. Peaks are the highest that a sample caught."""

    core: float | None = None
    max: float | None = None
    queue: float | None = None
    peak_threads: float | None = None
    peak_queue: float | None = None


@dataclass(frozen=True)
class Work:
    """The requests of an endpoint, the tasks of an executor, or the loans of a connection pool."""

    count: float
    failed: float = 0.0
    timer: Timer | None = None  # Without quick failures, which do none of the work.
    waits: Timer | None = None  # For a thread or a connection.


@dataclass
class Service:
    """Over all its replicas, but for sizes, which are those of one."""

    duration_s: float
    replicas: int
    requests: dict[str, Work]  # All of them, since all share the pools.
    chosen: list[str]
    is_web: bool
    web: SeenPool = field(default_factory=SeenPool)
    pools: dict[str, SeenPool] = field(default_factory=dict)
    tasks: dict[str, Work] = field(default_factory=dict)
    connections: dict[str, tuple[int, Work]] = field(default_factory=dict)
    cpu_s: float = 0.0
    cpus: float | None = None

    @property
    def timers(self) -> list[Timer]:
        return [timer for name in self.chosen if (timer := self.requests[name].timer)]


def first_label(labels: Labels, keys: Sequence[str]) -> str:
    return next((labels[key] for key in keys if labels.get(key)), "")


def request_name(metric: str, labels: Labels) -> str:
    if metric.startswith("executor"):
        return labels.get("name", "executor")
    if path := first_label(labels, PATH_LABELS):
        return f"{first_label(labels, METHOD_LABELS)} {path}".strip()
    return re.sub(r"(_seconds)?(_count|_sum|_bucket|_max|_total)?$", "", metric) or "requests"


def has_failed(labels: Labels) -> bool:
    return first_label(labels, STATUS_LABELS).startswith(("5", "429"))


def is_health_check(name: str) -> bool:
    return bool(re.fullmatch(HEALTH_CHECKS, name.split(" ")[-1]))


def choose_requests(
    source: object, counters: Iterable[tuple[str, Labels]], patterns: Sequence[str]
) -> tuple[str, list[str]]:
    """The counter of the work that arrives, and the names chosen among its series."""
    names: dict[str, set[str]] = defaultdict(set)
    for metric, labels in counters:
        if metric.endswith(("_seconds_count", "_requests_total", "completed_tasks_total")):
            names[metric].add(request_name(metric, labels))
    usual = [f"{timer}_count" for timer in (*HTTP_TIMERS, TASK_TIMER)]
    own = [m for m in sorted(names) if not m.startswith(("jvm_", "hikaricp_", "executor_idle"))]
    for metric in [*usual, *(own if patterns or len(own) == 1 else [])]:
        found = sorted(names.get(metric, ()))
        wanted = [name for name in found if not is_health_check(name)]
        if chosen := selection.matching(found, patterns) if patterns else wanted:
            return metric, chosen
    everything = pl.Series(sorted({n for metric in own for n in names[metric]}), dtype=pl.String)
    if patterns and everything.len():
        raise selection.unknown_names(source, patterns, everything)
    raise InputError(
        f"{source} counts no requests but health checks: it has no {usual[0]} for an endpoint, "
        "which appears with its first request. To fit another timer, give its name as --name."
    )


class _Totals:
    def __init__(self, totals: Iterable[Total], duration_s: float) -> None:
        self.duration_s = duration_s
        self.by_name: dict[str, list[Total]] = defaultdict(list)
        for total in totals:
            if math.isfinite(total.value) and total.value >= 0:
                self.by_name[total.name].append(total)

    def values(self, *names: str, **labels: str) -> list[float]:
        found = (total for name in names for total in self.by_name[name])
        return [total.value for total in found if labels.items() <= total.labels.items()]

    def size(self, *names: str, **labels: str) -> float | None:
        highest = max(self.values(*names, **labels), default=-1)
        return None if highest < 0 else math.inf if highest >= _UNBOUNDED else round(highest)

    def work(self, counter: str, name_of: Callable[[Labels], str]) -> dict[str, Work]:
        family = counter.removesuffix("_count")
        groups: dict[str, dict[bool, list[Total]]] = defaultdict(lambda: defaultdict(list))
        for ending in ("", "_count", "_sum", "_max", "_bucket"):
            for total in self.by_name[family + ending]:
                groups[name_of(total.labels)][has_failed(total.labels)].append(total)
        found = {}
        for name, parts in groups.items():
            good, bad = (self._timer(counter, parts[failed]) for failed in (False, True))
            timed = [t for t in (good, bad) if t.count and (t.shares or t.sum_s is not None)]
            if len(timed) == 2 and bad.mean_s < good.mean_s:
                timed = [good]
            if count := good.count + bad.count:
                found[name] = Work(count, bad.count, merged(timed) if timed else None)
        return found

    def _timer(self, counter: str, totals: Sequence[Total]) -> Timer:
        counts = {_key(t.labels): t.value for t in totals if t.name == counter}
        sums_s = [total.value for total in totals if total.name.endswith("_sum")]
        buckets: dict[float, float] = defaultdict(float)
        ranks: dict[float, float] = defaultdict(float)
        for total in totals:
            if (edge := _number(total.labels.get("le"))) is not None:
                buckets[edge] += total.value
            elif (rank := _number(total.labels.get("quantile"))) and counts.get(_key(total.labels)):
                ranks[rank] = max(ranks[rank], total.value)  # They do not add up: take the slowest.
        count = sum(counts.values())
        counted = buckets.pop(math.inf, count)
        shares = {edge_s: n / counted for edge_s, n in buckets.items() if counted and edge_s > 0}
        reported = {seconds: rank for rank, seconds in sorted(ranks.items()) if seconds}
        return Timer(
            count,
            sum(sums_s) if sums_s else None,
            max((total.value for total in totals if total.name.endswith("_max")), default=0.0),
            shares or reported,
            bool(reported and not shares),
            self.duration_s,
        )


def _key(labels: Labels) -> frozenset[tuple[str, str]]:
    return frozenset(item for item in labels.items() if item[0] != "quantile")


def _number(text: str | None) -> float | None:
    return float(text) if text and re.fullmatch(r"\+Inf|\d+\.?\d*([eE][-+]?\d+)?", text) else None


def read_service(
    totals: Iterable[Total], counter: str, chosen: Sequence[str], duration_s: float, replicas: int
) -> Service:
    known = _Totals(totals, duration_s)
    requests = known.work(counter, lambda labels: request_name(counter, labels))
    requests = {n: work for n, work in requests.items() if n in chosen or not is_health_check(n)}
    is_web = counter.removesuffix("_count") in HTTP_TIMERS
    service = Service(duration_s, replicas, requests, [n for n in chosen if n in requests], is_web)
    service.web = SeenPool(
        max=known.size(*_WEB_THREADS), peak_threads=known.size(*_WEB_THREADS_ALIVE)
    )
    _read_executors(service, known)
    loans, waits = (
        known.work(f"{timer}_count", lambda labels: labels.get("pool", ""))
        for timer in (USAGE_TIMER, ACQUIRE_TIMER)
    )
    for name, loan in loans.items():
        if loan.timer and (size := known.size("hikaricp_connections_max", pool=name)):
            wait = waits[name].timer if name in waits else None
            service.connections[name] = (int(min(size, 1e6)), Work(loan.count, 0, loan.timer, wait))
    service.cpus = known.size("system_cpu_count")
    usage = known.values("process_cpu_usage") or [0]
    service.cpu_s = max(sum(known.values(name)) * unit for name, unit in _CPU_SECONDS.items()) or (
        sum(usage) / len(usage) * (service.cpus or 0) * replicas * duration_s
    )
    return service


def _read_executors(service: Service, known: _Totals) -> None:
    timed, waits, finished = (
        known.work(counter, lambda labels: labels.get("name", ""))
        for counter in (f"{TASK_TIMER}_count", f"{QUEUE_TIMER}_count", OTHER_METRICS[-1])
    )
    sized = {total.labels.get("name", "") for total in known.by_name["executor_pool_core_threads"]}
    for name in sorted(sized):
        gauges = ("pool_core_threads", "pool_max_threads", "queue_capacity")
        peaks = ("pool_size_threads", "queued_tasks")
        sizes = (known.size(f"executor_{gauge}", name=name) for gauge in (*gauges, *peaks))
        service.pools[name] = SeenPool(*sizes)
        if work := timed.get(name) or finished.get(name):
            timer, busy = work.timer, known.values("executor_active_threads", name=name)
            if timer is None and any(busy):  # Little's law, from the threads that were at work.
                thread_s = sum(busy) / len(busy) * service.replicas * service.duration_s
                timer = Timer(work.count, thread_s)
            wait = waits[name].timer if name in waits else None
            service.tasks[name] = Work(work.count, 0, timer, wait)
