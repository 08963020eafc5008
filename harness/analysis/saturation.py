"""How much of each pool, each resource and the CPU a profile's last load needs, by formula."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from harness.analysis.findings import Code, Finding
from harness.analysis.metrics import combine_each
from harness.analysis.nesting import Place
from harness.analysis.run import Run
from harness.analysis.trend import still_growing
from harness.engines.tasks import Part, Totals
from harness.spec.setup import Setup
from harness.workload.demand import Demand, task_demand
from harness.workload.script import Script
from harness.workload.spans import Phase

_MOST_BUSY = 0.9  # Above this a queue wanders for minutes, which a short run does not show.


def units_of(setup: Setup) -> dict[Place, float]:
    """How many jobs each can serve at once."""
    pools = [(name, pool.most_threads) for name, pool in setup.pools]
    return dict([*pools, *setup.resources, (Part.CPU, setup.cores)])


def needs_of(demand: Demand) -> dict[Place, float]:
    return dict([*demand.held_s.items(), (Part.CPU, demand.cpu_s)])


def last_load_needs(script: Script) -> dict[Place, float]:
    """The threads, units and cores that it keeps busy if no task ever waits or is sent again.

    Loops are left out, since they slow down with the service.
    """
    profile, each_second = script.profile, Demand()
    for span in (script if script.has(Phase.CONTINUED) else script.continued()).spans:
        if span.phase == Phase.CONTINUED and not span.stage.periodic:
            demand = task_demand(profile, profile.streams[span.stream][1], span.stage.slower)
            if span.trace:
                demand.held_s[profile.pool_names[0]] = span.elapsed_s
            each_second.add(demand, span.stage.closing_rate * span.part)
    return needs_of(each_second)


def busiest(script: Script, setup: Setup) -> tuple[Place, float]:
    """The part of which the last load needs the largest share, and that share."""
    units = units_of(setup)
    shares = {at: need / units[at] for at, need in last_load_needs(script).items() if units.get(at)}
    return max(shares.items(), key=lambda item: item[1])


def unplayed_doubts(script: Script, runs: Sequence[Run]) -> Iterator[Finding]:
    """What stands in for a long run where the simulator cannot play one."""
    setup = runs[0].cell.setup
    if trends := [run.trend for run in runs if run.trend]:
        rising = still_growing(script.profile, setup, trends[0], long=False)
        yield replace(rising, seen_in=(len(trends), len(runs)))
    if setup.pools:
        seen = combine_each([run.pools | run.resources for run in runs]).items()
        measured = [(name, each["busy_rate"]) for name, each in seen if each["busy_rate"] > 0]
        # With no steps there is nothing to calculate from.
        by_formula = [busiest(script, setup)] if script.profile.has_times else []
        place, share = max(by_formula or measured, key=lambda each: each[1], default=("", 0))
        if share > _MOST_BUSY:
            yield _too_busy(place, share)


def saturation_findings(script: Script, setup: Setup, totals: Totals) -> Iterator[Finding]:
    """Of a long run. With nothing to spare and nothing shed, a backlog has no bound; but it
    wanders, and one hour need not show that."""
    sheds = totals.timeline.rejected[:, -1].any() or any(each.timeouts for each in totals.resources)
    place, share = busiest(script, setup)
    if share > 1 - 1e-9 and not sheds:
        yield _too_busy(place, share)


def _too_busy(place: Place, share: float) -> Finding:
    subject = () if isinstance(place, Part) else (place,)
    return Finding(Code.NEAR_SATURATION, "blocks", subject, {"busy": share})
