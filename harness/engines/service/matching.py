"""Finds each pool under test in a service's metrics, so that no other is judged in its name."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from harness.engines.service.micrometer import Gauges, Kind, Reading
from harness.errors import RunError
from harness.spec.pool import UNBOUNDED, PoolSpec

Key = tuple[Kind, str]
_HOW_TO_SHOW = {
    Kind.EXECUTOR: "make it a ThreadPoolTaskExecutor bean",
    Kind.TOMCAT: "set server.tomcat.mbeanregistry.enabled=true",
    Kind.HIKARI: "make it a DataSource bean",
}


@dataclass(frozen=True)
class Wanted:
    """A pool or a resource, as its gauges should show it."""

    name: str
    kind: Kind
    max: float
    core: float = math.nan
    capacity: float = math.nan
    passed: bool = False  # The command or its environment carries these numbers.

    @classmethod
    def pool(cls, name: str, pool: PoolSpec, *, passed: bool) -> Self:
        most, capacity = (math.inf if each is None else each for each in (pool.max, pool.queue))
        if pool.growth == "threads-first":
            return cls(name, Kind.TOMCAT, most, passed=passed)
        return cls(name, Kind.EXECUTOR, most, pool.core, capacity, passed)

    def fits(self, seen: Gauges, *, at_rest: bool = True) -> bool:
        pairs = [(self.max, seen.max), (self.core, seen.core)]
        pairs += [(self.capacity, seen.capacity)] if at_rest else []
        return seen.kind == self.kind and all(a == b for a, b in pairs if not math.isnan(a))


def find_pools(wanted: Sequence[Wanted], reading: Reading) -> dict[str, Key]:
    """The gauges of each pool that has any. `reading` is of the service at rest, after warm-up."""
    found: dict[str, Key] = {}
    for each in sorted(wanted, key=lambda each: (each.kind, each.name) not in reading.pools):
        rivals = [seen for seen in reading.pools.values() if seen.kind == each.kind]
        if namesake := reading.pools.get((each.kind, each.name)):
            rivals = [namesake]
        fitting = [seen for seen in rivals if each.fits(seen) and seen.key not in found.values()]
        if fitting:
            found[each.name] = max(fitting, key=lambda seen: seen.completed).key
        elif rivals:
            raise _overridden(each, rivals)
        elif not each.passed:
            raise RunError(
                f"nothing sets or shows {_title(each)} in the service. Pass its numbers with "
                f"--spring, or with {{core}}, {{max}} and {{queue}}. To show it in the metrics, "
                f"{_HOW_TO_SHOW[each.kind]}."
            )
    return found


def check_held(
    wanted: Sequence[Wanted], found: Mapping[str, Key], readings: Sequence[Reading]
) -> None:
    """Code may also resize a pool as it runs."""
    for each in wanted:
        for reading in readings if each.name in found else []:
            seen = reading.pools.get(found[each.name])
            if seen and not each.fits(seen, at_rest=False):
                raise _overridden(each, [seen])


def check_used(each: Wanted, before: Gauges, after: Gauges) -> None:
    if after.completed == before.completed and not after.active:
        raise RunError(
            f"the requests never used {_title(each)}, which the metrics show as "
            f"{_describe(after)}. Give the --url of a request that does, or test the pool that "
            "serves this one."
        )


def _overridden(each: Wanted, rivals: Sequence[Gauges]) -> RunError:
    cause = (
        "Java code may override them, or the service may read other keys."
        if each.passed
        else "Pass them with --spring, or with {core}, {max} and {queue} in the command."
    )
    return RunError(
        f"the settings of {_title(each)} did not take effect: the service's metrics show "
        f"{', '.join(map(_describe, rivals))}. {cause}"
    )


def _title(each: Wanted) -> str:
    return " ".join(filter(None, [each.name, _sizes(each.core, each.max, each.capacity)]))


def _describe(seen: Gauges) -> str:
    name = "Tomcat" if seen.kind == Kind.TOMCAT else seen.name
    return f"{name} {_sizes(seen.core, seen.max, seen.capacity)}"


def _sizes(core: float, most: float, capacity: float) -> str:
    shown = [UNBOUNDED if each == math.inf else f"{each:.0f}" for each in (core, most, capacity)]
    return f"(max {shown[1]})" if math.isnan(core) else f"({'/'.join(shown)})"
