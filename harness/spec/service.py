"""The parts of a service, as a profile writes them: pools, resources and replicas."""

from dataclasses import replace
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, PlainValidator, WithJsonSchema, model_validator

from harness.spec.fields import Count, Duration, Lowercase, Section, shorthand_for, whole
from harness.spec.limits import MAX_REPLICAS
from harness.spec.pool import Growth, PoolSpec, QueueKind, parse_pool

Notation = Annotated[
    PoolSpec,
    PlainValidator(parse_pool),
    WithJsonSchema({"type": "string", "examples": ["10/50/200", "fixed/8"]}),
]


class PoolOptions(Section):
    """Settings beyond CORE/MAX/QUEUE:POLICY."""

    keep_alive_s: Duration | None = Field(default=None, alias="keep_alive")
    core_timeout: bool | None = None
    prestart: bool | None = None
    growth: Annotated[Growth, Lowercase] | None = None
    queue_kind: Annotated[QueueKind, Lowercase] | None = None

    def apply(self, pool: PoolSpec) -> PoolSpec:
        return pool.with_options(**{key: getattr(self, key) for key in PoolOptions.model_fields})


class Bindable(Section):
    """Reading a profile replaces `spring` by the numbers that it leads to, and `read_from`."""

    spring: str | None = None
    """FILE:PREFIX in a Spring configuration, from which to take the numbers."""
    spring_profile: str | None = None
    """The Spring profiles to activate for that."""
    read_from: str | None = None
    """The FILE:PREFIX from which the numbers were taken. A stored result has this."""


class PoolEntry(PoolOptions, Bindable):
    """A pool, with settings of its own or taken from a Spring configuration."""

    sizes: Notation | None = None
    """CORE/MAX/QUEUE[:POLICY], or a preset."""

    @model_validator(mode="after")
    def _has_sizes(self) -> Self:
        if self.sizes is None:
            raise ValueError(
                'write a pool as 10/50/200, {sizes: 10/50/200} or {spring: "FILE:PREFIX"}.'
            )
        self.apply(self.sizes)
        return self

    @property
    def written(self) -> PoolSpec:
        assert self.sizes is not None
        return self.sizes

    def with_sizes_of(self, pool: PoolSpec) -> PoolSpec:
        """A grid's cell as this kind of pool: a Tomcat with other sizes still grows as one."""
        own = self.apply(self.written)
        if own.executor != "thread-pool":
            return pool
        return replace(own.resized(pool.core, pool.max, pool.queue), policy=pool.policy)


class Resource(Bindable):
    """Something that tasks share, such as a pool of database connections."""

    size: Count | None = None
    """The units that each replica has."""
    timeout: Duration | None = None
    """A task that waits longer than this for a unit fails."""
    limit: Count | None = None
    """The most units that all replicas together may have."""

    @model_validator(mode="after")
    def _has_size(self) -> Self:
        if self.size is None:
            raise ValueError('write a resource as 10, {size: 10} or {spring: "FILE:PREFIX"}.')
        return self


class Replicas(Section):
    """Copies of the service, among which the traffic is shared."""

    count: Annotated[int, whole(1, MAX_REPLICAS)]
    down: int = Field(default=0, ge=0, le=MAX_REPLICAS)
    """How many of them may be out of service."""
    surge: int = Field(default=0, ge=0, le=MAX_REPLICAS)
    """How many more run during a deployment."""

    @model_validator(mode="after")
    def _some_serve(self) -> Self:
        if self.down >= self.count:
            raise ValueError(
                f"with {self.down} of {self.count} down, none would serve. "
                f"Lower down, or raise count to {self.down + 1} or more."
            )
        return self


PoolValue = Annotated[
    PoolEntry, BeforeValidator(shorthand_for("sizes"), json_schema_input_type=Notation | PoolEntry)
]
ResourceValue = Annotated[
    Resource, BeforeValidator(shorthand_for("size"), json_schema_input_type=int | Resource)
]
ReplicasValue = Annotated[
    Replicas, BeforeValidator(shorthand_for("count"), json_schema_input_type=int | Replicas)
]
