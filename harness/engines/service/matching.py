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
    guessed: bool = False  # It is a resource that may be no Hikari pool at all.

    @classmethod
    def pool(cls, name: str, pool: PoolSpec, *, passed: bool = False) -> Self:
        most, capacity = (math.inf if each is None else each for each in (pool.max, pool.queue))
        if pool.growth == "threads-first":
            return cls(name, Kind.TOMCAT, most, passed=passed)
        return cls(name, Kind.EXECUTOR, most, pool.core, capacity, passed)

    @property
    def settings(self) -> tuple[str, ...]:
        """Those that its gauges can show."""
        return ("core", "max", "queue") if self.kind == Kind.EXECUTOR else ("max",)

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
        elif rivals and not each.guessed:
            raise _overridden(each, rivals)
        elif not (each.passed or each.guessed):
            raise RunError(
                f"nothing sets or shows {_title(each)} in the service. Pass its numbers with "
                f"--spring, or with {{core}}, {{max}} and {{queue}}. To show it in the metrics, "
                f"{_HOW_TO_SHOW[each.kind]}."
            )
    unclaimed = [seen for key, seen in reading.pools.items() if key not in found.values()]
    for each in (each for each in wanted if each.guessed and each.name not in found):
        if rivals := [seen for seen in unclaimed if seen.kind == each.kind]:
            raise _overridden(each, rivals)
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


def check_used(
    wanted: Sequence[Wanted], found: Mapping[str, Key], name: str, readings: Sequence[Reading]
) -> None:
    """An executor that happens to have the right sizes may have nothing to do with the URL."""
    if name not in found:
        return
    seen = [each.pools[found[name]] for each in readings if found[name] in each.pools]
    if len(seen) > 1 and seen[-1].completed == seen[0].completed and not seen[-1].active:
        title = _title(next(each for each in wanted if each.name == name))
        raise RunError(
            f"the requests never used {title}, which the metrics show as {_describe(seen[-1])}. "
            "Give the --url of a request that does, or test the pool that serves this one."
        )


def _overridden(each: Wanted, rivals: Sequence[Gauges]) -> RunError:
    cause = (
        "Java code may override them, or the service may read other keys."
        if each.passed
        else "Pass them with --spring, or with {core}, {max} and {queue} in the command."
    )
    if each.guessed:
        cause = (
            f"If `{each.name}` is that pool, bind it to its Spring keys or put {{{each.name}}} in "
            "the command. If not, add that pool to the profile's `resources`."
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
