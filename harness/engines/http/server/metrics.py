"""The counts that `serve` shows to Prometheus."""

from aiohttp import web
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    generate_latest,
)

from harness.engines.codes import Outcome
from harness.engines.http.server.job_bridge import Ending
from harness.pool import BoundedExecutor

_ENDS = (Outcome.COMPLETED, Outcome.FAILED, Outcome.ABORTED, Outcome.DISCARDED, Outcome.ABANDONED)


class Metrics:
    def __init__(self, pool: BoundedExecutor) -> None:
        self._registry = CollectorRegistry()
        self.submitted = self._counter("submitted", "Requests that became a task.")
        self.turned_away = self._counter("turned_away", "Requests past a limit of the server.")
        self._caller_ran = self._counter("caller_ran", "Tasks that have ended on a caller.")
        tasks = self._counter("tasks", "Tasks that have ended.", "outcome")
        self._ended = {int(outcome): tasks.labels(outcome.name.lower()) for outcome in _ENDS}
        for name, meaning, read in (
            ("threads", "Threads in the pool.", lambda: pool.pool_size),
            ("active_threads", "Threads that are running a task.", lambda: pool.active_count),
            ("peak_threads", "The most threads so far.", lambda: pool.largest_pool_size),
            ("queued_tasks", "Tasks in the queue.", lambda: pool.queued),
        ):
            Gauge(f"poolproof_{name}", meaning, registry=self._registry).set_function(read)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"poolproof_{name}", meaning, labels, registry=self._registry)

    def count(self, ending: Ending) -> None:
        self._ended.get(ending.outcome, self._ended[Outcome.ABANDONED]).inc()
        if ending.caller_ran:
            self._caller_ran.inc()

    def page(self) -> web.Response:
        headers = {"Content-Type": CONTENT_TYPE_LATEST}
        return web.Response(body=generate_latest(self._registry), headers=headers)
