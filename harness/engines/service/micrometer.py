"""Reads the state of a service's pools from one scrape of Micrometer's Prometheus text."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum

from prometheus_client.parser import text_string_to_metric_families

from harness.spec.limits import MAX_POOL_NUMBER


class Kind(StrEnum):
    EXECUTOR = "executor"
    TOMCAT = "Tomcat"
    HIKARI = "Hikari"


@dataclass(frozen=True)
class Gauges:
    """One pool. What its kind does not report is NaN, and no bound is infinity."""

    kind: Kind
    name: str
    core: float = math.nan
    max: float = math.nan
    size: float = math.nan  # Threads, or connections.
    active: float = math.nan
    queued: float = math.nan
    room: float = math.nan  # Left in the queue.
    completed: float = math.nan
    timed_out: float = math.nan
    waited_s: float = math.nan  # By all tasks so far, in the queue or for a connection.
    worked_s: float = math.nan

    @property
    def key(self) -> tuple[Kind, str]:
        return self.kind, self.name

    @property
    def capacity(self) -> float:
        """Of the queue. The two gauges are read in turn, so it is exact only at rest."""
        return self.queued + self.room


@dataclass(frozen=True)
class Reading:
    pools: dict[tuple[Kind, str], Gauges]
    heap_bytes: float = math.nan  # In use, garbage included.
    eden_bytes: float = 0.0


_FIELDS = {
    "executor_pool_core_threads": (Kind.EXECUTOR, "core"),
    "executor_pool_max_threads": (Kind.EXECUTOR, "max"),
    "executor_pool_size_threads": (Kind.EXECUTOR, "size"),
    "executor_active_threads": (Kind.EXECUTOR, "active"),
    "executor_queued_tasks": (Kind.EXECUTOR, "queued"),
    "executor_queue_remaining_tasks": (Kind.EXECUTOR, "room"),
    "executor_completed_tasks_total": (Kind.EXECUTOR, "completed"),
    "executor_idle_seconds_sum": (Kind.EXECUTOR, "waited_s"),
    "executor_seconds_sum": (Kind.EXECUTOR, "worked_s"),
    "tomcat_threads_config_max_threads": (Kind.TOMCAT, "max"),
    "tomcat_threads_current_threads": (Kind.TOMCAT, "size"),
    "tomcat_threads_busy_threads": (Kind.TOMCAT, "active"),
    "tomcat_global_request_seconds_count": (Kind.TOMCAT, "completed"),
    "tomcat_global_request_seconds_sum": (Kind.TOMCAT, "worked_s"),
    "hikaricp_connections_max": (Kind.HIKARI, "max"),
    "hikaricp_connections": (Kind.HIKARI, "size"),
    "hikaricp_connections_active": (Kind.HIKARI, "active"),
    "hikaricp_connections_pending": (Kind.HIKARI, "queued"),
    "hikaricp_connections_usage_seconds_count": (Kind.HIKARI, "completed"),
    "hikaricp_connections_timeout_total": (Kind.HIKARI, "timed_out"),
    "hikaricp_connections_acquire_seconds_sum": (Kind.HIKARI, "waited_s"),
    "hikaricp_connections_usage_seconds_sum": (Kind.HIKARI, "worked_s"),
}
_MEMORY = "jvm_memory_used_bytes"
# A scrape is mostly histogram buckets, and parsing them all would take the load's CPU.
_WANTED = re.compile(rf"^(?:{'|'.join([*_FIELDS, _MEMORY])})[{{ ].*", re.MULTILINE)


def read_scrape(text: str) -> Reading:
    """Raises ValueError if a line that it needs is not Prometheus text."""
    fields: dict[tuple[Kind, str], dict[str, float]] = defaultdict(dict)
    heap: dict[str, float] = {}
    for family in text_string_to_metric_families("\n".join(_WANTED.findall(text))):
        for metric, labels, value, *_ in family.samples:
            if metric != _MEMORY:
                kind, field = _FIELDS[metric]
                name = labels.get("pool" if kind == Kind.HIKARI else "name", "")
                unbounded = field in ("max", "room") and value > MAX_POOL_NUMBER / 2
                fields[kind, name][field] = math.inf if unbounded else value
            elif labels.get("area") == "heap":
                heap[labels.get("id", "")] = value
    # Tomcat on virtual threads reports a max of -1, and a ForkJoinPool none.
    sized = {key: each for key, each in fields.items() if each.get("max", 0) > 0}
    pools = {key: Gauges(key[0], key[1], **each) for key, each in sized.items()}
    eden_bytes = sum(used for space, used in heap.items() if "Eden" in space)
    return Reading(pools, sum(heap.values()) if heap else math.nan, eden_bytes)
