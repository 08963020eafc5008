"""What a job can wait for while it holds a thread or a resource, from the program alone."""

from collections import defaultdict
from functools import cached_property

from harness.engines.tasks import Part
from harness.spec.profile import Profile
from harness.workload.program import NONE, Op, Program

# A pool or a resource by its name, or the CPU or an outage.
Place = str | Part


class Nesting:
    def __init__(self, profile: Profile, program: Program) -> None:
        self._profile, self._program = profile, program
        self._pools, self._resources = profile.pool_names, list(profile.resources)

    @cached_property
    def inside(self) -> dict[Place, set[Place]]:
        """For each pool and resource: all that its holders can wait for."""
        found: defaultdict[Place, set[Place]] = defaultdict(set)
        waits: dict[int, set[Place]] = {}
        program = self._program
        for index in reversed(range(len(program.routines))):  # Subtasks come after their parents.
            waits[index] = set()
            for op in (program.ops[at] for at in program.ops_of(index)):
                places: set[Place] = set()
                if op.code in (Op.WAIT, Op.CPU):
                    places = {Part.OUTAGE if op.code == Op.WAIT else Part.CPU}
                elif op.code == Op.ACQUIRE:
                    places = {self._resources[op.target]}
                elif op.code == Op.SPAWN:
                    places = {self._pools[program.routines[op.target].pool], *waits[op.target]}
                waits[index] |= places
                while op.inside != NONE:
                    op = program.ops[op.inside]
                    found[self._resources[op.target]] |= places
            found[self._pools[program.routines[index].pool]] |= waits[index]
        return dict(found)

    def can_deadlock(self, place: Place) -> bool:
        """Whether its holders can wait, through any others, for more of it."""
        reached, edge = set[Place](), self.inside.get(place, set())
        while edge:
            reached |= edge
            edge = {inner for each in edge for inner in self.inside.get(each, ())} - reached
        return place in reached

    @property
    def can_collapse(self) -> bool:
        """Whether one bad moment could last for ever, as a deadlock or a storm of retries."""
        client = self._profile.client
        return bool(client and client.retries) or any(map(self.can_deadlock, self.inside))
