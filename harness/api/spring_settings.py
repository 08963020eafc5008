"""Passes a setup to a Spring service through its environment."""

from collections.abc import Mapping
from dataclasses import dataclass

from harness.importers.spring import (
    Binding,
    Properties,
    as_environment,
    connection_properties,
    pool_properties,
)
from harness.spec.setup import Setup
from harness.spec.units import format_duration


@dataclass(frozen=True)
class SpringSettings:
    bindings: tuple[tuple[str, Binding], ...]  # By the name of a pool or a resource.
    timeouts_s: tuple[tuple[str, float | None], ...]  # Of each resource.

    @property
    def names(self) -> frozenset[str]:
        return frozenset(name for name, _ in self.bindings)

    def problem(self, setup: Setup) -> str | None:
        for each in self._properties(setup):
            for setting, value in each.unset.items():
                shown = format_duration(value) if isinstance(value, float) else str(value).lower()
                what = setting.removesuffix("_s").replace("_", " ")
                return f"no key under {each.prefix or 'the top level'} sets {what} to {shown}"
        return None

    def environment(self, setup: Setup, inherited: Mapping[str, str]) -> dict[str, str]:
        profiles = next((each.profiles for _, each in self.bindings if each.profiles), None)
        active = {"SPRING_PROFILES_ACTIVE": profiles} if profiles else {}
        return active | as_environment(self._properties(setup), inherited)

    def _properties(self, setup: Setup) -> list[Properties]:
        bindings, timeouts_s = dict(self.bindings), dict(self.timeouts_s)
        pools = [
            pool_properties(pool, bindings[name]) for name, pool in setup.pools if name in bindings
        ]
        return pools + [
            connection_properties(size, bindings[name], timeout_s=timeouts_s[name])
            for name, size in setup.resources
            if name in bindings
        ]
