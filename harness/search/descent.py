"""Finds a setup that qualifies, and in which no one number can be lowered a step.

Each test, from the cheapest, starts where the one before it ended: it turns the dials up until
the setup passes, and then down, in turn, until each one's next step fails.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from harness.search.climbing import Failure, climb, finish
from harness.search.misses import Hurdle, Miss
from harness.search.space import (
    Dial,
    PoolDial,
    apart_from_queue,
    queue_room,
    rung_of,
    upward,
)
from harness.search.vetting import Vetting
from harness.spec.pool import PoolSpec
from harness.spec.setup import Setup


@dataclass(frozen=True)
class Descent:
    vetting: Vetting
    dials: Sequence[Dial]

    @property
    def pools(self) -> list[PoolDial]:
        return [dial for dial in self.dials if isinstance(dial, PoolDial)]

    def foothold(self, start: Setup) -> Setup | Miss:
        """Any setup whose repeats are backed, or else the nearest miss."""
        setup = start
        for guide in self.vetting.sieve.guides:
            found = self.raised(setup, guide)
            setup = found if isinstance(found, Setup) else setup
        found = self.raised(setup, Hurdle.REPEATS)
        # A guide may have led past the only sizes that work.
        is_settled = isinstance(found, Setup) or setup == start
        return found if is_settled else self.raised(start, Hurdle.REPEATS)

    def smallest(self, foothold: Setup) -> Setup | None:
        setup = foothold
        for guide in self.vetting.sieve.guides:
            if self.vetting.miss(setup, guide) is None or guide == Hurdle.FIRST_REPEAT:
                found = self.raised(setup, guide)
                setup = self._lowered(found, guide) if isinstance(found, Setup) else setup
        for hurdle in (Hurdle.REPEATS, Hurdle.LONG_RUNS, Hurdle.VETTING):
            found = self.raised(setup, hurdle)
            if isinstance(found, Miss) and hurdle == Hurdle.REPEATS:
                found = foothold
            if isinstance(found, Miss):
                return None
            setup = self._lowered(found, hurdle)
            if hurdle == Hurdle.LONG_RUNS:
                setup = self.shortened(setup, hurdle)
        while setup != (setup := self.shortened(setup, Hurdle.VETTING)):
            setup = self._lowered(setup, Hurdle.VETTING)
        return setup

    def raised(self, setup: Setup, hurdle: Hurdle) -> Setup | Miss:
        """A setup that passes, with all the dials turned up together; or else the nearest miss."""
        found = self._first_along(list(upward(setup, self.dials)), hurdle)
        # One pool may have to stay small, to keep out of a deadlock, while another grows.
        for dial in self.pools if len(self.pools) > 1 else ():
            if isinstance(found, Miss) and found.hurdle <= Hurdle.REPEATS:
                alone = self._first_along(list(upward(found.cell.setup, [dial])), hurdle)
                found = alone if isinstance(alone, Setup) else _nearest([found, alone])
        return found

    def shortened(self, setup: Setup, hurdle: Hurdle) -> Setup:
        """With the shortest queues, and then the smallest cores, that pass."""
        for dial in self.pools:
            hopeless = set()
            for pool in dial.shapes[dial.value(setup)]:
                if apart_from_queue(pool) in hopeless:
                    continue
                other = setup.with_pools({dial.name: pool})
                if (miss := self.vetting.miss(other, hurdle)) is None:
                    setup = other
                    break
                if pool.queue and miss.peak(dial.name, "peak_queue") < pool.queue:
                    hopeless.add(apart_from_queue(pool))  # Any longer queue plays the same runs.
        return setup

    def fitted(self, setup: Setup, dials: Sequence[Dial], hurdle: Hurdle) -> Setup | Miss:
        """The setup if it passes, perhaps with other shapes of these pools at the same sizes."""
        nearest = self.vetting.miss(setup, hurdle)
        if nearest is None:
            return setup
        for dial in (each for each in dials if isinstance(each, PoolDial)):
            for found in self._other_shapes(nearest, dial, hurdle):
                if isinstance(found, Setup):
                    return found
                nearest = _nearest([nearest, found])
        return nearest

    def _first_along(self, path: Sequence[Setup], hurdle: Hurdle) -> Setup | Miss:
        found: dict[int, Setup | Miss] = {}

        def test(rung: int) -> Failure | None:
            found[rung] = self.fitted(path[rung], self.dials, hurdle)
            return _failure(found[rung])

        sizes = [sum(dial.value(setup) for dial in self.pools) for setup in path]
        lowest = finish(climb(sizes), test)
        misses = [each for each in found.values() if isinstance(each, Miss)]
        return _nearest(misses) if lowest is None else found[lowest]

    def _lowered(self, setup: Setup, hurdle: Hurdle) -> Setup:
        """The dials take turns, so that the first does not use up all the room in the limits."""
        while True:
            before, asked = setup, {}
            climbs = {d: climb(d.values, rung_of(d, d.value(setup))) for d in self.dials}
            for dial, steps in climbs.items():
                next(steps)
                with suppress(StopIteration):
                    asked[dial] = steps.send(None)
            while asked:
                turned = [dial.turned(setup, dial.values[rung]) for dial, rung in asked.items()]
                if (
                    setup == before and hurdle > Hurdle.REPEATS
                ):  # Most will fail, so all are needed.
                    self.vetting.together(turned, min(hurdle, Hurdle.LONG_RUNS))
                for dial in list(asked):
                    lower = dial.turned(setup, dial.values[asked.pop(dial)])
                    found = self.fitted(lower, [dial], hurdle)
                    setup = found if isinstance(found, Setup) else setup
                    with suppress(StopIteration):
                        asked[dial] = climbs[dial].send(_failure(found))
            # A step that failed beside higher numbers may pass beside these.
            if setup == before or hurdle < Hurdle.VETTING:
                return setup

    def _other_shapes(self, miss: Miss, dial: PoolDial, hurdle: Hurdle) -> Iterator[Setup | Miss]:
        setup = miss.cell.setup
        own, lines = dial.pool(setup), dict[object, list[PoolSpec]]()
        for shape in dial.shapes[dial.value(setup)]:
            lines.setdefault(apart_from_queue(shape), []).append(shape)
        for line in reversed(lines.values()):
            at, untried = line.index(own) if own in line else len(line) - 1, set(line)
            pool: PoolSpec | None = line[at]
            while pool is not None:
                other = setup.with_pools({dial.name: pool})
                if (latest := self.vetting.miss(other, hurdle)) is None:
                    yield other
                    return
                yield latest
                untried -= {pool, *self._no_better(latest, dial, line)}
                if len(self.pools) > 1 and latest.hurdle > Hurdle.REPEATS:
                    # Among several pools, shedding load is not worth a long run for each queue.
                    untried = {each for each in untried if queue_room(each) > queue_room(pool)}
                # A hand-off is a last resort, and the others go from the nearest.
                pool = min(
                    untried,
                    key=lambda each: (each.queue == 0, abs(line.index(each) - at), each.queue or 0),
                    default=None,
                )

    def _no_better(
        self, miss: Miss, dial: PoolDial, line: Sequence[PoolSpec]
    ) -> Iterator[PoolSpec]:
        """Of pools that differ only in their queue, those that would fail as this one did."""
        profile, own = self.vetting.sieve.trial.profile, dial.pool(miss.cell.setup)
        room, peak = queue_room(own), miss.peak(dial.name, "peak_queue")
        overflowed = miss.overflowed(dial.name)
        may_shed = any(each.limit for each in profile.clauses if each.kind == "share")
        for pool in line if own.queue != 0 else ():
            other = queue_room(pool)
            if min(room, other) > peak:  # It plays the same runs.
                yield pool
            elif profile.client:  # Retries and time-outs can turn any rule around.
                continue
            elif other > room:
                yield from [pool] * (miss.is_slow or not overflowed)
            elif other == 0:  # Unlike a short queue, it gives a burst to all the idle threads.
                yield from [pool] * (len(self.pools) > 1 and not overflowed)
            else:
                yield from [pool] * (overflowed or not (may_shed or own.grows_when_full))


def _nearest(misses: Sequence[Miss]) -> Miss:
    return min(misses, key=lambda miss: miss.rank)


def _failure(found: Setup | Miss) -> Failure | None:
    return Failure(found.distance) if isinstance(found, Miss) else None
