"""A setup: every number of a service that a team decides. Each row of a result is one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from harness.spec.pool import PoolSpec

ONLY_POOL = "pool"  # The name of the pool in a profile that names none.


@dataclass(frozen=True)
class Setup:
    """Pools and resources are in the profile's order, and belong to one replica."""

    pools: tuple[tuple[str, PoolSpec], ...]
    resources: tuple[tuple[str, int], ...] = ()
    replicas: int = 1
    cpus: float | None = None  # None: the profile does not say.
    varied: int = 0  # The pool that a grid applies to, and that the `pool` columns show.
    target: str | None = None  # In place of pools: a URL, behind which nothing can be set.

    @classmethod
    def of(cls, pool: PoolSpec) -> "Setup":
        """One pool that shares nothing."""
        return cls(((ONLY_POOL, pool),))

    @property
    def pool(self) -> PoolSpec | None:
        return self.pools[self.varied][1] if self.pools else None

    @property
    def specs(self) -> list[PoolSpec]:
        return [pool for _, pool in self.pools]

    @property
    def cores(self) -> float:
        """A verdict must not depend on the machine, so without `cpus` it is for one core."""
        return self.cpus or 1

    def with_pools(self, pools: Mapping[str, PoolSpec]) -> "Setup":
        return replace(self, pools=tuple((name, pools.get(name, own)) for name, own in self.pools))

    def with_pool(self, pool: PoolSpec) -> "Setup":
        """With another pool in place of the varied one."""
        return self.with_pools({self.pools[self.varied][0]: pool})

    def with_resources(self, sizes: Mapping[str, int]) -> "Setup":
        changed = tuple((name, sizes.get(name, own)) for name, own in self.resources)
        return replace(self, resources=changed)
