"""The setups among which `size` chooses, as a dial for each number that it may turn."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

from harness.analysis.fixes import Setting
from harness.analysis.nesting import Place
from harness.analysis.run import Cell
from harness.analysis.saturation import last_load_needs, units_of
from harness.results.answers import Shortage
from harness.runner.experiment import Experiment
from harness.spec.pool import POLICIES, PoolSpec
from harness.spec.profile import Profile
from harness.spec.setup import Setup

_STEP = 1.01  # When all the dials are turned up together; or 1, if that is more.


def shortest_queue_first(pool: PoolSpec) -> tuple[float, ...]:
    return queue_room(pool), pool.core, pool.max or float("inf"), POLICIES.index(pool.policy)


def queue_room(pool: PoolSpec) -> float:
    return float("inf") if pool.queue is None else pool.queue


def apart_from_queue(pool: PoolSpec) -> tuple[object, ...]:
    return pool.core, pool.max, pool.policy


@dataclass(frozen=True, eq=False)
class PoolDial:
    """It turns the threads that a pool can reach. Each size comes in one or more shapes."""

    name: str
    shapes: Mapping[float, Sequence[PoolSpec]]  # By size, and from the shortest queue.

    @classmethod
    def of(cls, name: str, pools: Iterable[PoolSpec]) -> "PoolDial":
        shapes: dict[float, list[PoolSpec]] = {}
        for pool in sorted(dict.fromkeys(pools), key=shortest_queue_first):
            shapes.setdefault(pool.most_threads, []).append(pool)
        return cls(name, shapes)

    @property
    def setting(self) -> Setting:
        return Setting("threads", self.name)

    @cached_property
    def values(self) -> Sequence[float]:
        return sorted(self.shapes)

    def pool(self, setup: Setup) -> PoolSpec:
        return dict(setup.pools)[self.name]

    def value(self, setup: Setup) -> float:
        return self.pool(setup).most_threads

    def turned(self, setup: Setup, value: float) -> Setup:
        """With the queue nearest to the one that it has, and the largest core."""
        shapes, room = self.shapes[value], queue_room(self.pool(setup))
        room = min((queue_room(each) for each in shapes if queue_room(each) >= room), default=room)
        fitting = [each for each in shapes if queue_room(each) <= room]
        return setup.with_pools({self.name: fitting[-1]})


@dataclass(frozen=True, eq=False)
class ResourceDial:
    name: str
    values: Sequence[float]

    @property
    def setting(self) -> Setting:
        return Setting("resource", self.name)

    def value(self, setup: Setup) -> float:
        return dict(setup.resources)[self.name]

    def turned(self, setup: Setup, value: float) -> Setup:
        return setup.with_resources({self.name: int(value)})


Dial = PoolDial | ResourceDial


def rung_of(dial: Dial, value: float) -> int:
    """The first that is at least this high, or else the last."""
    return min(bisect_left(dial.values, value), len(dial.values) - 1)


def upward(setup: Setup, dials: Sequence[Dial]) -> Iterator[Setup]:
    """The setup, and then all these dials turned up together, a step at a time."""
    starts, rungs = [dial.value(setup) for dial in dials], None
    for step in count():
        wanted = [max(start + step, start * _STEP**step // 1) for start in starts]
        if rungs != (rungs := list(map(rung_of, dials, wanted))):
            turned = setup
            for dial, rung in zip(dials, rungs, strict=True):
                turned = dial.turned(turned, dial.values[rung]) if step else turned
            yield turned
        if all(rung == len(dial.values) - 1 for dial, rung in zip(dials, rungs, strict=True)):
            return


@dataclass(frozen=True)
class Space:
    profile: Profile
    base: Setup  # It has the numbers that are not searched.
    pools: Sequence[PoolDial]
    resources: Mapping[str, Sequence[int]]  # Ascending, like the replicas.
    replicas: Sequence[int]

    @property
    def plan(self) -> object:
        """All that tells it from another, for `--resume`."""
        pools = [
            [list(d.values), [*d.shapes[d.values[0]], *d.shapes[d.values[-1]]]] for d in self.pools
        ]
        return [self.base, pools, dict(self.resources), list(self.replicas)]

    def dials(self, replicas: int) -> list[Dial]:
        """A resource turns only as far as its budget allows, if it allows anything."""
        dials: list[Dial] = []
        for name, sizes in self.resources.items():
            allowed = [size for size in sizes if size <= self._allowed(name, replicas)]
            dials.append(ResourceDial(name, allowed or sizes[:1]))
        return [*dials, *self.pools]

    def roomiest(self, replicas: int) -> Setup:
        setup = replace(self.base, replicas=replicas)
        setup = setup.with_pools({d.name: d.shapes[d.values[-1]][-1] for d in self.pools})
        for dial in self.dials(replicas):
            setup = dial.turned(setup, dial.values[-1])
        return setup

    def start(self, experiment: Experiment, replicas: int, load: float) -> Setup:
        """With the threads that the last load keeps busy, and as much as can be of all else."""
        setup = self.roomiest(replicas)
        needs = _lasting_needs(experiment, Cell(setup, load))
        served = 1 - _may_shed(self.profile)
        for dial in self.pools:
            setup = dial.turned(setup, dial.values[rung_of(dial, needs.get(dial.name, 0) * served)])
        return setup

    def shortage(self, experiment: Experiment, replicas: int, load: float) -> Shortage | None:
        """What keeps every setup with so many replicas from lasting, by formula."""
        profile, setup = self.profile, self.roomiest(replicas)
        units, needs = units_of(setup), _lasting_needs(experiment, Cell(setup, load))
        # The tasks that are shed may all be of the rarest kind, and that may be the heaviest.
        rarest = min(kind.share for kind in profile.kinds) or 1e-9
        served = (1 - _may_shed(profile) / rarest) * (1 - 1e-6)
        pools = dict(setup.pools)
        # More threads are no use while something further in is short.
        for place in sorted(needs, key=lambda place: place in pools):
            if needs[place] * served > units[place]:
                knob = Setting("threads" if place in pools else "resource", str(place))
                setting = knob if isinstance(place, str) else Setting("cpus")
                return Shortage(
                    setting=setting, replicas=replicas, needs=needs[place], has=units[place]
                )
        return None

    def is_within_budget(self, replicas: int) -> bool:
        sizes = self.roomiest(replicas).resources
        return all(size <= self._allowed(name, replicas) for name, size in sizes)

    def _allowed(self, resource: str, replicas: int) -> float:
        limit = self.profile.resources[resource].limit
        return limit // (replicas + self.profile.replicas.surge) if limit else float("inf")


def _lasting_needs(experiment: Experiment, cell: Cell) -> dict[Place, float]:
    return {} if experiment.profile.shutdown else last_load_needs(experiment.script(cell, 0))


def _may_shed(profile: Profile) -> float:
    """The largest share of any tasks that need not run in their own pool."""
    shares = [each for each in profile.clauses if each.kind == "share"]
    most = (max(c.limit for c in shares if c.key == key) for key in {c.key for c in shares})
    return min(sum(most), 1.0)
