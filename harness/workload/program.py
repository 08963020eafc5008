"""Flattens a profile's nested steps into lists of operations, which every engine can follow."""

import math
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from harness.spec.profile import Profile
from harness.spec.steps import Spawn, Step
from harness.workload.draws import Floats, Keys
from harness.workload.durations import FIXED, GIVEN, Tables, Timing

NONE = -1  # In place of an index.


class Op(IntEnum):
    """`Schedule` says what each does."""

    WAIT = 0
    CPU = 1
    ACQUIRE = 2
    RELEASE = 3
    SPAWN = 4
    JOIN = 5
    FAIL = 6
    DETACH = 7
    END = 8  # Closes a routine. A schedule leaves it out.


class Operation(NamedTuple):
    code: Op
    target: int = 0  # The resource, or the routine of a subtask.
    table: int = FIXED  # With `value`, the `Timing` of a wait or a CPU step.
    value: float = 0.0  # Otherwise the time-out for a resource, or the chance to fail.
    inside: int = NONE  # The ACQUIRE of the innermost resource that the job holds meanwhile.


class Routine(NamedTuple):
    """What one kind of job does, and where."""

    first_op: int
    pool: int
    kind: int  # NONE for a subtask that is waited for, which is a part of its parent.


@dataclass(frozen=True, eq=False)
class Program:
    ops: tuple[Operation, ...]
    routines: tuple[Routine, ...]  # Routine k is that of kind k, for the kinds that arrive.
    kinds: tuple[str, ...]  # Those that arrive, and then the work that nobody waits for.
    arriving_kinds: int
    tables: Floats
    think: tuple[Timing, ...]  # For each of the profile's stages: the pause between two turns.
    backoff: Timing

    def ops_of(self, routine: int) -> range:
        first = last = self.routines[routine].first_op
        while self.ops[last].code != Op.END:
            last += 1
        return range(first, last)

    def drawn_s(self, index: int, keys: Keys) -> Floats:
        """The length of a wait or a CPU step, before any slow-down, for jobs with these keys."""
        op = self.ops[index]
        return Timing(op.table, op.value).draw(self.tables, keys, index)


def compile_program(profile: Profile) -> Program:
    return _Compiler(profile).program()


class _Compiler:
    def __init__(self, profile: Profile) -> None:
        self._profile, self._tables = profile, Tables()
        self._kinds = (*(kind.name for kind in profile.kinds), *profile.background)
        self._ops: list[Operation] = []
        # The steps, pool and kind of each routine, and its chance to fail.
        self._bodies: list[tuple[list[Step], int, int, float]] = []

    def program(self) -> Program:
        profile, routines = self._profile, []
        for index, kind in enumerate(profile.kinds):
            fail = profile.fail if kind.fail is None else kind.fail
            self._bodies.append((kind.steps, self._pool(kind.pool, 0), index, fail))
        for steps, pool, kind_index, fail in self._bodies:  # It grows as subtasks are found.
            routines.append(Routine(len(self._ops), pool, kind_index))
            self._add_steps(steps, pool, NONE)
            if not steps:  # A replay; or a task that is the user's own, whose time is not known.
                self._ops.append(Operation(Op.WAIT, table=GIVEN))
            if fail:
                self._ops.append(Operation(Op.FAIL, value=fail))
            self._ops.append(Operation(Op.END))
        think = tuple(
            self._tables.timing(stage.think) if stage.users else Timing(FIXED, stage.delay or 0.0)
            for stage in profile.stages
        )
        backoff = self._tables.timing(profile.client.backoff if profile.client else None)
        return Program(
            tuple(self._ops),
            tuple(routines),
            self._kinds,
            len(profile.kinds),
            self._tables.joined(),
            think,
            backoff,
        )

    def _pool(self, name: str | None, otherwise: int) -> int:
        return otherwise if name is None else self._profile.pool_names.index(name)

    def _add_steps(self, steps: list[Step], pool: int, inside: int) -> None:
        for step in steps:
            if step.uses is None:
                self._add_action(step, pool, inside)
                continue
            resource = list(self._profile.resources).index(step.uses)
            timeout_s = self._profile.resources[step.uses].timeout
            timeout_s = math.inf if timeout_s is None else timeout_s
            self._ops.append(Operation(Op.ACQUIRE, resource, value=timeout_s, inside=inside))
            self._add_action(step, pool, len(self._ops) - 1)
            self._ops.append(Operation(Op.RELEASE, resource, inside=inside))

    def _add_action(self, step: Step, pool: int, inside: int) -> None:
        if time := step.wait or step.cpu:
            code = Op.WAIT if step.wait else Op.CPU
            self._ops.append(Operation(code, 0, *self._tables.timing(time), inside))
        elif step.spawn:
            self._add_spawn(step.spawn, pool, inside)
        else:
            self._add_steps(step.steps or [], pool, inside)

    def _add_spawn(self, spawn: Spawn, pool: int, inside: int) -> None:
        code, kind = (Op.SPAWN, NONE) if spawn.join else (Op.DETACH, self._kinds.index(spawn.title))
        for call in spawn.calls:
            self._ops += [Operation(code, len(self._bodies), inside=inside)] * call.count
            self._bodies.append((call.steps, self._pool(call.pool, pool), kind, 0.0))
        if spawn.join:
            self._ops.append(Operation(Op.JOIN, inside=inside))
