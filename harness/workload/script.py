"""The script: the tasks of one repeat, which can be drawn as they are needed.

It is the same for every pool and every engine. The simulator plays it as it is, and `build`
writes it out as a `Schedule` for the real engines.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from harness.spec.profile import Profile, Trace
from harness.spec.setup import Setup
from harness.workload.arrivals import Arrivals, timed_arrivals
from harness.workload.demand import drain_s
from harness.workload.draws import STAGGER, Floats, Ints, Keys, chance, key_for
from harness.workload.durations import mean_s
from harness.workload.program import Program, compile_program
from harness.workload.spans import Phase, Span, lay_out, with_last_load

MOST_KEPT_TASKS = 2_500_000  # A script with no more keeps its arrivals for the next pool.
_SAMPLES_PER_RUN, _SHORTEST_SAMPLE_S = 500, 0.02


class Loops(NamedTuple):
    """The first turn of each user, and of each consumer of batches, by due time."""

    due_s: Floats
    span: Ints
    user: Ints


@dataclass(frozen=True, eq=False)
class Script:
    """Turn n of user u has the key `key_for(key_for(span's key, u), n)`; its task i has
    `key_for(turn's key, i)`."""

    profile: Profile
    program: Program
    spans: tuple[Span, ...]
    seeds: tuple[int, int]
    drain_s: float
    # Before each submission, wait until every thread that can take a task has taken one.
    # This takes the races out of a probe.
    lockstep: bool = False

    @cached_property
    def keys(self) -> Keys:
        """A key for each span, so that changing one stage leaves the others' tasks alone."""
        root = np.random.SeedSequence(self.seeds).generate_state(1, np.uint64)
        keys: Keys = key_for(root, np.array([s.stream << 32 | s.number for s in self.spans]))
        return keys

    @cached_property
    def duration_s(self) -> float:
        """The end of the arrivals."""
        return max(span.end_s for span in self.spans)

    @cached_property
    def tasks(self) -> float:
        """As expected. For loops that is the most, with nothing in their way."""
        return sum(span.tasks for span in self.spans)

    @cached_property
    def shutdown_s(self) -> float:
        shutdown = self.profile.shutdown
        in_time = shutdown and shutdown.at <= self.duration_s + self.drain_s
        return shutdown.at if shutdown and in_time else math.inf

    @cached_property
    def stop_s(self) -> float:
        shutdown = self.profile.shutdown
        if shutdown is None or math.isinf(self.shutdown_s):
            return self.duration_s + self.drain_s
        # Every step obeys an interrupt, so an immediate shutdown has nothing to wait for.
        return shutdown.at + (shutdown.wait if shutdown.mode == "graceful" else 0.0)

    @property
    def outage_s(self) -> tuple[float, float]:
        outage = self.profile.outage
        return (outage.at, outage.at + outage.length_s) if outage else (math.inf, math.inf)

    @property
    def attempts(self) -> int:
        return 1 + (self.profile.client.retries if self.profile.client else 0)

    @property
    def timeout_s(self) -> float:
        return self.profile.client.timeout if self.profile.client else math.inf

    @cached_property
    def sample_times_s(self) -> Floats:
        """When engines sample their timelines: evenly, and ever more seldom in a long drain."""
        step_s = max(_SHORTEST_SAMPLE_S, self.duration_s / _SAMPLES_PER_RUN)
        even_s, growth = np.arange(_SAMPLES_PER_RUN) * step_s, 1 + 1 / _SAMPLES_PER_RUN
        since_s = _SAMPLES_PER_RUN * step_s
        later = math.ceil(math.log(max(self.stop_s / since_s, 1), growth)) + 1
        times_s = np.concatenate([even_s, since_s * growth ** np.arange(later)])
        return times_s[: np.searchsorted(times_s, self.stop_s, "right")]

    def window_s(self, phase: Phase) -> tuple[float, float]:
        """From the first stage of a phase to the end of its last."""
        spans = [span for span in self.spans if span.phase == phase]
        return min(span.start_s for span in spans), max(span.end_s for span in spans)

    def has(self, phase: Phase) -> bool:
        return any(span.phase == phase for span in self.spans)

    def arrivals(self) -> Iterable[Arrivals]:
        """The timed tasks, in pieces. Nobody may change them."""
        return self.draw_arrivals() if self.tasks > MOST_KEPT_TASKS else self._kept_arrivals

    def draw_arrivals(self) -> Iterator[Arrivals]:
        """The same, with none kept. For a real run, that is time well spent to save memory."""
        return timed_arrivals(self.spans, self.keys, self.program)

    @cached_property
    def _kept_arrivals(self) -> list[Arrivals]:
        return list(self.draw_arrivals())

    @cached_property
    def loops(self) -> Loops:
        inherited = {span.then: span.loops for span in self.spans}
        parts = [Loops(np.empty(0), np.empty(0, np.int32), np.empty(0, np.int32))]
        for index, span in enumerate(self.spans):
            users = np.arange(inherited.get(index, 0), span.loops, dtype=np.int32)
            if len(users):
                # Users who think are not in step, so they do not all start at once.
                spread_s = min(mean_s(span.stage.think), span.stage.length_s)
                drawn = chance(key_for(self.keys[index, None], users), np.full(1, STAGGER))
                spans = np.full(len(users), index, np.int32)
                parts.append(Loops(span.start_s + spread_s * drawn, spans, users))
        columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
        order = np.argsort(columns[0], kind="stable")
        return Loops(*(column[order] for column in columns))

    def arriving_at(self, due_s: Floats) -> "Script":
        """With these arrivals in its first stage, whose rate must bring just as many."""
        first = replace(self.spans[0], trace=Trace(due_s, np.zeros(len(due_s))))
        return replace(self, spans=(first, *self.spans[1:]))

    def continued(self) -> "Script":
        """With its last load going on, for as long as the profile's `long_run` says."""
        return replace(self, spans=tuple(with_last_load(self.spans, self.profile.long_run)))


def write_script(
    profile: Profile, seed: int, repeat: int = 0, load: float = 1.0, serving: int = 1
) -> Script:
    """For one of the `serving` replicas that share the traffic."""
    program = compile_program(profile)
    spans = tuple(lay_out(profile, program, load, serving))
    return Script(profile, program, spans, (seed, repeat), drain_s(profile, load))


def probe_script(tasks: int) -> Script:
    """Tasks that never finish, on a setup that `without_units` has made."""
    steps = [{"wait": "0s", "uses": "gate"}]
    profile = Profile.model_validate(
        {"arrivals": [{"burst": tasks}], "steps": steps, "resources": {"gate": 1}, "drain": "120s"}
    )
    return replace(write_script(profile, 0), lockstep=True)


def without_units(setup: Setup) -> Setup:
    return replace(setup, resources=(("gate", 0),))
