"""What a task does: its steps, and the subtasks that it spawns."""

from collections.abc import Iterator
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from harness.spec.arrivals import Stage
from harness.spec.distributions import CpuTime, Time
from harness.spec.fields import Count, Name, Section, Share
from harness.spec.limits import MAX_STAGES
from harness.spec.slo import TaskSlo

Path = tuple[str | int, ...]


class Step(Section):
    """One thing that a task does."""

    wait: Time | None = None
    """Blocks without using the CPU, as a call to another service does."""
    cpu: CpuTime | None = None
    """Burns this much CPU time."""
    steps: "list[Step] | None" = Field(default=None, min_length=1)
    """Inner steps, across which `uses` holds its resource."""
    spawn: "Spawn | None" = None
    """Submits subtasks, and waits for them unless `join` is false."""
    uses: Name | None = None
    """Holds one unit of this resource during the step."""

    @model_validator(mode="after")
    def _one_action(self) -> Self:
        if sum(part is not None for part in (self.wait, self.cpu, self.steps, self.spawn)) != 1:
            raise ValueError(
                "a step needs exactly one of wait, cpu, steps and spawn. "
                "Give each its own list item, as in `- wait: 80ms`."
            )
        return self


class Call(Section):
    """One of several unlike subtasks that run side by side."""

    count: Count = 1
    steps: list[Step] = Field(min_length=1)
    pool: Name | None = None
    """The pool that runs it, if not the spawn's."""


class Spawn(Section):
    count: Count = 1
    steps: list[Step] | None = Field(default=None, min_length=1)
    tasks: list[Call] | None = Field(default=None, min_length=1)
    """Unlike subtasks, in place of `steps`."""
    pool: Name | None = None
    """The pool that runs the subtasks. The default is the spawning task's own."""
    join: bool = True
    """If false, the task goes on at once, and the subtasks are judged on their own."""
    name: str | None = Field(default=None, min_length=1)
    """With `join: false`: what results call this work."""
    slo: TaskSlo | None = None
    """With `join: false`: its limits. The default is that none is lost."""

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.steps is None) == (self.tasks is None):
            raise ValueError(
                "a spawn needs either `steps` (what each subtask does) or `tasks` (unlike ones)."
            )
        if self.join and (self.name or self.slo):
            raise ValueError(
                "name and slo are for work that nobody waits for. Add `join: false`, or drop them."
            )
        return self

    @property
    def calls(self) -> list[Call]:
        written = self.tasks or [Call.model_construct(steps=self.steps or [])]
        return [
            each.model_copy(
                update={"count": each.count * self.count, "pool": each.pool or self.pool}
            )
            for each in written
        ]

    @property
    def title(self) -> str:
        return self.name or self.pool or "background"


class Kind(Section):
    """One kind of task in a mix."""

    name: str = Field(min_length=1)
    share: Share = 0.0
    """Its part of the profile's arrivals."""
    arrivals: list[Stage] = Field(default=[], max_length=MAX_STAGES)
    """Arrivals of its own, in place of a share. They play beside the others."""
    steps: list[Step] = Field(min_length=1)
    fail: Share | None = None
    """The share of these tasks that throw. The profile's `fail` is the default."""
    pool: Name | None = None
    """The pool at which these tasks arrive. The default is the first."""
    slo: TaskSlo | None = None
    """Limits for these tasks alone. Each stands in for the profile's limit of the same name."""

    @field_validator("share", mode="before")
    @classmethod
    def _fraction(cls, share: Any) -> Any:
        # Shares must add up to the whole, so here a bare 0.8 can only be 80%.
        try:
            return f"{float(share) * 100}%" if float(share) <= 1 else share
        except (TypeError, ValueError):
            return share

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if ("share" in self.model_fields_set) == bool(self.arrivals):
            raise ValueError("a kind needs either a `share` or `arrivals` of its own. Give one.")
        return self


Step.model_rebuild()  # It names Spawn, which comes after it.


def walk(steps: list[Step], path: Path = ("steps",)) -> Iterator[tuple[Path, Step]]:
    """Every step, inner and spawned ones too, with its place in the profile."""
    for index, step in enumerate(steps):
        yield (*path, index), step
        yield from walk(step.steps or [], (*path, index, "steps"))
        if spawn := step.spawn:
            yield from walk(spawn.steps or [], (*path, index, "spawn", "steps"))
            for number, call in enumerate(spawn.tasks or []):
                yield from walk(call.steps, (*path, index, "spawn", "tasks", number, "steps"))
