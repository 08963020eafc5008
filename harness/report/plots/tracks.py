"""What the panels of a timeline follow."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness.analysis.series import Series
from harness.report import facts
from harness.report.charts import axes, looks
from harness.report.charts.axes import Show
from harness.report.charts.model import Rule
from harness.report.plots import labels
from harness.results.model import Evidence
from harness.spec.setup import Setup
from harness.spec.slo import MIB
from harness.spec.units import format_number


@dataclass(frozen=True)
class Track:
    field: str  # Of Series.
    title: str
    unit: str
    show: Show = format_number
    limit: Rule | None = None
    pool: str = ""  # If there are several.

    def values(self, series: Series) -> Sequence[float | None]:
        values: Sequence[float | None] = getattr(series.pools.get(self.pool, series), self.field)
        return values

    def sizes(self, setup: Setup) -> list[Rule]:
        """The pool's own settings, as lines."""
        if (pool := dict(setup.pools).get(self.pool, setup.pool)) is None:
            return []
        sizes = {
            "threads": {"max": pool.max} | ({"core": pool.core} if pool.core != pool.max else {}),
            "queued": {"full at": pool.queue},
        }.get(self.field, {})
        return [
            Rule("y", size, f"{word} {size:,}", looks.GUIDE, "start" if word == "core" else "end")
            for word, size in sizes.items()
            if size
        ]


def tracks_of(evidence: Evidence, every: Sequence[Series], most_pools: int) -> Iterator[Track]:
    """Those that these series have something to show in."""
    first, rejected = every[0], any(any(series.rejections) for series in every)
    none = ", none of them rejected" * (not rejected)
    yield Track("arrivals", f"Arrivals (tasks/s){none}", "tasks/s")
    for name in _pools(evidence, first, most_pools) if axes.finite(first.threads) else ():
        of = f" of {labels.users_text(name, 24)}" if name else ""
        yield Track("threads", f"Threads{of}", "threads", pool=name)
        yield Track("queued", f"Queue{of} (tasks)", "tasks", pool=name)
    if rejected:
        title = "Tasks lost" if facts.is_external(evidence) else "Rejections"
        yield Track("rejections", f"{title} (tasks/s)", "tasks/s")
    if first.percentile_ms:
        metric = facts.latency(first.percentile)
        most_ms = metric.limit(evidence)
        rule = None if most_ms is None else labels.limit_rule(metric, most_ms)
        yield Track("percentile_ms", f"{metric.label} latency", "ms", facts.show_ms, rule)
    else:  # The SLO limits a percentile, so it is no line for the slowest task.
        yield Track("latency_ms", "Slowest task, by when it was due", "ms", facts.show_ms)
    if (limit := _memory_limit(evidence)) and axes.finite(first.memory_mib):
        estimated = " (estimated)" * any(pool.engine == "sim" for pool in evidence.pools)
        yield Track("memory_mib", f"Memory growth{estimated}", "MiB", facts.show_mib, limit)


def _pools(evidence: Evidence, series: Series, most: int) -> list[str]:
    """The varied pool, those on the way to a bottleneck, and then the others."""
    if not series.pools:
        return [""]
    first = evidence.pools[facts.featured(evidence)[0]]
    setup = first.cell.setup
    trail = [spot.name for cause in first.causes for spot in reversed(cause.trail)]
    wanted = dict.fromkeys([setup.pools[setup.varied][0], *trail, *series.pools])
    kept = [name for name in wanted if name in series.pools][:most]
    return [name for name in series.pools if name in kept]


def _memory_limit(evidence: Evidence) -> Rule | None:
    if (limit := facts.MEMORY.limit(evidence)) is not None:
        return labels.limit_rule(facts.MEMORY, limit)
    most = evidence.profile.memory_limit
    return Rule("y", most / MIB, "memory limit") if most else None
