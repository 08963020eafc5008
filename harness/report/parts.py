"""The parts of one row's service: its pools, resources and CPU, and where its slow tasks waited."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from harness.analysis.causes import Spot, Where
from harness.engines.tasks import Part
from harness.report import facts
from harness.report.facts import Metric
from harness.results.model import Evidence, PoolResult, Row
from harness.spec.units import format_count, format_share
from harness.wording.causes import part_names

Role = Literal["", "bottleneck", "symptom"]
BUSY = Metric("busy_rate", "busy", format_share)
WAIT = Metric("wait_mean_ms", "mean wait", facts.show_ms)
LONGEST_WAIT = Metric("peak_wait_ms", "longest wait", facts.show_ms)
REFUSED = Metric("rejection_rate", "refused", format_share)
CPU = Spot(Where.CPU)
_SLIVER = 0.005  # Of a slow task's time: less is not worth a line.


@dataclass(frozen=True)
class ServicePart:
    spot: Spot
    size: str
    figures: Row
    role: Role

    @property
    def name(self) -> str:
        return self.spot.name or "CPU"


@dataclass(frozen=True)
class Spell:
    """A part of a slow task's time."""

    name: str
    spent_ms: float
    share: float
    role: Role
    is_work: bool


def is_service(pool: PoolResult) -> bool:
    return len(pool.cell.setup.pools) > 1 or bool(pool.cell.setup.resources)


def service_parts(evidence: Evidence, index: int) -> Iterator[ServicePart]:
    pool = evidence.pools[index]
    setup, roles = pool.cell.setup, _roles(pool)
    for row in facts.rows_of(evidence, index, "pool_rows"):
        spot = Spot(Where.POOL, str(row["name"]))
        spec = dict(setup.pools)[spot.name]
        # Metrics do not show the core size or the queue of a running Tomcat.
        is_partial = setup.target and spec.growth == "threads-first"
        size = f"max {spec.max}" if is_partial else spec.label
        yield ServicePart(spot, size, row, roles.get(spot, ""))
    for row in facts.rows_of(evidence, index, "resource_rows"):
        spot = Spot(Where.RESOURCE, str(row["name"]))
        timeouts, requests = (Metric(key, key, str).of(row) for key in ("timeouts", "requests"))
        figures = row | {REFUSED.column: timeouts / requests if requests else None}
        size = format_count(dict(setup.resources)[spot.name], "unit")
        yield ServicePart(spot, size, figures, roles.get(spot, ""))
    if not math.isnan(busy := pool.figures.get("cpu_busy_rate", math.nan)):
        size = format_count(setup.cores, "core")
        yield ServicePart(CPU, size, {BUSY.column: busy}, roles.get(CPU, ""))


def spells(pool: PoolResult) -> list[Spell]:
    """In about the order in which a task goes through them."""
    if not pool.breakdown or not (total_ms := sum(pool.breakdown.spent_ms)):
        return []
    setup, spent_ms, roles = pool.cell.setup, pool.breakdown.spent_ms, _roles(pool)
    kinds = [Where.WORK, Where.OUTAGE, Where.CPU, Where.CALLERS, Where.RETRIES]  # As in Part.
    spots = [
        *map(Spot, kinds),
        *(Spot(Where.POOL, name) for name, _ in setup.pools),
        *(Spot(Where.RESOURCE, name) for name, _ in setup.resources),
    ]
    names, inner = part_names(setup), range(len(Part), len(spent_ms))
    return [
        Spell(names[at], spent_ms[at], share, roles.get(spots[at], ""), at == Part.WORK)
        for at in (Part.RETRY, Part.CALLER, *inner, Part.CPU, Part.OUTAGE, Part.WORK)
        if (share := spent_ms[at] / total_ms) >= _SLIVER
    ]


def slow_task(pool: PoolResult) -> str:
    """Such as `a task at p99`."""
    assert pool.breakdown
    kinds = f" ({', '.join(pool.breakdown.of[:3])})" if pool.breakdown.of else ""
    return f"a task at p{pool.breakdown.percentile:g}{kinds}"


def _roles(pool: PoolResult) -> dict[Spot, Role]:
    """From the cause of the decisive miss."""
    if not pool.causes:
        return {}
    *symptoms, root = pool.causes[0].trail
    roles: dict[Spot, Role] = dict.fromkeys(symptoms, "symptom")
    return roles | {root: "bottleneck"}
